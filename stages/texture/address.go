package texture

import "github.com/kiln/kiln/jit/ir"

// snap is half a step of an 8-bit weight. Added before a position is cut short, it makes the cut round.
const snap = 1.0 / 512

// span is the two texels that a linear filter blends along one axis.
type span struct {
	lo, hi     ir.I32
	weight     weight  // of hi
	loIn, hiIn ir.Mask // false where the border takes the texel's place; absent without a border
	// adjacent says that hi is always lo+1. In a row of one texel lo is then -1, and has no effect.
	// In a column of one texel both are 0.
	adjacent bool
	// first is the texel before it was wrapped, or is absent. With repeats, it lies from -1 to the last.
	first   ir.I32
	repeats bool // lo and hi are absent: see ends
}

// ends returns the byte offsets of a span's two texels along axis a.
func (sp span) ends(a int, lv *level) [2]ir.I32 {
	stride := lv.stride[a]
	if !sp.repeats {
		return [2]ir.I32{sp.lo.Mul(stride), sp.hi.Mul(stride)}
	}
	lo := sp.first.MinU(lv.last[a]).Mul(stride) // -1 wraps
	return [2]ir.I32{lo, sp.first.LtU(lv.last[a]).Select(lo.Add(stride), lo.Builder().I(0))}
}

// scaled returns u in texels, plus shift.
func (s *sampling) scaled(a int, lv *level, u ir.F32, shift float32) ir.F32 {
	if shift == 0 {
		return u.Mul(lv.extentF[a])
	}
	return u.MulAdd(lv.extentF[a], s.b.F(shift))
}

// tame bounds a position in texels, so that it converts to an integer and wraps exactly.
func (s *sampling) tame(x ir.F32) ir.F32 { return x.Max(s.b.F(-0x1p22)).Min(s.b.F(0x1p22)) }

// plain reports whether axis a can wrap while it is still a fraction of the image, which is cheaper than in texels.
func (s *sampling) plain(a int) bool { return !s.offset[a].Valid() }

// shifted returns texel i of axis a moved by the instruction's offset and by more.
func (s *sampling) shifted(a int, i ir.I32, more int) ir.I32 {
	if s.offset[a].Valid() {
		return i.Add(s.offset[a].AddN(more))
	}
	return i.AddN(more)
}

// wrap brings any texel number into the level.
func (s *sampling) wrap(a int, lv *level, i ir.I32) (texel ir.I32, inside ir.Mask) {
	b, last := s.b, lv.last[a]
	modulo := func(period ir.F32) ir.I32 {
		x := i.Float()
		return x.Add(b.F(0.5)).Div(period).Floor().Neg().MulAdd(period, x).Int()
	}
	switch s.Address[a] {
	case Repeat:
		return modulo(lv.extentF[a]).MinU(last), inside
	case MirroredRepeat:
		i = modulo(lv.extentF[a].Add(lv.extentF[a]))
		return i.Min(last.Add(lv.extent[a]).Sub(i)).MinU(last), inside
	case MirrorClampToEdge:
		return i.Xor(i.SarN(31)).Min(last), inside
	case ClampToBorder:
		inside = i.LtU(lv.extent[a])
	}
	return i.Max(b.I(0)).Min(last), inside
}

// fraction returns u less its floor: from 0 to 1 inclusive, even for NaN.
func (s *sampling) fraction(u ir.F32) ir.F32 { return u.Sub(u.Floor()).Max(s.b.F(0)) }

// nearestSpan returns, as lo, the texel that holds the position.
func (s *sampling) nearestSpan(a int, lv *level) span {
	u := s.coord[a]
	switch {
	case s.plain(a) && s.Address[a] == Repeat:
		return span{lo: s.scaled(a, lv, s.fraction(u), 0).Int().Min(lv.last[a])}
	case s.plain(a) && s.Address[a] == ClampToEdge:
		return span{lo: s.scaled(a, lv, u, 0).Max(s.b.F(0)).Min(lv.lastF[a]).Int()}
	}
	var sp span
	sp.lo, sp.loIn = s.wrap(a, lv, s.shifted(a, s.tame(s.scaled(a, lv, u, 0)).Floor().Int(), 0))
	return sp
}

// exactSpan returns the texels either side of x in the order of the specification, which a gather shows.
// On a cube they may lie one beyond the face.
func (s *sampling) exactSpan(a int, lv *level, x ir.F32) span {
	if s.ImageState.Kind.Cube() {
		i := x.Floor()
		return span{lo: i.Int(), hi: i.Int().AddN(1), weight: s.weightOf(a, x.Sub(i))}
	}
	x = s.tame(x)
	i := x.Floor()
	sp := span{first: i.Int(), weight: s.weightOf(a, x.Sub(i))}
	sp.lo, sp.loIn = s.wrap(a, lv, s.shifted(a, i.Int(), 0))
	sp.hi, sp.hiIn = s.wrap(a, lv, s.shifted(a, i.Int(), 1))
	return sp
}

// linearSpan returns the texels to blend along axis a. Where it can, it moves the pair of the first axis
// inside the row and mends the weight, so that one load always fetches both.
func (s *sampling) linearSpan(a int, lv *level) span {
	b, u, mode := s.b, s.coord[a], s.Address[a]
	if s.plain(a) {
		switch mode {
		case Repeat:
			u = s.fraction(u)
		case MirroredRepeat:
			u, mode = u.Mul(b.F(0.5)).RoundEven().MulAdd(b.F(-2), u).Abs(), ClampToEdge
		case MirrorClampToEdge:
			u, mode = u.Abs(), ClampToEdge
		}
	}
	switch {
	case s.ImageState.Kind.Cube(), s.inKernel:
	case mode == Repeat && s.plain(a):
		first, w := s.cut(a, lv, u, false)
		return span{first: first, repeats: true, weight: w(first)}
	case mode == ClampToEdge:
		return s.clampedSpan(a, lv, u)
	case mode == ClampToBorder && a == 0 && !s.ImageState.Narrow:
		return s.borderPair(lv, s.linearPosition(a, lv, u))
	}
	return s.exactSpan(a, lv, s.linearPosition(a, lv, u))
}

// linearPosition returns u in texels from the centre of the first.
func (s *sampling) linearPosition(a int, lv *level, u ir.F32) ir.F32 {
	shift := float32(-0.5)
	if s.fixed && a > 0 {
		shift += snap
	}
	x := s.scaled(a, lv, u, shift)
	if s.nearest.Valid() {
		x = s.nearest.SelectF(s.nearestPosition(a, lv, u), x)
	}
	return x
}

// cut returns the texel before a position, which it may first clamp to the outer texels' centres. The function
// gives the weight of the texel after lo, which is that texel or, at the very end, the one before it.
func (s *sampling) cut(a int, lv *level, u ir.F32, clamp bool) (ir.I32, func(lo ir.I32) weight) {
	b := s.b
	if s.fixed && s.plain(a) && !s.nearest.Valid() {
		const bias = MaxExtent // whose last place as a float is a step
		x, start := u.MulAdd(lv.extentF[a], b.F(bias)), b.F(bias+0.5)
		if clamp {
			x = x.Max(start).Min(lv.extentF[a].Add(b.F(bias - 0.5)))
		}
		steps := x.Bits().Sub(start.Bits())
		first := steps.SarN(8)
		return first, func(lo ir.I32) weight {
			if a == 0 && lo != first {
				return weight{steps: steps.Sub(lo.ShlN(8)), full: true}
			}
			return weight{steps: steps}
		}
	}
	x := s.linearPosition(a, lv, u)
	if !clamp {
		return x.Floor().Int(), func(ir.I32) weight { return s.weightOf(a, x.Sub(x.Floor())) }
	}
	if s.offset[a].Valid() {
		x = x.Add(s.offset[a].Float())
	}
	x = x.Max(b.F(0)).Min(lv.lastF[a])
	return x.Int(), func(lo ir.I32) weight { return s.weightOf(a, x.Sub(lo.Float())) }
}

// clampedSpan keeps the two texels adjacent along the first axis, and along the second if all lanes share a level.
func (s *sampling) clampedSpan(a int, lv *level, u ir.F32) span {
	first, w := s.cut(a, lv, u, true)
	switch last := lv.last[a]; {
	case a == 0 && !s.ImageState.Narrow:
		lo := first.Min(last.AddN(-1))
		return span{lo: lo, weight: w(lo), adjacent: true}
	case a == 1 && s.FirstLevel && s.ImageState.Kind.axes() == 2:
		lo := first.Min(last.AddN(-1).Max(s.b.I(0)))
		sp := span{lo: lo, weight: w(lo), adjacent: true}
		sp.weight.whole = first.Ne(lo)
		return sp
	default:
		return span{lo: first, hi: first.AddN(1).Min(last), weight: w(first)}
	}
}

// nearestPosition returns the centre of the nearest texel, where a linear filter takes that texel alone.
func (s *sampling) nearestPosition(a int, lv *level, u ir.F32) ir.F32 {
	x := s.scaled(a, lv, u, 0).Floor()
	if s.ImageState.Kind.Cube() {
		return x.Min(lv.lastF[a])
	}
	return x
}

// borderPair moves a pair that hangs over an end of the row inside it. The texel that was inside then
// changes sides, and the other one stands for the border.
func (s *sampling) borderPair(lv *level, x ir.F32) span {
	b := s.b
	x = s.tame(x)
	i, fraction := s.shifted(0, x.Floor().Int(), 0), x.Sub(x.Floor())
	lo := i.Max(b.I(0)).Min(lv.last[0].AddN(-1))
	moved := i.Sub(lo)
	return span{
		lo:       lo,
		weight:   s.weightOf(0, moved.Eq(b.I(0)).SelectF(fraction, b.F(1).Sub(fraction))),
		loIn:     moved.AddN(1).LtU(b.I(2)).And(lo.Ge(b.I(0))),
		hiIn:     moved.LtU(b.I(2)),
		adjacent: true,
	}
}
