package digest

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// headline says whether anything is broken, and whether anything needs the owner.
func (p page) headline() string {
	icon, news := p.news()
	parts := make([]string, len(news))
	for i, phrase := range news {
		parts[i] = p.Say(phrase)
	}
	line := core.Say("report.headline").With("Date", p.Date(p.report.At)).With("News", strings.Join(parts, ", "))
	return icon + " " + p.Say(line)
}

// news names only what is most pressing, so that the headline stays short.
func (p page) news() (icon string, news []core.Phrase) {
	const red, yellow, green = "🔴", "🟡", "🟢"
	if IsEmpty(p.report) {
		quiet := core.Say("report.quiet")
		if !p.report.Cost.IsZero() {
			quiet = withNames(quiet, p.Cost(p.report.Cost))
		}
		return green, []core.Phrase{quiet}
	}
	totals := totalsOf(p.report)
	pressing := append(counted(core.Say("report.skipped"), totals.Skipped),
		counted(core.Say("report.waiting"), totals.Waiting)...)
	lesser := counted(core.Say("report.to_check"), totals.ToCheck)
	if totals.Unfinished > 0 {
		jobs := withNames(core.Say("report.unfinished").Counting(totals.Unfinished), someOf(totals.UnfinishedJobs))
		lesser = append([]core.Phrase{jobs}, lesser...)
	}
	news = []core.Phrase{core.Say("report.nothing_broken")}
	switch {
	case totals.Problems > 0:
		var jobs []string
		for _, fact := range factsIn(p.report, core.FailedSection) {
			jobs = append(jobs, fact.Job)
		}
		news[0] = withNames(core.Say("report.problems").Counting(totals.Problems), someOf(jobs))
		return red, append(news, pressing...)
	case len(pressing) > 0:
		return yellow, append(news, pressing...)
	case len(lesser) > 0:
		return yellow, append(news, lesser...)
	}
	news = append(news, counted(core.Say("report.runs"), p.report.Runs)...)
	return green, append(news, counted(core.Say("report.running"), totals.Running)...)
}

// counted is a phrase with its count, or nothing when that is zero.
func counted(phrase core.Phrase, count int) []core.Phrase {
	if count == 0 {
		return nil
	}
	return []core.Phrase{phrase.Counting(count)}
}

// totalsOf counts the lines of a report that was stored without its totals.
func totalsOf(report core.Report) core.Totals {
	if report.Totals != nil {
		return *report.Totals
	}
	return core.Totals{
		Problems: len(factsIn(report, core.FailedSection)),
		Skipped:  len(factsIn(report, core.SkippedSection)),
		Waiting:  len(factsIn(report, core.WaitingSection)),
	}
}
