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
	job, found := tx.Config.Job(name)
	switch {
	case !found:
		return false
	case job.Schedule != nil:
		return hasSlot(job, from, to)
	case len(job.After) > 0:
		return slices.ContainsFunc(job.After, func(earlier string) bool { return IsExpected(tx, earlier, from, to) })
	}
	return true
}

func hasSlot(job *core.Job, from, to time.Time) bool {
	slot := job.Schedule.Next(from)
	return !slot.IsZero() && !slot.After(to)
}

// checkAfter holds a run until the jobs before it have finished for the night.
func (c *Controller) checkAfter(run *core.Run, job *core.Job) Decision {
	waitUntil := run.Created.Add(job.Wait)
	if !run.BeginsSquad() || run.Slot.IsZero() && run.Cause != core.ByAfter || !c.Now.Before(waitUntil) {
		return Decision{}
	}
	names := slices.DeleteFunc(slices.Clone(job.After), func(other string) bool {
		// A run that follows one started by hand has no slot, and waits only for the jobs that are active now.
		return !HasActiveSquad(c.Tx, other) && (run.Slot.IsZero() || !c.isStillToRun(other, run.Slot, waitUntil))
	})
	if len(names) > 0 {
		return wait(core.Say("wait.after").With("Jobs", strings.Join(names, ", ")), waitUntil)
	}
	return Decision{}
}

// isStillToRun reports whether a job that is not active has not yet run in the night of a slot, and may begin
// before waitUntil.
func (c *Controller) isStillToRun(name string, slot, waitUntil time.Time) bool {
	lastEnded := c.JobState(name).LastEnded
	if job, found := c.Config.Job(name); found && job.Schedule != nil {
		return lastEnded.Before(slot) && hasSlot(job, c.Now, waitUntil)
	}
	return lastEnded.Before(slot.Add(-NightLength)) && IsExpected(c.Tx, name, c.Now, waitUntil)
}
