package change

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxNote bounds the owner's reason, which goes into briefs.
const maxNote = 1000

// Find gives a change that the owner can know of.
func Find(tx *txn.Tx, id core.ChangeID) (core.Change, error) {
	change, found := tx.Changes().Get(id)
	if !found || change.Status == "" {
		return change, core.Say("change.unknown").With("Change", id.String())
	}
	return change, nil
}

// FindIdle is Find for a change on which nothing is at work, and whose revision is the one that the owner was shown.
// tip is the start of that revision's Tip. Empty is any.
func FindIdle(tx *txn.Tx, id core.ChangeID, tip string) (core.Change, error) {
	change, err := Find(tx, id)
	switch {
	case err != nil:
		return change, err
	case change.InUse:
		return change, core.Say("change.in_use").With("Change", id.String()).With("Run", change.Run.String())
	case !strings.HasPrefix(change.Revision.Tip(), tip):
		return change, ErrRevised.With("Change", id.String())
	case change.Pending != nil && CheckReachable(tx, change) != nil:
		return change, errBusyAway.With("Change", id.String()).With("Host", change.Host)
	case change.Pending != nil:
		return change, core.Say("change.busy").With("Change", id.String())
	}
	return change, nil
}

// ErrRevised refuses an action on a revision that has since been replaced.
var ErrRevised = core.Say("change.revised")

var (
	errBusyAway  = core.Say("change.busy_away")
	errStillOpen = core.Say("change.still_open")
)

// Act does or begins what the owner asks for. An action that needs git is Pending in the change that it returns. tip is
// as for FindIdle, and note is the owner's reason for a discard or an undo.
func Act(
	tx *txn.Tx, by core.Actor, id core.ChangeID, action core.ChangeAction, tip, note string,
) (core.Change, error) {
	change, err := FindIdle(tx, id, tip)
	if action == core.ActionDiscard && errors.Is(err, errBusyAway) {
		// The machine may never come back, so the action that it has not answered does not keep a discard waiting.
		idle := change
		idle.Pending = nil
		err = checkAction(tx, idle, action, note)
	} else if err == nil {
		err = checkAction(tx, change, action, note)
	}
	if err != nil {
		return change, err
	}
	change.Note = strings.TrimSpace(note)
	tx.LogAction(by, core.Event{
		Job: change.Job, Run: change.Run, Change: id, Detail: change.Note,
		Text: core.Say("change.acted_"+string(action)).With("Change", id.String()),
	})
	switch {
	case action == core.ActionDiscard:
		return discard(tx, by, change), nil
	case change.Status == core.ChangeDiscarded:
		return withStatus(tx, by, change, core.ChangeWaiting), nil
	}
	if err := CheckReachable(tx, change); err != nil {
		return change, err
	}
	return begin(tx, change, core.PendingAction{Action: action, By: by, Chat: by.Chat}), nil
}

// discard sets a change aside. If an earlier revision has a pull request, it does so once that has been closed, or has
// been found not to close.
func discard(tx *txn.Tx, by core.Actor, change core.Change) core.Change {
	if change.Landed.Proposal != nil {
		away := CheckReachable(tx, change)
		if away == nil {
			return begin(tx, change, core.PendingAction{Action: core.ActionDiscard, By: by, Chat: by.Chat})
		}
		change.Troubles = []core.Phrase{errStillOpen.Because(away)}
	}
	change = withStatus(tx, by, change, core.ChangeDiscarded)
	if change.Pending != nil {
		// It stays pending in the store: if it has landed the change, its result must still say so.
		CancelIfUnwanted(tx, change)
		change.Pending = nil
	}
	return change
}

func checkAction(tx *txn.Tx, change core.Change, action core.ChangeAction, note string) error {
	id := change.ID.String()
	publishes := action == core.ActionPush || action == core.ActionPropose
	switch {
	case literal.Length(note) > maxNote:
		return core.Say("change.note_too_long").Counting(maxNote)
	case publishes && change.Revision.Remote == "":
		return core.Say("change.no_remote").With("Change", id).With("Branch", change.Revision.Branch)
	case change.Revision.IsEmpty():
		return core.Say("change.is_empty").With("Change", id)
	case !change.Allows(action):
		return WrongStatus(change)
	case isLanding(action) && change.Revision.Tip() == change.Revision.Base:
		return core.Say("change.nothing_to_land").With("Change", id).WithPhrase("Why", errOnlyOtherRefs)
	case isLanding(action):
		run, _ := tx.Runs().Get(change.Run)
		_, err := definition.ForChange(tx, run)
		return err
	}
	return nil
}

// WrongStatus refuses what does not apply to a change as it stands, and says what does.
func WrongStatus(change core.Change) error {
	return core.Say("change.already_"+string(change.Status)).With("Change", change.ID.String())
}

// CheckReachable fails if the machine that has a change is not connected.
func CheckReachable(tx *txn.Tx, change core.Change) error {
	if change.Host != "" && !tx.Runners.Present(change.Host) {
		return core.Say("change.host_away").With("Change", change.ID.String()).With("Host", change.Host)
	}
	return nil
}

func withStatus(tx *txn.Tx, by core.Actor, change core.Change, status core.ChangeStatus) core.Change {
	change.Status = status
	settle(tx, change, by)
	return change
}

// Explain stores the owner's reason for having discarded or undone a change, for the job's next briefs.
func Explain(tx *txn.Tx, by core.Actor, id core.ChangeID, note string) (core.Change, error) {
	change, err := Find(tx, id)
	isBeingDropped := change.Pending != nil &&
		(change.Pending.Action == core.ActionUndo || change.Pending.Action == core.ActionDiscard)
	switch {
	case err != nil:
		return change, err
	case change.Status != core.ChangeDiscarded && change.Status != core.ChangeUndone && !isBeingDropped:
		return change, WrongStatus(change)
	case literal.Length(note) > maxNote:
		return change, core.Say("change.note_too_long").Counting(maxNote)
	}
	change.Note = strings.TrimSpace(note)
	save(tx, change)
	tx.LogAction(by, core.Event{
		Job: change.Job, Run: change.Run, Change: id, Detail: change.Note,
		Text: core.Say("change.acted_explain").With("Change", id.String()),
	})
	return change, nil
}
