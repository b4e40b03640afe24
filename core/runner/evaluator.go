package runner

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
)

// judge holds a run to its own rules and to those of each ancestor.
type judge struct {
	// rules are the run's own, and then its ancestors', nearest first.
	rules    []core.Rules
	controls core.ProtectedPaths
	// grants is replaced without a lock, since an order must never wait.
	grants atomic.Pointer[[]core.Grant]

	mu    sync.Mutex
	scope policy.Scope
	// policies has one for each of rules, made with the grants in madeWith.
	policies []*policy.Policy
	madeWith *[]core.Grant
}

// ruling is the strictest of the judgements on an action.
type ruling struct {
	core.Evaluation
	// read says that the action changes nothing.
	read bool
	// ancestorsMay says, for each ancestor, whether it could do the action unasked.
	ancestorsMay []bool
}

func newJudge(assignment core.Assignment, machine *config.Config) *judge {
	j := &judge{rules: append([]core.Rules{assignment.Rules}, assignment.Ancestors...), controls: machine.Controls}
	if machine.Worker != nil {
		prohibitions := machine.Rules
		prohibitions.Allow = nil
		for i, rules := range j.rules {
			j.rules[i] = rules.Plus(prohibitions)
		}
	}
	j.replaceGrants(assignment.Grants)
	return j
}

func (j *judge) replaceGrants(grants []core.Grant) { j.grants.Store(&grants) }

// sit makes the policies for one agent in one folder. It comes before any other use.
func (j *judge) sit(dir string, setup core.AgentSetup) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return badRules(err)
	}
	j.mu.Lock()
	j.scope = policy.Scope{Dir: dir, Home: home, Protected: j.controls, Setup: setup, NativeDenyHolds: setup.EnforcesNativeDeny}
	j.madeWith = nil
	j.mu.Unlock()
	if _, err := j.current(); err != nil {
		return badRules(err)
	}
	return nil
}

func badRules(err error) core.Phrase {
	if explained, ok := errors.AsType[core.Phrase](err); ok {
		return core.Say("runner.bad_rules").WithPhrase("Error", explained)
	}
	return core.Say("runner.bad_rules").With("Error", err.Error())
}

func (j *judge) current() ([]*policy.Policy, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	grants := j.grants.Load()
	if grants == j.madeWith {
		return j.policies, nil
	}
	var policies []*policy.Policy
	for _, rules := range j.rules {
		scope := j.scope
		scope.Rules, scope.Grants = rules, *grants
		made, err := policy.New(scope)
		if err != nil {
			return nil, err
		}
		policies = append(policies, made)
	}
	j.policies, j.madeWith = policies, grants
	return policies, nil
}

func (j *judge) nativeDeny() (rules []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, one := range j.policies {
		rules = append(rules, one.NativeDeny()...)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func (j *judge) rule(action core.Action) ruling {
	policies, err := j.current()
	if err != nil {
		return ruling{Evaluation: core.Evaluation{Verdict: core.Deny, Reason: badRules(err)}}
	}
	// From the root down, since each ancestor is itself bound by those above it.
	found := ruling{Evaluation: core.Evaluation{Verdict: core.Allow}, ancestorsMay: make([]bool, len(policies)-1)}
	for depth, one := range slices.Backward(policies) {
		evaluation := one.Evaluate(action)
		found.read = evaluation.ReadOnly
		found.Evaluation = stricter(evaluation, found.Evaluation)
		if depth > 0 {
			found.ancestorsMay[depth-1] = found.Verdict == core.Allow
		}
	}
	if found.Verdict.StricterThan(core.Ask) {
		clear(found.ancestorsMay)
	}
	return found
}

// stricter chooses, between equal verdicts, the judgement that offers less.
func stricter(a, b core.Evaluation) core.Evaluation {
	offersLess := a.Grant != nil && b.Grant == nil || a.Advice != "" && b.Advice == ""
	if b.Verdict.StricterThan(a.Verdict) || b.Verdict == a.Verdict && offersLess {
		return b
	}
	return a
}
