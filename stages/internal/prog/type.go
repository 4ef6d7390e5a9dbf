package prog

import (
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Kind is a kind of type.
type Kind uint8

// The kinds of type.
const (
	Void Kind = iota
	Bool
	Int
	Float
	Vector
	Matrix
	Array
	Struct
	RuntimeArray
	Pointer
	Image
	Sampler
	SampledImage
)

// Scalar returns Bool, Int or Float as the kind of a scalar, which has the same number.
func (k Kind) Scalar() alu.Kind { return alu.Kind(k) }

// huge is where sizes saturate: it is past every limit, and the sum of two fits any int.
const huge = 1 << 29

// Type is a SPIR-V type. A value of a plain type is a flat list of 32-bit scalars, a matrix column after column.
type Type struct {
	Inst    *spv.Inst
	Kind    Kind
	Base    Kind  // the kind of the scalars of a scalar, vector or matrix
	Signed  bool  // of those scalars
	Plain   bool  // made of a fixed number of scalars
	Words   int   // that number
	nests   int   // how many elements and members a walk over those scalars passes through
	Elem    *Type // an element, a column, what a pointer points to, a sampled image's image, or an image's scalar
	Len     int   // of a vector, matrix or array
	Stride  int   // of an array in a buffer
	Members []Member
	Class   spv.StorageClass // of a pointer
}

// Member is a member of a struct.
type Member struct {
	*Type
	Start  int // its first scalar
	Offset int // in a buffer, or -1
	Layout Layout
}

// Layout says how the matrices in a member lie in a buffer.
type Layout struct {
	MatrixStride int
	RowMajor     bool
}

var void = &Type{}

// work returns what handling a value of a plain type adds to Size.Work.
func (t *Type) work() int { return t.Words + t.nests/4 }

// Parts returns how many elements or members a plain type has.
func (t *Type) Parts() int { return t.Len + len(t.Members) }

// Part returns the type and the first scalar of element or member i.
func (t *Type) Part(i int) (*Type, int) {
	if t.Kind == Struct {
		return t.Members[i].Type, t.Members[i].Start
	}
	return t.Elem, i * t.Elem.Words
}

// EachKind calls f with the number and the kind of each scalar of a plain type, counting from first.
func (t *Type) EachKind(first int, f func(i int, kind alu.Kind)) {
	switch {
	case t.Base != Void:
		for i := range t.Words {
			f(first+i, t.Base.Scalar())
		}
	case t.Words > 0:
		for i := range t.Parts() {
			part, start := t.Part(i)
			part.EachKind(first+start, f)
		}
	}
}

// Scalars returns the constant of a plain type that has the given bits, or with nil, zero.
func (t *Type) Scalars(b *ir.Builder, bits []uint32) []alu.Scalar {
	out := make([]alu.Scalar, t.Words)
	t.EachKind(0, func(i int, kind alu.Kind) {
		if bits == nil {
			out[i] = alu.Constant(b, kind, 0)
		} else {
			out[i] = alu.Constant(b, kind, bits[i])
		}
	})
	return out
}

// Innermost returns what lies inside any levels of arrays, and how many of it there are.
func (t *Type) Innermost() (*Type, int) {
	n := 1
	for ; t.Kind == Array; t = t.Elem {
		n = product(n, t.Len)
	}
	return t, n
}

// Is reports whether t is a scalar (n = 1) or a vector of n of the given kind.
func (t *Type) Is(base Kind, n int) bool { return t.Base == base && t.Kind != Matrix && t.Words == n }

// ImageType holds the operands of OpTypeImage.
type ImageType struct {
	Dim                            spv.Dim
	Arrayed, Multisampled, Storage bool
	Format                         spv.ImageFormat
}

// Image describes an image or a sampled image.
func (t *Type) Image() ImageType {
	if t.Kind == SampledImage {
		t = t.Elem
	}
	a := t.Inst.Args
	return ImageType{spv.Dim(a[1]), a[3] != 0, a[4] != 0, a[5] == 2, spv.ImageFormat(a[6])}
}

// Axes returns how many numbers make a position or a gradient, without the layer.
func (t ImageType) Axes() int { return min(int(t.Dim)+1, 3) }

// Coords returns how many numbers make a coordinate to sample at.
func (t ImageType) Coords() int {
	if t.Arrayed {
		return t.Axes() + 1
	}
	return t.Axes()
}

// TexelCoords returns how many integers name a texel. A cube's face and layer are one.
func (t ImageType) TexelCoords() int { return min(t.Coords(), 3) }

// Extents returns how many numbers make a size.
func (t ImageType) Extents() int {
	if t.Dim == spv.DimCube {
		return t.Coords() - 1
	}
	return t.Coords()
}

func product(a, b int) int { return int(min(int64(a)*int64(b), huge)) }

func (r *reader) typeOf(id spv.ID) *Type {
	t := r.types[id]
	if t == nil {
		invalid("%v is used as the type of a value", r.Module.Def(id))
	}
	return t
}

func (r *reader) number(id spv.ID, member int, d spv.Decoration, absent int) int {
	if v, ok := r.Module.MemberDecoration(id, member, d); ok {
		return int(min(v, huge))
	}
	return absent
}

func (r *reader) readType(in *spv.Inst) {
	t, ok := &Type{Inst: in}, true
	switch in.Op {
	case spv.OpTypeVoid:
	case spv.OpTypeFunction:
		return
	case spv.OpTypeBool:
		t.Kind, t.Base, t.Plain, t.Words = Bool, Bool, true, 1
	case spv.OpTypeInt:
		t.Kind, t.Base, t.Plain, t.Words, t.Signed = Int, Int, true, 1, in.Args[1] != 0
		ok = in.Args[0] == 32
	case spv.OpTypeFloat:
		t.Kind, t.Base, t.Plain, t.Words = Float, Float, true, 1
		ok = in.Args[0] == 32
	case spv.OpTypeVector, spv.OpTypeMatrix:
		e, n := r.typeOf(in.Args[0]), int(min(in.Args[1], 5))
		*t = Type{Inst: in, Kind: Vector, Base: e.Base, Signed: e.Signed, Plain: true, Words: n * e.Words, Elem: e, Len: n}
		ok = e.Is(e.Kind, 1)
		if in.Op == spv.OpTypeMatrix {
			t.Kind, ok = Matrix, e.Kind == Vector && e.Base == Float
		}
		ok = ok && n >= 2 && n <= 4
	case spv.OpTypeArray, spv.OpTypeRuntimeArray:
		ok = r.readArray(t)
	case spv.OpTypeStruct:
		ok = r.readStruct(t)
	case spv.OpTypePointer:
		t.Kind, t.Class, t.Elem = Pointer, spv.StorageClass(in.Args[0]), r.typeOf(in.Args[1])
		ok = t.Elem.Kind != Void && t.Elem.Kind != Pointer
	case spv.OpTypeImage:
		t.Kind, t.Elem = Image, r.typeOf(in.Args[0])
		i := t.Image()
		if i.Dim > spv.DimCube {
			unsupported("images of dimension %v are not supported", i.Dim)
		}
		ok = (t.Elem.Kind == Int || t.Elem.Kind == Float) && (i.Dim != spv.Dim3D || !i.Arrayed) && (i.Dim == spv.Dim2D || !i.Multisampled)
	case spv.OpTypeSampler:
		t.Kind = Sampler
	case spv.OpTypeSampledImage:
		t.Kind, t.Elem = SampledImage, r.typeOf(in.Args[0])
		ok = t.Elem.Kind == Image && !t.Image().Storage
	default:
		unsupported("SPIR-V type %v is not supported", in.Op)
	}
	if !ok {
		invalid("%v has operands that Vulkan or the module's capabilities do not allow", in)
	}
	r.types[in.Result] = t
}

func (r *reader) readArray(t *Type) bool {
	in := t.Inst
	t.Kind, t.Elem = RuntimeArray, r.typeOf(in.Args[0])
	t.Stride = r.number(in.Result, spv.NoMember, spv.DecorationArrayStride, 0)
	if in.Op == spv.OpTypeArray {
		n := r.values[in.Args[1]]
		if n == nil || n.Const == nil || n.Type.Kind != Int || int32(n.Const[0]) <= 0 {
			invalid("the length of %v is not a positive constant", in)
		}
		t.Kind, t.Len = Array, int(min(n.Const[0], huge))
		t.Plain, t.Words = t.Elem.Plain, product(t.Len, t.Elem.Words)
		t.nests = product(t.Len, 1+t.Elem.nests)
	}
	return t.Elem.Kind != Void && t.Elem.Kind != Pointer && t.Elem.Kind != RuntimeArray
}

func (r *reader) readStruct(t *Type) bool {
	in := t.Inst
	t.Kind, t.Plain, t.Members = Struct, true, make([]Member, len(in.Args))
	r.spend(4 * len(in.Args))
	for i, id := range in.Args {
		m := Member{Type: r.typeOf(id), Start: t.Words, Offset: r.number(in.Result, i, spv.DecorationOffset, -1)}
		if inner, _ := m.Innermost(); inner.Kind > Pointer {
			unsupported("%v holds an image or a sampler, which Vulkan does not allow", in)
		} else if m.Kind == Void || m.Kind == Pointer {
			return false
		}
		if m.Offset >= 0 {
			m.Layout = Layout{r.number(in.Result, i, spv.DecorationMatrixStride, 0), r.Module.MemberHas(in.Result, i, spv.DecorationRowMajor)}
		}
		t.Members[i], t.Plain, t.Words = m, t.Plain && m.Plain, min(t.Words+m.Words, huge)
		t.nests = min(t.nests+1+m.nests, huge)
	}
	return true
}

// same reports whether values of two types have the same shape, whatever their signs and layouts.
func (r *reader) same(a, b *Type) bool {
	if a == b {
		return true
	}
	r.spend(1)
	if a.Kind != b.Kind || a.Parts() != b.Parts() || a.Kind == Pointer && (a.Class != b.Class || a.Elem != b.Elem) ||
		a.Kind == Image && a.Image() != b.Image() {
		return false
	}
	for i := range a.Members {
		if !r.same(a.Members[i].Type, b.Members[i].Type) {
			return false
		}
	}
	return a.Elem == nil || r.same(a.Elem, b.Elem)
}

// Locate follows the literal indices of a composite instruction. It returns nil if they lead nowhere.
func (t *Type) Locate(indices []uint32) (part *Type, start int) {
	for _, i := range indices {
		if i >= uint32(t.Parts()) {
			return nil, 0
		}
		next, at := t.Part(int(i))
		t, start = next, start+at
	}
	return t, start
}
