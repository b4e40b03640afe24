package api

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// ListJobs lists the jobs in the config's order.
	ListJobs = query("jobs", OwnerAndAssistant, listJobs)
	// FindJob gives the name of the job that was typed, as a Listing understands it. It is empty for all jobs.
	FindJob = query("jobs.find", OwnerOnly, (*opTx).jobOrAll)
	// MatchJobs lists the names of the jobs that contain a text, in any case. Those that begin with it come first.
	MatchJobs = query("jobs.match", OwnerOnly, matchJobs)
	// StartJob queues a job now, unattended, and returns at once.
	StartJob = change("start", OwnerOnly, startJob)

	jobOps = []Operation{ListJobs, FindJob, MatchJobs, StartJob}
)

// Job is a job of the config file, with its next slot and its last run.
type Job struct {
	Name     string    `json:"name"`
	Schedule string    `json:"schedule"`
	Next     time.Time `json:"next,omitzero"`
	After    []string  `json:"after,omitempty"`
	// Mailbox says that mail starts it.
	Mailbox bool `json:"mailbox,omitempty"`
	// Agents has one name for each step.
	Agents []string `json:"agents"`
	Dir    string   `json:"dir"`
	Hosts  []string `json:"hosts,omitempty"`
	Paused bool     `json:"paused"`
	// LastRun, LastStatus and LastAt are those of its newest run that is neither a child nor a follow-up that is
	// not yet due.
	LastRun    core.RunID     `json:"last_run,string,omitempty"`
	LastStatus core.RunStatus `json:"last_status,omitempty"`
	LastAt     time.Time      `json:"last_at,omitzero"`
}

// Started is a run that the owner has just asked for.
type Started struct {
	Run
	// HeldUntil is the end of the quiet hours that will hold its requests.
	HeldUntil time.Time `json:"held_until,omitzero"`
}

func listJobs(tx *opTx, listing Listing) ([]Job, error) {
	pause, slots := tx.Pause().Get(), nextSlots{}
	record := func(job *core.Job) Job { return tx.jobRecord(job, pause, slots) }
	return page(listing, slices.Values(tx.Config.Jobs), record), nil
}

func (tx *opTx) jobRecord(job *core.Job, pause core.Pause, slots nextSlots) Job {
	record := Job{
		Name: job.Name, Next: slots.of(tx, job), After: job.After, Mailbox: job.Resident,
		Agents: recordsOf(job.Steps, func(step core.Step) string { return step.Agent }),
		Dir:    job.Dir, Hosts: job.Hosts, Paused: pause.Covers(job.Name),
	}
	if job.Schedule != nil {
		record.Schedule = job.Schedule.String()
	}
	isLast := func(run core.Run) bool { return run.Parent == 0 && !run.IsForLater(tx.Now) }
	if last, found := core.First(where(tx.runsOf(job.Name), isLast)); found {
		record.LastRun, record.LastStatus, record.LastAt = last.ID, last.Status, last.Moment()
	}
	return record
}

func matchJobs(tx *opTx, typed string) ([]string, error) {
	begin, contain := []string{}, []string{}
	typed = strings.ToLower(strings.TrimSpace(typed))
	for _, job := range tx.Config.Jobs {
		switch at := strings.Index(strings.ToLower(job.Name), typed); {
		case at == 0:
			begin = append(begin, job.Name)
		case at > 0:
			contain = append(contain, job.Name)
		}
	}
	return append(begin, contain...), nil
}

func startJob(tx *opTx, typed string) (Started, error) {
	job, err := tx.Config.FindJob(typed)
	if err != nil {
		return Started{}, err
	}
	run, err := squad.BeginByHand(tx.Tx, tx.by, job)
	if err != nil {
		return Started{}, err
	}
	tx.RefreshReport()
	return tx.started(run, core.Say("acted.started").With("Job", job.Name), ""), nil
}

// started records in the journal who asked for a run, and gives the run's record.
func (tx *opTx) started(run core.Run, action core.Phrase, detail string) Started {
	tx.LogAction(tx.by, core.Event{Job: run.Job, Run: run.ID, Text: action, Detail: literal.Line(detail, detailLength)})
	record := Started{Run: tx.runRecord(run)}
	if run.Origin.IsZero() && !run.Attended {
		record.HeldUntil = tx.Preferences.QuietUntil(tx.Now)
	}
	return record
}

// nextSlots works out each schedule's next slot once, however many jobs share it.
type nextSlots map[scheduleInZone]time.Time

type scheduleInZone struct {
	schedule string
	zone     *time.Location
}

// of gives a job's next slot. It is zero for a job that this daemon does not schedule.
func (n nextSlots) of(tx *opTx, job *core.Job) time.Time {
	if job.Schedule == nil || !admission.ManagesJob(tx.Config, job) {
		return time.Time{}
	}
	key := scheduleInZone{job.Schedule.String(), job.Zone}
	if _, known := n[key]; !known {
		n[key] = job.Schedule.Next(tx.Now)
	}
	return n[key]
}
