package goshader

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// This file lowers package variables.

// A slot is a resource's set and binding, or in a set of its own a specialization constant's id.
type slot struct{ set, number uint32 }

const (
	maxSlot     = 1<<16 - 1
	constantSet = maxSlot + 1
	pushSet     = maxSlot + 2
)

// role returns the name of a variable's directive, which for a texture is implied, or "".
func (d *varDecl) role() string {
	if d.directive != nil {
		return d.directive.name
	}
	t := d.object.Type()
	if array, ok := t.Underlying().(*types.Array); ok {
		t = array.Elem()
	}
	if textureKinds[slName(t)] != nil {
		return "texture"
	}
	return ""
}

// numberKey returns the option that numbers a variable, or "".
func (d *varDecl) numberKey() string {
	switch d.role() {
	case "uniform", "buffer", "texture":
		return "binding"
	case "constant":
		return "id"
	}
	return ""
}

// numberResources gives the variables without a number, in source order, the lowest ones that nothing else has.
// It looks at all the variables, so that all entry points agree.
func (c *compiler) numberResources() {
	taken, next := map[slot]bool{}, map[uint32]uint32{}
	var open []*varDecl
	for _, s := range c.all {
		for _, d := range s.varList {
			var at slot
			key := d.numberKey()
			if key == "id" {
				at.set = constantSet
			} else if d.directive.has("set") {
				at.set = d.directive.number(s.pkg, "set", 0, maxSlot)
			}
			if d.directive.has(key) {
				at.number = d.directive.number(s.pkg, key, 0, maxSlot)
				taken[at] = true
			} else if key != "" {
				open = append(open, d)
			}
			c.slots[d] = at
		}
	}
	for _, d := range open {
		set := c.slots[d].set
		for taken[slot{set, next[set]}] {
			next[set]++
		}
		c.slots[d] = slot{set, next[set]}
		next[set]++
	}
}

// global declares a variable outside the functions.
func (u *unit) global(class spv.StorageClass, pointee spv.ID, name string, initializer ...spv.ID) *variable {
	root := &variable{class: class, pointee: pointee, name: name, global: true}
	args := append([]uint32{uint32(class)}, initializer...)
	root.id = u.put(&u.globals, spv.OpVariable, u.pointer(class, pointee), u.newID(), args...)
	u.name(root.id, name)
	u.reached = append(u.reached, root)
	return root
}

// packageVariable returns the value of a use of a package variable.
func (f *function) packageVariable(d *varDecl) value {
	if f.initializing != nil && (d.role() != "" || f.changes(d)) {
		f.invalid("the value of %s cannot depend on %s, which is not set until the shader runs: use a function", f.initializing.object.Name(), d.object.Name())
	}
	if v, ok := f.resolved[d]; ok {
		return v
	}
	use := f.pos
	defer func() { f.pos = use }()
	if d.role() == "" || d.role() == "constant" {
		d.src.checkReached(&f.reporter, d.spec)
	} else if d.spec.Type != nil {
		d.src.checkReached(&f.reporter, d.spec.Type) // its value is for plain Go
	}
	f.pos = d.object.Pos()
	t := f.typeOf(d.object.Type())
	if d.role() == "" && d.value != nil && !f.changes(d) {
		v := f.initializer(d)
		if f.isConstant(v) {
			f.resolved[d] = v
		}
		return v
	}
	if d.role() == "shared" {
		f.pos = use
		f.require("compute", "the shared variable "+d.object.Name())
		f.pos = d.object.Pos()
	}
	f.claim(d)
	f.resolved[d] = f.shareVariable(d, t)
	return f.resolved[d]
}

// changes reports whether any code assigns to a package variable.
func (c *compiler) changes(d *varDecl) bool {
	return slices.ContainsFunc(c.all, func(s *source) bool { return s.changed[d.object] })
}

// initializer evaluates the value in a variable's declaration.
func (f *function) initializer(d *varDecl) value {
	defer f.nest("the values of variables")()
	src, outer := f.src, f.initializing
	f.src, f.initializing = d.src, d
	v := f.expr(d.value)
	f.src, f.initializing = src, outer
	return v
}

// constantInitializer returns the value that a variable starts with, which must be known now.
func (f *function) constantInitializer(d *varDecl, t *typ) value {
	if len(d.spec.Values) == 0 {
		return f.zero(t)
	}
	if d.value != nil {
		if v := f.initializer(d); f.isConstant(v) {
			return v
		}
	}
	f.unsupported("%s must start as a constant, or a literal made of constants", d.object.Name())
	return value{}
}

// claim checks that nothing else in the shader has the variable's number.
func (f *function) claim(d *varDecl) {
	at, key := f.slots[d], d.numberKey()
	switch {
	case (f.options.Library || f.linked[d.src]) && key != "" && !d.directive.has(key):
		f.invalid("%s is in a library, so its directive must give %s=N", d.object.Name(), key)
	case d.role() == "push":
		at, key = slot{set: pushSet}, "block of push constants"
	case key == "" || f.stage == nil:
		return
	}
	if other, ok := f.taken[at]; ok && f.stage != nil {
		f.invalid("%s and %s are used by one shader, and are the same %s", other, d.object.Name(), key)
	}
	f.taken[at] = d.object.Name()
}

// shareVariable declares a variable, unless it is one that the module must have only once and already has.
func (f *function) shareVariable(d *varDecl, t *typ) value {
	symbol := f.variableSymbol(d.object)
	if v, ok := f.shared[d]; ok {
		if v.at != nil {
			f.reached = append(f.reached, v.at.root)
		}
		return v
	}
	if d.role() == "constant" {
		f.shared[d] = f.specialization(d, t)
		return f.shared[d]
	}
	v := f.declareVariable(d, t)
	root := v.at.root
	if d.numberKey() != "" {
		f.decorate(root.id, spv.DecorationDescriptorSet, f.slots[d].set)
		f.decorate(root.id, spv.DecorationBinding, f.slots[d].number)
	}
	if symbol != "" {
		f.link(root.id, symbol, spv.LinkageTypeLinkOnceODR)
		f.shared[d] = v
		return v
	}
	f.checks = append(f.checks, func() {
		switch {
		case root.written:
		case root.class == spv.StorageClassStorageBuffer || t.kind == kindTexture && t.texture.storage:
			f.decorate(root.id, spv.DecorationNonWritable)
		case root.class != spv.StorageClassPrivate:
		case slices.ContainsFunc(f.all, func(s *source) bool { return s.hostSets[d.object] }):
			f.at(d.object.Pos()).invalid("%s is set by init or main, which a shader does not see: add a directive such as //kiln:uniform, and bind it", root.name)
		case len(d.spec.Values) == 0:
			f.at(d.object.Pos()).invalid("%s is always zero in the shader: give it a value, or a directive such as //kiln:uniform", root.name)
		}
	})
	return v
}

func (f *function) declareVariable(d *varDecl, t *typ) value {
	name, role, texture := d.object.Name(), d.role(), t
	if t.kind == kindArray {
		texture = t.elem
	}
	switch {
	case texture.kind == kindTexture && (role == "texture" || role == "uniform"):
		return f.declareTexture(d, t, texture.texture)
	case role == "texture":
		f.invalid("%s is not a texture, an image or a sampler: use //kiln:uniform or //kiln:buffer", name)
	case role == "buffer":
		return f.declareBlock(d, t, spv.StorageClassStorageBuffer)
	case t.kind == kindSlice:
		f.invalid("%s is a slice: add //kiln:buffer to bind it, or make it an array", name)
	case role == "uniform":
		return f.declareBlock(d, t, spv.StorageClassUniform)
	case role == "push":
		return f.declareBlock(d, t, spv.StorageClassPushConstant)
	case role == "shared" && len(d.spec.Values) > 0:
		f.invalid("the shared variable %s starts as zero, and cannot be given a value", name)
	case role == "shared":
		return whole(f.global(spv.StorageClassWorkgroup, f.typeID(t), name), t)
	}
	return whole(f.global(spv.StorageClassPrivate, f.typeID(t), name, f.constantInitializer(d, t).id), t)
}

// declareBlock declares a buffer. What is not a struct becomes the one member of one.
func (f *function) declareBlock(d *varDecl, t *typ, class spv.StorageClass) value {
	name, fields := d.object.Name(), t.fields
	if t.noBuffer != "" {
		f.unsupported("%s cannot be bound, since it has %s", name, t.noBuffer)
	}
	blockName := cmp.Or(typeName(d.object.Type()), name)
	if t.kind != kindStruct {
		blockName, fields = name, []field{{name, t}}
	}
	block := f.bufferStruct(blockName, fields)
	f.decorate(block, spv.DecorationBlock)
	v := whole(f.global(class, block, name), t)
	if t.kind != kindStruct {
		return v.at.child(t, step{f.int(0).id, true})
	}
	return v
}

func (f *function) specialization(d *varDecl, t *typ) value {
	if t.kind > kindFloat || t.bits != 32 {
		f.unsupported("the specialization constant %s must be a bool, a float32 or a 32-bit integer", d.object.Name())
	}
	op, args := spv.OpSpecConstant, []uint32{f.constants[f.constantInitializer(d, t).id]}
	if t.kind == kindBool {
		op, args = spv.OpSpecConstantFalse-spv.Op(args[0]), nil // OpSpecConstantTrue comes just before
	}
	id := f.put(&f.globals, op, f.typeID(t), f.newID(), args...)
	f.name(id, d.object.Name())
	f.decorate(id, spv.DecorationSpecId, f.slots[d].number)
	return value{t: t, id: id}
}
