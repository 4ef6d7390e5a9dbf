package irmath_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

const ulp = 0x1p-23

var inf, nan = math.Inf(1), math.NaN()

// apply returns f at each pair of arguments.
func apply(t *testing.T, f func(x, y ir.F32) ir.F32, args [][2]float32) []float64 {
	t.Helper()
	n := (len(args) + 15) &^ 15
	column := func(j int) irtest.Column {
		return irtest.Floats(n, func(i int) float32 { return args[i%len(args)][j] })
	}
	out := irtest.Kernel{In: []irtest.Column{column(0), column(1)}, Emit: func(_ *ir.Builder, _ ir.Ptr, in []ir.I32) []ir.I32 {
		return []ir.I32{f(in[0].AsF32(), in[1].AsF32()).Canon().Bits()}
	}}.Run(t)
	results := make([]float64, len(args))
	for i := range results {
		results[i] = out[0].Float(i)
	}
	return results
}

func unary(f func(ir.F32) ir.F32) func(x, _ ir.F32) ir.F32 {
	return func(x, _ ir.F32) ir.F32 { return f(x) }
}

func powOf(n float32) func(ir.F32) ir.F32 {
	return func(x ir.F32) ir.F32 { return irmath.Pow(x, x.Builder().F(n)) }
}

var functions = []struct {
	name               string
	emit               func(ir.F32) ir.F32
	want               func(float64) float64
	low, high          float64
	relative, absolute float64 // the error may reach either
	exact              [][2]float64
}{
	{"exp2", irmath.Exp2, math.Exp2, -126, 127.99, 2 * ulp, 0, [][2]float64{{0, 1}, {10, 1024}, {-126, 0x1p-126}, {-126.1, 0}, {-inf, 0}, {128, inf}, {nan, nan}}},
	{"exp", irmath.Exp, math.Exp, -10, 10, 8 * ulp, 0, [][2]float64{{0, 1}, {inf, inf}, {-100, 0}}},
	{"log2", irmath.Log2, math.Log2, 0, 1000, 3 * ulp, 0, [][2]float64{{1, 0}, {0.125, -3}, {0, -inf}, {-1, nan}, {inf, inf}, {nan, nan}}},
	{"log", irmath.Log, math.Log, 0, 4, 4 * ulp, 0, nil},
	{"inversesqrt", irmath.InverseSqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 0, 100, ulp, 0, [][2]float64{{4, 0.5}}},
	{"pow24", powOf(24), func(x float64) float64 { return math.Pow(x, 24) }, -2, 2, 16 * ulp, 0x1p-99, [][2]float64{{1, 1}, {0.05, 0}}},
	{"gamma", powOf(0.4545), func(x float64) float64 { return math.Pow(x, float64(float32(0.4545))) }, 0, 1, 8 * ulp, 0, [][2]float64{{0, 0}, {1, 1}, {nan, nan}}},
	{"sin", irmath.Sin, math.Sin, -1000, 1000, 0, 3e-7, [][2]float64{{0, 0}, {inf, nan}, {nan, nan}}},
	{"cos", irmath.Cos, math.Cos, -1000, 1000, 0, 3e-7, [][2]float64{{0, 1}, {inf, nan}}},
	{"tan", irmath.Tan, math.Tan, -1.57, 1.57, 4 * ulp, 0, [][2]float64{{0, 0}}},
	{"asin", irmath.Asin, math.Asin, -1, 1, 4 * ulp, 0, [][2]float64{{0, 0}, {2, nan}}},
	{"acos", irmath.Acos, math.Acos, -1, 1, 4 * ulp, 0, [][2]float64{{1, 0}}},
	{"atan", irmath.Atan, math.Atan, -50, 50, 1e-6, 0, [][2]float64{{0, 0}, {-inf, -math.Pi / 2}}},
	{"sinh", irmath.Sinh, math.Sinh, -10, 10, 2e-6, 0, [][2]float64{{0, 0}, {-inf, -inf}}},
	{"cosh", irmath.Cosh, math.Cosh, -10, 10, 2e-6, 0, [][2]float64{{0, 1}}},
	{"tanh", irmath.Tanh, math.Tanh, -20, 20, 2e-6, 0, [][2]float64{{0, 0}, {1e9, 1}, {-inf, -1}}},
	{"asinh", irmath.Asinh, math.Asinh, -100, 100, 2e-6, 0, [][2]float64{{0, 0}, {inf, inf}}},
	{"acosh", irmath.Acosh, math.Acosh, 1, 100, 2e-6, 1e-7, [][2]float64{{1, 0}}},
	{"atanh", irmath.Atanh, math.Atanh, -0.999, 0.999, 2e-6, 0, [][2]float64{{0, 0}, {1, inf}}},
}

func same(x, y float64) bool { return float32(x) == float32(y) || math.IsNaN(x) && math.IsNaN(y) }

func TestFunctions(t *testing.T) {
	for _, f := range functions {
		rng := rand.New(rand.NewPCG(1, 2))
		var args [][2]float32
		for _, e := range f.exact {
			args = append(args, [2]float32{float32(e[0])})
		}
		for len(args) < 20000 {
			if x := math.Ldexp(f.low+(f.high-f.low)*rng.Float64(), -max(rng.IntN(24)-12, 0)); x > f.low {
				args = append(args, [2]float32{float32(x)})
			}
		}
		for i, got := range apply(t, unary(f.emit), args) {
			want, ok := f.want(float64(args[i][0])), false
			if i < len(f.exact) {
				want = f.exact[i][1]
				ok = same(got, want)
			} else {
				ok = math.Abs(got-want) <= max(f.relative*math.Abs(want), f.absolute)
			}
			if !ok {
				t.Errorf("%s(%v) = %v, want %v", f.name, args[i][0], got, want)
				break
			}
		}
	}
}

// Any bits at all give the same result on every back end.
func TestAnyArgument(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	args := make([][2]float32, 4096)
	for i := range args {
		args[i] = [2]float32{math.Float32frombits(rng.Uint32()), math.Float32frombits(rng.Uint32())}
	}
	for _, f := range functions {
		for i, got := range apply(t, unary(f.emit), args) {
			if (f.name == "sin" || f.name == "cos") && math.Abs(got) > 1 {
				t.Fatalf("%s(%v) = %v", f.name, args[i][0], got)
			}
		}
	}
	apply(t, irmath.Atan2, args)
	for i, got := range apply(t, irmath.Pow, args) {
		if got != 0 && got < 0x1p-100 {
			t.Fatalf("pow%v = %v", args[i], got)
		}
	}
}

func TestPowAndAtan2(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	bases, points := [][2]float32{{0, 2}, {7, 0}}, [][2]float32{{0, 0}, {0, -1}, {1, 0}, {float32(inf), float32(-inf)}}
	for range 10000 {
		bases = append(bases, [2]float32{0.01 + 4*rng.Float32(), 16*rng.Float32() - 8})
		points = append(points, [2]float32{float32(rng.NormFloat64()), float32(rng.NormFloat64())})
	}
	for i, got := range apply(t, irmath.Pow, bases) {
		if want := math.Pow(float64(bases[i][0]), float64(bases[i][1])); !(math.Abs(got-want) <= 4e-6*want) {
			t.Fatalf("pow%v = %v, want %v", bases[i], got, want)
		}
	}
	for i, got := range apply(t, irmath.Atan2, points) {
		if want := math.Atan2(float64(points[i][0]), float64(points[i][1])); !(math.Abs(got-want) <= 1e-6*math.Abs(want)) {
			t.Fatalf("atan2%v = %v, want %v", points[i], got, want)
		}
	}
}

func TestLdexpAndFrexp(t *testing.T) {
	args := [][2]float32{{0, 5}, {-3, 4}, {0x1p-149, 276}, {0x1.8p127, -250}, {1, 128}, {1, -1000}, {0.75, -126}, {float32(inf), -9}}
	scaled := apply(t, func(x, e ir.F32) ir.F32 { return irmath.Ldexp(x, e.Int()) }, args)
	fractions := apply(t, func(x, _ ir.F32) ir.F32 { f, _ := irmath.Frexp(x); return f }, args)
	exponents := apply(t, func(x, _ ir.F32) ir.F32 { _, e := irmath.Frexp(x); return e.Float() }, args)
	for i, a := range args {
		want := math.Ldexp(float64(a[0]), int(a[1]))
		if math.Abs(want) < 0x1p-126 {
			want = 0
		}
		if !same(scaled[i], want) {
			t.Errorf("ldexp%v = %v, want %v", a, scaled[i], want)
		}
		if f, e := math.Frexp(float64(a[0])); fractions[i] != f || exponents[i] != float64(e) {
			t.Errorf("frexp(%v) = %v, %v, want %v, %v", a[0], fractions[i], exponents[i], f, e)
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	args := irtest.Floats(1024, func(i int) float32 { return float32(i+1) / 1025 })
	for _, f := range functions {
		b.Run(f.name, irtest.Kernel{In: []irtest.Column{args}, Emit: func(_ *ir.Builder, _ ir.Ptr, in []ir.I32) []ir.I32 {
			return []ir.I32{f.emit(in[0].AsF32()).Bits()}
		}}.Bench)
	}
}
