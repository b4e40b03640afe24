package scheduler

import (
	"cmp"
	"errors"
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
	// After "2d", 12h is more of the length. After "2 days" it may also be a time, unless "at" says so.
	daysForm    = core.LazyRegexp(`^every (\d{1,4}) ?(?:days?|d)(?: at (.+)| (\d.*:.*|.*[ap]m|ore .+))?$`)
	daysAndHour = core.LazyRegexp(`^every (\d{1,4}) ?days? (\d\d? ?h(?: ?\d\d)?)$`)
	weekForm    = core.LazyRegexp(`^(?:weekly |every (?:weeks?|settimana|semaines?) )?(?:every )?` +
		`([a-z][a-z, -]*?)(?: at| ore)? (\d.*)$`)
	listBreak = core.LazyRegexp(` ?, ?| and (?:at )?`)
	dayRange  = core.LazyRegexp(`-| at `)
	partOfDay = core.LazyRegexp(` ?\b(morning|evening|night)$`)
	// commaTime is 8,15: a quarter past eight in Italy, or else two hours.
	commaTime = core.LazyRegexp(`^(\d\d?),([0-5]\d)$`)
	// spokenTime is "alle 7 e 15", which has the same two meanings. Minutes are spoken in fives.
	spokenTime = core.LazyRegexp(`\b(?:alle|ore) (\d\d?) e ([0-5][05])(?:$|[ ,])`)
)

// cronNames are crontab's names for some of its lines.
var cronNames = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

const (
	dawn   core.TimeOfDay = 6 * 60
	midday core.TimeOfDay = 12 * 60
)

var errUnknownForm = errors.New("not a form of schedule")

// Parse reads a schedule in any of its forms: daily 20:00, weekdays 09:00, mon,thu 20:00, monthly 1 09:00,
// every 3 days 20:00, every 20m, 2027-03-01 09:00, @daily, or five cron fields. The words may be English, Italian or
// French. Errors are phrases.
func Parse(text string, zone *time.Location) (core.Schedule, error) {
	text = strings.TrimSpace(text)
	if amount := capitalM().FindStringSubmatch(text); amount != nil {
		return nil, core.Say("schedule.every_capital_m").With("Amount", amount[1])
	}
	next, err := parseForm(normalize(text), zone)
	if errors.Is(err, errUnknownForm) {
		err = core.Say("schedule.unknown").With("Text", normalize(text))
	}
	if err != nil {
		return nil, err
	}
	return schedule{text, zone, next}, nil
}

func parseForm(typed string, zone *time.Location) (nextFunc, error) {
	if line, isName := cronNames[typed]; isName {
		return parseCron(line)
	}
	if form := spokenTime().FindStringSubmatch(typed); form != nil {
		return nil, oneTimeOrTwo(form[0], form[1], form[2])
	}
	text := inKnownWords(strings.TrimPrefix(typed, "@"))
	if form := datedForm().FindStringSubmatch(text); form != nil {
		return parseDated(form[1], form[2], zone)
	}
	if days, times, found := cutMonthly(text); found {
		return parseMonthly(days, times)
	}
	if isCron(typed) {
		return parseCron(typed)
	}
	if form := daysAndHour().FindStringSubmatch(text); form != nil {
		// In French, 20h is how a time is written.
		if !strings.Contains(typed, "jour") {
			return nil, core.Say("schedule.time_or_length").With("Days", form[1]).With("Hours", form[2])
		}
		return parseEveryDays(form[1], form[2])
	}
	if form := daysForm().FindStringSubmatch(text); form != nil {
		return parseEveryDays(form[1], form[2]+form[3])
	}
	if form := weekForm().FindStringSubmatch(text); form != nil {
		list, part := cutPartOfDay(form[1])
		if days, known := parseWeekdays(list); known {
			if !days.isEveryDay() && isPastMidnight(typed, form[2], part) {
				return nil, core.Say("schedule.either_day")
			}
			return parseCalendar(days, form[2], part)
		}
	}
	if length, found := strings.CutPrefix(text, "every "); found {
		return parseInterval(length, zone)
	}
	if text == "hourly" {
		return parseInterval("1h", zone)
	}
	return nil, errUnknownForm
}

func parseEveryDays(number, times string) (nextFunc, error) {
	count, _ := strconv.Atoi(number) // The forms allow only a few digits.
	if count == 0 {
		return nil, core.Say("schedule.too_often")
	}
	return parseCalendar(everyDays(count), strings.TrimPrefix(times, "ore "), "")
}

// cutPartOfDay splits "fri evening" into its days and its part of the day. "evening" alone is every day's.
func cutPartOfDay(text string) (days, part string) {
	form := partOfDay().FindStringSubmatch(text)
	if form == nil {
		return text, ""
	}
	return cmp.Or(strings.TrimSuffix(text, form[0]), "daily"), form[1]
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
// part is the part of the day that the schedule names, if any.
func parseCalendar(days dayFilter, list, part string) (nextFunc, error) {
	if form := commaTime().FindStringSubmatch(list); form != nil {
		return nil, oneTimeOrTwo(form[0], form[1], form[2])
	}
	if list == "" {
		return calendar{days, []core.TimeOfDay{0}}.next, nil
	}
	var times []core.TimeOfDay
	for _, text := range listBreak().Split(list, -1) {
		at, err := ParseTimeOfDay(text)
		if err != nil {
			return nil, err
		}
		if err := checkHalfOfDay(text, at, part, strings.HasSuffix(list, "pm")); err != nil {
			return nil, err
		}
		times = append(times, at)
	}
	slices.Sort(times)
	return calendar{days, times}.next, nil
}

func oneTimeOrTwo(text, hour, rest string) error {
	return core.Say("schedule.comma_time").With("Text", strings.Trim(text, " ,")).With("Hour", hour).With("Rest", rest)
}

// checkHalfOfDay refuses a time that reads as one before noon where the words around it point to one after noon, as
// in "every night at 11" and "8 and 9 pm".
func checkHalfOfDay(text string, at core.TimeOfDay, part string, endsInPM bool) error {
	isLate := part == "evening" || part == "night" && at >= dawn
	isMorning := at >= dawn && at < midday && !strings.HasSuffix(text, "am")
	if isLate && isMorning || MayBeEitherHalf(text) && (isLate || endsInPM) {
		return EitherHalf(text, at)
	}
	return nil
}

// isPastMidnight reports whether a schedule may mean the day after the one that it names, as "friday night at 2:00"
// and "friday at midnight" do.
func isPastMidnight(typed, times, part string) bool {
	isBeforeDawn := func(text string) bool {
		at, err := ParseTimeOfDay(text)
		return err == nil && at < dawn && (part == "night" || !MayBeEitherHalf(text))
	}
	isWord := func(word string) bool { return strings.Contains(typed, word) }
	return slices.ContainsFunc(strings.Split(synonyms["0:00"], "|"), isWord) ||
		(part == "night" || part == "evening") && slices.ContainsFunc(listBreak().Split(times, -1), isBeforeDawn)
}

// isEveryDay reports whether a choice among the days of the week has all seven.
func (days dayFilter) isEveryDay() bool {
	for day := range 7 {
		if !days(time.Time{}.AddDate(0, 0, day)) {
			return false
		}
	}
	return true
}

func parseInterval(length string, zone *time.Location) (nextFunc, error) {
	if unit := unitNamed(length); unit == time.Hour || unit == time.Minute {
		length = "1 " + length
	}
	period, err := ParseDuration(length)
	if err != nil {
		return nil, errUnknownForm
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
		case "daily", "day", "days":
			item = "mon-sun"
		case "weekdays", "weekday":
			item = "mon-fri"
		case "weekends", "weekend":
			item = "sat-sun"
		}
		ends := dayRange().Split(item, 2)
		first, last := weekdayNamed(ends[0]), weekdayNamed(ends[len(ends)-1])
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
