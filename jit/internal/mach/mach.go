// Package mach is the machine layer that the native back ends share: instructions over virtual
// registers, and their allocation to real ones. It is part of the engine and is not kept compatible.
//
// It knows no instruction set. A back end numbers its own operations, and describes each instruction
// by its operands and their constraints. Code is in SSA form with parameters on labels, laid out so
// that every loop is contiguous and every other branch goes forward.
package mach

import "slices"

// Class is a kind of register.
type Class uint8

// The register classes. A target without predicate registers keeps its masks in vectors.
const (
	Scalar Class = iota
	Vector
	Predicate
	NumClasses
)

// VReg is a virtual register, defined once. Zero is none.
type VReg int32

// Label names a place in the code. Zero is none.
type Label int32

// Op is an operation: one of those below, or a back end's own from FirstOp up.
type Op uint16

// The operations that this package knows. A back end encodes OpLabel, OpJump and the last four.
const (
	opNone    Op = iota
	OpLabel      // the place of Label; Aux is 1 at the head of a loop that contains no other
	OpJump       // go to Label
	opLoopEnd    // follows the last branch back to Label
	opCopy       // Dst = Args[0]
	opFetch      // Dst = what its home holds now
	OpMove       // Out = In[0]
	OpSpill      // Mem = In[0]
	OpLoad       // Out = Mem, a slot or a home
	FirstOp
)

// Flags describe an instruction to the allocator.
type Flags uint16

// The flags of an instruction.
const (
	Effect     Flags = 1 << iota // must run, and may change memory
	Branch                       // may go to Label; set by Func.Branch
	Inverted                     // a branch that is taken if its condition is false
	Early                        // writes Dst before it has read all of its operands
	Scratch                      // overwrites the target's scratch register, which no operand is given
	Temp                         // needs a vector register of its own, in Placed.Temp
	Broadcasts                   // its memory operand may be a home of form FormBroadcast
	FromSlot                     // reads Args[0] from its spill slot, in Placed.Mem
)

// MaxArgs is the most operands that an instruction has.
const MaxArgs = 5

// Inst is an instruction. Aux, Imm and Disp mean what its back end likes.
type Inst struct {
	Op    Op
	Flags Flags
	Tie   uint8 // if not zero, Dst gets the register of one of the Args whose bits are set
	Fold  uint8 // any one of the Args whose bits are set may be read from memory
	Aux   uint16
	Dst   VReg
	Args  [MaxArgs]VReg
	Imm   int32
	Disp  int32
	Label Label
	edge  int32 // where a branch's arguments start in Func.lists
}

// Form says whether a home can stand as a memory operand.
type Form uint8

// The forms of a home.
const (
	FormComputed  Form = iota // never: it must be brought into a register
	FormMemory                // wherever Inst.Fold allows
	FormBroadcast             // only in an instruction flagged Broadcasts
)

// A Home says how to get a value at any time with no other register than Base: a constant, a load
// from memory that does not change, a broadcast. Such a value is fetched when it is first needed and
// is never spilled. Fetching it must leave all other registers alone.
type Home struct {
	Kind uint8 // the back end's own, and not zero
	Form Form
	Base VReg // a Scalar, or none
	Disp int32
}

type vreg struct {
	class   Class
	fetched bool // its home may change, so it is an ordinary value, defined by an opFetch
	home    Home
	def     int32 // index of the instruction that defines it
}

func (v *vreg) hasHome() bool { return v.home.Kind != 0 && !v.fetched }

type label struct {
	params, count int32 // its parameters in Func.lists
	at, end       int32 // indices of its OpLabel and, for a loop, its opLoopEnd
	reached, loop bool
}

// Func is a routine under construction. Code that cannot be reached is dropped as it is emitted.
type Func struct {
	insts       []Inst
	vregs       []vreg
	labels      []label
	lists       []VReg
	unreachable bool
}

// Reset empties f, and makes room for about size instructions. It must precede the first use.
func (f *Func) Reset(size int) {
	*f = Func{
		insts:  append(slices.Grow(f.insts[:0], size), Inst{}),
		vregs:  append(slices.Grow(f.vregs[:0], size), vreg{}),
		labels: append(f.labels[:0], label{}),
		lists:  f.lists[:0],
	}
}

// New returns a virtual register that some instruction or label is to define.
func (f *Func) New(c Class) VReg {
	f.vregs = append(f.vregs, vreg{class: c})
	return VReg(len(f.vregs) - 1)
}

// Class returns the class of v.
func (f *Func) Class(v VReg) Class { return f.vregs[v].class }

// Emit appends an instruction.
func (f *Func) Emit(in Inst) {
	if f.unreachable {
		return
	}
	if in.Dst != 0 {
		f.vregs[in.Dst].def = int32(len(f.insts))
	}
	f.insts = append(f.insts, in)
}

// Def appends an instruction with a new result of class c, and returns that.
func (f *Func) Def(c Class, in Inst) VReg {
	in.Dst = f.New(c)
	f.Emit(in)
	return in.Dst
}

// Copy returns an ordinary value equal to v.
func (f *Func) Copy(v VReg) VReg {
	return f.Def(f.Class(v), Inst{Op: opCopy, Args: [MaxArgs]VReg{v}})
}

// Derive returns a value that can be computed from its home wherever the home's base is defined.
func (f *Func) Derive(c Class, h Home) VReg {
	v := f.New(c)
	f.vregs[v].home = h
	if h.Base != 0 {
		f.vregs[v].def = f.vregs[h.Base].def
	}
	return v
}

// Load returns what the memory at h holds at this point. Unless that memory is constant, h serves as
// the value's home only if no effect comes before its last use.
func (f *Func) Load(c Class, h Home, constant bool) VReg {
	v := f.Derive(c, h)
	if constant {
		f.vregs[v].def = int32(len(f.insts) - 1)
	} else {
		f.Emit(Inst{Op: opFetch, Dst: v})
	}
	return v
}

// Slotted returns v, or a copy if v has a home, for use by an instruction flagged FromSlot.
func (f *Func) Slotted(v VReg) VReg {
	if f.vregs[v].home.Kind != 0 {
		return f.Copy(v)
	}
	return v
}

// NewLabel returns a label whose parameters are the given new registers.
func (f *Func) NewLabel(params []VReg) Label {
	f.labels = append(f.labels, label{params: int32(len(f.lists)), count: int32(len(params))})
	f.lists = append(f.lists, params...)
	return Label(len(f.labels) - 1)
}

func (f *Func) params(l Label) []VReg {
	return f.lists[f.labels[l].params:][:f.labels[l].count]
}

func (f *Func) edgeArgs(in *Inst) []VReg { return f.lists[in.edge:][:f.labels[in.Label].count] }

// Branch appends a conditional branch to l, which passes args to l's parameters.
func (f *Func) Branch(in Inst, l Label, args []VReg) {
	if f.unreachable {
		return
	}
	in.Flags |= Branch
	in.Label, in.edge = l, int32(len(f.lists))
	for _, v := range args {
		if f.vregs[v].home.Base != 0 { // the base may be dead beyond the branch
			v = f.Copy(v)
		}
		f.lists = append(f.lists, v)
	}
	f.labels[l].reached = true
	f.Emit(in)
}

// Jump appends an unconditional branch. Code never falls into a label: it jumps there.
func (f *Func) Jump(l Label, args []VReg) {
	f.Branch(Inst{Op: OpJump}, l, args)
	f.unreachable = true
}

// Return appends an instruction that does not fall through.
func (f *Func) Return(in Inst) {
	in.Flags |= Effect
	f.Emit(in)
	f.unreachable = true
}

// Place puts l here, after all branches to it.
func (f *Func) Place(l Label) {
	if !f.unreachable {
		panic("mach: code falls into a label")
	}
	f.unreachable = !f.labels[l].reached
	f.labels[l].at = int32(len(f.insts))
	for _, p := range f.params(l) {
		f.vregs[p].def = int32(len(f.insts))
	}
	f.Emit(Inst{Op: OpLabel, Label: l})
}

// BeginLoop enters a loop whose head is l.
func (f *Func) BeginLoop(l Label, args []VReg) {
	f.labels[l].loop = true
	f.Jump(l, args)
	f.Place(l)
}

// EndLoop follows the last branch back to l.
func (f *Func) EndLoop(l Label) {
	if f.labels[l].reached {
		f.labels[l].end = int32(len(f.insts))
		f.insts = append(f.insts, Inst{Op: opLoopEnd, Label: l})
	}
}

// IsLoop reports whether BeginLoop has made l the head of a loop.
func (f *Func) IsLoop(l Label) bool { return f.labels[l].loop }
