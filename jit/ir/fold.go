package ir

import "math/bits"

// A Folder adds instructions to a routine, folding constants and identities on the way.
// Every rewrite keeps the exact bits of the result, but for which NaN arithmetic gives.
type Folder struct {
	Func *Func
	// Place adds an instruction that folds no further, or finds an equal one.
	// It must give equal constants the same Value.
	Place func(Instr) Value
}

// Const returns a constant.
func (e *Folder) Const(t Type, bits uint32) Value {
	return e.Place(Instr{Op: OpConst, Type: t, Shape: Uniform, Imm: int32(bits)})
}

// Int returns an I32 constant.
func (e *Folder) Int(x uint32) Value { return e.Const(TypeI32, x) }

// Op emits an op that needs nothing but its operands.
func (e *Folder) Op(op Op, args ...Value) Value {
	in := Instr{Op: op}
	copy(in.Args[:], args)
	return e.Emit(in)
}

// OpN emits an op that takes one operand and an Imm.
func (e *Folder) OpN(op Op, a Value, imm int32) Value {
	return e.Emit(Instr{Op: op, Args: [4]Value{a}, Imm: imm})
}

// Cast emits a bit cast to t.
func (e *Folder) Cast(t Type, a Value) Value {
	return e.Emit(Instr{Op: OpBitcast, Type: t, Args: [4]Value{a}})
}

// Emit returns a value that means the same as in, or None for a store that does nothing.
// It works out the shape, and the type wherever the op and its operands imply one.
func (e *Folder) Emit(in Instr) Value {
	code, info := e.Func.Code, &ops[in.Op]
	in.Type = e.Func.impliedType(&in)
	constants, varies := 0, false
	for _, a := range in.Args[:len(info.In)] {
		if arg := &code[a]; arg.Op == OpConst {
			constants++
		} else if a != None && arg.Shape == Varying {
			varies = true
		}
	}
	if info.Eval != nil && constants == len(info.In) {
		a, b, c := code[in.Args[0]].Imm, code[in.Args[1]].Imm, code[in.Args[2]].Imm
		return e.Const(in.Type, info.Eval(uint32(a), uint32(b), uint32(c), in.Imm))
	}
	in.Shape = in.ShapeGiven(varies)
	if info.Traits&Commutes != 0 {
		// Constants go second, and otherwise the older operand first, so that equal sums look equal.
		a, b := in.Args[0], in.Args[1]
		if code[b].Op != OpConst && (code[a].Op == OpConst || a > b) {
			in.Args[0], in.Args[1] = b, a
		}
	}
	if v, done := e.simplify(&in); done {
		return v
	}
	return e.Place(in)
}

// impliedType returns the type that in's op and operands give it, or else the one that it states.
func (f *Func) impliedType(in *Instr) Type {
	info := &ops[in.Op]
	if info.Out != Void {
		return info.Out
	}
	if len(info.In) > 1 && info.In[1] == InSame {
		return f.Code[in.Args[1]].Type
	}
	return in.Type
}

// ShapeGiven returns the shape of in before lowering, given whether any of its operands varies.
func (in *Instr) ShapeGiven(varies bool) Shape {
	switch {
	case in.Type == Void:
		return Varying
	case in.Type == TypePtr || in.Op.Is(Reduces|Writes):
		return Uniform
	case varies || in.Op.Is(Diverges):
		return Varying
	}
	return Uniform
}

// simplify returns a simpler value for in, or may change in itself.
func (e *Folder) simplify(in *Instr) (v Value, done bool) {
	switch op := in.Op; {
	case op >= OpFAdd && op <= OpFromHalf:
		v = e.foldFloat(in)
	case op >= OpAnd && op <= OpNot:
		v = e.foldLogic(in)
	case op >= OpEq && op <= OpLeU:
		v = e.foldCompare(in)
	case op == OpSelect:
		v = e.foldSelect(in)
	case op >= OpAdd && op <= OpBytes, op == OpDivU:
		v = e.foldInteger(in)
	case op >= OpExtract && op <= OpShuffle:
		v = e.foldLanes(in)
	case op >= OpPtrAdd && op <= OpAtomicSwap, op == OpRow:
		return e.foldAccess(in)
	case op == OpBitcast:
		v = e.foldCast(in)
	case op == OpAnchor && in.Flags&FlagLoose != 0 && e.Func.Anchored(in.Args[0]):
		v = in.Args[0]
	}
	return v, v != None
}

// def returns a copy of v's instruction, which stays good while more are added.
func (e *Folder) def(v Value) Instr { return e.Func.Code[v] }

func (e *Folder) is(v Value, bits uint32) bool {
	c, ok := e.Func.ConstBits(v)
	return ok && c == bits
}

func (e *Folder) foldCast(in *Instr) Value {
	switch a := e.def(in.Args[0]); {
	case a.Type == in.Type:
		return in.Args[0]
	case a.Op == OpBitcast:
		return a.Args[0]
	}
	return None
}

func (e *Folder) foldFloat(in *Instr) Value {
	const one, minusOne = 0x3f800000, 0xbf800000
	x, y, z := in.Args[0], in.Args[1], in.Args[2]
	a, b := e.def(x), e.def(y)
	switch op := in.Op; {
	case op == OpFAdd && e.is(y, signBit), op == OpFSub && e.is(y, 0), op == OpFMul && e.is(y, one):
		return x
	case op == OpFMul && e.is(y, minusOne):
		return e.Op(OpFNeg, x)
	case op == OpFAdd && b.Op == OpFNeg:
		return e.Op(OpFSub, x, b.Args[0])
	case op == OpFAdd && a.Op == OpFNeg:
		return e.Op(OpFSub, y, a.Args[0])
	case op == OpFSub && b.Op == OpFNeg:
		return e.Op(OpFAdd, x, b.Args[0])
	case op == OpFDiv && b.Op == OpConst && hasExactInverse(uint32(b.Imm)):
		return e.Op(OpFMul, x, e.Const(TypeF32, word(1/float(uint32(b.Imm)))))
	case op == OpFMA && e.is(y, one):
		return e.Op(OpFAdd, x, z)
	case op == OpFMA && e.is(y, minusOne):
		return e.Op(OpFSub, z, x)
	case op == OpFMA && e.is(z, signBit):
		return e.Op(OpFMul, x, y)
	case (op == OpFMul || op == OpFMA) && a.Op == OpFNeg && b.Op == OpConst:
		return e.Op(op, a.Args[0], e.Const(TypeF32, uint32(b.Imm)^signBit), z)
	case (op == OpFMin || op == OpFMax) && x == y:
		return x
	case op == OpFNeg && a.Op == OpFNeg:
		return a.Args[0]
	case op == OpFAbs && (a.Op == OpFNeg || a.Op == OpFAbs):
		return e.Op(OpFAbs, a.Args[0])
	case op >= OpFloor && op <= OpRoundEven && (a.Op >= OpFloor && a.Op <= OpRoundEven || a.Op == OpToFloat):
		return x
	case op == OpToInt && a.Op == OpRoundEven:
		return e.Op(OpRoundInt, a.Args[0])
	case op == OpToInt && a.Op == OpTrunc:
		return e.Op(OpToInt, a.Args[0])
	case op == OpFNe && x == y && e.neverNaN(x, 4):
		return e.Const(TypeMask, 0)
	}
	return None
}

// hasExactInverse reports whether a float and its inverse are both normal powers of two.
func hasExactInverse(c uint32) bool {
	exponent := c >> 23 & 0xff
	return c<<9 == 0 && exponent >= 1 && exponent <= 253
}

func (e *Folder) neverNaN(v Value, depth int) bool {
	switch in := &e.Func.Code[v]; {
	case in.Op == OpConst:
		return uint32(in.Imm)&^signBit <= 0x7f800000
	case in.Op == OpToFloat:
		return true
	case depth == 0:
		return false
	case in.Op == OpFMin || in.Op == OpFMax:
		return e.neverNaN(in.Args[1], depth-1)
	case in.Op == OpFNeg || in.Op == OpFAbs || in.Op >= OpFloor && in.Op <= OpRoundEven:
		return e.neverNaN(in.Args[0], depth-1)
	}
	return false
}

func (e *Folder) foldInteger(in *Instr) Value {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	a := e.def(x)
	if c, ok := e.Func.ConstBits(y); ok {
		return e.foldWithConstant(op, x, c)
	}
	switch {
	case op == OpSub && x == y:
		return e.Int(0)
	case op == OpSub && a.Op == OpAdd && a.Args[0] == y:
		return a.Args[1]
	case op >= OpMin && op <= OpMaxU && x == y:
		return x
	case op == OpAbs && e.Func.Bound(x) < signBit:
		return x
	case op >= OpShlN && op <= OpSarN, op == OpShr16N, op == OpSar16N:
		return e.foldShift(in)
	case op == OpBytes && in.Imm == 0x03020100:
		return x
	}
	return None
}

func (e *Folder) foldShift(in *Instr) Value {
	op, x := in.Op, in.Args[0]
	switch a := e.def(x); {
	case in.Imm == 0:
		return x
	case op == a.Op && op <= OpSarN && a.Imm+in.Imm < 32:
		return e.OpN(op, a.Args[0], a.Imm+in.Imm)
	case (op == OpShrN || op == OpSarN) && e.Func.Bound(x)>>in.Imm == 0:
		return e.Int(0)
	}
	return None
}

// foldWithConstant simplifies an integer op whose second operand is c.
func (e *Folder) foldWithConstant(op Op, x Value, c uint32) Value {
	a := e.def(x)
	inner, nested := e.Func.ConstBits(a.Args[1])
	powerOfTwo := bits.OnesCount32(c) == 1
	switch {
	case c == 0 && (op == OpAdd || op == OpMaxU || op == OpAdd16 || op == OpSub16):
		return x
	case c == 0 && (op == OpMul || op == OpMulHiU || op == OpMinU || op == OpMul16):
		return e.Int(0)
	case op == OpSub:
		return e.Op(OpAdd, x, e.Int(-c))
	case op == OpMul && powerOfTwo:
		return e.OpN(OpShlN, x, int32(bits.TrailingZeros32(c)))
	case op == OpDivU && powerOfTwo:
		return e.OpN(OpShrN, x, int32(bits.TrailingZeros32(c)))
	case op >= OpShl && op <= OpSar:
		return e.OpN(op-OpShl+OpShlN, x, int32(c&31))
	case nested && a.Op == op && (op == OpAdd || op == OpMul || op >= OpMin && op <= OpMaxU):
		return e.Op(op, a.Args[0], e.Int(ops[op].Eval(inner, c, 0, 0)))
	case (op == OpMinU || op == OpMin && c < signBit) && e.Func.Bound(x) <= c:
		return x
	case op == OpMax && int32(c) <= 0 && e.Func.Bound(x) < signBit:
		return x
	}
	return None
}

// opposite maps an integer comparison to the one that is its negation once the operands are swapped.
var opposite = [NumOps]Op{OpEq: OpNe, OpNe: OpEq, OpLt: OpLe, OpLe: OpLt, OpLtU: OpLeU, OpLeU: OpLtU, OpFEq: OpFNe, OpFNe: OpFEq}

func (e *Folder) foldLogic(in *Instr) Value {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	a, b := e.def(x), e.def(y)
	switch {
	case op == OpNot && a.Op == OpNot:
		return a.Args[0]
	case op == OpNot && opposite[a.Op] != OpNop:
		return e.Op(opposite[a.Op], a.Args[1], a.Args[0])
	case op == OpNot:
		return None
	case b.Op == OpConst:
		return e.foldLogicConstant(in, uint32(b.Imm))
	case x == y && (op == OpAnd || op == OpOr):
		return x
	case x == y, op == OpAndNot && e.is(x, 0):
		return e.Const(in.Type, 0)
	case op == OpAndNot && in.Type == TypeMask && e.is(x, allOnes):
		return e.Op(OpNot, y)
	case op == OpAnd && b.Op == OpNot:
		return e.Op(OpAndNot, x, b.Args[0])
	case op == OpAnd && a.Op == OpNot:
		return e.Op(OpAndNot, y, a.Args[0])
	case op == OpAndNot && b.Op == OpNot:
		return e.Op(OpAnd, x, b.Args[0])
	case op == OpAnd && b.within(x):
		return y
	case op == OpOr && b.within(x):
		return x
	case op == OpAndNot && b.Op == OpAndNot && b.Args[0] == x:
		return e.Op(OpAnd, x, b.Args[1])
	}
	return None
}

// within reports whether in plainly has no bit that x lacks.
func (in *Instr) within(x Value) bool {
	return (in.Op == OpAnd || in.Op == OpAndNot) && in.Args[0] == x || in.Op == OpAnd && in.Args[1] == x
}

func (e *Folder) foldLogicConstant(in *Instr, c uint32) Value {
	op, x := in.Op, in.Args[0]
	a := e.def(x)
	inner, nested := e.Func.ConstBits(a.Args[1])
	switch {
	case op == OpAndNot:
		return e.Op(OpAnd, x, e.Const(in.Type, ^c))
	case op == OpAnd && c == 0, op == OpOr && c == allOnes:
		return in.Args[1]
	case c == 0, op == OpAnd && c == allOnes:
		return x
	case op == OpXor && in.Type == TypeMask:
		return e.Op(OpNot, x)
	case op == OpAnd && smear(e.Func.Bound(x))&^c == 0:
		return x
	case nested && a.Op == op:
		return e.Op(op, a.Args[0], e.Int(ops[op].Eval(inner, c, 0, 0)))
	}
	return None
}

func (e *Folder) foldCompare(in *Instr) Value {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	eval := ops[op].Eval
	if x == y {
		return e.Const(TypeMask, eval(0, 0, 0, 0))
	}
	c, known := e.Func.ConstBits(y)
	if a := e.def(x); known && a.Op == OpSelect {
		// A truth value that was turned into a number, and is now tested.
		yes, ok1 := e.Func.ConstBits(a.Args[1])
		no, ok2 := e.Func.ConstBits(a.Args[2])
		if ok1 && ok2 {
			return e.Op(OpSelect, a.Args[0], e.Const(TypeMask, eval(yes, c, 0, 0)), e.Const(TypeMask, eval(no, c, 0, 0)))
		}
	}
	if known && c < signBit && e.Func.Bound(x) < c {
		return e.Const(TypeMask, eval(0, c, 0, 0))
	}
	if c, known = e.Func.ConstBits(x); known && c < signBit && e.Func.Bound(y) < c {
		return e.Const(TypeMask, eval(c, 0, 0, 0))
	}
	return None
}

func (e *Folder) foldSelect(in *Instr) Value {
	m, x, y := in.Args[0], in.Args[1], in.Args[2]
	cond, a, b := e.def(m), e.def(x), e.def(y)
	switch {
	case x == y, e.is(m, allOnes), b.Op == OpUndef:
		return x
	case e.is(m, 0), a.Op == OpUndef:
		return y
	case cond.Op == OpNot:
		return e.Op(OpSelect, cond.Args[0], y, x)
	case in.Type == TypeMask && e.is(x, allOnes):
		return e.Op(OpOr, m, y)
	case in.Type == TypeMask && e.is(y, allOnes):
		return e.Op(OpOr, e.Op(OpNot, m), x)
	case in.Type == TypeMask:
		return e.Op(OpOr, e.Op(OpAnd, m, x), e.Op(OpAndNot, y, m))
	case a.Op == OpSelect && a.Args[0] == m:
		return e.Op(OpSelect, m, a.Args[1], y)
	case b.Op == OpSelect && b.Args[0] == m:
		return e.Op(OpSelect, m, x, b.Args[2])
	}
	return None
}

func (e *Folder) foldLanes(in *Instr) Value {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	a := e.def(x)
	every := uint32(uint64(1)<<min(e.Func.Lanes, 32) - 1)
	switch {
	case a.Shape != Varying && (op == OpExtract || op == OpAny || op == OpSwizzle || op == OpShuffle):
		return x
	case a.Shape != Varying && op == OpBits:
		return e.Op(OpSelect, x, e.Int(every), e.Int(0))
	case op == OpBits && a.Op == OpMaskOf:
		return e.Op(OpAnd, a.Args[0], e.Int(every))
	case op == OpMaskOf && a.Op == OpBits && e.Func.Lanes <= 32:
		return a.Args[0]
	case op == OpMaskOf && a.Op == OpConst && (uint32(a.Imm)&every == 0 || uint32(a.Imm)&every == every):
		return e.Const(TypeMask, -uint32(a.Imm&1))
	case op == OpSwizzle && in.Imm == QuadOrder([4]int{0, 1, 2, 3}):
		return x
	case op == OpShuffle && e.def(y).Shape != Varying:
		return e.Op(OpExtract, x, y)
	case op == OpExtract && a.Op == OpLanes && e.def(y).Op == OpConst:
		return e.Int(e.Func.Data[a.Imm+e.def(y).Imm])
	}
	return None
}

// fitsOffset reports whether a constant may become the Imm of an address.
func fitsOffset(n int64) bool { return n > -(1<<30) && n < 1<<30 }

// foldAccess simplifies an op whose first operand is an address.
func (e *Folder) foldAccess(in *Instr) (v Value, done bool) {
	p := e.def(in.Args[0])
	if p.Op == OpPtrAdd && p.Args[1] == None && fitsOffset(int64(p.Imm)+int64(in.Imm)) {
		in.Args[0], in.Imm = p.Args[0], in.Imm+p.Imm
		p = e.def(in.Args[0])
	}
	switch op := in.Op; op {
	case OpPtrAdd:
		if c, ok := e.Func.ConstBits(in.Args[1]); ok && fitsOffset(int64(c)+int64(in.Imm)) {
			in.Args[1], in.Imm = None, in.Imm+int32(c)
		}
		return in.Args[0], in.Args[1] == None && in.Imm == 0
	case OpLoad:
		if p.Op == OpTable && in.Aux == 4 && in.Imm%4 == 0 && in.Imm >= 0 && in.Imm/4 < p.Aux {
			return e.Const(in.Type, e.Func.Data[p.Imm+in.Imm/4]), true
		}
	case OpGather, OpRow, OpLookup:
		if in.Shape == Uniform {
			return e.uniformLoad(in), true
		}
	case OpStoreLanes, OpScatter, OpStoreQuads:
		guard := &in.Args[len(ops[op].In)-1]
		if e.is(*guard, allOnes) {
			*guard, in.Flags = None, 0
		}
		return None, e.is(*guard, 0)
	}
	return None, false
}

// uniformLoad turns a load with the same offset in every lane into a plain one.
func (e *Folder) uniformLoad(in *Instr) Value {
	load := Instr{Op: OpLoad, Type: TypeI32, Flags: in.Flags, Imm: in.Imm, Aux: 4}
	offset := in.Args[1]
	switch in.Op {
	case OpGather:
		load.Aux = in.Aux
	case OpRow:
		load.Imm += 4 * (in.Aux & 3)
	case OpLookup:
		offset = e.OpN(OpShlN, e.Op(OpAnd, offset, e.Int(15)), 2)
	}
	load.Args[0] = e.Op(OpPtrAdd, in.Args[0], offset)
	return e.Emit(load)
}
