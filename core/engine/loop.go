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
	// sleepGap is how much longer than asked a sleep must last to show that the machine slept.
	sleepGap = time.Minute
	// wakingGrace is how long deadlines then wait, so that answers given meanwhile are read first.
	wakingGrace = 20 * time.Second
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
	// graceUntil is when deadlines count again after the machine has slept.
	graceUntil time.Time
	// failures counts the passes in a row that have failed.
	failures int
}

// Loop does whatever falls due until ctx ends. Call Recover first.
func (e *Engine) Loop(ctx context.Context) {
	l := &loop{Engine: e, graceUntil: e.parts.Clock.Now().Add(wakingGrace)}
	for last := e.lastSeen(); ctx.Err() == nil; {
		now := e.parts.Clock.Now()
		l.noteJump(last, now)
		next, err := l.pass()
		l.noteResult(err)
		l.noteClock(last, now)
		last = now
		if err != nil {
			next = now.Add(retryPause)
		}
		e.parts.Clock.Sleep(ctx, next, e.wake)
	}
}

// noteJump deals with a jump of the clock between two passes. After a jump forward, which means that the machine
// slept, deadlines get a grace period.
func (l *loop) noteJump(last, now time.Time) {
	// If the clock has gone back, the grace period must still end within wakingGrace.
	l.graceUntil = core.Earliest(l.graceUntil, now.Add(wakingGrace))
	if now.Sub(last) > core.MaxSleep+sleepGap {
		l.graceUntil = now.Add(wakingGrace)
	}
}

// pass runs each phase once, in a transaction of its own, and returns when the next pass is due. A phase that fails
// does not keep the others from running.
func (l *loop) pass() (time.Time, error) {
	l.retryUnstored()
	next, err := l.slots.claim(l.Engine)
	err = cmp.Or(err, l.StoreTroubles())
	runPhase := func(phase func(*txn.Tx) time.Time) {
		err = cmp.Or(err, l.commit(func(tx *txn.Tx) error {
			next = core.Earliest(next, phase(tx))
			return nil
		}))
	}
	runPhase(squad.FinishLeftovers)
	runPhase(l.advanceRequests)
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

func (l *loop) advanceRequests(tx *txn.Tx) (next time.Time) {
	advanced := 0
	for request := range tx.Requests().In(core.OpenRequests) {
		due := approval.NextDeadline(request)
		if !due.IsZero() && due.Before(l.graceUntil) && request.Opened.Before(l.graceUntil.Add(-wakingGrace)) {
			due = l.graceUntil
		}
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
