package pipeline

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// A variant is a pipeline's routines for one set of targets, images and samplers.
type variant struct {
	front   *front.Program
	raster  *raster.Program
	compute *jit.Lazy
}

// maxVariants bounds what a pipeline remembers. The device's cache still has the routines of one that is forgotten.
const maxVariants = 64

// states holds the state of the images and samplers that each stage has bound.
type states [numStages]front.Resources

// A stageKey names the code of a fragment or compute shader.
type stageKey struct {
	shader *stages.Shader
	state  string
}

// rawBytes returns the memory of plain data.
func rawBytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(element))
}

func appendStates(key []byte, r *front.Resources) []byte {
	return append(append(key, rawBytes(r.Images)...), rawBytes(r.Samplers)...)
}

// variant returns the routines for the states that the recorder has just bound. targets is nil for a dispatch.
func (r *recorder) variant(p *Pipeline, targets *raster.Targets, counted bool) (*variant, error) {
	key := r.key[:0]
	for stage, shader := range p.shaders {
		if shader != nil {
			key = appendStates(key, &r.states[stage])
		}
	}
	if targets != nil {
		key = append(append(key, rawBytes(targets.Color[:])...), byte(targets.Depth), byte(targets.Samples))
		key = append(key, rawBytes([]bool{targets.Stencil, counted})...)
	}
	r.key = key

	p.mu.Lock()
	defer p.mu.Unlock()
	if v := p.variants[string(key)]; v != nil {
		return v, nil
	}
	v, err := p.specialize(&r.states, targets, counted)
	if err != nil {
		return nil, err
	}
	if p.variants == nil || len(p.variants) == maxVariants {
		p.variants = map[string]*variant{}
	}
	p.variants[string(key)] = v
	return v, nil
}

func (p *Pipeline) specialize(bound *states, targets *raster.Targets, counted bool) (*variant, error) {
	cache := p.device.routines
	own := func(r *front.Resources) front.Resources {
		return front.Resources{Images: slices.Clone(r.Images), Samplers: slices.Clone(r.Samplers)}
	}
	if s := p.shaders[stages.Compute]; s != nil {
		r, shader, lanes := own(&bound[stages.Compute]), s.Shader, cache.ISA().Lanes()
		key := stageKey{shader, string(appendStates(nil, &r))}
		return &variant{compute: cache.Lazy(key, func() (*ir.Func, error) { return buildCompute(shader, lanes, r), nil })}, nil
	}
	var fragment *raster.Shader
	if s := p.shaders[stages.Fragment]; s != nil {
		if err := checkTargets(s.Shader, targets, &p.state); err != nil {
			return nil, err
		}
		fragment = newFragment(s.Shader, own(&bound[stages.Fragment]), p.link.Varying)
	}
	state := p.state
	state.Counted = counted
	return &variant{
		front:  p.link.Specialize(cache, (*[front.NumStages]front.Resources)(bound[:])),
		raster: raster.NewProgram(cache, state, p.values, &p.link.Layout, *targets, fragment),
	}, nil
}
