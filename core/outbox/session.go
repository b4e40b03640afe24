package outbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// session is the state of one call of Run: the services of one config, and a sender for each address that has
// had work.
type session struct {
	*Outbox
	ctx       context.Context
	renderer  core.Renderer
	chats     map[string]core.Transport
	notifiers map[string]core.Notifier

	// maintenance wakes maintain. With mustRescan set, that also goes through everything that waits, and
	// with mustRefresh through the pending refreshes.
	maintenance core.Waker
	mustRescan  atomic.Bool
	mustRefresh atomic.Bool

	mu              sync.Mutex
	senders         map[core.Address]*sender
	unstoredSenders map[core.Address]*unstoredSender
	limiters        map[string]*chatLimiter
	ended           bool
	// newHolds are held entries that may not be in the journal yet.
	newHolds []EntryID
	// storeFailures holds the addresses whose senders cannot use the store. The zero address stands for maintain.
	storeFailures map[core.Address]bool
	running       sync.WaitGroup
}

// Run sends notices until ctx ends, and then gives the sends in flight a moment to finish and be
// recorded. Once it has returned it may be called again, with other services.
func (o *Outbox) Run(
	ctx context.Context, renderer core.Renderer, chats []core.Transport, notifiers map[string]core.Notifier,
) {
	s := &session{
		Outbox: o, ctx: ctx, renderer: renderer, notifiers: notifiers,
		chats:           map[string]core.Transport{},
		maintenance:     core.NewWaker(),
		senders:         map[core.Address]*sender{},
		unstoredSenders: map[core.Address]*unstoredSender{},
		storeFailures:   map[core.Address]bool{},
		limiters:        map[string]*chatLimiter{},
	}
	for _, chat := range chats {
		s.chats[chat.Name()] = chat
	}
	s.mustRescan.Store(true)
	_ = o.rememberSettings() // The first rescan tries again, and tells of a failure.
	o.session.Store(s)
	s.wakeUnstored()
	s.maintain()

	o.session.CompareAndSwap(s, nil)
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.running.Wait()
}

// wake has an address's sender look for work, and tells it of records that have changed. It starts the sender if
// there is none, and never blocks.
func (s *session) wake(to core.Address, changed ...itemID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if existing, found := s.senders[to]; found {
		for _, id := range changed {
			existing.arrivals[id] = true
		}
		existing.waker.Wake()
		return
	}
	service := s.backendFor(to)
	if s.ended || service == nil || isOwnerless(to) {
		return
	}
	created := &sender{
		session: s, to: to, backend: service, limiter: s.limiterOf(to, service), waker: core.NewWaker(),
		arrivals: map[itemID]bool{}, unfiled: map[itemID]bool{}, queues: queues{byID: map[itemID]*item{}},
		diagnosis: diagnosis{failing: map[*item]bool{}}, partlySent: map[EntryID]rendering{},
	}
	s.senders[to] = created
	s.running.Go(created.run)
}

// noteStore keeps a condition in the tracker for as long as the store fails any sender, or maintain.
func (s *session) noteStore(user core.Address, err error) {
	const name = "outbox/store"
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.storeFailures[user] = true
		failure := core.Say("outbox.store_failed").Because(err)
		s.troubles.Set(trouble.Condition{Name: name, Trouble: failure, Grace: trouble.HitchGrace})
		return
	}
	delete(s.storeFailures, user)
	if len(s.storeFailures) == 0 {
		s.troubles.Clear(name)
	}
}

func (s *session) wakeAll() {
	s.mustRescan.Store(true)
	s.maintenance.Wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, existing := range s.senders {
		existing.waker.Wake()
	}
}

// change edits the stored version of an entry, if it is still there. It also journals a hold that is not yet
// journalled, and removes an entry that has arrived everywhere. It returns the entry's weight.
func (s *session) change(tx *core.Tx, id EntryID, edit func(*Entry)) (weight int) {
	entry, found := entryTable(tx).Get(id)
	if !found {
		return 0
	}
	edit(&entry)
	if entry.Held && !entry.Journalled {
		entry.Journalled = true
		s.journal(tx, core.NoticeHeld, entry.Notice, s.renderer.Describe(tx, entry.Notice))
	}
	if entry.isWaiting() || entry.isSetAside() {
		entryTable(tx).Put(entry)
	} else {
		entryTable(tx).Delete(id)
	}
	return entry.weight()
}

// journal records an event about a notice. The event names the notice's request or run, so that a report which
// has a line for that does not list the notice as well.
func (s *session) journal(tx *core.Tx, kind core.EventKind, notice core.Notice, text core.Phrase) {
	event := core.Event{At: s.clock.Now(), Kind: kind, Job: notice.Job, Request: notice.Request, Text: text}
	if notice.Kind == core.ResultNotice {
		event.Run = notice.Run
	}
	tx.Record(event)
}

// reroute readdresses an entry and tells the senders of its addresses. It returns the entry's weight.
func (s *session) reroute(tx *core.Tx, id EntryID) (weight int) {
	return s.change(tx, id, func(entry *Entry) {
		s.readdress(tx, entry)
		s.enqueueEntry(tx, *entry)
	})
}
