// Package telegramtest is a Bot API server for tests, as strict as Telegram's.
package telegramtest

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// The bot, and the people and chats that exist from the start.
const (
	Token            = "4242:fake-telegram-secret"
	BotName          = "NightBot"
	OwnerID    int64 = 1001
	StrangerID int64 = 6006
	// GroupID is a plain group, and ForumID a supergroup with the topic TopicID.
	GroupID int64 = -2002
	ForumID int64 = -1003003003003
	TopicID       = 7
	// ChannelID is a broadcast channel.
	ChannelID int64 = -1004004004004
	// ForumName is the public name of ForumID.
	ForumName = "NightShift"

	// AnonymousAdminID is the sender of every anonymous admin's message, and AsChannelID that of every message
	// written in the name of a channel.
	AnonymousAdminID int64 = 1087968824
	AsChannelID      int64 = 136817688

	botID int64 = 4242
)

// Server is a fake Telegram with one bot. It implements transporttest.Fake.
type Server struct {
	*transporttest.Service
	queue
	chats map[int64]*chat
	// wire is each of the bot's messages as the API gives it, by id. A deleted one is missing.
	wire map[string]*models.Message
	// prompts are the unanswered messages that force a reply.
	prompts []*models.Message
	taps    map[string]time.Time
	uploads map[string][]byte
	menu    map[string]string
	lastID  int
	// localPath, unless empty, is the path that getFile gives for every file.
	localPath string
}

type chat struct {
	models.Chat
	movedTo int64
	// forbidden is why the bot may not write here.
	forbidden string
}

// New serves until the test ends.
func New(tb testing.TB) *Server {
	s := &Server{
		queue: queue{nextUpdate: 500_000, longestPoll: 50 * time.Second},
		chats: map[int64]*chat{
			GroupID: {Chat: models.Chat{ID: GroupID, Type: models.ChatTypeGroup}},
			ForumID: {Chat: models.Chat{
				ID: ForumID, Type: models.ChatTypeSupergroup, IsForum: true, Username: ForumName,
			}},
			ChannelID: {Chat: models.Chat{ID: ChannelID, Type: models.ChatTypeChannel}},
		},
		wire: map[string]*models.Message{}, taps: map[string]time.Time{}, uploads: map[string][]byte{},
		lastID: 100,
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/{bot}/{method}", s.serveMethod)
	routes.HandleFunc("GET /file/{bot}/files/{id}", s.serveFile)
	s.Service = transporttest.Start(tb, routes)
	s.User(OwnerID)
	return s
}

// Config implements transporttest.Fake.
func (s *Server) Config() config.Chat {
	return config.Chat{
		Service: "telegram",
		Tokens:  map[config.TokenKey]string{"token": Token},
		Owners:  []string{s.Owner().ID()},
		APIURL:  s.URL,
	}
}

// YAML implements transporttest.Fake. More keys of the section can follow it.
func (s *Server) YAML() string {
	return fmt.Sprintf("telegram:\n  token: %q\n  owners: [%d]\n  api_url: %s\n", Token, OwnerID, s.URL)
}

// WaitMenu implements transporttest.Fake.
func (s *Server) WaitMenu(text string) map[string]string {
	s.TB.Helper()
	return s.AwaitMenu(text, func() map[string]string { return s.menu })
}

// Block has a user block the bot, or a group throw it out. False undoes it.
func (s *Server) Block(chatID int64, blocked bool) {
	s.Change(func() {
		switch {
		case !blocked:
			s.chats[chatID].forbidden = ""
		case chatID > 0:
			s.chats[chatID].forbidden = "bot was blocked by the user"
		default:
			s.chats[chatID].forbidden = "bot was kicked from the group chat"
		}
	})
}

// Migrate makes a group a supergroup, which has a new id.
func (s *Server) Migrate(group, supergroup int64) {
	s.Change(func() {
		s.chats[group].movedTo = supergroup
		s.chats[supergroup] = &chat{Chat: models.Chat{ID: supergroup, Type: models.ChatTypeSupergroup}}
	})
}

// SetLocalPath has getFile answer as a server that runs with --local, with a path on its own disk.
func (s *Server) SetLocalPath(path string) { s.Change(func() { s.localPath = path }) }

// Delete has a person delete one of the bot's messages.
func (s *Server) Delete(message transporttest.Message) {
	s.Change(func() { delete(s.wire, message.ID) })
}

// request is the fields and the files of one call.
type request struct {
	url.Values
	files map[string]core.File
	ctx   context.Context
}

func (r request) number(field string) int64 {
	value, _ := strconv.ParseInt(r.Get(field), 10, 64)
	return value
}

type method struct {
	kind   transporttest.Kind
	handle func(request) transporttest.Reply
}

func (s *Server) method(name string) method {
	locked := func(kind transporttest.Kind, handle func(request) transporttest.Reply) method {
		return method{kind, func(r request) (reply transporttest.Reply) {
			s.Change(func() { reply = handle(r) })
			return reply
		}}
	}
	switch name {
	case "getUpdates":
		return method{transporttest.Listen, s.getUpdates}
	case "sendMessage":
		return locked(transporttest.Send, s.sendMessage)
	case "sendDocument":
		return locked(transporttest.Send, s.sendDocument)
	case "sendPhoto":
		return locked(transporttest.Send, s.sendPhoto)
	case "editMessageText":
		return locked(transporttest.Edit, s.editMessageText)
	case "answerCallbackQuery":
		return locked(transporttest.Answer, s.answerCallbackQuery)
	case "setMyCommands":
		return locked(transporttest.Other, s.setMyCommands)
	case "getFile":
		return locked(transporttest.Other, s.getFile)
	case "getMe":
		return method{transporttest.Other, func(request) transporttest.Reply { return ok(botUser()) }}
	}
	return method{transporttest.Other, func(request) transporttest.Reply { return refuse(http.StatusNotFound, "") }}
}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	files, err := transporttest.ReadForm(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	name, call := r.PathValue("method"), request{r.Form, files, r.Context()}
	if err := checkSpec(name, call); err != nil {
		s.TB.Errorf("%s breaks the Bot API's description: %v", name, err)
	}
	method := s.method(name)
	s.Serve(w, r, transporttest.Exchange{
		Kind: method.kind, Name: name, Text: r.Form.Get("text"), HasFile: len(files) > 0,
		Handle: func() transporttest.Reply {
			if r.PathValue("bot") != "bot"+Token {
				return refuse(http.StatusUnauthorized, "")
			}
			return method.handle(call)
		},
		Refuse: func(status int) transporttest.Reply {
			if status == http.StatusTooManyRequests {
				return tooManyRequests(time.Second)
			}
			return refuse(status, "")
		},
	})
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	refusal := func(status int) transporttest.Reply { return refuse(status, "") }
	s.Serve(w, r, transporttest.Exchange{Kind: transporttest.Other, Name: "file", Refuse: refusal,
		Handle: func() transporttest.Reply {
			var data []byte
			s.Look(func() { data = s.uploads[r.PathValue("id")] })
			if data == nil || r.PathValue("bot") != "bot"+Token {
				return refusal(http.StatusNotFound)
			}
			return transporttest.Reply{Status: http.StatusOK, ContentType: "application/octet-stream", Body: data}
		}})
}

func botUser() *models.User {
	return &models.User{ID: botID, IsBot: true, FirstName: "Night", Username: BotName}
}

type answer struct {
	OK          bool             `json:"ok"`
	Result      any              `json:"result,omitempty"`
	Code        int              `json:"error_code,omitempty"`
	Description string           `json:"description,omitempty"`
	Parameters  map[string]int64 `json:"parameters,omitempty"`
}

func ok(result any) transporttest.Reply {
	return transporttest.JSON(http.StatusOK, answer{OK: true, Result: result})
}

func refuse(status int, why string) transporttest.Reply { return refuseWith(status, why, nil) }

func refuseWith(status int, why string, parameters map[string]int64) transporttest.Reply {
	description := strings.TrimSuffix(http.StatusText(status)+": "+why, ": ")
	return transporttest.JSON(status, answer{Code: status, Description: description, Parameters: parameters})
}

func badRequest(why string) transporttest.Reply { return refuse(http.StatusBadRequest, why) }

func tooManyRequests(wait time.Duration) transporttest.Reply {
	seconds := int64(math.Ceil(wait.Seconds()))
	parameters := map[string]int64{"retry_after": seconds}
	return refuseWith(http.StatusTooManyRequests, fmt.Sprint("retry after ", seconds), parameters)
}
