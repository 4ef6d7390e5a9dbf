package alu

import (
	"math"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

var floatOps = map[spv.Op]*Op{
	spv.OpFNegate:           each("fn = fn", 1, func(_ *Call, a operands) Scalar { return negate(a[0]) }),
	spv.OpFAdd:              each("fn = fn fn", 1, func(c *Call, a operands) Scalar { return c.add(a[0], a[1]) }),
	spv.OpFSub:              each("fn = fn fn", 1, subtract),
	spv.OpFMul:              each("fn = fn fn", 1, multiply),
	spv.OpVectorTimesScalar: each("fn = fn f1", 1, multiply),
	spv.OpMatrixTimesScalar: each("fnm = fnm f1", 1, multiply),
	spv.OpFDiv:              whole("fn = fn fn", 1, divide),
	spv.OpFMod:              remainder(ir.F32.Floor),
	spv.OpFRem:              remainder(ir.F32.Trunc),

	spv.OpFOrdEqual:              lift2(1, ir.F32.Eq),
	spv.OpFOrdNotEqual:           lift2(3, differ),
	spv.OpFOrdLessThan:           lift2(1, ir.F32.Lt),
	spv.OpFOrdLessThanEqual:      lift2(1, ir.F32.Le),
	spv.OpFOrdGreaterThan:        lift2(1, ir.F32.Gt),
	spv.OpFOrdGreaterThanEqual:   lift2(1, ir.F32.Ge),
	spv.OpFUnordEqual:            unless(differ),
	spv.OpFUnordNotEqual:         lift2(1, ir.F32.Ne),
	spv.OpFUnordLessThan:         unless(ir.F32.Ge),
	spv.OpFUnordLessThanEqual:    unless(ir.F32.Gt),
	spv.OpFUnordGreaterThan:      unless(ir.F32.Le),
	spv.OpFUnordGreaterThanEqual: unless(ir.F32.Lt),
	spv.OpIsNan:                  lift1(1, isNaN),
	spv.OpIsInf:                  lift1(2, func(x ir.F32) ir.Mask { return x.Abs().Gt(like(x, math.MaxFloat32)) }),

	spv.OpConvertFToS:   lift1(1, ir.F32.Int),
	spv.OpConvertFToU:   lift1(6, toUnsigned),
	spv.OpConvertSToF:   lift1(1, ir.I32.Float),
	spv.OpConvertUToF:   lift1(5, ir.I32.FloatU),
	spv.OpQuantizeToF16: lift1(6, quantize),
	spv.OpBitcast:       each("xn = xn", 2, func(c *Call, a operands) Scalar { return FromStored(c.Kind, a[0].Stored()) }),

	spv.OpDPdx:         derivative(fineX),
	spv.OpDPdy:         derivative(fineY),
	spv.OpFwidth:       derivative(width(fineX, fineY)),
	spv.OpDPdxFine:     derivative(fineX),
	spv.OpDPdyFine:     derivative(fineY),
	spv.OpFwidthFine:   derivative(width(fineX, fineY)),
	spv.OpDPdxCoarse:   derivative(coarseX),
	spv.OpDPdyCoarse:   derivative(coarseY),
	spv.OpFwidthCoarse: derivative(width(coarseX, coarseY)),
}

var floatFunctions = map[spv.GLSL]*Op{
	spv.GLSLRound:     lift1(1, ir.F32.RoundEven),
	spv.GLSLRoundEven: lift1(1, ir.F32.RoundEven),
	spv.GLSLTrunc:     lift1(1, ir.F32.Trunc),
	spv.GLSLFloor:     lift1(1, ir.F32.Floor),
	spv.GLSLCeil:      lift1(1, ir.F32.Ceil),
	spv.GLSLFract:     lift1(2, func(x ir.F32) ir.F32 { return x.Sub(x.Floor()) }),
	spv.GLSLFAbs:      lift1(1, ir.F32.Abs),
	spv.GLSLFSign:     lift1(4, sign),
	spv.GLSLRadians:   lift1(1, func(x ir.F32) ir.F32 { return x.Mul(like(x, math.Pi/180)) }),
	spv.GLSLDegrees:   lift1(1, func(x ir.F32) ir.F32 { return x.Mul(like(x, 180/math.Pi)) }),

	spv.GLSLSin:         lift1(16, irmath.Sin),
	spv.GLSLCos:         lift1(16, irmath.Cos),
	spv.GLSLTan:         lift1(24, irmath.Tan),
	spv.GLSLAsin:        lift1(20, irmath.Asin),
	spv.GLSLAcos:        lift1(20, irmath.Acos),
	spv.GLSLAtan:        lift1(20, irmath.Atan),
	spv.GLSLAtan2:       lift2(28, irmath.Atan2),
	spv.GLSLSinh:        lift1(28, irmath.Sinh),
	spv.GLSLCosh:        lift1(20, irmath.Cosh),
	spv.GLSLTanh:        lift1(28, irmath.Tanh),
	spv.GLSLAsinh:       lift1(32, irmath.Asinh),
	spv.GLSLAcosh:       lift1(32, irmath.Acosh),
	spv.GLSLAtanh:       lift1(32, irmath.Atanh),
	spv.GLSLPow:         lift2(20, irmath.Pow),
	spv.GLSLExp:         lift1(16, irmath.Exp),
	spv.GLSLLog:         lift1(20, irmath.Log),
	spv.GLSLExp2:        lift1(14, irmath.Exp2),
	spv.GLSLLog2:        lift1(20, irmath.Log2),
	spv.GLSLSqrt:        lift1(1, ir.F32.Sqrt),
	spv.GLSLInverseSqrt: lift1(2, irmath.InverseSqrt),

	spv.GLSLFMin:   lift2(1, constantLast(ir.F32.Min)),
	spv.GLSLFMax:   lift2(1, constantLast(ir.F32.Max)),
	spv.GLSLFClamp: lift3(2, func(x, lo, hi ir.F32) ir.F32 { return x.Max(lo).Min(hi) }),
	spv.GLSLNMin:   lift2(3, numberMin),
	spv.GLSLNMax:   lift2(3, numberMax),
	spv.GLSLNClamp: lift3(6, func(x, lo, hi ir.F32) ir.F32 { return numberMin(numberMax(x, lo), hi) }),
	spv.GLSLFma:    lift3(1, ir.F32.MulAdd),
	spv.GLSLFMix: each("fn = fn fn fn", 2, func(c *Call, a operands) Scalar {
		x, y, t := a[0].F(), a[1].F(), a[2].F()
		return Float(c.mulAdd(y, t, c.mulAdd(t.Neg(), x, x))) // exact at both ends
	}),
	spv.GLSLStep:       lift2(2, func(edge, x ir.F32) ir.F32 { return x.Lt(edge).SelectF(like(x, 0), like(x, 1)) }),
	spv.GLSLSmoothStep: each("fn = fn fn fn", 8, smoothStep),

	spv.GLSLModfStruct:  modf,
	spv.GLSLModf:        storingSecond(modf),
	spv.GLSLFrexpStruct: frexp,
	spv.GLSLFrexp:       storingSecond(frexp),
	spv.GLSLLdexp:       lift2(12, irmath.Ldexp),
}

var modf = pair("fn fn = fn", 5, func(a operands) (Scalar, Scalar) {
	x := a[0].F()
	part := x.Trunc()
	return Float(x.Eq(part).SelectF(signedZero(x), x.Sub(part))), Float(part)
})

var frexp = pair("fn in = fn", 12, func(a operands) (Scalar, Scalar) {
	fraction, exponent := irmath.Frexp(a[0].F())
	return Float(fraction), Int(exponent)
})

// like returns a constant of x's builder.
func like(x ir.F32, c float32) ir.F32 { return x.Builder().F(c) }

func signedZero(x ir.F32) ir.F32 { return x.Bits().And(x.Builder().U(1 << 31)).AsF32() }

// product returns x*y as a value that an addition may fuse with.
func (c *Call) product(x, y ir.F32) Scalar {
	s := Float(x.Mul(y))
	if _, constant := s.Const(); !constant && !c.Precise {
		s.factors = &[2]ir.F32{x, y}
	}
	return s
}

func multiply(c *Call, a operands) Scalar { return c.product(a[0].F(), a[1].F()) }

func negate(x Scalar) Scalar {
	s := Float(x.F().Neg())
	if x.factors != nil {
		s.factors = &[2]ir.F32{x.factors[0].Neg(), x.factors[1]}
	}
	return s
}

func (c *Call) add(x, y Scalar) Scalar {
	switch {
	case c.Precise:
	case y.factors != nil:
		return Float(y.factors[0].MulAdd(y.factors[1], x.F()))
	case x.factors != nil:
		return Float(x.factors[0].MulAdd(x.factors[1], y.F()))
	}
	return Float(x.F().Add(y.F()))
}

func subtract(c *Call, a operands) Scalar {
	if a[0].factors == nil && a[1].factors == nil {
		return Float(a[0].F().Sub(a[1].F()))
	}
	return c.add(a[0], negate(a[1]))
}

// mulAdd returns x*y + z, fused if that is allowed.
func (c *Call) mulAdd(x, y, z ir.F32) ir.F32 {
	if c.Precise {
		return x.Mul(y).Add(z)
	}
	return x.MulAdd(y, z)
}

// inverse returns 1/y if y is a constant whose whole multiples, multiplied by that, give whole numbers.
func inverse(y ir.F32) (ir.F32, bool) {
	d, ok := y.Const()
	if size := math.Abs(float64(d)); !ok || !(size >= 0x1p-100 && size <= 0x1p100) {
		return y, false
	}
	r := 1 / d
	return like(y, r), math.Abs(float64(float64(r)*float64(d))-1) <= 0x1p-25
}

// quotient divides, by a multiplication where that is as good.
func (c *Call) quotient(x, y ir.F32) Scalar {
	_, constant := x.Const()
	if r, ok := inverse(y); ok && !constant && !c.Precise {
		return c.product(x, r)
	}
	return Float(x.Div(y))
}

func divide(c *Call) []Scalar {
	x, y := c.Args[0], c.Args[1]
	out := make([]Scalar, len(x))
	shared := len(y) > 2 && !c.Precise
	for _, d := range y {
		shared = shared && d.h == y[0].h
	}
	_, exact := inverse(y[0].F())
	if d, constant := y[0].F().Const(); constant && (exact || d == float32(math.Trunc(float64(d)))) {
		shared = false // dividing by a whole number stays exact where it can be
	}
	var r ir.F32
	if shared {
		r = c.B.F(1).Div(y[0].F())
	}
	for i := range out {
		if shared {
			out[i] = c.product(x[i].F(), r)
		} else {
			out[i] = c.quotient(x[i].F(), y[i].F())
		}
	}
	return out
}

func remainder(round func(ir.F32) ir.F32) *Op {
	return each("fn = fn fn", 3, func(c *Call, a operands) Scalar {
		x, y := a[0].F(), a[1].F()
		return Float(c.mulAdd(round(c.quotient(x, y).F()), y.Neg(), x))
	})
}

func differ(x, y ir.F32) ir.Mask { return x.Lt(y).Or(x.Gt(y)) }

func unless(compare func(x, y ir.F32) ir.Mask) *Op {
	return lift2(2, func(x, y ir.F32) ir.Mask { return compare(x, y).Not() })
}

func isNaN(x ir.F32) ir.Mask { return x.Ne(x) }

func toUnsigned(x ir.F32) ir.I32 {
	half := like(x, 1<<31)
	return x.Ge(half).Select(x.Sub(half).Int().Or(x.Builder().U(1<<31)), x.Int())
}

func quantize(x ir.F32) ir.F32 {
	return x.Abs().Lt(like(x, 0x1p-14)).SelectF(signedZero(x), x.Half().FromHalf())
}

func sign(x ir.F32) ir.F32 {
	zero := like(x, 0)
	return x.Gt(zero).SelectF(like(x, 1), x.Lt(zero).SelectF(like(x, -1), zero))
}

// constantLast orders the operands of a minimum or maximum so that a constant tames a NaN.
func constantLast(f func(x, y ir.F32) ir.F32) func(x, y ir.F32) ir.F32 {
	return func(x, y ir.F32) ir.F32 {
		if _, ok := x.Const(); ok {
			return f(y, x)
		}
		return f(x, y)
	}
}

func numberMin(x, y ir.F32) ir.F32 { return isNaN(y).SelectF(x, x.Min(y)) }

func numberMax(x, y ir.F32) ir.F32 { return isNaN(y).SelectF(x, x.Max(y)) }

func smoothStep(c *Call, a operands) Scalar {
	b, from, to := c.B, a[0].F(), a[1].F()
	t := c.quotient(a[2].F().Sub(from), to.Sub(from)).F().Max(b.F(0)).Min(b.F(1))
	return c.product(t.Mul(t), c.mulAdd(t, b.F(-2), b.F(3)))
}

func derivative(f func(ir.F32) ir.F32) *Op {
	op := lift1(4, f)
	op.Derivative = true
	return op
}

// A quad is lanes 0 and 1 above lanes 2 and 3.
func fineX(x ir.F32) ir.F32   { return x.Swizzle([4]int{1, 1, 3, 3}).Sub(x.Swizzle([4]int{0, 0, 2, 2})) }
func fineY(x ir.F32) ir.F32   { return x.Swizzle([4]int{2, 3, 2, 3}).Sub(x.Swizzle([4]int{0, 1, 0, 1})) }
func coarseX(x ir.F32) ir.F32 { return x.Swizzle([4]int{1, 1, 1, 1}).Sub(x.Swizzle([4]int{})) }
func coarseY(x ir.F32) ir.F32 { return x.Swizzle([4]int{2, 2, 2, 2}).Sub(x.Swizzle([4]int{})) }

func width(dx, dy func(ir.F32) ir.F32) func(ir.F32) ir.F32 {
	return func(x ir.F32) ir.F32 { return dx(x).Abs().Add(dy(x).Abs()) }
}
