package core

import (
	"strconv"
	"time"
)

// ChangeID numbers a change. It is the number of the run that began it.
type ChangeID uint64

func (id ChangeID) String() string { return strconv.FormatUint(uint64(id), 10) }

// ChangeStatus is where a change stands.
type ChangeStatus string

// The statuses.
const (
	ChangeWaiting ChangeStatus = "waiting"
	ChangeMerged  ChangeStatus = "merged"
	ChangePushed  ChangeStatus = "pushed"
	// ChangeProposed is a pull request, or a pushed branch with a link that opens one.
	ChangeProposed  ChangeStatus = "proposed"
	ChangeDiscarded ChangeStatus = "discarded"
	ChangeUndone    ChangeStatus = "undone"
)

// Change is what a squad left in its private copy, and what has become of that.
type Change struct {
	ID   ChangeID `json:"id"`
	Job  string   `json:"job"`
	Host string   `json:"host,omitempty"`
	// Squad began it, and Run is the last run, other than a child, that worked on it.
	Squad RunID `json:"squad"`
	Run   RunID `json:"run"`

	// Status is empty until the change is first shown: while its first squad works, or while its work is being
	// collected after a crash.
	Status ChangeStatus `json:"status,omitempty"`
	// InUse says that a squad is working on it. It has no buttons then.
	InUse bool `json:"in_use,omitempty"`
	// NoEditor says that no model which may edit has worked on it, so none can be asked for changes.
	NoEditor bool `json:"no_editor,omitempty"`
	// Subject is that of its first commit or, with none, the start of the agent's last message.
	Subject  string   `json:"subject,omitempty"`
	Revision Revision `json:"revision,omitzero"`
	// Verification is nil if the job has no verify command, or that has not run on this revision.
	Verification *Verification `json:"verification,omitempty"`
	// Conflict is set while the revision is known not to merge.
	Conflict *Conflict `json:"conflict,omitempty"`
	Landed   Landed    `json:"landed,omitzero"`

	// Reason says why it did not land by itself, or why the last action on it failed. It is empty for one that only
	// waits for its review.
	Reason Phrase `json:"reason,omitzero"`
	// Troubles are what went wrong beside the last action, which did not keep it from being done.
	Troubles []Phrase `json:"troubles,omitempty"`
	// Note is the owner's reason for discarding or undoing it.
	Note string `json:"note,omitempty"`

	// Pending is the action under way. Actions counts those that were ever begun.
	Pending *PendingAction `json:"pending,omitempty"`
	Actions int            `json:"actions,omitempty"`

	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// PendingAction is an action on a change that is stored and has not finished. After a crash it is ordered again.
type PendingAction struct {
	Action ChangeAction `json:"action"`
	// By is the owner who asked for it, and Chat where. They are zero for what Veglia does by itself.
	By   Actor   `json:"by,omitzero"`
	Chat Address `json:"chat,omitzero"`
	// Ending is how the agent of the change's Run ended. That run stays live until the action is over.
	Ending *Ending `json:"ending,omitempty"`
}

// Landed says where a change has gone. Undoing a landing removes it.
type Landed struct {
	// Local is the owner's branch, and Remote the remote's.
	Local    *Landing  `json:"local,omitempty"`
	Remote   *Landing  `json:"remote,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
}

// Landing is one move of a branch.
type Landing struct {
	Branch string `json:"branch"`
	// Before..After are the change's commits as they landed. Before is empty if the branch had none.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
	// Rest is a commit on top of After with the edits that were put in the owner's folder uncommitted.
	Rest string `json:"rest,omitempty"`
	// URL is the page of After, if it was pushed to a known forge.
	URL string `json:"url,omitempty"`
}

// Proposal is a change's own branch on the remote.
type Proposal struct {
	Landing
	// Number is that of its pull request, whose page is Page. With no number, Page opens one, if it is set.
	Number int    `json:"number,omitempty"`
	Page   string `json:"page,omitempty"`
}

// IsVerified reports whether the job's verify command passed on the change.
func (c Change) IsVerified() bool { return c.Verification != nil && c.Verification.Passed }

// HasLanded reports whether the change is on the local or the remote branch.
func (c Change) HasLanded() bool { return c.Status == ChangeMerged || c.Status == ChangePushed }

// IsOpen reports whether a squad may go on with the change.
func (c Change) IsOpen() bool {
	return c.Status == "" || c.Status == ChangeWaiting || c.Status == ChangeProposed
}

// Allows reports whether the owner may ask for an action now.
func (c Change) Allows(action ChangeAction) bool {
	if c.InUse || c.Pending != nil {
		return false
	}
	isWaiting, hasRemote := c.Status == ChangeWaiting, c.Revision.Remote != ""
	switch action {
	case ActionMerge:
		return isWaiting
	case ActionPush:
		return hasRemote && (isWaiting || c.Status == ChangeMerged)
	case ActionPropose:
		return hasRemote && isWaiting
	case ActionDiscard:
		return isWaiting
	case ActionUndo:
		return c.HasLanded() || c.Status == ChangeProposed || c.Status == ChangeDiscarded
	default:
		return false
	}
}

// Indexes of Changes.
const (
	// ShownChanges have a status.
	ShownChanges   Index[Change] = "shown"
	WaitingChanges Index[Change] = "waiting"
	// PendingChanges have an action under way.
	PendingChanges Index[Change] = "pending"
)

// ChangesOfJob is the index of one job's changes that have a status.
func ChangesOfJob(job string) Index[Change] { return Index[Change]("job/" + FoldName(job)) }

var changes = &Schema[ChangeID, Change]{
	Name: "change",
	ID:   func(c Change) ChangeID { return c.ID },
	Key:  NumberKey[ChangeID],
	Indexes: func(c Change) (indexes []Index[Change]) {
		if c.Status != "" {
			indexes = append(indexes, ShownChanges, ChangesOfJob(c.Job))
		}
		if c.Status == ChangeWaiting {
			indexes = append(indexes, WaitingChanges)
		}
		if c.Pending != nil {
			indexes = append(indexes, PendingChanges)
		}
		return indexes
	},
}

// Changes holds every change that has not expired.
func (tx *Tx) Changes() Table[ChangeID, Change] { return changes.In(tx) }

// ChangeOf gives the change that a run worked on, if that has been shown.
func (tx *Tx) ChangeOf(run Run) (Change, bool) {
	change, found := tx.Changes().Get(run.Change)
	return change, found && change.Status != ""
}
