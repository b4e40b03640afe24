package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/slash"
)

// translate gives the inputs of a batch, and the id of its last update.
func (t *Transport) translate(
	ctx context.Context, receiver core.Receiver, batch []json.RawMessage,
) (inputs []core.Input, last int64, err error) {
	album := ""
	for _, raw := range batch {
		update := decodeUpdate(receiver, raw)
		if update.ID == 0 {
			return nil, 0, errors.New("an update has no id")
		}
		last = update.ID
		var input core.Input
		message := update.Message
		switch {
		case update.CallbackQuery != nil:
			input, album = tapInput(update.CallbackQuery), ""
		case message == nil || message.From == nil:
			continue
		case album != "" && message.MediaGroupID == album && message.Caption == "":
			first := &inputs[len(inputs)-1]
			first.Files = append(first.Files, uploads(message)...)
			continue
		default:
			var forUs bool
			input, forUs, err = t.messageInput(ctx, message)
			if err != nil {
				return nil, 0, err
			}
			if !forUs {
				continue
			}
			album = message.MediaGroupID
		}
		input.ID = core.InputID(fmt.Sprintf("%s:%s:%d", Name, t.botID, update.ID))
		inputs = append(inputs, input)
	}
	return inputs, last, nil
}

// decodeUpdate keeps only the id of an update that the library cannot read, so that it does not
// hold up those behind it.
func decodeUpdate(receiver core.Receiver, raw json.RawMessage) (update models.Update) {
	err := json.Unmarshal(raw, &update)
	if err == nil {
		return update
	}
	type withSender struct {
		From struct {
			ID json.Number `json:"id"`
		} `json:"from"`
	}
	var head struct {
		ID      int64      `json:"update_id"`
		Message withSender `json:"message"`
		Tap     withSender `json:"callback_query"`
	}
	// Whatever this cannot read either stays zero.
	_ = json.Unmarshal(raw, &head)
	receiver.Unreadable(cmp.Or(head.Message.From.ID, head.Tap.From.ID).String(), err)
	return models.Update{ID: head.ID}
}

func tapInput(tap *models.CallbackQuery) core.Input {
	input := core.Input{Sender: sender(&tap.From), Press: new(core.ParsePress(tap.Data)), Token: tap.ID}
	input.From = core.Address{Service: Name, User: input.Sender.ID}
	message := tap.Message.Message
	if gone := tap.Message.InaccessibleMessage; gone != nil {
		message = &models.Message{ID: gone.MessageID, Chat: gone.Chat}
	}
	if message != nil {
		input.About = new(refOf(message))
		input.From = input.About.At
	}
	return input
}

func (t *Transport) messageInput(
	ctx context.Context, message *models.Message,
) (input core.Input, forUs bool, err error) {
	input = core.Input{
		From:   refOf(message).At,
		Sender: sender(message.From),
		At:     time.Unix(int64(message.Date), 0),
		Text:   cmp.Or(message.Text, message.Caption),
		Files:  uploads(message),
	}
	// In a topic, Telegram marks a message that replies to nothing as a reply to the topic's first
	// message.
	parent := message.ReplyToMessage
	if parent != nil && parent.ForumTopicCreated == nil {
		input.About = &core.MessageRef{At: input.From, ID: strconv.Itoa(parent.ID)}
	}
	// A forwarded message is somebody else's words, and so never a command.
	if line := slash.Parse(input.Text); line.Command != "" && message.ForwardOrigin == nil {
		input.Command, input.Text = line.Command, line.Text
		if line.Bot == "" {
			return input, true, nil
		}
		name, err := t.botName(ctx)
		return input, strings.EqualFold(name, line.Bot), err
	}
	if form, ok := t.formOf(parent); ok {
		input.Form, input.Press, input.About = true, &form.Press, form.About
	}
	return input, input.Text != "" || len(input.Files) > 0, nil
}

func sender(user *models.User) core.Sender {
	name := strings.TrimSpace(user.FirstName + " " + user.LastName)
	return core.Sender{ID: strconv.FormatInt(user.ID, 10), Name: cmp.Or(name, user.Username)}
}

func refOf(message *models.Message) core.MessageRef {
	at := core.Address{Service: Name}
	id := strconv.FormatInt(message.Chat.ID, 10)
	if message.Chat.ID > 0 {
		at.User = id
	} else {
		at.Chat = id
	}
	// Outside topics, the thread id only names a chain of replies.
	if message.IsTopicMessage {
		at.Topic = strconv.Itoa(message.MessageThreadID)
	}
	return core.MessageRef{At: at, ID: strconv.Itoa(message.ID)}
}

func uploads(message *models.Message) []core.Upload {
	one := func(name, handle string, size int64) []core.Upload {
		return []core.Upload{{Name: name, Size: size, Handle: handle}}
	}
	numbered := func(pattern string) string { return fmt.Sprintf(pattern, message.ID) }
	switch {
	case message.Document != nil:
		name := cmp.Or(message.Document.FileName, numbered("file-%d"))
		return one(name, message.Document.FileID, message.Document.FileSize)
	case len(message.Photo) > 0:
		largest := message.Photo[len(message.Photo)-1]
		return one(numbered("photo-%d.jpg"), largest.FileID, int64(largest.FileSize))
	case message.Video != nil:
		name := cmp.Or(message.Video.FileName, numbered("video-%d.mp4"))
		return one(name, message.Video.FileID, message.Video.FileSize)
	case message.Audio != nil:
		name := cmp.Or(message.Audio.FileName, numbered("audio-%d"))
		return one(name, message.Audio.FileID, message.Audio.FileSize)
	case message.Voice != nil:
		return one(numbered("voice-%d.ogg"), message.Voice.FileID, message.Voice.FileSize)
	}
	return nil
}
