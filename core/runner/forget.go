package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// transcriptRemovals carries out the orders to forget conversations, one at a time.
type transcriptRemovals struct {
	// ctx ends when the runner closes.
	ctx    context.Context
	cancel context.CancelFunc
	turn   sync.Mutex
	active sync.WaitGroup
}

// beginForgetting never blocks. The caller holds mu.
func (r *Runner) beginForgetting(order core.ForgetOrder) {
	removals := &r.removals
	if r.closed {
		return
	}
	removals.active.Go(func() {
		removals.turn.Lock()
		defer removals.turn.Unlock()
		if err := r.forgetSessions(removals.ctx, order); err != nil {
			left := core.Say("runner.transcripts_left").With("Agent", order.Agent).Counting(len(order.Sessions))
			r.parts.RecordTrouble(left.Because(err))
		}
	})
}

func (r *Runner) forgetSessions(ctx context.Context, order core.ForgetOrder) error {
	machine := r.parts.Live.Current()
	profile, found := machine.Agents[order.Agent]
	if !found || machine.Worker != nil && !slices.Contains(machine.Worker.Agents, order.Agent) {
		return core.Say("runner.no_profile").With("Agent", order.Agent)
	}
	agent, err := r.parts.Agents.Launch(ctx, core.LaunchSpec{Profile: profile})
	if err != nil {
		return err
	}
	return errors.Join(agent.Forget(ctx, order.Sessions, order.UnusedSince), agent.Close())
}
