package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Task is an item on the owner's list, or a ticket for the job in For.
type Task struct {
	ID     core.TaskID   `json:"id,string"`
	Kind   core.TaskKind `json:"kind"`
	Job    string        `json:"job"`
	For    string        `json:"for,omitempty"`
	Run    core.RunID    `json:"run,string,omitempty"`
	Title  string        `json:"title"`
	Count  int           `json:"count"`
	Choice core.Choice   `json:"choice,omitempty"`
	Opened time.Time     `json:"opened"`
	Closed time.Time     `json:"closed,omitzero"`
}

type taskInput struct {
	ID     core.TaskID `json:"id"`
	Choice core.Choice `json:"choice,omitempty"`
	Note   string      `json:"note,omitempty"`
}

var (
	opTasks     = operation[listing, []Task]{"tasks", ownerAndAssistant}
	opCloseTask = operation[core.TaskID, Task]{"tasks.close", ownerAlone}
	opDecide    = operation[taskInput, Task]{"tasks.decide", ownerAlone}
)

// Tasks lists the open tasks that a job raised or was given, or all when job is empty, oldest first.
func (c *Client) Tasks(ctx context.Context, job string) ([]Task, error) {
	return ask(ctx, c, opTasks, listing{Job: job})
}

// CloseTask takes a task off the list.
func (c *Client) CloseTask(ctx context.Context, id core.TaskID) (Task, error) {
	return ask(ctx, c, opCloseTask, id)
}

// Decide answers a decision, for its job's next brief.
func (c *Client) Decide(ctx context.Context, id core.TaskID, choice core.Choice, note string) (Task, error) {
	return ask(ctx, c, opDecide, taskInput{id, choice, note})
}

func (s *Server) handleTasks(d *Daemon) {
	handleList(s, opTasks, taskRecord, func(l listing) ([]core.Task, error) {
		wanted, err := d.jobFilter(l)
		if err != nil {
			return nil, err
		}
		tasks, err := d.Engine.Tasks()
		return slices.DeleteFunc(tasks, func(task core.Task) bool { return !wanted(task.Job) && !wanted(task.For) }), err
	})
	handleOne(s, opCloseTask, taskRecord, func(c *call, id core.TaskID) (core.Task, error) { return d.Engine.CloseTask(c.actor, id) })
	handleOne(s, opDecide, taskRecord, func(c *call, input taskInput) (core.Task, error) {
		return d.Engine.Decide(c.actor, input.ID, input.Choice, input.Note)
	})
}

func taskRecord(printer locales.Printer, task core.Task) Task {
	return Task{
		ID: task.ID, Kind: task.Kind, Job: task.Job, For: task.For, Run: task.Run, Title: cmp.Or(task.Title, printer.Say(task.Reason)),
		Count: max(task.Count, 1), Choice: task.Choice, Opened: task.Opened, Closed: task.Closed,
	}
}
