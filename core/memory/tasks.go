package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// maxOpenTasks bounds what one job can have on the lists, and so the size of its brief.
	maxOpenTasks = 100
	maxTitle     = 2000
	// closedTaskDepth is how many of a job's latest tasks are searched for newly closed ones.
	closedTaskDepth = 500
)

// NoteFailure opens a task for a failed or missed run, or counts it on the job's open one.
func NoteFailure(tx *txn.Tx, run core.Run) {
	task, _ := openOnce(tx, core.Task{Kind: core.FailureTask, Job: run.Job})
	task.Run, task.Reason, task.Count = run.ID, run.Reason, task.Count+max(run.Slots, 1)
	tx.Tasks().Put(task)
}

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
	ticket, isNew := openOnce(tx, ticket)
	return ticket, isNew, nil
}

// CloseTicket lets a run close a ticket that its job raised or was given.
func CloseTicket(tx *txn.Tx, run core.Run, call core.TicketCall) error {
	task, err := FindOpen(tx, call.Close)
	if err != nil {
		return err
	}
	isOwn := core.SameName(task.Job, run.Job) || core.SameName(task.For, run.Job)
	if task.Kind != core.TicketTask || !isOwn {
		return core.Say("error.not_own_ticket")
	}
	task.Closed, task.Note = tx.Now, call.Note
	tx.Tasks().Put(task)
	return nil
}

// Close takes a task off the list, for the owner.
func Close(tx *txn.Tx, by core.Actor, id core.TaskID) (core.Task, error) {
	task, err := FindOpen(tx, id)
	if err != nil {
		return task, err
	}
	task.Closed = tx.Now
	tx.Tasks().Put(task)
	tx.LogAction(by, core.Event{Job: task.Job, Text: core.Say("acted.closed_task"), Detail: label(task)})
	tx.RefreshReport()
	return task, nil
}

// Decide records the owner's answer to a decision, for the job's next brief. A reason may still be
// added to the same answer afterwards.
func Decide(tx *txn.Tx, by core.Actor, id core.TaskID, choice core.Choice, note string) (core.Task, error) {
	task, err := FindOpen(tx, id)
	addsReason := task.Choice == choice && note != ""
	if err != nil && !addsReason {
		return task, err
	}
	if task.Kind != core.DecisionTask || !slices.Contains([]core.Choice{core.Yes, core.No, core.Later}, choice) {
		return task, core.Say("error.not_a_decision")
	}
	task.Choice, task.Chosen, task.Note = choice, tx.Now, note
	if choice != core.Later {
		task.Closed = tx.Now
	}
	tx.Tasks().Put(task)
	detail := label(task) + " → " + string(choice)
	tx.LogAction(by, core.Event{Job: task.Job, Text: core.Say("acted.decided"), Detail: detail})
	tx.RefreshReport()
	return task, nil
}

// label names a task in the journal, which may outlast it.
func label(task core.Task) string {
	return literal.Line(fmt.Sprintf("#%d %s", task.ID, task.Title), 100)
}

// TasksForBrief lists a job's open decisions and tickets, and those closed since an instant.
func TasksForBrief(tx *txn.Tx, job string, since time.Time) []core.Task {
	tasks := slices.Collect(tx.Tasks().In(core.OpenTasksOfJob(job)))
	for _, task := range core.Page(tx.Tasks().NewestIn(core.TasksOfJob(job)), 0, closedTaskDepth) {
		if !task.IsOpen() && task.Closed.After(since) {
			tasks = append(tasks, task)
		}
	}
	return slices.DeleteFunc(tasks, func(task core.Task) bool { return task.Kind == core.FailureTask })
}

// FindOpen finds a task that is still open. With the error for a closed one, it returns that task.
func FindOpen(tx *txn.Tx, id core.TaskID) (core.Task, error) {
	task, found := tx.Tasks().Get(id)
	number := strconv.FormatUint(uint64(id), 10)
	switch {
	case !found:
		return task, core.Say("error.no_task").With("ID", number)
	case !task.IsOpen():
		return task, core.Say("error.task_closed").With("ID", number)
	}
	return task, nil
}

// openOnce stores a task, unless one with the same kind, assignee and title is open: then it returns that one and
// false. Tickets are compared across all jobs, and other tasks within their own.
func openOnce(tx *txn.Tx, task core.Task) (core.Task, bool) {
	candidates := core.OpenTasksOfJob(task.Job)
	if task.Kind == core.TicketTask {
		candidates = core.OpenTasks
	}
	for open := range tx.Tasks().In(candidates) {
		if open.Kind == task.Kind && core.SameName(open.For, task.For) && sameWords(open.Title, task.Title) {
			return open, false
		}
	}
	task.Opened = tx.Now
	return tx.AddTask(task), true
}

func sameWords(a, b string) bool { return core.WordsKey(a) == core.WordsKey(b) }
