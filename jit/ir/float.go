package ir

// Valid reports whether x is a value.
func (x F32) Valid() bool { return x.b != nil }

// Builder returns the builder that made x.
func (x F32) Builder() *Builder { return x.b }

// Uniform reports whether x is already known to be the same in all lanes.
func (x F32) Uniform() bool { return handle(x).uniform() }

// Const returns x's value if it is a constant.
func (x F32) Const() (float32, bool) {
	c, ok := handle(x).constant()
	return float(c), ok
}

// Addend returns y and c if x was made as y plus or minus a constant, so that x is y + c.
func (x F32) Addend() (y F32, c float32, ok bool) {
	in := handle(x).instr()
	if in.Op != OpFAdd && in.Op != OpFSub {
		return x, 0, false
	}
	if c, ok = (F32{x.b, in.Args[1]}).Const(); in.Op == OpFSub {
		c = -c
	}
	return F32{x.b, in.Args[0]}, c, ok
}

// Add returns x + y.
func (x F32) Add(y F32) F32 { return F32(binary(OpFAdd, x, y)) }

// Sub returns x - y.
func (x F32) Sub(y F32) F32 { return F32(binary(OpFSub, x, y)) }

// Mul returns x * y.
func (x F32) Mul(y F32) F32 { return F32(binary(OpFMul, x, y)) }

// Div returns x / y.
func (x F32) Div(y F32) F32 { return F32(binary(OpFDiv, x, y)) }

// MulAdd returns x*y + z, rounded once. Nothing else is ever fused.
func (x F32) MulAdd(y, z F32) F32 { return F32(ternary(OpFMA, x, y, z)) }

// Min returns x < y ? x : y, so a NaN gives y.
func (x F32) Min(y F32) F32 { return F32(binary(OpFMin, x, y)) }

// Max returns x > y ? x : y, so a NaN gives y.
func (x F32) Max(y F32) F32 { return F32(binary(OpFMax, x, y)) }

// Neg flips the sign bit.
func (x F32) Neg() F32 { return F32(unary(OpFNeg, x, 0)) }

// Abs clears the sign bit.
func (x F32) Abs() F32 { return F32(unary(OpFAbs, x, 0)) }

// Sqrt returns the correctly rounded square root.
func (x F32) Sqrt() F32 { return F32(unary(OpSqrt, x, 0)) }

// Floor rounds down.
func (x F32) Floor() F32 { return F32(unary(OpFloor, x, 0)) }

// Ceil rounds up.
func (x F32) Ceil() F32 { return F32(unary(OpCeil, x, 0)) }

// Trunc rounds towards zero.
func (x F32) Trunc() F32 { return F32(unary(OpTrunc, x, 0)) }

// RoundEven rounds to the nearest integer, ties to even.
func (x F32) RoundEven() F32 { return F32(unary(OpRoundEven, x, 0)) }

// Eq returns x == y, which is false on NaN.
func (x F32) Eq(y F32) Mask { return Mask(binary(OpFEq, x, y)) }

// Ne returns x != y, which is true on NaN.
func (x F32) Ne(y F32) Mask { return Mask(binary(OpFNe, x, y)) }

// Lt returns x < y, which is false on NaN.
func (x F32) Lt(y F32) Mask { return Mask(binary(OpFLt, x, y)) }

// Le returns x <= y, which is false on NaN.
func (x F32) Le(y F32) Mask { return Mask(binary(OpFLe, x, y)) }

// Gt returns x > y, which is false on NaN.
func (x F32) Gt(y F32) Mask { return Mask(binary(OpFLt, y, x)) }

// Ge returns x >= y, which is false on NaN.
func (x F32) Ge(y F32) Mask { return Mask(binary(OpFLe, y, x)) }

// Int truncates to a signed integer: 0x80000000 when out of range or NaN.
func (x F32) Int() I32 { return I32(unary(OpToInt, x, 0)) }

// RoundInt is Int, but rounds to nearest, ties to even.
func (x F32) RoundInt() I32 { return I32(unary(OpRoundInt, x, 0)) }

// Bits returns the raw bits. Those of a computed NaN depend on the machine: see Canon.
func (x F32) Bits() I32 { return I32{x.b, x.b.fold.Cast(TypeI32, x.b.use(handle(x)))} }

// Canon replaces every NaN by CanonicalNaN. Use it wherever a user can see the bits.
func (x F32) Canon() F32 { return x.Ne(x).SelectF(x.b.U(CanonicalNaN).AsF32(), x) }

// Half returns the nearest 16-bit float in the low half; a NaN gives 0x7e00.
func (x F32) Half() I32 { return I32(unary(OpToHalf, x.Canon(), 0)) }

// Swizzle gives lane i of each quad the value of its lane from[i].
func (x F32) Swizzle(from [4]int) F32 { return x.Bits().Swizzle(from).AsF32() }

// Shuffle gives each lane the value of lane index, modulo the number of lanes.
func (x F32) Shuffle(index I32) F32 { return x.Bits().Shuffle(index).AsF32() }

// Extract returns one lane as a uniform value. The lane number must be uniform.
func (x F32) Extract(lane I32) F32 { return x.Bits().Extract(lane).AsF32() }
