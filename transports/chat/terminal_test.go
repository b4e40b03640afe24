package chat_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/console"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// terminal is the real console with someone at it, who reads the screen and types its codes.
// It is a transport, a fake service and its owner at once.
type terminal struct {
	*console.Transport
	*transporttest.Service
	keyboard *io.PipeWriter
	typed    int
	// prompted is guarded by the service's lock, and screen by reading.
	prompted bool
	reading  sync.Mutex
	screen   strings.Builder
}

func newTerminal(tb testing.TB) transporttest.Fake {
	in, keyboard := io.Pipe()
	tb.Cleanup(func() { require.NoError(tb, keyboard.Close()) })
	t := &terminal{Service: transporttest.Start(tb, http.NotFoundHandler()), keyboard: keyboard}
	t.Transport = console.New(in, &t.screen)
	return t
}

// read gives what a call prints.
func (t *terminal) read(call func() error) (string, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	t.screen.Reset()
	err := call()
	return t.screen.String(), err
}

func (t *terminal) see(id, printed string) {
	message := transporttest.Message{ID: id}
	for line := range strings.Lines(printed) {
		if text, isText := strings.CutPrefix(line, "│ "); isText {
			message.Text += text
			continue
		}
		var row []transporttest.Button
		for _, button := range regexp.MustCompile(`\[(\w+)\] ([^\[\n]+)`).FindAllStringSubmatch(line, -1) {
			row = append(row, transporttest.Button{Data: button[1], Label: strings.TrimSpace(button[2])})
		}
		message.Buttons = append(message.Buttons, row)
	}
	if printed != "" {
		t.Change(func() { t.Store(message) })
	}
}

func (t *terminal) Send(ctx context.Context, envelope core.Envelope) (sent core.MessageRef, err error) {
	printed, err := t.read(func() error {
		sent, err = t.Transport.Send(ctx, envelope)
		return err
	})
	t.see(sent.ID, printed)
	return sent, err
}

func (t *terminal) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	printed, err := t.read(func() error { return t.Transport.Edit(ctx, sent, message) })
	t.see(sent.ID, printed)
	return err
}

func (t *terminal) Respond(ctx context.Context, input core.Input, response core.Response) error {
	printed, err := t.read(func() error { return t.Transport.Respond(ctx, input, response) })
	t.Change(func() {
		t.prompted = t.prompted || response.Form != nil
		t.Answered(string(input.ID[strings.LastIndex(string(input.ID), ":")+1:]), printed)
	})
	return err
}

func (t *terminal) Type(text string) transporttest.Action {
	_, err := io.WriteString(t.keyboard, text+"\n")
	require.NoError(t.TB, err)
	t.typed++
	return transporttest.Action{ID: strconv.Itoa(t.typed)}
}

func (t *terminal) Tap(message transporttest.Message, label string) transporttest.Action {
	return t.Type(t.ButtonOf(message, label).Data)
}

func (t *terminal) Fill(text string) transporttest.Action {
	t.Await("a prompt", func() bool { return t.prompted })
	t.Change(func() { t.prompted = false })
	return t.Type(text)
}

func (t *terminal) Owner() transporttest.Person { return t }
func (t *terminal) ID() string                  { return console.Owner }
func (t *terminal) YAML() string                { return "" }
func (t *terminal) Config() config.Chat         { return config.Chat{} }
func (t *terminal) WaitListening()              {}

// A terminal has no strangers, no files and no menu.
func (t *terminal) Stranger() transporttest.Person                { return nil }
func (t *terminal) Upload(string, core.File) transporttest.Action { return transporttest.Action{} }
func (t *terminal) WaitMenu(string) map[string]string             { return nil }
