package spirv

import (
	"fmt"
	"math"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/spv"
)

// TypeKind tells what a Type is.
type TypeKind string

// The kinds of type.
const (
	KindBool    TypeKind = "bool"
	KindInt     TypeKind = "int"
	KindUint    TypeKind = "uint"
	KindFloat   TypeKind = "float"
	KindVector  TypeKind = "vector"
	KindMatrix  TypeKind = "matrix"
	KindArray   TypeKind = "array"
	KindStruct  TypeKind = "struct"
	KindImage   TypeKind = "image" // with or without a sampler
	KindSampler TypeKind = "sampler"
	KindOther   TypeKind = "other"
)

// Type is a type with its layout in memory. Within a value that starts at byte 0:
//
//	component i of a vector   is at i*Elem.Size
//	element i of an array     is at i*Stride
//	column c, row r           is at c*Stride + r*Elem.Elem.Size, or with RowMajor at r*Stride + c*Elem.Elem.Size
//	member i of a struct      is at Members[i].Offset
//
// Strides and offsets are zero in a type that is in no buffer.
type Type struct {
	Kind TypeKind `json:"kind"`
	Name string   `json:"name,omitempty"` // of a struct
	// Size is the number of bytes up to the end of the last scalar. An array of open length counts as empty.
	Size int `json:"size,omitempty"`
	// Len counts a vector's components, a matrix's columns or an array's elements. It is 0 for an array of open
	// length, and follows the defaults of specialization constants.
	Len int `json:"len,omitempty"`
	// Elem is a vector's component, a matrix's column, an array's element, or a component of an image's texel.
	Elem     *Type    `json:"elem,omitempty"`
	Stride   int      `json:"stride,omitempty"`
	RowMajor bool     `json:"rowMajor,omitempty"`
	Members  []Member `json:"members,omitempty"`
	Image    *Image   `json:"image,omitempty"`

	nodes int // the size of the tree, counting shared parts each time
}

// Member is a member of a struct.
type Member struct {
	Name   string `json:"name,omitempty"`
	Offset int    `json:"offset"`
	Type   *Type  `json:"type"`
}

// Image describes an image type.
type Image struct {
	Dim          string `json:"dim"` // "1D", "2D", "3D", "Cube", "Rect", "Buffer" or "SubpassData"
	Arrayed      bool   `json:"arrayed,omitempty"`
	Multisampled bool   `json:"multisampled,omitempty"`
	Depth        bool   `json:"depth,omitempty"`
	Format       string `json:"format,omitempty"` // such as "Rgba8", where the shader states one
}

// String spells the type briefly, as in "float32x3", "float32x4x4" or "[16]Lamp".
func (t *Type) String() string {
	switch t.Kind {
	case KindInt, KindUint, KindFloat:
		return fmt.Sprint(t.Kind, 8*t.Size)
	case KindVector, KindMatrix:
		return fmt.Sprintf("%vx%d", t.Elem, t.Len)
	case KindArray:
		return fmt.Sprintf("[%.0d]%v", t.Len, t.Elem)
	case KindImage:
		s := "image" + t.Image.Dim
		if t.Image.Multisampled {
			s += "MS"
		}
		if t.Image.Arrayed {
			s += "Array"
		}
		if t.Image.Depth {
			s += "Shadow"
		}
		return fmt.Sprintf("%s<%v>", s, t.Elem)
	}
	if t.Name != "" {
		return t.Name
	}
	return string(t.Kind)
}

// placed is a type together with the matrix layout that a struct's member passes down to it.
type placed struct {
	id           spv.ID
	matrixStride int
	rowMajor     bool
}

// maxTypeNodes bounds the description of a module, in which shared types could otherwise unfold exponentially.
const maxTypeNodes = 1 << 20

// typeOf describes a type for a place in the module's description.
func (r *reflector) typeOf(id spv.ID) *Type {
	t := r.build(placed{id: id})
	r.spend(t.nodes)
	return t
}

func (r *reflector) build(p placed) *Type {
	if t := r.types[p]; t != nil {
		return t
	}
	t := &Type{Kind: KindOther, nodes: 1}
	if r.spend(1); r.err != nil {
		return t
	}
	r.types[p] = t
	part := func(p placed) *Type {
		inner := r.build(p)
		t.nodes = min(t.nodes+inner.nodes, maxTypeNodes+1)
		return inner
	}
	switch in := r.Def(p.id); in.Op {
	case spv.OpTypeBool:
		t.Kind, t.Size = KindBool, 4
	case spv.OpTypeInt:
		t.Kind, t.Size = KindUint, int(in.Args[0]/8)
		if in.Args[1] != 0 {
			t.Kind = KindInt
		}
	case spv.OpTypeFloat:
		t.Kind, t.Size = KindFloat, int(in.Args[0]/8)
	case spv.OpTypeVector:
		t.Kind, t.Elem, t.Len = KindVector, part(placed{id: in.Args[0]}), r.components(in)
		if t.Size = r.extent(t.Len, t.Elem.Size, t.Elem.Size); t.Elem.Elem != nil || t.Elem.Size == 0 {
			r.invalid("%v has components that are not scalars", in)
		}
	case spv.OpTypeMatrix:
		t.Kind, t.Elem, t.Len = KindMatrix, part(placed{id: in.Args[0]}), r.components(in)
		t.Stride, t.RowMajor = p.matrixStride, p.rowMajor
		switch {
		case t.Elem.Kind != KindVector:
			r.invalid("%v has columns that are not vectors", in)
		case t.RowMajor:
			t.Size = r.extent(t.Elem.Len, t.Stride, r.extent(t.Len, 0, t.Elem.Elem.Size))
		default:
			t.Size = r.extent(t.Len, t.Stride, t.Elem.Size)
		}
	case spv.OpTypeArray, spv.OpTypeRuntimeArray:
		t.Kind, t.Elem = KindArray, part(placed{in.Args[0], p.matrixStride, p.rowMajor})
		t.Stride = r.number(p.id, spv.NoMember, spv.DecorationArrayStride)
		if in.Op == spv.OpTypeArray {
			t.Len = r.bounded(int64(r.constant(in.Args[1])))
		}
		t.Size = r.extent(t.Len, t.Stride, t.Elem.Size)
	case spv.OpTypeStruct:
		t.Kind, t.Name = KindStruct, r.Name(p.id)
		for i, id := range in.Args {
			m := Member{Name: r.MemberName(p.id, i), Offset: r.number(p.id, i, spv.DecorationOffset)}
			m.Type = part(placed{id, r.number(p.id, i, spv.DecorationMatrixStride), r.MemberHas(p.id, i, spv.DecorationRowMajor)})
			t.Members, t.Size = append(t.Members, m), max(t.Size, r.bounded(int64(m.Offset)+int64(m.Type.Size)))
		}
		r.spend(len(in.Args))
	case spv.OpTypeImage:
		t.Kind, t.Elem, t.Image = KindImage, part(placed{id: in.Args[0]}), describeImage(in)
	case spv.OpTypeSampledImage:
		*t = *part(placed{id: in.Args[0]})
	case spv.OpTypeSampler:
		t.Kind = KindSampler
	}
	return t
}

func describeImage(in *spv.Inst) *Image {
	image := &Image{Dim: spv.Dim(in.Args[1]).String(), Depth: in.Args[2] == 1, Arrayed: in.Args[3] != 0, Multisampled: in.Args[4] != 0}
	if format := spv.ImageFormat(in.Args[6]); format != spv.ImageFormatUnknown {
		image.Format = format.String()
	}
	return image
}

func (r *reflector) components(in *spv.Inst) int {
	if n := in.Args[1]; n >= 2 && n <= 16 {
		return int(n)
	}
	r.invalid("%v has %d components", in, in.Args[1])
	return 0
}

// extent returns the bytes that n items of the given size take. A stride of 0 packs them.
func (r *reflector) extent(n, stride, size int) int {
	if n == 0 {
		return 0
	}
	if stride == 0 {
		stride = size
	}
	return r.bounded(int64(n-1)*int64(stride) + int64(size))
}

// bounded narrows a size, so that it fits an int on every machine.
func (r *reflector) bounded(n int64) int {
	if n > math.MaxInt32 {
		r.unsupported("a size, offset or number of %d: the limit is 2^31-1", n)
		return 0
	}
	return int(n)
}

// constant returns the default value of a 32-bit integer or Boolean constant.
func (r *reflector) constant(id spv.ID) uint32 {
	v, ok := r.constants[id]
	if ok {
		return v
	}
	switch in := r.Def(id); in.Op {
	case spv.OpConstant, spv.OpSpecConstant:
		v = in.Args[0]
	case spv.OpConstantTrue, spv.OpSpecConstantTrue:
		v = 1
	case spv.OpSpecConstantOp:
		v = r.operation(spv.Inst{Op: spv.Op(in.Args[0]), Args: in.Args[1:]})
	}
	r.constants[id] = v
	return v
}

// operation evaluates the integer and Boolean operations that the lengths of arrays are made of, with
// the arithmetic that shaders run. Others give 0.
func (r *reflector) operation(in spv.Inst) uint32 {
	operand := func(i int) uint32 { return r.constant(in.Arg(i)) }
	switch in.Op {
	case spv.OpCompositeExtract:
		if from := r.Def(in.Args[0]); from.Op == spv.OpSpecConstantComposite || from.Op == spv.OpConstantComposite {
			return r.constant(from.Arg(int(in.Arg(1))))
		}
	case spv.OpSelect:
		if operand(0) != 0 {
			return operand(1)
		}
		return operand(2)
	}
	op := alu.Core(in.Op)
	if op == nil || op.Results != 1 || len(op.Signature) != 1+len(in.Args) {
		return 0
	}
	if r.scratch == nil {
		r.scratch = ir.NewBuilder("constants", 4)
	}
	call := alu.Call{B: r.scratch, Rows: 1}
	for i, pattern := range op.Signature {
		kind, ok := wholeKinds[pattern]
		switch {
		case !ok:
			return 0
		case i == 0:
			call.Kind = kind
		default:
			call.Args = append(call.Args, []alu.Scalar{alu.Constant(r.scratch, kind, operand(i-1))})
		}
	}
	bits, _ := op.Emit(&call)[0].Const()
	return bits
}

// wholeKinds has the patterns of an [alu.Op]'s signature that stand for integers and Booleans.
var wholeKinds = map[string]alu.Kind{"in": alu.KindInt, "bn": alu.KindBool}
