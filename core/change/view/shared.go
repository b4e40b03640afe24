package view

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// SharedCheckout says what a run with no private copy did to the owner's own work.
func SharedCheckout(facts core.GitFacts) (warnings []core.Phrase) {
	const named, pathLength = 3, 40
	if facts.TakenCount > 0 {
		var names []string
		for _, path := range facts.Taken[:min(len(facts.Taken), named)] {
			names = append(names, Path(path, pathLength))
		}
		if facts.TakenCount > len(names) {
			names = append(names, "…")
		}
		taken := core.Say("changes.shared_taken").Counting(facts.TakenCount)
		warnings = append(warnings, taken.With("Files", strings.Join(names, ", ")))
	}
	before, after := literal.Line(facts.LeftBranch, branchLength), literal.Line(facts.Branch, branchLength)
	switch {
	case before == "":
	case after == "":
		warnings = append(warnings, core.Say("changes.shared_detached").With("Before", before))
	default:
		warnings = append(warnings, core.Say("changes.shared_branch").With("Before", before).With("After", after))
	}
	return warnings
}
