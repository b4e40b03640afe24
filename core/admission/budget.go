package admission

import (
	"fmt"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// cent is the least that is worth starting a model for.
	cent core.Dollars = 0.01
	// dayShares divides the daily budget: a run with no max_cost may spend one such share.
	dayShares = 4
)

// SquadLeft is what a squad may still spend, and false when it has no bound.
func SquadLeft(tx *txn.Tx, job *core.Job, squad core.RunID) (core.Dollars, bool) {
	if job.MaxCost == 0 {
		return 0, false
	}
	left := job.MaxCost
	for run := range tx.Runs().In(core.RunsOfSquad(squad)) {
		left -= run.Cost.Dollars
	}
	return left, true
}

// chooseAllowance reserves the most that a run may spend, so that runs in parallel cannot
// together pass a budget.
func (c *controller) chooseAllowance(run *core.Run, job *core.Job) Decision {
	switch {
	case c.Config.RunsCommands(run.Agent):
		return Decision{}
	case run.Parent != 0:
		return c.shareFromParent(run)
	}
	run.Allowance = run.Params.MaxCost
	if left, bounded := SquadLeft(c.Tx, job, run.Squad); bounded {
		run.Allowance = left
		// When the owner continues a squad, it gets the whole of max_cost again, whatever it has spent.
		if run.Cause.IsOwnersContinuation() {
			run.Allowance = job.MaxCost
		}
		if run.Allowance < cent {
			return skip(core.Say("skip.max_cost").WithMoney("Amount", job.MaxCost))
		}
	}
	return c.reserveFromDay(run)
}

func (c *controller) reserveFromDay(run *core.Run) Decision {
	budget := c.Config.DailyBudget
	if budget == 0 {
		return Decision{}
	}
	left := c.leftToday()
	if left < cent {
		reason := core.Say("skip.budget").WithMoney("Amount", budget)
		return Decision{Status: core.RunSkipped, Reason: reason, Shortage: NoBudget}
	}
	if run.Allowance == 0 {
		run.Allowance = budget / dayShares
	}
	if run.Cause.Rules().Blocks {
		run.Allowance = min(run.Allowance, left)
		return Decision{}
	}
	wanted, attended := run.Allowance, run.Attended
	isBlocked := func(c *controller) bool {
		left := c.leftToday()
		free := left - c.reserved
		for _, share := range c.reservedBy {
			if !attended {
				free += share
			}
		}
		return left >= cent && min(wanted, left) > free+cent/2
	}
	if isBlocked(c) {
		key := lineKey{shared: fmt.Sprint("budget ", wanted), attended: attended}
		return wait(core.Say("wait.budget"), core.TimeOfDay(0).Next(c.Now)).inLine(key, isBlocked)
	}
	run.Allowance = min(wanted, left)
	free := left - c.reserved
	for _, squad := range slices.Sorted(maps.Keys(c.reservedBy)) {
		if run.Allowance > free+cent/2 && c.displaces(attended, squad) {
			free += c.reservedBy[squad]
		}
	}
	return Decision{}
}

func (c *controller) leftToday() core.Dollars {
	today, _ := c.DaySpending().Get(core.DayOf(c.Now))
	return c.Config.DailyBudget - today.Cost.Dollars
}

// shareFromParent gives a child what its parent chose, up to half of what the parent has left.
func (c *controller) shareFromParent(run *core.Run) Decision {
	parent, _ := c.Runs().Get(run.Parent)
	run.Allowance = run.Params.MaxCost
	if parent.Allowance == 0 {
		return Decision{}
	}
	half := (parent.Allowance - parent.Cost.Dollars) / 2
	if run.Allowance == 0 || run.Allowance > half {
		run.Allowance = half
	}
	if run.Allowance < cent {
		return skip(core.Say("skip.parent_cost"))
	}
	return Decision{}
}
