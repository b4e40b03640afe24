// Package rule parses rules in Claude Code's syntax, and matches them against tools, commands,
// paths and web addresses.
package rule

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"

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

var knownTools = []string{
	core.ToolBash, core.ToolRead, core.ToolEdit, core.ToolWrite, core.ToolGlob, core.ToolGrep, core.ToolWebFetch,
	core.ToolQuestion, Agent, Skill, "Task", "LS", "MultiEdit", "NotebookEdit", "NotebookRead", "WebSearch",
	"TodoWrite", "TodoRead",
}

// Parse reads one rule. Its errors name the fix.
func Parse(written core.Rule) (Rule, error) {
	text := strings.TrimSpace(written.Text)
	switch {
	case text == "":
		return Rule{}, errors.New(`the rule is empty: write one such as "Bash(npm test:*)" or "Edit"`)
	case len(text) > MaxLength:
		return Rule{}, fmt.Errorf("the rule is longer than %d bytes: put the command in a script", MaxLength)
	}
	parsed, err := parse(text)
	if err != nil {
		return Rule{}, fmt.Errorf("rule %q: %w", text, err)
	}
	parsed.Rule = core.Rule{Text: text, Source: written.Source}
	return parsed, nil
}

func parse(text string) (Rule, error) {
	name, spec, hasSpec := strings.Cut(text, "(")
	name = strings.TrimSpace(name)
	if err := checkTool(name); err != nil {
		return Rule{}, err
	}
	if !hasSpec {
		if Family(name) == core.ToolRead {
			// A rule for Grep alone says nothing about cat.
			return Rule{Tool: name}, nil
		}
		return Rule{Tool: Family(name)}, nil
	}
	spec, closed := strings.CutSuffix(spec, ")")
	if !closed {
		return Rule{}, errors.New(`it must end with ")"; in a YAML list, put the whole rule in quotes`)
	}
	parsed := Rule{Tool: Family(name), Spec: strings.TrimSpace(spec)}
	if parsed.Spec == "" {
		return Rule{}, fmt.Errorf("the parentheses are empty: write %s alone for every use of the tool", name)
	}
	if parsed.Spec == "*" && parsed.Tool != core.ToolRead && parsed.Tool != core.ToolEdit {
		return Rule{Tool: parsed.Tool}, nil
	}
	return parsed, parsed.checkSpec()
}

func checkTool(name string) error {
	if slices.Contains(knownTools, name) || name == "*" {
		return nil
	}
	isName := name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !strings.ContainsRune("_-.*", r) && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if isName && strings.HasPrefix(name, "mcp__") && name != "mcp__" {
		return nil
	}
	for _, known := range knownTools {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(known))
		isTypo := distance <= 2 && name != "" && name[0] == known[0] && len(known) > 2
		if isName && (distance == 0 || isTypo) {
			return fmt.Errorf("there is no tool %s: did you mean %s?", name, known)
		}
	}
	if isName && name[0] >= 'A' && name[0] <= 'Z' {
		return nil
	}
	return fmt.Errorf(`it must start with a tool's name: for a command write "Bash(%s:*)", for a file "Read(%[1]s)" or "Edit(%[1]s)"`, name)
}

func (r Rule) checkSpec() error {
	switch r.Tool {
	case core.ToolBash:
		if r.Spec == ":*" {
			return errors.New(`no command stands before ":*": write Bash alone for every command`)
		}
	case core.ToolRead, core.ToolEdit:
		if !doublestar.ValidatePattern(r.Spec) {
			return errors.New(`the path has an unclosed [ or {: close it, or put a backslash before it`)
		}
	case core.ToolWebFetch:
		host, ok := strings.CutPrefix(r.Spec, "domain:")
		if !ok || !regexp.MustCompile(`^\s*[\pL\pN*._-]+$`).MatchString(host) {
			return errors.New(`name a domain alone, as in "WebFetch(domain:go.dev)"`)
		}
	case Agent, Skill:
	default:
		return fmt.Errorf("%s takes nothing in parentheses: only Bash, Read, Edit, WebFetch, Agent and Skill do", r.Tool)
	}
	return nil
}

// Broadest is what stands in for a prohibition that cannot be parsed: the whole tool that it
// seems to name.
func Broadest(written core.Rule) Rule {
	name, _, _ := strings.Cut(written.Text, "(")
	return Rule{Rule: written, Tool: Family(strings.TrimSpace(name))}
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

// MatchesURL reports whether a WebFetch rule names the address's host. With widely it may name a
// domain above it, and it matches an address whose host is unclear.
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

// MatchesName reports whether an Agent or Skill rule names this subagent or skill. Those of the
// job's folder reach Claude Code as "project:NAME".
func (r Rule) MatchesName(name string) bool {
	pattern := strings.TrimSuffix(strings.TrimSuffix(r.Spec, ":*"), " *")
	return (r.Tool == Agent || r.Tool == Skill) && (wildcard(pattern, name) || wildcard(pattern, strings.TrimPrefix(name, "project:")))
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
