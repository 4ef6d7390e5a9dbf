package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// comparisons gives each comparison's instruction and predicate, and the predicate with the operands swapped.
// The integer ones are for AVX-512.
var comparisons = [ir.NumOps]struct {
	as                 obj.As
	predicate, swapped int32
}{
	ir.OpFEq: {x86.AVCMPPS, 0, 0}, ir.OpFNe: {x86.AVCMPPS, 4, 4}, ir.OpFLt: {x86.AVCMPPS, 17, 30}, ir.OpFLe: {x86.AVCMPPS, 18, 29},
	ir.OpEq: {x86.AVPCMPD, 0, 0}, ir.OpNe: {x86.AVPCMPD, 4, 4}, ir.OpLt: {x86.AVPCMPD, 1, 6}, ir.OpLe: {x86.AVPCMPD, 2, 5},
	ir.OpLtU: {x86.AVPCMPUD, 1, 6}, ir.OpLeU: {x86.AVPCMPUD, 2, 5},
}

// predicateNames gives the instruction on K registers for each bitwise one.
var predicateNames = map[obj.As]obj.As{x86.AVPAND: x86.AKANDW, x86.AVPANDN: x86.AKANDNW, x86.AVPOR: x86.AKORW, x86.AVPXOR: x86.AKXORW}

// mask selects an instruction whose result is a vector mask.
func (s *selector) mask(in *ir.Instr) mach.VReg {
	a, b := s.Reg[in.Args[0]], s.Reg[in.Args[1]]
	switch in.Op {
	case ir.OpConst:
		return s.constantMask(in.Imm)
	case ir.OpNot:
		return s.not(a)
	case ir.OpAnd:
		for k, v := range in.Args[:2] {
			if out, ok := s.masked(v, s.Reg[in.Args[1-k]]); ok {
				return s.M.Def(s.masks, out)
			}
		}
		return s.and(a, b)
	case ir.OpAndNot:
		return s.and(a, s.not(b))
	case ir.OpOr:
		return s.logic(x86.AVPOR, a, b)
	case ir.OpXor:
		return s.logic(x86.AVPXOR, a, b)
	case ir.OpSplat, ir.OpMaskOf:
		return s.spread(in)
	}
	return s.vectorCompare(in)
}

func (s *selector) constantMask(bits int32) mach.VReg {
	if s.evex {
		return s.homed(mach.Predicate, mach.Home{Kind: homeBits, Disp: bits & 0xffff})
	}
	return s.pattern(func(i int) uint32 { return -uint32(bits >> i & 1) })
}

// spread turns a word, all of it or bit by bit, into a mask.
func (s *selector) spread(in *ir.Instr) mach.VReg {
	word := s.Reg[in.Args[0]]
	switch c := s.def(in.Args[0]); {
	case c.Op == ir.OpConst:
		return s.constantMask(c.Imm)
	case s.evex:
		return s.M.Def(mach.Predicate, monadic(x86.AKMOVW, word))
	case in.Op == ir.OpSplat:
		return s.splat(word)
	}
	bit := s.pattern(func(i int) uint32 { return 1 << i })
	return s.vec(commuting(x86.AVPCMPEQD, s.vec(commuting(x86.AVPAND, s.splat(word), bit)), bit))
}

func (s *selector) logic(as obj.As, a, b mach.VReg) mach.VReg {
	switch {
	case s.evex:
		return s.M.Def(mach.Predicate, mach.Inst{Op: opDyadic, Aux: uint16(predicateNames[as]), Args: args{a, b}})
	case as == x86.AVPANDN:
		return s.vec(dyadic(as, a, b))
	}
	return s.vec(commuting(as, a, b))
}

func (s *selector) not(a mach.VReg) mach.VReg {
	if v := s.complement[a]; v != 0 {
		return v
	}
	var v mach.VReg
	if s.evex {
		v = s.M.Def(mach.Predicate, fromRegister(x86.AKNOTW, a, 0))
	} else {
		v = s.logic(x86.AVPXOR, a, s.constant(-1))
	}
	s.complement[v] = a
	return v
}

func (s *selector) and(a, b mach.VReg) mach.VReg {
	switch notA, notB := s.complement[a], s.complement[b]; {
	case notA != 0 && notB != 0:
		return s.not(s.logic(x86.AVPOR, notA, notB))
	case notA != 0:
		return s.logic(x86.AVPANDN, notA, b)
	case notB != 0:
		return s.logic(x86.AVPANDN, notB, a)
	}
	return s.logic(x86.AVPAND, a, b)
}

func (s *selector) vectorCompare(in *ir.Instr) mach.VReg {
	row := &comparisons[in.Op]
	x, y := s.constantLast(in)
	a, b := s.Reg[x], s.Reg[y]
	switch and := s.def(x); {
	case row.as == 0:
		panic("amd64: no mask form of " + in.Op.String())
	case row.as != x86.AVCMPPS && !s.evex:
		return s.compareIntegers(in.Op, a, b)
	case (in.Op == ir.OpEq || in.Op == ir.OpNe) && s.IsConst(y, 0):
		if b = a; and.Op == ir.OpAnd && s.Fusable(x) {
			a, b = s.Reg[and.Args[0]], s.Reg[and.Args[1]]
		}
		if in.Op == ir.OpEq {
			return s.maskable(s.masks, commuting(x86.AVPTESTNMD, a, b))
		}
		return s.maskable(s.masks, commuting(x86.AVPTESTMD, a, b))
	}
	out := imm(commuting(row.as, a, b), row.predicate)
	out.Disp = row.swapped
	return s.maskable(s.masks, out)
}

// compareIntegers builds a comparison from the two that AVX2 has.
func (s *selector) compareIntegers(op ir.Op, a, b mach.VReg) mach.VReg {
	equal := func(a, b mach.VReg) mach.VReg { return s.vec(commuting(x86.AVPCMPEQD, a, b)) }
	switch op {
	case ir.OpEq:
		return equal(a, b)
	case ir.OpNe:
		return s.not(equal(a, b))
	case ir.OpLt:
		return s.vec(dyadic(x86.AVPCMPGTD, b, a))
	case ir.OpLe:
		return s.not(s.vec(dyadic(x86.AVPCMPGTD, a, b)))
	case ir.OpLtU:
		return s.not(equal(s.vec(commuting(x86.AVPMAXUD, a, b)), a))
	}
	return equal(s.vec(commuting(x86.AVPMINUD, a, b)), a)
}

// anyLane returns the test of whether a mask has a lane set.
func (s *selector) anyLane(v ir.Value) mach.Inst {
	m := s.Reg[v]
	other := s.complement[m]
	switch in := s.def(v); {
	case s.evex && other != 0:
		return testOf(x86.AKORTESTW, other, other, condAboveEq)
	case s.evex:
		return testOf(x86.AKORTESTW, m, m, condNe)
	case other != 0:
		return testOf(x86.AVTESTPS, s.constant(-1), other, condAboveEq)
	case in.Op == ir.OpAnd && s.Fusable(v) && s.complement[s.Reg[in.Args[0]]]|s.complement[s.Reg[in.Args[1]]] == 0:
		return testOf(x86.AVTESTPS, s.Reg[in.Args[0]], s.Reg[in.Args[1]], condNe)
	}
	return testOf(x86.AVTESTPS, m, m, condNe)
}

// bits returns a mask as a bit for each lane.
func (s *selector) bits(mask mach.VReg) mach.VReg {
	if s.evex {
		return s.gpr(fromRegister(x86.AKMOVW, mask, 0))
	}
	return s.gpr(fromRegister(x86.AVMOVMSKPS, mask, 0))
}
