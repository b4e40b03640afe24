package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/storage/storagetest"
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

func TestADayOfManyJobsIsSummedUpWithoutLosingACent(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		now := r.clock.Now().UTC()
		storagetest.Write(t, r.store, func(tx *core.Tx) {
			tx.Charge(core.LedgerEntry{At: now.AddDate(0, 0, -1), Job: "old", Cost: core.Cost{Dollars: 1}})
			for job := 1; job <= 25; job++ {
				cost := core.Cost{Dollars: core.Dollars(job)}
				tx.Charge(core.LedgerEntry{At: now, Job: fmt.Sprint("job", job), Cost: cost})
			}
		})
		summary, err := call(r, owner, api.SumUpCosts, api.Listing{})
		require.NoError(t, err)
		require.Len(t, summary, 22)
		assert.Equal(t, "job25", summary[0].Job)
		others := api.Spending{Day: "2027-03-01", Runs: 5, Cost: 15, Spent: core.Cost{Dollars: 15}, Others: 5}
		assert.Equal(t, others, summary[20])
		assert.Equal(t, "old", summary[21].Job)
	})
}
