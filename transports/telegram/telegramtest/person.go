package telegramtest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// Person is a user in one chat. It implements transporttest.Person.
type Person struct {
	server *Server
	user   models.User
	chat   int64
	topic  int
	ago    time.Duration
	// as is the group or the channel in whose name the person writes, or zero.
	as int64
}

// Owner implements transporttest.Fake.
func (s *Server) Owner() transporttest.Person { return s.User(OwnerID) }

// Stranger implements transporttest.Fake.
func (s *Server) Stranger() transporttest.Person { return s.User(StrangerID) }

// User is a person in the private chat with the bot, which exists from then on.
func (s *Server) User(id int64) Person {
	s.Change(func() {
		if s.chats[id] == nil {
			s.chats[id] = &chat{Chat: models.Chat{ID: id, Type: models.ChatTypePrivate}}
		}
	})
	user := models.User{ID: id, FirstName: "User", LastName: strconv.FormatInt(id, 10)}
	return Person{server: s, user: user, chat: id}
}

// In is the same person in a group. Topic is zero outside topics.
func (p Person) In(group int64, topic int) Person {
	p.chat, p.topic = group, topic
	return p
}

// As is the same person writing in the name of a channel or, as its anonymous admin, of the group itself.
func (p Person) As(chat int64) Person {
	p.as = chat
	return p
}

// AsBot is a bot with the same id.
func (p Person) AsBot() Person {
	p.user.IsBot = true
	return p
}

// Ago is the same person some time ago, for messages that have waited.
func (p Person) Ago(ago time.Duration) Person {
	p.ago = ago
	return p
}

// ID implements transporttest.Person.
func (p Person) ID() string { return strconv.FormatInt(p.user.ID, 10) }

// Type implements transporttest.Person.
func (p Person) Type(text string) transporttest.Action {
	return p.Write(func(message *models.Message) { message.Text = text })
}

// Reply answers one of the bot's messages.
func (p Person) Reply(to transporttest.Message, text string) transporttest.Action {
	return p.Write(func(message *models.Message) { message.Text, message.ReplyToMessage = text, p.server.wire[to.ID] })
}

// Fill implements transporttest.Person.
func (p Person) Fill(text string) transporttest.Action {
	s := p.server
	s.TB.Helper()
	var prompt transporttest.Message
	s.Await("a prompt to reply to", func() bool {
		at := slices.IndexFunc(s.prompts, func(m *models.Message) bool { return m.Chat.ID == p.chat })
		if at >= 0 {
			prompt.ID = strconv.Itoa(s.prompts[at].ID)
			s.prompts = slices.Delete(s.prompts, at, at+1)
		}
		return at >= 0
	})
	return p.Reply(prompt, text)
}

// Upload sends a .jpg as a photo, which loses its name, and anything else as a document.
func (p Person) Upload(caption string, file core.File) transporttest.Action {
	return p.Write(func(message *models.Message) {
		id := "upload-" + strconv.Itoa(message.ID)
		p.server.uploads[id], message.Caption = file.Data, caption
		if strings.HasSuffix(file.Name, ".jpg") {
			message.Photo = []models.PhotoSize{
				{FileID: "thumbnail", FileSize: 1},
				{FileID: id, FileSize: len(file.Data)},
			}
		} else {
			message.Document = &models.Document{FileID: id, FileName: file.Name, FileSize: int64(len(file.Data))}
		}
	})
}

// Speak sends a voice note, as a reply unless to is zero.
func (p Person) Speak(to transporttest.Message, sound []byte) transporttest.Action {
	return p.Write(func(message *models.Message) {
		id := "upload-" + strconv.Itoa(message.ID)
		p.server.uploads[id], message.ReplyToMessage = sound, p.server.wire[to.ID]
		message.Voice = &models.Voice{FileID: id, Duration: 3, MimeType: "audio/ogg", FileSize: int64(len(sound))}
	})
}

// Write sends any message. Compose must not call the server.
func (p Person) Write(compose func(*models.Message)) (action transporttest.Action) {
	s := p.server
	s.Change(func() {
		message := s.newMessage(&p.user, p.chat, p.topic)
		message.Date -= int(p.ago.Seconds())
		if p.as != 0 {
			message.SenderChat = &s.chats[p.as].Chat
			message.From = &models.User{ID: AsChannelID, IsBot: true, FirstName: "Channel"}
		}
		if p.as == p.chat {
			message.From = &models.User{ID: AnonymousAdminID, IsBot: true, FirstName: "Group"}
		}
		if p.topic != 0 {
			created := &models.ForumTopicCreated{Name: "Night"}
			opening := models.Message{ID: p.topic, Chat: message.Chat, Date: 1, ForumTopicCreated: created}
			message.ReplyToMessage = &opening
		}
		compose(message)
		action = s.push("message", message)
	})
	return action
}

// Tap implements transporttest.Person.
func (p Person) Tap(message transporttest.Message, label string) transporttest.Action {
	p.server.TB.Helper()
	return p.TapData(message, p.server.ButtonOf(message, label).Data)
}

// TapData sends data that need not be on any button, as a modified app can.
func (p Person) TapData(message transporttest.Message, data string) (action transporttest.Action) {
	s := p.server
	s.Change(func() {
		id := strconv.FormatInt(s.nextUpdate, 10)
		s.taps[id] = time.Now()
		about := s.wire[message.ID]
		if about == nil {
			// A date of zero marks a message that the bot can no longer see.
			about = &models.Message{}
			about.ID, _ = strconv.Atoi(message.ID)
			about.Chat.ID, _ = strconv.ParseInt(message.Chat, 10, 64)
		}
		action = s.push("callback_query", struct {
			ID       string          `json:"id"`
			From     models.User     `json:"from"`
			Message  *models.Message `json:"message"`
			Instance string          `json:"chat_instance"`
			Data     string          `json:"data"`
		}{id, p.user, about, "1", data})
	})
	return action
}
