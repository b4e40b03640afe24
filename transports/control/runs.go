package control

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/locales"
)

// Job is standing work and where it stands.
type Job struct {
	Name     string    `json:"name"`
	Schedule string    `json:"schedule"`
	Next     time.Time `json:"next,omitzero"`
	After    []string  `json:"after,omitempty"`
	Mailbox  bool      `json:"mailbox,omitempty"`
	Agents   []string  `json:"agents"`
	Dir      string    `json:"dir"`
	Hosts    []string  `json:"hosts,omitempty"`
	Paused   bool      `json:"paused"`
	// LastRun and LastStatus are those of its newest run.
	LastRun    core.RunID     `json:"last_run,string,omitempty"`
	LastStatus core.RunStatus `json:"last_status,omitempty"`
}

// Run is one execution of one agent.
type Run struct {
	ID      core.RunID     `json:"id,string"`
	Job     string         `json:"job"`
	Status  core.RunStatus `json:"status"`
	Summary string         `json:"summary"`
	Cost    core.Dollars   `json:"cost"`
	Spent   core.Cost      `json:"spent,omitzero"`
	// Reason says why it waits or ended as it did, and Activity what a live run last did.
	Reason   string     `json:"reason,omitempty"`
	Activity string     `json:"activity,omitempty"`
	Cause    core.Cause `json:"cause"`
	Squad    core.RunID `json:"squad,string"`
	Parent   core.RunID `json:"parent,string,omitempty"`
	// Name is a step's or a child's.
	Name         string    `json:"name,omitempty"`
	BetweenSteps bool      `json:"between_steps,omitempty"`
	Agent        string    `json:"agent,omitempty"`
	Model        string    `json:"model,omitempty"`
	Host         string    `json:"host,omitempty"`
	Slot         time.Time `json:"slot,omitzero"`
	Created      time.Time `json:"created"`
	Started      time.Time `json:"started,omitzero"`
	Ended        time.Time `json:"ended,omitzero"`
}

// Started is a run that the owner has just asked for.
type Started struct {
	Run
	// HeldUntil is the end of the quiet hours that will hold its requests.
	HeldUntil time.Time `json:"held_until,omitzero"`
}

var (
	opJobs  = operation[listing, []Job]{"jobs", ownerAndAssistant}
	opRuns  = operation[listing, []Run]{"runs", ownerAndAssistant}
	opRun   = operation[string, Run]{"run", ownerAndAssistant}
	opStart = operation[string, Started]{"start", ownerAlone}
)

// Jobs lists the jobs in the config's order. A limit of zero is all.
func (c *Client) Jobs(ctx context.Context, limit int) ([]Job, error) {
	return ask(ctx, c, opJobs, listing{Limit: limit})
}

// Runs lists the runs of one job, or of all when job is empty, newest first. A limit of zero is all.
func (c *Client) Runs(ctx context.Context, job string, limit int) ([]Run, error) {
	return ask(ctx, c, opRuns, listing{job, limit})
}

// Run finds a run by its number, or the last one of a job that started.
func (c *Client) Run(ctx context.Context, numberOrJob string) (Run, error) {
	return ask(ctx, c, opRun, numberOrJob)
}

// Start queues a job now, and returns at once.
func (c *Client) Start(ctx context.Context, job string) (Started, error) {
	return ask(ctx, c, opStart, job)
}

func (s *Server) handleRuns(d *Daemon) {
	handleList(s, opJobs, d.jobRecord, func(l listing) ([]engine.JobInfo, error) { return d.Engine.Jobs(l.page()) })
	handleList(s, opRuns, runRecord, func(l listing) ([]core.Run, error) { return d.Engine.Runs(l.Job, l.page()) })
	handleOne(s, opRun, runRecord, func(_ *call, typed string) (core.Run, error) {
		return d.findRun(typed, func(run core.Run) bool { return !run.Started.IsZero() })
	})
	handleOne(s, opStart, func(printer locales.Printer, launch engine.Launch) Started {
		return Started{runRecord(printer, launch.Run), launch.HeldUntil}
	}, func(c *call, job string) (engine.Launch, error) { return d.Engine.RunJob(c.actor, job) })
}

// findRun takes a job's name to mean its newest run that is no child, and that passes the first of
// the tests that any does.
func (d *Daemon) findRun(typed string, tests ...func(core.Run) bool) (core.Run, error) {
	const recent = 200
	id, notANumber := core.ParseRunID(typed)
	if notANumber == nil {
		return d.Engine.FindRun(id)
	}
	runs, err := d.Engine.Runs(typed, engine.Range{Limit: recent})
	if err != nil {
		return core.Run{}, err
	}
	if typed == "" || len(runs) == 0 {
		return core.Run{}, notANumber
	}
	for _, test := range tests {
		for _, run := range runs {
			if run.Parent == 0 && test(run) {
				return run, nil
			}
		}
	}
	return runs[0], nil
}

func (d *Daemon) jobRecord(_ locales.Printer, info engine.JobInfo) Job {
	record := Job{
		Name: info.Name, Schedule: info.Schedule, Next: info.Next, Agents: info.Agents, Dir: info.Dir,
		Hosts: info.Hosts, Paused: info.Paused, LastRun: info.LastRun, LastStatus: info.Last,
	}
	if job, found := d.Live.Current().Job(info.Name); found {
		record.After, record.Mailbox = job.After, job.Resident
	}
	return record
}

func runRecord(printer locales.Printer, run core.Run) Run {
	return Run{
		ID: run.ID, Job: run.Job, Status: run.Status, Summary: run.Summary, Cost: run.Cost.Dollars, Spent: run.Cost,
		Reason: printer.Say(run.Reason), Activity: run.Activity, Cause: run.Cause, Squad: run.Squad, Parent: run.Parent,
		Name: run.Name, BetweenSteps: run.IsBetweenSteps(), Agent: run.Agent, Model: run.Model, Host: run.Host,
		Slot: run.Slot, Created: run.Created, Started: run.Started, Ended: run.Ended,
	}
}
