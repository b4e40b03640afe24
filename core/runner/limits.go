package runner

import (
	"math"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// costGrace lets an agent whose last answer crossed the bound finish as done. It is allowed no
// further action meanwhile.
const costGrace = 2 * time.Second

// backstopFactor is how many times its limit an agent may spend when it has declared that it stops by itself.
const backstopFactor = 2

// limits halts a run that takes too long, falls silent or spends too much. A zero limit is none.
// Times are read from Go's monotonic clock, which stands still while the machine sleeps.
type limits struct {
	timeout     time.Duration
	idleTimeout time.Duration
	halt        func(*ending)

	mu    sync.Mutex
	timer *time.Timer
	// began is moved forward by each wait, so that the time since is the time worked.
	began    time.Time
	lastSign time.Time
	// holds counts the open waits. There has been one ever since heldSince.
	holds     int
	heldSince time.Time
	// maxCost is the owner's limit, and haltAt is the amount at which the runner steps in.
	maxCost, haltAt core.Dollars
	overspent       bool
}

func (l *limits) start() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.began, l.lastSign = time.Now(), time.Now()
	l.timer = time.AfterFunc(0, l.check)
}

// stop is a hold that is never released.
func (l *limits) stop() { l.hold() }

func (l *limits) signOfLife() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastSign = time.Now()
}

// hold makes both time limits stand still until release is called.
func (l *limits) hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds++; l.holds == 1 {
		l.heldSince = time.Now()
		l.timer.Stop()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.holds--; l.holds == 0 {
			l.began, l.lastSign = l.began.Add(time.Since(l.heldSince)), time.Now()
			l.timer.Reset(0)
		}
	}
}

func (l *limits) check() {
	l.mu.Lock()
	defer l.mu.Unlock()
	total, idle := timeLeft(l.timeout, l.began), timeLeft(l.idleTimeout, l.lastSign)
	switch {
	case l.holds > 0:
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

// setMaxCost sets the spending limit. An agent that enforces it by itself knows its own prices better than
// any estimate does, so it is halted only well past the limit, in case it does not stop after all.
func (l *limits) setMaxCost(maxCost core.Dollars, agentEnforces bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.maxCost, l.haltAt = maxCost, maxCost
	if agentEnforces {
		l.haltAt *= backstopFactor
	}
}

func (l *limits) spent(total core.Dollars) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.maxCost > 0 && total >= l.haltAt && !l.overspent {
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
