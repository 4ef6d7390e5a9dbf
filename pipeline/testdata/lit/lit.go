// Package lit holds the shaders of a physically based material, with every stage before it.
package lit

import "github.com/kiln/kiln/stages/sl"

//kiln:uniform
var Frame struct {
	ViewProj sl.Mat4
	Eye      sl.Vec3
	Lamps    [4]sl.Vec3
}

//kiln:push
var Object struct{ Offset, Color sl.Vec4 }

// The material's textures.
var Albedo, Bumps, Finish sl.Texture2D

// Surface is a point of a model.
type Surface struct {
	Position sl.Vec4 `kiln:"position"`
	P, N     sl.Vec3
	UV       sl.Vec2
}

func ball(uv sl.Vec2) Surface {
	around, down := 2*sl.Pi*uv.X, sl.Pi*uv.Y
	n := sl.V3(sl.Sin(down)*sl.Cos(around), sl.Cos(down), sl.Sin(down)*sl.Sin(around))
	p := n.Scale(Object.Offset.W).Add(Object.Offset.XYZ())
	return Surface{Frame.ViewProj.Project(p), p, n, uv.Scale(3)}
}

//kiln:vertex
func Ball(uv sl.Vec2) Surface { return ball(uv) }

//kiln:vertex
func Corner(uv sl.Vec2) sl.Vec2 { return uv }

//kiln:tesscontrol vertices=3
func Divide(uv [3]sl.Vec2, c sl.TessControl) (sl.Vec2, sl.TessLevels) {
	return uv[c.Index], sl.TessLevels{Outer: [4]float32{3.5, 3.5, 3.5}, Inner: [2]float32{1 + 9*uv[0].Y}}
}

//kiln:tesseval domain=triangles spacing=odd order=cw
func Round(uv [3]sl.Vec2, e sl.TessEval) Surface {
	return ball(uv[0].Scale(e.Coord.X).Add(uv[1].Scale(e.Coord.Y)).Add(uv[2].Scale(e.Coord.Z)))
}

//kiln:geometry output=trianglestrip vertices=3 invocations=2
func Shells(in [3]Surface, g sl.Geometry, out *sl.Stream[Surface]) {
	for _, s := range in {
		s.P = s.P.Add(in[0].N.Scale(0.2 * float32(g.Invocation)))
		s.Position = Frame.ViewProj.Project(s.P)
		out.Emit(s)
	}
}

func bumped(s Surface) sl.Vec3 {
	n, bump := s.N.Normalize(), Bumps.Sample(s.UV).XYZ().AddScalar(-0.5)
	along := s.P.DFdx().Scale(s.UV.DFdy().Y).Sub(s.P.DFdy().Scale(s.UV.DFdx().Y)).Normalize()
	return n.Add(along.Scale(bump.X)).Add(n.Cross(along).Scale(bump.Y)).Normalize()
}

// reflected is the Cook-Torrance model, with the GGX distribution.
func reflected(n, v, l, albedo sl.Vec3, rough, metal float32) sl.Vec3 {
	h := v.Add(l).Normalize()
	nl, nv, nh := max(n.Dot(l), 0), max(n.Dot(v), 1e-3), max(n.Dot(h), 0)
	a2, k := rough*rough*rough*rough, (rough+1)*(rough+1)/8
	d := nh*nh*(a2-1) + 1
	fresnel := sl.Splat3(0.04).Mix(albedo, metal).Mix(sl.Splat3(1), sl.Pow(1-max(h.Dot(v), 0), 5))
	shine := fresnel.Scale(a2 / (sl.Pi * d * d) / (4 * (nl*(1-k) + k) * (nv*(1-k) + k)))
	return sl.Splat3(1).Sub(fresnel).Mul(albedo).Scale((1 - metal) / sl.Pi).Add(shine).Scale(nl)
}

//kiln:fragment
func Material(s Surface) sl.Vec4 {
	albedo, finish := Albedo.Sample(s.UV).Mul(Object.Color), Finish.Sample(s.UV)
	n, v, sum := bumped(s), Frame.Eye.Sub(s.P).Normalize(), albedo.XYZ().Scale(0.03)
	for i := range 4 {
		l := Frame.Lamps[i].Sub(s.P)
		sum = sum.Add(reflected(n, v, l.Normalize(), albedo.XYZ(), 0.2+0.6*finish.Y, finish.Z).Scale(60 / l.Dot(l)))
	}
	return sum.Div(sum.AddScalar(1)).Pow(1 / 2.2).Vec4(albedo.W)
}

//kiln:fragment
func Plain(s Surface) sl.Vec4 { return Object.Color.XYZ().Scale(0.6 + 0.4*s.N.Y).Vec4(Object.Color.W) }

//kiln:fragment
func Cutout(s Surface) sl.Vec4 {
	albedo := Albedo.Sample(s.UV)
	if albedo.X < 0.5 {
		sl.Discard()
	}
	return albedo
}
