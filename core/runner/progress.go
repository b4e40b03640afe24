package runner

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// progressPace is the least time between two reports of progress, each of which the engine stores.
const progressPace = 3 * time.Second

// progress is where a run stands, and tells the engine at a slow pace.
type progress struct {
	updates *updates

	mu    sync.Mutex
	now   core.Progress
	meter meter
	// rest runs for progressPace after each report. What changes meanwhile is untold.
	rest    *time.Timer
	untold  bool
	stopped bool
}

func (p *progress) priceBy(prices *core.Prices) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meter.prices = prices
}

// setSession reports at once, since a crash must find the conversation to resume.
func (p *progress) setSession(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if session != p.now.Session {
		p.now.Session = session
		p.tell()
	}
}

func (p *progress) setActivity(activity string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.Activity = activity
	p.changed()
}

func (p *progress) setUsage(usage core.Usage) core.Cost {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.Cost = p.meter.read(usage)
	p.changed()
	return p.now.Cost
}

// stop gives where the run stood at its end.
func (p *progress) stop() core.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	if p.rest != nil {
		p.rest.Stop()
	}
	return p.now
}

func (p *progress) changed() {
	if p.untold = true; p.rest == nil {
		p.tell()
	}
}

func (p *progress) tell() {
	if p.stopped {
		return
	}
	p.untold = false
	p.updates.send(core.Update{Progress: new(p.now)})
	if p.rest == nil {
		p.rest = time.AfterFunc(progressPace, p.rested)
	}
}

func (p *progress) rested() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rest = nil; p.untold {
		p.tell()
	}
}
