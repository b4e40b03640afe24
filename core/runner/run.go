package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

// run is one live run. It implements core.Supervisor.
type run struct {
	id         core.RunID
	assignment core.Assignment
	runner     *Runner
	// config is the config that was in force when the run began.
	config *config.Config
	// credential is what the run's own tool server shows to call Veglia's tools.
	credential string
	// dir is the folder in which the run works. resolveDir settles it, and openCopy moves it to the private copy.
	// The assignment's stays the owner's folder.
	dir string

	// ctx ends when the run must end, with an *ending as its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// finished is closed once the run has no process left, and has let go of its copy and its log.
	finished chan struct{}

	secrets   secrets
	log       *runLog
	troubles  *troubles
	updates   *updates
	calls     *calls
	evaluator *evaluator
	limits    *limits
	progress  *progress
	requests  requests
	actions   actionHistory
	tools     toolUse
	notes     runNotes
	scratch   scratch
	tells     tells
	// breached says that the agent did something without asking that it was not allowed to do.
	breached atomic.Bool
	// passedCondition says that the job's `if` command has found work to do.
	passedCondition atomic.Bool
	// sandbox is nil for a run that has none.
	sandbox   core.Sandbox
	view      core.SandboxView
	doors     core.Doors
	crossings crossings
	passes    passes
	// copy is nil unless the run works in a private one.
	copy   *copies.Copy
	family family
	// failedSetup is set if the agent starts although setup has failed.
	failedSetup *commandFailure
	// verifying is held while a commit is verified for a push.
	verifying sync.Mutex
	// checkout is nil unless the run works in the owner's.
	checkout    *checkout.Watch
	gitAttempts gitAttempts
}

func newRun(id core.RunID, assignment core.Assignment, runner *Runner) *run {
	r := &run{
		id: id, assignment: assignment, runner: runner,
		config: runner.parts.Live.Current(), credential: rand.Text(), dir: assignment.Dir,
	}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.finished, r.doors = make(chan struct{}), doors{r}
	r.secrets = secrets{initial: r.config, live: runner.parts.Live, credential: r.credential}
	r.log = &runLog{secrets: r.secrets}
	r.troubles = &troubles{secrets: r.secrets, log: r.log, known: map[string]bool{}}
	r.updates = newUpdates(id, r.secrets)
	r.calls = &calls{updates: r.updates}
	r.evaluator = newEvaluator(assignment, r.config, r.troubles)
	r.evaluator.secrets = r.secrets.all
	r.limits = &limits{timeout: assignment.Timeout, idleTimeout: assignment.IdleTimeout, halt: r.halt}
	r.progress = &progress{updates: r.updates, current: core.Progress{Session: assignment.Session}}
	r.requests.allowedOnce = slices.Clone(assignment.AllowedOnce)
	r.tells.arrived = core.NewWaker()
	for _, waiting := range assignment.Tells {
		r.tells.add(waiting)
	}
	return r
}

func (r *run) obey(order core.Order) {
	switch {
	case order.Stop != nil:
		r.halt(&ending{Status: core.RunStopped, Reason: *order.Stop})
	case order.Interrupt != nil:
		r.halt(&ending{Status: core.RunInterrupted, Reason: *order.Interrupt})
	case order.Grants != nil:
		r.evaluator.replaceGrants(*order.Grants)
	case order.Tell != nil:
		r.tells.add(*order.Tell)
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

// execute takes the run from its start to its last update.
func (r *run) execute() {
	// The brief has the time in the job's zone. A run with no prompt may have no brief, and uses the owner's
	// zone.
	began := r.assignment.Brief.Now
	if began.IsZero() {
		began = time.Now().In(r.config.Preferences.Zone)
	}
	r.log.open(r.config.LogFile(r.id), began.Location())
	r.log.entry("start", fmt.Sprintf("%s: run %s of %q with agent %q in %s",
		began.Format(time.DateOnly), r.id, r.assignment.Job, r.assignment.Agent, r.dir))
	r.limits.start()
	result, err := r.work()
	r.endWith(result, err)
	r.limits.stop()
	r.finish(result)
}

// endWith sets the run's outcome from what work returned, unless the run has been halted already.
func (r *run) endWith(result core.WorkResult, err error) {
	result.Detail = r.forOwner(result.Detail)
	r.halt(endingOf(result, err, r.secrets))
}

// work takes the run from its checks to the end of the agent's conversation. It returns when none of the
// run's processes is left.
func (r *run) work() (result core.WorkResult, _ error) {
	profile, err := r.findProfile(r.assignment.Agent)
	if err != nil {
		return result, err
	}
	if r.assignment.Bare {
		profile.MCPServers = nil
	}
	if err := r.resolveDir(); err != nil {
		return result, err
	}
	if r.assignment.If != "" {
		if err := r.checkCondition(); err != nil {
			return result, err
		}
		r.passedCondition.Store(true)
	}
	if err := r.openCopy(); err != nil {
		return result, err
	}
	files, err := r.placeUploads()
	if err != nil {
		return result, err
	}
	agent, setup, err := r.start(profile, r.assignment.Commands, files)
	if err != nil {
		return result, err
	}
	defer r.stopAgent(agent)
	r.progress.setPrices(profile.Prices)
	// An agent that enforces the limit knows its own prices. Until it ends, the runner has only an estimate, which
	// can be several times too high.
	if !setup.EnforcesMaxCost {
		r.limits.setMaxCost(r.assignment.MaxCost)
	}
	work := r.prepare(files)
	r.progress.beginWork()
	result, err = r.converse(agent, setup, work)
	if err == nil && result.Failure == "" && r.ctx.Err() == nil {
		r.checkOwnTools(work, setup)
	}
	if err != nil || result.Failure == core.FailedLogin || result.Failure == core.FailedOther {
		r.suggestOwnFiles(setup)
	}
	// The outcome is fixed before the agent's leftover processes are ended. That takes time, and a limit
	// that is reached meanwhile must not turn finished work into a failure.
	r.endWith(result, err)
	return result, err
}
