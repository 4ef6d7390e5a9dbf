package arm64

// This file selects the ops that work in general registers.

import (
	"math/bits"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// scalarForms holds the instructions for an op on two registers, on a register and a constant, on a
// register and a negated constant, and on a register and a product.
var scalarForms = [ir.NumOps]struct{ regs, imm, negated, product op }{
	ir.OpAdd:    {addW, addWImm, subWImm, maddW},
	ir.OpSub:    {subW, subWImm, addWImm, msubW},
	ir.OpAnd:    {regs: andW, imm: andWImm},
	ir.OpOr:     {regs: orrW, imm: orrWImm},
	ir.OpXor:    {regs: eorW, imm: eorWImm},
	ir.OpAndNot: {regs: bicW},
	ir.OpMul:    {regs: mulW},
	ir.OpShl:    {regs: lslW},
	ir.OpShr:    {regs: lsrW},
	ir.OpSar:    {regs: asrW},
	ir.OpShlN:   {regs: lslWImm},
	ir.OpShrN:   {regs: lsrWImm},
	ir.OpSarN:   {regs: asrWImm},
	ir.OpClz:    {regs: clz},
}

// conditions holds when a comparison is true, and when a minimum or maximum gives its first operand.
var conditions = [ir.NumOps]cond{
	ir.OpEq: eq, ir.OpNe: ne, ir.OpLt: lt, ir.OpLe: le, ir.OpLtU: lo, ir.OpLeU: ls,
	ir.OpMin: lt, ir.OpMax: gt, ir.OpMinU: lo, ir.OpMaxU: hi,
}

// mirrored holds what each condition becomes when its operands are swapped.
var mirrored = [...]cond{eq: eq, ne: ne, lt: gt, le: ge, lo: hi, ls: hs}

func (s *selector) scalar(v ir.Value, in *ir.Instr) reg {
	x, y := in.Args[0], in.Args[1]
	a, b := s.Reg[x], s.Reg[y]
	if o := scalarForms[in.Op].regs; o != 0 {
		r := s.scalarCombined(v, in, x, y)
		if r == 0 && in.Op.Is(ir.Commutes) {
			r = s.scalarCombined(v, in, y, x)
		}
		if r == 0 {
			r = s.word(o, in.Imm, a, b)
		}
		return r
	}
	switch in.Op {
	case ir.OpArg:
		return s.derived(mach.Scalar, address{from: fromFrame, disp: mach.FrameArg}.home(homeWhole))
	case ir.OpAlloc, ir.OpTable, ir.OpPtrAdd:
		return s.pointer(v, in)
	case ir.OpMulHiU:
		return s.word(highHalf, 0, s.word(umullX, 0, a, b))
	case ir.OpCtz:
		return s.word(clz, 0, s.word(rbit, 0, a))
	case ir.OpPopCount:
		return s.popCount(x)
	case ir.OpNot:
		if !s.Fusable(x) || !s.isTest(x) {
			return s.word(ornW, 0, s.scalarConst(0), a)
		}
	case ir.OpMin, ir.OpMax, ir.OpMinU, ir.OpMaxU:
		return s.M.Def(mach.Scalar, mach.Inst{Op: cmpW, Aux: conditions[in.Op], Args: args{a, b, a, b}})
	case ir.OpSelect:
		test := s.condition(x)
		test.Args[chosen], test.Args[chosen+1] = b, s.Reg[in.Args[2]]
		return s.M.Def(mach.Scalar, test)
	}
	return s.M.Def(mach.Scalar, s.condition(v))
}

// scalarCombined returns in, on x and y, as one instruction with what made either; or zero.
func (s *selector) scalarCombined(v ir.Value, in *ir.Instr, x, y ir.Value) reg {
	forms := &scalarForms[in.Op]
	if c, ok := s.constBits(y); ok && forms.imm != 0 {
		shift, shifted := s.fused(x, ir.OpShrN)
		switch width := int32(bits.Len32(uint32(c))); {
		case in.Op == ir.OpAnd && shifted && c > 0 && c&(c+1) == 0 && shift.Imm+width <= 32:
			return s.M.Def(mach.Scalar, mach.Inst{Op: ubfx, Aux: uint16(shift.Imm), Imm: width, Args: args{s.Reg[shift.Args[0]]}})
		case fits(forms.imm, c):
			return s.word(forms.imm, c, s.Reg[x])
		case forms.negated != 0 && fits(forms.negated, -c):
			return s.word(forms.negated, -c, s.Reg[x])
		}
	}
	if product, ok := s.fused(y, ir.OpMul); ok && forms.product != 0 {
		return s.word(forms.product, 0, s.Reg[product.Args[0]], s.Reg[product.Args[1]], s.Reg[x])
	}
	shift := s.def(y)
	if shift.Op != ir.OpShlN || forms.regs < addW || forms.regs > bicW {
		return 0
	}
	if in.Op == ir.OpOr {
		if r := s.joinBits(v, x, shift); r != 0 {
			return r
		}
	}
	if !s.Fusable(y) {
		return 0
	}
	return s.word(forms.regs, shift.Imm, s.Reg[x], s.Reg[shift.Args[0]])
}

// isTest reports whether the Scalar mask v comes from the flags.
func (s *selector) isTest(v ir.Value) bool {
	op := s.def(v).Op
	return op == ir.OpAny || op >= ir.OpEq && op <= ir.OpLeU
}

// condition returns a comparison that holds if the Scalar mask v is true.
func (s *selector) condition(v ir.Value) mach.Inst {
	in := s.def(v)
	switch {
	case in.Op == ir.OpNot && s.Local(v):
		test := s.condition(in.Args[0])
		test.Aux ^= 1
		return test
	case !s.isTest(v) || !s.Local(v):
		return mach.Inst{Op: cmpWImm, Aux: ne, Args: args{s.Reg[v]}}
	case in.Op == ir.OpAny:
		return s.anyLane(in.Args[0])
	}
	x, y, when := in.Args[0], in.Args[1], conditions[in.Op]
	if s.def(x).Op == ir.OpConst {
		x, y, when = y, x, mirrored[when]
	}
	c, constant := s.constBits(y)
	switch and, masked := s.fused(x, ir.OpAnd); {
	case constant && c == 0 && masked && when <= ne:
		if c, ok := s.constBits(and.Args[1]); ok && fits(tstWImm, c) {
			return mach.Inst{Op: tstWImm, Aux: when, Imm: c, Args: args{s.Reg[and.Args[0]]}}
		}
		return mach.Inst{Op: tstW, Aux: when, Args: args{s.Reg[and.Args[0]], s.Reg[and.Args[1]]}}
	case constant && fits(cmpWImm, c):
		return mach.Inst{Op: cmpWImm, Aux: when, Imm: c, Args: args{s.Reg[x]}}
	case constant && fits(cmnWImm, -c):
		return mach.Inst{Op: cmnWImm, Aux: when, Imm: -c, Args: args{s.Reg[x]}}
	}
	return mach.Inst{Op: cmpW, Aux: when, Args: args{s.Reg[x], s.Reg[y]}}
}

// Test implements lower.Selector.
func (s *selector) Test(v ir.Value) mach.Inst {
	test := s.condition(v)
	withZero, holdsIfSet := (test.Op == cmpWImm || test.Op == cmpXImm) && test.Imm == 0, test.Aux == ne || test.Aux == lt
	switch {
	case withZero && test.Aux <= ne:
		test.Op = cbnz
	case withZero && (test.Aux == lt || test.Aux == ge):
		test.Op, test.Imm = tbnz, 31
	case test.Op == tstWImm && test.Imm&(test.Imm-1) == 0:
		test.Op, test.Imm = tbnz, int32(bits.TrailingZeros32(uint32(test.Imm)))
	default:
		return test
	}
	if !holdsIfSet {
		test.Flags = mach.Inverted
	}
	return test
}
