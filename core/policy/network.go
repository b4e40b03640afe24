package policy

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// evaluateConnection gives the verdict on a connection from a sandbox. Only Network rules and "*" apply to one.
func (e *evaluator) evaluateConnection(connection core.Connection) core.Evaluation {
	target, err := endpoint.Parse(connection.To, endpoint.HTTPS)
	isLocal := connection.Local || target.IsLocal()
	if err != nil {
		e.add(newFinding(core.Deny, connection.To, core.Say("network.bad_host").Because(err)))
	} else {
		e.add(e.connectionFinding(target, isLocal, connection.Source))
	}
	evaluation := core.Evaluation{Verdict: e.deciding.Verdict, Reason: e.deciding.Reason, Parts: e.parts}
	if evaluation.Verdict == core.Ask && !e.deciding.isByAskRule() {
		granted := target.Short()
		if isLocal {
			// Even the web's ports of a local address are services of their own.
			granted = target.String()
		}
		evaluation.Grant = &core.GrantScope{Rule: core.ToolNetwork + "(" + granted + ")"}
	}
	return evaluation
}

func (e *evaluator) connectionFinding(target endpoint.Endpoint, isLocal bool, source core.AddressSource) finding {
	text := target.Short()
	allowed := e.findAllowance(func(list *ruleList) (core.Rule, bool) {
		return list.findHost(func(hosts endpoint.Pattern) bool {
			return hosts.Matches(target, false) && (!isLocal || hosts.SpellsAddress())
		})
	})
	for _, list := range e.prohibitions() {
		matched, found := list.findHost(func(hosts endpoint.Pattern) bool {
			return hosts.Matches(target, true) && (source == "" || hosts.NamesHosts()) &&
				(list.verdict != core.Serious || !e.allowsExactly(target, hosts.Port != 0))
		})
		if found {
			return ruleFinding(list.verdict, text, matched)
		}
	}
	switch {
	case allowed.level > levelNone:
		return allowed.allows(text)
	case source == core.FromSandboxPorts:
		return newFinding(core.Allow, text, core.Say("network.by_ports"))
	case isLocal:
		return findingAbout(core.Ask, text, core.Say("network.local"))
	case source == core.FromAllowedName:
		return newFinding(core.Allow, text, core.Say("network.by_name"))
	}
	return findingAbout(core.Ask, text, core.Say("policy.no_rule"))
}

// allowsExactly reports whether an allow rule names the very host, and with withPort its port too. As for any action,
// only such a rule allows what is serious.
func (e *evaluator) allowsExactly(target endpoint.Endpoint, withPort bool) bool {
	_, found := e.allow.findHost(func(hosts endpoint.Pattern) bool {
		return hosts.Matches(target, false) && hosts.Host() == target.Host() && (hosts.Port != 0 || !withPort)
	})
	return found
}

func (l *ruleList) findHost(matches func(endpoint.Pattern) bool) (core.Rule, bool) {
	return l.find(func(candidate rule.Rule) bool {
		hosts, isAboutHosts := candidate.Hosts()
		return isAboutHosts && matches(hosts)
	})
}

// Hosts lists the patterns of the rules and grants that allow connections or ask about them.
func (p *Policy) Hosts() (patterns []endpoint.Pattern) {
	for _, one := range slices.Concat(p.allow.all, p.grantedRules.all, p.ask.all, p.serious.all) {
		if hosts, isAboutHosts := one.Hosts(); isAboutHosts {
			patterns = append(patterns, hosts)
		}
	}
	return patterns
}
