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
	CrossedToHost  CrossingKind = "host"
	CrossedByDoor  CrossingKind = "door"
	CrossedOutside CrossingKind = "outside"
)
