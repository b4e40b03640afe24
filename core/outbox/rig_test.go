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
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

const (
	oneOwner = "telegram: {token: \"1:secret-token\", owners: [1]}\n"
	discord  = "discord: {token: another-secret, owners: [\"80351110224678912\"]}\n"
	// A bubble's clock starts at midnight, so these quiet hours have just begun.
	quietNow = "quiet_hours: {from: \"23:00\", to: \"00:30\"}\n"
)

var errDown = errors.New("502 Bad Gateway")

// call is a send or an edit that a service took.
type call struct {
	core.Envelope
	edit bool
	at   time.Time
}

// service stands for a chat or a notifier whose every answer a test chooses. Each block is a part.
type service struct {
	core.Transport
	name string
	pace core.RateLimit

	mu        sync.Mutex
	answer    func(context.Context, core.Envelope) error
	tries     []core.Envelope
	taken     []call
	bulletins []core.Notification
}

func (s *service) Name() string                          { return s.name }
func (s *service) RateLimit(core.Address) core.RateLimit { return s.pace }

func (s *service) Split(message core.Message) (parts []core.Message) {
	for _, block := range message.Blocks {
		parts = append(parts, core.Message{Blocks: []core.Block{block}})
	}
	return parts
}

func (s *service) take(ctx context.Context, envelope core.Envelope, edit bool) (core.MessageRef, error) {
	s.mu.Lock()
	s.tries = append(s.tries, envelope)
	answer := s.answer
	s.mu.Unlock()
	if answer != nil {
		if err := answer(ctx, envelope); err != nil {
			return core.MessageRef{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken = append(s.taken, call{envelope, edit, time.Now()})
	return core.MessageRef{At: envelope.To, ID: strconv.Itoa(len(s.taken))}, nil
}

func (s *service) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	return s.take(ctx, envelope, false)
}

func (s *service) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	_, err := s.take(ctx, core.Envelope{To: sent.At, Message: message}, true)
	return err
}

func (s *service) Notify(ctx context.Context, notification core.Notification) error {
	_, err := s.take(ctx, core.Envelope{Message: lines(notification.Text), Key: notification.Key}, false)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bulletins = append(s.bulletins, notification)
	}
	return err
}

func (s *service) answerWith(answer func(context.Context, core.Envelope) error) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// failWith fails every call whose text has some words in it. No words is every call.
func (s *service) failWith(words string, err error) {
	s.answerWith(func(_ context.Context, envelope core.Envelope) error {
		if strings.Contains(envelope.Message.Text(), words) {
			return err
		}
		return nil
	})
}

// slowDown has each call take so long.
func (s *service) slowDown(by time.Duration) {
	s.answerWith(func(ctx context.Context, _ core.Envelope) error {
		select {
		case <-time.After(by):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// calls waits until the outbox has done all that it can without time passing.
func (s *service) calls() []call {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.taken)
}

func (s *service) tried() []core.Envelope {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tries)
}

func (s *service) texts() (texts []string) {
	for _, call := range s.calls() {
		texts = append(texts, map[bool]string{true: "edit: "}[call.edit]+call.Message.Text())
	}
	return texts
}

func (s *service) places() (places []string) {
	for _, call := range s.calls() {
		places = append(places, call.To.Service+"/"+cmp.Or(call.To.Chat, call.To.User))
	}
	return places
}

func lines(text string) (message core.Message) {
	for line := range strings.SplitSeq(text, "\n") {
		message.Blocks = append(message.Blocks, core.TextBlock(core.Line, line))
	}
	return message
}

// renderer draws just enough to show which state it saw.
type renderer struct{}

func (renderer) Render(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	switch {
	case notice.Message != nil:
		return *notice.Message, true
	case notice.Request != "":
		request, found := tx.Requests().Get(notice.Request)
		return lines(notice.Markdown + strings.TrimSpace(fmt.Sprint("card ", request.ID, " ", request.Outcome))), found
	case notice.Run != 0:
		run, found := tx.Runs().Get(notice.Run)
		return lines(run.Activity), found
	}
	return lines(notice.Markdown + notice.Text.ID), true
}

func (a renderer) RenderEdit(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	return a.Render(tx, notice)
}

func (a renderer) RenderHeld(tx *core.Tx, notices []core.Notice) core.Message {
	var texts []string
	for _, notice := range notices {
		message, _ := a.Render(tx, notice)
		texts = append(texts, message.Text())
	}
	return lines("held: " + strings.Join(texts, ", "))
}

func (renderer) Describe(_ *core.Tx, notice core.Notice) core.Phrase {
	return core.Phrase{ID: notice.Markdown}
}

// rig is an outbox on a real store, inside a bubble.
type rig struct {
	*outbox.Outbox
	t     *testing.T
	store core.Store
	live  *config.Live
	stop  func()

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
			telegram: &service{name: core.Telegram}, discord: &service{name: core.Discord},
			console: &service{name: core.Console}, mail: &service{},
		}
		r.Outbox = outbox.New(r.store, r.live, clock.New())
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
	running.Go(func() { r.Run(ctx, renderer{}, chats, map[string]core.Notifier{"mail": r.mail}) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// restart keeps nothing but the store.
func (r *rig) restart() {
	r.stop()
	r.Outbox = outbox.New(r.store, r.live, clock.New())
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

func news(text string) core.Notice { return core.Notice{Kind: core.MessageNotice, Markdown: text} }

func ownersChat() core.Address { return core.Address{Service: core.Telegram, User: "1"} }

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

func (r *rig) wasShown(id core.RequestID) bool {
	return read(r, func(tx *core.Tx) bool { return r.WasShown(tx, core.RequestSubject(id)) })
}

func (r *rig) journal(kind core.EventKind) []core.Event {
	return read(r, func(tx *core.Tx) []core.Event {
		return slices.DeleteFunc(slices.Collect(tx.Journal().All()), func(event core.Event) bool { return event.Kind != kind })
	})
}
