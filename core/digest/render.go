package digest

import (
	"log/slog"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest/picture"
	"github.com/veglia-bot/veglia/locales"
)

// Render gives the report's message, with its picture. The facts are those that were stored. The buttons, and
// the notes on what has been settled since, follow the state that tx shows.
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

// RenderText is Render without the picture, which is slow to draw.
func RenderText(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	p := newPage(tx, report, preferences)
	message := core.Message{Blocks: []core.Block{core.TextBlock(core.Heading, p.headline())}}
	if IsEmpty(report) {
		return message
	}
	if prose := plainText(report.Prose); prose != "" {
		message.Blocks = append(message.Blocks, core.TextBlock(core.Quote, prose))
	}
	main, details := p.layOut()
	message.Blocks = append(message.Blocks, p.sections(main, brief)...)
	if hidden := p.hiddenCounts(details); hidden != "" {
		message.Blocks = append(message.Blocks, core.Block{}, core.LineOf(core.Span{Text: hidden, Style: core.Italic}))
	}
	var extra []core.Button
	if len(details) > 0 {
		extra = append(extra, p.detailsButton())
	}
	message.Buttons = rowsOf(main, extra...)
	return message
}

// RenderDetails gives what the main message left out or cut short, and the buttons that it had no room for.
func RenderDetails(tx *core.Tx, report core.Report, preferences core.Preferences) core.Message {
	p := newPage(tx, report, preferences)
	_, details := p.layOut()
	if len(details) == 0 || IsEmpty(report) {
		return RenderText(tx, report, preferences)
	}
	title := core.TextBlock(core.Heading, p.Say(core.Say("report.details").With("Date", p.Date(report.At))))
	limitButtons(details, maxButtons)
	blocks := append([]core.Block{title}, p.sections(details, full)...)
	return core.Message{Blocks: blocks, Buttons: rowsOf(details)}
}

// page renders one report in one language.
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
			quiet = p.Say(withNames(core.Say("report.quiet"), p.Cost(p.report.Cost)))
		}
		return "🟢 " + p.Say(line.With("News", quiet))
	}
	icon, summary := "🟢", []core.Phrase{core.Say("report.nothing_broken")}
	if skipped := len(factsIn(p.report, core.SkippedSection)); skipped > 0 {
		icon, summary = "🟡", append(summary, core.Say("report.skipped").Counting(skipped))
	}
	if waiting := len(factsIn(p.report, core.WaitingSection)); waiting > 0 {
		icon, summary = "🟡", append(summary, core.Say("report.waiting").Counting(waiting))
	}
	if failed := factsIn(p.report, core.FailedSection); len(failed) > 0 {
		jobs := make([]string, len(failed))
		for i, fact := range failed {
			jobs[i] = fact.Job
		}
		icon, summary[0] = "🔴", withNames(core.Say("report.problems").Counting(len(failed)), someOf(jobs))
	}
	if icon == "🟢" && p.report.Runs > 0 {
		summary = append(summary, core.Say("report.runs").Counting(p.report.Runs))
	}
	parts := make([]string, len(summary))
	for i, phrase := range summary {
		parts[i] = p.Say(phrase)
	}
	return icon + " " + p.Say(line.With("News", strings.Join(parts, ", ")))
}

func (p page) sections(lines []line, limit limits) (blocks []core.Block) {
	for _, section := range groupBy(lines, func(l line) core.Section { return l.Section }) {
		blocks = append(blocks, core.Block{}, core.TextBlock(core.Heading, p.title(section[0].Section)))
		for _, l := range section {
			blocks = append(blocks, p.block(l, limit))
		}
	}
	return blocks
}

func (p page) title(section core.Section) string {
	return p.Say(core.Say("report.section_" + string(section)))
}
