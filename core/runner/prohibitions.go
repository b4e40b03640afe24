package runner

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// workerProhibitions are what a worker's own config adds to the daemon's rules. It can forbid more, and can never allow
// more. The daemon's own machine has none.
func workerProhibitions(machine *config.Config) core.Rules {
	if machine.Worker == nil {
		return core.Rules{}
	}
	prohibitions := machine.Rules
	prohibitions.Allow = nil
	return prohibitions
}

// findProhibition gives a deny, serious or ask rule that covers a command.
func findProhibition(rules core.Rules, words []string) (core.Rule, bool) {
	return findRule(slices.Concat(rules.Deny, rules.Serious, rules.Ask), func(one rule.Rule) bool {
		command, _ := one.Command()
		return one.NamesTool(core.ToolBash) && (one.Spec == "" || command.Forbids(words) != word.No)
	})
}

func coversEdits(one rule.Rule) bool { return one.CoversTool(core.ToolEdit) }

func findRule(rules []core.Rule, matches func(rule.Rule) bool) (core.Rule, bool) {
	if at := slices.IndexFunc(rules, whenParsed(matches)); at >= 0 {
		return rules[at], true
	}
	return core.Rule{}, false
}

func withoutRules(rules []core.Rule, matches func(rule.Rule) bool) []core.Rule {
	return slices.DeleteFunc(slices.Clone(rules), whenParsed(matches))
}

// whenParsed matches no faulty rule. The config refuses those, and so does the policy.
func whenParsed(matches func(rule.Rule) bool) func(core.Rule) bool {
	return func(written core.Rule) bool {
		parsed, err := rule.Parse(written)
		return err == nil && matches(parsed)
	}
}
