// Package cases holds compute shaders that the compiler's tests run twice, as shaders and as plain Go.
// Each invocation reads an element of In and fills one of Out.
package cases

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/stages/sl"
)

// Input is what an invocation reads. The floats lie from -1 to 1.
type Input struct {
	A, B int32
	U    sl.Vec3
	V    sl.Vec4
	M    sl.Mat4
}

// Output is what an invocation writes. Ints must be exact, and Floats close.
type Output struct {
	Ints   [16]int32
	Floats [32]sl.Vec4
}

//kiln:buffer
var (
	In  []Input
	Out []Output
)

// Lamp has fields that are not aligned as GLSL would have them.
type Lamp struct {
	Power float32
	Place sl.Vec3
	Turn  sl.Mat3
	Flags [3]uint32
}

// Lamps is a uniform that is not a struct.
//
//kiln:uniform
var Lamps [3]Lamp

// Bias is pushed.
//
//kiln:push
var Bias sl.IVec2

//kiln:constant
var (
	Steps   int32 = 3
	Enabled       = true
)

type counter struct {
	hits [4]int32
	last int32
}

func (c *counter) add(i, n int32) { c.hits[i&3] += n; c.last = n }

func (c counter) total() (sum int32) {
	c.last = 0 // changes only the copy
	for _, n := range c.hits {
		c.last += n
	}
	sum = c.last
	return
}

type tally struct {
	counter
	extra [2]counter
}

func swap(a, b *int32) { *a, *b = *b, *a }

func addTwice(to, from *int32) {
	*to += *from
	*to += *from
}

func divide(a, b int32) (quotient, rest int32) { return a / b, a % b }

func difference(a, b int32) int32 { return a - b }

type row []int32

func (r row) fill(from int32) {
	for i := range r {
		r[i] = from + int32(i*len(r))
	}
}

var calls int32

func count(result bool) bool {
	calls++
	return result
}

// Pointers covers methods, pointers, aliasing and several results.
//
//kiln:compute
func Pointers(c sl.Compute) {
	a, b, out := In[c.Global.X].A, In[c.Global.X].B, &Out[c.Global.X].Ints
	var t tally
	t.add(a, 5)
	t.extra[b&1].add(b, a)
	swap(&t.hits[a&3], &t.extra[1].hits[b&3])
	out[0], out[1], out[2] = t.total(), t.extra[1].total(), t.last
	x, y := a, b
	addTwice(&x, &x)
	addTwice(&y, &x)
	addTwice(&out[1], &out[b&1])
	swap(&y, &out[3])
	out[4], out[5] = x, difference(divide(a, b|1))
	var three [3]int32
	row(three[:]).fill(a)
	out[6] = three[uint32(b)%3]
	i := 0
	i, three[i] = 2, 7
	out[7] = three[0] + three[i]
	for i, n := range three { // over a copy
		three[2-i] += n
	}
	out[8] = three[0] ^ three[2]
	calls = 0
	if count(a > 0) && count(b > 0) || count(a&1 == 0) {
		calls += 10
	}
	out[9] = calls
	out[10] = sl.Select(t.counter == t.extra[0], a, b)
	out[11] = sl.Select(three != [3]int32{1: a}, t, tally{}).last
	out[12] = int32(len(In))
}

var primes = [...]int32{2, 3, 5, 7, 11, 13, 17, 19}

const debug = false

func search(a, b int32) int32 {
	for i := int32(0); ; i++ {
		switch {
		case i > 20:
			return -1
		case (a+i)%7 == b%7:
			return i
		}
	}
}

// Branches covers loops, switches and labels.
//
//kiln:compute
func Branches(c sl.Compute) {
	a, b, out := In[c.Global.X].A, In[c.Global.X].B, &Out[c.Global.X].Ints
	if debug {
		println("not compiled")
	}
outer:
	for i := range a & 7 {
		for _, p := range primes {
			switch (b + i) % p {
			case 0:
				continue outer
			case 1, -1:
				out[0]++
				fallthrough
			default:
				out[1] += p
				if p > 11 {
					break
				}
				fallthrough
			case 2:
				out[2]++
				continue
			case 6:
				break outer
			}
			out[3]++
		}
		out[4]++
	}
	switch n := a & 3; n {
	default:
		out[5] = 1
	case b & 3, b >> 2 & 3:
		if b < 0 {
			break
		}
		out[5] = 2
	}
	out[6] = search(a, b)
	var last int32
	for last = range Steps {
		var fresh int32
		fresh += a
		out[7] += fresh
	}
	if Enabled {
		out[8] = last + primes[b&7]
	}
}

// Integers covers the corners of arithmetic, and math/bits.
//
//kiln:compute
func Integers(c sl.Compute) {
	a, b := In[c.Global.X].A, In[c.Global.X].B
	u, v := uint32(a), sl.IV3(a, b, a^b)
	Out[c.Global.X].Ints = [16]int32{
		a / (b | 1), a % (b | 1), a << uint8(b), a >> uint32(b), int32(u >> (b & 63)),
		int32(int8(a) / (int8(b) | 1)), int32(uint16(a) * uint16(b) >> 3), int32(-int16(a) &^ ^int16(b)),
		int32(bits.OnesCount32(u) + bits.Len32(u)<<8 + bits.LeadingZeros32(u)<<16 + bits.TrailingZeros32(u)<<24),
		int32(bits.Reverse32(u)), int32(bits.RotateLeft32(u, int(b))),
		int32(math.Float32bits(math.Float32frombits(u>>9|0x3f800000) * 2)),
		v.DivScalar(b | 1).Add(v.Mul(v)).Max(v.Scale(3)).At(int(u % 3)),
		int32(v.Uint().Min(sl.UV3(5, math.MaxUint32, u)).DivScalar(3).YZ().UVec3(1).At(int(u % 3))),
		min(a, b, 9) + max(a, b), Bias.X*a + Bias.Y,
	}
}

// Layout reads a uniform with Go's layout.
//
//kiln:compute
func Layout(c sl.Compute) {
	in, out := In[c.Global.X], Output{}
	for i, lamp := range Lamps {
		out.Floats[i] = lamp.Turn.MulVec(lamp.Place).Vec4(lamp.Power)
		out.Ints[i] = int32(lamp.Flags[uint32(in.A)%3])
	}
	out.Floats[3] = Lamps[uint32(in.B)%3].Turn[uint32(in.A)%3].Vec4(in.M[in.A&3].W)
	Out[c.Global.X] = out
}

// Functions calls the built-in functions, within the ranges where Vulkan states their precision.
//
//kiln:compute
func Functions(c sl.Compute) {
	u, v := In[c.Global.X].U, In[c.Global.X].V
	x, y, n, positive := u.X, u.Y, v.XYZ().AddScalar(2).Normalize(), v.Abs().AddScalar(0.1)
	Out[c.Global.X].Floats = [32]sl.Vec4{
		v.Scale(3).Floor(), v.Scale(3).Ceil(), v.Scale(3).Trunc(), v.Scale(3).Round(), v.Fract(), v.Sign(), v.Mod(0.25),
		v.Clamp(-0.5, 0.25), v.Saturate(), v.Step(x), v.SmoothStep(-0.5, 0.75), v.Mix(positive, x), v.MixEach(positive, v.Neg()),
		positive.Sqrt(), positive.Pow(x), v.Exp(), v.Exp2(), positive.Log(), positive.Log2(), v.Sin().Add(v.Cos()),
		v.Div(positive).Min(v).Max(v.Mul(v).Sub(positive)),
		u.Cross(n).Vec4(u.Dot(n)), u.Reflect(n).Vec4(u.Length()), u.Normalize().Refract(n, 0.7).Vec4(u.Distance(n)),
		sl.V4(sl.Tan(x), sl.Asin(x), sl.Acos(x), sl.Atan(x)), sl.V4(sl.Atan2(y, x), sl.Sinh(x), sl.Cosh(x), sl.Tanh(x)),
		sl.V4(sl.Step(x, y), sl.SmoothStep(-1, 1, x), sl.InverseSqrt(positive.X), sl.Radians(x)+sl.Degrees(y)),
		sl.UnpackUnorm4x8(sl.PackUnorm4x8(v)), sl.UnpackSnorm4x8(sl.PackSnorm4x8(v)),
		join(sl.UnpackUnorm2x16(sl.PackUnorm2x16(v.XZ())), sl.UnpackSnorm2x16(sl.PackSnorm2x16(v.ZW()))),
		join(sl.UnpackHalf2x16(sl.PackHalf2x16(v.YZ())), v.XY().YX()),
		sl.Select(sl.IsNaN(x) || sl.IsInf(y), sl.Splat4(9), v.Scale(100).Int().Float()),
	}
}

func join(a, b sl.Vec2) sl.Vec4 { return a.Vec3(b.X).Vec4(b.Y) }

// Matrices covers matrices and transforms.
//
//kiln:compute
func Matrices(c sl.Compute) {
	in := &In[c.Global.X]
	m := in.M.Add(sl.Identity().Scale(5)) // far from singular
	small := sl.Mat2{m[0].XY(), m[1].XY()}
	camera := sl.Perspective(1, 1.5, 0.5, 10).Mul(sl.LookAt(in.U.AddScalar(3), sl.Vec3{}, sl.V3(0, 1, 0)))
	Out[c.Global.X].Floats = [32]sl.Vec4{
		m.MulVec(in.V), m.Transpose().MulVec(in.V), m.Inverse().MulVec(in.V), m.Mul(in.M).MulVec(in.V),
		m.Mat3().Inverse().Mul(in.M.Mat3().Transpose()).MulVec(in.U).Vec4(m.Determinant()),
		join(small.Inverse().Mul(small.Transpose()).MulVec(in.V.XY()), sl.V2(small.Determinant(), m.Mat3().Determinant())),
		camera.Project(in.V.XYZ()), sl.Orthographic(-1, 2, -3, 4, 1, 9).Project(in.U),
		sl.Rotation(in.U.AddScalar(2), in.V.X).Mul(sl.Scaling(in.U)).Point(in.U).Vec4(m.Direction(in.U).Y),
	}
}

// Picture and Depths are sampled by Textures.
var (
	Picture sl.Texture2D
	Cube    sl.TextureCube
	Volume  sl.Texture3D
	Stack   sl.Texture2DArray
	Depths  sl.Shadow2D
	Blocky  sl.Sampler
)

func blur(t sl.Texture2D, uv sl.Vec2) sl.Vec4 { return t.SampleLod(uv, 0.5) }

// Textures samples, at places that need few bits.
//
//kiln:compute
func Textures(c sl.Compute) {
	in, out := In[c.Global.X], &Out[c.Global.X]
	at := in.U.Scale(16).Floor().AddScalar(0.25).DivScalar(16)
	uv := at.XY()
	direction := [...]sl.Vec3{uv.Scale(0.5).Vec3(1), sl.V3(1, uv.X/2, uv.Y/2), sl.V3(uv.X/2, 1, uv.Y/2)}[uint32(in.A)%3]
	out.Floats = [32]sl.Vec4{
		Picture.Sample(uv), blur(Picture, uv), Picture.With(Blocky).SampleLod(uv, 1), Picture.Gather(uv, 1),
		Picture.SampleGrad(uv, sl.V2(0.5, 0), sl.V2(0, 0.5)), Picture.Fetch(sl.IV2(in.A&3, in.B&3), 0),
		Cube.Sample(direction.Scale(sl.Sign(at.Z))), Volume.Sample(at), Stack.Sample(at.Mul(sl.V3(1, 1, 4))),
		{X: Depths.Compare(uv, sl.Abs(at.Z))},
	}
	out.Ints = [16]int32{Picture.Size(1).X, int32(Picture.LevelCount()), Volume.Size(0).Z, Stack.Size(0).Z, Depths.Size().Y, Cube.Size(0).X}
}

// Totals is what Atomics gathers.
//
//kiln:buffer
var Totals struct {
	Sum, Least     int32
	Most, Or, Once uint32
	And, Xor, Same int32
}

// Atomics has results that do not depend on the order of invocations.
//
//kiln:compute
func Atomics(c sl.Compute) {
	a := In[c.Global.X].A
	sl.AtomicAdd(&Totals.Sum, a)
	sl.AtomicMin(&Totals.Least, a)
	sl.AtomicMax(&Totals.Most, uint32(a))
	sl.AtomicOr(&Totals.Or, 1<<(a&15))
	sl.AtomicAnd(&Totals.And, ^(1 << (a & 15)))
	sl.AtomicXor(&Totals.Xor, a)
	sl.AtomicSwap(&Totals.Same, 4)
	if sl.AtomicCompareSwap(&Totals.Once, 0, 7) == 0 {
		sl.AtomicAdd(&Totals.Sum, 1000)
	}
}
