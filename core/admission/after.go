package admission

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// NightLength is how long before a run another job may have ended and still count as part of the same night.
const NightLength = 12 * time.Hour

// IsExpected reports whether a job is to work between two instants. One that runs only on request
// may be started at any time.
func IsExpected(tx *txn.Tx, name string, from, to time.Time) bool {
	seen := map[string]bool{}
	var isExpected func(name string) bool
	isExpected = func(name string) bool {
		job, found := tx.Config.Job(name)
		if !found || seen[name] {
			return false
		}
		seen[name] = true
		if job.Schedule != nil {
			return hasSlot(job, from, to)
		}
		return len(job.After) == 0 || slices.ContainsFunc(job.After, isExpected)
	}
	return isExpected(name)
}

func hasSlot(job *core.Job, from, to time.Time) bool {
	slot := job.Schedule.Next(from)
	return !slot.IsZero() && !slot.After(to)
}

// checkAfter holds a run until the jobs before it have finished for the night.
func (c *controller) checkAfter(run *core.Run, job *core.Job) Decision {
	waitUntil := run.Created.Add(job.Wait)
	if !run.BeginsSquad() || run.Slot.IsZero() && run.Cause != core.ByAfter || !c.Now.Before(waitUntil) {
		return Decision{}
	}
	var names []string
	until := waitUntil
	for _, other := range job.After {
		switch {
		case c.isAtWork(other):
		// A run that follows one started by hand has no slot, and waits only for the jobs that are active now.
		case !run.Slot.IsZero() && c.isStillToRun(other, run.Slot, waitUntil):
			until = core.Earliest(until, c.Now.Add(recheckAfter))
		default:
			continue
		}
		names = append(names, other)
	}
	if len(names) == 0 {
		return Decision{}
	}
	decision := wait(core.Say("wait.after").With("Jobs", strings.Join(names, ", ")), until)
	// The wait cannot end before any one of these jobs does, so the last few are enough to watch.
	const mostWatched = 8
	for _, name := range names[max(0, len(names)-mostWatched):] {
		decision.watches = append(decision.watches, jobPlace(name))
	}
	return decision
}

// isAtWork reports whether a job has a squad that the jobs after it must wait for. A conversation of the owner's is
// one only while it is live and not forgotten.
func (c *controller) isAtWork(job string) bool {
	for run := range c.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if run.Attended && run.Status.IsLive() && !c.displaces(false, run.Squad) ||
			!run.Attended && !run.IsForLater(c.Now) {
			return true
		}
	}
	return false
}

// isStillToRun reports whether a job that is not active has not yet run in the night of a slot, and may begin
// before waitUntil.
func (c *controller) isStillToRun(name string, slot, waitUntil time.Time) bool {
	lastEnded := c.JobState(name).LastEnded
	if job, found := c.Config.Job(name); found && job.Schedule != nil {
		return lastEnded.Before(slot) && hasSlot(job, c.Now, waitUntil)
	}
	return lastEnded.Before(slot.Add(-NightLength)) && IsExpected(c.Tx, name, c.Now, waitUntil)
}
