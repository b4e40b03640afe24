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
	order.Verification = knownOfVerify(change, tx.Config.Mask(order.Job.Copy.Verify))
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Change: &order})
	// It is ordered even so, since it may have moved a branch before a crash.
	CancelIfUnwanted(tx, change)
}

// knownOfVerify gives the last result of a verify command or, if there is none, only the command. A landing stores and
// publishes the command in this form, so it must have no secret.
func knownOfVerify(change core.Change, command string) *core.Verification {
	switch last := change.Verification; {
	case command == "":
		return nil
	case last != nil && last.Command == command:
		return last
	}
	return &core.Verification{Command: command}
}

// CancelIfUnwanted cancels a pending action that a stop, a discard or the present config is against.
func CancelIfUnwanted(tx *txn.Tx, change core.Change) {
	if reason := whyUnwanted(tx, change); !reason.IsZero() {
		Cancel(tx, change, reason)
	}
}

func whyUnwanted(tx *txn.Tx, change core.Change) core.Phrase {
	action := change.Pending.Action
	if action != core.ActionVerify && !isLanding(action) {
		return core.Phrase{}
	}
	run, _ := tx.Runs().Get(change.Run)
	job, err := definition.ForChange(tx, run)
	switch {
	case change.Status == core.ChangeDiscarded:
		return core.Say("change.discarded_meanwhile")
	case err != nil:
		return core.Say("change.not_begun").Because(err)
	case change.Pending.By.Via != "":
		return core.Phrase{}
	case !run.Stopping.IsZero() || action == core.ActionVerify:
		return run.Stopping
	case actionFor(job.Copy.Land, change, run) != action:
		return core.Say("change.land_changed")
	}
	return whyHeld(job, change, run)
}

// isLanding reports whether an action takes a change to a branch.
func isLanding(action core.ChangeAction) bool {
	return action == core.ActionMerge || action == core.ActionPush || action == core.ActionPropose
}

// Cancel stops a change's pending action, unless that has begun to move a branch. Its result still comes.
func Cancel(tx *txn.Tx, change core.Change, reason core.Phrase) {
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Stop: &reason})
}

// jobFor has no folder if the job's definition is lost. What would then go unverified is refused or cancelled.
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
	Reviews(tx.Tx).Delete(change.ID)
	tx.Runners.Send(tx.Tx, change.Host, core.Order{Run: change.Run, Change: &core.ChangeOrder{
		Change: change.ID, Number: change.Actions + 1, Action: core.ActionForget, Revision: change.Revision,
		Job: jobFor(tx, change, run),
	}})
}
