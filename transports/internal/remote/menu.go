package remote

import (
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// KeepMenu registers the receiver's menu at the first wake-up, and again at any later one that
// finds it changed. It returns when ctx ends.
func KeepMenu(ctx context.Context, clock core.Clock, wake core.Waker, receiver core.Receiver,
	register func(context.Context, []core.MenuItem) error,
) {
	var registered []core.MenuItem
	failures := 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
		}
		menu := receiver.Menu()
		if registered != nil && slices.Equal(menu, registered) {
			continue
		}
		err := register(ctx, menu)
		if ctx.Err() != nil {
			return
		}
		receiver.MenuRegistered(err)
		if err == nil {
			registered, failures = append([]core.MenuItem{}, menu...), 0
			continue
		}
		failures++
		Pause(ctx, clock, core.Backoff{First: time.Second, Longest: time.Hour}.After(failures))
		wake.Wake()
	}
}
