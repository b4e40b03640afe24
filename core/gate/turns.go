package gate

import (
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// NightLength is how long before a slot another job may have ended and still count as tonight's.
const NightLength = 12 * time.Hour

// IsAtWork reports whether a job has a squad that has begun, or is about to, and has not ended.
func IsAtWork(s *scene.Scene, job string) bool {
	for run := range s.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if !run.IsForLater(s.Now) {
			return true
		}
	}
	return false
}

// Unfinished names the jobs that a job waits for and that have not finished for the night of slot.
func Unfinished(s *scene.Scene, job *core.Job, slot time.Time) (names []string) {
	for _, other := range job.After {
		if IsAtWork(s, other) || s.JobState(other).Settled.Before(slot.Add(-NightLength)) {
			names = append(names, other)
		}
	}
	return names
}

func (g *Gate) checkAfter(run *core.Run, job *core.Job) Decision {
	patience := run.Created.Add(job.Wait)
	if !run.BeginsSquad() || run.Slot.IsZero() || !g.Now.Before(patience) {
		return Decision{}
	}
	if names := Unfinished(g.Scene, job, run.Slot); len(names) > 0 {
		return wait(core.Say("wait.after").With("Jobs", strings.Join(names, ", ")), patience)
	}
	return Decision{}
}

// checkOwnJob keeps a job to one squad at a time.
func (g *Gate) checkOwnJob(run *core.Run, job *core.Job) Decision {
	if run.Parent != 0 {
		return Decision{}
	}
	for other := range g.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		if other.Status.IsLive() || run.BeginsSquad() && !other.BeginsSquad() {
			return wait(core.Say("wait.own_job"), time.Time{})
		}
	}
	return Decision{}
}

// checkLock makes jobs take turns. A team keeps its lock between steps.
func (g *Gate) checkLock(run *core.Run, job *core.Job) Decision {
	if job.Lock == "" || run.Parent != 0 {
		return Decision{}
	}
	for _, rival := range g.Config.Jobs {
		if rival == job || rival.Lock != job.Lock {
			continue
		}
		for other := range g.Runs().In(core.UnfinishedRunsOfJob(rival.Name)) {
			goesFirst := other.IsBetweenSteps() && (!run.IsBetweenSteps() || other.ID < run.ID)
			if other.Status.IsLive() || goesFirst {
				return wait(core.Say("wait.lock").With("Lock", job.Lock).With("Job", rival.Name), time.Time{})
			}
		}
	}
	return Decision{}
}
