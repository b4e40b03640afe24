package policy

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const (
	// timeLimit bounds the time that one verdict spends on looking at files.
	timeLimit = 10 * time.Second
	// maxParts is how many parts an evaluation lists. The one that decides is listed even beyond that.
	maxParts = 100
)

// evaluator holds the state of one call of Evaluate.
type evaluator struct {
	*Policy
	// action has the owner's paths in its command, and script is that command as it would run.
	action core.Action
	script string
	// shownDir is the folder in which the action starts, as pwd would print it, and realDir is where that leads.
	shownDir, realDir string
	deadline          time.Time
	// granted is the allowance that the whole action has, from a grant or from the run list.
	granted allowance
	// trace is what the action's command could do. tooBig says that it could not be followed.
	trace  shell.Trace
	tooBig bool
	// lists holds the list markers of the script that is being evaluated.
	lists *word.Lists

	// underLocal says that the action is judged as one that stays in the sandbox, with the rule Local. leaving says
	// that it is judged as one that runs with the owner's rights.
	underLocal, leaving bool

	parts []core.EvaluatedPart
	// deciding is the finding that gives the verdict, of those added so far.
	deciding finding
}

// evaluate is Evaluate without the recovery from a panic, which would hide a fault from the tests.
func (p *Policy) evaluate(action core.Action) core.Evaluation {
	e := p.newEvaluator(action)
	switch {
	case action.Connection != nil:
		return e.evaluateConnection(*action.Connection)
	case e.isBanned():
		e.add(findingAbout(core.Deny, e.action.Text(), core.Say("policy.banned")))
		return e.evaluation()
	case action.Route == core.ToOutside:
		return e.judgeOutside()
	case !p.sandbox.exists() || action.Route == core.ThroughDoor:
		return e.judge()
	case action.Tool == core.ToolBash:
		return e.judgeCommandInSandbox()
	}
	return e.judgeToolInSandbox()
}

func (p *Policy) newEvaluator(action core.Action) *evaluator {
	e := &evaluator{Policy: p, action: action, script: action.Command, shownDir: p.dir, realDir: p.anchors.Dir}
	e.action.Command = p.copy.place.AsOriginal(action.Command)
	e.deadline = time.Now().Add(timeLimit)
	if action.Dir != "" && action.Dir != p.dir {
		e.shownDir, e.realDir = disk.Abs(p.dir, action.Dir), e.links().Resolve(p.anchors.Dir, action.Dir).Real
		e.shownDir = e.links().InCopy(e.shownDir)
	}
	isGranted := func(saved core.GrantScope) bool { return e.grantMatches(saved, e.grantScope()) }
	switch {
	case action.Listed == core.ListedAsk:
		// The owner wrote this command, so unknown values in it do not matter. It gets only the level of a grant, so
		// that the request still says if the command is serious.
		e.granted.level = levelGranted
	case action.Listed != "":
		e.granted.level = levelRunList
	case slices.ContainsFunc(p.exactGrants, isGranted):
		e.granted.level = levelGranted
	}
	if action.Tool == core.ToolBash || action.Command != "" {
		e.follow(nil)
	}
	return e
}

// follow traces the action's command. mayLack is that of shell.Start.
func (e *evaluator) follow(mayLack func(dir string) bool) {
	start := shell.Start{Dir: e.shownDir, RealDir: e.realDir, Home: e.home, MayLack: mayLack, Deadline: e.deadline}
	start.Links = e.links()
	trace, err := shell.Follow(e.script, start)
	if !e.copy.place.IsZero() {
		e.asOriginal(trace.Operations)
	}
	e.trace, e.tooBig, e.lists = trace, err != nil, trace.Lists
}

// judge gives the verdict on the action, as underLocal and leaving say. It may be called again with other settings.
func (e *evaluator) judge() core.Evaluation {
	e.parts, e.deciding = nil, finding{}
	if e.action.Listed == core.ListedAsk {
		e.add(newFinding(core.Ask, e.action.Command, core.Say("policy.ask_step")))
	}
	if e.action.Outgoing != nil {
		e.evaluateOutgoing(e.action.Command, e.action.Outgoing)
	}
	e.evaluateVisiblePushes()
	e.evaluateTool(e.granted)
	return e.evaluation()
}

// evaluation gives the verdict of the findings so far.
func (e *evaluator) evaluation() core.Evaluation {
	evaluation := core.Evaluation{
		Verdict:  e.deciding.Verdict,
		Reason:   e.deciding.Reason,
		Parts:    e.parts,
		ReadOnly: e.deciding.readOnly,
		Advice:   e.deciding.advice,
	}
	if scope := e.grantScope(); e.mayOfferGrant(scope) {
		evaluation.Grant = &scope
	}
	return evaluation
}

// prohibitions are those of the policy that apply to the action.
func (e *evaluator) prohibitions() [3]prohibition {
	lists := e.Policy.prohibitions()
	if e.leaving {
		for i := range lists {
			lists[i].ruleList = lists[i].leaving()
		}
	}
	return lists
}

// add records a finding as a part of the evaluation, and makes it the deciding one if it takes precedence.
func (e *evaluator) add(f finding) {
	if e.action.Listed == core.ListedAsk && f.advice != "" {
		// A command of the run list has no agent that could follow advice. The owner is asked about it anyway, and
		// can decide.
		f.Verdict, f.advice = core.Serious, ""
	}
	decides := f.takesPrecedenceOver(e.deciding)
	if decides {
		e.deciding = f
	}
	last := len(e.parts) - 1
	if last >= 0 && e.parts[last].Text == f.Text && f.Verdict.StricterThan(e.parts[last].Verdict) {
		// The part was just listed with a milder verdict, before its files were checked. This one replaces it.
		e.parts = e.parts[:last]
	}
	// A loop or a glob can give the same part the same reason many times.
	isRepeat := func(part core.EvaluatedPart) bool { return part.Text == f.Text && part.Reason.ID == f.Reason.ID }
	if (decides || len(e.parts) < maxParts) && !slices.ContainsFunc(e.parts, isRepeat) {
		e.parts = append(e.parts, f.EvaluatedPart)
	}
}

// addFileFinding adds the finding about a file, if there is one, as a verdict on the part that uses the file.
func (e *evaluator) addFileFinding(part string, result finding) (added bool) {
	if !result.isSet() {
		return false
	}
	result.Text = part
	e.add(result)
	return true
}

func (e *evaluator) isPastDeadline() bool { return time.Now().After(e.deadline) }

func (e *evaluator) isInJob(dir string) bool {
	return paths.Within(e.anchors.Case.Key(e.anchors.Dir), e.anchors.Case.Key(dir))
}
