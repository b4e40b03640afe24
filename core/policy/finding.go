package policy

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// finding is the verdict on one part. The zero value means that nothing was found: a check returns it when it has no
// reason to restrict the part.
type finding struct {
	core.EvaluatedPart
	// advice is set on a denial that the agent can work around.
	advice string
	// readOnly says that the part is allowed without a rule, because it changes nothing.
	readOnly bool
}

func newFinding(verdict core.Verdict, text string, reason core.Phrase) finding {
	return finding{EvaluatedPart: core.EvaluatedPart{Text: text, Verdict: verdict, Reason: reason}}
}

// findingAbout is a finding whose reason quotes the part.
func findingAbout(verdict core.Verdict, text string, reason core.Phrase) finding {
	return newFinding(verdict, text, reason.With("Part", oneLine(text)))
}

// ruleFinding is the finding that a rule gives, from the list with this verdict.
func ruleFinding(verdict core.Verdict, text string, rule core.Rule) finding {
	reason := core.Say("policy.by_rule_")
	reason.ID += string(verdict)
	f := findingAbout(verdict, text, reason.WithPhrase("Rule", ruleName(rule)))
	f.Rule = rule
	return f
}

func ruleName(rule core.Rule) core.Phrase {
	if rule.Source == "" {
		return core.Say("policy.rule").With("Rule", rule.Text)
	}
	return core.Say("policy.rule_from").With("Rule", rule.Text).With("Source", rule.Source)
}

// onlyReads allows a part that changes nothing.
func onlyReads(text string) finding {
	allowed := newFinding(core.Allow, text, core.Say("policy.reads"))
	allowed.readOnly = true
	return allowed
}

// onlyOrganises allows a tool that only organises the agent's own work.
func onlyOrganises(text string) finding {
	allowed := newFinding(core.Allow, text, core.Say("policy.free"))
	allowed.readOnly = true
	return allowed
}

// oneLine fits a part into one line of a card. The card shows the action in full elsewhere.
func oneLine(text string) string {
	const maxLength = 80
	line, _, cut := strings.Cut(word.Show(text), "\n")
	if cut {
		line += "…"
	}
	return literal.Shorten(line, maxLength)
}

func (f finding) isSet() bool { return f.Verdict != "" }

// or gives the one of two findings that takes precedence.
func (f finding) or(later finding) finding {
	if later.takesPrecedenceOver(f) {
		return later
	}
	return f
}

// isByAskRule reports whether the part is asked because an ask rule matches, and not for lack of an allow rule.
func (f finding) isByAskRule() bool { return f.Verdict == core.Ask && f.Rule.Text != "" }

// takesPrecedenceOver reports whether f should decide in place of an earlier finding. The stricter verdict does.
// Between equal verdicts the earlier stays, unless it would give a wrong picture of the whole action.
func (f finding) takesPrecedenceOver(earlier finding) bool {
	if f.Verdict != earlier.Verdict {
		return f.Verdict.StricterThan(earlier.Verdict)
	}
	switch f.Verdict {
	case core.Deny:
		// A denial with advice does not count as a refusal, so it must not hide one that does.
		return f.advice == "" && earlier.advice != ""
	case core.Ask:
		// No grant must be offered if any part matches an ask rule.
		return f.isByAskRule() && !earlier.isByAskRule()
	case core.Allow:
		// The action is read-only only if every part is.
		return !f.readOnly && earlier.readOnly
	default:
		return false
	}
}
