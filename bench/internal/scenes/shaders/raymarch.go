package shaders

import "github.com/kiln/kiln/stages/sl"

// blend is a minimum that is rounded over a width k.
func blend(a, b, k float32) float32 {
	h := sl.Saturate(0.5 + 0.5*(b-a)/k)
	return sl.Mix(b, a, h) - k*h*(1-h)
}

// field returns the distance to a floor with a grid of balls in rings.
func field(p sl.Vec3) float32 {
	q := sl.V3(sl.Mod(p.X+1.5, 3)-1.5, p.Y-0.6, sl.Mod(p.Z+1.5, 3)-1.5)
	ring := sl.V2(q.XZ().Length()-0.8, q.Y).Length() - 0.2
	ball := q.Distance(sl.V3(0, 0.4+0.2*sl.Sin(Frame.Time), 0)) - 0.5
	return min(p.Y, blend(ring, ball, 0.3))
}

// normalAt finds the field's slope from the corners of a small tetrahedron.
func normalAt(p sl.Vec3) sl.Vec3 {
	const e = 0.003
	return probe(p, sl.V3(e, -e, -e)).Add(probe(p, sl.V3(-e, -e, e))).Add(probe(p, sl.V3(-e, e, -e))).Add(probe(p, sl.Splat3(e))).Normalize()
}

func probe(p, offset sl.Vec3) sl.Vec3 { return offset.Scale(field(p.Add(offset))) }

// softShadow returns the share of the light from l that reaches p.
func softShadow(p, l sl.Vec3) float32 {
	light := float32(1)
	for t := float32(0.05); t < 4; {
		d := field(p.Add(l.Scale(t)))
		if light = min(light, 8*d/t); light < 0.01 {
			return 0
		}
		t += max(d, 0.1)
	}
	return light
}

// Raymarch follows a ray through the field.
//
//kiln:fragment
func Raymarch(uv sl.Vec2) sl.Vec4 {
	const far = 25
	ray := uv.AddScalar(-0.5).Mul(sl.V2(1.78, -1)).Sub(sl.V2(0, 0.25)).Vec3(-1).Normalize()
	var t float32
	for i := 0; i < 64 && t < far; i++ {
		d := field(Frame.Eye.Add(ray.Scale(t)))
		if d < 0.001*t {
			break
		}
		t += d
	}
	color := sl.V3(0.5, 0.65, 0.9).AddScalar(-0.4 * ray.Y)
	if t < far {
		p, l := Frame.Eye.Add(ray.Scale(t)), sl.V3(0.6, 0.7, 0.4).Normalize()
		albedo := sl.V3(0, 2, 4).AddScalar(0.7*p.X + p.Y).Cos().Scale(0.35).AddScalar(0.55)
		color = color.Mix(albedo.Scale(0.15+max(normalAt(p).Dot(l), 0)*softShadow(p, l)), sl.Exp(-0.008*t*t))
	}
	return color.Pow(0.4545).Vec4(1)
}
