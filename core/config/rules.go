package config

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// withRules returns the shared rules followed by those of a section. A list that the section does not add
// to is not copied.
func (l *loader) withRules(shared core.Rules, s section) core.Rules {
	add := func(list []core.Rule, key string) []core.Rule {
		return slices.Clip(append(list, s.get(key).rules()...))
	}
	return core.Rules{
		Allow:   add(shared.Allow, "allow"),
		Ask:     add(shared.Ask, "ask"),
		Serious: add(shared.Serious, "serious"),
		Deny:    add(shared.Deny, "deny"),
	}
}

// rules reads a list of rules. An item may hold several, or be a list itself, as an alias of a shared one is.
func (v value) rules() (rules []core.Rule) {
	items := v.items()
	for i, item := range items {
		switch {
		case item.is(yaml.SequenceNode):
			rules = append(rules, item.rules()...)
		case i+1 < len(items) && v.gapBetween(item, items[i+1]) != "" && isPlain(item.node) &&
			rule.IsOpen(item.node.Value):
			item.fail(core.Say("config.comma_in_rule"))
			return rules
		default:
			rules = append(rules, item.rulesOfItem()...)
		}
	}
	return rules
}

func (v value) rulesOfItem() (rules []core.Rule) {
	text, _ := v.uncut(belongsToRule)
	if !v.is(yaml.ScalarNode) {
		return nil
	}
	v.checkQuotes()
	texts, err := v.loader.rules.get(text, func() ([]string, error) { return rule.Split(text) })
	if err != nil {
		v.fail(PhraseOf(err))
	}
	for _, one := range texts {
		rules = append(rules, core.Rule{Text: one, Source: v.source()})
	}
	return rules
}

// checkKeepsProhibitions refuses a list of prohibitions that takes the place of a merged one and lacks some of its
// rules. Everywhere else a job's rules add to the others, so the loss would go unseen. An empty list means it.
func (v value) checkKeepsProhibitions(merged value) {
	if v.key == "allow" || !slices.Contains(ruleKeys, v.key) || len(v.items()) == 0 {
		return
	}
	own := v.rules()
	for _, lost := range merged.rules() {
		if !slices.ContainsFunc(own, func(kept core.Rule) bool { return kept.Text == lost.Text }) {
			v.fail(core.Say("config.replaces_rules").With("Rule", lost.Text).With("Line", strconv.Itoa(merged.line)))
			return
		}
	}
}
