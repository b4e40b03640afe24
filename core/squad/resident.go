package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

// longestRest bounds the wait after a turn that could not take its mail.
const longestRest = time.Hour

// WakeResidents queues a turn for each resident agent that has mail and is free to work. It returns
// when one that is resting next is.
func WakeResidents(tx *txn.Tx) (next time.Time) {
	woken := 0
	for queue := range tx.MailQueues().All() {
		job, isJob := tx.Config.Job(queue.Name)
		if !isJob || !job.Resident || checkMayBegin(tx, job) != nil || admission.HasActiveSquad(tx, job.Name) {
			continue
		}
		state := tx.JobState(job.Name)
		free := tx.Now
		if state.BackoffUntil.After(free) {
			free = state.BackoffUntil
		}
		if free = mailbox.NextWorkingTime(job, free); free.After(tx.Now) {
			next = core.Earliest(next, free)
			continue
		}
		Begin(tx, Trigger{Cause: core.ByMail, Job: job})
		if woken++; woken == BatchSize {
			return tx.Now
		}
	}
	return next
}

func brokeOff(run core.Run) bool {
	return run.Status == core.RunFailed || run.Status == core.RunStopped
}

// hasHadItsMail reports whether the letters that a run was handed can leave their queue. A run that
// the model worked on and that failed takes them too, or they would make it fail for ever.
func hasHadItsMail(run core.Run, ending core.Ending) bool {
	turnedAway := slices.Contains([]core.FailureKind{core.FailedProvider, core.FailedLogin, core.FailedCredit}, ending.Failure)
	return run.Status == core.RunDone || brokeOff(run) && (ending.Acted || !ending.Cost.IsZero() && !turnedAway)
}

// endTurn keeps a resident's conversation. The agent rests for longer after each turn that left
// its mail in the queue.
func endTurn(tx *txn.Tx, job *core.Job, run core.Run, ending core.Ending) {
	state := tx.JobState(job.Name)
	if run.Agent == job.Steps[0].Agent && run.Session != "" {
		state.Session, state.Host = run.Session, run.Host
	}
	switch {
	case hasHadItsMail(run, ending):
	case ending.Failure == core.FailedSession:
		state.Session = ""
	case brokeOff(run):
		state.BackoffUntil = tx.Now.Add(core.Backoff{First: time.Minute, Longest: longestRest}.After(state.Failures + 1))
	case run.Status == core.RunSkipped && admission.IsBudgetSpent(tx):
		state.BackoffUntil = core.TimeOfDay(0).Next(tx.Now)
	case run.Status == core.RunMissed:
		state.BackoffUntil = tx.Now.Add(longestRest)
	}
	tx.JobStates().Put(state)
}
