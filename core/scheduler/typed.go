package scheduler

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// These are compiled on first use, so that a command which parses no time starts faster.
var (
	clockForm    = core.LazyRegexp(`^(\d\d?)(?:(?:[:.]| ?(?:h|heures?) ?)(\d\d)(?::00)?| ?(?:h|heures?))? ?([ap]m)?$`)
	durationPart = core.LazyRegexp(`^(\d+(?:\.\d+|,\d\d?)?) ?([a-z]*) ?`)
	eitherHalf   = core.LazyRegexp(`^(?:[1-9]|1[0-2])(?:[:.]\d\d)?$`)
	// capitalM means months to some programs and minutes to others. After hours it can only be minutes.
	capitalM = core.LazyRegexp(`^(?:\D*|.*\d ?[yY]\D*)(\d+(?:[.,]\d+)?) ?M(?:$|[^A-Za-z])`)
	months   = core.LazyRegexp(`^(\d+(?:[.,]\d+)?) ?(?:mos?|mons?|mths?|months?|mes[ei]|mois)$`)
	// clockHours is 1.30h, which is 78 minutes as a decimal and 90 as a clock shows it.
	clockHours = core.LazyRegexp(`^(\d+)[.,](15|30|45) ?(?:h|or)[a-z]*$`)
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

// MayBeEitherHalf reports whether a time is written as on a 12-hour clock, with no am or pm: 7 or 7:30, but not 07:30.
func MayBeEitherHalf(text string) bool { return eitherHalf().MatchString(normalize(text)) }

// EitherHalf is the error for such a time where it is in doubt. at is the time as ParseTimeOfDay reads it.
func EitherHalf(text string, at core.TimeOfDay) error {
	late := (at%midday + midday).String()
	if at >= midday {
		// By itself, 12:30 would be in doubt again.
		late += " pm"
	}
	return core.Say("schedule.either_half").With("Text", text).With("Early", (at%midday).String()).With("Late", late)
}

// MinutesOrMonths is the error for an amount whose unit is an M that may mean either.
func MinutesOrMonths(amount string) error {
	return core.Say("schedule.minutes_or_months").With("Amount", amount).With("Days", monthsInDays(amount))
}

func monthsInDays(amount string) string {
	const daysInMonth = 30
	return strconv.FormatFloat(math.Round(decimal(amount)*daysInMonth), 'f', 0, 64)
}

// decimal reads digits that may have a decimal point or comma.
func decimal(digits string) float64 {
	amount, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64) // Too many digits give infinity.
	return amount
}

// checkCertain refuses the lengths of time that people mean in more than one way.
func checkCertain(text string) error {
	if form := capitalM().FindStringSubmatch(text); form != nil {
		return MinutesOrMonths(form[1])
	}
	if form := months().FindStringSubmatch(normalize(text)); form != nil {
		return core.Say("schedule.months").With("Days", monthsInDays(form[1]))
	}
	if form := clockHours().FindStringSubmatch(normalize(text)); form != nil {
		return core.Say("schedule.clock_hours").With("Text", text).With("Fix", form[1]+"h"+form[2]+"m")
	}
	return nil
}

// ParseDuration reads a length of time as people type it: 90m, 1h30m, 1h30, 1.5 hours or 30 days.
// Only 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	const longest = float64(100 * 365 * oneDay)
	if err := checkCertain(text); err != nil {
		return 0, err
	}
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
		total += decimal(part[1]) * float64(unit)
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
	case "s", "sec", "secs", "second", "seconds", "secondo", "secondi", "seconde", "secondes":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "minuto", "minuti", "mn":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "ora", "ore", "heure", "heures":
		return time.Hour
	case "d", "day", "days", "giorno", "giorni", "gg", "jour", "jours", "j":
		return oneDay
	case "w", "week", "weeks", "settimana", "settimane", "semaine", "semaines":
		return 7 * oneDay
	case "y", "year", "years", "anno", "anni", "an", "ans":
		return 365 * oneDay
	}
	return 0
}

func normalize(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
