package core

import "time"

// Transcript stands for what an agent's own program keeps of one conversation. The record goes when the program is
// told to forget it.
type Transcript struct {
	Agent   string `json:"agent"`
	Host    string `json:"host,omitempty"`
	Session string `json:"session"`
	// Run is the last that worked in the conversation, and Ended is when.
	Run   RunID     `json:"run"`
	Ended time.Time `json:"ended"`
}

// ID is the transcript's key in Transcripts.
func (t Transcript) ID() string { return t.Agent + "@" + t.Host + "/" + t.Session }

var transcripts = &Schema[string, Transcript]{Name: "transcript", ID: Transcript.ID, Key: TextKey[string]}

// Transcripts holds a record for each conversation of a run that has ended, until it is forgotten.
func (tx *Tx) Transcripts() Table[string, Transcript] { return transcripts.In(tx) }

// ForgetOrder has a runner remove a profile's transcripts of some conversations. It has no result.
type ForgetOrder struct {
	Agent    string   `json:"agent"`
	Sessions []string `json:"sessions"`
	// UnusedSince is when they must last have changed. The owner may have gone on with one by hand.
	UnusedSince time.Time `json:"unused_since"`
}
