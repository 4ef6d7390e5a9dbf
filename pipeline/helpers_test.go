package pipeline_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

// A library gives the shaders of a folder of testdata by name, each as a module of its own.
type library func(entry string) pipeline.Shader

var basic, lit, wild = newLibrary("basic"), newLibrary("lit"), newLibrary("wild")

func newLibrary(folder string) library {
	source := sync.OnceValue(func() *goshader.Package { return must(goshader.Load(os.DirFS("testdata"), folder)) })
	var modules sync.Map
	return func(entry string) pipeline.Shader {
		code, ok := modules.Load(entry)
		if !ok {
			code = must(source().Compile(goshader.Options{Entry: entry})).Bytes()
			modules.Store(entry, code)
		}
		return pipeline.Shader{SPIRV: code.([]byte)}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig runs work on one device, and fails its test on any error.
type rig struct {
	testing.TB
	*pipeline.Device
}

func newRig(t testing.TB, o pipeline.Options) rig { return rig{t, must(pipeline.NewDevice(o))} }

func onEachBackend(t *testing.T, test func(r rig)) {
	for _, backend := range pipeline.Backends() {
		t.Run(string(backend), func(t *testing.T) { test(newRig(t, pipeline.Options{Backend: backend, Threads: 3})) })
	}
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) pipeline(s pipeline.State) *pipeline.Pipeline {
	r.Helper()
	p, err := r.NewPipeline(s)
	r.check(err)
	return p
}

func (r rig) record(steps ...pipeline.Step) *pipeline.Commands {
	r.Helper()
	c, err := r.Record(steps...)
	r.check(err)
	return c
}

func (r rig) run(steps ...pipeline.Step) {
	r.Helper()
	r.check(r.Run(r.Context(), steps...))
}

// screen returns a draw that runs one of the basic fragment shaders on every pixel.
func (r rig) screen(fragment string, push any, bind ...pipeline.Binding) pipeline.Draw {
	r.Helper()
	p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Fragment: basic(fragment)})
	return pipeline.Draw{Pipeline: p, Count: 3, Push: push, Bind: bind}
}

type texel = [4]float32

// floatImage returns an image of one level and its texels.
func floatImage(width, height, layers int) (*pipeline.Image, []texel) {
	texels := make([]texel, width*height*layers)
	return must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA32F, Width: width, Height: height, Layers: layers}, texels)), texels
}

func blank(f pipeline.Format, side int) *pipeline.Image {
	return must(pipeline.NewImage(pipeline.ImageDesc{Format: f, Width: side, Height: side}, nil))
}

// into returns a pass that clears an image and draws on it.
func into(m *pipeline.Image, draws ...pipeline.Draw) pipeline.Pass {
	return pipeline.Pass{Color: []pipeline.Target{{Image: m, Clear: &pipeline.Color{}}}, Draws: draws}
}

// expect compares each element of a slice with a function's value.
func expect[T comparable](t testing.TB, got []T, want func(i int) T) {
	t.Helper()
	for i := range got {
		if got[i] != want(i) {
			t.Fatalf("element %d is %v, want %v", i, got[i], want(i))
		}
	}
}

func expectError(t testing.TB, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that is %v and says %q", err, kind, words)
	}
}
