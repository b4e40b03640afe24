package core

import (
	"strconv"
	"time"
)

// Author is the kind of writer of a ticket or a comment. It is set from who called, and never from what they wrote.
type Author string

// The authors.
const (
	AgentAuthor     Author = ""
	OwnerAuthor     Author = "owner"
	AssistantAuthor Author = "assistant"
)

// InEnglish names the author to a model. An agent is named by its job.
func (a Author) InEnglish(job string) string {
	switch a {
	case OwnerAuthor:
		return "the owner"
	case AssistantAuthor:
		return "the owner's assistant"
	}
	return "the job " + strconv.Quote(job)
}

// Ticket is the part of a Task that only a TicketTask has.
type Ticket struct {
	// Author wrote the title and the body.
	Author Author       `json:"author,omitempty"`
	Body   string       `json:"body,omitempty"`
	Labels []string     `json:"labels,omitempty"`
	Files  []TicketFile `json:"files,omitempty"`
	// Comments counts the ticket's records in Tx.Comments.
	Comments int `json:"comments,omitempty"`
	// Held says that it is on hold, and HeldBy who put it there.
	Held   bool   `json:"held,omitempty"`
	HeldBy Author `json:"held_by,omitempty"`
	// Asked is when the owner last opened, released, reopened or commented on it.
	Asked time.Time `json:"asked,omitzero"`
	// Closing is how it was closed, where that is known.
	Closing TicketAction `json:"closing,omitempty"`
}

// TicketFile is a file that the owner sent with a ticket or a comment.
type TicketFile struct {
	// Name is the one that it was sent under. Stored is its name in the folder of tickets' files, and is unique.
	Name   string `json:"name"`
	Stored string `json:"stored"`
	Size   int64  `json:"size"`
}

// FilesAt gives the files that a ticket has at an instant. A closed one keeps them for a week, in case it is reopened.
func (t Task) FilesAt(now time.Time) []TicketFile {
	if !t.IsOpen() && now.Sub(t.Closed) > 7*24*time.Hour {
		return nil
	}
	return t.Files
}

// IsWorkFor reports whether the task is a ticket that a job should work on now.
func (t Task) IsWorkFor(job string) bool {
	return t.Kind == TicketTask && t.IsOpen() && !t.Held && t.For != "" && SameName(t.For, job)
}

// TakesTickets reports whether the run is the job's own work, of which its tickets are a part. A run with a prompt of
// its own only learns of them.
func (r Run) TakesTickets() bool {
	return r.Job != "" && r.Parent == 0 && !r.Attended && r.Params.Prompt == ""
}

// TicketAction is what was done to a ticket.
type TicketAction string

// The actions. An agent closes a ticket as done or as dropped, and the owner just closes it.
const (
	TicketCommented TicketAction = "commented"
	TicketHeld      TicketAction = "held"
	TicketReleased  TicketAction = "released"
	TicketDone      TicketAction = "done"
	TicketDropped   TicketAction = "dropped"
	TicketClosed    TicketAction = "closed"
	TicketReopened  TicketAction = "reopened"
)

// CommentID orders the comments of all tickets.
type CommentID uint64

// Comment is one entry in a ticket's history: some words, a change of its state, or both.
type Comment struct {
	ID     CommentID    `json:"id"`
	Task   TaskID       `json:"task"`
	At     time.Time    `json:"at"`
	Action TicketAction `json:"action"`
	Author Author       `json:"author,omitempty"`
	// Job and Run are those of an agent.
	Job  string `json:"job,omitempty"`
	Run  RunID  `json:"run,omitempty"`
	Text string `json:"text,omitempty"`
}

// CommentsOn is the index of one ticket's comments.
func CommentsOn(task TaskID) Index[Comment] { return Index[Comment]("task/" + task.String()) }

// OwnersCommentsOn is the part of CommentsOn in which the owner wrote something.
func OwnersCommentsOn(task TaskID) Index[Comment] { return Index[Comment]("owner/" + task.String()) }

var comments = &Schema[CommentID, Comment]{
	Name: "comment",
	ID:   func(c Comment) CommentID { return c.ID },
	Key:  NumberKey[CommentID],
	Indexes: func(c Comment) []Index[Comment] {
		if c.Author == OwnerAuthor && c.Text != "" {
			return []Index[Comment]{CommentsOn(c.Task), OwnersCommentsOn(c.Task)}
		}
		return []Index[Comment]{CommentsOn(c.Task)}
	},
}

// Comments holds the comments of every ticket that has not expired.
func (tx *Tx) Comments() Table[CommentID, Comment] { return comments.In(tx) }

// AddComment numbers and stores a comment.
func (tx *Tx) AddComment(comment Comment) {
	comment.ID = NextNumber[CommentID](tx, comments.Name)
	tx.Comments().Put(comment)
}
