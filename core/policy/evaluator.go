package policy

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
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
	action core.Action
	// shownDir is the folder in which the action starts, as pwd would print it, and realDir is where that leads.
	shownDir, realDir string
	deadline          time.Time
	// lists holds the list markers of the script that is being evaluated.
	lists *word.Lists

	parts []core.EvaluatedPart
	// deciding is the finding that gives the verdict, of those added so far.
	deciding finding
}

// evaluate is Evaluate without the recovery from a panic, which would hide a fault from the tests.
func (p *Policy) evaluate(action core.Action) core.Evaluation {
	e := evaluator{Policy: p, action: action, shownDir: p.dir, realDir: p.anchors.Dir}
	e.deadline = time.Now().Add(timeLimit)
	if action.Dir != "" && action.Dir != p.dir {
		e.shownDir, e.realDir = disk.Abs(p.dir, action.Dir), disk.Resolve(p.anchors.Dir, action.Dir).Real
	}
	if action.Connection != nil {
		return e.evaluateConnection(*action.Connection)
	}
	scope := e.grantScope()
	var allowed allowance
	switch {
	case action.Listed != "":
		allowed.level = levelRunList
	case slices.ContainsFunc(p.exactGrants, func(saved core.GrantScope) bool { return e.grantMatches(saved, scope) }):
		allowed.level = levelGranted
	}
	if action.Listed == core.ListedAsk {
		e.add(newFinding(core.Ask, action.Command, core.Say("policy.ask_step")))
		// The owner wrote this command, so unknown values in it do not matter. It gets only the level of a grant, so
		// that the request still says if the command is serious.
		allowed.level = levelGranted
	}
	e.evaluateTool(allowed)

	evaluation := core.Evaluation{
		Verdict:  e.deciding.Verdict,
		Reason:   e.deciding.Reason,
		Parts:    e.parts,
		ReadOnly: e.deciding.readOnly,
		Advice:   e.deciding.advice,
	}
	if e.mayOfferGrant(scope) {
		evaluation.Grant = &scope
	}
	return evaluation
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
