package policy

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// StaysInside reports whether an action with these needs would be done within the run's sandbox, or would only reach a
// public host. With no sandbox, that is true of the web tools alone.
func (p *Policy) StaysInside(action core.Action, needs core.Needs) bool {
	if action.Route != "" || needs.Place != core.Inside || len(needs.Reads)+len(needs.Writes) > 0 {
		return false
	}
	switch rule.Family(action.Tool) {
	case core.ToolNetwork:
		return action.Connection != nil && !action.Connection.Local && isPublicHost(action.Connection.To)
	case core.ToolWebFetch:
		address, err := url.Parse(action.URL)
		return err == nil && isPublicHost(address.Host)
	case core.ToolWebSearch:
		return true
	case core.ToolEdit:
		return p.sandbox.exists() && action.Command == ""
	case core.ToolBash:
		goesOut := func(announced *Announcement) bool { return usesDoor(announced.op) }
		return p.sandbox.view.HoldsCommands && !slices.ContainsFunc(Announcements(action), goesOut)
	}
	return false
}

var privateEndings = []string{
	".local", ".localhost", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa",
}

// isPublicHost goes by the address as it is written. A name with no dot, or under one of the endings that are used in
// private networks, is not public.
func isPublicHost(hostAndPort string) bool {
	target, err := endpoint.Parse(hostAndPort, endpoint.HTTPS)
	isPrivateName := target.Name != "" && (!strings.Contains(target.Name, ".") ||
		slices.Contains(privateEndings, path.Ext(target.Name)))
	return err == nil && !target.IsLocal() && !isPrivateName
}
