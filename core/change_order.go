package core

import "context"

// ChangeAction is something that is done with a change. None calls a model.
type ChangeAction string

// The actions that an owner can ask for.
const (
	ActionMerge   ChangeAction = "merge"
	ActionPush    ChangeAction = "push"
	ActionPropose ChangeAction = "pr"
	// ActionDiscard goes to a runner only to close the pull request of an earlier revision.
	ActionDiscard ChangeAction = "discard"
	// ActionUndo reverts each landing and closes the pull request, or takes a discard back.
	ActionUndo ChangeAction = "undo"
)

// The actions that only Veglia asks for.
const (
	// ActionCollect keeps what a run left whose ending was lost.
	ActionCollect ChangeAction = "collect"
	ActionVerify  ChangeAction = "verify"
	// ActionForget removes the refs of a change that has expired. It has no result.
	ActionForget ChangeAction = "forget"
)

// CanBeStopped is false for the actions that only keep or remove refs. They finish whatever the owner stops.
func (a ChangeAction) CanBeStopped() bool { return a != ActionCollect && a != ActionForget }

// ChangeOrder has a runner carry out one action. The order's Run is the change's, and a Stop for that run cancels the
// action. One that is given again, after a crash too, finishes the action or repeats its result, and doubles nothing.
type ChangeOrder struct {
	Change ChangeID `json:"change"`
	// Number tells the actions on one change apart.
	Number int          `json:"number"`
	Action ChangeAction `json:"action"`
	// ByOwner is false when the action comes from the job's land key. The job's prohibitions then apply to it.
	ByOwner bool `json:"by_owner,omitempty"`

	Revision     Revision      `json:"revision,omitzero"`
	Verification *Verification `json:"verification,omitempty"` // Its Command has the config's secrets masked.
	Landed       Landed        `json:"landed,omitzero"`
	// Title and Notes are for a pull request. Title is also the message of a commit that is made of the rest.
	Title string `json:"title,omitempty"`
	Notes string `json:"notes,omitempty"`

	// Job has the job's name and folder, its Copy, and the rules, grants, sandbox and time limits under which its setup
	// and verify commands run. It has no agent.
	Job Assignment `json:"job"`
}

// ChangeResult is how an action ended.
type ChangeResult struct {
	Change ChangeID `json:"change"`
	Number int      `json:"number"`
	// Failure is empty if the action was done. Reason says why it was not.
	Failure FailureKind `json:"failure,omitempty"`
	Reason  Phrase      `json:"reason,omitzero"`

	// Revision, if set, replaces the change's: it is what was collected, or the replay on which verify failed.
	Revision *Revision `json:"revision,omitempty"`
	// Verification is set if verify ran, and Conflict with FailedConflict.
	Verification *Verification `json:"verification,omitempty"`
	Conflict     *Conflict     `json:"conflict,omitempty"`
	// Landed, if set, replaces the change's. An action that failed may have done a part.
	Landed *Landed `json:"landed,omitempty"`

	Troubles []Phrase `json:"troubles,omitempty"`
}

// DiffReader reads changes on the machine that has them.
type DiffReader interface {
	// ReadDiff fails at once, with a Phrase, if that machine cannot be reached. An empty host is this machine.
	ReadDiff(ctx context.Context, host string, revision Revision) (Diff, error)
}
