package txn

import (
	"iter"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Sweep is work on the records of one kind whose time has come. They are looked for on a snapshot, so that the
// store's writer is held only for those that are due, however many others there are.
type Sweep[V any] struct {
	// List gives the records to look at, and Reread gives one of them as it is now, or false if it is gone.
	List   func(*Tx) iter.Seq[V]
	Reread func(*Tx, V) (V, bool)
	// DueAt is when a record needs Act, or zero for never. It changes nothing.
	DueAt func(*Tx, V) time.Time
	Act   func(*Tx, V)
}

// Find lists at most limit records that are due. next is when to look again: now if any is due.
func (s Sweep[V]) Find(tx *Tx, limit int) (due []V, next time.Time) {
	for record := range s.List(tx) {
		switch at := s.DueAt(tx, record); {
		case at.IsZero():
		case at.After(tx.Now):
			next = core.Earliest(next, at)
		default:
			if due, next = append(due, record), tx.Now; len(due) == limit {
				return due, next
			}
		}
	}
	return due, next
}

// ActIfStillDue acts on a record that Find gave, unless a change since then has made that needless.
func (s Sweep[V]) ActIfStillDue(tx *Tx, found V) {
	record, exists := s.Reread(tx, found)
	if !exists {
		return
	}
	if at := s.DueAt(tx, record); !at.IsZero() && !at.After(tx.Now) {
		s.Act(tx, record)
	}
}
