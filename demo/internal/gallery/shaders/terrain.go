package shaders

import "github.com/kiln/kiln/stages/sl"

// The terrain is Patches patches wide, each one unit, round the origin. The sea is at height 0.
const Patches = 48

const islandSight = 650

// The terrain's maps.
var (
	Heights sl.Texture2D
	Relief  sl.Texture2D // the normal's x and z, how much sun reaches the ground, and noise
)

// Corner makes the corners of the patches.
//
//kiln:vertex
func Corner(v sl.Vertex) sl.Vec2 {
	cell := v.Index >> 2
	return sl.V2(float32(cell%Patches+v.Index&1), float32(cell/Patches+v.Index>>1&1)).AddScalar(-Patches / 2)
}

func onMap(at sl.Vec2) sl.Vec2 { return at.DivScalar(Patches).AddScalar(0.5) }

// level makes triangles about eight pixels wide, but for the deep sea. It depends on one side alone, so neighbours agree.
func level(a, b sl.Vec2) float32 {
	middle := a.Add(b).Scale(0.5)
	if Heights.SampleLod(onMap(middle), 0).X < -0.62 {
		return 1
	}
	return sl.Clamp(Frame.Detail/8/Frame.Eye.Distance(sl.V3(middle.X, 1, middle.Y)), 1, 32)
}

// Levels divides a patch by its distance.
//
//kiln:tesscontrol vertices=4
func Levels(c [4]sl.Vec2, in sl.TessControl) (sl.Vec2, sl.TessLevels) {
	inner := level(c[0], c[3])
	return c[in.Index], sl.TessLevels{
		Outer: [4]float32{level(c[0], c[2]), level(c[0], c[1]), level(c[1], c[3]), level(c[2], c[3])},
		Inner: [2]float32{inner, inner},
	}
}

// Lift puts a point of a patch on the land or the sea. It passes on the height of the land.
//
//kiln:tesseval domain=quads spacing=equal order=ccw
func Lift(c [4]sl.Vec2, in sl.TessEval) (sl.Vec4, sl.Vec3) {
	at := c[0].MixEach(c[3], in.Coord.XY())
	height := Heights.SampleLod(onMap(at), 0).X
	return Frame.ViewProj.Project(sl.V3(at.X, max(height, 0), at.Y)), sl.V3(at.X, height, at.Y)
}

// water returns the colour of the sea at a point, given its depth and how much sun reaches it.
func water(p sl.Vec3, depth, sun float32) sl.Vec3 {
	ripple := Noise.Sample(sl.V2(0.17*p.X, 0.3*p.Z+0.012*Frame.Time)).YZ().AddScalar(-0.5)
	normal, toEye := sl.V3(0.3*ripple.X, 1, 0.3*ripple.Y).Normalize(), Frame.Eye.Sub(p).Normalize()
	body := sl.V3(0.1, 0.46, 0.4).Mix(sl.V3(0.004, 0.055, 0.14), sl.Sqrt(sl.Saturate(depth/0.55))).Scale(0.55 + 0.45*sun)
	mirrored := clearSky(max(toEye.Neg().Reflect(normal).Y, 0))
	return body.Mix(mirrored, 0.03+0.6*sl.Pow(sl.Saturate(1-normal.Dot(toEye)), 5))
}

// Ocean shades the background: the open sea, and the sky.
//
//kiln:fragment
func Ocean(uv sl.Vec2) sl.Vec4 {
	ray, p := look(uv)
	sea := hazy(water(p, 1, 1), p, islandSight)
	if ray.Y < 0 {
		return sea
	}
	return sky(ray).Vec4(1)
}

// Land colours the ground by its height and slope.
//
//kiln:fragment
func Land(p sl.Vec3) sl.Vec4 {
	relief, grit := Relief.Sample(onMap(p.XZ())), Noise.Sample(p.XZ().Scale(0.2)).XYZ().AddScalar(-0.5)
	lean := relief.XY().Scale(2).AddScalar(-1)
	normal := sl.V3(lean.X, sl.Sqrt(max(1-lean.Dot(lean), 0)), lean.Y)
	height := p.Y + 0.8*(relief.W-0.5) + 0.9*grit.X

	albedo := sl.V3(0.012, 0.05, 0.014).Mix(sl.V3(0.12, 0.19, 0.03), sl.SmoothStep(0.4, 0.6, relief.W+0.6*grit.X))
	albedo = sl.V3(0.55, 0.48, 0.34).Mix(albedo, sl.SmoothStep(0.03, 0.06, p.Y+0.06*grit.X))
	albedo = albedo.Mix(sl.V3(0.17, 0.15, 0.14).Scale(1+1.5*grit.X), sl.SmoothStep(0.95, 1.08, lean.Length()+0.22*height))
	albedo = albedo.Mix(sl.V3(0.55, 0.62, 0.75), sl.SmoothStep(2.75, 2.85, height+2*(normal.Y-0.6)))
	color := outdoors(albedo, normal.Add(sl.V3(grit.Y, 0, grit.Z).Scale(1.3)).Normalize(), relief.Z)

	surf := sl.SmoothStep(-0.035, -0.01, p.Y+0.03*grit.X+0.006*sl.Sin(1.3*Frame.Time+p.X))
	sea := water(sl.V3(p.X, 0, p.Z), -p.Y, relief.Z).Mix(sl.Splat3(0.4+0.4*relief.Z), 0.6*surf)
	return hazy(sea.Mix(color, sl.SmoothStep(-0.008, 0, p.Y)), sl.V3(p.X, max(p.Y, 0), p.Z), islandSight)
}

// Wire is Land for a wireframe.
//
//kiln:fragment
func Wire(p sl.Vec3) sl.Vec4 {
	return sl.V3(0, 0.02, 0.06).Mix(sl.V3(0.9, 0.4, 0.05), sl.Saturate(p.Y/1.5)).Vec4(1)
}
