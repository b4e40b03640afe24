package telegramtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"image/png"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// tapWindow is how long a tap can be answered.
const tapWindow = 15 * time.Second

// destination finds the chat that a call names, or refuses the call.
func (s *Server) destination(r request) (*chat, transporttest.Reply) {
	to := s.chats[r.number("chat_id")]
	thread := r.number("message_thread_id")
	switch {
	case to == nil:
		return nil, badRequest("chat not found")
	case to.movedTo != 0:
		return nil, refuseWith(http.StatusBadRequest, "group chat was upgraded to a supergroup chat",
			map[string]int64{"migrate_to_chat_id": to.movedTo})
	case to.forbidden != "":
		return nil, refuse(http.StatusForbidden, to.forbidden)
	case thread != 0 && (!to.IsForum || thread != TopicID):
		return nil, badRequest("message thread not found")
	}
	every, burst := time.Second, 4
	if to.ID < 0 {
		every, burst = 3*time.Second, 6
	}
	if wait := max(s.Spend(r.Get("chat_id"), every, burst), s.Spend("all", time.Second/30, 30)); wait > 0 {
		return nil, tooManyRequests(wait)
	}
	return to, transporttest.Reply{}
}

func (s *Server) sendMessage(r request) transporttest.Reply {
	return s.send(r, func(shown *transporttest.Message, wire *models.Message) error { return write(r, shown, wire) })
}

func (s *Server) sendDocument(r request) transporttest.Reply {
	return s.send(r, func(shown *transporttest.Message, wire *models.Message) error {
		file := r.files["document"]
		shown.Files = []core.File{file}
		wire.Document = &models.Document{FileID: "sent-" + shown.ID, FileName: file.Name}
		return checkFile(file, 50<<20)
	})
}

func (s *Server) sendPhoto(r request) transporttest.Reply {
	return s.send(r, func(shown *transporttest.Message, wire *models.Message) error {
		file := r.files["photo"]
		shown.Files, wire.Photo = []core.File{file}, []models.PhotoSize{{FileID: "sent-" + shown.ID}}
		size, err := png.DecodeConfig(bytes.NewReader(file.Data))
		switch {
		case err != nil:
			return errors.New("IMAGE_PROCESS_FAILED")
		case size.Width+size.Height > 10_000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height):
			return errors.New("PHOTO_INVALID_DIMENSIONS")
		}
		return checkFile(file, 10<<20)
	})
}

func checkFile(file core.File, limit int) error {
	switch {
	case len(file.Data) == 0:
		return errors.New("file must be non-empty")
	case len(file.Data) > limit:
		return errors.New("file is too big")
	}
	return nil
}

func (s *Server) send(r request, fill func(*transporttest.Message, *models.Message) error) transporttest.Reply {
	to, refusal := s.destination(r)
	if to == nil {
		return refusal
	}
	wire := s.newMessage(botUser(), to.ID, int(r.number("message_thread_id")))
	shown := transporttest.Message{
		ID: strconv.Itoa(wire.ID), Chat: r.Get("chat_id"), Topic: r.Get("message_thread_id"),
		Silent: r.Get("disable_notification") == "true",
	}
	if err := fill(&shown, wire); err != nil {
		return badRequest(err.Error())
	}
	var prompt models.ForceReply
	if json.Unmarshal([]byte(r.Get("reply_markup")), &prompt) == nil && prompt.ForceReply {
		if to.Type == models.ChatTypeChannel {
			return badRequest("inline keyboard expected")
		}
		if utf8.RuneCountInString(prompt.InputFieldPlaceholder) > 64 {
			return badRequest("input field placeholder is too long")
		}
		s.prompts = append(s.prompts, wire)
	}
	s.wire[shown.ID] = wire
	s.Store(shown)
	return ok(wire)
}

func (s *Server) newMessage(from *models.User, chatID int64, topic int) *models.Message {
	s.lastID++
	return &models.Message{
		ID: s.lastID, From: from, Chat: s.chats[chatID].Chat, Date: int(time.Now().Unix()),
		MessageThreadID: topic, IsTopicMessage: topic != 0,
	}
}

func (s *Server) editMessageText(r request) transporttest.Reply {
	to, refusal := s.destination(r)
	if to == nil {
		return refusal
	}
	before := s.wire[r.Get("message_id")]
	switch {
	case before == nil || before.Chat.ID != to.ID:
		return badRequest("message to edit not found")
	case before.Text == "":
		return badRequest("there is no text in the message to edit")
	}
	shown, _ := s.Stored(r.Get("message_id"))
	after := *before
	if err := write(r, &shown, &after); err != nil {
		return badRequest(err.Error())
	}
	if reflect.DeepEqual(after, *before) {
		return badRequest("message is not modified: " +
			"specified new message content and reply markup are exactly the same")
	}
	s.wire[shown.ID] = &after
	s.Store(shown)
	return ok(after)
}

// write sets the text and the buttons that a send or an edit asks for.
func write(r request, shown *transporttest.Message, wire *models.Message) error {
	text, entities, err := parseText(r.Get("text"), r.Get("parse_mode"))
	if err != nil {
		return err
	}
	var preview models.LinkPreviewOptions
	_ = json.Unmarshal([]byte(r.Get("link_preview_options")), &preview)
	shown.Text, shown.Markup = text, r.Get("text")
	shown.Live = liveParts(text, entities, preview.IsDisabled == nil || !*preview.IsDisabled)
	wire.Text, wire.Entities = text, entities
	shown.Buttons, wire.ReplyMarkup, err = parseKeyboard(r.Get("reply_markup"))
	return err
}

func parseKeyboard(markup string) (rows [][]transporttest.Button, keyboard *models.InlineKeyboardMarkup, err error) {
	if markup == "" {
		return nil, nil, nil
	}
	if json.Unmarshal([]byte(markup), &keyboard) != nil || keyboard == nil {
		return nil, nil, errors.New("can't parse reply keyboard markup JSON object")
	}
	if len(keyboard.InlineKeyboard) == 0 {
		return nil, nil, nil
	}
	tones := map[string]core.Tone{
		"": core.Neutral, "primary": core.Neutral, "success": core.Positive, "danger": core.Negative,
	}
	for _, keys := range keyboard.InlineKeyboard {
		var row []transporttest.Button
		for _, key := range keys {
			tone, known := tones[key.Style]
			switch {
			case key.CallbackData == "" || len(key.CallbackData) > 64:
				return nil, nil, errors.New("BUTTON_DATA_INVALID")
			case strings.TrimSpace(key.Text) == "" || !known:
				return nil, nil, errors.New("can't parse inline keyboard button")
			case len(keys) > 8 || len(slices.Concat(keyboard.InlineKeyboard...)) > 100:
				return nil, nil, errors.New("reply markup is too long")
			}
			row = append(row, transporttest.Button{Label: key.Text, Tone: tone, Data: key.CallbackData})
		}
		rows = append(rows, row)
	}
	return rows, keyboard, nil
}

// AgeTaps makes every tap so far too old to answer.
func (s *Server) AgeTaps() { s.Change(func() { clear(s.taps) }) }

func (s *Server) answerCallbackQuery(r request) transporttest.Reply {
	id := r.Get("callback_query_id")
	switch {
	case time.Since(s.taps[id]) > tapWindow:
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	case utf8.RuneCountInString(r.Get("text")) > 200:
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.taps, id)
	s.Answered(id, r.Get("text"))
	return ok(true)
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setMyCommands(r request) transporttest.Reply {
	var menu []models.BotCommand
	if json.Unmarshal([]byte(r.Get("commands")), &menu) != nil || len(menu) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	for _, command := range menu {
		length := utf8.RuneCountInString(command.Description)
		switch {
		case !commandName.MatchString(command.Command):
			return badRequest("BOT_COMMAND_INVALID")
		case length == 0 || length > 256:
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	s.menu = map[string]string{}
	for _, command := range menu {
		s.menu[command.Command] = command.Description
	}
	return ok(true)
}

func (s *Server) getFile(r request) transporttest.Reply {
	id := r.Get("file_id")
	switch data := s.uploads[id]; {
	case data == nil:
		return badRequest("invalid file_id")
	case s.localPath != "":
		return ok(models.File{FileID: id, FilePath: s.localPath, FileSize: int64(len(data))})
	case len(data) > 20<<20:
		return badRequest("file is too big")
	}
	return ok(models.File{FileID: id, FilePath: "files/" + id})
}
