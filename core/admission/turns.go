package admission

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

// HasActiveSquad reports whether a job has a squad that has begun, or is about to, and has not ended.
func HasActiveSquad(tx *txn.Tx, job string) bool {
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if !run.IsForLater(tx.Now) {
			return true
		}
	}
	return false
}

// checkHours keeps the work that mail gave a resident to its hours, also after a wait.
func (c *Controller) checkHours(run *core.Run, job *core.Job) Decision {
	opens := mailbox.NextWorkingTime(job, c.Now)
	if !opens.After(c.Now) || run.Parent != 0 || run.Cause == core.ByOwner {
		return Decision{}
	}
	if first, _ := c.Runs().Get(run.Squad); first.Cause.Rules().WithinHours {
		return wait(core.Say("wait.hours").WithTime("Until", opens), opens)
	}
	return Decision{}
}

// checkOwnJob keeps a job to one squad at a time.
func (c *Controller) checkOwnJob(run *core.Run, job *core.Job) Decision {
	if run.Parent != 0 {
		return Decision{}
	}
	for other := range c.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		if other.Status.IsLive() || run.BeginsSquad() && !other.BeginsSquad() {
			return wait(core.Say("wait.own_job"), time.Time{})
		}
	}
	return Decision{}
}

// checkLock makes jobs take turns.
func (c *Controller) checkLock(run *core.Run, job *core.Job) Decision {
	if job.Lock == "" || run.Parent != 0 {
		return Decision{}
	}
	for _, rival := range c.Config.Jobs {
		if rival == job || rival.Lock != job.Lock {
			continue
		}
		for other := range c.Runs().In(core.UnfinishedRunsOfJob(rival.Name)) {
			goesFirst := c.keepsLock(other) && (!c.keepsLock(*run) || other.ID < run.ID)
			if other.Status.IsLive() || goesFirst {
				return wait(core.Say("wait.lock").With("Lock", job.Lock).With("Job", rival.Name), time.Time{})
			}
		}
	}
	return Decision{}
}

// keepsLock reports whether a queued run goes on with half-done work, which no rival should find:
// between steps, or after a crash or a usage limit. A job that the owner paused blocks nobody.
func (c *Controller) keepsLock(run core.Run) bool {
	return !run.BeginsSquad() && run.Cause != core.ByOwner && !IsPaused(c.Tx, run)
}
