package viewer

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The backgrounds of text.
var (
	plain    = color.RGBA{A: 170}
	alarming = color.RGBA{R: 150, A: 255}
)

// An overlay writes lines of text down from the top of a frame and up from its bottom.
type overlay struct {
	face  font.Face
	scale float64
	frame *image.RGBA
	free  image.Rectangle
}

func (o *overlay) begin(frame *image.RGBA, scale float64) {
	if o.face == nil || o.scale != scale {
		// Neither fails on a font that is built in.
		mono, _ := opentype.Parse(gomono.TTF)
		o.face, _ = opentype.NewFace(mono, &opentype.FaceOptions{Size: 13 * scale, DPI: 72, Hinting: font.HintingFull})
	}
	o.frame, o.scale, o.free = frame, scale, frame.Rect.Inset(int(8*scale))
}

func (o *overlay) lineHeight() int { return o.face.Metrics().Height.Ceil() * 5 / 4 }
func (o *overlay) charWidth() int  { return max(font.MeasureString(o.face, "m").Ceil(), 1) }

// wrap cuts text into lines that fit the frame.
func (o *overlay) wrap(text string) (lines []string) {
	for line := range strings.Lines(text) {
		runes := []rune(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		for part := range slices.Chunk(runes, max(o.free.Dx()/o.charWidth()-1, 1)) {
			lines = append(lines, string(part))
		}
	}
	return lines
}

func (o *overlay) top(text string, background color.Color) {
	for _, line := range o.wrap(text) {
		o.write(line, o.free.Min.Y, background)
		o.free.Min.Y += o.lineHeight()
	}
}

func (o *overlay) bottom(text string, background color.Color) {
	for _, line := range slices.Backward(o.wrap(text)) {
		o.free.Max.Y -= o.lineHeight()
		o.write(line, o.free.Max.Y, background)
	}
}

func (o *overlay) write(line string, y int, background color.Color) {
	x, height := o.free.Min.X, o.lineHeight()
	box := image.Rect(x, y, x+font.MeasureString(o.face, line).Ceil()+o.charWidth(), y+height)
	draw.Draw(o.frame, box, image.NewUniform(background), image.Point{}, draw.Over)
	pen := font.Drawer{Dst: o.frame, Src: image.White, Face: o.face, Dot: fixed.P(x+o.charWidth()/2, y+height*3/4)}
	pen.DrawString(line)
}
