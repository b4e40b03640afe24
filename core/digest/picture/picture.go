// Package picture draws a night as a PNG timeline that reads on a phone, with or without colour.
package picture

import (
	"bytes"
	"fmt"
	"image/png"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Sizes, in pixels. A phone shows the picture at about two fifths of its width.
const (
	width         = 900
	margin        = 24
	textSize      = 30
	axisHeight    = 64
	maxLabelWidth = 250
	// Rows are tall while there are at most fewRows of them.
	tallRow, shortRow, fewRows = 60, 34, 12
)

// Draw gives the PNG of a timeline that has rows. It turns a panic into an error, because the stored report would
// otherwise never be sent, and would crash the daemon again at every start.
func Draw(timeline core.Timeline, printer locales.Printer, zone *time.Location) (_ []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	pen, err := newPen(textSize)
	if err != nil {
		return nil, err
	}
	c := newChart(timeline, printer, zone, pen)
	legend := c.layOutLegend()
	c.canvas = newCanvas(width, int(legend.bottom+margin/2))
	c.drawBackground()
	for i, row := range timeline.Rows {
		c.drawRow(row, axisHeight+float32(i)*c.rowHeight)
	}
	c.drawLegend(legend)

	var encoded bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, c.canvas.Paletted)
	return encoded.Bytes(), err
}

// chart maps a timeline onto a canvas.
type chart struct {
	core.Timeline
	canvas  canvas
	pen     pen
	printer locales.Printer
	zone    *time.Location
	// The plot runs from left to right, and from axisHeight to bottom.
	left, right, bottom float32
	rowHeight           float32
}

func newChart(timeline core.Timeline, printer locales.Printer, zone *time.Location, pen pen) *chart {
	c := &chart{
		Timeline: timeline, pen: pen, printer: printer, zone: zone,
		right: width - margin, rowHeight: tallRow,
	}
	if len(c.Rows) > fewRows {
		c.rowHeight = shortRow
	}
	c.bottom = axisHeight + float32(len(c.Rows))*c.rowHeight
	for _, row := range c.Rows {
		c.left = max(c.left, 2*margin+pen.measure(pen.shorten(row.Job, maxLabelWidth)))
	}
	// Room on both sides keeps the marks of the first and last runs inside the plot.
	const shortest, sides = 10 * time.Minute, 30
	padding := max(c.To.Sub(c.From), shortest) / sides
	c.From, c.To = core.Earliest(c.From, c.To.Add(-shortest)).Add(-padding), c.To.Add(padding)
	return c
}

func (c *chart) x(at time.Time) float32 {
	share := float32(at.Sub(c.From).Seconds() / c.To.Sub(c.From).Seconds())
	return c.left + min(max(share, 0), 1)*(c.right-c.left)
}

// extent is where a period lies, widened so that the shortest still shows.
func (c *chart) extent(period core.Period) (from, to float32) {
	const narrowest = 5
	from = c.x(period.From)
	return from, max(c.x(period.To), from+narrowest)
}

func (c *chart) drawBackground() {
	for _, quiet := range c.quietPeriods() {
		drawQuiet(c.canvas, box{c.x(quiet.From), axisHeight - 8, c.x(quiet.To), c.bottom})
	}
	for _, tick := range c.ticks() {
		x, label := c.x(tick), c.printer.Clock(tick)
		c.canvas.fill(box{x - 1, axisHeight - 8, x + 1, c.bottom}, gridColour)
		half := c.pen.measure(label) / 2
		c.pen.write(c.canvas, label, min(x, width-half-4)-half, axisHeight/2-2, faintColour)
	}
	for i := range c.Rows {
		y := axisHeight + float32(i+1)*c.rowHeight
		c.canvas.fill(box{margin, y - 1, c.right, y}, gridColour)
	}
}

func (c *chart) quietPeriods() (periods []core.Period) {
	if c.Quiet.IsEmpty() {
		return nil
	}
	dayBefore := c.From.In(c.zone).AddDate(0, 0, -1)
	for from := c.Quiet.From.Next(dayBefore); from.Before(c.To); from = c.Quiet.From.Next(from) {
		if to := c.Quiet.To.Next(from); to.After(c.From) {
			periods = append(periods, core.Period{From: from, To: to})
		}
	}
	return periods
}

// ticks are round local times, as close together as their labels allow.
func (c *chart) ticks() (ticks []time.Time) {
	const labelRoom, finest = 100, 5 * time.Minute
	least := time.Duration(float32(c.To.Sub(c.From)) * labelRoom / (c.right - c.left))
	intervals := []int{5, 15, 30, 60, 120, 180, 240, 360}
	interval := 720
	isWideEnough := func(minutes int) bool { return time.Duration(minutes)*time.Minute >= least }
	if i := slices.IndexFunc(intervals, isWideEnough); i >= 0 {
		interval = intervals[i]
	}
	for at := c.From.Truncate(finest).Add(finest); at.Before(c.To); at = at.Add(finest) {
		local := at.In(c.zone)
		// On the night when clocks change, two round times can be close.
		if (local.Hour()*60+local.Minute())%interval == 0 && (ticks == nil || at.Sub(ticks[len(ticks)-1]) >= least) {
			ticks = append(ticks, at)
		}
	}
	return ticks
}

// drawRow draws the worse outcomes last, and all marks above all bars, so that no failure is hidden.
func (c *chart) drawRow(row core.Row, top float32) {
	middle, half := top+c.rowHeight/2, c.rowHeight*0.27
	c.pen.write(c.canvas, c.pen.shorten(row.Job, maxLabelWidth), margin, middle, textColour)
	place := func(period core.Period) box {
		from, to := c.extent(period)
		return box{from, middle - half, to, middle + half}
	}
	each := func(draw func(statusStyle, box)) {
		for _, style := range statusStyles() {
			for _, bar := range row.Bars {
				if slices.Contains(style.statuses, bar.Status) {
					draw(style, place(bar.Period))
				}
			}
		}
	}
	each(func(style statusStyle, at box) { style.drawBar(c.canvas, at) })
	for _, wait := range row.Waits {
		drawWait(c.canvas, place(wait))
	}
	each(func(style statusStyle, at box) { style.drawMark(c.canvas, at) })
}
