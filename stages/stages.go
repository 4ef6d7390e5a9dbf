// Package stages translates SPIR-V shaders to IR. It is part of the engine and is not kept compatible.
//
// [Load] checks a module once and says what it needs. [Shader.Emit] then writes one invocation for each lane into
// a routine of its caller, the host, which supplies inputs and takes outputs through an [Env].
package stages

import (
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/texture"
)

// Shader is a checked entry point. Nothing changes it after Load, so goroutines may share it.
type Shader struct {
	Info

	program *prog.Program
	globals []global // by the Index of their variables
	demotes bool     // discarded lanes must run on, for their neighbours' derivatives

	alwaysQuads bool          // whatever the images and samplers are like
	implicit    [][2]*Binding // the images and samplers that are used with an implicit level of detail
}

// global is what Load works out about a global variable.
type global struct {
	*prog.Value
	binding  *Binding
	constant bool   // a buffer that nothing changes during a draw
	arrayed  bool   // an input or output with an element for each vertex
	ports    []Port // of an input or output, or of one vertex's part: one for each scalar
	written  []bool // likewise, for an output
	offset   int    // in shared memory, in bytes
}

// Env connects a shader to its host. Values cross it as raw bits. Fields that the stage, or by its Info the
// shader, does not use may be zero.
//
// A callback may be called inside the shader's control flow, so it must emit its code afresh each time, and the
// stores that it emits touch the active lanes only.
type Env struct {
	Table    ir.Ptr // the first word of a Table, which must not change during the call
	Images   []texture.ImageState
	Samplers []texture.SamplerState

	// Input returns the input in a slot of Info.Inputs. For a port that is not PerVertex it is called once, before
	// the shader's own code, and vertex is not Valid. Otherwise vertex is below the length that the shader
	// declares, which may be more than the primitive has: the host clamps it.
	Input func(slot Slot, vertex ir.I32) ir.I32

	// Interpolate evaluates a fragment's input that is not Flat at another place in the pixel.
	Interpolate func(slot Slot, at Place) ir.F32

	// LoadOutput and StoreOutput reach a tessellation control shader's outputs, which the invocations of a patch
	// share. The slots are those of Info.Outputs. vertex is below Info.OutputVertices if the shader declares that,
	// and else below 32. For a slot that IsPatch it is not Valid.
	LoadOutput  func(slot Slot, vertex ir.I32) ir.I32
	StoreOutput func(slot Slot, vertex, value ir.I32)

	// EmitVertex and EndPrimitive serve a geometry shader. The host drops vertices beyond Info.OutputVertices.
	EmitVertex   func(outputs *Outputs)
	EndPrimitive func()

	// Barrier makes the invocations of a patch or workgroup wait for each other.
	Barrier func()
	// Shared points to a workgroup's memory, which the host has zeroed. All lanes belong to one workgroup.
	Shared ir.Ptr

	// Live tells a fragment shader's real invocations from the helpers, which are active too but have no side
	// effects. If it is not Valid, every active lane is real.
	Live ir.Mask
}

// Place is where an interpolation function evaluates an input.
type Place struct {
	Sampling Sampling // AtCentroid, AtSample or AtOffset
	Sample   ir.I32   // for AtSample; may be out of range
	X, Y     ir.F32   // for AtOffset, in pixels from the centre
}

// Outputs holds the bits of each output by slot. Those in Info.Outputs are Valid, and no others.
type Outputs [NumSlots]ir.I32

// Result is what the invocations leave behind.
type Result struct {
	Outputs   Outputs // not for the tessellation control and geometry stages, which use callbacks
	Discarded ir.Mask // always Valid
}

// NeedsQuads reports whether a fragment shader looks at the other lanes of a quad, given the states of Env.
// Unlike Info.Derivatives, it knows that some samplers ignore the level of detail.
func (s *Shader) NeedsQuads(images []texture.ImageState, samplers []texture.SamplerState) bool {
	for _, pair := range s.implicit {
		image, sampler := pair[0], pair[1]
		if texture.NeedsDerivatives(images[image.FirstImage], samplers[sampler.FirstSampler]) {
			return true
		}
	}
	return s.alwaysQuads
}
