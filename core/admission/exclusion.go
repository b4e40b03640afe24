package admission

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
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

// HasUnattendedSquad is HasActiveSquad without the owner's conversations, which do none of the job's own work. That
// work is queued behind them.
func HasUnattendedSquad(tx *txn.Tx, job string) bool {
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if !run.IsForLater(tx.Now) && !run.Attended {
			return true
		}
	}
	return false
}

// place is what only one squad at a time may have: a job or a lock, by its folded name.
type place struct{ job, lock string }

func jobPlace(name string) place { return place{job: core.FoldName(name)} }

func lockPlace(name string) place { return place{lock: core.FoldName(name)} }

func placesOf(tx *txn.Tx, run core.Run) []place {
	job, err := definition.Of(tx, run)
	if err != nil {
		job = &core.Job{}
	}
	return placesIn(tx, run, job)
}

// placesIn gives the job and the lock that a run's squad began with, and those that they are now. So a job that the
// owner renames, and a lock that they add or rename, also keep apart the squads that have begun.
func placesIn(tx *txn.Tx, run core.Run, job *core.Job) []place {
	if run.Job == "" {
		return nil
	}
	current, found := tx.Config.Job(run.Job)
	if !found {
		current, _ = definition.Current(tx, run, job)
	}
	places := []place{jobPlace(run.Job), lockPlace(job.Lock)}
	if current != nil {
		places = append(places, jobPlace(current.Name), lockPlace(current.Lock))
	}
	return slices.DeleteFunc(core.Unique(places), func(p place) bool { return p == place{} })
}

// checkOwnJob keeps a job to one squad at a time.
func (c *controller) checkOwnJob(run *core.Run, _ *core.Job) Decision {
	if run.Parent != 0 {
		return Decision{}
	}
	begins := run.BeginsSquad()
	for _, place := range c.queue.entries[run.ID].places {
		if place.job == "" {
			continue
		}
		key := lineKey{place: place, attended: run.Attended, inProgress: !begins}
		holder, isBlocked := c.findHolder(key, func(_ *controller, other *entry) bool { return other.isLive || begins })
		if holder != nil {
			return wait(core.Say("wait.own_job"), time.Time{}).inLine(key, isBlocked)
		}
	}
	return Decision{}
}

// checkLock lets only one job at a time work among those that name the same lock.
func (c *controller) checkLock(run *core.Run, _ *core.Job) Decision {
	if run.Parent != 0 {
		return Decision{}
	}
	self := c.queue.entries[run.ID]
	keeps := c.keepsLock(self)
	for _, place := range self.places {
		lock := place.lock
		if lock == "" {
			continue
		}
		key := lineKey{place: place, attended: run.Attended, inProgress: keeps}
		holder, isBlocked := c.findHolder(key, func(c *controller, other *entry) bool {
			goesFirst := c.keepsLock(other) && (!keeps || other.id < self.id)
			return other.own != self.own && (other.isLive || goesFirst)
		})
		if holder != nil {
			reason := core.Say("wait.lock").With("Lock", lock).With("Job", holder.job)
			decision := wait(reason, time.Time{}).inLine(key, isBlocked)
			decision.reasonBehind = core.Say("wait.lock_turn").With("Lock", lock)
			return decision
		}
	}
	return Decision{}
}

// keepsLock reports whether a queued run keeps its job's lock while it waits. A run between steps, or after a crash
// or a usage limit, does, so that no other job finds the work half done. The run of a paused job does not.
func (c *controller) keepsLock(run *entry) bool {
	return !run.beginsSquad() && !run.byOwner && (!run.isPausable || !pauses(c.pause, run.places))
}

// findHolder gives the first holder of a line's place that blocks the run being decided, or nil. With it comes the
// test of whether it still does.
func (c *controller) findHolder(
	key lineKey, blocks func(*controller, *entry) bool,
) (holder *entry, isBlocked func(*controller) bool) {
	for _, id := range c.queue.holders[key.place] {
		holder := c.queue.entries[id]
		if blocks(c, holder) && !c.displaces(key.attended, holder.squad) {
			return holder, func(c *controller) bool { return c.queue.entries[id] == holder && blocks(c, holder) }
		}
	}
	return nil, nil
}
