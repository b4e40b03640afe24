package engine_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/squad"
)

const residents = noProse + `
jobs:
  ping: {mailbox: true, mail_to: [pong], dir: ., prompt: Answer.}
  pong: {mailbox: true, mail_to: [ping], dir: ., prompt: Answer.}
  day: {mailbox: true, hours: {from: "09:00", to: "18:00"}, dir: ., prompt: Answer.}
`

func (r *rig) mail(to string, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		_, err := r.SendMail(owner, core.Mail{From: core.OwnerMailbox, To: to, Text: text, Key: to + text})
		require.NoError(r.t, err)
	}
}

func textsOf(messages []core.Mail) (texts []string) {
	for _, mail := range messages {
		texts = append(texts, mail.Text)
	}
	return texts
}

// collect is a reader that accepts at most limit messages of each batch.
func collect(into *[]string, limit int) engine.Deliver {
	return func(_ context.Context, messages []core.Mail) (int, error) {
		if len(messages) > limit {
			*into = append(*into, textsOf(messages[:limit])...)
			return limit, assert.AnError
		}
		*into = append(*into, textsOf(messages)...)
		return len(messages), nil
	}
}

func TestAMessageStaysUntilItsReaderHasIt(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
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
	withEngine(t, noProse, func(t *testing.T, r *rig) {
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
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		for want, mail := range map[string]core.Mail{
			"error.mail_size":  {From: "a", To: "b", Text: strings.Repeat("x", mailbox.MaxMailBytes+1)},
			"error.mail_key":   {From: "a", To: "b", Text: "x", Key: strings.Repeat("k", 201)},
			"error.mail_empty": {From: "a", To: "b", Text: " \n"},
			"error.mail_name":  {From: "a", To: "b\x00c", Text: "x"},
		} {
			_, err := r.SendMail(owner, mail)
			assert.ErrorIs(t, err, core.Say(want))
		}
	})
}

func TestAResidentKeepsOneConversationAndTakesItsMailByTurns(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		run := r.started("ping")
		r.mail("ping", "two", "three")
		require.Empty(t, r.starts())
		assert.True(t, run.call(core.ToolCall{SendMail: &core.MailCall{To: "day", Text: "Not on my list"}}).Failed)
		run.done("")

		assert.Equal(t, []string{"two", "three"}, textsOf(r.started("ping").Brief.Mail))
		r.restartAfter(0)
		run = r.started("ping")
		assert.Equal(t, "talk-1", run.Session)
		assert.Equal(t, []string{"two", "three"}, textsOf(run.Brief.Mail))
		run.done("")
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
	})
}

func TestAResidentThatCannotWorkKeepsItsMailAndBacksOff(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").fail(core.FailedLogin)
		require.Empty(t, r.starts())
		r.wait(time.Minute)
		assert.Equal(t, []string{"one"}, textsOf(r.started("ping").Brief.Mail))
	})
}

func TestMailWaitsForWorkingHoursWithoutAnAlarm(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("day", "one")
		r.waitUntil("08:59")
		require.Empty(t, r.starts())
		r.waitUntil("09:00")
		r.started("day")
		assert.Empty(t, r.alerts())
	})
}

func TestAMailLoopIsStoppedButAWorkingExchangeIsNot(t *testing.T) {
	for pace, want := range map[time.Duration]int{5 * time.Second: mailbox.MaxHops - 1, 5 * time.Minute: 100} {
		withEngine(t, residents, func(t *testing.T, r *rig) {
			r.mail("ping", "Begin")
			sent := 0
			for from, to := "ping", "pong"; sent < 100; from, to, sent = to, from, sent+1 {
				run := r.started(from)
				r.wait(pace)
				if run.call(core.ToolCall{SendMail: &core.MailCall{To: to, Text: "And you?"}}).Failed {
					assert.Equal(t, []string{"alert.mail_ring"}, r.alerts())
					break
				}
				run.done("")
			}
			assert.Equal(t, want, sent)
		})
	}
}

func TestMailLeftUnreadRaisesOneNoticeThatIsClearedWhenItMoves(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		r.mail("desk", "one")
		r.wait(3 * time.Hour)
		require.Equal(t, []string{"alert.mail_stalled"}, r.alerts())
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(new([]string), 9)))
		assert.Equal(t, []string{"alert.mail_stalled", "alert.mail_moving"}, r.alerts())
	})
}

func TestAMailLoopOfAgentsRunByHandIsStoppedToo(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		send := func(from, to string) error {
			_, err := r.SendMail(owner, core.Mail{From: from, To: to, Text: "And you?"})
			return err
		}
		for range mailbox.MaxHops / 2 {
			require.NoError(t, send("home", "office"))
			require.NoError(t, send("office", "home"))
			require.NoError(t, send("office", "home"))
		}
		require.ErrorIs(t, send("home", "office"), core.Say("error.mail_ring"))
		require.NoError(t, send("home", "owner"))
		assert.Equal(t, []string{"alert.mail_ring"}, r.alerts())

		require.NoError(t, send("owner", "home"))
		assert.NoError(t, send("home", "office"))
	})
}

func TestSendersThatChooseTheSameIDLoseNothing(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		for _, from := range []string{"home", "office", "home"} {
			_, err := r.SendMail(owner, core.Mail{From: from, To: "desk", Text: from, Key: "1"})
			require.NoError(t, err)
		}
		var read []string
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(&read, 9)))
		assert.Equal(t, []string{"home", "office"}, read)
	})
}

func TestAJobsNameIsAddressedInAnyCase(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("Ping", "one")
		r.started("ping").use(core.ToolCall{SendMail: &core.MailCall{To: "PONG", Text: "two"}})
		r.started("pong")
		require.ErrorIs(t, r.ReadMail(t.Context(), "Pong", nil), core.Say("error.mail_resident"))
		history, err := r.MailHistory("Pong", 9)
		require.NoError(t, err)
		assert.Equal(t, []string{"two"}, textsOf(history))
	})
}

func TestMailThatARunReadOutlastsACrashAndComesInBoundedBatches(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		for _, text := range []string{strings.Repeat("x", mailbox.MaxMailBytes), "second"} {
			_, err := r.SendMail(owner, core.Mail{From: "owner", To: "fixer", Text: text})
			require.NoError(t, err)
		}
		run, read := r.begin("fixer"), core.ToolCall{ReadMail: true}
		first := run.use(read)
		assert.NotContains(t, first, "second")
		assert.Contains(t, first, "More is waiting")
		assert.Contains(t, run.use(read), "second")

		r.restartAfter(0)
		run = r.started("fixer")
		assert.Contains(t, textsOf(run.Brief.Mail), "second")
		run.done("")
		assert.Equal(t, "No new mail.", r.begin("fixer").use(read))
	})
}

func TestAProvidersFailureCostsAResidentNeitherItsConversationNorItsMail(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").done("")
		r.mail("ping", "two")
		for _, delay := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute} {
			run := r.started("ping")
			require.Equal(t, "talk-1", run.Session)
			run.end(core.Ending{Status: failed, Failure: core.FailedProvider, Cost: core.Cost{Dollars: 0.01}})
			r.wait(delay)
		}
		assert.Equal(t, []string{"two"}, textsOf(r.started("ping").Brief.Mail))
	})
}

func TestAResidentDoesNotResumeOutsideItsHours(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.waitUntil("17:00")
		r.mail("day", "one")
		r.started("day").end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(3 * time.Hour)})
		r.waitUntil("08:59")
		require.Empty(t, r.starts())
		r.waitUntil("09:00")
		r.started("day")
	})
}

func TestALongTurnIsNoStallUntilMailWaitsBehindIt(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping")
		r.wait(time.Hour)
		r.mail("ping", "two")
		r.wait(mailbox.StallAfter - time.Second)
		require.Empty(t, r.alerts())
		r.wait(time.Second)
		assert.Equal(t, []string{"alert.mail_stalled"}, r.alerts())
	})
}

func TestManyStalledQueuesAreToldAFewToATransaction(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		const queues = 3 * squad.BatchSize
		for i := range queues {
			r.mail("desk"+strconv.Itoa(i), "one")
		}
		r.crash()
		r.wait(time.Hour)
		told := 0
		r.refuse(func(tx *core.Tx) bool {
			before := told
			told = len(slices.DeleteFunc(slices.Collect(tx.MailQueues().All()), func(queue core.MailQueue) bool {
				return !queue.Stalled
			}))
			assert.LessOrEqual(t, told-before, squad.BatchSize)
			return false
		})
		assert.Len(t, r.alerts(), queues)
	})
}
