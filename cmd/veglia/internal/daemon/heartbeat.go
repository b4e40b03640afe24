package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

const (
	heartbeatPeriod  = time.Minute
	heartbeatTimeout = 10 * time.Second
)

// sendHeartbeats calls heartbeat_url about once a minute, but only after a pass of the engine's loop,
// and not while something keeps runs from starting. So a missing call means that no work is getting done.
func (d *Daemon) sendHeartbeats(ctx context.Context) {
	var last time.Time
	failing := trouble.Condition{Name: "heartbeat", Trouble: core.Say("trouble.heartbeat"), Grace: trouble.HitchGrace}
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.passEnded:
		}
		address, now := d.live.Current().HeartbeatURL, d.clock.Now()
		if address == "" {
			d.troubles.Clear(failing.Name)
			continue
		}
		if now.Sub(last).Abs() < heartbeatPeriod || d.Engine.IsBlocked() {
			continue
		}
		last = now
		if err := callHeartbeatURL(ctx, address); ctx.Err() == nil {
			d.troubles.Check(failing, err)
		}
	}
}

// callHeartbeatURL leaves the address out of its errors, since the address is a secret.
func callHeartbeatURL(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.Unwrap(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}
