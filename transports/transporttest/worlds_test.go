package transporttest_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/console"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// world is a listening transport and the far side of it.
type world struct {
	*transporttest.Service
	transport core.Transport
	receiver  *transporttest.Receiver
	owner     transporttest.Person
	home      core.Address
	// fake and open are nil for the console.
	fake transporttest.Fake
	open func(config.Chat) core.Transport
}

func newWorld(tb testing.TB, name string) *world {
	w := &world{}
	switch name {
	case core.Telegram:
		w.fake, w.open = telegramtest.New(tb), func(chat config.Chat) core.Transport { return telegram.New(chat) }
	case core.Discord:
		store := storagetest.Open(tb)
		w.fake, w.open = discordtest.New(tb), func(chat config.Chat) core.Transport { return discord.New(chat, store, clock.New()) }
	}
	if w.fake == nil {
		in, keys := io.Pipe()
		tb.Cleanup(func() { keys.Close() })
		w.Service = transporttest.Start(tb, http.NotFoundHandler())
		screen := &terminal{Service: w.Service, keys: keys}
		w.transport, w.owner, w.home = console.New(in, screen), screen, core.Address{Service: name}
	} else {
		w.Service, w.transport, w.owner = w.fake.Base(), w.open(w.fake.Config()), w.fake.Owner()
		w.home = core.Address{Service: name, User: w.owner.ID()}
	}
	w.receiver = w.Attach(w.transport)
	require.False(tb, w.receiver.NextConnection(), "a prompt start is no gap")
	if w.fake != nil {
		w.fake.WaitMenu("")
	}
	return w
}

func inChats(t *testing.T, names []string, test func(*testing.T, *world)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, name))
		})
	}
}

func inEveryChat(t *testing.T, test func(*testing.T, *world)) {
	inChats(t, []string{core.Telegram, core.Discord, core.Console}, test)
}

func inEveryService(t *testing.T, test func(*testing.T, *world)) {
	inChats(t, []string{core.Telegram, core.Discord}, test)
}

func (w *world) deliver(message core.Message) core.MessageRef {
	w.TB.Helper()
	return transporttest.Deliver(w.TB, w.transport, core.Envelope{To: w.home, Message: message})
}

func (w *world) last() transporttest.Message {
	messages := w.Messages()
	return messages[len(messages)-1]
}

// terminal reads the console's output as a person would, and types into its input.
type terminal struct {
	*transporttest.Service
	keys    io.Writer
	printed int
}

var shownButton = regexp.MustCompile(`\[(\w+)\] ([^\[\n]*[^\[\s])`)

func (s *terminal) Write(output []byte) (int, error) {
	s.printed++
	message := transporttest.Message{ID: strconv.Itoa(s.printed), Markup: string(output)}
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSuffix(string(output), "\n\n"), "\n") {
		if text, isText := strings.CutPrefix(line, "│ "); isText {
			lines = append(lines, text)
			continue
		}
		var row []transporttest.Button
		for _, match := range shownButton.FindAllStringSubmatch(line, -1) {
			row = append(row, transporttest.Button{Data: match[1], Label: match[2]})
		}
		message.Buttons = append(message.Buttons, row)
	}
	message.Text = strings.Join(lines, "\n")
	s.Change(func() { s.Store(message) })
	return len(output), nil
}

func (s *terminal) ID() string { return console.Owner }

func (s *terminal) Type(text string) transporttest.Action {
	_, err := fmt.Fprintln(s.keys, text)
	require.NoError(s.TB, err)
	return transporttest.Action{}
}

func (s *terminal) Tap(message transporttest.Message, label string) transporttest.Action {
	return s.Type(s.ButtonOf(message, label).Data)
}

func (s *terminal) Fill(text string) transporttest.Action { return s.Type(text) }

func (s *terminal) Upload(string, core.File) transporttest.Action {
	s.TB.Fatal("a terminal takes no files")
	return transporttest.Action{}
}
