package discord

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	// maxUploadBytes leaves room under 10 MiB for the rest of the request.
	maxUploadBytes = 10_000_000
	maxLabel       = 80
	maxRows        = 5
	maxRowLength   = 5
)

// Split implements core.Transport.
func (t *Transport) Split(message core.Message) []core.Message {
	limits := split.Limits{Fits: fits, FileBytes: maxUploadBytes, Rows: maxRows, RowLength: maxRowLength}
	return split.Message(message, limits)
}

// messageWithNonce adds what the library's message lacks.
type messageWithNonce struct {
	discordgo.MessageSend
	Nonce        string `json:"nonce,omitempty"`
	EnforceNonce bool   `json:"enforce_nonce,omitempty"`
}

// Send implements core.Transport.
func (t *Transport) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	channel, err := t.channelOf(ctx, envelope.To)
	if err != nil {
		return core.MessageRef{}, sendError(err, envelope.To)
	}
	body := messageWithNonce{Nonce: envelope.Key, EnforceNonce: envelope.Key != "", MessageSend: discordgo.MessageSend{
		Content:         render(envelope.Message.Blocks, envelope.Plain),
		Components:      buttonRows(envelope.Message.Buttons),
		AllowedMentions: noMentions(),
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}}
	if envelope.Silent {
		body.Flags |= discordgo.MessageFlagsSuppressNotifications
	}
	var sent withID
	path := messagesPath(channel)
	request := call{method: http.MethodPost, path: path, route: "send " + channel, body: body, into: &sent}
	if files := envelope.Message.Files; len(files) > 0 {
		request.file = &discordgo.File{Name: fileName(files[0].Name), Reader: bytes.NewReader(files[0].Data)}
	}
	switch err := t.api.do(ctx, request); {
	case request.file != nil && refusedWith(err, discordgo.ErrCodeMissingPermissions):
		// Only this message is rejected, and the channel is not marked unreachable, since text may still
		// get through.
		return core.MessageRef{}, &core.SendError{Err: err, Rejected: true}
	case err != nil:
		return core.MessageRef{}, sendError(err, envelope.To)
	case sent.ID == "":
		return core.MessageRef{}, remote.ErrNoMessageID
	}
	t.menuCheck.Wake()
	at := core.Address{Service: Name, Chat: envelope.To.Chat}
	if at.Chat == "" {
		at.User = envelope.To.User
	}
	return refTo(at, channel, sent.ID), nil
}

// Edit implements core.Transport. It uses the bot's token, because an interaction's token expires.
func (t *Transport) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	channel, id, _ := strings.Cut(sent.ID, "/")
	err := t.api.do(ctx, call{
		method: http.MethodPatch, path: messagesPath(channel) + "/" + url.PathEscape(id), route: "edit " + channel,
		body: struct {
			Content    string                            `json:"content"`
			Components []discordgo.MessageComponent      `json:"components"`
			Mentions   *discordgo.MessageAllowedMentions `json:"allowed_mentions"`
			Flags      discordgo.MessageFlags            `json:"flags"`
		}{
			render(message.Blocks, false),
			buttonRows(message.Buttons),
			noMentions(),
			discordgo.MessageFlagsSuppressEmbeds,
		},
	})
	if err != nil {
		return sendError(err, sent.At)
	}
	t.menuCheck.Wake()
	return nil
}

func messagesPath(channel string) string { return "channels/" + url.PathEscape(channel) + "/messages" }

// refTo keeps the channel in the id, so that editing a private message needs no look-up.
func refTo(at core.Address, channel, message string) core.MessageRef {
	return core.MessageRef{At: at, ID: channel + "/" + message}
}

// noMentions forbids every mention. Its list is empty and not nil, because nil would be sent as null.
func noMentions() *discordgo.MessageAllowedMentions {
	return &discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}}
}

// fileName drops control characters, which the library would write into a header.
func fileName(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(name, unicode.IsControl), " "), "file")
}

// buttonRows converts buttons to components. It numbers them, since Discord needs distinct ids even for
// buttons with the same press. The result is never nil, because only an empty list removes a message's
// buttons.
func buttonRows(rows [][]core.Button) []discordgo.MessageComponent {
	styles := map[core.Tone]discordgo.ButtonStyle{
		core.Positive: discordgo.SuccessButton,
		core.Negative: discordgo.DangerButton,
	}
	components := []discordgo.MessageComponent{}
	for i, buttons := range rows {
		var row discordgo.ActionsRow
		for j, button := range buttons {
			row.Components = append(row.Components, discordgo.Button{
				Label:    split.Label(button.Label, maxLabel),
				Style:    cmp.Or(styles[button.Tone], discordgo.SecondaryButton),
				CustomID: customID(i*maxRowLength+j, button.Press),
			})
		}
		components = append(components, row)
	}
	return components
}

func customID(number int, press core.Press) string {
	return strconv.Itoa(number) + "|" + press.String()
}

func pressOf(customID string) *core.Press {
	_, press, _ := strings.Cut(customID, "|")
	return new(core.ParsePress(press))
}
