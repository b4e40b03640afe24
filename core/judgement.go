package core

import "time"

// Judge is a job's judge key: a small model that is asked about the requests which nobody will see.
type Judge struct {
	// MayAllow covers all that it can allow.
	MayAllow []Rule `json:"may_allow,omitzero"`
	Guidance string `json:"guidance,omitzero"`
	Agent    string `json:"agent,omitzero"`
	Model    string `json:"model,omitzero"`
	// MaxCost bounds all its decisions for one squad.
	MaxCost Dollars `json:"max_cost,omitzero"`
}

// Judgement is what came of putting a request to its job's judge.
type Judgement struct {
	// Until is set while the request waits for the judge. Its own deadline does not pass meanwhile.
	Until time.Time `json:"until,omitzero"`
	// Run is the judge's. Cost is what that spent or, until it has ended, the most that it may.
	Run  RunID   `json:"run,omitempty"`
	Cost Dollars `json:"cost,omitempty"`
	// Allows is the judge's decision, and Reason its own words.
	Allows bool   `json:"allows,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Failure says why there is no decision.
	Failure Phrase `json:"failure,omitzero"`
}

// IsWithJudge reports whether a request is waiting for its judge.
func (r Request) IsWithJudge() bool {
	return r.IsOpen() && r.Judgement != nil && !r.Judgement.Until.IsZero()
}

// WasJudged reports whether a request's judge has decided it, or has failed to.
func (r Request) WasJudged() bool { return r.Judgement != nil && r.Judgement.Until.IsZero() }

// Statement says what the judge did.
func (j Judgement) Statement() Phrase {
	switch {
	case !j.Failure.IsZero():
		return Say("judge.failed").WithPhrase("Why", j.Failure)
	case j.Allows:
		return Say("judge.allowed")
	}
	return Say("judge.not_allowed")
}
