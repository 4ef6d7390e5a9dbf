package ir

// Valid reports whether x is a value.
func (x I32) Valid() bool { return x.b != nil }

// Builder returns the builder that made x.
func (x I32) Builder() *Builder { return x.b }

// Uniform reports whether x is already known to be the same in all lanes.
func (x I32) Uniform() bool { return handle(x).uniform() }

// Const returns x's value if it is a constant.
func (x I32) Const() (int32, bool) {
	c, ok := handle(x).constant()
	return int32(c), ok
}

// Add returns x + y.
func (x I32) Add(y I32) I32 { return I32(binary(OpAdd, x, y)) }

// Sub returns x - y.
func (x I32) Sub(y I32) I32 { return I32(binary(OpSub, x, y)) }

// Mul returns the low half of x * y.
func (x I32) Mul(y I32) I32 { return I32(binary(OpMul, x, y)) }

// MulHiU returns the high half of the unsigned product.
func (x I32) MulHiU(y I32) I32 { return I32(binary(OpMulHiU, x, y)) }

// And returns x & y.
func (x I32) And(y I32) I32 { return I32(binary(OpAnd, x, y)) }

// Or returns x | y.
func (x I32) Or(y I32) I32 { return I32(binary(OpOr, x, y)) }

// Xor returns x ^ y.
func (x I32) Xor(y I32) I32 { return I32(binary(OpXor, x, y)) }

// AndNot returns x &^ y.
func (x I32) AndNot(y I32) I32 { return I32(binary(OpAndNot, x, y)) }

// Min returns the signed minimum.
func (x I32) Min(y I32) I32 { return I32(binary(OpMin, x, y)) }

// Max returns the signed maximum.
func (x I32) Max(y I32) I32 { return I32(binary(OpMax, x, y)) }

// MinU returns the unsigned minimum.
func (x I32) MinU(y I32) I32 { return I32(binary(OpMinU, x, y)) }

// MaxU returns the unsigned maximum.
func (x I32) MaxU(y I32) I32 { return I32(binary(OpMaxU, x, y)) }

// DivU returns the unsigned quotient, or all ones if y is zero.
func (x I32) DivU(y I32) I32 { return I32(binary(OpDivU, x, y)) }

// RemU returns the unsigned remainder, or x if y is zero.
func (x I32) RemU(y I32) I32 { return x.Sub(x.DivU(y).Mul(y)) }

// Div returns the signed quotient, truncated. Overflow wraps; a zero y gives -1, or 1 if x is negative.
func (x I32) Div(y I32) I32 {
	sign := x.Xor(y).SarN(31)
	return x.Abs().DivU(y.Abs()).Xor(sign).Sub(sign)
}

// Rem returns the signed remainder, which has x's sign, or x if y is zero.
func (x I32) Rem(y I32) I32 { return x.Sub(x.Div(y).Mul(y)) }

// Neg returns -x.
func (x I32) Neg() I32 { return x.b.I(0).Sub(x) }

// Not returns ^x.
func (x I32) Not() I32 { return x.Xor(x.b.I(-1)) }

// Abs returns the absolute value; 0x80000000 stays as it is.
func (x I32) Abs() I32 { return I32(unary(OpAbs, x, 0)) }

// Shl shifts left by y modulo 32.
func (x I32) Shl(y I32) I32 { return I32(binary(OpShl, x, y.AndN(31))) }

// ShlN is Shl by a constant.
func (x I32) ShlN(n int) I32 { return I32(unary(OpShlN, x, n&31)) }

// Shr shifts right, bringing in zeros, by y modulo 32.
func (x I32) Shr(y I32) I32 { return I32(binary(OpShr, x, y.AndN(31))) }

// ShrN is Shr by a constant.
func (x I32) ShrN(n int) I32 { return I32(unary(OpShrN, x, n&31)) }

// Sar shifts right, copying the sign, by y modulo 32.
func (x I32) Sar(y I32) I32 { return I32(binary(OpSar, x, y.AndN(31))) }

// SarN is Sar by a constant.
func (x I32) SarN(n int) I32 { return I32(unary(OpSarN, x, n&31)) }

// AddN is Add with a constant.
func (x I32) AddN(n int) I32 { return x.Add(x.b.I(int32(n))) }

// MulN is Mul with a constant.
func (x I32) MulN(n int) I32 { return x.Mul(x.b.I(int32(n))) }

// AndN is And with a constant.
func (x I32) AndN(n int) I32 { return x.And(x.b.I(int32(n))) }

// PopCount counts the set bits.
func (x I32) PopCount() I32 { return I32(unary(OpPopCount, x, 0)) }

// Clz counts leading zeros: 32 for zero.
func (x I32) Clz() I32 { return I32(unary(OpClz, x, 0)) }

// Ctz counts trailing zeros: 32 for zero.
func (x I32) Ctz() I32 { return I32(unary(OpCtz, x, 0)) }

// Eq returns x == y.
func (x I32) Eq(y I32) Mask { return Mask(binary(OpEq, x, y)) }

// Ne returns x != y.
func (x I32) Ne(y I32) Mask { return Mask(binary(OpNe, x, y)) }

// Lt returns x < y, signed.
func (x I32) Lt(y I32) Mask { return Mask(binary(OpLt, x, y)) }

// Le returns x <= y, signed.
func (x I32) Le(y I32) Mask { return Mask(binary(OpLe, x, y)) }

// Gt returns x > y, signed.
func (x I32) Gt(y I32) Mask { return Mask(binary(OpLt, y, x)) }

// Ge returns x >= y, signed.
func (x I32) Ge(y I32) Mask { return Mask(binary(OpLe, y, x)) }

// LtU returns x < y, unsigned.
func (x I32) LtU(y I32) Mask { return Mask(binary(OpLtU, x, y)) }

// LeU returns x <= y, unsigned.
func (x I32) LeU(y I32) Mask { return Mask(binary(OpLeU, x, y)) }

// GtU returns x > y, unsigned.
func (x I32) GtU(y I32) Mask { return Mask(binary(OpLtU, y, x)) }

// GeU returns x >= y, unsigned.
func (x I32) GeU(y I32) Mask { return Mask(binary(OpLeU, y, x)) }

// Float converts a signed integer, rounding to nearest.
func (x I32) Float() F32 { return F32(unary(OpToFloat, x, 0)) }

// FloatU converts an unsigned integer, rounding to nearest.
func (x I32) FloatU() F32 {
	if x.b.f.Bound(x.v) < signBit {
		return x.Float()
	}
	return x.ShrN(16).Float().MulAdd(x.b.F(1<<16), x.AndN(0xffff).Float())
}

// AsF32 returns the float with these bits.
func (x I32) AsF32() F32 { return F32{x.b, x.b.fold.Cast(TypeF32, x.b.use(handle(x)))} }

// FromHalf converts the 16-bit float in the low half.
func (x I32) FromHalf() F32 { return F32(unary(OpFromHalf, x, 0)) }

// Add16 adds in each 16-bit half.
func (x I32) Add16(y I32) I32 { return I32(binary(OpAdd16, x, y)) }

// Sub16 subtracts in each 16-bit half.
func (x I32) Sub16(y I32) I32 { return I32(binary(OpSub16, x, y)) }

// Mul16 gives the low 16 bits of the product in each 16-bit half.
func (x I32) Mul16(y I32) I32 { return I32(binary(OpMul16, x, y)) }

// MulHiU16 gives the high 16 bits of the unsigned product in each 16-bit half.
func (x I32) MulHiU16(y I32) I32 { return I32(binary(OpMulHiU16, x, y)) }

// MulRound16 gives (x*y + 0x4000) >> 15, signed, in each 16-bit half.
func (x I32) MulRound16(y I32) I32 { return I32(binary(OpMulRound16, x, y)) }

// MinU16 gives the unsigned minimum in each 16-bit half.
func (x I32) MinU16(y I32) I32 { return I32(binary(OpMinU16, x, y)) }

// AddSatU16 adds, stopping at 0xffff, in each 16-bit half.
func (x I32) AddSatU16(y I32) I32 { return I32(binary(OpAddSatU16, x, y)) }

// SubSatU16 subtracts, stopping at zero, in each 16-bit half.
func (x I32) SubSatU16(y I32) I32 { return I32(binary(OpSubSatU16, x, y)) }

// Shr16N shifts each half right by n modulo 16, bringing in zeros.
func (x I32) Shr16N(n int) I32 { return I32(unary(OpShr16N, x, n&15)) }

// Sar16N shifts each half right by n modulo 16, copying its sign.
func (x I32) Sar16N(n int) I32 { return I32(unary(OpSar16N, x, n&15)) }

// Dot16 multiplies the halves as signed numbers and adds the two products.
func (x I32) Dot16(y I32) I32 { return I32(binary(OpDot16, x, y)) }

// Bytes returns a word whose byte i is byte from[i] of x, or zero if from[i] is negative.
func (x I32) Bytes(from [4]int8) I32 {
	var order uint32
	for i, j := range from {
		order |= pick(j < 0, 0xff, uint32(j&3)) << (8 * i)
	}
	return I32(unary(OpBytes, x, int(int32(order))))
}
