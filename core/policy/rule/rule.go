package rule

import (
	"net/url"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// MaxLength is the longest rule, in bytes.
const MaxLength = 4096

// Rule is a parsed rule.
type Rule struct {
	core.Rule
	// Tool is the tool's Family. It may hold stars.
	Tool string
	// Spec is what stood in parentheses. It is empty in a rule for the whole tool.
	Spec string
}

// Agent is the family of the tools that start a subagent, and Skill the tool that loads a skill.
const (
	Agent = "Agent"
	Skill = "Skill"
)

// These rules name no tool. Local covers what stays inside a run's sandbox, and Outside names the commands that may
// leave it. OwnRepo names gh commands, and allows them only on the job's own repository.
const (
	Local   = "Local"
	Outside = "Outside"
	OwnRepo = "OwnRepo"
)

// Family gives the name under which rules know a tool: Edit for all that write a file, and Read
// for all that read one.
func Family(tool string) string {
	switch tool {
	case core.ToolWrite, "MultiEdit", "NotebookEdit":
		return core.ToolEdit
	case core.ToolGlob, core.ToolGrep, "LS", "NotebookRead":
		return core.ToolRead
	case "Task":
		return Agent
	}
	return tool
}

// NamesTool reports whether the rule is about the tool.
func (r Rule) NamesTool(tool string) bool {
	if r.Tool == tool || r.Tool == Family(tool) {
		return true
	}
	isServer := strings.HasPrefix(r.Tool, "mcp__") && strings.Count(r.Tool, "__") == 1
	return isServer && strings.HasPrefix(tool, r.Tool+"__") || wildcard(r.Tool, tool)
}

// CoversTool reports whether the rule is about every use of the tool.
func (r Rule) CoversTool(tool string) bool { return r.Spec == "" && r.NamesTool(tool) }

// MatchesURL reports whether a WebFetch rule names the address's host. With widely, as for a prohibition, it also
// matches subdomains, and any address whose host cannot be parsed.
func (r Rule) MatchesURL(address string, widely bool) bool {
	domain, ok := strings.CutPrefix(r.Spec, "domain:")
	parsed, err := url.Parse(address)
	if r.Tool != core.ToolWebFetch || !ok {
		return false
	}
	if err != nil || parsed.Hostname() == "" {
		return widely
	}
	domain = strings.ToLower(strings.TrimSpace(domain))
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	return wildcard(domain, host) || widely && strings.HasSuffix(host, "."+domain)
}

// MatchesName reports whether an Agent or Skill rule names this subagent or skill. Claude Code knows those that are
// defined in the job's folder as "project:NAME", and the rule may leave out that prefix.
func (r Rule) MatchesName(name string) bool {
	pattern := strings.TrimSuffix(strings.TrimSuffix(r.Spec, ":*"), " *")
	return (r.Tool == Agent || r.Tool == Skill) &&
		(wildcard(pattern, name) || wildcard(pattern, strings.TrimPrefix(name, "project:")))
}

// wildcard matches text against a pattern in which a star stands for any text, and \* for a star.
func wildcard(pattern, text string) bool {
	p, t, afterStar, retry := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case strings.HasPrefix(pattern[p:], `\*`) && text[t] == '*':
			p, t = p+2, t+1
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, retry = p, t
		case p < len(pattern) && pattern[p] == text[t] && !strings.HasPrefix(pattern[p:], `\*`):
			p, t = p+1, t+1
		case afterStar >= 0:
			retry++
			p, t = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
