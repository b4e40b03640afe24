package engine

import (
	"iter"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// Recover records as interrupted the runs that were live on this machine when the last daemon
// ended, and closes their cards. What was being landed is ordered again. Call it once, before any chat input is acted
// on.
func (e *Engine) Recover() error {
	e.recovered = e.parts.Clock.Now()
	if err := e.ResendChangeOrders(""); err != nil {
		return err
	}
	return e.interrupt(core.Say("fail.crash"), true, func(tx *txn.Tx, run core.Run) bool {
		if run.Host == "" {
			return !change.IsLanding(tx.Tx, run)
		}
		return e.parts.Workers == nil
	})
}

// Abandon records as interrupted the live runs of a worker that will not finish them.
func (e *Engine) Abandon(host string, reason core.Phrase, lost func(core.RunID) bool) error {
	return e.interrupt(reason, false, func(_ *txn.Tx, run core.Run) bool { return run.Host == host && lost(run.ID) })
}

func (e *Engine) interrupt(reason core.Phrase, endUnknown bool, matches func(*txn.Tx, core.Run) bool) error {
	// Newest first, so that a child is recorded as interrupted before the end of its parent would stop it.
	if err := inBatches(e, func(tx *txn.Tx) iter.Seq[core.Run] {
		return runsWhere(func(run core.Run) bool { return matches(tx, run) }, tx.Runs().NewestIn(core.LiveRuns))
	}, func(tx *txn.Tx, listed core.Run) {
		if run, _ := tx.Runs().Get(listed.ID); run.Status.IsLive() {
			squad.Interrupt(tx, run, reason, endUnknown)
			tx.OnCommit(func() { e.runners.noteEnded(run.ID) })
		}
	}); err != nil {
		return err
	}
	return e.finishLeftovers()
}
