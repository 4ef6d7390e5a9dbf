package raster

import "github.com/kiln/kiln/jit/ir"

// samplePlaces holds Vulkan's standard sample locations, in eighths of a pixel from its centre, for each sample count.
var samplePlaces = [MaxSamples + 1][][2]int{
	1: {{0, 0}},
	4: {{-1, -3}, {3, -1}, {-3, 1}, {1, 3}},
}

const (
	sampleBits = 3
	sampleStep = subPixels >> sampleBits
)

// sampleReach returns how many sub-pixels the samples lie from a pixel's centre, at most, along an axis.
func sampleReach(samples int) (reach int) {
	for _, s := range samplePlaces[samples] {
		reach = max(reach, s[0]*sampleStep)
	}
	return reach
}

// shapeKey is what decides the pixels that a primitive may touch.
type shapeKey struct {
	kind    Kind // its vertices
	shape   Kind // what is drawn of it
	samples int
	extras  Extras
}

// primitives is one projected primitive for each lane.
type primitives struct {
	shapeKey
	b       *ir.Builder
	arena   ir.Ptr
	offsets []ir.I32 // of the vertices
	headers []header
	xy      [][2]ir.I32 // in sub-pixels
	view    viewValues
	size    ir.F32 // of a point, or the width of a line, in pixels
}

// newPrimitives emits the loads of what else primitives need, given their vertices' offsets and headers.
func (k shapeKey) newPrimitives(b *ir.Builder, arena, views ir.Ptr, lineWidth ir.F32, offsets []ir.I32, headers []header) *primitives {
	p := &primitives{shapeKey: k, b: b, arena: arena, offsets: offsets, headers: headers}
	for _, h := range headers {
		p.xy = append(p.xy, h.xy())
	}
	words := k.extras.words()
	var index ir.I32
	if k.extras.Viewport {
		index = p.word(0, words.viewport)
	}
	p.view = loadView(views, index)
	switch {
	case k.shape == Lines && k.samples == 1:
		p.size = lineWidth.RoundEven()
	case k.shape == Lines:
		p.size = lineWidth
	case k.extras.PointSize:
		p.size = p.word(0, words.pointSize).AsF32()
	default:
		p.size = b.F(1)
	}
	p.size = p.size.Max(b.F(1)).Min(b.F(MaxPointSize))
	return p
}

// word returns a word of one of the vertices.
func (p *primitives) word(vertex, word int) ir.I32 {
	return p.arena.At(4*word).Gather(p.offsets[vertex], 4)
}

// radius returns half the size, in sub-pixels.
func (p *primitives) radius() ir.I32 { return p.size.Mul(p.b.F(subPixels / 2)).RoundInt() }

// bounds returns the first and last pixel, in x and y, that has a sample within the primitive's box and may be drawn.
func (p *primitives) bounds() (lo, hi [2]ir.I32) {
	reach := sampleReach(p.samples)
	margin := p.b.I(0)
	switch p.shape {
	case Points:
		margin = p.radius()
	case Lines:
		margin = p.radius().AddN(subPixels / 2)
	}
	for i := range lo {
		least, most := p.xy[0][i], p.xy[0][i]
		for _, v := range p.xy[1:p.shape] {
			least, most = least.Min(v[i]), most.Max(v[i])
		}
		// By the top-left rule, a sample on the box's low side may be covered, and one on its high side is not.
		lo[i] = least.Sub(margin).AddN(subPixels/2 - 1 - reach).SarN(subBits).Max(p.view.lo[i])
		hi[i] = most.Add(margin).AddN(-subPixels/2 - 1 + reach).SarN(subBits).Min(p.view.hi[i])
	}
	return lo, hi
}

// side returns the vector from the first vertex to another, in sub-pixels. The floats are exact.
func (p *primitives) side(to int) (x, y ir.F32) {
	return p.xy[to][0].Sub(p.xy[0][0]).Float(), p.xy[to][1].Sub(p.xy[0][1]).Float()
}

// area returns twice a triangle's area in square sub-pixels, positive if it is clockwise on the screen.
// Kahan's determinant is right to two units in the last place, so its sign, and zero, are exact.
func (p *primitives) area() ir.F32 {
	x1, y1 := p.side(1)
	x2, y2 := p.side(2)
	product := x2.Mul(y1)
	return x1.MulAdd(y2, product.Neg()).Add(x2.Neg().MulAdd(y1, product))
}
