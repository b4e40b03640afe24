package api

import (
	"context"

	"github.com/veglia-bot/veglia/core"
)

// Role is what a caller is. The front end finds that out by its own means, such as the sender's id or
// the calling process, and never takes the caller's word for it. The zero value may call nothing.
type Role int

// The roles.
const (
	AsOwner Role = iota + 1
	// AsAssistant is a model that works for the owner through MCP.
	AsAssistant
	// AsJobCommand is a command in a job's run list, which the owner wrote.
	AsJobCommand
)

// Caller is whoever calls an operation.
type Caller struct {
	Role Role
	// Actor is who the journal says acted.
	Actor core.Actor
	// Job is the job of a caller that is AsJobCommand.
	Job string
	// BeforeWait, if set, is called once an operation has done its work and is about to wait for
	// something slow, such as processes that are ending.
	BeforeWait func()
	// Deliver is where ReadMail and WatchMail hand over messages. It returns how many were received, and
	// must return once ctx ends.
	Deliver func(ctx context.Context, messages []Mail) (written int, err error)
}

// Audience is who may call an operation. The zero value is the narrowest.
type Audience int

// The audiences.
const (
	OwnerOnly Audience = iota
	OwnerAndAssistant
	OwnerAndJobCommands
)

// ErrOwnerOnly refuses a caller that is part of a run.
var ErrOwnerOnly = core.Say("control.owner_only")

// Check refuses a role that is not in the audience.
func (a Audience) Check(role Role) error {
	switch {
	case role == AsOwner,
		role == AsAssistant && a == OwnerAndAssistant,
		role == AsJobCommand && a == OwnerAndJobCommands:
		return nil
	case role == AsAssistant:
		return core.Say("control.not_for_assistant")
	}
	return ErrOwnerOnly
}
