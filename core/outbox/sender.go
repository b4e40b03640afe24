package outbox

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/veglia-bot/veglia/core"
)

const (
	// callTimeout bounds one call to a service, an upload included.
	callTimeout = 2 * time.Minute
	// stopGrace is how long a call may go on after the session has ended.
	stopGrace = 3 * time.Second
)

// sender does all the sending and editing for one address, one call at a time.
type sender struct {
	*session
	to      core.Address
	backend backend
	// limiter is a token bucket, shared by the topics of one chat. It fills by elapsed time, so setting the
	// clock does not affect it.
	limiter *rate.Limiter
	waker   core.Waker
	// partlySent keeps the renderings of the entries that are partly sent, so that they are not rendered again
	// for each part.
	partlySent map[EntryID]rendering
}

// operation is the next thing that a sender does. It is planned on a snapshot, its call is made outside any
// transaction, and only record holds the store's writer. An operation with no record is a sleep.
type operation struct {
	// call is nil when only the store needs changing.
	call func(context.Context) error
	// record stores the outcome. rejection is nil, or why the service will never take this message. It is not
	// called after a failure that another try may get past.
	record func(tx *core.Tx, rejection error)
	// until ends a sleep. If it is zero, the sender sleeps until it is woken.
	until time.Time
}

// writeOnly is an operation that changes the store and calls no service.
func writeOnly(change func(*core.Tx)) operation {
	return operation{record: func(tx *core.Tx, _ error) { change(tx) }}
}

func (s *sender) run() {
	for s.ctx.Err() == nil {
		next, err := core.Read(s.store, s.plan)
		switch {
		case err != nil:
			s.pauseFor(err)
		case next.record == nil:
			s.sleep(next.until, s.waker)
		case next.call == nil:
			s.commit(func(tx *core.Tx) { next.record(tx, nil) })
		case s.limiter.Allow():
			failure := s.attempt(context.Background(), callTimeout, next.call)
			s.commit(func(tx *core.Tx) { s.recordResult(tx, next, failure) })
			s.maintenance.Wake()
		}
	}
}

// plan picks the most urgent work and renders it, unless a back-off or the rate limit says to wait. The order is
// replies, requests, edits, held notices, other notices, and last the edits of progress messages.
func (s *sender) plan(tx *core.Tx) operation {
	now := s.clock.Now()
	state, _ := stateTable(tx).Get(s.to)
	if until := nextAttemptAt(state, now); until.After(now) {
		return operation{until: until}
	}
	if until := s.tokensAt(now, 1); until.After(now) {
		return operation{until: until}
	}
	quietUntil := s.live.Preferences(tx).QuietUntil(now)
	quiet := !quietUntil.IsZero()

	for _, queue := range []queueName{directQueue, requestQueue} {
		if entry, found := core.First(entryTable(tx).In(entriesIn(queue, s.to))); found {
			return s.planEntry(tx, entry, quiet)
		}
	}
	if stale, found := core.First(sentTable(tx).In(messagesIn(editQueue, s.to))); found {
		return s.planEdit(tx, stale)
	}
	var idle operation
	if _, found := core.First(entryTable(tx).In(entriesIn(heldQueue, s.to))); found {
		if !quiet {
			return s.planRelease(tx)
		}
		idle.until = quietUntil
	}
	if entry, found := core.First(entryTable(tx).In(entriesIn(generalQueue, s.to))); found {
		return s.planEntry(tx, entry, quiet)
	}
	if stale, found := core.First(sentTable(tx).In(messagesIn(progressQueue, s.to))); found {
		// Progress waits for a full bucket, so that it never uses up what a card would need.
		until := s.tokensAt(now, s.limiter.Burst())
		if !until.After(now) {
			return s.planEdit(tx, stale)
		}
		idle.until = core.Earliest(idle.until, until)
	}
	clear(s.partlySent)
	return idle
}

// tokensAt is when the bucket will hold so many tokens.
func (s *sender) tokensAt(now time.Time, wanted int) time.Time {
	if s.limiter.Limit() == rate.Inf {
		return now
	}
	missing := float64(wanted) - s.limiter.Tokens()
	if missing <= 0 {
		return now
	}
	const againstRounding = time.Microsecond
	return now.Add(time.Duration(missing/float64(s.limiter.Limit())*float64(time.Second)) + againstRounding)
}

// attempt makes one call, and lets it go on for stopGrace after the session has ended. A message whose call is
// cut off may still arrive, and would then be sent twice.
func (s *session) attempt(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(s.ctx, func() {
		select {
		case <-ctx.Done():
		case <-time.After(stopGrace):
			cancel()
		}
	})()
	return call(ctx)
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
	slog.Error("the outbox cannot use the store", "to", chatKey(s.to), "error", err)
	s.clock.Sleep(s.ctx, s.clock.Now().Add(storePause), nil)
}
