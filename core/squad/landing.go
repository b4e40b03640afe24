package squad

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// furtherTurns is how often a change goes back to its agent, for each kind of failure, before it waits for the owner.
var furtherTurns = map[core.FailureKind]struct {
	cause core.Cause
	most  int
}{
	core.FailedVerify:   {core.ByVerify, 2},
	core.FailedConflict: {core.ByConflict, 1},
}

// beginLanding reports whether a run whose agent has ended stays live, because its change is being verified or landed.
// So the squad keeps its lock, and whatever waits for the squad finds the work landed.
func beginLanding(tx *txn.Tx, run core.Run, ending core.Ending) bool {
	if ending.Status != core.RunDone || !run.Stopping.IsZero() || !completesSteps(tx, run) {
		return false
	}
	// A pull request quotes these.
	run.Summary, run.RanCommands = ending.Summary, ending.RanCommands
	run.Session, run.Cost = cmp.Or(ending.Session, run.Session), ending.Cost
	run.Activity, run.Awaits, run.Time.Stage = "", nil, core.PhaseLanding
	tx.SaveRun(run)
	return change.Land(tx, run, ending)
}

// completesSteps reports whether every step of a squad is done once this run is.
func completesSteps(tx *txn.Tx, run core.Run) bool {
	if run.Step >= run.Steps-1 {
		return true
	}
	for other := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		endedWell := other.Status == core.RunDone || other.Failure == core.FailedVerify
		if other.Parent == 0 && other.Step == run.Steps-1 && endedWell {
			return true
		}
	}
	return false
}

// FinishAction records how an action on a change ended, and ends the run that was waiting for that, if one was. A
// change that fails verify fails its run. One that cannot land for another reason only waits.
func FinishAction(tx *txn.Tx, host string, result core.ChangeResult) {
	id, ending := change.Finish(tx, host, result)
	run, _ := tx.Runs().Get(id)
	if ending == nil || !run.Status.IsLive() {
		return
	}
	switch {
	case result.Failure == "":
	case !run.Stopping.IsZero():
		ending.Status = core.RunStopped
	case result.Failure == core.FailedVerify:
		ending.Status, ending.Failure, ending.Reason = core.RunFailed, result.Failure, result.Reason
	case result.Failure == core.FailedConflict:
		ending.Failure = result.Failure
	}
	finish(tx, run, *ending)
}

// furtherTurn gives a change that failed verify, or did not merge, back to the last agent that could edit it.
func furtherTurn(tx *txn.Tx, run core.Run) (core.Run, bool) {
	turns, applies := furtherTurns[run.Failure]
	if !applies {
		return core.Run{}, false
	}
	editor, found := lastEditor(tx, run.Squad)
	if !found || triesOf(tx, run, turns.cause) >= turns.most {
		return core.Run{}, false
	}
	next := continuation(tx, editor, turns.cause)
	next.Continues, next.Change, next.NotAfter = run.ID, run.Change, run.NotAfter
	next.Params.Allowed, next.Params.Files = nil, nil
	return next, true
}

// lastEditor finds the last run of a squad that started and isEditor.
func lastEditor(tx *txn.Tx, squad core.RunID) (core.Run, bool) {
	for run := range tx.Runs().NewestIn(core.RunsOfSquad(squad)) {
		if !run.Started.IsZero() && isEditor(tx, run) {
			return run, true
		}
	}
	return core.Run{}, false
}

// isEditor reports whether a run is a model's, is no child, and is not denied edits.
func isEditor(tx *txn.Tx, run core.Run) bool {
	if run.Parent != 0 || definition.RunsCommands(tx, run) {
		return false
	}
	job, err := definition.Of(tx, run)
	return err == nil && change.MayEdit(job.Steps[run.Step])
}

// assignCopy gives a run of a job that has private copies its change, and tells its agent of the job's others.
func assignCopy(tx *txn.Tx, run *core.Run, assignment *core.Assignment) error {
	job, err := definition.ForChange(tx, *run)
	if err != nil {
		return err
	}
	earlier, hadOne := tx.ChangeOf(*run)
	taken := change.Take(tx, run, isEditor(tx, *run))
	assignment.Copy = &core.CopyAssignment{
		CopySettings: job.Copy, Change: taken.ID, Conflict: taken.Conflict, JobRules: change.JobRules(job),
	}
	if run.Parent != 0 || tx.Config.RunsCommands(run.Agent) {
		return nil
	}
	assignment.Brief.Changes = change.ForBrief(tx, *run)
	if taken.Verification != nil && !taken.Verification.Passed {
		assignment.Brief.FailedVerify = taken.Verification
	}
	if hadOne && earlier.ID != taken.ID {
		assignment.Brief.Earlier = new(change.Past(earlier))
	}
	return nil
}

// BeginRevision goes on with the conversation that made a change, in the same copy. tip is as for change.FindIdle.
func BeginRevision(tx *txn.Tx, by core.Actor, id core.ChangeID, tip string, params core.RunParams) (core.Run, error) {
	revised, err := change.FindIdle(tx, id, tip)
	if err != nil {
		return core.Run{}, err
	}
	if !revised.IsOpen() {
		return core.Run{}, change.WrongStatus(revised)
	}
	last, err := tx.Run(revised.Run)
	if err != nil {
		return core.Run{}, err
	}
	// The last squad has no editor if it was a conversation with a team's reviewer.
	for _, squad := range []core.RunID{last.Squad, revised.Squad} {
		if editor, found := lastEditor(tx, squad); found {
			editor.Change = id
			return beginReply(tx, by, editor, params)
		}
	}
	return core.Run{}, core.Say("change.no_editor").With("Job", revised.Job)
}
