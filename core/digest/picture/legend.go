package picture

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

const (
	legendLine = 50
	swatch     = 44
)

// legend explains what the picture has in it, and no more.
type legend struct {
	entries []legendEntry
	bottom  float32
}

// legendEntry is one entry of the legend, with at as the left end of its middle line.
type legendEntry struct {
	label string
	draw  func(canvas, box)
	at    point
}

func (c *chart) layOutLegend() legend {
	entries := c.entries()
	at := point{margin, c.bottom + margin/2 + legendLine/2}
	for i := range entries {
		length := swatch + margin/2 + c.pen.measure(entries[i].label)
		if at.x > margin && at.x+length > width-margin {
			at = point{margin, at.y + legendLine}
		}
		entries[i].at = at
		at.x += length + 1.5*margin
	}
	return legend{entries: entries, bottom: at.y + legendLine/2}
}

func (c *chart) entries() (entries []legendEntry) {
	add := func(phrase core.Phrase, draw func(canvas, box)) {
		entries = append(entries, legendEntry{label: c.printer.Say(phrase), draw: draw})
	}
	for _, style := range statusStyles() {
		has := func(bar core.Bar) bool { return slices.Contains(style.statuses, bar.Status) }
		if slices.ContainsFunc(c.Rows, func(row core.Row) bool { return slices.ContainsFunc(row.Bars, has) }) {
			add(core.Say("report.picture_"+style.name), func(on canvas, at box) {
				if style.mark == nil {
					style.drawBar(on, at)
				}
				at.right -= swatch / 2
				style.drawMark(on, at)
			})
		}
	}
	if slices.ContainsFunc(c.Rows, func(row core.Row) bool { return len(row.Waits) > 0 }) {
		add(core.Say("report.picture_waiting"), drawWait)
	}
	if len(c.quietPeriods()) > 0 {
		add(core.Say("report.picture_quiet"), drawQuiet)
	}
	if c.More > 0 {
		add(core.Say("report.picture_more").Counting(c.More), func(canvas, box) {})
	}
	return entries
}

func (c *chart) drawLegend(legend legend) {
	const half = 13
	for _, entry := range legend.entries {
		entry.draw(c.canvas, box{entry.at.x, entry.at.y - half, entry.at.x + swatch, entry.at.y + half})
		c.pen.write(c.canvas, entry.label, entry.at.x+swatch+margin/2, entry.at.y, faintColour)
	}
}
