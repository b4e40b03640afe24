package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const costedJobs = noProse + `
jobs:
  a: {max_cost: 6, dir: ., prompt: A.}
  b: {max_cost: 6, dir: ., prompt: B.}
  c: {dir: ., run: [x]}
`

func (l *liveRun) doneFor(dollars core.Dollars) {
	l.end(core.Ending{Status: done, Cost: core.Cost{Dollars: dollars}})
}

func TestTheDailyBudgetHoldsAcrossParallelRuns(t *testing.T) {
	withEngine(t, costedJobs+"budget: {per_day: 10}", func(t *testing.T, r *rig) {
		a := r.begin("a")
		_, err := r.RunJob(owner, "b")
		require.NoError(t, err)
		require.Empty(t, r.starts(), "the money is reserved")

		a.doneFor(6)
		b := r.started("b")
		assert.InDelta(t, 4, float64(b.MaxCost), 0.001)
		b.doneFor(4)

		for _, job := range []string{"a", "b"} {
			_, err = r.RunJob(owner, job)
			require.NoError(t, err)
			assert.Equal(t, statuses(done, skipped), r.statuses(job))
		}
		assert.Equal(t, []string{"alert.budget"}, r.alerts())
		r.begin("c")
		r.waitUntil("00:00")
		r.begin("a")
	})
}

func TestARunThatOnlyUsedItsShareOfTheDayGoesOn(t *testing.T) {
	withEngine(t, byHand+"budget: {per_day: 8}", func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		require.InDelta(t, 2, float64(run.MaxCost), 0.001)
		run.end(core.Ending{Status: failed, Failure: core.FailedBudget, Cost: core.Cost{Dollars: 2}})
		run = r.started("fixer")
		assert.Equal(t, "talk-1", run.Session)
		assert.Equal(t, core.ByShare, run.Brief.Handover.Cause)

		run.child(core.ChildCall{}).doneFor(1)
		run.update(core.Update{Progress: &core.Progress{Cost: core.Cost{Dollars: 1.1}}})
		require.True(t, run.wasToldToStop())
		run.end(core.Ending{Status: stopped, Cost: core.Cost{Dollars: 1.1}})
		assert.Equal(t, "talk-1", r.started("fixer").Session, "so does one whose children used part of it")
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestChildrenShareTheirParentsMoney(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		parent := r.begin("a")
		child := parent.child(core.ChildCall{MaxCost: 100})
		require.InDelta(t, 3, float64(child.MaxCost), 0.001)
		child.doneFor(2)

		parent.update(core.Update{Progress: &core.Progress{Cost: core.Cost{Dollars: 3.9}}})
		require.False(t, parent.wasToldToStop())
		parent.update(core.Update{Progress: &core.Progress{Cost: core.Cost{Dollars: 4.1}}})
		require.True(t, parent.wasToldToStop())
		parent.end(core.Ending{Status: stopped})
		assert.Equal(t, failed, parent.stored().Status)
	})
}

func TestAUsageLimitIsWaitedOutAcrossRestarts(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		reset := r.clock.Now().Add(3 * time.Hour)
		r.begin("a").end(core.Ending{Status: limited, Failure: core.FailedUsageLimit, ResetsAt: reset})
		_, err := r.RunJob(owner, "b")
		require.NoError(t, err)
		r.restartAfter(2 * time.Hour)
		require.Empty(t, r.starts())

		r.wait(time.Hour + time.Minute)
		resumed := r.starts()
		require.Len(t, resumed, 2)
		assert.Equal(t, "talk-1", resumed[0].Session)
		assert.Equal(t, []string{"alert.limit"}, r.alerts())
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestALimitThatOutlastsTheWindowWaitsForTheOwner(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		run := r.started("fixer")
		run.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(10 * time.Hour)})
		r.waitUntil("19:00")
		assert.Equal(t, statuses(limited), r.statuses("fixer"))
		assert.True(t, run.stored().CanContinue())
		r.waitUntil("20:00")
		assert.Empty(t, r.started("fixer").Session)
		_, err := r.Continue(inChat, run.id)
		assert.ErrorIs(t, err, core.Say("error.replaced"))
	})
}

func TestAFallbackTakesOverAtOnceAndIsToldWhatWasDone(t *testing.T) {
	const agents = "agents: {claude: {type: claude, fallback: office}, office: {type: claude}}"
	withEngine(t, costedJobs+agents, func(t *testing.T, r *rig) {
		reset := r.clock.Now().Add(time.Hour)
		r.begin("a").end(core.Ending{Status: limited, ResetsAt: reset, Done: []string{"git commit"}})
		moved := r.started("a")
		assert.Equal(t, []string{"office", "", "A."}, []string{moved.Agent, moved.Session, moved.Prompt})
		assert.Equal(t, []string{"git commit"}, moved.Brief.Handover.Done)
		assert.Equal(t, "office", r.begin("b").Agent)
	})
}

func TestALostLoginIsOneNoticeNotOneForEachJob(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").fail(core.FailedLogin)
		r.begin("b").fail(core.FailedLogin)
		assert.Equal(t, []string{"alert.profile_login"}, r.alerts())
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestOnlyARunThatDidNothingIsRetried(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("b").end(core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true})
		run := r.begin("a")
		for _, delay := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute} {
			run.fail(core.FailedProvider)
			r.wait(delay - time.Second)
			require.Empty(t, r.starts())
			r.wait(time.Second)
			run = r.started("a")
			assert.Empty(t, run.Session)
		}
		run.fail(core.FailedProvider)
		assert.Equal(t, statuses(failed, failed, failed, failed), r.statuses("a"))
		assert.Len(t, r.posted(core.ResultNotice), 2)
	})
}

func TestEachUsageLimitIsToldOnce(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		a, b := r.begin("a"), r.begin("b")
		a.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(2 * time.Hour)})
		b.end(core.Ending{Status: limited})
		r.wait(time.Hour)
		require.Empty(t, r.starts(), "a limit with no end does not shorten one that has")
		require.Len(t, r.alerts(), 1)

		r.wait(time.Hour + time.Minute)
		r.starts()[0].end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(5 * time.Hour)})
		assert.Len(t, r.alerts(), 2)
	})
}

func TestAResetThatIsYearsAwayIsNotBelieved(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").end(core.Ending{Status: limited, ResetsAt: time.Unix(r.clock.Now().UnixMilli(), 0)})
		r.wait(30 * time.Minute)
		assert.Equal(t, statuses(limited, running), r.statuses("a"))
	})
}
