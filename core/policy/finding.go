package policy

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// finding is the verdict on one part, with what the judgement as a whole needs to know of it.
// The zero value is no objection.
type finding struct {
	core.EvaluatedPart
	// advice is set on a denial that the agent can work around.
	advice string
	// readOnly says that the part is allowed without a rule, because it changes nothing.
	readOnly bool
}

func found(verdict core.Verdict, text string, reason core.Phrase) finding {
	return finding{EvaluatedPart: core.EvaluatedPart{Text: text, Verdict: verdict, Reason: reason}}
}

// about is a finding whose reason names the part.
func about(verdict core.Verdict, text string, reason core.Phrase) finding {
	return found(verdict, text, reason.With("Part", brief(text)))
}

// byRule is the finding of a rule from the list with this verdict.
func byRule(verdict core.Verdict, text string, rule core.Rule) finding {
	reason := core.Say("policy.by_rule_")
	reason.ID += string(verdict)
	f := about(verdict, text, reason.WithPhrase("Rule", nameOf(rule)))
	f.Rule = rule
	return f
}

func nameOf(rule core.Rule) core.Phrase {
	if rule.Source == "" {
		return core.Say("policy.rule").With("Rule", rule.Text)
	}
	return core.Say("policy.rule_from").With("Rule", rule.Text).With("Source", rule.Source)
}

// onlyReads allows a part that changes nothing.
func onlyReads(text string) finding {
	allowed := found(core.Allow, text, core.Say("policy.reads"))
	allowed.readOnly = true
	return allowed
}

// onlyOrganises allows a tool that only organises the agent's own work.
func onlyOrganises(text string) finding {
	allowed := found(core.Allow, text, core.Say("policy.free"))
	allowed.readOnly = true
	return allowed
}

// brief fits a part into one line of a card, which shows the action in full elsewhere.
func brief(text string) string {
	const most = 80
	line, _, cut := strings.Cut(word.Show(text), "\n")
	if cut {
		line += "…"
	}
	return literal.Shorten(line, most)
}

func (f finding) stands() bool { return f.Verdict != "" }

// or gives the finding that decides between two.
func (f finding) or(later finding) finding {
	if later.outranks(f) {
		return later
	}
	return f
}

// isRaised reports whether an ask rule made this a request.
func (f finding) isRaised() bool { return f.Verdict == core.Ask && f.Rule.Text != "" }

// outranks reports whether f, and not an earlier finding, should give the judgement its reason.
func (f finding) outranks(earlier finding) bool {
	if f.Verdict != earlier.Verdict {
		return f.Verdict.StricterThan(earlier.Verdict)
	}
	switch f.Verdict {
	case core.Deny:
		return f.advice == "" && earlier.advice != ""
	case core.Ask:
		return f.isRaised() && !earlier.isRaised()
	case core.Allow:
		return !f.readOnly && earlier.readOnly
	default:
		return false
	}
}

// strength is how much an allowance covers.
type strength int

const (
	uncovered strength = iota
	// broad covers what is not serious, as far as that can be known.
	broad
	// granted also covers what cannot be known, since the owner saw these very words.
	granted
	// exact also covers what is serious.
	exact
	// written is a step of the job itself, which only a denial stops.
	written
)

// cover is the allowance that a part has, from a rule, a grant or the command that starts it.
type cover struct {
	strength
	// rule is empty for a grant and for a step.
	rule core.Rule
}

func (c cover) or(other cover) cover {
	if other.strength > c.strength {
		return other
	}
	return c
}

// lifts reports whether the cover overrules a prohibition.
func (c cover) lifts(verdict core.Verdict) bool {
	return verdict == core.Serious && c.strength >= exact || verdict == core.Ask && c.strength == written
}

func (c cover) allows(text string) finding {
	switch {
	case c.strength == written:
		return found(core.Allow, text, core.Say("policy.step"))
	case c.rule.Text == "":
		return found(core.Allow, text, core.Say("policy.granted"))
	}
	return byRule(core.Allow, text, c.rule)
}
