package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Requeue takes back a run that was sent to a worker which never started it. The run goes through admission
// again, and so moves to another machine, waits for this one, or is missed. A child, whose parent is waiting for
// it, and a run that is being stopped end instead. A run that is no longer live is left alone.
func Requeue(tx *txn.Tx, id core.RunID) {
	run, _ := tx.Runs().Get(id)
	switch {
	case !run.Status.IsLive():
	case run.Parent != 0 || !run.Stopping.IsZero():
		End(tx, run, core.Ending{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", run.Host)})
	default:
		run.Status, run.Started, run.Allowance = core.RunQueued, time.Time{}, 0
		// The time on the way was no setup.
		run.Time.Stage = core.PhaseQueued
		run.Time = run.TimeAt(tx.Now)
		run.Time.Spent.Queued, run.Time.Spent.Setup = run.Time.Spent.Queued+run.Time.Spent.Setup, 0
		tx.SaveRun(run)
	}
}

// FailUnsent fails a run whose start order could not be sent to its worker. A run that is no longer live is left
// alone.
func FailUnsent(tx *txn.Tx, id core.RunID, reason core.Phrase) {
	if run, _ := tx.Runs().Get(id); run.Status.IsLive() {
		End(tx, run, core.Ending{Status: core.RunFailed, Reason: reason})
	}
}
