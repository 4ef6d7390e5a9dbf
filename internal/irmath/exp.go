// Package irmath emits comparisons and the elementary functions as IR. Each function is a short minimax
// polynomial over exact operations, so it gives the same bits on every back end, and is within the
// precision that Vulkan asks for.
//
// It is part of Kiln's engine and is not kept compatible.
package irmath

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/jit/ir"
)

const (
	minNormal = 0x1p-126
	signBit   = 1 << 31
)

// Poly returns c[0] + c[1]*x + c[2]*x*x + ...
func Poly(x ir.F32, c ...float32) ir.F32 {
	b := x.Builder()
	sum := b.F(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		sum = sum.MulAdd(x, b.F(c[i]))
	}
	return sum
}

// clamp bounds x and lets NaN through.
func clamp(x ir.F32, low, high float32) ir.F32 {
	b := x.Builder()
	return b.F(high).Min(b.F(low).Max(x))
}

// withSign returns x, negated where sign's sign bit is set.
func withSign(x, sign ir.F32) ir.F32 {
	return x.Bits().Xor(sign.Bits().And(x.Builder().U(signBit))).AsF32()
}

// exp2 takes x from -127, which gives 0, to 128, which gives infinity.
func exp2(x ir.F32) ir.F32 {
	whole := x.Floor()
	scale := whole.Add(x.Builder().F(1<<23 + 127)).Bits().ShlN(23).AsF32()
	return Poly(x.Sub(whole), 1, 0.6931513, 0.24016444, 0.05579993, 0.009017005, 0.001867142).Mul(scale)
}

// Exp2 returns 2 to the x, exactly for whole numbers. It returns 0 where the result would be denormal.
func Exp2(x ir.F32) ir.F32 { return exp2(clamp(x, -127, 128)) }

// Exp returns e to the x.
func Exp(x ir.F32) ir.F32 { return Exp2(x.Mul(x.Builder().F(math.Log2E))) }

// log2 takes a positive, normal x.
func log2(x ir.F32) ir.F32 {
	// x is m * 2^exponent, with m between the square roots of a half and of two.
	const rootHalf = 0x3f3504f3
	above := x.Bits().AddN(-rootHalf)
	t := above.AndN(1<<23 - 1).AddN(rootHalf).AsF32().Sub(x.Builder().F(1))
	p := Poly(t, 1.4426949, -0.7213528, 0.48092324, -0.3602396, 0.28709853, -0.24887723, 0.23404397, -0.14581257)
	return p.MulAdd(t, above.SarN(23).Float())
}

// Log2 returns the logarithm to base 2, exactly for powers of two. A denormal counts as 0.
func Log2(x ir.F32) ir.F32 {
	b, infinity := x.Builder(), float32(math.Inf(1))
	special := x.Lt(b.F(0)).SelectF(b.U(ir.CanonicalNaN).AsF32(), x.Lt(b.F(minNormal)).SelectF(b.F(-infinity), x))
	return x.Ge(b.F(minNormal)).And(x.Lt(b.F(infinity))).SelectF(log2(x), special)
}

// Log returns the natural logarithm.
func Log(x ir.F32) ir.F32 { return Log2(x).Mul(x.Builder().F(math.Ln2)) }

// powFloor is the exponent below which Pow gives 0, so that products of its result stay clear of denormals.
const powFloor = -100

// Pow returns x to the y, or 0 if that is less than 2^-100. Vulkan leaves a negative x undefined:
// it counts as 0, unless y is a constant whole number or a half, which become products or a root.
func Pow(x, y ir.F32) ir.F32 {
	b := x.Builder()
	if n, known := y.Const(); known {
		switch {
		case n == 0.5:
			return x.Sqrt()
		case n >= 1 && n <= 1024 && n == float32(int(n)):
			return powN(x, int(n))
		}
	}
	z := x.Ge(b.F(minNormal)).SelectF(log2(x), b.F(-0x1p100).Min(x)).Mul(y)
	return exp2(z.Lt(b.F(powFloor)).SelectF(b.F(-127), b.F(128).Min(z)))
}

// powN squares and multiplies.
func powN(x ir.F32, n int) ir.F32 {
	if n == 1 {
		return x
	}
	b := x.Builder()
	least := exp2(b.F(powFloor / float32(n)))
	x = x.Abs().Lt(least).SelectF(b.F(0), x)
	power := x
	for bit := bits.Len(uint(n)) - 2; bit >= 0; bit-- {
		if power = power.Mul(power); n>>bit&1 != 0 {
			power = power.Mul(x)
		}
	}
	return power
}

// InverseSqrt returns 1 over the square root.
func InverseSqrt(x ir.F32) ir.F32 { return x.Builder().F(1).Div(x.Sqrt()) }

// Ldexp returns x times 2 to the exponent, or a zero of x's sign where that would be denormal.
func Ldexp(x ir.F32, exponent ir.I32) ir.F32 {
	b := x.Builder()
	for range 3 { // three normal factors reach from any float to any other
		part := exponent.Max(b.I(-126)).Min(b.I(127))
		x, exponent = x.Mul(part.AddN(127).ShlN(23).AsF32()), exponent.Sub(part)
	}
	return x.Abs().Lt(b.F(minNormal)).SelectF(withSign(b.F(0), x), x)
}

// Frexp splits x into a fraction whose size is from a half up to 1, and a power of two.
// Zero, infinity and NaN come back as they are, with an exponent of 0.
func Frexp(x ir.F32) (fraction ir.F32, exponent ir.I32) {
	b := x.Builder()
	denormal := x.Abs().Lt(b.F(minNormal))
	normal := denormal.SelectF(x.Mul(b.F(0x1p32)), x).Bits()
	exponent = normal.ShrN(23).AndN(0xff).Sub(denormal.Select(b.I(126+32), b.I(126)))
	fraction = normal.And(b.U(signBit | (1<<23 - 1))).Or(b.F(0.5).Bits()).AsF32()
	ordinary := x.Ne(b.F(0)).And(x.Abs().Le(b.F(math.MaxFloat32)))
	return ordinary.SelectF(fraction, x), ordinary.Select(exponent, b.I(0))
}
