// Package change keeps the record of each change: which run works on it, what is done with it after a good end, and
// what the owner asks for. The git work is done by the runner of the change's machine, on a core.ChangeOrder.
package change

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxSubject bounds a subject that is taken from an agent's words, as git's convention does a commit's.
const maxSubject = 72

// Take gives a run that is starting its change: the one that it was meant to go on with, if that is still open and
// no action is moving it, or else a new one. A child works on its parent's. isEditor is set for a model that may edit.
func Take(tx *txn.Tx, run *core.Run, isEditor bool) core.Change {
	change, found := tx.Changes().Get(run.Change)
	if run.Parent != 0 {
		return core.Change{ID: run.Change}
	}
	isMoving := change.Pending != nil && change.Pending.Action != core.ActionCollect
	if !found || !change.IsOpen() || isMoving {
		change = core.Change{ID: core.ChangeID(run.ID), Job: run.Job, Squad: run.Squad, Created: tx.Now, NoEditor: true}
	}
	run.Change = change.ID
	change.Run, change.Host, change.InUse = run.ID, run.Host, true
	change.NoEditor = change.NoEditor && !isEditor
	save(tx, change)
	return change
}

// NoteEnding records what a run has left in its copy. If the ending does not say, the copy's machine is asked.
func NoteEnding(tx *txn.Tx, run core.Run, ending core.Ending) {
	change, found := tx.Changes().Get(run.Change)
	switch {
	case !found || change.Run != run.ID:
	case ending.Revision != nil:
		change.Pending = nil
		setRevision(&change, *ending.Revision)
		change.Subject = cmp.Or(change.Subject, subjectInWords(tx, run, ending))
		save(tx, change)
	case ending.Uncollected:
		begin(tx, change, core.PendingAction{Action: core.ActionCollect})
	}
}

// setRevision drops what was known only of an earlier revision.
func setRevision(change *core.Change, revision core.Revision) {
	if revision.Tip() != change.Revision.Tip() {
		change.Verification, change.Conflict, change.Reason, change.Troubles = nil, nil, core.Phrase{}, nil
		if change.Status == core.ChangeProposed {
			change.Status = core.ChangeWaiting
		}
	}
	change.Revision = revision
	if len(revision.Commits) > 0 {
		change.Subject = revision.Commits[0].Subject
	}
}

// subjectInWords is for a change that has no commit. It is empty if no agent has described one.
func subjectInWords(tx *txn.Tx, run core.Run, ending core.Ending) string {
	if ending.RanCommands || ending.Revision.IsEmpty() || ending.Status != core.RunDone {
		return ""
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(memory.NotesOf(tx, run).InBrief, ending.Summary)), "\n")
	return literal.Line(firstLine, maxSubject)
}

// Release ends a squad's use of its change, after its last run. It gives the change's id, or zero if there is none
// to show. isFinished says that the squad did all its work.
func Release(tx *txn.Tx, last core.Run, isFinished bool) core.ChangeID {
	change, found := tx.Changes().Get(last.Change)
	user, _ := tx.Runs().Get(change.Run)
	if !found || !change.InUse || user.Squad != last.Squad || user.Status.IsLive() {
		return 0
	}
	change.InUse = false
	switch {
	case !change.Reason.IsZero() || change.Status != "" && change.Status != core.ChangeWaiting:
	case !isFinished:
		change.Reason = core.Say("change.unfinished")
	default:
		// A stop that came as the last agent ended has kept the change from landing.
		change.Reason = last.Stopping
	}
	if change.Pending != nil {
		save(tx, change)
	} else if !settle(tx, change, core.Actor{}) {
		return 0
	}
	return change.ID
}

// settle gives its status to a change on which nothing works any more, and has the owner see it. It removes one that
// has nothing and was never shown, and then returns false. One that was emptied after an action stays as discarded,
// since the refs of that action are removed only when it expires.
func settle(tx *txn.Tx, change core.Change, by core.Actor) bool {
	isUnlanded := change.Status == "" || change.Status == core.ChangeWaiting
	switch {
	case change.Status == "" && change.Revision.IsEmpty() && (change.Actions == 0 || change.Subject == ""):
		tx.Changes().Delete(change.ID)
		return false
	case isUnlanded && change.Revision.IsEmpty():
		change.Status, change.Reason = core.ChangeDiscarded, core.Say("change.emptied")
	case (isUnlanded || change.Status == core.ChangeMerged) && change.Revision.IsPublished() && by.Via == "":
		change.Status = core.ChangePushed
	case isUnlanded:
		change.Status = core.ChangeWaiting
	}
	if change.HasLanded() && change.Landed.Remote == nil && by.Via == "" {
		change.Landed.Remote = change.Revision.Pushed
	}
	save(tx, change)
	tx.Log(core.Event{Kind: core.ChangeSettled, Job: change.Job, Run: change.Run, Change: change.ID, By: by})
	return true
}

// save stores a change, and has the messages that show it edited.
func save(tx *txn.Tx, change core.Change) {
	change.Updated = tx.Now
	tx.Changes().Put(change)
	if change.Status != "" {
		tx.Outbox.Refresh(tx.Tx, core.ChangeSubject(change.ID))
		tx.RefreshReport()
	}
}
