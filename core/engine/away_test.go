package engine_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/txn"
)

// slowChat is a chat whose readings end when the test says so.
type slowChat struct {
	mu       sync.Mutex
	readings int
	progress func([]string)
	answered chan struct{}
}

// withSlowChat restarts the engine with such a chat, whose first reading is still open.
func withSlowChat(r *rig, down time.Duration) *slowChat {
	c := &slowChat{answered: make(chan struct{})}
	r.readChats = func(ctx context.Context, progress func([]string)) error {
		c.mu.Lock()
		c.readings, c.progress = c.readings+1, progress
		c.mu.Unlock()
		c.advance()
		select {
		case <-c.answered:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.restartAfter(down)
	return c
}

func (c *slowChat) advance() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress([]string{"telegram"})
}

func (c *slowChat) answer() {
	c.answered <- struct{}{}
	synctest.Wait()
}

func (c *slowChat) count() int {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readings
}

func (r *rig) sleepFor(d time.Duration) {
	r.clock.Set(r.clock.Now().Add(d))
	synctest.Wait()
}

func (r *rig) troubleTexts() []string {
	status, err := call(r, owner, api.GetStatus, api.None{})
	require.NoError(r.t, err)
	return status.Troubles
}

const dueSoon = noProse + `
jobs:
  slot: {dir: ., prompt: Work., schedule: daily 20:00}
  late: {dir: ., prompt: Work., schedule: daily 19:10, catch_up: true}
  fixer: {dir: ., prompt: Work.}
max_parallel: 5`

func TestNothingStartsAfterARestartUntilTheChatsAreRead(t *testing.T) {
	withEngine(t, dueSoon, func(t *testing.T, r *rig) {
		r.begin("fixer").update(core.Update{Progress: &core.Progress{Session: "talk"}})
		chat := withSlowChat(r, 61*time.Minute)
		r.wait(29 * time.Second)
		assert.Empty(t, r.starts())

		_, err := call(r, inChat, api.Pause, "slot")
		require.NoError(t, err)
		chat.answer()
		var started []string
		for _, run := range r.starts() {
			started = append(started, run.Job)
		}
		assert.ElementsMatch(t, []string{"fixer", "late"}, started, "at once, when the chat has answered")
		assert.Equal(t, statuses(skipped), r.statuses("slot"))
		assert.Empty(t, r.troubleTexts())

		r.wait(3 * time.Hour)
		assert.Equal(t, 1, chat.count(), "a daemon that stays awake does not ask again")
	})
}

func TestWorkStartsWhenAChatStaysSilentAndThatIsATrouble(t *testing.T) {
	withEngine(t, dueSoon, func(t *testing.T, r *rig) {
		chat := withSlowChat(r, 30*time.Minute)
		r.wait(30 * time.Second)
		r.started("late")
		require.Len(t, r.troubleTexts(), 1)
		assert.Contains(t, r.troubleTexts()[0], "could not read telegram")

		chat.answer()
		assert.Empty(t, r.troubleTexts())
		written, err := call(r, owner, api.WriteReport, api.None{})
		require.NoError(t, err)
		report, err := call(r, owner, api.GetReport, number(written.ID))
		require.NoError(t, err)
		assert.Contains(t, report.Text, "could not read telegram")
	})
}

func TestANewJobsSlotThatComesWhileTheChatsAreReadIsNotLost(t *testing.T) {
	withEngine(t, dueSoon, func(t *testing.T, r *rig) {
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			tx.JobStates().Put(core.JobState{Job: "slot"})
			return nil
		}))
		chat := withSlowChat(r, time.Hour-10*time.Second)
		r.wait(20 * time.Second)
		chat.answer()
		assert.Equal(t, statuses(core.RunRunning), r.statuses("slot"))
	})
}

func TestABacklogIsWaitedForButNotForEver(t *testing.T) {
	withEngine(t, dueSoon, func(t *testing.T, r *rig) {
		chat := withSlowChat(r, 30*time.Minute)
		for range 29 {
			r.wait(20 * time.Second)
			chat.advance()
		}
		assert.Empty(t, r.starts())
		r.wait(20 * time.Second)
		r.started("late")
	})
}

func TestASleepDuringTheWaitBeginsItAgain(t *testing.T) {
	withEngine(t, dueSoon, func(t *testing.T, r *rig) {
		chat := withSlowChat(r, 30*time.Minute)
		r.wait(5 * time.Second)
		r.sleepFor(30 * time.Second)
		assert.Equal(t, 2, chat.count())
		r.wait(29 * time.Second)
		assert.Empty(t, r.starts())

		r.clock.Set(r.clock.Now().Add(-10 * time.Minute))
		r.wait(30 * time.Second)
		r.started("late")
	})
}

func TestAnAnswerGivenWhileTheMachineSleptIsReadBeforeTheDeadlineCounts(t *testing.T) {
	for _, sleep := range []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Hour} {
		withEngine(t, byHand, func(t *testing.T, r *rig) {
			chat := withSlowChat(r, 0)
			chat.answer()
			run := r.begin("fixer")
			tapped := run.ask("make")
			run.ask("make more")
			r.wait(tapped.Deadline.Sub(r.clock.Now()) - time.Second)
			r.sleepFor(sleep)
			r.wait(25 * time.Second)
			_, err := r.Answer(inChat, tapped.ID, allow)
			require.NoError(t, err, sleep)
			chat.answer()
			assert.Equal(t, []core.Outcome{core.Allowed, core.Expired}, run.outcomes(), sleep)
		})
	}
}

func TestAWorkerMayNotStartAnOfferedRunBeforeTheChatsAreRead(t *testing.T) {
	const jobs = "nats: {url: 'nats://127.0.0.1:4222'}\njobs: {far: {dir: /app, host: pi, prompt: Work.}}"
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		r.workers = &workers{rig: r}
		chat := withSlowChat(r, 0)
		chat.answer()
		run := r.begin("far")

		r.clock.Set(r.clock.Now().Add(30 * time.Second))
		_, err := r.ConfirmStart("pi", run.id)
		require.Error(t, err, "the worker tries again")

		_, err = call(r, inChat, api.Pause, "")
		require.NoError(t, err)
		chat.answer()
		confirmed, err := r.ConfirmStart("pi", run.id)
		require.NoError(t, err)
		assert.False(t, confirmed)
	})
}
