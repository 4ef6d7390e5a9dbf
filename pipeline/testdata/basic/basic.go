// Package basic holds small shaders whose results a test can work out by hand.
package basic

import "github.com/kiln/kiln/stages/sl"

//kiln:push
var Tint sl.Vec4

//kiln:uniform binding=1
var Scene struct {
	Gain   float32
	Shift  sl.Vec3
	Turn   sl.Mat3
	Counts [2]int32
}

//kiln:buffer binding=2
var Words []uint32

//kiln:texture binding=3
var Picture sl.Texture2D

//kiln:texture binding=4
var Stack sl.Texture2DArray

//kiln:texture binding=5 format=rgba8
var Canvas sl.Image2D

//kiln:constant id=7
var Answer uint32 = 1

// Screen covers the viewport with one triangle at depth 0.5.
//
//kiln:vertex
func Screen(v sl.Vertex) (sl.Vec4, sl.Vec2) {
	uv := sl.V2(float32(v.Index&1*2), float32(v.Index&2))
	return sl.V4(2*uv.X-1, 2*uv.Y-1, 0.5, 1), uv
}

// Routed goes to the viewport and the layer of its instance.
type Routed struct {
	Position sl.Vec4 `kiln:"position"`
	Viewport int     `kiln:"viewportindex"`
	Layer    int     `kiln:"layer"`
	Instance float32 `kiln:"flat"`
}

//kiln:vertex
func Route(v sl.Vertex) Routed {
	return Routed{sl.V4(float32(v.Index&1*4-1), float32(v.Index&2*2-1), 0.5, 1), v.Instance, v.Instance % 2, float32(v.Instance)}
}

// Instance is what Route passes on.
type Instance struct {
	Number float32 `kiln:"flat"`
}

//kiln:fragment
func Numbered(in Instance, f sl.Fragment) sl.Vec4 {
	return sl.V4(in.Number+1, float32(f.Layer), f.Coord.Z, 1)
}

//kiln:fragment
func Tinted() sl.Vec4 { return Tint }

//kiln:fragment
func Whole() uint32 { return Answer }

//kiln:fragment
func Uniform() sl.Vec4 {
	return Scene.Turn.MulVec(Scene.Shift).Scale(Scene.Gain).Vec4(float32(Scene.Counts[1]))
}

//kiln:fragment
func Textured(uv sl.Vec2) sl.Vec4 { return Picture.Sample(uv) }

//kiln:fragment
func Stacked(uv sl.Vec2) sl.Vec4 { return Stack.Sample(uv.Vec3(1)) }

// Checkered drops every other column.
//
//kiln:fragment
func Checkered(f sl.Fragment) sl.Vec4 {
	if int(f.Coord.X)%2 == 1 {
		sl.Discard()
	}
	return sl.Splat4(1)
}

// Place writes each invocation's place in the dispatch, and counts them all in the first word.
//
//kiln:compute workgroup=3,2
func Place(c sl.Compute) {
	size := c.Groups.Mul(sl.IV3(3, 2, 1))
	Words[1+c.Global.X+size.X*(c.Global.Y+size.Y*c.Global.Z)] = uint32(c.Global.X | c.Global.Y<<10 | c.Global.Z<<20)
	sl.AtomicAdd(&Words[0], Answer)
}

//kiln:shared
var sums [100]uint32

// Scan replaces each hundred words by their running sums. It relies on shared memory starting as zero.
//
//kiln:compute workgroup=100
func Scan(c sl.Compute) {
	sums[c.Index] += Words[c.Global.X]
	for step := 1; step < 100; step *= 2 {
		sl.Barrier()
		var before uint32
		if c.Index >= step {
			before = sums[c.Index-step]
		}
		sl.Barrier()
		sums[c.Index] += before
	}
	Words[c.Global.X] = sums[c.Index]
}

//kiln:compute workgroup=8,8
func Paint(c sl.Compute) { Canvas.Store(c.Global.XY(), Tint) }

// Grid makes the corners of 8x8 patches that tile the viewport. Those inside it are moved about.
//
//kiln:vertex
func Grid(v sl.Vertex) sl.Vec2 {
	x, y := v.Index>>2&7+v.Index&1, v.Index>>5+v.Index>>1&1
	at := sl.V2(float32(x), float32(y))
	if x%8 != 0 && y%8 != 0 {
		at = at.Add(at.Scale(7.3).AddScalar(at.X * at.Y).Sin().Scale(0.2))
	}
	return at.Scale(0.25).AddScalar(-1)
}

func edgeLevel(a, b sl.Vec2) float32 { return 1 + Tint.X*sl.Fract(a.Add(b).Dot(sl.V2(13.7, 5.1))) }

//kiln:tesscontrol vertices=4
func Edges(p [4]sl.Vec2, c sl.TessControl) (sl.Vec2, sl.TessLevels) {
	return p[c.Index], sl.TessLevels{
		Outer: [4]float32{edgeLevel(p[0], p[2]), edgeLevel(p[0], p[1]), edgeLevel(p[1], p[3]), edgeLevel(p[2], p[3])},
		Inner: [2]float32{edgeLevel(p[0], p[3]), edgeLevel(p[1], p[1])},
	}
}

// bend curves the patches' edges, so that neighbours meet only if they divide an edge at the same points.
func bend(p [4]sl.Vec2, uv sl.Vec2) sl.Vec4 {
	top, bottom := p[0].Scale(1-uv.X).Add(p[1].Scale(uv.X)), p[2].Scale(1-uv.X).Add(p[3].Scale(uv.X))
	at := top.Scale(1 - uv.Y).Add(bottom.Scale(uv.Y))
	at = at.Add(sl.V2(sl.Sin(9*at.Y), sl.Sin(8*at.X)).Scale(0.02)).Scale(1.1)
	return sl.V4(at.X, at.Y, 0.5, 1)
}

//kiln:tesseval domain=quads spacing=equal order=ccw
func BendEqual(p [4]sl.Vec2, e sl.TessEval) sl.Vec4 { return bend(p, e.Coord.XY()) }

//kiln:tesseval domain=quads spacing=odd order=ccw
func BendOdd(p [4]sl.Vec2, e sl.TessEval) sl.Vec4 { return bend(p, e.Coord.XY()) }

//kiln:tesseval domain=quads spacing=even order=ccw
func BendEven(p [4]sl.Vec2, e sl.TessEval) sl.Vec4 { return bend(p, e.Coord.XY()) }

// Signed is 1 on a front face and -1 on a back face, so that a triangle which snapping has turned over cancels out.
//
//kiln:fragment
func Signed(f sl.Fragment) sl.Vec4 { return sl.Splat4(sl.Select[float32](f.FrontFacing, 1, -1)) }
