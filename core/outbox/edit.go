package outbox

import (
	"context"
	"errors"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
)

// recordSent stores a part that a chat has confirmed. If its subject changed while it was being sent, it is
// marked as needing an edit.
func (s *sender) recordSent(tx *core.Tx, b batch, ref core.MessageRef, part core.Message, last bool) {
	if s.to.Service == notifierService {
		return
	}
	entry := b.entries[0]
	sent := SentMessage{Ref: ref, To: s.to, Sent: s.clock.Now()}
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

// Adopt records a message as a card of a request, unless it is known already, so that it is edited when the
// request changes. It is for a card that reached its chat although the confirmation was lost.
func (o *Outbox) Adopt(tx *core.Tx, at core.MessageRef, request core.RequestID) {
	if sentTable(tx).Count(messageAt(at)) > 0 {
		return
	}
	card := core.Notice{Kind: core.RequestNotice, Request: request}
	addSent(tx, SentMessage{Ref: at, To: at.At, Sent: o.clock.Now(), Notice: card, Subject: card.Subject(), Wanted: 1})
	o.wakeSender(tx, at.At)
}

// planEdit brings a sent message up to date. When the notice renders as several parts, the message is the last
// of them, which has the buttons. An edit that the service rejects, as for a deleted message, is given up: a tap
// is always checked against the store, so a stale button does no harm.
func (s *sender) planEdit(tx *core.Tx, stale SentMessage) operation {
	markEdited := func(tx *core.Tx, rejection error) {
		if rejection != nil {
			slog.Warn("a message could not be edited", "to", chatKey(s.to), "error", s.mask(rejection))
		}
		current, found := sentTable(tx).Get(stale.ID)
		if !found {
			return
		}
		current.Shown = stale.Wanted
		if current.Shown == current.Wanted {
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
		// The replacement is too long for one message, so it is sent as a new reply.
		return writeOnly(func(tx *core.Tx) {
			s.Post(tx, core.Notice{
				Kind: core.ReplyNotice, Urgency: core.Awaited, To: s.to, Message: stale.Replacement,
			})
			markEdited(tx, nil)
		})
	case len(parts) > 1 && stale.Blocks != nil:
		// The new text may split at other places than the old, which would lose or repeat lines. So only the
		// buttons change.
		last.Blocks = stale.Blocks
	}
	return operation{record: markEdited, call: func(ctx context.Context) error {
		err := s.chats[s.to.Service].Edit(ctx, stale.Ref, last)
		if sendError, typed := errors.AsType[*core.SendError](err); typed && sendError.MovedTo != "" {
			// When a chat moves to a new id, its old messages can no longer be edited.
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
