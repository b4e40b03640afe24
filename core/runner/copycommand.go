package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/printed"
	"github.com/veglia-bot/veglia/core/runlog"
)

// maxNamedRefusals is how many refused hosts and commands a failure names.
const maxNamedRefusals = 5

var errBeyondRules = errors.New("setup and verify reach only what the job's rules allow, and never publish")

// copyCommand is a job's setup or verify command at work. The owner wrote it, but it runs an agent's code, so it stays
// in a sandbox unless the job has none, and nobody is asked on its behalf. It implements core.Supervisor and
// core.Doors.
type copyCommand struct {
	doors
	// parent is the run or the action for which it works.
	parent *run
	output *printed.Recorder

	mu      sync.Mutex
	refused []string
}

// commandFailure is how a setup or verify command failed.
type commandFailure struct {
	reason core.Phrase
	// isUnusual says that the reason is more than an exit status of verify, and may not show in what was printed.
	isUnusual bool
	// failing are the telling lines of what it printed, and output is more of that.
	failing, output string
}

func (f commandFailure) forAgent() string {
	return strings.TrimSpace(f.output + "\n\n" + english.Say(f.reason))
}

// runCopyCommand runs the command of the job's key setup or verify in a copy. An error means that the command could not
// be run, or that the parent was halted.
func (r *run) runCopyCommand(in *copies.Copy, key, line string) (*commandFailure, error) {
	shell, err := r.findProfile(r.config.Types().CommandAgent())
	if err != nil {
		return nil, err
	}
	r.log.entry(key, line)
	c := r.newCopyCommand(in, line)
	defer c.run.cancel(nil)
	c.run.limits.start()
	result, err := c.work(shell)
	c.run.limits.stop()

	failure := &commandFailure{reason: core.Say("runner." + key + "_failed")}
	switch halted := c.run.outcome(); {
	case r.ctx.Err() != nil:
		return nil, r.outcome()
	case halted != nil:
		failure.reason = failure.reason.WithPhrase("Detail", halted.Reason)
	case err != nil:
		return nil, err
	case result.Failure == "":
		return nil, nil
	default:
		failure.reason = failure.reason.With("Detail", r.secrets.clip(c.run.forOwner(result.Detail), maxDetail))
	}
	if len(c.refused) > 0 {
		failure.reason = core.Say("runner.command_was_refused").WithPhrase("Reason", failure.reason).
			With("Refused", strings.Join(c.refused, ", "))
	}
	failure.isUnusual = key == "setup" || len(c.refused) > 0 || c.run.outcome() != nil
	failure.failing, failure.output = c.output.Failing(), c.output.Excerpt()
	return failure, nil
}

// newCopyCommand makes a run that shares its parent's log and troubles. Its number is zero, so its processes have no
// rights on Veglia's socket, not even those of a run list.
func (r *run) newCopyCommand(in *copies.Copy, line string) *copyCommand {
	parent := r.assignment
	own := &run{
		runner: r.runner, config: r.config, secrets: r.secrets, log: r.log, troubles: r.troubles,
		assignment: core.Assignment{
			Job: parent.Job, Dir: parent.Dir, Sandbox: parent.Sandbox,
			Commands: []core.ShellCommand{{Line: line}}, Rules: rulesForCopyCommands(parent.Copy.JobRules),
			Grants: r.evaluator.grants.Load().all,
		},
	}
	if in == r.copy {
		// In the copy for verify, nothing may depend on what an agent has put in its squad's home folder.
		own.assignment.Squad = parent.Squad
	}
	own.ctx, own.cancel = context.WithCancelCause(r.ctx)
	own.evaluator = newEvaluator(own.assignment, own.config, own.troubles)
	own.limits = &limits{timeout: parent.Timeout, idleTimeout: parent.IdleTimeout, halt: own.halt}
	own.useCopy(in)
	relative := relativePaths(in)
	output := printed.NewRecorder(func(text string) string { return relative.Replace(r.secrets.mask(text)) })
	c := &copyCommand{doors: doors{own}, parent: r, output: output}
	own.doors = c
	return c
}

// rulesForCopyCommands leaves out the prohibitions that say what the job's agents may do, and not what is out of
// bounds: those on commands, and one on every edit.
func rulesForCopyCommands(rules core.Rules) core.Rules {
	if _, found := findRule(rules.Deny, coversEdits); found {
		rules.Allow = withoutRules(rules.Allow, func(one rule.Rule) bool { return one.NamesTool(core.ToolEdit) })
	}
	isForAgents := func(one rule.Rule) bool {
		return one.Tool == core.ToolBash || one.Tool == core.ToolEdit && coversEdits(one)
	}
	rules.Ask, rules.Serious = withoutRules(rules.Ask, isForAgents), withoutRules(rules.Serious, isForAgents)
	rules.Deny = withoutRules(rules.Deny, isForAgents)
	return rules
}

// work returns when none of the command's processes is left.
func (c *copyCommand) work(shell core.Profile) (core.WorkResult, error) {
	r := c.run
	agent, _, err := r.start(shell, r.assignment.Commands, nil)
	if err != nil {
		return core.WorkResult{}, err
	}
	defer r.stopAgent(agent)
	defer r.limits.stop()
	return agent.Work(r.ctx, core.Work{Dir: r.dir, Commands: r.assignment.Commands}, c)
}

// Permit decides on the command itself, and on what it wants at a door.
func (c *copyCommand) Permit(_ context.Context, action core.Action) core.Permission {
	r := c.run
	action = r.withDir(action)
	assessed := r.evaluator.evaluate(action)
	switch {
	case action.Listed != "":
		return c.permitCommand(action, assessed)
	case assessed.Verdict == core.Allow && (action.Connection != nil || c.onlyFetches(action)):
		return core.Permission{Allowed: true}
	}
	r.log.action(runlog.Refused, action)
	return core.Permission{Message: "Refused: " + errBeyondRules.Error() + "."}
}

// permitCommand lets the command run in its sandbox, even if a rule would let an agent run it outside.
func (c *copyCommand) permitCommand(action core.Action, assessed assessment) core.Permission {
	r := c.run
	if assessed.Verdict == core.Deny {
		return r.refuse(action, refusedByRule(r.secrets.shorten(assessed.Reason))).Permission
	}
	allowed := decision{Permission: core.Permission{Allowed: true}}
	if assessed.Verdict == core.Allow && assessed.Needs.Place != core.Outside {
		allowed.needs = assessed.Needs
	}
	return r.admit(action, allowed).Permission
}

// onlyFetches reports whether a door's action is a fetch of git's that none of the job's prohibitions covers.
func (c *copyCommand) onlyFetches(action core.Action) bool {
	calls := policy.GitCalls(action)
	if len(calls) != 1 || calls[0].Subcommand != "fetch" || len(policy.Announcements(action)) != 1 {
		return false
	}
	words := append([]string{"git", "fetch"}, calls[0].Args...)
	_, isCovered := findProhibition(c.parent.assignment.Copy.JobRules, words)
	return !isCovered
}

func (c *copyCommand) Observe(event core.AgentEvent) {
	c.run.limits.markActivity()
	c.run.log.output(event.Output)
	c.output.Add(event.Output)
}

// Verify refuses the push, about which a door asks Permit only afterwards.
func (c *copyCommand) Verify(context.Context, string) error { return errBeyondRules }

func (c *copyCommand) Record(crossing core.Crossing) {
	c.parent.recordCrossing(crossing)
	c.mu.Lock()
	defer c.mu.Unlock()
	if name := c.run.secrets.line(crossing.Text); crossing.Refused && len(c.refused) < maxNamedRefusals &&
		!slices.Contains(c.refused, name) {
		c.refused = append(c.refused, name)
	}
}

// setUp runs the job's setup command, if it has one and the copy has not had it.
func (r *run) setUp(in *copies.Copy) (*commandFailure, error) {
	if !in.IsNew() {
		return nil, nil
	}
	if line := r.assignment.Copy.Setup; line != "" {
		if failure, err := r.runCopyCommand(in, "setup", line); failure != nil || err != nil {
			return failure, err
		}
	}
	return nil, markSetUp(in)
}

func markSetUp(in *copies.Copy) error {
	if err := in.MarkSetUp(); err != nil {
		return core.Say("runner.no_copy").Because(err)
	}
	return nil
}
