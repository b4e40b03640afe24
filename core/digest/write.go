// Package digest turns a range of the journal into the morning report. Write decides what there is
// to say and stores it as facts; Draw lays the facts out, in any language, with today's buttons.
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
}

// Write stores the report on all that happened since the last one, with its line of the diary, and
// counts a night for each decision in it.
func Write(tx *core.Tx, input Input) core.Report {
	previous, _ := core.First(tx.Reports().Newest())
	n := readNight(tx, input, previous)

	n.tellOpenRequests()
	n.tellDecisions(previous)
	n.tellPause()
	n.tellTroubles()
	n.tellRuns()
	n.tellLooseEnds()
	n.tellExpiredRequests()
	n.tellNotes()
	n.tellTickets()
	n.tellDenials()
	n.tellSquads()
	n.tellFollowUps()
	n.placeLinks()
	n.tellHeld()
	n.tellCost()

	report := n.report
	report.Facts = arranged(report.Facts)
	report.Timeline = n.timeline()
	report = tx.AddReport(report)
	tx.Diary().Put(core.DiaryLine{Report: report.ID, At: report.At, Text: diaryText(report)})
	return report
}

// IsEmpty reports whether a night had nothing in it. The price of the last report's prose is nothing.
func IsEmpty(report core.Report) bool {
	return !slices.ContainsFunc(report.Facts, func(fact core.Fact) bool { return fact.Section != core.CostSection })
}

func sectionsInOrder() []core.Section {
	return []core.Section{
		core.WaitingSection, core.FailedSection, core.SkippedSection, core.FixedSection, core.JobsSection,
		core.CheckSection, core.SquadsSection, core.ScheduledSection, core.HeldSection, core.CostSection,
	}
}

// arranged sorts facts by section. Far beyond what anyone reads, it keeps the report small enough
// to store, and says how much it left out.
func arranged(facts []core.Fact) []core.Fact {
	const mostBytes = 4 << 20
	order := sectionsInOrder()
	slices.SortStableFunc(facts, func(a, b core.Fact) int {
		return cmp.Compare(slices.Index(order, a.Section), slices.Index(order, b.Section))
	})
	room, all := mostBytes, len(facts)
	facts = slices.DeleteFunc(facts, func(fact core.Fact) bool {
		room -= sizeOf(fact)
		isTotal := fact.Section == core.CostSection && fact.Weight == core.Always
		return room < 0 && !isTotal
	})
	if left := all - len(facts); left > 0 {
		facts = slices.Insert(facts, 0, core.Fact{
			Section: facts[0].Section, Weight: core.Always, Lead: core.Say("report.too_much").Counting(left),
		})
	}
	return facts
}

// sizeOf is roughly the bytes that a fact takes in the store.
func sizeOf(fact core.Fact) int {
	const perPart = 200
	size := perPart*(1+len(fact.Remarks)+2*len(fact.Commits)) + len(fact.Words) + len(fact.Action)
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
