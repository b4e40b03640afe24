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

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/telegram"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func (w *world) send(text string) error {
	_, err := w.transport.Send(w.TB.Context(), core.Envelope{To: w.home, Message: transporttest.Text(text)})
	return err
}

func TestVeryLongTextGoesAsAFileBetweenItsEnds(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		text := "first\n" + strings.Repeat("a line of the log\n", 5000) + "last"
		w.deliver(transporttest.Card(text, "r1"))

		parts := w.Messages()
		require.Len(t, parts, 3)
		assert.Regexp(t, `(?s)^first\n.*log\n…$`, parts[0].Text)
		assert.Equal(t, []core.File{{Name: "message.txt", Data: []byte(text + "\n")}}, parts[1].Files)
		assert.Regexp(t, `(?s)^…\na line.*\nlast$`, parts[2].Text)
		assert.Equal(t, core.Negative, parts[2].Buttons[0][1].Tone)
	})
}

func TestSilentAndPlainSends(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		message := core.Message{Blocks: []core.Block{core.LineOf(
			core.Span{Text: "<b>*a*", Style: core.Bold}, core.Span{Text: " docs", URL: "https://e.example/x"},
		)}}
		w.deliver(message)
		assert.False(t, w.last().Silent)
		assert.Equal(t, "<b>*a* docs", w.last().Text)

		transporttest.Deliver(t, w.transport, core.Envelope{To: w.home, Message: message, Silent: true, Plain: true})
		assert.True(t, w.last().Silent)
		assert.Equal(t, "<b>*a* docs (https://e.example/x)", w.last().Text)
		assert.Empty(t, w.last().Live)
	})
}

func TestAnEditNeitherPingsNorUnfurls(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		sent := w.deliver(transporttest.Text("working"))
		require.NoError(t, w.transport.Edit(t.Context(), sent, transporttest.Text("@everyone see https://e.example/x")))
		assert.Equal(t, 1, w.last().Edits)
		assert.Empty(t, w.last().Live)
	})
}

func TestFilesGoBothWays(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		file := core.File{Name: "run 7.log", Data: []byte("exit 1\x00")}
		w.deliver(core.Message{Files: []core.File{file}})
		assert.Equal(t, []core.File{file}, w.last().Files)

		w.deliver(core.Message{Files: []core.File{{Name: "a\"\r\nX: y.log", Data: file.Data}}})
		assert.Equal(t, file.Data, w.last().Files[0].Data)

		w.owner.Upload("/ask fixer why?", file)
		input := w.receiver.NextInput()
		assert.Equal(t, "fixer why?", input.Text)
		require.Len(t, input.Files, 1)
		assert.Equal(t, file.Name, input.Files[0].Name)
		content, err := w.transport.Download(t.Context(), input.Files[0])
		require.NoError(t, err)
		defer content.Close()
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		assert.Equal(t, file.Data, data)
	})
}

func TestAToastIsShortenedToFit(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.deliver(transporttest.Card("May I?", "r1"))
		tap := w.owner.Tap(w.last(), "Allow")
		require.NoError(t, w.transport.Respond(t.Context(), w.receiver.NextInput(), core.Response{Toast: strings.Repeat("*😀", 2000)}))
		assert.Regexp(t, `^\*😀.*…$`, w.WaitAnswer(tap))
	})
}

func TestAFailedSendIsTriedOnceAndNamesNoToken(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		require.NoError(t, w.send("warm"))
		for fault, accepted := range map[transporttest.Fault]int{
			transporttest.ServerError: 0, transporttest.ErrorPage: 0, transporttest.DropBefore: 0, transporttest.DropAfter: 1,
		} {
			calls, messages := len(w.Calls(transporttest.Send)), len(w.Messages())
			w.Fail(transporttest.Send, fault)
			err := w.send("hello")
			require.Error(t, err, fault)
			assert.NotErrorAs(t, err, new(*core.SendError), "a plain retry is the answer to %s", fault)
			assert.NotContains(t, err.Error(), "secret")
			assert.Len(t, w.Calls(transporttest.Send), calls+1, fault)
			assert.Len(t, w.Messages(), messages+accepted, fault)
		}
		w.Fail(transporttest.Send, transporttest.TooManyRequests)
		assert.Equal(t, time.Second, transporttest.SendErrorOf(t, w.send("hello")).RetryAfter)
	})
}

func TestRetriesGetEveryMessageThroughRandomFaults(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.FailAtRandom(0.5, 1)
		failures := 0
		for i := range 40 {
			envelope := core.Envelope{To: w.home, Message: transporttest.Text("notice " + strconv.Itoa(i)), Key: strconv.Itoa(i)}
			for ; ; failures++ {
				if _, err := w.transport.Send(t.Context(), envelope); err == nil {
					break
				}
				require.Less(t, failures, 1000)
			}
			assert.Equal(t, envelope.Message.Text(), w.last().Text)
		}
		assert.Positive(t, failures)
		if w.transport.Name() == core.Discord {
			assert.Len(t, w.Messages(), 40, "a nonce leaves no double")
		}
	})
}

func TestTheRateLimitSaysHowLongToWait(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.LimitRates(true)
		for range w.transport.RateLimit(w.home).Burst {
			require.NoError(t, w.send("within the pace"))
		}
		var err error
		for i := 0; err == nil && i < 100; i++ {
			err = w.send("beyond it")
		}
		assert.Positive(t, transporttest.SendErrorOf(t, err).RetryAfter)
	})
}

func TestAnOversizedPartIsRejected(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		assert.True(t, transporttest.SendErrorOf(t, w.send(strings.Repeat("a", 4097))).Rejected)
	})
}

func TestACancelledSendSaysSo(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := w.transport.Send(ctx, core.Envelope{To: w.home, Message: transporttest.Text("late")})
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestAnInputThatWasNotStoredComesAgain(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.receiver.SetFailure(errors.New("disk full"))
		w.owner.Type("/run fixer")
		assert.Contains(t, w.receiver.NextTrouble().Error(), "not_stored Reason=\"disk full\"")
		w.receiver.SetFailure(nil)
		assert.Equal(t, "fixer", w.receiver.NextInput().Text)
		assert.False(t, w.receiver.NextConnection())
	})
}

func TestAnOutageIsReportedAndOutlived(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.SetOutage(true)
		trouble := w.receiver.NextTrouble()
		assert.Equal(t, w.transport.Name()+".unreachable", trouble.ID)
		assert.NotContains(t, trouble.Error(), "secret")
		w.owner.Type("/status")

		w.SetOutage(false)
		assert.Equal(t, "status", w.receiver.NextInput().Command)
		assert.False(t, w.receiver.NextConnection(), "nothing was lost")
	})
}

func TestTheMenuFollowsTheLanguage(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		assert.Equal(t, "Stop everything", w.fake.WaitMenu("")["stopall"])
		w.receiver.SetMenu([]core.MenuItem{{Name: "stopAll", Description: "Ferma tutto " + strings.Repeat("!", 300)}, {Name: "no good"}})
		require.NoError(t, w.send("Fatto"))
		assert.NotContains(t, w.fake.WaitMenu("Ferma tutto"), "status")
	})
}

func TestASendIsOneCallAndAnInputNone(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.deliver(transporttest.Card("May I?", "r1"))
		w.owner.Tap(w.last(), "Allow")
		w.receiver.NextInput()
		for range 20 {
			require.NoError(t, w.send("again"))
		}
		assert.Len(t, w.Calls(transporttest.Send), 21)
		// The menu, and the bot's name or the private channel, which the first send can race for.
		assert.LessOrEqual(t, len(w.Calls(transporttest.Other)), 3)
		assert.Equal(t, transporttest.Listen, w.Calls(transporttest.AnyCall)[0].Kind)
	})
}

func TestAnOwnerIsAnsweredBehindAFlood(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.deliver(transporttest.Card("May I?", "r1"))
		stranger := w.fake.Stranger()
		for i := range 500 {
			stranger.Type("/run " + strconv.Itoa(i))
		}
		tap := w.owner.Tap(w.last(), "Allow")
		for i := range 500 {
			input := w.receiver.NextInput()
			require.Equal(t, []string{stranger.ID(), strconv.Itoa(i)}, []string{input.Sender.ID, input.Text})
		}
		require.NoError(t, w.transport.Respond(t.Context(), w.receiver.NextInput(), core.Response{Toast: "Allowed"}))
		assert.Equal(t, "Allowed", w.WaitAnswer(tap))
		assert.Len(t, w.Messages(), 1)
	})
}

func TestCheckingAToken(t *testing.T) {
	inEveryService(t, func(t *testing.T, w *world) {
		w.receiver.Stop()
		check, english := telegram.Check, locales.For(core.Preferences{})
		if w.transport.Name() == core.Discord {
			check = discord.Check
		}
		chat := w.fake.Config()
		good := chat.Tokens["token"]
		chat.Tokens["token"] = " " + good + "\r\n"
		bot, err := check(t.Context(), chat)
		require.NoError(t, err)
		assert.Contains(t, bot.Name, "NightBot")
		invitation, err := w.transport.Invitation(t.Context(), "K7Q2")
		require.NoError(t, err)
		assert.Contains(t, english.Say(invitation), bot.Link)
		assert.Contains(t, english.Say(invitation), "K7Q2")

		chat.Tokens["token"] = good + "x"
		_, err = check(t.Context(), chat)
		assert.Contains(t, english.Error(err), "refuses the bot's token")
		_, err = w.open(chat).Send(t.Context(), core.Envelope{To: w.home, Message: transporttest.Text("hello")})
		assert.Equal(t, w.transport.Name()+".bad_token", transporttest.SendErrorOf(t, err).Unreachable.ID)
		assert.Equal(t, w.transport.Name()+".bad_token", w.Attach(w.open(chat)).NextTrouble().ID)

		for _, broken := range []string{good + "\nx", good + "%zz", good + " x"} {
			chat.Tokens["token"] = broken
			_, err = check(t.Context(), chat)
			require.Error(t, err)
			assert.NotContains(t, err.Error(), "secret")
		}
	})
}
