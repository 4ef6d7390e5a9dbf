package stages

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// Load refuses a shader past these limits.
const (
	MaxPatchVertices    = 32
	MaxGeometryVertices = 1024
	MaxInvocations      = 32   // of a geometry shader
	MaxWorkgroupSize    = 1024 // invocations
	MaxSharedSize       = 64 << 10
	MaxDescriptors      = 4096 // elements of all bindings
)

// Load reads an entry point of a module, with its specialization constants set to the given bits by their ids.
// An empty entry means the only one of the stage, or else "main". Whatever Load accepts, Emit can translate.
func Load(code []byte, stage Stage, entry string, constants map[uint32]uint32) (*Shader, error) {
	m, err := spv.Decode(code)
	if err != nil {
		return nil, err
	}
	l := &loader{Shader: &Shader{Info: Info{Stage: stage}}, m: m}
	if l.entry, err = findEntry(m, stage, entry); err != nil {
		return nil, err
	}
	if l.program, err = prog.Read(m, l.entry, constants); err != nil {
		return nil, err
	}
	l.Cost = l.program.Size.Cost
	for _, step := range []func() error{l.readModes, l.readGlobals, l.layOutTable, l.listPorts, l.readTraits} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l.Shader, nil
}

// loader holds the state of Load.
type loader struct {
	*Shader
	m               *spv.Module
	entry           *spv.EntryPoint
	inputs, outputs [NumSlots]*Port
	extents         map[placedType]int
}

func findEntry(m *spv.Module, stage Stage, name string) (*spv.EntryPoint, error) {
	var found *spv.EntryPoint
	var all []string
	count := 0
	for i := range m.EntryPoints {
		e := &m.EntryPoints[i]
		if e.Model == spv.ExecutionModel(stage) {
			if e.Name == name || name == "" && e.Name == "main" {
				return e, nil
			}
			found, count = e, count+1
		}
	}
	if name == "" && count == 1 {
		return found, nil
	}
	for _, e := range m.EntryPoints {
		all = append(all, fmt.Sprintf("%v %q", e.Model, e.Name))
	}
	if name == "" {
		name = "main"
	}
	return nil, kilnerr.Invalid("the module has no %v entry point %q; it has %v", stage, name, all)
}

// name returns what to call a variable in a message.
func (l *loader) name(v *prog.Value) string {
	if name := l.debugName(v); name != "" {
		return name
	}
	return fmt.Sprintf("%%%d", v.Inst.Result)
}

func (l *loader) debugName(v *prog.Value) string {
	if name := l.m.Name(v.Inst.Result); name != "" {
		return name
	}
	block, _ := v.Type.Elem.Innermost()
	return l.m.Name(block.Inst.Result)
}

func (l *loader) readGlobals() error {
	l.globals = make([]global, len(l.program.Globals))
	for i, v := range l.program.Globals {
		g := &l.globals[i]
		g.Value = v
		var err error
		switch class := v.Type.Class; class {
		case spv.StorageClassPrivate:
		case spv.StorageClassInput, spv.StorageClassOutput:
			if err = l.placePorts(g); err == nil {
				err = l.usePorts(g)
			}
		case spv.StorageClassWorkgroup:
			err = l.placeShared(g)
		case spv.StorageClassPushConstant:
			err = l.placePush(g)
		case spv.StorageClassUniform, spv.StorageClassStorageBuffer, spv.StorageClassUniformConstant:
			err = l.describeBinding(g)
		default:
			err = kilnerr.Unsupported("the storage class %v is not supported", class)
		}
		if err != nil {
			return fmt.Errorf("variable %s: %w", l.name(v), err)
		}
	}
	return nil
}

// hasInitializer reports whether a variable starts as anything but zero.
func (g *global) hasInitializer() bool {
	return len(g.Args) > 0 && slices.ContainsFunc(g.Args[0].Const, func(word uint32) bool { return word != 0 })
}

func (l *loader) placeShared(g *global) error {
	t := g.Type.Elem
	if l.Stage != Compute || !t.Plain || g.hasInitializer() {
		return kilnerr.Invalid("shared memory needs a compute shader and a fixed size, and starts as zero")
	}
	if t.Words > (MaxSharedSize-l.SharedSize)/4 {
		return kilnerr.Unsupported("shared memory is over the limit of %d bytes", MaxSharedSize)
	}
	g.offset = l.SharedSize
	l.SharedSize += 4 * t.Words
	return nil
}

// onlyIn lists the instructions that belong to one stage.
var onlyIn = map[spv.Op]Stage{
	spv.OpKill: Fragment, spv.OpTerminateInvocation: Fragment, spv.OpDemoteToHelperInvocation: Fragment,
	spv.OpIsHelperInvocationEXT: Fragment, spv.OpImageQueryLod: Fragment,
	spv.OpEmitVertex: Geometry, spv.OpEndPrimitive: Geometry,
}

func (l *loader) readTraits() error {
	for _, f := range l.program.Functions {
		for _, v := range f.Values {
			if v.ALU != nil && !v.ALU.Derivative || v.Op <= spv.OpCopyObject && v.Op != spv.OpExtInst {
				continue
			}
			stage, bound := onlyIn[v.Op]
			if v.ALU != nil || v.Op == spv.OpExtInst {
				stage, bound = Fragment, true
			}
			if bound && stage != l.Stage {
				return kilnerr.Invalid("%v belongs in a %v shader, not a %v shader", v.Inst, stage, l.Stage)
			}
			l.noteTraits(v)
		}
	}
	l.Derivatives = l.alwaysQuads || len(l.implicit) > 0
	l.demotes = l.demotes && l.Derivatives
	if l.Stage == Fragment {
		l.WritesDepth, l.WritesSampleMask = l.outputs[SlotFragDepth] != nil, l.outputs[SlotSampleMask] != nil
		l.PerSample = slices.ContainsFunc(l.Inputs, func(p Port) bool {
			return p.Sampling == AtSample || p.Slot >= SlotSampleID && p.Slot < SlotSampleMask
		})
	}
	return nil
}

func (l *loader) noteTraits(v *prog.Value) {
	switch op := v.Op; {
	case op == spv.OpKill || op == spv.OpTerminateInvocation:
		l.Discards = true
	case op == spv.OpDemoteToHelperInvocation:
		l.Discards, l.demotes = true, true
	case op == spv.OpControlBarrier:
		l.Barriers = l.Barriers || waits(l.Stage, v)
	case op == spv.OpExtInst:
		l.Interpolates = true
	case v.ALU != nil || op == spv.OpImageQueryLod:
		l.alwaysQuads = true
	case op > spv.OpSampledImage && op < spv.OpImageFetch && l.Stage == Fragment && v.ImageOperands().Implicit:
		image, sampler := l.singleBinding(v.Args[0].Root), l.singleBinding(v.Args[0].Root)
		if v.Args[0].Op == spv.OpSampledImage {
			sampler = l.singleBinding(v.Args[0].Args[1].Root)
		}
		if image == nil || sampler == nil || v.Args[0].Op == spv.OpCopyObject {
			l.alwaysQuads = true
		} else if pair := [2]*Binding{image, sampler}; len(l.implicit) == 0 || l.implicit[len(l.implicit)-1] != pair {
			l.implicit = append(l.implicit, pair)
		}
	}
}

// singleBinding returns the binding of a root that is a global variable and no array, or else nil.
func (l *loader) singleBinding(root *prog.Value) *Binding {
	if !root.Global || l.globals[root.Index].binding.Count > 1 {
		return nil
	}
	return l.globals[root.Index].binding
}

// waits reports whether a control barrier makes invocations wait for each other.
func waits(stage Stage, barrier *prog.Value) bool {
	scope := barrier.Args[0].Const
	return (stage == Compute || stage == TessControl) && (len(scope) != 1 || spv.Scope(scope[0]) != spv.ScopeInvocation)
}
