package geom

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		x, unit := 100*rng.Float64()-50, 0.05+0.95*rng.Float64()
		sin, cos := Sincos(x)
		for name, c := range map[string]struct{ got, want, slack float64 }{
			"sin": {sin, math.Sin(x), 1e-13}, "cos": {cos, math.Cos(x), 1e-13}, "atan": {atan(unit), math.Atan(unit), 1e-14},
			"exp2": {Exp2(x) / math.Exp2(x), 1, 1e-14}, "linear": {float64(Linear(unit)), math.Pow((unit+0.055)/1.055, 2.4), 1e-7},
		} {
			if !(math.Abs(c.got-c.want) <= c.slack) {
				t.Fatalf("%s of %v or %v: got %v, want %v", name, x, unit, c.got, c.want)
			}
		}
	}
}

func TestNormalsStayPerpendicularAndOutside(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	random := func() Vec { return Vec{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()} }
	for range 1000 {
		a, u, v := Affine{random(), random(), random()}, random(), random()
		normals := a.Normals()
		if n := normals.Direction(u.Cross(v)).Unit(); math.Abs(n.Dot(a.Direction(u).Unit())) > 1e-9 || n.Dot(a.Direction(u.Cross(v))) <= 0 {
			t.Fatalf("%v turns the normal of %v and %v into %v", a, u, v, n)
		}
	}
}
