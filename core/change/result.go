package change

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/txn"
)

// statusAfter is the status that each action gives when it has been done.
var statusAfter = map[core.ChangeAction]core.ChangeStatus{
	core.ActionMerge: core.ChangeMerged, core.ActionPush: core.ChangePushed,
	core.ActionPropose: core.ChangeProposed, core.ActionUndo: core.ChangeUndone,
}

// Finish records how an action on one of a machine's changes ended. If a run was waiting for that, it gives back the
// run's ending. A result that is not that of the pending action changes nothing.
func Finish(tx *txn.Tx, host string, result core.ChangeResult) (waiting core.RunID, ending *core.Ending) {
	change, _ := tx.Changes().Get(result.Change)
	action := change.Pending
	if action == nil || change.Host != host || change.Actions != result.Number {
		return 0, nil
	}
	change.Pending = nil
	apply(&change, action.Action, result)
	if change.InUse {
		save(tx, change)
		return change.Run, action.Ending
	}
	isShown := settle(tx, change, action.By)
	tx.Outbox.Refresh(tx.Tx, core.ChangeSubject(change.ID))
	switch {
	case result.Failure != "" && !isShown:
		tx.Trouble(core.Say("change.not_collected").With("Job", change.Job).With("Run", change.Run.String()).
			WithPhrase("Reason", result.Reason))
	case !action.Chat.IsZero() && (result.Failure != "" || len(result.Troubles) > 0):
		tx.Post(core.Notice{
			Kind: core.ResultNotice, Urgency: core.Awaited, Job: change.Job, To: action.Chat, Change: change.ID,
		})
	}
	return 0, nil
}

func apply(change *core.Change, action core.ChangeAction, result core.ChangeResult) {
	hadFailed := view.FailedVerify(*change) || change.Conflict != nil
	if result.Revision != nil {
		// Why the change waits does not depend on the commit on which it was replayed.
		reason := change.Reason
		setRevision(change, *result.Revision)
		change.Reason = reason
	}
	change.Verification, change.Troubles = cmp.Or(result.Verification, change.Verification), result.Troubles
	if result.Landed != nil {
		change.Landed = *result.Landed
	}
	status, moves := statusAfter[action]
	switch {
	case action == core.ActionDiscard:
		change.Status = core.ChangeDiscarded
		if result.Failure != "" {
			change.Troubles = append(change.Troubles, errStillOpen.Because(result.Reason))
		}
	case result.Failure != "":
		change.Reason, change.Conflict = result.Reason, result.Conflict
		if change.Status == core.ChangePushed && change.Landed.Remote == nil {
			// Only the remote's part has been undone.
			change.Status, change.Revision.Pushed = core.ChangeMerged, nil
		}
	case moves:
		change.Status, change.Reason, change.Conflict = status, core.Phrase{}, nil
	case hadFailed && action == core.ActionVerify:
		change.Reason, change.Conflict = whyRevisionIsHeld(change.Revision), nil
	}
}
