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
		// The second test ends a wait that a clock set back has made longer.
		if left := until.Sub(clock.Now()); left <= 0 || left > length {
			return
		}
		clock.Sleep(ctx, until, nil)
	}
}

// Within is context.WithTimeout by the wall clock. It gives up, soon after the machine wakes, a
// call whose connection died during its sleep.
func Within(ctx context.Context, clock core.Clock, length time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		Pause(ctx, clock, length)
		cancel()
	}()
	return ctx, cancel
}
