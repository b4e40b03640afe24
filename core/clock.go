package core

import (
	"context"
	"fmt"
	"time"
)

// Clock tells wall-clock time, which goes on while the machine sleeps and can jump.
type Clock interface {
	// Now has no monotonic reading, so comparisons follow the wall clock.
	Now() time.Time
	// Sleep returns when the clock reaches until, wake delivers or ctx ends. It may return
	// earlier, and does so at least every MaxSleep: callers look at the time and loop.
	// A zero until is no deadline.
	Sleep(ctx context.Context, until time.Time, wake <-chan struct{})
}

// MaxSleep bounds one Sleep, because Go's timers stand still while the machine sleeps.
const MaxSleep = 15 * time.Second

// Waker cuts one Sleep short. Make it with NewWaker.
type Waker chan struct{}

// NewWaker remembers one wake-up, so that none is lost between two sleeps.
func NewWaker() Waker { return make(Waker, 1) }

// Wake never blocks.
func (w Waker) Wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Earliest is the first of the instants that are not zero, or zero.
func Earliest(instants ...time.Time) (first time.Time) {
	for _, at := range instants {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Period is a stretch of time. A zero To means that it has not ended.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

// TimeOfDay is minutes since midnight on a local clock.
type TimeOfDay int

// String gives 24-hour time, such as 07:30.
func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", t/60, t%60) }

// On is this time on the local date of day, in day's zone. A time that daylight saving skips moves
// forward by the length of the jump; one that it repeats is the first of the two.
func (t TimeOfDay) On(day time.Time) time.Time {
	year, month, date := day.Date()
	wall := time.Date(year, month, date, 0, int(t), 0, 0, time.UTC)
	withOffsetAt := func(near time.Time) time.Time {
		_, offset := near.In(day.Location()).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(day.Location())
	}
	const beyondAnyOffset = 24 * time.Hour
	early, late := withOffsetAt(wall.Add(-beyondAnyOffset)), withOffsetAt(wall.Add(beyondAnyOffset))
	if timeOfDay(early) != t && timeOfDay(late) == t {
		return late
	}
	return early
}

// Next is the first instant later than after at which the clock of after's zone shows this time.
func (t TimeOfDay) Next(after time.Time) time.Time {
	year, month, date := after.Date()
	for ; ; date++ {
		if at := t.On(time.Date(year, month, date, 12, 0, 0, 0, after.Location())); at.After(after) {
			return at
		}
	}
}

func timeOfDay(at time.Time) TimeOfDay { return TimeOfDay(at.Hour()*60 + at.Minute()) }

// Hours is a part of every day, which may cross midnight. It is empty when From equals To.
type Hours struct {
	From TimeOfDay `json:"from"`
	To   TimeOfDay `json:"to"`
}

// IsEmpty reports whether no instant is inside.
func (h Hours) IsEmpty() bool { return h.From == h.To }

// Contains reports whether at, read in its own zone, is inside.
func (h Hours) Contains(at time.Time) bool {
	return !h.IsEmpty() && h.To.Next(at).Before(h.From.Next(at))
}

// String gives both ends, such as 22:00–07:00.
func (h Hours) String() string { return h.From.String() + "–" + h.To.String() }
