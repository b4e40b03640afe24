package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

const defaultJudgeCost = 0.50

// readJudge gives nil for a job with no judge.
func (l *loader) readJudge(v value, job *core.Job) *core.Judge {
	if !v.is(yaml.MappingNode) {
		if v.isSet() && !isOff(v.word()) {
			v.fail(core.Say("judge.want_section"))
		}
		return nil
	}
	s := v.section(judgeKeys)
	mayAllow := s.require("may_allow")
	judge := &core.Judge{
		MayAllow: mayAllow.rules(),
		Guidance: s.get("guidance").prompt(),
		Agent:    s.get("agent").agentName(l.judgeAgentOf(job)),
		MaxCost:  s.get("max_cost").spendingLimit(defaultJudgeCost),
	}
	judge.Model = cmp.Or(s.get("model").word(), l.typeOf(judge.Agent).JudgeModel)
	switch {
	case job.HasOnlyCommands():
		v.fail(core.Say("judge.no_agent"))
	case !l.canJudge(judge.Agent):
		s.get("agent").fail(core.Say("judge.bad_agent"))
	}
	for _, written := range judge.MayAllow {
		if parsed, err := rule.Parse(written); err == nil && !mayBeJudged(parsed, job) {
			mayAllow.fail(core.Say("judge.outside_rule").With("Rule", written.Text))
		}
	}
	return judge
}

// judgeAgentOf names the first of a job's profiles that can judge, and prefers one that has a small model.
func (l *loader) judgeAgentOf(job *core.Job) (agent string) {
	for _, step := range job.Steps {
		if l.typeOf(step.Agent).JudgeModel != "" {
			return step.Agent
		}
		if agent == "" && l.canJudge(step.Agent) {
			agent = step.Agent
		}
	}
	return agent
}

// canJudge reports whether a profile is of a model that can be kept from using any tool.
func (l *loader) canJudge(agent string) bool {
	profile, found := l.config.Agents[agent]
	return found && !profile.Traits.RunsCommands && !profile.Observed
}

// mayBeJudged is false for a rule all of whose actions have the owner's rights in this job.
func mayBeJudged(parsed rule.Rule, job *core.Job) bool {
	if parsed.Tool == rule.Outside || parsed.Tool == rule.OwnRepo || strings.HasPrefix(parsed.Tool, "mcp__") {
		return false
	}
	return parsed.NamesTool(core.ToolWebFetch) || parsed.NamesTool(core.ToolWebSearch) ||
		slices.ContainsFunc(job.Steps, func(step core.Step) bool { return !step.Sandbox.Off })
}
