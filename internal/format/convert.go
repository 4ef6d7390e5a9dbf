package format

import (
	"math"

	"github.com/kiln/kiln/jit/ir"
)

// Defaults returns what the channels that a format lacks read as: 0, 0, 0, 1.
func (f Format) Defaults(b *ir.Builder) [4]ir.I32 {
	texel := [4]ir.I32{b.I(0), b.I(0), b.I(0), b.I(1)}
	if f.Class() == Float {
		texel[3] = b.F(1).Bits()
	}
	return texel
}

// numeric returns the numeric type of channel c.
func (f Format) numeric(c int) Numeric {
	if c == 3 && f.Numeric() == SRGB {
		return UNorm
	}
	return f.Numeric()
}

// Unpack turns a texel's words into the four channels that a shader sees, floats as their bits and
// sRGB decoded. Bits of the last word that lie beyond the texel are ignored.
func (f Format) Unpack(b *ir.Builder, words []ir.I32) [4]ir.I32 {
	in := &table[f]
	texel := f.Defaults(b)
	for c, field := range in.fields[:in.channels] {
		word := words[field.word()]
		switch numeric := f.numeric(c); {
		case f.SharedExponent():
			const bias = 15
			scale := in.exponent.unsigned(word).AddN(127 - bias - field.bits).ShlN(23).AsF32()
			texel[c] = field.unsigned(word).Float().Mul(scale).Bits()
		case numeric == UInt:
			texel[c] = field.unsigned(word)
		case numeric == SInt:
			texel[c] = field.signed(word)
		default:
			texel[c] = field.float(b, word, numeric).Bits()
		}
	}
	return texel
}

func (f field) unsigned(word ir.I32) ir.I32 {
	if word = word.ShrN(f.shift()); f.shift()+f.bits < 32 {
		word = word.AndN(int(f.most()))
	}
	return word
}

func (f field) signed(word ir.I32) ir.I32 {
	return word.ShlN(32 - f.shift() - f.bits).SarN(32 - f.bits)
}

// scaled returns the unsigned field times a power of two, which it also returns. That saves a shift.
func (f field) scaled(b *ir.Builder, word ir.I32) (ir.F32, float32) {
	if f.shift()+f.bits == 32 {
		return f.unsigned(word).Float(), 1
	}
	return word.And(b.U(f.most() << f.shift())).Float(), float32(uint32(1) << f.shift())
}

func (f field) float(b *ir.Builder, word ir.I32, numeric Numeric) ir.F32 {
	switch numeric {
	case UNorm:
		x, scale := f.scaled(b, word)
		if f.bits > 16 { // a rounded reciprocal is too coarse for Pack to undo
			return x.Div(b.F(float32(f.most()) * scale))
		}
		return x.Mul(b.F(1 / float32(f.most()) / scale))
	case SRGB:
		x, scale := f.scaled(b, word)
		return decodeSRGB(b, x, scale)
	case SNorm:
		return f.signed(word).Float().Mul(b.F(1 / float32(f.most()>>1))).Max(b.F(-1))
	case UScaled:
		return f.unsigned(word).Float()
	case SScaled:
		return f.signed(word).Float()
	case UFloat: // a half without its sign and last digits
		return f.unsigned(word).ShlN(15 - f.bits).FromHalf()
	}
	if f.bits == 16 {
		return word.ShrN(f.shift()).FromHalf()
	}
	return word.AsF32()
}

// Pack turns four channels into a texel's words: it clamps, encodes sRGB and rounds to nearest.
// NaN becomes 0 in a fixed-point format. A channel that is the zero handle counts as 0.
func (f Format) Pack(b *ir.Builder, texel [4]ir.I32) []ir.I32 {
	in := &table[f]
	for c, x := range texel {
		if !x.Valid() {
			texel[c] = b.I(0)
		}
	}
	if f.SharedExponent() {
		return []ir.I32{in.packShared(b, texel)}
	}
	words := make([]ir.I32, f.Words())
	for c, field := range in.fields[:in.channels] {
		bits := field.encode(b, texel[c], f.numeric(c)).ShlN(field.shift())
		if w := words[field.word()]; w.Valid() {
			bits = w.Or(bits)
		}
		words[field.word()] = bits
	}
	return words
}

// wholeBias is the float whose last place is 1. Adding it leaves a rounded integer in the low bits.
const wholeBias = 1 << 23

// encode returns the field's value in the low bits of a word. The other bits are 0, or else so high
// that the shift into place drops them.
func (f field) encode(b *ir.Builder, value ir.I32, numeric Numeric) ir.I32 {
	x, most := value.AsF32(), f.most()
	unbias := func(biased ir.F32) ir.I32 {
		if f.shift() >= 8 {
			return biased.Bits()
		}
		return biased.Bits().And(b.U(most))
	}
	// NaN passes through this clamp, and converts to an integer whose low bits are 0.
	clampSigned := func(low, high float32) ir.F32 { return b.F(high).Min(b.F(low).Max(x)) }
	switch numeric {
	case UNorm:
		if x = x.Max(b.F(0)).Min(b.F(1)); f.bits > 16 {
			return x.Mul(b.F(float32(most))).RoundInt()
		}
		return unbias(x.MulAdd(b.F(float32(most)), b.F(wholeBias)))
	case SRGB:
		return unbias(encodeSRGB(b, x.Max(b.F(0)).Min(b.F(1))))
	case SNorm:
		return clampSigned(-1, 1).Mul(b.F(float32(most >> 1))).RoundInt().And(b.U(most))
	case UScaled:
		return x.Max(b.F(0)).Min(b.F(float32(most))).RoundInt()
	case SScaled:
		return clampSigned(-1-float32(most>>1), float32(most>>1)).RoundInt().And(b.U(most))
	case UFloat:
		return f.encodeUFloat(b, x)
	}
	switch {
	case numeric == SFloat && f.bits == 16:
		return x.Half()
	case numeric == SFloat:
		return x.Canon().Bits()
	case f.bits == 32:
		return value
	case numeric == SInt:
		return value.Max(b.U(^(most >> 1))).Min(b.U(most >> 1)).And(b.U(most))
	}
	return value.MinU(b.U(most))
}

// encodeUFloat makes a float of five exponent bits and no sign. Negative numbers become 0, and those
// that are too large become the largest finite one.
func (f field) encodeUFloat(b *ir.Builder, x ir.F32) ir.I32 {
	digits := f.bits - 5
	infinity := int32(31) << digits
	largest := float32(65536 - int32(32768)>>digits)
	bounded := x.Max(b.F(0)).Min(b.F(largest))

	// Adding the float whose last place is the result's rounds once, denormals included.
	exponent := bounded.Max(b.F(0x1p-14)).Bits().AndN(0x7f800000)
	bias := exponent.AddN((23 - digits) << 23)
	bits := bounded.Add(bias.AsF32()).Bits().Sub(bias).Add(exponent.AddN(-(127 - 14) << 23).ShrN(23 - digits))
	special := x.Eq(x).Select(b.I(infinity), b.U(f.most()))
	return x.Le(b.F(math.MaxFloat32)).Select(bits, special)
}

// packShared follows Vulkan's conversion to a shared exponent.
func (in *info) packShared(b *ir.Builder, texel [4]ir.I32) ir.I32 {
	const digits, bias, largest = 9, 15, 511 << 7
	var rgb [3]ir.F32
	for c := range rgb {
		rgb[c] = texel[c].AsF32().Max(b.F(0)).Min(b.F(largest))
	}
	// Rounding the brightest channel first lets a carry raise the exponent.
	rounded := rgb[0].Max(rgb[1]).Max(rgb[2]).Bits().AddN(1 << (23 - digits))
	exponent := rounded.ShrN(23).AddN(bias + 1 - 127).Max(b.I(0))
	scale := b.I(127 + bias + digits).Sub(exponent).ShlN(23).AsF32()
	word := exponent.ShlN(in.exponent.shift())
	for c, x := range rgb {
		word = word.Or(x.MulAdd(scale, b.F(0.5)).Int().ShlN(in.fields[c].shift()))
	}
	return word
}

// Encode returns the words that Pack makes of one texel, and zeros after them.
func (f Format) Encode(texel [4]uint32) (words [4]uint32) {
	// The builder folds constants, so this is Pack itself.
	b := ir.NewBuilder("encode", 4)
	for i, w := range f.Pack(b, [4]ir.I32{b.U(texel[0]), b.U(texel[1]), b.U(texel[2]), b.U(texel[3])}) {
		n, _ := w.Const()
		words[i] = uint32(n)
	}
	return words
}
