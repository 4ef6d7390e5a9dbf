package stages

// Stage is a programmable stage of the pipeline.
type Stage uint8

// The stages, numbered as SPIR-V numbers its execution models.
const (
	Vertex Stage = iota
	TessControl
	TessEval
	Geometry
	Fragment
	Compute
)

func (s Stage) String() string {
	return [...]string{"vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment", "compute"}[s]
}

// Info is what a host needs to know of a shader.
type Info struct {
	Stage Stage

	// Inputs and Outputs list the scalars that the shader may read and write, in order of slot.
	Inputs, Outputs []Port
	// Declared lists the outputs that are declared, written or not. One that is never written is zero.
	Declared []Port

	Bindings    []Binding // those in use, in order of set and binding
	PushSize    int       // the bytes of push constants that the shader may read
	TableWords  int       // the length of its Table
	NumImages   int       // the length of Env.Images
	NumSamplers int       // the length of Env.Samplers

	Modes
	Traits
}

// Input returns the input in a slot, or nil if the shader does not read it.
func (i *Info) Input(s Slot) *Port { return findPort(i.Inputs, s) }

// Output returns the output in a slot, or nil if the shader does not write it.
func (i *Info) Output(s Slot) *Port { return findPort(i.Outputs, s) }

func findPort(ports []Port, s Slot) *Port {
	for i := range ports {
		if ports[i].Slot == s {
			return &ports[i]
		}
	}
	return nil
}

// Port is one scalar input or output.
type Port struct {
	Slot          Slot
	Type          Scalar
	Interpolation Interpolation // integers are always Flat
	Sampling      Sampling      // AtCenter, AtCentroid or AtSample
	PerVertex     bool          // read or written with a vertex index
	Name          string        // the variable's, for messages; may be empty

	fault error // why the shader must not use it, or nil
}

// Scalar is the type of a port, or of the texels of an image.
type Scalar uint8

// The scalar types.
const (
	Float Scalar = iota
	Int
	Uint
)

func (s Scalar) String() string { return [...]string{"float", "int", "uint"}[s] }

// Interpolation says how a fragment's input varies over a primitive.
type Interpolation uint8

// The kinds of interpolation.
const (
	Smooth Interpolation = iota
	Flat
	NoPerspective
)

// Sampling says where in a pixel an input is interpolated.
type Sampling uint8

// The places of interpolation.
const (
	AtCenter Sampling = iota
	AtCentroid
	AtSample
	AtOffset
)

// Modes holds the execution modes. A zero field is one that the shader does not declare: the two tessellation
// stages may each declare any of theirs.
type Modes struct {
	Primitive      Primitive // the tessellation domain, or a geometry shader's input
	OutPrimitive   Primitive // Points, Lines or Triangles: a geometry shader emits strips of them
	OutputVertices int       // of a patch (1 to 32), or the most that a geometry shader emits (to 1024)
	Invocations    int       // of a geometry shader, 1 to 32
	Spacing        Spacing
	Winding        Winding
	PointMode      bool

	EarlyTests bool

	LocalSize  [3]int // of a workgroup: each at least 1, and at most 1024 in all
	SharedSize int    // the bytes that Env.Shared points to
}

// Primitive is a kind of primitive or tessellation domain.
type Primitive uint8

// The primitives.
const (
	Points Primitive = iota + 1
	Lines
	LinesAdjacency
	Triangles
	TrianglesAdjacency
	Quads
	Isolines
)

// Spacing is how the tessellator divides an edge.
type Spacing uint8

// The spacings.
const (
	SpacingEqual Spacing = iota + 1
	SpacingFractionalEven
	SpacingFractionalOdd
)

// Winding is the order of the vertices of the tessellator's triangles.
type Winding uint8

// The windings.
const (
	Clockwise Winding = iota + 1
	CounterClockwise
)

// Traits tells what a shader may do.
type Traits struct {
	Discards         bool // by discard or demotion
	WritesDepth      bool
	WritesSampleMask bool
	SideEffects      bool // writes to buffers or images
	Derivatives      bool // needs whole quads: derivatives, or an implicit level of detail
	Interpolates     bool // calls Env.Interpolate
	PerSample        bool // reads SampleId, SamplePosition or an input that is interpolated at the sample
	ReadsOutputs     bool // calls Env.LoadOutput
	Barriers         bool // calls Env.Barrier
	Cost             int  // roughly how many IR instructions Emit makes
}
