package runner

import (
	"os"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
)

// classifier gives the function that says which files of a change the owner must see before they land.
func (r *run) classifier() func(path string, added func() []byte) core.Sensitivity {
	// It is made at the first question, since the agent's own files and the last grants are known only then.
	jobPolicy := sync.OnceValue(func() *policy.Policy {
		made, err := r.newJobPolicy()
		if err != nil {
			r.troubles.add(badRules(err))
		}
		return made
	})
	return func(path string, added func() []byte) core.Sensitivity {
		if jobPolicy() == nil {
			return core.NotAllowed
		}
		return jobPolicy().Sensitivity(path, added)
	}
}

// newJobPolicy gives the policy of all the job's steps together. After a crash it has no copy, and
// knows only the owner's folder.
func (r *run) newJobPolicy() (*policy.Policy, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return policy.New(policy.Scope{
		Dir: r.dir, Home: home, Copy: r.evaluator.place,
		Rules: r.assignment.Copy.JobRules.Plus(workerProhibitions(r.config)), Grants: r.evaluator.grants.Load().all,
		Protected: r.config.Protected, Setup: r.evaluator.agentSetup(), OwnersCommands: r.evaluator.ownersCommands,
		Secrets: r.secrets.all,
	})
}

// ownersCommands lists the commands of the machine's config that run outside any sandbox. Of the jobs, a worker knows
// only the run's own.
func ownersCommands(assignment core.Assignment, machine *config.Config) (commands []core.Action) {
	add := func(dir, line string) {
		if line != "" {
			commands = append(commands, core.Action{Tool: core.ToolBash, Dir: dir, Command: line})
		}
	}
	add(assignment.Dir, assignment.If)
	for _, profile := range machine.Agents {
		for _, server := range profile.MCPServers {
			add(assignment.Dir, commandOf(server))
		}
	}
	for _, job := range machine.Jobs {
		add(job.Dir, job.If)
		for _, step := range job.Steps {
			for _, command := range step.Commands {
				if step.Sandbox.Off || job.HasOnlyCommands() {
					add(job.Dir, command.Line)
				}
			}
		}
	}
	return commands
}

// commandOf is empty for a server that is reached by its URL.
func commandOf(server core.MCPServer) string {
	if server.Command == "" {
		return ""
	}
	return strings.Join(withTexts(append([]string{server.Command}, server.Args...), func(word string) string {
		// Only a word that no program could be given cannot be quoted.
		quoted, _ := syntax.Quote(word, syntax.LangBash)
		return quoted
	}), " ")
}
