package shaders

import "github.com/kiln/kiln/stages/sl"

// Heights is the terrain's height map.
var Heights sl.Texture2D //kiln:texture binding=1

// Patch makes a corner of one of 32x32 patches.
//
//kiln:vertex
func Patch(v sl.Vertex) sl.Vec2 {
	cell := v.Index >> 2
	return sl.V2(float32(cell&31+v.Index&1), float32(cell>>5+v.Index>>1&1)).AddScalar(-16)
}

// level says how finely to divide the line from a to b.
func level(a, b sl.Vec2) float32 {
	middle := a.Add(b).DivScalar(2)
	return sl.Clamp(240/Frame.Eye.Distance(sl.V3(middle.X, 0, middle.Y)), 2, 64)
}

// TerrainLevels divides near patches more finely than far ones.
//
//kiln:tesscontrol vertices=4
func TerrainLevels(p [4]sl.Vec2, c sl.TessControl) (sl.Vec2, sl.TessLevels) {
	inner := level(p[0], p[3])
	return p[c.Index], sl.TessLevels{
		Outer: [4]float32{level(p[0], p[2]), level(p[0], p[1]), level(p[1], p[3]), level(p[2], p[3])},
		Inner: [2]float32{inner, inner},
	}
}

func height(at sl.Vec2) float32 { return 5*Heights.SampleLod(at.DivScalar(32), 0).X - 2.5 }

// Terrain lifts a point of a patch.
//
//kiln:tesseval domain=quads
func Terrain(corners [4]sl.Vec2, e sl.TessEval) (sl.Vec4, Surface) {
	uv := corners[0].MixEach(corners[3], e.Coord.XY())
	p := sl.V3(uv.X, height(uv), uv.Y)
	n := sl.V3(p.Y-height(uv.Add(sl.V2(0.5, 0))), 0.5, p.Y-height(uv.Add(sl.V2(0, 0.5))))
	return Frame.ViewProj.Project(p), Surface{p, n, uv}
}

// Seed is a blade of grass: its x, its height, its z and the angle that it leans towards.
type Seed struct{ Root sl.Vec4 }

// Root passes a seed on.
//
//kiln:vertex
func Root(s Seed) Seed { return s }

// BladeVertex is what Blade emits.
type BladeVertex struct {
	Position sl.Vec4 `kiln:"position"`
	Surface
}

// Blade grows a seed into three to seven triangles, by its distance.
//
//kiln:geometry output=trianglestrip vertices=9
func Blade(seeds [1]Seed, out *sl.Stream[BladeVertex]) {
	seed := seeds[0].Root
	root, lean := sl.V3(seed.X, 0, seed.Z), sl.V3(sl.Cos(seed.W+Frame.Time), 0, sl.Sin(seed.W+Frame.Time))
	side, steps := lean.Cross(sl.V3(0, 1, 0)), 2
	switch distance := Frame.Eye.Distance(root); {
	case distance < 8:
		steps = 4
	case distance < 14:
		steps = 3
	}
	for i := range steps + 1 {
		s := float32(i) / float32(steps)
		p := root.Add(sl.V3(0, s, 0).Add(lean.Scale(0.5 * s * s)).Scale(seed.Y))
		n, half := sl.V3(0, 0.2+s, 0).Sub(lean.Scale(0.6)), side.Scale(0.025*(1-s))
		if emit(out, p.Sub(half), n); i < steps {
			emit(out, p.Add(half), n)
		}
	}
}

func emit(out *sl.Stream[BladeVertex], p, n sl.Vec3) {
	out.Emit(BladeVertex{Frame.ViewProj.Project(p), Surface{p, n, p.XZ()}})
}
