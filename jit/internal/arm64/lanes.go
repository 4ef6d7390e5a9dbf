package arm64

// This file selects the ops whose lanes meet.

import (
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// An order names a lane of two vectors for each lane of a result: 0 to 3 of the first, 4 to 7 of the second.
type order = vector

// permutations holds the orders that need no table.
var permutations = [...]struct {
	op    op
	imm   int32
	order order
}{
	{dupLane, 0, order{0, 0, 0, 0}}, {dupLane, 1, order{1, 1, 1, 1}}, {dupLane, 2, order{2, 2, 2, 2}}, {dupLane, 3, order{3, 3, 3, 3}},
	{rev64, 0, order{1, 0, 3, 2}},
	{zip1, 0, order{0, 4, 1, 5}}, {zip2, 0, order{2, 6, 3, 7}}, {zip1x2d, 0, order{0, 1, 4, 5}}, {zip2x2d, 0, order{2, 3, 6, 7}},
	{uzp1, 0, order{0, 2, 4, 6}}, {uzp2, 0, order{1, 3, 5, 7}}, {trn1, 0, order{0, 4, 2, 6}}, {trn2, 0, order{1, 5, 3, 7}},
	{ext, 4, order{1, 2, 3, 4}}, {ext, 8, order{2, 3, 4, 5}}, {ext, 12, order{3, 4, 5, 6}},
}

// The indices of the bytes of word n are firstBytes + n*nextBytes.
const (
	firstBytes = 0x03020100
	nextBytes  = 0x04040404
)

// laneBits has bit i in lane i.
var laneBits = vector{1, 2, 4, 8}

func (s *selector) acrossLanes(v ir.Value, in *ir.Instr) reg {
	x, y := in.Args[0], in.Args[1]
	a, b, imm := s.Reg[x], s.Reg[y], uint32(in.Imm)
	switch in.Op {
	case ir.OpSplat:
		return s.derived(mach.Vector, mach.Home{Kind: homeSplat, Base: a})
	case ir.OpFirst:
		return s.word(fmovToW, 0, a)
	case ir.OpExtract:
		if lane := s.def(y).Imm; lane != 0 {
			return s.word(umovW, lane, a)
		}
		return s.word(fmovToW, 0, a)
	case ir.OpAny:
		return s.M.Def(mach.Scalar, s.anyLane(x))
	case ir.OpBits:
		return s.sumBits(v, tally{s.shared(mach.Vector, and16b, 0, a, s.constant(laneBits)), 0})
	case ir.OpMaskOf:
		if c, ok := s.F.ConstBits(x); ok {
			return s.constant(vector{-(c & 1), -(c >> 1 & 1), -(c >> 2 & 1), -(c >> 3 & 1)})
		} else if shift := s.def(x); shift.Op == ir.OpShrN && shift.Imm <= 32-lanes {
			return s.vec(cmtst, s.shared(mach.Vector, dupScalar, 0, s.Reg[shift.Args[0]]), s.constant(laneBits.shifted(shift.Imm)))
		}
		return s.vec(cmtst, s.shared(mach.Vector, dupScalar, 0, a), s.constant(laneBits))
	case ir.OpMix:
		return s.permute(a, b, order{imm & 3, imm >> 2 & 3, 4 + imm>>4&3, 4 + imm>>6&3})
	case ir.OpZipLo:
		return s.vec(zip1, a, b)
	case ir.OpZipHi:
		return s.vec(zip2, a, b)
	}
	if source, o := s.reordered(v); source != v {
		return s.permute(a, a, o)
	}
	return s.vec(tbl, a, s.byteIndices(b))
}

// reordered returns a value and the order in which v has its lanes. It may be v itself.
func (s *selector) reordered(v ir.Value) (ir.Value, order) {
	in := s.def(v)
	switch index, imm := s.def(in.Args[1]), uint32(in.Imm); {
	case in.Op == ir.OpSwizzle:
		return in.Args[0], order{imm & 3, imm >> 2 & 3, imm >> 4 & 3, imm >> 6 & 3}
	case in.Op == ir.OpShuffle && index.Op == ir.OpConst:
		return in.Args[0], splat(uint32(index.Imm) % lanes)
	case in.Op == ir.OpShuffle && index.Op == ir.OpLanes:
		words := s.F.Data[index.Imm:]
		return in.Args[0], order{words[0] % lanes, words[1] % lanes, words[2] % lanes, words[3] % lanes}
	}
	return v, order{0, 1, 2, 3}
}

// merged returns the lanes of x where bits are set and of y elsewhere, if that is one permutation; or zero.
// Shuffles across parts come in this form.
func (s *selector) merged(bits uint32, x, y ir.Value) reg {
	x, ofX := s.reordered(x)
	y, want := s.reordered(y)
	for i := range want {
		if bits>>i&1 != 0 {
			want[i] = lanes + ofX[i]
		}
	}
	if r := s.permuteAtOnce(s.Reg[y], s.Reg[x], want); r != 0 {
		return r
	}
	return s.permuteAtOnce(s.Reg[x], s.Reg[y], order{want[0] ^ lanes, want[1] ^ lanes, want[2] ^ lanes, want[3] ^ lanes})
}

func (v vector) shifted(n int32) vector { return vector{v[0] << n, v[1] << n, v[2] << n, v[3] << n} }

// byteIndices turns the index of a word, which is below 64, into those of its bytes.
func (s *selector) byteIndices(index reg) reg {
	spread := s.shared(mach.Vector, mul4s, 0, index, s.constant(splat(nextBytes)))
	return s.shared(mach.Vector, orr16b, 0, spread, s.constant(splat(firstBytes)))
}

// permuteAtOnce is permute if that needs no table, and otherwise returns zero.
func (s *selector) permuteAtOnce(a, b reg, want order) reg {
	matches := func(o order) bool {
		differences := (o[0] ^ want[0]) | (o[1] ^ want[1]) | (o[2] ^ want[2]) | (o[3] ^ want[3])
		return differences == 0 || differences == lanes && a == b
	}
	if matches(order{0, 1, 2, 3}) {
		return a
	}
	for _, p := range &permutations {
		if matches(p.order) && (p.op == dupLane || p.op == rev64) {
			return s.vecImm(p.op, p.imm, a)
		} else if matches(p.order) {
			return s.vecImm(p.op, p.imm, a, b)
		}
	}
	return 0
}

func (s *selector) permute(a, b reg, want order) reg {
	if r := s.permuteAtOnce(a, b, want); r != 0 {
		return r
	}
	// An index past the table gives zero in tbl, and changes nothing in tbx.
	var ofA, ofB vector
	for i, lane := range want {
		if a == b {
			lane %= lanes
		}
		ofA[i], ofB[i] = firstBytes+lane*nextBytes, firstBytes+(lane^lanes)*nextBytes
	}
	r := s.vec(tbl, a, s.constant(ofA))
	if a == b {
		return r
	}
	return s.update(tbx, 0, r, b, s.constant(ofB))
}

// anyLane returns a comparison that holds if any lane of a mask is set.
func (s *selector) anyLane(mask ir.Value) mach.Inst {
	m, fold, test := s.Reg[mask], umaxp, mach.Inst{Op: cmpXImm, Aux: ne}
	if not := s.inverse[mask]; not != 0 {
		m, fold, test.Op, test.Imm = not, uminp, cmnXImm, 1
	}
	test.Args[0] = s.shared(mach.Scalar, fmovToX, 0, s.shared(mach.Vector, fold, 0, m, m))
	return test
}

// A tally is a vector whose lanes add up to the bits of some masks. NEON has no instruction for
// those bits, and adding across lanes is slow: so the parts of a wide mask share one such addition.
type tally struct {
	reg  reg
	last int32 // where the bits of the highest part start
}

func (s *selector) sumBits(v ir.Value, t tally) reg {
	s.tallies[v] = t
	return s.shared(mach.Scalar, fmovToW, 0, s.shared(mach.Vector, addv, 0, t.reg))
}

// joinBits returns v, which is x | shift, if x has a tally and shift moves the bits of a mask above it.
func (s *selector) joinBits(v, x ir.Value, shift *ir.Instr) reg {
	t, ok := s.tallies[x]
	part := s.def(shift.Args[0])
	if !ok || part.Op != ir.OpBits || shift.Imm%lanes != 0 || shift.Imm <= t.last || !s.Local(x) {
		return 0
	}
	return s.sumBits(v, tally{s.update(bit, 0, t.reg, s.Reg[part.Args[0]], s.constant(laneBits.shifted(shift.Imm))), shift.Imm})
}

// laneCounts holds, in bytes, how many bits are set in each number below 16.
var laneCounts = [...]uint32{0x02010100, 0x03020201, 0x03020201, 0x04030302}

func (s *selector) popCount(x ir.Value) reg {
	if s.def(x).Op == ir.OpBits {
		table := s.register(address{from: fromPool, disp: s.pool.table(laneCounts[:])})
		return s.M.Def(mach.Scalar, address{base: table, index: s.Reg[x]}.access(ldrb))
	}
	bits := s.vec(fmovFromW, s.Reg[x])
	if t, ok := s.tallies[x]; ok {
		bits = s.shared(mach.Vector, addv, 0, t.reg)
	}
	return s.word(fmovToW, 0, s.vec(addvBytes, s.vec(cnt, bits)))
}

// packings holds, for the bits of each mask, the bytes that move its lanes to the front.
var packings = func() (table [1 << lanes * lanes]uint32) {
	for mask := range 1 << lanes {
		at := mask * lanes
		for lane := range uint32(lanes) {
			if mask>>lane&1 != 0 {
				table[at] = firstBytes + lane*nextBytes
				at++
			}
		}
	}
	return table
}()

// packed returns the lanes of x that a mask names, moved to the front.
func (s *selector) packed(x, mask reg) reg {
	sum := s.shared(mach.Vector, addv, 0, s.shared(mach.Vector, and16b, 0, mask, s.constant(laneBits)))
	table := s.register(address{from: fromPool, disp: s.pool.table(packings[:])})
	entry := s.shared(mach.Scalar, addXUnsigned, 4, table, s.shared(mach.Scalar, fmovToW, 0, sum))
	return s.vec(tbl, x, s.shared(mach.Vector, ldrQ, 0, entry))
}
