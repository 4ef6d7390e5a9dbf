// Package alu holds the arithmetic of SPIR-V and GLSL.std.450: for each instruction, the types that it takes and
// the IR that it becomes. It is part of the engine and is not kept compatible.
package alu

import (
	"math"

	"github.com/kiln/kiln/jit/ir"
)

// Kind is the type of a Scalar.
type Kind uint8

// The kinds.
const (
	KindBool Kind = iota + 1
	KindInt
	KindFloat
)

// Scalar is one component of a shader's value, in each lane. Scalars that compare equal are the same value.
type Scalar struct {
	h       ir.I32     // a handle of any kind
	factors *[2]ir.F32 // if it is a product that an addition may fuse with
	kind    Kind
	exact   bool // a float whose bits are the same on every machine, even if it is a NaN
}

// Float returns a computed float.
func Float(x ir.F32) Scalar { return Scalar{h: ir.I32(x), kind: KindFloat} }

// Int returns an integer.
func Int(x ir.I32) Scalar { return Scalar{h: x, kind: KindInt} }

// Bool returns a truth value.
func Bool(m ir.Mask) Scalar { return Scalar{h: ir.I32(m), kind: KindBool} }

// Constant returns the scalar of a kind with the given bits.
func Constant(b *ir.Builder, kind Kind, bits uint32) Scalar {
	switch kind {
	case KindBool:
		return Bool(b.Bool(bits != 0))
	case KindFloat:
		return Scalar{h: ir.I32(b.F(math.Float32frombits(bits))), kind: kind, exact: true}
	}
	return Int(b.U(bits))
}

// FromBits returns the scalar of a kind that a word holds, where the word may come from float arithmetic.
func FromBits(kind Kind, bits ir.I32) Scalar {
	switch kind {
	case KindBool:
		return Bool(bits.Ne(bits.Builder().I(0)))
	case KindFloat:
		return Float(bits.AsF32())
	}
	return Int(bits)
}

// FromStored is FromBits for a word whose bits are the same on every machine.
func FromStored(kind Kind, bits ir.I32) Scalar {
	s := FromBits(kind, bits)
	s.exact = kind == KindFloat
	return s
}

// Kind returns the scalar's type.
func (s Scalar) Kind() Kind { return s.kind }

// F returns a scalar that is a float.
func (s Scalar) F() ir.F32 { return ir.F32(s.h) }

// I returns a scalar that is an integer.
func (s Scalar) I() ir.I32 { return s.h }

// M returns a scalar that is a truth value.
func (s Scalar) M() ir.Mask { return ir.Mask(s.h) }

// Bits returns the scalar as a word, for a place where no user sees which NaN it is. True is 1.
func (s Scalar) Bits() ir.I32 {
	switch b := s.h.Builder(); s.kind {
	case KindBool:
		return s.M().Select(b.I(1), b.I(0))
	case KindFloat:
		return s.F().Bits()
	}
	return s.h
}

// Stored is Bits with the same result on every machine.
func (s Scalar) Stored() ir.I32 {
	if s.kind == KindFloat && !s.exact {
		return s.F().Canon().Bits()
	}
	return s.Bits()
}

// Const returns the scalar's bits if it is a constant.
func (s Scalar) Const() (bits uint32, ok bool) {
	c, ok := s.h.Const()
	if s.kind == KindBool {
		c &= 1
	}
	return uint32(c), ok
}

// Rounded returns the scalar as one that no addition fuses with.
func (s Scalar) Rounded() Scalar {
	s.factors = nil
	return s
}

// Select returns x where m is set and y elsewhere.
func Select(m ir.Mask, x, y Scalar) Scalar {
	var s Scalar
	switch x.kind {
	case KindBool:
		s = Bool(m.SelectM(x.M(), y.M()))
	case KindFloat:
		s = Float(m.SelectF(x.F(), y.F()))
	default:
		s = Int(m.Select(x.h, y.h))
	}
	s.exact = x.exact && y.exact
	return s
}

// Var is an IR variable that holds a Scalar.
type Var struct {
	v    ir.Var[ir.I32] // its type is that of the first value
	kind Kind
}

// NewVar declares a variable.
func NewVar(initial Scalar) Var { return Var{ir.NewVar(initial.h), initial.kind} }

// Get returns the variable's value.
func (v Var) Get() Scalar { return Scalar{h: v.v.Get(), kind: v.kind} }

// Set changes the variable in the active lanes.
func (v Var) Set(s Scalar) { v.v.Set(s.h) }
