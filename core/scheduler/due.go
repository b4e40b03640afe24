package scheduler

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Grace is how late a slot may be noticed and still be on time.
const Grace = 15 * time.Minute

// Due is what to do about the slots that have come since a job was last looked at.
type Due struct {
	// Run is the slot to run, or zero. Late says that it is run as a catch-up.
	Run  time.Time
	Late bool
	// Missed counts the slots that will not run, of which LastMissed is the latest.
	Missed     int
	LastMissed time.Time
	// Claimed is the instant up to which all slots are now dealt with.
	Claimed time.Time
}

// Review decides about the slots after claimed, up to now. Only the latest can run, and the others are missed. If it
// is later than Grace, it runs only with catchUp.
func Review(schedule core.Schedule, claimed, now time.Time, catchUp bool) Due {
	due := Due{Claimed: claimed}
	var latest time.Time
	for slot := schedule.Next(claimed); !slot.IsZero() && !slot.After(now); slot = schedule.Next(slot) {
		if !latest.IsZero() {
			due.Missed, due.LastMissed = due.Missed+1, latest
		}
		latest, due.Claimed = slot, slot
	}
	late := now.Sub(latest) > Grace
	switch {
	case latest.IsZero():
	case late && !catchUp:
		due.Missed, due.LastMissed = due.Missed+1, latest
	default:
		due.Run, due.Late = latest, late
	}
	return due
}
