// Package spirv reads, reflects and links SPIR-V modules, versions 1.0 to 1.6.
//
// [Parse] describes what a module asks of a pipeline. The description is plain data that encoding/json can write.
// Parse checks a module's structure and is safe on any input; it is not a full validator.
//
// A module may be up to 16 MiB, with 256 entry points, ids below 2^22 and types nested 255 deep.
package spirv

import (
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Every error of this package matches one of these under errors.Is.
var (
	// ErrInvalid marks a module that is malformed, or modules that do not fit together.
	ErrInvalid = kilnerr.ErrInvalid
	// ErrUnsupported marks a module that needs a feature Kiln lacks, or exceeds a limit.
	ErrUnsupported = kilnerr.ErrUnsupported
)

// MaxBytes is the size of the largest module that [Parse] accepts.
const MaxBytes = spv.MaxBytes

// Module is a parsed module. Treat it as read-only; goroutines may then share it.
type Module struct {
	Version       string         `json:"version"` // such as "1.5"
	Capabilities  []string       `json:"capabilities,omitempty"`
	Extensions    []string       `json:"extensions,omitempty"`
	EntryPoints   []EntryPoint   `json:"entryPoints,omitempty"`
	SpecConstants []SpecConstant `json:"specConstants,omitempty"` // one for each id, in order
	Symbols       []Symbol       `json:"symbols,omitempty"`

	code []byte
}

// Parse reads a binary module of either byte order. It copies code.
func Parse(code []byte) (*Module, error) {
	decoded, err := spv.Decode(code)
	if err != nil {
		return nil, err
	}
	m, err := describe(decoded)
	if err != nil {
		return nil, err
	}
	m.code = slices.Clone(code)
	return m, nil
}

// Bytes returns the module's binary. The caller must not change it.
func (m *Module) Bytes() []byte { return m.code }

// EntryPoint returns the entry point of a stage with the given name, or with "" the stage's first.
// It returns nil if there is none.
func (m *Module) EntryPoint(stage Stage, name string) *EntryPoint {
	for i := range m.EntryPoints {
		if e := &m.EntryPoints[i]; e.Stage == stage && (name == "" || name == e.Name) {
			return e
		}
	}
	return nil
}

// Stage is a shader stage. One that Kiln cannot run has the name of its execution model, such as "MeshEXT".
type Stage string

// The stages that Kiln runs.
const (
	Vertex      Stage = "vertex"
	TessControl Stage = "tessControl"
	TessEval    Stage = "tessEval"
	Geometry    Stage = "geometry"
	Fragment    Stage = "fragment"
	Compute     Stage = "compute"
)

// EntryPoint describes one shader of a module.
type EntryPoint struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
	// Modes holds the execution modes by their names in the specification, with their operands.
	// An operand that is a constant's id is given as its default value.
	Modes map[string][]uint32 `json:"modes,omitempty"`
	// WorkgroupSize is a compute shader's size, given the defaults of specialization constants.
	WorkgroupSize [3]int     `json:"workgroupSize,omitzero"`
	Inputs        []Variable `json:"inputs,omitempty"`
	Outputs       []Variable `json:"outputs,omitempty"`
	// Bindings lists the resources that the shader's code refers to, in order of set and binding.
	Bindings []Binding `json:"bindings,omitempty"`
	// PushConstants is the block of push constants that the code refers to, or nil.
	PushConstants *PushConstants `json:"pushConstants,omitempty"`
}

// Variable is an input or an output. Each member of an interface block is a Variable of its own.
type Variable struct {
	Name string `json:"name,omitempty"`
	// BuiltIn is the name of a built-in, such as "Position". Its Location is -1.
	BuiltIn   string `json:"builtIn,omitempty"`
	Location  int    `json:"location"`
	Component int    `json:"component,omitempty"`
	Index     int    `json:"index,omitempty"` // 1 for the second source of dual-source blending
	// PerVertex says that the stage sees an array of Type, with an element for each vertex.
	PerVertex     bool  `json:"perVertex,omitempty"`
	Patch         bool  `json:"patch,omitempty"`
	Flat          bool  `json:"flat,omitempty"`
	NoPerspective bool  `json:"noPerspective,omitempty"`
	Centroid      bool  `json:"centroid,omitempty"`
	Sample        bool  `json:"sample,omitempty"`
	Type          *Type `json:"type"`
}

// BindingKind is the kind of resource that a binding takes.
type BindingKind string

// The kinds of binding.
const (
	UniformBuffer        BindingKind = "uniformBuffer"
	StorageBuffer        BindingKind = "storageBuffer"
	CombinedImageSampler BindingKind = "combinedImageSampler"
	SampledImage         BindingKind = "sampledImage"
	Sampler              BindingKind = "sampler"
	StorageImage         BindingKind = "storageImage"
	UniformTexelBuffer   BindingKind = "uniformTexelBuffer"
	StorageTexelBuffer   BindingKind = "storageTexelBuffer"
	InputAttachment      BindingKind = "inputAttachment"
	OtherBinding         BindingKind = "other"
)

// Access says what a shader declares that it may do to a resource.
type Access string

// The kinds of access.
const (
	ReadOnly  Access = "read"
	WriteOnly Access = "write"
	ReadWrite Access = "readWrite"
)

// Binding is a resource that a shader uses.
type Binding struct {
	// Name is the variable's name or, if it has none, that of its block. The latter is also Type.Name.
	Name    string      `json:"name,omitempty"`
	Set     int         `json:"set"`
	Binding int         `json:"binding"`
	Kind    BindingKind `json:"kind"`
	Access  Access      `json:"access"`
	// Count is the length of an array of resources: 1 for a single one, and 0 if the length is open.
	Count int `json:"count"`
	// Type describes one resource. For a buffer it is a struct, whose Size is the least that the buffer needs.
	Type *Type `json:"type"`
}

// PushConstants is a block of push constants.
type PushConstants struct {
	Name string `json:"name,omitempty"` // as for a Binding
	Type *Type  `json:"type"`
}

// SpecConstant is a specialization constant.
type SpecConstant struct {
	Name    string `json:"name,omitempty"`
	ID      uint32 `json:"id"`
	Type    *Type  `json:"type"`
	Default uint64 `json:"default"` // the bits of its value
}

// Symbol is a function or variable that a module offers to others or needs from them.
type Symbol struct {
	Name    string `json:"name"`
	Linkage string `json:"linkage"` // "Export", "Import" or "LinkOnceODR"
}
