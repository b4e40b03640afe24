// Package runner executes runs on one machine: it briefs an agent, evaluates what the agent does, holds it to
// its limits and says how it ended. It also verifies and lands what runs leave in their private copies. It has no
// store. Orders come in and updates go out, so the same code serves the daemon and a worker.
package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/landing"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

// ErrCredential refuses a tool call that comes from no live run.
var ErrCredential = errors.New("this credential belongs to no live run")

// rememberedRuns is how many ended runs are remembered, so that a repeated start order does not start one
// again.
const rememberedRuns = 1024

// Parts are what a Runner works with.
type Parts struct {
	Live      *config.Live
	Agents    core.AgentLauncher
	Sandboxes core.Sandboxes
	// HandleUpdate takes each run's updates in order, and those of different runs concurrently. It may
	// block, and is never called from inside HandleOrder.
	HandleUpdate func(core.Update)
	// ToolServer is the command line that serves Veglia's tools to a run, which finds its credential
	// in core.CredentialVariable. Without one, runs have none of those tools.
	ToolServer []string
	// Environ is the daemon's own environment, in which git and the forges find the owner's logins.
	Environ []string
	// RecordTrouble tells the owner of what went wrong outside any run or result.
	RecordTrouble func(core.Phrase)
}

// Runner executes any number of runs at once.
type Runner struct {
	parts         Parts
	checkouts     checkout.Checkouts
	copies        *copies.Store
	landings      *landing.Queues
	scratchPrefix string
	removals      transcriptRemovals

	mu       sync.Mutex
	live     map[core.RunID]*run
	ended    []core.RunID
	actions  []*changeAction
	verified []verifiedTree
	closed   bool
	// runEnded is signalled when a run leaves live, or an action leaves actions.
	runEnded *sync.Cond
}

// New returns a Runner with no run, and removes the temporary files that the last one on its data
// folder left. That folder must already be locked.
func New(parts Parts) *Runner {
	machine := parts.Live.Current()
	r := &Runner{
		parts: parts, live: map[core.RunID]*run{}, scratchPrefix: scratchPrefix(machine.DataDir),
		copies: copies.New(machine.CopiesDir()), landings: landing.New(machine.LandingsDir()),
	}
	removeStaleScratch(r.scratchPrefix)
	r.removals.ctx, r.removals.cancel = context.WithCancel(context.Background())
	r.runEnded = sync.NewCond(&r.mu)
	return r
}

// HandleOrder carries out an order, and never blocks. Every run that it starts sends an update with End exactly once.
// Other orders for a run that is not live reach only the action on its change, if one is under way.
func (r *Runner) HandleOrder(order core.Order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, action := range r.actions {
		if action.id == order.Run && action.order.Action.CanBeStopped() {
			action.obey(order)
		}
	}
	target, live := r.live[order.Run]
	switch {
	case order.Forget != nil:
		r.beginForgetting(*order.Forget)
	case order.Change != nil:
		r.beginAction(order.Run, *order.Change)
	case live:
		target.obey(order)
	case order.Start != nil && !slices.Contains(r.ended, order.Run):
		r.start(order.Run, *order.Start)
	}
}

// Close ends every run as interrupted, and waits until each has sent its last update. A run that is ordered
// later is interrupted at once. An action on a change that this cuts short or refuses has no result.
func (r *Runner) Close() {
	defer r.removals.active.Wait()
	r.removals.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, one := range r.live {
		one.halt(interrupted())
	}
	for _, action := range r.actions {
		action.halt(closing)
	}
	for len(r.live)+len(r.actions) > 0 {
		r.runEnded.Wait()
	}
}

// CallTool uses one of Veglia's tools for the run that holds the credential. A call that the agent
// can put right comes back as a failed result, not as an error.
func (r *Runner) CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
	caller := r.runWithCredential(credential)
	if caller == nil {
		return core.ToolResult{}, ErrCredential
	}
	return caller.callTool(ctx, call)
}

func (r *Runner) runWithCredential(credential string) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, one := range r.live {
		if one.hasCredential(credential) {
			return one
		}
	}
	return nil
}

func (r *Runner) start(id core.RunID, assignment core.Assignment) {
	started := newRun(id, assignment, r)
	started.scratch.prefix = r.scratchPrefix
	r.live[id] = started
	if r.closed {
		started.halt(interrupted())
	}
	go started.execute()
	go func() {
		started.updates.deliver(r.parts.HandleUpdate)
		r.forget(id)
	}()
}

func (r *Runner) forget(id core.RunID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.live, id)
	r.ended = keepLast(append(r.ended, id), rememberedRuns)
	r.runEnded.Broadcast()
}

func (r *Runner) ownersEnviron() []string {
	return environ.WithoutSecrets(r.parts.Environ, r.parts.Live.Current())
}

func keepLast[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }
