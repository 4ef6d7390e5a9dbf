package pipeline

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/internal/parallel"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
	"github.com/kiln/kiln/stages/spirv"
	"github.com/kiln/kiln/stages/texture"
)

// Listing shows one routine at each step of its compilation. The text is for reading, and may change in any release.
type Listing struct{ Name, IR, Optimized, Assembly string }

// Explain compiles a shader with default state, and lists its routines.
// Images and targets are taken to be RGBA8, or of 32-bit integers, and samplers to be the zero Sampler.
func (d *Device) Explain(stage spirv.Stage, s Shader) ([]Listing, error) {
	number := slices.Index(stageNames[:], stage)
	if !d.valid() {
		return nil, errNoDevice
	} else if number < 0 {
		return nil, kilnerr.Unsupported("the stage is %.40q: use one of %v", stage, stageNames)
	}
	shader, err := d.shaders.load(s, stages.Stage(number), nil)
	if err != nil {
		return nil, err
	}
	var fn *ir.Func
	isa := d.routines.ISA()
	failure := new(parallel.Team).Run(1, func(int) { fn, err = buildAlone(isa, shader.Shader) })
	if err := cmp.Or(failure, err); err != nil {
		return nil, err
	}
	listing, err := jit.Explain(isa, fn)
	if err != nil {
		return nil, err
	}
	return []Listing{{fn.Name, listing.Built, listing.Optimized, listing.Assembly}}, nil
}

var plainFormats = [...]format.Format{stages.Float: format.RGBA8UNorm, stages.Int: format.R32SInt, stages.Uint: format.R32UInt}

func buildAlone(isa jit.ISA, s *stages.Shader) (*ir.Func, error) {
	sampler, err := newSampler(&Sampler{})
	if err != nil {
		return nil, err
	}
	r := front.Resources{Samplers: slices.Repeat([]texture.SamplerState{sampler.state}, s.NumSamplers)}
	for _, b := range s.Bindings {
		if b.Kind > stages.StorageBuffer && b.Kind != stages.Sampler {
			state := texture.ImageState{Kind: kindOf(&b), Format: cmp.Or(b.Format, plainFormats[b.Texel]), Mipped: !b.Multisampled}
			r.Images = append(r.Images, slices.Repeat([]texture.ImageState{state}, b.Count)...)
		}
	}
	switch s.Stage {
	case stages.Compute:
		return buildCompute(s, isa.Lanes(), r), nil
	case stages.Fragment:
		return fragmentAlone(isa, s, r)
	}
	return front.Alone(s, isa.Lanes(), r), nil
}

func fragmentAlone(isa jit.ISA, s *stages.Shader, r front.Resources) (*ir.Func, error) {
	if err := checkOutputs(s); err != nil {
		return nil, err
	}
	targets := raster.Targets{Depth: format.D32SFloat, Samples: 1}
	for _, out := range s.Outputs {
		if out.Slot.IsUser() {
			targets.Color[out.Slot.Location()] = plainFormats[out.Type]
		}
	}
	link, err := front.Feeding(s)
	if err != nil {
		return nil, err
	}
	return raster.Alone(isa, &link.Layout, targets, newFragment(s, r, link.Varying))
}
