package pipeline_test

import (
	"context"
	"fmt"
	"math"

	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/pipeline/internal/peakmem"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/sl"
)

var centre = sl.V4(0, 0, 0, 1.5)

// frames measures steady runs of a pass.
func frames(b *testing.B, r rig, pass pipeline.Pass) {
	c, ctx := r.record(pass), context.Background()
	r.check(c.Run(ctx))
	b.ReportAllocs()
	for b.Loop() {
		r.check(c.Run(ctx))
	}
}

// BenchmarkCompileMaterial takes a physically based pipeline from SPIR-V to all the routines of a pass, on one thread.
func BenchmarkCompileMaterial(b *testing.B) {
	mesh := grid(4)
	setting, _ := newRig(b, pipeline.Options{}).stage(64, 64, 1)
	for b.Loop() {
		r, pass := newRig(b, pipeline.Options{Threads: 1}), setting
		pass.Draws = []pipeline.Draw{r.ball(mesh, pipeline.State{Fragment: lit("Material")}, centre)}
		r.check(r.record(pass).Warm(b.Context()))
	}
}

// BenchmarkCompileSize compiles fragment shaders of so many terms, each with a sample, a branch and some arithmetic.
func BenchmarkCompileSize(b *testing.B) {
	const head = `package p
import "github.com/kiln/kiln/stages/sl"
var Picture sl.Texture2D
//kiln:fragment
func Long(uv sl.Vec2) (c sl.Vec4) {
`
	const term = "if t := Picture.SampleLod(uv.Add(c.XY()), %d); t.X > c.Y { c = c.Mix(t.Sin(), t.W).Normalize() }\n"
	for _, terms := range []int{3, 30, 300} {
		var source strings.Builder
		for i := range terms {
			fmt.Fprintf(&source, term, i)
		}
		code := must(goshader.Compile(head + source.String() + "return }")).Bytes()
		b.Run(fmt.Sprint("terms=", terms), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, pipeline.Options{Threads: 1})
				p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Fragment: pipeline.Shader{SPIRV: code}})
				d := pipeline.Draw{Pipeline: p, Count: 3, Bind: []pipeline.Binding{{Name: "Picture", Value: blank(pipeline.RGBA8, 4)}}}
				r.check(r.record(into(blank(pipeline.RGBA8, 4), d)).Warm(b.Context()))
			}
		})
	}
}

// BenchmarkSmallFrame draws one mesh of 288 triangles in 256x256 pixels.
func BenchmarkSmallFrame(b *testing.B) {
	for _, threads := range []int{1, 2, 64} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			r := newRig(b, pipeline.Options{Threads: threads})
			pass, _ := r.stage(256, 256, 1, r.ball(grid(12), pipeline.State{Fragment: lit("Plain")}, sl.V4(0, 0, 0, 0.5)))
			frames(b, r, pass)
		})
	}
}

// BenchmarkScale draws ten times the triangles, and ten times the pixels. It also reports the memory that
// the frames take beyond their inputs and targets.
func BenchmarkScale(b *testing.B) {
	for _, c := range [][2]float64{{1e5, 1e6}, {1e6, 1e6}, {1e7, 1e6}, {1e5, 1e7}} {
		b.Run(fmt.Sprintf("triangles=%.0e/pixels=%.0e", c[0], c[1]), func(b *testing.B) {
			r, side := newRig(b, pipeline.Options{}), int(math.Sqrt(c[1]))
			pass, _ := r.stage(side, side, 1, r.ball(grid(int(math.Sqrt(c[0]/2))), pipeline.State{Fragment: lit("Material")}, centre))
			peak := peakmem.Watch()
			frames(b, r, pass)
			peak.Report(b)
		})
	}
}

// BenchmarkDraws records, and runs, a pass of 10,000 draws that each have push constants, a uniform block and textures.
func BenchmarkDraws(b *testing.B) {
	r := newRig(b, pipeline.Options{})
	d := r.ball(grid(3), pipeline.State{Fragment: lit("Material")}, sl.V4(0, 0, 0, 0.1))
	pass, _ := r.stage(512, 512, 1, slices.Repeat([]pipeline.Draw{d}, 10_000)...)
	b.Run("run", func(b *testing.B) { frames(b, rig{b, r.Device}, pass) })
	b.Run("record", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			rig{b, r.Device}.record(pass)
		}
	})
}
