package mcp

import (
	"cmp"

	"github.com/veglia-bot/veglia/core/api"
)

func (t ownerTools) addTickets() {
	offer(t, api.GetTask, taskArguments.number, readOnlyTool("show_task",
		"One task in full, open or closed: a ticket's body and comments, and when its job will take it up."))
	opening := changingTool("open_ticket",
		"Give a job work for its next run, under the job's own rules. The ticket is marked as the assistant's, and "+
			"the owner is told of it. It starts nothing: the result says when the job will take it up.")
	opening.Annotations.IdempotentHint = false
	offer(t, api.AddTicket, newTicketArguments.ticket, opening)
	offer(t, api.GetNotes, jobNotesArguments.typed, readOnlyTool("show_notes",
		"The whole notes that an agent left, with the details that the report leaves out: a job's latest, or "+
			"those of one run. Pass earlier as run for the ones before."))
}

type taskArguments struct {
	ID string `json:"id" jsonschema:"The task's number."`
}

func (a taskArguments) number() string { return a.ID }

type newTicketArguments struct {
	Job    string   `json:"job" jsonschema:"The name of the job that should do it."`
	Text   string   `json:"text" jsonschema:"What is to be done: a title on the first line, and then any details."`
	Labels []string `json:"labels,omitempty" jsonschema:"Labels, each one word."`
}

func (a newTicketArguments) ticket() api.NewTicket {
	return api.NewTicket{Job: a.Job, Text: a.Text, Labels: a.Labels}
}

type jobNotesArguments struct {
	Job string `json:"job,omitempty" jsonschema:"A job's name. Leave it out for the latest notes of any job."`
	Run string `json:"run,omitempty" jsonschema:"A run's number, in place of job."`
}

func (a jobNotesArguments) typed() string { return cmp.Or(a.Run, a.Job) }
