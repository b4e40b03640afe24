package squad

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// noteProfile records a usage limit, a lost login or empty credit on the run's profile, since it affects other runs
// on that profile, and tells the owner once. It reports whether that alert already explains the ending.
func noteProfile(tx *txn.Tx, run core.Run, ending core.Ending) bool {
	state := tx.ProfileState(run.Agent, run.Host)
	switch {
	case ending.Status == core.RunLimited:
		noteLimit(tx, state, run, ending)
		return true
	case ending.Failure == core.FailedLogin || ending.Failure == core.FailedCredit:
		if state.Trouble != ending.Failure {
			tx.Trouble(core.ProfileTrouble(run.Agent, ending.Failure))
		}
		state.Trouble, state.Refused = ending.Failure, tx.Now
		tx.ProfileStates().Put(state)
		return true
	case run.Status == core.RunDone && (state.Trouble != "" || len(state.ModelLimits) > 0):
		noteSuccess(tx, state, run)
	}
	return false
}

// ProfileTroubles names the profiles that have lost their login or have no credit, until one of their runs succeeds.
// It leaves out a profile that no job uses on that machine, since no such run may ever come.
func ProfileTroubles(tx *txn.Tx) (troubles []core.Phrase) {
	named := map[string]bool{}
	for state := range tx.ProfileStates().All() {
		if !state.Refuses() {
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

// alertProfileRemoved tells the owner, once a day for each profile, that work waits for one that has left the config.
func alertProfileRemoved(tx *txn.Tx, run core.Run) {
	state, today := tx.ProfileState(run.Agent, ""), core.DayOf(tx.Now)
	if state.RemovalTold != today {
		state.RemovalTold = today
		tx.ProfileStates().Put(state)
		tx.Trouble(core.Say("alert.profile_removed").With("Agent", run.Agent).With("Job", run.Job))
	}
}
