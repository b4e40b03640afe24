package chat_test

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// launcher hands the test each agent as it begins to work.
type launcher chan<- *agent

func (l launcher) Launch(context.Context, core.LaunchSpec) (core.Agent, error) {
	return &agent{launcher: l, result: make(chan core.WorkResult, 1)}, nil
}

// An agent does what the test tells it to.
type agent struct {
	launcher   launcher
	ctx        context.Context
	work       core.Work
	supervisor core.Supervisor
	result     chan core.WorkResult
	// closeWaitsFor, if set, blocks Close until the channel is closed, as slow processes would.
	closeWaitsFor atomic.Pointer[chan struct{}]
}

func (*agent) Forget(context.Context, []string, time.Time) error { return nil }

func (a *agent) Inspect(context.Context, string, core.InspectDepth) (core.AgentSetup, error) {
	return core.AgentSetup{}, nil
}

func (a *agent) Work(ctx context.Context, work core.Work, supervisor core.Supervisor) (core.WorkResult, error) {
	a.ctx, a.work, a.supervisor = ctx, work, supervisor
	supervisor.Observe(core.AgentEvent{Session: "conversation"})
	a.launcher <- a
	select {
	case result := <-a.result:
		return result, nil
	case <-ctx.Done():
		return core.WorkResult{}, nil
	}
}

func (a *agent) Close() error {
	if gone := a.closeWaitsFor.Load(); gone != nil {
		<-*gone
	}
	return nil
}

// wants asks for permission to run a command. The command is only evaluated, never run.
func (a *agent) wants(command string) <-chan core.Permission {
	return a.asks(core.Action{Tool: core.ToolBash, Command: command})
}

func (a *agent) asks(action core.Action) <-chan core.Permission {
	action.Dir = a.work.Dir
	permission := make(chan core.Permission, 1)
	go func() { permission <- a.supervisor.Permit(a.ctx, action) }()
	return permission
}

func (a *agent) finishes(summary string) { a.result <- core.WorkResult{Summary: summary} }

func (a *agent) fails(detail string) {
	a.result <- core.WorkResult{Failure: core.FailedOther, Detail: detail}
}

// fillableStore can refuse transactions, as on a full disk.
type fillableStore struct {
	core.Store
	full atomic.Bool
}

func (s *fillableStore) Update(change func(*core.Tx) error) error {
	if s.full.Load() {
		return errors.New("no space left on device")
	}
	return s.Store.Update(change)
}
