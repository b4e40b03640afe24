package daemon

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/system/footprint"
)

const (
	// settleTime is how long the daemon must have had no run before it gives memory back.
	settleTime = 3 * time.Second
	// restPeriod is how often it does so again, for what chats and commands have used meanwhile.
	restPeriod = 30 * time.Minute
)

// rest shrinks an idle daemon. It never does while a run is live, so no answer waits for a page.
// The zero value is ready.
type rest struct {
	mu    sync.Mutex
	timer *time.Timer
	// next is when an idle daemon shrinks again. It is zero after work.
	next time.Time
}

// pulse is told after each round of the engine whether a run is live.
func (r *rest) pulse(busy bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch now := time.Now(); {
	case busy && r.timer != nil:
		r.timer.Stop()
		r.next = time.Time{}
	case !busy && now.After(r.next):
		r.timer, r.next = time.AfterFunc(settleTime, footprint.Shrink), now.Add(restPeriod)
	}
}
