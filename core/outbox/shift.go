package outbox

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/veglia-bot/veglia/core"
)

// shift is one Run: the services of one config, and a lane for each address that had work.
type shift struct {
	*Outbox
	ctx       context.Context
	artist    core.Renderer
	chats     map[string]core.Transport
	notifiers map[string]core.Notifier

	// chores wakes the housekeeping. With mustSurvey set, it goes through all that waits.
	chores     core.Waker
	mustSurvey atomic.Bool

	mu      sync.Mutex
	lanes   map[core.Address]*lane
	buckets map[string]*rate.Limiter
	ended   bool
	working sync.WaitGroup
}

// Run sends notices until ctx ends, and then gives the sends in flight a moment to finish and be
// recorded. Once it has returned it may be called again, with other services.
func (o *Outbox) Run(ctx context.Context, artist core.Renderer, chats []core.Transport, notifiers map[string]core.Notifier) {
	s := &shift{
		Outbox: o, ctx: ctx, artist: artist, notifiers: notifiers,
		chats:   map[string]core.Transport{},
		chores:  core.NewWaker(),
		lanes:   map[core.Address]*lane{},
		buckets: map[string]*rate.Limiter{},
	}
	for _, chat := range chats {
		s.chats[chat.Name()] = chat
	}
	s.mustSurvey.Store(true)
	o.shift.Store(s)
	s.keepHouse()

	o.shift.CompareAndSwap(s, nil)
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.working.Wait()
}

// wake has an address's lane look for work, and opens the lane if need be. It never blocks.
func (s *shift) wake(to core.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open, found := s.lanes[to]; found {
		open.waker.Wake()
		return
	}
	service := s.carrierFor(to)
	if s.ended || service == nil || isOwnerless(to) {
		return
	}
	if s.buckets[to.ChatKey()] == nil {
		pace := service.RateLimit(to)
		s.buckets[to.ChatKey()] = rate.NewLimiter(rate.Every(pace.Every), max(pace.Burst, 1))
	}
	opened := &lane{
		shift: s, to: to, carrier: service, bucket: s.buckets[to.ChatKey()],
		waker: core.NewWaker(), begun: map[core.ParcelID]drawing{},
	}
	s.lanes[to] = opened
	s.working.Go(opened.run)
}

func (s *shift) wakeAll() {
	s.mustSurvey.Store(true)
	s.chores.Wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.lanes {
		open.waker.Wake()
	}
}

// change edits a parcel as it is now, if it is still there. It journals a hold, once, and removes
// a parcel that has arrived everywhere.
func (s *shift) change(tx *core.Tx, id core.ParcelID, edit func(*core.Parcel)) {
	parcel, found := tx.Parcels().Get(id)
	if !found {
		return
	}
	edit(&parcel)
	if parcel.Held && !parcel.Journalled {
		parcel.Journalled = true
		s.journal(tx, core.NoticeHeld, parcel.Notice, s.artist.Describe(tx, parcel.Notice))
	}
	if parcel.IsWaiting() || parcel.IsSetAside() {
		tx.Parcels().Put(parcel)
	} else {
		tx.Parcels().Delete(id)
	}
}

// journal names the request or the run that a notice is about, so that the report tells it once.
func (s *shift) journal(tx *core.Tx, kind core.EventKind, notice core.Notice, text core.Phrase) {
	event := core.Event{At: s.clock.Now(), Kind: kind, Job: notice.Job, Request: notice.Request, Text: text}
	if notice.Kind == core.ResultNotice {
		event.Run = notice.Run
	}
	tx.Record(event)
}

// reroute readdresses a parcel and wakes the lanes that it now waits in.
func (s *shift) reroute(tx *core.Tx, id core.ParcelID) {
	s.change(tx, id, func(parcel *core.Parcel) {
		s.readdress(tx, parcel)
		for _, leg := range parcel.Legs {
			s.wakeLane(tx, leg.To)
		}
	})
}
