package api

import (
	"slices"
	"sort"
	"time"

	"github.com/veglia-bot/veglia/core"
)

var (
	// GetStatus sums up the daemon's current state.
	GetStatus = compound("status", OwnerAndAssistant, getStatusWithSandbox)
	// GetToday gives the latest report, and what waits, runs and is due next.
	GetToday = query("today", OwnerOnly, getToday)

	statusOps = []Operation{GetStatus, GetToday}
)

// Status is the daemon at a glance.
type Status struct {
	Now time.Time `json:"now"`
	PauseState
	Quiet      bool      `json:"quiet"`
	QuietUntil time.Time `json:"quiet_until,omitzero"`
	// Running counts the live runs, those that wait for an answer included.
	Running int `json:"running"`
	Queued  int `json:"queued"`
	Pending int `json:"pending"`
	// WaitingChanges counts the changes that wait for the owner.
	WaitingChanges int `json:"waiting_changes"`
	// Outbox counts the notices still to be delivered, of which Held wait for quiet hours to end. The
	// oldest of the others has waited since OutboxSince.
	Outbox      int       `json:"outbox"`
	OutboxSince time.Time `json:"outbox_since,omitzero"`
	Held        int       `json:"held"`
	SetAside    int       `json:"set_aside"`
	// Cost is today's, and Budget the daily one.
	Cost   core.Dollars `json:"cost"`
	Spent  core.Cost    `json:"spent,omitzero"`
	Budget core.Dollars `json:"budget,omitempty"`
	// Limits are the agents that are at a usage limit.
	Limits     []Limit     `json:"limits"`
	OpenTasks  int         `json:"open_tasks"`
	Jobs       int         `json:"jobs"`
	NextReport time.Time   `json:"next_report"`
	Mail       []MailQueue `json:"mail"`
	Troubles   []string    `json:"troubles"`
	// Sandbox is left out of Today.
	Sandbox SandboxStatus `json:"sandbox,omitzero"`
}

// SandboxStatus is the level of the daemon's machine and, unless that is full or off, the cause and the fix.
type SandboxStatus struct {
	Level   core.SandboxLevel `json:"level"`
	Problem string            `json:"problem,omitempty"`
}

// MailQueue is one recipient's unread mail.
type MailQueue struct {
	Name   string    `json:"name"`
	Depth  int       `json:"depth"`
	Oldest time.Time `json:"oldest"`
	// Age is that of the oldest message, in seconds.
	Age int `json:"age"`
}

// Today is the day at a glance.
type Today struct {
	Status Status `json:"status"`
	// Report is the latest one, if it is less than a day old.
	Report  ReportRef `json:"report,omitzero"`
	Pending []Request `json:"pending"`
	// Runs are the live ones and then the first few that are queued.
	Runs []Run `json:"runs"`
	// Due are the next few slots.
	Due []Slot `json:"due"`
}

// Slot is the next time at which a job is due.
type Slot struct {
	Job string    `json:"job"`
	At  time.Time `json:"at"`
}

// getStatusWithSandbox asks for the level first, since a missing sandbox is among the troubles.
func getStatusWithSandbox(c *call, _ None) (Status, error) {
	var support core.SandboxSupport
	if c.Sandbox != nil {
		support = c.Sandbox()
	}
	return read(c, func(tx *opTx) (Status, error) {
		status, err := getStatus(tx, None{})
		if status.Sandbox.Level = support.Level; !support.Problem.IsZero() {
			status.Sandbox.Problem = tx.printer.Say(support.Problem)
		}
		return status, err
	})
}

func getStatus(tx *opTx, _ None) (Status, error) {
	paused, err := getPause(tx, None{})
	today, _ := tx.DaySpending().Get(core.DayOf(tx.Now))
	backlog, quietUntil := tx.Outbox.Backlog(tx.records()), tx.Preferences.QuietUntil(tx.Now)
	return Status{
		Now: tx.Now, PauseState: paused, Quiet: !quietUntil.IsZero(), QuietUntil: quietUntil,
		Running: tx.Runs().Count(core.LiveRuns), Queued: tx.Runs().Count(core.QueuedRuns),
		Pending: tx.Requests().Count(core.OpenRequests), OpenTasks: tx.Tasks().Count(core.OpenTasks),
		WaitingChanges: tx.Changes().Count(core.WaitingChanges),
		Outbox:         backlog.Waiting + backlog.Held, OutboxSince: backlog.Oldest,
		Held: backlog.Held, SetAside: backlog.SetAside,
		Cost: today.Cost.Dollars, Spent: today.Cost, Budget: tx.Config.DailyBudget,
		Jobs: len(tx.Config.Jobs), NextReport: tx.Preferences.ReportAt.Next(tx.Now),
		Troubles: recordsOf(tx.engine.Troubles(tx.Tx), tx.printer.Say),
		Limits:   tx.limits(),
		Mail: page(Listing{}, tx.MailQueues().All(), func(queue core.MailQueue) MailQueue {
			return MailQueue{queue.Name, queue.Depth, queue.Oldest, int(tx.Now.Sub(queue.Oldest).Seconds())}
		}),
	}, err
}

func getToday(tx *opTx, _ None) (today Today, err error) {
	const shown = 5
	if today.Status, err = getStatus(tx, None{}); err != nil {
		return today, err
	}
	if report := tx.latestReport(); report.ID != 0 && tx.Now.Sub(report.At) < 24*time.Hour {
		today.Report = report
	}
	today.Runs = append(
		page(Listing{}, tx.Runs().In(core.LiveRuns), tx.runRecord),
		page(Listing{Limit: shown}, tx.Runs().In(core.QueuedRuns), tx.runRecord)...,
	)
	today.Due = tx.nextDue(shown, today.Status.PausedJobs)
	today.Pending, err = listPending(tx, None{})
	return today, err
}

// nextDue lists the first slots to come, one for each job that is not paused by name.
func (tx *opTx) nextDue(count int, paused []string) []Slot {
	due, slots := []Slot{}, nextSlots{}
	for _, job := range tx.Config.Jobs {
		at := slots.of(tx, job)
		if at.IsZero() || slices.Contains(paused, job.Name) {
			continue
		}
		position := sort.Search(len(due), func(i int) bool { return due[i].At.After(at) })
		due = slices.Insert(due, position, Slot{job.Name, at})
		due = due[:min(len(due), count)]
	}
	return due
}
