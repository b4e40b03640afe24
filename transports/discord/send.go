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
	return split.Message(message, split.Limits{Fits: fits, FileBytes: maxUploadBytes, Rows: maxRows, RowLength: maxRowLength})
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
	var sent identified
	path := messagesPath(channel)
	request := call{method: http.MethodPost, path: path, route: "send " + channel, body: body, into: &sent}
	if files := envelope.Message.Files; len(files) > 0 {
		request.file = &discordgo.File{Name: fileName(files[0].Name), Reader: bytes.NewReader(files[0].Data)}
	}
	switch err := t.rest.do(ctx, request); {
	case request.file != nil && refusedWith(err, discordgo.ErrCodeMissingPermissions):
		// Text may still get through, so the channel must not be parked.
		return core.MessageRef{}, &core.SendError{Err: err, Rejected: true}
	case err != nil:
		return core.MessageRef{}, sendError(err, envelope.To)
	}
	t.menuCheck.Wake()
	at := core.Address{Service: Name, Chat: envelope.To.Chat}
	if at.Chat == "" {
		at.User = envelope.To.User
	}
	return refTo(at, channel, sent.ID), nil
}

// Edit uses the bot's token, which outlives an interaction's.
func (t *Transport) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	channel, id, _ := strings.Cut(sent.ID, "/")
	err := t.rest.do(ctx, call{
		method: http.MethodPatch, path: messagesPath(channel) + "/" + url.PathEscape(id), route: "edit " + channel,
		body: struct {
			Content    string                            `json:"content"`
			Components []discordgo.MessageComponent      `json:"components"`
			Mentions   *discordgo.MessageAllowedMentions `json:"allowed_mentions"`
			Flags      discordgo.MessageFlags            `json:"flags"`
		}{render(message.Blocks, false), buttonRows(message.Buttons), noMentions(), discordgo.MessageFlagsSuppressEmbeds},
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

// noMentions has an empty list, where a nil one would be sent as null.
func noMentions() *discordgo.MessageAllowedMentions {
	return &discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}}
}

// fileName drops control characters, which the library would write into a header.
func fileName(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(name, unicode.IsControl), " "), "file")
}

// buttonRows numbers the buttons, since their ids must differ even where their presses do not. It
// is never nil: only an empty list takes buttons away.
func buttonRows(rows [][]core.Button) []discordgo.MessageComponent {
	styles := map[core.Tone]discordgo.ButtonStyle{core.Positive: discordgo.SuccessButton, core.Negative: discordgo.DangerButton}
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
