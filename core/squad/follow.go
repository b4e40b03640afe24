package squad

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// follow queues the run that comes after one that has ended, and reports whether there is one.
func follow(tx *txn.Tx, job *core.Job, run core.Run, ending core.Ending) bool {
	wasStopped := !run.Stopping.IsZero() && !run.OverAllowance
	if parent, isChild := tx.Runs().Get(run.Parent); wasStopped || isChild && !isWorking(parent) {
		return false
	}
	next, hasTurn := furtherTurn(tx, run)
	switch {
	case hasTurn:

	case run.Status == core.RunDone:
		return nextStep(tx, job, run)

	case run.Status == core.RunLimited:
		var resumes bool
		if next, resumes = afterLimit(tx, run); !resumes {
			return false
		}

	case run.Status == core.RunInterrupted && run.Parent == 0 && run.Resumptions == 0 &&
		!definition.RunsCommands(tx, run):
		next = continuation(tx, run, core.ByRestart)
		next.Resumptions++

	case (ending.Failure == core.FailedBudget || run.OverAllowance) && usedOnlyItsShare(tx, job, run):
		next = continuation(tx, run, core.ByShare)

	case run.Status == core.RunFailed:
		if next, hasTurn = afterFailure(tx, job, run, ending); !hasTurn {
			return false
		}

	default:
		return false
	}
	if ending.Acted {
		// "Allow and continue" allows an action once, and this run may have taken it.
		next.Params.Allowed = nil
		next.Params.Done = withDone(next.Params.Done, ending.Done)
	}
	link(tx, run, next)
	return true
}

func isWorking(run core.Run) bool { return run.Status.IsLive() && run.Stopping.IsZero() }

// usedOnlyItsShare reports whether a run stopped only because it spent its share of the daily budget.
func usedOnlyItsShare(tx *txn.Tx, job *core.Job, run core.Run) bool {
	return tx.Config.DailyBudget > 0 && job.MaxCost == 0 && run.Parent == 0 && run.Cost.Dollars > 0 && run.Session != ""
}

// afterLimit moves the work to a fallback at once, or has it wait for the reset. It returns false
// when the reset comes after the window has closed.
func afterLimit(tx *txn.Tx, run core.Run) (core.Run, bool) {
	if next, found := admission.Fallback(tx, continuation(tx, run, core.ByFallback)); found {
		return inNewConversation(next), true
	}
	next := continuation(tx, run, core.ByReset)
	until := admission.LimitOn(tx, run).Until
	next.Reason = admission.AtLimit(run.Agent, until)
	return next, next.NotAfter.IsZero() || until.Before(next.NotAfter)
}

// link stores next as the continuation of run.
func link(tx *txn.Tx, run, next core.Run) core.Run {
	next = tx.AddRun(next)
	run.ContinuedBy = next.ID
	tx.SaveRun(run)
	return next
}

// latest follows a run's continuations to the last.
func latest(tx *txn.Tx, run core.Run) core.Run {
	for {
		next, found := tx.Runs().Get(run.ContinuedBy)
		if !found {
			return run
		}
		run = next
	}
}

// nextStep queues a team's next step, unless the squad already has a run of that step.
func nextStep(tx *txn.Tx, job *core.Job, run core.Run) bool {
	step := run.Step + 1
	if run.Parent != 0 || step >= min(run.Steps, len(job.Steps)) {
		return false
	}
	for other := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		if other.Step == step {
			return false
		}
	}
	next := newRun(tx, core.ByStep, run)
	setStep(&next, job, step)
	next.Params.HandOff = strings.TrimSpace(run.Summary + "\n\n" + memory.Text(memory.NotesOf(tx, run).NoteParts))
	tx.AddRun(next)
	return true
}
