package squad

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// endSquad updates the job's state after the last run of a squad, and sends the result if the owner should get it.
// ownerKnows says that an alert has already explained the failure.
func endSquad(tx *txn.Tx, job *core.Job, last core.Run, ownerKnows bool) {
	failedRun, wentWrong := findFailure(tx, last)
	left := change.Release(tx, last, last.Status == core.RunDone && completesSteps(tx, last))
	isNews := false
	if !last.Attended {
		state := tx.JobState(job.Name)
		if !admission.HasUnattendedSquad(tx, job.Name) {
			state.LastEnded = tx.Now
		}
		switch {
		case wentWrong:
			state.Failures++
			isPaused := pauseIfFailing(tx, &state, failedRun)
			isNews = noteCause(tx, &state, failedRun) && !ownerKnows && !isPaused
		case last.Status == core.RunDone:
			isNews = endStreak(tx, &state, last)
			markBriefed(tx, &state, last.Squad)
		}
		tx.JobStates().Put(state)
		if wentWrong || last.Status == core.RunMissed {
			memory.NoteFailure(tx, failedRun)
		}
	}

	wantsNews := job.Notify == core.NotifyOnFailure && isNews
	wantsEveryResult := job.Notify == core.NotifyAlways && (last.Status != core.RunSkipped || wentWrong)
	unanswered := answerOwner(tx, job, last)
	if last.Attended || !last.Origin.IsZero() || unanswered || wantsNews || wantsEveryResult {
		postResult(tx, last, left)
	}
}

// postResult gives the change a card of its own if the run has too much to say for both to fit in one message.
func postResult(tx *txn.Tx, last core.Run, left core.ChangeID) {
	if left == 0 || literal.Length(last.Summary) <= view.MaxSharedSummary {
		tx.PostAbout(last, core.Notice{Kind: core.ResultNotice, Change: left})
		return
	}
	tx.PostAbout(last, core.Notice{Kind: core.ResultNotice})
	last.ID = 0
	tx.PostAbout(last, core.Notice{Kind: core.ResultNotice, Change: left})
}

// findFailure reports whether a squad failed, and gives the run to show for it. If the last run is a resumption
// that was skipped, that is the run that needed resuming. A team that had to skip a step has failed too.
func findFailure(tx *txn.Tx, last core.Run) (core.Run, bool) {
	for _, run := range memory.WithPredecessors(tx, last) {
		if !run.IsSkippedResumption() {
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
