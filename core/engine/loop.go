package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// retryPause is the wait after a pass that failed.
	retryPause = 5 * time.Second
)

// loop is the state that only Loop's goroutine touches.
type loop struct {
	*Engine
	slots slots
	// reportFailed is when the scheduled report last could not be made.
	reportFailed time.Time
	queue        admission.Queue
	// stopReading ends the latest reading of the chats, and waits for that.
	stopReading func()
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
	_ = l.slots.load(l.Engine, l.parts.Live.Current())
	_ = l.commit(func(tx *txn.Tx) error {
		l.advanceReports(tx, nil)
		return nil
	})
}

// pass runs each phase once, in a transaction of its own, and returns when the next pass is due. A phase that fails
// does not keep the others from running.
func (l *loop) pass(ctx context.Context) (time.Time, error) {
	l.retryUnstored()
	next, err := l.slots.claim(l.Engine)
	err = cmp.Or(err, l.StoreTroubles())
	runPhase := func(phase func(*txn.Tx) time.Time) {
		// A sleep can also begin in the middle of a pass.
		if l.readChatsIfAway(ctx) != nil {
			return
		}
		err = cmp.Or(err, l.commit(func(tx *txn.Tx) error {
			next = core.Earliest(next, phase(tx))
			return nil
		}))
	}
	runPhase(squad.FinishLeftovers)
	runPhase(advanceRequests)
	runPhase(squad.WakeResidents)
	runPhase(mailbox.CheckHealth)
	// The report is built only now, so that it has what the phases above have just done.
	reportAt, reportErr := l.reportPhase()
	next, err = core.Earliest(next, reportAt), cmp.Or(err, reportErr)
	runPhase(l.startQueued)
	if err == nil && l.parts.AfterPass != nil {
		err = l.sendSummary()
	}
	return next, err
}

func advanceRequests(tx *txn.Tx) (next time.Time) {
	advanced := 0
	for request := range tx.Requests().In(core.OpenRequests) {
		due := approval.NextDeadline(request)
		if due.IsZero() || due.After(tx.Now) {
			next = core.Earliest(next, due)
			continue
		}
		squad.ShowToParent(tx, approval.Advance(tx, request))
		next = tx.Now
		advanced++
		if advanced == squad.BatchSize || tx.IsFull() {
			break
		}
	}
	return next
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
