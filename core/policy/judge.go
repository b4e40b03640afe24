package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const (
	// timeLimit bounds the time that one verdict spends on looking at files.
	timeLimit = 10 * time.Second
	// maxParts is how many parts a judgement lists. The one that decides is always among them.
	maxParts = 100
)

// hearing is the work on one action.
type hearing struct {
	*Policy
	action core.Action
	// shownDir is where the action starts, and realDir where that leads.
	shownDir, realDir string
	deadline          time.Time
	lists             *word.Lists

	parts   []core.EvaluatedPart
	decider finding
}

func (p *Policy) judge(action core.Action) core.Evaluation {
	h := hearing{Policy: p, action: action, shownDir: p.dir, realDir: p.anchors.Dir, deadline: time.Now().Add(timeLimit)}
	if action.Dir != "" && action.Dir != p.dir {
		h.shownDir, h.realDir = disk.Abs(p.dir, action.Dir), disk.Resolve(p.anchors.Dir, action.Dir).Real
	}
	scope := h.permit()
	var given cover
	switch {
	case action.Listed != "":
		given.strength = written
	case slices.ContainsFunc(p.permits, func(saved core.GrantScope) bool { return h.covers(saved, scope) }):
		given.strength = granted
	}
	if action.Listed == core.ListedAsk {
		h.add(found(core.Ask, action.Command, core.Say("policy.ask_step")))
		// The owner's words are not in doubt, but the card must say if they are serious.
		given.strength = granted
	}
	h.judgeTool(given)

	evaluation := core.Evaluation{
		Verdict:  h.decider.Verdict,
		Reason:   h.decider.Reason,
		Parts:    h.parts,
		ReadOnly: h.decider.readOnly,
		Advice:   h.decider.advice,
	}
	if evaluation.Verdict == core.Ask && !h.decider.isRaised() && action.Listed == "" && action.Tool != core.ToolQuestion &&
		(scope.Exact != "" || len(scope.Paths) > 0) {
		evaluation.Grant = &scope
	}
	return evaluation
}

func (h *hearing) add(f finding) {
	if h.action.Listed == core.ListedAsk && f.advice != "" {
		f.Verdict, f.advice = core.Serious, ""
	}
	decides := f.outranks(h.decider)
	if decides {
		h.decider = f
	}
	if last := len(h.parts) - 1; last >= 0 && h.parts[last].Text == f.Text && f.Verdict.StricterThan(h.parts[last].Verdict) {
		// The files that the part reaches make it worse than it seemed.
		h.parts = h.parts[:last]
	}
	isRepeat := func(part core.EvaluatedPart) bool { return part.Text == f.Text && part.Reason.ID == f.Reason.ID }
	if (decides || len(h.parts) < maxParts) && !slices.ContainsFunc(h.parts, isRepeat) {
		h.parts = append(h.parts, f.EvaluatedPart)
	}
}

// object adds an objection to one of a part's files as a verdict on that part, if it stands.
func (h *hearing) object(part string, objection finding) (stands bool) {
	if objection.Text = part; objection.stands() {
		h.add(objection)
	}
	return objection.stands()
}

// permit is what a grant for exactly this action holds.
func (h *hearing) permit() core.GrantScope {
	switch action := h.action; {
	case action.Tool == core.ToolBash:
		return core.GrantScope{Tool: action.Tool, Exact: action.Command, Dir: h.shownDir}
	case action.Tool == core.ToolWebFetch:
		return core.GrantScope{Tool: action.Tool, Exact: action.URL}
	case rule.Family(action.Tool) == core.ToolEdit:
		scope := core.GrantScope{Tool: core.ToolEdit}
		for _, name := range action.Paths {
			scope.Paths = append(scope.Paths, h.resolve(h.realDir, name).Real)
		}
		return scope
	default:
		return core.GrantScope{Tool: action.Tool, Exact: action.Text()}
	}
}

// covers leaves the grants for edits to mayWrite, since those add up file by file.
func (h *hearing) covers(saved, wanted core.GrantScope) bool {
	return saved.Tool == wanted.Tool && saved.Exact == wanted.Exact && saved.Exact != "" &&
		(saved.Dir == wanted.Dir || saved.Dir != "" && disk.Real(saved.Dir) == h.realDir)
}

// isFree reports whether a tool only organises the agent's own work.
func isFree(tool string) bool {
	switch rule.Family(tool) {
	case rule.Agent, rule.Skill, "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "TaskOutput",
		"TaskStop", "BashOutput", "KillShell", "ToolSearch", "EnterPlanMode", "ExitPlanMode":
		return true
	}
	return strings.HasPrefix(tool, core.OwnToolPrefix)
}

func (h *hearing) judgeTool(given cover) {
	action := h.action
	family := rule.Family(action.Tool)
	if family == core.ToolBash {
		h.judgeCommand(given)
		return
	}
	if family != core.ToolEdit || len(action.Paths) == 0 {
		h.judgeByName(given)
	}
	switch {
	case action.Tool == core.ToolGrep:
		h.judgeGrep()
	case action.Tool == core.ToolGlob || action.Tool == "LS":
		// Names are not protected.
	case family == core.ToolEdit:
		for _, name := range action.Paths {
			h.judgeWrite(name, h.resolve(h.realDir, name), given)
		}
	default:
		for _, name := range action.Paths {
			h.object(h.toolText(), h.objectionTo(h.resolve(h.realDir, name), command.Read, given))
		}
	}
	if action.Command != "" {
		h.judgeCommand(given)
	}
}

// judgeByName judges a tool by the rules that name it, its address or its subject.
func (h *hearing) judgeByName(given cover) {
	tool, subject, text := h.action.Tool, h.subject(), h.toolText()
	matcher := func(widely bool) func(rule.Rule) bool {
		return func(r rule.Rule) bool {
			return r.CoversTool(tool) || r.NamesTool(tool) && (r.MatchesURL(h.action.URL, widely) || r.MatchesName(subject))
		}
	}
	family := rule.Family(tool)
	if family != core.ToolEdit {
		given = given.or(h.coverBy(func(l *ruleList) (core.Rule, bool) { return l.find(matcher(false)) }))
	}
	for _, list := range h.prohibitions() {
		isOwn := strings.HasPrefix(tool, core.OwnToolPrefix) && list.verdict == core.Ask
		if matched, ok := list.find(matcher(true)); ok && (!isOwn || matched.Text != "*") {
			h.add(byRule(list.verdict, text, matched))
			return
		}
	}
	switch {
	case family == core.ToolRead && (len(h.action.Paths) > 0 || tool != core.ToolRead):
		h.add(onlyReads(text))
	case isFree(tool):
		h.add(onlyOrganises(text))
	case given.strength > uncovered && tool != core.ToolQuestion:
		h.add(given.allows(text))
	default:
		h.add(about(core.Ask, text, core.Say("policy.no_rule")))
	}
}

// toolText is the use of a tool as one part.
func (h *hearing) toolText() string {
	return strings.TrimSpace(h.action.Tool + " " + h.action.URL + h.subject() + strings.Join(h.action.Paths, " "))
}

// subject is the subagent or the skill that a tool names.
func (h *hearing) subject() string {
	var input struct {
		Subagent string `json:"subagent_type"`
		Skill    string `json:"skill"`
	}
	if !isFree(h.action.Tool) || json.Unmarshal([]byte(h.action.Input), &input) != nil {
		return ""
	}
	return input.Subagent + input.Skill
}

// coverBy looks for a broad cover among the allow rules, and then among the granted ones.
func (h *hearing) coverBy(find func(*ruleList) (core.Rule, bool)) cover {
	if matched, ok := find(&h.allow); ok {
		return cover{broad, matched}
	}
	if _, ok := find(&h.granted); ok {
		return cover{strength: broad}
	}
	return cover{}
}

// judgeGrep judges the Grep tool as the call of ripgrep that it is.
func (h *hearing) judgeGrep() {
	words := []string{"rg", "--hidden", "--glob=!.git"}
	for glob := range strings.FieldsSeq(h.action.Glob) {
		globs := []string{glob}
		if !strings.Contains(glob, "{") {
			globs = strings.Split(glob, ",")
		}
		for _, one := range globs {
			words = append(words, "--glob="+word.Literal(one))
		}
	}
	words = append(words, "--regexp=.", "--")
	for _, name := range h.action.Paths {
		words = append(words, word.Literal(name))
	}
	h.lists = &word.Lists{}
	for _, search := range command.Describe(command.Call{Words: words, Dir: h.realDir}).Searches {
		h.judgeSearch(h.toolText(), h.realDir, search, cover{})
	}
}
