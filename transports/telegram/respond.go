package telegram

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	maxToast       = 200
	maxPlaceholder = 64
	maxPromptLine  = 500
	// inChannel begins the Token of a tap in a broadcast channel, before the tap's id.
	inChannel = "channel:"
)

// Respond stops a button's spinner. A form becomes a prompt that the sender replies to. Only a tap
// can have a toast, so one for anything else is sent as a message. A channel takes no replies, so its prompt goes
// to the sender's private chat.
func (t *Transport) Respond(ctx context.Context, input core.Input, response core.Response) error {
	ctx, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	tap, isInChannel := strings.CutPrefix(input.Token, inChannel)
	if isInChannel && response.Form != nil {
		input.From, response.Toast = core.Address{Service: Name, User: input.Sender.ID}, response.Form.InPrivate
	}
	var answerErr, promptErr error
	switch {
	case tap != "":
		answerErr = t.answerTap(ctx, tap, response.Toast)
	case response.Toast != "":
		toast := core.Message{Blocks: []core.Block{core.TextBlock(core.Line, literal.Shorten(response.Toast, maxText))}}
		_, answerErr = t.Send(ctx, core.Envelope{To: input.From, Message: toast, Silent: true})
	}
	if response.Form != nil {
		promptErr = t.prompt(ctx, input, *response.Form)
	}
	return errors.Join(answerErr, promptErr)
}

func (t *Transport) answerTap(ctx context.Context, tap, toast string) error {
	_, err := t.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: tap, Text: literal.Shorten(toast, maxToast),
	})
	if err == nil || refusedWith(err, "query is too old") {
		return nil
	}
	return t.scrub(err)
}

// openForm is what a reply to a prompt means. It travels in an invisible link of the prompt, which
// Telegram quotes in the reply, so a form outlives a restart.
type openForm struct {
	Press core.Press       `json:"press"`
	About *core.MessageRef `json:"about,omitempty"`
}

// formLink is the beginning of the link that carries an openForm. It is derived from the token, so no
// agent can forge one.
func (t *Transport) formLink() string {
	digest := sha256.Sum256([]byte("form link " + t.secret))
	return fmt.Sprintf("https://t.me/#%x-", digest[:12])
}

func (t *Transport) prompt(ctx context.Context, input core.Input, form core.Form) error {
	state, err := json.Marshal(openForm{Press: form.Press, About: input.About})
	if err != nil {
		return err
	}
	link := core.Span{Text: "\u200c", URL: t.formLink() + base64.RawURLEncoding.EncodeToString(state)}
	_, err = t.api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: chatID(input.From), MessageThreadID: threadID(input.From),
		Text: renderHTML([]core.Block{
			core.TextBlock(core.Heading, split.Label(form.Title, maxPromptLine)),
			core.LineOf(link, core.Plain(split.Label(form.Label, maxPromptLine))),
		}),
		ParseMode: models.ParseModeHTML, LinkPreviewOptions: noPreview(), DisableNotification: true,
		ReplyMarkup: models.ForceReply{
			ForceReply:            true,
			InputFieldPlaceholder: split.Label(form.Label, maxPlaceholder),
		},
	})
	if err != nil {
		return t.scrub(err)
	}
	return nil
}

func (t *Transport) formOf(prompt *models.Message) (form openForm, ok bool) {
	if !t.isOwn(prompt) {
		return form, false
	}
	for _, entity := range prompt.Entities {
		if encoded, found := strings.CutPrefix(entity.URL, t.formLink()); found {
			state, err := base64.RawURLEncoding.DecodeString(encoded)
			ok = err == nil && json.Unmarshal(state, &form) == nil
			return form, ok
		}
	}
	return form, false
}
