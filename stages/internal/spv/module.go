package spv

import (
	"fmt"
	"slices"
	"sort"
)

// Version is a version of SPIR-V, as a module's header holds it.
type Version uint32

// The versions that Decode accepts.
const (
	Version10 Version = 1<<16 | iota<<8
	Version11
	Version12
	Version13
	Version14
	Version15
	Version16
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v>>16, v>>8&0xff) }

// Module is a decoded module. Nothing changes it after Decode, so goroutines may share it.
type Module struct {
	Version Version
	Bound   uint32 // every id is below it
	Insts   []Inst // all instructions, in order
	Globals []Inst // the part of Insts that declares types, constants and variables, before the first function

	Capabilities []Capability
	Extensions   []string
	Addressing   AddressingModel
	Memory       MemoryModel
	EntryPoints  []EntryPoint
	Functions    []Function

	defs        []int32     // by id, 1 + the index in Insts
	decorations []Decorated // sorted by target and member
	names       []name      // sorted likewise
}

// EntryPoint is an OpEntryPoint with its execution modes.
type EntryPoint struct {
	Model     ExecutionModel
	Name      string
	Function  ID   // an OpFunction
	Interface []ID // before SPIR-V 1.4, only inputs and outputs
	Modes     []Mode
}

// Mode is an execution mode with its operands, which are ids for LocalSizeId.
type Mode struct {
	Mode ExecutionMode
	Args []uint32
}

// Mode returns the operands of an execution mode, and whether the entry point has it.
func (e *EntryPoint) Mode(mode ExecutionMode) (args []uint32, ok bool) {
	for _, m := range e.Modes {
		if m.Mode == mode {
			return m.Args, true
		}
	}
	return nil, false
}

// Function is a function's part of Module.Insts.
type Function struct {
	ID, ReturnType, Type ID
	Control              FunctionControl
	Insts                []Inst  // from OpFunction to OpFunctionEnd
	Params               []ID    // the results of its OpFunctionParameter
	Blocks               []Block // none if it is imported
}

// Block is a basic block.
type Block struct {
	Label ID
	Insts []Inst // after the OpLabel; never empty, and the last is the terminator
}

// Terminator returns the instruction that ends the block.
func (b *Block) Terminator() *Inst { return &b.Insts[len(b.Insts)-1] }

// NoMember stands for the whole of an id where a struct's member could be named.
const NoMember = -1

// Decorated is one decoration of an id or of a struct's member. Those of decoration groups appear on their targets.
type Decorated struct {
	Op         Op // the instruction that gave it, which tells what Args holds
	Target     ID
	Member     int // or NoMember
	Decoration Decoration
	Args       []uint32
}

type name struct {
	key   uint64
	words []uint32
}

// key orders an id before its members.
func key(id ID, member int) uint64 { return uint64(id)<<32 | uint64(uint32(member+1)) }

// undefined is what Def gives for an id without a definition.
var undefined Inst

// Def returns the instruction that defines id. For a number that is no id it returns an OpNop, never nil.
func (m *Module) Def(id ID) *Inst {
	if id < m.Bound && m.defs[id] != 0 {
		return &m.Insts[m.defs[id]-1]
	}
	return &undefined
}

// TypeOf returns the declaration of the type of a value.
func (m *Module) TypeOf(id ID) *Inst { return m.Def(m.Def(id).Type) }

// Function returns the function with the given id, or nil.
func (m *Module) Function(id ID) *Function {
	if m.Def(id).Op != OpFunction {
		return nil
	}
	return &m.Functions[sort.Search(len(m.Functions), func(i int) bool { return m.defs[m.Functions[i].ID] >= m.defs[id] })]
}

// ExtSet returns the name of the extended instruction set that id imports, or "".
func (m *Module) ExtSet(id ID) string {
	if in := m.Def(id); in.Op == OpExtInstImport {
		s, _ := ReadString(in.Args)
		return s
	}
	return ""
}

// GLSLSet is the name of the extended instruction set whose instructions are the values of GLSL.
const GLSLSet = "GLSL.std.450"

// LinkOnceExtension is the extension that LinkageTypeLinkOnceODR needs.
const LinkOnceExtension = "SPV_KHR_linkonce_odr"

// HasCapability reports whether the module declares c itself, rather than a capability that implies it.
func (m *Module) HasCapability(c Capability) bool { return slices.Contains(m.Capabilities, c) }

// Name returns the debug name of id, or "".
func (m *Module) Name(id ID) string { return m.MemberName(id, NoMember) }

// MemberName returns the debug name of a member of a struct type, or "".
func (m *Module) MemberName(id ID, member int) string {
	k := key(id, member)
	if i := sort.Search(len(m.names), func(i int) bool { return m.names[i].key >= k }); i < len(m.names) && m.names[i].key == k {
		s, _ := ReadString(m.names[i].words)
		return s
	}
	return ""
}

// Decorations returns the decorations of a member of id, or with NoMember those of id itself.
func (m *Module) Decorations(id ID, member int) []Decorated {
	return m.decorations[m.firstDecoration(key(id, member)):m.firstDecoration(key(id, member)+1)]
}

// AllDecorations returns the decorations of id and of all its members.
func (m *Module) AllDecorations(id ID) []Decorated {
	return m.decorations[m.firstDecoration(key(id, NoMember)):m.firstDecoration(key(id+1, NoMember))]
}

func (m *Module) firstDecoration(from uint64) int {
	return sort.Search(len(m.decorations), func(i int) bool { return key(m.decorations[i].Target, m.decorations[i].Member) >= from })
}

// Decoration returns the first operand of a decoration of id (0 if it has none), and whether id has the decoration.
func (m *Module) Decoration(id ID, d Decoration) (value uint32, ok bool) {
	return m.MemberDecoration(id, NoMember, d)
}

// MemberDecoration is Decoration for a member of a struct type.
func (m *Module) MemberDecoration(id ID, member int, d Decoration) (value uint32, ok bool) {
	for _, found := range m.Decorations(id, member) {
		if found.Decoration == d {
			if len(found.Args) > 0 {
				value = found.Args[0]
			}
			return value, true
		}
	}
	return 0, false
}

// Has reports whether id has a decoration.
func (m *Module) Has(id ID, d Decoration) bool { return m.MemberHas(id, NoMember, d) }

// MemberHas reports whether a member of a struct type has a decoration.
func (m *Module) MemberHas(id ID, member int, d Decoration) bool {
	_, ok := m.MemberDecoration(id, member, d)
	return ok
}

// Reach returns the functions that root calls, directly or not, with root first, and the global variables
// that they use, each once and in order of discovery.
func (m *Module) Reach(root ID) (functions []*Function, variables []ID) {
	seen := map[ID]bool{}
	visit := func(id *ID) {
		in := m.Def(*id)
		global := in.Op == OpVariable && StorageClass(in.Args[0]) != StorageClassFunction
		if !global && in.Op != OpFunction || seen[*id] {
			return
		}
		seen[*id] = true
		if global {
			variables = append(variables, *id)
		} else {
			functions = append(functions, m.Function(*id))
		}
	}
	visit(&root)
	for i := 0; i < len(functions); i++ {
		for j := range functions[i].Insts {
			functions[i].Insts[j].EachID(visit)
		}
	}
	return functions, variables
}
