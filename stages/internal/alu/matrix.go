package alu

import (
	"math"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

var matrixOps = map[spv.Op]*Op{
	spv.OpDot:               whole("f1 = fn fn", 1, matrixProduct),
	spv.OpMatrixTimesVector: whole("fn = fnk fk", 1, matrixProduct),
	spv.OpMatrixTimesMatrix: whole("fnm = fnk fkm", 4, matrixProduct),
	spv.OpOuterProduct:      whole("fnm = fn fm", 1, matrixProduct),
	spv.OpVectorTimesMatrix: whole("fm = fk fkm", 4, func(c *Call) []Scalar {
		c.Rows = 1
		return matrixProduct(c)
	}),
	spv.OpTranspose: whole("fnm = fmn", 0, func(c *Call) []Scalar {
		m := c.Args[0]
		out := make([]Scalar, len(m))
		for i := range out {
			out[i] = m[i%c.Rows*(len(m)/c.Rows)+i/c.Rows]
		}
		return out
	}),
}

var geometricFunctions = map[spv.GLSL]*Op{
	spv.GLSLLength: whole("f1 = fn", 2, func(c *Call) []Scalar { return c.length(c.Args[0]) }),
	spv.GLSLDistance: whole("f1 = fn fn", 3, func(c *Call) []Scalar {
		return c.length(c.build(len(c.Args[0]), func(a operands) Scalar { return Float(a[0].F().Sub(a[1].F())) }))
	}),
	spv.GLSLNormalize: whole("fn = fn", 3, func(c *Call) []Scalar {
		if c.Rows == 1 {
			return []Scalar{Float(sign(c.Args[0][0].F()))}
		}
		scale := irmath.InverseSqrt(c.dot(c.Args[0], 1, c.Args[0]))
		return c.build(c.Rows, func(a operands) Scalar { return c.product(a[0].F(), scale) })
	}),
	spv.GLSLCross: whole("f3 = f3 f3", 2, func(c *Call) []Scalar {
		x, y, out := c.Args[0], c.Args[1], make([]Scalar, 3)
		for i := range out {
			j, k := (i+1)%3, (i+2)%3
			out[i] = Float(c.mulAdd(x[j].F(), y[k].F(), x[k].F().Mul(y[j].F()).Neg()))
		}
		return out
	}),
	spv.GLSLFaceForward: whole("fn = fn fn fn", 3, func(c *Call) []Scalar {
		facing := c.dot(c.Args[2], 1, c.Args[1]).Lt(c.B.F(0))
		return c.build(c.Rows, func(a operands) Scalar { return Float(facing.SelectF(a[0].F(), a[0].F().Neg())) })
	}),
	spv.GLSLReflect: whole("fn = fn fn", 3, func(c *Call) []Scalar {
		scale := c.dot(c.Args[1], 1, c.Args[0]).Mul(c.B.F(-2))
		return c.build(c.Rows, func(a operands) Scalar { return Float(c.mulAdd(scale, a[1].F(), a[0].F())) })
	}),
	spv.GLSLRefract: whole("fn = fn fn f1", 6, refract),
	spv.GLSLDeterminant: whole("f1 = fnn", 3, func(c *Call) []Scalar {
		m := newMinors(c)
		return []Scalar{Float(m.of(m.all, m.all))}
	}),
	spv.GLSLMatrixInverse: whole("fnn = fnn", 8, invert),
}

// build makes a vector component by component.
func (c *Call) build(n int, f func(a operands) Scalar) []Scalar {
	out := make([]Scalar, n)
	for i := range out {
		out[i] = f(c.component(i))
	}
	return out
}

// dot returns the sum of x[i*stride] * y[i]. Fused, it starts at the last term, which for a position is a constant.
func (c *Call) dot(x []Scalar, stride int, y []Scalar) (sum ir.F32) {
	for step := range y {
		i := len(y) - 1 - step
		if c.Precise {
			i = step
		}
		if step == 0 {
			sum = x[i*stride].F().Mul(y[i].F())
		} else {
			sum = c.mulAdd(x[i*stride].F(), y[i].F(), sum)
		}
	}
	return sum
}

// matrixProduct multiplies a matrix of c.Rows rows by another.
func matrixProduct(c *Call) []Scalar {
	x, y := c.Args[0], c.Args[1]
	inner := len(x) / c.Rows
	out := make([]Scalar, c.Rows*len(y)/inner)
	for i := range out {
		out[i] = Float(c.dot(x[i%c.Rows:], c.Rows, y[i/c.Rows*inner:][:inner]))
	}
	return out
}

func (c *Call) length(x []Scalar) []Scalar {
	if len(x) == 1 {
		return []Scalar{Float(x[0].F().Abs())}
	}
	return []Scalar{Float(c.dot(x, 1, x).Sqrt())}
}

func refract(c *Call) []Scalar {
	one, zero := c.B.F(1), c.B.F(0)
	cosine, eta := c.dot(c.Args[1], 1, c.Args[0]), c.Args[2][0].F()
	k := c.mulAdd(eta.Mul(eta).Neg(), c.mulAdd(cosine.Neg(), cosine, one), one)
	scale, reflected := c.mulAdd(eta, cosine, k.Sqrt()).Neg(), k.Lt(zero)
	return c.build(c.Rows, func(a operands) Scalar {
		return Float(reflected.SelectF(zero, c.mulAdd(scale, a[1].F(), eta.Mul(a[0].F()))))
	})
}

// minors works out the determinants of parts of a square matrix, each once, by Laplace expansion.
type minors struct {
	c      *Call
	n, all int
	known  [16][16]ir.F32 // by the sets of rows and of columns
}

func newMinors(c *Call) *minors {
	n := int(math.Sqrt(float64(len(c.Args[0]))))
	return &minors{c: c, n: n, all: 1<<n - 1}
}

func (m *minors) of(rows, columns int) ir.F32 {
	sum := &m.known[rows][columns]
	if columns == 0 {
		return m.c.B.F(1)
	} else if sum.Valid() {
		return *sum
	}
	column, negative := 0, false
	for columns>>column&1 == 0 {
		column++
	}
	for row := range m.n {
		if rows>>row&1 == 0 {
			continue
		}
		x, rest := m.c.Args[0][column*m.n+row].F(), m.of(rows&^(1<<row), columns&^(1<<column))
		switch {
		case !sum.Valid():
			*sum = x.Mul(rest)
		case negative:
			*sum = m.c.mulAdd(x.Neg(), rest, *sum)
		default:
			*sum = m.c.mulAdd(x, rest, *sum)
		}
		negative = !negative
	}
	return *sum
}

func invert(c *Call) []Scalar {
	m := newMinors(c)
	scale := c.B.F(1).Div(m.of(m.all, m.all))
	scales := [2]ir.F32{scale, scale.Neg()}
	out := make([]Scalar, m.n*m.n)
	for i := range out {
		row, column := i%m.n, i/m.n
		out[i] = Float(m.of(m.all&^(1<<column), m.all&^(1<<row)).Mul(scales[(row+column)%2]))
	}
	return out
}
