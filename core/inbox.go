package core

import "time"

// InboxEntry is a chat input, stored before the service is told that it arrived.
type InboxEntry struct {
	Input    Input     `json:"input"`
	Received time.Time `json:"received"`
	// Order keeps the inputs of one batch in sequence.
	Order uint64 `json:"order"`
	// Executed is set by the operation that the input asked for, and Done once it has been answered.
	Executed bool `json:"obeyed,omitempty"`
	Done     bool `json:"done,omitempty"`
	// Suggested is the command that a model took the input's words for, if that waits for a tap.
	Suggested *Suggestion `json:"suggested,omitempty"`
	// ChosenBy is the tap that made a command of the input. That tap's entry has the command as its Input, and this
	// input as Chooses.
	ChosenBy InputID `json:"chosen_by,omitempty"`
	Chooses  InputID `json:"chooses,omitempty"`
}

// Suggestion is a command line that a tap may carry out until an instant.
type Suggestion struct {
	Line  string    `json:"line"`
	Until time.Time `json:"until"`
}

// UnfinishedInputs is the index of the entries that are not done.
const UnfinishedInputs Index[InboxEntry] = "unfinished"

var inbox = &Schema[InputID, InboxEntry]{
	Name: "inbox",
	ID:   func(e InboxEntry) InputID { return e.Input.ID },
	Key:  TextKey[InputID],
	Indexes: func(e InboxEntry) []Index[InboxEntry] {
		if e.Done {
			return nil
		}
		return []Index[InboxEntry]{UnfinishedInputs}
	},

	Substitute: finishedInput,
}

// Inbox holds recent inputs, so that one which a service repeats is recognised.
func (tx *Tx) Inbox() Table[InputID, InboxEntry] { return inbox.In(tx) }

// AddInput stores an input, and returns false for a repeat.
func (tx *Tx) AddInput(input Input, now time.Time) bool {
	if _, repeat := tx.Inbox().Get(input.ID); repeat {
		return false
	}
	tx.Inbox().Put(InboxEntry{Input: input, Received: now, Order: NextNumber[uint64](tx, inbox.Name)})
	return true
}

// MarkExecuted records that an input's command has been carried out.
func (tx *Tx) MarkExecuted(id InputID) {
	if entry, found := tx.Inbox().Get(id); found {
		entry.Executed = true
		tx.Inbox().Put(entry)
	}
}

// MarkDone records that an input has been answered.
func (tx *Tx) MarkDone(id InputID) {
	if entry, found := tx.Inbox().Get(id); found {
		entry.Done = true
		tx.Inbox().Put(entry)
	}
}
