package outbox

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// sender does all the sending and editing of stored notices for one address. It makes one call at a time, unless
// a call is slow. Only its own goroutine uses its fields, except where they say otherwise.
type sender struct {
	*session
	to      core.Address
	backend backend
	limiter *chatLimiter
	waker   core.Waker
	// arrivals names the records that transactions have changed. The session's mutex guards it.
	arrivals map[itemID]bool
	// skipBackOff asks for one try before the back-off has ended. Any goroutine may set it.
	skipBackOff atomic.Bool

	queues queues
	loaded bool
	// unfiled names the records that may have changed since the queues were last brought up to date.
	unfiled    map[itemID]bool
	passedOver [priorityCount]int
	calls      []*call
	diagnosis
	// partlySent keeps the renderings of the entries that are partly sent, so that they are not rendered again
	// for each part.
	partlySent map[EntryID]rendering
}

// operation is the next thing that a sender does. It is planned on a snapshot, its call is made outside any
// transaction, and only record holds the store's writer. An operation with no record is a sleep.
type operation struct {
	// items are what it is for. There are several only for a group of held notices.
	items []*item
	// call is nil when only the store needs changing.
	call func(context.Context) error
	// record stores the outcome. rejection is nil, or why the service will never take this message. It is not
	// called after a failure that another try may get past.
	record func(tx *core.Tx, rejection error)
	// until ends a sleep, and has a monotonic reading. If it is zero, the sender sleeps until it is woken.
	until time.Time

	// what names the message to the owner.
	what core.Phrase
	// upload is the size of the call's files.
	upload int
	// isProbe says that the call is made to learn whether the service takes anything at all.
	isProbe bool
	// batch is what the call sends a part of. It is zero for an edit.
	batch batch
}

// writeOnly is an operation that changes the store and calls no service.
func writeOnly(change func(*core.Tx)) operation {
	return operation{record: func(tx *core.Tx, _ error) { change(tx) }}
}

func (s *sender) run() {
	for s.ctx.Err() == nil {
		s.recordEndedCalls()
		// The arrivals are taken before the snapshot, which therefore shows them all.
		s.mu.Lock()
		maps.Copy(s.unfiled, s.arrivals)
		s.arrivals = map[itemID]bool{}
		s.mu.Unlock()
		next, err := core.Read(s.store, s.plan)
		if err != nil {
			s.loaded = false
			s.pauseFor(err)
			continue
		}
		s.noteStore(s.to, nil)
		s.publishStuck()
		s.perform(next)
	}
	for _, active := range s.calls {
		<-active.ended
	}
	s.recordEndedCalls()
	s.noteStore(s.to, nil)
	s.troubles.Clear(s.stuckCondition())
}

func (s *sender) perform(op operation) {
	switch {
	case op.record == nil && op.until.IsZero():
		s.sleep(time.Time{}, s.waker)
	case op.record == nil:
		s.sleep(s.clock.Now().Add(time.Until(op.until)), s.waker)
	case op.call == nil:
		s.commit(func(tx *core.Tx) { op.record(tx, nil) })
		s.noteServed(op.items[0].queue())
		for _, it := range op.items {
			s.unfiled[it.id] = true
		}
	case s.limiter.Allow():
		s.start(op)
	}
}

// plan picks the most urgent work and renders it, unless a back-off, a call that has just begun or the rate limit
// says to wait.
func (s *sender) plan(tx *core.Tx) operation {
	s.fileChanges(tx)
	if len(s.queues.byID) == 0 {
		clear(s.partlySent)
		return operation{}
	}
	wallNow, c := s.clock.Now(), &choice{sender: s, now: time.Now()}
	fromWall := func(at time.Time) time.Time { return c.now.Add(at.Sub(wallNow)) }
	if quietUntil := s.live.Preferences(tx).QuietUntil(wallNow); !quietUntil.IsZero() {
		c.quiet, c.until = true, fromWall(quietUntil)
	}
	state, _ := stateTable(tx).Get(s.to)
	serviceRetryAt, retryAt := state.waitsAt(wallNow)
	if !c.isDue(fromWall(serviceRetryAt)) || !c.mayOverlap() || !c.claimTokens(1) {
		return operation{until: c.until}
	}
	if probe, found := c.planProbe(tx); found {
		return probe
	}
	if !s.skipBackOff.Load() && !c.isDue(fromWall(retryAt)) {
		return operation{until: c.until}
	}
	for {
		next := c.next()
		switch {
		case next == nil, next.history.earnsProbe() && !c.claimTokens(callsInARound),
			!next.priority.isAwaited() && !c.isDue(s.limiter.claimedByOthers(s.to)):
			return operation{until: c.until}
		case s.file(tx, next.id):
			return s.planItem(tx, next, manner{quiet: c.quiet, plain: next.history.tryPlain})
		}
	}
}

// manner is how an item is to be tried.
type manner struct {
	quiet bool
	// plain asks for no markup, and alone keeps a held notice out of a group.
	plain, alone bool
	// withoutFiles sends the text that follows the files which are next. If no files are next, or no text
	// follows, the operation has no record.
	withoutFiles bool
}

func (s *sender) planItem(tx *core.Tx, it *item, how manner) (op operation) {
	entry, _ := entryTable(tx).Get(it.id.entry)
	switch {
	case tx.Err() != nil:
		return operation{}
	case it.id.edit != 0:
		stale, _ := sentTable(tx).Get(it.id.edit)
		op = s.planEdit(tx, stale)
	case it.priority == heldPriority || it.priority == heldAlonePriority:
		op = s.planRelease(tx, it, how)
	default:
		op = s.planEntry(tx, entry, how)
	}
	if !op.until.IsZero() {
		// Only this item has to wait, so the next plan is made at once.
		it.notBefore, op.until = op.until, time.Now()
	}
	if op.items == nil {
		op.items = []*item{it}
	}
	return op
}

// commit tries a write until it succeeds or the session ends, because a send that is not recorded would be made
// again and again.
func (s *sender) commit(change func(*core.Tx)) {
	for {
		err := s.store.Update(func(tx *core.Tx) error {
			change(tx)
			return nil
		})
		if err == nil || s.ctx.Err() != nil {
			return
		}
		s.pauseFor(err)
	}
}

func (s *sender) pauseFor(err error) {
	s.noteStore(s.to, err)
	s.clock.Sleep(s.ctx, s.clock.Now().Add(storePause), nil)
}
