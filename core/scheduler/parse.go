package scheduler

import (
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones must work on machines that have no zone files.

	"github.com/veglia-bot/veglia/core"
)

// These are compiled on first use, so that a command which parses no schedule starts faster.
var (
	datedForm = core.LazyRegexp(`^(\d{4}-\d\d?-\d\d?)[ t](?:at )?(.+)$`)
	daysForm  = core.LazyRegexp(`^every (\d{1,4}) ?(?:days?|d)(?: (?:at )?(\d.*:.*|.*[ap]m))?$`)
	weekForm  = core.LazyRegexp(`^(?:every )?([a-z][a-z, -]*?)(?: at)? (\d.*)$`)
	listBreak = core.LazyRegexp(` ?, ?| and `)
)

// Parse reads a schedule in any of its forms: daily 20:00, weekdays 09:00, mon,thu 20:00,
// every 3 days 20:00, every 20m, 2027-03-01 09:00, or five cron fields. Errors are phrases.
func Parse(text string, zone *time.Location) (core.Schedule, error) {
	next, err := parseForm(normalize(text), zone)
	if err != nil {
		return nil, err
	}
	return schedule{strings.TrimSpace(text), zone, next}, nil
}

func parseForm(text string, zone *time.Location) (nextFunc, error) {
	if form := datedForm().FindStringSubmatch(text); form != nil {
		return parseDated(form[1], form[2], zone)
	}
	if isCron(text) {
		return parseCron(text)
	}
	if form := daysForm().FindStringSubmatch(text); form != nil {
		count, _ := strconv.Atoi(form[1])
		if count == 0 {
			return nil, core.Say("schedule.too_often")
		}
		return parseCalendar(everyDays(count), form[2])
	}
	if form := weekForm().FindStringSubmatch(text); form != nil {
		if days, known := parseWeekdays(form[1]); known {
			return parseCalendar(days, form[2])
		}
	}
	if length, found := strings.CutPrefix(text, "every "); found {
		return parseInterval(length, zone)
	}
	if text == "hourly" {
		return parseInterval("1h", zone)
	}
	return nil, core.Say("schedule.unknown").With("Text", text)
}

func parseDated(date, clock string, zone *time.Location) (nextFunc, error) {
	day, err := time.Parse("2006-1-2", date)
	if err != nil {
		return nil, core.Say("schedule.bad_date").With("Text", date)
	}
	at, err := ParseTimeOfDay(clock)
	if err != nil {
		return nil, err
	}
	return once(at.On(noonOf(day, zone))), nil
}

// parseCalendar makes a schedule from a choice of days and a list of times of day. An empty list means midnight.
func parseCalendar(days dayFilter, list string) (nextFunc, error) {
	if list == "" {
		return calendar{days, []core.TimeOfDay{0}}.next, nil
	}
	var times []core.TimeOfDay
	for _, text := range listBreak().Split(list, -1) {
		at, err := ParseTimeOfDay(text)
		if err != nil {
			return nil, err
		}
		times = append(times, at)
	}
	slices.Sort(times)
	return calendar{days, times}.next, nil
}

func parseInterval(length string, zone *time.Location) (nextFunc, error) {
	if length == "hour" || length == "minute" {
		length = "1 " + length
	}
	period, err := ParseDuration(length)
	if err != nil {
		return nil, core.Say("schedule.unknown").With("Text", "every "+length)
	}
	if period < time.Second {
		return nil, core.Say("schedule.too_often")
	}
	return interval(period, zone), nil
}

// parseWeekdays reads a list whose items are days, ranges such as mon-fri, or words such as weekends.
func parseWeekdays(list string) (days dayFilter, known bool) {
	var chosen [7]bool
	for _, item := range listBreak().Split(list, -1) {
		switch item {
		case "daily", "day", "nightly", "night":
			item = "mon-sun"
		case "weekdays", "weekday":
			item = "mon-fri"
		case "weekends", "weekend":
			item = "sat-sun"
		}
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, last := weekdayNamed(from), weekdayNamed(to)
		if first < 0 || last < 0 {
			return nil, false
		}
		for day := first; day != last; day = (day + 1) % 7 {
			chosen[day] = true
		}
		chosen[last] = true
	}
	return func(date time.Time) bool { return chosen[date.Weekday()] }, true
}

// weekdayNamed takes a day's name, its plural, or its first three or more letters. It gives -1 for
// anything else.
func weekdayNamed(name string) time.Weekday {
	name = strings.TrimSpace(name)
	for day := time.Sunday; day <= time.Saturday && len(name) >= 3; day++ {
		if strings.HasPrefix(strings.ToLower(day.String())+"s", name) {
			return day
		}
	}
	return -1
}
