package discord_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

type fixture struct {
	*discordtest.Server
	transport *discord.Transport
	store     core.Store
	clock     *clock.Clock
	owner     discordtest.Person
}

var (
	direct  = core.Address{Service: discord.Name, User: discordtest.OwnerID}
	channel = core.Address{Service: discord.Name, Chat: discordtest.ChannelID}
)

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Server: discordtest.New(t), store: storagetest.Open(t), clock: clock.New()}
	f.owner, f.transport = f.User(discordtest.OwnerID), discord.New(f.Config(), f.store, f.clock)
	return f
}

func (f *fixture) listen() *transporttest.Receiver {
	receiver := f.Attach(f.transport)
	receiver.NextConnection()
	return receiver
}

func (f *fixture) skip(d time.Duration) { f.clock.Set(f.clock.Now().Add(d)) }

func (f *fixture) send(to core.Address, message core.Message) error {
	_, err := f.transport.Send(f.TB.Context(), core.Envelope{To: to, Message: message})
	return err
}

func (f *fixture) deliver(to core.Address, message core.Message) core.MessageRef {
	return transporttest.Deliver(f.TB, f.transport, core.Envelope{To: to, Message: message})
}

func TestMarkup(t *testing.T) {
	f := setUp(t)
	f.deliver(channel, core.Message{Blocks: []core.Block{
		core.TextBlock(core.Heading, "fixer "),
		core.LineOf(
			core.Span{Text: "a", Style: core.Italic | core.Struck},
			core.Plain(" "),
			core.Span{Text: "x_y", Style: core.Code},
		),
		core.LineOf(
			core.Span{Text: "3f2a", URL: "https://e.example/(c)"},
			core.Plain(" "),
			core.Span{Text: "a_b", URL: "https://e.example"},
		),
		core.TextBlock(core.Quote, "q\nr"),
		{Kind: core.Preformatted, Language: "diff", Spans: []core.Span{core.Plain("+x")}},
		{Kind: core.Preformatted, Language: "ansi", Spans: []core.Span{core.Plain("y")}},
		core.TextBlock(core.Line, "At 07:30 (see https://e.example/a_b), $0.42."),
	}})
	assert.Equal(t, strings.Join([]string{
		"**fixer** ", "~~*a*~~ `x_y`", `[3f2a](<https://e.example/%28c%29>) a\_b (<https://e.example>)`, "> q", "> r",
		"```diff", "+x", "```", "```", "y", "```", "At 07:30 (see <https://e.example/a_b>), $0.42.",
	}, "\n"), f.Next().Markup)
}

func TestEscapesCountTowardTheLength(t *testing.T) {
	f := setUp(t)
	for text, parts := range map[string]int{
		strings.Repeat("a", 2000): 1, strings.Repeat("a", 2001): 2, strings.Repeat("*", 1001): 2,
	} {
		assert.Len(t, f.transport.Split(transporttest.Text(text)), parts)
		f.deliver(channel, transporttest.Text(text))
	}
}

func TestARetryWithTheSameKeyDoesNotDouble(t *testing.T) {
	f := setUp(t)
	envelope := core.Envelope{To: channel, Message: transporttest.Text("once"), Key: strings.Repeat("k", 25)}
	f.Fail(transporttest.Send, transporttest.DropAfter)
	_, err := f.transport.Send(t.Context(), envelope)
	require.Error(t, err)

	sent := transporttest.Deliver(t, f.transport, envelope)
	require.Len(t, f.Messages(), 1)
	require.NoError(t, f.transport.Edit(t.Context(), sent, transporttest.Text("edited")))
	assert.Equal(t, "edited", f.Next().Text)
}

func TestAFileOverTheLimitGoesInPieces(t *testing.T) {
	f := setUp(t)
	f.deliver(channel, core.Message{Files: []core.File{{Name: "big.log", Data: make([]byte, 11<<20)}}})
	first, second := f.Next().Files[0], f.Next().Files[0]
	assert.Equal(t, "big.log.002", second.Name)
	assert.Equal(t, 11<<20, len(first.Data)+len(second.Data))
}

func TestEachUnreachableAddressNamesItsFix(t *testing.T) {
	f := setUp(t)
	f.Block(discordtest.OwnerID, true)
	f.Block(discordtest.ChannelID, true)
	for to, want := range map[core.Address]string{
		direct: "discord.direct_refused", {User: "404"}: "discord.direct_refused",
		channel: "discord.forbidden", {Chat: "404"}: "discord.forbidden",
	} {
		assert.Equal(t, want, transporttest.SendErrorOf(t, f.send(to, transporttest.Text("hello"))).Unreachable.ID)
	}
}

func TestAFailureOfOneMessageDoesNotMakeTheChannelUnreachable(t *testing.T) {
	f := setUp(t)
	f.DenyFiles()
	err := f.send(channel, core.Message{Files: []core.File{{Name: "run.log", Data: []byte("x")}}})
	assert.True(t, transporttest.SendErrorOf(t, err).Rejected)

	sent := f.deliver(channel, transporttest.Text("hello"))
	f.Delete(f.Next())
	err = f.transport.Edit(t.Context(), sent, transporttest.Text("bye"))
	assert.True(t, transporttest.SendErrorOf(t, err).Rejected)
	assert.ErrorIs(t, err, core.ErrMessageGone)
}

func TestTheHeadersSpareDiscordA429(t *testing.T) {
	f := setUp(t)
	f.LimitRates(true)
	var err error
	for i := 0; err == nil && i < 100; i++ {
		err = f.send(channel, transporttest.Text("hello"))
	}
	assert.Positive(t, transporttest.SendErrorOf(t, err).RetryAfter)
	assert.Len(t, f.Calls(transporttest.Send), len(f.Messages()))
}

func TestA429ThatIsNotJSONStillGivesItsWait(t *testing.T) {
	edge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		http.Error(w, "error code: 1015", http.StatusTooManyRequests)
	}))
	defer edge.Close()
	chat := config.Chat{Tokens: map[config.TokenKey]string{"token": "t"}, APIURL: edge.URL}
	transport := discord.New(chat, storagetest.Open(t), clock.New())
	_, err := transport.Send(t.Context(), core.Envelope{To: channel, Message: transporttest.Text("hello")})
	assert.Equal(t, 10*time.Minute, transporttest.SendErrorOf(t, err).RetryAfter)
}

func TestOwnersPrivateChannelsAreOpenedAheadOfAnySend(t *testing.T) {
	f := setUp(t)
	f.User("55")
	storagetest.Write(t, f.store, func(tx *core.Tx) {
		tx.PairedOwners().Put(core.Owner{Service: discord.Name, User: "55"})
	})
	f.listen()
	opened := func() bool { return len(f.Calls(transporttest.Other)) == 3 }
	require.Eventually(t, opened, 30*time.Second, 10*time.Millisecond)
	f.deliver(core.Address{User: "55"}, transporttest.Text("hello"))
	assert.Len(t, f.Calls(transporttest.Other), 3, "the menu and two channels")
}
