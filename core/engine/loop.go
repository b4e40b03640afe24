package engine

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// retryPause is the wait after a pass that failed.
const retryPause = 5 * time.Second

// loop is the state that only Loop's goroutine touches.
type loop struct {
	*Engine
	slots slots
	// reportFailed is when the scheduled report last could not be made.
	reportFailed time.Time
	queue        admission.Queue
	// stopReading ends the latest reading of the chats, and waits for that.
	stopReading func()
	// checkedConfig is the last config with which the pending actions on changes were compared.
	checkedConfig *config.Config
	// failures counts the passes in a row that have failed.
	failures int
}

// Loop does whatever falls due until ctx ends. Call Recover first.
func (e *Engine) Loop(ctx context.Context) {
	l := &loop{Engine: e, stopReading: func() {}}
	defer func() { l.stopReading() }()
	last := e.lastSeen()
	l.beginSchedules()
	for l.readChatsIfAway(ctx) == nil {
		now := e.parts.Clock.Now()
		next, err := l.pass(ctx)
		l.noteResult(err)
		l.noteClock(last, now)
		last = now
		if err != nil {
			next = now.Add(retryPause)
		}
		l.sleep(ctx, next, e.wake)
	}
}

// beginSchedules has new schedules count from the daemon's start, so that a slot which comes while the chats are being
// read is not lost. Whatever fails here is tried again by the first pass, which reports it.
func (l *loop) beginSchedules() {
	start := core.Earliest(l.recovered, l.parts.Clock.Now())
	_ = l.slots.load(l.Engine, l.parts.Live.Current(), start)
	_ = l.commit(func(tx *txn.Tx) error {
		tx.Now = start.In(tx.Now.Location())
		l.advanceReports(tx, nil)
		return nil
	})
}

// pass runs each phase once, and returns when the next pass is due. A phase that fails does not keep the others from
// running.
func (l *loop) pass(ctx context.Context) (time.Time, error) {
	l.retryUnstored()
	next, err := l.slots.claim(l.Engine)
	err = cmp.Or(err, l.StoreTroubles())
	runPhase := func(run phase) {
		// A sleep can also begin in the middle of a pass.
		if l.readChatsIfAway(ctx) != nil {
			return
		}
		again, failure := run(l.Engine)
		next, err = core.Earliest(next, again), cmp.Or(err, failure)
	}
	runPhase(l.cancelUnwantedActions)
	runPhase(inOneTransaction(squad.FinishLeftovers))
	runPhase(sweeping(deadlines))
	runPhase(sweeping(squad.WakeResidents))
	runPhase(sweeping(mailbox.MarkStalled))
	// The report is built only now, so that it has what the phases above have just done.
	reportAt, reportErr := l.reportPhase()
	next, err = core.Earliest(next, reportAt), cmp.Or(err, reportErr)
	runPhase(inOneTransaction(l.startQueued))
	if err == nil && l.parts.AfterPass != nil {
		err = l.sendSummary()
	}
	return next, err
}

// phase is one part of a pass. It returns when it next has something to do, or zero.
type phase func(*Engine) (next time.Time, _ error)

func inOneTransaction(work func(*txn.Tx) time.Time) phase {
	return func(e *Engine) (next time.Time, _ error) {
		err := e.commit(func(tx *txn.Tx) error {
			next = work(tx)
			return nil
		})
		return next, err
	}
}

// sweeping does one batch of a sweep, so that the other phases have their turn.
func sweeping[V any](sweep txn.Sweep[V]) phase {
	return func(e *Engine) (next time.Time, _ error) {
		due, err := query(e, func(tx *txn.Tx) (due []V, _ error) {
			due, next = sweep.Find(tx, squad.BatchSize)
			return due, nil
		})
		if err == nil {
			err = forEach(e, due, squad.BatchSize, sweep.ActIfStillDue)
		}
		return next, err
	}
}

// deadlines refuses the requests that had no answer in time, and passes over the parents that gave none.
var deadlines = txn.Sweep[core.Request]{
	List: func(tx *txn.Tx) iter.Seq[core.Request] { return tx.Requests().In(core.OpenRequests) },
	Reread: func(tx *txn.Tx, request core.Request) (core.Request, bool) {
		request, found := tx.Requests().Get(request.ID)
		return request, found && request.IsOpen()
	},
	DueAt: func(_ *txn.Tx, request core.Request) time.Time { return approval.NextDeadline(request) },
	Act:   func(tx *txn.Tx, request core.Request) { squad.PassOn(tx, approval.Advance(tx, request)) },
}

func (l *loop) startQueued(tx *txn.Tx) time.Time {
	l.storeKeptPauses(tx)
	if l.IsHalted() {
		return time.Time{}
	}
	if reason, blocked := l.parts.Troubles.Blocking(); blocked {
		return squad.ExplainWait(tx, &l.queue, reason)
	}
	return squad.Admit(tx, &l.queue)
}

func (l *loop) sendSummary() error {
	live, _ := l.runners.live()
	wake, err := query(l.Engine, func(tx *txn.Tx) (time.Time, error) {
		return core.Earliest(l.slots.agenda.NextWake(), nextWakeForReport(tx), l.queue.NextWake(tx.Now)), nil
	})
	if err == nil {
		l.parts.AfterPass(PassSummary{Runs: len(live), NextWake: wake})
	}
	return err
}

func nextWakeForReport(tx *txn.Tx) time.Time {
	if !tx.Config.WakeReport {
		return time.Time{}
	}
	return tx.Preferences.ReportAt.Next(tx.Now)
}
