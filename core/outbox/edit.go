package outbox

import (
	"context"
	"errors"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
)

// recordSent remembers a message in a chat. One whose subject changed in flight is due an edit.
func (s *sender) recordSent(tx *core.Tx, b batch, ref core.MessageRef, part core.Message, last bool) {
	if s.to.Service == notifierChannel {
		return
	}
	sent, entry := SentMessage{Ref: ref, To: s.to, Sent: s.clock.Now()}, b.entries[0]
	if !b.grouped {
		sent.Notice = entry.Notice
		sent.Notice.Message, sent.Notice.Markdown = nil, ""
	}
	if last && sent.Notice.Subject() != "" {
		sent.Subject, sent.Notice.Message = sent.Notice.Subject(), entry.Notice.Message
		if sent.Notice.Report != 0 {
			sent.Blocks = part.Blocks
		}
		if current, found := entryTable(tx).Get(entry.ID); !found || current.Revision != entry.Revision {
			sent.Wanted++
		}
	}
	addSent(tx, sent)
}

// Adopt has a message follow a request from now on, unless it is known already. It is for a card
// that reached its chat though the confirmation was lost.
func (o *Outbox) Adopt(tx *core.Tx, at core.MessageRef, request core.RequestID) {
	if sentTable(tx).Count(messageAt(at)) > 0 {
		return
	}
	card := core.Notice{Kind: core.RequestNotice, Request: request}
	addSent(tx, SentMessage{Ref: at, To: at.At, Sent: o.clock.Now(), Notice: card, Subject: card.Subject(), Wanted: 1})
	o.wakeSender(tx, at.At)
}

// planEdit brings a copy up to date. Of a message in parts it is the last, which has the buttons.
// An edit that the service rejects, as of a deleted message, is given up: a tap is always checked
// against the store, so a stale button does no harm.
func (s *sender) planEdit(tx *core.Tx, stale SentMessage) operation {
	markEdited := func(tx *core.Tx, rejection error) {
		if rejection != nil {
			slog.Warn("a message could not be edited", "to", chatKey(s.to), "error", s.mask(rejection))
		}
		current, found := sentTable(tx).Get(stale.ID)
		if !found {
			return
		}
		if current.Shown = stale.Wanted; current.Shown == current.Wanted {
			current.Replacement = nil
		}
		sentTable(tx).Put(current)
	}
	parts := s.renderEdit(tx, stale)
	if len(parts) == 0 {
		return operation{record: markEdited}
	}
	last := parts[len(parts)-1]
	switch {
	case len(parts) > 1 && stale.Replacement != nil:
		// What does not fit one message cannot replace one.
		return writeOnly(func(tx *core.Tx) {
			s.Post(tx, core.Notice{Kind: core.ReplyNotice, Urgency: core.Awaited, To: s.to, Message: stale.Replacement})
			markEdited(tx, nil)
		})
	case len(parts) > 1 && stale.Blocks != nil:
		// The new text may be cut elsewhere, and lines would be lost: only the buttons change.
		last.Blocks = stale.Blocks
	}
	return operation{record: markEdited, call: func(ctx context.Context) error {
		err := s.chats[s.to.Service].Edit(ctx, stale.Ref, last)
		if sendError, typed := errors.AsType[*core.SendError](err); typed && sendError.MovedTo != "" {
			// Messages stay behind when a chat moves.
			return &core.SendError{Err: err, Rejected: true}
		}
		return err
	}}
}

func (s *sender) renderEdit(tx *core.Tx, stale SentMessage) []core.Message {
	if stale.Replacement != nil {
		return s.backend.Split(*stale.Replacement)
	}
	if message, found := s.renderer.RenderEdit(tx, stale.Notice); found {
		message.Files = nil
		return s.backend.Split(message)
	}
	return nil
}
