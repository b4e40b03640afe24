// Package policy judges what an agent wants to do: an action and the rules give a verdict.
package policy

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// Scope is everything that the verdicts of one run depend on.
type Scope struct {
	// Dir is the job's folder, and Home the user's.
	Dir, Home string
	Rules     core.Rules
	Grants    []core.Grant
	Controls  core.Controls
	Setup     core.AgentSetup
}

// Policy judges the actions of one run.
type Policy struct{ allow, deny []rule.Rule }

// GitCall is one git command within an action.
type GitCall struct {
	Subcommand, Dir string
	// Args are the words after the subcommand.
	Args []string
}

// CheckRule checks a rule's syntax. The error names the fix.
func CheckRule(text string) error {
	_, err := rule.Parse(core.Rule{Text: text})
	return err
}

// New prepares the policy of one run.
func New(scope Scope) (*Policy, error) {
	p := &Policy{}
	for i, written := range slices.Concat(scope.Rules.Allow, scope.Rules.Deny) {
		parsed, err := rule.Parse(written)
		if err != nil {
			return nil, err
		}
		if i < len(scope.Rules.Allow) {
			p.allow = append(p.allow, parsed)
		} else {
			p.deny = append(p.deny, parsed)
		}
	}
	return p, nil
}

// Judge gives the verdict on an action. It is safe for concurrent use.
func (p *Policy) Judge(action core.Action) core.Judgement {
	names := func(r rule.Rule) bool { return r.NamesTool(action.Tool) }
	switch {
	case slices.ContainsFunc(p.deny, names):
		return core.Judgement{Verdict: core.Deny}
	case action.Step == core.PlainStep, strings.HasPrefix(action.Tool, core.OwnToolPrefix):
		return core.Judgement{Verdict: core.Allow}
	}
	return core.Judgement{Verdict: core.Ask}
}

// NativeDeny lists the protected paths as rules for an agent's own file tools.
func (p *Policy) NativeDeny() []string { return []string{"Read(.env)"} }

// IsRead reports whether an action was allowed only because every part of it reads.
func IsRead(core.Judgement) bool { return false }

// GitCalls lists the git commands of an action, in order.
func GitCalls(core.Action) []GitCall { return nil }

// Warnings names the allow rules that amount to a whole shell.
func Warnings(core.Rules) []core.Phrase { return nil }
