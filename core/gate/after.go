package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// NightLength is how long before a run another job may have ended and still count as tonight's.
const NightLength = 12 * time.Hour

// IsExpected reports whether a job is to work between two instants. One that runs only on request
// may be started at any time.
func IsExpected(s *scene.Scene, name string, from, to time.Time) bool {
	job, found := s.Config.Job(name)
	switch {
	case !found:
		return false
	case job.Schedule != nil:
		return hasSlot(job, from, to)
	case len(job.After) > 0:
		return slices.ContainsFunc(job.After, func(earlier string) bool { return IsExpected(s, earlier, from, to) })
	}
	return true
}

func hasSlot(job *core.Job, from, to time.Time) bool {
	slot := job.Schedule.Next(from)
	return !slot.IsZero() && !slot.After(to)
}

// checkAfter holds a run until the jobs before it have finished for the night.
func (g *Gate) checkAfter(run *core.Run, job *core.Job) Decision {
	patience := run.Created.Add(job.Wait)
	if !run.BeginsSquad() || run.Slot.IsZero() && run.Cause != core.ByAfter || !g.Now.Before(patience) {
		return Decision{}
	}
	names := slices.DeleteFunc(slices.Clone(job.After), func(other string) bool {
		// One that follows a run by hand has no slot, and waits only for those at work.
		return !IsAtWork(g.Scene, other) && (run.Slot.IsZero() || !g.isYetToWork(other, run.Slot, patience))
	})
	if len(names) > 0 {
		return wait(core.Say("wait.after").With("Jobs", strings.Join(names, ", ")), patience)
	}
	return Decision{}
}

// isYetToWork reports whether a job that is not at work may still begin in the night of a slot.
func (g *Gate) isYetToWork(name string, slot, patience time.Time) bool {
	settled := g.JobState(name).Settled
	if job, found := g.Config.Job(name); found && job.Schedule != nil {
		return settled.Before(slot) && hasSlot(job, g.Now, patience)
	}
	return settled.Before(slot.Add(-NightLength)) && IsExpected(g.Scene, name, g.Now, patience)
}
