package policy

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// IsListing reports whether a door's command is the listing of a remote's refs, with which every push begins.
func (a *Announcement) IsListing() bool {
	return len(a.op.Canonical) == 3 && a.op.Canonical[0] == "git" && a.op.Canonical[1] == "ls-remote"
}

// AllowsListing reports whether a rule or a grant allows some fetch from a listing's remote, or some push to it.
func (p *Policy) AllowsListing(listing *Announcement) bool {
	remote := listing.op.Canonical[2]
	usesRemote := func(c rule.Command) bool {
		mayAllow := func(verb string) bool { return c.Forbids([]string{"git", verb, remote, word.Any}) != word.No }
		return c.NamesTool(core.ToolBash) && (mayAllow("fetch") || mayAllow("push"))
	}
	isGranted := func(grant core.GrantScope) bool {
		words := strings.Fields(grant.Exact)
		return grant.Tool == core.ToolBash && len(words) > 2 && words[0] == "git" &&
			(words[1] == "fetch" || words[1] == "push") && slices.Contains(words[2:], remote)
	}
	byRule := p.findAllowance(func(l *ruleList) (core.Rule, bool) { return l.findCommand(usesRemote) })
	return byRule.level > levelNone || slices.ContainsFunc(p.exactGrants, isGranted)
}
