package runner

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

// evaluator evaluates a run's actions under the run's own rules and those of each of its ancestors.
type evaluator struct {
	// rules are the run's own, and then its ancestors', nearest first.
	rules     []core.Rules
	protected core.ProtectedPaths
	troubles  *troubles
	// ownersCommands and secrets are for policy.Scope.
	ownersCommands func() []core.Action
	secrets        func() []string
	// place is zero unless the run has a private copy. It is set before configure.
	place core.CopyPlace
	// checkout is nil until the run's checkout is watched, and outside any.
	checkout atomic.Pointer[checkout.Watch]
	// grants is replaced without a lock, because HandleOrder must never block.
	grants atomic.Pointer[grantList]

	mu    sync.Mutex
	scope policy.Scope
	// policies has one policy for each entry of rules. They were made with the grants in madeWith, and are made
	// again when the grants change.
	policies []*policy.Policy
	madeWith *grantList
}

// grantList is a job's grants at one time. replaced is closed once there are newer ones.
type grantList struct {
	all      []core.Grant
	replaced chan struct{}
}

// assessment is the strictest of the policies' evaluations of one action.
type assessment struct {
	core.Evaluation
	// read says that the action changes nothing.
	read bool
	// ancestorsMay says, for each ancestor, whether it could do the action unasked.
	ancestorsMay []bool
}

func newEvaluator(assignment core.Assignment, machine *config.Config, troubles *troubles) *evaluator {
	e := &evaluator{
		rules:     append([]core.Rules{assignment.Rules}, assignment.Ancestors...),
		protected: machine.Protected,
		troubles:  troubles,

		ownersCommands: func() []core.Action { return ownersCommands(assignment, machine) },
	}
	for i, rules := range e.rules {
		e.rules[i] = rules.Plus(workerProhibitions(machine))
	}
	e.replaceGrants(assignment.Grants)
	return e
}

func (e *evaluator) replaceGrants(grants []core.Grant) {
	if old := e.grants.Swap(&grantList{grants, make(chan struct{})}); old != nil {
		close(old.replaced)
	}
}

func (e *evaluator) grantsReplaced() <-chan struct{} { return e.grants.Load().replaced }

// configure makes the policies for one agent in one folder. It must be called before any action is evaluated.
func (e *evaluator) configure(dir string, setup core.AgentSetup, sandbox core.SandboxView) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return badRules(err)
	}
	e.mu.Lock()
	e.scope = policy.Scope{
		Dir: dir, Home: home, Protected: e.protected, Setup: setup, NativeDenyHolds: setup.EnforcesNativeDeny,
		Sandbox: sandbox, Copy: e.place, OthersWork: e.othersWork, OwnersCommands: e.ownersCommands,
		Secrets:  e.secrets,
		OwnRepos: sync.OnceValue(func() []string { return policy.FindOwnRepos(e.place.AsOriginal(dir)) }),
	}
	e.madeWith = nil
	e.mu.Unlock()
	if _, err := e.current(); err != nil {
		return badRules(err)
	}
	return nil
}

// setOwnRepos has the policies take the job's repositories from its sandbox, and not from the disk.
func (e *evaluator) setOwnRepos(remotes func() []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.scope.OwnRepos, e.madeWith = remotes, nil
}

func (e *evaluator) othersWork() (names []string, known bool) {
	if watch := e.checkout.Load(); watch != nil {
		return watch.OthersWork()
	}
	// All that is uncommitted in a private copy is the squad's own.
	return nil, !e.place.IsZero()
}

// agentSetup is zero until configure.
func (e *evaluator) agentSetup() core.AgentSetup {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scope.Setup
}

func badRules(err error) core.Phrase { return core.Say("runner.bad_rules").Because(err) }

// current gives the policies for the present grants.
func (e *evaluator) current() ([]*policy.Policy, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	grants := e.grants.Load()
	if grants == e.madeWith {
		return e.policies, nil
	}
	policies, err := e.policiesWith(grants.all)
	if err != nil {
		return nil, err
	}
	for _, made := range policies {
		for _, trouble := range made.Troubles() {
			e.troubles.add(trouble)
		}
	}
	e.policies, e.madeWith = policies, grants
	return policies, nil
}

// policiesWith makes a policy for each entry of rules. The caller holds mu.
func (e *evaluator) policiesWith(grants []core.Grant) (policies []*policy.Policy, _ error) {
	for _, rules := range e.rules {
		scope := e.scope
		scope.Rules, scope.Grants = rules, grants
		made, err := policy.New(scope)
		if err != nil {
			return nil, err
		}
		policies = append(policies, made)
	}
	return policies, nil
}

// judgeMayAllow reports whether a judge with these rules may allow an action that needs a request. The rules count as
// grants do, so they override no ask rule and cover nothing serious.
func (e *evaluator) judgeMayAllow(mayAllow []core.Rule, action core.Action, assessed assessment) bool {
	if len(mayAllow) == 0 || assessed.Verdict != core.Ask || assessed.Grant == nil {
		return false
	}
	policies, err := e.policiesGranting(mayAllow...)
	return err == nil && policies[0].StaysInside(action, assessed.Needs) &&
		e.evaluateUnder(policies, action).Verdict == core.Allow
}

// narrowRules gives the rules that could be suggested for an action that needs a request. Each one, if granted, has
// all the policies allow it.
func (e *evaluator) narrowRules(action core.Action, assessed assessment) []string {
	current, err := e.current()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(current[0].NarrowRules(action, assessed.Evaluation), func(text string) bool {
		policies, err := e.policiesGranting(core.Rule{Text: text})
		return err != nil || e.evaluateUnder(policies, action).Verdict != core.Allow
	})
}

// policiesGranting makes the policies that the run would have if its job were also granted some rules.
func (e *evaluator) policiesGranting(rules ...core.Rule) ([]*policy.Policy, error) {
	current, err := e.current()
	if err != nil {
		return nil, err
	}
	policies := make([]*policy.Policy, len(current))
	for i, one := range current {
		if policies[i], err = one.Granting(rules...); err != nil {
			return nil, err
		}
	}
	return policies, nil
}

// nativeDeny gives the rules that the agent's own program should enforce, from all the policies together.
func (e *evaluator) nativeDeny() (rules []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, one := range e.policies {
		rules = append(rules, one.NativeDeny()...)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// fixReach gives what all the policies together let the run's sandbox show, with the owner's uploads. Later verdicts
// are about that sandbox, even if the grants change.
func (e *evaluator) fixReach(uploads []string) (reach core.Reach) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, one := range e.policies {
		own, troubles := one.Reach()
		for _, trouble := range troubles {
			e.troubles.add(trouble)
		}
		if i > 0 {
			own = reach.Narrowed(e.policies[0].Dir(), own)
		}
		reach = own
	}
	reach.Read = append(reach.Read, uploads...)
	e.scope.Reach, e.madeWith = &reach, nil
	return reach
}

func (e *evaluator) evaluate(action core.Action) assessment {
	policies, err := e.current()
	if err != nil {
		return assessment{Evaluation: core.Evaluation{Verdict: core.Deny, Reason: badRules(err)}}
	}
	assessed := e.evaluateUnder(policies, action)
	leaves := assessed.Needs.Place == core.Outside && assessed.Verdict != core.Deny
	if leaves && action.Route == "" && len(policies) > 1 {
		// A policy that would keep the command inside has not yet been asked about letting it out.
		action.Route = core.ToOutside
		return e.evaluateUnder(policies, action)
	}
	return assessed
}

// withholds is policy.Policy.Withholds for all the policies together.
func (e *evaluator) withholds(found *core.Outgoing) bool {
	policies, err := e.current()
	return err != nil || slices.ContainsFunc(policies, func(one *policy.Policy) bool { return one.Withholds(found) })
}

func (e *evaluator) evaluateUnder(policies []*policy.Policy, action core.Action) assessment {
	// Go from the first ancestor down to the run itself, since each is also bound by those above it.
	assessed := assessment{ancestorsMay: make([]bool, len(policies)-1)}
	for depth, one := range slices.Backward(policies) {
		evaluation := one.Evaluate(action)
		if evaluation.Fault != "" {
			e.troubles.add(core.Say("runner.policy_fault").With("Error", evaluation.Fault))
		}
		assessed.read = evaluation.ReadOnly
		assessed.Evaluation = stricter(evaluation, assessed.Evaluation)
		if depth > 0 {
			assessed.ancestorsMay[depth-1] = assessed.Verdict == core.Allow
		}
	}
	if assessed.Verdict.StricterThan(core.Ask) {
		clear(assessed.ancestorsMay)
	}
	return assessed
}

// stricter gives the evaluation with the stricter verdict. Between equal verdicts it prefers the one that
// offers no grant or no advice. An action that needs nobody gets from outside its sandbox only what both allow.
func stricter(a, b core.Evaluation) core.Evaluation {
	offersLess := a.Grant != nil && b.Grant == nil || a.Advice != "" && b.Advice == ""
	if a.Verdict == core.Allow && b.Verdict == core.Allow {
		a.Needs = a.Needs.Narrowed(b.Needs)
	}
	if b.Verdict.StricterThan(a.Verdict) || b.Verdict == a.Verdict && offersLess {
		return b
	}
	return a
}
