// Package trace reads, writes and plays traces. A trace is one frame of rendering, written down so that any renderer
// can play it: a folder with a trace.json and the files that it names. Its meaning is Vulkan 1.3's, and its
// enumerations are Vulkan's names without their prefix. Every field that is left out takes the format's default.
package trace

import (
	"encoding/hex"

	"github.com/kiln/kiln/pipeline"
)

// Trace is a trace.json with the files that it names.
type Trace struct {
	Buffers   map[string]Buffer   `json:"buffers,omitempty"`
	Images    map[string]Image    `json:"images,omitempty"`
	Samplers  map[string]Sampler  `json:"samplers,omitempty"`
	Pipelines map[string]Pipeline `json:"pipelines,omitempty"`
	Passes    []Pass              `json:"passes"`
	// Outputs names the images and buffers that a player writes out.
	Outputs []string `json:"outputs"`
	// Files holds the contents of the other files in the folder, by name.
	Files map[string][]byte `json:"-"`
}

// Hex is bytes that JSON spells in hexadecimal.
type Hex []byte

// MarshalText implements encoding.TextMarshaler.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(Hex{}, text)
	return err
}

// Data gives a resource its bytes, from a file or in place.
type Data struct {
	File string `json:"file,omitempty"`
	Hex  Hex    `json:"hex,omitzero"`
}

// Buffer has Data, or else Size zeros.
type Buffer struct {
	Data
	Size int `json:"size,omitempty"`
}

// Image has two or three numbers as its Size. Its Data holds level after level, each with all its layers.
type Image struct {
	Data
	Format  pipeline.Format    `json:"format"`
	Size    []int              `json:"size"`
	Type    pipeline.ImageType `json:"type,omitempty"`
	Layers  int                `json:"layers,omitempty"`
	Levels  int                `json:"levels,omitempty"`
	Samples int                `json:"samples,omitempty"`
}

// Sampler's filters default to NEAREST. Its Border begins with FLOAT_ or INT_.
type Sampler struct {
	Mag        pipeline.Filter     `json:"mag,omitempty"`
	Min        pipeline.Filter     `json:"min,omitempty"`
	Mip        pipeline.Filter     `json:"mip,omitempty"`
	Address    [3]pipeline.Address `json:"address,omitzero"`
	Border     string              `json:"border,omitempty"`
	Anisotropy float32             `json:"anisotropy,omitempty"`
	LODBias    float32             `json:"lodBias,omitempty"`
	MinLOD     float32             `json:"minLod,omitempty"`
	MaxLOD     *float32            `json:"maxLod,omitempty"`
	Compare    pipeline.Compare    `json:"compare,omitempty"`
}

// Pipeline names a SPIR-V file for each stage, whose entry point is main.
type Pipeline struct {
	Vertex      string            `json:"vertex,omitempty"`
	TessControl string            `json:"tessControl,omitempty"`
	TessEval    string            `json:"tessEval,omitempty"`
	Geometry    string            `json:"geometry,omitempty"`
	Fragment    string            `json:"fragment,omitempty"`
	Compute     string            `json:"compute,omitempty"`
	Constants   map[uint32]uint32 `json:"constants,omitempty"`

	VertexBuffers []VertexBuffer    `json:"vertexBuffers,omitempty"`
	Topology      pipeline.Topology `json:"topology,omitempty"`
	Restart       bool              `json:"restart,omitempty"`
	PatchPoints   int               `json:"patchPoints,omitempty"`
	TessOrigin    string            `json:"tessOrigin,omitempty"`

	Cull       pipeline.Cull    `json:"cull,omitempty"`
	FrontFace  string           `json:"frontFace,omitempty"`
	Polygon    pipeline.Polygon `json:"polygon,omitempty"`
	LineWidth  float32          `json:"lineWidth,omitempty"`
	DepthClamp bool             `json:"depthClamp,omitempty"`
	Discard    bool             `json:"discard,omitempty"`

	DepthBias DepthBias `json:"depthBias,omitzero"`
	Depth     *Depth    `json:"depth,omitempty"`
	Stencil   Stencil   `json:"stencil,omitzero"`

	Blend           []Blend    `json:"blend,omitempty"`
	BlendConstant   [4]float32 `json:"blendConstant,omitzero"`
	AlphaToCoverage bool       `json:"alphaToCoverage,omitempty"`
	SampleShading   bool       `json:"sampleShading,omitempty"`
	SampleMask      *uint32    `json:"sampleMask,omitempty"`
}

// VertexBuffer is the layout of one vertex buffer.
type VertexBuffer struct {
	Stride      int         `json:"stride"`
	PerInstance bool        `json:"perInstance,omitempty"`
	Attributes  []Attribute `json:"attributes"`
}

// Attribute is one input of a vertex shader.
type Attribute struct {
	Location int             `json:"location"`
	Format   pipeline.Format `json:"format"`
	Offset   int             `json:"offset,omitempty"`
}

// DepthBias is added to the depth of triangles.
type DepthBias struct {
	Constant float32 `json:"constant,omitempty"`
	Slope    float32 `json:"slope,omitempty"`
	Clamp    float32 `json:"clamp,omitempty"`
}

// Depth is a depth test. It defaults to LESS, with writing.
type Depth struct {
	Compare pipeline.Compare `json:"compare,omitempty"`
	Write   *bool            `json:"write,omitempty"`
}

// Stencil is a stencil test.
type Stencil struct {
	Front StencilFace `json:"front"`
	Back  StencilFace `json:"back"`
}

// StencilFace is the stencil test of one face.
type StencilFace struct {
	Compare   pipeline.Compare   `json:"compare,omitempty"`
	Fail      pipeline.StencilOp `json:"fail,omitempty"`
	DepthFail pipeline.StencilOp `json:"depthFail,omitempty"`
	Pass      pipeline.StencilOp `json:"pass,omitempty"`
	Reference uint32             `json:"reference,omitempty"`
	ReadMask  *uint32            `json:"readMask,omitempty"`
	WriteMask *uint32            `json:"writeMask,omitempty"`
}

// Blend gives each equation as source factor, operation and destination factor. Mask has letters of RGBA.
type Blend struct {
	Color [3]string `json:"color,omitzero"`
	Alpha [3]string `json:"alpha,omitzero"`
	Mask  *string   `json:"mask,omitempty"`
}

// Pass is a copy if it has Copy, a dispatch if it has Dispatch, and otherwise renders.
type Pass struct {
	Color []Attachment     `json:"color,omitempty"`
	Depth *DepthAttachment `json:"depth,omitempty"`
	Draws []Draw           `json:"draws,omitempty"`

	Dispatch *[3]int `json:"dispatch,omitempty"`
	Pipeline string  `json:"pipeline,omitempty"`
	Push     Hex     `json:"push,omitempty"`
	Bind     []Bind  `json:"bind,omitempty"`

	Copy string `json:"copy,omitempty"`
	To   string `json:"to,omitempty"`
}

// Attachment is a colour target.
type Attachment struct {
	Image   string          `json:"image"`
	Clear   *pipeline.Color `json:"clear,omitempty"`
	Resolve string          `json:"resolve,omitempty"`
	Discard bool            `json:"discard,omitempty"`
}

// DepthAttachment is a depth and stencil target.
type DepthAttachment struct {
	Image        string   `json:"image"`
	Clear        *float32 `json:"clear,omitempty"`
	ClearStencil *uint8   `json:"clearStencil,omitempty"`
	Discard      bool     `json:"discard,omitempty"`
}

// Draw is one draw.
type Draw struct {
	Pipeline      string      `json:"pipeline"`
	Count         int         `json:"count"`
	First         int         `json:"first,omitempty"`
	Instances     *int        `json:"instances,omitempty"`
	FirstInstance int         `json:"firstInstance,omitempty"`
	VertexBuffers []string    `json:"vertexBuffers,omitempty"`
	Index         *Index      `json:"index,omitempty"`
	BaseVertex    int         `json:"baseVertex,omitempty"`
	Viewport      *[6]float32 `json:"viewport,omitempty"`
	Scissor       *[4]int     `json:"scissor,omitempty"`
	Push          Hex         `json:"push,omitempty"`
	Bind          []Bind      `json:"bind,omitempty"`
}

// Index is an index buffer of Type UINT16 or UINT32.
type Index struct {
	Buffer string `json:"buffer"`
	Type   string `json:"type"`
}

// Bind binds one resource, or an Image with a Sampler.
type Bind struct {
	Set          int    `json:"set,omitempty"`
	Binding      int    `json:"binding"`
	Element      int    `json:"element,omitempty"`
	Uniform      string `json:"uniform,omitempty"`
	Storage      string `json:"storage,omitempty"`
	Offset       int    `json:"offset,omitempty"`
	Size         *int   `json:"size,omitempty"`
	Image        string `json:"image,omitempty"`
	Sampler      string `json:"sampler,omitempty"`
	StorageImage string `json:"storageImage,omitempty"`
}
