package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// clockSetBack is how far the clock must go back for the owner to get an alert.
const clockSetBack = time.Hour

// noteResult keeps a condition set while passes fail. A single failure that the next pass makes good is not one,
// and nor are the failures that a blocking condition, such as a full disk, already explains.
func (l *loop) noteResult(err error) {
	const failuresBeforeTrouble = 2
	l.failures++
	if err == nil || l.IsBlocked() {
		l.failures = 0
	}
	if err == nil || l.failures >= failuresBeforeTrouble {
		l.parts.Troubles.Check(trouble.Condition{
			Name: "engine", Trouble: core.Say("trouble.engine"), Alert: true, WhenOver: core.Say("trouble.engine_back"),
		}, err)
	}
}

// noteClock keeps a condition set while jobs lose slots because the clock has gone back. last and now are the
// times of two passes in a row.
func (l *loop) noteClock(last, now time.Time) {
	const name, maxNamed = "clock", 10
	wentBack := last.Sub(now) > clockSetBack
	jobs, until := l.slots.agenda.Stalled(l.parts.Clock.Now())
	if len(jobs) == 0 {
		l.parts.Troubles.Clear(name)
		if wentBack {
			l.parts.Troubles.Announce(core.Say("alert.clock_back").WithTime("From", last).WithTime("To", now))
		}
		return
	}
	if len(jobs) > maxNamed {
		jobs = append(jobs[:maxNamed], "…")
	}
	// The list gets shorter as the clock catches up, which needs no new alert.
	l.parts.Troubles.Set(trouble.Condition{
		Name: name, Alert: wentBack, Grace: time.Minute,
		Trouble: core.Say("trouble.clock_stalls").With("Jobs", strings.Join(jobs, ", ")).WithTime("Until", until),
	})
}

// lastSeen is now, unless the store shows that the clock was set back while no daemon ran.
func (e *Engine) lastSeen() time.Time {
	// A store that cannot be read fails the first pass too, which says so.
	stored, _ := core.Read(e.parts.Store, func(tx *core.Tx) []time.Time {
		event, _ := core.First(tx.Journal().Newest())
		return []time.Time{event.At, tx.ReportState().Get().Claimed}
	})
	return slices.MaxFunc(append(stored, e.parts.Clock.Now()), time.Time.Compare)
}
