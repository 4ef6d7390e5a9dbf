package spirv

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/spv"
)

// This file copies what the linker keeps into one module.

// keep returns the result's id for one of an input's, and so keeps its definition.
func (l *linker) keep(in *input, id spv.ID) spv.ID {
	d := in.resolve(id)
	if d.out[d.id] == 0 {
		d.out[d.id] = l.bound
		l.bound++
		l.work = append(l.work, d)
	}
	return d.out[d.id]
}

// copy returns an instruction with the result's ids.
func (l *linker) copy(from *input, in spv.Inst) spv.Inst {
	in.Args = slices.Clone(in.Args)
	in.EachID(func(id *spv.ID) { *id = l.keep(from, *id) })
	if in.Result != 0 {
		in.Result = l.keep(from, in.Result)
	}
	return in
}

// isDebug reports whether an instruction is debug information that linking drops.
func (in *input) isDebug(i *spv.Inst) bool {
	return i.Op == spv.OpLine || i.Op == spv.OpNoLine || i.Op == spv.OpExtInst && strings.HasPrefix(in.ExtSet(i.Args[0]), "NonSemantic.")
}

// numberLive numbers all that entry points, specialization constants and a library's exports reach.
func (l *linker) numberLive() error {
	for _, in := range l.inputs {
		for _, i := range in.Insts {
			switch {
			case i.Op == spv.OpEntryPoint || i.Op == spv.OpExecutionModeId:
				l.copy(in, i)
			case i.Op.IsConstant() && (in.Has(i.Result, spv.DecorationSpecId) || in.Has(i.Result, spv.DecorationBuiltIn)):
				l.keep(in, i.Result)
			case l.library:
				if s, ok := l.symbols[def{in, i.Result}]; ok && s.linkage != spv.LinkageTypeImport {
					l.keep(in, i.Result)
				}
			}
		}
	}
	for i := 0; i < len(l.work); i++ {
		d := l.work[i]
		if s := l.symbols[d]; s.linkage == spv.LinkageTypeImport && !l.library {
			return kilnerr.Invalid("link: module %d imports %q, which no module exports: add its library", d.number, s.name)
		}
		l.decorations(d)
		if f := d.Function(d.id); f != nil {
			l.function(d.input, f)
		} else {
			l.copy(d.input, *d.Def(d.id))
		}
	}
	return nil
}

func (l *linker) function(from *input, f *spv.Function) (insts []spv.Inst) {
	for i := range f.Insts {
		if !from.isDebug(&f.Insts[i]) {
			insts = append(insts, l.copy(from, f.Insts[i]))
		}
	}
	return insts
}

func (l *linker) decorations(d def) (insts []spv.Inst) {
	for _, a := range d.AllDecorations(d.id) {
		in := spv.Inst{Op: a.Op, Args: []uint32{d.id}}
		if a.Member != spv.NoMember {
			in.Args = append(in.Args, uint32(a.Member))
			if in.Op = spv.OpMemberDecorate; a.Op == spv.OpDecorateString || a.Op == spv.OpMemberDecorateString {
				in.Op = spv.OpMemberDecorateString
			}
		}
		in.Args = append(append(in.Args, uint32(a.Decoration)), a.Args...)
		if l.library || a.Decoration != spv.DecorationLinkageAttributes {
			insts = append(insts, l.copy(d.input, in))
		}
	}
	return insts
}

// sections returns the result, in the order that the specification lays down.
func (l *linker) sections() [][]spv.Inst {
	var sets, entries, modes, names, decorations, globals, declarations, definitions []spv.Inst
	for _, in := range l.inputs {
		for _, i := range in.Insts {
			switch {
			case i.Op == spv.OpExtInstImport && in.out[i.Result] != 0:
				sets = append(sets, l.copy(in, i))
			case i.Op == spv.OpEntryPoint:
				entries = append(entries, l.copy(in, i))
			case i.Op == spv.OpExecutionMode || i.Op == spv.OpExecutionModeId:
				modes = append(modes, l.copy(in, i))
			case (i.Op == spv.OpName || i.Op == spv.OpMemberName) && in.out[i.Args[0]] != 0:
				names = append(names, l.copy(in, i))
			}
		}
		for _, g := range in.Globals {
			if in.out[g.Result] != 0 {
				globals = append(globals, l.copy(in, g))
			}
		}
		for i := range in.Functions {
			switch f := &in.Functions[i]; {
			case in.out[f.ID] == 0:
			case len(f.Blocks) == 0:
				declarations = append(declarations, l.function(in, f)...)
			default:
				definitions = append(definitions, l.function(in, f)...)
			}
		}
	}
	for _, d := range l.work {
		decorations = append(decorations, l.decorations(d)...)
	}
	model := []spv.Inst{{Op: spv.OpMemoryModel, Args: []uint32{uint32(l.inputs[0].Addressing), uint32(l.inputs[0].Memory)}}}
	return [][]spv.Inst{l.requirements(), sets, model, entries, modes, names, decorations, globals, declarations, definitions}
}

// requirements returns the capabilities and extensions of all the inputs.
func (l *linker) requirements() (insts []spv.Inst) {
	var capabilities []spv.Capability
	var extensions []string
	for _, in := range l.inputs {
		capabilities, extensions = append(capabilities, in.Capabilities...), append(extensions, in.Extensions...)
	}
	slices.Sort(capabilities)
	slices.Sort(extensions)
	for _, c := range slices.Compact(capabilities) {
		if l.library || c != spv.CapabilityLinkage {
			insts = append(insts, spv.Inst{Op: spv.OpCapability, Args: []uint32{uint32(c)}})
		}
	}
	for _, e := range slices.Compact(extensions) {
		if l.library || e != spv.LinkOnceExtension {
			insts = append(insts, spv.Inst{Op: spv.OpExtension, Args: spv.AppendString(nil, e)})
		}
	}
	return insts
}
