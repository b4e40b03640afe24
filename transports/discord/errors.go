package discord

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
)

// codeNoMutualServer is an error code that the library has no constant for yet.
const codeNoMutualServer = 50278

func refusedWith(err error, codes ...int) bool {
	refused, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, refused.Code)
}

func isBadToken(err error) bool {
	refused, ok := errors.AsType[*apiError](err)
	return ok && refused.Status == http.StatusUnauthorized
}

// sendError says what the outbox should do about a failed send or edit.
func sendError(err error, to core.Address) error {
	refused, ok := errors.AsType[*apiError](err)
	if !ok {
		return err
	}
	failure := &core.SendError{Err: refused}
	switch {
	case refused.Status == http.StatusTooManyRequests:
		failure.RetryAfter = refused.retryAfter()
	case refused.Status == http.StatusUnauthorized:
		failure.Unreachable = core.Say("discord.bad_token")
	case refusedWith(err, discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoMutualServer,
		discordgo.ErrCodeUnknownUser, discordgo.ErrCodeInvalidRecipients):
		failure.Unreachable = core.Say("discord.direct_refused").With("User", cmp.Or(to.User, to.Chat))
	case refusedWith(err, discordgo.ErrCodeUnknownMessage):
		failure.Err, failure.Rejected = core.ErrMessageGone, true
	case refusedWith(err, discordgo.ErrCodeCannotEditFromAnotherUser):
		failure.Rejected = true
	case refused.Status == http.StatusForbidden, refused.Status == http.StatusNotFound,
		refusedWith(err, discordgo.ErrCodeCannotSendMessagesInVoiceChannel):
		failure.Unreachable = core.Say("discord.forbidden").With("Channel", cmp.Or(to.Chat, to.User)).
			With("Reason", refused.Error())
	case refused.Status == http.StatusBadRequest, refused.Status == http.StatusRequestEntityTooLarge:
		failure.Rejected = true
	default:
		return refused
	}
	return failure
}

// trouble returns the phrase that tells the owner why a call or a connection failed.
func trouble(err error) core.Phrase {
	if phrase, ok := errors.AsType[core.Phrase](err); ok {
		return phrase
	}
	if isBadToken(err) {
		return core.Say("discord.bad_token")
	}
	return core.Say("discord.unreachable").With("Reason", err.Error())
}
