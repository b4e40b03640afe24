package policy

import (
	"encoding/json"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// isOrganisingTool reports whether a tool only organises the agent's own work, or is one of Veglia's. Such a tool
// needs no allow rule.
func isOrganisingTool(tool string) bool {
	switch rule.Family(tool) {
	case rule.Agent, rule.Skill, "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet",
		"TaskOutput", "TaskStop", "BashOutput", "KillShell", "ToolSearch", "EnterPlanMode", "ExitPlanMode":
		return true
	}
	return strings.HasPrefix(tool, core.OwnToolPrefix)
}

// evaluateTool evaluates the tool itself, its paths, and its command if it has one.
func (e *evaluator) evaluateTool(allowed allowance) {
	action := e.action
	family := rule.Family(action.Tool)
	if family == core.ToolBash {
		e.evaluateScript(allowed)
		return
	}
	if family != core.ToolEdit || len(action.Paths) == 0 {
		e.evaluateToolRules(allowed)
	}
	switch {
	case action.Tool == core.ToolGrep:
		e.evaluateGrep()
	case action.Tool == core.ToolGlob || action.Tool == "LS":
		// These tools list names, and only the content of a file is protected.
	case family == core.ToolEdit:
		for _, name := range action.Paths {
			e.evaluateWrite(e.copy.place.AsOriginal(name), e.resolve(e.realDir, name), allowed)
		}
	default:
		for _, name := range action.Paths {
			e.addFileFinding(e.toolText(), e.checkUse(e.resolve(e.realDir, name), command.Read, allowed))
		}
	}
	if action.Command != "" {
		e.evaluateScript(allowed)
	}
}

// evaluateToolRules evaluates a tool by the rules that name it, its web address or its subject.
func (e *evaluator) evaluateToolRules(allowed allowance) {
	tool, subject, text := e.action.Tool, e.subject(), e.toolText()
	matcher := func(widely bool) func(rule.Rule) bool {
		return func(r rule.Rule) bool {
			return r.CoversTool(tool) ||
				r.NamesTool(tool) && (r.MatchesURL(e.action.URL, widely) || r.MatchesName(subject))
		}
	}
	family := rule.Family(tool)
	// An edit gets here only if it names no file, and no allow rule covers that.
	if family != core.ToolEdit {
		allowed = allowed.or(e.findAllowance(func(l *ruleList) (core.Rule, bool) { return l.find(matcher(false)) }))
	}
	for _, list := range e.prohibitions() {
		// The ask rule "*" does not apply to Veglia's own tools.
		isOwn := strings.HasPrefix(tool, core.OwnToolPrefix) && list.verdict == core.Ask
		if matched, ok := list.find(matcher(true)); ok && (!isOwn || matched.Text != "*") {
			e.add(ruleFinding(list.verdict, text, matched))
			return
		}
	}
	switch {
	case family == core.ToolRead && (len(e.action.Paths) > 0 || tool != core.ToolRead):
		e.add(onlyReads(text))
	case isOrganisingTool(tool):
		e.add(onlyOrganises(text))
	case allowed.level > levelNone && tool != core.ToolQuestion:
		e.add(allowed.allows(text))
	default:
		e.add(findingAbout(core.Ask, text, core.Say("policy.no_rule")))
	}
}

// toolText is the use of the tool as it is shown in a part.
func (e *evaluator) toolText() string {
	names := e.copy.place.AsOriginal(strings.Join(e.action.Paths, " "))
	return strings.TrimSpace(e.action.Tool + " " + e.action.URL + e.subject() + names)
}

// subject is the subagent or the skill that a tool names.
func (e *evaluator) subject() string {
	var input struct {
		Subagent string `json:"subagent_type"`
		Skill    string `json:"skill"`
	}
	if !isOrganisingTool(e.action.Tool) || json.Unmarshal([]byte(e.action.Input), &input) != nil {
		return ""
	}
	return input.Subagent + input.Skill
}

// evaluateGrep evaluates the Grep tool as the call of ripgrep that it amounts to.
func (e *evaluator) evaluateGrep() {
	words := []string{"rg", "--hidden", "--glob=!.git"}
	for glob := range strings.FieldsSeq(e.action.Glob) {
		globs := []string{glob}
		if !strings.Contains(glob, "{") {
			globs = strings.Split(glob, ",")
		}
		for _, one := range globs {
			words = append(words, "--glob="+word.FromText(one))
		}
	}
	words = append(words, "--regexp=.", "--")
	for _, name := range e.action.Paths {
		words = append(words, word.FromText(name))
	}
	e.lists = &word.Lists{}
	for _, search := range command.Describe(command.Call{Words: words, Dir: e.realDir}).Searches {
		e.evaluateSearch(e.toolText(), e.realDir, search, allowance{})
	}
}
