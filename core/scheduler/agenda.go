package scheduler

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Agenda knows each job's next slot. A look at it costs nothing while none is due.
type Agenda struct {
	entries []appointment
	// first is the earliest slot, and firstWake the earliest that should wake the machine.
	first, firstWake time.Time
}

type appointment struct {
	job  *core.Job
	slot time.Time
}

// Add enters a job whose slots are dealt with up to claimed.
func (a *Agenda) Add(job *core.Job, claimed time.Time) {
	if slot := job.Schedule.Next(claimed); !slot.IsZero() {
		a.entries = append(a.entries, appointment{job, slot})
		a.consider(appointment{job, slot})
	}
}

// TakeDue removes and returns the jobs whose slot has come. The caller adds them again.
func (a *Agenda) TakeDue(now time.Time) (due []*core.Job) {
	if a.first.IsZero() || a.first.After(now) {
		return nil
	}
	a.first, a.firstWake = time.Time{}, time.Time{}
	a.entries = slices.DeleteFunc(a.entries, func(entry appointment) bool {
		if entry.slot.After(now) {
			a.consider(entry)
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

func (a *Agenda) consider(entry appointment) {
	a.first = core.Earliest(a.first, entry.slot)
	if entry.job.Wake {
		a.firstWake = core.Earliest(a.firstWake, entry.slot)
	}
}
