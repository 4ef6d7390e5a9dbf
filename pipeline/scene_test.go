package pipeline_test

import (
	"bytes"
	"context"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

var over = []pipeline.Blend{{Color: pipeline.Equation{Src: pipeline.SrcAlpha, Dst: pipeline.OneMinusSrcAlpha}}}

// grid returns a draw of n by n squares that cover 0 to 1.
func grid(n int) pipeline.Draw {
	var corners []sl.Vec2
	var indices []uint32
	for i := range uint32((n + 1) * (n + 1)) {
		x, y, below := int(i)%(n+1), int(i)/(n+1), i+uint32(n+1)
		if corners = append(corners, sl.V2(float32(x)/float32(n), float32(y)/float32(n))); x < n && y < n {
			indices = append(indices, i, i+1, below, below, i+1, below+1)
		}
	}
	return pipeline.Draw{Vertices: []any{corners}, Indices: indices, Count: len(indices)}
}

// ball returns a draw of a mesh, wrapped round a ball, with some of the lit shaders.
func (r rig) ball(mesh pipeline.Draw, s pipeline.State, place sl.Vec4) pipeline.Draw {
	if s.Vertex = lit("Ball"); s.TessEval.SPIRV != nil {
		s.Vertex = lit("Corner")
	}
	s.Layouts, s.Depth.Compare = []pipeline.Layout{pipeline.LayoutOf[sl.Vec2](0)}, pipeline.Less
	mesh.Pipeline, mesh.Push = r.pipeline(s), struct{ Offset, Color sl.Vec4 }{place, sl.V4(1, 0.8, 0.6, 0.7)}
	return mesh
}

// stage returns a pass with a camera, lamps and textures for the lit shaders, and the image that it leaves.
func (r rig) stage(width, height, samples int, draws ...pipeline.Draw) (pipeline.Pass, *pipeline.Image) {
	noise := image.NewNRGBA(image.Rect(0, 0, 24, 20))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	texture := must(r.NewTexture(r.Context(), noise, pipeline.RGBA8SRGB))
	eye := sl.V3(0, 1, 4)
	frame := struct {
		ViewProj sl.Mat4
		Eye      sl.Vec3
		Lamps    [4]sl.Vec3
	}{sl.Perspective(1, 1, 1, 20).Mul(sl.LookAt(eye, sl.Vec3{}, sl.V3(0, 1, 0))), eye, [4]sl.Vec3{{X: 4}, {Y: 5}, {Z: 6}, {X: -3, Z: 3}}}

	target := func(f pipeline.Format, samples int) *pipeline.Image {
		return must(pipeline.NewImage(pipeline.ImageDesc{Format: f, Width: width, Height: height, Samples: samples}, nil))
	}
	out := target(pipeline.RGBA8, 1)
	pass := into(out, draws...)
	if samples > 1 {
		pass.Color[0].Image, pass.Color[0].Resolve, pass.Color[0].Discard = target(pipeline.RGBA8, samples), out, true
	}
	pass.Depth = pipeline.DepthTarget{Image: target(pipeline.D24S8, samples), Clear: new(float32(1)), ClearStencil: new(uint8), Discard: true}
	pass.Bind = []pipeline.Binding{
		{Name: "Frame", Value: frame}, {Name: "Albedo", Value: texture}, {Name: "Bumps", Value: texture},
		{Name: "Finish", Value: pipeline.Texture{Image: texture, Sampler: pipeline.Sampler{Anisotropy: 4, U: pipeline.MirroredRepeat}}},
	}
	return pass, out
}

// everything returns a pass that uses each stage, each kind of primitive and each of the rasterizer's paths.
func (r rig) everything(samples int) (pipeline.Pass, *pipeline.Image) {
	return r.stage(200, 150, samples,
		r.ball(grid(70), pipeline.State{Fragment: lit("Material"), Cull: pipeline.CullBack}, sl.V4(0, 0, 0, 1)),
		r.ball(grid(50), pipeline.State{Fragment: lit("Plain")}, sl.V4(0.2, 1.2, 0, 0.5)),
		r.ball(grid(6), pipeline.State{Fragment: lit("Plain"), TessControl: lit("Divide"), TessEval: lit("Round")}, sl.V4(1.2, 0.5, 0, 0.7)),
		r.ball(grid(12), pipeline.State{Fragment: lit("Cutout")}, sl.V4(-0.8, 0.2, 2.6, 0.7)),
		r.ball(grid(8), pipeline.State{Fragment: lit("Plain"), Polygon: pipeline.PolygonLine, LineWidth: 2}, sl.V4(-1.3, 1.3, 0, 0.5)),
		r.ball(grid(9), pipeline.State{Fragment: lit("Plain"), Topology: pipeline.PointList}, sl.V4(1.3, 1.6, 0, 0.4)),
		r.ball(grid(30), pipeline.State{Fragment: lit("Plain"), Geometry: lit("Shells"), Blend: over}, sl.V4(0.6, -0.8, 0.7, 0.6)),
	)
}

func TestSameBytesOnEveryBackendAndThreadCount(t *testing.T) {
	for _, samples := range []int{1, 4} {
		var first []byte
		for _, backend := range pipeline.Backends() {
			for _, threads := range []int{1, 2, 7} {
				r := newRig(t, pipeline.Options{Backend: backend, Threads: threads})
				pass, out := r.everything(samples)
				if r.run(pass); first == nil {
					first = out.Bytes()
				} else if !bytes.Equal(out.Bytes(), first) {
					t.Errorf("with %d samples, %s on %d threads differs from %s on one", samples, backend, threads, pipeline.Backends()[0])
				}
			}
		}
		if empty := bytes.Count(first, []byte{0}); empty > len(first)*3/4 {
			t.Errorf("%d of the picture's %d bytes are zero", empty, len(first))
		}
	}
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	r := newRig(t, pipeline.Options{Threads: 1})
	pass, out := r.everything(4)
	pass.Draws[0].Query = new(pipeline.Query)
	scan := pipeline.Dispatch{
		Pipeline: r.pipeline(pipeline.State{Compute: basic("Scan")}), X: 3, Bind: []pipeline.Binding{{Name: "Words", Value: make([]uint32, 300)}},
	}
	mipped := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA8, Width: 200, Height: 150, Levels: 3}, nil))
	c := r.record(pass, scan, pipeline.Copy{From: out, To: mipped}, pipeline.MakeMips{Image: mipped})
	ctx := context.Background()
	if n := testing.AllocsPerRun(3, func() { r.check(c.Run(ctx)) }); n != 0 {
		t.Errorf("a frame made %v allocations", n)
	}
}

func TestPipelinesShareCompiledCode(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	out, texels := floatImage(4, 4, 1)
	r.check(r.record(into(out, r.screen("Tinted", texel{1, 2, 3, 4}))).Warm(t.Context()))
	expect(t, texels, func(int) texel { return texel{} })
	warm := r.Stats()
	r.run(into(out, r.screen("Tinted", texel{5, 6, 7, 8})))
	expect(t, texels, func(int) texel { return texel{5, 6, 7, 8} })
	if now := r.Stats(); now != warm || warm.Shaders != 2 || warm.Routines == 0 {
		t.Errorf("compiled %+v by warming, and %+v after an equal pipeline had run", warm, now)
	}
}
