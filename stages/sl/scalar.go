package sl

import "math"

// Pi is half a turn, in radians.
const Pi = 3.14159265358979323846264338327950288

// Abs returns the magnitude of x.
func Abs(x float32) float32 { return via(math.Abs, x) }

// Sign returns -1, 0 or 1.
func Sign(x float32) float32 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return 0
}

// Floor rounds x down.
func Floor(x float32) float32 { return via(math.Floor, x) }

// Ceil rounds x up.
func Ceil(x float32) float32 { return via(math.Ceil, x) }

// Trunc rounds x towards zero.
func Trunc(x float32) float32 { return via(math.Trunc, x) }

// Round rounds x to the nearest whole number, and a half to the even one.
func Round(x float32) float32 { return via(math.RoundToEven, x) }

// Fract returns x - Floor(x).
func Fract(x float32) float32 { return x - Floor(x) }

// Mod returns x - m*Floor(x/m), which has the sign of m.
func Mod(x, m float32) float32 { return x - float32(m*Floor(x/m)) }

// Clamp returns the number from lo to hi that is nearest to x.
func Clamp(x, lo, hi float32) float32 { return min(max(x, lo), hi) }

// Saturate returns Clamp(x, 0, 1).
func Saturate(x float32) float32 { return Clamp(x, 0, 1) }

// Mix goes from a to b as t goes from 0 to 1.
func Mix(a, b, t float32) float32 { return float32(a*(1-t)) + float32(b*t) }

// Step returns 0 if x is below edge, and otherwise 1.
func Step(edge, x float32) float32 {
	if x < edge {
		return 0
	}
	return 1
}

// SmoothStep rises smoothly from 0 to 1 as x goes from lo to hi.
func SmoothStep(lo, hi, x float32) float32 {
	t := Saturate((x - lo) / (hi - lo))
	return float32(t * t * (3 - float32(2*t)))
}

// Sqrt returns the square root of x.
func Sqrt(x float32) float32 { return via(math.Sqrt, x) }

// InverseSqrt returns 1 / Sqrt(x).
func InverseSqrt(x float32) float32 { return 1 / Sqrt(x) }

// Pow returns x to the power y. In a shader x must not be negative, nor zero unless y is positive.
func Pow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

// Exp returns e to the power x.
func Exp(x float32) float32 { return via(math.Exp, x) }

// Exp2 returns 2 to the power x.
func Exp2(x float32) float32 { return via(math.Exp2, x) }

// Log returns the natural logarithm of x.
func Log(x float32) float32 { return via(math.Log, x) }

// Log2 returns the binary logarithm of x.
func Log2(x float32) float32 { return via(math.Log2, x) }

// Radians converts an angle from degrees.
func Radians(degrees float32) float32 { return float32(degrees * (Pi / 180)) }

// Degrees converts an angle from radians.
func Degrees(radians float32) float32 { return float32(radians * (180 / Pi)) }

// Sin returns the sine of x radians.
func Sin(x float32) float32 { return via(math.Sin, x) }

// Cos returns the cosine of x radians.
func Cos(x float32) float32 { return via(math.Cos, x) }

// Tan returns the tangent of x radians.
func Tan(x float32) float32 { return via(math.Tan, x) }

// Asin returns the angle whose sine is x.
func Asin(x float32) float32 { return via(math.Asin, x) }

// Acos returns the angle whose cosine is x.
func Acos(x float32) float32 { return via(math.Acos, x) }

// Atan returns the angle whose tangent is x.
func Atan(x float32) float32 { return via(math.Atan, x) }

// Atan2 returns the angle of the point (x, y), from -Pi to Pi.
func Atan2(y, x float32) float32 { return float32(math.Atan2(float64(y), float64(x))) }

// Sinh returns the hyperbolic sine of x.
func Sinh(x float32) float32 { return via(math.Sinh, x) }

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float32) float32 { return via(math.Cosh, x) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float32) float32 { return via(math.Tanh, x) }

// IsNaN reports whether x is not a number.
func IsNaN(x float32) bool { return math.IsNaN(float64(x)) }

// IsInf reports whether x is an infinity of either sign.
func IsInf(x float32) bool { return math.IsInf(float64(x), 0) }

// Select returns a if cond is true, and otherwise b. Both are evaluated.
func Select[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

// PackUnorm4x8 packs four numbers from 0 to 1 into bytes, with X in the lowest.
func PackUnorm4x8(v Vec4) uint32 { return pack(0, 255, v.X, v.Y, v.Z, v.W) }

// PackSnorm4x8 packs four numbers from -1 to 1 into signed bytes, with X in the lowest.
func PackSnorm4x8(v Vec4) uint32 { return pack(-1, 127, v.X, v.Y, v.Z, v.W) }

// PackUnorm2x16 packs two numbers from 0 to 1 into 16 bits each, with X in the lower.
func PackUnorm2x16(v Vec2) uint32 { return pack(0, 65535, v.X, v.Y) }

// PackSnorm2x16 packs two numbers from -1 to 1 into 16 signed bits each, with X in the lower.
func PackSnorm2x16(v Vec2) uint32 { return pack(-1, 32767, v.X, v.Y) }

// PackHalf2x16 packs two half-precision numbers, with X in the lower bits.
func PackHalf2x16(v Vec2) uint32 { return toHalf(v.X) | toHalf(v.Y)<<16 }

// UnpackUnorm4x8 undoes [PackUnorm4x8].
func UnpackUnorm4x8(p uint32) Vec4 {
	return UV4(p&255, p>>8&255, p>>16&255, p>>24).Float().DivScalar(255)
}

// UnpackSnorm4x8 undoes [PackSnorm4x8].
func UnpackSnorm4x8(p uint32) Vec4 {
	return V4(float32(int8(p)), float32(int8(p>>8)), float32(int8(p>>16)), float32(int8(p>>24))).DivScalar(127).Clamp(-1, 1)
}

// UnpackUnorm2x16 undoes [PackUnorm2x16].
func UnpackUnorm2x16(p uint32) Vec2 { return UV2(p&65535, p>>16).Float().DivScalar(65535) }

// UnpackSnorm2x16 undoes [PackSnorm2x16].
func UnpackSnorm2x16(p uint32) Vec2 {
	return V2(float32(int16(p)), float32(int16(p>>16))).DivScalar(32767).Clamp(-1, 1)
}

// UnpackHalf2x16 undoes [PackHalf2x16].
func UnpackHalf2x16(p uint32) Vec2 { return V2(fromHalf(p&65535), fromHalf(p>>16)) }
