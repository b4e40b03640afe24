package api

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// AddTicket gives a job work for its next run. A ticket from the assistant is marked so, and can have no files.
	AddTicket = compound("tasks.add", OwnerAndAssistant, addTicket)
	// UpdateTicket comments on an open ticket, labels it, puts it on hold or releases it.
	UpdateTicket = compound("tasks.update", OwnerOnly, updateTicket)
	// ReopenTicket puts the closed ticket whose number was typed back on the list.
	ReopenTicket = change("tasks.reopen", OwnerOnly, reopenTicket)

	ticketOps = []Operation{AddTicket, UpdateTicket, ReopenTicket}
)

// ErrTaskClosed refuses to change a task that is closed.
var ErrTaskClosed = memory.ErrClosed

// The limits of a ticket: the bytes of its text or of a comment, and the number of its files.
const (
	MaxTicketText  = memory.MaxText
	MaxTicketFiles = memory.MaxFiles
)

// NewTicket is work for a job.
type NewTicket struct {
	Job string `json:"job"`
	// Text has the title on its first line, and then the body.
	Text   string   `json:"text"`
	Labels []string `json:"labels,omitempty"`
	// Files are absolute paths on the daemon's machine. They are copied before the call returns.
	Files []string `json:"files,omitempty"`
	Hold  bool     `json:"hold,omitempty"`
}

// TicketUpdate is a change to the ticket whose number was typed. What is empty or nil stays as it is.
type TicketUpdate struct {
	ID      string `json:"id"`
	Comment string `json:"comment,omitempty"`
	// Files are as in NewTicket.
	Files []string `json:"files,omitempty"`
	// Labels replace the ticket's. An empty list that is not nil removes them.
	Labels []string `json:"labels,omitzero"`
	Hold   *bool    `json:"hold,omitempty"`
}

// WholeTask is a task with all that a list leaves out.
type WholeTask struct {
	Task
	// Body is Markdown, by whoever wrote the title.
	Body    string    `json:"body,omitempty"`
	Files   []string  `json:"files"`
	History []Comment `json:"history"`
	Outlook
}

// Comment is one entry in a ticket's history.
type Comment struct {
	At     time.Time         `json:"at"`
	Action core.TicketAction `json:"action"`
	// By is empty for an agent, which has Job and Run instead.
	By   core.Author `json:"by,omitempty"`
	Job  string      `json:"job,omitempty"`
	Run  core.RunID  `json:"run,string,omitempty"`
	Text string      `json:"text,omitempty"`
}

// Heading says who did what.
func (c Comment) Heading() core.Phrase {
	who := core.Say("ticket.by_agent").With("Job", c.Job)
	if c.By != core.AgentAuthor {
		who = core.Say("ticket.by_" + string(c.By))
	}
	return core.Say("ticket.did_"+string(c.Action)).WithPhrase("Who", who)
}

// Remarks say who wrote a ticket, unless that was an agent, and whether it is on hold or closed.
func (t Task) Remarks() (remarks []core.Phrase) {
	if t.By != core.AgentAuthor {
		remarks = append(remarks, core.Say("ticket.from_"+string(t.By)))
	}
	switch {
	case !t.Closed.IsZero():
		return append(remarks, core.Say("ticket.state_"+string(cmp.Or(t.Closing, core.TicketClosed))))
	case t.OnHold:
		return append(remarks, core.Say("ticket.state_held"))
	}
	return remarks
}

func (tx *opTx) wholeTask(task core.Task) WholeTask {
	return WholeTask{
		Task: tx.taskRecord(task), Body: task.Body, Outlook: tx.outlookOf(task),
		Files: recordsOf(task.FilesAt(tx.Now), func(file core.TicketFile) string { return file.Name }),
		History: page(Listing{}, tx.Comments().In(core.CommentsOn(task.ID)), func(c core.Comment) Comment {
			return Comment{c.At, c.Action, c.Author, c.Job, c.Run, c.Text}
		}),
	}
}

func (tx *opTx) onWholeTask(typed string, do func(core.TaskID) (core.Task, error)) (WholeTask, error) {
	id, err := parseID[core.TaskID](typed)
	if err != nil {
		return WholeTask{}, err
	}
	task, err := do(id)
	if err != nil {
		return WholeTask{}, err
	}
	return tx.wholeTask(task), nil
}

func addTicket(c *call, ticket NewTicket) (WholeTask, error) {
	draft := memory.Draft{Author: core.OwnerAuthor, Text: ticket.Text, Labels: ticket.Labels, Hold: ticket.Hold}
	if c.caller.Role == AsAssistant {
		// Otherwise a model could hand an agent any file that the owner can read.
		if len(ticket.Files) > 0 {
			return WholeTask{}, core.Say("control.not_for_assistant")
		}
		draft.Author = core.AssistantAuthor
	}
	return writeWithFiles(c, ticket.Files, func(tx *opTx, files []core.TicketFile) (WholeTask, error) {
		job, err := tx.Config.FindJob(ticket.Job)
		if err != nil {
			return WholeTask{}, err
		}
		if squad.ModelStep(tx.Config, job) < 0 {
			return WholeTask{}, core.Say("ticket.no_model").With("Job", job.Name)
		}
		draft.Job, draft.Files = job.Name, files
		task, err := memory.GiveTicket(tx.Tx, tx.by, draft)
		if err != nil {
			return WholeTask{}, err
		}
		if task.Author == core.AssistantAuthor {
			announceTicket(tx, task)
		}
		return tx.wholeTask(task), nil
	})
}

// announceTicket lets the owner see a ticket that they did not write before an agent works on it.
func announceTicket(tx *opTx, task core.Task) {
	tx.Post(core.Notice{
		Kind: core.AlertNotice, Job: task.For, Task: task.ID,
		Text: core.Say("ticket.assistant_opened").With("ID", task.ID.String()).With("Job", task.For).
			With("Title", literal.Line(task.Title, detailLength)),
		Presses: []core.Press{{Verb: core.PressShowTask, Target: task.ID.String()}},
	})
}

func updateTicket(c *call, update TicketUpdate) (WholeTask, error) {
	return writeWithFiles(c, update.Files, func(tx *opTx, files []core.TicketFile) (WholeTask, error) {
		return tx.onWholeTask(update.ID, func(id core.TaskID) (core.Task, error) {
			changes := memory.Update{Comment: update.Comment, Labels: update.Labels, Hold: update.Hold}
			return memory.UpdateAsOwner(tx.Tx, tx.by, id, changes, files)
		})
	})
}

func reopenTicket(tx *opTx, typed string) (WholeTask, error) {
	return tx.onWholeTask(typed, func(id core.TaskID) (core.Task, error) { return memory.Reopen(tx.Tx, tx.by, id) })
}
