package arm64

// NEON's own minimum, maximum and conversions differ from the IR's on NaNs, on zeros of opposite sign and
// on overflow. This file finds the operands that cannot be such, so that one instruction will do.

import (
	"math"

	"github.com/kiln/kiln/jit/ir"
)

// bounds is what is known of a value, taken as a float. The zero value knows nothing.
type bounds struct {
	quiet     bool // it is not a signalling NaN
	number    bool // it is not a NaN, and lies within low..high
	low, high float32
}

var infinity = float32(math.Inf(1))

func between(low, high float32) bounds {
	return bounds{quiet: true, number: low <= high, low: low, high: high}
}

func (b bounds) finite() bool { return b.number && b.low > -infinity && b.high < infinity }

// boundsOf finds the bounds of a result from those of its operands. Rounding never reverses an order,
// so an op's results at the ends of its operands' bounds are bounds too.
func (s *selector) boundsOf(in *ir.Instr) bounds {
	a, b, c := s.bounds[in.Args[0]], s.bounds[in.Args[1]], s.bounds[in.Args[2]]
	switch in.Op {
	case ir.OpConst:
		if x := math.Float32frombits(uint32(in.Imm)); x <= infinity {
			return between(x, x)
		}
	case ir.OpToFloat:
		if most := s.F.Bound(in.Args[0]); most <= math.MaxInt32 {
			return between(0, float32(most))
		}
		return between(math.MinInt32, -math.MinInt32)
	case ir.OpFNeg:
		return bounds{a.quiet, a.number, -a.high, -a.low}
	case ir.OpFAbs:
		return bounds{a.quiet, a.number, 0, max(-a.low, a.high)}
	case ir.OpFMin, ir.OpFMax:
		return chosenBounds(in.Op, a, b)
	case ir.OpSelect:
		return bounds{b.quiet && c.quiet, b.number && c.number, min(b.low, c.low), max(b.high, c.high)}
	case ir.OpSwizzle:
		return a
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRoundEven:
		return corners(in.Op, a, between(0, 0), between(0, 0))
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul:
		return corners(in.Op, a, b, between(0, 0))
	case ir.OpFMA:
		return corners(in.Op, a, b, c)
	case ir.OpFDiv, ir.OpSqrt, ir.OpFromHalf:
		return bounds{quiet: true}
	}
	return bounds{}
}

// chosenBounds handles a minimum or maximum, which gives b if either operand is a NaN.
func chosenBounds(op ir.Op, a, b bounds) bounds {
	switch {
	case !b.number:
		return bounds{quiet: b.quiet}
	case !a.number && op == ir.OpFMin:
		return between(-infinity, b.high)
	case !a.number:
		return between(b.low, infinity)
	case op == ir.OpFMin:
		return between(min(a.low, b.low), min(a.high, b.high))
	}
	return between(max(a.low, b.low), max(a.high, b.high))
}

func corners(op ir.Op, a, b, c bounds) bounds {
	if !a.finite() || !b.finite() || !c.finite() {
		return bounds{quiet: true}
	}
	end := func(of bounds, which int) uint32 {
		return math.Float32bits([...]float32{of.low, of.high}[which&1])
	}
	low, high := infinity, -infinity
	for i := range 8 {
		x := math.Float32frombits(op.Info().Eval(end(a, i), end(b, i>>1), end(c, i>>2), 0))
		low, high = min(low, x), max(high, x)
	}
	return between(low, high)
}
