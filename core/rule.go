package core

import "slices"

// Rule is one entry of an allow, ask, serious or deny list, in Claude Code's syntax.
type Rule struct {
	Text string `json:"text"`
	// Source is where it was written, such as config.yaml:12.
	Source string `json:"source,omitempty"`
}

// Rules are a job's lists of rules, one for each verdict.
type Rules struct {
	Allow   []Rule `json:"allow,omitempty"`
	Ask     []Rule `json:"ask,omitempty"`
	Serious []Rule `json:"serious,omitempty"`
	Deny    []Rule `json:"deny,omitempty"`
}

// Plus joins two sets of rules.
func (r Rules) Plus(more Rules) Rules {
	return Rules{
		Allow:   slices.Concat(r.Allow, more.Allow),
		Ask:     slices.Concat(r.Ask, more.Ask),
		Serious: slices.Concat(r.Serious, more.Serious),
		Deny:    slices.Concat(r.Deny, more.Deny),
	}
}

// ProtectedPaths are the files through which an agent could control Veglia itself. All are absolute.
type ProtectedPaths struct {
	// Private are the config, the secrets, the data folder and the socket. They are always denied.
	Private []string
	// Named are other files that the config names, such as prompts. Writing one is serious.
	Named []string
}

// Verdict is the policy's answer about an action.
type Verdict string

// The verdicts, from the mildest to the strictest.
const (
	Allow   Verdict = "allow"
	Ask     Verdict = "ask"
	Serious Verdict = "serious"
	Deny    Verdict = "deny"
)

// StricterThan orders verdicts. Every verdict is stricter than the empty one.
func (v Verdict) StricterThan(other Verdict) bool {
	order := []Verdict{Allow, Ask, Serious, Deny}
	return slices.Index(order, v) > slices.Index(order, other)
}

// Evaluation is a verdict with its explanation.
type Evaluation struct {
	Verdict Verdict `json:"verdict"`
	// Reason is the reason of the part that decided the verdict.
	Reason Phrase          `json:"reason,omitzero"`
	Parts  []EvaluatedPart `json:"parts,omitempty"`
	// ReadOnly says that the action was allowed without a rule because it changes nothing by itself: every part of it
	// only reads, or it is a tool that organises the agent's own work.
	ReadOnly bool `json:"-"`
	// Advice is set on a denial that the agent can work around, and tells it how, in English.
	// Such a denial does not count toward the run's refusals.
	Advice string `json:"advice,omitempty"`
	// Fault is the panic that kept the action from being evaluated, if one did. The verdict is then Deny.
	Fault string `json:"fault,omitempty"`
	// Needs is what the action needs from outside its sandbox, if it is allowed.
	Needs Needs `json:"needs,omitzero"`
	// Grant is what "always for this job" would save. It is nil when that is not offered.
	Grant *GrantScope `json:"grant,omitempty"`
}

// EvaluatedPart is the verdict on one command, redirection or path of an action.
type EvaluatedPart struct {
	Text    string  `json:"text"`
	Verdict Verdict `json:"verdict"`
	Reason  Phrase  `json:"reason"`
	// Rule is the rule that decided, if one did.
	Rule Rule `json:"rule,omitzero"`
}
