package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/txn"
)

// Stop ends a queued run at once. A live one has its cards closed and is told to stop, with
// everything under it; it ends when its runner says that its processes are gone.
func Stop(tx *txn.Tx, run core.Run, reason core.Phrase) {
	run, _ = tx.Runs().Get(run.ID)
	if run.Status.HasEnded() || !run.Stopping.IsZero() {
		return
	}
	run.Stopping = reason
	if run.Status == core.RunQueued {
		End(tx, run, core.Ending{Status: core.RunStopped, Reason: reason})
		return
	}
	tx.Order(run, core.Order{Stop: &reason})
	tx.SaveRun(run)
	approval.Withdraw(tx, run.ID, 0)
	stopChildren(tx, run, reason)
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
