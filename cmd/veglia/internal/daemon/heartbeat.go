package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"
)

const (
	heartbeatPeriod  = time.Minute
	heartbeatTimeout = 10 * time.Second
)

// beat calls heartbeat_url about once a minute, but only in answer to a pulse of the engine, and
// not while something keeps runs from starting. So silence means that no work is getting done.
func (d *Daemon) beat(ctx context.Context) {
	var last time.Time
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-d.pulses:
		}
		address, now := d.live.Current().HeartbeatURL, d.clock.Now()
		if address == "" || now.Sub(last).Abs() < heartbeatPeriod || d.Engine.IsBlocked() {
			continue
		}
		last = now
		err := call(ctx, address)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("heartbeat_url does not answer", "error", err)
		}
		failing = err != nil
	}
}

// call's errors leave the address out, since it is a secret.
func call(ctx context.Context, address string) error {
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
