package scheduler

import (
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/veglia-bot/veglia/core"
)

const allHours = 1<<24 - 1

func isCron(text string) bool {
	return text != "" && strings.ContainsRune("*0123456789", rune(text[0])) &&
		strings.Contains(text, " ") && !strings.ContainsAny(text, ":=")
}

// parseCron uses the library only to parse the fields. The library's own Next would fire twice when clocks go back.
func parseCron(text string) (nextFunc, error) {
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text)
	if err != nil {
		return nil, core.Say("schedule.bad_cron").With("Text", text).With("Cause", err.Error())
	}
	spec := parsed.(*cron.SpecSchedule)
	slots := calendar{days: cronDays(spec, strings.Fields(text))}
	for at := range core.TimeOfDay(24 * 60) {
		if has(spec.Hour, int(at/60)) && has(spec.Minute, int(at%60)) {
			slots.times = append(slots.times, at)
		}
	}
	if slots.next(epoch(time.UTC)).IsZero() {
		return nil, core.Say("schedule.never").With("Text", text)
	}
	if spec.Hour&allHours == allHours {
		return everyHour(slots.days, spec.Minute), nil
	}
	return slots.next, nil
}

// cronDays follows crontab: when both day fields are restricted, either is enough.
func cronDays(spec *cron.SpecSchedule, fields []string) dayFilter {
	isOpen := func(field string) bool { return field[0] == '*' || field == "?" }
	needsBoth := isOpen(fields[2]) || isOpen(fields[4])
	return func(date time.Time) bool {
		inMonth, inWeek := has(spec.Dom, date.Day()), has(spec.Dow, int(date.Weekday()))
		if needsBoth {
			return has(spec.Month, int(date.Month())) && inMonth && inWeek
		}
		return has(spec.Month, int(date.Month())) && (inMonth || inWeek)
	}
}

// everyHour is for a cron line that fires in every hour. It counts real minutes, so it also fires in the hour that is
// repeated when clocks go back.
func everyHour(days dayFilter, minutes uint64) nextFunc {
	midnights := calendar{days, []core.TimeOfDay{0}}
	return func(after time.Time) time.Time {
		at := after.Truncate(time.Minute).Add(time.Minute)
		for !at.IsZero() {
			switch {
			case !days(wallClock(at).Truncate(oneDay)):
				at = midnights.next(at)
			case has(minutes, at.Minute()):
				return at
			default:
				at = at.Add(time.Minute)
			}
		}
		return at
	}
}

func has(bits uint64, n int) bool { return bits&(1<<n) != 0 }
