package squad

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// NoteProgress records where a live run stands.
func NoteProgress(tx *txn.Tx, run core.Run, progress core.Progress) {
	run.Session = cmp.Or(progress.Session, run.Session)
	run.Activity = cmp.Or(progress.Activity, run.Activity)
	if progress.Working && run.Time.Stage == core.PhaseSetup {
		run.Time.Stage = core.PhaseWork
	}
	if !progress.Cost.IsZero() {
		run.Cost = progress.Cost
	}
	// The runner enforces the allowance that the run began with. What its children have taken from it
	// since is known only here.
	isOver := run.Allowance > 0 && run.Cost.Dollars > run.Allowance && len(children(tx, run)) > 0
	if isOver && run.Stopping.IsZero() {
		run.OverAllowance = true
	}
	tx.SaveRun(run)
	if isOver {
		Stop(tx, run, core.Say("fail.allowance"))
	}
}

// Interrupt ends a live run whose runner is gone. It is charged what it was last known to have spent. endUnknown
// says that the run may have ended long before now.
func Interrupt(tx *txn.Tx, run core.Run, reason core.Phrase, endUnknown bool) {
	if change.IsLanding(tx.Tx, run) {
		ending := change.Detach(tx, run)
		ending.Troubles = append(ending.Troubles, core.Say("change.unconfirmed").WithPhrase("Reason", reason))
		finish(tx, run, ending)
		return
	}
	run.EndUnknown = endUnknown
	tx.Runs().Put(run)
	run.Cost.Estimated = run.Cost.Dollars > 0
	End(tx, run, core.Ending{
		Status: core.RunInterrupted, Reason: reason, Cost: run.Cost, Acted: true, Uncollected: true,
	})
}

// End records how a run ended, closes what it left open, and queues whatever follows it. It reads a live run from
// the store again, so a caller that has changed one must store it first. A run whose change is now verified or landed
// stays live until FinishAction.
func End(tx *txn.Tx, run core.Run, ending core.Ending) {
	if run.Status.IsLive() {
		closeRequests(tx, run)
		stopChildren(tx, run, core.Say("stop.parent_ended"))
		run, _ = tx.Runs().Get(run.ID)
		moveAllowance(tx, run.Parent, run.Allowance-ending.Cost.Dollars)
	}
	if ending.Notes != nil {
		memory.SaveNotes(tx, run, *ending.Notes)
		ending.Notes = nil
	}
	if run.Status.IsLive() && run.Parent == 0 && run.Change != 0 {
		change.NoteEnding(tx, run, ending)
		if beginLanding(tx, run, ending) {
			refreshTells(tx, run.ID)
			return
		}
	}
	finish(tx, run, ending)
}

func finish(tx *txn.Tx, run core.Run, ending core.Ending) {
	run = withEnding(tx, run, ending)
	tx.SaveRun(run)
	tx.Log(core.Event{Kind: core.RunEnded, Job: run.Job, Run: run.ID})
	if !run.Cost.IsZero() {
		tx.Charge(core.LedgerEntry{At: tx.Now, Job: payerOf(tx, run), Run: run.ID, Cost: run.Cost})
	}
	noteTranscript(tx, run)
	ownerKnows := noteProfile(tx, run, ending)

	job, err := definition.Of(tx, run)
	switch {
	case run.Cause == core.ByJudge:
		finishJudge(tx, run)
		return
	case run.Cause.Rules().NoJob:
		return
	case err != nil:
		// The run has no definition, and its job is gone. What it did is still kept and told.
		job = &core.Job{Name: run.Job, Notify: core.NotifyOnFailure}
	}
	if isResident(job, run) {
		updateResident(tx, job, run, ending)
	}
	goesOn := follow(tx, job, run, ending)
	isRefused := ending.Failure == core.FailedConversation && !goesOn
	// Mail on which an earlier run of the squad has acted must not be given to another squad.
	if consumedMail(run, ending) || isRefused && len(run.Params.Done) > 0 {
		mailbox.Take(tx, job.Name, run.Params.Mail)
	} else if isRefused {
		mailbox.Refused(tx, job.Name, run.Params.Mail)
	}
	if !goesOn && run.Parent == 0 {
		endSquad(tx, job, run, ownerKnows)
	}
	if ending.Breach {
		tx.PostAbout(run, core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent,
			Text: core.Say("alert.breach").With("Job", run.Job).WithPhrase("Reason", run.Reason)})
	}
	passTellsOn(tx, run.ID)
	AnswerAwaits(tx, run.Parent)
}

func withEnding(tx *txn.Tx, run core.Run, ending core.Ending) core.Run {
	run.Status, run.Reason, run.Ended = ending.Status, ending.Reason, tx.Now
	run.Failure, run.Acted = ending.Failure, run.Acted || ending.Acted
	run.Summary, run.Cost, run.Git = ending.Summary, ending.Cost, ending.Git
	run.Session = cmp.Or(ending.Session, run.Session)
	run.Troubles, run.RanCommands = append(run.Troubles, ending.Troubles...), ending.RanCommands
	run.Activity, run.Awaits = "", nil
	if last := len(run.Waits) - 1; last >= 0 && run.Waits[last].To.IsZero() {
		run.Waits[last].To = tx.Now
	}
	switch {
	case run.Stopping.IsZero() || run.Status == core.RunDone:
	case run.OverAllowance:
		run.Status, run.Reason = core.RunFailed, run.Stopping
	default:
		run.Status, run.Reason = core.RunStopped, run.Stopping
	}
	return run
}

// KeepLateEnding adds a worker's results to a run that was recorded as interrupted while the link was down. The
// run's status, and any run that was queued after it, stay as they are.
func KeepLateEnding(tx *txn.Tx, run core.Run, ending core.Ending) {
	if run.Started.IsZero() || run.Host == "" {
		return
	}
	if uncharged := ending.Cost.Dollars - run.Cost.Dollars; uncharged > 0 {
		tx.Charge(core.LedgerEntry{At: tx.Now, Job: run.Job, Run: run.ID, Cost: core.Cost{Dollars: uncharged}})
		run.Cost = ending.Cost
	}
	run.Summary, run.Git = cmp.Or(ending.Summary, run.Summary), cmp.Or(ending.Git, run.Git)
	run.RanCommands = ending.RanCommands
	if len(run.Troubles) == 0 {
		run.Troubles = ending.Troubles
	}
	tx.SaveRun(run)
	if ending.Notes != nil {
		memory.SaveNotes(tx, run, *ending.Notes)
	}
}
