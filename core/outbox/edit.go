package outbox

import (
	"context"
	"errors"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
)

// planEdit brings a copy up to date. Of a message in parts it is the last, which has the buttons.
// An edit that the service rejects, as of a deleted message, is given up: a tap is always checked
// against the store, so a stale button does no harm.
func (l *lane) planEdit(tx *core.Tx, stale core.Copy) step {
	caughtUp := func(tx *core.Tx, rejection error) {
		if rejection != nil {
			slog.Warn("a message could not be edited", "to", l.to.Room(), "error", l.mask(rejection))
		}
		present, found := tx.Copies().Get(stale.ID)
		if !found {
			return
		}
		if present.Shown = stale.Wanted; present.Shown == present.Wanted {
			present.Replacement = nil
		}
		tx.Copies().Put(present)
	}
	parts := l.redraw(tx, stale)
	if len(parts) == 0 {
		return step{record: caughtUp}
	}
	return step{record: caughtUp, call: func(ctx context.Context) error {
		err := l.chats[l.to.Channel].Edit(ctx, stale.Ref, parts[len(parts)-1])
		if refusal, typed := errors.AsType[*core.SendError](err); typed && refusal.MovedTo != "" {
			// Messages stay behind when a chat moves.
			return &core.SendError{Err: err, Rejected: true}
		}
		return err
	}}
}

func (l *lane) redraw(tx *core.Tx, stale core.Copy) []core.Message {
	if stale.Replacement != nil {
		return l.carrier.Split(*stale.Replacement)
	}
	if message, found := l.artist.Draw(tx, stale.Notice); found {
		return l.carrier.Split(message)
	}
	return nil
}
