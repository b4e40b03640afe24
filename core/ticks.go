package core

// Ticks are the options ticked so far on a question that takes several. They are not yet an answer.
type Ticks struct {
	Request  RequestID `json:"request"`
	Question int       `json:"question"`
	Options  []int     `json:"options,omitempty"`
}

var ticks = &Schema[RequestID, Ticks]{
	Name: "ticks",
	ID:   func(t Ticks) RequestID { return t.Request },
	Key:  TextKey[RequestID],
}

// Ticks holds the ticks of open requests, so that every copy of a card shows the same.
func (tx *Tx) Ticks() Table[RequestID, Ticks] { return ticks.In(tx) }

// TicksOn is what has been ticked on the question that a request is at.
func (tx *Tx) TicksOn(request Request) Ticks {
	if stored, found := tx.Ticks().Get(request.ID); found && stored.Question == len(request.Choices) {
		return stored
	}
	return Ticks{Request: request.ID, Question: len(request.Choices)}
}
