package transporttest_test

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func (f *fixture) send(text string) error {
	_, err := f.transport.Send(f.TB.Context(), core.Envelope{To: f.home, Message: transporttest.Text(text)})
	return err
}

func TestVeryLongTextGoesAsAFileBetweenItsEnds(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		text := "first\n" + strings.Repeat("a line of the log\n", 5000) + "last"
		f.deliver(transporttest.Card(text, "r1"))

		parts := f.Messages()
		require.Len(t, parts, 3)
		assert.Regexp(t, `(?s)^first\n.*log\n…$`, parts[0].Text)
		assert.Equal(t, []core.File{{Name: "message.txt", Data: []byte(text + "\n")}}, parts[1].Files)
		assert.Regexp(t, `(?s)^…\na line.*\nlast$`, parts[2].Text)
		assert.Equal(t, core.Negative, parts[2].Buttons[0][1].Tone)
	})
}

func TestSilentAndPlainSends(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		message := core.Message{Blocks: []core.Block{core.LineOf(
			core.Span{Text: "<b>*a*", Style: core.Bold}, core.Span{Text: " docs", URL: "https://e.example/x"},
		)}}
		f.deliver(message)
		assert.False(t, f.last().Silent)
		assert.Equal(t, "<b>*a* docs", f.last().Text)

		transporttest.Deliver(t, f.transport, core.Envelope{To: f.home, Message: message, Silent: true, Plain: true})
		assert.True(t, f.last().Silent)
		assert.Equal(t, "<b>*a* docs (https://e.example/x)", f.last().Text)
		assert.Empty(t, f.last().Live)
	})
}

func TestAnEditNeitherPingsNorUnfurls(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		sent := f.deliver(transporttest.Text("working"))
		require.NoError(t, f.transport.Edit(t.Context(), sent, transporttest.Text("@everyone see https://e.example/x")))
		assert.Equal(t, 1, f.last().Edits)
		assert.Empty(t, f.last().Live)
	})
}

func TestFilesGoBothWays(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		file := core.File{Name: "run 7.log", Data: []byte("exit 1\x00")}
		f.deliver(core.Message{Files: []core.File{file}})
		assert.Equal(t, []core.File{file}, f.last().Files)

		f.deliver(core.Message{Files: []core.File{{Name: "a\"\r\nX: y.log", Data: file.Data}}})
		assert.Equal(t, file.Data, f.last().Files[0].Data)

		f.owner.Upload("/ask fixer why?", file)
		input := f.receiver.NextInput()
		assert.Equal(t, "fixer why?", input.Text)
		require.Len(t, input.Files, 1)
		assert.Equal(t, file.Name, input.Files[0].Name)
		content, err := f.transport.Download(t.Context(), input.Files[0])
		require.NoError(t, err)
		defer content.Close()
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		assert.Equal(t, file.Data, data)
	})
}

func TestAToastIsShortenedToFit(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.deliver(transporttest.Card("May I?", "r1"))
		tap := f.owner.Tap(f.last(), "Allow")
		long := core.Response{Toast: strings.Repeat("*😀", 2000)}
		require.NoError(t, f.transport.Respond(t.Context(), f.receiver.NextInput(), long))
		assert.Regexp(t, `^\*😀.*…$`, f.WaitAnswer(tap))
	})
}

func TestAFailedSendIsTriedOnceAndNamesNoToken(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.send("warm"))
		for fault, accepted := range map[transporttest.Fault]int{
			transporttest.ServerError: 0,
			transporttest.ErrorPage:   0,
			transporttest.DropBefore:  0,
			transporttest.DropAfter:   1,
		} {
			calls, messages := len(f.Calls(transporttest.Send)), len(f.Messages())
			f.Fail(transporttest.Send, fault)
			err := f.send("hello")
			require.Error(t, err, fault)
			assert.NotErrorAs(t, err, new(*core.SendError), "a plain retry is the answer to %s", fault)
			assert.NotContains(t, err.Error(), "secret")
			assert.Len(t, f.Calls(transporttest.Send), calls+1, fault)
			assert.Len(t, f.Messages(), messages+accepted, fault)
		}
		f.Fail(transporttest.Send, transporttest.TooManyRequests)
		assert.Equal(t, time.Second, transporttest.SendErrorOf(t, f.send("hello")).RetryAfter)
	})
}

func TestRetriesGetEveryMessageThroughRandomFaults(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.FailAtRandom(0.5, 1)
		failures := 0
		for i := range 40 {
			key := strconv.Itoa(i)
			envelope := core.Envelope{To: f.home, Message: transporttest.Text("notice " + key), Key: key}
			for ; ; failures++ {
				if _, err := f.transport.Send(t.Context(), envelope); err == nil {
					break
				}
				require.Less(t, failures, 1000)
			}
			assert.Equal(t, envelope.Message.Text(), f.last().Text)
		}
		assert.Positive(t, failures)
		if f.transport.Name() == discord.Name {
			assert.Len(t, f.Messages(), 40, "a nonce leaves no double")
		}
	})
}

func TestTheRateLimitSaysHowLongToWait(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.LimitRates(true)
		for range f.transport.RateLimit(f.home).Burst {
			require.NoError(t, f.send("within the limit"))
		}
		var err error
		for i := 0; err == nil && i < 100; i++ {
			err = f.send("beyond it")
		}
		assert.Positive(t, transporttest.SendErrorOf(t, err).RetryAfter)
	})
}

func TestAnOversizedPartIsRejected(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		assert.True(t, transporttest.SendErrorOf(t, f.send(strings.Repeat("a", 4097))).Rejected)
	})
}

func TestACancelledSendSaysSo(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := f.transport.Send(ctx, core.Envelope{To: f.home, Message: transporttest.Text("late")})
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestAnInputThatWasNotStoredComesAgain(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.receiver.SetFailure(errors.New("disk full"))
		f.owner.Type("/run fixer")
		assert.Contains(t, f.receiver.NextTrouble().Error(), "not_stored Error=\"disk full\"")
		f.receiver.SetFailure(nil)
		assert.Equal(t, "fixer", f.receiver.NextInput().Text)
		assert.False(t, f.receiver.NextConnection())
	})
}

func TestAnOutageIsReportedAndOutlived(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.SetOutage(true)
		trouble := f.receiver.NextTrouble()
		assert.Equal(t, f.transport.Name()+".unreachable", trouble.ID)
		assert.NotContains(t, trouble.Error(), "secret")
		f.owner.Type("/status")

		f.SetOutage(false)
		assert.Equal(t, "status", f.receiver.NextInput().Command)
		assert.False(t, f.receiver.NextConnection(), "nothing was lost")
	})
}

func TestTheMenuFollowsTheLanguage(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		assert.Equal(t, "Stop everything", f.fake.WaitMenu("")["stopall"])
		f.receiver.SetMenu([]core.MenuItem{
			{Name: "stopAll", Description: "Ferma tutto " + strings.Repeat("!", 300)},
			{Name: "no good"},
		})
		require.NoError(t, f.send("Fatto"))
		assert.NotContains(t, f.fake.WaitMenu("Ferma tutto"), "status")
	})
}

func TestASendIsOneCallAndAnInputNone(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.deliver(transporttest.Card("May I?", "r1"))
		f.owner.Tap(f.last(), "Allow")
		f.receiver.NextInput()
		for range 20 {
			require.NoError(t, f.send("again"))
		}
		assert.Len(t, f.Calls(transporttest.Send), 21)
		// The menu, and the bot's name or the private channel, which the first send can race for.
		assert.LessOrEqual(t, len(f.Calls(transporttest.Other)), 3)
		assert.Equal(t, transporttest.Listen, f.Calls(transporttest.AnyCall)[0].Kind)
	})
}

func TestAnOwnerIsAnsweredBehindAFlood(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.deliver(transporttest.Card("May I?", "r1"))
		stranger := f.fake.Stranger()
		for i := range 500 {
			stranger.Type("/run " + strconv.Itoa(i))
		}
		tap := f.owner.Tap(f.last(), "Allow")
		for i := range 500 {
			input := f.receiver.NextInput()
			require.Equal(t, []string{stranger.ID(), strconv.Itoa(i)}, []string{input.Sender.ID, input.Text})
		}
		require.NoError(t, f.transport.Respond(t.Context(), f.receiver.NextInput(), core.Response{Toast: "Allowed"}))
		assert.Equal(t, "Allowed", f.WaitAnswer(tap))
		assert.Len(t, f.Messages(), 1)
	})
}

func TestCheckingAToken(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.receiver.Stop()
		chatType, english := bundled.Types().Chat(f.transport.Name()), locales.For(core.Preferences{})
		check, key := chatType.Check, chatType.Tokens[0].Key
		chat := f.fake.Config()
		good := chat.Tokens[key]
		chat.Tokens[key] = " " + good + "\r\n"
		bot, err := check(t.Context(), chat)
		require.NoError(t, err)
		assert.Contains(t, bot.Name, "NightBot")
		invitation, err := f.transport.Invitation(t.Context(), "K7Q2")
		require.NoError(t, err)
		assert.Contains(t, english.Say(invitation), bot.Link)
		assert.Contains(t, english.Say(invitation), "K7Q2")

		chat.Tokens[key] = good + "x"
		_, err = check(t.Context(), chat)
		assert.Contains(t, english.Error(err), "refuses the bot's token")
		assert.ErrorIs(t, err, core.ErrTokenRefused)
		_, err = f.open(chat).Send(t.Context(), core.Envelope{To: f.home, Message: transporttest.Text("hello")})
		assert.Equal(t, f.transport.Name()+".bad_token", transporttest.SendErrorOf(t, err).Unreachable.ID)
		assert.Equal(t, f.transport.Name()+".bad_token", f.Attach(f.open(chat)).NextTrouble().ID)

		for _, broken := range []string{good + "\nx", good + "%zz", good + " x"} {
			chat.Tokens[key] = broken
			_, err = check(t.Context(), chat)
			require.Error(t, err)
			assert.NotContains(t, err.Error(), "secret")
		}
	})
}
