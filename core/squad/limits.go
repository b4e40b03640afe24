package squad

import (
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// unknownReset is how long to wait at a usage limit that gave no time for its end.
	unknownReset = 30 * time.Minute
	// longestLimit is the furthest reset that is believed.
	longestLimit = 32 * 24 * time.Hour
	// resetMargin allows for a provider's clock that is behind ours.
	resetMargin = 5 * time.Second
)

// noteLimit records the usage limit that a run has met. The owner is told if it is new, or if they had the run
// tried in spite of it.
func noteLimit(tx *txn.Tx, state core.ProfileState, run core.Run, ending core.Ending) {
	limit, wasKnown := state.UsageLimit, state.Trouble == core.FailedUsageLimit
	if ending.LimitsModel {
		limit, wasKnown = state.ModelLimits[run.Model]
	}
	reset := ending.ResetsAt.Add(resetMargin)
	wasOver, hasEnd := !tx.Now.Before(limit.Until), reset.After(tx.Now) && reset.Sub(tx.Now) <= longestLimit
	// A limit with no known end is tried again and again, and is still the same limit.
	isNew := !wasKnown || wasOver && hasEnd
	wasTriedAnyway := run.Cause.IsOwnersOrder() && run.Started.After(limit.Seen)
	if limit.Seen = tx.Now; hasEnd {
		limit.Until = reset
	} else if wasOver {
		limit.Until = tx.Now.Add(unknownReset)
	}
	if ending.LimitsModel {
		limits := map[string]core.UsageLimit{}
		for model, other := range state.ModelLimits {
			if other.Until.After(tx.Now) {
				// Jobs may have several names for one model, and each of those meets the limit for itself.
				limits[model], isNew = other, isNew && !other.Until.Equal(limit.Until)
			}
		}
		limits[run.Model], state.ModelLimits = limit, limits
	} else {
		state.UsageLimit, state.Trouble = limit, core.FailedUsageLimit
	}
	tx.ProfileStates().Put(state)
	if isNew || wasTriedAnyway {
		tx.Alert(limitAlert(tx, run, ending.LimitsModel, limit.Until), core.Press{Verb: core.PressTryAgain})
	}
}

func limitAlert(tx *txn.Tx, run core.Run, limitsModel bool, until time.Time) core.Phrase {
	alert := core.Say("alert.limit")
	if moved, found := admission.Fallback(tx, run); found {
		alert = core.Say("alert.limit_fallback").With("Fallback", moved.Agent)
	}
	if limitsModel {
		alert = alert.WithPhrase("Agent", core.ModelName(run.Agent, run.Model)).WithTime("Until", until)
		return core.Say("alert.limit_of_model").WithPhrase("Alert", alert)
	}
	return alert.With("Agent", run.Agent).WithTime("Until", until)
}

// noteSuccess forgets what a run that ended well has shown to be over. One that began before a limit was met shows
// nothing about that limit.
func noteSuccess(tx *txn.Tx, state core.ProfileState, run core.Run) {
	isOver := func(limit core.UsageLimit) bool {
		return !tx.Now.Before(limit.Until) || run.Started.After(limit.Seen)
	}
	if isOver(state.ModelLimits[run.Model]) {
		delete(state.ModelLimits, run.Model)
	}
	if isOver(state.UsageLimit) {
		state.UsageLimit, state.Trouble = core.UsageLimit{}, ""
	}
	tx.ProfileStates().Put(state)
}

// LiftLimits has the runs that wait for a usage limit try again: those on the profiles of a job, or on all if job is
// nil. It reports whether there was such a limit.
func LiftLimits(tx *txn.Tx, job *core.Job) (lifted bool) {
	holds := func(limit core.UsageLimit) bool { return tx.Now.Before(limit.Until) }
	for state := range tx.ProfileStates().All() {
		usesIt := func(step core.Step) bool { return step.Agent == state.Agent }
		limits := append(slices.Collect(maps.Values(state.ModelLimits)), state.UsageLimit)
		if slices.ContainsFunc(limits, holds) && (job == nil || slices.ContainsFunc(job.Steps, usesIt)) {
			liftLimitsOf(tx, state)
			lifted = true
		}
	}
	return lifted
}

// liftLimitsOf also forgets that the owner was told, so that they hear of a limit which turns out to hold still.
func liftLimitsOf(tx *txn.Tx, state core.ProfileState) {
	state.UsageLimit, state.ModelLimits = core.UsageLimit{}, nil
	if state.Trouble == core.FailedUsageLimit {
		state.Trouble = ""
	}
	tx.ProfileStates().Put(state)
}

// ContinueLimited resumes each job's last run if it was left at a usage limit which outlasts its window, and which
// still holds. It reports whether there was one.
func ContinueLimited(tx *txn.Tx, by core.Actor) (continued bool) {
	for _, job := range tx.Config.Jobs {
		run := lastUnattendedRun(tx, job)
		if run.Status == core.RunLimited && tx.Now.Before(admission.LimitOn(tx, run).Until) {
			// A run that cannot be continued, as that of a paused job, stays as it is.
			_, err := Continue(tx, by, run)
			continued = continued || err == nil
		}
	}
	return continued
}

// lastUnattendedRun leaves out children, and runs that never started. It is zero if there is none.
func lastUnattendedRun(tx *txn.Tx, job *core.Job) core.Run {
	for run := range tx.Runs().NewestIn(core.RunsOfJob(job.Name)) {
		if run.Parent == 0 && !run.Attended && !run.Started.IsZero() {
			return run
		}
	}
	return core.Run{}
}
