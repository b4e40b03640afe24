// Package squad manages runs from start to end: how a squad begins, what a run is given when it starts, and
// what follows when it ends.
package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// newRun builds every run: queued, and not yet stored. It copies from the run before it the fields that are the
// same for a whole squad. A field that is added to core.Run must be copied here, or in continuation, or be listed
// in the test's ownFields; the test fails until one of those is done.
func newRun(tx *txn.Tx, cause core.Cause, before core.Run) core.Run {
	return core.Run{
		Cause: cause, Status: core.RunQueued, Created: tx.Now, Time: core.QueuedSince(tx.Now),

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

// inNewConversation has a continuation begin afresh. It is told what was done, and has itself done nothing yet.
func inNewConversation(next core.Run) core.Run {
	next.Session, next.Acted = "", false
	return next
}

// withDone adds a run's actions to the list that a new conversation would be told. A run that acted may have left no
// list, as after a crash, and the list then says so.
func withDone(before, actions []string) []string {
	const (
		maxListed = 100
		unlisted  = "(other actions are not listed: check what is there before you do anything again)"
	)
	done := slices.Concat(before, actions)
	if len(actions) > 0 && len(done) <= maxListed {
		return done
	}
	done = slices.DeleteFunc(done, func(line string) bool { return line == unlisted })
	return append([]string{unlisted}, done[max(len(done)-maxListed, 0):]...)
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
