package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// batch is what travels as one message: a parcel, or a group of held ones. The first parcel's leg
// keeps count of the parts.
type batch struct {
	entries []Entry
	grouped bool
	silent  bool
}

// rendering is a load in parts, with a key that changes when it should be drawn again.
type rendering struct {
	key   string
	parts []core.Message
}

func (s *sender) planEntry(tx *core.Tx, entry Entry, quiet bool) operation {
	notice, begun := entry.Notice, entry.pendingTo(s.to).Parts > 0
	switch {
	case s.isMisaddressed(tx, entry):
		return writeOnly(func(tx *core.Tx) { s.reroute(tx, entry.ID) })
	case quiet && notice.CanBeHeld() && !begun:
		return writeOnly(func(tx *core.Tx) { s.change(tx, entry.ID, func(p *Entry) { p.Held = true }) })
	case notice.Kind == core.RequestNotice && !begun && !isOpenRequest(tx, notice):
		return s.planDrop(entry)
	case notice.Kind == core.RequestNotice && !begun && isOverdue(tx, notice.Request, s.clock.Now()):
		// The engine is about to refuse it, once the answers given during a sleep have been read.
		return operation{until: s.clock.Now().Add(time.Second)}
	}
	silent := quiet && (notice.Urgency == core.Urgent || notice.CanBeHeld())
	return s.planSend(tx, batch{entries: []Entry{entry}, silent: silent})
}

// isMisaddressed is asked at the moment of sending, so that a removed owner gets nothing more.
func (s *sender) isMisaddressed(tx *core.Tx, entry Entry) bool {
	return !slices.Contains(s.destinations(tx, entry.Notice), s.to)
}

func isOpenRequest(tx *core.Tx, notice core.Notice) bool {
	if notice.Kind != core.RequestNotice {
		return false
	}
	request, found := tx.Requests().Get(notice.Request)
	return found && request.IsOpen()
}

func isOverdue(tx *core.Tx, id core.RequestID, now time.Time) bool {
	request, _ := tx.Requests().Get(id)
	return request.IsOverdue(now)
}

func (s *sender) planDrop(entries ...Entry) operation {
	return writeOnly(func(tx *core.Tx) { s.changeDeliveries(tx, entries, finishDelivery) })
}

func finishDelivery(delivery *Delivery) {
	*delivery = Delivery{To: delivery.To, Done: true, SetAside: delivery.SetAside}
}

func (s *sender) changeDeliveries(tx *core.Tx, entries []Entry, edit func(*Delivery)) {
	for _, entry := range entries {
		s.change(tx, entry.ID, func(current *Entry) {
			if delivery := current.pendingTo(s.to); delivery != nil {
				edit(delivery)
			}
		})
	}
}

// planSend sends a load's next part. Parts that went before are skipped only when they would
// still read the same: a repeat is better than a gap.
func (s *sender) planSend(tx *core.Tx, b batch) operation {
	first := b.entries[0]
	delivery := *first.pendingTo(s.to)
	rendered := s.render(tx, b)
	parts := rendered.parts
	if len(parts) == 0 {
		return s.planDrop(b.entries...)
	}
	next := delivery.Parts
	if next > 0 && (next >= len(parts) || checksum(parts[:next]) != delivery.Checksum) {
		next = 0
	}
	// One part rings: the first with words, which a phone shows as the preview.
	audible := max(slices.IndexFunc(parts, func(part core.Message) bool { return len(part.Blocks) > 0 }), 0)
	envelope := core.Envelope{
		To: s.currentAddress(tx), Message: parts[next], Plain: delivery.Plain,
		Silent: b.silent || next != audible, Key: s.keyOf(b, delivery.Sends),
	}

	last := next == len(parts)-1
	// A part can hold a large file, so it is hashed here and not while the store's writer is held.
	var sentChecksum string
	if !last {
		sentChecksum = checksum(parts[:next+1])
	}

	var ref core.MessageRef
	call := func(ctx context.Context) (err error) {
		ref, err = s.backend.deliver(ctx, b.representative(), envelope)
		return err
	}
	return operation{call: call, record: func(tx *core.Tx, rejection error) {
		finished := last
		switch {
		case rejection == nil:
			s.recordSent(tx, b, ref, parts[next], last)
		case !delivery.Plain:
			s.changeDeliveries(tx, b.entries[:1], func(delivery *Delivery) { delivery.Plain = true })
			return
		case len(b.entries) > 1:
			s.changeDeliveries(tx, b.entries, func(delivery *Delivery) { *delivery = Delivery{To: delivery.To, Alone: true} })
			return
		default:
			s.setAside(tx, first, rejection)
			// The other parts still go, except a card's: its buttons need the whole action above them.
			finished = last || first.Notice.Request != ""
		}
		if finished {
			delete(s.begun, first.ID)
			s.changeDeliveries(tx, b.entries, finishDelivery)
			return
		}
		s.begun[first.ID] = rendered
		s.changeDeliveries(tx, b.entries[:1], func(delivery *Delivery) {
			delivery.Parts, delivery.Checksum, delivery.Plain = next+1, sentChecksum, false
			delivery.Sends++
		})
	}}
}

func (s *sender) render(tx *core.Tx, b batch) rendering {
	first := b.entries[0]
	key := fmt.Sprint(b.ids(), first.Revision)
	if begun := s.begun[first.ID]; begun.key == key {
		return begun
	}
	if b.grouped {
		notices := make([]core.Notice, len(b.entries))
		for i, entry := range b.entries {
			notices[i] = entry.Notice
		}
		return rendering{key, s.backend.Split(s.renderer.RenderHeld(tx, notices))}
	}
	message, found := s.renderer.Render(tx, first.Notice)
	if !found {
		return rendering{}
	}
	return rendering{key, s.backend.Split(message)}
}

func (c batch) ids() []EntryID {
	ids := make([]EntryID, len(c.entries))
	for i, entry := range c.entries {
		ids[i] = entry.ID
	}
	return ids
}

// representative is the notice that stands for the load. A mixed group is Veglia's own news.
func (c batch) representative() core.Notice {
	representative := c.entries[0].Notice
	for _, entry := range c.entries {
		if entry.Notice.Kind != representative.Kind {
			representative.Kind = core.AlertNotice
		}
		if entry.Notice.Job != representative.Job {
			representative.Job = ""
		}
	}
	return representative
}

// keyOf has the notice's time in it, so that two stores never give a receiver the same key.
func (s *sender) keyOf(b batch, sends int) string {
	sum := sha256.Sum256(fmt.Append(nil, b.entries[0].Notice.At.UnixNano(), b.ids(), s.to, sends))
	return hex.EncodeToString(sum[:12])
}

func checksum(parts []core.Message) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // Messages always encode, and a hash takes anything.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// setAside journals a loss for the report. A chat's is also told at once, unless it is that very telling.
func (s *sender) setAside(tx *core.Tx, entry Entry, rejection error) {
	if entry.pendingTo(s.to).SetAside {
		return
	}
	notice := entry.Notice
	slog.Error("a notice was set aside", "to", chatKey(s.to), "kind", notice.Kind, "error", s.mask(rejection))
	loss := core.Say("outbox.set_aside").WithPhrase("Where", nameOf(s.to)).
		WithPhrase("What", s.renderer.Describe(tx, notice)).With("Error", s.mask(rejection))
	s.changeDeliveries(tx, []Entry{entry}, func(delivery *Delivery) { delivery.SetAside = true })
	if entry.AboutRejection {
		return
	}
	s.journal(tx, core.NoticeSetAside, notice, loss)
	if s.to.Service != notifierChannel {
		alert := core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Job: notice.Job, To: s.to, Text: loss}
		s.post(tx, Entry{Notice: alert, AboutRejection: true})
	}
}
