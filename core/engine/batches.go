package engine

import (
	"iter"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// inBatches changes records, a few to a transaction, until pending lists no more. Finding none does
// not wake the loop, which may be the caller.
func inBatches[V any](e *Engine, pending func(*txn.Tx) iter.Seq[V], change func(*txn.Tx, V)) error {
	for more := true; more; {
		if err := e.commit(func(tx *txn.Tx) error {
			changed := 0
			for record := range pending(tx) {
				change(tx, record)
				changed++
				if changed == squad.BatchSize || tx.IsFull() {
					break
				}
			}
			more = changed > 0
			if more {
				tx.OnCommit(e.Wake)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// forEach makes a change for each item, with at most so many to a transaction.
func forEach[V any](e *Engine, items []V, most int, change func(*txn.Tx, V)) error {
	for len(items) > 0 {
		done := 0
		if err := e.commit(func(tx *txn.Tx) error {
			for ; done < min(len(items), most) && !tx.IsFull(); done++ {
				change(tx, items[done])
			}
			return nil
		}); err != nil {
			return err
		}
		items = items[done:]
	}
	return nil
}

// runsWhere lists the runs that match, from one listing after another.
func runsWhere(matches func(core.Run) bool, listings ...iter.Seq[core.Run]) iter.Seq[core.Run] {
	return func(yield func(core.Run) bool) {
		for _, listing := range listings {
			for run := range listing {
				if matches(run) && !yield(run) {
					return
				}
			}
		}
	}
}

// finishLeftovers completes every change that did not fit in its transaction. With none, it does not take the writer.
func (e *Engine) finishLeftovers() error {
	for {
		found, err := query(e, func(tx *txn.Tx) (bool, error) { return squad.HasLeftovers(tx), nil })
		if err != nil || !found {
			return err
		}
		if err := e.Transact(func(tx *txn.Tx) error {
			squad.FinishLeftovers(tx)
			return nil
		}); err != nil {
			return err
		}
	}
}
