package picture

import (
	"bytes"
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

// canvas is a picture with a palette, which PNG encodes several times faster than true colour.
type canvas struct {
	*image.Paletted
	indexes map[color.RGBA]uint8
}

// newCanvas is filled with the first of the colours.
func newCanvas(width, height int) canvas {
	c := canvas{image.NewPaletted(image.Rect(0, 0, width, height), nil), map[color.RGBA]uint8{}}
	for _, colour := range colours() {
		c.indexOf(colour)
	}
	return c
}

// indexOf adds a colour to the palette if it is new. Once that is full, the nearest colour stands in.
func (c canvas) indexOf(colour color.RGBA) uint8 {
	index, isKnown := c.indexes[colour]
	if !isKnown {
		if len(c.Palette) <= math.MaxUint8 {
			c.Palette = append(c.Palette, colour)
		}
		index = uint8(c.Palette.Index(colour))
		c.indexes[colour] = index
	}
	return index
}

func (c canvas) fill(area box, colour color.RGBA) {
	pixels := area.pixels().Intersect(c.Rect)
	row := bytes.Repeat([]byte{c.indexOf(colour)}, pixels.Dx())
	for y := pixels.Min.Y; y < pixels.Max.Y; y++ {
		copy(c.Pix[c.PixOffset(pixels.Min.X, y):], row)
	}
}

// paint lays a colour on through a mask whose origin is at a point. An edge has few shades, so that they fit in the
// palette.
func (c canvas) paint(mask *image.Alpha, at image.Point, colour color.RGBA) {
	const opaque = 15
	solid := c.indexOf(colour)
	area := mask.Rect.Add(at).Intersect(c.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		pixels := c.Pix[c.PixOffset(area.Min.X, y):]
		for x, alpha := range mask.Pix[mask.PixOffset(area.Min.X-at.X, y-at.Y):][:area.Dx()] {
			switch cover := int(alpha >> 4); cover {
			case 0:
			case opaque:
				pixels[x] = solid
			default:
				under, _ := c.Palette[pixels[x]].(color.RGBA)
				mix := func(from, to uint8) uint8 { return uint8(int(from) + (int(to)-int(from))*cover/opaque) }
				pixels[x] = c.indexOf(color.RGBA{
					mix(under.R, colour.R), mix(under.G, colour.G), mix(under.B, colour.B), math.MaxUint8,
				})
			}
		}
	}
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
	mask := image.NewAlpha(shape.Bounds())
	shape.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	c.paint(mask, area.Min, colour)
}

func (c canvas) stroke(from, to point, thickness float32, colour color.RGBA) {
	scale := thickness / 2 / float32(math.Hypot(float64(to.x-from.x), float64(to.y-from.y)))
	x, y := (from.y-to.y)*scale, (to.x-from.x)*scale
	c.polygon(colour, from.plus(x, y), to.plus(x, y), to.plus(-x, -y), from.plus(-x, -y))
}

// pen writes text. The font is read for each picture, so that it takes no memory in between.
type pen struct {
	face   font.Face
	glyphs map[rune]glyph
}

// glyph is a character that has been drawn once. The origin of its mask is on the baseline.
type glyph struct {
	mask    *image.Alpha
	advance fixed.Int26_6
}

func newPen(size float64) (pen, error) {
	parsed, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return pen{}, err
	}
	const pixelsArePoints = 72
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: pixelsArePoints})
	return pen{face, map[rune]glyph{}}, err
}

func (p pen) glyphOf(char rune) glyph {
	if drawn, isDrawn := p.glyphs[char]; isDrawn {
		return drawn
	}
	// A character that the font lacks comes as an empty box.
	area, shape, from, advance, _ := p.face.Glyph(fixed.Point26_6{}, char)
	mask := image.NewAlpha(area)
	if !area.Empty() {
		draw.Draw(mask, area, shape, from, draw.Src)
	}
	p.glyphs[char] = glyph{mask, advance}
	return p.glyphs[char]
}

func (p pen) measure(text string) float32 {
	var length fixed.Int26_6
	for _, char := range text {
		length += p.glyphOf(char).advance
	}
	return float32(length.Ceil())
}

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
	x := fixed.I(int(left))
	for _, char := range text {
		next := p.glyphOf(char)
		c.paint(next.mask, image.Pt(x.Round(), baseline), colour)
		x += next.advance
	}
}
