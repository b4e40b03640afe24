package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxProviderRetries bounds the tries after failures on the provider's side. An owner who is waiting for an answer gets
// only attendedRetries.
const (
	maxProviderRetries = 20
	attendedRetries    = 3
)

var (
	// providerDelays are the waits after failures on the provider's side. The last is repeated.
	providerDelays = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute}
	// retryBackoff is for a job's retry key.
	retryBackoff = core.Backoff{First: 30 * time.Second, Longest: 30 * time.Minute}
)

// afterFailure gives the run that tries again after one that failed, if there is to be one.
func afterFailure(tx *txn.Tx, job *core.Job, run core.Run, ending core.Ending) (next core.Run, found bool) {
	switch {
	case needsNewConversation(tx, job, run, ending):
		return inNewConversation(continuation(tx, run, core.ByRenewal)), true
	case ending.Failure == core.FailedProvider:
		next, found = afterProviderFailure(tx, run, ending)
	case isWorthRetrying(run, ending) && triesOf(tx, run, core.ByFailure) < job.Retry:
		next, found = continuation(tx, run, core.ByFailure), true
		next.NotBefore = tx.Now.Add(retryBackoff.After(triesOf(tx, run, core.ByFailure) + 1))
		next.Reason = core.Say("wait.after_failure").WithTime("Until", next.NotBefore)
		next.Params.RunsCondition = runsCondition(run) && !ending.PassedCondition
	}
	if !found {
		return next, false
	}
	next.Params.FirstCommand += ending.CommandsDone
	if !hasHistory(tx, job, run) {
		next.Session = ""
	}
	// An agent that has acted, and has no conversation to say so, might do the same again.
	wouldRepeat := run.Acted && next.Session == "" && !ending.RanCommands
	return next, !wouldRepeat && (next.NotAfter.IsZero() || next.NotBefore.Before(next.NotAfter))
}

func afterProviderFailure(tx *txn.Tx, run core.Run, ending core.Ending) (core.Run, bool) {
	next, most := continuation(tx, run, core.ByRetry), maxProviderRetries
	if run.Attended {
		most = attendedRetries
	}
	if ending.Acted {
		// The provider was back for a while, so the waits begin again.
		next.Retries = 0
	}
	next.NotBefore = tx.Now.Add(providerDelays[min(next.Retries, len(providerDelays)-1)])
	next.Reason = core.Say("wait.retry").WithTime("Until", next.NotBefore)
	next.Retries++
	return next, triesOf(tx, run, core.ByRetry) < most
}

// isWorthRetrying leaves out what only the owner can put right, what they refused, and what has turns of its own.
func isWorthRetrying(run core.Run, ending core.Ending) bool {
	mayPass := ending.Failure == core.FailedOther && !ending.Breach && !run.OverAllowance
	return mayPass && !run.Attended && run.Parent == 0
}

// triesOf counts the runs of a cause that led to this one, itself included, since the owner last continued the work.
func triesOf(tx *txn.Tx, run core.Run, cause core.Cause) (count int) {
	for _, before := range memory.WithPredecessors(tx, run) {
		if before.Cause.IsOwnersContinuation() {
			break
		}
		if before.Cause == cause {
			count++
		}
	}
	return count
}

// needsNewConversation reports whether unattended work is to go on in a new conversation, which it does once. That is
// when the model refuses the old one, or when a resident's turns keep failing before the model has done anything.
func needsNewConversation(tx *txn.Tx, job *core.Job, run core.Run, ending core.Ending) bool {
	const failedTurns = 2
	isStuck := ending.Failure == core.FailedOther && isResident(job, run) && run.Session != "" &&
		!modelWorked(ending) && tx.JobState(job.Name).Failures >= failedTurns
	return (ending.Failure == core.FailedConversation || isStuck) && !run.Attended &&
		hasHistory(tx, job, run) && triesOf(tx, run, core.ByRenewal) == 0
}

// hasHistory reports whether a run's conversation holds more than its prompt.
func hasHistory(tx *txn.Tx, job *core.Job, run core.Run) bool {
	for _, try := range memory.WithPredecessors(tx, run) {
		switch {
		case try.Acted || !try.Cost.IsZero():
			return true
		case try.Cause == core.ByFallback || try.Cause == core.ByRenewal:
			return false
		case try.Cause != core.ByRetry && try.Cause != core.ByFailure:
			return try.Continues != 0 || try.Cause == core.ByReply || isResident(job, try)
		}
	}
	return false
}
