package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

var scalarNames = [ir.NumOps]obj.As{
	ir.OpSub: x86.ASUBL, ir.OpMul: x86.AIMULL, ir.OpAnd: x86.AANDL, ir.OpOr: x86.AORL, ir.OpXor: x86.AXORL,
	ir.OpShl: x86.ASHLXL, ir.OpShr: x86.ASHRXL, ir.OpSar: x86.ASARXL,
	ir.OpShlN: x86.ASHLL, ir.OpShrN: x86.ASHRL, ir.OpSarN: x86.ASARL,
	ir.OpPopCount: x86.APOPCNTL, ir.OpClz: x86.ALZCNTL, ir.OpCtz: x86.ATZCNTL,
}

// scalarConds gives the condition of a comparison, or that under which a minimum or maximum is its first operand.
var scalarConds = map[ir.Op]cond{
	ir.OpEq: condEq, ir.OpNe: condNe, ir.OpLt: condLt, ir.OpLe: condLe, ir.OpLtU: condBelow, ir.OpLeU: condBelowEq,
	ir.OpMin: condLt, ir.OpMax: condGt, ir.OpMinU: condBelow, ir.OpMaxU: condAbove,
}

// scalar selects a pure instruction whose result is in a general register.
func (s *selector) scalar(v ir.Value, in *ir.Instr) mach.VReg {
	a, b, as := s.Reg[in.Args[0]], s.Reg[in.Args[1]], scalarNames[in.Op]
	switch in.Op {
	case ir.OpConst:
		return s.word(in.Imm)
	case ir.OpArg:
		return s.M.Derive(mach.Scalar, mach.Home{Kind: homePointer, Disp: mach.FrameArg})
	case ir.OpAlloc:
		return s.M.Derive(mach.Scalar, mach.Home{Kind: homeAddress, Disp: s.address(v, 0, false).disp})
	case ir.OpTable:
		return s.M.Derive(mach.Scalar, mach.Home{Kind: homeTable, Disp: in.Imm})
	case ir.OpPtrAdd:
		at := s.address(in.Args[0], in.Imm, b == 0)
		if b != 0 {
			at.index = b
		}
		return s.gpr(at.inst(opLoad, x86.ALEAQ))
	case ir.OpAdd:
		return s.add(in)
	case ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.arithmetic(in, as)
	case ir.OpMulHiU:
		product := s.gpr(mach.Inst{Op: opInPlace, Aux: uint16(x86.AIMULQ), Args: args{a, b}, Tie: 3})
		return s.inPlace(x86.ASHRQ, product, 32)
	case ir.OpAndNot:
		return s.gpr(dyadic(x86.AANDNL, b, a))
	case ir.OpNot:
		return s.inPlace(x86.AXORL, a, -1)
	case ir.OpShl, ir.OpShr, ir.OpSar:
		return s.gpr(mach.Inst{Op: opDyadic, Aux: uint16(as), Args: args{a, b}})
	case ir.OpShlN, ir.OpShrN, ir.OpSarN:
		return s.inPlace(as, a, in.Imm)
	case ir.OpPopCount, ir.OpClz, ir.OpCtz:
		return s.gpr(monadic(as, a))
	case ir.OpMin, ir.OpMax, ir.OpMinU, ir.OpMaxU:
		return s.moveIf(s.compare(in), a, b)
	case ir.OpSelect:
		return s.moveIf(s.Test(in.Args[0]), b, s.Reg[in.Args[2]])
	case ir.OpFirst:
		return s.lane(in.Args[0], 0, true)
	case ir.OpExtract:
		return s.lane(in.Args[0], int(s.def(in.Args[1]).Imm), s.Uses(in.Args[0]) == 1)
	case ir.OpBits:
		return s.bits(a)
	}
	test := s.condition(in)
	test.Op = opSetIf
	return s.gpr(test)
}

func (s *selector) word(bits int32) mach.VReg {
	return s.M.Derive(mach.Scalar, mach.Home{Kind: homeConst, Disp: bits})
}

func (s *selector) inPlace(as obj.As, a mach.VReg, n int32) mach.VReg {
	return s.gpr(imm(mach.Inst{Op: opInPlace, Aux: uint16(as), Args: args{a}, Tie: 1}, n))
}

// constantLast returns an instruction's two operands, with a constant second if the op allows that.
func (s *selector) constantLast(in *ir.Instr) (a, b ir.Value) {
	if in.Op.Is(ir.Commutes) && s.def(in.Args[0]).Op == ir.OpConst {
		return in.Args[1], in.Args[0]
	}
	return in.Args[0], in.Args[1]
}

func (s *selector) add(in *ir.Instr) mach.VReg {
	a, b := s.constantLast(in)
	at := address{base: s.Reg[a], index: s.Reg[b]}
	if c := s.def(b); c.Op == ir.OpConst {
		at.index, at.disp = 0, c.Imm
	}
	return s.gpr(at.inst(opLoad, x86.ALEAL))
}

func (s *selector) arithmetic(in *ir.Instr, as obj.As) mach.VReg {
	a, b := s.constantLast(in)
	switch c := s.def(b); {
	case c.Op == ir.OpConst && in.Op == ir.OpMul:
		return s.gpr(imm(monadic(x86.AIMUL3L, s.Reg[a]), c.Imm))
	case c.Op == ir.OpConst:
		return s.inPlace(as, s.Reg[a], c.Imm)
	}
	out := mach.Inst{Op: opInPlace, Aux: uint16(as), Args: args{s.Reg[a], s.Reg[b]}, Tie: 1, Fold: 2}
	if in.Op.Is(ir.Commutes) {
		out.Tie, out.Fold = 3, 3
	}
	return s.gpr(out)
}

func (s *selector) moveIf(test mach.Inst, yes, no mach.VReg) mach.VReg {
	test.Op, test.Args[2], test.Args[3], test.Tie = opMoveIf, yes, no, 1<<2|1<<3
	return s.gpr(test)
}

// Test implements lower.Selector.
func (s *selector) Test(v ir.Value) mach.Inst {
	in := s.def(v)
	if _, compares := scalarConds[in.Op]; (compares || in.Op == ir.OpAny) && s.Local(v) {
		return s.condition(in)
	}
	if in.Op == ir.OpNot {
		test := s.Test(in.Args[0])
		test.Disp ^= 1
		return test
	}
	return testOf(x86.ATESTL, s.Reg[v], s.Reg[v], condNe)
}

func testOf(as obj.As, a, b mach.VReg, c cond) mach.Inst {
	return mach.Inst{Op: opBranch, Aux: uint16(as), Args: args{a, b}, Disp: int32(c)}
}

// condition returns the test of a comparison or an OpAny.
func (s *selector) condition(in *ir.Instr) mach.Inst {
	if in.Op == ir.OpAny {
		return s.anyLane(in.Args[0])
	}
	return s.compare(in)
}

func (s *selector) compare(in *ir.Instr) mach.Inst {
	c, ok := scalarConds[in.Op]
	if !ok {
		panic("amd64: no scalar form of " + in.Op.String())
	}
	a, b := in.Args[0], in.Args[1]
	if s.def(a).Op == ir.OpConst {
		a, b, c = b, a, conds[c].swapped
	}
	test := testOf(x86.ACMPL, s.Reg[a], s.Reg[b], c)
	test.Fold = 3
	if k := s.def(b); k.Op == ir.OpConst {
		test.Args[1] = 0
		return imm(test, k.Imm)
	}
	return test
}

// lane returns one lane of a vector. Where several are wanted, they are read from the vector's slot.
func (s *selector) lane(v ir.Value, lane int, alone bool) mach.VReg {
	switch in := s.def(v); {
	case in.Op == ir.OpConst:
		return s.word(in.Imm)
	case in.Op == ir.OpLanes:
		return s.word(int32(s.F.Data[int(in.Imm)+lane]))
	case in.Op == ir.OpSplat:
		return s.Reg[in.Args[0]]
	case in.Op == ir.OpLoadLanes && in.Aux == 4 && s.Local(v) && (in.Flags&ir.FlagConst != 0 || v > s.lastWrite):
		return s.gpr(s.address(in.Args[0], in.Imm+int32(4*lane), false).inst(opLoad, x86.AMOVL))
	case in.Shape == ir.Uniform || lane == 0 && alone:
		return s.gpr(fromRegister(x86.AVMOVD, s.Reg[v], xmmSource))
	}
	if s.def(v).Op == ir.OpLoadLanes { // its home may not serve as a slot
		if s.slotted.of != v || !s.Local(s.slotted.at) {
			s.slotted = slotted{v, s.At, s.M.Slotted(s.Reg[v])}
		}
		return s.fromSlot(x86.AMOVL, s.slotted.copy, lane)
	}
	return s.fromSlot(x86.AMOVL, s.M.Slotted(s.Reg[v]), lane)
}

// slotted remembers the latest copy that was made of a loaded vector.
type slotted struct {
	of, at ir.Value
	copy   mach.VReg
}

// slotOnly reports whether lane has no shorter way to the lanes of v than its slot.
func (s *selector) slotOnly(v ir.Value) bool {
	in := s.def(v)
	return in.Shape == ir.Varying && in.Op != ir.OpLanes && in.Op != ir.OpLoadLanes
}

func (s *selector) fromSlot(as obj.As, v mach.VReg, lane int) mach.VReg {
	return s.gpr(mach.Inst{Op: opMonadic, Aux: uint16(as), Args: args{v}, Flags: mach.FromSlot, Disp: int32(4 * lane)})
}
