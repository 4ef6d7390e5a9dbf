// Package shaders holds the shaders of the frames whose hashes are recorded.
package shaders

import (
	"math"

	"github.com/kiln/kiln/stages/sl"
)

// The textures.
var (
	Flat   sl.Texture2D
	Cube   sl.TextureCube
	Volume sl.Texture3D
	Shadow sl.Shadow2D
)

// Size scales what Scatter makes.
//
//kiln:push
var Size float32

// Words receives what Crunch computes.
//
//kiln:buffer
var Words [][16]uint32

// Total is added to by every invocation of Crunch.
//
//kiln:buffer
var Total []uint32

//kiln:shared
var exchange [64]float32

func hash(n uint32) uint32 {
	n = (n ^ n>>15) * 0x2c1b3c6d
	n = (n ^ n>>12) * 0x297a2d39
	return n ^ n>>15
}

func random(n int) sl.Vec4 { return sl.UnpackUnorm4x8(hash(uint32(n) + 1)) }

// Point is what passes between stages.
type Point struct {
	Position sl.Vec4 `kiln:"position"`
	Size     float32 `kiln:"pointsize"`
	Color    sl.Vec4
}

// Scatter makes groups of three vertices in perspective, some of which need clipping.
//
//kiln:vertex
func Scatter(v sl.Vertex) Point {
	centre, own := random(v.Index/3+1000*v.Instance), random(v.Index+7777)
	at := centre.XYZ().Scale(2.2).AddScalar(-1.1).Add(own.XYZ().AddScalar(-0.5).Scale(Size))
	w := 0.3 + 3*own.W
	return Point{sl.V4(at.X*w, at.Y*w, (0.5+0.45*at.Z)*w, w), 1 + 6*centre.W, own}
}

// Cover makes a triangle that covers the picture, with coordinates in its colour.
//
//kiln:vertex
func Cover(v sl.Vertex) Point {
	at := sl.V2(float32(v.Index&1*4-1), float32(v.Index>>1*4-1))
	return Point{sl.V4(at.X, at.Y, 0, 1), 1, sl.V4(at.X, at.Y, 0, 0)}
}

//kiln:tesscontrol vertices=3
func Divide(in [3]Point, c sl.TessControl) (Point, sl.TessLevels) {
	r := random(c.Primitive).Scale(9)
	return in[c.Index], sl.TessLevels{Outer: [4]float32{r.X + 1, r.Y + 1, r.Z + 1, 1}, Inner: [2]float32{r.W + 2, 1}}
}

//kiln:tesseval domain=triangles spacing=odd order=ccw
func Ripple(in [3]Point, e sl.TessEval) Point {
	p := in[0].Position.Scale(e.Coord.X).Add(in[1].Position.Scale(e.Coord.Y)).Add(in[2].Position.Scale(e.Coord.Z))
	p.Y += 0.2 * sl.Sin(9*e.Coord.X)
	return Point{p, 1, e.Coord.Vec4(in[0].Color.W)}
}

// Shrink parts triangles from their neighbours, and drops some.
//
//kiln:geometry output=trianglestrip vertices=3
func Shrink(in [3]Point, out *sl.Stream[Point]) {
	centre := in[0].Position.Add(in[1].Position).Add(in[2].Position).DivScalar(3)
	if in[0].Color.X > 0.8 {
		return
	}
	for i := range 3 {
		out.Emit(Point{in[i].Position.Mix(centre, 0.2), 1, in[i].Color})
	}
}

//kiln:fragment
func Plain(p Point) sl.Vec4 { return p.Color }

//kiln:fragment
func Holes(p Point, f sl.Fragment) sl.Vec4 {
	if sl.Fract(5*p.Color.X+f.Coord.Z) < 0.3 {
		sl.Discard()
	}
	return sl.V4(20*sl.Fwidth(p.Color.Y), p.Color.Y, sl.Select[float32](f.FrontFacing, 1, 0.2), p.Color.W)
}

//kiln:fragment
func Textured(p Point) sl.Vec4 { return Flat.Sample(p.Color.XY().Scale(4).AddScalar(-1)) }

//kiln:fragment
func OtherTextures(p Point) sl.Vec4 {
	at := p.Color.XYZ()
	return Cube.Sample(at.AddScalar(-0.5)).Mix(Volume.Sample(at.Scale(2)), 0.4).Scale(0.4 + 0.6*Shadow.Compare(at.XY(), at.Z))
}

// Fractal loops for a different time in each pixel, and lights the result.
//
//kiln:fragment
func Fractal(p Point) sl.Vec4 {
	z, turns := p.Color.XY().Scale(1.3), 0
	for ; turns < 40 && z.Dot(z) < 16; turns++ {
		z = sl.V2(z.X*z.X-z.Y*z.Y-0.78, 2*z.X*z.Y+0.15)
	}
	smooth := float32(turns) - sl.Log2(sl.Log(z.Length()))
	return sl.V4(sl.Pow(smooth/40, 0.45), 0.5+0.5*sl.Cos(sl.Atan2(z.Y, z.X)), sl.Exp(-z.Length()), sl.DFdx(smooth))
}

// Crunch applies functions to floats of every kind, NaNs and denormals among them.
//
//kiln:compute workgroup=64
func Crunch(c sl.Compute) {
	n := uint32(c.Global.X)
	halves := sl.UnpackHalf2x16(hash(n))
	exchange[n%64] = halves.Y
	sl.Barrier()
	x, y := halves.X, exchange[(n*7+1)%64]
	tiny := x * 1e-38
	results := [16]float32{
		x*y + 0.1, x / y, sl.Sqrt(x), sl.InverseSqrt(y), sl.Sin(x), sl.Tan(y), sl.Exp2(x), sl.Log(y),
		sl.Pow(x, y), sl.Acos(x), sl.Mod(x, y), min(x, y), max(tiny, 0), tiny*y + tiny, float32(int32(x * y * 4096)), float32(uint32(x)),
	}
	for i, r := range results {
		Words[n][i] = math.Float32bits(r)
	}
	sl.AtomicAdd(&Total[n%4], sl.PackHalf2x16(sl.V2(x*y, x-y))/(hash(n)>>(n%40)+1))
}
