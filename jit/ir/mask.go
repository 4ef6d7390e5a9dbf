package ir

// Valid reports whether x is a value.
func (x Mask) Valid() bool { return x.b != nil }

// Builder returns the builder that made x.
func (x Mask) Builder() *Builder { return x.b }

// Uniform reports whether x is already known to be the same in all lanes.
func (x Mask) Uniform() bool { return handle(x).uniform() }

// Const returns x's value if it is a constant.
func (x Mask) Const() (bool, bool) {
	c, ok := handle(x).constant()
	return c != 0, ok
}

// And returns the lanes set in both.
func (x Mask) And(y Mask) Mask { return Mask(binary(OpAnd, x, y)) }

// Or returns the lanes set in either.
func (x Mask) Or(y Mask) Mask { return Mask(binary(OpOr, x, y)) }

// Xor returns the lanes set in just one.
func (x Mask) Xor(y Mask) Mask { return Mask(binary(OpXor, x, y)) }

// AndNot returns the lanes set in x and not in y.
func (x Mask) AndNot(y Mask) Mask { return Mask(binary(OpAndNot, x, y)) }

// Not returns the lanes that are not set.
func (x Mask) Not() Mask { return Mask(unary(OpNot, x, 0)) }

// Select returns a in the lanes that are set and b in the others.
func (x Mask) Select(a, b I32) I32 { return I32(ternary(OpSelect, x, a, b)) }

// SelectF is Select for floats.
func (x Mask) SelectF(a, b F32) F32 { return F32(ternary(OpSelect, x, a, b)) }

// SelectM is Select for masks.
func (x Mask) SelectM(a, b Mask) Mask { return Mask(ternary(OpSelect, x, a, b)) }

// SelectPtr is Select for pointers; x must be uniform. The result is Const if both are.
func (x Mask) SelectPtr(a, b Ptr) Ptr {
	p := Ptr(ternary(OpSelect, x, a, b))
	if a.isConst() && b.isConst() {
		return p.ConstHere()
	}
	return p
}
