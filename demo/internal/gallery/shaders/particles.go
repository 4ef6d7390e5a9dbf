package shaders

import "github.com/kiln/kiln/stages/sl"

// Particles holds the particles' places.
//
//kiln:buffer
var Particles []sl.Vec3

// Steps is how far Flow moves them.
//
//kiln:push
var Steps int32

// StepsPerSecond sets the particles' speed, and FlowGroup is the size of Flow's workgroups.
const (
	StepsPerSecond = 60
	FlowGroup      = 256
)

// velocity is Thomas's cyclically symmetric attractor. Each particle has its own drag, and so its own attractor.
func velocity(p sl.Vec3, particle int) sl.Vec3 {
	return sl.V3(p.Y, p.Z, p.X).Sin().Sub(p.Scale(0.165 + 0.045*float32(particle)/float32(len(Particles))))
}

// Flow moves each particle along the attractor.
//
//kiln:compute workgroup=256
func Flow(c sl.Compute) {
	p := Particles[c.Global.X]
	for range Steps {
		p = p.Add(velocity(p, int(c.Global.X)).Scale(0.04))
	}
	Particles[c.Global.X] = p
}

// A Spark is a particle in the picture.
type Spark struct {
	Position sl.Vec4 `kiln:"position"`
	Size     float32 `kiln:"pointsize"`
	Light    sl.Vec3 `kiln:"flat"`
}

// Ignite places a particle and colours it by its speed.
//
//kiln:vertex
func Ignite(v sl.Vertex) Spark {
	p := Particles[v.Index]
	hot := sl.SmoothStep(0.3, 1.3, velocity(p, v.Index).Length())
	color := sl.V3(0.05, 0.4, 1).Mix(sl.V3(0.7, 0.1, 0.6), sl.Saturate(2*hot)).Mix(sl.V3(1.3, 0.5, 0.06), sl.Saturate(2*hot-1))
	// The picture is as bright at any size.
	size := max(sl.Floor(Frame.Detail/900), 1)
	return Spark{Frame.ViewProj.Project(p), size, color.Scale(1.5e-7 * Frame.Detail * Frame.Detail / (size * size))}
}

// Glow adds a spark's light.
//
//kiln:fragment
func Glow(s Spark) sl.Vec4 { return s.Light.Vec4(0) }

// Light is the sum of the sparks' light.
var Light sl.Texture2D

// Expose adds a glow from the smaller levels, and maps the sum to what a screen can show.
//
//kiln:fragment
func Expose(uv sl.Vec2) sl.Vec4 {
	light := Light.SampleLod(uv, 0).Scale(0.5).Add(Light.SampleLod(uv, 1).Scale(0.4))
	light = light.Add(Light.SampleLod(uv, 3).Add(Light.SampleLod(uv, 5)).Scale(0.1))
	return sl.Splat3(1).Sub(light.XYZ().Neg().Exp()).Vec4(1)
}
