// Package retention removes what is old, so that the data folder stays bounded in size. The diary, the ledger
// and whatever is still open never expire.
package retention

import (
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// batchSize bounds the records that one snapshot looks at, and those that one transaction removes.
const batchSize = 200

// ExpireRecords removes the history from before an instant, as far as a report has covered it. It reads each old
// record once, from a snapshot, and holds the store's writer only to remove a batch.
func ExpireRecords(store core.Store, before time.Time) error {
	e, err := core.Read(store, func(tx *core.Tx) *expiry { return newExpiry(tx, before) })
	if err != nil {
		return err
	}
	for _, next := range []nextBatch{e.events(), e.runs(), e.notes(), e.reports(), e.tasks(), e.mail(), e.edits()} {
		if err := removeAll(store, next); err != nil {
			return err
		}
	}
	return expireDefinitions(store)
}

// removal removes one record.
type removal func(*core.Tx)

// nextBatch looks at the next records of a table, and reports whether more may follow.
type nextBatch func(*core.Tx) (removals []removal, more bool)

func removeAll(store core.Store, next nextBatch) error {
	for more := true; more; {
		var removals []removal
		if err := store.View(func(tx *core.Tx) error {
			removals, more = next(tx)
			return nil
		}); err != nil {
			return err
		}
		for batch := range slices.Chunk(removals, batchSize) {
			if err := store.Update(func(tx *core.Tx) error {
				for _, remove := range batch {
					remove(tx)
				}
				return nil
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep goes through a table in the order of its ids. Each batch begins after the last record that was looked at, so
// neither the records that stay nor the traces of those that went are read again.
type sweep[K ~uint64, V any] struct {
	table func(*core.Tx) core.Table[K, V]
	// age gives a record's id, and whether it is old. The sweep ends at the first that is not.
	age func(V) (id K, isOld bool)
	// stays, if set, reports whether an old record is still needed.
	stays func(*core.Tx, V) bool
	// dependents, if set, gives what must be removed before a record is.
	dependents func(*core.Tx, V) iter.Seq[removal]

	last K
}

func (s *sweep[K, V]) next(tx *core.Tx) (removals []removal, more bool) {
	seen := 0
	for record := range s.table(tx).After(s.last) {
		id, isOld := s.age(record)
		if !isOld {
			break
		}
		if s.stays == nil || !s.stays(tx, record) {
			if s.dependents != nil {
				removals = slices.AppendSeq(removals, s.dependents(tx, record))
			}
			removals = append(removals, func(tx *core.Tx) { s.table(tx).Delete(id) })
		}
		s.last = id
		seen++
		if seen == batchSize || len(removals) >= batchSize {
			return removals, true
		}
	}
	return removals, false
}
