package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/slash"
)

// update is one update of a poll. Of one that the library cannot read, only the id and the sender are kept, so that
// it does not hold up those behind it.
type update struct {
	models.Update
	unreadable error
	// unreadableFrom is the id of the sender of an unreadable update, or empty.
	unreadableFrom string
}

func decodeUpdate(raw json.RawMessage) (decoded update) {
	err := json.Unmarshal(raw, &decoded.Update)
	if err == nil {
		return decoded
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
	return update{models.Update{ID: head.ID}, err, cmp.Or(head.Message.From.ID, head.Tap.From.ID).String()}
}

// translate gives the inputs of those actions that are a person's and are meant for this bot.
func (p *poller) translate(ctx context.Context, actions []action) (inputs []core.Input, err error) {
	for _, parts := range actions {
		var input core.Input
		forUs := false
		switch first := parts[0]; {
		case first.unreadable != nil:
			p.receiver.Unreadable(first.unreadableFrom, first.unreadable)
		case first.CallbackQuery != nil:
			input, forUs = tapInput(first.CallbackQuery), isPerson(&first.CallbackQuery.From)
		case first.Message != nil:
			if input, forUs, err = p.messageInput(ctx, parts); err != nil {
				return nil, err
			}
		}
		if forUs {
			input.ID = core.InputID(fmt.Sprintf("%s:%s:%d", Name, p.botID, parts[0].ID))
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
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
		if message.Chat.Type == models.ChatTypeChannel {
			input.Token = inChannel + input.Token
		}
	}
	return input
}

// messageInput translates a message, or all the messages of an album.
func (p *poller) messageInput(ctx context.Context, parts action) (input core.Input, forUs bool, err error) {
	message := leadOf(parts)
	line := commandOf(message)
	if line.Bot != "" {
		if name, err := p.botName(ctx); err != nil || !strings.EqualFold(name, line.Bot) {
			return input, false, err
		}
	}
	input = core.Input{From: refOf(message).At, At: sentAt(message), Command: line.Command}
	// In a topic, Telegram marks a message that replies to nothing as a reply to the topic's first
	// message.
	parent := message.ReplyToMessage
	if parent != nil && parent.ForumTopicCreated != nil {
		parent = nil
	}
	if !isFromPerson(message) {
		if isAnonymous(message) && (line.Command != "" || p.isOwn(parent)) {
			p.receiver.Anonymous(input.From, publicName(message.Chat))
		}
		return input, false, nil
	}
	input.Sender, input.Text = sender(message.From), p.textOf(message, line)
	input.Forwarded = message.ForwardOrigin != nil
	for _, part := range parts {
		input.Files = append(input.Files, uploads(part.Message)...)
		if part.Message != message && part.Message.Caption != "" {
			input.Text = strings.TrimSpace(input.Text + "\n" + p.textOf(part.Message, slash.Line{}))
		}
	}
	if parent != nil {
		input.About = &core.MessageRef{At: input.From, ID: strconv.Itoa(parent.ID)}
	}
	if form, ok := p.formOf(parent); ok && line.Command == "" {
		input.Form, input.Press, input.About = true, &form.Press, form.About
	}
	return input, input.Command != "" || input.Text != "" || len(input.Files) > 0, nil
}

// leadOf picks the message that says what an album is for. The caption may be on any of its parts.
func leadOf(parts action) *models.Message {
	hasCommand := func(part update) bool { return commandOf(part.Message).Command != "" }
	return parts[max(slices.IndexFunc(parts, hasCommand), 0)].Message
}

// commandOf is zero for a message that is no command. A forwarded one is somebody else's words, and so never is.
func commandOf(message *models.Message) slash.Line {
	line := slash.Parse(cmp.Or(message.Text, message.Caption))
	if line.Command == "" || message.ForwardOrigin != nil {
		return slash.Line{}
	}
	return line
}

// textOf gives a message's text, or the arguments of its command, with what Telegram has taken out as formatting.
func (p *poller) textOf(message *models.Message, line slash.Line) string {
	text := formattedOf(message)
	if line.Command == "" {
		return text.markdown()
	}
	return text.arguments(line.Text, func() bool {
		return slices.ContainsFunc(p.receiver.Menu(), func(item core.MenuItem) bool {
			return item.TakesProse && strings.EqualFold(item.Name, line.Command)
		})
	}).markdown()
}

// isOwn reports whether there is a message, and this bot sent it.
func (t *Transport) isOwn(message *models.Message) bool {
	return message != nil && message.From != nil && sender(message.From).ID == t.botID
}

func sentAt(message *models.Message) time.Time { return time.Unix(int64(message.Date), 0) }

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
		voice := message.Voice
		return []core.Upload{{Name: numbered("voice-%d.ogg"), Size: voice.FileSize, Handle: voice.FileID, Voice: true}}
	}
	return nil
}
