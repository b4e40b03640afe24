package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/txn"
)

// Stop ends a queued run at once. A live one has its cards closed and is told to stop, with
// everything under it; it ends when its runner says that its processes are gone. What does not fit in the
// transaction is left for FinishLeftovers.
func Stop(tx *txn.Tx, run core.Run, reason core.Phrase) {
	run, _ = tx.Runs().Get(run.ID)
	if run.Status.HasEnded() || !run.Stopping.IsZero() {
		return
	}
	// A live run that leads its squad is never left for later, or it could end and be followed meanwhile.
	if tx.IsFull() && (run.Parent != 0 || run.Status == core.RunQueued) {
		leave(tx, leftover{Run: run.ID, Kind: toStop, Reason: reason})
		return
	}
	run.Stopping = reason
	if run.Status == core.RunQueued {
		End(tx, run, core.Ending{Status: core.RunStopped, Reason: reason})
		return
	}
	tx.Order(run, core.Order{Stop: &reason})
	tx.SaveRun(run)
	closeRequests(tx, run)
	stopChildren(tx, run, reason)
}

// displace stops an attended squad whose requests have had no answer, since a job needs its place. The requests
// expire, so "Allow and continue" can take the conversation up again. Refusing them would not be enough: the agent
// could go on, or ask again.
func displace(tx *txn.Tx, squad core.RunID, neededBy string) {
	for run := range tx.Runs().In(core.RunsOfSquad(squad)) {
		if run.Parent == 0 && isWorking(run) {
			run.NeededBy = neededBy
			tx.Runs().Put(run)
			Stop(tx, run, core.Say("stop.displaced").With("Job", neededBy))
		}
	}
}

// closeRequests closes the open requests of a run that has ended or is being stopped.
func closeRequests(tx *txn.Tx, run core.Run) {
	leader := run
	if ancestors := Ancestors(tx, run); len(ancestors) > 0 {
		leader = ancestors[len(ancestors)-1]
	}
	if !approval.CloseAll(tx, run.ID, leader.NeededBy) {
		leave(tx, leftover{Run: run.ID, Kind: toCloseRequests})
	}
}

func stopChildren(tx *txn.Tx, parent core.Run, reason core.Phrase) {
	for _, child := range children(tx, parent) {
		Stop(tx, child, reason)
	}
}

// Unfinished lists what stopping a run must end. A run that leads its squad stands for all of it,
// later steps and resumptions included.
func Unfinished(tx *txn.Tx, run core.Run) (unfinished []core.Run) {
	run = latest(tx, run)
	for other := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		isUnder := run.Parent == 0 || other.ID == run.ID || isAncestor(tx, run, other)
		if isUnder && !other.Status.HasEnded() {
			unfinished = append(unfinished, other)
		}
	}
	return unfinished
}
