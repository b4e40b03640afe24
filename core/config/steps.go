package config

import (
	"cmp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

// readSteps reads a team's steps, or the job itself as its only one.
func (l *loader) readSteps(s section, job *core.Job) []core.Step {
	s.exclusive("prompt", "prompt_file", "run", "steps")
	shared := core.Step{Rules: l.config.Rules, Sandbox: l.config.Sandbox}
	team := s.get("steps").items()
	if len(team) == 0 {
		startsByItself := s.get("schedule").isSet() || len(job.After) > 0
		return []core.Step{l.readStep(s, job, shared, startsByItself && !job.Resident)}
	}
	shared = core.Step{
		Agent:   s.get("agent").agentName(""),
		Model:   s.get("model").word(),
		Rules:   l.withRules(shared.Rules, s),
		Sandbox: s.get("sandbox").sandbox(shared.Sandbox),
	}
	job.TeamRules = shared.Rules
	steps := make([]core.Step, len(team))
	for i, item := range team {
		part := item.stepSection()
		part.exclusive("prompt", "prompt_file", "run")
		steps[i] = l.readStep(part, job, shared, true)
		steps[i].Name = cmp.Or(part.get("name").text(), strconv.Itoa(i+1))
	}
	return steps
}

// stepSection reads a step's keys. Its private copy is the whole team's, so the keys for that belong to the job.
func (v value) stepSection() section {
	s := v.openSection()
	s.fields = slices.DeleteFunc(s.fields, func(field value) bool {
		isMisplaced := slices.Contains(copyKeys, field.key)
		if isMisplaced {
			field.fail(core.Say("config.copy_key_on_step"))
		}
		return isMisplaced
	})
	s.allowOnly(stepKeys)
	return s
}

// readStep reads one step, which inherits the agent, model and rules of shared. When needsWork is false,
// the step may have neither a prompt nor commands, like a job that exists only to give /ask a folder and
// rules.
func (l *loader) readStep(s section, job *core.Job, shared core.Step, needsWork bool) core.Step {
	run, promptFile, before := s.get("run"), s.get("prompt_file"), len(l.problems)
	inherited := cmp.Or(shared.Agent, l.config.types.DefaultAgent)
	step := core.Step{
		Agent:    inherited,
		Prompt:   s.get("prompt").prompt(),
		Commands: run.commands(),
	}
	if run.isSet() && !l.takesCommands(step.Agent) {
		step.Agent = l.config.types.CommandAgent()
	}
	step.Agent = s.get("agent").agentName(step.Agent)
	step.Model = s.get("model").word()
	// The job's model is not passed on to another type of agent, which would not know its name.
	if step.Model == "" && l.sameType(step.Agent, inherited) {
		step.Model = shared.Model
	}
	if promptFile.is(yaml.ScalarNode) {
		l.promptFiles = append(l.promptFiles, promptFile.word())
	}
	// Without NATS, a job of another machine is left alone, and its prompt may exist only there.
	if promptFile.isSet() && (l.config.MayRunHere(job) || l.config.NATS != nil) {
		var fault core.Phrase
		if step.Prompt, fault = promptFile.fileText(); needsWork && step.Prompt == "" && fault.IsZero() {
			fault = promptFile.failToRead(core.Say("config.empty_prompt").With("Path", promptFile.path()))
		}
		if job.Fault.IsZero() {
			job.Fault = fault
		}
		needsWork = false
	} else if promptFile.isSet() {
		needsWork = false
	}
	switch {
	case len(l.problems) > before:
	case run.isSet() && !l.takesCommands(step.Agent):
		run.fail(core.Say("config.run_needs_shell").With("Name", step.Agent))
	case !run.isSet() && (step.Prompt != "" || promptFile.isSet()) && l.config.RunsCommands(step.Agent):
		s.fail(core.Say("config.shell_needs_run"))
	case needsWork && step.Prompt == "" && len(step.Commands) == 0:
		s.fail(core.Say("config.no_work"))
	}
	step.Rules = l.withRules(shared.Rules, s)
	step.Sandbox = s.get("sandbox").sandbox(shared.Sandbox)
	checkRulesNeedNoSandbox(s, step, shared.Rules)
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
