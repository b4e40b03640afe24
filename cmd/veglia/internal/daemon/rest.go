package daemon

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/system/footprint"
)

const (
	// settleTime is how long the number of runs must stand still before memory is given back.
	settleTime = time.Second
	// restPeriod is how often that is done again, for what chats and commands have used meanwhile.
	restPeriod = 30 * time.Minute
	// crowd is how many runs make memory matter more than the first answer's milliseconds.
	crowd = 16
	// The heap may grow by these percentages between collections.
	usualGrowth, crowdedGrowth = 100, 20
)

// rest keeps the daemon small while it has no run, or a crowd of them. With a few it leaves
// everything in memory, so that no answer waits for a page. The zero value is ready.
type rest struct {
	mu    sync.Mutex
	runs  int
	timer *time.Timer
	next  time.Time
}

// pulse is told after each round of the engine how many runs are live.
func (r *rest) pulse(runs int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if runs == r.runs && now.Before(r.next) {
		return
	}
	switch {
	case runs >= crowd && r.runs < crowd:
		debug.SetGCPercent(crowdedGrowth)
		go footprint.Shrink()
	case runs < crowd && r.runs >= crowd:
		debug.SetGCPercent(usualGrowth)
	}
	if r.timer != nil {
		r.timer.Stop()
	}
	if r.runs, r.next = runs, now.Add(restPeriod); runs == 0 || runs >= crowd {
		r.timer = time.AfterFunc(settleTime, footprint.Shrink)
	}
}
