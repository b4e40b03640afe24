// Package discordtest is Discord's REST API and gateway for tests, as strict as the real ones.
package discordtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// The bot, and the people and the server's channel that exist from the start.
const (
	Token      = "fake.discord.secret"
	BotName    = "NightBot"
	OwnerID    = "80351110224678912"
	StrangerID = "80351110224670006"
	ChannelID  = "1100000000000000000"
	// FriendsChannelID is the owner's chat with another person, and ForeignChannelID is in a server without the bot.
	FriendsChannelID = "1200000000000000000"
	ForeignChannelID = "1300000000000000000"
	// InteractionSecret begins the token of every interaction.
	InteractionSecret = "fake-interaction-secret"

	botID   = "424200000000000000"
	guildID = "1000000000000000000"
)

// Server is a fake Discord with one bot. It implements transporttest.Fake.
type Server struct {
	*transporttest.Service
	gateway
	channels map[string]*channel
	// nonces has the id of the message that each nonce created, and deleted has the ids of the messages
	// that people removed.
	nonces       map[string]string
	deleted      map[string]bool
	interactions map[string]*interaction
	commands     []command
	// forms are open, by user.
	forms       map[string]form
	uploads     map[string][]byte
	lastID      int64
	historyRead bool
}

type channel struct {
	// user is empty for a server's channel.
	user string
	// isForeign marks a channel that the bot is not in. It is between people if user is set.
	isForeign       bool
	closed, noFiles bool
	// history has the messages of a direct channel, oldest first.
	history []object
	// The window in which five sends are allowed.
	windowEnd time.Time
	sends     int
}

// New serves until the test ends.
func New(tb testing.TB) *Server {
	s := &Server{
		gateway: gateway{heartbeat: 41250 * time.Millisecond},
		channels: map[string]*channel{
			ChannelID:        {},
			FriendsChannelID: {user: "friend", isForeign: true, closed: true},
			ForeignChannelID: {isForeign: true, closed: true},
		},
		nonces: map[string]string{}, deleted: map[string]bool{}, interactions: map[string]*interaction{},
		forms: map[string]form{}, uploads: map[string][]byte{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /gateway/", s.serveGateway)
	routes.HandleFunc("GET /resume/", s.serveGateway)
	for _, route := range s.routes() {
		// The schemas are compiled now, because compiling one during a call takes long enough for an
		// interaction to expire.
		if route.method != http.MethodGet {
			if _, err := schemaOf(route); err != nil {
				tb.Fatal(err)
			}
		}
		routes.HandleFunc(route.method+" /api/v10"+route.path, s.handler(route))
	}
	attachments := route{kind: transporttest.Other, public: true, handle: s.getAttachment}
	routes.HandleFunc("GET /attachments/{id}", s.handler(attachments))
	s.Service = transporttest.Start(tb, routes)
	s.User(OwnerID)
	return s
}

// Config implements transporttest.Fake.
func (s *Server) Config() config.Chat {
	return config.Chat{
		Service: "discord",
		Tokens:  map[config.TokenKey]string{"token": Token},
		Owners:  []string{OwnerID},
		APIURL:  s.URL,
	}
}

// YAML implements transporttest.Fake. More keys of the section can follow it.
func (s *Server) YAML() string {
	return fmt.Sprintf("discord:\n  token: %q\n  owners: [%q]\n  api_url: %s\n", Token, OwnerID, s.URL)
}

// Block has a user refuse direct messages, or a channel deny the bot. False undoes it.
func (s *Server) Block(userOrChannel string, blocked bool) {
	s.Change(func() {
		for id, channel := range s.channels {
			if id == userOrChannel || channel.user == userOrChannel {
				channel.closed = blocked
			}
		}
	})
}

// DenyFiles takes the Attach Files permission away in the server's channel.
func (s *Server) DenyFiles() { s.Change(func() { s.channels[ChannelID].noFiles = true }) }

// Delete has a person delete one of the bot's messages.
func (s *Server) Delete(message transporttest.Message) {
	s.Change(func() { s.deleted[message.ID] = true })
}

// newID is a snowflake of the present time.
func (s *Server) newID() string {
	const epoch = 1420070400000
	s.lastID = max(s.lastID+1, (time.Now().UnixMilli()-epoch)<<22)
	return strconv.FormatInt(s.lastID, 10)
}

// route is an operation, with its path as Discord's OpenAPI description spells it.
type route struct {
	method, path string
	kind         transporttest.Kind
	// public routes need no token, and are outside the global rate limit.
	public bool
	handle func(request) transporttest.Reply
}

func (s *Server) routes() []route {
	const messages = "/channels/{channel_id}/messages"
	return []route{
		{http.MethodGet, "/gateway", transporttest.Listen, true, s.getGateway},
		{http.MethodGet, "/users/@me", transporttest.Other, false, func(request) transporttest.Reply {
			return ok(botUser())
		}},
		{http.MethodPost, "/users/@me/channels", transporttest.Other, false, s.openDirectChannel},
		{http.MethodPut, "/applications/{application_id}/commands", transporttest.Other, false, s.setCommands},
		{http.MethodGet, messages, transporttest.Listen, false, s.listMessages},
		{http.MethodPost, messages, transporttest.Send, false, s.createMessage},
		{http.MethodPatch, messages + "/{message_id}", transporttest.Edit, false, s.editMessage},
		{
			http.MethodPost, "/interactions/{interaction_id}/{interaction_token}/callback",
			transporttest.Answer, true, s.answerInteraction,
		},
		{http.MethodPost, "/webhooks/{webhook_id}/{webhook_token}", transporttest.Answer, true, s.followUp},
	}
}

// request is one call, with the headers of its reply.
type request struct {
	*http.Request
	body  []byte
	files map[string]core.File
	reply http.Header
}

func (r request) decode(into any) bool { return json.Unmarshal(r.body, into) == nil }

func readRequest(w http.ResponseWriter, r *http.Request) (call request, err error) {
	call = request{Request: r, reply: w.Header()}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		call.files, err = transporttest.ReadForm(r)
		call.body = []byte(r.FormValue("payload_json"))
	} else {
		call.body, err = io.ReadAll(r.Body)
	}
	call.body = bytes.TrimSpace(call.body)
	return call, err
}

func (s *Server) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call, err := readRequest(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.Serve(w, r, transporttest.Exchange{
			Kind: route.kind, Name: route.method + " " + route.path,
			Text: string(call.body), HasFile: len(call.files) > 0,
			Handle: func() (reply transporttest.Reply) {
				s.Change(func() { reply = s.authorizeAndHandle(route, call) })
				// A call that is refused on purpose may well break the description too.
				if reply.Status != http.StatusBadRequest {
					if err := checkSpec(route, call.body); err != nil {
						s.TB.Errorf("%s %s breaks Discord's description: %v", route.method, route.path, err)
					}
				}
				return reply
			},
			Refuse: func(status int) transporttest.Reply {
				if status == http.StatusTooManyRequests {
					return tooManyRequests(time.Second)
				}
				return refuse(status, 0, "500: Internal Server Error")
			},
		})
	}
}

func (s *Server) authorizeAndHandle(route route, call request) transporttest.Reply {
	if route.public {
		return route.handle(call)
	}
	if call.Header.Get("Authorization") != "Bot "+Token {
		return refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
	}
	if !strings.HasPrefix(call.UserAgent(), "DiscordBot (") {
		return refuse(http.StatusForbidden, 40333, "internal network error")
	}
	if wait := s.Spend("all", time.Second/50, 50); wait > 0 {
		return tooManyRequests(wait)
	}
	return route.handle(call)
}

func (s *Server) getAttachment(r request) transporttest.Reply {
	data, found := s.uploads[r.PathValue("id")]
	if r.Header.Get("Authorization") != "" {
		s.TB.Error("the bot's token was sent to the file server")
	}
	if !found {
		return transporttest.Reply{Status: http.StatusNotFound}
	}
	return transporttest.Reply{Status: http.StatusOK, ContentType: "application/octet-stream", Body: data}
}

// object is JSON on its way to the bot.
type object = map[string]any

func botUser() object { return object{"id": botID, "username": BotName, "bot": true} }

func ok(body any) transporttest.Reply { return transporttest.JSON(http.StatusOK, body) }

func refuse(status, code int, message string) transporttest.Reply {
	return transporttest.JSON(status, object{"code": code, "message": message})
}

func invalid(why string) transporttest.Reply {
	return refuse(http.StatusBadRequest, 50035, "Invalid Form Body: "+why)
}

func tooManyRequests(wait time.Duration) transporttest.Reply {
	body := object{"message": "You are being rate limited.", "retry_after": wait.Seconds(), "global": false}
	return transporttest.JSON(http.StatusTooManyRequests, body)
}
