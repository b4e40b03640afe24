package core

import (
	"strconv"
	"time"
)

// EditID numbers the edits of the config file.
type EditID uint64

func (id EditID) String() string { return strconv.FormatUint(uint64(id), 10) }

// EditStatus is where an edit stands.
type EditStatus string

// The statuses. EditExpired is never stored.
const (
	EditWaiting   EditStatus = "waiting"
	EditApplied   EditStatus = "applied"
	EditCancelled EditStatus = "cancelled"
	EditUndone    EditStatus = "undone"
	EditExpired   EditStatus = "expired"
)

// editLife is how long an edit waits for the owner.
const editLife = 24 * time.Hour

// Edit is a change to one job in the config file, made or proposed through Veglia.
type Edit struct {
	ID  EditID `json:"id"`
	Job string `json:"job"`
	// Keys are the paths, from the job, of the values that change. There are none for a job that is added or removed.
	Keys [][]string `json:"keys,omitempty"`
	// Before and After are the job's text in the file, with references in place of secrets. Each is empty where
	// there is no such job. Line is where the text begins.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Line   int    `json:"line,omitempty"`
	// Warnings say what the text does not show by itself.
	Warnings []Phrase   `json:"warnings,omitempty"`
	Status   EditStatus `json:"status"`
	By       Actor      `json:"by,omitzero"`
	At       time.Time  `json:"at"`
	// SettledBy gave it its status, at Settled.
	SettledBy Actor     `json:"settled_by,omitzero"`
	Settled   time.Time `json:"settled,omitzero"`
}

// StatusAt is Status, or EditExpired for an edit that has waited too long.
func (e Edit) StatusAt(now time.Time) EditStatus {
	if e.Status == EditWaiting && now.Sub(e.At) > editLife {
		return EditExpired
	}
	return e.Status
}

var edits = &Schema[EditID, Edit]{Name: "edit", ID: func(e Edit) EditID { return e.ID }, Key: NumberKey[EditID]}

// Edits holds the edits, oldest first.
func (tx *Tx) Edits() Table[EditID, Edit] { return edits.In(tx) }

// AddEdit numbers and stores a new edit.
func (tx *Tx) AddEdit(edit Edit) Edit {
	edit.ID = NextNumber[EditID](tx, edits.Name)
	tx.Edits().Put(edit)
	return edit
}

// EditSubject is the subject of an edit's cards.
func EditSubject(id EditID) Subject { return Subject("edit/" + id.String()) }
