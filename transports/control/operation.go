package control

import (
	"encoding/json"

	"github.com/veglia-bot/veglia/core"
)

// audience is who may call an operation. The zero value is the narrowest.
type audience int

const (
	ownerAlone audience = iota
	ownerAndAssistant
	// ownerAndSteps adds the commands of a job's run list, which the owner wrote.
	ownerAndSteps
	// anyCaller is for a call that brings its own credential.
	anyCaller
)

// operation ties a name to its types, so that the client and the server cannot disagree.
type operation[In, Out any] struct {
	name     string
	audience audience
}

// nothing is the input or the output of an operation that has none.
type nothing struct{}

type handler struct {
	audience audience
	answer   func(*call, json.RawMessage) (any, error)
}

func handle[In, Out any](s *Server, op operation[In, Out], answer func(*call, In) (Out, error)) {
	s.handlers[op.name] = handler{op.audience, func(c *call, encoded json.RawMessage) (any, error) {
		var input In
		if json.Unmarshal(encoded, &input) != nil {
			return nil, core.Say("control.unknown_call")
		}
		return answer(c, input)
	}}
}
