package locales

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/message"

	"github.com/veglia-bot/veglia/core"
)

// Clock gives the time of day, such as 07:30.
func (p Printer) Clock(at time.Time) string { return at.In(p.zone).Format("15:04") }

// Date gives the weekday, day and month, such as Sat 2 Jan.
func (p Printer) Date(at time.Time) string {
	at = at.In(p.zone)
	weekdays := strings.Fields(p.Say(core.Say("format.weekdays")))
	months := strings.Fields(p.Say(core.Say("format.months")))
	return weekdays[at.Weekday()] + " " + strconv.Itoa(at.Day()) + " " + months[at.Month()-1]
}

// Moment gives the date and the time, such as Sat 2 Jan 07:30.
func (p Printer) Moment(at time.Time) string { return p.Date(at) + " " + p.Clock(at) }

// Duration gives the two largest units, such as 1 h 30 min.
func (p Printer) Duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name core.Phrase
	}{
		{24 * time.Hour, core.Say("format.days")},
		{time.Hour, core.Say("format.hours")},
		{time.Minute, core.Say("format.minutes")},
		{time.Second, core.Say("format.seconds")},
	}
	d = max(d.Round(time.Second), 0)
	for len(units) > 1 && d < units[0].size {
		units = units[1:]
	}
	text := p.Say(units[0].name.Counting(int(d / units[0].size)))
	if rest := d % units[0].size; len(units) > 1 && rest >= units[1].size {
		text += " " + p.Say(units[1].name.Counting(int(rest/units[1].size)))
	}
	return text
}

// PrecisionOf is the smallest unit in which Duration shows a duration.
func PrecisionOf(d time.Duration) time.Duration {
	switch d = d.Round(time.Second); {
	case d >= 24*time.Hour:
		return time.Hour
	case d >= time.Hour:
		return time.Minute
	}
	return time.Second
}

// Money gives dollars and cents. An amount that would round to nothing is shown as under a cent.
func (p Printer) Money(amount core.Dollars) string {
	const cent = 0.01
	if amount > 0 && amount < cent/2 {
		return "< " + p.Money(cent)
	}
	return p.Say(core.Say("format.dollars").With("Amount", p.numbers().Sprintf("%.2f", float64(amount))))
}

// Cost gives money and, for what has no price, tokens. Estimates are marked.
func (p Printer) Cost(cost core.Cost) string {
	money := p.Money(cost.Dollars)
	if cost.Estimated || cost.Subscription {
		money = p.Say(core.Say("format.estimate").With("Amount", money))
	}
	if cost.Unpriced == 0 {
		return money
	}
	tokens := p.Say(core.Say("format.tokens").Counting(int(cost.Unpriced)))
	if cost.Dollars == 0 {
		return tokens
	}
	return money + " + " + tokens
}

// Number groups digits as the language does.
func (p Printer) Number(n int64) string {
	if -1000 < n && n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return p.numbers().Sprintf("%d", n)
}

// Status names a run's status.
func (p Printer) Status(status core.RunStatus) string {
	return p.Say(core.Say("status." + string(status)))
}

func (p Printer) numbers() *message.Printer { return catalogues[p.language]().numbers }
