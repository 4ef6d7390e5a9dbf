package raster

import "github.com/kiln/kiln/jit/ir"

// fields loads the fields of a Go struct that a routine is given, by their unsafe.Offsetof.
type fields struct{ p ir.Ptr }

func (f fields) int(offset uintptr) ir.I32   { return f.p.LoadI(int(offset)) }
func (f fields) float(offset uintptr) ir.F32 { return f.p.LoadF(int(offset)) }
func (f fields) ptr(offset uintptr) ir.Ptr   { return f.p.LoadPtr(int(offset)) }
func (f fields) at(offset uintptr) fields    { return fields{f.p.At(int(offset))} }

// lanesWhere returns a constant mask.
func lanesWhere(b *ir.Builder, is func(lane int) bool) ir.Mask {
	return b.PerLane(func(lane int) int32 {
		if is(lane) {
			return 1
		}
		return 0
	}).Ne(b.I(0))
}

// loadQuads returns a vector whose quad q is the 16 bytes at from(q).
func loadQuads(b *ir.Builder, from func(q int) ir.Ptr) ir.I32 {
	v := from(0).LoadQuad(0)
	for q := 1; q < b.Lanes()/4; q++ {
		v = v.InsertQuad(q, from(q), 0)
	}
	return v
}

// overQuad combines the four lanes of each quad, and gives all of them the result.
func overQuad(x ir.I32, op func(a, b ir.I32) ir.I32) ir.I32 {
	x = op(x, x.Swizzle([4]int{1, 0, 3, 2}))
	return op(x, x.Swizzle([4]int{2, 3, 0, 1}))
}

// wholeQuads returns, as bits, the lanes of each quad that has a lane in m.
func wholeQuads(m ir.Mask) ir.I32 {
	bits := m.Bits()
	bits = bits.Or(bits.ShrN(1))
	bits = bits.Or(bits.ShrN(2)).AndN(0x11111111)
	return bits.ShlN(4).Sub(bits)
}

// hasBit returns the lanes in which a bit is set.
func hasBit(b *ir.Builder, x ir.I32, bit int) ir.Mask { return x.AndN(1 << bit).Ne(b.I(0)) }

// anyOf returns the union of masks, of which there is at least one.
func anyOf(masks []ir.Mask) ir.Mask {
	union := masks[0]
	for _, m := range masks[1:] {
		union = union.Or(m)
	}
	return union
}
