package alu

import (
	"strings"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Op is an arithmetic instruction.
type Op struct {
	// Signature gives the types of the results and then of the operands. Each is a letter for the kind of scalar
	// (b, i, f, or x for either number), its rows, and for a matrix its columns. A letter in place of a number
	// stands for the same number throughout.
	Signature []string
	Results   int // 1, or 2 for the members of a struct

	StoresSecond bool // the second result goes through a pointer, which is the last operand
	Derivative   bool // it looks at the other lanes of a quad
	Cost         int  // IR instructions for each scalar, roughly

	// Emit returns the scalars of the results, in memory of their own.
	Emit func(c *Call) []Scalar
}

// Call is one use of an Op.
type Call struct {
	B       *ir.Builder
	Args    [][]Scalar
	Rows    int  // of the result
	Kind    Kind // of the result
	Precise bool // nothing may be fused
}

var (
	coreOps [spv.OpFwidthCoarse + 1]*Op
	glslOps [spv.GLSLNClamp + 1]*Op
)

func init() {
	for _, table := range []map[spv.Op]*Op{floatOps, integerOps, matrixOps} {
		for code, op := range table {
			coreOps[code] = op
		}
	}
	for _, table := range []map[spv.GLSL]*Op{floatFunctions, integerFunctions, geometricFunctions} {
		for code, op := range table {
			glslOps[code] = op
		}
	}
}

// Core returns an instruction of SPIR-V itself, or nil if it is not arithmetic.
func Core(op spv.Op) *Op {
	if int(op) < len(coreOps) {
		return coreOps[op]
	}
	return nil
}

// GLSL returns an instruction of GLSL.std.450, or nil if it is not arithmetic on 32-bit numbers.
func GLSL(op spv.GLSL) *Op {
	if op < spv.GLSL(len(glslOps)) {
		return glslOps[op]
	}
	return nil
}

// whole makes an op that sees all of its operands. The signature is "results = operands".
func whole(signature string, cost int, emit func(c *Call) []Scalar) *Op {
	results, operands, _ := strings.Cut(signature, "=")
	return &Op{Signature: strings.Fields(results + operands), Results: len(strings.Fields(results)), Cost: cost, Emit: emit}
}

// operands holds one component of each operand.
type operands = [4]Scalar

// component returns component i of each operand. A scalar stands for all components.
func (c *Call) component(i int) (a operands) {
	for j, arg := range c.Args {
		a[j] = arg[min(i, len(arg)-1)]
	}
	return a
}

// each makes an op that works component by component.
func each(signature string, cost int, emit func(c *Call, a operands) Scalar) *Op {
	return whole(signature, cost, func(c *Call) []Scalar {
		out := make([]Scalar, max(len(c.Args[0]), len(c.Args[len(c.Args)-1])))
		for i := range out {
			out[i] = emit(c, c.component(i))
		}
		return out
	})
}

// pair is each for an op with two results.
func pair(signature string, cost int, emit func(a operands) (first, second Scalar)) *Op {
	return whole(signature, cost, func(c *Call) []Scalar {
		n := len(c.Args[0])
		out := make([]Scalar, 2*n)
		for i := range n {
			out[i], out[n+i] = emit(c.component(i))
		}
		return out
	})
}

func storingSecond(op *Op) *Op {
	storing := *op
	storing.StoresSecond = true
	return &storing
}

// scalarOf and patternOf let lift1 and lift2 make an op of any method of a handle.
func scalarOf[T ir.Handle](x T) Scalar {
	switch x := any(x).(type) {
	case ir.F32:
		return Float(x)
	case ir.Mask:
		return Bool(x)
	}
	return Int(ir.I32(x))
}

func patternOf[T ir.Handle]() string {
	var none T
	return " bif"[scalarOf(none).kind:][:1] + "n "
}

func lift1[X, R ir.Handle](cost int, f func(X) R) *Op {
	kind := scalarOf(*new(R)).kind
	return each(patternOf[R]()+"= "+patternOf[X](), cost, func(_ *Call, a operands) Scalar {
		return Scalar{h: ir.I32(f(X(a[0].h))), kind: kind}
	})
}

func lift2[X, Y, R ir.Handle](cost int, f func(X, Y) R) *Op {
	kind := scalarOf(*new(R)).kind
	return each(patternOf[R]()+"= "+patternOf[X]()+patternOf[Y](), cost, func(_ *Call, a operands) Scalar {
		return Scalar{h: ir.I32(f(X(a[0].h), Y(a[1].h))), kind: kind}
	})
}

func lift3[X ir.Handle](cost int, f func(x, y, z X) X) *Op {
	kind, p := scalarOf(*new(X)).kind, patternOf[X]()
	return each(p+"= "+p+p+p, cost, func(_ *Call, a operands) Scalar {
		return Scalar{h: ir.I32(f(X(a[0].h), X(a[1].h), X(a[2].h))), kind: kind}
	})
}
