package runner

import (
	"math"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// costGrace is how long an agent may go on once it has reached its spending limit, so that one whose last
// answer crossed the limit can still end as done. It is allowed no further action meanwhile.
const costGrace = 2 * time.Second

// limits halts a run that takes too long, falls silent or spends too much. A zero limit is none.
// Times are read from Go's monotonic clock, which stands still while the machine sleeps.
type limits struct {
	timeout     time.Duration
	idleTimeout time.Duration
	halt        func(*ending)

	mu    sync.Mutex
	timer *time.Timer
	// began is moved forward by the length of each pause, so that the time since then is the time spent
	// working.
	began        time.Time
	lastActivity time.Time
	// pauses counts the pauses in force. There has been at least one ever since pausedSince.
	pauses      int
	pausedSince time.Time
	// busy counts what Veglia itself is doing for the run, during which the run is not idle.
	busy      int
	maxCost   core.Dollars
	overspent bool
}

func (l *limits) start() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.began, l.lastActivity = time.Now(), time.Now()
	l.timer = time.AfterFunc(0, l.check)
}

// stop turns both time limits off for good.
func (l *limits) stop() { l.pause() }

func (l *limits) markActivity() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastActivity = time.Now()
}

// pause makes both time limits stand still until resume is called. A run pauses them while it waits for an
// answer or for its children.
func (l *limits) pause() (resume func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pauses++
	if l.pauses == 1 {
		l.pausedSince = time.Now()
		l.timer.Stop()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.pauses--
		if l.pauses == 0 {
			l.began, l.lastActivity = l.began.Add(time.Since(l.pausedSince)), time.Now()
			l.timer.Reset(0)
		}
	}
}

// suspendIdle keeps the idle limit from being reached until resume is called. The other time limit goes on.
func (l *limits) suspendIdle() (resume func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.busy--
		l.lastActivity = time.Now()
	}
}

// check halts the run if a time limit has passed, and otherwise sets the timer for the next one that can.
func (l *limits) check() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.busy > 0 {
		l.lastActivity = time.Now()
	}
	total, idle := timeLeft(l.timeout, l.began), timeLeft(l.idleTimeout, l.lastActivity)
	switch {
	case l.pauses > 0:
	case total <= 0:
		l.halt(failed(core.Say("runner.timeout").WithDuration("Limit", l.timeout)))
	case idle <= 0:
		l.halt(failed(core.Say("runner.idle").WithDuration("Limit", l.idleTimeout)))
	default:
		l.timer.Reset(min(total, idle))
	}
}

func timeLeft(limit time.Duration, since time.Time) time.Duration {
	if limit == 0 {
		return math.MaxInt64
	}
	return limit - time.Since(since)
}

func (l *limits) setMaxCost(maxCost core.Dollars) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.maxCost = maxCost
}

// recordCost takes the run's total so far. Once that is too high, the run is halted at its next action or after
// costGrace, whichever comes first.
func (l *limits) recordCost(total core.Dollars) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.maxCost > 0 && total >= l.maxCost && !l.overspent {
		l.overspent = true
		time.AfterFunc(costGrace, l.enforceCost)
	}
}

func (l *limits) enforceCost() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.overspent {
		l.halt(&ending{
			Status: core.RunFailed, Failure: core.FailedBudget,
			Reason: core.Say("runner.over_budget").WithMoney("Limit", l.maxCost),
		})
	}
}
