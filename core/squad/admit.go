package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// BatchSize bounds the runs that one transaction starts, ends or otherwise works on. With large records it is
	// full sooner: see core.Tx.IsFull.
	BatchSize = 16
	// maxReviewed bounds the runs that one transaction decides, most of which only go on waiting.
	maxReviewed = 256
)

// Admit asks admission about each queued run whose wait may be over, oldest first, and starts it, ends it or leaves
// it waiting. It returns when to call it again: when the first wait ends, or now if there is more to do.
func Admit(tx *txn.Tx, queue *admission.Queue) (next time.Time) {
	if HasLeftovers(tx) {
		return tx.Now
	}
	changed, reviewed := 0, 0
	for run, decision := range queue.Review(tx) {
		switch {
		case decision.Admits():
			start(tx, run)
			changed++
		case decision.Status != core.RunQueued:
			giveUp(tx, run, decision)
			changed++
		default:
			keepWaiting(tx, run, decision)
		}
		reviewed++
		if changed == BatchSize || reviewed == maxReviewed || tx.IsFull() || len(decision.Displaces) > 0 {
			return tx.Now
		}
	}
	if changed > 0 {
		// A run that has just ended may be one that an earlier run in the queue was waiting for.
		return tx.Now
	}
	return queue.NextReview()
}

func keepWaiting(tx *txn.Tx, run core.Run, decision admission.Decision) {
	for _, squad := range decision.Displaces {
		displace(tx, squad, run.Job)
	}
	stage := core.PhaseQueued
	if decision.IsAtLimit {
		stage = core.PhaseLimit
	}
	isNewReason := run.Reason.Error() != decision.Reason.Error()
	if !isNewReason && (run.Time.Stage == stage || run.Time.Current == "") {
		return
	}
	run.Reason, run.Time.Stage = decision.Reason, stage
	tx.SaveRun(run)
	if isNewReason && decision.Shortage == admission.NoProfile {
		alertProfileRemoved(tx, run)
	}
}

// ExplainWait gives a reason to the queued runs that have none, so that one which is missed says why. It returns now
// if there is more to do, or else zero.
func ExplainWait(tx *txn.Tx, queue *admission.Queue, reason core.Phrase) (next time.Time) {
	if reason.IsZero() {
		return time.Time{}
	}
	for run := range queue.WithoutReason(tx) {
		run.Reason = reason
		tx.SaveRun(run)
		if tx.IsFull() {
			return tx.Now
		}
	}
	return time.Time{}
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
		reason := core.Say("fail.start").Because(err)
		End(tx, run, core.Ending{Status: core.RunFailed, Reason: reason})
		return
	}
	run.Status, run.Started, run.Reason = core.RunRunning, tx.Now, core.Phrase{}
	run.Time.Stage = core.PhaseSetup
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
