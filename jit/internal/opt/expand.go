package opt

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// expand emits an instruction, building it from simpler ones if back ends lack it for its operands.
func (w *writer) expand(in ir.Instr, active ir.Value) ir.Value {
	x, y := in.Args[0], in.Args[1]
	varies := func(v ir.Value) bool { return w.f.Code[v].Shape == ir.Varying }
	switch op := in.Op; {
	case op == ir.OpDivU:
		if d, ok := w.f.ConstBits(y); ok {
			return w.divideByConstant(x, d)
		}
		return w.divide(x, y)
	case op == ir.OpPopCount && varies(x):
		return w.popCount(x)
	case op == ir.OpClz && varies(x):
		return w.leadingZeros(x)
	case op == ir.OpCtz && varies(x):
		return w.popCount(w.Op(ir.OpAndNot, w.Op(ir.OpSub, x, w.Int(1)), x))
	case op == ir.OpRow && varies(y):
		return w.row(in)
	case op == ir.OpArrayGet || op == ir.OpArraySet:
		return w.element(in, active)
	}
	return w.Emit(in)
}

// divideByConstant follows Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
func (w *writer) divideByConstant(x ir.Value, d uint32) ir.Value {
	if d == 0 {
		return w.Int(math.MaxUint32)
	}
	log := bits.Len32(d - 1)
	if d&(d-1) == 0 {
		return w.OpN(ir.OpShrN, x, int32(log))
	}
	// A multiplier of 32 bits serves if its error, times the largest x, stays below one unit.
	unit := uint64(1) << (31 + log)
	if m := unit/uint64(d) + 1; (m*uint64(d)-unit)*uint64(w.f.Bound(x)) < unit {
		return w.OpN(ir.OpShrN, w.Op(ir.OpMulHiU, x, w.Int(uint32(m))), int32(log-1))
	}
	high := w.Op(ir.OpMulHiU, x, w.Int(uint32((uint64(1)<<log-uint64(d))<<32/uint64(d)+1)))
	half := w.OpN(ir.OpShrN, w.Op(ir.OpSub, x, high), 1)
	return w.OpN(ir.OpShrN, w.Op(ir.OpAdd, half, high), int32(log-1))
}

// divide follows Rodeheffer, "Software integer division" (2008): an estimate of 2^32/y
// from below, one step of Newton's method, and two corrections.
func (w *writer) divide(x, y ir.Value) ir.Value {
	float := func(x float32) ir.Value { return w.Const(ir.TypeF32, math.Float32bits(x)) }
	high, low := w.Op(ir.OpToFloat, w.OpN(ir.OpShrN, y, 16)), w.Op(ir.OpToFloat, w.Op(ir.OpAnd, y, w.Int(0xffff)))
	inverse := w.Op(ir.OpToInt, w.Op(ir.OpFDiv, float(1<<32-1<<10), w.Op(ir.OpFMA, high, float(1<<16), low)))
	shortfall := w.Op(ir.OpMul, w.Op(ir.OpSub, w.Int(0), y), inverse)
	inverse = w.Op(ir.OpAdd, inverse, w.Op(ir.OpMulHiU, inverse, shortfall))
	q := w.Op(ir.OpMulHiU, x, inverse)
	r := w.Op(ir.OpSub, x, w.Op(ir.OpMul, q, y))
	for range 2 {
		short := w.Op(ir.OpLeU, y, r)
		q = w.Op(ir.OpSelect, short, w.Op(ir.OpAdd, q, w.Int(1)), q)
		r = w.Op(ir.OpSelect, short, w.Op(ir.OpSub, r, y), r)
	}
	// The estimate overflows for 0 and 1; y-1 is then all ones or zero.
	return w.Op(ir.OpSelect, w.Op(ir.OpLeU, y, w.Int(1)), w.Op(ir.OpOr, x, w.Op(ir.OpSub, y, w.Int(1))), q)
}

func (w *writer) popCount(x ir.Value) ir.Value {
	field := func(shift int32, mask uint32) ir.Value {
		return w.Op(ir.OpAnd, w.OpN(ir.OpShrN, x, shift), w.Int(mask))
	}
	x = w.Op(ir.OpSub, x, field(1, 0x55555555))
	x = w.Op(ir.OpAdd, field(0, 0x33333333), field(2, 0x33333333))
	x = w.Op(ir.OpAnd, w.Op(ir.OpAdd, x, w.OpN(ir.OpShrN, x, 4)), w.Int(0x0f0f0f0f))
	return w.OpN(ir.OpShrN, w.Op(ir.OpMul, x, w.Int(0x01010101)), 24)
}

// leadingZeros reads the exponent of x as a float. Clearing the bit below the top one keeps it from
// rounding up; a negative x has a sign bit above the exponent, and so comes out below zero.
func (w *writer) leadingZeros(x ir.Value) ir.Value {
	top := w.Op(ir.OpAndNot, x, w.OpN(ir.OpShrN, x, 1))
	exponent := w.OpN(ir.OpShrN, w.Cast(ir.TypeI32, w.Op(ir.OpToFloat, top)), 23)
	return w.Op(ir.OpMin, w.Op(ir.OpMax, w.Op(ir.OpSub, w.Int(127+31), exponent), w.Int(0)), w.Int(32))
}

// row makes one word of a row from wide loads, which its other words share.
func (w *writer) row(in ir.Instr) ir.Value {
	words, k := in.Aux>>2, int(in.Aux&3)
	var parts [4]ir.Value
	if in.Op = ir.OpLoadQuads; words == 2 {
		in.Op = ir.OpLoadPairs
	}
	for in.Aux = 0; in.Aux < words; in.Aux++ {
		parts[in.Aux] = w.Emit(in)
	}
	if words == 2 {
		return w.Emit(ir.Instr{Op: ir.OpMix, Args: parts, Imm: ir.QuadOrder([4]int{k, k + 2, k, k + 2})})
	}
	left, right := w.Zip(parts, k)
	return w.Column(left, right, k)
}

// element gets or sets an element of an array in memory.
func (w *writer) element(in ir.Instr, active ir.Value) ir.Value {
	base, x := in.Args[0], in.Args[2]
	offset := w.Op(ir.OpMul, in.Args[1], w.Int(uint32(4*w.f.Lanes)))
	access := ir.Instr{Aux: 4}
	switch uniform := w.f.Code[offset].Shape != ir.Varying; {
	case uniform && in.Op == ir.OpArrayGet:
		access.Op, access.Args = ir.OpLoadLanes, [4]ir.Value{w.Op(ir.OpPtrAdd, base, offset)}
	case uniform:
		access.Op, access.Args = ir.OpStoreLanes, [4]ir.Value{w.Op(ir.OpPtrAdd, base, offset), x, active}
		access.Flags = ir.FlagPrivate
	case in.Op == ir.OpArrayGet:
		access.Op, access.Args = ir.OpGather, [4]ir.Value{base, w.Op(ir.OpAdd, offset, w.laneOffsets())}
	default:
		access.Op, access.Args = ir.OpScatter, [4]ir.Value{base, w.Op(ir.OpAdd, offset, w.laneOffsets()), x, active}
	}
	return w.Emit(access)
}

// laneOffsets returns four times each lane's number.
func (w *writer) laneOffsets() ir.Value {
	if w.offsets == ir.None {
		w.offsets = w.Emit(ir.Instr{Op: ir.OpLanes, Imm: int32(len(w.f.Data))})
		w.f.Data = slices.Clip(w.f.Data) // the routine as built shares it
		for lane := range w.f.Lanes {
			w.f.Data = append(w.f.Data, uint32(4*lane))
		}
	}
	return w.offsets
}
