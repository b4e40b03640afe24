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
	// stopGrace is how long a call may go on after the shift has ended.
	stopGrace = 3 * time.Second
)

// sender does all the sending and editing for one address, one call at a time.
type sender struct {
	*session
	to      core.Address
	backend backend
	// bucket is shared by the topics of one chat. It fills by elapsed time, whatever the clock is set to.
	bucket *rate.Limiter
	waker  core.Waker
	// begun keeps the drawings of the parcels that are partly sent.
	begun map[EntryID]rendering
}

// operation is the next thing that a lane does. With no record, it rests until the time given.
type operation struct {
	// call is nil when only the store needs changing.
	call func(context.Context) error
	// record stores the outcome. It is not called for a failure that is the address's and not the
	// message's: rejection is nil, or why the service will never take the message.
	record func(tx *core.Tx, rejection error)
	until  time.Time
}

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
		case s.bucket.Allow():
			failure := s.attempt(next.call)
			s.commit(func(tx *core.Tx) { s.recordResult(tx, next, failure) })
			s.maintenance.Wake()
		}
	}
}

// plan picks the most pressing work and draws it, unless the address must be left alone for now.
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
		until := s.tokensAt(now, s.bucket.Burst())
		if !until.After(now) {
			return s.planEdit(tx, stale)
		}
		idle.until = core.Earliest(idle.until, until)
	}
	clear(s.begun)
	return idle
}

// tokensAt is when the bucket will hold so many tokens.
func (s *sender) tokensAt(now time.Time, wanted int) time.Time {
	if s.bucket.Limit() == rate.Inf {
		return now
	}
	missing := float64(wanted) - s.bucket.Tokens()
	if missing <= 0 {
		return now
	}
	const againstRounding = time.Microsecond
	return now.Add(time.Duration(missing/float64(s.bucket.Limit())*float64(time.Second)) + againstRounding)
}

// attempt outlives the shift by stopGrace: a call that is cut off may have arrived, and would double.
func (s *sender) attempt(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), callTimeout)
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

// commit insists, because a send that is not recorded would be made again and again.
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
