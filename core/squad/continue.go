package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// Continue resumes, for the owner, a conversation that was cut short and not resumed by itself.
func Continue(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	run = latest(tx, run)
	if !run.CanContinue() {
		return core.Run{}, core.Say("error.cannot_continue")
	}
	if wasReplaced(tx.Tx, run) {
		return core.Run{}, core.Say("error.replaced").With("Job", run.Job)
	}
	next, err := byOwner(tx, by, run)
	if err != nil {
		return core.Run{}, err
	}
	return link(tx, run, next), nil
}

// wasReplaced reports whether the job has started afresh since a run, which is then out of date.
func wasReplaced(tx *core.Tx, run core.Run) bool {
	for later := range tx.Runs().NewestIn(core.RunsOfJob(run.Job)) {
		if later.ID <= run.ID {
			break
		}
		if later.BeginsSquad() && !later.Attended && !later.Started.IsZero() {
			return !run.Attended
		}
	}
	return false
}

func byOwner(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	job, err := definition.Of(tx, run)
	if err != nil {
		return run, err
	}
	next := continuation(tx, run, core.ByOwner)
	next.Origin, next.NotAfter = by.Chat, windowEnd(job, tx.Now)
	next.Resumptions, next.Retries, next.Params.Allowed = 0, 0, nil
	if run.Acted && run.Session != "" {
		next.Params.Done = withDone(next.Params.Done, nil)
	}
	return next, checkMayBegin(tx, job)
}
