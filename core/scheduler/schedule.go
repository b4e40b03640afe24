package scheduler

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	oneDay = 24 * time.Hour
	// epochYear begins the count of every repeating schedule, so that slots depend on no state.
	// Changing it would move them all.
	epochYear = 2024
	// horizonYears is the longest gap between two of the same weekday on 29 February.
	horizonYears = 40
	// longestJump bounds what daylight saving does to a clock.
	longestJump = 2 * time.Hour
)

// nextFunc gives the first slot later than after, which is in the schedule's zone, or zero.
type nextFunc func(after time.Time) time.Time

// dayFilter is given dates as midnight in UTC.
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

// interval counts real time, so daylight saving changes no gap.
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

// next compares slots near after, because daylight saving can move one past the ones that follow.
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

// noonOf stands for a date in a zone, where midnight may not exist.
func noonOf(date time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	return time.Date(year, month, day, 12, 0, 0, 0, zone)
}
