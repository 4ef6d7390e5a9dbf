package goshader

import (
	"encoding/binary"
	"go/types"
	"maps"
	"math"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// A compiler builds one module. Its entry points share types and constants, and nothing else.
type compiler struct {
	reporter
	*Package
	options  Options
	sources  map[*types.Package]*source
	linked   map[*source]bool // the packages that are compiled apart
	imported map[*funcDecl]*instance
	shared   map[*varDecl]value // variables with linkage, and specialization constants
	slots    map[*varDecl]slot
	spent    int
	nesting  int // of calls, initializers and types

	types     map[types.Type]*typ
	shapes    map[string]*typ
	declared  map[string]spv.ID // types and constants, by their operands
	constants map[spv.ID]uint32 // a scalar's bits, or 0 for a composite
	symbols   map[string]spv.ID
	hasName   map[spv.ID]bool

	bound, glsl  spv.ID
	capabilities map[spv.Capability]bool
	linkOnce     bool

	entries, modes, names, decorations, globals, imports, functions []spv.Inst
}

func newCompiler(p *Package, o Options) *compiler {
	c := &compiler{
		reporter: reporter{p.files, p.root.files[0].Package}, Package: p, options: o,
		sources: map[*types.Package]*source{}, slots: map[*varDecl]slot{},
		linked: map[*source]bool{}, imported: map[*funcDecl]*instance{}, shared: map[*varDecl]value{},
		types: map[types.Type]*typ{}, shapes: map[string]*typ{},
		declared: map[string]spv.ID{}, constants: map[spv.ID]uint32{}, symbols: map[string]spv.ID{}, hasName: map[spv.ID]bool{},
		bound: 2, glsl: 1, capabilities: map[spv.Capability]bool{spv.CapabilityShader: true},
	}
	for _, s := range p.all {
		c.sources[s.pkg] = s
	}
	return c
}

func (c *compiler) newID() spv.ID {
	c.bound++
	return c.bound - 1
}

// spend counts work against MaxInstructions.
func (c *compiler) spend(n int) {
	if c.spent += n; c.spent > MaxInstructions {
		c.unsupported("the module is over the limit of %d instructions", MaxInstructions)
	}
}

// nest counts a level against MaxNesting, until the function that it returns is called.
func (c *compiler) nest(what string) (leave func()) {
	if c.nesting++; c.nesting > MaxNesting {
		c.unsupported("%s nest over the limit of %d deep", what, MaxNesting)
	}
	return func() { c.nesting-- }
}

// put appends an instruction to a section.
func (c *compiler) put(section *[]spv.Inst, op spv.Op, t, result spv.ID, args ...uint32) spv.ID {
	if c.spend(1 + len(args)/8); len(args) > spv.MaxArgs {
		c.unsupported("this needs an instruction with over the limit of %d operands", spv.MaxArgs)
	}
	*section = append(*section, spv.Inst{Op: op, Type: t, Result: result, Args: args})
	return result
}

// declare returns the one declaration of a type or constant.
func (c *compiler) declare(op spv.Op, t spv.ID, args ...uint32) spv.ID {
	key := binary.LittleEndian.AppendUint32(make([]byte, 0, 32), uint32(op))
	key = binary.LittleEndian.AppendUint32(key, t)
	for _, word := range args {
		key = binary.LittleEndian.AppendUint32(key, word)
	}
	id, ok := c.declared[string(key)]
	if !ok {
		id = c.put(&c.globals, op, t, c.newID(), args...)
		c.declared[string(key)] = id
	}
	return id
}

func (c *compiler) void() spv.ID { return c.declare(spv.OpTypeVoid, 0) }

func (c *compiler) pointer(class spv.StorageClass, to spv.ID) spv.ID {
	return c.declare(spv.OpTypePointer, 0, uint32(class), to)
}

func (c *compiler) name(id spv.ID, name string) {
	if name != "" {
		c.put(&c.names, spv.OpName, 0, 0, spv.AppendString([]uint32{id}, name)...)
	}
}

func (c *compiler) decorate(id spv.ID, d spv.Decoration, args ...uint32) {
	c.put(&c.decorations, spv.OpDecorate, 0, 0, append([]uint32{id, uint32(d)}, args...)...)
}

func (c *compiler) decorateMember(id spv.ID, member int, d spv.Decoration, args ...uint32) {
	c.put(&c.decorations, spv.OpMemberDecorate, 0, 0, append([]uint32{id, uint32(member), uint32(d)}, args...)...)
}

// link gives id a symbol.
func (c *compiler) link(id spv.ID, symbol string, linkage spv.LinkageType) {
	if c.symbols[symbol] != 0 {
		c.invalid("two declarations have the symbol %q", symbol)
	}
	c.symbols[symbol], c.capabilities[spv.CapabilityLinkage] = id, true
	c.linkOnce = c.linkOnce || linkage == spv.LinkageTypeLinkOnceODR
	c.decorate(id, spv.DecorationLinkageAttributes, append(spv.AppendString(nil, symbol), uint32(linkage))...)
}

// scalar returns the constant with the given bits.
func (c *compiler) scalar(t *typ, bits uint32) value {
	var id spv.ID
	switch {
	case t.kind != kindBool:
		id = c.declare(spv.OpConstant, c.typeID(t), bits)
	case bits != 0:
		id = c.declare(spv.OpConstantTrue, c.typeID(t))
	default:
		id = c.declare(spv.OpConstantFalse, c.typeID(t))
	}
	c.constants[id] = bits
	return value{t: t, id: id}
}

func (c *compiler) basic(k types.BasicKind) *typ { return c.typeOf(types.Typ[k]) }

func (c *compiler) int(n int) value { return c.scalar(c.basic(types.Int32), uint32(n)) }

func (c *compiler) uint(n uint32) value { return c.scalar(c.basic(types.Uint32), n) }

func (c *compiler) float(x float32) value {
	return c.scalar(c.basic(types.Float32), math.Float32bits(x))
}

func (c *compiler) zero(t *typ) value {
	switch {
	case t.opaque:
		c.unsupported("a pointer, slice or texture cannot be nil or empty in a shader: give it a value where it is declared")
	case t.kind <= kindFloat:
		return c.scalar(t, 0)
	}
	id := c.declare(spv.OpConstantNull, c.typeID(t))
	c.constants[id] = 0
	return value{t: t, id: id}
}

func (c *compiler) isConstant(v value) bool {
	_, ok := c.constants[v.id]
	return ok
}

func (c *compiler) encode() []byte {
	var header []spv.Inst
	for _, capability := range slices.Sorted(maps.Keys(c.capabilities)) {
		c.put(&header, spv.OpCapability, 0, 0, uint32(capability))
	}
	if c.linkOnce {
		c.put(&header, spv.OpExtension, 0, 0, spv.AppendString(nil, spv.LinkOnceExtension)...)
	}
	c.put(&header, spv.OpExtInstImport, 0, c.glsl, spv.AppendString(nil, spv.GLSLSet)...)
	c.put(&header, spv.OpMemoryModel, 0, 0, uint32(spv.AddressingModelLogical), uint32(spv.MemoryModelGLSL450))
	return spv.Encode(spv.Version15, c.bound, header, c.entries, c.modes, c.names, c.decorations, c.globals, c.imports, c.functions)
}
