package goshader

import (
	"go/token"
	"go/types"
	"math"

	"github.com/kiln/kiln/stages/internal/spv"
)

// This file gives Go's operators and conversions Go's results, where SPIR-V's own differ or are undefined.

// byKind holds an instruction for each kind of scalar: bool, signed, unsigned and float.
type byKind[T any] [kindFloat + 1]T

func (b byKind[T]) of(t *typ) T { return b[t.component().kind] }

var operators = map[token.Token]byKind[spv.Op]{
	token.ADD: {0, spv.OpIAdd, spv.OpIAdd, spv.OpFAdd},
	token.SUB: {0, spv.OpISub, spv.OpISub, spv.OpFSub},
	token.MUL: {0, spv.OpIMul, spv.OpIMul, spv.OpFMul},
	token.QUO: {0, spv.OpSDiv, spv.OpUDiv, spv.OpFDiv},
	token.REM: {0, 0, spv.OpUMod},
	token.AND: {0, spv.OpBitwiseAnd, spv.OpBitwiseAnd},
	token.OR:  {0, spv.OpBitwiseOr, spv.OpBitwiseOr},
	token.XOR: {0, spv.OpBitwiseXor, spv.OpBitwiseXor},
	token.SHL: {0, spv.OpShiftLeftLogical, spv.OpShiftLeftLogical},
	token.SHR: {0, spv.OpShiftRightArithmetic, spv.OpShiftRightLogical},
	token.EQL: {spv.OpLogicalEqual, spv.OpIEqual, spv.OpIEqual, spv.OpFOrdEqual},
	token.NEQ: {spv.OpLogicalNotEqual, spv.OpINotEqual, spv.OpINotEqual, spv.OpFUnordNotEqual},
	token.LSS: {0, spv.OpSLessThan, spv.OpULessThan, spv.OpFOrdLessThan},
	token.LEQ: {0, spv.OpSLessThanEqual, spv.OpULessThanEqual, spv.OpFOrdLessThanEqual},
	token.GTR: {0, spv.OpSGreaterThan, spv.OpUGreaterThan, spv.OpFOrdGreaterThan},
	token.GEQ: {0, spv.OpSGreaterThanEqual, spv.OpUGreaterThanEqual, spv.OpFOrdGreaterThanEqual},
}

var extremes = map[string]byKind[spv.GLSL]{
	"min": {0, spv.GLSLSMin, spv.GLSLUMin, spv.GLSLFMin},
	"max": {0, spv.GLSLSMax, spv.GLSLUMax, spv.GLSLFMax},
}

// binary applies an operator to loaded operands.
func (f *function) binary(op token.Token, x, y value) value {
	t, boolean := x.t, f.basic(types.Bool)
	switch {
	case op == token.EQL:
		return f.equal(x, y)
	case op == token.NEQ && t.kind > kindFloat:
		return f.op(spv.OpLogicalNot, boolean, f.equal(x, y))
	case op.Precedence() == token.EQL.Precedence():
		return f.op(operators[op].of(t), boolean, x, y)
	case op == token.SHL || op == token.SHR:
		return f.shift(op, x, y)
	case op == token.AND_NOT:
		return f.op(spv.OpBitwiseAnd, t, x, f.op(spv.OpNot, t, y))
	case op == token.REM && t.kind == kindInt: // Vulkan leaves OpSRem undefined for negative operands
		return f.op(spv.OpISub, t, x, f.op(spv.OpIMul, t, f.quotient(x, y), y))
	case op == token.QUO && t.kind == kindInt:
		return f.narrow(f.quotient(x, y))
	}
	v := f.op(operators[op].of(t), t, x, y)
	if op == token.ADD || op == token.SUB || op == token.MUL {
		return f.narrow(v)
	}
	return v
}

// quotient divides signed integers. Go defines the least over -1 to wrap.
func (f *function) quotient(x, y value) value {
	if bits, known := f.constants[y.id]; x.t.bits < 32 || known && bits != math.MaxUint32 {
		return f.op(spv.OpSDiv, x.t, x, y)
	}
	negates := f.equal(y, f.scalar(x.t, math.MaxUint32))
	q := f.op(spv.OpSDiv, x.t, x, f.op(spv.OpSelect, x.t, negates, f.scalar(x.t, 1), y))
	return f.op(spv.OpSelect, x.t, negates, f.op(spv.OpSNegate, x.t, x), q)
}

// shift shifts by any count: from 32 up, all the bits are gone.
func (f *function) shift(op token.Token, x, count value) value {
	code := operators[op].of(x.t)
	count = f.convert(count, f.basic(types.Uint32))
	bits, known := f.constants[count.id]
	var v value
	switch {
	case known && (bits < 32 || code == spv.OpShiftRightArithmetic):
		v = f.op(code, x.t, x, f.uint(min(bits, 31)))
	case known:
		return f.zero(x.t)
	case code == spv.OpShiftRightArithmetic:
		v = f.op(code, x.t, x, f.ext(spv.GLSLUMin, count.t, count, f.uint(31)))
	default:
		v = f.op(spv.OpSelect, x.t, f.binary(token.LSS, count, f.uint(32)), f.op(code, x.t, x, count), f.zero(x.t))
	}
	if op == token.SHL {
		return f.narrow(v)
	}
	return v
}

// narrow wraps the result of an operation on 8 or 16 bits.
func (f *function) narrow(v value) value {
	switch {
	case !v.t.isInteger() || v.t.bits == 32:
		return v
	case v.t.kind == kindUint:
		return f.op(spv.OpBitwiseAnd, v.t, v, f.uint(1<<v.t.bits-1))
	}
	unused := f.int(32 - v.t.bits)
	return f.op(spv.OpShiftRightArithmetic, v.t, f.op(spv.OpShiftLeftLogical, v.t, v, unused), unused)
}

func (f *function) equal(x, y value) value {
	t, boolean := x.t, f.basic(types.Bool)
	switch {
	case t.opaque:
		f.unsupported("a shader cannot compare pointers: compare indices")
	case t.kind <= kindFloat:
		return f.op(operators[token.EQL].of(t), boolean, x, y)
	case t.kind == kindVector:
		return f.op(spv.OpAll, boolean, f.op(operators[token.EQL].of(t), f.vectorOf(boolean, t.n), x, y))
	}
	f.useAll(t)
	all := f.scalar(boolean, 1)
	for i := range t.n {
		if t.kind != kindStruct || t.fields[i].name != "_" {
			all = f.shortCircuit(token.LAND, all, true, func() value { return f.equal(f.part(x, i), f.part(y, i)) })
		}
	}
	return all
}

// convert converts a loaded scalar, or a vector component by component.
func (f *function) convert(x value, t *typ) value {
	from, to := x.t.component(), t.component()
	bits, known := f.constants[x.id]
	switch {
	case from == to:
		return x
	case to.kind == kindFloat:
		return f.op(byKind[spv.Op]{0, spv.OpConvertSToF, spv.OpConvertUToF}.of(from), t, x)
	case from.kind == kindFloat:
		return f.narrow(f.op(byKind[spv.Op]{0, spv.OpConvertFToS, spv.OpConvertFToU}.of(to), t, x))
	case known && t.bits == 32:
		return f.scalar(t, bits)
	case from.kind != to.kind:
		x = f.op(spv.OpBitcast, t, x)
	}
	return f.narrow(value{t: t, id: x.id})
}
