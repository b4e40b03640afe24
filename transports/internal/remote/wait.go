package remote

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Pause waits by the wall clock, or until ctx ends.
func Pause(ctx context.Context, clock core.Clock, length time.Duration) {
	until := clock.Now().Add(length)
	for ctx.Err() == nil {
		// left exceeds length only if the clock was set back, and the wait then ends early.
		if left := until.Sub(clock.Now()); left <= 0 || left > length {
			return
		}
		clock.Sleep(ctx, until, nil)
	}
}

// Within is context.WithTimeout by the wall clock. A call whose connection died while the machine slept is
// therefore cancelled soon after it wakes.
func Within(ctx context.Context, clock core.Clock, length time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		Pause(ctx, clock, length)
		cancel()
	}()
	return ctx, cancel
}
