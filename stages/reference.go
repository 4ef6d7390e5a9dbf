package stages

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// reference is a pointer, an image or a sampler. Every index is clamped as it is applied, so it is in bounds in
// every lane, active or not.
type reference struct {
	placedType           // of what it points to
	variable   *variable // nil for what lies outside the routine
	global     *global   // nil for a function's variable

	// outer is set while the type is an array of descriptors or of vertices, which element indexes.
	outer   bool
	element ir.I32

	// The place is at + dynamic: in bytes for buffers and push constants, and else in scalars.
	at      int
	dynamic ir.I32 // not Valid if it is zero
	reach   int    // the most that dynamic can be
	steps   []step // what dynamic is made of

	// In a runtime array, the place is within this element, which is not yet clamped.
	tail ir.I32

	sampler *reference // of an OpSampledImage
	coord   []ir.I32   // of an OpImageTexelPointer
	sample  ir.I32
}

// step is an index that is not constant.
type step struct{ count, stride int }

func (r *reference) varying(b *ir.Builder) ir.I32 {
	if r.dynamic.Valid() {
		return r.dynamic
	}
	return b.I(0)
}

// explicit reports whether decorations give the layout of what r points into.
func (r *reference) explicit() bool {
	return r.global != nil && (r.global.binding != nil || r.global.Type.Class == spv.StorageClassPushConstant)
}

// reference evaluates a value that has a Root.
func (e *emitter) reference(v *prog.Value) reference {
	switch v.Op {
	case spv.OpFunctionParameter:
		return *e.params[v.Index]
	case spv.OpVariable:
		r := reference{placedType: placed(v.Type.Elem, prog.Layout{})}
		if !v.Global {
			r.variable = e.locals[v.Index]
			return r
		}
		g := &e.globals[v.Index]
		r.global, r.variable = g, e.variables[v.Index]
		if g.arrayed || g.binding != nil {
			r.outer, r.element = r.Kind == prog.Array, e.b.I(0)
		}
		return r
	}
	r := e.reference(v.Args[0])
	switch v.Op {
	case spv.OpAccessChain, spv.OpInBoundsAccessChain:
		for _, index := range v.Args[1:] {
			if index.Const != nil {
				r.index(e.b.U(index.Const[0]))
			} else {
				r.index(e.getInt(index))
			}
		}
	case spv.OpSampledImage:
		sampler := e.reference(v.Args[1])
		r.sampler = &sampler
	case spv.OpImage:
		r.sampler = nil
	case spv.OpImageTexelPointer:
		r.coord, r.sample = convert(e.get(v.Args[1]), alu.Scalar.I), e.getInt(v.Args[2])
	}
	return r
}

// index moves r to a member or an element of what it points to.
func (r *reference) index(i ir.I32) {
	if r.Kind == prog.Struct {
		number, _ := i.Const()
		m := r.Members[number]
		r.placedType = placed(m.Type, m.Layout)
		if r.explicit() {
			r.at += m.Offset
		} else {
			r.at += m.Start
		}
		return
	}
	elem, stride := r.placedType.element()
	count, open := r.Len, r.Kind == prog.RuntimeArray
	if r.placedType = elem; open {
		r.at, r.tail = 0, i
		return
	}
	b := i.Builder()
	i = i.MinU(b.I(int32(count - 1)))
	if r.outer {
		r.element = r.element.MulN(count).Add(i)
		r.outer = !r.global.arrayed && r.Kind == prog.Array
		return
	}
	if !r.explicit() {
		stride = r.Words
	}
	if c, ok := i.Const(); ok {
		r.at += int(c) * stride
		return
	}
	r.dynamic, r.reach = i.MulN(stride).Add(r.varying(b)), r.reach+(count-1)*stride
	r.steps = append(slices.Clip(r.steps), step{count, stride})
}

func (e *emitter) load(r reference) []alu.Scalar {
	switch {
	case r.Words == 0:
		return nil
	case r.outer:
		var all []alu.Scalar
		for i := range r.Len {
			part := r
			part.index(e.b.I(int32(i)))
			all = append(all, e.load(part)...)
		}
		return all
	case r.global != nil && len(r.global.ports) == 1 && r.global.ports[0].Slot == slotHelper:
		return []alu.Scalar{alu.FromBits(r.Base.Scalar(), alu.Bool(e.live().Not()).Bits())} // demotion changes it
	case r.variable != nil:
		return e.loadVariable(r)
	case r.global.ports != nil:
		return e.loadPorts(r)
	}
	return e.loadMemory(r)
}

func (e *emitter) store(r reference, value []alu.Scalar) {
	switch {
	case r.Words == 0:
	case r.outer:
		for i := range r.Len {
			part := r
			part.index(e.b.I(int32(i)))
			e.store(part, value[i*part.Words:][:part.Words])
		}
	case r.variable != nil:
		e.storeVariable(r, value)
	case r.global.ports != nil:
		e.storePorts(r, value)
	default:
		e.storeMemory(r, value)
	}
}
