package telegram_test

import (
	"bytes"
	"image"
	"image/png"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/transports/telegram"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

type fixture struct {
	*telegramtest.Server
	transport *telegram.Transport
	clock     *clock.Clock
	owner     telegramtest.Person
}

var (
	private = core.Address{Service: telegram.Name, User: "1001"}
	group   = core.Address{Service: telegram.Name, Chat: "-2002"}
	topic   = core.Address{Service: telegram.Name, Chat: "-1003003003003", Topic: "7"}
)

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Server: telegramtest.New(t), clock: clock.New()}
	f.owner = f.User(telegramtest.OwnerID)
	f.restart()
	return f
}

func (f *fixture) restart() {
	f.transport = telegram.New(f.Config())
	f.transport.SetClock(f.clock)
}

func (f *fixture) listen() *transporttest.Receiver {
	receiver := f.Attach(f.transport)
	receiver.NextConnection()
	f.WaitListening()
	return receiver
}

func (f *fixture) skip(d time.Duration) { f.clock.Set(f.clock.Now().Add(d)) }

func (f *fixture) send(to core.Address, message core.Message) (core.MessageRef, error) {
	return f.transport.Send(f.TB.Context(), core.Envelope{To: to, Message: message})
}

func (f *fixture) deliver(to core.Address, message core.Message) core.MessageRef {
	return transporttest.Deliver(f.TB, f.transport, core.Envelope{To: to, Message: message})
}

func TestMarkup(t *testing.T) {
	f := setUp(t)
	f.deliver(private, core.Message{Blocks: []core.Block{
		core.TextBlock(core.Heading, "fixer"),
		core.LineOf(core.Span{Text: "a", Style: core.Italic | core.Struck},
			core.Span{Text: "<b>", Style: core.Code | core.Bold},
			core.Span{Text: "c", URL: `https://e.example/?a="&b`}),
		core.TextBlock(core.Quote, "q"),
		{Kind: core.Preformatted, Language: "diff", Spans: []core.Span{core.Plain("+x")}},
		core.LineOf(
			core.Plain("/resume @ada me@e.example /usr/bin https://e.example/a/@b "),
			core.Span{Text: "/help", Style: core.Command},
		),
	}})
	sent := f.Next()
	assert.Equal(t, `<b>fixer</b>
<s><i>a</i></s><code>&lt;b&gt;</code><a href="https://e.example/?a=&#34;&amp;b">c</a>
<blockquote>q</blockquote>
<pre><code class="language-diff">+x</code></pre>
<code>/resume</code> <code>@ada</code> me@e.example /usr/bin https://e.example/a/@b /help`, sent.Markup)
	assert.Equal(t, []string{"/help"}, sent.Live)
}

func TestTextIsCountedInUTF16AfterParsing(t *testing.T) {
	f := setUp(t)
	for text, parts := range map[string]int{
		strings.Repeat("<", 4096): 1,
		strings.Repeat("<", 4097): 2,
		strings.Repeat("😀", 2048): 1,
		strings.Repeat("😀", 2049): 2,
	} {
		assert.Len(t, f.transport.Split(transporttest.Text(text)), parts)
		f.deliver(private, transporttest.Text(text))
	}
}

func TestButtonDataOver64BytesIsRejected(t *testing.T) {
	f := setUp(t)
	_, err := f.send(private, transporttest.Card("May I?", strings.Repeat("è", 29)))
	assert.True(t, transporttest.SendErrorOf(t, err).Rejected)
	assert.ErrorContains(t, err, "BUTTON_DATA_INVALID")
}

func TestEachUnreachableAddressNamesItsFix(t *testing.T) {
	f := setUp(t)
	f.Block(telegramtest.OwnerID, true)
	f.Block(telegramtest.GroupID, true)
	for to, want := range map[core.Address]string{
		private:                        "telegram.blocked",
		group:                          "telegram.forbidden",
		{User: "404"}:                  "telegram.chat_not_found",
		{Chat: topic.Chat, Topic: "8"}: "telegram.topic_gone",
	} {
		_, err := f.send(to, transporttest.Text("hello"))
		assert.Equal(t, want, transporttest.SendErrorOf(t, err).Unreachable.ID)
	}
}

func TestAMigrationGivesTheNewChat(t *testing.T) {
	f := setUp(t)
	f.Migrate(telegramtest.GroupID, -1009876543210)
	_, err := f.send(group, transporttest.Text("hello"))
	moved := transporttest.SendErrorOf(t, err).MovedTo
	assert.Equal(t, "-1009876543210", moved)
	assert.Equal(t, moved, f.deliver(core.Address{Chat: moved}, transporttest.Text("hello")).At.Chat)
}

func TestTheGeneralTopicIsTheChatItself(t *testing.T) {
	f := setUp(t)
	f.deliver(core.Address{Chat: topic.Chat, Topic: "1"}, transporttest.Text("hello"))
	assert.Empty(t, f.Next().Topic)
}

func TestAGroupsRateLimitKeepsToTwentyAMinute(t *testing.T) {
	limit := setUp(t).transport.RateLimit(group)
	assert.LessOrEqual(t, limit.Burst+int(time.Minute/limit.Every), 20)
}

func TestEditingADeletedMessageIsRejected(t *testing.T) {
	f := setUp(t)
	sent := f.deliver(private, transporttest.Text("hello"))
	f.Delete(f.Next())
	err := f.transport.Edit(t.Context(), sent, transporttest.Text("bye"))
	assert.True(t, transporttest.SendErrorOf(t, err).Rejected)
	assert.ErrorIs(t, err, core.ErrMessageGone)
}

func TestAnEditWithTooMuchMarkupGoesPlain(t *testing.T) {
	f := setUp(t)
	sent, message := f.deliver(private, transporttest.Text("hello")), core.Message{}
	for i := range 101 {
		message.Blocks = append(message.Blocks, core.TextBlock(core.Heading, strconv.Itoa(i)))
	}
	require.NoError(t, f.transport.Edit(t.Context(), sent, message))
	assert.Equal(t, message.Text(), f.Next().Markup)
}

func picture(t *testing.T, width, height int) core.Message {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return core.Message{Files: []core.File{{Name: "night.png", Data: data.Bytes()}}}
}

func TestAPictureThatIsRefusedGoesAsADocumentWhenPlain(t *testing.T) {
	f := setUp(t)
	f.deliver(private, picture(t, 40, 30))
	_, err := f.send(private, picture(t, 400, 3))
	assert.True(t, transporttest.SendErrorOf(t, err).Rejected)
	transporttest.Deliver(t, f.transport, core.Envelope{To: private, Message: picture(t, 400, 3), Plain: true})

	var methods []string
	for _, call := range f.Calls(transporttest.Send) {
		methods = append(methods, call.Name)
	}
	assert.Equal(t, []string{"sendPhoto", "sendPhoto", "sendDocument"}, methods)
}

func TestAFailedDownloadNamesNoToken(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.WaitMenu("")
	f.owner.Upload("", core.File{Name: "holiday.jpg", Data: []byte("jpeg")})
	photo := receiver.NextInput().Files[0]
	assert.EqualValues(t, 4, photo.Size, "the largest size")

	for _, faults := range [][]transporttest.Fault{{transporttest.ErrorPage}, {"", transporttest.ErrorPage}} {
		f.Fail(transporttest.Other, faults...)
		_, err := f.transport.Download(t.Context(), photo)
		require.ErrorContains(t, err, "502")
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := f.transport.Download(t.Context(), core.Upload{Name: "film.mp4", Size: 20<<20 + 1})
	assert.ErrorIs(t, err, core.Say("telegram.file_too_big"))
}
