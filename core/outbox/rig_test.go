package outbox_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

const (
	oneOwner = "telegram: {token: \"1:secret-token\", owners: [1]}\n"
	discord  = "discord: {token: another-secret, owners: [\"80351110224678912\"]}\n"
	// The clock of a synctest bubble starts at midnight, so these quiet hours have half an hour left.
	quietNow = "quiet_hours: {from: \"23:00\", to: \"00:30\"}\n"
)

var errDown = errors.New("502 Bad Gateway")

// call is a send or an edit that a service accepted.
type call struct {
	core.Envelope
	edit bool
	at   time.Time
}

// service is a fake chat or notifier whose responses a test chooses. It splits a message into one part for each
// file and each block, with the buttons on the last.
type service struct {
	core.Transport
	name  string
	limit core.RateLimit

	mu            sync.Mutex
	respond       func(context.Context, core.Envelope) error
	tries         []core.Envelope
	accepted      []call
	notifications []core.Notification
}

func (s *service) Name() string                          { return s.name }
func (s *service) RateLimit(core.Address) core.RateLimit { return s.limit }

func (s *service) Split(message core.Message) (parts []core.Message) {
	for _, file := range message.Files {
		parts = append(parts, core.Message{Files: []core.File{file}})
	}
	for _, block := range message.Blocks {
		parts = append(parts, core.Message{Blocks: []core.Block{block}})
	}
	if len(parts) > 0 {
		parts[len(parts)-1].Buttons = message.Buttons
	}
	return parts
}

func (s *service) receive(ctx context.Context, envelope core.Envelope, edit bool) (core.MessageRef, error) {
	s.mu.Lock()
	s.tries = append(s.tries, envelope)
	respond := s.respond
	s.mu.Unlock()
	if respond != nil {
		if err := respond(ctx, envelope); err != nil {
			return core.MessageRef{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted = append(s.accepted, call{envelope, edit, time.Now()})
	return core.MessageRef{At: envelope.To, ID: strconv.Itoa(len(s.accepted))}, nil
}

func (s *service) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	return s.receive(ctx, envelope, false)
}

func (s *service) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	_, err := s.receive(ctx, core.Envelope{To: sent.At, Message: message}, true)
	return err
}

func (s *service) Notify(ctx context.Context, notification core.Notification) error {
	message := lines(notification.Text)
	message.Files = notification.Files
	_, err := s.receive(ctx, core.Envelope{Message: message, Key: notification.Key}, false)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.notifications = append(s.notifications, notification)
	}
	return err
}

func (s *service) respondWith(respond func(context.Context, core.Envelope) error) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respond = respond
}

// failWith fails every call whose text contains words. An empty string matches every call.
func (s *service) failWith(words string, err error) {
	s.respondWith(func(_ context.Context, envelope core.Envelope) error {
		if strings.Contains(envelope.Message.Text(), words) {
			return err
		}
		return nil
	})
}

// failFiles fails every call that has a file.
func (s *service) failFiles(err error) {
	s.respondWith(func(_ context.Context, envelope core.Envelope) error {
		if len(envelope.Message.Files) > 0 {
			return err
		}
		return nil
	})
}

// slowDown has each call take so long.
func (s *service) slowDown(by time.Duration) {
	s.respondWith(func(ctx context.Context, _ core.Envelope) error {
		select {
		case <-time.After(by):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// calls lists the accepted calls, once the outbox has done all that it can without time passing.
func (s *service) calls() []call {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted)
}

func (s *service) tried() []core.Envelope {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tries)
}

func (s *service) texts() (texts []string) {
	for _, call := range s.calls() {
		pieces := []string{map[bool]string{true: "edit: "}[call.edit], call.Message.Text()}
		for _, file := range call.Message.Files {
			pieces = append(pieces, "["+file.Name+"]")
		}
		texts = append(texts, strings.Join(pieces, ""))
	}
	return texts
}

func (s *service) chatKeys() (chatKeys []string) {
	for _, call := range s.calls() {
		chatKeys = append(chatKeys, call.To.Service+"/"+cmp.Or(call.To.Chat, call.To.User))
	}
	return chatKeys
}

func lines(text string) (message core.Message) {
	for line := range strings.SplitSeq(text, "\n") {
		message.Blocks = append(message.Blocks, core.TextBlock(core.Line, line))
	}
	return message
}

// renderer renders just enough to show which state it saw.
type renderer struct{ fullRenders *atomic.Int64 }

func (r renderer) Render(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	r.fullRenders.Add(1)
	return r.RenderEdit(tx, notice)
}

func (renderer) RenderEdit(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	switch {
	case notice.Message != nil:
		return *notice.Message, true
	case notice.Request != "":
		request, found := tx.Requests().Get(notice.Request)
		card := strings.TrimSpace(fmt.Sprint("card ", request.ID, " ", request.Outcome))
		return lines(notice.Markdown + card), found
	case notice.Run != 0:
		run, found := tx.Runs().Get(notice.Run)
		return lines(run.Activity), found
	}
	return lines(notice.Markdown + notice.Text.ID), true
}

func (r renderer) RenderHeld(tx *core.Tx, notices []core.Notice) core.Message {
	var texts []string
	var files []core.File
	for _, notice := range notices {
		message, _ := r.Render(tx, notice)
		texts, files = append(texts, message.Text()), append(files, message.Files...)
	}
	group := lines("held: " + strings.Join(texts, ", "))
	group.Files = files
	return group
}

func (renderer) Describe(_ *core.Tx, notice core.Notice) core.Phrase {
	return core.Phrase{ID: notice.Markdown}
}

// rig is an outbox on a real store, in fake time.
type rig struct {
	*outbox.Outbox
	t        *testing.T
	store    core.Store
	live     *config.Live
	stop     func()
	troubles *trouble.Tracker
	// fullRenders counts the notices that were rendered with their files.
	fullRenders atomic.Int64

	telegram, discord, console, mail *service
}

func parse(tb testing.TB, yaml string) *config.Config {
	tb.Helper()
	parsed, err := config.Parse(filepath.Join(tb.TempDir(), "config.yaml"), []byte("timezone: UTC\n"+yaml),
		bundled.Types(), config.Options{})
	require.NoError(tb, err)
	return parsed
}

// withRig runs a test on an outbox that has not been started.
func withRig(t *testing.T, yaml string, test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			t: t, store: storagetest.Open(t), live: config.NewLive(parse(t, yaml)), stop: func() {},
			telegram: &service{name: "telegram"}, discord: &service{name: "discord"},
			console: &service{name: core.Console}, mail: &service{},
		}
		r.troubles = trouble.New(clock.New(), r.live.Mask)
		r.Outbox = outbox.New(r.store, r.live, clock.New(), r.troubles)
		defer func() { r.stop() }()
		test(t, r)
	})
}

// start runs the outbox with the services of the config, after stopping it if it runs.
func (r *rig) start() {
	r.stop()
	chats := slices.DeleteFunc([]core.Transport{r.telegram, r.discord}, func(chat core.Transport) bool {
		return r.live.Current().Chat(chat.Name()) == nil
	})
	if len(chats) == 0 {
		chats = []core.Transport{r.console}
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx, renderer{&r.fullRenders}, chats, map[string]core.Notifier{"mail": r.mail}) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// restart replaces the outbox with a new one on the same store, and starts it.
func (r *rig) restart() {
	r.stop()
	r.Outbox = outbox.New(r.store, r.live, clock.New(), r.troubles)
	r.start()
}

func (r *rig) configure(yaml string) { r.live.Replace(parse(r.t, yaml)) }

func (r *rig) write(change func(*core.Tx)) {
	storagetest.Write(r.t, r.store, change)
	synctest.Wait()
}

func (r *rig) post(notices ...core.Notice) {
	r.write(func(tx *core.Tx) {
		for _, notice := range notices {
			r.Post(tx, notice)
		}
	})
}

func agentMessage(text string) core.Notice {
	return core.Notice{Kind: core.MessageNotice, Markdown: text}
}

func ownersChat() core.Address { return core.Address{Service: "telegram", User: "1"} }

func reply(text string) core.Notice {
	return core.Notice{Kind: core.ReplyNotice, To: ownersChat(), Markdown: text}
}

func (r *rig) ask(id core.RequestID, urgency core.Urgency) {
	r.write(func(tx *core.Tx) {
		tx.Requests().Put(core.Request{ID: id})
		r.Post(tx, core.Notice{Kind: core.RequestNotice, Request: id, Urgency: urgency})
	})
}

func (r *rig) settle(id core.RequestID, outcome core.Outcome) {
	r.write(func(tx *core.Tx) {
		tx.Requests().Put(core.Request{ID: id, Outcome: outcome})
		r.Refresh(tx, core.RequestSubject(id))
	})
}

func read[T any](r *rig, query func(*core.Tx) T) T {
	synctest.Wait()
	return storagetest.Read(r.t, r.store, query)
}

func (r *rig) cards(id core.RequestID) []core.MessageRef {
	return read(r, func(tx *core.Tx) []core.MessageRef { return r.MessagesAbout(tx, core.RequestSubject(id)) })
}

func (r *rig) wasShown(id core.RequestID) bool {
	return read(r, func(tx *core.Tx) bool { return r.WasShown(tx, core.RequestSubject(id)) })
}

// recorded takes the ids of the troubles that the tracker has for the journal.
func (r *rig) recorded() (ids []string) {
	synctest.Wait()
	for _, event := range r.troubles.Take(100).Events {
		ids = append(ids, event.Text.ID)
	}
	return ids
}

// conditions lists what the tracker has for the status.
func (r *rig) conditions() (troubles []core.Phrase) {
	synctest.Wait()
	for _, condition := range r.troubles.Conditions() {
		troubles = append(troubles, condition.Trouble)
	}
	return troubles
}

func (r *rig) journal(kind core.EventKind) []core.Event {
	return read(r, func(tx *core.Tx) []core.Event {
		events := slices.Collect(tx.Journal().All())
		return slices.DeleteFunc(events, func(event core.Event) bool { return event.Kind != kind })
	})
}
