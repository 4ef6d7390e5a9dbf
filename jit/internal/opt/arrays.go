package opt

import "github.com/kiln/kiln/jit/ir"

// The longest arrays that become variables, and that are zeroed without a loop.
const (
	maxConstantIndexed = 1024
	maxSelected        = 8 // indexed by any value, through a chain of selects
	maxZeroedInLine    = 32
)

// lowerArrays turns each array into variables or into frame memory, with one vector for each element.
// The gets and sets of the latter stay, taking the memory's address, until uniformity is known.
func lowerArrays(f *ir.Func) *ir.Func {
	arrays := map[ir.Value]*array{}
	for v := range f.Code {
		switch in := &f.Code[v]; in.Op {
		case ir.OpArray:
			arrays[ir.Value(v)] = &array{length: in.Imm, inMemory: in.Imm > maxConstantIndexed}
		case ir.OpArrayGet, ir.OpArraySet:
			a := arrays[in.Args[0]]
			a.inMemory = a.inMemory || a.length > maxSelected && f.Code[in.Args[1]].Op != ir.OpConst
			a.read = a.read || in.Op == ir.OpArrayGet
		}
	}
	if len(arrays) == 0 {
		return f
	}
	c := newCopier(f)
	c.visit = func(v ir.Value, in *ir.Instr) ir.Value {
		if in.Op == ir.OpArray {
			c.values[v] = arrays[v].declare(c.writer)
			return v
		}
		a := arrays[in.Args[0]]
		switch {
		case a == nil || a.read && a.inMemory:
			return c.copy(v, in)
		case in.Op == ir.OpArrayGet:
			c.values[v] = a.get(c.writer, c.value(in.Args[1]))
		case a.read:
			a.set(c.writer, c.value(in.Args[1]), c.value(in.Args[2]))
		}
		return v
	}
	return removeDead(promote(c.run()))
}

type array struct {
	length         int32
	first          int32 // the variable of element 0
	inMemory, read bool
}

// declare zeroes the array, and returns its address if it has one.
func (a *array) declare(w *writer) ir.Value {
	if !a.read {
		return ir.None
	}
	zero := w.Int(0)
	if !a.inMemory {
		a.first = int32(w.f.Vars)
		w.f.Vars += int(a.length)
		for i := range a.length {
			a.setElement(w, i, zero)
		}
		return ir.None
	}
	stride := int32(4 * w.f.Lanes)
	size := int32(min(int64(a.length)*int64(stride), ir.MaxFrameBytes+1))
	base := w.Emit(ir.Instr{Op: ir.OpAlloc, Imm: w.f.Reserve(int(size))})
	store := func(p ir.Value, offset int32) {
		w.Emit(ir.Instr{Op: ir.OpStoreLanes, Args: [4]ir.Value{p, zero}, Imm: offset, Aux: 4})
	}
	if a.length <= maxZeroedInLine {
		for offset := int32(0); offset < size; offset += stride {
			store(base, offset)
		}
		return base
	}
	done := w.newLabel()
	offset := w.beginLoop(ir.FlagPolls, []ir.Value{zero}, []ir.Shape{ir.Uniform}, nil)
	store(w.Op(ir.OpPtrAdd, base, offset), 0)
	next := w.Op(ir.OpAdd, offset, w.Int(uint32(stride)))
	w.branch(w.Op(ir.OpLtU, next, w.Int(uint32(size))), ir.FlagUnless, done, nil)
	w.endLoop([]ir.Value{next})
	w.label(done, nil)
	return base
}

func (a *array) element(w *writer, i int32) ir.Value {
	return w.add(ir.Instr{Op: ir.OpGet, Type: ir.TypeI32, Imm: a.first + i})
}

func (a *array) setElement(w *writer, i int32, x ir.Value) {
	w.add(ir.Instr{Op: ir.OpSet, Args: [4]ir.Value{x}, Imm: a.first + i})
}

func (a *array) get(w *writer, index ir.Value) ir.Value {
	if i, ok := w.f.ConstBits(index); ok {
		return a.element(w, int32(i))
	}
	x := a.element(w, 0)
	for i := int32(1); i < a.length; i++ {
		x = w.Op(ir.OpSelect, w.Op(ir.OpEq, index, w.Int(uint32(i))), a.element(w, i), x)
	}
	return x
}

func (a *array) set(w *writer, index, x ir.Value) {
	if i, ok := w.f.ConstBits(index); ok {
		a.setElement(w, int32(i), x)
		return
	}
	for i := range a.length {
		a.setElement(w, i, w.Op(ir.OpSelect, w.Op(ir.OpEq, index, w.Int(uint32(i))), x, a.element(w, i)))
	}
}
