package outbox

import (
	"context"
	"errors"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// recordSent stores a part that a chat has confirmed. If its subject changed while it was being sent, it is
// marked as needing an edit.
func (s *sender) recordSent(tx *core.Tx, p *part, ref core.MessageRef) {
	if s.to.Service == notifierService {
		return
	}
	entry := p.batch.entries[0]
	sent := SentMessage{Ref: ref, To: s.to, Sent: s.clock.Now()}
	if !p.batch.grouped {
		sent.Notice = entry.Notice
		sent.Notice.Message, sent.Notice.Markdown = nil, ""
	}
	if p.isLast() && sent.Notice.Subject() != "" && (entry.Whole || !entry.isRemainder()) {
		sent.Subject, sent.Notice.Message = sent.Notice.Subject(), entry.Notice.Message
		if sent.Notice.Report != 0 {
			sent.Blocks = p.parts[p.index].Blocks
		}
		if p.withheld || hasTextInFile(p.parts) {
			sent.Presses = pressesOf(p.message)
		}
		if current, found := entryTable(tx).Get(entry.ID); !found || current.Revision != entry.Revision {
			sent.Wanted++
		}
	}
	if sent = addSent(tx, sent); sent.Wanted > 0 {
		s.enqueueEdit(tx, sent)
	}
}

// hasTextInFile reports whether a message was so long that a file stands for the middle of its text. Only such a
// file comes after a part with text.
func hasTextInFile(parts []core.Message) bool {
	return slices.ContainsFunc(parts[audiblePart(parts):], func(part core.Message) bool { return !hasText(part) })
}

// Adopt records a message as a card of a request, unless it is known already, so that it is edited when the
// request changes. It is for a card that reached its chat although the confirmation was lost.
func (o *Outbox) Adopt(tx *core.Tx, at core.MessageRef, request core.RequestID) {
	if sentTable(tx).Count(messageAt(at)) > 0 {
		return
	}
	card := core.Notice{Kind: core.RequestNotice, Request: request}
	sent := SentMessage{Ref: at, To: at.At, Sent: o.clock.Now(), Notice: card, Subject: card.Subject(), Wanted: 1}
	o.enqueueEdit(tx, addSent(tx, sent))
}

// planEdit brings a sent message up to date. When the notice renders as several parts, the message is the last
// of them, which has the buttons. An edit that the service rejects is given up: a tap is always checked against the
// store, so a stale button does no harm. The next report tells of it, unless the message is no longer there.
func (s *sender) planEdit(tx *core.Tx, stale SentMessage) operation {
	markEdited := func(tx *core.Tx, rejection error) {
		if rejection != nil && !errors.Is(rejection, core.ErrMessageGone) {
			s.troubles.Record(core.Say("outbox.edit_rejected").WithPhrase("Where", nameOf(s.to)).
				WithPhrase("What", s.renderer.Describe(tx, stale.Notice)).Because(rejection))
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
	if stale.Presses != nil && stale.Replacement == nil {
		wasShown := func(press core.Press) bool { return slices.Contains(stale.Presses, press) }
		last.Buttons = keepButtons(last.Buttons, wasShown)
	}
	what := core.Say("outbox.edit_of").WithPhrase("What", s.describeUnquoted(tx, Entry{Notice: stale.Notice}))
	return operation{what: what, record: markEdited, call: func(ctx context.Context) error {
		err := s.chats[s.to.Service].Edit(ctx, stale.Ref, last)
		if sendErrorOf(err).MovedTo != "" {
			// When a chat moves to a new id, its old messages can no longer be edited.
			return &core.SendError{Err: core.ErrMessageGone, Rejected: true}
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
