package engine_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/trouble"
)

func TestALostLoginIsOneProblemHoweverManyJobsItFails(t *testing.T) {
	withEngine(t, noProse+"jobs: {a: {dir: ., prompt: A.}, b: {dir: ., prompt: B.}}",
		func(t *testing.T, r *rig) {
			r.begin("a").fail(core.FailedLogin)
			r.begin("b").fail(core.FailedLogin)
			report, err := r.ReportNow(owner)
			require.NoError(t, err)
			assert.Equal(t, 1, report.Totals.Problems)
		})
}

func TestALostLoginIsInTheStatusUntilARunSucceeds(t *testing.T) {
	withEngine(t, noProse+"jobs: {a: {dir: ., prompt: A.}}", func(t *testing.T, r *rig) {
		r.begin("a").fail(core.FailedLogin)
		for range 2 {
			require.Len(t, r.troublesInStatus(), 1)
			assert.Contains(t, r.troublesInStatus()[0], "claude is not logged in")
			assert.Equal(t, r.troublesInStatus(), r.troublesInReport())
		}
		r.begin("a").done("Done.")
		assert.Empty(t, r.troublesInStatus())
		assert.Empty(t, r.troublesInReport())
	})
}

func TestALostLoginThatNoJobNeedsIsNotInTheStatus(t *testing.T) {
	withEngine(t, noProse+"jobs: {a: {dir: ., prompt: A.}}", func(t *testing.T, r *rig) {
		require.NoError(t, r.store.Update(func(tx *core.Tx) error {
			tx.ProfileStates().Put(core.ProfileState{Agent: "codex", Trouble: core.FailedLogin})
			tx.ProfileStates().Put(core.ProfileState{Agent: "claude", Host: "mac", Trouble: core.FailedCredit})
			return nil
		}))
		assert.Empty(t, r.troublesInStatus())
	})
}

func TestAConditionWhoseCauseChangedIsOneLineOfTheReport(t *testing.T) {
	withEngine(t, noProse+"jobs: {}", func(t *testing.T, r *rig) {
		failing := trouble.Condition{Name: "cleanup", Trouble: core.Say("trouble.cleanup"), Grace: time.Minute}
		r.troubles.Check(failing, errors.New("first"))
		r.wait(2 * time.Minute)
		r.troubles.Clear(failing.Name)
		r.troubles.Check(failing, errors.New("second"))
		require.Len(t, r.troublesInStatus(), 1)
		assert.Equal(t, r.troublesInStatus(), r.troublesInReport())
	})
}

func TestAReportWhoseProseFailedOrCameLateSaysSo(t *testing.T) {
	for name, finish := range map[string]func(*rig, *liveRun){
		"failed": func(_ *rig, prose *liveRun) { prose.fail(core.FailedProvider) },
		"empty":  func(_ *rig, prose *liveRun) { prose.done("") },
		"late":   func(r *rig, _ *liveRun) { r.wait(15 * time.Minute) },
	} {
		withEngine(t, withProse, func(t *testing.T, r *rig) {
			r.begin("fixer").done("Fixed.")
			r.waitUntil("07:30")
			finish(r, r.started(""))
			assert.Equal(t, 1, r.latestReport().Totals.ToCheck, name)
		})
	}
}

// unreadableStore fails each snapshot in which a report is built, for as long as failing is set.
type unreadableStore struct {
	*hookedStore
	failing  atomic.Bool
	failures atomic.Int32
}

func (s *unreadableStore) View(read func(*core.Tx) error) error {
	return s.hookedStore.View(func(tx *core.Tx) error {
		err := read(tx)
		if s.failing.Load() && s.building.Load() == tx {
			s.failures.Add(1)
			return errors.New("input/output error")
		}
		return err
	})
}

func TestAReportThatCannotBeBuiltIsToldOnceAndComesLater(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.waitUntil("07:29")
		store := &unreadableStore{}
		store.failing.Store(true)
		e, troubles := r.engineOn(store)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go e.Loop(ctx)

		r.wait(5*time.Minute + time.Second)
		require.Len(t, troubles.Conditions(), 1)
		assert.ErrorContains(t, troubles.Conditions()[0].Trouble, "input/output error")
		assert.Equal(t, []string{"report.not_made"}, r.alerts())
		assert.EqualValues(t, 5, store.failures.Load())

		store.failing.Store(false)
		r.wait(time.Minute)
		assert.Empty(t, troubles.Conditions())
		assert.Equal(t, 1, r.latestReport().Totals.Problems)
		cancel()
		synctest.Wait()
	})
}

// engineOn stops the rig's engine, and gives another that reads the same data through store.
func (r *rig) engineOn(store *unreadableStore) (*engine.Engine, *trouble.Tracker) {
	r.crash()
	store.hookedStore = &hookedStore{Store: r.store}
	troubles := trouble.New(r.clock, r.live.Mask)
	recording := recordingOutbox{outbox.New(store, r.live, r.clock, troubles), r}
	notices := recordingBuildWatcher{recording, store.hookedStore}
	return engine.New(engine.Parts{
		Store: store, Live: r.live, Clock: r.clock, Outbox: notices, Local: r.recordOrder, Troubles: troubles,
	}), troubles
}

// recordingBuildWatcher is a buildWatcher whose notices the rig sees.
type recordingBuildWatcher struct {
	recordingOutbox
	store *hookedStore
}

func (w recordingBuildWatcher) Backlog(tx *core.Tx) core.Backlog {
	return buildWatcher{w.Outbox, w.store}.Backlog(tx)
}
