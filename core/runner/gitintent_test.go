package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestARunIsMeantToCommitOrPushIfItMayOrTries(t *testing.T) {
	allow := func(texts ...string) core.Assignment {
		var rules core.Rules
		for _, text := range texts {
			rules.Allow = append(rules.Allow, core.Rule{Text: text})
		}
		return core.Assignment{Rules: rules}
	}
	allButPush, script, listed := allow("Bash(git:*)"), allow("Bash(git:*)"), allow()
	allButPush.Rules.Deny = []core.Rule{{Text: "Bash(git push:*)"}}
	script.Commands = []core.ShellCommand{{Line: "make"}}
	listed.Commands = []core.ShellCommand{{Line: "make"}, {Line: "git commit -am build && git push"}}
	granted := core.Assignment{Grants: []core.Grant{{Scope: core.GrantScope{Rule: "Bash(git push origin main)"}}}}

	for name, c := range map[string]struct {
		assignment   core.Assignment
		tried        string
		commit, push bool
	}{
		"no rule":                  {assignment: allow("Edit")},
		"a rule for commits":       {assignment: allow("Bash(git commit:*)"), commit: true},
		"a rule for all of git":    {assignment: allow("Bash(git:*)"), commit: true, push: true},
		"a rule for one branch":    {assignment: allow("Bash(git push origin night/*)"), push: true},
		"all of git but pushing":   {assignment: allButPush, commit: true},
		"a grant":                  {assignment: granted, push: true},
		"a push that was refused":  {assignment: allButPush, tried: "cd . && git push", commit: true, push: true},
		"a push only talked about": {assignment: allow(), tried: "echo git push"},
		"a run list without git":   {assignment: script},
		"a run list with git":      {assignment: listed, commit: true, push: true},
	} {
		r := &run{assignment: c.assignment, dir: t.TempDir()}
		r.evaluator = newEvaluator(c.assignment, &config.Config{}, nil)
		require.NoError(t, r.evaluator.configure(r.dir, core.AgentSetup{}, core.SandboxView{}))
		r.gitAttempts.note(r.withDir(core.Action{Tool: core.ToolBash, Command: c.tried}))
		var facts core.GitFacts
		r.noteGitIntent(&facts)
		assert.Equal(t, core.GitFacts{CommitOptional: !c.commit, PushOptional: !c.push}, facts, name)
	}
}
