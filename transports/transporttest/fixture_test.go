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

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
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

// fixture is a listening transport, with the fake service or terminal that it talks to.
type fixture struct {
	*transporttest.Service
	transport core.Transport
	receiver  *transporttest.Receiver
	owner     transporttest.Person
	home      core.Address
	// fake and open are nil for the console.
	fake transporttest.Fake
	open func(config.Chat) core.Transport
}

// fakes has the fake service of each chat in the table, by the chat's name.
var fakes = map[string]func(testing.TB) transporttest.Fake{
	telegram.Name: func(tb testing.TB) transporttest.Fake { return telegramtest.New(tb) },
	discord.Name:  func(tb testing.TB) transporttest.Fake { return discordtest.New(tb) },
}

func newFixture(tb testing.TB, name string) *fixture {
	f := &fixture{}
	if name == core.Console {
		in, keys := io.Pipe()
		tb.Cleanup(func() { keys.Close() })
		f.Service = transporttest.Start(tb, http.NotFoundHandler())
		screen := &terminal{Service: f.Service, keys: keys}
		f.transport, f.owner, f.home = console.New(in, screen), screen, core.Address{Service: name}
	} else {
		require.Contains(tb, fakes, name, "every chat needs a fake service, so that this suite can test it")
		store := storagetest.Open(tb)
		f.fake = fakes[name](tb)
		f.open = func(chat config.Chat) core.Transport {
			return bundled.Types().Chat(name).New(chat, store, clock.New())
		}
		f.Service, f.transport, f.owner = f.fake.Base(), f.open(f.fake.Config()), f.fake.Owner()
		f.home = core.Address{Service: name, User: f.owner.ID()}
	}
	f.receiver = f.Attach(f.transport)
	require.False(tb, f.receiver.NextConnection(), "a prompt start is no gap")
	if f.fake != nil {
		f.fake.WaitMenu("")
	}
	if server, isDiscord := f.fake.(*discordtest.Server); isDiscord {
		server.WaitHistoryRead()
	}
	return f
}

func inChats(t *testing.T, names []string, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, name))
		})
	}
}

func inEveryChat(t *testing.T, test func(*testing.T, *fixture)) {
	inChats(t, append(bundled.Types().ChatNames(), core.Console), test)
}

func inEveryService(t *testing.T, test func(*testing.T, *fixture)) {
	inChats(t, bundled.Types().ChatNames(), test)
}

func (f *fixture) deliver(message core.Message) core.MessageRef {
	f.TB.Helper()
	return transporttest.Deliver(f.TB, f.transport, core.Envelope{To: f.home, Message: message})
}

func (f *fixture) last() transporttest.Message {
	messages := f.Messages()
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
