package config

import (
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scheduler"
)

var hoursSeparator = core.LazyRegexp(`\s*(?:[-–—]|\bto\b)\s*|\s+`)

// ParseTimeOfDay reads a time such as 7:30, 07:30, 7h30 or 7:30 pm. Its errors are phrases.
func ParseTimeOfDay(text string) (core.TimeOfDay, error) { return scheduler.ParseTimeOfDay(text) }

// ParseDuration reads a length of time such as 90m, 1h30m or 30 days. Its errors are phrases.
func ParseDuration(text string) (time.Duration, error) { return scheduler.ParseDuration(text) }

// ParseHours reads a part of the day such as 22:00-07:00, 22:00 7:00 or 10 pm to 7 am. Off and
// none give empty hours. Its errors are phrases.
func ParseHours(text string) (core.Hours, error) {
	plain := strings.NewReplacer(" am", "am", " pm", "pm").Replace(strings.ToLower(strings.TrimSpace(text)))
	if isOff(plain) {
		return core.Hours{}, nil
	}
	ends := hoursSeparator().Split(plain, -1)
	if len(ends) != 2 {
		return core.Hours{}, core.Say("config.bad_hours")
	}
	return hoursBetween(ends[0], ends[1])
}

func hoursBetween(from, to string) (hours core.Hours, err error) {
	if to == "24:00" || to == "24" {
		to = "00:00"
	}
	if hours.From, err = ParseTimeOfDay(from); err != nil {
		return core.Hours{}, err
	}
	if hours.To, err = ParseTimeOfDay(to); err != nil {
		return core.Hours{}, err
	}
	if hours.IsEmpty() {
		return core.Hours{}, core.Say("config.empty_hours")
	}
	return hours, checkHalvesOfDay(from, to, hours)
}

// checkHalvesOfDay refuses hours such as 9-5 or 7-11pm, which on a 24-hour clock are 12 hours longer than was likely
// meant.
func checkHalvesOfDay(from, to string, hours core.Hours) error {
	const noon = 12 * 60
	isLong := (hours.To-hours.From+2*noon)%(2*noon) > noon
	const padded = "00:00"
	if len(from) == len(padded) && len(to) == len(padded) {
		return nil
	}
	fromInDoubt, toInDoubt := scheduler.MayBeEitherHalf(from), scheduler.MayBeEitherHalf(to)
	hasHalf := func(text string) bool { return strings.HasSuffix(strings.ToLower(text), "m") }
	if isLong && hours.From <= noon && (fromInDoubt && (toInDoubt || hasHalf(to)) || toInDoubt && hasHalf(from)) {
		return core.Say("config.hours_either_half")
	}
	return nil
}

func isOff(text string) bool {
	switch strings.ToLower(text) {
	case "off", "none", "no", "false":
		return true
	}
	return false
}

// Suggest gives the known name nearest to what was typed, or "" when none is near.
func Suggest(typed string, known []string) (nearest string) {
	const longestName = 64
	if typed == "" || len(typed) > longestName {
		return ""
	}
	typed = strings.ToLower(typed)
	best := min(max(2, len(typed)/3), len(typed)-1) + 1
	for _, name := range known {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) >= 3 && strings.Contains(lower, typed) || typed == strings.TrimSuffix(lower, "y")+"ies" {
			distance = min(distance, 2)
		}
		if distance < best {
			nearest, best = name, distance
		}
	}
	return nearest
}
