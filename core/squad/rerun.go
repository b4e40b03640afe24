package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// CanRerun reports whether a team ended badly at this run, after its first step, and can go on from there: the job has
// not started afresh since, and the earlier steps' work is still in the squad's change, if they left any.
func CanRerun(tx *core.Tx, run core.Run) bool {
	endedBadly := run.Status.HasEnded() && run.Status != core.RunDone && run.Failure != core.FailedVerify
	if !endedBadly || run.Step == 0 || run.Steps == 0 || run.Parent != 0 || run.ContinuedBy != 0 {
		return false
	}
	left, hasChange := tx.ChangeOf(run)
	return (!hasChange || left.Status == core.ChangeWaiting) && !wasReplaced(tx, run)
}

// Rerun does the step at which a team failed again, from its start and in a new conversation. The later steps follow.
func Rerun(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	run = latest(tx, run)
	if !CanRerun(tx.Tx, run) {
		return core.Run{}, core.Say("change.cannot_rerun").With("Run", run.ID.String()).With("Job", run.Job)
	}
	next, err := byOwner(tx, by, run)
	if err != nil {
		return core.Run{}, err
	}
	next.Cause, next.Params.FirstCommand = core.ByRerun, 0
	return link(tx, run, inNewConversation(next)), nil
}
