package memory

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxOpenTasks bounds the tasks of a job, above which its agents can open no ticket.
const maxOpenTasks = 100

// OpenTicket opens a task for the owner or another job. It returns false, and the open ticket,
// when there already is one with that title.
func OpenTicket(tx *txn.Tx, run core.Run, call core.TicketCall) (core.Task, bool, error) {
	ticket := core.Task{Kind: core.TicketTask, Job: run.Job, Run: run.ID, Title: strings.TrimSpace(call.Title)}
	if call.For != "" && !strings.EqualFold(call.For, core.OwnerMailbox) {
		job, err := tx.Config.FindJob(call.For)
		if err != nil {
			return ticket, false, err
		}
		ticket.For = job.Name
	}
	switch {
	case ticket.Title == "" || len(ticket.Title) > maxTitle:
		return ticket, false, core.Say("error.ticket_title").Counting(maxTitle)
	case tx.Tasks().Count(core.OpenTasksOfJob(run.Job)) >= maxOpenTasks:
		return ticket, false, core.Say("error.many_tickets").Counting(maxOpenTasks)
	}
	labels, err := cleanLabels(call.Labels)
	if err := cmp.Or(err, checkText(call.Body)); err != nil {
		return ticket, false, err
	}
	ticket.Body, ticket.Labels, ticket.Held = strings.TrimSpace(call.Body), labels, call.Hold != nil && *call.Hold
	ticket, isNew := openOnce(tx, ticket)
	return ticket, isNew, nil
}

// FindOwnTicket finds a ticket that a run's job opened or was given, open or not.
func FindOwnTicket(tx *txn.Tx, run core.Run, id core.TaskID) (core.Task, error) {
	task, err := Find(tx, id)
	isOwn := core.SameName(task.Job, run.Job) || core.SameName(task.For, run.Job)
	if err == nil && (task.Kind != core.TicketTask || !isOwn) {
		err = core.Say("error.not_own_ticket")
	}
	return task, err
}

// findToChange is FindOwnTicket for a ticket that is open, and that the owner has not put on hold.
func findToChange(tx *txn.Tx, run core.Run, id core.TaskID) (core.Task, error) {
	task, err := FindOwnTicket(tx, run, id)
	switch {
	case err != nil:
		return task, err
	case task.HeldBy == core.OwnerAuthor:
		return task, core.Say("ticket.held_by_owner").With("ID", id.String())
	}
	return FindOpen(tx, id)
}

// UpdateTicket lets a run comment on a ticket of its job, label it, put it on hold or release it.
func UpdateTicket(tx *txn.Tx, run core.Run, call core.TicketCall) error {
	task, err := findToChange(tx, run, call.Update)
	if err != nil {
		return err
	}
	// A brief shows these labels as the owner's words.
	if call.Labels != nil && task.Author == core.OwnerAuthor {
		return core.Say("ticket.owners_labels")
	}
	if err := agentOf(run).apply(tx, &task, Update{call.Comment, call.Labels, call.Hold}); err != nil {
		return err
	}
	tx.Tasks().Put(task)
	return nil
}

// CloseTicket lets a run close a ticket of its job, unless the owner has added to it since the run got its brief: no
// run would then read that.
func CloseTicket(tx *txn.Tx, run core.Run, call core.TicketCall) error {
	task, err := findToChange(tx, run, call.Close)
	if err := cmp.Or(err, checkText(call.Note)); err != nil {
		return err
	}
	if task.Asked.After(task.Opened) && task.Asked.After(run.Started) {
		return core.Say("ticket.added_since").With("ID", task.ID.String())
	}
	action := core.TicketDone
	if call.Dropped {
		action = core.TicketDropped
	}
	agentOf(run).record(tx, &task, action, strings.TrimSpace(call.Note))
	tx.Tasks().Put(task)
	return nil
}
