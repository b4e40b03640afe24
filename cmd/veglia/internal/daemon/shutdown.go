package daemon

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// shutdownLimit is far more than a shutdown needs, and less than the 20 seconds after which launchd kills a service.
const shutdownLimit = 15 * time.Second

// endInTime calls run, which works until ctx ends, and then waits for it no longer than shutdownLimit. The process
// must exit after that error. This is as safe as a crash, so nothing that hangs can keep the daemon alive.
func endInTime(ctx context.Context, run func(context.Context) error) error {
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-ended:
		return err
	case <-time.After(shutdownLimit):
		return core.Say("daemon.slow_end").WithDuration("Waited", shutdownLimit)
	}
}
