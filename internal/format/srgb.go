package format

import (
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

// Both directions replace the curve's power with a minimax polynomial. Each is within a tenth of an
// 8-bit step, so encoding undoes decoding, and 0 and 1 are exact.
var (
	// srgbToLinear takes a value from 11/255 to 1.
	srgbToLinear = [...]float32{0.00107944, 0.027619442, 0.5654078, 0.5157508, -0.10985755}
	// linearToSRGB takes the square root of a value from 0.0031308 to 1, and gives 255ths.
	linearToSRGB = [...]float32{-10.228163, 387.08063, -357.71268, 518.08093, -414.05817, 131.91995}
)

// decodeSRGB returns the linear value of an 8-bit code that has been multiplied by scale, a power of two.
func decodeSRGB(b *ir.Builder, code ir.F32, scale float32) ir.F32 {
	var coefficients [len(srgbToLinear)]float32
	power := 1.0
	for i, c := range srgbToLinear {
		coefficients[i] = float32(float64(c) / power)
		power *= 255 * float64(scale)
	}
	curve := irmath.Poly(code, coefficients[:]...)
	return code.Lt(b.F(11*scale)).SelectF(code.Mul(b.F(1/(255*12.92)/scale)), curve)
}

// encodeSRGB returns the 8-bit code of a linear value from 0 to 1, plus wholeBias.
func encodeSRGB(b *ir.Builder, x ir.F32) ir.F32 {
	curve := irmath.Poly(x.Sqrt(), linearToSRGB[:]...)
	return x.Lt(b.F(0.0031308)).SelectF(x.Mul(b.F(255*12.92)), curve).Add(b.F(wholeBias))
}
