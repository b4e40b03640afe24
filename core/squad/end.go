package squad

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// NoteProgress records where a live run stands.
func NoteProgress(tx *txn.Tx, run core.Run, progress core.Progress) {
	run.Session = cmp.Or(progress.Session, run.Session)
	run.Activity = cmp.Or(progress.Activity, run.Activity)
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
	run.EndUnknown = endUnknown
	tx.Runs().Put(run)
	run.Cost.Estimated = run.Cost.Dollars > 0
	End(tx, run, core.Ending{Status: core.RunInterrupted, Reason: reason, Cost: run.Cost, Acted: true})
}

// End records how a run ended, closes what it left open, and queues whatever follows it. It reads a live run from
// the store again, so a caller that has changed one must store it first.
func End(tx *txn.Tx, run core.Run, ending core.Ending) {
	if run.Status.IsLive() {
		approval.Withdraw(tx, run.ID, 0)
		stopChildren(tx, run, core.Say("stop.parent_ended"))
		run, _ = tx.Runs().Get(run.ID)
		moveAllowance(tx, run.Parent, run.Allowance-ending.Cost.Dollars)
	}
	run = withEnding(tx, run, ending)
	tx.SaveRun(run)
	tx.Log(core.Event{Kind: core.RunEnded, Job: run.Job, Run: run.ID})
	if !run.Cost.IsZero() {
		tx.Charge(core.LedgerEntry{At: tx.Now, Job: run.Job, Run: run.ID, Cost: run.Cost})
	}
	if ending.Notes != nil {
		memory.SaveNotes(tx, run, *ending.Notes)
	}
	ownerKnows := noteProfile(tx, run, ending)

	job, err := jobOf(tx, run)
	if err != nil {
		AnswerAwaits(tx, run.Parent)
		return
	}
	if isResident(job, run) {
		updateResident(tx, job, run, ending)
	}
	if consumedMail(run, ending) {
		mailbox.Take(tx, job.Name, run.Params.Mail)
	}
	if !follow(tx, job, run, ending) && run.Parent == 0 {
		endSquad(tx, job, run, ownerKnows)
	}
	if ending.Breach {
		tx.PostAbout(run, core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent,
			Text: core.Say("alert.breach").With("Job", run.Job).WithPhrase("Reason", run.Reason)})
	}
	AnswerAwaits(tx, run.Parent)
}

func withEnding(tx *txn.Tx, run core.Run, ending core.Ending) core.Run {
	run.Status, run.Reason, run.Ended = ending.Status, ending.Reason, tx.Now
	run.Failure = ending.Failure
	run.Summary, run.Cost, run.Git = ending.Summary, ending.Cost, ending.Git
	run.Session = cmp.Or(ending.Session, run.Session)
	run.Troubles, run.RanCommands = append(run.Troubles, ending.Troubles...), ending.RanCommands
	run.Activity, run.Awaits = "", nil
	switch {
	case run.Stopping.IsZero() || run.Status == core.RunDone:
	case run.OverAllowance:
		run.Status, run.Reason = core.RunFailed, run.Stopping
	default:
		run.Status, run.Reason = core.RunStopped, run.Stopping
	}
	return run
}

// endSquad updates the job's state after the last run of a squad, and sends the result if the owner should get it.
// ownerKnows says that an alert has already explained the failure.
func endSquad(tx *txn.Tx, job *core.Job, last core.Run, ownerKnows bool) {
	state := tx.JobState(job.Name)
	failedRun, wentWrong := findFailure(tx, last)
	if !last.Attended {
		if !admission.HasActiveSquad(tx, job.Name) {
			state.LastEnded = tx.Now
		}
		switch {
		case wentWrong:
			state.Failures++
		case last.Status == core.RunDone:
			state.Failures = 0
			markBriefed(tx, &state, last.Squad)
		}
		tx.JobStates().Put(state)
		if wentWrong || last.Status == core.RunMissed {
			memory.NoteFailure(tx, failedRun)
		}
	}

	beginsStreak := job.Notify == core.NotifyOnFailure && wentWrong && state.Failures == 1 && !ownerKnows
	wantsEveryResult := job.Notify == core.NotifyAlways && (last.Status != core.RunSkipped || wentWrong)
	unanswered := answerOwner(tx, job, last)
	if last.Attended || !last.Origin.IsZero() || unanswered || beginsStreak || wantsEveryResult {
		tx.PostAbout(last, core.Notice{Kind: core.ResultNotice})
	}
}

// findFailure reports whether a squad failed, and gives the run to show for it. If the last run is a resumption
// that was skipped, that is the run that needed resuming. A team that had to skip a step has failed too.
func findFailure(tx *txn.Tx, last core.Run) (core.Run, bool) {
	for _, run := range memory.WithPredecessors(tx, last) {
		if run.Status != core.RunSkipped || run.Continues == 0 {
			return run, run.Status == core.RunFailed || run.Status == core.RunInterrupted || run.IsSkippedStep()
		}
	}
	return last, false
}

// markBriefed records which commits and closed tasks a squad was told about, so that the job's next brief has only
// newer ones. A squad with a prompt of its own, such as a follow-up, does not count.
func markBriefed(tx *txn.Tx, state *core.JobState, squad core.RunID) {
	first, _ := tx.Runs().Get(squad)
	if first.Cause.Rules().SideTask || first.Started.Before(state.Briefed) {
		return
	}
	state.Briefed = first.Started
	for run := range tx.Runs().In(core.RunsOfSquad(squad)) {
		if run.Git != nil {
			state.Commit = cmp.Or(run.Git.Head, state.Commit)
			return
		}
	}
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
