package pipeline

// Shader names one entry point of a SPIR-V module. The zero value is an absent stage.
type Shader struct {
	// SPIRV is the module. It is not used after NewPipeline has returned.
	SPIRV []byte
	// Entry is the entry point's name. The default is the module's only one of the stage, or else "main".
	Entry string
}

// State describes a pipeline. It needs a Vertex shader or, alone, a Compute shader. The rest defaults to filled
// triangles with no culling, depth test or blending.
type State struct {
	Vertex, TessControl, TessEval, Geometry, Fragment, Compute Shader
	// Constants gives specialization constants their 32-bit patterns, by id, in every stage.
	Constants map[uint32]uint32

	// Layouts describes each of Draw.Vertices. See LayoutOf.
	Layouts []Layout
	// Topology defaults to TriangleList, or to PatchList if there are tessellation stages.
	Topology Topology
	// Restart makes the largest value of the index type begin a new strip or fan.
	Restart bool
	// PatchPoints is the number of vertices in a patch, up to 32. The default is 3.
	PatchPoints int
	// TessLowerLeft puts the origin of the tessellation domain where OpenGL has it.
	TessLowerLeft bool

	Cull Cull
	// Clockwise makes clockwise triangles, as seen in the picture, face the front.
	Clockwise bool
	Polygon   Polygon
	// LineWidth is in pixels. The default is 1.
	LineWidth float32
	// DepthClamp clamps depth to the viewport's range instead of clipping to the near and far planes.
	DepthClamp bool
	// NoRaster discards all primitives before they are rasterized.
	NoRaster bool

	Depth Depth
	// Front and Back hold the stencil test of each face. Points and lines use Front.
	Front, Back Stencil

	// Blend has an element for each colour target. A target without one is overwritten.
	Blend         []Blend
	BlendConstant [4]float32

	AlphaToCoverage bool
	// SampleShading runs the fragment shader once for each sample.
	SampleShading bool
	// SkipSamples has a bit set for each sample that is never covered: the inverse of Vulkan's sample mask.
	SkipSamples uint32
}

// Topology says how vertices form primitives.
type Topology string

// The topologies.
const (
	PointList                  Topology = "POINT_LIST"
	LineList                   Topology = "LINE_LIST"
	LineStrip                  Topology = "LINE_STRIP"
	TriangleList               Topology = "TRIANGLE_LIST"
	TriangleStrip              Topology = "TRIANGLE_STRIP"
	TriangleFan                Topology = "TRIANGLE_FAN"
	LineListWithAdjacency      Topology = "LINE_LIST_WITH_ADJACENCY"
	LineStripWithAdjacency     Topology = "LINE_STRIP_WITH_ADJACENCY"
	TriangleListWithAdjacency  Topology = "TRIANGLE_LIST_WITH_ADJACENCY"
	TriangleStripWithAdjacency Topology = "TRIANGLE_STRIP_WITH_ADJACENCY"
	PatchList                  Topology = "PATCH_LIST"
)

// Cull says which triangles are dropped.
type Cull string

// The cull modes. The default is CullNone.
const (
	CullNone  Cull = "NONE"
	CullFront Cull = "FRONT"
	CullBack  Cull = "BACK"
	CullAll   Cull = "FRONT_AND_BACK"
)

// Polygon says how a triangle is drawn.
type Polygon string

// The polygon modes. The default is PolygonFill.
const (
	PolygonFill  Polygon = "FILL"
	PolygonLine  Polygon = "LINE"
	PolygonPoint Polygon = "POINT"
)

// Compare is a test of a new value, on the left, against a stored one.
type Compare string

// The comparisons.
const (
	Never          Compare = "NEVER"
	Less           Compare = "LESS"
	Equal          Compare = "EQUAL"
	LessOrEqual    Compare = "LESS_OR_EQUAL"
	Greater        Compare = "GREATER"
	NotEqual       Compare = "NOT_EQUAL"
	GreaterOrEqual Compare = "GREATER_OR_EQUAL"
	Always         Compare = "ALWAYS"
)

// Depth is the depth test.
type Depth struct {
	// Compare turns the test on. Without it, depth is neither tested nor written.
	Compare Compare
	// ReadOnly tests without writing.
	ReadOnly bool
	// Bias, in the format's smallest steps, and BiasSlope, times a triangle's slope, are added to its depth.
	// BiasClamp, unless zero, limits their sum.
	Bias, BiasSlope, BiasClamp float32
}

// Stencil is the stencil test of one face. The zero value passes and changes nothing.
type Stencil struct {
	// Compare tests Reference against the stored value. The default is Always.
	Compare               Compare
	Fail, DepthFail, Pass StencilOp
	Reference             uint8
	// IgnoreBits are not compared and KeepBits are not written: the inverses of Vulkan's masks.
	IgnoreBits, KeepBits uint8
}

// StencilOp says what becomes of a stored stencil value.
type StencilOp string

// The stencil operations. The default is StencilKeep.
const (
	StencilKeep           StencilOp = "KEEP"
	StencilZero           StencilOp = "ZERO"
	StencilReplace        StencilOp = "REPLACE"
	StencilIncrementClamp StencilOp = "INCREMENT_AND_CLAMP"
	StencilDecrementClamp StencilOp = "DECREMENT_AND_CLAMP"
	StencilInvert         StencilOp = "INVERT"
	StencilIncrementWrap  StencilOp = "INCREMENT_AND_WRAP"
	StencilDecrementWrap  StencilOp = "DECREMENT_AND_WRAP"
)

// Blend says how a shader's output is combined with a colour target. The zero value overwrites it.
type Blend struct {
	Color, Alpha Equation
	// Keep lists the channels that are not written: the inverse of Vulkan's write mask.
	Keep Channels
}

// Equation computes Op(source × Src, destination × Dst). The defaults are One, BlendAdd and Zero.
type Equation struct {
	Src Factor
	Op  BlendOp
	Dst Factor
}

// Channels is a set of colour channels.
type Channels uint8

// The channels.
const (
	Red Channels = 1 << iota
	Green
	Blue
	Alpha
)

// BlendOp combines the two sides of an Equation.
type BlendOp string

// The blend operations. BlendMin and BlendMax ignore the factors.
const (
	BlendAdd             BlendOp = "ADD"
	BlendSubtract        BlendOp = "SUBTRACT"
	BlendReverseSubtract BlendOp = "REVERSE_SUBTRACT"
	BlendMin             BlendOp = "MIN"
	BlendMax             BlendOp = "MAX"
)

// Factor weighs one side of an Equation.
type Factor string

// The blend factors. Src1 is the shader's output with location 0 and index 1.
const (
	Zero                  Factor = "ZERO"
	One                   Factor = "ONE"
	SrcColor              Factor = "SRC_COLOR"
	OneMinusSrcColor      Factor = "ONE_MINUS_SRC_COLOR"
	DstColor              Factor = "DST_COLOR"
	OneMinusDstColor      Factor = "ONE_MINUS_DST_COLOR"
	SrcAlpha              Factor = "SRC_ALPHA"
	OneMinusSrcAlpha      Factor = "ONE_MINUS_SRC_ALPHA"
	DstAlpha              Factor = "DST_ALPHA"
	OneMinusDstAlpha      Factor = "ONE_MINUS_DST_ALPHA"
	ConstantColor         Factor = "CONSTANT_COLOR"
	OneMinusConstantColor Factor = "ONE_MINUS_CONSTANT_COLOR"
	ConstantAlpha         Factor = "CONSTANT_ALPHA"
	OneMinusConstantAlpha Factor = "ONE_MINUS_CONSTANT_ALPHA"
	SrcAlphaSaturate      Factor = "SRC_ALPHA_SATURATE"
	Src1Color             Factor = "SRC1_COLOR"
	OneMinusSrc1Color     Factor = "ONE_MINUS_SRC1_COLOR"
	Src1Alpha             Factor = "SRC1_ALPHA"
	OneMinusSrc1Alpha     Factor = "ONE_MINUS_SRC1_ALPHA"
)
