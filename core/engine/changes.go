package engine

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// handleChangeResult takes the result of an action from a machine's runner. After an error it must be given again.
func (e *Engine) handleChangeResult(host string, run core.RunID, result core.ChangeResult) error {
	return e.Transact(func(tx *txn.Tx) error {
		// This comes first, since the transaction may order the change's next action.
		tx.OnCommit(func() { e.runners.noteActionEnded(run) })
		squad.FinishAction(tx, host, result)
		return nil
	})
}

// ResendChangeOrders orders the pending actions of one machine again, after its runner has started anew.
func (e *Engine) ResendChangeOrders(host string) error {
	return e.forEachPending(func(tx *txn.Tx, pending core.Change) {
		if pending.Host == host {
			change.Order(tx, pending)
		}
	})
}

// cancelUnwantedActions is the phase that cancels the landings which a new config no longer allows.
func (l *loop) cancelUnwantedActions(*Engine) (_ time.Time, err error) {
	if current := l.parts.Live.Current(); current != l.checkedConfig {
		if err = l.forEachPending(change.CancelIfUnwanted); err == nil {
			l.checkedConfig = current
		}
	}
	return time.Time{}, err
}

// failRestoredActions ends the actions that were pending in a backup, since the change may have been landed and undone
// after that was taken. One for which a run waits is cancelled by the stop of that run.
func (e *Engine) failRestoredActions() error {
	return e.forEachPending(func(tx *txn.Tx, pending core.Change) {
		if pending.Pending.Ending == nil && pending.Pending.Action.CanBeStopped() {
			squad.FinishAction(tx, pending.Host, core.ChangeResult{
				Change: pending.ID, Number: pending.Actions,
				Failure: core.FailedOther, Reason: core.Say("change.restored"),
			})
		}
	})
}

func (e *Engine) forEachPending(act func(*txn.Tx, core.Change)) error {
	all, err := query(e, func(tx *txn.Tx) ([]core.Change, error) {
		return slices.Collect(tx.Changes().In(core.PendingChanges)), nil
	})
	if err != nil {
		return err
	}
	return forEach(e, all, squad.BatchSize, func(tx *txn.Tx, listed core.Change) {
		if current, _ := tx.Changes().Get(listed.ID); current.Pending != nil {
			act(tx, current)
		}
	})
}

// AwaitChange gives a change once no action on it is pending.
func (e *Engine) AwaitChange(ctx context.Context, id core.ChangeID) (core.Change, error) {
	for {
		_, ended := e.runners.live()
		current, err := query(e, func(tx *txn.Tx) (core.Change, error) { return change.Find(tx, id) })
		if err != nil || current.Pending == nil {
			return current, err
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return current, ctx.Err()
		}
	}
}

// ReadDiff asks the machine that has a change for its diff.
func (e *Engine) ReadDiff(ctx context.Context, of core.Change) (core.Diff, error) {
	if err := e.View(func(tx *txn.Tx) error { return change.CheckReachable(tx, of) }); err != nil {
		return core.Diff{}, err
	}
	return e.parts.Diffs.ReadDiff(ctx, of.Host, of.Revision)
}

// ExpireChanges removes the changes that were last touched before an instant, as far as a report has covered them.
// One that waits never expires, and neither does one whose machine could not be told.
func (e *Engine) ExpireChanges(before time.Time) error {
	return inBatches(e, func(tx *txn.Tx) iter.Seq[core.Change] {
		return func(yield func(core.Change) bool) {
			report, _ := core.First(tx.Reports().Newest())
			for old := range tx.Changes().In(core.ShownChanges) {
				if !old.Created.Before(before) {
					return
				}
				isOver := old.Status != core.ChangeWaiting && !old.InUse && old.Pending == nil
				isOld := old.Updated.Before(before) && old.Updated.Before(report.At)
				if isOver && isOld && change.CheckReachable(tx, old) == nil && !yield(old) {
					return
				}
			}
		}
	}, change.Forget)
}
