package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// runTrouble is one thing that some runs lacked or lost.
type runTrouble struct {
	// latest is the last run that had it, at position in its Troubles.
	latest   core.RunID
	position int
	count    int
	// jobs are the first few that had it.
	jobs []string
}

// numberedFile matches the number in a path such as that of a run's log.
var numberedFile = core.LazyRegexp(`[/\\]\d+`)

// countRunTroubles gives one line to each trouble, however many runs had it. It is a problem of its own unless the
// run's squad is one already.
func (b *builder) countRunTroubles(run core.Run) {
	for position, trouble := range run.Troubles {
		trouble = trouble.MapText(func(text string) string { return numberedFile().ReplaceAllString(text, "/") })
		if !b.problems.runs.has(run.ID) {
			b.problems.causes.add(causeOf(trouble))
		}
		line := b.runs.troubles.line(run.Job, keyOf(trouble.Cause()))
		if line == nil {
			continue
		}
		line.latest, line.position, line.jobs = run.ID, position, withName(line.jobs, run.Job)
		line.count++
	}
}

func (b *builder) addRunTroubles() {
	for _, line := range b.runs.troubles.lines {
		run, _ := b.tx.Runs().Get(line.latest)
		fact := core.Fact{
			Section: core.FailedSection, Weight: core.Always, Job: run.Job,
			Statement: run.Troubles[line.position], Foreign: true, Remarks: times(line.count),
		}
		if len(line.jobs) > 1 {
			runs := core.Say("report.runs").Counting(line.count)
			fact.Job, fact.Remarks = "", []core.Phrase{withNames(runs, someOf(line.jobs))}
		}
		b.add(fact)
	}
	b.omit(core.FailedSection, b.runs.troubles.omitted)
}

// withName adds a name to a list, as far as someOf needs it.
func withName(names []string, name string) []string {
	if len(names) > fewNames || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
