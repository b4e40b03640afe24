package engine_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// failingStore fails the transactions that would leave the store in some state. It fails them all
// once there have been too many, which ends a busy loop.
type failingStore struct {
	core.Store
	refuses func(*core.Tx) bool
	updates atomic.Int32
}

const tooManyUpdates = 1000

func (s *failingStore) Update(change func(*core.Tx) error) error {
	return s.Store.Update(func(tx *core.Tx) error {
		err := change(tx)
		if s.updates.Add(1) > tooManyUpdates || s.refuses(tx) {
			return errors.New("no room")
		}
		return err
	})
}

func (r *rig) refuse(refuses func(*core.Tx) bool) *failingStore {
	r.crash()
	failing := &failingStore{Store: r.store, refuses: refuses}
	r.store = failing
	r.boot()
	return failing
}

func TestAStopThatCannotBeStoredIsRetriedAtASlowPace(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		store := r.refuse(func(tx *core.Tx) bool { return tx.Pause().Get().All })
		_, err := r.StopAll(owner)
		require.Error(t, err)
		r.wait(time.Minute)
		assert.True(t, r.IsHalted())
		assert.Less(t, store.updates.Load(), int32(tooManyUpdates/10))
	})
}

func TestAStopIsMarkedExecutedOnlyOnceAllOfItIsStored(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		var recovered atomic.Bool
		r.refuse(func(tx *core.Tx) bool {
			run, _ := core.First(tx.Runs().All())
			return !run.Stopping.IsZero() && !recovered.Load()
		})
		r.begin("fixer")
		by := core.Actor{Via: core.Console, Input: "stop"}
		storagetest.Write(t, r.store, func(tx *core.Tx) { tx.AddInput(core.Input{ID: by.Input}, r.clock.Now()) })
		isExecuted := func(tx *core.Tx) bool {
			entry, _ := tx.Inbox().Get(by.Input)
			return entry.Executed
		}

		_, err := r.StopAll(by)
		require.Error(t, err)
		assert.False(t, storagetest.Read(t, r.store, isExecuted))
		recovered.Store(true)
		r.wait(time.Minute)
		assert.True(t, storagetest.Read(t, r.store, isExecuted))
	})
}

func TestARestartClosesMoreRequestsThanOneTransactionHolds(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		for call := range core.CallID(200) {
			edit := core.Action{Tool: core.ToolEdit, Diff: strings.Repeat("x", 3400)}
			ask := core.RequestCall{Call: call + 1, Action: edit}
			require.NoError(t, r.HandleUpdateFrom("", 0, core.Update{Run: run.id, Request: &ask}))
		}
		r.restartAfter(0)
		pending, err := r.Pending()
		require.NoError(t, err)
		assert.Empty(t, pending)
		assert.Equal(t, interrupted, run.stored().Status)
	})
}

func TestDeadlinesCountAfterTheClockIsPutRight(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.restartAfter(6 * time.Hour)
		r.clock.Set(r.clock.Now().Add(-6 * time.Hour))
		run := r.begin("fixer")
		run.ask("make")
		r.wait(30 * time.Minute)
		assert.Equal(t, []core.Outcome{core.Expired}, run.outcomes())
	})
}

func TestAClockSetBackBetweenTwoDaemonsIsToldAndStopsNoReport(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.restartAfter(-365 * 24 * time.Hour)
		r.restartAfter(0)
		assert.Equal(t, []string{"alert.clock_back"}, r.alerts())
		r.waitUntil("07:30")
		assert.Len(t, r.posted(core.ReportNotice), 1)
	})
}

func TestMovingTheReportsTimeLosesNoMorning(t *testing.T) {
	t.Run("to a time that has passed", func(t *testing.T) {
		withEngine(t, byHand, func(t *testing.T, r *rig) {
			r.waitUntil("07:00")
			_, err := call(r, owner, api.ChangeSettings, api.SettingsChange{ReportAt: "06:00"})
			require.NoError(t, err)
			r.waitUntil("12:00")
			assert.Len(t, r.posted(core.ReportNotice), 1)
		})
	})
	t.Run("while the daemon is down", func(t *testing.T) {
		withEngine(t, byHand, func(t *testing.T, r *rig) {
			r.crash()
			evening := core.Overrides{ReportAt: new(core.TimeOfDay(18 * 60))}
			storagetest.Write(t, r.store, func(tx *core.Tx) { tx.Overrides().Put(evening) })
			r.restartAfter(14 * time.Hour)
			assert.Len(t, r.posted(core.ReportNotice), 1)
		})
	})
}

func TestWhatABlockKeepsFromStartingSaysWhy(t *testing.T) {
	withEngine(t, "jobs: {fixer: {prompt: Fix.}}", func(t *testing.T, r *rig) {
		full := core.Say("daemon.disk_full").With("Dir", "data").Counting(3)
		r.troubles.Set(trouble.Condition{Name: "disk", Trouble: full, Blocks: true})
		_, err := r.RunJob(owner, "fixer")
		require.NoError(t, err)
		r.waitUntil("07:30")
		assert.Len(t, r.posted(core.ReportNotice), 1, "the report waits for no prose that cannot start")

		r.troubles.Clear("disk")
		run := r.runs("fixer")[0]
		assert.Equal(t, missed, run.Status)
		assert.Contains(t, run.Reason.Error(), full.ID)
	})
}

func TestAJobThatLeftTheConfigCanBeResumed(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		require.NoError(t, r.Pause(owner, "fixer"))
		r.reload("jobs: {other: {prompt: Fix.}}")
		require.NoError(t, r.Resume(owner, "fixer"))
		status, err := r.Status()
		require.NoError(t, err)
		assert.Empty(t, status.PausedJobs)
	})
}

func TestQuietHoursAreBlamedOnlyWhenTheyHeldACardToTheEnd(t *testing.T) {
	for name, test := range map[string]struct {
		config, askAt string
		held          bool
	}{
		"to the very end":      {"", "06:30", true},
		"with time to spare":   {"", "06:59", false},
		"with no time to wait": {"\napproval_timeout: 0", "02:00", false},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, byHand+quiet+test.config, func(t *testing.T, r *rig) {
				r.waitUntil(test.askAt)
				id := r.begin("fixer").ask("make").ID
				r.wait(30 * time.Minute)
				request := r.request(id)
				assert.True(t, request.Unseen)
				assert.Equal(t, test.held, request.Held)
			})
		})
	}
}
