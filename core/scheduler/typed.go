package scheduler

import (
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// These are compiled on first use, so that a command which parses no time starts faster.
var (
	clockForm    = core.LazyRegexp(`^(\d\d?)(?:[:.h](\d\d)(?::00)?|h)? ?([ap]m)?$`)
	durationPart = core.LazyRegexp(`^(\d+(?:\.\d+|,\d\d?)?) ?([a-z]*) ?`)
)

// ParseTimeOfDay reads a time as people type it: 7:30, 07:30, 7.30, 7h30, 7 or 7:30 pm.
func ParseTimeOfDay(text string) (core.TimeOfDay, error) {
	if form := clockForm().FindStringSubmatch(normalize(text)); form != nil {
		hour, _ := strconv.Atoi(form[1])
		minute, _ := strconv.Atoi(form[2])
		valid := hour < 24 && minute < 60
		if half := form[3]; half != "" {
			valid = valid && 1 <= hour && hour <= 12
			hour %= 12
			if half == "pm" {
				hour += 12
			}
		}
		if valid {
			return core.TimeOfDay(hour*60 + minute), nil
		}
	}
	return 0, core.Say("schedule.bad_time").With("Text", text)
}

// ParseDuration reads a length of time as people type it: 90m, 1h30m, 1h30, 1.5 hours or 30 days.
// Only 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	const longest = float64(100 * 365 * oneDay)
	rest := normalize(text)
	if rest == "0" {
		return 0, nil
	}
	var total float64
	var previous time.Duration
	for {
		part := durationPart().FindStringSubmatch(rest)
		if part == nil {
			break
		}
		unit := unitNamed(part[2])
		if part[2] == "" && previous == time.Hour {
			unit = time.Minute
		}
		amount, _ := strconv.ParseFloat(strings.Replace(part[1], ",", ".", 1), 64)
		total += amount * float64(unit)
		if unit == 0 || total > longest {
			break
		}
		rest, previous = rest[len(part[0]):], unit
		if rest == "" {
			return time.Duration(total).Round(time.Microsecond), nil
		}
	}
	return 0, core.Say("schedule.bad_duration").With("Text", text)
}

func unitNamed(name string) time.Duration {
	switch name {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return oneDay
	case "w", "week", "weeks":
		return 7 * oneDay
	case "y", "year", "years":
		return 365 * oneDay
	}
	return 0
}

func normalize(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
