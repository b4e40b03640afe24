package config

import (
	"cmp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
)

// readSteps reads a team's steps, or the job itself as its only one.
func (l *loader) readSteps(s section, job *core.Job) []core.Step {
	s.exclusive("prompt", "prompt_file", "run", "steps")
	shared := core.Step{Rules: l.config.Rules}
	team := s.get("steps").items()
	if len(team) == 0 {
		startsByItself := s.get("schedule").isSet() || len(job.After) > 0
		return []core.Step{l.readStep(s, job, shared, startsByItself && !job.Resident)}
	}
	shared = core.Step{
		Agent: s.get("agent").agentName(""),
		Model: s.get("model").text(),
		Rules: l.withRules(shared.Rules, s),
	}
	job.TeamRules = shared.Rules
	steps := make([]core.Step, len(team))
	for i, item := range team {
		part := item.section(stepKeys)
		part.exclusive("prompt", "prompt_file", "run")
		steps[i] = l.readStep(part, job, shared, true)
		steps[i].Name = cmp.Or(part.get("name").text(), strconv.Itoa(i+1))
	}
	return steps
}

// readStep reads one step, which inherits the agent, model and rules of shared. When needsWork is false,
// the step may have neither a prompt nor commands, like a job that exists only to give /ask a folder and
// rules.
func (l *loader) readStep(s section, job *core.Job, shared core.Step, needsWork bool) core.Step {
	run, promptFile, before := s.get("run"), s.get("prompt_file"), len(l.problems)
	inherited := cmp.Or(shared.Agent, l.config.types.DefaultAgent)
	step := core.Step{
		Agent:    inherited,
		Prompt:   s.get("prompt").text(),
		Commands: listOf(run, value.shellCommand),
	}
	if run.isSet() && !l.takesCommands(step.Agent) {
		step.Agent = l.config.types.CommandAgent()
	}
	step.Agent = s.get("agent").agentName(step.Agent)
	step.Model = s.get("model").text()
	// The job's model is not passed on to another type of agent, which would not know its name.
	if step.Model == "" && l.sameType(step.Agent, inherited) {
		step.Model = shared.Model
	}
	// Without NATS, a job of another machine is left alone, and its prompt may exist only there.
	if promptFile.isSet() && (l.config.MayRunHere(job) || l.config.NATS != nil) {
		step.Prompt = promptFile.fileText()
	} else if promptFile.isSet() {
		needsWork = false
	}
	switch {
	case len(l.problems) > before:
	case run.isSet() && !l.takesCommands(step.Agent):
		run.fail(core.Say("config.run_needs_shell").With("Name", step.Agent))
	case !run.isSet() && step.Prompt != "" && l.config.RunsCommands(step.Agent):
		s.fail(core.Say("config.shell_needs_run"))
	case needsWork && step.Prompt == "" && len(step.Commands) == 0:
		s.fail(core.Say("config.no_work"))
	}
	step.Rules = l.withRules(shared.Rules, s)
	return step
}

func (l *loader) takesCommands(agent string) bool {
	profile := l.config.Agents[agent]
	return profile.Traits.RunsCommands || profile.Path != ""
}

func (l *loader) sameType(agent, other string) bool {
	a, b := l.config.Agents[agent], l.config.Agents[other]
	return a.Type == b.Type && a.Path == b.Path
}

func (v value) shellCommand() core.ShellCommand {
	ask := v.is(yaml.MappingNode)
	if ask {
		entries := v.entries()
		if len(entries) != 1 || entries[0].key != "ask" {
			v.fail(core.Say("config.want_command"))
			return core.ShellCommand{}
		}
		v = entries[0]
	}
	command := core.ShellCommand{Line: v.text(), Ask: ask}
	if command.Line == "" && !v.is(yaml.MappingNode) && !v.is(yaml.SequenceNode) {
		v.fail(core.Say("config.empty"))
	}
	return command
}

// withRules returns the shared rules followed by those of a section. A list that the section does not add
// to is not copied.
func (l *loader) withRules(shared core.Rules, s section) core.Rules {
	add := func(list []core.Rule, key string) []core.Rule {
		return slices.Clip(append(list, listOf(s.get(key), value.rule)...))
	}
	return core.Rules{
		Allow:   add(shared.Allow, "allow"),
		Ask:     add(shared.Ask, "ask"),
		Serious: add(shared.Serious, "serious"),
		Deny:    add(shared.Deny, "deny"),
	}
}

func (v value) rule() core.Rule {
	return parsed(v, core.Rule{}, func(text string) (core.Rule, error) {
		_, err := v.loader.rules.get(text, func() (struct{}, error) { return struct{}{}, policy.CheckRule(text) })
		return core.Rule{Text: text, Source: v.source()}, err
	})
}
