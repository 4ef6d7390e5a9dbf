package trace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kiln/kiln/pipeline"
)

// state translates a pipeline, whose shaders are in files.
func (p Pipeline) state(files map[string][]byte) (pipeline.State, error) {
	var err error
	shader := func(name string) pipeline.Shader {
		if name == "" {
			return pipeline.Shader{}
		}
		if len(files[name]) == 0 {
			err = fmt.Errorf("the shader %q is missing or empty", name)
		}
		return pipeline.Shader{SPIRV: files[name], Entry: "main"}
	}
	second := func(key, value, first, second string) bool {
		if value != "" && value != first && value != second {
			err = fmt.Errorf("%s is %q: use %s or %s", key, value, first, second)
		}
		return value == second
	}
	s := pipeline.State{
		Vertex: shader(p.Vertex), TessControl: shader(p.TessControl), TessEval: shader(p.TessEval),
		Geometry: shader(p.Geometry), Fragment: shader(p.Fragment), Compute: shader(p.Compute),
		Constants: p.Constants,
		Topology:  p.Topology, Restart: p.Restart, PatchPoints: p.PatchPoints,
		TessLowerLeft: second("tessOrigin", p.TessOrigin, "UPPER_LEFT", "LOWER_LEFT"),
		Clockwise:     second("frontFace", p.FrontFace, "COUNTER_CLOCKWISE", "CLOCKWISE"),
		Cull:          p.Cull, Polygon: p.Polygon, LineWidth: p.LineWidth, DepthClamp: p.DepthClamp, NoRaster: p.Discard,
		Depth: pipeline.Depth{Bias: p.DepthBias.Constant, BiasSlope: p.DepthBias.Slope, BiasClamp: p.DepthBias.Clamp},
		Front: p.Stencil.Front.state(), Back: p.Stencil.Back.state(),
		BlendConstant: p.BlendConstant, AlphaToCoverage: p.AlphaToCoverage, SampleShading: p.SampleShading,
		SkipSamples: inverse(p.SampleMask),
	}
	if p.Depth != nil {
		s.Depth.Compare = cmp.Or(p.Depth.Compare, pipeline.Less)
		s.Depth.ReadOnly = p.Depth.Write != nil && !*p.Depth.Write
	}
	for _, v := range p.VertexBuffers {
		layout := pipeline.Layout{Stride: v.Stride, PerInstance: v.PerInstance}
		for _, a := range v.Attributes {
			layout.Attributes = append(layout.Attributes, pipeline.Attribute(a))
		}
		s.Layouts = append(s.Layouts, layout)
	}
	for _, b := range p.Blend {
		s.Blend = append(s.Blend, b.state())
	}
	return s, err
}

// inverse inverts a mask that defaults to all ones.
func inverse(mask *uint32) uint32 {
	if mask == nil {
		return 0
	}
	return ^*mask
}

func (f StencilFace) state() pipeline.Stencil {
	return pipeline.Stencil{
		Compare: f.Compare, Fail: f.Fail, DepthFail: f.DepthFail, Pass: f.Pass, Reference: uint8(f.Reference),
		IgnoreBits: uint8(inverse(f.ReadMask)), KeepBits: uint8(inverse(f.WriteMask)),
	}
}

func (b Blend) state() pipeline.Blend {
	equation := func(e [3]string) pipeline.Equation {
		return pipeline.Equation{Src: pipeline.Factor(e[0]), Op: pipeline.BlendOp(e[1]), Dst: pipeline.Factor(e[2])}
	}
	s := pipeline.Blend{Color: equation(b.Color), Alpha: equation(b.Alpha)}
	for i, letter := range "RGBA" {
		if b.Mask != nil && !strings.ContainsRune(strings.ToUpper(*b.Mask), letter) {
			s.Keep |= pipeline.Red << i
		}
	}
	return s
}

func (s Sampler) state() pipeline.Sampler {
	return pipeline.Sampler{
		Mag: cmp.Or(s.Mag, pipeline.Nearest), Min: cmp.Or(s.Min, pipeline.Nearest), Mip: cmp.Or(s.Mip, pipeline.Nearest),
		U: s.Address[0], V: s.Address[1], W: s.Address[2],
		Border:     pipeline.Border(strings.TrimPrefix(strings.TrimPrefix(s.Border, "FLOAT_"), "INT_")),
		Anisotropy: s.Anisotropy, LODBias: s.LODBias, MinLOD: s.MinLOD, MaxLOD: s.MaxLOD, Compare: s.Compare,
	}
}
