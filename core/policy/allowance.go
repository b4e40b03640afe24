package policy

import (
	"github.com/veglia-bot/veglia/core"
)

// level is how much an allowance permits. Each level permits all that the lower ones do, and none overrides a denial.
type level int

const (
	// levelNone permits nothing.
	levelNone level = iota
	// levelBroad comes from a rule with a wildcard, or a granted rule. It permits a part to which no prohibition
	// applies, or could apply through an unknown value.
	levelBroad
	// levelGranted comes from a grant for this very action. It also permits unknown values, since the owner saw these
	// words.
	levelGranted
	// levelExact comes from an allow rule without a wildcard. It also permits what is serious.
	levelExact
	// levelRunList is for a command that the owner wrote in the job's run list. It also overrides ask rules.
	levelRunList
)

// allowance is what permits a part: a rule, a grant or the run list. A command passes it on to the commands that it
// starts. The zero value permits nothing.
type allowance struct {
	level level
	// rule is the allow rule. It is empty for a grant and for the run list.
	rule core.Rule
}

// or gives the stronger of two allowances.
func (a allowance) or(other allowance) allowance {
	if other.level > a.level {
		return other
	}
	return a
}

// overrides reports whether the allowance overrides a prohibition with this verdict.
func (a allowance) overrides(verdict core.Verdict) bool {
	return verdict == core.Serious && a.level >= levelExact || verdict == core.Ask && a.level == levelRunList
}

// allows is the finding that allows a part, with this allowance as its reason.
func (a allowance) allows(text string) finding {
	switch {
	case a.level == levelRunList:
		return newFinding(core.Allow, text, core.Say("policy.step"))
	case a.rule.Text == "":
		return newFinding(core.Allow, text, core.Say("policy.granted"))
	}
	return ruleFinding(core.Allow, text, a.rule)
}

// findAllowance looks for a matching rule among the allow rules, and then among the granted ones. It gives levelBroad
// or no allowance.
func (p *Policy) findAllowance(find func(*ruleList) (core.Rule, bool)) allowance {
	if matched, ok := find(&p.allow); ok {
		return allowance{levelBroad, matched}
	}
	if _, ok := find(&p.grantedRules); ok {
		return allowance{level: levelBroad}
	}
	return allowance{}
}
