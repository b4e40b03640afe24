package picture

import (
	"image/color"
	"math"

	"github.com/veglia-bot/veglia/core"
)

// The colours of outcomes differ for the colour-blind too, and each outcome has a shape besides.
var (
	backgroundColour = color.RGBA{255, 255, 255, 255}
	textColour       = color.RGBA{28, 32, 40, 255}
	faintColour      = color.RGBA{92, 99, 112, 255}
	gridColour       = color.RGBA{208, 212, 222, 255}
	quietColour      = color.RGBA{231, 234, 247, 255}
	doneColour       = color.RGBA{0, 150, 110, 255}
	failedColour     = color.RGBA{204, 51, 17, 255}
	cutColour        = color.RGBA{160, 80, 170, 255}
	runningColour    = color.RGBA{0, 114, 178, 255}
	waitColour       = color.RGBA{255, 205, 70, 255}
)

// colours lists them all, the background first.
func colours() []color.RGBA {
	return []color.RGBA{
		backgroundColour, textColour, faintColour, gridColour, quietColour,
		doneColour, failedColour, cutColour, runningColour, waitColour,
	}
}

// statusStyle is how runs of some statuses are drawn: a bar, unless such a run never started, and a mark at its
// end.
type statusStyle struct {
	name     string
	statuses []core.RunStatus
	colour   color.RGBA
	barless  bool
	mark     func(c canvas, at point, radius float32, colour color.RGBA)
}

// statusStyles are in the order of drawing, so that the worst status ends up on top.
func statusStyles() []statusStyle {
	return []statusStyle{
		{name: "done", statuses: []core.RunStatus{core.RunDone}, colour: doneColour},
		{name: "skipped", statuses: []core.RunStatus{core.RunSkipped}, colour: faintColour, barless: true, mark: dash},
		{
			name: "running", statuses: []core.RunStatus{core.RunRunning, core.RunWaiting},
			colour: runningColour, mark: arrow,
		},
		{
			name: "cut_short", statuses: []core.RunStatus{core.RunInterrupted, core.RunLimited, core.RunStopped},
			colour: cutColour, mark: pauseSign,
		},
		{name: "missed", statuses: []core.RunStatus{core.RunMissed}, colour: failedColour, barless: true, mark: ring},
		{name: "failed", statuses: []core.RunStatus{core.RunFailed}, colour: failedColour, mark: cross},
	}
}

func (s statusStyle) drawBar(c canvas, at box) {
	if !s.barless {
		c.fill(at, s.colour)
	}
}

func (s statusStyle) drawMark(c canvas, at box) {
	if s.mark != nil {
		s.mark(c, point{at.right, (at.top + at.bottom) / 2}, max((at.bottom-at.top)*0.62, 15), s.colour)
	}
}

func dash(c canvas, at point, radius float32, colour color.RGBA) {
	c.stroke(at.plus(-radius*0.5, 0), at.plus(radius*0.5, 0), radius*0.35, colour)
}

func arrow(c canvas, at point, radius float32, colour color.RGBA) {
	c.polygon(colour, at.plus(-radius*0.3, -radius*1.1), at.plus(radius, 0), at.plus(-radius*0.3, radius*1.1))
}

func ring(c canvas, at point, radius float32, colour color.RGBA) {
	disc(c, at, radius*0.9, colour)
	disc(c, at, radius*0.58, backgroundColour)
}

func cross(c canvas, at point, radius float32, colour color.RGBA) {
	disc(c, at, radius+2, backgroundColour)
	disc(c, at, radius, colour)
	arm := radius * 0.48
	c.stroke(at.plus(-arm, -arm), at.plus(arm, arm), radius*0.28, backgroundColour)
	c.stroke(at.plus(-arm, arm), at.plus(arm, -arm), radius*0.28, backgroundColour)
}

func pauseSign(c canvas, at point, radius float32, colour color.RGBA) {
	side := radius * 0.9
	c.fill(box{at.x - side - 2, at.y - side - 2, at.x + side + 2, at.y + side + 2}, backgroundColour)
	c.fill(box{at.x - side, at.y - side, at.x + side, at.y + side}, colour)
	for _, offset := range []float32{-side * 0.35, side * 0.35} {
		c.stroke(at.plus(offset, -side*0.55), at.plus(offset, side*0.55), radius*0.28, backgroundColour)
	}
}

func disc(c canvas, at point, radius float32, colour color.RGBA) {
	corners := make([]point, 32)
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(corners)))
		corners[i] = at.plus(radius*float32(cos), radius*float32(sin))
	}
	c.polygon(colour, corners...)
}

// drawWait hatches a stretch of a bar.
func drawWait(c canvas, at box) {
	const period, stripe = 10, 3
	c.fill(at, waitColour)
	area, ink := at.pixels(), c.indexOf(textColour)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if (x+y)%period < stripe {
				c.SetColorIndex(x, y, ink)
			}
		}
	}
}

// drawQuiet shades quiet hours. A dark line along the top marks them on screens where the shade is too faint to
// see.
func drawQuiet(c canvas, at box) {
	c.fill(at, quietColour)
	c.fill(box{at.left, at.top, at.right, at.top + 5}, faintColour)
}
