package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// lineAim is how many lines of text a report tries to keep to.
const lineAim = 25

// Draw is the report with its picture. The facts are those of its morning; the buttons, and the
// word on what has been settled since, are those of now.
func Draw(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	return DrawText(tx, report, preferences)
}

// DrawText is Draw without the picture.
func DrawText(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	p := newPage(tx, report, preferences)
	message := core.Message{Blocks: []core.Block{core.TextBlock(core.Heading, p.headline())}}
	if IsEmpty(report) {
		return message
	}
	if prose := plainWords(report.Prose); prose != "" {
		message.Blocks = append(message.Blocks, core.TextBlock(core.Quote, prose))
	}
	front, back := p.divide()
	message.Blocks = append(message.Blocks, p.sections(front, brief)...)
	if folded := p.folded(back); folded != "" {
		message.Blocks = append(message.Blocks, core.Block{}, core.LineOf(core.Span{Text: folded, Style: core.Italic}))
	}
	var details []core.Button
	if len(back) > 0 {
		details = append(details, p.detailsButton())
	}
	message.Buttons = rowsOf(front, details...)
	return message
}

// DrawDetails has what the report left out or cut short, and the buttons that it had no room for.
func DrawDetails(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	p := newPage(tx, report, preferences)
	_, back := p.divide()
	if len(back) == 0 || IsEmpty(report) {
		return DrawText(tx, report, preferences)
	}
	title := core.TextBlock(core.Heading, p.Say(core.Say("report.details").With("Date", p.Date(report.At))))
	keepButtons(back, mostButtons)
	return core.Message{Blocks: append([]core.Block{title}, p.sections(back, full)...), Buttons: rowsOf(back)}
}

// page draws one report in one language.
type page struct {
	locales.Printer
	tx     *core.Tx
	report core.Report
}

func newPage(tx *core.Tx, report core.Report, preferences core.Preferences) page {
	return page{Printer: locales.For(preferences), tx: tx, report: report}
}

// headline says whether anything is broken.
func (p page) headline() string {
	line := core.Say("report.headline").With("Date", p.Date(p.report.At))
	if IsEmpty(p.report) {
		quiet := p.Say(core.Say("report.quiet"))
		if !p.report.Cost.IsZero() {
			quiet = p.Say(named(core.Say("report.quiet"), p.Cost(p.report.Cost)))
		}
		return "🟢 " + p.Say(line.With("News", quiet))
	}
	light, news := "🟢", []core.Phrase{core.Say("report.nothing_broken")}
	if skipped := len(factsIn(p.report, core.SkippedSection)); skipped > 0 {
		light, news = "🟡", append(news, core.Say("report.skipped").Counting(skipped))
	}
	if waiting := len(factsIn(p.report, core.WaitingSection)); waiting > 0 {
		light, news = "🟡", append(news, core.Say("report.waiting").Counting(waiting))
	}
	if failed := factsIn(p.report, core.FailedSection); len(failed) > 0 {
		names := make([]string, len(failed))
		for i, fact := range failed {
			names[i] = cmp.Or(fact.Job, "Veglia")
		}
		light, news[0] = "🔴", named(core.Say("report.problems").Counting(len(failed)), someOf(distinct(names)))
	}
	if light == "🟢" && p.report.Runs > 0 {
		news = append(news, core.Say("report.runs").Counting(p.report.Runs))
	}
	parts := make([]string, len(news))
	for i, phrase := range news {
		parts[i] = p.Say(phrase)
	}
	return light + " " + p.Say(line.With("News", strings.Join(parts, ", ")))
}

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
	shown := make([]bool, len(report.Facts))
	begun := map[core.Section]bool{}
	const headlineAndPointer = 2
	room := lineAim - headlineAndPointer
	if report.Prose != "" {
		room--
	}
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
			if fact.Section == section && fact.Weight == core.IfRoom && price(fact) <= room {
				show(i)
			}
		}
	}
	return shown
}

func (p page) sections(lines []line, depth depth) (blocks []core.Block) {
	for _, section := range groupBy(lines, func(l line) core.Section { return l.Section }) {
		blocks = append(blocks, core.Block{}, core.TextBlock(core.Heading, p.title(section[0].Section)))
		for _, l := range section {
			blocks = append(blocks, p.block(l, depth))
		}
	}
	return blocks
}

func (p page) title(section core.Section) string {
	return p.Say(core.Say("report.section_" + string(section)))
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
