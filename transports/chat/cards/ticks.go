package cards

import "github.com/veglia-bot/veglia/core"

// Ticks are the options ticked so far on a question that takes several. They are not yet an answer.
type Ticks struct {
	Request  core.RequestID `json:"request"`
	Question int            `json:"question"`
	Options  []int          `json:"options,omitempty"`
}

// TickTable holds the ticks of the questions that can be answered, so that every copy of a card shows the same.
var TickTable = &core.Schema[core.RequestID, Ticks]{
	Name: "ticks",
	ID:   func(t Ticks) core.RequestID { return t.Request },
	Key:  core.TextKey[core.RequestID],
}

// TicksOn is what has been ticked on one question of a request, counting from 0.
func TicksOn(tx *core.Tx, request core.RequestID, question int) Ticks {
	if stored, found := TickTable.In(tx).Get(request); found && stored.Question == question {
		return stored
	}
	return Ticks{Request: request, Question: question}
}
