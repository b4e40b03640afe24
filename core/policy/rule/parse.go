package rule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

var knownTools = []string{
	core.ToolBash, core.ToolRead, core.ToolEdit, core.ToolWrite, core.ToolGlob, core.ToolGrep, core.ToolWebFetch,
	core.ToolQuestion, Agent, Skill, "Task", "LS", "MultiEdit", "NotebookEdit", "NotebookRead", "WebSearch",
	"TodoWrite", "TodoRead", core.ToolNetwork, Local, Outside, OwnRepo,
}

var errOwnRepo = errors.New(`name a gh command, as in "OwnRepo(gh pr view:*)"`)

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
	if name == OwnRepo && (!hasSpec || strings.TrimSpace(spec) == "*)") {
		return Rule{}, errOwnRepo
	}
	if !hasSpec {
		if Family(name) == core.ToolRead {
			// A rule for the whole Grep tool keeps its name, so that it does not apply to every read.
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

// checkTool accepts a known tool, an MCP tool, and any other capitalised name, since agents gain new tools. It
// refuses what looks like a misspelling of a known tool.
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
	return fmt.Errorf(`it must start with a tool's name: for a command write "Bash(%s:*)", `+
		`for a file "Read(%[1]s)" or "Edit(%[1]s)"`, name)
}

func (r Rule) checkSpec() error {
	switch r.Tool {
	case OwnRepo:
		if !strings.HasPrefix(r.Spec, "gh ") {
			return errOwnRepo
		}
	case core.ToolBash, Outside:
		if r.Spec == ":*" {
			return fmt.Errorf(`no command stands before ":*": write %s alone for every command`, r.Tool)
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
	case core.ToolNetwork:
		_, err := endpoint.ParsePattern(r.Spec)
		return err
	case Agent, Skill:
	default:
		return fmt.Errorf(
			"%s takes nothing in parentheses: only Bash, Outside, OwnRepo, Read, Edit, Network, WebFetch, Agent and "+
				"Skill do", r.Tool)
	}
	return nil
}

// WholeTool gives the rule that replaces a prohibition which cannot be parsed. It covers every use of the tool that
// the text seems to name.
func WholeTool(written core.Rule) Rule {
	name, _, _ := strings.Cut(written.Text, "(")
	return Rule{Rule: written, Tool: Family(strings.TrimSpace(name))}
}
