package scheduler

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	oneDay = 24 * time.Hour
	// epochYear is the year from whose start intervals and "every N days" are counted, so that slots depend on no
	// stored state. Changing it would move them all.
	epochYear = 2024
	// horizonYears is how far ahead a slot is looked for. It is the longest wait for 29 February to fall on a given
	// weekday.
	horizonYears = 40
	// longestJump is the most by which daylight saving moves a clock in any zone.
	longestJump = 2 * time.Hour
)

// nextFunc gives the first slot later than after, or zero if there is none. after must be in the schedule's zone.
type nextFunc func(after time.Time) time.Time

// dayFilter reports whether a schedule fires on a date, which is given as midnight in UTC.
type dayFilter func(date time.Time) bool

type schedule struct {
	text string
	zone *time.Location
	next nextFunc
}

func (s schedule) Next(after time.Time) time.Time { return s.next(after.In(s.zone)) }

func (s schedule) String() string { return s.text }

func once(slot time.Time) nextFunc {
	return func(after time.Time) time.Time {
		if slot.After(after) {
			return slot
		}
		return time.Time{}
	}
}

// interval counts elapsed time, so its slots stay evenly spaced when the clocks change.
func interval(period time.Duration, zone *time.Location) nextFunc {
	start := epoch(zone)
	return func(after time.Time) time.Time {
		intoPeriod := after.Sub(start) % period
		if intoPeriod < 0 {
			intoPeriod += period
		}
		return after.Add(period - intoPeriod)
	}
}

func everyDays(count int) dayFilter {
	start := epoch(time.UTC)
	return func(date time.Time) bool { return int(date.Sub(start)/oneDay)%count == 0 }
}

// calendar fires once at each of its times, which are in order, on each of its days.
type calendar struct {
	days  dayFilter
	times []core.TimeOfDay
}

// next cannot simply take the first time of day after the given one. A time that is skipped when clocks go forward
// fires later, and may come after times that follow it in the list: 02:30 becomes 03:30, after 03:15. So it starts a
// little early, and takes the earliest of the candidates.
func (c calendar) next(after time.Time) (best time.Time) {
	earliest := wallClock(after).Add(-longestJump)
	date, end := earliest.Truncate(oneDay), earliest.AddDate(horizonYears, 0, 1)
	first, _ := slices.BinarySearch(c.times, core.TimeOfDay(earliest.Sub(date)/time.Minute))
	for ; date.Before(end); date, first = date.Add(oneDay), 0 {
		if !best.IsZero() && date.After(wallClock(best)) {
			break
		}
		if c.days(date) {
			best = core.Earliest(best, firstAfter(after, date, c.times[first:]))
		}
	}
	return best
}

// firstAfter gives the earliest slot on one date that is later than after, or zero.
func firstAfter(after, date time.Time, times []core.TimeOfDay) (best time.Time) {
	noon := noonOf(date, after.Location())
	for _, at := range times {
		if !best.IsZero() && date.Add(time.Duration(at)*time.Minute).After(wallClock(best)) {
			break
		}
		if slot := at.On(noon); slot.After(after) {
			best = core.Earliest(best, slot)
		}
	}
	return best
}

func epoch(zone *time.Location) time.Time {
	return time.Date(epochYear, time.January, 1, 0, 0, 0, 0, zone)
}

// wallClock is what the clock shows at an instant, as if in UTC.
func wallClock(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// noonOf gives noon on a date in a zone. Noon represents the date because some zones skip midnight.
func noonOf(date time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	return time.Date(year, month, day, 12, 0, 0, 0, zone)
}
