package runner

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const hiddenLine = "[not shown: this file may not be read]\n"

// redacted is an action as a request carries it. Secrets are masked, and its diff does not quote a file that
// the run may not read. Nothing else is left out. It has the owner's paths in place of a private copy's.
func (r *run) redacted(action core.Action) core.Action {
	read := core.Action{Tool: core.ToolRead, Dir: action.Dir, Paths: action.Paths}
	if action.Diff != "" && r.evaluator.evaluate(read).Verdict != core.Allow {
		action.Diff = withoutOldLines(action.Diff)
	}
	return masked(r.secrets, asOriginal(r.evaluator.place, action))
}

// withoutOldLines keeps the shape of a unified diff, and the text only of what it adds.
func withoutOldLines(diff string) string {
	lines := slices.Collect(strings.Lines(diff))
	for i, line := range lines {
		namesFile := strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ")
		switch {
		case namesFile || line[0] == '+':
		case strings.HasPrefix(line, "@@"):
			ranges, _, _ := strings.Cut(strings.TrimSpace(line[2:]), "@@")
			lines[i] = "@@ " + strings.TrimSpace(ranges) + " @@\n"
		case line[0] == '-':
			lines[i] = "-" + hiddenLine
		default:
			lines[i] = " " + hiddenLine
		}
	}
	return strings.Join(lines, "")
}
