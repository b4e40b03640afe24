package host

import "time"

// limits say how long a plugin is waited for.
type limits struct {
	start time.Duration
	// answer bounds a check or an inspection, and notify one bulletin.
	answer time.Duration
	notify time.Duration
	// stop is how long an agent has to give its result once it was told to stop.
	stop time.Duration
	// idle is how long a notifier is kept after its last bulletin.
	idle time.Duration
	// A notifier that broke rests for firstRest, and twice as long each time, up to longestRest.
	firstRest   time.Duration
	longestRest time.Duration
}

func usualLimits() limits {
	return limits{
		start: 30 * time.Second, answer: time.Minute, notify: time.Minute, stop: 4 * time.Second,
		idle: 10 * time.Second, firstRest: time.Second, longestRest: 5 * time.Minute,
	}
}
