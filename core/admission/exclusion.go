package admission

import (
	"time"

	"github.com/veglia-bot/veglia/core"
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

// checkLock lets only one job at a time work among those that name the same lock.
func (c *Controller) checkLock(run *core.Run, job *core.Job) Decision {
	if job.Lock == "" || run.Parent != 0 {
		return Decision{}
	}
	for _, otherJob := range c.Config.Jobs {
		if otherJob == job || otherJob.Lock != job.Lock {
			continue
		}
		for other := range c.Runs().In(core.UnfinishedRunsOfJob(otherJob.Name)) {
			goesFirst := c.keepsLock(other) && (!c.keepsLock(*run) || other.ID < run.ID)
			if other.Status.IsLive() || goesFirst {
				return wait(core.Say("wait.lock").With("Lock", job.Lock).With("Job", otherJob.Name), time.Time{})
			}
		}
	}
	return Decision{}
}

// keepsLock reports whether a queued run keeps its job's lock while it waits. A run between steps, or after a crash
// or a usage limit, does, so that no other job finds the work half done. The run of a paused job does not.
func (c *Controller) keepsLock(run core.Run) bool {
	return !run.BeginsSquad() && run.Cause != core.ByOwner && !IsPaused(c.Tx, run)
}
