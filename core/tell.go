package core

import (
	"strconv"
	"time"
)

// The limits of tells.
const (
	// MaxTellLength is in characters.
	MaxTellLength = 4000
	// MaxWaitingTells bounds those that one run has yet to hear.
	MaxWaitingTells = 10
)

// TellID numbers tells in the order in which they were stored.
type TellID uint64

func (id TellID) String() string { return strconv.FormatUint(uint64(id), 10) }

// TellStatus says whether a tell has reached a model.
type TellStatus string

// A tell waits, and ends in one of the others.
const (
	TellWaiting TellStatus = "waiting"
	// TellHeard means that the model has begun to answer a call that held it.
	TellHeard TellStatus = "heard"
	// TellUnheard means that the work ended before that was known.
	TellUnheard TellStatus = "unheard"
)

// TellTiming is the earliest point at which a model that is at work can be given a tell.
type TellTiming string

// The timings.
const (
	// InTurn is the model's next call, after the tool that it is using.
	InTurn TellTiming = "in_turn"
	// BetweenTurns is once the model has given its last message.
	BetweenTurns TellTiming = "between_turns"
)

// Tell is a message from an owner to an agent whose run has not ended.
type Tell struct {
	ID TellID `json:"id"`
	// Run is the one that is to hear it, has heard it, or was the last that could have.
	Run   RunID `json:"run"`
	Squad RunID `json:"squad"`
	// Text has its secrets masked.
	Text string `json:"text"`
	By   Actor  `json:"by"`
	// Origin is the chat in which it was typed, if any.
	Origin Address    `json:"origin,omitzero"`
	At     time.Time  `json:"at"`
	Status TellStatus `json:"status"`
	Heard  time.Time  `json:"heard,omitzero"`
	// Timing is set once it has reached a run whose agent is at work.
	Timing TellTiming `json:"timing,omitempty"`
	// EndedWait says that the run's wait for its children was cut short for it, which happens once.
	EndedWait bool `json:"ended_wait,omitempty"`
	// SentIn is the run that the owner began with its text, after it went unheard.
	SentIn RunID `json:"sent_in,omitempty"`
}

// TellOrder is what a runner needs of a tell.
type TellOrder struct {
	ID   TellID `json:"id"`
	Text string `json:"text"`
	By   Actor  `json:"by"`
}

// TellUpdate says that a tell has been heard, or else when it can be.
type TellUpdate struct {
	ID     TellID     `json:"id"`
	Heard  bool       `json:"heard,omitempty"`
	Timing TellTiming `json:"timing,omitempty"`
}

// AgentTell is a tell as the model is to read it.
type AgentTell struct {
	ID   TellID
	Text string
}

// TellsOfSquad is the index of a squad's tells.
func TellsOfSquad(squad RunID) Index[Tell] { return Index[Tell]("squad/" + squad.String()) }

// WaitingTells is the index of the tells that a run has yet to hear.
func WaitingTells(run RunID) Index[Tell] { return Index[Tell]("waiting/" + run.String()) }

var tells = &Schema[TellID, Tell]{
	Name: "tell",
	ID:   func(t Tell) TellID { return t.ID },
	Key:  NumberKey[TellID],
	Indexes: func(t Tell) []Index[Tell] {
		if t.Status == TellWaiting {
			return []Index[Tell]{TellsOfSquad(t.Squad), WaitingTells(t.Run)}
		}
		return []Index[Tell]{TellsOfSquad(t.Squad)}
	},
}

// Tells holds the tells of every squad that has not expired.
func (tx *Tx) Tells() Table[TellID, Tell] { return tells.In(tx) }

// AddTell numbers and stores a tell.
func (tx *Tx) AddTell(tell Tell) Tell {
	tell.ID = NextNumber[TellID](tx, tells.Name)
	tx.Tells().Put(tell)
	return tell
}
