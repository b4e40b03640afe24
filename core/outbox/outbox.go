// Package outbox delivers notices. A notice is stored first, rendered when it is sent, and tried until a service
// confirms it. Each address has a sender of its own, so that none can delay another.
package outbox

import (
	"slices"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/trouble"
)

// Outbox implements core.Outbox. Notices may be posted whether or not Run is running.
type Outbox struct {
	store    core.Store
	live     *config.Live
	clock    core.Clock
	troubles *trouble.Tracker
	unstored unstoredList
	// settings is what rememberSettings copied, or nil.
	settings atomic.Pointer[memoryRecords]
	// session is the state of the current call of Run, or nil.
	session atomic.Pointer[session]
}

// New returns an outbox that stores notices, and sends none until Run.
func New(store core.Store, live *config.Live, clock core.Clock, troubles *trouble.Tracker) *Outbox {
	return &Outbox{store: store, live: live, clock: clock, troubles: troubles}
}

// Post implements core.Outbox.
func (o *Outbox) Post(tx *core.Tx, notice core.Notice) { o.post(tx, Entry{Notice: notice}) }

// post gives a new entry its time and its addresses, and stores it unless it has nowhere to go.
func (o *Outbox) post(tx *core.Tx, entry Entry) {
	now := o.clock.Now()
	if entry.Notice.At.IsZero() {
		entry.Notice.At = now
	}
	entry.Held = entry.Notice.CanBeHeld() && o.live.Preferences(tx).IsQuiet(now)
	for _, to := range o.destinations(tx, entry.Notice) {
		entry.Deliveries = append(entry.Deliveries, Delivery{To: to})
	}
	if len(entry.Deliveries) == 0 {
		return
	}
	entry = addEntry(tx, entry)
	o.enqueueEntry(tx, entry)
	if entry.Held {
		o.afterCommit(tx, func(s *session) {
			s.noteHolds(entry.ID)
			s.maintenance.Wake()
		})
	} else if entry.Notice.Kind == core.ReplyNotice {
		o.endBackOff(tx, entry.Notice.To.Service)
	}
}

// Revise queues an edit that replaces the content of a sent message. Like any send, it keeps to the rate limit
// and is tried again after a failure.
func (o *Outbox) Revise(tx *core.Tx, at core.MessageRef, message core.Message) {
	if sentTable(tx).Count(messageAt(at)) == 0 {
		addSent(tx, SentMessage{Ref: at, To: at.At, Sent: o.clock.Now()})
	}
	sent, _ := core.First(sentTable(tx).NewestIn(messageAt(at)))
	message.Files = nil
	o.endBackOff(tx, sent.To.Service)
	o.markStale(tx, sent, &message)
}

func (o *Outbox) markStale(tx *core.Tx, sent SentMessage, replacement *core.Message) {
	sent.Wanted++
	sent.Replacement = replacement
	sentTable(tx).Put(sent)
	o.enqueueEdit(tx, sent)
}

// WasShown implements core.Outbox.
func (o *Outbox) WasShown(tx *core.Tx, subject core.Subject) bool {
	return sentTable(tx).Count(messagesAbout(subject)) > 0
}

// MessagesAbout lists the sent messages that show a subject, oldest first. It leaves out those in the private
// chat of someone who is no longer an owner.
func (o *Outbox) MessagesAbout(tx *core.Tx, subject core.Subject) (refs []core.MessageRef) {
	owners := o.live.Owners(tx)
	for sent := range sentTable(tx).In(messagesAbout(subject)) {
		isOwner := func(owner core.Owner) bool {
			return owner.Service == sent.To.Service && owner.User == sent.To.User
		}
		if sent.To.User == "" || sent.To.Service == core.Console || slices.ContainsFunc(owners, isOwner) {
			refs = append(refs, sent.Ref)
		}
	}
	return refs
}

// NoticeAt tells which notice a sent message came from, without its text.
func (o *Outbox) NoticeAt(tx *core.Tx, at core.MessageRef) (core.Notice, bool) {
	sent, _ := core.First(sentTable(tx).NewestIn(messageAt(at)))
	return sent.Notice, sent.Notice.Kind != ""
}

// Backlog implements core.Outbox.
func (o *Outbox) Backlog(tx *core.Tx) core.Backlog {
	entries := entryTable(tx)
	first, _ := core.First(entries.In(dueEntries))
	backlog := core.Backlog{
		Waiting:  entries.Count(dueEntries),
		Oldest:   first.Notice.At,
		SetAside: entries.Count(setAsideEntries),
	}
	held, now := entries.Count(heldEntries), o.clock.Now()
	switch {
	case o.live.Preferences(tx).IsQuiet(now):
		backlog.Held = held
	case held > 0:
		// Quiet hours are over, so the held notices are due. They count as waiting only from now, or a machine
		// that has just woken would show them as overdue. If sending them fails, Troubles says so.
		backlog.Waiting, backlog.Oldest = backlog.Waiting+held, core.Earliest(backlog.Oldest, now)
	}
	return backlog
}

// Troubles says which addresses keep notices waiting, why, and the fix where one is known.
func (o *Outbox) Troubles(tx *core.Tx) (troubles []core.Phrase) {
	for _, service := range o.services() {
		ownerless := core.Address{Service: service}
		if isOwnerless(ownerless) && hasWork(tx, ownerless) {
			troubles = append(troubles, core.Say("outbox.no_owner").WithPhrase("Where", nameOf(ownerless)))
		}
	}
	for state := range stateTable(tx).All() {
		if trouble := troubleOf(state); !trouble.IsZero() && hasWork(tx, state.To) {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}

func hasWork(tx *core.Tx, to core.Address) bool {
	return slices.ContainsFunc(entryQueues(), func(queue queueName) bool {
		_, found := core.First(entryTable(tx).In(entriesIn(queue, to)))
		return found
	}) || slices.ContainsFunc(editQueues(), func(queue queueName) bool {
		_, found := core.First(sentTable(tx).In(messagesIn(queue, to)))
		return found
	})
}

// Wake implements core.Outbox.
func (o *Outbox) Wake() {
	if running := o.session.Load(); running != nil {
		running.wakeAll()
	}
}

// enqueueEntry tells the senders of an entry's addresses that it is new or has changed.
func (o *Outbox) enqueueEntry(tx *core.Tx, entry Entry) {
	o.afterCommit(tx, func(s *session) {
		for _, delivery := range entry.Deliveries {
			if !delivery.Done {
				s.wake(delivery.To, itemID{entry: entry.ID})
			}
		}
	})
}

func (o *Outbox) enqueueEdit(tx *core.Tx, sent SentMessage) {
	o.afterCommit(tx, func(s *session) { s.wake(sent.To, itemID{edit: sent.ID}) })
}

// afterCommit calls effect once tx has committed, if Run is running then. Otherwise the next Run finds the work
// in the store.
func (o *Outbox) afterCommit(tx *core.Tx, effect func(*session)) {
	tx.OnCommit(func() {
		if running := o.session.Load(); running != nil {
			effect(running)
		}
	})
}
