package raster

import "github.com/kiln/kiln/jit/ir"

// Positions are snapped to 8 sub-pixel bits. A vertex within guardBand pixels of guardCentre, in x and y, needs
// no clipping at the sides: the band is as wide as lets an edge function of a tile fit 32 bits.
const (
	subBits     = 8
	subPixels   = 1 << subBits
	guardCentre = MaxSize / 2
	guardBand   = 12288
)

// A vertex in the arena is a header of four words, then its Extras, then its varyings, padded to 16 bytes.
//
//	projected:  x<<1, y in sub-pixels; z/w; 1/w
//	unclipped:  x|1, y, z, w in clip space, as floats
//
// A vertex is unclipped if it lies outside the guard band or the depth range, or has a negative distance.
const (
	headerWords = 4
	unclipped   = 1 // in the first word
)

// Interpolation says how a varying changes across a primitive.
type Interpolation uint8

// The kinds of interpolation.
const (
	Perspective Interpolation = iota
	Linear                    // stored times w, so that it is clipped and interpolated like the others
	Flat                      // the first vertex's bits
)

// IDSource says where the fragment shader's PrimitiveId comes from.
type IDSource uint8

// The sources of PrimitiveId.
const (
	NoID      IDSource = iota // the fragment shader does not read it
	VertexID                  // Vertex.PrimitiveID of the first vertex
	CountedID                 // counted from Primitives.FirstID
)

// Extras says which built-in outputs a vertex holds.
type Extras struct {
	PointSize, Layer, Viewport bool
	PrimitiveID                IDSource
	Clip, Cull                 int // how many distances
}

// extraWords holds the word of a vertex at which each part starts.
type extraWords struct{ pointSize, layer, viewport, id, clip, cull, varyings int }

func (e Extras) words() (w extraWords) {
	next := headerWords
	take := func(present bool) int {
		if present {
			next++
		}
		return next - 1
	}
	w.pointSize, w.layer, w.viewport, w.id = take(e.PointSize), take(e.Layer), take(e.Viewport), take(e.PrimitiveID != NoID)
	w.clip, w.cull, w.varyings = next, next+e.Clip, next+e.Clip+e.Cull
	return w
}

// Layout describes the vertices that the last stage before the rasterizer writes. It is comparable.
type Layout struct {
	Extras
	DepthClamp bool // depth is clamped to the viewport's range, and nothing is clipped at the near and far planes
	Varyings   int  // how many words the fragment shader reads, packed
	Modes      [MaxVaryings]Interpolation
}

// Stride returns the bytes from one vertex to the next.
func (l *Layout) Stride() int { return (l.words().varyings + l.Varyings + 3) / 4 * 16 }

// isFlat reports whether a word after the header is the first vertex's all over a primitive.
func (l *Layout) isFlat(word int) bool {
	at := l.words()
	if word < at.varyings {
		return word < at.clip && (!l.PointSize || word != at.pointSize)
	}
	return l.Modes[word-at.varyings] == Flat
}

// Vertex is the outputs of one vertex for each lane. Fields that the Layout lacks are ignored.
type Vertex struct {
	Position                     [4]ir.F32
	PointSize                    ir.F32
	Layer, Viewport, PrimitiveID ir.I32
	Clip, Cull                   []ir.F32
	Varyings                     []ir.I32 // floats as bits
}

// EmitVertex emits code that projects each active lane's vertex and stores it at to+offsets.
// viewports is a Viewports' Addr. to is what Sink.Vertices returned, and offsets are multiples of Stride.
func (l *Layout) EmitVertex(b *ir.Builder, viewports, to ir.Ptr, offsets ir.I32, v Vertex) {
	var index ir.I32
	if l.Viewport {
		index = v.Viewport
	}
	view := loadView(viewports, index)
	z, w := v.Position[2], v.Position[3]
	q := b.F(1).Div(w)
	plain := w.Gt(b.F(0))
	var snapped [2]ir.I32
	for i := range snapped {
		at := v.Position[i].Mul(q).MulAdd(view.scale[i], view.offset[i])
		plain = plain.And(at.Sub(b.F(guardCentre * subPixels)).Abs().Le(b.F(guardBand * subPixels)))
		snapped[i] = at.RoundInt()
	}
	if !l.DepthClamp {
		plain = plain.And(z.Ge(b.F(0))).And(z.Le(w))
	}

	at := l.words()
	words := make([]ir.I32, at.varyings+l.Varyings, l.Stride()/4)
	for i, d := range append(v.Clip[:l.Clip:l.Clip], v.Cull[:l.Cull]...) {
		plain = plain.And(d.Ge(b.F(0)))
		words[at.clip+i] = d.Bits()
	}
	// A vertex on the far plane keeps a depth of exactly 1, which z times 1/w may miss.
	words[0] = plain.Select(snapped[0].ShlN(1), v.Position[0].Bits().Or(b.I(unclipped)))
	words[1] = plain.Select(snapped[1], v.Position[1].Bits())
	words[2] = plain.SelectF(z.Div(w), z).Bits()
	words[3] = plain.SelectF(q, w).Bits()
	if l.PointSize {
		words[at.pointSize] = v.PointSize.Bits()
	}
	if l.Layer {
		words[at.layer] = v.Layer
	}
	if l.Viewport {
		words[at.viewport] = v.Viewport
	}
	switch l.PrimitiveID {
	case VertexID:
		words[at.id] = v.PrimitiveID
	case CountedID:
		words[at.id] = b.I(0) // the sink fills it in, in a copy
	}
	for i, x := range v.Varyings[:l.Varyings] {
		if l.Modes[i] == Linear {
			x = x.AsF32().Mul(w).Bits()
		}
		words[at.varyings+i] = x
	}
	if len(words)%4 == 3 { // four words are one store, three are two
		words = append(words, words[len(words)-1])
	}
	to.StoreRow(offsets, words)
}

// header is the first four words of a vertex for each lane.
type header [headerWords]ir.I32

func (h header) xy() [2]ir.I32 { return [2]ir.I32{h[0].SarN(1), h[1]} }
func (h header) z() ir.F32     { return h[2].AsF32() }
func (h header) q() ir.F32     { return h[3].AsF32() }
