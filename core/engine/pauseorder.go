package engine

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// sentTolerance is how far a chat's date on a command may be behind this machine's clock.
const sentTolerance = 5 * time.Second

// latestPause is when the latest order to pause or to stop everything was given. Orders do not arrive in that order:
// one can wait in a chat that cannot be reached while a later one comes by another way.
type latestPause struct {
	Sent time.Time `json:"sent"`
}

func latestPauseIn(tx *core.Tx) core.Cell[latestPause] {
	return core.CellIn[latestPause](tx, "latest-pause")
}

// sentAt is when an order was given. It is not known for one from a chat whose input is not stored yet.
func sentAt(tx *txn.Tx, by core.Actor) (_ time.Time, known bool) {
	if by.Input == "" {
		return tx.Now, true
	}
	entry, found := tx.Inbox().Get(by.Input)
	return core.Earliest(cmp.Or(entry.Input.At, entry.Received), tx.Now), found
}

// notePause records when an order to pause was given. A chat repeats such an order once it has stored the input.
func notePause(tx *txn.Tx, by core.Actor) {
	if sent, known := sentAt(tx, by); known && sent.After(latestPauseSent(tx)) {
		latestPauseIn(tx.Tx).Put(latestPause{Sent: sent})
	}
}

// latestPauseSent is zero if there was no such order, or if the clock has since been set back before it.
func latestPauseSent(tx *txn.Tx) time.Time {
	if sent := latestPauseIn(tx.Tx).Get().Sent; !sent.After(tx.Now) {
		return sent
	}
	return time.Time{}
}

// precedesPause reports whether an order was given before the latest order to pause.
func precedesPause(tx *txn.Tx, by core.Actor) bool {
	sent, known := sentAt(tx, by)
	return known && sent.Add(sentTolerance).Before(latestPauseSent(tx))
}
