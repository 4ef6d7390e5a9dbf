package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

var (
	wildStages = []string{"Vertex", "Control", "Evaluation", "Geometry", "Fragment", "Compute"}
	wildInts   = []int32{0, 0, 1, 1, 2, 3, 5, 7, -1, -2, 64, 1 << 15, 1 << 29, 1 << 30, math.MaxInt32, math.MinInt32}
	wildFloats = []float32{
		0, 0.3, 0.5, 1, 1, 1, 2.5, -0.7, -1, 70, 1e-42, 1e9, -3e38, 3e38,
		float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
	}
)

// A fence makes hostile data that touches a page which faults, before its start or after its end.
type fence struct {
	testing.TB
	*rand.Rand
}

func newFence(t testing.TB, seed uint64) fence { return fence{t, rand.New(rand.NewPCG(seed, 0))} }

func oneOf[T any](f fence, list ...T) T { return list[f.IntN(len(list))] }

// fenced returns n elements that are drawn from a list.
func fenced[T any](f fence, n int, list ...T) []T {
	if n == 0 {
		return []T{}
	}
	data := irtest.Guarded(f, n*int(unsafe.Sizeof(list[0])), f.IntN(3) > 0)
	s := unsafe.Slice((*T)(unsafe.Pointer(&data[0])), n)
	for i := range s {
		s[i] = oneOf(f, list...)
	}
	return s
}

func (f fence) image(desc pipeline.ImageDesc) (*pipeline.Image, error) {
	shape, err := pipeline.NewImage(desc, nil)
	if err != nil {
		return nil, err
	}
	size := 0
	for level := range shape.Desc().Levels {
		size += len(must(shape.View(pipeline.View{Level: level})).Bytes())
	}
	return pipeline.NewImage(desc, fenced[byte](f, size, 0, 0x3f, 0x7f, 0xc0, 0xff))
}

// bindings returns all that the wild shaders need.
func (f fence) bindings() []pipeline.Binding {
	texture := func(d pipeline.ImageDesc) pipeline.Texture {
		d.Format, d.Levels = pipeline.RGBA8, pipeline.AllLevels
		return pipeline.Texture{Image: must(f.image(d))}
	}
	side := 1 + f.IntN(9)
	return []pipeline.Binding{
		{Name: "Fixed", Value: fenced(f, 20, wildFloats...)},
		{Name: "Ints", Value: fenced(f, 101, wildInts...)},
		{Name: "Floats", Value: fenced(f, 103, wildFloats...)},
		{Name: "Written", Value: fenced(f, f.IntN(7), wildInts...)},
		{Name: "Flat", Value: texture(pipeline.ImageDesc{Width: 1 + side, Height: 3})},
		{Name: "Stack", Value: texture(pipeline.ImageDesc{Width: 2, Height: side, Layers: 3})},
		{Name: "Solid", Value: texture(pipeline.ImageDesc{Width: 3, Height: 2, Depth: side, Type: pipeline.Image3D})},
		{Name: "Cube", Value: texture(pipeline.ImageDesc{Width: side, Height: side, Type: pipeline.ImageCube})},
		{Name: "Canvas", Value: texture(pipeline.ImageDesc{Width: side, Height: 5}).Image},
	}
}

// wildState has the wild shaders of all five drawing stages, or else only the first and the last.
func wildState(all bool) pipeline.State {
	s := pipeline.State{
		Vertex: wild("Vertex"), Fragment: wild("Fragment"), Depth: pipeline.Depth{Compare: pipeline.Always},
		Layouts: []pipeline.Layout{pipeline.LayoutOf[sl.Vec4](0), pipeline.LayoutOf[float32](1)},
	}
	if s.Layouts[1].PerInstance = true; all {
		s.TessControl, s.TessEval, s.Geometry = wild("Control"), wild("Evaluation"), wild("Geometry")
	}
	return s
}

// positions returns vertices of which most lie in view.
func (f fence) positions(n int) []float32 {
	numbers := fenced(f, 4*n+f.IntN(4), wildFloats...)
	for i := range numbers {
		if f.IntN(8) > 0 {
			numbers[i] = [...]float32{2*f.Float32() - 1, 2*f.Float32() - 1, f.Float32(), 1}[i%4]
		}
	}
	return numbers
}

// wildPass draws hostile vertices by hostile indices.
func (f fence) wildPass(p *pipeline.Pipeline, count int, q *pipeline.Query) pipeline.Pass {
	d := pipeline.Draw{
		Pipeline: p, Count: count, Instances: 2, FirstInstance: f.IntN(3), BaseVertex: f.IntN(5) - 2, Push: uint32(0), Query: q,
		Vertices: []any{f.positions(40), fenced(f, 2, wildFloats...)},
		Indices:  fenced[uint32](f, count, 0, 1, 2, 3, 4, 5, 8, 13, 21, 34, 39, 40, 1<<28, 1<<31, 1<<32-1),
	}
	desc := pipeline.ImageDesc{Format: pipeline.RGBA8, Width: 9, Height: 7, Layers: 2}
	pass := into(must(f.image(desc)), d)
	desc.Format = pipeline.D16
	pass.Depth.Image, pass.Bind = must(f.image(desc)), f.bindings()
	return pass
}

// A fault in a routine would be an error of Run. Stray writes race, so there is one thread.
func TestNothingPassesTheEndOfAResource(t *testing.T) {
	points, lines := wildState(false), wildState(false)
	points.Topology, lines.Topology, lines.Restart, lines.LineWidth = pipeline.PointList, pipeline.LineStrip, true, 1e9
	for _, backend := range pipeline.Backends() {
		r := newRig(t, pipeline.Options{Backend: backend, Threads: 1})
		for i, state := range []pipeline.State{wildState(true), wildState(false), points, lines} {
			var q pipeline.Query
			var shaded uint64
			for seed := range uint64(8) {
				r.run(newFence(t, seed).wildPass(r.pipeline(state), 45, &q))
				shaded += q.FragmentInvocations
			}
			if shaded == 0 {
				t.Errorf("%s: pipeline %d never got as far as a fragment", backend, i)
			}
		}
		for seed := range uint64(8) {
			r.run(pipeline.Dispatch{Pipeline: r.pipeline(pipeline.State{Compute: wild("Compute")}), X: 5, Push: uint32(0), Bind: newFence(t, seed).bindings()})
		}
	}
}

// endless returns work in which the wild shader of a stage never ends or, for stage 6, waits at barriers for ever.
func (r rig) endless(stage int) *pipeline.Commands {
	bind := append(newFence(r, 0).bindings(),
		pipeline.Binding{Name: "Ints", Value: []int32{0}}, pipeline.Binding{Name: "Floats", Value: []float32{1}})
	var step pipeline.Step
	if spin := uint32(1) << stage; stage < 5 {
		d := pipeline.Draw{Pipeline: r.pipeline(wildState(true)), Vertices: []any{[]float32{0, 0, 0, 1}, []float32{1}}, Count: 3, Push: spin, Bind: bind}
		step = into(blank(pipeline.RGBA8, 32), d)
	} else {
		step = pipeline.Dispatch{Pipeline: r.pipeline(pipeline.State{Compute: wild("Compute")}), X: 2, Push: spin, Bind: bind}
	}
	c := r.record(step)
	r.check(c.Warm(r.Context()))
	return c
}

// interrupt runs work, collects garbage while it runs, and then cancels it. It returns how long Run then took to return.
func (r rig) interrupt(c *pipeline.Commands) time.Duration {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	var cancelled time.Time
	timer := time.AfterFunc(20*time.Millisecond, func() {
		runtime.GC()
		cancelled = time.Now()
		cancel()
	})
	defer timer.Stop()
	if err := c.Run(ctx); !errors.Is(err, context.Canceled) {
		r.Fatalf("got %v, want the context's error", err)
	}
	return time.Since(cancelled)
}

func TestEndlessLoopsAreCancelled(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("no other goroutine runs while a shader does")
	}
	onEachBackend(t, func(r rig) {
		for stage := range 7 {
			r.interrupt(r.endless(stage))
			out, texels := floatImage(70, 70, 1)
			r.run(into(out, r.screen("Tinted", texel{float32(stage)})))
			expect(r, texels, func(int) texel { return texel{float32(stage)} })
		}
		huge := r.screen("Tinted", texel{})
		huge.Instances = 1 << 30
		r.interrupt(r.record(into(blank(pipeline.RGBA8, 256), huge)))
	})
}

// BenchmarkCancel reports the longest wait for a cancelled loop to end, and the collector's longest pause while it spun.
func BenchmarkCancel(b *testing.B) {
	r := newRig(b, pipeline.Options{})
	for stage, name := range append(wildStages[:6:6], "Barrier") {
		b.Run(name, func(b *testing.B) {
			r := rig{b, r.Device}
			c := r.endless(stage)
			var wait, pause time.Duration
			var stats debug.GCStats
			for b.Loop() {
				wait = max(wait, r.interrupt(c))
				debug.ReadGCStats(&stats)
				pause = max(pause, stats.Pause[0])
			}
			b.ReportMetric(wait.Seconds()*1000, "ms-to-stop")
			b.ReportMetric(pause.Seconds()*1000, "ms-paused")
		})
	}
}

func TestManyGoroutinesUnderTheCollectorAndProfilers(t *testing.T) {
	frame := func(r rig) (pipeline.Pass, *pipeline.Image) {
		return r.stage(80, 70, 1,
			r.ball(grid(10), pipeline.State{Fragment: lit("Cutout")}, sl.V4(0, 0, 0, 1)),
			r.ball(grid(3), pipeline.State{Fragment: lit("Plain"), TessControl: lit("Divide"), TessEval: lit("Round"), Blend: over}, sl.V4(1, 0, 1, 1)))
	}
	reference := newRig(t, pipeline.Options{Threads: 1})
	pass, want := frame(reference)
	reference.run(pass)

	if runtime.GOARCH != "wasm" && pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	shared := newRig(t, pipeline.Options{Threads: 3})
	var group sync.WaitGroup
	goroutines := 64
	if math.MaxInt == math.MaxInt32 {
		goroutines = 16 // each run reserves an arena
	}
	for i := range goroutines {
		group.Go(func() {
			r := shared
			if i%8 == 0 {
				r = newRig(t, pipeline.Options{Threads: 2, Backend: pipeline.Backends()[i/8%len(pipeline.Backends())]})
			}
			pass, got := frame(r)
			for range 2 {
				if err := r.Run(t.Context(), pass); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
					t.Errorf("goroutine %d drew another picture, with the error %v", i, err)
				}
			}
		})
	}
	group.Wait()
}
