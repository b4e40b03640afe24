package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

// run is one live run. It implements core.Supervisor.
type run struct {
	id         core.RunID
	assignment core.Assignment
	runner     *Runner
	// config is the one that was in force at the start.
	config     *config.Config
	credential string

	// ctx ends when the run must end, with an *ending as its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc

	secrets  secrets
	log      *runLog
	updates  *updates
	calls    *calls
	judge    *judge
	limits   *limits
	progress *progress
	requests requests
	deeds    deeds
	notes    notesFile
	scratch  scratch
	breached atomic.Bool
	// checkout is nil unless the run works in one.
	checkout *checkout.Watch
}

func newRun(id core.RunID, assignment core.Assignment, runner *Runner) *run {
	r := &run{id: id, assignment: assignment, runner: runner, config: runner.parts.Live.Current(), credential: rand.Text()}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.secrets = secrets{first: r.config, live: runner.parts.Live, credential: r.credential}
	r.log = &runLog{secrets: r.secrets}
	r.updates = newUpdates(id, r.secrets)
	r.calls = &calls{updates: r.updates}
	r.judge = newJudge(assignment, r.config)
	r.limits = &limits{timeout: assignment.Timeout, idleTimeout: assignment.IdleTimeout, halt: r.halt}
	r.progress = &progress{updates: r.updates, now: core.Progress{Session: assignment.Session}}
	r.requests.allowedOnce = assignment.AllowedOnce
	return r
}

func (r *run) obey(order core.Order) {
	switch {
	case order.Stop != nil:
		r.halt(&ending{Status: core.RunStopped, Reason: *order.Stop})
	case order.Grants != nil:
		r.judge.replaceGrants(*order.Grants)
	case order.RequestResult != nil:
		r.calls.settle(order.RequestResult.Call, order)
	case order.ToolResult != nil:
		r.calls.settle(order.ToolResult.Call, order)
	}
}

// halt decides how the run ends, unless that is decided already. From then on nothing is allowed.
func (r *run) halt(end *ending) { r.cancel(end) }

// outcome is what the first halt decided.
func (r *run) outcome() (end *ending) {
	errors.As(context.Cause(r.ctx), &end)
	return end
}

// play is the whole life of a run.
func (r *run) play() {
	// Only a run with a prompt is sure to have a brief, and with it the time in the job's zone.
	began := r.assignment.Brief.Now
	if began.IsZero() {
		began = time.Now().In(r.config.Preferences.Zone)
	}
	r.log.open(r.config.LogFile(r.id), began.Location())
	r.log.entry("start", fmt.Sprintf("%s: run %s of %q with agent %q in %s",
		began.Format(time.DateOnly), r.id, r.assignment.Job, r.assignment.Agent, r.assignment.Dir))
	r.limits.start()
	result, err := r.work()
	r.conclude(result, err)
	r.limits.stop()
	r.finish(result)
}

// conclude ends the run as its agent says, unless it has been halted already.
func (r *run) conclude(result core.WorkResult, err error) { r.halt(endingOf(result, err, r.secrets)) }

// work returns when none of the run's processes is left.
func (r *run) work() (result core.WorkResult, _ error) {
	profile, dir, err := r.admit()
	if err != nil {
		return result, err
	}
	if r.assignment.If != "" {
		if err := r.checkCondition(dir); err != nil {
			return result, err
		}
	}
	r.progress.priceBy(profile.Prices)
	// Claude Code is given the bound, and knows its own prices best.
	if profile.Type != core.ClaudeAgent {
		r.limits.boundCost(r.assignment.MaxCost)
	}
	agent, err := r.engage(profile, dir)
	if err != nil {
		return result, err
	}
	defer r.dismiss(agent)
	work, err := r.prepare(dir)
	if err != nil {
		return result, err
	}
	result, err = agent.Work(r.ctx, work, r)
	// Ending what the agent left running takes time, in which no limit may fail finished work.
	r.conclude(result, err)
	return result, err
}

// engage starts a plugin, and makes the policy that goes with its agent's own settings.
func (r *run) engage(profile core.Profile, dir string) (core.Agent, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	spec := core.LaunchSpec{Run: r.id, Job: r.assignment.Job, Dir: dir, Profile: profile}
	agent, err := r.runner.parts.Agents.Launch(r.ctx, spec)
	if err != nil {
		return nil, err
	}
	setup, err := agent.Inspect(r.ctx, dir, core.ReadSettings)
	if err == nil {
		err = r.judge.sit(dir, profile, setup)
	}
	if err != nil {
		r.dismiss(agent)
		return nil, err
	}
	return agent, nil
}

func (r *run) dismiss(agent core.Agent) {
	if err := agent.Close(); err != nil {
		r.log.entry("trouble", "ending the agent's processes: "+err.Error())
		slog.Warn("could not end a run's processes cleanly", "run", r.id, "error", r.secrets.mask(err.Error()))
	}
}
