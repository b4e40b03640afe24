// Package squad manages runs from start to end: how a squad begins, what a run is given when it starts, and
// what follows when it ends.
package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// newRun builds every run: queued, and not yet stored. It copies from the run before it the fields that are the
// same for a whole squad. A field that is added to core.Run must be copied here, or in continuation, or be listed
// in the test's ownFields; the test fails until one of those is done.
func newRun(tx *txn.Tx, cause core.Cause, before core.Run) core.Run {
	return core.Run{
		Cause: cause, Status: core.RunQueued, Created: tx.Now,

		Job: before.Job, Definition: before.Definition, Squad: before.Squad, Step: before.Step, Steps: before.Steps,
		Attended: before.Attended, Origin: before.Origin, Host: before.Host, Change: before.Change,
		Slot: before.Slot, NotAfter: before.NotAfter, FollowUps: before.FollowUps,
	}
}

// continuation is a new run of the same agent, which takes up the work where a run ended.
func continuation(tx *txn.Tx, run core.Run, cause core.Cause) core.Run {
	next := newRun(tx, cause, run)
	next.Continues = run.ID
	next.Parent, next.Depth, next.Name = run.Parent, run.Depth, run.Name
	next.Agent, next.Model, next.Session, next.Params = run.Agent, run.Model, run.Session, run.Params
	next.Resumptions, next.Retries, next.Messages = run.Resumptions, run.Retries, run.Messages
	next.Acted, next.Params.RunsCondition = run.Acted, false
	return next
}

// setStep gives a run to the agent of one of a job's steps.
func setStep(run *core.Run, job *core.Job, position int) {
	step := job.Steps[position]
	run.Step, run.Name, run.Agent, run.Model = position, step.Name, step.Agent, step.Model
}

// windowEnd is the last instant at which a squad that is due at from may start. Zero is no limit.
func windowEnd(job *core.Job, from time.Time) time.Time {
	if job.CatchUp {
		return time.Time{}
	}
	return from.Add(job.Window)
}
