package outbox

import (
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// part is one call's share of a batch's message.
type part struct {
	batch    batch
	delivery Delivery
	rendering
	// index is its place among the rendering's parts, and sends counts the calls that come before it.
	index, sends int
	// message is what is sent, which may lack files or buttons of the rendering's part.
	message core.Message
	// missing names the files that it goes ahead of.
	missing []string
	// notes are what the owner must be told about missing files, and the message has no room for.
	notes []core.Phrase
	// withheld says that the message's buttons must not allow anything.
	withheld bool
	// checksum is of the rendering's parts up to this one. A part can hold a large file, so it is hashed when the
	// call is planned and not while the store's writer is held.
	checksum string
}

func (p *part) isLast() bool { return p.index == len(p.parts)-1 }

// planSend sends the next part of a batch. The parts that were sent before are skipped only if they still render
// the same. Otherwise the message starts again, since a repeat is better than a gap.
func (s *sender) planSend(tx *core.Tx, b batch, how manner) operation {
	b.withoutFiles = how.withoutFiles
	first := b.entries[0]
	p := &part{batch: b, delivery: *first.pendingTo(s.to), rendering: s.render(tx, b)}
	if len(p.parts) == 0 {
		return s.planDrop(b.entries...)
	}
	p.index, p.sends, p.withheld = p.delivery.Parts, p.delivery.Sends, p.delivery.Withheld
	if p.index > 0 && (p.index >= len(p.parts) || checksum(p.parts[:p.index]) != p.delivery.Checksum) {
		p.index = 0
	}
	p.message = p.parts[p.index]
	if p.delivery.FilesRejected {
		s.leaveOutFiles(tx, p, core.Say("outbox.file_rejected"), fileNames(p.message))
	} else if how.withoutFiles && !s.goAheadOfFiles(tx, p) {
		return operation{}
	}
	if p.withheld {
		p.message.Buttons = keepButtons(p.message.Buttons, func(press core.Press) bool { return !allows(press) })
	}
	if !p.isLast() {
		p.checksum = checksum(p.parts[:p.index+1])
	}
	envelope := core.Envelope{
		To: s.currentAddress(tx), Message: p.message, Plain: p.delivery.Plain || how.plain,
		Silent: b.silent || p.index != audiblePart(p.parts),
		Key:    idempotencyKey(first.Notice.At, s.to, b.ids(), p.sends),
	}
	var ref core.MessageRef
	return operation{
		batch: b, what: s.describeUnquoted(tx, first), upload: uploadOf(p.message),
		call: func(ctx context.Context) (err error) {
			ref, err = s.backend.deliver(ctx, b.representative(), envelope)
			return err
		},
		record: func(tx *core.Tx, rejection error) {
			if rejection == nil {
				s.recordSent(tx, p, ref)
				s.advance(tx, p)
			} else {
				s.recordRejection(tx, p, rejection)
			}
		},
	}
}

// recordRejection has a rejected part tried again without markup. If that is rejected too, a group is broken up so
// that each notice is tried alone, a text is parted from its files, and anything else is set aside.
func (s *sender) recordRejection(tx *core.Tx, p *part, rejection error) {
	first := p.batch.entries[0]
	switch {
	case !p.delivery.Plain:
		s.changeDeliveries(tx, p.batch.entries[:1], func(delivery *Delivery) { delivery.Plain = true })
	case len(p.batch.entries) > 1:
		s.breakUp(tx, p.batch)
	case len(p.message.Files) > 0 && len(p.message.Blocks) > 0 && !first.isRemainder():
		s.setAside(tx, first, rejection)
		s.changeDeliveries(tx, p.batch.entries, func(delivery *Delivery) {
			delivery.FilesRejected, delivery.Plain = true, false
			delivery.Sends++
		})
	case first.Notice.Request != "":
		// A card's buttons must not appear unless the whole action was shown above them.
		s.setAside(tx, first, rejection)
		s.finish(tx, p.batch)
	default:
		s.setAside(tx, first, rejection)
		p.withheld = p.withheld || len(p.message.Blocks) > 0 || filesShowAnAction(p)
		s.advance(tx, p)
	}
}

// advance records that a part has been dealt with.
func (s *sender) advance(tx *core.Tx, p *part) {
	first := p.batch.entries[0]
	if len(p.missing) > 0 {
		s.postRemainder(tx, p)
	}
	for _, note := range p.notes {
		// As a reply it goes to this chat alone. The others may well have the files.
		message := core.Message{Blocks: s.blocksOf(tx, note)}
		s.Post(tx, core.Notice{Kind: core.ReplyNotice, Urgency: core.Urgent, To: s.to, Message: &message})
	}
	if p.isLast() {
		s.finish(tx, p.batch)
		return
	}
	s.partlySent[first.ID] = p.rendering
	s.changeDeliveries(tx, p.batch.entries[:1], func(delivery *Delivery) {
		delivery.Parts, delivery.Checksum, delivery.Sends = p.index+1, p.checksum, p.sends+1
		delivery.Plain, delivery.Withheld = false, p.withheld
	})
}

func (s *sender) finish(tx *core.Tx, b batch) {
	delete(s.partlySent, b.entries[0].ID)
	s.changeDeliveries(tx, b.entries, finishDelivery)
}

// audiblePart is the one part that makes a sound: the first that has text, which a phone shows as the preview.
func audiblePart(parts []core.Message) int { return max(slices.IndexFunc(parts, hasText), 0) }

func hasText(part core.Message) bool { return len(part.Blocks) > 0 }

// allows reports whether a press lets an agent do something, or lands what one did.
func allows(press core.Press) bool {
	return slices.Contains([]core.Verb{
		core.PressAllow, core.PressAlways, core.PressAllowContinue, core.PressAllowAll, core.PressKeep,
		core.PressGrantRule, core.PressMerge, core.PressPush, core.PressPropose,
	}, press.Verb)
}

// keepButtons returns the rows with only the buttons that pass a test.
func keepButtons(rows [][]core.Button, keep func(core.Press) bool) (kept [][]core.Button) {
	for _, row := range rows {
		row = slices.DeleteFunc(slices.Clone(row), func(button core.Button) bool { return !keep(button.Press) })
		if len(row) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

func pressesOf(message core.Message) []core.Press {
	presses := []core.Press{}
	for _, button := range slices.Concat(message.Buttons...) {
		presses = append(presses, button.Press)
	}
	return presses
}
