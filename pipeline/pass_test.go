package pipeline_test

import (
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
	"github.com/kiln/kiln/stages/spirv"
)

func TestViewportsScissorsAndLayers(t *testing.T) {
	const width, height = 100, 70
	var viewports []pipeline.Viewport
	var scissors []image.Rectangle
	for i := range 16 {
		x, y := i%4*25, i/4*17
		viewports = append(viewports, pipeline.Viewport{X: float32(x), Y: float32(y), Width: 25, Height: 17, Depths: &[2]float32{0, float32(i) / 16}})
		scissors = append(scissors, image.Rect(x+i, y-3, x+40, y+16))
	}
	onEachBackend(t, func(r rig) {
		out, texels := floatImage(width, height, 2)
		p := r.pipeline(pipeline.State{Vertex: basic("Route"), Fragment: basic("Numbered")})
		r.run(into(out, pipeline.Draw{Pipeline: p, Count: 3, Instances: 16, Viewports: viewports, Scissors: scissors}))
		expect(r, texels, func(n int) texel {
			at, layer := image.Pt(n%width, n/width%height), n/width/height
			if i := at.Y/17*4 + at.X/25; i < 16 && i%2 == layer && at.In(scissors[i]) {
				return texel{float32(i + 1), float32(layer), float32(i) / 32, 1}
			}
			return texel{}
		})
	})
}

func TestQueries(t *testing.T) {
	onEachBackend(t, func(r rig) {
		depth := pipeline.Depth{Compare: pipeline.Less}
		draw := func(fragment pipeline.Shader, q *pipeline.Query) pipeline.Draw {
			p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Fragment: fragment, Depth: depth})
			return pipeline.Draw{Pipeline: p, Count: 3, Push: texel{}, Query: q}
		}
		var half, rest, hidden pipeline.Query
		pass := into(blank(pipeline.RGBA8, 90),
			draw(basic("Checkered"), &half), draw(pipeline.Shader{}, &rest), draw(basic("Tinted"), &hidden), draw(basic("Tinted"), &hidden))
		pass.Depth = pipeline.DepthTarget{Image: blank(pipeline.D32F, 90), Clear: new(float32(1))}
		c := r.record(pass)
		for range 2 {
			r.check(c.Run(r.Context()))
			if half.Samples != 90*45 || rest.Samples != 90*45 || half.FragmentInvocations != 90*90 || rest.FragmentInvocations != 0 {
				r.Errorf("every other column counted %+v, and the rest %+v", half, rest)
			}
			if want := (pipeline.Query{InputVertices: 6, InputPrimitives: 2, RasterPrimitives: 2, VertexInvocations: 6}); hidden != want {
				r.Errorf("two hidden draws counted %+v, want %+v", hidden, want)
			}
		}
	})
}

func TestPassWithoutTargets(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	d := r.screen("Checkered", nil)
	d.Query = new(pipeline.Query)
	if r.run(pipeline.Pass{Size: image.Pt(70, 9), Draws: []pipeline.Draw{d}}); d.Query.Samples != 35*9 {
		t.Errorf("counted %d samples, want %d", d.Query.Samples, 35*9)
	}
}

func TestTessellationHasNoCracks(t *testing.T) {
	adding := []pipeline.Blend{{Color: pipeline.Equation{Dst: pipeline.One}}}
	r := newRig(t, pipeline.Options{})
	for _, evaluation := range []string{"BendEqual", "BendOdd", "BendEven"} {
		p := r.pipeline(pipeline.State{
			Vertex: basic("Grid"), TessControl: basic("Edges"), TessEval: basic(evaluation), Fragment: basic("Signed"),
			PatchPoints: 4, Blend: adding,
		})
		for _, most := range []float32{1.5, 7, 70} {
			out, texels := floatImage(400, 300, 1)
			r.run(into(out, pipeline.Draw{Pipeline: p, Count: 4 * 64, Push: texel{most}}))
			if i := slices.IndexFunc(texels, func(c texel) bool { return c[0] != 1 }); i >= 0 {
				t.Errorf("%s with levels to %v: pixel (%d, %d) is covered %v times", evaluation, most, i%400, i/400, texels[i][0])
			}
		}
	}
}

func TestStructsAreCopiedAndSlicesBorrowed(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	scene := struct {
		Counts [2]int
		Turn   [9]float64
		Shift  sl.Vec3
		Gain   float32
	}{[2]int{5, -6}, [9]float64{0, 1, 0, 0, 0, 1, 1, 0, 0}, sl.V3(1, 2, 3), 10}
	raw := []float32{2, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0}
	out, texels := floatImage(3, 1, 1)
	draws := []pipeline.Draw{r.screen("Uniform", nil), r.screen("Uniform", nil, pipeline.Binding{Binding: 1, Value: raw}), r.screen("Uniform", nil)}
	for i := range draws {
		draws[i].Scissors = []image.Rectangle{image.Rect(i, 0, i+1, 1)}
	}
	pass := into(out, draws...)
	pass.Bind = []pipeline.Binding{{Name: "Scene", Value: &scene}, {Name: "Unused", Value: "anything"}}
	c := r.record(pass)
	scene.Gain, raw[0] = 0, 3
	r.check(c.Run(t.Context()))
	expect(t, texels, func(i int) texel { return [...]texel{{30, 10, 20, -6}, {3, 3, 3, 0}}[i%2] })
}

func TestClearsAndConstants(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	for _, answer := range []uint32{5, 1 << 31} {
		words := make([]uint32, 2)
		out := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.R32Uint, Width: 2}, words))
		p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Fragment: basic("Whole"), Constants: map[uint32]uint32{7: answer}})
		pass := into(out, pipeline.Draw{Pipeline: p, Count: 3, Scissors: []image.Rectangle{image.Rect(0, 0, 1, 1)}})
		pass.Color[0].Clear[0] = 1<<32 - 2
		r.run(pass)
		expect(t, words, func(i int) uint32 { return [...]uint32{answer, 1<<32 - 2}[i] })
	}
}

func TestEachInvocationOfADispatchRunsOnce(t *testing.T) {
	onEachBackend(t, func(r rig) {
		p := r.pipeline(pipeline.State{Compute: basic("Place")})
		for _, n := range [][3]int{{1, 1, 1}, {300, 1, 1}, {1, 90, 2}, {11, 7, 13}, {0, 1, 1}} {
			width, height, total := 3*n[0], 2*n[1], 6*n[0]*n[1]*n[2]
			words := make([]uint32, 1+total)
			var q pipeline.Query
			r.run(pipeline.Dispatch{Pipeline: p, X: n[0], Y: n[1], Z: n[2], Bind: []pipeline.Binding{{Name: "Words", Value: words}}, Query: &q})
			expect(r, words[1:], func(i int) uint32 { return uint32(i%width | i/width%height<<10 | i/width/height<<20) })
			if words[0] != uint32(total) || q.ComputeInvocations != uint64(total) {
				r.Errorf("%v workgroups ran %d invocations and counted %d, want %d", n, words[0], q.ComputeInvocations, total)
			}
		}
	})
}

func TestBarriersAndSharedMemory(t *testing.T) {
	onEachBackend(t, func(r rig) {
		random, words := rand.New(rand.NewPCG(1, 1)), make([]uint32, 5000)
		want := slices.Clone(words)
		for i := range words {
			words[i] = random.Uint32()
			if want[i] = words[i]; i%100 > 0 {
				want[i] += want[i-1]
			}
		}
		r.run(pipeline.Dispatch{Pipeline: r.pipeline(pipeline.State{Compute: basic("Scan")}), X: 50, Bind: []pipeline.Binding{{Name: "Words", Value: words}}})
		expect(r, words, func(i int) uint32 { return want[i] })
	})
}

func TestExplainListsEveryStage(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	for i, stage := range []spirv.Stage{spirv.Vertex, spirv.TessControl, spirv.TessEval, spirv.Geometry, spirv.Fragment, spirv.Compute} {
		listings, err := r.Explain(stage, wild(wildStages[i]))
		r.check(err)
		if l := listings[0]; !strings.Contains(l.IR, l.Name) || !strings.Contains(l.Optimized, "atomic") || l.Assembly == "" {
			t.Errorf("the listing of the %v shader is incomplete", stage)
		}
	}
}
