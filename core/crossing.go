package core

// Crossing is something that left a run's sandbox, or was kept from leaving it.
type Crossing struct {
	Kind CrossingKind `json:"kind"`
	// Text is the host or the command.
	Text    string `json:"text"`
	Refused bool   `json:"refused,omitempty"`
}

// CrossingKind says which way a Crossing took.
type CrossingKind string

// The kinds of crossing.
const (
	CrossedToHost CrossingKind = "host"
	// CrossedToDownHost is a host that was allowed and did not answer.
	CrossedToDownHost CrossingKind = "down_host"
	CrossedByDoor     CrossingKind = "door"
	CrossedOutside    CrossingKind = "outside"
)

// Label says what happened, and is followed by the Text.
func (c Crossing) Label() Phrase {
	if c.Refused {
		return Say("crossing.refused_" + string(c.Kind))
	}
	return Say("crossing." + string(c.Kind))
}
