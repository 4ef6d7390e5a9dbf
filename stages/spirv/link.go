package spirv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Link joins modules into one that a pipeline can use. Each import that an entry point reaches must be
// exported, with the same type, by one of them. Of the LinkOnceODR definitions of a name, the first is kept.
//
// The result has every entry point and the newest of the modules' versions. It has no linkage, nothing that the
// entry points do not use, and no debug information but names.
func Link(modules ...*Module) (*Module, error) { return link(modules, false) }

// LinkLibrary is like Link, but the result keeps its exports and may still have imports.
func LinkLibrary(modules ...*Module) (*Module, error) { return link(modules, true) }

// symbol is an id with linkage.
type symbol struct {
	id      spv.ID
	name    string
	linkage spv.LinkageType
}

func symbols(m *spv.Module) (list []symbol) {
	if !m.HasCapability(spv.CapabilityLinkage) {
		return nil
	}
	for i := range m.Insts {
		if in := &m.Insts[i]; in.Op == spv.OpFunction || in.Op == spv.OpVariable {
			for _, d := range m.Decorations(in.Result, spv.NoMember) {
				if name, rest := spv.ReadString(d.Args); d.Decoration == spv.DecorationLinkageAttributes && len(rest) == 1 {
					list = append(list, symbol{in.Result, name, spv.LinkageType(rest[0])})
					break
				}
			}
		}
	}
	return list
}

// An input is one of the modules being linked.
type input struct {
	*spv.Module
	number int            // from 1, for messages
	same   map[spv.ID]def // ids that give way to another definition
	out    map[spv.ID]spv.ID
}

// A def is an id of one input.
type def struct {
	*input
	id spv.ID
}

// resolve returns the definition that stands for id in the result.
func (in *input) resolve(id spv.ID) def {
	if d, ok := in.same[id]; ok {
		return d
	}
	return def{in, id}
}

// A linker first decides which definitions are the same, then copies those that are reached from the roots.
type linker struct {
	inputs  []*input
	library bool
	symbols map[def]symbol // those that won their names
	bound   uint32
	work    []def // numbered, with operands still to number
}

func link(modules []*Module, library bool) (*Module, error) {
	l := &linker{library: library, symbols: map[def]symbol{}, bound: 1}
	size := 0
	for i, m := range modules {
		if m == nil {
			return nil, kilnerr.Invalid("link: module %d is nil", i+1)
		}
		if size += len(m.code); size > 4*spv.MaxBytes {
			return nil, kilnerr.Unsupported("link: the modules have over %d bytes together", 4*spv.MaxBytes)
		}
		decoded, err := spv.Decode(m.code)
		if err != nil {
			return nil, fmt.Errorf("link: module %d: %w", i+1, err)
		}
		l.inputs = append(l.inputs, &input{decoded, i + 1, map[spv.ID]def{}, map[spv.ID]spv.ID{}})
	}
	version, err := l.checkHeaders()
	if err != nil {
		return nil, err
	}
	l.mergeTypes()
	if err := l.resolveSymbols(); err != nil {
		return nil, err
	}
	if err := l.numberLive(); err != nil {
		return nil, err
	}
	joined, err := spv.Decode(spv.Encode(version, l.bound, l.sections()...))
	if err != nil {
		return nil, fmt.Errorf("link: %w", err)
	}
	if err := refuseRecursion(joined); err != nil {
		return nil, err
	}
	return Parse(withInterfaces(joined))
}

// checkHeaders checks that the modules can share a header, and returns its version.
func (l *linker) checkHeaders() (version spv.Version, err error) {
	type entry struct {
		model spv.ExecutionModel
		name  string
	}
	entries := map[entry]bool{}
	for _, in := range l.inputs {
		version = max(version, in.Version)
		switch first := l.inputs[0]; {
		case in.HasCapability(spv.CapabilityKernel):
			return 0, kilnerr.Unsupported("link: module %d is an OpenCL kernel (capability Kernel); only shaders link", in.number)
		case slices.Contains(in.Extensions, "SPV_INTEL_function_pointers"):
			return 0, kilnerr.Unsupported("link: module %d has function pointers (SPV_INTEL_function_pointers); call functions by name", in.number)
		case in.Addressing != first.Addressing || in.Memory != first.Memory:
			return 0, kilnerr.Invalid("link: module %d has the memory model %v %v, but module 1 has %v %v",
				in.number, in.Addressing, in.Memory, first.Addressing, first.Memory)
		}
		for _, e := range in.EntryPoints {
			if entries[entry{e.Model, e.Name}] {
				return 0, kilnerr.Invalid("link: module %d has a second %s entry point %q: rename one, or link them apart", in.number, stageOf(e.Model), e.Name)
			}
			entries[entry{e.Model, e.Name}] = true
		}
	}
	if len(l.inputs) == 0 || !l.library && len(entries) == 0 {
		return 0, kilnerr.Invalid("link: no module has an entry point: add one, or link a library")
	}
	for _, in := range l.inputs {
		old := func(g spv.Inst) bool { return in.Has(g.Result, spv.DecorationBufferBlock) }
		if version >= spv.Version14 && slices.ContainsFunc(in.Globals, old) {
			return 0, kilnerr.Unsupported("link: module %d has a BufferBlock, which SPIR-V %v forbids: compile it for Vulkan 1.1 or later", in.number, version)
		}
	}
	return version, l.checkWorkgroups()
}

// checkWorkgroups refuses a WorkgroupSize built-in that would override the size of another module's compute shader.
func (l *linker) checkWorkgroups() error {
	computing := slices.DeleteFunc(slices.Clone(l.inputs), func(in *input) bool {
		return !slices.ContainsFunc(in.EntryPoints, func(e spv.EntryPoint) bool { return e.Model == spv.ExecutionModelGLCompute })
	})
	for _, in := range l.inputs {
		other := slices.IndexFunc(computing, func(other *input) bool { return other != in })
		if other >= 0 && workgroupConstant(in.Module) != nil {
			return kilnerr.Unsupported("link: module %d has the WorkgroupSize built-in, which would also set the size of the compute shader in module %d: link them apart",
				in.number, computing[other].number)
		}
	}
	return nil
}

// mergeTypes finds the types, constants and instruction sets that repeat an earlier one.
func (l *linker) mergeTypes() {
	first := map[string]def{}
	for _, in := range l.inputs {
		for i := range in.Insts {
			g := &in.Insts[i]
			if !g.Op.IsType() && !g.Op.IsConstant() && g.Op != spv.OpExtInstImport {
				continue
			}
			k := in.signature(g)
			if d, ok := first[k]; ok {
				in.same[g.Result] = d
			} else {
				first[k] = def{in, g.Result}
			}
		}
	}
}

// signature is equal for declarations that can stand for each other.
func (in *input) signature(g *spv.Inst) string {
	var b strings.Builder
	literals := *g
	literals.Args = slices.Clone(g.Args)
	literals.EachID(func(id *spv.ID) {
		d := in.resolve(*id)
		fmt.Fprint(&b, d.number, ":", d.id, " ")
		*id = 0
	})
	fmt.Fprint(&b, literals.Op, literals.Args)
	decorations := in.AllDecorations(g.Result)
	for _, d := range decorations {
		fmt.Fprint(&b, ";", d.Member, uint32(d.Decoration), d.Args)
	}
	// The names in a buffer or an interface block show in reflection, so they must survive.
	if g.Op == spv.OpTypeStruct && len(decorations) > 0 {
		for i := spv.NoMember; i < len(g.Args); i++ {
			fmt.Fprintf(&b, "%q", in.MemberName(g.Result, i))
		}
	}
	return b.String()
}

// resolveSymbols gives each name to one definition, or to its first import if there is none.
func (l *linker) resolveSymbols() error {
	type claim struct {
		def
		symbol symbol
	}
	var claims []claim
	for _, in := range l.inputs {
		for _, s := range symbols(in.Module) {
			claims = append(claims, claim{def{in, s.id}, s})
		}
	}
	rank := func(c claim) int {
		return slices.Index([]spv.LinkageType{spv.LinkageTypeImport, spv.LinkageTypeLinkOnceODR, spv.LinkageTypeExport}, c.symbol.linkage)
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(rank(b), rank(a)) })
	winners := map[string]def{}
	for _, c := range claims {
		w, taken := winners[c.symbol.name]
		switch {
		case !taken:
			winners[c.symbol.name], l.symbols[c.def] = c.def, c.symbol
		case c.symbol.linkage == spv.LinkageTypeExport:
			return kilnerr.Invalid("link: modules %d and %d both export %q: rename one", w.number, c.number, c.symbol.name)
		case c.declaredType() != w.declaredType():
			return kilnerr.Invalid("link: %q has different types in modules %d and %d: declare it alike in both", c.symbol.name, c.number, w.number)
		default:
			c.same[c.id] = w
		}
	}
	return nil
}

func (d def) declaredType() def {
	if f := d.Function(d.id); f != nil {
		return d.resolve(f.Type)
	}
	return d.resolve(d.Def(d.id).Type)
}

// refuseRecursion finds calls that linking has closed into a cycle, by peeling off functions that nobody calls.
func refuseRecursion(m *spv.Module) error {
	callers := map[spv.ID]int{}
	eachCall := func(f *spv.Function, visit func(callee spv.ID)) {
		for _, in := range f.Insts {
			if in.Op == spv.OpFunctionCall && m.Function(in.Args[0]) != nil {
				visit(in.Args[0])
			}
		}
	}
	for i := range m.Functions {
		eachCall(&m.Functions[i], func(callee spv.ID) { callers[callee]++ })
	}
	var free []spv.ID
	for _, f := range m.Functions {
		if callers[f.ID] == 0 {
			free = append(free, f.ID)
		}
	}
	for i := 0; i < len(free); i++ {
		eachCall(m.Function(free[i]), func(callee spv.ID) {
			if callers[callee]--; callers[callee] == 0 {
				free = append(free, callee)
			}
		})
	}
	for _, f := range m.Functions {
		if callers[f.ID] > 0 {
			return kilnerr.Invalid("link: function %q is reached by recursion, which a shader cannot have: use a loop", m.Name(f.ID))
		}
	}
	return nil
}

// withInterfaces encodes m after adding to each entry point the variables that it has come to use.
func withInterfaces(m *spv.Module) []byte {
	next := 0
	for i := range m.Insts {
		in := &m.Insts[i]
		if in.Op != spv.OpEntryPoint {
			continue
		}
		e := m.EntryPoints[next]
		next++
		in.Args = slices.Clone(in.Args[:len(in.Args)-len(e.Interface)])
		_, used := m.Reach(e.Function)
		listed := map[spv.ID]bool{}
		for _, id := range slices.Concat(e.Interface, used) {
			class := spv.StorageClass(m.Def(id).Arg(0))
			if !listed[id] && (m.Version >= spv.Version14 || class == spv.StorageClassInput || class == spv.StorageClassOutput) {
				in.Args, listed[id] = append(in.Args, id), true
			}
		}
	}
	return spv.Encode(m.Version, m.Bound, m.Insts)
}
