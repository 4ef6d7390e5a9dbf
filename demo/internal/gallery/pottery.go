package gallery

import (
	"context"
	"image"
	"image/color"
	"sync"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene"
	"github.com/kiln/kiln/stages/sl"
)

// A pot is a profile to turn, as pairs of radius and height from the foot up the outside and down the inside, and its glaze.
type pot struct {
	at      [3]float64
	profile []float32
	glaze   func(at sl.Vec3, along float32) finish // along the profile, from 0 to 1
}

// A finish is a surface at one place.
type finish struct {
	color        sl.Vec3 // sRGB
	rough, metal float32
}

func (f finish) mix(g finish, t float32) finish {
	return finish{f.color.Mix(g.color, t), sl.Mix(f.rough, g.rough, t), sl.Mix(f.metal, g.metal, t)}
}

var (
	gold      = finish{sl.V3(1, 0.83, 0.5), 0.25, 1}
	porcelain = finish{sl.V3(0.94, 0.93, 0.9), 0.15, 0}
)

// grain is noise over a pot, with no seam.
func grain(at sl.Vec3, scale float32) float32 {
	at = at.Scale(scale)
	return sl.Mix(clouds(sl.V2(at.X+float32(0.4*at.Z), at.Y), 3), clouds(sl.V2(at.Z, at.Y+float32(0.4*at.X)).AddScalar(40), 3), 0.5)
}

func clay(at sl.Vec3) finish {
	return finish{sl.V3(0.68, 0.42, 0.28).Scale(sl.Mix(0.75, 1.25, grain(at, 40))), 0.85, 0}
}

// band is 1 within half of centre, and 0 beyond.
func band(x, centre, half float32) float32 {
	return 1 - sl.SmoothStep(half, half+0.004, sl.Abs(x-centre))
}

// crack is 1 on wandering lines of even width: those where a grain is a half.
func crack(at sl.Vec3) float32 {
	const scale, width, step = 1.9, 0.003, 0.01
	here := grain(at, scale)
	if sl.Abs(here-0.5) > 0.02*scale {
		return 0
	}
	slope := sl.V2(grain(at.Add(sl.V3(at.Z, 0, -at.X).Normalize().Scale(step)), scale), grain(at.Add(sl.V3(0, step, 0)), scale)).AddScalar(-here).Length() / step
	return 1 - sl.SmoothStep(width, width+0.008, sl.Abs(here-0.5)/(slope+0.1))
}

var pots = []pot{
	{[3]float64{-0.1, 0, -0.5}, []float32{0, 0, 0.33, 0, 0.34, 0, 0.34, 0.1, 0.58, 0.6, 0.74, 1.2, 0.5, 1.65, 0.15, 1.8, 0.15, 2.05, 0.34, 2.24, 0.24, 2.24, 0.1, 2, 0, 1.8},
		func(at sl.Vec3, _ float32) finish { // cobalt that has run down over bare clay
			run := sl.Mix(0.22, 0.52, noise(at.XZ().Normalize().Scale(2.5)))
			glaze := finish{sl.V3(0.04, 0.13, 0.42).Mix(sl.V3(0.25, 0.62, 0.75), sl.SmoothStep(0.9, 2, at.Y+sl.Mix(-0.8, 0.8, grain(at.Mul(sl.V3(1, 0.15, 1)), 14)))), 0.12, 0}
			return clay(at).mix(glaze, sl.SmoothStep(run, run+0.015, at.Y))
		}},
	{[3]float64{1.3, 0, 0.1}, []float32{0, 0, 0.3, 0, 0.3, 0, 0.3, 0.08, 0.64, 0.3, 0.7, 0.75, 0.42, 1.06, 0.25, 1.1, 0.34, 1.22, 0.26, 1.22, 0.22, 1.05, 0, 0.7},
		func(at sl.Vec3, _ float32) finish { // porcelain, mended with gold
			return porcelain.mix(gold, max(crack(at), band(at.Y, 1.2, 0.03)))
		}},
	{[3]float64{-1.4, 0, 0.15}, []float32{0, 0, 0.28, 0, 0.3, 0, 0.5, 0.18, 0.5, 0.55, 0.25, 0.8, 0.09, 1, 0.075, 1.4, 0.15, 1.53, 0.09, 1.53, 0, 1.3},
		func(at sl.Vec3, _ float32) finish { // copper red, with rings
			red := finish{sl.V3(0.42, 0.03, 0.03).Mix(sl.V3(0.85, 0.27, 0.08), sl.SmoothStep(0.4, 0.75, grain(at, 5))), 0.2, 0}
			return red.mix(gold, max(band(at.Y, 0.36, 0.012), band(at.Y, 0.44, 0.012), band(at.Y, 1.5, 0.06)))
		}},
	{[3]float64{-0.2, 0, 1}, []float32{0, 0, 0.22, 0, 0.22, 0, 0.19, 0.08, 0.46, 0.15, 0.59, 0.44, 0.57, 0.46, 0.54, 0.42, 0.42, 0.2, 0.18, 0.12, 0, 0.1},
		func(at sl.Vec3, along float32) finish { // mottled celadon, gilt inside
			green := finish{sl.V3(0.3, 0.53, 0.46).Mix(sl.V3(0.6, 0.76, 0.66), grain(at, 12)), 0.18, 0}
			return clay(at).mix(green, sl.SmoothStep(0.08, 0.09, at.Y)).mix(gold, sl.SmoothStep(0.53, 0.535, along))
		}},
}

// turned returns the point at an angle, from 0 to 1, and a way along the profile, which is a cubic B-spline.
func (p pot) turned(round, along float32) sl.Vec3 {
	last := len(p.profile)/2 - 1
	knot := func(i int) sl.Vec2 { i = max(0, min(i, last)); return sl.V2(p.profile[2*i], p.profile[2*i+1]) }
	// The curve starts and ends a span beyond its knots, where it meets the first and the last.
	span := float32(along * float32(last+2))
	i, t := int(span)-1, sl.Fract(span)
	a, b, c := knot(i-1).Mix(knot(i), (t+2)/3), knot(i).Mix(knot(i+1), (t+1)/3), knot(i+1).Mix(knot(i+2), t/3)
	at := a.Mix(b, float32((t+1)/2)).Mix(b.Mix(c, float32(t/2)), t)
	return sl.V3(at.X*sl.Sin(2*sl.Pi*round), at.Y, at.X*sl.Cos(2*sl.Pi*round))
}

func (p pot) mesh() *scene.Mesh {
	const sides, rings, step = 96, 150, 2e-3
	m := &scene.Mesh{Material: p.material()}
	for ring := range rings + 1 {
		for side := range sides + 1 {
			u, v := float32(side)/sides, float32(ring)/rings
			near := sl.Clamp(v, 0.05, 0.95)
			normal := p.turned(u+step, near).Sub(p.turned(u-step, near)).Cross(p.turned(u, near+step).Sub(p.turned(u, near-step)))
			m.Positions, m.Normals, m.UVs = append(m.Positions, p.turned(u, v)), append(m.Normals, normal.Normalize()), append(m.UVs, sl.V2(u, v))
			if i := uint32(len(m.Positions) - 1); ring < rings && side < sides {
				m.Indices = append(m.Indices, i, i+1, i+sides+1, i+sides+1, i+1, i+sides+2)
			}
		}
	}
	return m
}

func (p pot) material() *scene.Material {
	const size = 640
	colors, surface := image.NewNRGBA(image.Rect(0, 0, size, size)), image.NewNRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			along := (float32(y) + 0.5) / size
			f := p.glaze(p.turned((float32(x)+0.5)/size, along), along)
			colors.SetNRGBA(x, y, color.NRGBA{level(f.color.X), level(f.color.Y), level(f.color.Z), 255})
			surface.SetNRGBA(x, y, color.NRGBA{0, level(f.rough), level(f.metal), 255})
		}
	}
	return &scene.Material{
		Metallic: 1, Roughness: 1,
		ColorMap: &scene.Texture{Image: colors, WrapV: scene.Clamp}, MetallicRoughnessMap: &scene.Texture{Image: surface, WrapV: scene.Clamp},
	}
}

func openPottery(_ context.Context, device *pipeline.Device) (Exhibit, error) {
	s := scene.Scene{Nodes: make([]*scene.Node, len(pots))}
	var group sync.WaitGroup
	for i, p := range pots {
		group.Go(func() { s.Nodes[i] = &scene.Node{Translation: p.at, Meshes: []*scene.Mesh{p.mesh()}} })
	}
	group.Wait()
	m, err := newModel(device, &s)
	if err != nil {
		return nil, err
	}
	m.orbit.Yaw, m.orbit.Pitch, m.orbit.Zoom = 8, 15, 1.48
	m.orbit.Pan[1], m.background = -0.035, color.RGBA{226, 219, 208, 255}
	return m, nil
}
