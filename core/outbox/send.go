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

// batch is what is sent as one message: one entry, or a group of held ones. The progress through the message's
// parts is kept on the first entry's delivery.
type batch struct {
	entries []Entry
	// grouped has the entries rendered as a list of held notices, even if there is only one.
	grouped bool
	silent  bool
}

// rendering is a batch's message, split into parts. Its key changes when the message must be rendered again.
type rendering struct {
	key   string
	parts []core.Message
}

// planEntry sends an entry, unless it now belongs elsewhere, must wait, or is no longer worth sending. A message
// that is partly sent is finished even in quiet hours, and even if its request has been settled.
func (s *sender) planEntry(tx *core.Tx, entry Entry, quiet bool) operation {
	notice := entry.Notice
	partlySent := entry.pendingTo(s.to).Parts > 0
	switch {
	case s.isMisaddressed(tx, entry):
		return writeOnly(func(tx *core.Tx) { s.reroute(tx, entry.ID) })
	case quiet && notice.CanBeHeld() && !partlySent:
		return writeOnly(func(tx *core.Tx) { s.change(tx, entry.ID, func(e *Entry) { e.Held = true }) })
	case notice.Kind == core.RequestNotice && !partlySent && !isOpenRequest(tx, notice):
		return s.planDrop(entry)
	case notice.Kind == core.RequestNotice && !partlySent && isOverdue(tx, notice.Request, s.clock.Now()):
		// The request is past its deadline, as after the machine has slept. The engine expires it once it has
		// read the answers that came meanwhile, so no card is sent for it.
		return operation{until: s.clock.Now().Add(time.Second)}
	}
	return s.planSend(tx, batch{entries: []Entry{entry}, silent: quiet && isSilentInQuietHours(notice)})
}

func isSilentInQuietHours(notice core.Notice) bool {
	return notice.Urgency == core.Urgent || notice.CanBeHeld()
}

// audiblePart is the one part that makes a sound: the first that has text, which a phone shows as the preview.
func audiblePart(parts []core.Message) int {
	return max(slices.IndexFunc(parts, func(part core.Message) bool { return len(part.Blocks) > 0 }), 0)
}

// isMisaddressed reports whether an entry should no longer go to this address. It is checked just before each
// send, so that a removed owner gets nothing more.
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

// planSend sends the next part of a batch. The parts that were sent before are skipped only if they still render
// the same. Otherwise the message starts again, since a repeat is better than a gap.
//
// A part that is rejected is tried again without markup. If that is rejected too, a group is broken up so that
// each notice is tried alone, and a single notice is set aside.
func (s *sender) planSend(tx *core.Tx, b batch) operation {
	first := b.entries[0]
	delivery := *first.pendingTo(s.to)
	result := s.render(tx, b)
	parts := result.parts
	if len(parts) == 0 {
		return s.planDrop(b.entries...)
	}
	next := delivery.Parts
	if next > 0 && (next >= len(parts) || checksum(parts[:next]) != delivery.Checksum) {
		next = 0
	}
	envelope := core.Envelope{
		To: s.currentAddress(tx), Message: parts[next], Plain: delivery.Plain,
		Silent: b.silent || next != audiblePart(parts),
		Key:    idempotencyKey(first.Notice.At, s.to, b.ids(), delivery.Sends),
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
			s.changeDeliveries(tx, b.entries, func(d *Delivery) { *d = Delivery{To: d.To, Alone: true} })
			return
		default:
			s.setAside(tx, first, rejection)
			// The remaining parts are still sent, except those of a card: its buttons must not appear unless the
			// whole action was shown above them.
			finished = last || first.Notice.Request != ""
		}
		if finished {
			delete(s.partlySent, first.ID)
			s.changeDeliveries(tx, b.entries, finishDelivery)
			return
		}
		s.partlySent[first.ID] = result
		s.changeDeliveries(tx, b.entries[:1], func(delivery *Delivery) {
			delivery.Parts, delivery.Checksum, delivery.Plain = next+1, sentChecksum, false
			delivery.Sends++
		})
	}}
}

func (s *sender) render(tx *core.Tx, b batch) rendering {
	first := b.entries[0]
	key := fmt.Sprint(b.ids(), first.Revision)
	if partlySent := s.partlySent[first.ID]; partlySent.key == key {
		return partlySent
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

func (b batch) ids() []EntryID {
	ids := make([]EntryID, len(b.entries))
	for i, entry := range b.entries {
		ids[i] = entry.ID
	}
	return ids
}

// representative is the notice whose kind, job and time a notifier is given for the batch. A group of mixed
// kinds counts as an alert, and one of mixed jobs has no job.
func (b batch) representative() core.Notice {
	representative := b.entries[0].Notice
	for _, entry := range b.entries {
		if entry.Notice.Kind != representative.Kind {
			representative.Kind = core.AlertNotice
		}
		if entry.Notice.Job != representative.Job {
			representative.Job = ""
		}
	}
	return representative
}

// idempotencyKey is the key of one part, the same on every try. It includes the notice's time, so that two
// stores never give a receiver the same key.
func idempotencyKey(posted time.Time, to core.Address, ids []EntryID, sends int) string {
	sum := sha256.Sum256(fmt.Append(nil, posted.UnixNano(), ids, to, sends))
	return hex.EncodeToString(sum[:12])
}

func checksum(parts []core.Message) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // Messages always encode, and a hash takes anything.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// setAside marks a delivery as rejected, and journals that for the report. If a chat rejected it, an alert goes
// to the chat as well. When that alert is itself rejected, nothing more is journalled or sent, or a chat that
// rejects everything would cause an endless loop.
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
	if s.to.Service != notifierService {
		alert := core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Job: notice.Job, To: s.to, Text: loss}
		s.post(tx, Entry{Notice: alert, AboutRejection: true})
	}
}
