package telegram_test

import (
	"errors"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestAnUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	receiver.SetFailure(errors.New("disk full"))
	f.owner.Type("/pause")
	assert.Equal(t, "telegram.not_stored", receiver.NextTrouble().ID)
	receiver.Stop()
	assert.Equal(t, 1, f.Unconfirmed())

	f.restart()
	assert.Equal(t, "pause", f.listen().NextInput().Command)
	assert.Zero(t, f.Unconfirmed())
}

func TestALostAnswerOrAFaultLosesNoUpdate(t *testing.T) {
	f := setUp(t)
	f.owner.Ago(time.Hour).Type("/pause")
	f.Fail(transporttest.Listen, transporttest.DropAfter, transporttest.ErrorPage, transporttest.TooManyRequests)
	input := f.listen().NextInput()
	assert.Equal(t, core.InputID("telegram:4242:500000"), input.ID)
	assert.WithinDuration(t, time.Now().Add(-time.Hour), input.At, time.Minute)
	polls := f.Calls(transporttest.Listen)
	assert.GreaterOrEqual(t, polls[3].At.Sub(polls[2].At), time.Second, "retry_after")
}

func TestUpdatesArriveAfterTheirIDsStartAnew(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.owner.Type("before")
	f.WaitConfirmed()
	f.RenumberUpdates(17)
	f.owner.Type("after")
	f.WaitConfirmed()
	assert.Equal(t, "before", receiver.NextInput().Text)
	assert.Equal(t, "after", receiver.NextInput().Text)
}

func TestTapsAreAskedForWhateverWasAskedBefore(t *testing.T) {
	f := setUp(t)
	f.AllowOnly("message")
	receiver := f.listen()
	f.deliver(private, transporttest.Card("May I?", "r1"))
	f.owner.Tap(f.Next(), "Allow")
	assert.Equal(t, core.PressAllow, receiver.NextInput().Press.Verb)
}

func TestWhatCannotBeReadHoldsNothingUp(t *testing.T) {
	f := setUp(t)
	f.Push("message", map[string]string{"date": "yesterday"})
	f.Push("message", map[string]int{"message_id": 1})
	f.Push("poll", nil)
	f.owner.Write(func(m *models.Message) { m.Sticker = &models.Sticker{} })
	f.owner.Type("/status")
	receiver := f.listen()
	assert.Equal(t, "status", receiver.NextInput().Command)
	assert.Empty(t, receiver.NextUnreadable())

	f.Push("message", map[string]any{"from": map[string]int{"id": 77}, "date": "yesterday"})
	assert.Equal(t, "77", receiver.NextUnreadable())
}

func TestCatchingUpEndsInAChatThatIsNeverSilent(t *testing.T) {
	f := setUp(t)
	f.SetDelay(20 * time.Millisecond)
	f.listen()
	done := make(chan error, 1)
	go func() { done <- f.transport.CatchUp(t.Context()) }()
	require.Eventually(t, func() bool {
		f.Stranger().Type("again")
		return len(done) > 0
	}, 20*time.Second, 2*time.Millisecond)
}

func TestUpdatesKeptInMemoryOutliveARestart(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	receiver.SetFailure(core.ErrKeptInMemory)
	f.owner.Type("/pause")
	receiver.NextInput()
	require.NoError(t, f.transport.CatchUp(t.Context()))
	assert.Equal(t, 1, f.Unconfirmed())
}

func TestASleepLongerThanATapLivesIsAGap(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.skip(100 * time.Second)
	assert.False(t, receiver.NextConnection())
	f.WaitListening()
	f.skip(151 * time.Second)
	assert.True(t, receiver.NextConnection())
}

func TestPollsThatAreNotHeldDoNotSpin(t *testing.T) {
	f := setUp(t)
	f.SetLongestPoll(0)
	start := time.Now()
	f.Attach(f.transport)
	polledOften := func() bool { return len(f.Calls(transporttest.Listen)) > 4 }
	require.Eventually(t, polledOften, 30*time.Second, 10*time.Millisecond)
	assert.GreaterOrEqual(t, time.Since(start), 250*time.Millisecond)
}

func TestAWebhookIsReportedUntilItIsGone(t *testing.T) {
	f := setUp(t)
	f.SetWebhook(true)
	receiver := f.Attach(f.transport)
	assert.Equal(t, "telegram.webhook", receiver.NextTrouble().ID)
	f.SetWebhook(false)
	assert.False(t, receiver.NextConnection())
}

func TestASecondPollerIsReportedUntilItHasLongBeenSilent(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.PollFromElsewhere()
	assert.Equal(t, "telegram.second_poller", receiver.NextTrouble().ID)

	f.owner.Type("/status")
	f.WaitConfirmed()
	assert.Zero(t, receiver.Connections(), "one poll that got through proves nothing")

	f.skip(46 * time.Second)
	f.owner.Type("/status")
	assert.True(t, receiver.NextConnection(), "the other program may have taken taps")
}

func TestCommandsForOtherBotsAndForwardedOnesAreNotObeyed(t *testing.T) {
	f := setUp(t)
	inGroup := f.owner.In(telegramtest.GroupID, 0)
	inGroup.Type("/stopall@OtherBot")
	inGroup.Type("/stopAll@nightbot now")
	f.owner.Write(func(m *models.Message) {
		m.Text = "/approve r1"
		m.ForwardOrigin = &models.MessageOrigin{
			Type:                    models.MessageOriginTypeHiddenUser,
			MessageOriginHiddenUser: &models.MessageOriginHiddenUser{},
		}
	})
	receiver := f.listen()

	ours, forwarded := receiver.NextInput(), receiver.NextInput()
	assert.Equal(t, []string{"stopall", "now"}, []string{ours.Command, ours.Text})
	assert.Equal(t, group, ours.From)
	assert.Equal(t, []string{"", "/approve r1"}, []string{forwarded.Command, forwarded.Text})
}

func TestInATopicOnlyARealReplyIsAboutAMessage(t *testing.T) {
	f := setUp(t)
	receiver, inTopic := f.listen(), f.owner.In(telegramtest.ForumID, telegramtest.TopicID)
	sent := f.deliver(topic, transporttest.Text("Done"))
	inTopic.Type("hello")
	inTopic.Reply(f.Next(), "go on")

	plain := receiver.NextInput()
	assert.Equal(t, topic, plain.From)
	assert.Nil(t, plain.About)
	assert.Equal(t, &sent, receiver.NextInput().About)
}

func TestAnAlbumIsOneInput(t *testing.T) {
	f := setUp(t)
	for _, caption := range []string{"/ask compare these", ""} {
		f.owner.Write(func(m *models.Message) {
			m.MediaGroupID, m.Caption, m.Photo = "album", caption, []models.PhotoSize{{FileID: "photo"}}
		})
	}
	input := f.listen().NextInput()
	assert.Equal(t, "ask", input.Command)
	assert.Len(t, input.Files, 2)
}

func TestALateTapOnAnInaccessibleMessageStillCounts(t *testing.T) {
	f := setUp(t)
	receiver, sent := f.listen(), f.deliver(private, transporttest.Card("May I?", "r1"))
	card := f.Next()
	f.Delete(card)
	f.owner.Tap(card, "Allow")
	f.AgeTaps()

	tap := receiver.NextInput()
	assert.Equal(t, &sent, tap.About)
	require.NoError(t, f.transport.Respond(t.Context(), tap, core.Response{Toast: "Allowed"}))
	assert.Contains(t, f.Calls(transporttest.Answer)[0].Refusal, "too old")
}

func TestAFormOutlivesARestartAndNoOtherLinkIsOne(t *testing.T) {
	f := setUp(t)
	press := core.Press{Verb: core.PressDeny, Target: "r1"}
	response := core.Response{Form: &core.Form{Title: "Why?", Press: press}}
	require.NoError(t, f.transport.Respond(t.Context(), core.Input{From: private}, response))
	lookalike := core.Span{Text: "reply here", URL: "https://t.me/#000000000000000000000000-e30"}
	f.deliver(private, core.Message{Blocks: []core.Block{core.LineOf(lookalike)}})

	f.restart()
	receiver := f.listen()
	f.owner.Fill("too risky")
	assert.Equal(t, &press, receiver.NextInput().Press)
	f.owner.Reply(f.WaitMessage("reply here"), "sure")
	assert.Nil(t, receiver.NextInput().Press)
}

func TestAMenuThatFailedIsRegisteredLater(t *testing.T) {
	f := setUp(t)
	f.Fail(transporttest.Other, transporttest.ServerError, transporttest.ServerError)
	f.listen()
	assert.Contains(t, f.WaitMenu("Stop everything"), "stopall")
}
