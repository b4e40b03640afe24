package engine_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/mailbox"
)

const desks = noProse + `
jobs:
  ping: {mailbox: true, mail_to: [pong], dir: ., prompt: Answer.}
  pong: {mailbox: true, mail_to: [ping], dir: ., prompt: Answer.}
  day: {mailbox: true, hours: {from: "09:00", to: "18:00"}, dir: ., prompt: Answer.}
`

func (r *rig) mail(to string, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		_, err := r.SendMail(owner, core.Letter{From: core.OwnerMailbox, To: to, Text: text, Key: to + text})
		require.NoError(r.t, err)
	}
}

func textsOf(letters []core.Letter) (texts []string) {
	for _, letter := range letters {
		texts = append(texts, letter.Text)
	}
	return texts
}

// collect is a reader that has at most limit letters of each batch.
func collect(into *[]string, limit int) engine.Deliver {
	return func(_ context.Context, letters []core.Letter) (int, error) {
		if len(letters) > limit {
			*into = append(*into, textsOf(letters[:limit])...)
			return limit, assert.AnError
		}
		*into = append(*into, textsOf(letters)...)
		return len(letters), nil
	}
}

func TestALetterStaysUntilItsReaderHasIt(t *testing.T) {
	play(t, noProse, func(t *testing.T, r *rig) {
		r.mail("desk", "one", "two", "one", "three")
		var read []string
		require.ErrorIs(t, r.ReadMail(t.Context(), "desk", collect(&read, 1)), assert.AnError)
		r.restartAfter(0)
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(&read, 9)))
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(&read, 9)))
		assert.Equal(t, []string{"one", "two", "three"}, read)

		history, err := r.MailHistory("desk", 2)
		require.NoError(t, err)
		assert.Equal(t, []string{"two", "three"}, textsOf(history))
	})
}

func TestAQueueHasOneReader(t *testing.T) {
	play(t, noProse, func(t *testing.T, r *rig) {
		var first, second, third []string
		ended := make(chan error, 2)
		for _, into := range []*[]string{&first, &second} {
			go func() { ended <- r.WatchMail(t.Context(), "desk", collect(into, 9)) }()
			synctest.Wait()
		}
		require.ErrorIs(t, <-ended, core.Say("error.mail_taken_over"))
		require.ErrorIs(t, r.ReadMail(t.Context(), "desk", collect(&third, 9)), core.Say("error.mail_held"))
		r.mail("desk", "hello")
		synctest.Wait()
		assert.Equal(t, [][]string{nil, {"hello"}, nil}, [][]string{first, second, third})
	})
}

func TestBadMailIsRefusedAtTheSender(t *testing.T) {
	play(t, noProse, func(t *testing.T, r *rig) {
		for want, letter := range map[string]core.Letter{
			"error.mail_size":  {From: "a", To: "b", Text: strings.Repeat("x", mailbox.MaxLetterBytes+1)},
			"error.mail_empty": {From: "a", To: "b", Text: " \n"},
			"error.mail_name":  {From: "a", To: "b\x00c", Text: "x"},
		} {
			_, err := r.SendMail(owner, letter)
			assert.ErrorIs(t, err, core.Say(want))
		}
	})
}

func TestAResidentKeepsOneConversationAndTakesItsMailByTurns(t *testing.T) {
	play(t, desks, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		turn := r.started("ping")
		r.mail("ping", "two", "three")
		require.Empty(t, r.starts())
		assert.True(t, turn.call(core.ToolCall{SendMail: &core.MailCall{To: "day", Text: "Not on my list"}}).Failed)
		turn.done("")

		assert.Equal(t, []string{"two", "three"}, textsOf(r.started("ping").Brief.Mail))
		r.restartAfter(0)
		turn = r.started("ping")
		assert.Equal(t, "talk-1", turn.Session)
		assert.Equal(t, []string{"two", "three"}, textsOf(turn.Brief.Mail))
		turn.done("")
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
	})
}

func TestAResidentThatCannotWorkKeepsItsMailAndRests(t *testing.T) {
	play(t, desks, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").fail(core.FailedLogin)
		require.Empty(t, r.starts())
		r.wait(time.Minute)
		assert.Equal(t, []string{"one"}, textsOf(r.started("ping").Brief.Mail))
	})
}

func TestMailWaitsForWorkingHoursWithoutAnAlarm(t *testing.T) {
	play(t, desks, func(t *testing.T, r *rig) {
		r.mail("day", "one")
		r.waitUntil("08:59")
		require.Empty(t, r.starts())
		r.waitUntil("09:00")
		r.started("day")
		assert.Empty(t, r.alerts())
	})
}

func TestARingIsStoppedButAWorkingExchangeIsNot(t *testing.T) {
	for pace, want := range map[time.Duration]int{5 * time.Second: mailbox.MaxHops - 1, 5 * time.Minute: 100} {
		play(t, desks, func(t *testing.T, r *rig) {
			r.mail("ping", "Begin")
			sent := 0
			for from, to := "ping", "pong"; sent < 100; from, to, sent = to, from, sent+1 {
				turn := r.started(from)
				r.wait(pace)
				if turn.call(core.ToolCall{SendMail: &core.MailCall{To: to, Text: "And you?"}}).Failed {
					assert.Equal(t, []string{"alert.mail_ring"}, r.alerts())
					break
				}
				turn.done("")
			}
			assert.Equal(t, want, sent)
		})
	}
}

func TestMailLeftUnreadRaisesOneNoticeThatIsClearedWhenItMoves(t *testing.T) {
	play(t, noProse, func(t *testing.T, r *rig) {
		r.mail("desk", "one")
		r.wait(3 * time.Hour)
		require.Equal(t, []string{"alert.mail_stalled"}, r.alerts())
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(new([]string), 9)))
		assert.Equal(t, []string{"alert.mail_stalled", "alert.mail_moving"}, r.alerts())
	})
}
