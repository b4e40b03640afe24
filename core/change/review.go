package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// The limits of a review.
const (
	MaxComments      = 50
	MaxCommentLength = 1500
	quotedLineLength = 200
)

// Review is the owner's comments on a change that have not yet been sent to its agent.
type Review struct {
	Change   core.ChangeID `json:"change"`
	Comments []Comment     `json:"comments"`
	// Last is the number of the newest comment, which may have been removed.
	Last int `json:"last"`
}

// Comment is about one line of a diff.
type Comment struct {
	Number int `json:"number"`
	// Revision is the tip that the diff was of.
	Revision string `json:"revision"`
	Path     string `json:"path"`
	// Line counts in the new file or, with Removed, in the old one. Quote is its text.
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"`
	Quote   string `json:"quote,omitempty"`
	Text    string `json:"text"`
}

var reviews = &core.Schema[core.ChangeID, Review]{
	Name: "review",
	ID:   func(r Review) core.ChangeID { return r.Change },
	Key:  core.NumberKey[core.ChangeID],
}

// Reviews holds a review until it is sent, or its change expires.
func Reviews(tx *core.Tx) core.Table[core.ChangeID, Review] { return reviews.In(tx) }

// AddComment numbers a comment, and adds it to the review of a change.
func AddComment(tx *txn.Tx, id core.ChangeID, comment Comment) (Review, error) {
	review, _ := Reviews(tx.Tx).Get(id)
	comment.Text = strings.TrimSpace(comment.Text)
	switch {
	case comment.Text == "":
		return review, core.Say("chat.needs_words")
	case literal.Length(comment.Text) > MaxCommentLength:
		return review, core.Say("web.comment_too_long").Counting(MaxCommentLength)
	case len(review.Comments) >= MaxComments:
		return review, core.Say("web.too_many_comments").Counting(MaxComments)
	}
	review.Change, review.Last = id, review.Last+1
	comment.Number, comment.Quote = review.Last, literal.Line(comment.Quote, quotedLineLength)
	review.Comments = append(review.Comments, comment)
	Reviews(tx.Tx).Put(review)
	return review, nil
}

// RemoveComment does nothing if the comment is gone already.
func RemoveComment(tx *txn.Tx, id core.ChangeID, number int) Review {
	review, found := Reviews(tx.Tx).Get(id)
	if found {
		review.Comments = slices.DeleteFunc(review.Comments, func(c Comment) bool { return c.Number == number })
		Reviews(tx.Tx).Put(review)
	}
	return review
}

// Prompt joins the owner's words and the comments for the agent, who has the change at the tip given.
func (r Review) Prompt(words, tip string) string {
	parts := []string{words}
	for _, comment := range r.Comments {
		place := fmt.Sprintf("line %d", comment.Line)
		if comment.Removed {
			place = "removed " + place
		}
		if comment.Revision != tip {
			place += " of an earlier revision"
		}
		parts = append(parts, fmt.Sprintf("In %q, %s:\n> %s\n%s", comment.Path, place, comment.Quote, comment.Text))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
