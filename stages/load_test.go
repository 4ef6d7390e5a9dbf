package stages

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

func mustLoad(t testing.TB, source string) *Shader {
	s, err := Load(readModule(t, source), stageOfSuffix[filepath.Ext(source)], "main", nil)
	check(t, err)
	return s
}

func TestInfo(t *testing.T) {
	describe := func(ports []Port) string {
		return strings.Join(convert(ports, func(p Port) string {
			return fmt.Sprintf("%v %v %d%d %v", p.Slot, p.Type, p.Interpolation, p.Sampling, p.PerVertex)
		}), "; ")
	}
	frag, eval, control, geometry := mustLoad(t, "discard.frag"), mustLoad(t, "patch.tese"), mustLoad(t, "patch.tesc"), mustLoad(t, "strip.geom")
	images, buffers := mustLoad(t, "images.frag"), mustLoad(t, "layout.comp")
	frag.Cost, control.Cost = 0, 0
	for _, c := range []struct{ got, want any }{
		{describe(frag.Inputs), "location 0 component 0 float 01 false; location 0 component 1 float 01 false; location 1 component 2 int 10 false"},
		{describe(frag.Outputs[4:]), "location 0 index 1 component 3 float 00 false"},
		{len(frag.Declared), 8},
		{frag.Traits, Traits{Discards: true, SideEffects: true, Derivatives: true, Interpolates: true}},
		{describe(eval.Inputs[:2]), "patch location 2 component 0 int 10 false; Position[0] float 00 true"},
		{describe(eval.Outputs[4:]), "ClipDistance[1] float 00 false"},
		{eval.Modes, Modes{Primitive: Quads, Spacing: SpacingFractionalOdd, Winding: Clockwise, PointMode: true}},
		{control.Traits, Traits{ReadsOutputs: true, Barriers: true}},
		{geometry.Modes, Modes{Primitive: Lines, OutPrimitive: Lines, OutputVertices: 20, Invocations: 2}},
		{fmt.Sprint(convert(images.Bindings, func(b Binding) any { return b.Kind })), "[image with a sampler image sampler storage image]"},
		{[2]int{images.NumImages, images.NumSamplers}, [2]int{5, 4}},
		{images.Bindings[3].Format, format.R32UInt},
		{fmt.Sprint(convert(buffers.Bindings, func(b Binding) any { return fmt.Sprintln(b.Name, b.MinSize, b.Count, b.Writes) })),
			"[Padded 112 1 false\n Tight 4 1 false\n Out 0 1 true\n many 4 3 false\n]"},
		{buffers.PushSize, 16},
	} {
		if c.got != c.want {
			t.Errorf("got %+v, want %+v", c.got, c.want)
		}
	}
}

func TestEveryStorageFormatIsKnown(t *testing.T) {
	for f := spv.ImageFormatRgba32f; f <= spv.ImageFormatR8ui; f++ {
		if _, ok := format.Parse(vulkanFormat(f)); !ok {
			t.Errorf("%v becomes %q", f, vulkanFormat(f))
		}
	}
}

func TestDocsListTheCapabilities(t *testing.T) {
	docs, err := os.ReadFile("../docs/spirv.md")
	check(t, err)
	for _, c := range prog.Capabilities {
		if !strings.Contains(string(docs), "`"+c.String()+"`") {
			t.Errorf("docs/spirv.md lacks %v", c)
		}
	}
}

// The ids that every assembled module has.
const (
	idMain = iota + 1
	idVoid
	idFunction
	idBool
	idInt
	idFloat
	idTrue
	idOne
	idFree
)

// assembler builds a vertex shader.
type assembler struct {
	preamble, globals, code []spv.Inst
	last                    spv.ID
}

func (a *assembler) id() spv.ID {
	a.last++
	return idFree + a.last
}

func (a *assembler) global(op spv.Op, typ spv.ID, args ...uint32) spv.ID {
	a.globals = append(a.globals, spv.Inst{Op: op, Type: typ, Result: a.id(), Args: args})
	return idFree + a.last
}

func (a *assembler) value(op spv.Op, typ spv.ID, args ...uint32) spv.ID {
	a.code = append(a.code, spv.Inst{Op: op, Type: typ, Result: a.id(), Args: args})
	return idFree + a.last
}

func (a *assembler) do(op spv.Op, args ...uint32) {
	a.code = append(a.code, spv.Inst{Op: op, Args: args})
}

func (a *assembler) declare(op spv.Op, args ...uint32) {
	a.preamble = append(a.preamble, spv.Inst{Op: op, Args: args})
}

func (a *assembler) label(id spv.ID) { a.code = append(a.code, spv.Inst{Op: spv.OpLabel, Result: id}) }

// variable declares a global and loads its first integer.
func (a *assembler) variable(class spv.StorageClass, length uint32) spv.ID {
	array := a.global(spv.OpTypeArray, 0, idInt, a.global(spv.OpConstant, idInt, length))
	v := a.global(spv.OpVariable, a.global(spv.OpTypePointer, 0, uint32(class), array), uint32(class))
	a.value(spv.OpLoad, idInt, a.value(spv.OpAccessChain, a.global(spv.OpTypePointer, 0, uint32(class), idInt), v, idOne))
	return v
}

// function ends the present function and starts another.
func (a *assembler) function(id spv.ID) {
	if a.code != nil {
		a.do(spv.OpReturn)
		a.do(spv.OpFunctionEnd)
	}
	a.code = append(a.code, spv.Inst{Op: spv.OpFunction, Type: idVoid, Result: id, Args: []uint32{0, idFunction}})
	a.label(a.id())
}

func assemble(body func(a *assembler)) []byte {
	a := &assembler{}
	a.declare(spv.OpCapability, uint32(spv.CapabilityShader))
	a.declare(spv.OpMemoryModel, 0, 1)
	a.declare(spv.OpEntryPoint, spv.AppendString([]uint32{0, idMain}, "main")...)
	a.globals = []spv.Inst{
		{Op: spv.OpTypeVoid, Result: idVoid}, {Op: spv.OpTypeFunction, Result: idFunction, Args: []uint32{idVoid}},
		{Op: spv.OpTypeBool, Result: idBool}, {Op: spv.OpTypeInt, Result: idInt, Args: []uint32{32, 1}},
		{Op: spv.OpTypeFloat, Result: idFloat, Args: []uint32{32}}, {Op: spv.OpConstantTrue, Type: idBool, Result: idTrue},
		{Op: spv.OpConstant, Type: idInt, Result: idOne, Args: []uint32{1}},
	}
	a.function(idMain)
	body(a)
	a.do(spv.OpReturn)
	a.do(spv.OpFunctionEnd)
	return spv.Encode(spv.Version13, a.id(), a.preamble, a.globals, a.code)
}

// callChain makes each of n functions call the next one the given number of times.
func callChain(n, times int) func(a *assembler) {
	return func(a *assembler) {
		for range n {
			callee := a.id()
			for range times {
				a.value(spv.OpFunctionCall, idVoid, callee)
			}
			a.function(callee)
		}
	}
}

// refusal is a module that Load must refuse.
type refusal struct {
	kind error
	says string
	body func(a *assembler)
}

func refusals() []refusal {
	invalid, unsupported := kilnerr.ErrInvalid, kilnerr.ErrUnsupported
	return []refusal{
		{unsupported, "Float64", func(a *assembler) { a.declare(spv.OpCapability, uint32(spv.CapabilityFloat64)) }},
		{unsupported, "Xfb", func(a *assembler) { a.declare(spv.OpExecutionMode, idMain, uint32(spv.ExecutionModeXfb)) }},
		{unsupported, "OpGroupNonUniformElect", func(a *assembler) { a.value(spv.OpGroupNonUniformElect, idBool, idOne) }},
		{unsupported, "ViewIndex", func(a *assembler) {
			a.declare(spv.OpDecorate, a.variable(spv.StorageClassInput, 2), uint32(spv.DecorationBuiltIn), uint32(spv.BuiltInViewIndex))
		}},
		{unsupported, "location 32", func(a *assembler) {
			a.declare(spv.OpDecorate, a.variable(spv.StorageClassInput, 2), uint32(spv.DecorationLocation), 31)
		}},
		{unsupported, "variables are over the limit", func(a *assembler) { a.variable(spv.StorageClassPrivate, prog.MaxPrivateWords+1) }},
		{unsupported, "over the limit", func(a *assembler) { a.variable(spv.StorageClassPrivate, 1<<31-1) }},
		{unsupported, "with its calls inlined", callChain(60, 2)},
		{unsupported, "nest", callChain(prog.MaxNesting+1, 1)},
		{unsupported, "nest", func(a *assembler) {
			var merges []spv.ID
			for range prog.MaxNesting + 1 {
				inner, merge := a.id(), a.id()
				a.do(spv.OpSelectionMerge, merge, 0)
				a.do(spv.OpBranchConditional, idTrue, inner, merge)
				a.label(inner)
				merges = append(merges, merge)
			}
			for _, merge := range slices.Backward(merges) {
				a.do(spv.OpBranch, merge)
				a.label(merge)
			}
		}},
		{unsupported, "instructions is over the limit", func(a *assembler) {
			for range spv.MaxInsts {
				a.do(spv.OpNop)
			}
		}},
		{unsupported, "with its calls inlined", func(a *assembler) { // one scalar that takes long to find
			empty := a.global(spv.OpTypeStruct, 0)
			wide := a.global(spv.OpTypeStruct, 0, append(slices.Repeat([]uint32{empty}, 16000), idInt)...)
			callChain(14, 2)(a)
			a.value(spv.OpCopyObject, wide, a.global(spv.OpConstantNull, wide))
		}},
		{invalid, "recurse", func(a *assembler) { a.value(spv.OpFunctionCall, idVoid, idMain) }},
		{invalid, "OpFAdd", func(a *assembler) { a.value(spv.OpFAdd, idFloat, idOne, idOne) }},
		{invalid, "not a value defined before", func(a *assembler) { a.value(spv.OpIAdd, idInt, idOne, idFree+a.last+1) }},
		{invalid, "no location", func(a *assembler) { a.variable(spv.StorageClassInput, 2) }},
		{invalid, "compute shader", func(a *assembler) { a.variable(spv.StorageClassWorkgroup, 2) }},
		{invalid, "put other uniforms in a block", func(a *assembler) { a.variable(spv.StorageClassUniformConstant, 2) }},
		{invalid, "belongs in a geometry shader", func(a *assembler) { a.do(spv.OpEmitVertex) }},
		{invalid, "not structured", func(a *assembler) {
			again := a.id()
			a.do(spv.OpBranch, again)
			a.label(again)
			a.do(spv.OpBranch, again)
			a.label(a.id())
		}},
	}
}

func BenchmarkRefusals(b *testing.B) {
	for _, c := range refusals() {
		b.Run(c.says, func(b *testing.B) {
			code := assemble(c.body)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(code, Vertex, "", nil); err == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals() {
		if _, err := Load(assemble(c.body), Vertex, "", nil); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want an error that is %v and says %q", err, c.kind, c.says)
		}
	}
	if _, err := Load(readModule(t, "flow.vert"), Fragment, "", nil); !errors.Is(err, kilnerr.ErrInvalid) || !strings.Contains(err.Error(), `Vertex "main"`) {
		t.Errorf("for the wrong stage, got %v", err)
	}
}

func endlessLoop(a *assembler) {
	header, merge := a.id(), a.id()
	a.do(spv.OpBranch, header)
	a.label(header)
	a.do(spv.OpLoopMerge, merge, header, 0)
	a.do(spv.OpBranch, header)
	a.label(merge)
}

// runBriefly runs a shader, and stops it if it takes long. It reports whether the shader ended by itself.
func runBriefly(t *testing.T, h *host, isa jit.ISA) bool {
	t.Helper()
	var stop atomic.Bool
	routine := h.compile(t, isa)
	defer time.AfterFunc(time.Millisecond, func() { stop.Store(true) }).Stop()
	return routine.Run(new(jit.Frame), unsafe.Pointer(h.mem), &stop)
}

func TestEndlessLoopCanBeStopped(t *testing.T) {
	s, err := Load(assemble(endlessLoop), Vertex, "", nil)
	check(t, err)
	for _, isa := range jit.Available() {
		if runBriefly(t, newHost(t, s), isa) {
			t.Errorf("the loop ended on %v", isa)
		}
	}
}

func BenchmarkLoadAndEmit(b *testing.B) {
	code := readModule(b, "flow.vert")
	h := newHost(b, mustLoad(b, "flow.vert"))
	b.ReportAllocs()
	for b.Loop() {
		h.Shader, _ = Load(code, Vertex, "", nil)
		h.build()
	}
}
