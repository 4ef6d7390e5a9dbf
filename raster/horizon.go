package raster

import (
	"math"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

// A horizon holds, for each block of a tile, a depth that none of its samples lies beyond. Large primitives
// lower it where they cover whole blocks, and are not covered where they lie beyond it. It is stored by
// window, as depths times the order's sign.
type horizon [tilePixels / blockPixels]float32

var openHorizon = func() (h horizon) {
	for i := range h {
		h[i] = math.MaxFloat32
	}
	return h
}()

// An order says which way a draw's depth test moves the stored depths.
type order int8

const (
	unchanged order = iota
	falling
	rising
	anyWay
)

func (d Depth) order() order {
	switch {
	case !d.Test:
		return unchanged
	case d.Compare == irmath.Less || d.Compare == irmath.LessOrEqual:
		return falling
	case d.Compare == irmath.Greater || d.Compare == irmath.GreaterOrEqual:
		return rising
	case d.Write:
		return anyWay
	}
	return unchanged
}

// usesHorizon reports whether a block that fails the depth test may be left out.
func (k coverKey) usesHorizon() bool {
	o := k.tests.depth.order()
	return (o == falling || o == rising) && !k.tests.stencil.Test
}

// beyondHorizon returns which blocks of a window, whose first pixels are at x and y, the primitive is sure to
// fail in. Where it covers a block wholly, it lowers the horizon.
func (c *coverer) beyondHorizon(horizon, slots ir.Ptr, x, y ir.F32, whole ir.Mask) ir.Mask {
	b, plane := c.b, c.depthPlane(slots)
	reach := float32(sampleReach(c.samples)) / subPixels
	// Rounding keeps depth monotonic in x and y, so its extremes are at corners.
	depth := func(far bool) ir.F32 {
		greatest := far == (c.tests.depth.order() == falling)
		corner := func(at, slope ir.F32) ir.F32 {
			return at.Add(slope.Gt(b.F(0)).Xor(b.Bool(greatest)).SelectF(b.F(-reach), b.F(blockSize-1+reach)))
		}
		z := c.depthRange(slots).clamp(depthAt(b, plane, corner(x, plane[1]), corner(y, plane[2]), 1, 0))
		if c.tests.format.Numeric() == format.UNorm {
			z = z.Max(b.F(0)).Min(b.F(1))
		}
		if c.tests.depth.order() == rising {
			return z.Neg()
		}
		return z
	}
	limit := horizon.LoadLanes(0).AsF32()
	if c.tests.depth.Write && c.samplesOff == 0 {
		far := depth(true)
		if c.tests.format.Numeric() == format.UNorm {
			far = far.Add(b.F(0x1p-14)) // depths that are nearer than this may be stored as equal
		}
		horizon.StoreLanes(0, whole.SelectF(far.Min(limit), limit).Bits())
	}
	return depth(false).Gt(limit)
}
