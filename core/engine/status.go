package engine

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/txn"
)

// Status is how things stand now.
type Status struct {
	Now   time.Time  `json:"now"`
	Pause core.Pause `json:"pause"`
	// QuietUntil is zero outside quiet hours.
	QuietUntil time.Time `json:"quiet_until,omitzero"`
	Running    int       `json:"running"`
	Queued     int       `json:"queued"`
	Pending    int       `json:"pending"`
	OpenTasks  int       `json:"open_tasks"`
	Jobs       int       `json:"jobs"`

	Backlog    core.Backlog `json:"backlog"`
	NextReport time.Time    `json:"next_report"`
	SpentToday core.Cost    `json:"spent_today"`
	// Budget is the daily one, or zero.
	Budget core.Dollars `json:"budget,omitempty"`
	// Limits are the profiles that are at a usage limit.
	Limits []core.ProfileState `json:"limits,omitempty"`
	Mail   []core.MailQueue    `json:"mail,omitempty"`
	// Conditions has the chats and the workers. Troubles is all that is wrong, theirs included.
	Conditions []Condition   `json:"conditions,omitempty"`
	Troubles   []core.Phrase `json:"troubles,omitempty"`
}

// Status sums up the present.
func (e *Engine) Status() (Status, error) {
	return query(e, func(tx *txn.Tx) (Status, error) { return e.status(tx), nil })
}

func (e *Engine) status(tx *txn.Tx) Status {
	today, _ := tx.DaySpending().Get(core.DayOf(tx.Now))
	status := Status{
		Now: tx.Now, Pause: tx.Pause().Get(), QuietUntil: tx.Preferences.QuietUntil(tx.Now),
		Running: tx.Runs().Count(core.LiveRuns), Queued: tx.Runs().Count(core.QueuedRuns),
		Pending: tx.Requests().Count(core.OpenRequests), OpenTasks: tx.Tasks().Count(core.OpenTasks),
		Jobs: len(tx.Config.Jobs), Backlog: tx.Outbox.Backlog(tx.Tx), NextReport: tx.Preferences.ReportAt.Next(tx.Now),
		SpentToday: today.Cost, Budget: tx.Config.DailyBudget, Mail: slices.Collect(tx.MailQueues().All()),
		Conditions: e.Conditions(), Troubles: e.troubles(tx),
	}
	status.Pause.All = status.Pause.All || e.IsHalted()
	for state := range tx.ProfileStates().All() {
		if tx.Now.Before(state.LimitedUntil) {
			status.Limits = append(status.Limits, state)
		}
	}
	return status
}

// Today is the day at a glance.
type Today struct {
	Status Status
	// Report is the latest one, if it is less than a day old.
	Report *core.Report
	// Runs are the live ones and then the first of the queued.
	Runs    []core.Run
	Pending []core.Request
	// Due are the next few slots.
	Due []Slot
}

// Slot is a job's next firing.
type Slot struct {
	Job string    `json:"job"`
	At  time.Time `json:"at"`
}

// Today gives the latest report, and what is running, waiting and due next.
func (e *Engine) Today() (Today, error) {
	const shown = 5
	return query(e, func(tx *txn.Tx) (Today, error) {
		today := Today{Status: e.status(tx), Pending: tx.RequestsByAge(core.OpenRequests)}
		today.Runs = append(slices.Collect(tx.Runs().In(core.LiveRuns)), core.Page(tx.Runs().In(core.QueuedRuns), 0, shown)...)
		if report, found := core.First(tx.Reports().Newest()); found && tx.Now.Sub(report.At) < 24*time.Hour {
			today.Report = &report
		}
		slots := nextSlots{}
		for _, job := range tx.Config.Jobs {
			at := slots.of(tx, job)
			if at.IsZero() || slices.Contains(today.Status.Pause.Jobs, job.Name) {
				continue
			}
			place, _ := slices.BinarySearchFunc(today.Due, at.Add(1), func(slot Slot, at time.Time) int { return slot.At.Compare(at) })
			today.Due = slices.Insert(today.Due, place, Slot{job.Name, at})
			today.Due = today.Due[:min(len(today.Due), shown)]
		}
		return today, nil
	})
}

// nextSlots works out each schedule's next slot once, however many jobs share it.
type nextSlots map[scheduleInZone]time.Time

type scheduleInZone struct {
	schedule string
	zone     *time.Location
}

func (n nextSlots) of(tx *txn.Tx, job *core.Job) time.Time {
	if job.Schedule == nil || !admission.IsOurs(tx.Config, job) {
		return time.Time{}
	}
	key := scheduleInZone{job.Schedule.String(), job.Zone}
	if _, known := n[key]; !known {
		n[key] = job.Schedule.Next(tx.Now)
	}
	return n[key]
}
