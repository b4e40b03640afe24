package digest

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// lineAim is how many lines of text a report tries to keep to.
const lineAim = 25

// divide gives the lines of the report and those of its details. A line that the report cuts short,
// or whose buttons it has no room for, is in both.
func (p page) divide() (front, back []line) {
	shown := choose(p.report)
	lines := make([]line, len(shown))
	number := 0
	for _, inFront := range []bool{true, false} {
		for i, fact := range p.report.Facts {
			if shown[i] != inFront {
				continue
			}
			lines[i] = line{Fact: fact, folded: !inFront}
			if fact.Run != 0 || fact.Request != "" || fact.Task != 0 || fact.Pause {
				number++
				lines[i].number = number
				p.bringUpToDate(&lines[i])
			}
		}
	}
	front = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.folded })
	keepButtons(front, mostButtons-1)
	rest := front
	for _, whole := range lines {
		if whole.folded {
			back = append(back, whole)
			continue
		}
		keptButtons := len(rest[0].buttons) == len(whole.buttons)
		if rest = rest[1:]; keptButtons {
			whole.buttons = nil
		}
		if !keptButtons || p.block(whole, brief).Text() != p.block(whole, full).Text() {
			back = append(back, whole)
		}
	}
	return front, back
}

// choose marks the facts that the report itself shows: all that it must, and then as many others
// as fit, the more pressing sections first.
func choose(report core.Report) []bool {
	const headline, pointer = 1, 1
	room := lineAim - headline
	if report.Prose != "" {
		room--
	}
	shown, all := fit(report, room)
	if !all {
		shown, _ = fit(report, room-pointer)
	}
	return shown
}

func fit(report core.Report, room int) (shown []bool, all bool) {
	shown, all = make([]bool, len(report.Facts)), true
	begun := map[core.Section]bool{}
	price := func(fact core.Fact) int {
		if begun[fact.Section] {
			return 1
		}
		return 2
	}
	show := func(i int) {
		room -= price(report.Facts[i])
		shown[i], begun[report.Facts[i].Section] = true, true
	}
	for i, fact := range report.Facts {
		if fact.Weight == core.Always {
			show(i)
		}
	}
	for _, section := range []core.Section{
		core.CheckSection, core.FixedSection, core.ScheduledSection, core.JobsSection, core.SquadsSection, core.HeldSection,
	} {
		for i, fact := range report.Facts {
			switch {
			case fact.Section != section || fact.Weight != core.IfRoom:
			case price(fact) <= room:
				show(i)
			default:
				all = false
			}
		}
	}
	return shown, all
}

// folded says how many lines of which sections found no room.
func (p page) folded(back []line) string {
	left := slices.DeleteFunc(slices.Clone(back), func(l line) bool { return !l.folded || l.Weight == core.DetailOnly })
	var counts []string
	for _, section := range groupBy(left, func(l line) core.Section { return l.Section }) {
		counts = append(counts, p.title(section[0].Section)+" ("+p.Number(int64(len(section)))+")")
	}
	if len(counts) == 0 {
		return ""
	}
	return p.Say(core.Say("report.folded").With("Sections", strings.Join(counts, ", ")))
}
