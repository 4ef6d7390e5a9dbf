package encode

import (
	"cmp"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"slices"
)

// GIF writes a loop of frames that takes about the given time. The function render may return the
// same image each time, and is asked for a few frames twice: they choose the palette of them all.
func GIF(w io.Writer, frames int, seconds float64, render func(i int) (*image.RGBA, error), done func(frames int)) error {
	const samples = 4
	var counts histogram
	var background color.RGBA
	for i := range min(samples, frames) {
		img, err := render(i * frames / min(samples, frames))
		if err != nil {
			return err
		}
		counts.add(img)
		background = img.RGBAAt(img.Rect.Min.X, img.Rect.Min.Y)
	}
	q := quantizer{background: background, palette: counts.palette(background)}
	out := &gif.GIF{}
	for i := range frames {
		img, err := render(i)
		if err != nil {
			return err
		}
		hundredths := func(frame int) int {
			return int(math.Round(100 * min(seconds, 600) * float64(frame) / float64(frames)))
		}
		out.Image, out.Disposal = append(out.Image, q.quantize(img)), append(out.Disposal, gif.DisposalBackground)
		out.Delay = append(out.Delay, max(hundredths(i+1)-hundredths(i), 2)) // browsers slow down anything faster
		out.Config = image.Config{ColorModel: q.palette, Width: img.Rect.Dx(), Height: img.Rect.Dy()}
		done(i + 1)
	}
	return gif.EncodeAll(w, out)
}

// Colours are counted and looked up in cells of 6 bits a channel.
const cells = 1 << 18

func cell(c [3]int) int { return c[0]>>2<<12 | c[1]>>2<<6 | c[2]>>2 }

// solid returns a pixel's colour without its alpha, and whether it is mostly opaque.
func solid(p []byte) ([3]int, bool) {
	if p[3] < 0x80 {
		return [3]int{}, false
	}
	return [3]int{int(straighten(p[0], p[3])), int(straighten(p[1], p[3])), int(straighten(p[2], p[3]))}, true
}

// bin sums some colours.
type bin struct {
	sum   [3]int64
	count int64
}

func (b *bin) mean(channel int) int64 { return (b.sum[channel] + b.count/2) / b.count }

func (b *bin) add(other bin) {
	for i, s := range other.sum {
		b.sum[i] += s
	}
	b.count += other.count
}

type histogram []bin

func (h *histogram) add(img *image.RGBA) {
	if *h == nil {
		*h = make(histogram, cells)
	}
	for y := range img.Rect.Dy() {
		for p := range slices.Chunk(row(img, y), 4) {
			if c, ok := solid(p); ok {
				(*h)[cell(c)].add(bin{[3]int64{int64(c[0]), int64(c[1]), int64(c[2])}, 1})
			}
		}
	}
}

// group is the bins that one colour of the palette stands for.
type group struct {
	bins    []bin
	total   bin
	channel int   // along which they spread most
	spread  int64 // the sum of their squared distances along it
}

func newGroup(bins []bin) group {
	g := group{bins: bins}
	for _, b := range bins {
		g.total.add(b)
	}
	for channel := range 3 {
		var spread int64
		for _, b := range bins {
			d := b.mean(channel) - g.total.mean(channel)
			spread += d * d * b.count
		}
		if spread > g.spread {
			g.channel, g.spread = channel, spread
		}
	}
	return g
}

// palette returns the background, then the means of groups, made by splitting the one that spreads
// most at its mean (after Heckbert's median cut).
func (h histogram) palette(background color.RGBA) color.Palette {
	palette := color.Palette{color.RGBA{}}
	if c, ok := solid([]byte{background.R, background.G, background.B, background.A}); ok {
		palette[0] = color.RGBA{uint8(c[0]), uint8(c[1]), uint8(c[2]), 0xff}
	}
	bins := slices.DeleteFunc(h, func(b bin) bool { return b.count == 0 })
	if len(bins) == 0 {
		return append(palette, color.RGBA{A: 0xff})
	}
	groups := []group{newGroup(bins)}
	for len(groups) < 255 {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.spread, a.spread) })
		g := groups[0]
		if g.spread == 0 {
			break
		}
		slices.SortStableFunc(g.bins, func(a, b bin) int { return cmp.Compare(a.mean(g.channel), b.mean(g.channel)) })
		cut := max(slices.IndexFunc(g.bins, func(b bin) bool { return b.mean(g.channel) >= g.total.mean(g.channel) }), 1)
		groups = append(groups[1:], newGroup(g.bins[:cut]), newGroup(g.bins[cut:]))
	}
	for _, g := range groups {
		palette = append(palette, color.RGBA{uint8(g.total.mean(0)), uint8(g.total.mean(1)), uint8(g.total.mean(2)), 0xff})
	}
	return palette
}

// quantizer maps pixels to a palette. Its dither is ordered, so still parts of a loop stay still.
type quantizer struct {
	background color.RGBA
	palette    color.Palette
	nearest    []uint8 // for each cell; 0 until it is needed
}

func (q *quantizer) quantize(img *image.RGBA) *image.Paletted {
	if q.nearest == nil {
		q.nearest = make([]uint8, cells)
	}
	dither := [2][2]int{{-1, 1}, {2, 0}}
	out := image.NewPaletted(img.Rect.Sub(img.Rect.Min), q.palette)
	for y := range img.Rect.Dy() {
		pixels := row(img, y)
		for x := range img.Rect.Dx() {
			p := pixels[4*x:]
			if c, ok := solid(p); ok && (color.RGBA{p[0], p[1], p[2], p[3]}) != q.background {
				for i := range c {
					c[i] = max(0, min(c[i]+dither[y&1][x&1], 0xff))
				}
				out.Pix[y*out.Stride+x] = q.index(c)
			}
		}
	}
	return out
}

func (q *quantizer) index(c [3]int) uint8 {
	at := &q.nearest[cell(c)]
	if *at == 0 {
		*at = 1 + uint8(q.palette[1:].Index(color.RGBA{uint8(c[0]&^3 + 2), uint8(c[1]&^3 + 2), uint8(c[2]&^3 + 2), 0xff}))
	}
	return *at
}
