package discordtest

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const (
	flagSuppressEmbeds = 1 << 2
	flagEphemeral      = 1 << 6
	flagSilent         = 1 << 12

	sendsInWindow = 5
	sendWindow    = 5 * time.Second
)

// payload is a message as the bot sends it. In an edit, what is left out stays as it was.
type payload struct {
	Content  *string      `json:"content"`
	Rows     *[]component `json:"components"`
	Flags    int          `json:"flags"`
	Mentions *struct {
		Parse *[]string `json:"parse"`
	} `json:"allowed_mentions"`
	Nonce        string `json:"nonce"`
	EnforceNonce bool   `json:"enforce_nonce"`
}

type component struct {
	Type        int         `json:"type"`
	Style       int         `json:"style"`
	Label       string      `json:"label"`
	Placeholder string      `json:"placeholder"`
	CustomID    string      `json:"custom_id"`
	Children    []component `json:"components"`
	// Description and Labelled belong to a label.
	Description string     `json:"description"`
	Labelled    *component `json:"component"`
}

func within(text string, least, most int) bool {
	length := len(utf16.Encode([]rune(text)))
	return length >= least && length <= most && (least == 0 || strings.TrimSpace(text) != "")
}

// write applies the payload to a message.
func (p payload) write(message *transporttest.Message) (err error) {
	if p.Content != nil {
		if !within(*p.Content, 0, 2000) {
			return errors.New("content must be 2000 or fewer in length")
		}
		read := readMarkdown(*p.Content)
		message.Markup, message.Text, message.Live = *p.Content, read.text, nil
		if p.Mentions == nil || p.Mentions.Parse == nil || len(*p.Mentions.Parse) > 0 {
			message.Live = append(message.Live, read.mentions...)
		}
		if p.Flags&flagSuppressEmbeds == 0 {
			message.Live = append(message.Live, read.addresses...)
		}
	}
	if p.Rows != nil {
		message.Buttons, err = buttonsOf(*p.Rows)
	}
	if err == nil && strings.TrimSpace(message.Markup) == "" && len(message.Files) == 0 {
		return errors.New("cannot send an empty message")
	}
	return err
}

func buttonsOf(rows []component) (buttons [][]transporttest.Button, err error) {
	tones := map[int]core.Tone{1: core.Neutral, 2: core.Neutral, 3: core.Positive, 4: core.Negative}
	used := map[string]bool{}
	for _, row := range rows {
		if len(rows) > 5 || row.Type != 1 || len(row.Children) == 0 || len(row.Children) > 5 {
			return nil, errors.New("components must be at most 5 rows of 1 to 5")
		}
		var line []transporttest.Button
		for _, button := range row.Children {
			tone, known := tones[button.Style]
			switch {
			case button.Type != 2 || !known || !within(button.Label, 1, 80):
				return nil, errors.New("a button needs a style and a label of 1 to 80")
			case !within(button.CustomID, 1, 100) || used[button.CustomID]:
				return nil, errors.New("a custom_id must be 1 to 100 in length, and unique")
			}
			used[button.CustomID] = true
			line = append(line, transporttest.Button{Label: button.Label, Tone: tone, Data: button.CustomID})
		}
		buttons = append(buttons, line)
	}
	return buttons, nil
}

// destination finds the channel that a call names, or refuses the call.
func (s *Server) destination(r request) (*channel, transporttest.Reply) {
	switch to := s.channels[r.PathValue("channel_id")]; {
	case to == nil:
		return nil, refuse(http.StatusNotFound, 10003, "Unknown Channel")
	case to.closed && to.user != "":
		return nil, refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case to.closed, to.noFiles && len(r.files) > 0:
		return nil, refuse(http.StatusForbidden, 50013, "Missing Permissions")
	default:
		return to, transporttest.Reply{}
	}
}

// countSend counts a send in the channel's rate limit window, and sets the headers that describe the
// window. It returns how long to wait if the window is full.
func (s *Server) countSend(to *channel, reply http.Header) time.Duration {
	if !s.LimitsRates() {
		return 0
	}
	if time.Now().After(to.windowEnd) {
		to.windowEnd, to.sends = time.Now().Add(sendWindow), 0
	}
	to.sends++
	left := time.Until(to.windowEnd) + time.Millisecond
	reply.Set("X-RateLimit-Remaining", strconv.Itoa(max(sendsInWindow-to.sends, 0)))
	reply.Set("X-RateLimit-Reset-After", strconv.FormatFloat(left.Seconds(), 'f', 3, 64))
	if to.sends > sendsInWindow {
		return left
	}
	return 0
}

func (s *Server) createMessage(r request) transporttest.Reply {
	to, refusal := s.destination(r)
	if to == nil {
		return refusal
	}
	if wait := s.countSend(to, r.reply); wait > 0 {
		return tooManyRequests(wait)
	}
	var sent payload
	if !r.decode(&sent) || len(sent.Nonce) > 25 {
		return invalid("bad JSON, or a nonce over 25 in length")
	}
	if earlier, found := s.Stored(s.nonces[sent.Nonce]); found && sent.EnforceNonce && sent.Nonce != "" {
		return ok(wireMessage(earlier))
	}
	message := transporttest.Message{ID: s.newID(), Chat: r.PathValue("channel_id"), Silent: sent.Flags&flagSilent != 0}
	for _, file := range r.files {
		if len(file.Data) > 10<<20 {
			return refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
		}
		message.Files = append(message.Files, file)
	}
	if err := sent.write(&message); err != nil {
		return invalid(err.Error())
	}
	s.nonces[sent.Nonce] = message.ID
	s.Store(message)
	if to.user != "" {
		s.dispatchDirect(wireMessage(message))
	}
	return ok(wireMessage(message))
}

func (s *Server) editMessage(r request) transporttest.Reply {
	if to, refusal := s.destination(r); to == nil {
		return refusal
	}
	if wait := s.Spend("edit "+r.PathValue("channel_id"), time.Second, 5); wait > 0 {
		return tooManyRequests(wait)
	}
	before, found := s.Stored(r.PathValue("message_id"))
	if !found || s.deleted[before.ID] || before.Chat != r.PathValue("channel_id") {
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	}
	var edit payload
	if !r.decode(&edit) {
		return invalid("bad JSON")
	}
	after := before
	if err := edit.write(&after); err != nil {
		return invalid(err.Error())
	}
	s.Store(after)
	return ok(wireMessage(after))
}

func wireMessage(message transporttest.Message) object {
	return object{
		"id": message.ID, "channel_id": message.Chat, "author": botUser(), "content": message.Markup, "type": 0,
		"timestamp": cmp.Or(message.At, time.Now()),
		// A container: a kind of component that discordgo cannot decode.
		"components": []object{{"type": 17, "components": []object{}}},
	}
}

func (s *Server) openDirectChannel(r request) transporttest.Reply {
	var wanted struct {
		User string `json:"recipient_id"`
	}
	if !r.decode(&wanted) || wanted.User == "" {
		return invalid("recipient_id is required")
	}
	if s.channels[directChannel(wanted.User)] == nil {
		return refuse(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return ok(object{"id": directChannel(wanted.User), "type": 1})
}

func directChannel(user string) string { return "7" + user }
