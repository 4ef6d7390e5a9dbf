package shaders

import "github.com/kiln/kiln/stages/sl"

// MeadowRadius is how far blades grow from the origin. Beyond them the meadow is painted.
const MeadowRadius = 22

const meadowSight = 260

// A Seed is one blade of grass, or a flower if its Petals have a colour.
type Seed struct {
	At            sl.Vec2
	Height, Turn  float32
	Color, Petals sl.Vec3
}

// Sow passes a seed on.
//
//kiln:vertex
func Sow(s Seed) Seed { return s }

// A Leaf is a point on a blade, already lit.
type Leaf struct {
	Position sl.Vec4 `kiln:"position"`
	Color    sl.Vec4
}

// Grow makes a blade of five triangles that bends in the wind, and a flower's cup on its tip.
//
//kiln:geometry output=trianglestrip vertices=18
func Grow(in [1]Seed, out *sl.Stream[Leaf]) {
	const steps, petals = 3, 5
	s := in[0]
	gust := sl.Sin(0.9*s.At.X+0.5*s.At.Y-1.7*Frame.Time) + 0.4*sl.Sin(2.3*s.At.Y-3.1*Frame.Time)
	facing, flower := sl.V3(sl.Cos(s.Turn), 0, sl.Sin(s.Turn)), s.Petals.X > 0
	side, lean := sl.V3(facing.Z, 0, -facing.X), facing.Scale(0.4).Add(sl.V3(0.2+0.2*gust, 0, 0.1*gust))
	width := sl.Select[float32](flower, 0.005, 0.013+0.0012*s.At.Length())
	var p sl.Vec3
	for i := range steps + 1 {
		up := float32(i) / steps
		p = sl.V3(s.At.X, 0, s.At.Y).Add(sl.V3(0, up, 0).Add(lean.Scale(up * up)).Scale(s.Height))
		// A blade is thin enough to glow from either side, and its foot is in its neighbours' shade.
		normal := facing.Scale(sl.Sign(facing.Dot(Sun))).Add(sl.V3(0, 0.3+up, 0)).Normalize()
		color := hazy(outdoors(s.Color, normal, up).Scale(0.04+0.96*up*up), p, meadowSight)
		half := side.Scale(width * (1 - up*up*up))
		out.Emit(Leaf{Frame.ViewProj.Project(p.Sub(half)), color})
		if i < steps {
			out.Emit(Leaf{Frame.ViewProj.Project(p.Add(half)), color})
		}
	}
	if flower {
		out.EndPrimitive()
		for i := range petals + 1 {
			angle := s.Turn + 2*sl.Pi*float32(i)/petals
			outwards := sl.V3(sl.Cos(angle), 0, sl.Sin(angle))
			rim := p.Add(outwards.Scale(0.034)).Add(sl.V3(0, 0.034+0.016*outwards.Dot(facing), 0))
			out.Emit(Leaf{Frame.ViewProj.Project(rim), hazy(s.Petals.Scale(0.8+0.2*outwards.Dot(Sun)), p, meadowSight)})
			if i < petals {
				out.Emit(Leaf{Frame.ViewProj.Project(p), hazy(s.Petals.Scale(0.25), p, meadowSight)})
			}
		}
	}
}

// Blade shows the light that Grow worked out.
//
//kiln:fragment
func Blade(l Leaf) sl.Vec4 { return l.Color }

// Meadow shades the background: the soil, far fields, hills and the sky.
//
//kiln:fragment
func Meadow(uv sl.Vec2) sl.Vec4 {
	ray, p := look(uv)
	field := sl.V3(0.07, 0.15, 0.015).Mix(sl.V3(0.3, 0.3, 0.04), sl.SmoothStep(0.3, 0.7, Noise.Sample(p.XZ().Scale(0.012)).X))
	if ray.Y < 0 {
		return hazy(sl.V3(0.004, 0.009, 0.002).Mix(field, sl.SmoothStep(0.4, 0.9, p.XZ().Length()/MeadowRadius)), p, meadowSight)
	}
	color := sky(ray)
	for i := range 2 {
		nearer := float32(i)
		ridge := (0.2 - 0.1*nearer) * (Noise.SampleLod(ray.XZ().Scale(0.3).AddScalar(0.4*nearer), 1).X - 0.3)
		hill := sl.V3(0.26, 0.38, 0.55).Mix(sl.V3(0.12, 0.22, 0.2), nearer).Mix(haze, 0.6*sl.Saturate(1-ray.Y/ridge))
		color = color.Mix(hill, sl.Saturate((ridge-ray.Y)*Frame.Detail))
	}
	return color.Vec4(1)
}
