package raster

import (
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

const (
	cullChunk = 1024 // primitives in one call of the cull routine
	maxLanes  = 16   // of any back end
)

// A note on a primitive that was kept is its number in the call << noteBits, and these flags.
const (
	noteBack      = tagBack
	noteUnclipped = 2 // nothing else is known of it until it has been clipped
	noteBits      = 2
)

// A culler is the argument of the cull routine.
type culler struct {
	arena, views ir.Addr
	indices      ir.Addr // readable for maxLanes primitives beyond count
	indexSize    uint32  // 2 or 4, or 0 for the indices 0, 1, 2 and so on
	count        uint32
	// A vertex's offset is base + stride*min(index-bias, last).
	bias, last, base, stride uint32
	lineWidth                float32

	// The primitives that may be seen, in order.
	kept   uint32
	vertex [3][cullChunk + maxLanes]uint32
	tiles  [cullChunk + maxLanes]uint32 // a byte each for the first tile's x and y, and the last's
	note   [cullChunk + maxLanes]uint32
}

type cullKey struct {
	shapeKey
	front, back, clockwise bool
	depthClamp             bool
}

func (k cullKey) build(isa jit.ISA) *ir.Func {
	var c *culler
	b := ir.NewBuilder("cull", isa.Lanes())
	arg := b.Arg()
	in := fields{arg.Const()}
	arena, count := in.ptr(unsafe.Offsetof(c.arena)).Const(), in.int(unsafe.Offsetof(c.count))
	kept := ir.NewVar(b.I(0))
	b.ShortFor(b.I(0), count, b.Lanes(), func(first ir.I32) {
		offsets, headers := make([]ir.I32, k.kind), make([]header, k.kind)
		flags := b.I(0)
		for i, index := range k.indices(b, in, first) {
			index = index.Sub(in.int(unsafe.Offsetof(c.bias))).MinU(in.int(unsafe.Offsetof(c.last)))
			offsets[i] = index.Mul(in.int(unsafe.Offsetof(c.stride))).Add(in.int(unsafe.Offsetof(c.base)))
			headers[i] = header(arena.Row(offsets[i], headerWords))
			flags = flags.Or(headers[i][0])
		}
		p := k.newPrimitives(b, arena, in.ptr(unsafe.Offsetof(c.views)), in.float(unsafe.Offsetof(c.lineWidth)), offsets, headers)
		lo, hi := p.bounds()
		seen, back := k.facing(p)
		keep := ir.NewVar(seen.And(lo[0].Le(hi[0])).And(lo[1].Le(hi[1])))
		flags = flags.AndN(unclipped)
		needsClip := flags.Ne(b.I(0))
		b.If(needsClip.Any(), func() {
			keep.Set(needsClip.SelectM(k.outside(p).Not(), keep.Get()))
		})
		number := first.Add(b.Lane())
		live := keep.Get().And(number.Lt(count))

		b.If(live.Any(), func() {
			const byteOfTile = 8 - tileBits
			tiles := lo[0].ShrN(tileBits).Or(lo[1].ShrN(tileBits).ShlN(8)).
				Or(hi[0].ShrN(tileBits).Or(hi[1].ShlN(byteOfTile).AndN(0xff00)).ShlN(16))
			note := number.ShlN(noteBits).Or(flags.MulN(noteUnclipped)).Or(back.Select(b.I(noteBack), b.I(0)))
			out := arg.Add(kept.Get().ShlN(2))
			for i := range len(c.vertex) {
				out.At(int(unsafe.Offsetof(c.vertex))+i*int(unsafe.Sizeof(c.vertex[0]))).Append(offsets[min(i, len(offsets)-1)], live)
			}
			out.At(int(unsafe.Offsetof(c.tiles))).Append(tiles, live)
			out.At(int(unsafe.Offsetof(c.note))).Append(note, live)
			kept.Set(kept.Get().Add(live.Count()))
		})
	})
	arg.StoreI(int(unsafe.Offsetof(c.kept)), kept.Get())
	return b.Finish()
}

// indices returns the indices of each corner of the primitives from first on.
func (k cullKey) indices(b *ir.Builder, in fields, first ir.I32) []ir.I32 {
	var c *culler
	corners, lanes := int(k.kind), b.Lanes()
	size := in.int(unsafe.Offsetof(c.indexSize))
	from := in.ptr(unsafe.Offsetof(c.indices)).Add(first.MulN(corners).Mul(size))
	vectors := make([]ir.Var[ir.I32], corners)
	for v := range vectors {
		vectors[v] = ir.NewVar(b.I(0))
	}
	load := func(one func(v int) ir.I32) func() {
		return func() {
			for v := range vectors {
				vectors[v].Set(one(v))
			}
		}
	}
	b.IfElse(size.Eq(b.I(4)), load(func(v int) ir.I32 { return from.LoadLanes(4 * lanes * v) }), func() {
		b.IfElse(size.Eq(b.I(2)),
			load(func(v int) ir.I32 { return from.LoadSpread(2*lanes*v, 2) }),
			load(func(v int) ir.I32 { return first.MulN(corners).AddN(lanes * v).Add(b.Lane()) }))
	})

	out := make([]ir.I32, corners)
	for corner := range out {
		place := b.PerLane(func(lane int) int32 { return int32((corners*lane + corner) % lanes) })
		switch k.kind {
		case Points:
			out[corner] = vectors[0].Get()
		case Lines:
			out[corner] = lanesWhere(b, func(lane int) bool { return lane < lanes/2 }).
				Select(vectors[0].Get().Shuffle(place), vectors[1].Get().Shuffle(place))
		default:
			// Three and the lane count have no common factor, so a corner's indices all lie in different lanes.
			mixed := vectors[0].Get()
			for v := 1; v < corners; v++ {
				mixed = lanesWhere(b, func(lane int) bool { return (lanes*v+lane)%corners == corner }).Select(vectors[v].Get(), mixed)
			}
			out[corner] = mixed.Shuffle(place)
		}
	}
	return out
}

// facing returns the primitives that are neither culled nor empty, and those that face away.
func (k cullKey) facing(p *primitives) (seen, back ir.Mask) {
	b := p.b
	seen, back = b.Bool(true), b.Bool(false)
	if k.kind == Triangles {
		area := p.area()
		if k.clockwise {
			area = area.Neg()
		}
		front := area.Lt(b.F(0))
		back = front.Not()
		seenBack := back
		if k.shape == Triangles {
			seenBack = area.Gt(b.F(0))
		}
		seen = front.And(b.Bool(!k.front)).Or(seenBack.And(b.Bool(!k.back)))
	}
	if k.shape == Lines {
		seen = seen.And(p.xy[0][0].Ne(p.xy[1][0]).Or(p.xy[0][1].Ne(p.xy[1][1])))
	}
	return seen, back
}

// outside returns the primitives whose vertices are all unclipped and beyond one plane. It spares the clipper most of its work.
func (k cullKey) outside(p *primitives) ir.Mask {
	b := p.b
	planes := []func(v int) ir.Mask{}
	coordinate := func(v, i int) ir.F32 { return p.headers[v][i].AsF32() }
	for i := range 2 {
		planes = append(planes,
			func(v int) ir.Mask { return coordinate(v, i).Gt(coordinate(v, 3)) },
			func(v int) ir.Mask { return coordinate(v, i).Neg().Gt(coordinate(v, 3)) })
	}
	planes = append(planes, func(v int) ir.Mask { return coordinate(v, 3).Le(b.F(0)) })
	if !k.depthClamp {
		planes = append(planes,
			func(v int) ir.Mask { return coordinate(v, 2).Lt(b.F(0)) },
			func(v int) ir.Mask { return coordinate(v, 2).Gt(coordinate(v, 3)) })
	}
	for i := range k.extras.Clip + k.extras.Cull {
		planes = append(planes, func(v int) ir.Mask { return p.word(v, k.extras.words().clip+i).AsF32().Lt(b.F(0)) })
	}
	beyond := b.Bool(false)
	for _, plane := range planes {
		all := b.Bool(true)
		for v := range p.headers {
			all = all.And(plane(v))
		}
		beyond = beyond.Or(all)
	}
	flags := b.I(unclipped)
	for _, h := range p.headers {
		flags = flags.And(h[0])
	}
	return beyond.And(flags.Ne(b.I(0)))
}
