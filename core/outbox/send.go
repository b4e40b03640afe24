package outbox

import (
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
	// withoutFiles says that this try goes ahead of the files that are next.
	withoutFiles bool
}

func (b batch) isPartlySent(to core.Address) bool { return b.entries[0].pendingTo(to).Parts > 0 }

// rendering is a batch's message, split into parts. Its key changes when the message must be rendered again.
type rendering struct {
	key   string
	parts []core.Message
}

// planEntry sends an entry, unless it now belongs elsewhere, must wait, or is no longer worth sending. A message
// that is partly sent is finished even in quiet hours, and even if its request has been settled.
func (s *sender) planEntry(tx *core.Tx, entry Entry, how manner) operation {
	notice := entry.Notice
	partlySent := entry.pendingTo(s.to).Parts > 0
	switch {
	case s.isMisaddressed(tx, entry):
		return s.planReroute(entry)
	case how.quiet && notice.CanBeHeld() && !partlySent && !entry.isRemainder():
		return writeOnly(func(tx *core.Tx) {
			s.change(tx, entry.ID, func(e *Entry) { e.Held = true })
			s.enqueueEntry(tx, entry)
		})
	case notice.Kind == core.RequestNotice && !partlySent && !isOpenRequest(tx, notice):
		return s.planDrop(entry)
	case notice.Kind == core.RequestNotice && !partlySent && isOverdue(tx, notice.Request, s.clock.Now()):
		// The request is past its deadline, as after the machine has slept. The engine expires it once it has
		// read the answers that came meanwhile, so no card is sent for it.
		return operation{until: time.Now().Add(time.Second)}
	}
	silent := how.quiet && isSilentInQuietHours(notice) || entry.isRemainder() && !entry.Whole
	return s.planSend(tx, batch{entries: []Entry{entry}, silent: silent}, how)
}

func (s *sender) planReroute(entry Entry) operation {
	return writeOnly(func(tx *core.Tx) { s.reroute(tx, entry.ID) })
}

func isSilentInQuietHours(notice core.Notice) bool {
	return notice.Urgency == core.Urgent || notice.CanBeHeld()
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
	if first.isRemainder() && !first.Whole {
		return rendering{key, s.missingParts(tx, first, s.backend.Split(message))}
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
	slog.Info("a notice was set aside", "to", chatKey(s.to), "kind", notice.Kind, "error", s.wordsOf(rejection))
	lossOf := func(what core.Phrase) core.Phrase {
		return core.Say("outbox.set_aside").WithPhrase("Where", nameOf(s.to)).
			WithPhrase("What", what).With("Error", s.wordsOf(rejection))
	}
	s.changeDeliveries(tx, []Entry{entry}, func(delivery *Delivery) { delivery.SetAside = true })
	if entry.AboutDelivery {
		return
	}
	s.journal(tx, core.NoticeSetAside, notice, lossOf(s.describe(tx, entry)))
	s.alertAbout(tx, notice, lossOf(s.describeUnquoted(tx, entry)))
}

// alertAbout tells this chat that all or part of a notice has not arrived. A notifier is told nothing.
func (s *sender) alertAbout(tx *core.Tx, notice core.Notice, text core.Phrase) {
	if s.to.Service != notifierService {
		alert := core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Job: notice.Job, To: s.to, Text: text}
		s.post(tx, Entry{Notice: alert, AboutDelivery: true})
	}
}
