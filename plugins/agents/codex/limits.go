package codex

import (
	"regexp"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// limitsOneModel reports whether the message of a usage limit says that other models still work.
func limitsOneModel(message string) bool { return strings.Contains(message, "Switch to another model") }

// resetOf says when a usage limit ends, or gives zero. The message has the provider's own answer, to the minute. The
// windows have seconds, but may be left from an earlier reply. The location of now is that of Codex's clock.
func resetOf(message string, windows rateLimits, now time.Time) time.Time {
	exact, stated := resetOfWindows(windows), resetInMessage(message, now)
	if stated.IsZero() || exact.Truncate(time.Minute).Equal(stated) {
		return exact
	}
	return stated.Add(time.Minute)
}

// resetOfWindows is the end of the short window, or of the long one if that is used up and ends later.
func resetOfWindows(windows rateLimits) time.Time {
	seconds := windows.Primary.ResetsAt
	if windows.Secondary.UsedPercent >= 100 {
		seconds = max(seconds, windows.Secondary.ResetsAt)
	}
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// resetInMessage reads "try again at Jan 7th, 2027 1:55 PM". Codex leaves out the date when it is today's.
func resetInMessage(message string, now time.Time) time.Time {
	found := regexp.MustCompile(`again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(message)
	if found == nil {
		return time.Time{}
	}
	const dateLayout = "Jan 2, 2006"
	date := found[1] + found[2]
	if date == "" {
		date = now.Format(dateLayout)
	}
	stated, _ := time.ParseInLocation(dateLayout+" 3:04 PM", date+" "+found[3], now.Location()) // Zero is unknown.
	return stated
}

// zoneOf is the time zone in which the profile's Codex writes times.
func zoneOf(profile sdk.Profile) *time.Location {
	if name := strings.TrimPrefix(profile.Getenv("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return time.Local
}
