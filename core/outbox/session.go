package outbox

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/veglia-bot/veglia/core"
)

// session is one Run: the services of one config, and a lane for each address that had work.
type session struct {
	*Outbox
	ctx       context.Context
	renderer  core.Renderer
	chats     map[string]core.Transport
	notifiers map[string]core.Notifier

	// maintenance wakes the housekeeping. With mustRescan set, it goes through all that waits.
	maintenance core.Waker
	mustRescan  atomic.Bool

	mu      sync.Mutex
	senders map[core.Address]*sender
	buckets map[string]*rate.Limiter
	ended   bool
	running sync.WaitGroup
}

// Run sends notices until ctx ends, and then gives the sends in flight a moment to finish and be
// recorded. Once it has returned it may be called again, with other services.
func (o *Outbox) Run(ctx context.Context, renderer core.Renderer, chats []core.Transport, notifiers map[string]core.Notifier) {
	s := &session{
		Outbox: o, ctx: ctx, renderer: renderer, notifiers: notifiers,
		chats:       map[string]core.Transport{},
		maintenance: core.NewWaker(),
		senders:     map[core.Address]*sender{},
		buckets:     map[string]*rate.Limiter{},
	}
	for _, chat := range chats {
		s.chats[chat.Name()] = chat
	}
	s.mustRescan.Store(true)
	o.session.Store(s)
	s.maintain()

	o.session.CompareAndSwap(s, nil)
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.running.Wait()
}

// wake has an address's lane look for work, and opens the lane if need be. It never blocks.
func (s *session) wake(to core.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open, found := s.senders[to]; found {
		open.waker.Wake()
		return
	}
	service := s.backendFor(to)
	if s.ended || service == nil || isOwnerless(to) {
		return
	}
	if s.buckets[chatKey(to)] == nil {
		limit := service.RateLimit(to)
		s.buckets[chatKey(to)] = rate.NewLimiter(rate.Every(limit.Every), max(limit.Burst, 1))
	}
	opened := &sender{
		session: s, to: to, backend: service, bucket: s.buckets[chatKey(to)],
		waker: core.NewWaker(), begun: map[EntryID]rendering{},
	}
	s.senders[to] = opened
	s.running.Go(opened.run)
}

func (s *session) wakeAll() {
	s.mustRescan.Store(true)
	s.maintenance.Wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.senders {
		open.waker.Wake()
	}
}

// change edits a parcel as it is now, if it is still there. It journals a hold, once, and removes
// a parcel that has arrived everywhere.
func (s *session) change(tx *core.Tx, id EntryID, edit func(*Entry)) {
	entry, found := entryTable(tx).Get(id)
	if !found {
		return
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
}

// journal names the request or the run that a notice is about, so that the report tells it once.
func (s *session) journal(tx *core.Tx, kind core.EventKind, notice core.Notice, text core.Phrase) {
	event := core.Event{At: s.clock.Now(), Kind: kind, Job: notice.Job, Request: notice.Request, Text: text}
	if notice.Kind == core.ResultNotice {
		event.Run = notice.Run
	}
	tx.Record(event)
}

// reroute readdresses a parcel and wakes the lanes that it now waits in.
func (s *session) reroute(tx *core.Tx, id EntryID) {
	s.change(tx, id, func(entry *Entry) {
		s.readdress(tx, entry)
		for _, delivery := range entry.Deliveries {
			s.wakeSender(tx, delivery.To)
		}
	})
}
