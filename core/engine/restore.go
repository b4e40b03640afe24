package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// FinishRestore does nothing unless the store has just been restored. It then stops the runs and the landings that were
// unfinished in the backup, since they may have done their work after it was taken, and tells the owner what the
// restore lost. Call it before Recover, which would resume them.
func (e *Engine) FinishRestore() error {
	generation, err := core.Read(e.parts.Store, func(tx *core.Tx) core.Generation { return tx.Generation().Get() })
	if err != nil || len(generation.Untold) == 0 {
		return err
	}
	unfinished, err := core.Read(e.parts.Store, func(tx *core.Tx) []core.Run {
		runs := slices.AppendSeq(slices.Collect(tx.Runs().In(core.LiveRuns)), tx.Runs().In(core.QueuedRuns))
		return slices.DeleteFunc(runs, func(run core.Run) bool { return run.IsForLater(generation.Restored) })
	})
	if err != nil {
		return err
	}
	stop := func(tx *txn.Tx, run core.Run) { squad.Stop(tx, run, core.Say("stop.restored")) }
	if err := forEach(e, unfinished, squad.BatchSize, stop); err != nil {
		return err
	}
	if err := e.failRestoredActions(); err != nil {
		return err
	}
	return e.commit(func(tx *txn.Tx) error {
		for _, consequence := range generation.Untold {
			tx.Trouble(consequence.Blaming(core.StorePart))
		}
		generation.Untold = nil
		tx.Generation().Put(generation)
		return nil
	})
}
