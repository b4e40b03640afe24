package discord

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	// answerWindow is how long Discord waits for an interaction's first answer. If Respond has not been
	// called by acknowledgeAfter, a bare acknowledgement is sent in its place.
	answerWindow     = 3 * time.Second
	acknowledgeAfter = 2 * time.Second
	answerRetry      = 100 * time.Millisecond
	// maxLowPriority limits concurrent low-priority answers, so that a flood from a stranger cannot take
	// the connections that owners need.
	maxLowPriority = 16

	// maxToast is short enough to fit in one message even if every character needs escaping.
	maxToast = 600
)

// interactionRef holds what is needed to answer an interaction. As a string, it is an input's Token.
type interactionRef struct{ id, token string }

func (h interactionRef) String() string { return h.id + "/" + h.token }

func interactionOf(input core.Input) interactionRef {
	id, token, _ := strings.Cut(input.Token, "/")
	return interactionRef{id, token}
}

// pendingInteraction is an interaction that has not been answered.
type pendingInteraction struct {
	fallback *time.Timer
	// directChannel is the bot's own channel with the sender, if the interaction came from there.
	directChannel string
}

// trackInteraction records an unanswered interaction, and acknowledges it in time if Respond is not
// called.
func (t *Transport) trackInteraction(ctx context.Context, input core.Input, directChannel string) {
	id := interactionOf(input).id
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unanswered[id] = &pendingInteraction{directChannel: directChannel}
	t.unanswered[id].fallback = time.AfterFunc(acknowledgeAfter, func() {
		if t.claim(id) != nil {
			t.answerLowPriority(ctx, input, firstAnswer(input, core.Response{}))
		}
	})
}

// claim removes an interaction from the unanswered ones and returns it, or returns nil if it is not there.
// Only the caller that gets it may send the first answer.
func (t *Transport) claim(id string) *pendingInteraction {
	t.mu.Lock()
	defer t.mu.Unlock()
	claimed := t.unanswered[id]
	if claimed != nil {
		claimed.fallback.Stop()
		delete(t.unanswered, id)
	}
	return claimed
}

// Respond implements core.Transport. Only an interaction that still waits can open a form.
func (t *Transport) Respond(ctx context.Context, input core.Input, response core.Response) error {
	interaction := interactionOf(input)
	if claimed := t.claim(interaction.id); claimed != nil {
		// The channel is remembered only here, because Respond is not called for strangers, who could
		// otherwise fill the map.
		if claimed.directChannel != "" {
			t.learnChannel(input.Sender.ID, claimed.directChannel)
		}
		return t.answer(ctx, interaction, firstAnswer(input, response))
	}
	switch {
	case response.Form != nil:
		return errors.New("it is too late to open a form")
	case response.Toast == "":
		return nil
	case input.Token == "":
		toast := core.Message{Blocks: toastBlocks(response.Toast)}
		_, err := t.Send(ctx, core.Envelope{To: input.From, Message: toast, Silent: true})
		return err
	}
	return t.api.do(ctx, call{
		method: http.MethodPost, path: "webhooks/" + t.applicationID() + "/" + interaction.token,
		secret: interaction.token, body: ephemeral(response.Toast),
	})
}

// firstAnswer builds the first answer to an interaction. It never uses the deferred answer that shows
// "thinking", which needs a second call and would stay on the screen if that call were lost. A command
// with no toast is echoed to its sender instead.
func firstAnswer(input core.Input, response core.Response) discordgo.InteractionResponse {
	message := discordgo.InteractionResponseChannelMessageWithSource
	switch {
	case response.Form != nil && !input.Form:
		return discordgo.InteractionResponse{Type: discordgo.InteractionResponseModal, Data: modal(*response.Form)}
	case strings.TrimSpace(response.Toast) != "":
		return discordgo.InteractionResponse{Type: message, Data: ephemeral(response.Toast)}
	case input.About != nil:
		return discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	case input.Command != "":
		return discordgo.InteractionResponse{Type: message, Data: ephemeral("/" + input.Command + " " + input.Text)}
	}
	return discordgo.InteractionResponse{Type: message, Data: ephemeral(input.Text)}
}

func toastBlocks(text string) []core.Block {
	return []core.Block{core.TextBlock(core.Line, split.Label(text, maxToast))}
}

// ephemeral is a message that only the sender sees.
func ephemeral(text string) *discordgo.InteractionResponseData {
	return &discordgo.InteractionResponseData{
		Content: render(toastBlocks(text), false), AllowedMentions: noMentions(),
		Flags: discordgo.MessageFlagsEphemeral | discordgo.MessageFlagsSuppressEmbeds |
			discordgo.MessageFlagsSuppressNotifications,
	}
}

// suggest sends the autocomplete choices for a command that is being typed. It has its own type for the
// body, because the library's would leave out an empty list.
func (t *Transport) suggest(ctx context.Context, input core.Input, values []string) {
	var suggestions struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data struct {
			Choices []discordgo.ApplicationCommandOptionChoice `json:"choices"`
		} `json:"data"`
	}
	suggestions.Type = discordgo.InteractionApplicationCommandAutocompleteResult
	suggestions.Data.Choices = choicesOf(values)
	if len(values) == 0 {
		t.answerLowPriority(ctx, input, suggestions)
	} else {
		logUnanswered(t.answer(ctx, interactionOf(input), suggestions))
	}
}

// answerLowPriority sends an answer that may be going to a stranger. It gives up if the semaphore stays
// full for the whole answer window.
func (t *Transport) answerLowPriority(ctx context.Context, input core.Input, body any) {
	ctx, cancel := context.WithTimeout(ctx, answerWindow)
	defer cancel()
	select {
	case t.lowPriority <- struct{}{}:
		logUnanswered(t.answer(ctx, interactionOf(input), body))
		<-t.lowPriority
	case <-ctx.Done():
	}
}

func logUnanswered(err error) {
	if err != nil {
		slog.Debug("a Discord interaction was not answered", "error", err)
	}
}

// answer sends an interaction's first answer, and retries within the answer window. A repeat is safe,
// because Discord accepts only one first answer.
func (t *Transport) answer(ctx context.Context, interaction interactionRef, body any) error {
	ctx, cancel := context.WithTimeout(ctx, answerWindow)
	defer cancel()
	for failures := 1; ; failures++ {
		err := t.api.do(ctx, call{
			method: http.MethodPost,
			path:   "interactions/" + interaction.String() + "/callback",
			secret: interaction.token,
			body:   body,
		})
		tooLate := refusedWith(err,
			discordgo.ErrCodeUnknownInteraction, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged)
		if err == nil || tooLate {
			return nil
		}
		pause := core.Backoff{First: answerRetry, Longest: answerWindow}.After(failures)
		if refused, ok := errors.AsType[*apiError](err); ok && refused.Status == http.StatusTooManyRequests {
			pause = refused.retryAfter()
		} else if ok && refused.Status < http.StatusInternalServerError {
			return err
		}
		remote.Pause(ctx, t.clock, pause)
		if ctx.Err() != nil {
			return err
		}
	}
}
