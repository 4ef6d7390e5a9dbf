package raster

import (
	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// Traits is what the rasterizer must know of a fragment shader to choose its path.
type Traits struct {
	Outputs          uint8 // a bit for each colour target that it writes; the others keep their contents
	Quads            bool  // it takes derivatives, also by sampling, or asks whether it is a helper
	Discards         bool
	WritesDepth      bool
	WritesSampleMask bool
	SideEffects      bool
	EarlyTests       bool
	PerSample        bool // it reads SampleId or SamplePosition, or has a sample-qualified input
	ReadsCoverage    bool // it reads SampleMask, or interpolates at the centroid
}

// A Shader is a fragment shader, as a function that emits it.
type Shader struct {
	Key any // comparable; equal keys emit the same code
	Traits
	// Emit emits the shader for all lanes of b. It is called when a routine is compiled, on any goroutine.
	Emit func(b *ir.Builder, f *Fragment) (Outputs, error)
}

// Outputs is what a fragment shader gives. Whatever it does not write is left zero.
type Outputs struct {
	Color      [MaxTargets][4]ir.I32 // floats as bits
	Second     [4]ir.I32             // the second source of dual-source blending
	Depth      ir.F32
	SampleMask ir.I32
	Discarded  ir.Mask
}

// A path is the way from coverage to colour.
type path uint8

const (
	unshaded path = iota // only depth and stencil are written
	deferred             // visibility first; what is left is shaded later, in any order
	early                // tests, then the shader, in order
	late                 // the shader, then tests, in order
)

// A listing is what fills the lanes of the shade routine.
type listing uint8

const (
	byQuad  listing = iota // whole quads, with helpers
	byPixel                // single pixels: for small triangles on the deferred path
)

// A Program is the routines for one state, shader and set of targets. It never changes.
type Program struct {
	values  Values
	state   State
	layout  Layout
	targets Targets
	words   extraWords
	stride  uint32
	flat    []int // the words of a vertex that come from the provoking vertex
	shape   Kind  // what is rasterized
	path    path
	order   order
	ranked  bool
	cull    *jit.Lazy
	cover   *jit.Lazy
	shade   [2]*jit.Lazy // by listing; byPixel may be nil
}

// NewProgram makes a program. shader may be nil. Nothing is compiled until it is needed.
func NewProgram(cache *jit.Cache, state State, values Values, layout *Layout, targets Targets, shader *Shader) *Program {
	var traits Traits
	if shader != nil {
		traits = shader.Traits
	}
	state = state.reduced(targets, traits)
	if targets.Samples == 1 {
		traits.PerSample, traits.ReadsCoverage = false, false
	}
	traits.PerSample = traits.PerSample || state.SampleShading
	traits.ReadsCoverage = traits.ReadsCoverage && !traits.PerSample // an invocation for one sample covers just that
	p := &Program{
		values: values, state: state, layout: *layout, targets: targets,
		words: layout.words(), stride: uint32(layout.Stride()),
		shape: state.Polygon, order: state.Depth.order(), path: choosePath(&state, targets, traits),
	}
	for w := headerWords; w < p.words.varyings+layout.Varyings; w++ {
		if layout.isFlat(w) {
			p.flat = append(p.flat, w)
		}
	}

	shape := shapeKey{kind: state.Kind, shape: p.shape, samples: targets.Samples, extras: layout.Extras}
	tests := testKey{
		depth: state.Depth, stencil: state.Stencil, format: targets.Depth, counted: state.Counted,
		clamp:  layout.DepthClamp,
		biased: state.Kind == Triangles && (values.BiasConstant != 0 || values.BiasSlope != 0),
	}
	p.ranked = p.path == late && ranked(&state, targets, traits)
	tests.ranked = p.ranked
	p.cull = lazy(cache, cullKey{shape, state.CullFront, state.CullBack, state.FrontClockwise, layout.DepthClamp})
	cover := coverKey{shapeKey: shape, tests: tests, path: p.path, samplesOff: state.SamplesOff, coverage: traits.ReadsCoverage}
	if p.path == late {
		cover.tests = tests.beforeShader(traits)
	}
	p.cover = lazy(cache, cover)
	if p.path == unshaded {
		return p
	}
	key := shadeKey{
		shader: shader.Key, traits: traits, layout: *layout, shape: p.shape, targets: targets,
		tests: tests, late: p.path == late, blend: state.Blend, alphaToCoverage: state.AlphaToCoverage,
	}
	p.shade[byQuad] = key.lazy(cache, shader.Emit)
	if p.path == deferred && !traits.Quads {
		key.listing = byPixel
		p.shade[byPixel] = key.lazy(cache, shader.Emit)
	}
	return p
}

// reduced returns the state without what can have no effect, so that equal work has equal keys.
func (s State) reduced(t Targets, shader Traits) State {
	if s.Kind != Triangles {
		s.CullFront, s.CullBack, s.FrontClockwise = false, false, false
	}
	if s.Kind != Triangles || s.Polygon == 0 {
		s.Polygon = s.Kind
	}
	if !s.Depth.Test || t.Depth == 0 {
		s.Depth = Depth{}
	}
	if !s.Stencil.Test || !t.Stencil {
		s.Stencil = Stencil{}
	}
	s.SamplesOff &= 1<<t.Samples - 1
	s.SampleShading = s.SampleShading && t.Samples > 1
	s.AlphaToCoverage = s.AlphaToCoverage && shader.Outputs&1 != 0
	replace := Equation{Src: One, Op: Add, Dst: Zero}
	for i, f := range t.Color {
		b := &s.Blend[i]
		if b.Write &= channelsOf(f); shader.Outputs>>i&1 == 0 {
			b.Write = 0
		}
		if !b.Enable || b.Write == 0 || f.Class() != format.Float || b.Color == replace && b.Alpha == replace {
			*b = Blend{Write: b.Write}
		}
	}
	return s
}

// channelsOf returns a bit for each channel that a format has.
func channelsOf(f format.Format) (channels uint8) {
	for c := range 4 {
		if f.ChannelBits(c) > 0 {
			channels |= 1 << c
		}
	}
	return channels
}

// replaces reports whether every channel of every target is overwritten.
func (s *State) replaces(t Targets) bool {
	for i, f := range t.Color {
		if s.Blend[i] != (Blend{Write: channelsOf(f)}) {
			return false
		}
	}
	return true
}

func choosePath(s *State, t Targets, shader Traits) path {
	writes := s.Blend != [MaxTargets]Blend{}
	kills := shader.Discards || shader.WritesSampleMask || s.AlphaToCoverage
	testsWrite := s.Depth.Write || s.Stencil.Test || s.Counted
	switch {
	case shader.EarlyTests:
	case kills && testsWrite, shader.WritesDepth && s.Depth.Test, shader.SideEffects && (testsWrite || s.Depth.Test):
		return late
	}
	switch {
	case shader.SideEffects:
		return early
	case !writes:
		return unshaded
	case s.replaces(t) && !kills && !shader.ReadsCoverage && !s.Counted:
		return deferred
	}
	return early
}
