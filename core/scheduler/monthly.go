package scheduler

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	longestMonth = 31
	monthDays    = `(?:day )?((?:\d\d?|last)(?:(?: ?, ?| and )(?:\d\d?|last))*)(?: day)?`
	monthTimes   = `(?: (?:at |ore )?(\d.*))?$`
)

var (
	daysAfterMonth  = core.LazyRegexp(`^(?:monthly|every month) ` + monthDays + monthTimes)
	daysBeforeMonth = core.LazyRegexp(`^(?:every )?` + monthDays + ` ` + ofMonth + monthTimes)
	anyMonthly      = core.LazyRegexp(`^(?:monthly|every month)\b`)
)

// cutMonthly splits a monthly schedule into its list of days and its list of times. Either may be empty.
func cutMonthly(text string) (days, times string, found bool) {
	form := daysAfterMonth().FindStringSubmatch(text)
	if form == nil {
		form = daysBeforeMonth().FindStringSubmatch(text)
	}
	if form == nil {
		return "", "", anyMonthly().MatchString(text)
	}
	return form[1], form[2], true
}

// parseMonthly makes a schedule that fires in every month. A day that a month does not have means its last.
func parseMonthly(list, times string) (nextFunc, error) {
	var days []int
	for _, item := range listBreak().Split(strings.ReplaceAll(list, "last", strconv.Itoa(longestMonth)), -1) {
		day, err := strconv.Atoi(item)
		if err != nil || day < 1 || day > longestMonth {
			return nil, core.Say("schedule.bad_monthly")
		}
		days = append(days, day)
	}
	return parseCalendar(func(date time.Time) bool {
		isLast := date.Add(oneDay).Day() == 1
		return slices.Contains(days, date.Day()) || isLast && slices.Max(days) > date.Day()
	}, times, "")
}
