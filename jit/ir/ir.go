// Package ir is Kiln's intermediate representation: typed SSA over lanes, with a builder,
// a text form and a checker. It is part of the engine and is not kept compatible.
//
// A routine is one flat list of instructions, and a [Value] is an index into it. Control flow is
// labels with parameters (phis), and jumps that pass arguments to them:
//
//   - A label or loop instruction is reached only by jumps: the instruction before it is a jump.
//     Its phis follow it directly. A branch that is not taken goes on to the next instruction.
//   - Every branch and jump goes forwards, except that a loop ends with the one jump back to its
//     head. Loops nest, and are entered only by the jump just before the head.
//   - A value is defined before its uses, and dominates them. What lies between a label and the
//     first jump to it, or in a loop, is seen after them only through phis.
//   - Constants belong to no place: they may be used anywhere later in the list.
//   - The last instruction is the only return. It is unreachable if the routine never ends.
//
// As built, a routine also has variables, arrays and branches on which lanes disagree.
//
// # Lowered form
//
// Back ends get a routine that is [Func.Lowered]:
//
//   - No op with the trait [Source] is left, and no unreachable or unused code. Every branch has
//     a Scalar condition. Stores carry their mask as an operand, or None for all lanes.
//   - Each value's [Shape] says where it lives. An op whose result is Scalar has Scalar operands, and
//     any other has vector operands (Uniform or Varying, freely mixed), except for the operands that
//     the op table declares scalar. The only crossings are splat and maskof one way, and first,
//     extract, any and bits the other. Only ops with the trait [HasScalar] are ever Scalar,
//     and those with [OnlyScalar] always are.
//   - A phi and its arguments are all Scalar or all vectors; a Varying phi may get a Uniform argument.
//   - Bit casts are gone: in a vector, F32 and I32 are one type. A Scalar is never F32.
//   - A const or a load is Scalar, or Uniform (a broadcast). Constants, and loads with [FlagConst],
//     may be redone or used as memory operands instead of being kept.
//   - A poll stands directly before the backward jump of each loop that needs one.
package ir

import (
	"fmt"
	"unsafe"
)

// Limits on a routine. Compiling one that exceeds them gives an error.
const (
	MaxLanes        = 64       // lanes of one routine
	MaxInstructions = 1 << 20  // instructions, as built and after any pass
	MaxFrameBytes   = 64 << 20 // memory from Alloc and Array
)

// A Value names an instruction, and its result, by its index in [Func.Code].
type Value int32

// None is the absent operand. Code[None] is a nop.
const None Value = 0

// A Type is the type of one lane of a value.
type Type uint8

// The types. Where a mask is given as a word, true is all ones.
const (
	Void Type = iota
	TypeF32
	TypeI32
	TypeMask
	TypePtr
)

var typeNames = [...]string{"void", "f32", "i32", "mask", "ptr"}

func (t Type) String() string { return typeNames[t] }

// A Shape says whether lanes may differ and, in lowered form, where a value lives.
type Shape uint8

// The shapes.
const (
	Varying Shape = iota // lanes may differ: as many vector or mask registers as the width needs
	Uniform              // lanes are equal: one vector or mask register serves any width
	Scalar               // lowered form only: lanes are equal, and held once in a general register
)

var shapeNames = [...]string{"varying", "uniform", "scalar"}

func (s Shape) String() string { return shapeNames[s] }

// Flags modify an instruction.
type Flags uint8

// The flags.
const (
	FlagConst   Flags = 1 << iota // on a load: nobody changes this memory during the call
	FlagPrivate                   // on a masked store: may be done as load, blend, store
	FlagUnless                    // on a branch: taken when the condition is false
	FlagPolls                     // on a loop: it may run for long
	FlagLoose                     // on an anchor: it may move to where its pointer is known
)

var flagNames = [...]string{"const", "private", "unless", "polls", "loose"}

// An Instr is one instruction. The comments on the [Op] constants say what its fields mean.
type Instr struct {
	Op    Op
	Type  Type
	Shape Shape
	Flags Flags
	Args  [4]Value // unused operands are None
	Imm   int32
	Aux   int32
}

// A Func is a routine with one argument, a pointer, and no result.
type Func struct {
	Name    string
	Lanes   int
	Code    []Instr
	Lists   []Value  // the arguments of jumps and branches; see EdgeArgs
	Data    []uint32 // constants that OpTable and OpLanes refer to
	Labels  int      // label numbers are below this
	Vars    int      // variable numbers are below this
	Frame   int      // bytes of frame memory that OpAlloc refers to, a multiple of 64
	Lowered bool     // in the form that back ends take
}

// NewFunc returns a routine with no instructions.
func NewFunc(name string, lanes int) *Func {
	return &Func{Name: name, Lanes: lanes, Code: make([]Instr, 1, 256), Lists: []Value{0}}
}

// Append adds an instruction as it is.
func (f *Func) Append(in Instr) Value {
	f.Code = append(f.Code, in)
	return Value(len(f.Code) - 1)
}

// EdgeArgs returns what a jump or branch passes to the phis of its target, in their order.
// It is empty for any other instruction.
func (f *Func) EdgeArgs(in *Instr) []Value {
	if in.Op != OpJump && in.Op != OpBranch {
		return nil
	}
	return f.Lists[in.Aux+1:][:f.Lists[in.Aux]]
}

// AddList stores the arguments of a jump or branch and returns the Aux that refers to them.
func (f *Func) AddList(args []Value) int32 {
	if len(args) == 0 {
		return 0
	}
	at := len(f.Lists)
	f.Lists = append(append(f.Lists, Value(len(args))), args...)
	return int32(at)
}

// LabelIndex returns, for each label number, the label or loop instruction that defines it.
func (f *Func) LabelIndex() []Value {
	at := make([]Value, f.Labels)
	for v := range f.Code {
		if in := &f.Code[v]; in.Op == OpLabel || in.Op == OpLoop {
			at[in.Imm] = Value(v)
		}
	}
	return at
}

// Phis returns the number of phis of a label or loop; they are the values label+1 onwards.
func (f *Func) Phis(label Value) int {
	n := 0
	for f.Code[int(label)+1+n].Op == OpPhi {
		n++
	}
	return n
}

// ConstBits returns the bits of v if it is a constant.
func (f *Func) ConstBits(v Value) (uint32, bool) {
	in := &f.Code[v]
	return uint32(in.Imm), in.Op == OpConst
}

// Reserve sets aside bytes of frame memory and returns their offset, a multiple of 64.
// Past MaxFrameBytes the frame stops growing, and the routine will not compile.
func (f *Func) Reserve(bytes int) int32 {
	at := f.Frame
	f.Frame = min(at+(min(bytes, MaxFrameBytes+1)+63)&^63, MaxFrameBytes+64)
	return int32(at)
}

// An Addr is a pointer field that routines read with LoadPtr. It is 8 bytes long on every
// platform and keeps its target alive. The zero value is nil.
type Addr struct {
	p [8 / unsafe.Sizeof(uintptr(0))]unsafe.Pointer // only the first is used, so it lies as a uint64 would
}

// AddrOf returns p as an Addr.
func AddrOf(p unsafe.Pointer) (a Addr) {
	a.p[0] = p
	return a
}

// SliceAddr returns the address of the first element of s.
func SliceAddr[T any](s []T) Addr { return AddrOf(unsafe.Pointer(unsafe.SliceData(s))) }

// Pointer returns the pointer that a holds.
func (a Addr) Pointer() unsafe.Pointer { return a.p[0] }

// bug reports a mistake in a generator.
func bug(format string, args ...any) {
	panic("ir: " + fmt.Sprintf(format, args...))
}
