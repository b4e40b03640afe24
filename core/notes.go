package core

import "time"

// Notes are a run's own account of its work.
type Notes struct {
	Run RunID     `json:"run"`
	Job string    `json:"job"`
	At  time.Time `json:"at"`
	NoteParts
}

// NoteParts is what the agent writes. In a call of the notes tool, a nil list leaves that part as it was and an empty
// one clears it, so the JSON keeps the two apart.
type NoteParts struct {
	InBrief  string   `json:"in_brief,omitempty"`
	ToDecide []string `json:"to_decide,omitzero"`
	ToCheck  []string `json:"to_check,omitzero"`
	Fixed    []Fix    `json:"fixed,omitzero"`
	// Details are for the next run and for an owner who asks. The morning report never quotes them.
	Details string `json:"details,omitempty"`
}

// IsEmpty reports whether the agent has noted nothing.
func (n NoteParts) IsEmpty() bool {
	return n.InBrief == "" && n.Details == "" && len(n.ToDecide)+len(n.ToCheck)+len(n.Fixed) == 0
}

// Fix is a bug that an agent says it fixed.
type Fix struct {
	Symptom string `json:"symptom"`
	Cause   string `json:"cause,omitempty"`
	Commit  string `json:"commit,omitempty"`
}

// NotesOfJob is the index of one job's notes.
func NotesOfJob(job string) Index[Notes] { return Index[Notes](FoldName(job)) }

var notes = &Schema[RunID, Notes]{
	Name:    "notes",
	ID:      func(n Notes) RunID { return n.Run },
	Key:     NumberKey[RunID],
	Indexes: func(n Notes) []Index[Notes] { return []Index[Notes]{NotesOfJob(n.Job)} },
}

// Notes holds the notes of each run that wrote some.
func (tx *Tx) Notes() Table[RunID, Notes] { return notes.In(tx) }
