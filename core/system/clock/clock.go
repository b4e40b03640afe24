// Package clock is the machine's wall clock, which a demo or a test can move.
package clock

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Clock is the machine's clock plus an offset. It implements core.Clock.
type Clock struct {
	mu     sync.Mutex
	offset time.Duration
	// moved is closed, and replaced, by each Set.
	moved chan struct{}
}

// New returns a clock that shows the machine's time.
func New() *Clock { return &Clock{moved: make(chan struct{})} }

// Now implements core.Clock.
func (c *Clock) Now() time.Time {
	now, _ := c.read()
	return now
}

// Set makes the clock show at, and run on from there. Every sleeper wakes.
func (c *Clock) Set(at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset = time.Until(at.Round(0))
	close(c.moved)
	c.moved = make(chan struct{})
}

// Sleep implements core.Clock.
func (c *Clock) Sleep(ctx context.Context, until time.Time, wake <-chan struct{}) {
	now, moved := c.read()
	// Every sleep ends at the next multiple of MaxSleep at the latest. So all idle goroutines wake
	// together, which saves CPU: waking the process costs more than what they then do.
	wait := now.Truncate(core.MaxSleep).Add(core.MaxSleep).Sub(now)
	if !until.IsZero() {
		wait = min(wait, until.Sub(now))
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-moved:
	case <-wake:
	case <-ctx.Done():
	}
}

func (c *Clock) read() (time.Time, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Round(0).Add(c.offset), c.moved
}
