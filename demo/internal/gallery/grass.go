package gallery

import (
	"context"
	"image"
	"math/rand/v2"

	"github.com/kiln/kiln/demo/internal/gallery/shaders"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

type grass struct {
	stage
	draws []pipeline.Draw
}

func openGrass(ctx context.Context, device *pipeline.Device) (Exhibit, error) {
	g := &grass{stage: stage{device: device, target: sl.V3(0, 1.05, 0), distance: 4, yaw: 20, pitch: 5}}
	rng := rand.New(rand.NewPCG(1, 2))
	between := func(low, high float32) float32 { return sl.Mix(low, high, float32(rng.Float32())) }
	seeds := make([]shaders.Seed, 150_000)
	for i := range seeds {
		angle, out := 2*sl.Pi*rng.Float32(), rng.Float32()
		at := sl.V2(sl.Cos(angle), sl.Sin(angle)).Scale(shaders.MeadowRadius * sl.Mix(sl.Sqrt(out), out*out*out, 0.7))
		lush := clouds(at.Scale(0.6), 3)
		seeds[i] = shaders.Seed{
			At: at, Height: sl.Mix(0.2, 0.85, lush) * between(0.5, 1.1), Turn: 2 * sl.Pi * rng.Float32(),
			Color: sl.V3(0.34, 0.36, 0.06).Mix(sl.V3(0.05, 0.2, 0.02), sl.Saturate(sl.Mix(-0.7, 1.3, lush)+between(0, 0.8))),
		}
		if bed := noise(at.Scale(0.5).AddScalar(9)); rng.Float32() < 0.06*bed*bed {
			seeds[i].Height = sl.Mix(0.3, 0.9, lush) + between(0, 0.15)
			seeds[i].Petals = []sl.Vec3{{X: 1, Y: 0.03, Z: 0.012}, {X: 1, Y: 0.07, Z: 0.01}, {X: 1, Y: 0.02, Z: 0.02}, {X: 1, Y: 1, Z: 0.9}}[rng.IntN(4)]
		}
	}
	g.draws = []pipeline.Draw{g.backdrop(ctx, "Meadow"), {
		Pipeline: g.pipeline(pipeline.State{
			Vertex: g.shader("Sow"), Geometry: g.shader("Grow"), Fragment: g.shader("Blade"),
			Layouts: []pipeline.Layout{pipeline.LayoutOf[shaders.Seed](0)}, Topology: pipeline.PointList, Depth: nearer,
		}),
		Vertices: []any{seeds}, Count: len(seeds),
	}}
	return g, g.err
}

func (g *grass) Draw(ctx context.Context, frame *image.RGBA, v View) error {
	return g.draw(ctx, frame, v, g.draws...)
}
