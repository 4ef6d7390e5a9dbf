// Package prog turns an entry point of a SPIR-V module into a checked program: values that point to their
// operands and types, and control flow as a tree. It is part of the engine and is not kept compatible.
//
// In a program that [Read] returns, every operand has the type that its instruction needs, no function is
// recursive, and inlining all calls stays within the limits.
package prog

import (
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Read refuses a program past these limits.
const (
	MaxNesting      = 512     // of control flow and calls together
	MaxCost         = 1 << 18 // IR instructions, with all calls inlined
	MaxWork         = 1 << 22 // scalars handled while translating, likewise
	MaxPrivateWords = 1 << 15 // of one invocation's arrays in memory, likewise; also of any one value
	maxChain        = 64      // references derived from references
)

// Program is an entry point with all that it reaches.
type Program struct {
	Module    *spv.Module
	Main      *Function
	Functions []*Function
	Globals   []*Value // the variables in use; a global's Index is its place here
	Size      Size
	// Invariant is set if anything in the module is decorated so.
	Invariant bool

	types  map[spv.ID]*Type
	values []*Value // by id
}

// Size measures code with its calls inlined.
type Size struct {
	Cost    int // IR instructions, roughly
	Work    int // scalars handled
	Private int // words of variables in memory
}

func (s *Size) add(t Size) {
	s.Cost, s.Work, s.Private = s.Cost+t.Cost, s.Work+t.Work, s.Private+t.Private
	switch {
	case s.Cost > MaxCost || s.Work > MaxWork:
		unsupported("with its calls inlined, the code is over the limit of %d operations: use loops instead", MaxCost)
	case s.Private > MaxPrivateWords:
		unsupported("an invocation's variables are over the limit of %d bytes: use a buffer", 4*MaxPrivateWords)
	}
}

// Function is a function whose body ends by falling off its end.
type Function struct {
	Params    []*Value
	Variables []*Value
	Result    *Value // the cell that returns move to, or nil
	Body      []Node
	Values    []*Value // all of its own; a value's Index is its place here
	Labels    int      // a label's Index is below it
	Size      Size

	writes  []*Value // the globals and parameters that it may write through
	nesting int
	done    bool
}

// Value is a constant, a variable, a parameter or an instruction.
type Value struct {
	Op     spv.Op
	Inst   *spv.Inst // for its literal operands
	Type   *Type
	Args   []*Value // the operands that are values
	Const  []uint32 // the scalars of a constant, or nil
	ALU    *alu.Op  // for arithmetic
	Callee *Function
	Index  int
	Uses   int

	// Root is the variable or parameter that a reference leads into. A reference, which is a pointer, an image or a
	// sampler, is not part of any Node: it is evaluated at each use.
	Root *Value

	Precise bool // decorated NoContraction
	// Cell marks a value that, like a variable, is assigned and then read elsewhere: a phi, a function's result, or
	// one that is used outside the construct that computes it.
	Cell bool

	// The rest describes a root.
	Global   bool
	Dynamic  bool     // indexed by a value that is not constant
	Writes   int      // how many instructions may write through it
	Accesses []Access // of an input or output
	Table    *Value   // the constant that a variable holds whenever it is read, or nil

	owner *Function
	chain int
	scope scope
}

// Access is a read or write through a pointer.
type Access struct {
	Pointer *Value
	Write   bool
}

// InMemory reports whether a private variable is too big, for how it is used, to be split into scalars.
func (v *Value) InMemory() bool {
	const dynamicWords, staticWords = 32, 512
	words := v.Type.Elem.Words
	return v.Table == nil && v.IsPrivate() && (v.Dynamic && words > dynamicWords || words > staticWords)
}

// IsPrivate reports whether a pointer leads to a variable of the Function or Private class.
func (v *Value) IsPrivate() bool {
	return v.Type.Class == spv.StorageClassFunction || v.Type.Class == spv.StorageClassPrivate
}

// GLSL returns the number of an instruction of GLSL.std.450, or else 0.
func (v *Value) GLSL() spv.GLSL {
	if v.Op != spv.OpExtInst {
		return 0
	}
	return spv.GLSL(v.Inst.Args[1])
}

// reader holds the state of Read.
type reader struct {
	*Program
	constants map[uint32]uint32
	functions map[spv.ID]*Function
	calls     int // how deep it is in calls
	work      int
	spare     []Value
	scratch   *ir.Builder // for arithmetic on constants
}

// Read checks an entry point, with specialization constants set to the given bits by their ids.
func Read(m *spv.Module, entry *spv.EntryPoint, constants map[uint32]uint32) (p *Program, err error) {
	defer func() {
		switch x := recover().(type) {
		case nil:
		case refusal:
			p, err = nil, x.error
		default:
			panic(x)
		}
	}()
	p = &Program{Module: m, types: map[spv.ID]*Type{}, values: make([]*Value, m.Bound)}
	r := &reader{Program: p, constants: constants, functions: map[spv.ID]*Function{}}
	r.checkFeatures()
	r.readGlobals()
	p.Main = r.function(entry.Function)
	if len(p.Main.Params) > 0 || p.Main.Result != nil {
		invalid("the entry point has parameters or a result")
	}
	p.Size = p.Main.Size
	for _, g := range p.Globals {
		if len(g.Args) > 0 && g.Writes == 0 && g.Dynamic && g.IsPrivate() {
			g.Table = g.Args[0]
		}
		if g.IsPrivate() {
			p.Size.add(variableSize(g))
		}
	}
	return p, nil
}

// Constant returns the scalars of a constant, or nil if id is none.
func (p *Program) Constant(id spv.ID) []uint32 {
	if id < p.Module.Bound && p.values[id] != nil {
		return p.values[id].Const
	}
	return nil
}

// Variable returns a global variable, used or not, or nil if id is none.
func (p *Program) Variable(id spv.ID) *Value {
	if id < p.Module.Bound && p.values[id] != nil && p.values[id].Global {
		return p.values[id]
	}
	return nil
}

// refusal unwinds the reader.
type refusal struct{ error }

func invalid(format string, args ...any) {
	panic(refusal{kilnerr.Invalid("malformed SPIR-V: "+format, args...)})
}

func unsupported(format string, args ...any) {
	panic(refusal{kilnerr.Unsupported(format, args...)})
}

// need refuses v unless ok.
func (v *Value) need(ok bool, what string) {
	if !ok {
		invalid("%v needs %s", v.Inst, what)
	}
}

// spend bounds the reader's own time and memory.
func (r *reader) spend(work int) {
	if r.work += work; r.work > 2*MaxWork {
		unsupported("the module's constants and code are over the limit of %d scalars", 2*MaxWork)
	}
}

func (r *reader) newValue(in *spv.Inst) *Value {
	if len(r.spare) == 0 {
		r.spare = make([]Value, 64)
	}
	r.spend(16)
	v := &r.spare[0]
	r.spare = r.spare[1:]
	v.Op, v.Inst, v.Type = in.Op, in, void
	if in.Type != 0 {
		v.Type = r.typeOf(in.Type)
	}
	return v
}
