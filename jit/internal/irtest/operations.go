package irtest

import "github.com/kiln/kiln/jit/ir"

type (
	i32 = ir.I32
	f32 = ir.F32
)

// The builder's operations, by signature.
var (
	intUnary  = []func(i32) i32{i32.Neg, i32.Not, i32.Abs, i32.PopCount, i32.Clz, i32.Ctz}
	intByN    = []func(i32, int) i32{i32.ShlN, i32.ShrN, i32.SarN, i32.Shr16N, i32.Sar16N, i32.AddN, i32.MulN, i32.AndN}
	intBinary = []func(i32, i32) i32{
		i32.Add, i32.Sub, i32.Mul, i32.MulHiU, i32.And, i32.Or, i32.Xor, i32.AndNot, i32.Min, i32.Max, i32.MinU, i32.MaxU,
		i32.Shl, i32.Shr, i32.Sar, i32.Div, i32.Rem, i32.DivU, i32.RemU,
		i32.Add16, i32.Sub16, i32.Mul16, i32.MulHiU16, i32.MulRound16, i32.MinU16, i32.AddSatU16, i32.SubSatU16, i32.Dot16,
	}
	intCompare   = []func(i32, i32) ir.Mask{i32.Eq, i32.Ne, i32.Lt, i32.Le, i32.Gt, i32.Ge, i32.LtU, i32.LeU, i32.GtU, i32.GeU}
	intToFloat   = []func(i32) f32{i32.Float, i32.FloatU, i32.AsF32, i32.FromHalf}
	floatUnary   = []func(f32) f32{f32.Neg, f32.Abs, f32.Sqrt, f32.Floor, f32.Ceil, f32.Trunc, f32.RoundEven}
	floatBinary  = []func(f32, f32) f32{f32.Add, f32.Sub, f32.Mul, f32.Div, f32.Min, f32.Max}
	floatCompare = []func(f32, f32) ir.Mask{f32.Eq, f32.Ne, f32.Lt, f32.Le, f32.Gt, f32.Ge}
	floatToInt   = []func(f32) i32{f32.Int, f32.RoundInt, f32.Half, func(x f32) i32 { return x.Canon().Bits() }}
	maskBinary   = []func(ir.Mask, ir.Mask) ir.Mask{ir.Mask.And, ir.Mask.Or, ir.Mask.Xor, ir.Mask.AndNot}
)

// integer computes an integer from the operands that next gives.
func (g *generator) integer(next func() i32) i32 {
	switch g.r.IntN(12) {
	case 0:
		return choose(g, intUnary...)(next())
	case 1, 2:
		return choose(g, intByN...)(next(), g.r.IntN(36))
	case 3:
		from := func() int8 { return int8(g.r.IntN(5) - 1) }
		return next().Bytes([4]int8{from(), from(), from(), from()})
	case 4:
		first, second := choose(g, intCompare...)(next(), next()), choose(g, intCompare...)(next(), next())
		return choose(g, first, first.Not(), choose(g, maskBinary...)(first, second)).Select(next(), next())
	case 5:
		x, y := choose(g, intToFloat...)(next()), choose(g, intToFloat...)(next())
		return choose(g, floatCompare...)(x, y).Select(choose(g, floatToInt...)(choose(g, floatBinary...)(x, y)), next())
	}
	return choose(g, intBinary...)(next(), next())
}

func (g *generator) arithmetic() {
	switch n := g.r.IntN(20); {
	case n < 5:
		g.ints = append(g.ints, g.integer(g.int))
	case n < 8:
		g.uniforms = append(g.uniforms, g.integer(g.uniform))
	case n < 9:
		g.ints = append(g.ints, choose(g, floatToInt...)(g.float()), g.mask().Select(g.int(), g.int()))
	case n < 11:
		g.floats = append(g.floats, choose(g, intToFloat...)(g.int()), choose(g, floatUnary...)(g.float()))
	case n < 14:
		g.floats = append(g.floats, choose(g, floatBinary...)(g.float(), g.float()))
	case n < 16:
		g.floats = append(g.floats, g.float().MulAdd(g.float(), g.float()))
	case n < 17:
		g.floats = append(g.floats, g.mask().SelectF(g.float(), g.float()))
	case n < 18:
		g.masks = append(g.masks, choose(g, floatCompare...)(g.float(), g.float()), choose(g, intCompare...)(g.int(), g.int()))
	case n < 19:
		g.masks = append(g.masks, choose(g, maskBinary...)(g.mask(), g.mask()))
	default:
		g.masks = append(g.masks, g.mask().Not(), g.mask().SelectM(g.mask(), g.mask()))
	}
}

func (g *generator) acrossLanes() {
	b, x, m := g.b, g.settled(g.int()), g.mask().And(g.b.Active())
	order := [4]int{g.r.IntN(4), g.r.IntN(4), g.r.IntN(4), g.r.IntN(4)}
	scrambled := func(int) int32 { return g.r.Int32N(int32(b.Lanes())) }
	switch g.r.IntN(9) {
	case 0:
		g.masks = append(g.masks, m.Any(), m.All())
	case 1:
		g.uniforms = append(g.uniforms, m.Bits(), m.Count())
	case 2:
		g.masks = append(g.masks, b.MaskOf(g.uniform()))
	case 3:
		g.ints = append(g.ints, m.Rank(), b.PerLane(scrambled))
	case 4:
		g.uniforms = append(g.uniforms, x.Extract(g.uniform()))
	case 5:
		g.ints = append(g.ints, x.Swizzle(order), x.Mix(g.settled(g.int()), order))
	case 6:
		g.ints = append(g.ints, x.Shuffle(choose(g, g.int(), b.PerLane(scrambled))))
	case 7:
		columns := ir.Transpose([4]i32{x, g.settled(g.int()), g.settled(g.int()), g.settled(g.uniform())})
		g.ints = append(g.ints, columns[g.r.IntN(4):]...)
	case 8:
		packed := b.Alloc(4 * b.Lanes())
		packed.Append(x, m)
		g.ints = append(g.ints, b.Lane().Lt(m.Count()).Select(packed.LoadLanes(0), b.I(0)))
	}
}

// offsets returns offsets that are safe in every lane, and multiples of size.
func (g *generator) offsets(size int) i32 {
	x := g.int()
	if g.oneIn(4) {
		x = g.uniform()
	}
	return x.AndN(256 - size)
}

// pointer returns an address in one part of memory that has half the part after it.
func (g *generator) pointer(part ir.Ptr) ir.Ptr {
	switch g.r.IntN(8) {
	case 0:
		return part.Add(g.uniform().AndN(0xfc))
	case 1:
		return g.uniform().Lt(g.uniform()).SelectPtr(part, part.At(64))
	case 2:
		slot := g.b.Alloc(16)
		slot.StorePtr(8, part)
		return slot.LoadPtr(8)
	}
	return part.At(4 * g.r.IntN(64))
}

func (g *generator) load() {
	p, size, off := g.pointer(choose(g, g.input, g.shared)), choose(g, 1, 2, 4), 4*g.r.IntN(32)
	if g.oneIn(8) {
		table := make([]uint32, partBytes/2/4)
		for i := range table {
			table[i] = Word(g.r)
		}
		p = g.b.Table(table)
	}
	switch g.r.IntN(8) {
	case 0:
		g.uniforms = append(g.uniforms, p.LoadSized(off, size))
	case 1:
		g.floats = append(g.floats, p.LoadF(off))
	case 2:
		g.ints = append(g.ints, p.LoadSpread(off, size))
	case 3:
		g.ints = append(g.ints, p.Lookup(g.int()))
	case 4:
		g.ints = append(g.ints, p.Gather(g.offsets(size), size))
	case 5:
		g.ints = append(g.ints, p.Row(g.offsets(4), 1+g.r.IntN(7))...)
	case 6:
		g.ints = append(g.ints, p.LoadQuads(g.settled(g.offsets(4)), g.r.IntN(4)))
	case 7:
		g.ints = append(g.ints, p.LoadQuad(off), g.int().InsertQuad(g.r.IntN(g.b.Lanes()/4), p, off+4))
	}
}

func (g *generator) store() {
	p, size, off := g.pointer(g.shared), choose(g, 1, 2, 4), 4*g.r.IntN(32)
	switch g.r.IntN(10) {
	case 0:
		p.StoreSized(off, size, g.uniform())
	case 1:
		p.StoreSpread(off, size, g.int())
	case 2:
		p.StoreLanesIf(off, g.int(), g.mask())
	case 3:
		p.Scatter(g.offsets(size), g.int(), size)
	case 4:
		p.StoreQuads(g.offsets(4), g.r.IntN(4), g.settled(g.int()))
	case 5:
		words := make([]i32, 1+g.r.IntN(7))
		for i := range words {
			words[i] = g.int()
		}
		p.StoreRow(g.offsets(4), words)
	case 6:
		p.StoreQuad(off, g.settled(g.int()), g.r.IntN(g.b.Lanes()/4))
	case 7:
		g.ints = append(g.ints, p.Atomic(ir.AtomicOp(g.r.IntN(int(ir.AtomicExchange)+1)), g.offsets(4), g.int()))
	case 8:
		offsets := g.offsets(4)
		g.ints = append(g.ints, p.CompareSwap(offsets, p.Gather(offsets, 4), g.int()))
	case 9:
		choose(g, g.b.Fence, g.b.Yield, func() { p.Prefetch(1 << 20) })()
	}
}
