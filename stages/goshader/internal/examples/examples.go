// Package examples shows a shader of each stage. The compiler's tests build all of it.
package examples

import "github.com/kiln/kiln/stages/sl"

// Resources are package variables. A pipeline binds them by name. Without binding=N they are numbered in order.

// Frame is a uniform block, laid out as Go lays it out.
//
//kiln:uniform binding=0
var Frame struct {
	ViewProj, LightProj sl.Mat4
	Eye                 sl.Vec3
	Time                float32
}

// Object is the block of push constants.
//
//kiln:push
var Object struct {
	Model sl.Mat4
	Tint  sl.Vec4
}

// Poses is a storage buffer. It is read-only for a shader that does not write to it.
//
//kiln:buffer set=0 binding=1
var Poses []sl.Mat4

// Textures need a directive only to choose their binding.
var (
	Albedo  sl.Texture2D
	Heights sl.Texture2D
	Sky     sl.TextureCube
	//kiln:texture binding=7
	Shadows sl.Shadow2D
)

// Cutoff is a specialization constant.
//
//kiln:constant id=0
var Cutoff float32 = 0.5

// A variable that has a value and is never assigned is a constant.
var sun = sl.V3(8, 14, 6).Normalize()

// Attributes is a vertex. Parameters and results, and the fields of structs among them, take locations in order.
type Attributes struct {
	Position, Normal sl.Vec3
	UV               sl.Vec2
}

// Surface goes from one stage to the next.
type Surface struct {
	P, N sl.Vec3
	UV   sl.Vec2
}

// Mesh is a vertex shader. A first result of type sl.Vec4 is the position in clip space.
//
//kiln:vertex
func Mesh(in Attributes) (sl.Vec4, Surface) {
	p := Object.Model.Point(in.Position)
	return Frame.ViewProj.Project(p), Surface{p, Object.Model.Direction(in.Normal), in.UV}
}

// Skinned takes further attributes, at locations 3 and 4, and the built-in inputs.
//
//kiln:vertex
func Skinned(in Attributes, joints sl.UVec4, weights sl.Vec4, v sl.Vertex) (sl.Vec4, Surface) {
	var skin sl.Mat4
	for i := range 4 {
		skin = skin.Add(Poses[v.Instance*16+int(joints.At(i))].Scale(weights.At(i)))
	}
	p := skin.Point(in.Position)
	return Frame.ViewProj.Project(p), Surface{p, skin.Direction(in.Normal), in.UV}
}

// Dot shows tags, which name built-ins and say how a varying is interpolated. Integers are always flat.
type Dot struct {
	Position sl.Vec4 `kiln:"position"` // in a fragment shader, the fragment's coordinates
	Size     float32 `kiln:"pointsize"`
	Color    sl.Vec4 `kiln:"flat"`
	ID       uint32  `kiln:"location=5"`
}

// Points draws each vertex as a point.
//
//kiln:vertex
func Points(position sl.Vec3, color sl.Vec4, v sl.Vertex) Dot {
	return Dot{Frame.ViewProj.Project(position), 4, color, uint32(v.Index)}
}

// Pick is a fragment shader with two targets, the second of integers.
//
//kiln:fragment
func Pick(d Dot, f sl.Fragment) (color sl.Vec4, id uint32) {
	if f.PointCoord.Distance(sl.Splat2(0.5)) > 0.5 {
		sl.Discard()
	}
	return d.Color, d.ID
}

// Lit is a fragment shader.
//
//kiln:fragment
func Lit(s Surface, f sl.Fragment) sl.Vec4 {
	albedo := Albedo.Sample(s.UV).Mul(Object.Tint)
	if albedo.W < Cutoff {
		sl.Discard()
	}
	n := s.N.Normalize()
	if !f.FrontFacing {
		n = n.Neg()
	}
	mirrored := Sky.SampleLod(s.P.Sub(Frame.Eye).Reflect(n), 2).XYZ()
	light := 0.2 + 0.8*max(n.Dot(sun), 0)*sunlight(s.P)
	return albedo.XYZ().Scale(light).Mix(mirrored, 0.1).Vec4(1)
}

// sunlight filters the shadow map around p.
//
//kiln:inline
//kiln:pure
func sunlight(p sl.Vec3) (sum float32) {
	at := Frame.LightProj.Point(p)
	uv := at.XY().Scale(0.5).AddScalar(0.5)
	for y := -1; y <= 1; y++ {
		for x := -1; x <= 1; x++ {
			sum += Shadows.Compare(uv.Add(sl.V2(float32(x), float32(y)).DivScalar(2048)), at.Z-0.002)
		}
	}
	return sum / 9
}

// Corner makes the corners of a grid of patches. It has no position, since tessellation follows.
//
//kiln:vertex
func Corner(v sl.Vertex) sl.Vec2 {
	cell := v.Index >> 2
	return sl.V2(float32(cell&31+v.Index&1), float32(cell>>5+v.Index>>1&1)).AddScalar(-16)
}

// Levels is a tessellation control shader. An array parameter has an element for each vertex of the patch.
// It runs once for each output vertex; the levels, and fields tagged patch, are taken from the first run.
//
//kiln:tesscontrol vertices=4
func Levels(corners [4]sl.Vec2, c sl.TessControl) (sl.Vec2, sl.TessLevels) {
	inner := level(corners[0], corners[3])
	return corners[c.Index], sl.TessLevels{
		Outer: [4]float32{
			level(corners[0], corners[2]), level(corners[0], corners[1]),
			level(corners[1], corners[3]), level(corners[2], corners[3]),
		},
		Inner: [2]float32{inner, inner},
	}
}

func level(a, b sl.Vec2) float32 {
	middle := a.Mix(b, 0.5)
	return sl.Clamp(240/Frame.Eye.Distance(sl.V3(middle.X, 0, middle.Y)), 2, 64)
}

// Terrain is a tessellation evaluation shader.
//
//kiln:tesseval domain=quads spacing=equal order=ccw
func Terrain(corners [4]sl.Vec2, e sl.TessEval) (sl.Vec4, Surface) {
	uv := corners[0].MixEach(corners[3], e.Coord.XY())
	p := sl.V3(uv.X, height(uv), uv.Y)
	n := sl.V3(p.Y-height(uv.Add(sl.V2(0.5, 0))), 0.5, p.Y-height(uv.Add(sl.V2(0, 0.5))))
	return Frame.ViewProj.Project(p), Surface{p, n, uv}
}

func height(at sl.Vec2) float32 { return 5*Heights.SampleLod(at.DivScalar(32), 0).X - 2.5 }

// Seed is a blade of grass. It is a struct, since a bare sl.Vec4 result would be the position.
type Seed struct{ Root sl.Vec4 }

// Root passes seeds on.
//
//kiln:vertex
func Root(s Seed) Seed { return s }

// BladeVertex is what Blade emits.
type BladeVertex struct {
	Position sl.Vec4 `kiln:"position"`
	Surface
}

// Blade is a geometry shader. Its arrays have 1, 2 or 3 elements for points, lines or triangles, and 4 or 6 with adjacency.
//
//kiln:geometry output=trianglestrip vertices=8
func Blade(seed [1]Seed, out *sl.Stream[BladeVertex]) {
	root := seed[0].Root
	for i := range 4 {
		up := float32(i) / 4
		p, side := sl.V3(root.X, up*root.Y, root.Z), sl.V3(0.025*(1-up), 0, 0)
		emit(out, p.Sub(side))
		emit(out, p.Add(side))
	}
	out.EndPrimitive()
}

func emit(out *sl.Stream[BladeVertex], p sl.Vec3) {
	out.Emit(BladeVertex{Frame.ViewProj.Project(p), Surface{p, sl.V3(0, 0, 1), p.XZ()}})
}

// Picture is a storage image.
//
//kiln:texture format=rgba8
var Picture sl.Image2D

// Histogram counts the pixels of each brightness.
//
//kiln:buffer
var Histogram []uint32

//kiln:shared
var bins [64]uint32

// Count is a compute shader.
//
//kiln:compute workgroup=8,8
func Count(c sl.Compute) {
	brightness := Picture.Load(c.Global.XY()).XYZ().Dot(sl.V3(0.21, 0.72, 0.07))
	sl.AtomicAdd(&bins[min(int(brightness*64), 63)], 1)
	sl.Barrier()
	if c.Index < len(Histogram) {
		sl.AtomicAdd(&Histogram[c.Index], bins[c.Index])
	}
}
