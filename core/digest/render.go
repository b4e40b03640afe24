package digest

import (
	"time"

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
	return withPicture(message, report.Timeline, locales.For(preferences), zoneOf(preferences))
}

// withPicture adds the picture to a message, or else a line that says why there is none.
func withPicture(
	message core.Message, timeline core.Timeline, printer locales.Printer, zone *time.Location,
) core.Message {
	data, err := picture.Draw(timeline, printer, zone)
	if err != nil {
		missing := printer.Say(core.Say("report.no_picture").With("Error", err.Error()))
		message.Blocks = append(message.Blocks, core.Block{}, core.LineOf(core.Span{Text: missing, Style: core.Italic}))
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
	// numbers has the number of each expired request's line, once that has been laid out.
	numbers map[core.RequestID]int
}

func newPage(tx *core.Tx, report core.Report, preferences core.Preferences) page {
	return page{Printer: locales.For(preferences), tx: tx, report: report, numbers: map[core.RequestID]int{}}
}

func (p page) sections(lines []line, limit limits) (blocks []core.Block) {
	for _, section := range groupBy(lines, func(l line) core.Section { return l.Section }) {
		blocks = append(blocks, core.Block{}, core.TextBlock(core.Heading, p.title(section[0].Section)))
		for _, l := range section {
			block := p.block(l, limit)
			block.HasButtons = len(l.buttons) > 0
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (p page) title(section core.Section) string {
	return p.Say(core.Say("report.section_" + string(section)))
}
