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
	// Conditions has the names of those Troubles that are conditions, whose words may have changed since the journal
	// got them.
	Conditions []string
	// RunsCommands reports whether an agent profile runs shell commands, as Config.RunsCommands does. The
	// summary of such a run is a program's output, and not Markdown.
	RunsCommands func(agent string) bool
	// TakesTickets reports whether a job exists and can take up a ticket.
	TakesTickets func(job string) bool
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
// number of runs, so give it a snapshot and not the store's writer. It holds the records of one squad at a time.
func Build(tx *core.Tx, input Input) Draft {
	previous, _ := core.First(tx.Reports().Newest())
	previous.Facts, previous.Timeline = nil, core.Timeline{}
	b := newBuilder(tx, input, previous)
	b.countRecords()

	b.addOpenRequests()
	b.addDecisions(previous)
	b.addPause()
	b.addTroubles()
	b.addChanges()
	b.addRuns()
	b.addRunTroubles()
	b.addLeftovers()
	b.addCheckoutWarnings()
	b.addExpiredRequests()
	b.addNotes()
	b.addOtherFailures()
	b.addTickets()
	b.addDenials()
	b.addJudged()
	b.addCrossings()
	b.addSquads()
	b.dropRepeatedLinks()
	b.addHeldNotices()
	b.addCost()
	b.addDamagedRecords()
	return Draft{Report: b.finish(), previous: latestReportID(tx), uncounted: b.uncounted}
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
		core.WaitingSection, core.FailedSection, core.SkippedSection, core.TicketsSection, core.FixedSection,
		core.ChangesSection, core.JobsSection, core.CheckSection, core.JudgedSection, core.OutsideSection,
		core.SquadsSection, core.ScheduledSection, core.HeldSection, core.CostSection,
	}
}

func sortBySection(facts []core.Fact) {
	order := sectionsInOrder()
	slices.SortStableFunc(facts, func(a, b core.Fact) int {
		return cmp.Compare(slices.Index(order, a.Section), slices.Index(order, b.Section))
	})
}

func diaryText(report core.Report) core.Phrase {
	return core.Say("report.diary").
		WithPhrase("Runs", core.Say("report.runs").Counting(report.Runs)).
		WithPhrase("Squads", core.Say("report.squads").Counting(report.Squads)).
		WithPhrase("Waiting", core.Say("report.waiting").Counting(report.Totals.Waiting)).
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
