package api

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
)

var (
	// ListTasks lists the open tasks, oldest first. A job's are those that it raised or was given.
	ListTasks = query("tasks", OwnerAndAssistant, listTasks)
	// GetTask gives all of a task, open or not, by its number.
	GetTask = query("task", OwnerAndAssistant, getTask)
	// CloseTask takes the task whose number was typed off the list.
	CloseTask = change("tasks.close", OwnerOnly, closeTask)
	// Decide answers a decision, for its job's next brief. The same choice again, with a note, adds the reason.
	Decide = change("tasks.decide", OwnerOnly, decide)

	taskOps = []Operation{ListTasks, GetTask, CloseTask, Decide}
)

// Task is an item on the owner's list, or a ticket for the job in For.
type Task struct {
	ID   core.TaskID   `json:"id,string"`
	Kind core.TaskKind `json:"kind"`
	Job  string        `json:"job"`
	For  string        `json:"for,omitempty"`
	Run  core.RunID    `json:"run,string,omitempty"`
	// Title is Markdown, or the reason of a failure, which happened Count times.
	Title  string      `json:"title"`
	Count  int         `json:"count"`
	Choice core.Choice `json:"choice,omitempty"`
	Opened time.Time   `json:"opened"`
	Closed time.Time   `json:"closed,omitzero"`

	// The rest is for tickets. By is empty when an agent of Job wrote the ticket.
	By       core.Author `json:"by,omitempty"`
	Labels   []string    `json:"labels,omitempty"`
	OnHold   bool        `json:"on_hold,omitempty"`
	Comments int         `json:"comments,omitempty"`
	// HasMore says that it has a body, a file or a comment, which GetTask gives.
	HasMore bool `json:"has_more,omitempty"`
	// Closing is done, dropped or closed, once it is no longer open.
	Closing core.TicketAction `json:"closing,omitempty"`
}

// Decision is an answer to the task whose number was typed.
type Decision struct {
	ID     string      `json:"id"`
	Choice core.Choice `json:"choice"`
	Note   string      `json:"note,omitempty"`
}

func (tx *opTx) taskRecord(task core.Task) Task {
	return Task{
		ID: task.ID, Kind: task.Kind, Job: task.Job, For: task.For, Run: task.Run,
		Title: cmp.Or(task.Title, tx.printer.Say(task.Reason)), Count: max(task.Count, 1),
		Choice: task.Choice, Opened: task.Opened, Closed: task.Closed,
		By: task.Author, Labels: task.Labels, OnHold: task.Held, Comments: task.Comments, Closing: task.Closing,
		HasMore: task.Body != "" || len(task.Files)+task.Comments > 0,
	}
}

func listTasks(tx *opTx, listing Listing) ([]Task, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	index := core.OpenTasks
	if job != "" {
		index = core.OpenTasksOfJob(job)
	}
	return page(listing, tx.Tasks().In(index), tx.taskRecord), nil
}

func getTask(tx *opTx, typed string) (WholeTask, error) {
	return tx.onWholeTask(typed, func(id core.TaskID) (core.Task, error) { return memory.Find(tx.Tx, id) })
}

func closeTask(tx *opTx, typed string) (Task, error) {
	return tx.onTask(typed, func(id core.TaskID) (core.Task, error) { return memory.Close(tx.Tx, tx.by, id) })
}

func decide(tx *opTx, decision Decision) (Task, error) {
	return tx.onTask(decision.ID, func(id core.TaskID) (core.Task, error) {
		return memory.Decide(tx.Tx, tx.by, id, decision.Choice, decision.Note)
	})
}

func (tx *opTx) onTask(typed string, do func(core.TaskID) (core.Task, error)) (Task, error) {
	id, err := parseID[core.TaskID](typed)
	if err != nil {
		return Task{}, err
	}
	task, err := do(id)
	return tx.taskRecord(task), err
}
