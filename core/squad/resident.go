package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

// longestBackoff bounds the wait after a run that could not process its mail.
const longestBackoff = time.Hour

// WakeResidents queues a run for each resident agent that has mail and may work.
var WakeResidents = mailbox.SweepQueues(nextTurn, func(tx *txn.Tx, queue core.MailQueue) {
	job, _ := tx.Config.Job(queue.Name)
	Begin(tx, Trigger{Cause: core.ByMail, Job: job})
})

// nextTurn is when a resident may begin on the mail in its queue: after its back-off, and within its hours. It is
// zero if the queue is not a resident's, or if something other than time is in the way.
func nextTurn(tx *txn.Tx, queue core.MailQueue) time.Time {
	job, isJob := tx.Config.Job(queue.Name)
	if !isJob || !job.Resident || queue.Readable() == 0 ||
		checkMayBegin(tx, job) != nil || admission.HasUnattendedSquad(tx, job.Name) {
		return time.Time{}
	}
	earliest := tx.Now
	if until := tx.JobState(job.Name).BackoffUntil; until.After(earliest) {
		earliest = until
	}
	return mailbox.NextWorkingTime(job, earliest)
}

func failedOrStopped(run core.Run) bool {
	return run.Status == core.RunFailed || run.Status == core.RunStopped
}

// consumedMail reports whether the messages that a run was given can leave their queue. They also leave it when the
// model worked on them and the run failed, since they would otherwise make every later run fail too.
func consumedMail(run core.Run, ending core.Ending) bool {
	return run.Status == core.RunDone || failedOrStopped(run) && modelWorked(ending)
}

func modelWorked(ending core.Ending) bool {
	providerFailures := []core.FailureKind{
		core.FailedProvider, core.FailedLogin, core.FailedCredit, core.FailedConversation,
	}
	return ending.Acted || !ending.Cost.IsZero() && !slices.Contains(providerFailures, ending.Failure)
}

// ResetConversation has a resident begin a new conversation at its next turn. A turn that is under way ends in the old.
func ResetConversation(tx *txn.Tx, job *core.Job) error {
	if !job.Resident {
		return core.Say("error.not_resident").With("Job", job.Name)
	}
	state := tx.JobState(job.Name)
	state.Session, state.BackoffUntil = "", time.Time{}
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		if isResident(job, run) && (run.Status.IsLive() || !run.BeginsSquad()) {
			state.ResetDuring = run.Squad
		}
	}
	tx.JobStates().Put(state)
	return nil
}

// updateResident saves a resident's session after one of its runs. If the run left its mail in the queue, it sets a
// back-off, so that the same mail does not start another run at once.
func updateResident(tx *txn.Tx, job *core.Job, run core.Run, ending core.Ending) {
	state := tx.JobState(job.Name)
	hadSession := state.Session != ""
	first, _ := tx.Runs().Get(run.Squad)
	// If a new conversation fails as the old one did, the old one was not the cause, and is kept.
	isNoBetter := run.Cause == core.ByRenewal && !consumedMail(run, ending)
	if run.Agent == job.Steps[0].Agent && run.Session != "" && !isNoBetter && run.Squad != state.ResetDuring {
		state.Session, state.Host = run.Session, run.Host
	}
	if ending.Failure == core.FailedConversation || ending.Failure == core.FailedSession && !consumedMail(run, ending) {
		state.Session = ""
	}
	switch {
	case consumedMail(run, ending), ending.Failure == core.FailedConversation,
		ending.Failure == core.FailedSession && hadSession:
	case !first.Cause.Rules().TakesMail:
		// A slot that is missed, or whose run fails, says nothing about the mail.
	case failedOrStopped(run):
		backoff := core.Backoff{First: time.Minute, Longest: longestBackoff}
		state.BackoffUntil = tx.Now.Add(backoff.After(state.Failures + 1))
	case run.Status == core.RunSkipped && ending.Failure == core.FailedBudget:
		state.BackoffUntil = core.TimeOfDay(0).Next(tx.Now)
	case run.Status == core.RunMissed, run.Status == core.RunSkipped && !admission.IsPaused(tx, run):
		state.BackoffUntil = tx.Now.Add(longestBackoff)
	}
	tx.JobStates().Put(state)
}

// answerOwner sends a resident's last message to the owner, if the squad took the owner's mail and did not answer it
// by mail. It reports whether the owner is left with no answer, and so needs the squad's result instead.
func answerOwner(tx *txn.Tx, job *core.Job, last core.Run) (unanswered bool) {
	if !isResident(job, last) {
		return false
	}
	question, isOpen := mailbox.OpenQuestion(tx, last)
	if isOpen && last.Status == core.RunDone && last.Summary != "" {
		mailbox.Answer(tx, job.Name, question, last.Summary)
		return false
	}
	return isOpen && question.From == core.OwnerMailbox && last.Status != core.RunStopped
}
