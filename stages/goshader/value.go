package goshader

import (
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// A value is the result of an expression. Data is in id or, until it is loaded, at a place.
// A pointer, a slice, a texture or a stream is only ever the place that it refers to.
type value struct {
	t  *typ
	id spv.ID
	at *place

	sampler *value // that replaces a texture's own
}

// A place is a part of a variable. Vulkan has no pointers that vary, so the compiler keeps track of them.
type place struct {
	root *variable
	path []step
	t    *typ
}

// A step picks a field, by a constant, or an element.
type step struct {
	index   spv.ID
	isField bool
}

// A variable is an OpVariable or a pointer parameter.
type variable struct {
	id      spv.ID
	class   spv.StorageClass
	pointee spv.ID
	name    string
	format  spv.ImageFormat
	global  bool
	written bool
}

func (v *variable) inBuffer() bool {
	return v.class == spv.StorageClassStorageBuffer || v.readOnly()
}

func (v *variable) readOnly() bool {
	return v.class == spv.StorageClassUniform || v.class == spv.StorageClassPushConstant
}

func (p *place) child(t *typ, s step) value {
	return value{t: t, at: &place{p.root, append(slices.Clip(p.path), s), t}}
}

func whole(root *variable, t *typ) value { return value{t: t, at: &place{root: root, t: t}} }

func ids(values []value) []spv.ID {
	list := make([]spv.ID, len(values))
	for i, v := range values {
		list[i] = v.id
	}
	return list
}

// storedType returns the SPIR-V type of what lies at p.
func (f *function) storedType(p *place) spv.ID {
	switch {
	case len(p.path) == 0:
		return p.root.pointee
	case p.root.inBuffer():
		return f.bufferTypeID(p.t)
	case p.t.kind == kindTexture:
		return f.textureTypeID(p.t.texture, p.root.format)
	}
	return f.typeID(p.t)
}

// address returns a SPIR-V pointer to p.
func (f *function) address(p *place) spv.ID {
	if len(p.path) == 0 {
		return p.root.id
	}
	args := []spv.ID{p.root.id}
	for _, s := range p.path {
		args = append(args, s.index)
	}
	return f.emit(spv.OpAccessChain, f.pointer(p.root.class, f.storedType(p)), args...)
}

// load returns v with its data in an id.
func (f *function) load(v value) value {
	if v.id != 0 || v.t.opaque {
		return v
	}
	stored := f.storedType(v.at)
	id := f.emit(spv.OpLoad, stored, f.address(v.at))
	if stored != f.typeID(v.t) {
		return f.op(spv.OpCopyLogical, v.t, value{id: id})
	}
	return value{t: v.t, id: id}
}

// write returns a pointer through which p may be changed.
func (f *function) write(p *place) spv.ID {
	if p == nil || p.root.readOnly() {
		f.invalid("a shader cannot change a uniform, a push constant or a specialization constant: copy it, or use //kiln:buffer")
	}
	p.root.written = true
	return f.address(p)
}

func (f *function) store(to, v value) {
	if to.t.opaque {
		f.unsupported("a pointer, slice or texture cannot be assigned in a shader: declare a new variable with :=")
	}
	pointer, id := f.write(to.at), f.load(v).id
	if to.at.root.global {
		f.useAll(v.t)
	}
	if stored := f.storedType(to.at); stored != f.typeID(v.t) {
		id = f.emit(spv.OpCopyLogical, stored, id)
	}
	f.do(spv.OpStore, pointer, id)
}

// local makes a variable of the function.
func (f *function) local(t *typ, name string, initializer ...spv.ID) value {
	root := &variable{class: spv.StorageClassFunction, pointee: f.typeID(t)}
	args := append([]uint32{uint32(root.class)}, initializer...)
	root.id = f.put(&f.variables, spv.OpVariable, f.pointer(root.class, root.pointee), f.newID(), args...)
	f.name(root.id, name)
	return whole(root, t)
}

// copyOf returns a new variable that holds v.
func (f *function) copyOf(v value, name string) value {
	to := f.local(v.t, name)
	f.store(to, v)
	return to
}

// inMemory returns v with a place, to be read only.
func (f *function) inMemory(v value) value {
	switch {
	case v.at != nil:
		return v
	case !f.isConstant(v):
		return f.copyOf(v, "")
	case f.tables[v.id] == nil:
		f.tables[v.id] = f.global(spv.StorageClassPrivate, f.typeID(v.t), "", v.id)
	}
	return whole(f.tables[v.id], v.t)
}

// follow returns what a pointer or a slice refers to, or any other value as it is.
func follow(v value) value {
	if v.t.kind == kindPointer || v.t.kind == kindSlice {
		return value{t: v.at.t, at: v.at}
	}
	return v
}

// part returns field or element i.
func (f *function) part(v value, i int) value {
	if v.at != nil {
		return v.at.child(v.t.part(i), step{f.int(i).id, v.t.kind == kindStruct})
	}
	return value{t: v.t.part(i), id: f.emit(spv.OpCompositeExtract, f.typeID(v.t.part(i)), v.id, uint32(i))}
}

// element returns the element of an array, a matrix or a slice at a computed index.
func (f *function) element(v, index value) value {
	if i, ok := f.constants[index.id]; ok && int64(i) < int64(v.t.n) {
		return f.part(v, int(i))
	}
	if v.t.elem.kind == kindTexture {
		f.capabilities[v.t.elem.texture.indexing()] = true
	}
	return f.inMemory(v).at.child(v.t.elem, step{index: f.convert(index, f.int(0).t).id})
}

// compose builds a vector, matrix, array or struct from loaded parts.
func (f *function) compose(t *typ, parts ...value) value {
	if len(parts) == 0 {
		return f.zero(t)
	}
	if len(parts) != t.n || slices.ContainsFunc(parts, func(v value) bool { return !f.isConstant(v) }) {
		return f.op(spv.OpCompositeConstruct, t, parts...)
	}
	id := f.declare(spv.OpConstantComposite, f.typeID(t), ids(parts)...)
	f.constants[id] = 0
	return value{t: t, id: id}
}

// widen repeats a scalar to fill the vector t. It leaves anything else as it is.
func (f *function) widen(v value, t *typ) value {
	if t.kind != kindVector || v.t.kind == kindVector {
		return v
	}
	return f.compose(t, slices.Repeat([]value{v}, t.n)...)
}

// A fieldOf names a field of a struct.
type fieldOf struct {
	t     *typ
	index int
}

// useAll notes that every part of a value of type t may be read. An input is loaded only if its field is read, since
// that decides what the stage before must compute.
func (u *unit) useAll(t *typ) {
	for t.elem != nil {
		t = t.elem
	}
	if all := (fieldOf{t, -1}); !u.used[all] {
		u.used[all] = true
		for i, f := range t.fields {
			u.used[fieldOf{t, i}] = true
			u.useAll(f.t)
		}
	}
}
