package memory

import (
	"fmt"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// NoteFailure opens a task for a failed or missed run, or counts it on the job's open one.
func NoteFailure(tx *txn.Tx, run core.Run) {
	task, _ := openOnce(tx, core.Task{Kind: core.FailureTask, Job: run.Job})
	task.Run, task.Reason, task.Count = run.ID, run.Reason, task.Count+max(run.Slots, 1)
	tx.Tasks().Put(task)
}

// Close takes a task off the list, for the owner.
func Close(tx *txn.Tx, by core.Actor, id core.TaskID) (core.Task, error) {
	task, err := FindOpen(tx, id)
	if err != nil {
		return task, err
	}
	if task.Kind == core.TicketTask {
		owner.record(tx, &task, core.TicketClosed, "")
	}
	task.Closed = tx.Now
	tx.Tasks().Put(task)
	logAction(tx, by, task, core.Say("acted.closed_task"))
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

// logAction records in the journal what was done to a task, and has the report's buttons follow it.
func logAction(tx *txn.Tx, by core.Actor, task core.Task, action core.Phrase) {
	tx.LogAction(by, core.Event{Job: task.Job, Text: action, Detail: label(task)})
	tx.RefreshReport()
}

// label names a task in the journal, which may outlast it.
func label(task core.Task) string {
	return literal.Line(fmt.Sprintf("#%d %s", task.ID, task.Title), 100)
}

// Find finds a task, open or not.
func Find(tx *txn.Tx, id core.TaskID) (core.Task, error) {
	task, found := tx.Tasks().Get(id)
	if !found {
		return task, core.Say("error.no_task").With("ID", id.String())
	}
	return task, nil
}

// ErrClosed refuses to change a task that is closed.
var ErrClosed = core.Say("error.task_closed")

// FindOpen finds a task that is still open. With ErrClosed, it returns the task too.
func FindOpen(tx *txn.Tx, id core.TaskID) (core.Task, error) {
	task, err := Find(tx, id)
	if err == nil && !task.IsOpen() {
		err = ErrClosed.With("ID", id.String())
	}
	return task, err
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
