package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/scene"
)

// Tasks lists the open tasks, oldest first: the owner's, and the tickets between jobs.
func (e *Engine) Tasks() ([]core.Task, error) {
	return query(e, func(s *scene.Scene) ([]core.Task, error) { return slices.Collect(s.Tasks().In(core.OpenTasks)), nil })
}

// CloseTask takes a task off the list.
func (e *Engine) CloseTask(by core.Actor, id core.TaskID) (core.Task, error) {
	return obeyFor(e, by, func(s *scene.Scene) (core.Task, error) {
		redrawReport(s)
		return memory.Close(s, by, id)
	})
}

// Decide answers a "to decide" item, for its job's next brief. Giving the same choice again with a
// note adds the reason.
func (e *Engine) Decide(by core.Actor, id core.TaskID, choice core.Choice, note string) (core.Task, error) {
	return obeyFor(e, by, func(s *scene.Scene) (core.Task, error) {
		redrawReport(s)
		return memory.Decide(s, by, id, choice, note)
	})
}

// redrawReport takes from the latest report the buttons of what has just been settled.
func redrawReport(s *scene.Scene) {
	if line, found := core.First(s.Diary().Newest()); found {
		s.Outbox.Redraw(s.Tx, core.ReportSubject(line.Report))
	}
}
