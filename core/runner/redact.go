package runner

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const hiddenLine = "[not shown: this file may not be read]"

// redacted is an action as a request carries it. Secrets are masked, and its diff does not quote a file that
// the run may not read. Nothing else is left out. It has the owner's paths in place of a private copy's.
func (r *run) redacted(action core.Action) core.Action {
	read := core.Action{Tool: core.ToolRead, Dir: action.Dir, Paths: action.Paths}
	if action.Diff != "" && r.evaluator.evaluate(read).Verdict != core.Allow {
		action.Diff = literal.WithoutOldLines(action.Diff, hiddenLine)
	}
	return masked(r.secrets, asOriginal(r.evaluator.place, action))
}
