package digest

import (
	"log/slog"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest/picture"
	"github.com/veglia-bot/veglia/locales"
)

// Render is the report with its picture. The facts are those of its morning; the buttons, and the
// word on what has been settled since, are those of now.
func Render(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	message := RenderText(tx, report, preferences)
	if len(report.Timeline.Rows) == 0 {
		return message
	}
	data, err := picture.Draw(report.Timeline, locales.For(preferences), zoneOf(preferences))
	if err != nil {
		slog.Error("the report goes without its picture", "error", err)
		return message
	}
	message.Files = []core.File{{Name: "night.png", Data: data}}
	return message
}

// RenderText is Draw without the picture.
func RenderText(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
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

// RenderDetails has what the report left out or cut short, and the buttons that it had no room for.
func RenderDetails(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	p := newPage(tx, report, preferences)
	_, back := p.divide()
	if len(back) == 0 || IsEmpty(report) {
		return RenderText(tx, report, preferences)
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
		jobs := make([]string, len(failed))
		for i, fact := range failed {
			jobs[i] = fact.Job
		}
		light, news[0] = "🔴", named(core.Say("report.problems").Counting(len(failed)), someOf(jobs))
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
