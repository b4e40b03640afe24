package engine

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/gate"
	"github.com/veglia-bot/veglia/core/scene"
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
	return query(e, func(s *scene.Scene) (Status, error) { return e.status(s), nil })
}

func (e *Engine) status(s *scene.Scene) Status {
	today, _ := s.DaySpending().Get(core.DayOf(s.Now))
	status := Status{
		Now: s.Now, Pause: s.Pause().Get(), QuietUntil: s.Preferences.QuietUntil(s.Now),
		Running: s.Runs().Count(core.LiveRuns), Queued: s.Runs().Count(core.QueuedRuns),
		Pending: s.Requests().Count(core.OpenRequests), OpenTasks: s.Tasks().Count(core.OpenTasks),
		Jobs: len(s.Config.Jobs), Backlog: s.Outbox.Backlog(s.Tx), NextReport: s.Preferences.ReportAt.Next(s.Now),
		SpentToday: today.Cost, Budget: s.Config.DailyBudget, Mail: slices.Collect(s.MailQueues().All()),
		Conditions: e.Conditions(), Troubles: e.troubles(s),
	}
	status.Pause.All = status.Pause.All || e.IsHalted()
	for state := range s.ProfileStates().All() {
		if s.Now.Before(state.LimitedUntil) {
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
	return query(e, func(s *scene.Scene) (Today, error) {
		today := Today{Status: e.status(s), Pending: s.RequestsByAge(core.OpenRequests)}
		today.Runs = append(slices.Collect(s.Runs().In(core.LiveRuns)), core.Page(s.Runs().In(core.QueuedRuns), 0, shown)...)
		if report, found := core.First(s.Reports().Newest()); found && s.Now.Sub(report.At) < 24*time.Hour {
			today.Report = &report
		}
		slots := nextSlots{}
		for _, job := range s.Config.Jobs {
			at := slots.of(s, job)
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

func (n nextSlots) of(s *scene.Scene, job *core.Job) time.Time {
	if job.Schedule == nil || !gate.IsOurs(s.Config, job) {
		return time.Time{}
	}
	key := scheduleInZone{job.Schedule.String(), job.Zone}
	if _, known := n[key]; !known {
		n[key] = job.Schedule.Next(s.Now)
	}
	return n[key]
}
