package control

import (
	"cmp"
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/locales"
)

// Status is the daemon at a glance.
type Status struct {
	Paused     bool      `json:"paused"`
	PausedJobs []string  `json:"paused_jobs"`
	Quiet      bool      `json:"quiet"`
	QuietUntil time.Time `json:"quiet_until,omitzero"`
	// Running counts the live runs, those that wait for an answer included.
	Running int `json:"running"`
	Queued  int `json:"queued"`
	Pending int `json:"pending"`
	// Outbox counts the notices still to be delivered, of which Held wait for quiet hours to end.
	Outbox   int `json:"outbox"`
	Held     int `json:"held"`
	SetAside int `json:"set_aside"`
	// Cost is today's.
	Cost   core.Dollars `json:"cost"`
	Spent  core.Cost    `json:"spent,omitzero"`
	Budget core.Dollars `json:"budget,omitempty"`
	// Limits are the agents that are at a usage limit.
	Limits     []Limit     `json:"limits"`
	OpenTasks  int         `json:"open_tasks"`
	NextReport time.Time   `json:"next_report"`
	Mail       []MailQueue `json:"mail"`
	Troubles   []string    `json:"troubles"`
}

// Limit is a usage limit that a profile has reached.
type Limit struct {
	Agent string    `json:"agent"`
	Host  string    `json:"host,omitempty"`
	Until time.Time `json:"until"`
}

// MailQueue is one recipient's unread mail.
type MailQueue struct {
	Name   string    `json:"name"`
	Depth  int       `json:"depth"`
	Oldest time.Time `json:"oldest"`
	// Age is that of the oldest letter, in seconds.
	Age int `json:"age"`
}

// Settings are those in force.
type Settings struct {
	Language string `json:"language"`
	Timezone string `json:"timezone"`
	// QuietHours is empty when there are none.
	QuietHours string `json:"quiet_hours"`
	ReportAt   string `json:"report_at"`
}

var (
	opStatus   = operation[nothing, Status]{"status", ownerAndAssistant}
	opSettings = operation[core.Overrides, Settings]{"settings", ownerAndAssistant}
)

// Status sums up the present.
func (c *Client) Status(ctx context.Context) (Status, error) { return ask(ctx, c, opStatus, nothing{}) }

// Settings stores the overrides that are set, if any, and gives the settings then in force.
func (c *Client) Settings(ctx context.Context, changes core.Overrides) (Settings, error) {
	return ask(ctx, c, opSettings, changes)
}

func (s *Server) handleStatus(d *Daemon) {
	handleOne(s, opStatus, statusRecord, func(*call, nothing) (engine.Status, error) { return d.Engine.Status() })
	handleOne(s, opSettings, settingsRecord, func(c *call, changes core.Overrides) (engine.Settings, error) {
		if changes == (core.Overrides{}) {
			return d.Engine.Settings()
		}
		return d.Engine.ChangeSettings(c.actor, func(stored *core.Overrides) {
			stored.Language = cmp.Or(changes.Language, stored.Language)
			stored.Quiet = cmp.Or(changes.Quiet, stored.Quiet)
			stored.ReportAt = cmp.Or(changes.ReportAt, stored.ReportAt)
		})
	})
}

func statusRecord(printer locales.Printer, status engine.Status) Status {
	return Status{
		Paused: status.Pause.All, PausedJobs: append([]string{}, status.Pause.Jobs...),
		Quiet: !status.QuietUntil.IsZero(), QuietUntil: status.QuietUntil,
		Running: status.Running, Queued: status.Queued, Pending: status.Pending,
		Outbox: status.Backlog.Waiting + status.Backlog.Held, Held: status.Backlog.Held, SetAside: status.Backlog.SetAside,
		Cost: status.SpentToday.Dollars, Spent: status.SpentToday, Budget: status.Budget,
		OpenTasks: status.OpenTasks, NextReport: status.NextReport,
		Troubles: recordsOf(status.Troubles, printer.Say),
		Limits:   recordsOf(status.Limits, func(state core.ProfileState) Limit { return Limit{state.Agent, state.Host, state.LimitedUntil} }),
		Mail: recordsOf(status.Mail, func(queue core.MailQueue) MailQueue {
			return MailQueue{queue.Name, queue.Depth, queue.Oldest, int(status.Now.Sub(queue.Oldest).Seconds())}
		}),
	}
}

func settingsRecord(_ locales.Printer, settings engine.Settings) Settings {
	record := Settings{Language: settings.Language, Timezone: settings.Zone, ReportAt: settings.ReportAt.String()}
	if !settings.Quiet.IsEmpty() {
		record.QuietHours = settings.Quiet.String()
	}
	return record
}
