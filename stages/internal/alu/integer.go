package alu

import (
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

var integerOps = map[spv.Op]*Op{
	spv.OpSNegate: lift1(1, ir.I32.Neg),
	spv.OpIAdd:    lift2(1, ir.I32.Add),
	spv.OpISub:    lift2(1, ir.I32.Sub),
	spv.OpIMul:    lift2(1, ir.I32.Mul),
	spv.OpUDiv:    lift2(12, ir.I32.DivU),
	spv.OpSDiv:    lift2(18, ir.I32.Div),
	spv.OpUMod:    lift2(14, ir.I32.RemU),
	spv.OpSRem:    lift2(20, ir.I32.Rem),
	spv.OpSMod:    lift2(24, modulo),

	spv.OpIAddCarry: pair("in in = in in", 2, func(a operands) (Scalar, Scalar) {
		sum := a[0].h.Add(a[1].h)
		return Int(sum), Int(Bool(sum.LtU(a[0].h)).Bits())
	}),
	spv.OpISubBorrow: pair("in in = in in", 2, func(a operands) (Scalar, Scalar) {
		return Int(a[0].h.Sub(a[1].h)), Int(Bool(a[0].h.LtU(a[1].h)).Bits())
	}),
	spv.OpUMulExtended: pair("in in = in in", 3, func(a operands) (Scalar, Scalar) {
		return Int(a[0].h.Mul(a[1].h)), Int(a[0].h.MulHiU(a[1].h))
	}),
	spv.OpSMulExtended: pair("in in = in in", 6, func(a operands) (Scalar, Scalar) {
		x, y := a[0].h, a[1].h
		return Int(x.Mul(y)), Int(x.MulHiU(y).Sub(x.SarN(31).And(y)).Sub(y.SarN(31).And(x)))
	}),

	spv.OpNot:                  lift1(1, ir.I32.Not),
	spv.OpBitwiseAnd:           lift2(1, ir.I32.And),
	spv.OpBitwiseOr:            lift2(1, ir.I32.Or),
	spv.OpBitwiseXor:           lift2(1, ir.I32.Xor),
	spv.OpShiftLeftLogical:     lift2(2, ir.I32.Shl),
	spv.OpShiftRightLogical:    lift2(2, ir.I32.Shr),
	spv.OpShiftRightArithmetic: lift2(2, ir.I32.Sar),
	spv.OpBitCount:             lift1(4, ir.I32.PopCount),
	spv.OpBitReverse:           lift1(16, reverse),
	spv.OpBitFieldInsert: each("in = in in i1 i1", 10, func(_ *Call, a operands) Scalar {
		field := lowBits(a[3].h).Shl(a[2].h)
		return Int(a[0].h.AndNot(field).Or(a[1].h.Shl(a[2].h).And(field)))
	}),
	spv.OpBitFieldUExtract: each("in = in i1 i1", 8, func(_ *Call, a operands) Scalar {
		return Int(a[0].h.Shr(a[1].h).And(lowBits(a[2].h)))
	}),
	spv.OpBitFieldSExtract: each("in = in i1 i1", 8, func(c *Call, a operands) Scalar {
		offset, count, zero := a[1].h, a[2].h, c.B.I(0)
		return Int(count.Eq(zero).Select(zero, a[0].h.Shl(offset.Add(count).Neg()).Sar(count.Neg())))
	}),

	spv.OpIEqual:            lift2(1, ir.I32.Eq),
	spv.OpINotEqual:         lift2(1, ir.I32.Ne),
	spv.OpSLessThan:         lift2(1, ir.I32.Lt),
	spv.OpSLessThanEqual:    lift2(1, ir.I32.Le),
	spv.OpSGreaterThan:      lift2(1, ir.I32.Gt),
	spv.OpSGreaterThanEqual: lift2(1, ir.I32.Ge),
	spv.OpULessThan:         lift2(1, ir.I32.LtU),
	spv.OpULessThanEqual:    lift2(1, ir.I32.LeU),
	spv.OpUGreaterThan:      lift2(1, ir.I32.GtU),
	spv.OpUGreaterThanEqual: lift2(1, ir.I32.GeU),

	spv.OpLogicalNot:      lift1(1, ir.Mask.Not),
	spv.OpLogicalAnd:      lift2(1, ir.Mask.And),
	spv.OpLogicalOr:       lift2(1, ir.Mask.Or),
	spv.OpLogicalNotEqual: lift2(1, ir.Mask.Xor),
	spv.OpLogicalEqual:    lift2(2, func(x, y ir.Mask) ir.Mask { return x.Xor(y).Not() }),
	spv.OpAny:             reduce(ir.Mask.Or),
	spv.OpAll:             reduce(ir.Mask.And),
}

var integerFunctions = map[spv.GLSL]*Op{
	spv.GLSLSAbs:   lift1(1, ir.I32.Abs),
	spv.GLSLSSign:  lift1(2, func(x ir.I32) ir.I32 { return x.Max(x.Builder().I(-1)).Min(x.Builder().I(1)) }),
	spv.GLSLSMin:   lift2(1, ir.I32.Min),
	spv.GLSLSMax:   lift2(1, ir.I32.Max),
	spv.GLSLUMin:   lift2(1, ir.I32.MinU),
	spv.GLSLUMax:   lift2(1, ir.I32.MaxU),
	spv.GLSLSClamp: lift3(2, func(x, lo, hi ir.I32) ir.I32 { return x.Max(lo).Min(hi) }),
	spv.GLSLUClamp: lift3(2, func(x, lo, hi ir.I32) ir.I32 { return x.MaxU(lo).MinU(hi) }),

	spv.GLSLFindILsb: lift1(6, func(x ir.I32) ir.I32 { return highestBit(x.And(x.Neg())) }),
	spv.GLSLFindUMsb: lift1(4, highestBit),
	spv.GLSLFindSMsb: lift1(6, func(x ir.I32) ir.I32 { return highestBit(x.Xor(x.SarN(31))) }),

	spv.GLSLPackUnorm4x8:    pack("i1 = f4", normalized(0, 255)),
	spv.GLSLPackSnorm4x8:    pack("i1 = f4", normalized(-1, 127)),
	spv.GLSLPackUnorm2x16:   pack("i1 = f2", normalized(0, 65535)),
	spv.GLSLPackSnorm2x16:   pack("i1 = f2", normalized(-1, 32767)),
	spv.GLSLPackHalf2x16:    pack("i1 = f2", ir.F32.Half),
	spv.GLSLUnpackUnorm4x8:  unpack("f4 = i1", unsignedFraction),
	spv.GLSLUnpackSnorm4x8:  unpack("f4 = i1", signedFraction),
	spv.GLSLUnpackUnorm2x16: unpack("f2 = i1", unsignedFraction),
	spv.GLSLUnpackSnorm2x16: unpack("f2 = i1", signedFraction),
	spv.GLSLUnpackHalf2x16:  unpack("f2 = i1", func(x ir.I32, _ int) ir.F32 { return x.FromHalf() }),
}

// modulo returns the remainder that has the sign of y.
func modulo(x, y ir.I32) ir.I32 {
	if c, ok := y.Const(); ok && c > 0 && c&(c-1) == 0 {
		return x.AndN(int(c - 1))
	}
	rem, zero := x.Rem(y), x.Builder().I(0)
	return rem.Ne(zero).And(rem.Xor(y).Lt(zero)).Select(rem.Add(y), rem)
}

// lowBits returns a word with the low n bits set, up to all 32.
func lowBits(n ir.I32) ir.I32 {
	b := n.Builder()
	return n.LtU(b.I(32)).Select(b.I(-1).Shl(n).Not(), b.I(-1))
}

func reverse(x ir.I32) ir.I32 {
	for i, low := range []int{0x55555555, 0x33333333, 0x0f0f0f0f} {
		x = x.ShrN(1 << i).AndN(low).Or(x.AndN(low).ShlN(1 << i))
	}
	return x.Bytes([4]int8{3, 2, 1, 0})
}

// highestBit returns the number of the highest set bit, or -1.
func highestBit(x ir.I32) ir.I32 { return x.Builder().I(31).Sub(x.Clz()) }

func reduce(f func(x, y ir.Mask) ir.Mask) *Op {
	return whole("b1 = bn", 1, func(c *Call) []Scalar {
		m := c.Args[0][0].M()
		for _, x := range c.Args[0][1:] {
			m = f(m, x.M())
		}
		return []Scalar{Bool(m)}
	})
}

func pack(signature string, encode func(ir.F32) ir.I32) *Op {
	return whole(signature, 7, func(c *Call) []Scalar {
		word, bits := c.B.I(0), 32/len(c.Args[0])
		for i, x := range c.Args[0] {
			word = word.Or(encode(x.F()).AndN(1<<bits - 1).ShlN(i * bits))
		}
		return []Scalar{Int(word)}
	})
}

func normalized(low, scale float32) func(ir.F32) ir.I32 {
	return func(x ir.F32) ir.I32 { return x.Max(like(x, low)).Min(like(x, 1)).Mul(like(x, scale)).RoundInt() }
}

// unpack makes an op from a function that decodes the low bits of a word.
func unpack(signature string, decode func(x ir.I32, bits int) ir.F32) *Op {
	return whole(signature, 5, func(c *Call) []Scalar {
		out, bits := make([]Scalar, c.Rows), 32/c.Rows
		for i := range out {
			out[i] = Float(decode(c.Args[0][0].h.ShrN(i*bits), bits))
		}
		return out
	})
}

func unsignedFraction(x ir.I32, bits int) ir.F32 {
	most := 1<<bits - 1
	return x.AndN(most).Float().Div(x.Builder().F(float32(most)))
}

func signedFraction(x ir.I32, bits int) ir.F32 {
	b, most := x.Builder(), 1<<(bits-1)-1
	return x.ShlN(32 - bits).SarN(32 - bits).Float().Div(b.F(float32(most))).Max(b.F(-1))
}
