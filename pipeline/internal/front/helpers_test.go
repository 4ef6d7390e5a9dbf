package front_test

import (
	"os"
	"sync"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

const side = 256

var module = sync.OnceValue(func() []byte {
	m, err := goshader.CompileFS(os.DirFS("testdata"), "shaders.go")
	if err != nil {
		panic(err)
	}
	return m.Bytes()
})

func shader(entry string) pipeline.Shader { return pipeline.Shader{SPIRV: module(), Entry: entry} }

var additive = []pipeline.Blend{{
	Color: pipeline.Equation{Dst: pipeline.One},
	Alpha: pipeline.Equation{Dst: pipeline.One},
}}

// A rig draws on one device.
type rig struct {
	testing.TB
	device *pipeline.Device
}

func newRig(t testing.TB, o pipeline.Options) rig {
	d, err := pipeline.NewDevice(o)
	if err != nil {
		t.Fatal(err)
	}
	return rig{t, d}
}

// onEachBackend runs a test on every back end, each with another number of threads.
func onEachBackend(t *testing.T, test func(r rig)) {
	for i, backend := range pipeline.Backends() {
		t.Run(string(backend), func(t *testing.T) { test(newRig(t, pipeline.Options{Backend: backend, Threads: 3 - i%3})) })
	}
}

func (r rig) pipeline(s pipeline.State) *pipeline.Pipeline {
	r.Helper()
	p, err := r.device.NewPipeline(s)
	if err != nil {
		r.Fatal(err)
	}
	return p
}

func (r rig) pass(draws ...pipeline.Draw) (pipeline.Pass, [][4]float32) {
	r.Helper()
	image, err := pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA32F, Width: side, Height: side}, nil)
	if err != nil {
		r.Fatal(err)
	}
	pixels := unsafe.Slice((*[4]float32)(unsafe.Pointer(&image.Bytes()[0])), side*side)
	return pipeline.Pass{Color: []pipeline.Target{{Image: image, Clear: &pipeline.Color{}}}, Draws: draws}, pixels
}

// draw returns the pixels of some draws.
func (r rig) draw(draws ...pipeline.Draw) [][4]float32 {
	r.Helper()
	pass, pixels := r.pass(draws...)
	if err := r.device.Run(r.Context(), pass); err != nil {
		r.Fatal(err)
	}
	return pixels
}

func (r rig) expect(what any, got, want [][4]float32) {
	r.Helper()
	for i := range got {
		if got[i] != want[i] {
			r.Fatalf("%v: pixel (%d, %d) is %v, want %v", what, i%side, i/side, got[i], want[i])
		}
	}
}
