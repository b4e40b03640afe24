package api

import (
	"github.com/veglia-bot/veglia/core"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// ActOnChange merges, pushes, proposes, discards or undoes the change whose number was typed.
	ActOnChange = compound("changes.act", OwnerOnly, actOnChange)
	// ExplainChange gives the owner's reason for a discard or an undo to the job's next briefs.
	ExplainChange = change("changes.reason", OwnerOnly, explainChange)
	// ReviseChange asks for changes: it goes on with the conversation that made a change, in the same copy.
	ReviseChange = compound("changes.revise", OwnerOnly, reviseChange)

	changeActionOps = []Operation{ActOnChange, ExplainChange, ReviseChange}
)

// ChangeAction is something that the owner wants done with a change.
type ChangeAction struct {
	ChangeRef
	Action core.ChangeAction `json:"action"`
	// Status, if set, is the one that was shown. With any other the call fails with ErrRevised.
	Status core.ChangeStatus `json:"status,omitempty"`
	// Note is the reason for a discard or an undo.
	Note string `json:"note,omitempty"`
	// Wait makes the call last until the action is over, and fail if it was not done. The action goes on if the caller
	// goes away.
	Wait bool `json:"wait,omitempty"`
}

// ChangeNote is the owner's reason for having dropped the change whose number was typed.
type ChangeNote struct {
	ID   string `json:"id"`
	Note string `json:"note"`
}

func actOnChange(c *call, asked ChangeAction) (Change, error) {
	id, err := parseID[core.ChangeID](asked.ID)
	if err != nil {
		return Change{}, err
	}
	var begun core.Change
	record, err := write(c, func(tx *opTx) (_ Change, err error) {
		if now, _ := tx.Changes().Get(id); asked.Status != "" && now.Status != "" && now.Status != asked.Status {
			return Change{}, ErrRevised.With("Change", id.String())
		}
		begun, err = changes.Act(tx.Tx, tx.by, id, asked.Action, asked.Revision, tx.Config.Mask(asked.Note))
		return tx.changeRecord(begun), err
	})
	if err != nil || !asked.Wait || begun.Pending == nil {
		return record, err
	}
	c.beforeWait()
	ended, err := c.Engine.AwaitChange(c.ctx, id)
	if err != nil {
		return record, err
	}
	if ended.Status == begun.Status || !view.Reason(ended).IsZero() {
		return record, notDone(asked.Action, ended)
	}
	return read(c, func(tx *opTx) (Change, error) { return tx.changeRecord(ended), nil })
}

func notDone(action core.ChangeAction, change core.Change) error {
	failure := core.Say("changes.not_done_"+string(action)).With("Change", change.ID.String()).
		WithPhrase("Why", change.Reason)
	if failing := view.Failing(change); failing != "" && action != core.ActionUndo {
		return core.Say("changes.with_output").WithPhrase("What", failure).With("Output", failing)
	}
	return failure
}

func explainChange(tx *opTx, given ChangeNote) (Change, error) {
	id, err := parseID[core.ChangeID](given.ID)
	if err != nil {
		return Change{}, err
	}
	explained, err := changes.Explain(tx.Tx, tx.by, id, tx.Config.Mask(given.Note))
	return tx.changeRecord(explained), err
}

func reviseChange(c *call, prompt Prompt) (Started, error) {
	id, err := parseID[core.ChangeID](prompt.To)
	if err != nil {
		return Started{}, err
	}
	action := core.Say("changes.acted_revise").With("Change", id.String())
	return converse(c, prompt, action, func(tx *opTx, params core.RunParams) (core.Run, error) {
		if params.Prompt == "" && len(params.Files) == 0 {
			return core.Run{}, core.Say("changes.needs_words")
		}
		return squad.BeginRevision(tx.Tx, tx.by, id, prompt.Revision, params)
	})
}
