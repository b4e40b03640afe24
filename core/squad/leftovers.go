package squad

import (
	"encoding/binary"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// leftover is the part of a change that did not fit in its transaction. It commits with that change, and is removed
// by the transaction that finishes it, so a crash in between loses nothing and repeats nothing.
type leftover struct {
	Run  core.RunID   `json:"run"`
	Kind leftoverKind `json:"kind"`
	// Reason is why the run is to be stopped.
	Reason core.Phrase `json:"reason,omitzero"`
	// Done counts the followers that have been dealt with, and Checksum is that of their names.
	Done     int    `json:"done,omitempty"`
	Checksum uint32 `json:"checksum,omitempty"`
}

// leftoverKind says what is still to be done about a run.
type leftoverKind string

const (
	toStop           leftoverKind = "stop"
	toCloseRequests  leftoverKind = "requests"
	toBeginFollowers leftoverKind = "followers"
)

func (l leftover) id() string { return core.NumberKey(l.Run) + string(l.Kind) }

var leftovers = &core.Schema[string, leftover]{
	Name: "leftover", ID: leftover.id, Key: core.TextKey[string], Substitute: leftoverInKey,
}

// leftoverInKey stands in for a damaged leftover, so that a run which was to be stopped does not go on.
func leftoverInKey(_ *core.Tx, key string) leftover {
	var run [8]byte
	kind := key[copy(run[:], key):]
	return leftover{
		Run: core.RunID(binary.BigEndian.Uint64(run[:])), Kind: leftoverKind(kind),
		Reason: core.Say("stop.reason_lost"),
	}
}

func leave(tx *txn.Tx, rest leftover) { leftovers.In(tx.Tx).Put(rest) }

// HasLeftovers reports whether some change is stored only in part. No run starts while one is.
func HasLeftovers(tx *txn.Tx) bool {
	_, found := core.First(leftovers.In(tx.Tx).All())
	return found
}

// FinishLeftovers goes on with the changes that did not fit in their transactions. It returns now if there may be
// more to do, or else zero.
func FinishLeftovers(tx *txn.Tx) (next time.Time) {
	for _, rest := range core.Page(leftovers.In(tx.Tx).All(), 0, BatchSize) {
		if tx.IsFull() {
			break
		}
		next = tx.Now
		leftovers.In(tx.Tx).Delete(rest.id())
		switch run, found := tx.Runs().Get(rest.Run); {
		case !found:
		case rest.Kind == toStop:
			Stop(tx, run, rest.Reason)
		case rest.Kind == toCloseRequests:
			closeRequests(tx, run)
		case rest.Kind == toBeginFollowers:
			beginFollowers(tx, run, rest)
		}
	}
	return next
}
