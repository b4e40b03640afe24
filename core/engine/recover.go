package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// Recover records as interrupted the runs that were live on this machine when the last daemon
// ended, and closes their cards. Call it once, before any chat input is acted on.
func (e *Engine) Recover() error {
	return e.interrupt(core.Say("fail.crash"), true, func(run core.Run) bool {
		return run.Host == "" || e.parts.Workers == nil
	})
}

// Abandon records as interrupted the live runs of a worker that will not finish them.
func (e *Engine) Abandon(host string, reason core.Phrase, lost func(core.RunID) bool) error {
	return e.interrupt(reason, false, func(run core.Run) bool { return run.Host == host && lost(run.ID) })
}

func (e *Engine) interrupt(reason core.Phrase, endUnknown bool, matches func(core.Run) bool) error {
	// Requests are closed in batches of their own, since a few runs can have more than fit in one transaction.
	if err := inBatches(e, func(tx *txn.Tx) []core.Request {
		return slices.DeleteFunc(slices.Collect(tx.Requests().In(core.OpenRequests)), func(request core.Request) bool {
			run, _ := tx.Runs().Get(request.Run)
			return !matches(run)
		})
	}, func(tx *txn.Tx, request core.Request) { approval.Withdraw(tx, request.Run, request.Call) }); err != nil {
		return err
	}
	// Newest first, so that a child is recorded as interrupted before the end of its parent would stop it.
	return inBatches(e, func(tx *txn.Tx) []core.Run {
		live := slices.Collect(tx.Runs().NewestIn(core.LiveRuns))
		return slices.DeleteFunc(live, func(run core.Run) bool { return !matches(run) })
	}, func(tx *txn.Tx, listed core.Run) {
		if run, _ := tx.Runs().Get(listed.ID); run.Status.IsLive() {
			squad.Interrupt(tx, run, reason, endUnknown)
			tx.OnCommit(func() { e.runners.noteEnded(run.ID) })
		}
	})
}
