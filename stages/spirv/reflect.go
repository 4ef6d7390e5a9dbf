package spirv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/spv"
)

// reflector describes a decoded module. It carries on after an error, and keeps the first.
type reflector struct {
	*spv.Module
	types     map[placed]*Type
	constants map[spv.ID]uint32
	scratch   *ir.Builder // folds the arithmetic of constants
	nodes     int
	err       error
}

func (r *reflector) invalid(format string, args ...any) {
	if r.err == nil {
		r.err = kilnerr.Invalid("malformed SPIR-V: "+format, args...)
	}
}

func (r *reflector) unsupported(format string, args ...any) {
	if r.err == nil {
		r.err = kilnerr.Unsupported("SPIR-V module has "+format, args...)
	}
}

func (r *reflector) spend(nodes int) {
	if r.nodes = min(r.nodes+nodes, maxTypeNodes+1); r.nodes > maxTypeNodes {
		r.unsupported("an interface whose types unfold to over %d parts: use arrays", maxTypeNodes)
	}
}

// number returns the operand of a decoration, or 0.
func (r *reflector) number(id spv.ID, member int, d spv.Decoration) int {
	v, _ := r.MemberDecoration(id, member, d)
	return r.bounded(int64(v))
}

func describe(decoded *spv.Module) (*Module, error) {
	r := &reflector{Module: decoded, types: map[placed]*Type{}, constants: map[spv.ID]uint32{}}
	m := &Module{Version: r.Version.String(), Extensions: r.Extensions}
	for _, c := range r.Capabilities {
		m.Capabilities = append(m.Capabilities, c.String())
	}
	for _, in := range r.Globals {
		if id, ok := r.Decoration(in.Result, spv.DecorationSpecId); ok && in.Op.IsConstant() {
			bits := uint64(r.constant(in.Result)) | uint64(in.Arg(1))<<32
			m.SpecConstants = append(m.SpecConstants, SpecConstant{r.Name(in.Result), id, r.typeOf(in.Type), bits})
		}
	}
	slices.SortStableFunc(m.SpecConstants, func(a, b SpecConstant) int { return cmp.Compare(a.ID, b.ID) })
	m.SpecConstants = slices.CompactFunc(m.SpecConstants, func(a, b SpecConstant) bool { return a.ID == b.ID })
	sizeConstant := workgroupConstant(decoded)
	for i := 0; i < len(r.EntryPoints) && r.err == nil; i++ {
		m.EntryPoints = append(m.EntryPoints, r.entryPoint(&r.EntryPoints[i], sizeConstant))
	}
	for _, s := range symbols(decoded) {
		m.Symbols = append(m.Symbols, Symbol{s.name, s.linkage.String()})
	}
	return m, r.err
}

// workgroupConstant returns the parts of the WorkgroupSize built-in, or nil.
func workgroupConstant(m *spv.Module) []spv.ID {
	for _, in := range m.Globals {
		if b, _ := m.Decoration(in.Result, spv.DecorationBuiltIn); in.Op.IsConstant() && spv.BuiltIn(b) == spv.BuiltInWorkgroupSize {
			return in.Args
		}
	}
	return nil
}

func stageOf(model spv.ExecutionModel) Stage {
	if stages := [...]Stage{Vertex, TessControl, TessEval, Geometry, Fragment, Compute}; model <= spv.ExecutionModelGLCompute {
		return stages[model]
	}
	return Stage(model.String())
}

// entryPoint describes one entry point. The parts of the WorkgroupSize built-in, if any, override its own size.
func (r *reflector) entryPoint(from *spv.EntryPoint, sizeConstant []spv.ID) EntryPoint {
	e := EntryPoint{Name: from.Name, Stage: stageOf(from.Model), Modes: map[string][]uint32{}}
	for _, m := range from.Modes {
		name, args := m.Mode.String(), slices.Clone(m.Args)
		for i := 0; i < len(args) && strings.HasSuffix(name, "Id"); i++ {
			args[i] = r.constant(args[i])
		}
		e.Modes[name] = args
	}
	if e.Stage == Compute {
		size, _ := from.Mode(spv.ExecutionModeLocalSize)
		if sizeConstant == nil {
			sizeConstant, _ = from.Mode(spv.ExecutionModeLocalSizeId)
		}
		for i := range e.WorkgroupSize {
			if i < len(sizeConstant) {
				e.WorkgroupSize[i] = r.bounded(int64(r.constant(sizeConstant[i])))
			} else if i < len(size) {
				e.WorkgroupSize[i] = r.bounded(int64(size[i]))
			}
		}
	}
	for _, id := range from.Interface {
		switch class, pointee := r.variable(id); class {
		case spv.StorageClassInput:
			e.Inputs = r.appendVariables(e.Inputs, id, pointee, e.Stage == TessControl || e.Stage == TessEval || e.Stage == Geometry)
		case spv.StorageClassOutput:
			e.Outputs = r.appendVariables(e.Outputs, id, pointee, e.Stage == TessControl)
		}
	}
	byLocation := func(a, b Variable) int { return cmp.Compare(uint32(a.Location), uint32(b.Location)) } // built-ins last
	slices.SortStableFunc(e.Inputs, byLocation)
	slices.SortStableFunc(e.Outputs, byLocation)

	_, used := r.Reach(from.Function)
	for _, id := range used {
		switch class, pointee := r.variable(id); class {
		case spv.StorageClassUniformConstant, spv.StorageClassUniform, spv.StorageClassStorageBuffer:
			e.Bindings = append(e.Bindings, r.binding(id, class, pointee))
		case spv.StorageClassPushConstant:
			e.PushConstants = &PushConstants{cmp.Or(r.Name(id), r.Name(pointee)), r.typeOf(pointee)}
		}
	}
	slices.SortStableFunc(e.Bindings, func(a, b Binding) int { return cmp.Or(a.Set-b.Set, a.Binding-b.Binding) })
	return e
}

// variable returns the storage class of a variable and the type that it holds.
func (r *reflector) variable(id spv.ID) (spv.StorageClass, spv.ID) {
	in, pointer := r.Def(id), r.TypeOf(id)
	if in.Op != spv.OpVariable || pointer.Op != spv.OpTypePointer {
		r.invalid("%v is in an entry point's interface but is not a variable of pointer type", in)
		return spv.StorageClassFunction, 0
	}
	return spv.StorageClass(in.Args[0]), pointer.Args[1]
}

// appendVariables describes an input or output, or the members of a block of them.
// In an arrayed interface, variables that belong to a vertex have an outer array.
func (r *reflector) appendVariables(list []Variable, id, typ spv.ID, arrayed bool) []Variable {
	v := Variable{Name: r.Name(id), Location: -1}
	r.qualify(&v, id, spv.NoMember)
	if outer := r.Def(typ); arrayed && outer.Op == spv.OpTypeArray && !v.Patch && !r.MemberHas(outer.Args[0], 0, spv.DecorationPatch) {
		v.PerVertex, typ = true, outer.Args[0]
	}
	v.Type = r.typeOf(typ)
	if !r.Has(typ, spv.DecorationBlock) || r.err != nil {
		return append(list, v)
	}
	for i, m := range v.Type.Members {
		member := v
		member.Name, member.Type = m.Name, m.Type
		r.qualify(&member, typ, i)
		if list = append(list, member); member.Location >= 0 {
			v.Location = r.bounded(int64(member.Location) + int64(r.locations(m.Type)))
		}
	}
	return list
}

func (r *reflector) qualify(v *Variable, id spv.ID, member int) {
	for _, d := range r.Decorations(id, member) {
		switch d.Decoration {
		case spv.DecorationBuiltIn:
			b := spv.BuiltIn(r.number(id, member, d.Decoration))
			v.BuiltIn = b.String()
			v.Patch = v.Patch || b == spv.BuiltInTessLevelOuter || b == spv.BuiltInTessLevelInner
		case spv.DecorationLocation:
			v.Location = r.number(id, member, d.Decoration)
		case spv.DecorationComponent:
			v.Component = r.number(id, member, d.Decoration)
		case spv.DecorationIndex:
			v.Index = r.number(id, member, d.Decoration)
		case spv.DecorationPatch:
			v.Patch = true
		case spv.DecorationFlat:
			v.Flat = true
		case spv.DecorationNoPerspective:
			v.NoPerspective = true
		case spv.DecorationCentroid:
			v.Centroid = true
		case spv.DecorationSample:
			v.Sample = true
		}
	}
}

// locations counts the locations that a value of type t takes.
func (r *reflector) locations(t *Type) (n int) {
	switch t.Kind {
	case KindArray, KindMatrix:
		return r.extent(t.Len, 0, r.locations(t.Elem))
	case KindStruct:
		for _, m := range t.Members {
			n = r.bounded(int64(n) + int64(r.locations(m.Type)))
		}
		return n
	}
	return (t.Size + 15) / 16
}

func (r *reflector) binding(id spv.ID, class spv.StorageClass, typ spv.ID) Binding {
	b := Binding{
		Set:     r.number(id, spv.NoMember, spv.DecorationDescriptorSet),
		Binding: r.number(id, spv.NoMember, spv.DecorationBinding),
		Access:  ReadOnly,
		Count:   1,
		Type:    r.typeOf(typ),
	}
	for b.Type.Kind == KindArray && r.Def(typ).Op != spv.OpTypeSampledImage {
		b.Count = r.extent(b.Type.Len, 0, b.Count)
		b.Type, typ = b.Type.Elem, r.Def(typ).Args[0]
	}
	b.Name, b.Kind = cmp.Or(r.Name(id), b.Type.Name), r.bindingKind(class, typ)
	if b.Kind != StorageBuffer && b.Kind != StorageImage && b.Kind != StorageTexelBuffer {
		return b
	}
	// A buffer may say so on the variable or on all its members.
	declared := func(d spv.Decoration) bool {
		all := len(b.Type.Members) > 0
		for i := 0; i < len(b.Type.Members) && all && r.err == nil; i++ {
			all = r.MemberHas(typ, i, d)
		}
		return all || r.Has(id, d)
	}
	if !declared(spv.DecorationNonWritable) {
		b.Access = ReadWrite
		if declared(spv.DecorationNonReadable) {
			b.Access = WriteOnly
		}
	}
	return b
}

func (r *reflector) bindingKind(class spv.StorageClass, typ spv.ID) BindingKind {
	in := r.Def(typ)
	switch in.Op {
	case spv.OpTypeStruct:
		if class == spv.StorageClassStorageBuffer || r.Has(typ, spv.DecorationBufferBlock) {
			return StorageBuffer
		}
		return UniformBuffer
	case spv.OpTypeSampler:
		return Sampler
	case spv.OpTypeSampledImage:
		switch image := r.Def(in.Args[0]); {
		case image.Op != spv.OpTypeImage:
			r.invalid("%v is not made of an image", in)
		case spv.Dim(image.Args[1]) == spv.DimBuffer:
			return UniformTexelBuffer
		}
		return CombinedImageSampler
	case spv.OpTypeImage:
		switch dim, storage := spv.Dim(in.Args[1]), in.Args[5] == 2; {
		case dim == spv.DimSubpassData:
			return InputAttachment
		case dim == spv.DimBuffer && storage:
			return StorageTexelBuffer
		case dim == spv.DimBuffer:
			return UniformTexelBuffer
		case storage:
			return StorageImage
		}
		return SampledImage
	}
	return OtherBinding
}
