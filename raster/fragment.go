package raster

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A Fragment gives a fragment shader its inputs, for each lane. Its methods emit code where they are called.
type Fragment struct {
	k    *shadeKey
	b    *ir.Builder
	in   fields // a tileArgs
	list ir.Ptr
	word ir.I32 // from the list

	x, y         ir.F32  // the pixel in the tile
	onePrimitive ir.Mask // all lanes have the same record
	g            gradients
	tag          ir.F32   // the bits of the entry's
	atCentre     []ir.F32 // the words of a vertex after its header, at the pixel's centre

	sample  ir.I32 // which is being shaded
	covered ir.I32 // the samples that this invocation stands for, as bits
	here    Place
}

// A Place is where in a pixel inputs are interpolated.
type Place struct {
	dx, dy  ir.F32 // from the centre; none at the centre
	weights [2]ir.F32
	q       ir.F32 // 1/w
}

// Table returns the draw's Table.
func (f *Fragment) Table() ir.Ptr {
	var a *tileArgs
	return f.in.ptr(unsafe.Offsetof(a.table))
}

// Live returns the lanes that are not helpers.
func (f *Fragment) Live() ir.Mask { return f.covered.Ne(f.b.I(0)) }

// Here returns where inputs without a qualifier are interpolated: the pixel's centre, or with sample shading the sample.
// It also serves inputs with the sample qualifier.
func (f *Fragment) Here() Place { return f.here }

// AtOffset returns the place at an offset in pixels from the centre.
func (f *Fragment) AtOffset(dx, dy ir.F32) Place {
	p := Place{dx: dx, dy: dy}
	x, y := f.fromOrigin(p)
	divisor := f.g.w[0].MulAdd(x, f.g.w[1].MulAdd(y, f.b.F(1)))
	scale := f.b.F(1).Div(divisor)
	p.weights = [2]ir.F32{f.g.e1[0].MulAdd(x, f.g.e1[1].Mul(y)).Mul(scale), f.g.e2[0].MulAdd(x, f.g.e2[1].Mul(y)).Mul(scale)}
	p.q = divisor.Mul(f.g.q)
	return p
}

// inTile returns a place in pixels from the centre of the tile's first.
func (f *Fragment) inTile(p Place) (x, y ir.F32) {
	if !p.dx.Valid() {
		return f.x, f.y
	}
	return f.x.Add(p.dx), f.y.Add(p.dy)
}

func (f *Fragment) fromOrigin(p Place) (x, y ir.F32) {
	x, y = f.inTile(p)
	return x.Sub(f.g.origin[0]), y.Sub(f.g.origin[1])
}

// AtSample returns the place of a sample, taken modulo the number of samples.
func (f *Fragment) AtSample(sample ir.I32) Place {
	return f.atChosen(sample.AndN(f.k.targets.Samples-1), func(i int) int { return i % f.k.targets.Samples })
}

// AtCentroid returns the centre of a pixel that is wholly covered, and otherwise its first covered sample.
func (f *Fragment) AtCentroid() Place {
	if f.k.traits.PerSample {
		return f.here
	}
	return f.atChosen(f.SampleMask(), func(covered int) int {
		if covered == 0 || covered == 1<<MaxSamples-1 {
			return -1
		}
		return bits.TrailingZeros(uint(covered))
	})
}

// atChosen returns the place of the sample that a function chooses, or with -1 the centre, for each index below 16.
func (f *Fragment) atChosen(index ir.I32, choose func(int) int) Place {
	if f.k.targets.Samples == 1 {
		return f.here
	}
	var offset [2]ir.F32
	for axis := range offset {
		table := make([]uint32, 16)
		for i := range table {
			if s := choose(i); s >= 0 {
				table[i] = math.Float32bits(float32(samplePlaces[f.k.targets.Samples][s][axis]) / (1 << sampleBits))
			}
		}
		offset[axis] = f.b.Table(table).Lookup(index).AsF32()
	}
	return f.AtOffset(offset[0], offset[1])
}

// provoking returns a flat word.
func (f *Fragment) provoking(word int) ir.I32 { return f.atCentre[word-headerWords].Bits() }

func (f *Fragment) interpolate(word int, at Place) ir.F32 {
	if !at.dx.Valid() {
		return f.atCentre[word-headerWords]
	}
	return interpolated(f.anyLoader().corners(f.k.shape, word&^3), word%4, at)
}

// Varying returns the bits of varying i of the layout, interpolated as its mode says.
func (f *Fragment) Varying(i int, at Place) ir.I32 {
	word := f.k.layout.words().varyings + i
	switch f.k.layout.Modes[i] {
	case Flat:
		return f.provoking(word)
	case Linear:
		return f.interpolate(word, at).Mul(at.q).Bits()
	}
	return f.interpolate(word, at).Bits()
}

func (f *Fragment) extra(present bool, word int) ir.I32 {
	if !present {
		return f.b.I(0)
	}
	return f.provoking(word)
}

// PrimitiveID returns the primitive's id, or zero if the layout lacks it.
func (f *Fragment) PrimitiveID() ir.I32 {
	return f.extra(f.k.layout.PrimitiveID != NoID, f.k.layout.words().id)
}

// Viewport returns the primitive's viewport index.
func (f *Fragment) Viewport() ir.I32 {
	return f.extra(f.k.layout.Viewport, f.k.layout.words().viewport)
}

// Coord returns FragCoord.
func (f *Fragment) Coord() [4]ir.F32 {
	var a *tileArgs
	x, y := f.inTile(f.here)
	corner := func(i uintptr) ir.F32 { return f.in.int(unsafe.Offsetof(a.corner) + 4*i).Float().Add(f.b.F(0.5)) }
	return [4]ir.F32{x.Add(corner(0)), y.Add(corner(1)), f.depthRange(false).clamp(depthAt(f.b, f.g.z, x, y, 1, 0)), f.here.q}
}

func (f *Fragment) depthRange(fromShader bool) depthRange {
	var a *tileArgs
	var index ir.I32
	if f.k.layout.Viewport {
		index = f.Viewport()
	}
	return f.k.tests.depthRange(f.b, loadView(f.in.ptr(unsafe.Offsetof(a.views)), index), f.k.shape, fromShader)
}

// FrontFacing returns the lanes whose primitive faces the front.
func (f *Fragment) FrontFacing() ir.Mask { return f.tag.Bits().AndN(tagBack).Eq(f.b.I(0)) }

// PointCoord returns the place in a point, from 0 to 1. It is zero for other primitives.
func (f *Fragment) PointCoord() [2]ir.F32 {
	if f.k.shape != Points {
		return [2]ir.F32{f.b.F(0), f.b.F(0)}
	}
	x, y := f.fromOrigin(f.here)
	return [2]ir.F32{x.MulAdd(f.g.e1[0], f.b.F(0.5)), y.MulAdd(f.g.e1[0], f.b.F(0.5))}
}

// SampleID returns the sample that is being shaded, or zero without sample shading.
func (f *Fragment) SampleID() ir.I32 { return f.sample }

// SamplePosition returns where in the pixel that sample lies, from 0 to 1.
func (f *Fragment) SamplePosition() [2]ir.F32 {
	half := f.b.F(0.5)
	if !f.here.dx.Valid() {
		return [2]ir.F32{half, half}
	}
	return [2]ir.F32{f.here.dx.Add(half), f.here.dy.Add(half)}
}

// SampleMask returns the samples that the invocation covers, with those that failed a test before the shader.
func (f *Fragment) SampleMask() ir.I32 {
	if !f.k.traits.ReadsCoverage {
		return f.covered
	}
	return f.list.LoadLanes(4 * coverageList)
}
