package runner

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// progressInterval is the least time between two progress updates, since the engine stores each one.
const progressInterval = 3 * time.Second

// progress holds a run's session, activity and cost, and sends them to the engine at most once in
// progressInterval.
type progress struct {
	updates *updates

	mu      sync.Mutex
	current core.Progress
	meter   costMeter
	// earlier is the cost of the calls of Agent.Work before the present one, since each counts its usage from zero.
	earlier core.Cost
	// cooldown runs for progressInterval after an update. pending says that something has changed meanwhile.
	cooldown *time.Timer
	pending  bool
	stopped  bool
}

func (p *progress) setPrices(prices *core.Prices) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meter.prices = prices
}

// setSession sends an update at once, so that the conversation can be resumed after a crash.
func (p *progress) setSession(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if session != p.current.Session {
		p.current.Session = session
		p.send()
	}
}

// beginWork sends an update at once, since the engine counts the run's time. It does not hold back the next one.
func (p *progress) beginWork() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.Working = true
	p.updates.send(core.Update{Progress: new(p.current)})
}

func (p *progress) setActivity(activity string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.Activity = activity
	p.changed()
}

func (p *progress) setUsage(usage core.Usage) core.Cost {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current.Cost = p.meter.costOf(usage); !p.earlier.IsZero() {
		p.current.Cost = p.earlier.Plus(p.current.Cost)
	}
	p.changed()
	return p.current.Cost
}

// beginTurn is for another call of Agent.Work. It gives the state so far.
func (p *progress) beginTurn() core.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.earlier, p.meter = p.current.Cost, costMeter{prices: p.meter.prices}
	return p.current
}

// stop sends no more updates, and gives the last state.
func (p *progress) stop() core.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	if p.cooldown != nil {
		p.cooldown.Stop()
	}
	return p.current
}

func (p *progress) changed() {
	p.pending = true
	if p.cooldown == nil {
		p.send()
	}
}

func (p *progress) send() {
	if p.stopped {
		return
	}
	p.pending = false
	p.updates.send(core.Update{Progress: new(p.current)})
	if p.cooldown == nil {
		p.cooldown = time.AfterFunc(progressInterval, p.endCooldown)
	}
}

func (p *progress) endCooldown() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cooldown = nil
	if p.pending {
		p.send()
	}
}
