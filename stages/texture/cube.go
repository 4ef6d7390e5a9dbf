package texture

import "github.com/kiln/kiln/jit/ir"

// cubeFace is the face that a direction points at, and the direction as that face sees it.
type cubeFace struct {
	face     ir.I32
	onZ, onY ir.Mask // onY counts only where onZ is false
	sign     ir.I32  // the sign bit of the major axis
	s, t     ir.F32  // from -1 to 1
	inverse  ir.F32  // of the major axis's length
}

// chooseFace follows Vulkan's table, in which z wins ties over y, and y over x.
func chooseFace(b *ir.Builder, direction []ir.F32) cubeFace {
	x, y, z := direction[0], direction[1], direction[2]
	c := cubeFace{onZ: z.Abs().Ge(x.Abs().Max(y.Abs())), onY: y.Abs().Ge(x.Abs())}
	c.sign = c.onZ.SelectF(z, c.onY.SelectF(y, x)).Lt(b.F(0)).Select(b.U(1<<31), b.I(0))
	c.face = c.onZ.Select(b.I(4), c.onY.Select(b.I(2), b.I(0))).Or(c.sign.ShrN(31))
	s, t, major := c.project(direction)
	c.inverse = b.F(1).Div(major)
	c.s, c.t = s.Mul(c.inverse), t.Mul(c.inverse)
	return c
}

// project turns a vector into the face's frame.
func (c cubeFace) project(v []ir.F32) (s, t, major ir.F32) {
	signed := func(x ir.F32) ir.F32 { return x.Bits().Xor(c.sign).AsF32() }
	x, y, z := v[0], v[1], v[2]
	s = c.onZ.SelectF(signed(x), c.onY.SelectF(x, signed(z).Neg()))
	t = c.onY.AndNot(c.onZ).SelectF(signed(z), y.Neg())
	return s, t, signed(c.onZ.SelectF(z, c.onY.SelectF(y, x)))
}

// coords returns the position on the face, from 0 to 1 whatever the direction was.
func (c cubeFace) coords(b *ir.Builder) (u, v ir.F32) {
	unit := func(x ir.F32) ir.F32 { return x.MulAdd(b.F(0.5), b.F(0.5)).Max(b.F(0)).Min(b.F(1)) }
	return unit(c.s), unit(c.t)
}

// gradient turns the gradient of the direction into that of coords.
func (c cubeFace) gradient(along []ir.F32) []ir.F32 {
	ds, dt, dMajor := c.project(along)
	scale := c.inverse.Mul(c.inverse.Builder().F(0.5))
	return []ir.F32{c.s.Neg().MulAdd(dMajor, ds).Mul(scale), c.t.Neg().MulAdd(dMajor, dt).Mul(scale)}
}

// An entry of cubeEdges is the face beyond an edge, with these flags.
const (
	edgeReversed = 8 << iota // positions along the edge run the other way there
	edgeIsRow                // the edge is a row of that face, not a column
	edgeIsLast               // it is the last row or column, not the first
)

// cubeEdges[a][2*face+end] says what lies beyond the low (0) or high (1) end of axis a of a face.
var cubeEdges = func() (edges [2][16]uint32) {
	// Where each face's s and t point, as face numbers: 2*axis, plus 1 if negative.
	frames := [6][2]int{{5, 3}, {4, 3}, {0, 4}, {0, 5}, {0, 3}, {1, 3}}
	for face, frame := range frames {
		for i := range 4 {
			a, end := i>>1, i&1
			beyond := frame[a] ^ (1 - end)
			entry, across := uint32(beyond), 0
			if frames[beyond][1]>>1 == face>>1 {
				entry, across = entry|edgeIsRow, 1
			}
			if frames[beyond][across] == face {
				entry |= edgeIsLast
			}
			if frames[beyond][1-across] != frame[1-a] {
				entry |= edgeReversed
			}
			edges[a][2*face+end] = entry
		}
	}
	return edges
}()

// acrossEdge returns the byte offset of texel (x, y) of the face, where either may lie one beyond it.
// At a corner, where no such texel exists, it takes the nearest one of the face to the left or right.
func (s *sampling) acrossEdge(lv *level, x, y ir.I32) ir.I32 {
	b, last := s.b, lv.last[0]
	offX := x.GtU(last)
	off := offX.Or(y.GtU(last))
	index := s.cube.face.ShlN(1).Add(offX.Select(x, y).Not().ShrN(31))
	entry := offX.Select(b.Table(cubeEdges[0][:]).Lookup(index), b.Table(cubeEdges[1][:]).Lookup(index))
	has := func(flag int) ir.Mask { return entry.AndN(flag).Ne(b.I(0)) }

	along := offX.Select(y, x).Max(b.I(0)).Min(last)
	along = has(edgeReversed).Select(last.Sub(along), along)
	across := has(edgeIsLast).Select(last, b.I(0))
	x = off.Select(has(edgeIsRow).Select(along, across), x)
	y = off.Select(has(edgeIsRow).Select(across, along), y)
	layer := s.layer.Add(off.Select(entry.AndN(7), s.cube.face))
	return lv.offset.Add(layer.Mul(lv.stride[2])).Add(y.Mul(lv.stride[1])).Add(x.Mul(lv.stride[0]))
}
