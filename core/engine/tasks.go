package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// Tasks lists the open tasks, oldest first: the owner's, and the tickets between jobs.
func (e *Engine) Tasks() ([]core.Task, error) {
	return query(e, func(tx *txn.Tx) ([]core.Task, error) { return slices.Collect(tx.Tasks().In(core.OpenTasks)), nil })
}

// CloseTask takes a task off the list.
func (e *Engine) CloseTask(by core.Actor, id core.TaskID) (core.Task, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Task, error) {
		redrawReport(tx)
		return memory.Close(tx, by, id)
	})
}

// Decide answers a "to decide" item, for its job's next brief. Giving the same choice again with a
// note adds the reason.
func (e *Engine) Decide(by core.Actor, id core.TaskID, choice core.Choice, note string) (core.Task, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Task, error) {
		redrawReport(tx)
		return memory.Decide(tx, by, id, choice, note)
	})
}

// redrawReport takes from the latest report the buttons of what has just been settled.
func redrawReport(tx *txn.Tx) {
	if line, found := core.First(tx.Diary().Newest()); found {
		tx.Outbox.Refresh(tx.Tx, core.ReportSubject(line.Report))
	}
}
