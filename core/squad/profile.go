package squad

import (
	"cmp"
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

// noteProfile records a usage limit, a lost login or empty credit on the run's profile, since it affects every run
// on that profile, and tells the owner once. It reports whether that alert already explains the ending.
func noteProfile(tx *txn.Tx, run core.Run, ending core.Ending) bool {
	state := tx.ProfileState(run.Agent, run.Host)
	isNew := state.Trouble != ending.Failure
	switch {
	case ending.Status == core.RunLimited:
		lasts := ending.ResetsAt.Add(resetMargin).Sub(tx.Now)
		wasOver, hasEnd := !tx.Now.Before(state.LimitedUntil), lasts > 0 && lasts <= longestLimit
		// A limit with no known end is tried again and again, and is still the same limit.
		isNew = state.Trouble != core.FailedUsageLimit || wasOver && hasEnd
		state.Trouble = core.FailedUsageLimit
		if hasEnd {
			state.LimitedUntil = ending.ResetsAt.Add(resetMargin)
		} else if wasOver {
			state.LimitedUntil = tx.Now.Add(unknownReset)
		}
		tx.ProfileStates().Put(state)
		if isNew {
			tx.Alert(limitAlert(tx, run, state.LimitedUntil))
		}
		return true
	case ending.Failure == core.FailedLogin || ending.Failure == core.FailedCredit:
		state.Trouble = ending.Failure
		tx.ProfileStates().Put(state)
		if isNew {
			tx.Trouble(core.ProfileTrouble(run.Agent, ending.Failure))
		}
		return true
	case run.Status == core.RunDone && state.Trouble != "" && !tx.Now.Before(state.LimitedUntil):
		state.Trouble = ""
		tx.ProfileStates().Put(state)
	}
	return false
}

// ProfileTroubles names the profiles that have lost their login or have no credit, until one of their runs succeeds.
// It leaves out a profile that no job uses on that machine, since no such run may ever come.
func ProfileTroubles(tx *txn.Tx) (troubles []core.Phrase) {
	named := map[string]bool{}
	for state := range tx.ProfileStates().All() {
		if state.Trouble != core.FailedLogin && state.Trouble != core.FailedCredit {
			continue
		}
		trouble := core.ProfileTrouble(state.Agent, state.Trouble)
		if !named[trouble.Cause()] && isProfileInUse(tx, state) {
			named[trouble.Cause()], troubles = true, append(troubles, trouble)
		}
	}
	return troubles
}

func isProfileInUse(tx *txn.Tx, state core.ProfileState) bool {
	return slices.ContainsFunc(tx.Config.Jobs, func(job *core.Job) bool {
		runsThere := len(job.Hosts) == 0 && state.Host == "" ||
			slices.Contains(job.Hosts, cmp.Or(state.Host, tx.Config.Host))
		usesIt := func(step core.Step) bool { return step.Agent == state.Agent }
		return runsThere && slices.ContainsFunc(job.Steps, usesIt)
	})
}

func limitAlert(tx *txn.Tx, run core.Run, until time.Time) core.Phrase {
	alert := core.Say("alert.limit")
	if moved, found := admission.Fallback(tx, run); found {
		alert = core.Say("alert.limit_fallback").With("Fallback", moved.Agent)
	}
	return alert.With("Agent", run.Agent).WithTime("Until", until)
}

// alertProfileRemoved tells the owner, once a day for each profile, that work waits for one that has left the config.
func alertProfileRemoved(tx *txn.Tx, run core.Run) {
	state, today := tx.ProfileState(run.Agent, ""), core.DayOf(tx.Now)
	if state.RemovalTold != today {
		state.RemovalTold = today
		tx.ProfileStates().Put(state)
		tx.Trouble(core.Say("alert.profile_removed").With("Agent", run.Agent).With("Job", run.Job))
	}
}
