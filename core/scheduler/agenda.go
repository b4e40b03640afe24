package scheduler

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Agenda holds each job's next slot. While none is due, TakeDue returns without looking at the jobs.
type Agenda struct {
	entries []agendaEntry
	// first is the earliest slot, and firstWake the earliest that should wake the machine.
	first, firstWake time.Time
	// lastClaimed is the latest instant up to which any job was claimed.
	lastClaimed time.Time
}

type agendaEntry struct {
	job           *core.Job
	claimed, slot time.Time
}

// Add enters a job with its first slot after claimed. A job that has no more slots is left out.
func (a *Agenda) Add(job *core.Job, claimed time.Time) {
	if slot := job.Schedule.Next(claimed); !slot.IsZero() {
		entry := agendaEntry{job, claimed, slot}
		a.entries = append(a.entries, entry)
		a.updateFirst(entry)
	}
	if claimed.After(a.lastClaimed) {
		a.lastClaimed = claimed
	}
}

// TakeDue removes and returns the jobs whose slot has come. The caller adds them again.
func (a *Agenda) TakeDue(now time.Time) (due []*core.Job) {
	if a.first.IsZero() || a.first.After(now) {
		return nil
	}
	a.first, a.firstWake = time.Time{}, time.Time{}
	a.entries = slices.DeleteFunc(a.entries, func(entry agendaEntry) bool {
		if entry.slot.After(now) {
			a.updateFirst(entry)
			return false
		}
		due = append(due, entry.job)
		return true
	})
	return due
}

// Stalled names the jobs that will not get their next slot after now, because the clock has gone back since it was
// claimed. until is when the last of them is past its claim.
func (a *Agenda) Stalled(now time.Time) (jobs []string, until time.Time) {
	if !a.lastClaimed.After(now) {
		return nil, time.Time{}
	}
	for _, entry := range a.entries {
		if entry.claimed.After(now) && !entry.job.Schedule.Next(now).After(entry.claimed) {
			jobs = append(jobs, entry.job.Name)
			until = slices.MaxFunc([]time.Time{until, entry.claimed}, time.Time.Compare)
		}
	}
	slices.Sort(jobs)
	return jobs, until
}

// Next is the earliest slot, or zero.
func (a *Agenda) Next() time.Time { return a.first }

// NextWake is the earliest slot of a job that wakes the machine, or zero.
func (a *Agenda) NextWake() time.Time { return a.firstWake }

func (a *Agenda) updateFirst(entry agendaEntry) {
	a.first = core.Earliest(a.first, entry.slot)
	if entry.job.Wake {
		a.firstWake = core.Earliest(a.firstWake, entry.slot)
	}
}
