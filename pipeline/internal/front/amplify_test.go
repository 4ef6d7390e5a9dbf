package front_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/pipeline/internal/peakmem"
	"github.com/kiln/kiln/raster/tess"
	"github.com/kiln/kiln/stages/sl"
)

func patchState(evaluation string) pipeline.State {
	return pipeline.State{
		Vertex: shader("Named"), TessControl: shader("Control"), TessEval: shader(evaluation), Fragment: shader("Show"),
		PatchPoints: 2, Blend: additive,
	}
}

func patchDraw(p *pipeline.Pipeline, levels []tess.Levels) pipeline.Draw {
	return pipeline.Draw{Pipeline: p, Count: 2 * len(levels), Bind: []pipeline.Binding{{Name: "Levels", Value: levels}}}
}

// Small, large and discarded patches are mixed. Each that is kept covers its cell exactly once.
func TestPatchesCoverTheirCells(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	odd := []float32{0, -1, float32(math.NaN()), float32(math.Inf(1)), 1e30}
	levels := make([]tess.Levels, 251)
	for i := range levels {
		most := []float32{1, 3, 4, 12}[random.IntN(4)]
		for k := range levels[i] {
			if levels[i][k] = 0.1 + most*random.Float32(); random.IntN(50) == 0 {
				levels[i][k] = odd[random.IntN(len(odd))]
			}
		}
	}
	onEachBackend(t, func(r rig) {
		for evaluation, spacing := range map[string]tess.Spacing{"Equal": tess.Equal, "Odd": tess.FractionalOdd} {
			want, triangles := make([][4]float32, side*side), 0
			for n := range levels {
				if key := (tess.Mode{Domain: tess.Quads, Spacing: spacing}).Round(&levels[n], new(tess.Fractions)); key != 0 {
					var p tess.Pattern
					p.Build(key)
					triangles += 2 * len(p.Indices) / 3
					for i := range 256 {
						want[(n/16*16+i/16)*side+n%16*16+i%16] = [4]float32{2, float32(4*n + 2), float32(2 * n)}
					}
				}
			}
			var q pipeline.Query
			d := patchDraw(r.pipeline(patchState(evaluation)), levels)
			d.Instances, d.Query = 2, &q
			r.expect(evaluation, r.draw(d), want)
			if q.Patches != uint64(2*len(levels)) || q.RasterPrimitives != uint64(triangles) {
				r.Errorf("%s: counted %+v, want %d patches and %d triangles", evaluation, q, 2*len(levels), triangles)
			}
		}
	})
}

// A patch that a geometry shader can amplify greatly is divided among batches, and each part is drawn once.
func TestGeometryAfterTessellation(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	state := patchState("Equal")
	state.Geometry = shader("Copies")
	var q pipeline.Query
	d := patchDraw(r.pipeline(state), []tess.Levels{{1, 1, 1, 1, 1, 1}, {64, 64, 64, 64, 64, 64}})
	d.Query = &q
	want := make([][4]float32, side*side)
	for i := range 512 {
		n := float32(i % 32 / 16)
		want[i/32*side+i%32] = [4]float32{80, 80 * (2*n + 1), 80 * n}
	}
	r.expect("copies", r.draw(d), want)
	if want := uint64(80 * (2 + 8192)); q.Patches != 2 || q.GeometryPrimitives != want {
		t.Errorf("counted %+v, want 2 patches and %d primitives", q, want)
	}
}

// Strips come out in order of primitive and invocation, keep their winding and their
// provoking vertices, and lose the vertices beyond the shader's limit.
func TestStripsMatchPlainLists(t *testing.T) {
	const points, limit = 700, 50
	onEachBackend(t, func(r rig) {
		plain := r.pipeline(pipeline.State{Vertex: shader("Place"), Fragment: shader("Show"), Layouts: placedLayouts, Cull: pipeline.CullFront})
		for _, most := range []int{8, 40} {
			var list []placed
			for n := range 3 * points {
				var strip []placed
				for i := range min(n*7%limit, most) {
					strip = append(strip, placed{sl.V2(float32(n*37%200+i*3), float32(n*11%240+i%2*9)), float32(n*100 + i)})
					if k := len(strip) - 3; k >= 0 {
						list = append(list, strip[k], strip[k+1+k%2], strip[k+2-k%2])
					}
					if (i+n)%5 == 0 {
						strip = nil
					}
				}
			}
			p := r.pipeline(pipeline.State{
				Vertex: shader("Named"), Geometry: shader(fmt.Sprint("Ribbon", most)), Fragment: shader("Show"),
				Topology: pipeline.PointList, Cull: pipeline.CullFront,
			})
			r.expect(most, r.draw(pipeline.Draw{Pipeline: p, Count: points, Push: []int32{limit}}),
				r.draw(pipeline.Draw{Pipeline: plain, Vertices: []any{list, []sl.Vec2{{}}}, Count: len(list)}))
		}
	})
}

func TestMismatchesAreNamed(t *testing.T) {
	attribute := func(f pipeline.Format, locations ...int) []pipeline.Layout {
		l := pipeline.Layout{Stride: 16}
		for _, location := range locations {
			l.Attributes = append(l.Attributes, pipeline.Attribute{Location: location, Format: f})
		}
		return []pipeline.Layout{l}
	}
	r := newRig(t, pipeline.Options{})
	for want, state := range map[string]pipeline.State{
		"no vertex buffer has an attribute":     {Vertex: shader("Fetch")},
		"format R32_UINT gives uint":            {Vertex: shader("Fetch"), Layouts: attribute(pipeline.R32Uint, 0)},
		"two attributes have the location 0":    {Vertex: shader("Fetch"), Layouts: attribute(pipeline.R32F, 0, 0)},
		"the vertex shader has no such output":  {Vertex: shader("Mark"), Fragment: shader("Show")},
		"the vertex shader writes it as int":    {Vertex: shader("Named"), Fragment: shader("Show")},
		"takes lines, but the topology":         {Vertex: shader("Named"), Geometry: shader("Corners2")},
		"both a control and an evaluation":      {Vertex: shader("Named"), TessEval: shader("Equal")},
		"PATCH_LIST needs tessellation control": {Vertex: shader("Named"), Topology: pipeline.PatchList},
	} {
		if _, err := r.device.NewPipeline(state); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an invalid pipeline with %q", err, want)
		}
	}
}

// BenchmarkAmplify draws 5 and 50 million triangles from one call.
func BenchmarkAmplify(b *testing.B) {
	for _, copies := range []int{1, 80} {
		for _, millions := range []int{5, 50} {
			b.Run(fmt.Sprintf("copies=%d/millions=%d", copies, millions), func(b *testing.B) {
				r, state := newRig(b, pipeline.Options{}), patchState("Equal")
				if copies > 1 {
					state.Geometry = shader("Copies")
				}
				levels := make([]tess.Levels, millions*1_000_000/8192/copies+1)
				for i := range levels {
					levels[i] = tess.Levels{64, 64, 64, 64, 64, 64}
				}
				pass, _ := r.pass(patchDraw(r.pipeline(state), levels))
				r.measure(pass, len(levels)*8192*copies)
			})
		}
	}
}

// BenchmarkSmallPatches draws patches of eight triangles.
func BenchmarkSmallPatches(b *testing.B) {
	r, levels := newRig(b, pipeline.Options{}), make([]tess.Levels, 100_000)
	for i := range levels {
		levels[i] = tess.Levels{2, 2, 2, 2, 2, 2}
	}
	state := patchState("Equal")
	state.Cull = pipeline.CullAll
	pass, _ := r.pass(patchDraw(r.pipeline(state), levels))
	r.measure(pass, 8*len(levels))
}

// BenchmarkIndices draws a grid whose triangles are all culled, with its vertices in order and shuffled.
func BenchmarkIndices(b *testing.B) {
	const n = 700
	for _, order := range []string{"dense", "scattered", "strips"} {
		b.Run(order, func(b *testing.B) {
			r, name := newRig(b, pipeline.Options{}), make([]uint32, n*n)
			for i := range name {
				name[i] = uint32(i)
			}
			state := pipeline.State{Vertex: shader("Place"), Fragment: shader("Show"), Layouts: placedLayouts, Cull: pipeline.CullAll}
			if order == "scattered" {
				rand.New(rand.NewPCG(4, 4)).Shuffle(len(name), func(i, j int) { name[i], name[j] = name[j], name[i] })
			}
			var indices []uint32
			for i := range n * (n - 1) {
				if order == "strips" {
					state.Topology, state.Restart = pipeline.TriangleStrip, true
					if indices = append(indices, name[i], name[i+n]); i%n == n-1 {
						indices = append(indices, restart)
					}
				} else if i%n < n-1 {
					indices = append(indices, name[i], name[i+n], name[i+1], name[i+1], name[i+n], name[i+n+1])
				}
			}
			pass, _ := r.pass(pipeline.Draw{
				Pipeline: r.pipeline(state), Vertices: []any{make([]placed, n*n), []sl.Vec2{{}}}, Indices: indices, Count: len(indices),
			})
			r.measure(pass, 2*(n-1)*(n-1))
		})
	}
}

// measure reports the time for each triangle of a pass, once it is warm, and the memory that it takes.
func (r rig) measure(pass pipeline.Pass, triangles int) {
	b, peak := r.TB.(*testing.B), peakmem.Watch()
	commands, err := r.device.Record(pass)
	if err == nil {
		err = commands.Run(b.Context())
	}
	b.ReportAllocs()
	for b.Loop() {
		if err == nil {
			err = commands.Run(b.Context())
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(triangles), "ns/triangle")
	peak.Report(b)
}
