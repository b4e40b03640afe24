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
	keys   []key
	bottom float32
}

// key is one entry of the legend, with at as the left end of its middle line.
type key struct {
	words string
	draw  func(canvas, box)
	at    point
}

func (c *chart) layOutLegend() legend {
	keys := c.keys()
	at := point{margin, c.bottom + margin/2 + legendLine/2}
	for i := range keys {
		length := swatch + margin/2 + c.pen.measure(keys[i].words)
		if at.x > margin && at.x+length > width-margin {
			at = point{margin, at.y + legendLine}
		}
		keys[i].at = at
		at.x += length + 1.5*margin
	}
	return legend{keys: keys, bottom: at.y + legendLine/2}
}

func (c *chart) keys() (keys []key) {
	add := func(phrase core.Phrase, draw func(canvas, box)) {
		keys = append(keys, key{words: c.printer.Say(phrase), draw: draw})
	}
	for _, look := range looks() {
		has := func(bar core.Bar) bool { return slices.Contains(look.statuses, bar.Status) }
		if slices.ContainsFunc(c.Rows, func(row core.Row) bool { return slices.ContainsFunc(row.Bars, has) }) {
			add(core.Say("report.picture_"+look.name), func(on canvas, at box) {
				if look.mark == nil {
					look.drawBar(on, at)
				}
				at.right -= swatch / 2
				look.drawMark(on, at)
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
	return keys
}

func (c *chart) drawLegend(legend legend) {
	const half = 13
	for _, key := range legend.keys {
		key.draw(c.canvas, box{key.at.x, key.at.y - half, key.at.x + swatch, key.at.y + half})
		c.pen.write(c.canvas, key.words, key.at.x+swatch+margin/2, key.at.y, faintColour)
	}
}
