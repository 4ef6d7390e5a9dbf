package shaders

import "github.com/kiln/kiln/stages/sl"

// Lamp is a point light.
type Lamp struct{ Place, Color sl.Vec4 }

// The resources of Lights and Post.
var (
	Albedos sl.Texture2D //kiln:texture binding=1
	Normals sl.Texture2D //kiln:texture binding=2
	Places  sl.Texture2D //kiln:texture binding=3
	Lamps   [16]Lamp     //kiln:uniform binding=4

	HDR sl.Texture2D //kiln:texture binding=1
)

// GBuffer writes down a surface for Lights.
//
//kiln:fragment
func GBuffer(s Surface) (albedo, normal, place sl.Vec4) {
	return Object.Tint.Mul(Albedo.Sample(s.UV)), s.N.Normalize().Scale(0.5).AddScalar(0.5).Vec4(1), s.P.Vec4(1)
}

// Lights adds up the lamps that reach a pixel's surface.
//
//kiln:fragment
func Lights(f sl.Fragment) sl.Vec4 {
	at := f.Coord.XY().Int()
	place := Places.Fetch(at, 0)
	if place.W == 0 {
		return sl.V4(0.1, 0.12, 0.2, 1)
	}
	p, albedo, n := place.XYZ(), Albedos.Fetch(at, 0).XYZ(), Normals.Fetch(at, 0).XYZ().Scale(2).AddScalar(-1)
	v, sum := Frame.Eye.Sub(p).Normalize(), albedo.Scale(0.1)
	for _, lamp := range Lamps {
		d := lamp.Place.XYZ().Sub(p)
		fade := 1 - d.Dot(d)/36
		if fade <= 0 {
			continue
		}
		l := d.Normalize()
		shine := 0.3 * sl.Pow(max(n.Dot(l.Add(v).Normalize()), 1e-4), 24)
		sum = sum.Add(lamp.Color.XYZ().Scale(fade).Scale(fade).Mul(albedo.Scale(max(n.Dot(l), 0)).AddScalar(shine)))
	}
	return sum.Vec4(1)
}

// Post blurs the lit picture a little, and maps its tones to the screen's.
//
//kiln:fragment
func Post(uv sl.Vec2) sl.Vec4 {
	d := sl.Splat2(1.5).Div(HDR.Size(0).Float())
	e := sl.V2(d.X, -d.Y)
	around := HDR.Sample(uv.Add(d)).Add(HDR.Sample(uv.Sub(d))).Add(HDR.Sample(uv.Add(e))).Add(HDR.Sample(uv.Sub(e)))
	color := HDR.Sample(uv).Scale(0.6).Add(around.Scale(0.1)).XYZ()
	return sl.Splat3(1.001).Sub(color.Scale(-0.5).Exp()).Pow(0.4545).Vec4(1)
}
