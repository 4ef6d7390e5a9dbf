package raster

import (
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

// testKey is the state of the depth and stencil tests.
type testKey struct {
	depth   Depth
	stencil Stencil
	format  format.Format
	clamp   bool // to the viewport's range
	biased  bool
	counted bool
	ranked  bool // ties are decided by rank
}

// beforeShader returns the tests that may run early on the late path, only to save work: those that write
// nothing and drop only fragments that the real tests would drop too, whatever is written in between.
func (k testKey) beforeShader(shader Traits) testKey {
	if shader.SideEffects || shader.WritesDepth || k.stencil.Test || k.depth.Write && k.depth.Compare == irmath.NotEqual {
		k.depth = Depth{}
	}
	k.depth.Write, k.stencil, k.counted = false, Stencil{}, false
	return k
}

// bias returns a triangle's depth bias, or nothing.
func (k testKey) bias(p *primitives, values fields) ir.F32 {
	if !k.biased {
		return ir.F32{}
	}
	var v *Values
	b, z := p.b, p.depths()
	dz := p.slopeOf(Triangles, z)
	slope := dz[0].Abs().Max(dz[1].Abs()).Max(b.F(0)).Min(b.F(1 << 24)) // an outline may have no area
	unit := b.F(1 / float32(uint64(1)<<max(k.format.DepthBits(), 1)-1))
	if k.format.Numeric() != format.UNorm {
		const exponent = 0x7f800000
		unit = z[0].Abs().Max(z[1].Abs()).Max(z[2].Abs()).Bits().AndN(exponent).AsF32().Mul(b.F(0x1p-23))
	}
	bias := slope.MulAdd(values.float(unsafe.Offsetof(v.BiasSlope)), unit.Mul(values.float(unsafe.Offsetof(v.BiasConstant))))
	limit := values.float(unsafe.Offsetof(v.BiasClamp))
	bias = limit.Gt(b.F(0)).SelectF(bias.Min(limit), bias)
	return limit.Lt(b.F(0)).SelectF(bias.Max(limit), bias)
}

// depthRange is what a fragment's depth is clamped to. The zero value clamps nothing.
type depthRange struct{ lo, hi ir.F32 }

// depthRange returns the range for depths that come from a primitive, or else from the shader.
func (k testKey) depthRange(b *ir.Builder, view viewValues, shape Kind, fromShader bool) depthRange {
	switch {
	case k.clamp:
		return depthRange{view.zMin, view.zMax}
	case k.biased || fromShader || shape == Lines: // a line's pixels may lie beyond its ends
		return depthRange{b.F(0), b.F(1)}
	}
	return depthRange{}
}

func (r depthRange) clamp(z ir.F32) ir.F32 {
	if !r.lo.Valid() {
		return z
	}
	return z.Max(r.lo).Min(r.hi)
}

// run emits the tests and writes of one sample, and returns the lanes that pass.
func (k testKey) run(b *ir.Builder, at pixels, values fields, sample int, z ir.F32, tag ir.I32, live ir.Mask) ir.Mask {
	near, back := b.Bool(true), tag.AndN(tagBack).Ne(b.I(0))
	var depth, old ir.I32
	if k.depth.Test {
		old = at.load(depthPlane + sample)
		depth = z.Bits()
		test := func(op irmath.Comparison) ir.Mask { return irmath.Compare(b, op, z, old.AsF32()) }
		if k.format.Numeric() == format.UNorm {
			depth = k.format.Pack(b, [4]ir.I32{z.Bits(), b.I(0), b.I(0), b.I(0)})[0]
			test = func(op irmath.Comparison) ir.Mask {
				return irmath.Compare(b, op, depth, old.AndN(1<<k.format.DepthBits()-1))
			}
		}
		switch near = test(k.depth.Compare); {
		case k.ranked && k.depth.Write:
			near = test(irmath.Equal).SelectM(k.winsTie(tag, at.load(rankPlane+sample)), near)
			at.store(rankPlane+sample, tag, live.And(near))
		case k.ranked:
			near = near.Or(test(irmath.Equal))
		}
	}
	if k.stencil.Test {
		var v *Values
		stored := at.load(stencilPlane + sample)
		pass, next := k.stencil.Front.run(b, stored, values.int(unsafe.Offsetof(v.StencilFront)), near)
		backPass, backNext := k.stencil.Back.run(b, stored, values.int(unsafe.Offsetof(v.StencilBack)), near)
		if next = back.Select(backNext, next); next != stored {
			at.store(stencilPlane+sample, next, live)
		}
		live = live.And(back.SelectM(backPass, pass))
	}
	switch o := k.depth.order(); {
	case !k.depth.Write:
	case k.format.Numeric() == format.UNorm || o == anyWay || k.ranked:
		at.store(depthPlane+sample, depth, live.And(near))
	case o == falling: // the next primitive at this pixel need not wait for the comparison
		at.store(depthPlane+sample, z.Min(old.AsF32()).Bits(), live)
	default:
		at.store(depthPlane+sample, z.Max(old.AsF32()).Bits(), live)
	}
	return live.And(near)
}

// run returns the lanes that pass the stencil test, and the value to store given those that pass the depth test.
func (f StencilFace) run(b *ir.Builder, stored, reference ir.I32, near ir.Mask) (pass ir.Mask, next ir.I32) {
	pass = irmath.Compare(b, f.Compare, reference.AndN(int(f.ReadMask)), stored.AndN(int(f.ReadMask)))
	if f.WriteMask == 0 || f.Fail == Keep && f.DepthFail == Keep && f.Pass == Keep {
		return pass, stored
	}
	apply := func(op StencilOp) ir.I32 {
		switch op {
		case Clear:
			return b.I(0)
		case Replace:
			return reference
		case IncrementClamp:
			return stored.AddN(1).Min(b.I(0xff))
		case DecrementClamp:
			return stored.AddN(-1).Max(b.I(0))
		case Invert:
			return stored.Not()
		case IncrementWrap:
			return stored.AddN(1)
		case DecrementWrap:
			return stored.AddN(-1)
		}
		return stored
	}
	next = pass.Select(near.Select(apply(f.Pass), apply(f.DepthFail)), apply(f.Fail))
	return pass, next.AndN(int(f.WriteMask)).Or(stored.AndN(int(^f.WriteMask)))
}
