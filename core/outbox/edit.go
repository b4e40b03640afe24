package outbox

import (
	"context"
	"errors"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
)

// recordCopy remembers a message in a chat. One whose subject changed in flight is due an edit.
func (l *lane) recordCopy(tx *core.Tx, cargo load, ref core.MessageRef, part core.Message, last bool) {
	if l.to.Service == notifierChannel {
		return
	}
	sent, parcel := core.Copy{Ref: ref, To: l.to, Sent: l.clock.Now()}, cargo.parcels[0]
	if !cargo.grouped {
		sent.Notice = parcel.Notice
		sent.Notice.Message, sent.Notice.Markdown = nil, ""
	}
	if last && sent.Notice.Subject() != "" {
		sent.Subject, sent.Notice.Message = sent.Notice.Subject(), parcel.Notice.Message
		if sent.Notice.Report != 0 {
			sent.Blocks = part.Blocks
		}
		if present, found := tx.Parcels().Get(parcel.ID); !found || present.Revision != parcel.Revision {
			sent.Wanted++
		}
	}
	tx.AddCopy(sent)
}

// Adopt has a message follow a request from now on, unless it is known already. It is for a card
// that reached its chat though the confirmation was lost.
func (o *Outbox) Adopt(tx *core.Tx, at core.MessageRef, request core.RequestID) {
	if tx.Copies().Count(core.CopyAt(at)) > 0 {
		return
	}
	card := core.Notice{Kind: core.RequestNotice, Request: request}
	tx.AddCopy(core.Copy{Ref: at, To: at.At, Sent: o.clock.Now(), Notice: card, Subject: card.Subject(), Wanted: 1})
	o.wakeLane(tx, at.At)
}

// planEdit brings a copy up to date. Of a message in parts it is the last, which has the buttons.
// An edit that the service rejects, as of a deleted message, is given up: a tap is always checked
// against the store, so a stale button does no harm.
func (l *lane) planEdit(tx *core.Tx, stale core.Copy) step {
	caughtUp := func(tx *core.Tx, rejection error) {
		if rejection != nil {
			slog.Warn("a message could not be edited", "to", l.to.ChatKey(), "error", l.mask(rejection))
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
	last := parts[len(parts)-1]
	switch {
	case len(parts) > 1 && stale.Replacement != nil:
		// What does not fit one message cannot replace one.
		return chore(func(tx *core.Tx) {
			l.Post(tx, core.Notice{Kind: core.ReplyNotice, Urgency: core.Awaited, To: l.to, Message: stale.Replacement})
			caughtUp(tx, nil)
		})
	case len(parts) > 1 && stale.Blocks != nil:
		// The new text may be cut elsewhere, and lines would be lost: only the buttons change.
		last.Blocks = stale.Blocks
	}
	return step{record: caughtUp, call: func(ctx context.Context) error {
		err := l.chats[l.to.Service].Edit(ctx, stale.Ref, last)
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
	if message, found := l.artist.Render(tx, stale.Notice); found {
		message.Files = nil
		return l.carrier.Split(message)
	}
	return nil
}
