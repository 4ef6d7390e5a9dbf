package texture

import (
	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

// While it is filtered, a texel takes one of two forms. In general it is four channels, as the shader
// will see them. With 8-bit normalized channels it is two words: bytes 0 and 2 of the texel in the
// halves of one, bytes 1 and 3 in the other, each as a fixed-point number with 8 bits of fraction.

// filtersAsIntegers reports whether a format's texels take the second form.
func filtersAsIntegers(f format.Format) bool {
	return f.Numeric() == format.UNorm && f.Size() == f.Channels() && f.ChannelBits(0) == 8
}

func (s *sampling) onlyNearest() bool { return s.Mag == Nearest && s.Min == Nearest }

// footprint finds the texels that the filter takes from level l.
func (s *sampling) footprint(l ir.I32) footprint {
	lv, spans := s.level(s.b, l), make([]span, s.ImageState.Kind.axes())
	if s.onlyNearest() {
		for a := range spans {
			spans[a] = s.nearestSpan(a, lv)
		}
		return footprint{level: lv, spans: spans}
	}
	for a := range spans {
		spans[a] = s.linearSpan(a, lv)
	}
	return s.findRows(lv, spans)
}

// filter samples one level.
func (s *sampling) filter(fp footprint) []ir.I32 {
	if s.onlyNearest() {
		return s.decode(s.loadOne(fp.level, fp.spans))
	}
	texels := s.loadFootprint(fp)
	for a, sp := range fp.spans {
		sp.weight.closed = sp.adjacent
		for i := range len(texels) / 2 {
			switch lo, hi := texels[2*i], texels[2*i+1]; {
			case a > 0:
				texels[i] = s.blend(lo, hi, sp.weight)
			case s.fixed:
				texels[i] = s.blendBytes(lo[0], hi[0], sp.weight)
			default:
				texels[i] = s.blend(s.decode(lo), s.decode(hi), sp.weight)
			}
		}
		texels = texels[:len(texels)/2]
	}
	return texels[0]
}

// decode turns a texel's words into its four channels, or into the result of its depth comparison.
func (s *sampling) decode(words []ir.I32) []ir.I32 {
	b := s.b
	texel := s.ImageState.Format.Unpack(b, words)
	if s.dref.Valid() {
		one, zero := b.F(1).Bits(), b.I(0)
		return []ir.I32{irmath.Compare(b, s.Compare, s.dref, texel[0].AsF32()).Select(one, zero), zero, zero, one}
	}
	return texel[:]
}

// weight is the share of the second of two texels, in the two forms. What a filter does not use costs nothing.
type weight struct {
	fraction ir.F32  // from 0 to 1
	steps    ir.I32  // 256ths, in the low byte
	closed   bool    // the fraction may be exactly 1
	full     bool    // steps fills the low half, as it may be 256; only along the first axis
	whole    ir.Mask // along a later axis, the lanes where it is 256; or absent
}

// weightOf returns a fraction as a weight: adding 2^23 pushes what lies below a step out of a float.
// Along the later axes positions are rounded beforehand, with snap, and the fraction is cut short.
func (s *sampling) weightOf(a int, fraction ir.F32) weight {
	if a == 0 {
		return weight{fraction: fraction, steps: fraction.MulAdd(s.b.F(256), s.b.F(0x1p23)).Bits(), full: true}
	}
	return weight{fraction: fraction, steps: fraction.MulAdd(s.b.F(65535), s.b.F(0x1p23)).Bits().ShrN(8)}
}

// blendBytes blends two texels of bytes, exactly, with a weight of 8 bits.
func (s *sampling) blendBytes(lo, hi ir.I32, w weight) []ir.I32 {
	wHi := w.steps.Bytes([4]int8{0, -1, 0, -1})
	if w.full {
		wHi = w.steps.Bytes([4]int8{0, 1, 0, 1})
	}
	wLo := s.b.U(0x01000100).Sub(wHi)
	even := s.b.U(0x00ff00ff)
	return []ir.I32{
		lo.And(even).Mul16(wLo).Add16(hi.And(even).Mul16(wHi)),
		lo.Shr16N(8).Mul16(wLo).Add16(hi.Shr16N(8).Mul16(wHi)),
	}
}

// blend mixes two texels. Equal texels, and a weight of 0, give lo exactly; a closed weight of 1 gives hi.
func (s *sampling) blend(lo, hi []ir.I32, w weight) []ir.I32 {
	mixed := make([]ir.I32, len(lo))
	for i := range mixed {
		switch x, y := lo[i], hi[i]; {
		case s.fixed:
			if w.whole.Valid() {
				x = w.whole.Select(y, x)
			}
			share := w.steps.Bytes([4]int8{-1, 0, -1, 0})
			mixed[i] = x.Sub16(x.MulHiU16(share)).Add16(y.MulHiU16(share))
		case w.closed:
			mixed[i] = y.AsF32().MulAdd(w.fraction, x.AsF32().Neg().MulAdd(w.fraction, x.AsF32())).Bits()
		default: // which leaves the multipliers more room
			mixed[i] = y.AsF32().Sub(x.AsF32()).MulAdd(w.fraction, x.AsF32()).Bits()
		}
	}
	return mixed
}

// finish returns a filtered texel's four channels.
func (s *sampling) finish(texel []ir.I32) [4]ir.I32 {
	b, f := s.b, s.ImageState.Format
	channels := f.Channels()
	if s.dref.Valid() {
		channels = 1
	}
	result := f.Defaults(b)
	for c := range channels {
		if !s.fixed {
			result[c] = texel[c]
			continue
		}
		at := f.ChannelOffset(c) / 8
		half := texel[at&1].AndN(0xffff)
		if at >= 2 {
			half = texel[at&1].ShrN(16)
		}
		result[c] = half.Float().Mul(b.F(1.0 / (255 * 256))).Bits()
	}
	return result
}
