package api

import (
	"cmp"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/squad"
)

// Outlook is when a job will take up a ticket. It is zero for a task that is closed, or is the owner's to do.
type Outlook struct {
	// When says it in a sentence.
	When string `json:"when,omitempty"`
	// Next is the job's next slot, if that is when.
	Next time.Time `json:"next,omitzero"`
	// CanRun says that StartJob would begin a run that takes the ticket.
	CanRun bool `json:"can_run,omitempty"`
	// Paused says that the ticket waits for its job to be resumed, and AllPaused for everything to be.
	Paused    bool `json:"paused,omitempty"`
	AllPaused bool `json:"all_paused,omitempty"`
}

func (tx *opTx) outlookOf(task core.Task) (outlook Outlook) {
	if !task.IsOpen() || task.For == "" {
		return outlook
	}
	job, _ := tx.Config.Job(task.For)
	pause := tx.Pause().Get()
	var when core.Phrase
	switch {
	case task.Held:
		when = core.Say("ticket.when_held")
	case !squad.TakesTickets(tx.Config, task.For):
		when = core.Say("ticket.when_never")
	case pause.All:
		when, outlook.AllPaused = core.Say("ticket.when_all_paused"), true
	case pause.Covers(job.Name):
		when, outlook.Paused = core.Say("ticket.when_paused"), true
	default:
		when, outlook.Next = tx.nextWorkOn(task, job)
		outlook.CanRun = squad.CheckByHand(tx.Tx, job) == nil
	}
	outlook.When = tx.printer.Say(when.With("Job", task.For))
	return outlook
}

// nextWorkOn says which run of a job that is not paused takes a ticket next, and gives its slot if it has one.
func (tx *opTx) nextWorkOn(task core.Task, job *core.Job) (when core.Phrase, slot time.Time) {
	isAtWork := false
	for run := range where(tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)), core.Run.TakesTickets) {
		switch {
		case run.Status == core.RunQueued:
			return core.Say("ticket.when_queued").With("Run", run.ID.String()), slot
		case run.Started.After(cmp.Or(task.Asked, task.Opened)):
			return core.Say("ticket.when_live").With("Run", run.ID.String()), slot
		}
		isAtWork = true
	}
	switch slot = (nextSlots{}).of(tx, job); {
	case !slot.IsZero():
		when = core.Say("ticket.when_slot").WithTime("When", slot)
	case job.Resident:
		when = core.Say("ticket.when_mail")
	case len(job.After) > 0:
		when = core.Say("ticket.when_after").With("Jobs", literal.Line(strings.Join(job.After, ", "), detailLength))
	default:
		when = core.Say("ticket.when_by_hand")
	}
	if job.If != "" && !memory.HasNewWork(tx.Tx, job.Name, tx.JobState(job.Name).Briefed) {
		when = core.Say("ticket.when_condition").WithPhrase("When", when.With("Job", job.Name))
	}
	if isAtWork {
		when = core.Say("ticket.when_later").WithPhrase("Later", when.With("Job", job.Name))
	}
	return when, slot
}
