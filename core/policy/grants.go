package policy

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// Granting gives the policy as it would be if some allow rules were also granted. The two share what is learnt by
// starting git, which no allow rule changes, so that trying a rule does not hold up a request.
func (p *Policy) Granting(rules ...core.Rule) (*Policy, error) {
	scope := p.scope
	scope.Grants, scope.OwnRepos = slices.Clone(scope.Grants), p.ownRepos
	for _, one := range rules {
		scope.Grants = append(scope.Grants, core.Grant{Scope: core.GrantScope{Rule: one.Text}})
	}
	wider, err := New(scope)
	if err != nil {
		return nil, err
	}
	wider.sensitive = p.sensitive
	return wider, nil
}

func (p *Policy) addGrant(grant core.Grant) {
	rules, exact := &p.grantedRules, &p.exactGrants
	if grant.Forbids {
		rules, exact = &p.deny, &p.exactBans
	}
	if grant.Scope.Rule == "" {
		*exact = append(*exact, grant.Scope)
	} else if err := rules.add(p.anchors, core.Rule{Text: grant.Scope.Rule}); err != nil {
		p.troubles = append(p.troubles, core.Say("policy.bad_grant").With("Rule", grant.Scope.Rule).Because(err))
	}
}

// isBanned reports whether the owner has said "never" to this very action, or to edits of one of its files.
func (e *evaluator) isBanned() bool {
	if len(e.exactBans) == 0 || e.action.Listed != "" {
		return false
	}
	wanted := e.grantScope()
	isOfFile := func(name string) bool { return e.namesFile(e.exactBans, e.anchors.Case.Key(name)) }
	return slices.ContainsFunc(wanted.Paths, isOfFile) ||
		slices.ContainsFunc(e.exactBans, func(banned core.GrantScope) bool { return e.grantMatches(banned, wanted) })
}

// grantScope is what a grant for exactly this action would hold. It has the owner's paths, and never a copy's.
func (e *evaluator) grantScope() core.GrantScope {
	action := e.action
	switch {
	case action.Tool == core.ToolBash:
		return core.GrantScope{Tool: action.Tool, Exact: action.Command, Dir: e.copy.InOriginal(e.shownDir)}
	case action.Tool == core.ToolWebFetch:
		return core.GrantScope{Tool: action.Tool, Exact: action.URL}
	case rule.Family(action.Tool) == core.ToolEdit:
		scope := core.GrantScope{Tool: core.ToolEdit}
		for _, name := range action.Paths {
			scope.Paths = append(scope.Paths, e.copy.InOriginal(e.resolve(e.realDir, name).Real))
		}
		return scope
	default:
		return core.GrantScope{Tool: action.Tool, Exact: e.copy.place.AsOriginal(action.Text())}
	}
}

// grantMatches reports whether a saved grant is for this very action. It is false for edits: their grants add up file
// by file, so evaluateWrite looks at them.
func (e *evaluator) grantMatches(saved, wanted core.GrantScope) bool {
	return saved.Tool == wanted.Tool && saved.Exact == wanted.Exact && saved.Exact != "" &&
		(saved.Dir == wanted.Dir || saved.Dir != "" && disk.Real(saved.Dir) == e.copy.InOriginal(e.realDir))
}

// mayOfferGrant reports whether "always for this job" would keep the action from being asked again. A grant overrides
// no ask rule, nothing serious, and no entry of a run list that asks.
func (e *evaluator) mayOfferGrant(scope core.GrantScope) bool {
	isPlainRequest := e.deciding.Verdict == core.Ask && !e.deciding.isByAskRule()
	return isPlainRequest && e.action.Listed == "" && e.action.Tool != core.ToolQuestion &&
		(scope.Exact != "" || len(scope.Paths) > 0)
}

// hasEditGrant reports whether the owner has granted edits of the file with this key.
func (p *Policy) hasEditGrant(key string) bool {
	return p.namesFile(p.exactGrants, p.copy.keys.InOriginal(key))
}

func (p *Policy) namesFile(scopes []core.GrantScope, key string) bool {
	return slices.ContainsFunc(scopes, func(saved core.GrantScope) bool {
		return slices.ContainsFunc(saved.Paths, func(name string) bool { return p.anchors.Case.Key(name) == key })
	})
}
