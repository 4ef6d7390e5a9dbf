package pipeline

import "image"

// Step is a unit of work: a Pass, a Dispatch, a Copy or a MakeMips.
type Step interface {
	record(r *recorder) error
}

// Pass draws into a set of targets, which must agree in size, layers and samples. It uses the first level and all
// layers of each image: see Image.View. An image cannot be both a target and a texture of one pass.
type Pass struct {
	// Color has a target for each output location of the fragment shaders, up to 8. The zero Target is none.
	Color []Target
	Depth DepthTarget
	// Size is the area of a pass that has no targets.
	Size image.Point
	// Bind gives resources to every draw that does not bind them itself.
	Bind  []Binding
	Draws []Draw
}

// Color is red, green, blue and alpha as a shader would write them: linear, or whole numbers for an integer format.
type Color [4]float64

// Target is an image that a pass draws colour into.
type Target struct {
	Image *Image
	// Clear fills the image first. If it is nil, the image keeps its contents.
	Clear *Color
	// Resolve, if set, receives the average of each pixel's samples (sample 0, for an integer format).
	Resolve *Image
	// Discard says that nothing reads Image after the pass, so that it need not be written.
	Discard bool
}

// DepthTarget is the depth and stencil image of a pass. The zero value is none.
type DepthTarget struct {
	Image *Image
	// Clear and ClearStencil fill the image first, as in Clear: new(float32(1)). Where nil, it keeps its contents.
	Clear        *float32
	ClearStencil *uint8
	// Discard says that nothing reads Image after the pass, so that it need not be written.
	Discard bool
}

// Draw is one draw of a pass.
type Draw struct {
	Pipeline *Pipeline
	// Vertices has a slice for each of the pipeline's Layouts.
	Vertices []any
	// Indices is a []uint16, a []uint32 or nil.
	Indices any
	// Count is the number of vertices, or of indices, to draw, beginning at First. With 0, nothing is drawn.
	Count, First int
	// Instances is the number of copies to draw, beginning at FirstInstance. The default is 1.
	Instances, FirstInstance int
	// BaseVertex is added to each index.
	BaseVertex int
	// Viewports and Scissors default to the whole target. A shader's ViewportIndex picks from up to 16 viewports;
	// there may be one scissor for each, or one for all.
	Viewports []Viewport
	Scissors  []image.Rectangle

	// Push holds the push constants: a struct, laid out as for a Binding, or a slice that has their bytes.
	// Bytes that a slice lacks are zero.
	Push any
	Bind []Binding
	// Query, if set, counts what the draw does. Draws may share one. A counted draw is slower where it is overdrawn.
	Query *Query
}

// Viewport maps clip space to pixels and depth. A negative Height turns the picture over.
type Viewport struct {
	X, Y, Width, Height float32
	// Depths holds those of the near and the far plane, each from 0 to 1. If it is nil, they are 0 and 1.
	Depths *[2]float32
}

// Binding gives a resource to a shader. One that no shader uses is ignored.
type Binding struct {
	// Name is that of the shader's variable or block. If it is empty, Set and Binding say which is meant.
	Name         string
	Set, Binding int
	// Element is the index in an array of resources.
	Element int
	// Value is one of:
	//   - a slice, for a storage or uniform buffer, whose bytes the shader sees as they lie;
	//   - a struct or a pointer to one, for a uniform block: its fields are copied to the block's members, in
	//     order or by name, with the padding that the shader wants. A vector or a matrix (column by column) takes
	//     any array or struct with as many numbers, and bool, int and float64 are converted;
	//   - a Texture, for an image with a sampler;
	//   - an *Image, for a sampled or storage image (with the zero Sampler, if the shader wants one);
	//   - a Sampler.
	Value any
}

// Query holds counts of work done. Each run replaces them.
type Query struct {
	// Samples counts those that passed the depth and stencil tests: an occlusion query.
	Samples uint64
	// InputVertices and InputPrimitives count what was assembled from vertex and index buffers.
	InputVertices, InputPrimitives uint64
	// Patches counts those given to the tessellation control shader.
	Patches uint64
	// GeometryPrimitives counts those that the geometry shader emitted.
	GeometryPrimitives uint64
	// RasterPrimitives counts those that reached clipping.
	RasterPrimitives uint64
	// The numbers of invocations of the vertex, evaluation and fragment shaders may change in any release.
	VertexInvocations, TessEvalInvocations, GeometryInvocations, FragmentInvocations, ComputeInvocations uint64
}

// Dispatch runs a compute shader.
type Dispatch struct {
	Pipeline *Pipeline
	// X, Y and Z count workgroups. Y and Z default to 1; with an X of 0, nothing runs.
	X, Y, Z int
	// Push, Bind and Query are as for a Draw.
	Push  any
	Bind  []Binding
	Query *Query
}

// Copy copies the first level of an image, with all its layers, to another of the same size and format.
type Copy struct{ From, To *Image }

// MakeMips fills each level of an image but the first with a half-size copy of the level before.
// It averages sRGB formats in linear light.
type MakeMips struct{ Image *Image }
