package remote

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Pause waits by the wall clock, or until ctx ends.
func Pause(ctx context.Context, clock core.Clock, length time.Duration) {
	pauseUntil(ctx, clock, clock.Now().Add(length), length)
}

func pauseUntil(ctx context.Context, clock core.Clock, until time.Time, length time.Duration) {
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
	// The time is read before the goroutine runs, or a sleep in between would not count.
	until := clock.Now().Add(length)
	go func() {
		pauseUntil(ctx, clock, until, length)
		cancel()
	}()
	return ctx, cancel
}
