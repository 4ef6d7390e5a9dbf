package geom

import "math"

// Mul returns a*b rounded, so that a following addition cannot be fused with it.
func Mul(a, b float64) float64 { return float64(a * b) }

// Radians converts an angle from degrees.
func Radians(degrees float64) float64 { return Mul(degrees, math.Pi/180) }

// Sincos returns the sine and cosine of x, from their Taylor series.
func Sincos(x float64) (sin, cos float64) {
	x = math.Remainder(x, 2*math.Pi)
	sin, cos = 1, 1
	for n := 30.0; n > 0; n -= 2 {
		sin = 1 - Mul(sin, x*x/(n*(n+1)))
		cos = 1 - Mul(cos, x*x/(n*(n-1)))
	}
	return Mul(sin, x), cos
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	sin, cos := Sincos(x)
	return sin / cos
}

// atan returns the arc tangent of x in [-1, 1], halving the angle twice before its series.
func atan(x float64) float64 {
	for range 2 {
		x /= 1 + math.Sqrt(1+Mul(x, x))
	}
	sum := 0.0
	for n := 23.0; n > 0; n -= 2 {
		sum = 1/n - Mul(sum, x*x)
	}
	return Mul(4*x, sum)
}

// Linear decodes an sRGB channel, clamped to [0, 1].
func Linear(encoded float64) float32 {
	switch {
	case !(encoded > 0):
		return 0
	case encoded <= 0.04045:
		return float32(encoded / 12.92)
	case encoded >= 1:
		return 1
	}
	// x^2.4 is x² times the fifth root of x², which Newton's method finds from √x.
	x := (encoded + 0.055) / 1.055
	square, root := Mul(x, x), math.Sqrt(x)
	for range 6 {
		root = (Mul(4, root) + square/(root*root*root*root)) / 5
	}
	return float32(square * root)
}

// LinearTable returns Linear for each value of a channel whose largest value is top.
func LinearTable(top int) []float32 {
	table := make([]float32, top+1)
	for i := range table {
		table[i] = Linear(float64(i) / float64(top))
	}
	return table
}

// Exp2 returns 2 to the power x, for x of moderate size.
func Exp2(x float64) float64 {
	whole := math.Floor(x)
	x, sum := Mul(x-whole, math.Ln2), 1.0
	for n := 20.0; n > 0; n-- {
		sum = 1 + Mul(sum, x/n)
	}
	return math.Ldexp(sum, int(whole))
}
