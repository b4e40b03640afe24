package change

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// begin stores an action, and orders it in the same transaction.
func begin(tx *txn.Tx, change core.Change, action core.PendingAction) core.Change {
	change.Pending, change.Troubles = &action, nil
	change.Actions++
	save(tx, change)
	Order(tx, change)
	return change
}

// Order sends a change's pending action to its machine. Sending one twice is harmless.
func Order(tx *txn.Tx, change core.Change) {
	run, _ := tx.Runs().Get(change.Run)
	order := core.ChangeOrder{
		Change: change.ID, Number: change.Actions, Action: change.Pending.Action, ByOwner: change.Pending.By.Via != "",
		Revision: change.Revision, Landed: change.Landed,
		Title: cmp.Or(change.Subject, change.Job+" "+change.ID.String()), Job: jobFor(tx, change, run),
	}
	if order.Action == core.ActionUndo {
		order.Landed.Remote = cmp.Or(change.Landed.Remote, change.Revision.Pushed)
	}
	if order.Action == core.ActionPropose {
		order.Notes = notesFor(tx, change)
	}
	if known := change.Verification; known != nil && order.Job.Copy != nil && known.Command == order.Job.Copy.Verify {
		order.Verification = known
	}
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Change: &order})
	if run.Status.IsLive() && !run.Stopping.IsZero() {
		Cancel(tx, change, run.Stopping)
	}
}

// Cancel stops a change's pending action, unless that has begun to move a branch. Its result still comes.
func Cancel(tx *txn.Tx, change core.Change, reason core.Phrase) {
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Stop: &reason})
}

// jobFor has no folder if the job's definition is lost. Act and Land refuse what would then go unverified.
func jobFor(tx *txn.Tx, change core.Change, run core.Run) core.Assignment {
	assignment := core.Assignment{Job: change.Job, Squad: run.Squad, Copy: &core.CopyAssignment{Change: change.ID}}
	job, err := definition.ForChange(tx, run)
	if err != nil {
		return assignment
	}
	assignment.Dir, assignment.WrittenDir = job.Dir, job.WrittenDir
	assignment.Timeout, assignment.IdleTimeout = job.Timeout, job.IdleTimeout
	assignment.Rules, assignment.Sandbox = JobRules(job), jobSandbox(job)
	assignment.Grants = slices.Collect(tx.Grants().In(core.GrantsOfJob(job.Name)))
	assignment.Copy.CopySettings, assignment.Copy.JobRules = job.Copy, assignment.Rules
	return assignment
}

// notesFor gives what the last agent that described the work wrote, without the details.
func notesFor(tx *txn.Tx, change core.Change) string {
	for run := range tx.Runs().NewestIn(core.RunsOfSquad(change.Squad)) {
		if run.Parent != 0 || run.RanCommands || run.Cause == core.ByVerify || run.Cause == core.ByConflict {
			continue
		}
		notes := memory.NotesOf(tx, run).NoteParts
		notes.Details = ""
		if text := cmp.Or(memory.Text(notes), run.Summary); text != "" {
			return text
		}
	}
	return ""
}

// Forget removes a change that has expired, and has its machine remove its refs.
func Forget(tx *txn.Tx, change core.Change) {
	run, _ := tx.Runs().Get(change.Run)
	tx.Changes().Delete(change.ID)
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Change: &core.ChangeOrder{
		Change: change.ID, Number: change.Actions + 1, Action: core.ActionForget, Revision: change.Revision,
		Job: jobFor(tx, change, run),
	}})
}
