package raster

import (
	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
)

// Limits of the rasterizer.
const (
	MaxSize      = 16384 // pixels along a side of a target
	MaxLayers    = 2048
	MaxTargets   = 8
	MaxSamples   = 4 // a pass has one sample or this many
	MaxViewports = 16
	MaxVaryings  = 128  // 32-bit words
	MaxDistances = 8    // clip distances, and cull distances
	MaxPointSize = 1024 // also the widest line
)

// Kind is a kind of primitive. Its value is its number of vertices.
type Kind uint8

// The kinds of primitive.
const (
	Points Kind = 1 + iota
	Lines
	Triangles
)

// StencilOp is numbered as VkStencilOp.
type StencilOp uint8

// The stencil operations.
const (
	Keep StencilOp = iota
	Clear
	Replace
	IncrementClamp
	DecrementClamp
	Invert
	IncrementWrap
	DecrementWrap
)

// Factor is a blend factor, numbered as VkBlendFactor.
type Factor uint8

// The blend factors. Each OneMinus follows the factor that it is one minus.
const (
	Zero Factor = iota
	One
	SrcColor
	OneMinusSrcColor
	DstColor
	OneMinusDstColor
	SrcAlpha
	OneMinusSrcAlpha
	DstAlpha
	OneMinusDstAlpha
	ConstantColor
	OneMinusConstantColor
	ConstantAlpha
	OneMinusConstantAlpha
	SrcAlphaSaturate
	Src1Color
	OneMinusSrc1Color
	Src1Alpha
	OneMinusSrc1Alpha
)

// BlendOp is numbered as VkBlendOp.
type BlendOp uint8

// The blend operations.
const (
	Add BlendOp = iota
	Subtract
	ReverseSubtract
	Min
	Max
)

// An Equation blends some channels: Src*source Op Dst*destination.
type Equation struct {
	Src Factor
	Op  BlendOp
	Dst Factor
}

// Blend says how a fragment's colour reaches one target.
type Blend struct {
	Enable       bool // ignored for integer formats
	Color, Alpha Equation
	Write        uint8 // a bit for each channel that is written, red lowest
}

// Depth is the depth test. It is ignored in a pass without depth.
type Depth struct {
	Test    bool
	Write   bool // ignored without Test
	Compare irmath.Comparison
}

// StencilFace is the stencil test for one facing.
type StencilFace struct {
	Compare               irmath.Comparison
	Fail, DepthFail, Pass StencilOp
	ReadMask, WriteMask   uint8
}

// Stencil is the stencil test. It is ignored in a pass without stencil.
type Stencil struct {
	Test        bool
	Front, Back StencilFace
}

// State is the fixed-function state that routines are specialized on.
type State struct {
	Kind                Kind // what the Source submits
	Polygon             Kind // Points or Lines to draw triangles as those; otherwise they are filled
	CullFront, CullBack bool
	FrontClockwise      bool
	Discard             bool // nothing is rasterized
	Depth               Depth
	Stencil             Stencil
	Blend               [MaxTargets]Blend
	AlphaToCoverage     bool
	SampleShading       bool
	SamplesOff          uint8 // the inverse of Vulkan's sample mask
	Counted             bool  // the draws have Counters
}

// Values is the fixed-function state that routines read from memory, so that a change compiles nothing.
type Values struct {
	LineWidth                          float32
	BiasConstant, BiasSlope, BiasClamp float32
	StencilFront, StencilBack          uint32 // the reference values
	BlendConstant                      [4]float32
}

// Targets describes a pass's attachments, as far as routines depend on them. Pass.Targets makes it.
type Targets struct {
	Color   [MaxTargets]format.Format // zero where there is none
	Depth   format.Format             // zero if there is none
	Stencil bool
	Samples int
}
