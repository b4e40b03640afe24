package rule

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// Hosts gives the hosts that a rule is about, if it is about connections.
func (r Rule) Hosts() (_ endpoint.Pattern, isAboutHosts bool) {
	if r.Spec == "" || r.Tool != core.ToolNetwork {
		return endpoint.Pattern{}, r.CoversTool(core.ToolNetwork)
	}
	pattern, err := endpoint.ParsePattern(r.Spec)
	return pattern, err == nil
}
