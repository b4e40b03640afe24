package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func (r *rig) timeOf(run core.RunID) *api.RunTime {
	record, err := call(r, owner, api.GetRun, run.String())
	require.NoError(r.t, err)
	return record.Time
}

func (l *liveRun) beginWork() { l.update(core.Update{Progress: &core.Progress{Working: true}}) }

func TestARunsTimeAddsUpWithOverlappingWaitsCountedOnce(t *testing.T) {
	const jobs = noProse + "max_parallel: 1\njobs: {fixer: {dir: ., prompt: Fix.}, other: {dir: b, prompt: Go.}}"
	withEngine(t, jobs, func(t *testing.T, r *rig) {
		other := r.begin("other")
		queued, err := r.RunJob(owner, "fixer")
		require.NoError(t, err)
		r.wait(time.Second)
		assert.Nil(t, r.timeOf(queued.ID))
		other.done("")
		run := r.started("fixer")
		r.wait(2 * time.Second)
		run.beginWork()
		r.wait(4 * time.Second)
		assert.Equal(t, &api.RunTime{Queued: 1, Setup: 2, Work: 4}, r.timeOf(run.id))

		run.use(core.ToolCall{StartChild: &core.ChildCall{Prompt: "Help."}})
		require.Nil(t, run.call(core.ToolCall{WaitChildren: &core.WaitCall{}}))
		child := r.started("fixer")
		r.wait(8 * time.Second)
		first := run.ask("make a")
		r.wait(16 * time.Second)
		second := run.ask("make b")
		for _, request := range []core.Request{first, second} {
			r.wait(16 * time.Second)
			_, err = r.Answer(owner, request.ID, allow)
			require.NoError(t, err)
		}
		r.wait(time.Minute)
		child.done("")
		r.wait(100 * time.Second)
		run.done("")
		r.wait(time.Hour)
		assert.Equal(t, &api.RunTime{Queued: 1, Setup: 2, Work: 104, Answer: 48, Children: 68}, r.timeOf(run.id))
		assert.Equal(t, 223*time.Second, run.stored().Ended.Sub(run.stored().Created))
	})
}

func TestTheWaitForAUsageLimitIsToldFromTheQueue(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		reset := r.clock.Now().Add(10 * time.Minute)
		r.begin("fixer").end(core.Ending{Status: limited, Failure: core.FailedUsageLimit, ResetsAt: reset})
		r.wait(10*time.Minute + 5*time.Second)
		assert.Equal(t, &api.RunTime{Limit: 605}, r.timeOf(r.started("fixer").id))
	})
}

func TestARunThatEndedInACrashDoesNotSayWhereItsTimeWent(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.beginWork()
		r.restartAfter(time.Hour)
		assert.Nil(t, r.timeOf(run.id))
	})
}

func TestVerifyAndLandingAreCountedAfterTheAgentsWork(t *testing.T) {
	const jobs = "jobs: {fixer: {dir: ., prompt: Fix., verify: make, land: merge}}"
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.beginWork()
		r.wait(time.Minute)
		run.leave(done, revisionAt("a"))
		r.wait(5 * time.Second)
		r.ordered(core.ActionMerge).succeed()
		assert.Equal(t, &api.RunTime{Work: 60, Landing: 5}, r.timeOf(run.id))
	})
}
