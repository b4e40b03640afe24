package digest

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// targetLines is how many lines of text the main message tries to keep to.
const targetLines = 25

// lines gives each fact its line, as things stand now. The lines of the main message are numbered first.
func (p page) lines() []line {
	shown := chooseMain(p.report)
	lines := make([]line, len(shown))
	number := 0
	for _, inMain := range []bool{true, false} {
		for i, fact := range p.report.Facts {
			if shown[i] != inMain {
				continue
			}
			lines[i] = line{Fact: fact, position: i, hidden: !inMain}
			if fact.Change != nil && fact.Section == core.FixedSection {
				// A fix follows its change, whose own line has the buttons.
				p.updateChange(&lines[i])
			} else if fact.Run != 0 || fact.Request != "" || fact.Task != 0 || fact.Change != nil || fact.Pause ||
				len(fact.Together) > 0 {
				number++
				lines[i].number = number
				p.updateLine(&lines[i])
			}
		}
	}
	return lines
}

// layOut divides the facts between the main message and the details. A line that the main message cuts short, or
// whose buttons it has no room for, is in both.
func (p page) layOut() (main, details []line) {
	lines := p.lines()
	main = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.hidden })
	// One place is kept for the Details button.
	limitButtons(main, maxButtons-1)
	rest := main
	for _, whole := range lines {
		if whole.hidden {
			details = append(details, whole)
			continue
		}
		keptButtons := len(rest[0].buttons) == len(whole.buttons)
		rest = rest[1:]
		if keptButtons {
			whole.buttons = nil
		}
		if !keptButtons || p.block(whole, brief).Text() != p.block(whole, full).Text() {
			details = append(details, whole)
		}
	}
	return main, details
}

// chooseMain marks the facts that the main message shows: all that must be there, and then as many others as
// fit, the more important sections first.
func chooseMain(report core.Report) []bool {
	const headline, hiddenNote = 1, 1
	room := targetLines - headline
	if report.Prose != "" {
		room--
	}
	shown, all := fit(report, room)
	if !all {
		shown, _ = fit(report, room-hiddenNote)
	}
	return shown
}

// fit chooses facts for a number of lines, and reports whether all that could be shown were. The first fact of a
// section takes two lines, since it brings the heading.
func fit(report core.Report, room int) (shown []bool, all bool) {
	shown, all = make([]bool, len(report.Facts)), true
	begun := map[core.Section]bool{}
	linesFor := func(fact core.Fact) int {
		if begun[fact.Section] {
			return 1
		}
		return 2
	}
	show := func(i int) {
		room -= linesFor(report.Facts[i])
		shown[i], begun[report.Facts[i].Section] = true, true
	}
	for i, fact := range report.Facts {
		if fact.Weight == core.Always {
			show(i)
		}
	}
	for _, section := range []core.Section{
		core.WaitingSection, core.FailedSection, core.TicketsSection, core.CheckSection, core.FixedSection,
		core.ChangesSection, core.ScheduledSection, core.JudgedSection, core.JobsSection, core.OutsideSection,
		core.SquadsSection, core.HeldSection,
	} {
		for i, fact := range report.Facts {
			switch {
			case fact.Section != section || fact.Weight != core.IfRoom:
			case linesFor(fact) <= room:
				show(i)
			default:
				all = false
			}
		}
	}
	return shown, all
}

// hiddenCounts is the note that says how many lines of each section the main message had no room for.
func (p page) hiddenCounts(details []line) string {
	left := slices.DeleteFunc(slices.Clone(details), func(l line) bool {
		return !l.hidden || l.Weight == core.DetailOnly
	})
	var counts []string
	for _, section := range groupBy(left, func(l line) core.Section { return l.Section }) {
		counts = append(counts, p.title(section[0].Section)+" ("+p.Number(int64(len(section)))+")")
	}
	if len(counts) == 0 {
		return ""
	}
	return p.Say(core.Say("report.folded").With("Sections", strings.Join(counts, ", ")))
}
