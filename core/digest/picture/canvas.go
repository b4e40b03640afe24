package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

type point struct{ x, y float32 }

func (p point) plus(x, y float32) point { return point{p.x + x, p.y + y} }

type box struct{ left, top, right, bottom float32 }

func (b box) pixels() image.Rectangle {
	return image.Rect(int(b.left+0.5), int(b.top+0.5), int(b.right+0.5), int(b.bottom+0.5))
}

type canvas struct{ *image.RGBA }

func newCanvas(width, height int) canvas {
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height))}
	c.fill(box{0, 0, float32(width), float32(height)}, backgroundColour)
	return c
}

func (c canvas) fill(area box, colour color.RGBA) {
	draw.Draw(c.RGBA, area.pixels(), image.NewUniform(colour), image.Point{}, draw.Src)
}

// polygon fills a shape with smooth edges.
func (c canvas) polygon(colour color.RGBA, corners ...point) {
	var area image.Rectangle
	for _, corner := range corners {
		area = area.Union(box{corner.x - 1, corner.y - 1, corner.x + 1, corner.y + 1}.pixels())
	}
	area = area.Intersect(c.Rect)
	shape := vector.NewRasterizer(area.Dx(), area.Dy())
	left, top := float32(area.Min.X), float32(area.Min.Y)
	shape.MoveTo(corners[0].x-left, corners[0].y-top)
	for _, corner := range corners[1:] {
		shape.LineTo(corner.x-left, corner.y-top)
	}
	shape.ClosePath()
	shape.Draw(c.RGBA, area, image.NewUniform(colour), image.Point{})
}

func (c canvas) stroke(from, to point, thickness float32, colour color.RGBA) {
	scale := thickness / 2 / float32(math.Hypot(float64(to.x-from.x), float64(to.y-from.y)))
	x, y := (from.y-to.y)*scale, (to.x-from.x)*scale
	c.polygon(colour, from.plus(x, y), to.plus(x, y), to.plus(-x, -y), from.plus(-x, -y))
}

// pen writes text. The font is read for each picture, so that it takes no memory in between.
type pen struct{ face font.Face }

func newPen(size float64) (pen, error) {
	parsed, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return pen{}, err
	}
	const pixelsArePoints = 72
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: pixelsArePoints})
	return pen{face}, err
}

func (p pen) measure(text string) float32 { return float32(font.MeasureString(p.face, text).Ceil()) }

// shorten takes the middle out of a name that is too wide, since names often differ at the end.
func (p pen) shorten(name string, room float32) string {
	runes := []rune(name)
	for keep := min(len(runes)-1, 40); keep > 0 && p.measure(name) > room; keep-- {
		name = string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:])
	}
	return name
}

// write centres a line of text on middle.
func (p pen) write(c canvas, text string, left, middle float32, colour color.RGBA) {
	baseline := int(middle) + p.face.Metrics().Ascent.Round()/3
	drawer := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(colour), Face: p.face, Dot: fixed.P(int(left), baseline)}
	drawer.DrawString(text)
}
