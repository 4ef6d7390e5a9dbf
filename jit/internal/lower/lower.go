// Package lower is the part of native code generation that reads IR and is the same for every instruction
// set: it splits a routine to the hardware's width, walks its control flow while a back end selects
// instructions, and runs the register allocator. It is part of the engine and is not kept compatible.
package lower

import (
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// A Job is one routine's trip through a back end.
type Job struct {
	Func    *ir.Func // in lowered form, and at least as wide as the hardware
	Listing bool     // whether to fill in the object's listing
	Check   bool     // whether to check the split IR and the allocation; a fault panics
	Pass    string   // the pass that is running, for the report of a panic
}

// Machine describes the hardware to this package.
type Machine struct {
	Lanes        int
	Masks        mach.Class // where a vector mask lives
	MaskedStores uint8      // the sum of the sizes (1, 2, 4) that a masked OpStoreLanes may have
	BlendPrivate bool       // whether load, blend, store is faster than those, where it is allowed
	Target       mach.Target
}

// A Selector chooses instructions. It may look through an operand to the instruction that made it, and
// use that one's operands instead: whatever ends up unused is removed.
type Selector interface {
	// Select emits v, which is not a label, loop, phi, jump or branch, and returns its result if it has one.
	Select(v ir.Value, in *ir.Instr) mach.VReg
	// Test returns a branch instruction that is taken if the Scalar mask v is true.
	Test(v ir.Value) mach.Inst
}

// A Walker holds what a Selector reads and writes. Its zero value is ready, and it reuses its memory.
type Walker struct {
	F   *ir.Func    // the routine, as wide as the hardware; see split.go for the ops that are gone
	M   mach.Func   // the output
	Reg []mach.VReg // the result of each value so far
	At  ir.Value    // the instruction being selected

	machine    *Machine
	uses       []int32
	blockStart ir.Value
	labels     []mach.Label
	args       []mach.VReg
	splitter   splitter
	allocator  mach.Allocator
}

// AllocBase is the frame offset of the memory that OpAlloc refers to.
const AllocBase = mach.FrameHeader

// Split sets F to the job's routine at the machine's width. It is the first step.
func (w *Walker) Split(job *Job, m *Machine) {
	job.Pass = "split"
	w.machine, w.F = m, w.splitter.split(job.Func, m)
	w.Reg, w.uses = cleared(w.Reg, len(w.F.Code)), cleared(w.uses, len(w.F.Code))
	for v := range w.F.Code {
		for _, a := range &w.F.Code[v].Args {
			w.uses[a]++
		}
		for _, a := range w.F.EdgeArgs(&w.F.Code[v]) {
			w.uses[a]++
		}
	}
}

// Generate selects instructions for F and allocates their registers.
func (w *Walker) Generate(job *Job, s Selector) *mach.Program {
	job.Pass = "select"
	w.walk(s)
	job.Pass = "regalloc"
	p := w.allocator.Allocate(&w.M, &w.machine.Target, AllocBase+int32(w.F.Frame))
	if job.Check {
		if err := mach.Check(&w.M, &w.machine.Target, p); err != nil {
			panic(err)
		}
	}
	p.Tidy()
	return p
}

// Class returns the class of register that holds an instruction's result.
func (w *Walker) Class(in *ir.Instr) mach.Class {
	switch {
	case in.Shape == ir.Scalar:
		return mach.Scalar
	case in.Type == ir.TypeMask:
		return w.machine.Masks
	}
	return mach.Vector
}

// Local reports whether no label lies between v and the current instruction.
func (w *Walker) Local(v ir.Value) bool { return v > w.blockStart }

// Fusable reports whether v has one use and is so near that it may be computed here instead.
func (w *Walker) Fusable(v ir.Value) bool { return w.uses[v] == 1 && w.Local(v) && w.At-v < 64 }

// Uses returns how many operands name v.
func (w *Walker) Uses(v ir.Value) int { return int(w.uses[v]) }

// IsConst reports whether v is the constant with the given bits.
func (w *Walker) IsConst(v ir.Value, bits int32) bool {
	return w.F.Code[v].Op == ir.OpConst && w.F.Code[v].Imm == bits
}

func (w *Walker) walk(s Selector) {
	f, m := w.F, &w.M
	m.Reset(len(f.Code) * 3 / 2)
	w.declareLabels()
	w.blockStart = 0
	for w.At = 1; int(w.At) < len(f.Code); w.At++ {
		switch in := &f.Code[w.At]; in.Op {
		case ir.OpNop, ir.OpPhi:
		case ir.OpLabel:
			m.Place(w.labels[in.Imm])
			w.blockStart = w.At
		case ir.OpLoop:
			w.blockStart = w.At
		case ir.OpJump:
			w.jump(in)
		case ir.OpBranch:
			if poll := &f.Code[w.At+1]; poll.Op == ir.OpPoll {
				// With the poll out of the way, this branch and the jump back can become one.
				s.Select(w.At+1, poll)
				poll.Op = ir.OpNop
			}
			w.branch(s, in, in.Args[0], in.Flags&ir.FlagUnless != 0)
		default:
			w.Reg[w.At] = s.Select(w.At, in)
		}
	}
}

func (w *Walker) declareLabels() {
	f := w.F
	w.labels = cleared(w.labels, f.Labels)
	for v := range f.Code {
		if in := &f.Code[v]; in.Op == ir.OpLabel || in.Op == ir.OpLoop {
			phis := w.Reg[v+1:][:f.Phis(ir.Value(v))]
			for k := range phis {
				phis[k] = w.M.New(w.Class(&f.Code[v+1+k]))
			}
			w.labels[in.Imm] = w.M.NewLabel(phis)
		}
	}
}

func (w *Walker) edgeArgs(in *ir.Instr) []mach.VReg {
	w.args = w.args[:0]
	for _, a := range w.F.EdgeArgs(in) {
		w.args = append(w.args, w.Reg[a])
	}
	return w.args
}

func (w *Walker) jump(in *ir.Instr) {
	l := w.labels[in.Imm]
	if next := &w.F.Code[w.At+1]; next.Op == ir.OpLoop && next.Imm == in.Imm {
		w.M.BeginLoop(l, w.edgeArgs(in))
		return
	}
	w.M.Jump(l, w.edgeArgs(in))
	if w.M.IsLoop(l) {
		w.M.EndLoop(l)
	}
}

// branch emits a branch on cond, as two branches if either of two conditions is enough to take it.
func (w *Walker) branch(s Selector, in *ir.Instr, cond ir.Value, unless bool) {
	c := &w.F.Code[cond]
	switch {
	case c.Op == ir.OpNot:
		w.branch(s, in, c.Args[0], !unless)
	case w.Fusable(cond) && (c.Op == ir.OpOr && !unless || (c.Op == ir.OpAnd || c.Op == ir.OpAndNot) && unless):
		w.branch(s, in, c.Args[0], unless)
		w.branch(s, in, c.Args[1], c.Op == ir.OpAnd)
	default:
		test := s.Test(cond)
		if unless {
			test.Flags ^= mach.Inverted
		}
		w.M.Branch(test, w.labels[in.Imm], w.edgeArgs(in))
	}
}

// cleared returns n zero values, in s if they fit.
func cleared[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }
