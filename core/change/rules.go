package change

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// MayEdit is false for a step that is denied every edit.
func MayEdit(step core.Step) bool {
	return !slices.ContainsFunc(step.Rules.Deny, func(written core.Rule) bool {
		parsed, err := rule.Parse(written)
		return err == nil && parsed.CoversTool(core.ToolEdit)
	})
}

// JobRules joins the rules of the steps that can have made a change: those that may edit, or else all.
func JobRules(job *core.Job) (rules core.Rules) {
	anyEdits := slices.ContainsFunc(job.Steps, MayEdit)
	for _, step := range job.Steps {
		if MayEdit(step) || !anyEdits {
			rules = rules.Plus(step.Rules)
		}
	}
	return core.Rules{
		Allow: core.Unique(rules.Allow), Ask: core.Unique(rules.Ask),
		Serious: core.Unique(rules.Serious), Deny: core.Unique(rules.Deny),
	}
}

// jobSandbox is where setup and verify run. They run the agents' code, so they have a sandbox if any step has one.
func jobSandbox(job *core.Job) core.SandboxSettings {
	sandbox := core.SandboxSettings{Off: true}
	for _, step := range job.Steps {
		if !step.Sandbox.Off {
			sandbox = core.SandboxSettings{
				Ports:  core.Unique(slices.Concat(sandbox.Ports, step.Sandbox.Ports)),
				Memory: max(sandbox.Memory, step.Sandbox.Memory),
			}
		}
	}
	return sandbox
}
