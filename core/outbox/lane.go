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

// lane does all the sending and editing for one address, one call at a time.
type lane struct {
	*shift
	to      core.Address
	carrier carrier
	// bucket is shared by the topics of one chat. It fills by elapsed time, whatever the clock is set to.
	bucket *rate.Limiter
	waker  core.Waker
	// begun keeps the drawings of the parcels that are partly sent.
	begun map[core.ParcelID]drawing
}

// step is the next thing that a lane does. With no record, it rests until the time given.
type step struct {
	// call is nil when only the store needs changing.
	call func(context.Context) error
	// record stores the outcome. It is not called for a failure that is the address's and not the
	// message's: rejection is nil, or why the service will never take the message.
	record func(tx *core.Tx, rejection error)
	until  time.Time
}

func chore(change func(*core.Tx)) step {
	return step{record: func(tx *core.Tx, _ error) { change(tx) }}
}

func (l *lane) run() {
	for l.ctx.Err() == nil {
		next, err := core.Read(l.store, l.plan)
		switch {
		case err != nil:
			l.pauseFor(err)
		case next.record == nil:
			l.rest(next.until, l.waker)
		case next.call == nil:
			l.commit(func(tx *core.Tx) { next.record(tx, nil) })
		case l.bucket.Allow():
			failure := l.attempt(next.call)
			l.commit(func(tx *core.Tx) { l.settle(tx, next, failure) })
			l.chores.Wake()
		}
	}
}

// plan picks the most pressing work and draws it, unless the address must be left alone for now.
func (l *lane) plan(tx *core.Tx) step {
	now := l.clock.Now()
	route, _ := tx.Routes().Get(l.to)
	if until := closedUntil(route, now); until.After(now) {
		return step{until: until}
	}
	if until := l.tokensAt(now, 1); until.After(now) {
		return step{until: until}
	}
	quietUntil := l.live.Preferences(tx).QuietUntil(now)
	quiet := !quietUntil.IsZero()

	for _, queue := range []core.Queue{core.DirectQueue, core.RequestQueue} {
		if parcel, found := core.First(tx.Parcels().In(core.ParcelsIn(queue, l.to))); found {
			return l.planParcel(tx, parcel, quiet)
		}
	}
	if stale, found := core.First(tx.Copies().In(core.CopiesIn(core.EditQueue, l.to))); found {
		return l.planEdit(tx, stale)
	}
	var idle step
	if _, found := core.First(tx.Parcels().In(core.ParcelsIn(core.HeldQueue, l.to))); found {
		if !quiet {
			return l.planRelease(tx)
		}
		idle.until = quietUntil
	}
	if parcel, found := core.First(tx.Parcels().In(core.ParcelsIn(core.NewsQueue, l.to))); found {
		return l.planParcel(tx, parcel, quiet)
	}
	if stale, found := core.First(tx.Copies().In(core.CopiesIn(core.ProgressQueue, l.to))); found {
		// Progress waits for a full bucket, so that it never uses up what a card would need.
		until := l.tokensAt(now, l.bucket.Burst())
		if !until.After(now) {
			return l.planEdit(tx, stale)
		}
		idle.until = core.Earliest(idle.until, until)
	}
	clear(l.begun)
	return idle
}

// tokensAt is when the bucket will hold so many tokens.
func (l *lane) tokensAt(now time.Time, wanted int) time.Time {
	if l.bucket.Limit() == rate.Inf {
		return now
	}
	missing := float64(wanted) - l.bucket.Tokens()
	if missing <= 0 {
		return now
	}
	const againstRounding = time.Microsecond
	return now.Add(time.Duration(missing/float64(l.bucket.Limit())*float64(time.Second)) + againstRounding)
}

// attempt outlives the shift by stopGrace: a call that is cut off may have arrived, and would double.
func (l *lane) attempt(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), callTimeout)
	defer cancel()
	defer context.AfterFunc(l.ctx, func() {
		select {
		case <-ctx.Done():
		case <-time.After(stopGrace):
			cancel()
		}
	})()
	return call(ctx)
}

// commit insists, because a send that is not recorded would be made again and again.
func (l *lane) commit(change func(*core.Tx)) {
	for {
		err := l.store.Update(func(tx *core.Tx) error {
			change(tx)
			return nil
		})
		if err == nil || l.ctx.Err() != nil {
			return
		}
		l.pauseFor(err)
	}
}

func (l *lane) pauseFor(err error) {
	slog.Error("the outbox cannot use the store", "to", l.to.ChatKey(), "error", err)
	l.clock.Sleep(l.ctx, l.clock.Now().Add(storePause), nil)
}
