package digest

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// headline says whether anything is broken.
func (p page) headline() string {
	line := core.Say("report.headline").With("Date", p.Date(p.report.At))
	if IsEmpty(p.report) {
		quiet := p.Say(core.Say("report.quiet"))
		if !p.report.Cost.IsZero() {
			quiet = p.Say(withNames(core.Say("report.quiet"), p.Cost(p.report.Cost)))
		}
		return "🟢 " + p.Say(line.With("News", quiet))
	}
	icon, summary := "🟢", []core.Phrase{core.Say("report.nothing_broken")}
	if skipped := len(factsIn(p.report, core.SkippedSection)); skipped > 0 {
		icon, summary = "🟡", append(summary, core.Say("report.skipped").Counting(skipped))
	}
	if waiting := len(factsIn(p.report, core.WaitingSection)); waiting > 0 {
		icon, summary = "🟡", append(summary, core.Say("report.waiting").Counting(waiting))
	}
	if failed := factsIn(p.report, core.FailedSection); len(failed) > 0 {
		jobs := make([]string, len(failed))
		for i, fact := range failed {
			jobs[i] = fact.Job
		}
		icon, summary[0] = "🔴", withNames(core.Say("report.problems").Counting(len(failed)), someOf(jobs))
	}
	if icon == "🟢" && p.report.Runs > 0 {
		summary = append(summary, core.Say("report.runs").Counting(p.report.Runs))
	}
	parts := make([]string, len(summary))
	for i, phrase := range summary {
		parts[i] = p.Say(phrase)
	}
	return icon + " " + p.Say(line.With("News", strings.Join(parts, ", ")))
}
