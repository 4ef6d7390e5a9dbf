package stages

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
)

// variable is storage that belongs to one invocation. It has one of three forms.
type variable struct {
	typ *prog.Type

	cells  []alu.Scalar // the value of each scalar at the place being emitted
	region int          // of the last assignment to cells: once that has ended, they are dead

	array ir.Array // in the routine's frame
	table []uint32 // constants
}

// declare makes the storage of an OpVariable.
func (e *emitter) declare(v *prog.Value) *variable {
	var initial []uint32
	if len(v.Args) > 0 {
		initial = v.Args[0].Const
	}
	t := v.Type.Elem
	switch {
	case v.Table != nil:
		return &variable{typ: t, table: v.Table.Const}
	case v.InMemory():
		array := e.b.Array(t.Words)
		for i, word := range initial {
			if word != 0 {
				array.Set(e.b.I(int32(i)), e.b.U(word))
			}
		}
		return &variable{typ: t, array: array}
	}
	return &variable{typ: t, cells: t.Scalars(e.b, initial)}
}

// cell returns the storage of a value that is a cell.
func (e *emitter) cell(v *prog.Value) *variable {
	if e.locals[v.Index] == nil {
		e.locals[v.Index] = &variable{typ: v.Type, cells: v.Type.Scalars(e.b, nil)}
	}
	return e.locals[v.Index]
}

// variableOf returns the storage of a root or a cell, or nil if that lies outside the routine.
func (e *emitter) variableOf(v *prog.Value) *variable {
	if v.Cell {
		return e.cell(v)
	}
	return e.reference(v).variable
}

// scalars returns a variable's cells.
func (e *emitter) scalars(v *variable) []alu.Scalar {
	if !e.open[v.region] {
		copy(v.cells, v.typ.Scalars(e.b, nil))
		v.region = 0
	}
	return v.cells
}

// assign changes a variable's cells from start on.
func (e *emitter) assign(v *variable, start int, value []alu.Scalar) {
	cells := v.cells
	if len(value) < len(cells) {
		cells = e.scalars(v)
	}
	for i, s := range value {
		cells[start+i] = s.Rounded()
	}
	v.region = e.region
}

func (e *emitter) loadVariable(r reference) []alu.Scalar {
	v, n := r.variable, r.Words
	switch {
	case v.cells != nil:
		cells := e.scalars(v)
		return e.gather(r, func(start int) []alu.Scalar { return slices.Clone(cells[start : start+n]) })
	case v.table != nil:
		return typed(r.Type, e.loadTable(r), alu.FromStored)
	}
	words := make([]ir.I32, n)
	for i := range words {
		words[i] = v.array.Get(r.varying(e.b).AddN(r.at + i))
	}
	return typed(r.Type, words, alu.FromBits)
}

func (e *emitter) loadTable(r reference) []ir.I32 {
	const lookupWords = 16
	table, index := r.variable.table, r.varying(e.b)
	if !r.dynamic.Valid() {
		return convert(table[r.at:][:r.Words], e.b.U)
	} else if r.reach >= lookupWords {
		return e.b.Table(table).At(4*r.at).Row(index.ShlN(2), r.Words)
	}
	words := make([]ir.I32, r.Words)
	for i := range words {
		var window [lookupWords]uint32
		copy(window[:], table[r.at+i:])
		words[i] = e.b.Table(window[:]).Lookup(index)
	}
	return words
}

func (e *emitter) storeVariable(r reference, value []alu.Scalar) {
	switch v := r.variable; {
	case v.table != nil: // this is the one store, of that very constant
	case v.cells == nil:
		for i, s := range value {
			v.array.Set(r.varying(e.b).AddN(r.at+i), s.Bits())
		}
	case !r.dynamic.Valid():
		e.assign(v, r.at, value)
	default:
		e.eachPlace(r, func(start int, here ir.Mask) {
			merged := slices.Clone(e.scalars(v)[start:][:len(value)])
			for i := range merged {
				merged[i] = alu.Select(here, value[i], merged[i])
			}
			e.assign(v, start, merged)
		})
	}
}

// eachPlace calls f with each scalar at which what r points to may start, and the lanes in which it does.
func (e *emitter) eachPlace(r reference, f func(start int, here ir.Mask)) {
	if r.Words == 0 {
		return
	}
	var visit func(offset int, steps []step)
	visit = func(offset int, steps []step) {
		if len(steps) == 0 {
			f(r.at+offset, r.varying(e.b).Eq(e.b.I(int32(offset))))
			return
		}
		for i := range steps[0].count {
			visit(offset+i*steps[0].stride, steps[1:])
		}
	}
	visit(0, r.steps)
}

// gather reads each place that r may point to, and gives each lane the one that it does.
func (e *emitter) gather(r reference, read func(start int) []alu.Scalar) (value []alu.Scalar) {
	if !r.dynamic.Valid() {
		return read(r.at)
	}
	e.eachPlace(r, func(start int, here ir.Mask) {
		next := read(start)
		for i := range value {
			next[i] = alu.Select(here, next[i], value[i])
		}
		value = next
	})
	return value
}
