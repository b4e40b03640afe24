package host

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// limits say how long a plugin is waited for.
type limits struct {
	start time.Duration
	// answer bounds a check or an inspection, and notify the sending of one notification.
	answer time.Duration
	notify time.Duration
	// stop is how long an agent has to give its result once it was told to stop.
	stop time.Duration
	// idle is how long a notifier is kept after its last notification.
	idle time.Duration
	// restart is the wait before a notifier that crashed or hung is started again.
	restart core.Backoff
}

func defaultLimits() limits {
	return limits{
		start: 30 * time.Second, answer: time.Minute, notify: time.Minute, stop: 4 * time.Second,
		idle: 10 * time.Second, restart: core.Backoff{First: time.Second, Longest: 5 * time.Minute},
	}
}
