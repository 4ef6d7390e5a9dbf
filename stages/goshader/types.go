package goshader

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

type kind uint8

const (
	kindBool kind = iota
	kindInt
	kindUint
	kindFloat
	kindVector
	kindMatrix
	kindArray
	kindStruct
	kindSlice
	kindPointer
	kindTexture // or a sampler
	kindStream
)

// A typ is the shape of a Go type. Types that convert to each other without a change of value have the same *typ:
// a struct of X, Y and so on is a vector whatever its name, and a square array of vectors is a matrix.
type typ struct {
	kind    kind
	bits    int // of an integer; a narrow one is kept extended to 32
	n       int // of parts
	elem    *typ
	fields  []field
	name    string
	texture *textureKind

	opaque   bool   // its values are known when compiling, and cannot be stored
	size     int    // in bytes, where every scalar has 4
	noBuffer string // the part that keeps it out of buffers, or ""
	ids      [2]spv.ID
}

type field struct {
	name string
	t    *typ
}

// maxSize is the most bytes in a type.
const maxSize = 1 << 30

func (t *typ) isInteger() bool { return t.kind == kindInt || t.kind == kindUint }

func (t *typ) isArray() bool { return t.kind == kindArray || t.kind == kindMatrix }

// component returns the scalar that a vector is made of, or t itself.
func (t *typ) component() *typ {
	if t.kind == kindVector {
		return t.elem
	}
	return t
}

// part returns the type of field or element i.
func (t *typ) part(i int) *typ {
	if t.kind == kindStruct {
		return t.fields[i].t
	}
	return t.elem
}

// intern returns the one typ with t's shape.
func (c *compiler) intern(t typ) *typ {
	key := fmt.Appendf(nil, "%d %d %d %p %p %s", t.kind, t.bits, t.n, t.elem, t.texture, t.noBuffer)
	for _, f := range t.fields {
		key = fmt.Appendf(key, " %s %p", f.name, f.t)
	}
	if c.shapes[string(key)] == nil {
		c.shapes[string(key)] = &t
	}
	return c.shapes[string(key)]
}

func (c *compiler) typeOf(from types.Type) *typ {
	if c.types[from] == nil {
		defer c.nest("types")()
		c.types[from] = c.convertType(from)
	}
	return c.types[from]
}

// slName returns the name of a type of package sl, or "".
func slName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == slPath {
		return named.Obj().Name()
	}
	return ""
}

func (c *compiler) convertType(from types.Type) *typ {
	if from == nil {
		c.root.reportBroken(&c.reporter)
	}
	switch name := slName(from); {
	case textureKinds[name] != nil:
		return c.intern(typ{kind: kindTexture, texture: textureKinds[name], opaque: true, noBuffer: "a texture"})
	case name == "Stream":
		return c.intern(typ{kind: kindStream, opaque: true, noBuffer: "a stream"})
	}
	switch t := from.Underlying().(type) {
	case *types.Basic:
		return c.basicType(t)
	case *types.Array:
		return c.arrayOf(c.partType(t.Elem()), t.Len())
	case *types.Slice:
		elem := c.partType(t.Elem())
		return c.intern(typ{kind: kindSlice, elem: elem, opaque: true, noBuffer: elem.noBuffer})
	case *types.Pointer:
		return c.pointerTo(c.partType(t.Elem()))
	case *types.Struct:
		return c.structType(typeName(from), t)
	case *types.Map:
		c.unsupported("a shader cannot have maps: use an array or a buffer")
	case *types.Chan:
		c.unsupported("a shader cannot have channels: use a shared variable and sl.Barrier")
	case *types.Signature:
		c.unsupported("%s", noFunctionValues)
	}
	c.unsupported("a shader cannot have interfaces: use a concrete type")
	return nil
}

const noFunctionValues = "a shader cannot have function values, closures or function pointers: call functions by name"

func typeName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// partType is typeOf for something inside another type.
func (c *compiler) partType(from types.Type) *typ {
	if isReference(from) {
		c.unsupported("a shader cannot keep a pointer or a slice (%s) inside another type: keep an index", shortName(from))
	}
	return c.typeOf(from)
}

func shortName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

func (c *compiler) basicType(from *types.Basic) *typ {
	t := typ{kind: kindInt, bits: 32, size: 4}
	if from.Info()&types.IsUnsigned != 0 {
		t.kind = kindUint
	}
	switch from.Kind() {
	case types.Bool, types.UntypedBool:
		t.kind, t.noBuffer = kindBool, "a bool: use uint32"
	case types.Float32:
		t.kind = kindFloat
	case types.Int32, types.Uint32, types.UntypedRune:
	case types.Int, types.Uint, types.UntypedInt:
		t.noBuffer = "an int or uint, whose size in Go depends on the machine: use int32 or uint32"
	case types.Int8, types.Uint8:
		t.bits, t.noBuffer = 8, "an 8-bit integer: pack four in a uint32"
	case types.Int16, types.Uint16:
		t.bits, t.noBuffer = 16, "a 16-bit integer: pack two in a uint32"
	case types.Float64, types.UntypedFloat:
		c.unsupported("%s", float64Hint)
	case types.Int64, types.Uint64, types.Uintptr:
		c.unsupported("a shader has no %s: use int32 or uint32", from)
	case types.String, types.UntypedString:
		c.unsupported("a shader cannot have strings: use numbered constants")
	case types.UntypedNil:
		c.unsupported("a shader cannot have nil: every pointer and slice refers to a variable")
	case types.Invalid:
		c.root.reportBroken(&c.reporter)
	default:
		c.unsupported("a shader has no %s: use float32 and the vectors of package sl", from)
	}
	return c.intern(t)
}

func (c *compiler) pointerTo(elem *typ) *typ {
	return c.intern(typ{kind: kindPointer, elem: elem, opaque: true, noBuffer: "a pointer"})
}

func (c *compiler) vectorOf(elem *typ, n int) *typ {
	return c.intern(typ{kind: kindVector, elem: elem, n: n, size: 4 * n})
}

func (c *compiler) arrayOf(elem *typ, n int64) *typ {
	switch {
	case n < 0:
		c.root.reportBroken(&c.reporter)
	case n == 0:
		c.unsupported("a shader cannot have an array of length 0")
	case elem.opaque && elem.kind != kindTexture:
		c.unsupported("a shader cannot have arrays of streams, or of arrays of textures")
	}
	t := typ{kind: kindArray, elem: elem, n: int(n), opaque: elem.opaque, noBuffer: elem.noBuffer}
	if t.size = c.checkSize(n * int64(elem.size)); elem.kind == kindVector && elem.elem.kind == kindFloat && elem.n == t.n {
		t.kind = kindMatrix
	}
	return c.intern(t)
}

func (c *compiler) checkSize(size int64) int {
	if size > maxSize {
		c.unsupported("a type of %d bytes is over the limit of %d: use a slice", size, maxSize)
	}
	return int(size)
}

func (c *compiler) structType(name string, from *types.Struct) *typ {
	var fields []field
	for f := range from.Fields() {
		t := c.partType(f.Type())
		if t.opaque {
			c.unsupported("field %s: a struct cannot hold a texture or a stream in a shader: pass it as a parameter", f.Name())
		}
		fields = append(fields, field{f.Name(), t})
	}
	if n := len(fields); n >= 2 && n <= 4 {
		t := fields[0].t
		if t.kind <= kindFloat && t.noBuffer == "" && slices.Equal(fields, []field{{"X", t}, {"Y", t}, {"Z", t}, {"W", t}}[:n]) {
			return c.vectorOf(t, n)
		}
	}
	return c.structOf(name, fields)
}

func (c *compiler) structOf(name string, fields []field) *typ {
	const maxFields = 1<<14 - 1
	if len(fields) > maxFields {
		c.unsupported("a struct has over the limit of %d fields", maxFields)
	}
	t := typ{kind: kindStruct, name: name, fields: fields, n: len(fields)}
	if len(fields) == 0 {
		t.noBuffer = "an empty struct"
	}
	for _, f := range fields {
		if t.size = c.checkSize(int64(t.size) + int64(f.t.size)); t.noBuffer == "" && f.t.noBuffer != "" {
			t.noBuffer = "in its field " + f.name + " " + f.t.noBuffer
		}
	}
	return c.intern(t)
}

// typeID returns the SPIR-V type of values, which has no layout.
func (c *compiler) typeID(t *typ) spv.ID {
	if t.ids[0] != 0 {
		return t.ids[0]
	}
	switch t.kind {
	case kindBool:
		t.ids[0] = c.declare(spv.OpTypeBool, 0)
	case kindInt:
		t.ids[0] = c.declare(spv.OpTypeInt, 0, 32, 1)
	case kindUint:
		t.ids[0] = c.declare(spv.OpTypeInt, 0, 32, 0)
	case kindFloat:
		t.ids[0] = c.declare(spv.OpTypeFloat, 0, 32)
	case kindVector:
		t.ids[0] = c.declare(spv.OpTypeVector, 0, c.typeID(t.elem), uint32(t.n))
	case kindMatrix:
		t.ids[0] = c.declare(spv.OpTypeMatrix, 0, c.typeID(t.elem), uint32(t.n))
	case kindArray:
		t.ids[0] = c.declare(spv.OpTypeArray, 0, c.typeID(t.elem), c.uint(uint32(t.n)).id)
	case kindStruct:
		t.ids[0] = c.declareStruct(t.name, t.fields, c.typeID)
	default:
		c.unsupported("a pointer, slice, texture or stream cannot be stored, compared or returned in a shader")
	}
	return t.ids[0]
}

// bufferTypeID returns the SPIR-V type of t in a buffer, which has Go's layout.
func (c *compiler) bufferTypeID(t *typ) spv.ID {
	if t.ids[1] != 0 {
		return t.ids[1]
	}
	switch t.kind {
	case kindArray:
		t.ids[1] = c.put(&c.globals, spv.OpTypeArray, 0, c.newID(), c.bufferTypeID(t.elem), c.uint(uint32(t.n)).id)
	case kindSlice:
		t.ids[1] = c.put(&c.globals, spv.OpTypeRuntimeArray, 0, c.newID(), c.bufferTypeID(t.elem))
	case kindStruct:
		t.ids[1] = c.bufferStruct(t.name, t.fields)
		return t.ids[1]
	default:
		return c.typeID(t)
	}
	c.decorate(t.ids[1], spv.DecorationArrayStride, uint32(t.elem.size))
	return t.ids[1]
}

func (c *compiler) declareStruct(name string, fields []field, idOf func(*typ) spv.ID) spv.ID {
	id, members := c.newID(), make([]spv.ID, len(fields))
	c.name(id, name)
	for i, f := range fields {
		members[i] = idOf(f.t)
		c.put(&c.names, spv.OpMemberName, 0, 0, spv.AppendString([]uint32{id, uint32(i)}, f.name)...)
	}
	return c.put(&c.globals, spv.OpTypeStruct, 0, id, members...)
}

func (c *compiler) bufferStruct(name string, fields []field) spv.ID {
	id, offset := c.declareStruct(name, fields, c.bufferTypeID), 0
	for i, f := range fields {
		c.decorateMember(id, i, spv.DecorationOffset, uint32(offset))
		offset += f.t.size
		inner := f.t
		for inner.kind == kindArray || inner.kind == kindSlice {
			inner = inner.elem
		}
		if inner.kind == kindMatrix {
			c.decorateMember(id, i, spv.DecorationColMajor)
			c.decorateMember(id, i, spv.DecorationMatrixStride, uint32(inner.elem.size))
		}
	}
	return id
}

// spelling names the types that built-in variables have, with all 32-bit integers alike.
func (t *typ) spelling() string {
	switch {
	case t.kind == kindBool:
		return "bool"
	case t.kind == kindFloat:
		return "float32"
	case t.isInteger() && t.bits == 32:
		return "int"
	case t.kind == kindVector && t.elem.isInteger():
		return fmt.Sprint("sl.IVec", t.n)
	case t.kind == kindVector:
		return fmt.Sprint("sl.Vec", t.n)
	case t.kind == kindArray:
		return fmt.Sprintf("[%d]%s", t.n, t.elem.spelling())
	}
	return "?"
}
