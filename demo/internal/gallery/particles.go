package gallery

import (
	"context"
	"errors"
	"image"
	"math/rand/v2"

	"github.com/kiln/kiln/demo/internal/gallery/shaders"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

// settleSteps takes particles from anywhere to the attractor. No frame takes more.
const settleSteps = 450

type particles struct {
	stage
	places             []sl.Vec3
	steps              int // that they have taken, beyond settleSteps
	flow, glow, expose *pipeline.Pipeline
}

func openParticles(_ context.Context, device *pipeline.Device) (Exhibit, error) {
	p := &particles{
		stage:  stage{device: device, distance: 13.6, yaw: 45, pitch: 35},
		places: make([]sl.Vec3, 2048*shaders.FlowGroup), steps: -settleSteps,
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range p.places {
		p.places[i] = sl.V3(rng.Float32(), rng.Float32(), rng.Float32()).Scale(8).AddScalar(-4)
	}
	add := pipeline.Equation{Dst: pipeline.One}
	p.flow = p.pipeline(pipeline.State{Compute: p.shader("Flow")})
	p.glow = p.pipeline(pipeline.State{
		Vertex: p.shader("Ignite"), Fragment: p.shader("Glow"), Topology: pipeline.PointList, Blend: []pipeline.Blend{{Color: add, Alpha: add}},
	})
	p.expose = p.pipeline(pipeline.State{Vertex: p.shader("Fullscreen"), Fragment: p.shader("Expose")})
	return p, p.err
}

func (p *particles) Draw(ctx context.Context, frame *image.RGBA, v View) error {
	size := frame.Rect.Size()
	color, err1 := pipeline.ImageOf(frame, pipeline.RGBA8SRGB)
	light, err2 := p.scratch(size, pipeline.ImageDesc{Format: pipeline.RGBA16F, Levels: pipeline.AllLevels})
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	due := int(v.Time * shaders.StepsPerSecond)
	steps := max(0, min(due-p.steps, settleSteps))
	p.steps = due
	bind := []pipeline.Binding{{Name: "Particles", Value: p.places}, {Name: "Frame", Value: p.frame(size, v)}}
	return p.device.Run(ctx,
		pipeline.Dispatch{Pipeline: p.flow, X: len(p.places) / shaders.FlowGroup, Push: []int32{int32(steps)}, Bind: bind},
		pipeline.Pass{
			Color: []pipeline.Target{{Image: light, Clear: &pipeline.Color{0.001, 0.001, 0.003}}},
			Draws: []pipeline.Draw{{Pipeline: p.glow, Count: len(p.places), Bind: bind}},
		},
		pipeline.MakeMips{Image: light},
		pipeline.Pass{
			Color: []pipeline.Target{{Image: color, Clear: &pipeline.Color{}}},
			Draws: []pipeline.Draw{{Pipeline: p.expose, Count: 3, Bind: []pipeline.Binding{{Name: "Light", Value: pipeline.Texture{
				Image: light, Sampler: pipeline.Sampler{Mip: pipeline.Nearest, U: pipeline.ClampToEdge, V: pipeline.ClampToEdge},
			}}}}},
		})
}
