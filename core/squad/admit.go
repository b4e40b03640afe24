package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// BatchSize bounds the runs that one transaction changes.
	BatchSize = 16
	// maxWaiting is how many runs may be found waiting for capacity before the rest of the queue is left unread.
	maxWaiting = 64
)

// Admit asks admission about each queued run, oldest first, and starts it, ends it or leaves it waiting. It returns
// when to call it again: when the first wait ends, or now if there is more to do.
func Admit(tx *txn.Tx) (next time.Time) {
	var controller *admission.Controller
	changed, waiting := 0, 0
	for run := range tx.Runs().In(core.QueuedRuns) {
		if changed == BatchSize {
			return tx.Now
		}
		if controller == nil {
			controller = admission.New(tx)
		}
		run, decision := controller.Decide(run)
		switch {
		case decision.Admits():
			start(tx, run)
		case decision.Status != core.RunQueued:
			giveUp(tx, run, decision)
		default:
			next = core.Earliest(next, decision.Until)
			if decision.Shortage == admission.NoCapacity {
				waiting++
				if waiting > maxWaiting {
					return next
				}
			}
			if run.Reason.Error() == decision.Reason.Error() {
				continue
			}
			run.Reason = decision.Reason
			tx.SaveRun(run)
		}
		changed++
	}
	if changed > 0 {
		// A run that has just ended may be one that an earlier run in the queue was waiting for.
		return tx.Now
	}
	return next
}

// giveUp ends a queued run that admission will never let start.
func giveUp(tx *txn.Tx, run core.Run, decision admission.Decision) {
	ending := core.Ending{Status: decision.Status, Reason: decision.Reason}
	if decision.Shortage == admission.NoBudget {
		ending.Failure = core.FailedBudget
		alertBudgetSpent(tx)
	}
	End(tx, run, ending)
}

// alertBudgetSpent tells the owner, once a day, that the daily budget has run out.
func alertBudgetSpent(tx *txn.Tx) {
	lastTold, today := core.CellIn[core.Day](tx.Tx, "budget-spent"), core.DayOf(tx.Now)
	if lastTold.Get() != today {
		lastTold.Put(today)
		tx.Trouble(core.BudgetTrouble(tx.Config.DailyBudget))
	}
}

func start(tx *txn.Tx, run core.Run) {
	assignment, err := assign(tx, &run)
	if err != nil {
		End(tx, run, core.Ending{Status: core.RunFailed, Reason: core.Say("fail.start").With("Error", err.Error())})
		return
	}
	run.Status, run.Started, run.Reason = core.RunRunning, tx.Now, core.Phrase{}
	tx.SaveRun(run)
	moveAllowance(tx, run.Parent, -run.Allowance)
	tx.Log(core.Event{Kind: core.RunStarted, Job: run.Job, Run: run.ID})
	tx.Order(run, core.Order{Start: &assignment})
}

// moveAllowance takes a child's share from a parent that has a bound, or gives back what is left.
func moveAllowance(tx *txn.Tx, parent core.RunID, amount core.Dollars) {
	if run, found := tx.Runs().Get(parent); found && run.Status.IsLive() && run.Allowance > 0 {
		// A bound of zero would be no bound.
		const least = 1e-6
		run.Allowance = max(run.Allowance+amount, least)
		tx.Runs().Put(run)
	}
}

// NextWake is when the first follow-up, retry or reset of a job that wakes the machine is due.
func NextWake(tx *txn.Tx) (next time.Time) {
	for _, run := range core.Page(tx.Runs().In(core.QueuedRuns), 0, maxWaiting) {
		if job, found := tx.Config.Job(run.Job); !found || !job.Wake {
			continue
		}
		for _, at := range []time.Time{run.NotBefore, tx.ProfileState(run.Agent, run.Host).LimitedUntil} {
			if at.After(tx.Now) {
				next = core.Earliest(next, at)
			}
		}
	}
	return next
}

// Confirm checks again whether a run that was sent to a worker may start, since time has passed on the way. It ends
// the run, and returns false, if it has since been stopped or paused, or its window has closed.
func Confirm(tx *txn.Tx, run core.Run) bool {
	ending := core.Ending{Status: core.RunSkipped}
	switch {
	case !run.Stopping.IsZero():
	case admission.IsPaused(tx, run):
		ending.Reason = core.Say("skip.paused")
		// A skipped run with a start time would pass for one whose `if` command found nothing to do.
		run.Started = time.Time{}
		tx.Runs().Put(run)
	case !run.NotAfter.IsZero() && tx.Now.After(run.NotAfter):
		ending = core.Ending{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", run.Host)}
	default:
		return true
	}
	End(tx, run, ending)
	return false
}
