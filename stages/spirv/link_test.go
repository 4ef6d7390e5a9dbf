package spirv_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/internal/spv"
	"github.com/kiln/kiln/stages/spirv"
)

const (
	caller = `
//kiln:buffer binding=0
var Data []int32
//kiln:import
func scale(x int32) int32
//kiln:compute
func Main() { Data[0] = scale(Data[0]) }`

	doubler = `
//kiln:uniform binding=1
var Bias int32
//kiln:export name=scale
func double(x int32) int32 { return 2*x + Bias }
func Spare() float32 { return 1 }`

	// relay needs scale from a third module.
	relay = `
//kiln:import name=scale
func inner(x int32) int32
//kiln:export name=outer
func outer(x int32) int32 { return inner(x) + 100 }`
)

func compile(t testing.TB, source string) *spirv.Module {
	return must(goshader.Compile("package p" + source))(t)
}

func compileLibrary(t testing.TB, source string) *spirv.Module {
	p := must(goshader.Load(fstest.MapFS{"lib.go": {Data: []byte("package lib" + source)}}))(t)
	return must(p.Compile(goshader.Options{Library: true}))(t)
}

// result runs a module made of caller on 5, with a Bias of 1.
func result(t *testing.T, m *spirv.Module) int32 {
	t.Helper()
	spirvtest.Validate(t, m.Bytes())
	device, data := must(pipeline.NewDevice(pipeline.Options{}))(t), []int32{5}
	p := must(device.NewPipeline(pipeline.State{Compute: pipeline.Shader{SPIRV: m.Bytes()}}))(t)
	bind := []pipeline.Binding{{Name: "Data", Value: data}, {Name: "Bias", Value: []int32{1}}}
	if err := device.Run(t.Context(), pipeline.Dispatch{Pipeline: p, X: 1, Bind: bind}); err != nil {
		t.Fatal(err)
	}
	return data[0]
}

func TestLinkKeepsWhatIsUsed(t *testing.T) {
	shader, library := compile(t, caller), compileLibrary(t, doubler)
	for _, order := range [][]*spirv.Module{{shader, library}, {library, shader}} {
		m := must(spirv.Link(order...))(t)
		expect(t, "bindings", each(m.EntryPoints[0].Bindings, func(b spirv.Binding) string { return b.Name }), []string{"Data", "Bias"})
		if len(m.Symbols) > 0 || slices.Contains(m.Capabilities, "Linkage") || bytes.Contains(m.Bytes(), []byte("Spare")) {
			t.Errorf("linkage or an unused function is left: %v %v", m.Symbols, m.Capabilities)
		}
		expect(t, "result", result(t, m), 11)
	}
}

func TestLinkInSteps(t *testing.T) {
	shader := compile(t, strings.Replace(caller, "//kiln:import", "//kiln:import name=outer", 1))
	half := must(spirv.LinkLibrary(shader, compileLibrary(t, relay)))(t)
	spirvtest.ValidateLinkable(t, half.Bytes())
	if !slices.Contains(half.Symbols, spirv.Symbol{Name: "scale", Linkage: "Import"}) {
		t.Errorf("the symbols are %v", half.Symbols)
	}
	expect(t, "result", result(t, must(spirv.Link(half, compileLibrary(t, doubler)))(t)), 111)
}

func TestLinkJoinsStagesOfAnySource(t *testing.T) {
	parts := []*spirv.Module{read(t, "patch"), read(t, "resources16"), compile(t, "\n//kiln:vertex\nfunc V(x float32) float32 { return x }")}
	m := must(spirv.Link(parts...))(t)
	spirvtest.Validate(t, m.Bytes())
	expect(t, "version", m.Version, "1.6")
	want := spirv.Module{}
	for _, part := range parts {
		want.EntryPoints, want.SpecConstants = append(want.EntryPoints, part.EntryPoints...), append(want.SpecConstants, part.SpecConstants...)
	}
	expect(t, "description", jsonOf(t, &spirv.Module{EntryPoints: m.EntryPoints, SpecConstants: m.SpecConstants}), jsonOf(t, &want))
}

func TestLinkingAloneChangesNothing(t *testing.T) {
	for _, name := range []string{"resources", "resources16", "patch", "sized", "sized16"} {
		before := read(t, name)
		after := must(spirv.Link(before))(t)
		spirvtest.Validate(t, after.Bytes())
		expect(t, name, jsonOf(t, after), jsonOf(t, before))
	}
}

// header returns a module that has only requirements and a memory model.
func header(t *testing.T, memory spv.MemoryModel, capability spv.Capability, extensions ...string) *spirv.Module {
	insts := []spv.Inst{{Op: spv.OpCapability, Args: []uint32{uint32(capability)}}}
	for _, e := range extensions {
		insts = append(insts, spv.Inst{Op: spv.OpExtension, Args: spv.AppendString(nil, e)})
	}
	return must(spirv.Parse(spv.Encode(spv.Version15, 1, insts, []spv.Inst{{Op: spv.OpMemoryModel, Args: []uint32{0, uint32(memory)}}})))(t)
}

func TestLinkRefusals(t *testing.T) {
	shader, library := compile(t, caller), compileLibrary(t, doubler)
	circle := compileLibrary(t, "\n//kiln:import\nfunc outer(int32) int32\n//kiln:export name=scale\nfunc f(x int32) int32 { return outer(x) }")
	type list = []*spirv.Module
	for _, c := range []struct {
		modules list
		kind    error
		reason  string
	}{
		{nil, spirv.ErrInvalid, "no module has an entry point"},
		{list{library}, spirv.ErrInvalid, "no module has an entry point"},
		{list{shader, nil}, spirv.ErrInvalid, "module 2 is nil"},
		{list{shader, {}}, spirv.ErrInvalid, "module 2"},
		{list{shader}, spirv.ErrInvalid, `module 1 imports "scale"`},
		{list{shader, library, library}, spirv.ErrInvalid, "modules 2 and 3 both export"},
		{list{shader, shader, library}, spirv.ErrInvalid, `second compute entry point "Main"`},
		{list{shader, compileLibrary(t, "\n//kiln:export name=scale\nfunc f(float32) {}")}, spirv.ErrInvalid, "different types"},
		{list{shader, compileLibrary(t, relay), circle}, spirv.ErrInvalid, "recursion"},
		{list{shader, header(t, spv.MemoryModelVulkan, spv.CapabilityShader)}, spirv.ErrInvalid, "memory model"},
		{list{shader, header(t, spv.MemoryModelGLSL450, spv.CapabilityKernel)}, spirv.ErrUnsupported, "OpenCL kernel"},
		{list{shader, header(t, spv.MemoryModelGLSL450, spv.CapabilityShader, "SPV_INTEL_function_pointers")}, spirv.ErrUnsupported, "function pointers"},
		{list{read(t, "resources"), library}, spirv.ErrUnsupported, "BufferBlock"},
		{list{read(t, "sized"), shader, library}, spirv.ErrUnsupported, "WorkgroupSize"},
	} {
		if _, err := spirv.Link(c.modules...); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want %s (%v)", err, c.reason, c.kind)
		}
	}
}
