package rule

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// InWords says what a list of rules covers, as things that an agent does. Rules of one kind share a phrase.
func InWords(rules []core.Rule) (words []core.Phrase) {
	var kinds []string
	specs := map[string][]string{}
	for _, written := range rules {
		kind, spec := kindOf(written)
		if _, isKnown := specs[kind]; !isKnown {
			kinds = append(kinds, kind)
		}
		specs[kind] = append(specs[kind], spec)
	}
	for _, kind := range kinds {
		if slices.Contains(specs[kind], "") {
			words = append(words, core.Say("rule.any_"+kind))
		} else {
			list := strings.Join(core.Unique(specs[kind]), ", ")
			words = append(words, core.Say("rule.some_"+kind).With("List", list))
		}
	}
	return words
}

// kindOf names the messages for a rule, and gives what it is limited to. That is empty if it covers all of its kind.
func kindOf(written core.Rule) (kind, spec string) {
	parsed, err := Parse(written)
	if err != nil {
		return "tool", written.Text
	}
	switch parsed.Tool {
	case "*":
		return "tool", ""
	case core.ToolBash, Outside, OwnRepo:
		if command, takesMore := strings.CutSuffix(parsed.Spec, ":*"); takesMore {
			parsed.Spec = command + " …"
		}
	case core.ToolWebFetch:
		parsed.Spec = strings.TrimPrefix(parsed.Spec, "domain:")
	case Local, core.ToolRead, core.ToolEdit, core.ToolNetwork, core.ToolWebSearch:
	default:
		return "tool", written.Text
	}
	return strings.ToLower(parsed.Tool), parsed.Spec
}
