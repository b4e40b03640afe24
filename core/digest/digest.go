// Package digest turns a range of the journal into the morning report. Build decides what there is to say, as
// facts in no language, and Draft.Commit stores them. Render lays a stored report out in the owner's language,
// with the buttons that still apply.
package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Input is what a report needs besides the store.
type Input struct {
	Now         time.Time
	Preferences core.Preferences
	Backlog     core.Backlog
	// Troubles are what is wrong right now, such as a full disk or an unreachable chat.
	Troubles []core.Phrase
	// RunsCommands reports whether an agent profile runs shell commands, as Config.RunsCommands does. The
	// summary of such a run is a program's output, and not Markdown.
	RunsCommands func(agent string) bool
}

// Draft is a report that has been built and not yet stored.
type Draft struct {
	// Report has no ID yet.
	Report core.Report
	// previous is the report that the draft follows on from.
	previous core.ReportID
	// uncounted are the decisions in the report that have not yet had a night counted today.
	uncounted []core.TaskID
}

// Build makes the report on all that has happened since the last one. It only reads, and its time grows with the
// number of runs, so give it a snapshot and not the store's writer.
func Build(tx *core.Tx, input Input) Draft {
	previous, _ := core.First(tx.Reports().Newest())
	b := newBuilder(tx, input, previous)

	b.addOpenRequests()
	b.addDecisions(previous)
	b.addPause()
	b.addTroubles()
	b.addRuns()
	b.addUnpushedWork()
	b.addExpiredRequests()
	b.addNotes()
	b.addTickets()
	b.addDenials()
	b.addSquads()
	b.addFollowUps()
	b.dropRepeatedLinks()
	b.addHeldNotices()
	b.addCost()

	report := b.report
	report.Facts = sortAndTrim(report.Facts)
	report.Timeline = b.timeline()
	return Draft{Report: report, previous: latestReportID(tx), uncounted: b.uncounted}
}

// Commit stores the report and its line of the diary, and counts a night for each decision in it. Whatever has
// happened since Build lies beyond the report's ranges, and so goes into the next report.
//
// If another report has been stored since Build, the two would cover the same events. Commit then changes nothing
// and returns false, and the caller must build again.
func (d Draft) Commit(tx *core.Tx) (core.Report, bool) {
	if latestReportID(tx) != d.previous {
		return core.Report{}, false
	}
	for _, id := range d.uncounted {
		// The task is read again, since the owner may have answered it after Build.
		if task, found := tx.Tasks().Get(id); found {
			task.Nights++
			tx.Tasks().Put(task)
		}
	}
	report := tx.AddReport(d.Report)
	tx.Diary().Put(core.DiaryLine{Report: report.ID, At: report.At, Text: diaryText(report)})
	return report, true
}

// latestReportID reads the diary, whose lines are small, where a report can take megabytes to decode.
func latestReportID(tx *core.Tx) core.ReportID {
	line, _ := core.First(tx.Diary().Newest())
	return line.Report
}

// IsEmpty reports whether a report has nothing to say. A cost alone does not count, since it is that of the last
// report's prose.
func IsEmpty(report core.Report) bool {
	return !slices.ContainsFunc(report.Facts, func(fact core.Fact) bool { return fact.Section != core.CostSection })
}

func sectionsInOrder() []core.Section {
	return []core.Section{
		core.WaitingSection, core.FailedSection, core.SkippedSection, core.FixedSection, core.JobsSection,
		core.CheckSection, core.SquadsSection, core.ScheduledSection, core.HeldSection, core.CostSection,
	}
}

// sortAndTrim sorts facts by section. If there are too many to store, which is far more than anyone reads, it
// drops the last and adds a line that says how many.
func sortAndTrim(facts []core.Fact) []core.Fact {
	const maxBytes = 4 << 20
	order := sectionsInOrder()
	slices.SortStableFunc(facts, func(a, b core.Fact) int {
		return cmp.Compare(slices.Index(order, a.Section), slices.Index(order, b.Section))
	})
	room, all := maxBytes, len(facts)
	facts = slices.DeleteFunc(facts, func(fact core.Fact) bool {
		room -= sizeOf(fact)
		isTotal := fact.Section == core.CostSection && fact.Weight == core.Always
		return room < 0 && !isTotal
	})
	if left := all - len(facts); left > 0 {
		facts = slices.Insert(facts, 0, core.Fact{
			Section: facts[0].Section, Weight: core.Always, Statement: core.Say("report.too_much").Counting(left),
		})
	}
	return facts
}

// sizeOf is roughly the bytes that a fact takes in the store.
func sizeOf(fact core.Fact) int {
	const perPart = 200
	size := perPart*(1+len(fact.Remarks)+2*len(fact.Commits)) + len(fact.Quote) + len(fact.Action)
	for _, link := range fact.Links {
		size += len(link)
	}
	return size
}

func diaryText(report core.Report) core.Phrase {
	return core.Say("report.diary").
		WithPhrase("Runs", core.Say("report.runs").Counting(report.Runs)).
		WithPhrase("Squads", core.Say("report.squads").Counting(report.Squads)).
		WithPhrase("Waiting", core.Say("report.waiting").Counting(len(factsIn(report, core.WaitingSection)))).
		WithPhrase("Cost", costPhrase(report.Cost))
}

func factsIn(report core.Report, section core.Section) (facts []core.Fact) {
	for _, fact := range report.Facts {
		if fact.Section == section && fact.Weight != core.DetailOnly {
			facts = append(facts, fact)
		}
	}
	return facts
}
