package arm64

// This file selects the ops that work on vectors, lane by lane.

import (
	"math"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

const signBit = 1 << 31

// plain holds the ops that have an instruction of their own, with the same operands and immediate.
var plain = [ir.NumOps]op{
	ir.OpFAdd: fadd, ir.OpFSub: fsub, ir.OpFMul: fmul, ir.OpFDiv: fdiv, ir.OpFNeg: fneg, ir.OpFAbs: fabs, ir.OpSqrt: fsqrt,
	ir.OpFloor: frintm, ir.OpCeil: frintp, ir.OpTrunc: frintz, ir.OpRoundEven: frintn, ir.OpToFloat: scvtf,
	ir.OpAdd: add4s, ir.OpSub: sub4s, ir.OpMul: mul4s, ir.OpAbs: abs4s,
	ir.OpMin: smin, ir.OpMax: smax, ir.OpMinU: umin, ir.OpMaxU: umax,
	ir.OpAnd: and16b, ir.OpOr: orr16b, ir.OpXor: eor16b, ir.OpAndNot: bic16b,
	ir.OpShl: ushl, ir.OpShlN: shl, ir.OpShrN: ushr, ir.OpSarN: sshr,
	ir.OpAdd16: add8h, ir.OpSub16: sub8h, ir.OpMul16: mul8h, ir.OpShr16N: ushr8h, ir.OpSar16N: sshr8h,
	ir.OpMinU16: umin8h, ir.OpAddSatU16: uqadd8h, ir.OpSubSatU16: uqsub8h,
}

// accumulations holds the instructions that add or subtract the result of another op.
var accumulations = [ir.NumOps][]struct {
	inner ir.Op
	op    op
}{
	ir.OpAdd:   {{ir.OpMul, mla4s}, {ir.OpShrN, usra}, {ir.OpSarN, ssra}},
	ir.OpSub:   {{ir.OpMul, mls4s}},
	ir.OpAdd16: {{ir.OpMul16, mla8h}},
	ir.OpSub16: {{ir.OpMul16, mls8h}},
}

func (s *selector) arithmetic(v ir.Value, in *ir.Instr) reg {
	a, b := s.Reg[in.Args[0]], s.Reg[in.Args[1]]
	if o := plain[in.Op]; o != 0 {
		r := s.combined(v, in, in.Args[0], in.Args[1])
		if r == 0 && in.Op.Is(ir.Commutes) {
			r = s.combined(v, in, in.Args[1], in.Args[0])
		}
		if r == 0 {
			r = s.vecImm(o, in.Imm, a, b)
		}
		return r
	}
	switch in.Op {
	case ir.OpFMA:
		return s.multiplyAdd(in)
	case ir.OpFMin, ir.OpFMax:
		return s.choose(in)
	case ir.OpToInt, ir.OpRoundInt:
		return s.toInt(in)
	case ir.OpToHalf:
		return s.vec(uxtl4s, s.vec(fcvtn, a))
	case ir.OpFromHalf:
		return s.vec(fcvtl, s.vec(xtn4h, a))
	case ir.OpShr:
		return s.vec(ushl, a, s.shared(mach.Vector, neg4s, 0, b))
	case ir.OpSar:
		return s.vec(sshl, a, s.shared(mach.Vector, neg4s, 0, b))
	case ir.OpMulHiU:
		return s.vec(uzp2, s.vec(umull2d, a, b), s.vec(umullHigh2d, a, b))
	case ir.OpMulHiU16:
		return s.vec(uzp2x8h, s.vec(umull4s, a, b), s.vec(umullHigh4s, a, b))
	case ir.OpMulRound16: // sqrdmulh would saturate
		return s.update(rshrnHigh15, 0, s.vec(rshrn15, s.vec(smull4s, a, b)), s.vec(smullHigh4s, a, b))
	case ir.OpDot16:
		return s.vec(addp, s.vec(smull4s, a, b), s.vec(smullHigh4s, a, b))
	case ir.OpBytes:
		return s.bytes(a, uint32(in.Imm))
	case ir.OpSelect:
		return s.selectLanes(in.Args[0], in.Args[1], in.Args[2])
	case ir.OpNot:
		if r := s.inverse[in.Args[0]]; r != 0 {
			return r
		}
		return s.negated(v, a)
	}
	return s.compareLanes(v, in)
}

// combined returns in, on x and y, as one instruction with what made y; or zero.
func (s *selector) combined(v ir.Value, in *ir.Instr, x, y ir.Value) reg {
	for _, form := range accumulations[in.Op] {
		if inner, ok := s.fused(y, form.inner); ok && s.expendable(x) {
			return s.update(form.op, inner.Imm, s.Reg[x], s.Reg[inner.Args[0]], s.Reg[inner.Args[1]])
		}
	}
	notX, notY := s.inverse[x], s.inverse[y]
	switch in.Op {
	case ir.OpFAbs:
		if difference, ok := s.fused(x, ir.OpFSub); ok {
			return s.vec(fabd, s.Reg[difference.Args[0]], s.Reg[difference.Args[1]])
		}
	case ir.OpSub:
		if s.IsConst(x, 0) {
			return s.vec(neg4s, s.Reg[y])
		}
	case ir.OpAnd:
		if shift, ok := s.fused(x, ir.OpShrN); ok && shift.Imm%8 == 0 && s.IsConst(y, 0xff) {
			return s.bytes(s.Reg[shift.Args[0]], 0xffffff00|uint32(shift.Imm/8))
		} else if notX != 0 && notY != 0 {
			return s.negated(v, s.vec(orr16b, notX, notY))
		} else if notY != 0 {
			return s.vec(bic16b, s.Reg[x], notY)
		}
	case ir.OpAndNot:
		if notY != 0 {
			return s.vec(and16b, s.Reg[x], notY)
		}
	case ir.OpOr:
		if shift, ok := s.fused(y, ir.OpShlN); ok && s.expendable(x) && s.F.Bound(x)>>shift.Imm == 0 {
			return s.update(sli, shift.Imm, s.Reg[x], s.Reg[shift.Args[0]])
		} else if notY != 0 {
			return s.vec(orn16b, s.Reg[x], notY)
		}
	}
	return 0
}

// expendable reports whether the register of v can probably be overwritten without a copy.
func (s *selector) expendable(v ir.Value) bool {
	return s.Uses(v) == 1 && s.def(v).Op != ir.OpConst && (s.Local(v) || s.def(v).Op == ir.OpPhi)
}

// negated returns the mask v, given its opposite.
func (s *selector) negated(v ir.Value, opposite reg) reg {
	s.inverse[v] = opposite
	return s.vec(mvn16b, opposite)
}

// bytes does what OpBytes does.
func (s *selector) bytes(a reg, order uint32) reg {
	var index vector
	for lane := range index {
		index[lane] = order
		for i := 0; i < 32; i += 8 {
			if order>>i&0xff < 4 {
				index[lane] += uint32(4*lane) << i
			} else {
				index[lane] |= 0xff << i
			}
		}
	}
	return s.vec(tbl, a, s.constant(index))
}

func (s *selector) multiplyAdd(in *ir.Instr) reg {
	factors, subtract := [2]ir.Value(in.Args[:]), false
	for i, f := range factors {
		if neg := s.def(f); neg.Op == ir.OpFNeg && s.Local(f) {
			factors[i], subtract = neg.Args[0], !subtract
		}
	}
	o := fmla
	if subtract {
		o = fmls
	}
	return s.update(o, 0, s.Reg[in.Args[2]], s.Reg[factors[0]], s.Reg[factors[1]])
}

// choose selects a minimum or maximum, which gives b if the operands are equal or either is a NaN.
func (s *selector) choose(in *ir.Instr) reg {
	x, y := in.Args[0], in.Args[1]
	a, b := s.bounds[x], s.bounds[y]
	propagating, ignoring, winner, greater, less := fmax, fmaxnm, int32(0), x, y
	if in.Op == ir.OpFMin {
		propagating, ignoring, winner, greater, less = fmin, fminnm, math.MinInt32, y, x
	}
	// NEON orders the two zeros, so b must be the one that it prefers, or a the other, or either no zero.
	nonzero := func(of bounds) bool { return of.number && (of.low > 0 || of.high < 0) }
	if nonzero(a) || nonzero(b) || s.IsConst(y, winner) || s.IsConst(x, winner^math.MinInt32) {
		if a.quiet && b.number {
			return s.vec(ignoring, s.Reg[x], s.Reg[y])
		} else if a.number && b.quiet {
			return s.vec(propagating, s.Reg[x], s.Reg[y])
		}
	}
	if in.Op == ir.OpFMax && s.IsConst(y, 0) {
		return s.vec(and16b, s.vec(fcmgtZero, s.Reg[x]), s.Reg[x])
	}
	return s.blend(s.vec(fcmgt, s.Reg[greater], s.Reg[less]), s.Reg[x], s.Reg[y])
}

// roundedConversions holds the instructions that round as an op does, and then convert.
var roundedConversions = [ir.NumOps]op{ir.OpFloor: fcvtms, ir.OpCeil: fcvtps, ir.OpTrunc: fcvtzs, ir.OpRoundEven: fcvtns}

// toInt converts, and mends what NEON gives for a NaN and for a number that is too large.
func (s *selector) toInt(in *ir.Instr) reg {
	x, o := in.Args[0], fcvtzs
	if in.Op == ir.OpRoundInt {
		o = fcvtns
	}
	if both := roundedConversions[s.def(x).Op]; both != 0 && s.Local(x) {
		x, o = s.def(x).Args[0], both
	}
	r := s.vec(o, s.Reg[x])
	if b := s.bounds[x]; b.number && b.high < signBit {
		return r
	}
	inRange := s.vec(fcmgt, s.constant(splat(math.Float32bits(signBit))), s.Reg[x])
	return s.blend(inRange, r, s.constant(splat(signBit)))
}

func (s *selector) blend(mask, a, b reg) reg {
	return s.M.Def(mach.Vector, mach.Inst{Op: blend, Tie: 0b111, Args: args{mask, a, b}})
}

func (s *selector) selectLanes(m, x, y ir.Value) reg {
	if of := s.def(m); of.Op == ir.OpMaskOf && s.def(of.Args[0]).Op == ir.OpConst {
		if r := s.merged(uint32(s.def(of.Args[0]).Imm), x, y); r != 0 {
			return r
		}
	}
	mask := s.Reg[m]
	if not := s.inverse[m]; not != 0 {
		mask, x, y = not, y, x
	}
	switch {
	case s.IsConst(y, 0):
		return s.vec(and16b, s.Reg[x], mask)
	case s.IsConst(x, 0):
		return s.vec(bic16b, s.Reg[y], mask)
	case s.IsConst(x, -1):
		return s.vec(orr16b, s.Reg[y], mask)
	case s.IsConst(y, -1):
		return s.vec(orn16b, s.Reg[x], mask)
	}
	return s.blend(mask, s.Reg[x], s.Reg[y])
}

// comparisons holds, for each op on a and b, the instruction on b and a, and those for a zero a and a zero b.
var comparisons = [ir.NumOps]struct{ swapped, zeroA, zeroB, absolute op }{
	ir.OpFEq: {fcmeq, fcmeqZero, fcmeqZero, 0},
	ir.OpFNe: {fcmeq, fcmeqZero, fcmeqZero, 0},
	ir.OpFLt: {fcmgt, fcmgtZero, fcmltZero, facgt},
	ir.OpFLe: {fcmge, fcmgeZero, fcmleZero, facge},
	ir.OpEq:  {cmeq, cmeqZero, cmeqZero, 0},
	ir.OpNe:  {cmeq, cmeqZero, cmeqZero, 0},
	ir.OpLt:  {cmgt, cmgtZero, cmltZero, 0},
	ir.OpLe:  {cmge, cmgeZero, cmleZero, 0},
	ir.OpLtU: {swapped: cmhi},
	ir.OpLeU: {swapped: cmhs},
}

func (s *selector) compareLanes(v ir.Value, in *ir.Instr) reg {
	x, y, forms := in.Args[0], in.Args[1], &comparisons[in.Op]
	opposite := in.Op == ir.OpNe || in.Op == ir.OpFNe
	var r reg
	switch and, masked := s.fused(x, ir.OpAnd); {
	case forms.swapped == cmeq && masked && s.IsConst(y, 0):
		r, opposite = s.vec(cmtst, s.Reg[and.Args[0]], s.Reg[and.Args[1]]), !opposite
	case in.Op == ir.OpNe && s.IsConst(y, 0):
		r, opposite = s.vec(cmtst, s.Reg[x], s.Reg[x]), false
	case forms.zeroA != 0 && s.IsConst(x, 0):
		r = s.vec(forms.zeroA, s.Reg[y])
	case forms.zeroB != 0 && s.IsConst(y, 0):
		r = s.vec(forms.zeroB, s.Reg[x])
	case forms.absolute != 0 && s.magnitude(x) != 0 && s.magnitude(y) != 0:
		r = s.vec(forms.absolute, s.magnitude(y), s.magnitude(x))
	default:
		r = s.vec(forms.swapped, s.Reg[y], s.Reg[x])
	}
	if opposite {
		return s.negated(v, r)
	}
	return r
}

// magnitude returns a register whose absolute value is v, or zero.
func (s *selector) magnitude(v ir.Value) reg {
	if abs, ok := s.fused(v, ir.OpFAbs); ok {
		return s.Reg[abs.Args[0]]
	} else if b := s.bounds[v]; b.number && b.low >= 0 {
		return s.Reg[v]
	}
	return 0
}
