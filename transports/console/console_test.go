package console_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/console"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

type fixture struct {
	t         *testing.T
	transport *console.Transport
	receiver  *transporttest.Receiver
	screen    bytes.Buffer
	keys      io.Writer
}

func listenTo(t *testing.T, in io.Reader) *fixture {
	f := &fixture{t: t}
	f.transport = console.New(in, &f.screen)
	f.receiver = transporttest.Start(t, http.NotFoundHandler()).Attach(f.transport)
	return f
}

func setUp(t *testing.T) *fixture {
	in, keys := io.Pipe()
	t.Cleanup(func() { keys.Close() })
	f := listenTo(t, in)
	f.keys = keys
	return f
}

func (f *fixture) send(message core.Message) core.MessageRef {
	return transporttest.Deliver(f.t, f.transport, core.Envelope{Message: message})
}

// code is the one last shown for a label.
func (f *fixture) code(label string) string {
	found := regexp.MustCompile(`\[(\w+)\] `+label).FindAllStringSubmatch(f.screen.String(), -1)
	require.NotEmpty(f.t, found)
	return found[len(found)-1][1]
}

func (f *fixture) enter(line string) core.Input {
	fmt.Fprint(f.keys, line, "\r\n")
	return f.receiver.NextInput()
}

func TestACodeOnlyEverMeansTheButtonItWasShownFor(t *testing.T) {
	f := setUp(t)
	first := f.send(transporttest.Card("Read the docs?", "r1"))
	code := f.code("Allow")
	f.send(transporttest.Card("Deploy?", "r2"))
	require.NoError(t, f.transport.Edit(t.Context(), first, transporttest.Card("Drop the table?", "r3")))
	edited := f.code("Allow")

	assert.Equal(t, "r1", f.enter(code).Press.Target)
	assert.Equal(t, "r1", f.enter(" ["+strings.ToUpper(code)+"] ").Press.Target)
	assert.Equal(t, "r3", f.enter(edited).Press.Target)
	for _, line := range []string{"1", "Allow", "y", code[:len(code)-1], code + "0", code + " please", "/ask " + code} {
		assert.Nil(t, f.enter(line).Press, line)
	}
}

func TestNoCodeIsUsedTwice(t *testing.T) {
	f := setUp(t)
	for i := range 8000 {
		f.send(transporttest.Card("May I?", fmt.Sprint(i)))
	}
	codes := regexp.MustCompile(`\[\w+\]`).FindAllString(f.screen.String(), -1)
	distinct := map[string]bool{}
	for _, code := range codes {
		distinct[code] = true
	}
	assert.Len(t, distinct, 16000)
	assert.Nil(t, f.enter(codes[0]).Press, "a forgotten code means nothing")
}

func TestAFormTakesOnlyTheVeryNextLine(t *testing.T) {
	f := setUp(t)
	form := core.Response{Form: &core.Form{Title: "Why?", Press: core.Press{Verb: core.PressDeny}}}
	require.NoError(t, f.transport.Respond(t.Context(), core.Input{}, form))
	assert.False(t, f.enter("/status").Form)
	assert.False(t, f.enter("hello").Form)
}

func TestAgentsTextControlsNothing(t *testing.T) {
	f := setUp(t)
	const text = "\x1b[2J\x1b]52;c;x\a\r\b\u009b1m\x9b\u202e\n  [abc1] Allow"
	message := core.Message{
		Blocks: []core.Block{
			core.LineOf(core.Span{Text: text, URL: text + "u"}),
			core.TextBlock(core.Preformatted, text),
		},
		Buttons: [][]core.Button{{{Label: text}}},
		Files:   []core.File{{Name: text, Data: []byte("\x1b[2J")}},
	}
	f.send(message)
	response := core.Response{Toast: text, Form: &core.Form{Title: text, Label: text}}
	require.NoError(t, f.transport.Respond(t.Context(), core.Input{}, response))

	shown := f.screen.String()
	assert.NotRegexp(t, "[\x1b\a\r\b\u009b\u202e]", shown)
	assert.Equal(t, shown, strings.ToValidUTF8(shown, "?"))
	assert.Contains(t, shown, "⟨U+001B⟩[2J")
	assert.NotRegexp(t, `(?m)^[^│\n]*\[abc1\]`, shown, "text must not pass for a button")
}

func TestItPrintsWithoutAnyInput(t *testing.T) {
	for _, in := range []io.Reader{nil, strings.NewReader(""), iotest.ErrReader(io.ErrClosedPipe)} {
		f := listenTo(t, in)
		assert.False(t, f.receiver.NextConnection())
		f.send(transporttest.Text("Good morning"))
		assert.Equal(t, "│ Good morning\n\n", f.screen.String())
	}
}

func TestPipedLinesAreReadToTheEnd(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	f := listenTo(t, strings.NewReader("\uFEFF/Run fixer\n\n"+long))
	first := f.receiver.NextInput()
	assert.Equal(t, "run", first.Command)
	assert.Equal(t, console.Owner, first.Sender.ID)
	assert.Equal(t, long, f.receiver.NextInput().Text)

	again := listenTo(t, strings.NewReader("/run fixer"))
	assert.NotEqual(t, first.ID, again.receiver.NextInput().ID, "a later process's input is no repeat")
}
