package proctest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Refusal is the message with which a Supervisor refuses.
const Refusal = "Not tonight."

// Supervisor records one conversation. Read its fields once that is over.
type Supervisor struct {
	// Decide answers each action. Without it, all are refused.
	Decide func(context.Context, sdk.Action) sdk.Permission
	// OnEvent is told each event, if it is set.
	OnEvent func(sdk.Event)

	Asked, Finished, Unasked, Blocked []sdk.Action
	Session, Output                   string
	Said                              []string
	Usages                            []sdk.Usage
	Troubles                          []sdk.Trouble

	mu sync.Mutex
}

// Allow is a Decide that allows everything.
func Allow(context.Context, sdk.Action) sdk.Permission { return sdk.Permission{Allowed: true} }

// Converse has an agent work against a transcript, in a fresh folder unless the work names one.
func (s *Supervisor) Converse(
	ctx context.Context, t testing.TB, agent sdk.Agent, work sdk.Work, transcript string,
) sdk.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if work.Dir == "" {
		work.Dir = t.TempDir()
	}
	result, err := agent.Work(ctx, Profile(t, transcript), work, s)
	require.NoError(t, err)
	require.NotErrorIs(t, ctx.Err(), context.DeadlineExceeded)
	require.NotContains(t, s.Output, "the stand-in expected")
	return result
}

// Permit implements sdk.Supervisor.
func (s *Supervisor) Permit(ctx context.Context, action sdk.Action) sdk.Permission {
	s.mu.Lock()
	s.Asked = append(s.Asked, action)
	s.mu.Unlock()
	if s.Decide == nil {
		return sdk.Permission{Message: Refusal}
	}
	return s.Decide(ctx, action)
}

// Observe implements sdk.Supervisor.
func (s *Supervisor) Observe(event sdk.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Output += event.Output
	switch {
	case event.Session != "":
		s.Session = event.Session
	case event.Said != "":
		s.Said = append(s.Said, event.Said)
	case event.Finished != nil:
		s.Finished = append(s.Finished, *event.Finished)
	case event.Unasked != nil:
		s.Unasked = append(s.Unasked, *event.Unasked)
	case event.Blocked != nil:
		s.Blocked = append(s.Blocked, *event.Blocked)
	case event.Trouble != nil:
		s.Troubles = append(s.Troubles, *event.Trouble)
	case event.Usage != nil:
		s.Usages = append(s.Usages, *event.Usage)
	}
	if s.OnEvent != nil {
		s.OnEvent(event)
	}
}
