package alu

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

// A meaning gives an op's results for one lane, or nil where the specification leaves them undefined.
// Each operand is its scalars: floats as they are, integers unsigned, and truth as 0 or 1.
type meaning func(a [][]float64) []float64

// size is what the letters in a signature stand for, unless a test says otherwise.
const size = 3

func scalarsIn(pattern string, n int) (count, rows int) {
	count = 1
	for i, c := range pattern[1:] {
		d := n
		if c <= '9' {
			d = int(c - '0')
		}
		if count *= d; i == 0 {
			rows = d
		}
	}
	return count, rows
}

func kindIn(pattern string) Kind {
	return map[byte]Kind{'b': KindBool, 'i': KindInt, 'x': KindInt, 'f': KindFloat}[pattern[0]]
}

func number(kind Kind, word uint32) float64 {
	if kind == KindFloat {
		return float64(math.Float32frombits(word))
	}
	return float64(word)
}

// tameWord gives small numbers, on which float arithmetic cancels little; wildWord also gives the edges.
func tameWord(rng *rand.Rand, kind Kind) uint32 {
	if kind == KindFloat {
		return math.Float32bits(float32(rng.IntN(49)-24) / 8)
	}
	return rng.Uint32N(33) >> (5 * uint32(KindInt-kind))
}

func wildWord(rng *rand.Rand, kind Kind) uint32 {
	switch choice := rng.IntN(3); {
	case choice == 0 || kind == KindBool:
		return tameWord(rng, kind)
	case choice == 1:
		return uint32(int32(rng.Uint32()) >> (rng.IntN(32) * int(KindFloat-kind)))
	}
	edges := []uint32{0, 1, 1 << 31, 1<<31 - 1, 1<<32 - 1, 0x7f800000, 0xff800000, 0x7fc00000, 0x4f000000, 0x4f7fffff, 0x38800000}
	return edges[rng.IntN(len(edges))]
}

// verify runs an op on every back end and compares its results with what it means.
func verify(t *testing.T, name any, op *Op, n int, word func(*rand.Rand, Kind) uint32, tolerance float64, want meaning) {
	t.Helper()
	const cases = 512
	rng, operands := rand.New(rand.NewPCG(1, 1)), op.Signature[op.Results:]
	var in []irtest.Column
	for _, pattern := range operands {
		count, _ := scalarsIn(pattern, n)
		for range count {
			in = append(in, irtest.Words(cases, func(int) uint32 { return word(rng, kindIn(pattern)) }))
		}
	}
	var kinds []Kind
	out := irtest.Kernel{In: in, Emit: func(b *ir.Builder, _ ir.Ptr, words []ir.I32) (results []ir.I32) {
		c := &Call{B: b, Kind: kindIn(op.Signature[0]), Args: make([][]Scalar, len(operands))}
		_, c.Rows = scalarsIn(op.Signature[0], n)
		for i, pattern := range operands {
			for count, _ := scalarsIn(pattern, n); count > 0; count-- {
				c.Args[i], words = append(c.Args[i], FromStored(kindIn(pattern), words[0])), words[1:]
			}
		}
		for _, s := range op.Emit(c) {
			results, kinds = append(results, s.Stored()), append(kinds, s.Kind())
		}
		return results
	}}.Run(t)

	defined := 0
	for lane := range cases {
		args, columns := make([][]float64, len(operands)), in
		for i, pattern := range operands {
			for count, _ := scalarsIn(pattern, n); count > 0; count-- {
				args[i], columns = append(args[i], number(kindIn(pattern), columns[0][lane])), columns[1:]
			}
		}
		for i, w := range want(args) {
			got := number(kinds[i], out[i][lane])
			if defined++; kinds[i] == KindFloat {
				w = float64(float32(w))
			}
			if got != w && !(math.Abs(got-w) <= tolerance*max(1, math.Abs(w))) && (!math.IsNaN(got) || !math.IsNaN(w)) {
				t.Errorf("%v of %v: result %d is %v, want %v", name, args, i, got, w)
				return
			}
		}
	}
	if defined < cases/16 {
		t.Errorf("%v: only %d results were compared", name, defined)
	}
}

func opOf(name any) *Op {
	if code, ok := name.(spv.GLSL); ok {
		return GLSL(code)
	}
	return Core(name.(spv.Op))
}

// undefined is what a meaning gives, in place of a scalar, for operands that the specification does not cover.
const undefined = -0x1p1000

// perComponent makes the meaning of an op that works component by component, with one or two results.
func perComponent(results ...func(x, y, z, w float64) float64) meaning {
	return func(a [][]float64) (out []float64) {
		for _, f := range results {
			for i := range a[0] {
				var x [4]float64
				for j := range a {
					x[j] = a[j][min(i, len(a[j])-1)]
				}
				out = append(out, f(x[0], x[1], x[2], x[3]))
			}
		}
		if slices.Contains(out, undefined) {
			return nil
		}
		return out
	}
}

func truth(b bool) float64 { return when(b, 1, 0) }

func when(b bool, x, y float64) float64 {
	if b {
		return x
	}
	return y
}

func float1(f func(x float64) float64) meaning {
	return perComponent(func(x, _, _, _ float64) float64 { return f(x) })
}

func float2(f func(x, y float64) float64) meaning {
	return perComponent(func(x, y, _, _ float64) float64 { return f(x, y) })
}

func test2(f func(x, y float64) bool) meaning {
	return float2(func(x, y float64) float64 { return truth(f(x, y)) })
}

func signed(x float64) float64 { return float64(int32(uint32(x))) }

func wrapped(x float64) float64 { return float64(uint32(int64(x))) }

func unsigned2(f func(x, y uint32) uint32) meaning {
	return float2(func(x, y float64) float64 { return float64(f(uint32(x), uint32(y))) })
}

func signed2(f func(x, y float64) float64) meaning {
	return float2(func(x, y float64) float64 {
		result := f(signed(x), signed(y))
		return when(math.IsNaN(result) || math.IsInf(result, 0), undefined, wrapped(result))
	})
}

func bitField(f func(x, y uint64, offset, count int) uint64) meaning {
	return perComponent(func(x, y, offset, count float64) float64 {
		if offset+count > 32 {
			return undefined
		}
		return float64(uint32(f(uint64(x), uint64(y), int(offset), int(count))))
	})
}

// extraction is bitField for the ops that lack the second operand.
func extraction(f func(top int64, drop int) uint64) meaning {
	return func(a [][]float64) []float64 {
		return bitField(func(x, _ uint64, offset, count int) uint64 {
			return f(int64(x<<(64-offset-count)), 64-count) * uint64(min(count, 1))
		})([][]float64{a[0], a[0], a[1], a[2]})
	}
}

func packed(low, scale float64) meaning {
	return func(a [][]float64) []float64 {
		word, width := uint32(0), 32/len(a[0])
		for i, x := range a[0] {
			word |= uint32(int32(math.RoundToEven(min(max(x, low), 1)*scale))) & (1<<width - 1) << (i * width)
		}
		return []float64{float64(word)}
	}
}

func unpacked(n int, decode func(field uint32) float64) meaning {
	return func(a [][]float64) (out []float64) {
		for i := range n {
			out = append(out, decode(uint32(a[0][0])>>(32/n*i)))
		}
		return out
	}
}

func half(h uint32) float64 {
	exponent, digits := int(h>>10&31), float64(h&1023)
	size := when(exponent == 0, math.Ldexp(digits, -24), math.Ldexp(1024+digits, exponent-25))
	return when(exponent == 31, when(digits == 0, math.Inf(1), math.NaN()), size) * when(h&0x8000 == 0, 1, -1)
}

func numberOf(f func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 { return when(math.IsNaN(x), y, when(math.IsNaN(y), x, f(x, y))) }
}

func shift(f func(x uint32, by int) uint32) meaning {
	return float2(func(x, y float64) float64 { return float64(f(uint32(x), int(uint32(y)&31))) })
}

func finite(x, result float64) float64 { return when(math.IsNaN(x-x), undefined, result) }

// exact holds the ops whose every bit is specified.
var exact = map[any]meaning{
	spv.OpFNegate: float1(func(x float64) float64 { return -x }),
	spv.OpFAdd:    float2(func(x, y float64) float64 { return x + y }),
	spv.OpFSub:    float2(func(x, y float64) float64 { return x - y }),
	spv.OpFMul:    float2(func(x, y float64) float64 { return x * y }),
	spv.OpFDiv:    float2(func(x, y float64) float64 { return x / y }),
	spv.GLSLSqrt:  float1(math.Sqrt), spv.GLSLFAbs: float1(math.Abs), spv.GLSLRoundEven: float1(math.RoundToEven),
	spv.GLSLTrunc: float1(math.Trunc), spv.GLSLFloor: float1(math.Floor), spv.GLSLCeil: float1(math.Ceil),
	spv.GLSLFract: float1(func(x float64) float64 { return x - math.Floor(x) }),
	spv.GLSLFSign: float1(func(x float64) float64 { return truth(x > 0) - truth(x < 0) }),
	spv.GLSLNMin:  float2(numberOf(math.Min)), spv.GLSLNMax: float2(numberOf(math.Max)),
	spv.GLSLStep: test2(func(edge, x float64) bool { return !(x < edge) }),
	spv.GLSLLdexp: float2(func(x, y float64) float64 {
		result := math.Ldexp(x, int(signed(y)))
		return when(math.Abs(result) < 0x1p-126, undefined, result)
	}),
	spv.GLSLModfStruct: perComponent(
		func(x, _, _, _ float64) float64 { return when(math.IsInf(x, 0), 0, x-math.Trunc(x)) },
		func(x, _, _, _ float64) float64 { return math.Trunc(x) }),
	spv.GLSLFrexpStruct: perComponent(
		func(x, _, _, _ float64) float64 { f, _ := math.Frexp(x); return finite(x, f) },
		func(x, _, _, _ float64) float64 { _, e := math.Frexp(x); return wrapped(float64(e)) }),

	spv.OpFOrdEqual:              test2(func(x, y float64) bool { return x == y }),
	spv.OpFOrdNotEqual:           test2(func(x, y float64) bool { return x < y || x > y }),
	spv.OpFOrdLessThan:           test2(func(x, y float64) bool { return x < y }),
	spv.OpFOrdLessThanEqual:      test2(func(x, y float64) bool { return x <= y }),
	spv.OpFOrdGreaterThan:        test2(func(x, y float64) bool { return x > y }),
	spv.OpFOrdGreaterThanEqual:   test2(func(x, y float64) bool { return x >= y }),
	spv.OpFUnordEqual:            test2(func(x, y float64) bool { return x == y || math.IsNaN(x) || math.IsNaN(y) }),
	spv.OpFUnordNotEqual:         test2(func(x, y float64) bool { return x != y }),
	spv.OpFUnordLessThan:         test2(func(x, y float64) bool { return !(x >= y) }),
	spv.OpFUnordLessThanEqual:    test2(func(x, y float64) bool { return !(x > y) }),
	spv.OpFUnordGreaterThan:      test2(func(x, y float64) bool { return !(x <= y) }),
	spv.OpFUnordGreaterThanEqual: test2(func(x, y float64) bool { return !(x < y) }),
	spv.OpIsNan:                  test2(func(x, _ float64) bool { return math.IsNaN(x) }),
	spv.OpIsInf:                  test2(func(x, _ float64) bool { return math.IsInf(x, 0) }),

	spv.OpConvertFToS: float1(func(x float64) float64 { return when(math.Abs(x) < 1<<31, wrapped(x), undefined) }),
	spv.OpConvertFToU: float1(func(x float64) float64 { return when(x > -1 && x < 1<<32, wrapped(x), undefined) }),
	spv.OpConvertSToF: float1(signed),
	spv.OpConvertUToF: float1(wrapped),
	spv.OpQuantizeToF16: float1(func(x float64) float64 {
		f, e := math.Frexp(x)
		rounded := math.Ldexp(math.RoundToEven(f*2048), e-11)
		return when(math.Abs(x) < 0x1p-14, 0, when(math.Abs(rounded) > 65504, x*math.Inf(1), rounded))
	}),

	spv.OpSNegate: unsigned2(func(x, _ uint32) uint32 { return -x }),
	spv.OpIAdd:    unsigned2(func(x, y uint32) uint32 { return x + y }),
	spv.OpISub:    unsigned2(func(x, y uint32) uint32 { return x - y }),
	spv.OpIMul:    unsigned2(func(x, y uint32) uint32 { return x * y }),
	spv.OpUDiv:    float2(func(x, y float64) float64 { return when(y == 0, 1<<32-1, math.Floor(x/y)) }),
	spv.OpUMod:    float2(func(x, y float64) float64 { return when(y == 0, x, math.Mod(x, y)) }),
	spv.OpSDiv:    signed2(func(x, y float64) float64 { return x / y }),
	spv.OpSRem:    signed2(math.Mod),
	spv.OpSMod:    signed2(func(x, y float64) float64 { return x - y*math.Floor(x/y) }),
	spv.OpIAddCarry: perComponent(
		func(x, y, _, _ float64) float64 { return wrapped(x + y) }, func(x, y, _, _ float64) float64 { return truth(x+y >= 1<<32) }),
	spv.OpISubBorrow: perComponent(
		func(x, y, _, _ float64) float64 { return wrapped(x - y) }, func(x, y, _, _ float64) float64 { return truth(x < y) }),
	spv.OpUMulExtended: perComponent(
		func(x, y, _, _ float64) float64 { return float64(uint32(x) * uint32(y)) },
		func(x, y, _, _ float64) float64 { return float64(uint64(x) * uint64(y) >> 32) }),
	spv.OpSMulExtended: perComponent(
		func(x, y, _, _ float64) float64 { return float64(uint32(x) * uint32(y)) },
		func(x, y, _, _ float64) float64 { return float64(uint32(int64(signed(x)) * int64(signed(y)) >> 32)) }),
	spv.GLSLSAbs:  signed2(func(x, _ float64) float64 { return math.Abs(x) }),
	spv.GLSLSSign: signed2(func(x, _ float64) float64 { return truth(x > 0) - truth(x < 0) }),
	spv.GLSLSMin:  signed2(math.Min), spv.GLSLSMax: signed2(math.Max), spv.GLSLUMin: float2(math.Min), spv.GLSLUMax: float2(math.Max),
	spv.GLSLSClamp: perComponent(func(x, y, z, _ float64) float64 { return wrapped(min(max(signed(x), signed(y)), signed(z))) }),
	spv.GLSLUClamp: perComponent(func(x, y, z, _ float64) float64 { return min(max(x, y), z) }),

	spv.OpNot:                  unsigned2(func(x, _ uint32) uint32 { return ^x }),
	spv.OpBitwiseAnd:           unsigned2(func(x, y uint32) uint32 { return x & y }),
	spv.OpBitwiseOr:            unsigned2(func(x, y uint32) uint32 { return x | y }),
	spv.OpBitwiseXor:           unsigned2(func(x, y uint32) uint32 { return x ^ y }),
	spv.OpShiftLeftLogical:     shift(func(x uint32, by int) uint32 { return x << by }),
	spv.OpShiftRightLogical:    shift(func(x uint32, by int) uint32 { return x >> by }),
	spv.OpShiftRightArithmetic: shift(func(x uint32, by int) uint32 { return uint32(int32(x) >> by) }),
	spv.OpBitCount:             unsigned2(func(x, _ uint32) uint32 { return uint32(bits.OnesCount32(x)) }),
	spv.OpBitReverse:           unsigned2(func(x, _ uint32) uint32 { return bits.Reverse32(x) }),
	spv.GLSLFindILsb:           unsigned2(func(x, _ uint32) uint32 { return uint32(bits.Len32(x&-x) - 1) }),
	spv.GLSLFindUMsb:           unsigned2(func(x, _ uint32) uint32 { return uint32(bits.Len32(x) - 1) }),
	spv.GLSLFindSMsb:           unsigned2(func(x, _ uint32) uint32 { return uint32(bits.Len32(min(x, ^x)) - 1) }),
	spv.OpBitFieldUExtract:     extraction(func(top int64, drop int) uint64 { return uint64(top) >> drop }),
	spv.OpBitFieldSExtract:     extraction(func(top int64, drop int) uint64 { return uint64(top >> drop) }),
	spv.OpBitFieldInsert: bitField(func(x, y uint64, offset, count int) uint64 {
		field := uint64(1<<count-1) << offset
		return x&^field | y<<offset&field
	}),

	spv.OpIEqual:            test2(func(x, y float64) bool { return x == y }),
	spv.OpINotEqual:         test2(func(x, y float64) bool { return x != y }),
	spv.OpULessThan:         test2(func(x, y float64) bool { return x < y }),
	spv.OpULessThanEqual:    test2(func(x, y float64) bool { return x <= y }),
	spv.OpUGreaterThan:      test2(func(x, y float64) bool { return x > y }),
	spv.OpUGreaterThanEqual: test2(func(x, y float64) bool { return x >= y }),
	spv.OpSLessThan:         test2(func(x, y float64) bool { return signed(x) < signed(y) }),
	spv.OpSLessThanEqual:    test2(func(x, y float64) bool { return signed(x) <= signed(y) }),
	spv.OpSGreaterThan:      test2(func(x, y float64) bool { return signed(x) > signed(y) }),
	spv.OpSGreaterThanEqual: test2(func(x, y float64) bool { return signed(x) >= signed(y) }),
	spv.OpLogicalNot:        test2(func(x, _ float64) bool { return x == 0 }),
	spv.OpLogicalAnd:        float2(math.Min), spv.OpLogicalOr: float2(math.Max),
	spv.OpLogicalEqual:    test2(func(x, y float64) bool { return x == y }),
	spv.OpLogicalNotEqual: test2(func(x, y float64) bool { return x != y }),
	spv.OpAny:             func(a [][]float64) []float64 { return []float64{slices.Max(a[0])} },
	spv.OpAll:             func(a [][]float64) []float64 { return []float64{slices.Min(a[0])} },

	spv.GLSLUnpackUnorm4x8:  unpacked(4, func(x uint32) float64 { return float64(uint8(x)) / 255 }),
	spv.GLSLUnpackSnorm4x8:  unpacked(4, func(x uint32) float64 { return max(float64(int8(x))/127, -1) }),
	spv.GLSLUnpackUnorm2x16: unpacked(2, func(x uint32) float64 { return float64(uint16(x)) / 65535 }),
	spv.GLSLUnpackSnorm2x16: unpacked(2, func(x uint32) float64 { return max(float64(int16(x))/32767, -1) }),
	spv.GLSLUnpackHalf2x16:  unpacked(2, half),
}

func TestExactOps(t *testing.T) {
	for name, want := range exact {
		verify(t, name, opOf(name), 1, wildWord, 0, want)
		verify(t, name, opOf(name), 2, tameWord, 0, want)
	}
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// combination returns a*x + b*y.
func combination(a float64, x []float64, b float64, y []float64) (out []float64) {
	for i := range x {
		out = append(out, a*x[i]+b*y[i])
	}
	return out
}

// product multiplies a matrix of the given rows by another.
func product(rows int) meaning {
	return func(a [][]float64) (out []float64) {
		for column := range slices.Chunk(a[1], len(a[0])/rows) {
			sum := make([]float64, rows)
			for k, y := range column {
				sum = combination(1, sum, y, a[0][k*rows:])
			}
			out = append(out, sum...)
		}
		return out
	}
}

// inexact holds the ops that Vulkan lets round more than once. The elementary functions have tests of their own.
var inexact = map[any]meaning{
	spv.OpFMod:      float2(func(x, y float64) float64 { return when(y == 0, undefined, x-y*math.Floor(x/y)) }),
	spv.OpFRem:      float2(func(x, y float64) float64 { return when(y == 0, undefined, math.Mod(x, y)) }),
	spv.GLSLRadians: float1(func(x float64) float64 { return x * math.Pi / 180 }),
	spv.GLSLDegrees: float1(func(x float64) float64 { return x * 180 / math.Pi }),
	spv.GLSLFMin:    float2(math.Min), spv.GLSLFMax: float2(math.Max),
	spv.GLSLFClamp: perComponent(func(x, y, z, _ float64) float64 { return min(max(x, y), z) }),
	spv.GLSLNClamp: perComponent(func(x, y, z, _ float64) float64 { return min(max(x, y), z) }),
	spv.GLSLFma:    perComponent(func(x, y, z, _ float64) float64 { return x*y + z }),
	spv.GLSLFMix:   perComponent(func(x, y, z, _ float64) float64 { return x*(1-z) + y*z }),
	spv.GLSLSmoothStep: perComponent(func(from, to, x, _ float64) float64 {
		s := min(max((x-from)/(to-from), 0), 1)
		return when(from == to, undefined, s*s*(3-2*s))
	}),
	spv.GLSLPackUnorm4x8: packed(0, 255), spv.GLSLPackSnorm4x8: packed(-1, 127),
	spv.GLSLPackUnorm2x16: packed(0, 65535), spv.GLSLPackSnorm2x16: packed(-1, 32767),

	spv.OpVectorTimesScalar: exact[spv.OpFMul], spv.OpMatrixTimesScalar: exact[spv.OpFMul],
	spv.OpDot: product(1), spv.OpVectorTimesMatrix: product(1),
	spv.OpMatrixTimesVector: product(size), spv.OpMatrixTimesMatrix: product(size), spv.OpOuterProduct: product(size),
	spv.OpTranspose: func(a [][]float64) []float64 {
		m := a[0]
		return []float64{m[0], m[3], m[6], m[1], m[4], m[7], m[2], m[5], m[8]}
	},
	spv.GLSLLength: func(a [][]float64) []float64 { return []float64{math.Sqrt(dot(a[0], a[0]))} },
	spv.GLSLDistance: func(a [][]float64) []float64 {
		d := combination(1, a[0], -1, a[1])
		return []float64{math.Sqrt(dot(d, d))}
	},
	spv.GLSLNormalize:   func(a [][]float64) []float64 { return combination(1/math.Sqrt(dot(a[0], a[0])), a[0], 0, a[0]) },
	spv.GLSLFaceForward: func(a [][]float64) []float64 { return combination(when(dot(a[2], a[1]) < 0, 1, -1), a[0], 0, a[0]) },
	spv.GLSLReflect:     func(a [][]float64) []float64 { return combination(1, a[0], -2*dot(a[1], a[0]), a[1]) },
	spv.GLSLRefract: func(a [][]float64) []float64 {
		cosine, eta := dot(a[1], a[0]), a[2][0]
		if k := 1 - eta*eta*(1-cosine*cosine); k >= 0 {
			return combination(eta, a[0], -eta*cosine-math.Sqrt(k), a[1])
		}
		return make([]float64, size)
	},
	spv.GLSLCross: func(a [][]float64) []float64 {
		x, y := a[0], a[1]
		return []float64{x[1]*y[2] - x[2]*y[1], x[2]*y[0] - x[0]*y[2], x[0]*y[1] - x[1]*y[0]}
	},
}

func TestInexactOps(t *testing.T) {
	for name, want := range inexact {
		tolerance := 2e-5
		if opOf(name).Signature[0][0] == 'i' {
			tolerance = 0
		}
		verify(t, name, opOf(name), size, tameWord, tolerance, want)
	}
}

// eliminate returns the determinant and the inverse of a matrix of n columns, by Gauss and Jordan's method.
func eliminate(m []float64, n int) (determinant float64, inverse []float64) {
	var columns [][]float64
	for i := range n {
		columns = append(columns, slices.Concat(m[i*n:][:n], make([]float64, n)))
		columns[i][n+i] = 1
	}
	determinant = 1
	for i := range n {
		for j := i + 1; j < n; j++ {
			if math.Abs(columns[j][i]) > math.Abs(columns[i][i]) {
				columns[i], columns[j], determinant = columns[j], columns[i], -determinant
			}
		}
		if determinant *= columns[i][i]; math.Abs(determinant) < 1e-9 {
			return 0, nil
		}
		columns[i] = combination(1/columns[i][i], columns[i], 0, columns[i])
		for j := range n {
			if j != i {
				columns[j] = combination(1, columns[j], -columns[j][i], columns[i])
			}
		}
	}
	for _, column := range columns {
		inverse = append(inverse, column[n:]...)
	}
	return determinant, inverse
}

func TestDeterminantAndInverse(t *testing.T) {
	for n := 2; n <= 4; n++ {
		verify(t, spv.GLSLDeterminant, GLSL(spv.GLSLDeterminant), n, tameWord, 1e-6, func(a [][]float64) []float64 {
			determinant, _ := eliminate(a[0], n)
			return []float64{determinant}
		})
		verify(t, spv.GLSLMatrixInverse, GLSL(spv.GLSLMatrixInverse), n, tameWord, 1e-6, func(a [][]float64) []float64 {
			_, inverse := eliminate(a[0], n)
			return inverse
		})
	}
}

// Of GLSL.std.450, only the instructions on doubles, on inputs, and the reserved IMix are not arithmetic.
func TestEveryFunctionIsKnown(t *testing.T) {
	others := []spv.GLSL{
		spv.GLSLIMix, spv.GLSLPackDouble2x32, spv.GLSLUnpackDouble2x32,
		spv.GLSLInterpolateAtCentroid, spv.GLSLInterpolateAtSample, spv.GLSLInterpolateAtOffset,
	}
	for code := spv.GLSLRound; code <= spv.GLSLNClamp; code++ {
		if (GLSL(code) == nil) != slices.Contains(others, code) {
			t.Errorf("%v is %v", code, GLSL(code))
		}
	}
}
