package raster

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit/ir"
)

// emit emits the blending and store of one sample of one target, whose words start at a plane.
func (s Blend) emit(b *ir.Builder, at pixels, values fields, f format.Format, plane int, color, second [4]ir.I32, live ir.Mask) {
	color, second = completed(b, f, color), completed(b, f, second)
	partial := s.Write != channelsOf(f)
	var stored []ir.I32
	if s.Enable || partial {
		for w := range f.Words() {
			stored = append(stored, at.load(plane+w))
		}
	}
	var words []ir.I32
	if s.Enable {
		var v *Values
		m := mixer{b: b, equations: [4]Equation{s.Color, s.Color, s.Color, s.Alpha}}
		for c, dst := range f.Unpack(b, stored) {
			m.dst[c] = dst.AsF32()
			m.src[c], m.second[c] = clampFor(b, f, color[c].AsF32()), clampFor(b, f, second[c].AsF32())
			m.constant[c] = clampFor(b, f, values.float(unsafe.Offsetof(v.BlendConstant)+uintptr(4*c)))
		}
		words = m.blend(f, stored)
	} else {
		words = f.Pack(b, color)
	}
	written := f.ChannelMask(s.Write)
	for w, word := range words {
		if partial && written[w] == 0 {
			continue
		}
		if partial && written[w] != math.MaxUint32 {
			word = word.And(b.U(written[w])).Or(stored[w].And(b.U(^written[w])))
		}
		at.store(plane+w, word, live)
	}
}

// completed gives the channels that a shader did not write the values 0, 0, 0, 1.
func completed(b *ir.Builder, f format.Format, color [4]ir.I32) [4]ir.I32 {
	for c, word := range f.Defaults(b) {
		if !color[c].Valid() {
			color[c] = word
		}
	}
	return color
}

// clampFor clamps a source of blending to the range of a normalized target.
func clampFor(b *ir.Builder, f format.Format, x ir.F32) ir.F32 {
	switch f.Numeric() {
	case format.UNorm, format.SRGB:
		return x.Max(b.F(0)).Min(b.F(1))
	case format.SNorm:
		return x.Max(b.F(-1)).Min(b.F(1))
	}
	return x
}

// A mixer holds the colours that blend factors name.
type mixer struct {
	b                          *ir.Builder
	src, second, dst, constant [4]ir.F32
	equations                  [4]Equation
}

// blend returns the words of the result.
func (m *mixer) blend(f format.Format, stored []ir.I32) []ir.I32 {
	asIntegers := f.Numeric() == format.UNorm && f.Size() == 4 && f.Channels() == 4 && f.ChannelBits(0) == 8
	for _, e := range m.equations {
		asIntegers = asIntegers && e.Op == Add && !e.Src.readsTarget() && !e.Dst.readsTarget()
	}
	if asIntegers {
		return []ir.I32{m.addBytes(f, stored[0])}
	}
	var color [4]ir.I32
	for c, e := range m.equations {
		color[c] = m.mix(e, c).Bits()
	}
	return f.Pack(m.b, color)
}

func (f Factor) readsTarget() bool {
	return f == DstColor || f == OneMinusDstColor || f == DstAlpha || f == OneMinusDstAlpha || f == SrcAlphaSaturate
}

// addBytes adds the weighted source to a weighted texel of four bytes, two at a time, with 8 bits of fraction.
func (m *mixer) addBytes(f format.Format, texel ir.I32) ir.I32 {
	const toInteger = 1 << 23 // adding it pushes a float's fraction out
	b := m.b
	var sources, weights [4]ir.I32 // by byte, in the low half
	for c, e := range m.equations {
		at := f.ChannelOffset(c) / 8
		sources[at] = m.src[c].MulAdd(m.factor(e.Src, c).Mul(b.F(255<<8)), b.F(toInteger+1<<7)).Bits()
		weights[at] = m.factor(e.Dst, c).MulAdd(b.F(math.MaxUint16), b.F(toInteger)).Bits()
	}
	pair := func(low, high ir.I32) ir.I32 {
		if low == high {
			return low.Bytes([4]int8{0, 1, 0, 1})
		}
		return low.AndN(0xffff).Or(high.ShlN(16))
	}
	sum := func(at int, old ir.I32) ir.I32 {
		return old.MulHiU16(pair(weights[at], weights[at+2])).AddSatU16(pair(sources[at], sources[at+2]))
	}
	odd := b.U(0xff00ff00)
	return sum(0, texel.Bytes([4]int8{-1, 0, -1, 2})).Shr16N(8).Or(sum(1, texel.And(odd)).And(odd))
}

// mix returns channel c of an equation's result.
func (m *mixer) mix(e Equation, c int) ir.F32 {
	src, dst := m.src[c], m.dst[c]
	switch e.Op {
	case Min:
		return src.Min(dst)
	case Max:
		return src.Max(dst)
	case Subtract:
		dst = dst.Neg()
	case ReverseSubtract:
		src = src.Neg()
	}
	var sum ir.F32
	for _, term := range [2]struct {
		color  ir.F32
		factor Factor
	}{{src, e.Src}, {dst, e.Dst}} {
		switch {
		case term.factor == Zero:
		case term.factor == One && !sum.Valid():
			sum = term.color
		case !sum.Valid():
			sum = term.color.Mul(m.factor(term.factor, c))
		default:
			sum = term.color.MulAdd(m.factor(term.factor, c), sum)
		}
	}
	if !sum.Valid() {
		return m.b.F(0)
	}
	return sum
}

func (m *mixer) factor(f Factor, c int) ir.F32 {
	const alpha = 3
	one := m.b.F(1)
	switch f {
	case Zero:
		return m.b.F(0)
	case One:
		return one
	case SrcColor:
		return m.src[c]
	case DstColor:
		return m.dst[c]
	case ConstantColor:
		return m.constant[c]
	case Src1Color:
		return m.second[c]
	case SrcAlpha:
		return m.src[alpha]
	case DstAlpha:
		return m.dst[alpha]
	case ConstantAlpha:
		return m.constant[alpha]
	case Src1Alpha:
		return m.second[alpha]
	case SrcAlphaSaturate:
		if c == alpha {
			return one
		}
		return m.src[alpha].Min(one.Sub(m.dst[alpha]))
	}
	return one.Sub(m.factor(f-1, c))
}
