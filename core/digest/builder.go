package digest

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// builder makes one report. Its count methods take records one at a time, and keep only numbers and a bounded amount
// of text. Its add methods then turn what was counted into facts, and read again the few records that those quote.
type builder struct {
	Input
	tx     *core.Tx
	report core.Report
	totals core.Totals
	scope  scope

	problems  problems
	runs      runTallies
	notes     noteTallies
	leftovers leftoverTally
	squads    squadTallies
	requests  requestTallies
	events    eventTallies
	timeline  timeline
	// briefed has, by folded name, the latest run of each job that took its tickets and has ended.
	briefed map[string]core.RunID

	// used has the bytes that each section's facts take, and omitted counts the lines that found no room.
	used    map[core.Section]int
	omitted int
	// uncounted becomes Draft.uncounted.
	uncounted []core.TaskID
}

func newBuilder(tx *core.Tx, input Input, previous core.Report) *builder {
	return &builder{
		Input: input, tx: tx,
		report: core.Report{
			At: input.Now, Since: previous.At,
			LastEvent: previous.LastEvent, LastCharge: previous.LastCharge, LastTask: previous.LastTask,
			LastComment: previous.LastComment,
		},
		problems: newProblems(), runs: newRunTallies(), timeline: newTimeline(input.Now),
		leftovers: leftoverTally{byJob: map[string]*leftovers{}},
		squads:    squadTallies{answered: map[string]int{}},
		used:      map[core.Section]int{},
		briefed:   map[string]core.RunID{},
	}
}

// countRecords goes through all that the report is about.
func (b *builder) countRecords() {
	b.findScope()
	b.timeline.chooseRows()
	for squad := range b.squadsInScope() {
		b.countSquad(squad)
		b.countProblems(squad)
		b.countLeftovers(squad)
		for _, chain := range squad.chains {
			b.countChain(squad, chain)
			b.countNotes(squad, chain)
			for _, run := range chain.runs {
				b.countRunTroubles(run)
				b.countCheckoutWarnings(run)
				b.timeline.add(run)
				b.countBriefed(run)
			}
		}
	}
	for id := range b.scope.events.ascending() {
		event, _ := b.tx.Journal().Get(id)
		b.countEvent(event)
	}
}

// roomOf is the bytes that a section's facts may take in the store, which is far more than anyone reads. Each section
// has its own, so that none can crowd out another.
func roomOf(section core.Section) int {
	switch section {
	case core.FailedSection:
		return 1024 << 10
	case core.JobsSection:
		return 512 << 10
	case core.WaitingSection:
		return 256 << 10
	default:
		return 96 << 10
	}
}

// add puts a fact in the report or, if its section is full, counts it as omitted.
func (b *builder) add(fact core.Fact) {
	if b.addIfRoom(fact) {
		return
	}
	b.omitted++
	if fact.Weight != core.DetailOnly {
		b.countLines(fact.Section, 1)
	}
}

// addIfRoom reports whether the fact's section had room for it. Once a quarter of the room is used, quotes are cut
// short so that more lines fit. A task's is not, since the owner acts on it from its line.
func (b *builder) addIfRoom(fact core.Fact) bool {
	used, room := b.used[fact.Section], roomOf(fact.Section)
	if used >= room {
		return false
	}
	if used > room/4 && fact.Task == 0 {
		fact.Quote = literal.Excerpt(fact.Quote, briefLength)
	}
	b.addAlways(fact)
	return true
}

// addAlways is for the few facts that are in the report however full it is.
func (b *builder) addAlways(fact core.Fact) {
	// A fact that does not encode fails the transaction that stores the report.
	encoded, _ := json.Marshal(fact)
	b.used[fact.Section] += len(encoded)
	b.report.Facts = append(b.report.Facts, fact)
	if fact.Weight != core.DetailOnly {
		b.countLines(fact.Section, 1)
	}
}

// omit counts lines for which a tally had no room.
func (b *builder) omit(section core.Section, lines counter) {
	b.omitted += lines.count
	b.countLines(section, lines.count)
}

// countLines keeps the totals that are numbers of lines.
func (b *builder) countLines(section core.Section, lines int) {
	switch section {
	case core.WaitingSection:
		b.totals.Waiting += lines
	case core.CheckSection:
		b.totals.ToCheck += lines
	}
}

// finish sorts the facts by section, says how many were omitted, and gives the report.
func (b *builder) finish() core.Report {
	report, totals := b.report, b.totals
	sortBySection(report.Facts)
	if b.omitted > 0 {
		report.Facts = slices.Insert(report.Facts, 0, core.Fact{
			Section: report.Facts[0].Section, Weight: core.Always,
			Statement: core.Say("report.too_much").Counting(b.omitted),
		})
	}
	totals.Problems = b.problems.count()
	report.Totals, report.Timeline = &totals, b.timeline.finish(b.Preferences.Quiet)
	return report
}

// dropRepeatedLinks removes from the runs' lines the links that other lines have, since an agent's last message
// often repeats its notes. Every line that still has a link is then kept in the main message, except a
// change's, since there can be many.
func (b *builder) dropRepeatedLinks() {
	isRunLine := func(fact core.Fact) bool { return fact.Section == core.JobsSection }
	elsewhere := map[string]bool{}
	for _, fact := range b.report.Facts {
		if isRunLine(fact) {
			continue
		}
		for _, link := range fact.Links {
			elsewhere[link] = true
		}
		if len(fact.Commits) == 1 && fact.Weight == core.Always {
			elsewhere[fact.Commits[0].URL] = true
		}
	}
	for i := range b.report.Facts {
		fact := &b.report.Facts[i]
		if isRunLine(*fact) {
			fact.Links = slices.DeleteFunc(fact.Links, func(link string) bool { return elsewhere[link] })
		}
		if len(fact.Links) > 0 && (fact.Change == nil || fact.Section == core.FixedSection) {
			fact.Weight = core.Always
		}
	}
}

// factAbout begins a line with a run's job, and its name in a team or a squad.
func factAbout(run core.Run, section core.Section) core.Fact {
	fact := core.Fact{Section: section, Job: run.Job}
	if run.Name != run.Job {
		fact.Member = literal.Excerpt(run.Name, nameLength)
	}
	return fact
}

// factAboutRun is factAbout for a run that may have expired.
func (b *builder) factAboutRun(id core.RunID, job string, section core.Section) core.Fact {
	run, _ := b.tx.Runs().Get(id)
	run.Job = cmp.Or(run.Job, job)
	return factAbout(run, section)
}

// times is the remark for something that happened more than once.
func times(count int) []core.Phrase {
	if count < 2 {
		return nil
	}
	return []core.Phrase{core.Say("report.times").Counting(count)}
}
