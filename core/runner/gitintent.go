package runner

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// gitAttempts remembers whether a run tried to commit or to push, whether or not it was allowed to.
type gitAttempts struct{ commit, push atomic.Bool }

func (a *gitAttempts) note(action core.Action) {
	if !strings.Contains(action.Command, "git") {
		return
	}
	for _, call := range policy.GitCalls(action) {
		switch call.Subcommand {
		case "commit":
			a.commit.Store(true)
		case "push":
			a.push.Store(true)
		}
	}
}

// noteGitIntent records in the facts what the run was not meant to do. It was meant to commit, or to push, if it
// tried, if its run list has such a command, or if its rules and grants let an agent do so unasked.
func (r *run) noteGitIntent(facts *core.GitFacts) {
	for _, command := range r.assignment.Commands {
		r.gitAttempts.note(r.withDir(core.Action{Tool: core.ToolBash, Command: command.Line}))
	}
	if len(r.assignment.Commands) == 0 {
		for _, command := range r.gitCommandsToTry() {
			action := r.withDir(core.Action{Tool: core.ToolBash, Command: command})
			if r.evaluator.evaluate(action).Verdict == core.Allow {
				r.gitAttempts.note(action)
			}
		}
	}
	facts.CommitOptional, facts.PushOptional = !r.gitAttempts.commit.Load(), !r.gitAttempts.push.Load()
}

// gitCommandsToTry gives a plain commit and a plain push, and the git commands that the run's allow rules and grants
// spell out, since those may allow only one form, such as a push to one branch.
func (r *run) gitCommandsToTry() []string {
	commands := []string{"git commit -m message", "git push"}
	allowed := slices.Clone(r.assignment.Rules.Allow)
	for _, grant := range r.evaluator.grants.Load().all {
		commands, allowed = append(commands, grant.Scope.Exact), append(allowed, core.Rule{Text: grant.Scope.Rule})
	}
	for _, written := range allowed {
		parsed, err := rule.Parse(written)
		if err != nil {
			continue
		}
		if command, isBash := parsed.Command(); isBash {
			commands = append(commands, strings.ReplaceAll(strings.Join(command.Words(), " "), "*", "x"))
		}
	}
	return slices.DeleteFunc(commands, func(command string) bool { return !strings.Contains(command, "git") })
}
