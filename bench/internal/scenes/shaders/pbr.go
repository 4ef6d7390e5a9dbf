package shaders

import "github.com/kiln/kiln/stages/sl"

// The maps of PBR beside Albedo.
var (
	Bumps     sl.Texture2D //kiln:texture binding=2
	Materials sl.Texture2D //kiln:texture binding=3
)

// bumped returns the normal after the normal map has bent it.
func (s Surface) bumped() sl.Vec3 {
	n := s.N.Normalize()
	along := s.P.DFdx().Scale(s.UV.DFdy().Y).Sub(s.P.DFdy().Scale(s.UV.DFdx().Y))
	t := along.Sub(n.Scale(n.Dot(along))).Normalize()
	return sl.Mat3{t, n.Cross(t), n}.MulVec(Bumps.Sample(s.UV).XY().AddScalar(-0.5).Vec3(1)).Normalize()
}

type material struct {
	albedo       sl.Vec3
	rough, metal float32
}

func smith(cos, k float32) float32 { return cos / (cos*(1-k) + k) }

// reflected returns the share of the light from l that leaves towards v, by the GGX model.
func (m material) reflected(n, v, l sl.Vec3) sl.Vec3 {
	h := v.Add(l).Normalize()
	nl, nv, nh := max(n.Dot(l), 0), max(n.Dot(v), 1e-3), max(n.Dot(h), 0)
	a2, k := sl.Pow(m.rough, 4), (m.rough+1)*(m.rough+1)/8
	d := nh*nh*(a2-1) + 1
	white, f0 := sl.Splat3(1), sl.Splat3(0.04).Mix(m.albedo, m.metal)
	f := f0.Add(white.Sub(f0).Scale(sl.Pow(sl.Clamp(1-h.Dot(v), 1e-4, 1), 5)))
	specular := f.Scale(a2 / (sl.Pi * d * d) * smith(nv, k) * smith(nl, k)).DivScalar(4*nv*nl + 1e-3)
	return white.Sub(f).Scale(1 - m.metal).Mul(m.albedo).DivScalar(sl.Pi).Add(specular).Scale(nl)
}

// PBR shades a surface by its metalness and roughness, under four lights.
//
//kiln:fragment
func PBR(s Surface) sl.Vec4 {
	texel := Materials.Sample(s.UV)
	m := material{Object.Tint.Mul(Albedo.Sample(s.UV)).XYZ(), 0.25 + 0.6*texel.Y, texel.Z}
	n, v := s.bumped(), Frame.Eye.Sub(s.P).Normalize()
	sum := m.albedo.Scale(0.05)
	for i := range 4 {
		angle := Frame.Time + 1.57*float32(i)
		d := sl.V3(5*sl.Cos(angle), 4, 5*sl.Sin(angle)).Sub(s.P)
		sum = sum.Add(m.reflected(n, v, d.Normalize()).Scale(90).DivScalar(d.Dot(d)))
	}
	return sum.Div(sum.AddScalar(1)).Vec4(1)
}
