package irmath

import (
	"math"

	"github.com/kiln/kiln/jit/ir"
)

// reduce returns x less the nearest multiple of pi, and -0 where that multiple is odd, else 0.
func reduce(x ir.F32) (r, sign ir.F32) {
	const (
		whole  = 3 << 22 // adding it rounds to an integer, which lands in the low bits
		piHigh = 3.1415927410125732
	)
	b := x.Builder()
	biased := x.MulAdd(b.F(1/math.Pi), b.F(whole))
	k := biased.Sub(b.F(whole))
	return k.MulAdd(b.F(piHigh-math.Pi), k.MulAdd(b.F(-piHigh), x)), biased.Bits().ShlN(31).AsF32()
}

// sin and cos take r from -pi/2 to pi/2.
func sin(r ir.F32) ir.F32 {
	return Poly(r.Mul(r), 1, -0.16666657, 0.008333017, -0.00019806613, 2.6000516e-06).Mul(r)
}

func cos(r ir.F32) ir.F32 {
	return Poly(r.Mul(r), 1, -0.4999993, 0.04166399, -0.0013855925, 2.3194347e-05)
}

// flip applies the sign that reduce returned.
func flip(x, sign ir.F32) ir.F32 { return x.Bits().Xor(sign.Bits()).AsF32() }

// Sin returns the sine, within 3e-7 for arguments up to a thousand. It never leaves the range -1 to 1.
func Sin(x ir.F32) ir.F32 {
	r, sign := reduce(x)
	return flip(clamp(sin(r), -1, 1), sign)
}

// Cos returns the cosine, as precisely as Sin, with which it shares its first steps.
func Cos(x ir.F32) ir.F32 {
	r, sign := reduce(x)
	return flip(clamp(cos(r), -1, 1), sign)
}

// Tan returns the tangent.
func Tan(x ir.F32) ir.F32 {
	r, _ := reduce(x)
	// The cosine as the sine of the distance to the pole keeps its precision there.
	const halfPiHigh = 1.5707963705062866
	b := x.Builder()
	return sin(r).Div(sin(b.F(halfPiHigh).Sub(r.Abs()).Add(b.F(math.Pi/2 - halfPiHigh))))
}

// asinParts returns the arcsine of |x| where that is at most a half, and elsewhere half its arccosine.
func asinParts(x ir.F32) (angle ir.F32, large ir.Mask) {
	b, size := x.Builder(), x.Abs()
	large = size.Gt(b.F(0.5))
	square := large.SelectF(size.MulAdd(b.F(-0.5), b.F(0.5)), x.Mul(x))
	return Poly(square, 1, 0.16665563, 0.07540939, 0.040006895, 0.050011534).Mul(large.SelectF(square.Sqrt(), size)), large
}

// Asin returns the arcsine.
func Asin(x ir.F32) ir.F32 {
	b := x.Builder()
	angle, large := asinParts(x)
	return withSign(large.SelectF(angle.MulAdd(b.F(-2), b.F(math.Pi/2)), angle), x)
}

// Acos returns the arccosine.
func Acos(x ir.F32) ir.F32 {
	b := x.Builder()
	angle, large := asinParts(x)
	angle = large.SelectF(angle.Add(angle), b.F(math.Pi/2).Sub(angle))
	return x.Lt(b.F(0)).SelectF(b.F(math.Pi).Sub(angle), angle)
}

// atan takes t from 0 to 1, and returns its arctangent, or where steep that of 1/t.
func atan(t ir.F32, steep ir.Mask) ir.F32 {
	angle := Poly(t.Mul(t), 1, -0.3332849, 0.19897869, -0.13544555, 0.08484054, -0.037796225, 0.008106183).Mul(t)
	return steep.SelectF(t.Builder().F(math.Pi/2).Sub(angle), angle)
}

// Atan returns the arctangent.
func Atan(x ir.F32) ir.F32 {
	one, size := x.Builder().F(1), x.Abs()
	steep := size.Gt(one)
	return withSign(atan(steep.SelectF(one.Div(size), size), steep), x)
}

// Atan2 returns the angle of the point (x, y), from -pi to pi. The origin's is 0.
func Atan2(y, x ir.F32) ir.F32 {
	b, rise, run := x.Builder(), y.Abs(), x.Abs()
	steep := rise.Gt(run)
	t := steep.SelectF(run, rise).Div(steep.SelectF(rise, run))
	t = rise.Eq(run).SelectF(run.Eq(b.F(0)).SelectF(b.F(0), b.F(1)), t) // zeros and infinities
	angle := atan(t, steep)
	return withSign(x.Lt(b.F(0)).SelectF(b.F(math.Pi).Sub(angle), angle), y)
}

// nearZero returns an odd series in x where x is small, since there the usual formula cancels.
func nearZero(x, elsewhere ir.F32, series ...float32) ir.F32 {
	return x.Abs().Lt(x.Builder().F(0.125)).SelectF(Poly(x.Mul(x), series...).Mul(x), elsewhere)
}

// halfExp returns half of e to the |x|, and half of its reciprocal.
func halfExp(x ir.F32) (large, small ir.F32) {
	b := x.Builder()
	large = Exp2(x.Abs().MulAdd(b.F(math.Log2E), b.F(-1)))
	return large, b.F(0.25).Div(b.F(0x1p100).Min(large))
}

// Sinh returns the hyperbolic sine.
func Sinh(x ir.F32) ir.F32 {
	large, small := halfExp(x)
	return nearZero(x, withSign(large.Sub(small), x), 1, 1.0/6, 1.0/120)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x ir.F32) ir.F32 {
	large, small := halfExp(x)
	return large.Add(small)
}

// Tanh returns the hyperbolic tangent.
func Tanh(x ir.F32) ir.F32 {
	b := x.Builder()
	e := exp2(clamp(x.Mul(b.F(2*math.Log2E)), -30, 30))
	return nearZero(x, e.Sub(b.F(1)).Div(e.Add(b.F(1))), 1, -1.0/3, 2.0/15)
}

// logOfSum returns the logarithm of x + sqrt(x*x + c) without overflow.
func logOfSum(x ir.F32, c float32) ir.F32 {
	b := x.Builder()
	huge := x.Gt(b.F(0x1p20))
	sum := huge.SelectF(x, x.Add(x.MulAdd(x, b.F(c)).Sqrt()))
	return Log2(sum).MulAdd(b.F(math.Ln2), huge.SelectF(b.F(math.Ln2), b.F(0)))
}

// Asinh returns the inverse hyperbolic sine.
func Asinh(x ir.F32) ir.F32 {
	return nearZero(x, withSign(logOfSum(x.Abs(), 1), x), 1, -1.0/6, 3.0/40)
}

// Acosh returns the inverse hyperbolic cosine.
func Acosh(x ir.F32) ir.F32 { return logOfSum(x, -1) }

// Atanh returns the inverse hyperbolic tangent.
func Atanh(x ir.F32) ir.F32 {
	b := x.Builder()
	return nearZero(x, Log2(b.F(1).Add(x).Div(b.F(1).Sub(x))).Mul(b.F(math.Ln2/2)), 1, 1.0/3, 1.0/5)
}
