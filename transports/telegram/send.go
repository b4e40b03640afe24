package telegram

import (
	"bytes"
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	maxUploadBytes = 50_000_000
	maxPhotoBytes  = 10_000_000
	maxLabel       = 100
	// A keyboard holds 100 buttons, and 8 in a row.
	maxRows      = 12
	maxRowLength = 8
	// generalTopic is addressed by naming no topic.
	generalTopic = 1
)

// Split implements core.Transport.
func (t *Transport) Split(message core.Message) []core.Message {
	limits := split.Limits{Fits: fits, FileBytes: maxUploadBytes, Rows: maxRows, RowLength: maxRowLength}
	return split.Message(message, limits)
}

// Send implements core.Transport.
func (t *Transport) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	send := t.sendText
	if len(envelope.Message.Files) > 0 {
		send = t.sendFile
	}
	sent, err := send(ctx, envelope)
	if err != nil {
		return core.MessageRef{}, t.sendError(err, envelope.To)
	}
	if sent == nil || sent.ID == 0 {
		return core.MessageRef{}, remote.ErrNoMessageID
	}
	t.menuCheck.Wake()
	return refOf(sent), nil
}

func (t *Transport) sendText(ctx context.Context, envelope core.Envelope) (*models.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	text, mode := render(envelope.Message, envelope.Plain)
	return t.api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: chatID(envelope.To), MessageThreadID: threadID(envelope.To),
		Text: text, ParseMode: mode, LinkPreviewOptions: noPreview(),
		DisableNotification: envelope.Silent, ReplyMarkup: keyboard(envelope.Message.Buttons),
	})
}

// sendFile sends a picture as a document when asked to be plain: Telegram refuses odd shapes.
func (t *Transport) sendFile(ctx context.Context, envelope core.Envelope) (*models.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, remote.FileTimeout)
	defer cancel()
	file := envelope.Message.Files[0]
	upload := &models.InputFileUpload{Filename: cmp.Or(file.Name, "file"), Data: bytes.NewReader(file.Data)}
	if strings.HasSuffix(file.Name, ".png") && len(file.Data) <= maxPhotoBytes && !envelope.Plain {
		return t.api.SendPhoto(ctx, &bot.SendPhotoParams{
			ChatID: chatID(envelope.To), MessageThreadID: threadID(envelope.To),
			Photo: upload, DisableNotification: envelope.Silent,
		})
	}
	return t.api.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID: chatID(envelope.To), MessageThreadID: threadID(envelope.To),
		Document: upload, DisableNotification: envelope.Silent,
	})
}

// Edit falls back to plain text by itself, since an edit has no envelope to ask for that.
func (t *Transport) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	id, err := strconv.Atoi(sent.ID)
	if err != nil {
		return &core.SendError{Err: err, Rejected: true}
	}
	ctx, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	edit := func(plain bool) error {
		text, mode := render(message, plain)
		_, err := t.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: chatID(sent.At), MessageID: id,
			Text: text, ParseMode: mode, LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(message.Buttons),
		})
		return err
	}
	if err = edit(false); refusedWith(err, "entit") {
		err = edit(true)
	}
	if err != nil && !refusedWith(err, "message is not modified") {
		return t.sendError(err, sent.At)
	}
	t.menuCheck.Wake()
	return nil
}

func render(message core.Message, plain bool) (string, models.ParseMode) {
	if plain {
		return message.Text(), ""
	}
	return renderHTML(message.Blocks), models.ParseModeHTML
}

// noPreview keeps Telegram from fetching an address that an agent wrote.
func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

func keyboard(rows [][]core.Button) models.ReplyMarkup {
	if len(rows) == 0 {
		return nil
	}
	styles := map[core.Tone]string{core.Positive: "success", core.Negative: "danger"}
	keys := make([][]models.InlineKeyboardButton, len(rows))
	for i, row := range rows {
		for _, button := range row {
			keys[i] = append(keys[i], models.InlineKeyboardButton{
				Text:         split.Label(button.Label, maxLabel),
				Style:        styles[button.Tone],
				CallbackData: button.Press.String(),
			})
		}
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: keys}
}

// chatID relies on a private chat having its user's id.
func chatID(to core.Address) string { return cmp.Or(to.Chat, to.User) }

func threadID(to core.Address) int {
	if id, err := strconv.Atoi(to.Topic); err == nil && id != generalTopic {
		return id
	}
	return 0
}
