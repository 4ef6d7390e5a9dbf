package spirv_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/stages/internal/spv"
	"github.com/kiln/kiln/stages/spirv"
)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// read parses a module that testdata/compile.sh has made.
func read(t testing.TB, name string) *spirv.Module {
	t.Helper()
	return must(spirv.Parse(must(os.ReadFile(filepath.Join("testdata", name+".spv")))(t)))(t)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func each[T any](list []T, text func(T) string) (lines []string) {
	for _, item := range list {
		lines = append(lines, text(item))
	}
	return lines
}

// layout spells a type with its offsets and strides.
func layout(t *spirv.Type) string {
	text := t.String()
	if t.Stride != 0 {
		text += fmt.Sprint("/", t.Stride)
	}
	if t.RowMajor {
		text += "/rows"
	}
	for t.Kind == spirv.KindArray {
		t = t.Elem
	}
	if t.Kind == spirv.KindStruct {
		text += "{" + strings.Join(each(t.Members, func(m spirv.Member) string { return fmt.Sprint(m.Name, "@", m.Offset, " ", layout(m.Type)) }), ", ") + "}"
	}
	return text
}

func variableText(v spirv.Variable) string {
	text := fmt.Sprintf("%s %d.%d.%d %v", v.Name, v.Location, v.Component, v.Index, v.Type)
	for i, holds := range []bool{v.BuiltIn != "", v.PerVertex, v.Patch, v.Flat, v.NoPerspective, v.Centroid, v.Sample} {
		if holds {
			text += " " + []string{v.BuiltIn, "perVertex", "patch", "flat", "noperspective", "centroid", "sample"}[i]
		}
	}
	return text
}

// The offsets follow from the rules of std140 and std430.
func TestResourcesAreReflected(t *testing.T) {
	for name, version := range map[string]string{"resources": "1.0", "resources16": "1.6"} {
		m := read(t, name)
		expect(t, "version", m.Version, version)
		e := m.EntryPoint(spirv.Fragment, "main")
		expect(t, "bindings", each(e.Bindings, func(b spirv.Binding) string {
			return fmt.Sprintf("%d.%d %s %s %s x%d size %d %s", b.Set, b.Binding, b.Name, b.Kind, b.Access, b.Count, b.Type.Size, layout(b.Type))
		}), []string{
			"0.0 Weights storageBuffer read x1 size 16 Weights{n@0 uint32, weights@16 []float32x3/16}",
			"0.1 logs storageBuffer write x2 size 0 Log{entries@0 []int32x2/8}",
			"0.2 shadows combinedImageSampler read x3 size 0 image2DArrayShadow<float32>",
			"0.3 sky sampledImage read x1 size 0 imageCube<uint32>",
			"0.4 nearest sampler read x1 size 0 sampler",
			"0.5 volume storageImage readWrite x1 size 0 image3D<float32>",
			"0.6 table uniformTexelBuffer read x1 size 0 imageBuffer<float32>",
			"0.7 ids combinedImageSampler read x1 size 0 image2DMS<int32>",
			"1.2 scene uniformBuffer read x1 size 264 Scene{time@0 float32, eye@16 float32x3, view@32 float32x3x4/16/rows, " +
				"lamps@80 [4]Lamp/48{place@0 float32x3, power@12 float32, turn@16 float32x2x2/16}}",
		})
		expect(t, "format", e.Bindings[5].Type.Image.Format, "Rgba8")
		expect(t, "push constants", e.PushConstants.Name+" "+layout(e.PushConstants.Type), "push Push{shift@16 float32x2}")
		expect(t, "inputs", each(e.Inputs, variableText), []string{
			"fog 0.2.0 float32 noperspective", "frame 1.0.0 float32x3x3", "id 4.0.0 int32 flat", "uv 5.0.0 float32x2 centroid",
			"gl_FragCoord -1.0.0 float32x4 FragCoord",
		})
		expect(t, "outputs", each(e.Outputs, variableText), []string{"second 0.0.1 float32x4"})
		expect(t, "constants", each(m.SpecConstants, func(c spirv.SpecConstant) string { return fmt.Sprint(c.ID, " ", c.Name, " ", c.Type, " ", c.Default) }),
			[]string{"3 count int32 2", fmt.Sprint("4 gain float32 ", math.Float32bits(-1.5)), "5 enabled bool 1"})
	}
}

func TestPatchesAreReflected(t *testing.T) {
	m := read(t, "patch")
	if m.EntryPoint(spirv.Vertex, "") != nil || m.EntryPoint(spirv.TessControl, "other") != nil {
		t.Error("found an entry point that is not there")
	}
	e := m.EntryPoint(spirv.TessControl, "")
	expect(t, "modes", e.Modes, map[string][]uint32{"OutputVertices": {3}})
	expect(t, "variables", each(slices.Concat(e.Inputs, e.Outputs), variableText), []string{
		"uv 0.0.0 float32x2 perVertex", "gl_InvocationID -1.0.0 int32 InvocationId",
		"corner 0.0.0 float32x2 perVertex", "weights 1.0.0 [2]float32 patch", "gl_TessLevelInner -1.0.0 [2]float32 TessLevelInner patch",
	})
}

func TestWorkgroupSizeFollowsConstants(t *testing.T) {
	for _, name := range []string{"sized", "sized16"} {
		m := read(t, name)
		expect(t, name, m.EntryPoints[0].WorkgroupSize, [3]int{8, 4, 1})
		expect(t, name+" constants", len(m.SpecConstants), 1)
	}
}

func TestArrayLengthsFollowConstants(t *testing.T) {
	members := read(t, "lengths").EntryPoints[0].Bindings[0].Type.Members
	expect(t, "lengths", each(members, func(m spirv.Member) string { return fmt.Sprint(m.Name, " ", m.Type.Len) }),
		[]string{"chosen 8", "logical 5", "divided 7", "shifted 6", "flipped 12"})
}

func jsonOf(t testing.TB, m *spirv.Module) string { return string(must(json.Marshal(m))(t)) }

func TestEitherByteOrderAndOwnCopy(t *testing.T) {
	want := read(t, "resources")
	swapped := slices.Clone(want.Bytes())
	for word := range slices.Chunk(swapped, 4) {
		slices.Reverse(word)
	}
	got := must(spirv.Parse(swapped))(t)
	expect(t, "description", jsonOf(t, got), jsonOf(t, want))
	if clear(swapped); bytes.Equal(got.Bytes(), swapped) {
		t.Error("the module shares its caller's bytes")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	good := read(t, "resources").Bytes()
	for name, code := range map[string][]byte{"nothing": nil, "source": []byte("#version 450\nvoid main() {}\n"), "odd length": good[:len(good)-1], "cut": good[:len(good)-4]} {
		if _, err := spirv.Parse(code); !errors.Is(err, spirv.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := spirv.Parse(append(slices.Clone(good), make([]byte, spirv.MaxBytes)...)); !errors.Is(err, spirv.ErrUnsupported) {
		t.Errorf("too long: got %v", err)
	}
}

func TestTypesThatUnfoldAreRefused(t *testing.T) {
	const levels, void, signature, main, label, float = 60, 1, 2, 3, 4, 5
	const pointer, variable = float + levels + 1, float + levels + 2
	insts := []spv.Inst{
		{Op: spv.OpCapability, Args: []uint32{uint32(spv.CapabilityShader)}},
		{Op: spv.OpMemoryModel, Args: []uint32{0, 1}},
		{Op: spv.OpEntryPoint, Args: append(spv.AppendString([]uint32{0, main}, "main"), variable)},
		{Op: spv.OpTypeVoid, Result: void},
		{Op: spv.OpTypeFunction, Result: signature, Args: []uint32{void}},
		{Op: spv.OpTypeFloat, Result: float, Args: []uint32{32}},
	}
	for id := uint32(float); id < float+levels; id++ {
		insts = append(insts, spv.Inst{Op: spv.OpTypeStruct, Result: id + 1, Args: []uint32{id, id}})
	}
	output := uint32(spv.StorageClassOutput)
	_, err := spirv.Parse(spv.Encode(spv.Version15, variable+1, insts, []spv.Inst{
		{Op: spv.OpTypePointer, Result: pointer, Args: []uint32{output, pointer - 1}},
		{Op: spv.OpVariable, Type: pointer, Result: variable, Args: []uint32{output}},
		{Op: spv.OpFunction, Type: void, Result: main, Args: []uint32{0, signature}},
		{Op: spv.OpLabel, Result: label}, {Op: spv.OpReturn}, {Op: spv.OpFunctionEnd},
	}))
	if !errors.Is(err, spirv.ErrUnsupported) || !strings.Contains(err.Error(), "unfold") {
		t.Errorf("got %v", err)
	}
}

// FuzzParseAndLink checks that no module makes either panic, or gives an error of no kind.
func FuzzParseAndLink(f *testing.F) {
	for _, name := range []string{"resources", "resources16", "patch", "sized", "sized16"} {
		f.Add(read(f, name).Bytes())
	}
	library := compileLibrary(f, doubler)
	f.Add(library.Bytes())
	f.Add(compile(f, caller).Bytes())
	f.Fuzz(func(t *testing.T, code []byte) {
		check := func(m *spirv.Module, err error) *spirv.Module {
			if err == nil {
				jsonOf(t, m)
			} else if !errors.Is(err, spirv.ErrInvalid) && !errors.Is(err, spirv.ErrUnsupported) {
				t.Error(err)
			}
			return m
		}
		if m := check(spirv.Parse(code)); m != nil {
			check(spirv.Link(m, library))
			check(spirv.LinkLibrary(library, m))
		}
	})
}
