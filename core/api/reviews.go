package api

import (
	"github.com/veglia-bot/veglia/core"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// ListWaitingChanges lists the changes that wait for the owner, newest first.
	ListWaitingChanges = query("changes.waiting", OwnerOnly, listWaitingChanges)
	// ListComments lists the comments on a change's lines that have not been sent, oldest first.
	ListComments = query("changes.comments", OwnerOnly, listComments)
	// AddComment keeps a comment on a line until SendReview, and gives all the comments.
	AddComment = change("changes.comments.add", OwnerOnly, addComment)
	// RemoveComment takes a comment back, and gives the others.
	RemoveComment = change("changes.comments.remove", OwnerOnly, removeComment)
	// SendReview is ReviseChange with the comments added to the prompt's text, which may be empty. It removes them.
	SendReview = compound("changes.review", OwnerOnly, sendReview)

	reviewOps = []Operation{ListWaitingChanges, ListComments, AddComment, RemoveComment, SendReview}
)

// LineComment is about one line of a change's diff.
type LineComment = changes.Comment

// ChangeComment is a comment on a change. RemoveComment needs only its number.
type ChangeComment struct {
	Change  ChangeRef   `json:"change"`
	Comment LineComment `json:"comment"`
}

func commentsOf(review changes.Review) []LineComment {
	return append([]LineComment{}, review.Comments...)
}

func listWaitingChanges(tx *opTx, listing Listing) ([]Change, error) {
	return page(listing, tx.Changes().NewestIn(core.WaitingChanges), tx.changeRecord), nil
}

func listComments(tx *opTx, ref ChangeRef) ([]LineComment, error) {
	change, err := tx.changeToShow(ref)
	review, _ := changes.Reviews(tx.records()).Get(change.ID)
	return commentsOf(review), err
}

func addComment(tx *opTx, given ChangeComment) ([]LineComment, error) {
	change, err := tx.changeToShow(given.Change)
	if err != nil {
		return nil, err
	}
	comment := given.Comment
	comment.Revision, comment.Text = change.Revision.Tip(), tx.Config.Mask(comment.Text)
	review, err := changes.AddComment(tx.Tx, change.ID, comment)
	tx.LogAction(tx.by, commentEvent(change, core.Say("web.acted_comment")))
	return commentsOf(review), err
}

func removeComment(tx *opTx, given ChangeComment) ([]LineComment, error) {
	change, err := tx.changeToShow(given.Change)
	if err != nil {
		return nil, err
	}
	tx.LogAction(tx.by, commentEvent(change, core.Say("web.acted_uncomment")))
	return commentsOf(changes.RemoveComment(tx.Tx, change.ID, given.Comment.Number)), nil
}

func commentEvent(change core.Change, action core.Phrase) core.Event {
	return core.Event{Job: change.Job, Change: change.ID, Text: action.With("Change", change.ID.String())}
}

func sendReview(c *call, prompt Prompt) (Started, error) {
	action := core.Say("changes.acted_revise").With("Change", prompt.To)
	return converse(c, prompt, action, func(tx *opTx, params core.RunParams) (core.Run, error) {
		change, err := tx.changeToShow(ChangeRef{ID: prompt.To, Revision: prompt.Revision})
		if err != nil {
			return core.Run{}, err
		}
		review, _ := changes.Reviews(tx.records()).Get(change.ID)
		if params.Prompt = review.Prompt(params.Prompt, change.Revision.Tip()); params.Prompt == "" {
			return core.Run{}, core.Say("changes.needs_words")
		}
		changes.Reviews(tx.records()).Delete(change.ID)
		return squad.BeginRevision(tx.Tx, tx.by, change.ID, prompt.Revision, params)
	})
}
