package opt

import (
	"sync"

	"github.com/kiln/kiln/jit/ir"
)

// A writer makes a routine from front to back.
//
// A stretch is a run of instructions with no label or branch inside. The writer keeps a stack of the
// stretches whose values may be used at the current place: a label pops those that began after the
// first jump to it, and the end of a loop pops those inside it. This is a little stricter than
// dominance, and unlike dominance it survives masking, which adds jumps to labels already jumped to.
type writer struct {
	ir.Folder
	f      *ir.Func
	effort effort

	shared  []ir.Value // open-addressed table of the instructions that may be reused
	entries int
	hidden  []bool   // by value: out of scope
	barrier ir.Value // plain loads before this may be stale

	stack       []stretch
	unreachable bool
	masked      bool // all branches are uniform, so a phi of uniform values is uniform
	edges       []edge
	lastEdge    []int32 // by label: index in edges, or 0
	loops       []openLoop
	undef       [ir.TypePtr + 1]ir.Value
	offsets     ir.Value // see laneOffsets
	variables
}

type stretch struct {
	start   ir.Value
	endTime int32 // the length of the variables' log at its end
}

// spareCode holds the instruction lists that passes have finished with. Fresh memory is a large part of a first compilation.
var spareCode sync.Pool

// newCode returns a list that holds the nop, with room for size instructions.
func newCode(size int) []ir.Instr {
	if code, ok := spareCode.Get().(*[]ir.Instr); ok && cap(*code) >= size {
		return (*code)[:1]
	}
	return make([]ir.Instr, 1, size)
}

// newWriter starts a routine that replaces old.
func newWriter(old *ir.Func) *writer {
	size := len(old.Code) + len(old.Code)/4 + 16
	f := &ir.Func{
		Name: old.Name, Lanes: old.Lanes, Data: old.Data, Frame: old.Frame,
		Code: newCode(size), Lists: make([]ir.Value, 1, len(old.Lists)+64),
	}
	slots := 64
	for slots < 2*len(old.Code) {
		slots *= 2
	}
	w := &writer{
		f: f, shared: make([]ir.Value, slots), hidden: make([]bool, 1, size),
		stack: []stretch{{start: 1}}, edges: make([]edge, 1, 2*old.Labels+1),
	}
	w.log = make([]assignment, 1)
	w.Folder = ir.Folder{Func: f, Place: w.place}
	for t := ir.TypeF32; t <= ir.TypePtr; t++ {
		w.undef[t] = w.place(ir.Instr{Op: ir.OpUndef, Type: t, Shape: ir.Uniform})
	}
	return w
}

// add appends an instruction as it is.
func (w *writer) add(in ir.Instr) ir.Value {
	if len(w.f.Code) >= ir.MaxInstructions {
		tooLarge("more than %d instructions", ir.MaxInstructions)
	}
	w.hidden = append(w.hidden, false)
	return w.f.Append(in)
}

func hash(in *ir.Instr) uint64 {
	const mix = 0x9e3779b97f4a7c15
	h := (uint64(in.Op) | uint64(in.Type)<<8 | uint64(in.Aux)<<16 ^ uint64(in.Imm)<<32) * mix
	h = (h>>29 ^ h ^ uint64(in.Args[0]) ^ uint64(in.Args[1])<<20 ^ uint64(in.Args[2])<<40) * mix
	return h >> 32
}

// place appends an instruction, unless an equal one is in scope.
func (w *writer) place(in ir.Instr) ir.Value {
	traits := in.Op.Info().Traits
	if traits&(ir.Writes|ir.Pinned) != 0 {
		v := w.add(in)
		if traits&ir.Writes != 0 {
			w.barrier = v
		}
		return v
	}
	slot := w.find(&in)
	old := *slot
	stale := traits&ir.Reads != 0 && in.Flags&ir.FlagConst == 0 && old < w.barrier
	if old != ir.None && !w.hidden[old] && !stale {
		return old
	}
	v := w.add(in)
	*slot = v
	if old == ir.None {
		if w.entries++; 4*w.entries > 3*len(w.shared) {
			w.grow()
		}
	}
	return v
}

// find returns the slot of the table that holds an instruction equal to in, or should.
func (w *writer) find(in *ir.Instr) *ir.Value {
	for i := hash(in); ; i++ {
		slot := &w.shared[i&uint64(len(w.shared)-1)]
		if *slot == ir.None || w.f.Code[*slot] == *in {
			return slot
		}
	}
}

func (w *writer) grow() {
	old := w.shared
	w.shared = make([]ir.Value, 4*len(old))
	for _, v := range old {
		if v != ir.None {
			*w.find(&w.f.Code[v]) = v
		}
	}
}

func (w *writer) here() ir.Value { return ir.Value(len(w.f.Code)) }

// push begins a stretch.
func (w *writer) push() { w.stack = append(w.stack, stretch{start: w.here()}) }

// popAfter takes out of scope the stretches that start after the instruction v.
func (w *writer) popAfter(v ir.Value) {
	end := w.here()
	for top := len(w.stack) - 1; w.stack[top].start > v; top-- {
		// A stretch runs up to its jump or branch; what lies beyond that is hidden already.
		for i := w.stack[top].start; i < end; i++ {
			op := w.f.Code[i].Op
			if op == ir.OpJump || op == ir.OpBranch {
				break
			}
			w.hidden[i] = !op.Placeless()
		}
		end, w.stack = w.stack[top].start, w.stack[:top]
	}
}

// variables keeps variables in SSA form, as a log of assignments in the order of writing.
type variables struct {
	log     []assignment // entry 0 is unused
	latest  []int32      // by variable: its last entry in the log, or 0
	expires []ir.Value   // by variable: it is not read once now has passed this
	now     ir.Value     // the place that the pass has reached in its source
}

type assignment struct {
	variable int32
	value    ir.Value
	previous int32
}

func (w *writer) newVariable(expires ir.Value) int32 {
	w.latest, w.expires = append(w.latest, 0), append(w.expires, expires)
	return int32(len(w.latest) - 1)
}

// get returns a variable's value, or None if it has none.
func (w *writer) get(variable int32) ir.Value { return w.log[w.latest[variable]].value }

func (w *writer) set(variable int32, v ir.Value) {
	if w.get(variable) != v {
		w.log = append(w.log, assignment{variable, v, w.latest[variable]})
		w.latest[variable] = w.time() - 1
	}
}

func (w *writer) time() int32 { return int32(len(w.log)) }
