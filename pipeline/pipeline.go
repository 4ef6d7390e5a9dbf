package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// Pipeline is a checked State. Goroutines may share it.
type Pipeline struct {
	device    *Device
	shaders   [numStages]*shader // nil where absent
	resources resources

	// For drawing:
	link   *front.Link
	state  raster.State
	values raster.Values

	mu       sync.Mutex
	variants map[string]*variant
}

// NewPipeline loads and links the shaders of a state. Their code is generated when work first needs it.
func (d *Device) NewPipeline(s State) (*Pipeline, error) {
	if !d.valid() {
		return nil, errNoDevice
	}
	p := &Pipeline{device: d}
	for stage, from := range [numStages]Shader{s.Vertex, s.TessControl, s.TessEval, s.Geometry, s.Fragment, s.Compute} {
		if from.SPIRV == nil && from.Entry == "" {
			continue
		}
		var err error
		if p.shaders[stage], err = d.shaders.load(from, stages.Stage(stage), s.Constants); err != nil {
			return nil, err
		}
	}
	if p.shaders[stages.Compute] == nil {
		if s.NoRaster {
			p.shaders[stages.Fragment] = nil
		}
		if err := p.linkStages(&s); err != nil {
			return nil, err
		}
		if err := p.setRaster(&s); err != nil {
			return nil, err
		}
	} else if [stages.Compute]*shader(p.shaders[:]) != [stages.Compute]*shader{} {
		return nil, kilnerr.Invalid("a compute shader cannot share a pipeline with other stages")
	}
	p.resources.list(&p.shaders)
	return p, nil
}

func (p *Pipeline) linkStages(s *State) (err error) {
	topology := TriangleList
	if p.shaders[stages.TessControl] != nil || p.shaders[stages.TessEval] != nil {
		topology = PatchList
	}
	f := front.State{
		Topology: front.Topology(pick(&err, "Topology", s.Topology, topology, topologies)),
		Restart:  s.Restart, PatchPoints: cmp.Or(s.PatchPoints, 3), LowerLeft: s.TessLowerLeft, DepthClamp: s.DepthClamp,
	}
	p.state.Polygon = raster.Points + raster.Kind(pick(&err, "Polygon", s.Polygon, PolygonFill, polygons))
	if f.PolygonPoints = p.state.Polygon == raster.Points; err != nil {
		return err
	}
	for stage, shader := range p.shaders[:front.NumStages] {
		if shader != nil {
			f.Shaders[stage] = shader.Shader
		}
	}
	if shader := p.shaders[stages.Fragment]; shader != nil {
		if err := checkOutputs(shader.Shader); err != nil {
			return err
		}
		f.Fragment = shader.Shader
	}
	for i, l := range s.Layouts {
		buffer, err := l.buffer()
		if err != nil {
			return fmt.Errorf("layout %d: %w", i, err)
		}
		f.Buffers = append(f.Buffers, buffer)
	}
	p.link, err = front.NewLink(&f)
	return err
}

func (l Layout) buffer() (front.Buffer, error) {
	buffer := front.Buffer{Stride: l.Stride, PerInstance: l.PerInstance}
	if l.err != nil {
		return buffer, l.err
	}
	for _, a := range l.Attributes {
		f, err := a.Format.parse()
		if err != nil {
			return buffer, fmt.Errorf("location %d: %w", a.Location, err)
		}
		buffer.Attributes = append(buffer.Attributes, front.Attribute{Location: a.Location, Format: f, Offset: a.Offset})
	}
	return buffer, nil
}

// setRaster translates the state that follows the last stage before the rasterizer.
func (p *Pipeline) setRaster(s *State) (err error) {
	switch {
	case len(s.Blend) > raster.MaxTargets:
		return kilnerr.Unsupported("Blend has %d elements, and a pass has at most %d colour targets", len(s.Blend), raster.MaxTargets)
	case !finite(s.Depth.Bias, s.Depth.BiasSlope, s.Depth.BiasClamp, s.LineWidth) || !finite(s.BlendConstant[:]...):
		return kilnerr.Invalid("the depth bias, LineWidth and BlendConstant must be finite")
	case s.LineWidth < 0:
		return kilnerr.Invalid("LineWidth is negative")
	}
	r, cull := &p.state, pick(&err, "Cull", s.Cull, CullNone, culls)
	r.Kind, r.CullFront, r.CullBack, r.FrontClockwise, r.Discard = p.link.Kind, cull&1 != 0, cull&2 != 0, s.Clockwise, s.NoRaster
	r.AlphaToCoverage, r.SampleShading, r.SamplesOff = s.AlphaToCoverage, s.SampleShading, uint8(s.SkipSamples)
	r.Depth = raster.Depth{
		Test: s.Depth.Compare != "", Write: !s.Depth.ReadOnly,
		Compare: irmath.Comparison(pick(&err, "Depth.Compare", s.Depth.Compare, Always, compares)),
	}
	r.Stencil = raster.Stencil{Test: s.Front != Stencil{} || s.Back != Stencil{}, Front: s.Front.face(&err), Back: s.Back.face(&err)}
	for i := range r.Blend {
		var b Blend
		if i < len(s.Blend) {
			b = s.Blend[i]
		}
		r.Blend[i] = raster.Blend{
			Enable: b.Color != Equation{} || b.Alpha != Equation{}, Write: uint8(^b.Keep & (Red | Green | Blue | Alpha)),
			Color: b.Color.equation(&err), Alpha: b.Alpha.equation(&err),
		}
	}
	p.values = raster.Values{
		LineWidth:    min(max(s.LineWidth, 1), raster.MaxPointSize),
		BiasConstant: s.Depth.Bias, BiasSlope: s.Depth.BiasSlope, BiasClamp: s.Depth.BiasClamp,
		StencilFront: uint32(s.Front.Reference), StencilBack: uint32(s.Back.Reference), BlendConstant: s.BlendConstant,
	}
	return err
}

func finite(values ...float32) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) })
}

func (s Stencil) face(err *error) raster.StencilFace {
	op := func(op StencilOp) raster.StencilOp {
		return raster.StencilOp(pick(err, "a stencil operation", op, StencilKeep, stencilOps))
	}
	return raster.StencilFace{
		Compare: irmath.Comparison(pick(err, "a stencil's Compare", s.Compare, Always, compares)),
		Fail:    op(s.Fail), DepthFail: op(s.DepthFail), Pass: op(s.Pass), ReadMask: ^s.IgnoreBits, WriteMask: ^s.KeepBits,
	}
}

func (e Equation) equation(err *error) raster.Equation {
	return raster.Equation{
		Src: raster.Factor(pick(err, "a blend factor", e.Src, One, factors)),
		Op:  raster.BlendOp(pick(err, "a blend operation", e.Op, BlendAdd, blendOps)),
		Dst: raster.Factor(pick(err, "a blend factor", e.Dst, Zero, factors)),
	}
}
