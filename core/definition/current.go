package definition

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Current finds what has become of a run's job and step in the config. job is nil if the job is gone, and step is -1
// if the step is. kept is the run's definition.
//
// A job counts as renamed when one with the same folder and the same work has had no run before the squad.
func Current(tx *txn.Tx, run core.Run, kept *core.Job) (job *core.Job, step int) {
	job, found := tx.Config.Job(run.Job)
	if !found {
		at := slices.IndexFunc(tx.Config.Jobs, func(other *core.Job) bool {
			if other.Dir != kept.Dir || !slices.EqualFunc(other.Steps, kept.Steps, sameWork) {
				return false
			}
			oldest, hasRun := core.First(tx.Runs().In(core.RunsOfJob(other.Name)))
			return !hasRun || oldest.ID > run.Squad
		})
		if at < 0 {
			return nil, -1
		}
		job = tx.Config.Jobs[at]
	}
	return job, findStep(kept.Steps, run.Step, job.Steps)
}

// findStep gives the position in current of the step that had a position in kept, or -1. It goes by the step's name,
// then by its work, and last by its position.
func findStep(kept []core.Step, position int, current []core.Step) int {
	step := kept[position]
	isNamed := step.Name != "" && step.Name != strconv.Itoa(position+1)
	for _, matches := range []func(core.Step) bool{
		func(other core.Step) bool { return other.Name == step.Name && sameWork(other, step) },
		func(other core.Step) bool { return other.Name == step.Name && isNamed },
		func(other core.Step) bool { return sameWork(other, step) },
	} {
		if at := slices.IndexFunc(current, matches); at >= 0 {
			return at
		}
	}
	isMovedHere := func(other core.Step) bool { return sameWork(other, current[position]) }
	if len(current) == len(kept) && !slices.ContainsFunc(kept, isMovedHere) {
		return position
	}
	return -1
}

func sameWork(a, b core.Step) bool {
	return a.Prompt == b.Prompt &&
		slices.EqualFunc(a.Commands, b.Commands, func(a, b core.ShellCommand) bool { return a.Line == b.Line })
}
