package irtest

import (
	"math"

	"github.com/kiln/kiln/internal/format"
)

// Decode returns the channels of a texel by Vulkan's formulas, as a reference for generated code.
func Decode(f format.Format, texel []byte) [4]float64 {
	field := func(at, bits int) (n int64) {
		for i := range bits {
			n |= int64(texel[(at+i)/8]>>((at+i)%8)&1) << i
		}
		return n
	}
	channels := [4]float64{3: 1}
	for c := range f.Channels() {
		bits := f.ChannelBits(c)
		n := field(f.ChannelOffset(c), bits)
		signed, most := float64(n<<(64-bits)>>(64-bits)), float64(int64(1)<<bits-1)
		x := float64(n)
		switch numeric := f.Numeric(); {
		case f.SharedExponent():
			x = math.Ldexp(x, int(field(27, 5))-24)
		case numeric == format.UNorm, numeric == format.SRGB && c == 3:
			x /= most
		case numeric == format.SRGB:
			x = LinearOf(x / most)
		case numeric == format.SNorm:
			x = max(signed/math.Floor(most/2), -1)
		case numeric == format.SInt, numeric == format.SScaled:
			x = signed
		case numeric == format.UFloat:
			x = smallFloat(n, bits-5)
		case numeric == format.SFloat && bits == 16:
			x = math.Copysign(smallFloat(n&0x7fff, 10), signed)
		case numeric == format.SFloat:
			x = float64(math.Float32frombits(uint32(n)))
		}
		channels[c] = x
	}
	return channels
}

// Channel returns the number that a shader sees in a word that came from a format.
func Channel(f format.Format, word uint32) float64 {
	switch f.Class() {
	case format.Int:
		return float64(int32(word))
	case format.Uint:
		return float64(word)
	}
	return float64(math.Float32frombits(word))
}

// LinearOf decodes an sRGB value.
func LinearOf(x float64) float64 {
	if x <= 0.04045 {
		return x / 12.92
	}
	return math.Pow((x+0.055)/1.055, 2.4)
}

// SRGBOf encodes a linear value.
func SRGBOf(x float64) float64 {
	if x <= 0.0031308 {
		return x * 12.92
	}
	return 1.055*math.Pow(x, 1/2.4) - 0.055
}

// smallFloat decodes a float with five bits of exponent and no sign.
func smallFloat(n int64, digits int) float64 {
	exponent, mantissa := int(n>>digits), float64(n&(1<<digits-1))
	switch {
	case exponent == 0:
		return math.Ldexp(mantissa, -14-digits)
	case exponent < 31:
		return math.Ldexp(mantissa+math.Ldexp(1, digits), exponent-15-digits)
	case mantissa == 0:
		return math.Inf(1)
	}
	return math.NaN()
}
