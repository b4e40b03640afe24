package policy

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
)

// judgeOutside gives the verdict on running a command with the owner's rights. That is serious unless rules name all
// of it. No grant covers it, and neither does Local.
func (e *evaluator) judgeOutside() core.Evaluation {
	e.underLocal, e.leaving = false, true
	if e.copy.isLinked {
		// Outside, the owner's path leads to the owner's checkout.
		e.follow(nil)
	}
	e.granted.level = min(e.granted.level, levelGranted)
	e.judge()
	found := e.survey()
	named, other := found.namedParts(e.trace.Operations)
	isNamed := e.isOutsideScript() || len(found.wantsRights) > 0 && e.isNamedWhole() && e.isTop(e.realDir) ||
		len(named) > 0 && !other
	text := oneLine(e.action.Command)
	switch verdict := e.deciding.Verdict; {
	case verdict == core.Deny, verdict == core.Serious, verdict == core.Allow && isNamed:
	case len(named) > 0 && other && e.action.Route == "" && e.action.Listed == "":
		// The rule lets its own command out, and none of the work beside it.
		refusal := findingAbout(core.Deny, named[0], core.Say("policy.outside_mixed"))
		refusal.advice = "This was not run. `" + named[0] + "` is allowed to run outside the sandbox, but only by " +
			"itself. Nobody needs to be asked: run it as a command of its own, and the rest before or after."
		e.add(refusal)
	case e.deciding.isByAskRule():
		byRule := e.deciding
		byRule.Verdict = core.Serious
		e.add(byRule)
	default:
		e.add(findingAbout(core.Serious, text, core.Say("policy.outside")))
	}
	evaluation := e.evaluation()
	evaluation.ReadOnly, evaluation.Needs = false, core.Needs{Place: core.Outside}
	return evaluation
}

// isOutsideScript reports whether an Outside rule names the whole script.
func (e *evaluator) isOutsideScript() bool {
	return slices.ContainsFunc(e.allow.outside, func(c rule.Command) bool {
		return slices.ContainsFunc(e.scriptTexts(), c.IsExactly) && e.isExactIn(e.realDir, c)
	})
}

// namedParts gives the commands that a rule lets out. other says that the script does more than run those, change
// folder, and filter their output.
func (s *survey) namedParts(ops []shell.Operation) (named []string, other bool) {
	for _, op := range ops {
		if s.isLetOut(op) {
			named = append(named, op.Text)
			continue
		}
		inner, innerOther := s.namedParts(op.Children)
		named = append(named, inner...)
		other = other || innerOther || !isPlainRead(op) || isGit(op) || len(op.Files)+len(op.Searches) > 0
	}
	return named, other
}

// isLetOut reports whether an Outside rule names a command, or an exact Bash rule one that needs the owner's rights.
// Either holds only at the top of the job's folder.
func (s *survey) isLetOut(op shell.Operation) bool {
	if _, ok := s.findExactRule(s.allow.outside, op); ok {
		return true
	}
	_, isNamed := s.findExactRule(s.allow.commands, op)
	alone := survey{evaluator: s.evaluator}
	alone.visit(op, allowance{}, false)
	return isNamed && s.isTop(op.Dir) && len(alone.wantsRights) > 0
}
