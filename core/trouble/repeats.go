package trouble

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// novelty is what a repeatFilter makes of a trouble.
type novelty int

const (
	isNew novelty = iota
	isRepeat
	// isFirstTooMany is the first new trouble past maxPerPeriod, and isTooMany any later one.
	isFirstTooMany
	isTooMany
)

// repeatFilter remembers the troubles of the current period, so that one which happens in a loop floods neither
// the journal nor the chat.
type repeatFilter struct {
	period time.Duration
	since  time.Time
	seen   map[string]bool
}

func (f *repeatFilter) check(trouble core.Phrase, now time.Time) novelty {
	if f.seen == nil || now.Sub(f.since).Abs() >= f.period {
		f.since, f.seen = now, map[string]bool{}
	}
	switch cause := trouble.Cause(); {
	case f.seen[cause]:
		return isRepeat
	case len(f.seen) > maxPerPeriod:
		return isTooMany
	case len(f.seen) == maxPerPeriod:
		f.seen[cause] = true
		return isFirstTooMany
	default:
		f.seen[cause] = true
		return isNew
	}
}
