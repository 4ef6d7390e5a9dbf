package stages

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// placer gives the scalars of an input or output their slots.
type placer struct {
	*loader
	g        *global
	location int // the next one, or -1
}

// qualifiers is what decorations say about a part of an input or output.
type qualifiers struct {
	Port
	component     int
	patch, second bool
}

func (g *global) isOutput() bool { return g.Type.Class == spv.StorageClassOutput }

// arrayed reports whether the stage's outputs, or its inputs, have an element for each vertex.
func (s Stage) arrayed(output bool) bool {
	return s == TessControl || !output && (s == TessEval || s == Geometry)
}

// placePorts fills in g.ports. What is wrong with a port only matters if the shader uses it.
func (l *loader) placePorts(g *global) error {
	t, id := g.Type.Elem, g.Inst.Result
	block, _ := t.Innermost()
	g.arrayed = l.Stage.arrayed(g.isOutput())
	if name, ok := l.m.Decoration(id, spv.DecorationBuiltIn); ok {
		b := findBuiltIn(spv.BuiltIn(name))
		g.arrayed = g.arrayed && b != nil && b.perVertex
	} else if l.m.Has(id, spv.DecorationPatch) || l.m.MemberHas(block.Inst.Result, 0, spv.DecorationPatch) {
		g.arrayed = false
	}
	if g.arrayed {
		if t.Kind != prog.Array || t.Len > MaxPatchVertices {
			return kilnerr.Invalid("it must be an array of at most %d, with an element for each vertex", MaxPatchVertices)
		}
		t = t.Elem
	}
	if !t.Plain || t.Words > int(SlotPatch) {
		return kilnerr.Unsupported("it is over the limit of %d locations", MaxLocations)
	}
	g.ports = make([]Port, 0, t.Words)
	p := placer{l, g, -1}
	p.decorated(t, id, spv.NoMember, qualifiers{Port: Port{PerVertex: g.arrayed, Name: l.debugName(g.Value)}})
	return nil
}

// decorated places a variable or a member.
func (p *placer) decorated(t *prog.Type, id spv.ID, member int, q qualifiers) {
	builtIn := -1
	for _, d := range p.m.Decorations(id, member) {
		value := 0
		if len(d.Args) > 0 {
			value = int(min(d.Args[0], 1<<20))
		}
		switch d.Decoration {
		case spv.DecorationLocation:
			p.location = value
		case spv.DecorationComponent:
			q.component = value
		case spv.DecorationIndex:
			q.second = value > 0
		case spv.DecorationPatch:
			q.patch = true
		case spv.DecorationFlat:
			q.Interpolation = Flat
		case spv.DecorationNoPerspective:
			q.Interpolation = NoPerspective
		case spv.DecorationCentroid:
			q.Sampling = AtCentroid
		case spv.DecorationSample:
			q.Sampling = AtSample
		case spv.DecorationBuiltIn:
			builtIn = value
		}
	}
	if builtIn >= 0 {
		p.builtIn(t, spv.BuiltIn(builtIn), q)
	} else {
		p.place(t, q)
	}
}

func (p *placer) place(t *prog.Type, q qualifiers) {
	switch {
	case t.Words == 0:
	case t.Kind == prog.Struct:
		for i, m := range t.Members {
			p.decorated(m.Type, t.Inst.Result, i, q)
		}
	case t.Kind == prog.Array || t.Kind == prog.Matrix:
		for range t.Len {
			p.place(t.Elem, q)
		}
	default:
		first, err := p.firstSlot(t, q)
		p.add(t, t.Words, first, q.Port, err)
		if p.location >= 0 {
			p.location++
		}
	}
}

// firstSlot returns where a scalar or vector with a location starts.
func (p *placer) firstSlot(t *prog.Type, q qualifiers) (Slot, error) {
	output := p.g.isOutput()
	switch {
	case p.Stage == Compute || t.Base == prog.Bool:
		return 0, kilnerr.Invalid("only a built-in can be a bool, or an input or output of a compute shader")
	case p.location < 0:
		return 0, kilnerr.Invalid("it has no location")
	case p.location >= MaxLocations:
		return 0, kilnerr.Unsupported("location %d is over the limit of %d", p.location, MaxLocations-1)
	case q.component+t.Words > 4:
		return 0, kilnerr.Invalid("it does not fit in location %d from component %d", p.location, q.component)
	case q.patch && (q.PerVertex || p.Stage != TessControl && p.Stage != TessEval || output != (p.Stage == TessControl)):
		return 0, kilnerr.Invalid("only data between the two tessellation stages can belong to a patch")
	case !q.patch && !q.PerVertex && p.Stage.arrayed(output):
		return 0, kilnerr.Invalid("it must belong either to each vertex or to the patch")
	case q.second && (p.Stage != Fragment || !output || p.location != 0):
		return 0, kilnerr.Unsupported("only a fragment shader's output at location 0 can have an index")
	case q.second:
		return SlotSecondColor + Slot(q.component), nil
	case q.patch:
		return SlotPatch + At(p.location, q.component), nil
	}
	return At(p.location, q.component), nil
}

func (p *placer) builtIn(t *prog.Type, name spv.BuiltIn, q qualifiers) {
	inner, _ := t.Innermost()
	b := findBuiltIn(name)
	var err error
	switch {
	case b == nil:
		err = kilnerr.Unsupported("the built-in %v is not supported", name)
	case p.g.isOutput() && !b.out.has(p.Stage) || !p.g.isOutput() && !b.in.has(p.Stage):
		err = kilnerr.Invalid("the built-in %v is no %v of a %v shader", name, p.g.Type.Class, p.Stage)
	case inner.Base == prog.Void || (inner.Base == prog.Float) != b.float ||
		q.PerVertex != (b.perVertex && (p.Stage == TessControl || !p.g.isOutput() && p.Stage != Fragment)):
		err = kilnerr.Invalid("the built-in %v has the wrong type", name)
	}
	if err != nil {
		p.add(inner, t.Words, 0, q.Port, err)
		return
	}
	q.Name = name.String()
	p.add(inner, min(t.Words, b.count), b.slot, q.Port, nil)
	if t.Words > b.count {
		p.add(inner, t.Words-b.count, 0, q.Port, kilnerr.Unsupported("the built-in %v is over the limit of %d elements", name, b.count))
	}
}

// add appends n ports in consecutive slots, with the type of t's scalars.
func (p *placer) add(t *prog.Type, n int, first Slot, port Port, fault error) {
	port.Type, port.fault = scalarType(t), fault
	if port.Type != Float {
		port.Interpolation = Flat
	}
	for i := range n {
		port.Slot = first + Slot(i)
		p.g.ports = append(p.g.ports, port)
	}
}

func scalarType(t *prog.Type) Scalar {
	switch {
	case t.Base == prog.Float:
		return Float
	case t.Signed:
		return Int
	}
	return Uint
}

// span returns the scalars of one vertex's part of g that a pointer may lead to.
func (g *global) span(p *prog.Value) (start, end int) {
	var indices []*prog.Value
	for ; p != g.Value; p = p.Args[0] {
		indices = slices.Concat(p.Args[1:], indices)
	}
	t := g.Type.Elem
	if g.arrayed {
		t, indices = t.Elem, indices[min(1, len(indices)):]
	}
	for _, index := range indices {
		if index.Const == nil {
			break
		}
		part, at := t.Part(int(min(index.Const[0], uint32(t.Parts()-1))))
		t, start = part, start+at
	}
	return start, start + t.Words
}

// usePorts notes which ports of g the shader reads, if it is an input, or writes.
func (l *loader) usePorts(g *global) error {
	accesses := g.Accesses
	g.written = make([]bool, len(g.ports))
	if l.Stage == TessControl && g.hasInitializer() {
		return kilnerr.Unsupported("an output of a tessellation control shader can only start as zero")
	} else if g.hasInitializer() {
		accesses = append(accesses, prog.Access{Pointer: g.Value, Write: true})
	}
	for _, a := range accesses {
		start, end := g.span(a.Pointer)
		for i := start; i < end; i++ {
			switch port := &g.ports[i]; {
			case port.fault != nil:
				return port.fault
			case !g.isOutput():
				l.useInput(port)
			case a.Write:
				l.outputs[port.Slot], g.written[i] = port, true
			default:
				l.ReadsOutputs = l.Stage == TessControl
			}
		}
	}
	return nil
}

func (l *loader) useInput(port *Port) {
	switch slot := port.Slot; {
	case slot < NumSlots:
		l.inputs[slot] = port
	case slot >= slotGlobalID && slot < slotHelper:
		l.useInput(&Port{Slot: SlotWorkgroupID + slot - slotGlobalID, Type: Uint, Interpolation: Flat})
		fallthrough
	case slot < slotGlobalID:
		l.useInput(&Port{Slot: SlotLocalIndex, Type: Uint, Interpolation: Flat})
	}
}

func (l *loader) listPorts() error {
	l.Inputs, l.Outputs = present(&l.inputs), present(&l.outputs)
	declared, seen := l.outputs, map[spv.ID]bool{}
	for _, id := range l.entry.Interface {
		g := global{Value: l.program.Variable(id)}
		if g.Value == nil || !g.isOutput() || seen[id] || l.placePorts(&g) != nil {
			continue
		}
		seen[id] = true
		for i := range g.ports {
			if port := &g.ports[i]; port.fault == nil {
				declared[port.Slot] = cmp.Or(declared[port.Slot], port)
			}
		}
	}
	l.Declared = present(&declared)
	return nil
}

func present(ports *[NumSlots]*Port) (list []Port) {
	for _, p := range ports {
		if p != nil {
			list = append(list, *p)
		}
	}
	return list
}
