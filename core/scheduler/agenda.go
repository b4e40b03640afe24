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
}

type agendaEntry struct {
	job  *core.Job
	slot time.Time
}

// Add enters a job with its first slot after claimed. A job that has no more slots is left out.
func (a *Agenda) Add(job *core.Job, claimed time.Time) {
	if slot := job.Schedule.Next(claimed); !slot.IsZero() {
		a.entries = append(a.entries, agendaEntry{job, slot})
		a.updateFirst(agendaEntry{job, slot})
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
