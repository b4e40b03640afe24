package squad

import (
	"cmp"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/gate"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/scene"
)

// overAllowance stops a parent whose children have used part of what it was given.
var overAllowance = core.Say("fail.allowance")

// NoteProgress records where a live run stands.
func NoteProgress(s *scene.Scene, run core.Run, progress core.Progress) {
	run.Session = cmp.Or(progress.Session, run.Session)
	run.Activity = cmp.Or(progress.Activity, run.Activity)
	if !progress.Cost.IsZero() {
		run.Cost = progress.Cost
	}
	s.SaveRun(run)
	if run.Allowance > 0 && run.Cost.Dollars > run.Allowance && len(children(s, run)) > 0 {
		Stop(s, run, overAllowance)
	}
}

// Interrupt ends a live run whose runner is gone. It is charged what it was last known to have spent.
func Interrupt(s *scene.Scene, run core.Run, reason core.Phrase) {
	run.Cost.Estimated = run.Cost.Dollars > 0
	End(s, run, core.Ending{Status: core.RunInterrupted, Reason: reason, Cost: run.Cost, Acted: true})
}

// End records how a run ended, closes what it left open, and queues whatever follows it.
func End(s *scene.Scene, run core.Run, ending core.Ending) {
	if run.Status.IsLive() {
		approval.Withdraw(s, run.ID, 0)
		stopChildren(s, run, core.Say("stop.parent_ended"))
		run, _ = s.Runs().Get(run.ID)
		moveAllowance(s, run.Parent, run.Allowance-ending.Cost.Dollars)
	}
	run = withEnding(s, run, ending)
	s.SaveRun(run)
	s.Log(core.Event{Kind: core.RunEnded, Job: run.Job, Run: run.ID})
	if !run.Cost.IsZero() {
		s.Charge(core.LedgerEntry{At: s.Now, Job: run.Job, Run: run.ID, Cost: run.Cost})
	}
	ownerKnows := noteProfile(s, run, ending)

	job, err := jobOf(s, run)
	if err != nil {
		AnswerAwaits(s, run.Parent)
		return
	}
	if ending.Notes != nil {
		if err := memory.SaveNotes(s, run, *ending.Notes); err != nil {
			slog.Warn("notes file not read", "run", run.ID, "error", err)
		}
	}
	if isResident(job, run) {
		endTurn(s, job, run, ending)
	}
	if hasHadItsMail(run, ending) {
		mailbox.Take(s, job.Name, run.Errand.Mail)
	}
	if !follow(s, job, run, ending) && run.Parent == 0 {
		settle(s, job, run, ownerKnows)
	}
	if ending.Breach {
		s.PostAbout(run, core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent,
			Text: core.Say("alert.breach").With("Job", run.Job).WithPhrase("Reason", run.Reason)})
	}
	AnswerAwaits(s, run.Parent)
}

func withEnding(s *scene.Scene, run core.Run, ending core.Ending) core.Run {
	run.Status, run.Reason, run.Ended = ending.Status, ending.Reason, s.Now
	run.Summary, run.Cost, run.Git = ending.Summary, ending.Cost, ending.Git
	run.Session = cmp.Or(ending.Session, run.Session)
	run.Activity, run.Awaits = "", nil
	switch {
	case run.Stopping.IsZero() || run.Status == core.RunDone:
	case run.Stopping.Is(overAllowance):
		run.Status, run.Reason = core.RunFailed, run.Stopping
	default:
		run.Status, run.Reason = core.RunStopped, run.Stopping
	}
	return run
}

// settle is the end of a squad: the job remembers it, and the owner is told if they should be.
func settle(s *scene.Scene, job *core.Job, last core.Run, ownerKnows bool) {
	state := s.JobState(job.Name)
	culprit, wentWrong := whatWentWrong(s, last)
	if !last.Attended {
		if !gate.IsAtWork(s, job.Name) {
			state.Settled = s.Now
		}
		switch {
		case wentWrong:
			state.Failures++
		case last.Status == core.RunDone:
			state.Failures = 0
			noteWhatWasSeen(s, &state, last.Squad)
		}
		s.JobStates().Put(state)
		if wentWrong || last.Status == core.RunMissed {
			memory.NoteFailure(s, culprit)
		}
	}

	beginsStreak := job.Notify == core.NotifyOnFailure && wentWrong && state.Failures == 1 && !ownerKnows
	worked := job.Notify == core.NotifyAlways && (last.Status != core.RunSkipped || wentWrong)
	if last.Attended || !last.Origin.IsZero() || beginsStreak || worked {
		s.PostAbout(last, core.Notice{Kind: core.ResultNotice})
	}
}

// whatWentWrong looks past a resumption that was skipped, to the run that needed it. A team that
// had to skip a step has not done its work either.
func whatWentWrong(s *scene.Scene, last core.Run) (core.Run, bool) {
	for _, run := range memory.Lineage(s, last) {
		if run.Status != core.RunSkipped || run.Continues == 0 {
			return run, run.Status == core.RunFailed || run.Status == core.RunInterrupted || run.IsSkippedStep()
		}
	}
	return last, false
}

// noteWhatWasSeen has the job's next brief begin where this squad's did. A follow-up has a task of
// its own, so it leaves the news for the job's next proper run.
func noteWhatWasSeen(s *scene.Scene, state *core.JobState, squad core.RunID) {
	first, _ := s.Runs().Get(squad)
	if first.Cause == core.ByFollowUp || first.Started.Before(state.Briefed) {
		return
	}
	state.Briefed = first.Started
	for run := range s.Runs().In(core.RunsOfSquad(squad)) {
		if run.Git != nil {
			state.Commit = cmp.Or(run.Git.Head, state.Commit)
			return
		}
	}
}

// KeepLateEnding adds a worker's results to a run that was given up while the link was down. What
// already followed from the interruption stands.
func KeepLateEnding(s *scene.Scene, run core.Run, ending core.Ending) {
	if run.Started.IsZero() || run.Host == "" {
		return
	}
	if uncharged := ending.Cost.Dollars - run.Cost.Dollars; uncharged > 0 {
		s.Charge(core.LedgerEntry{At: s.Now, Job: run.Job, Run: run.ID, Cost: core.Cost{Dollars: uncharged}})
		run.Cost = ending.Cost
	}
	run.Summary, run.Git = cmp.Or(ending.Summary, run.Summary), cmp.Or(ending.Git, run.Git)
	s.SaveRun(run)
}
