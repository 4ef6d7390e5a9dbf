package goshader_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/internal/spv"
	"github.com/kiln/kiln/stages/spirv"
)

// accepted holds features that the other tests do not reach.
var accepted = map[string]string{
	"fragment built-ins": `
type Out struct {
	Color  sl.Vec4
	Second sl.Vec4 "kiln:\"location=0,index=1\""
	Depth  float32 "kiln:\"depth\""
	Mask   uint32  "kiln:\"samplemask\""
}
type In struct {
	Position sl.Vec4    "kiln:\"position\""
	A        sl.Vec2    "kiln:\"noperspective,centroid\""
	B        sl.Mat3    "kiln:\"sample\""
	C        [2]sl.IVec2
	Clip     [2]float32 "kiln:\"clipdistance\""
	Viewport int        "kiln:\"viewportindex\""
}
//kiln:fragment depth=greater earlytests
func F(in In, f sl.Fragment) (o Out) {
	o.Color = in.Position.Add(f.Coord).Add(in.A.Add(f.SamplePosition).Fwidth().Vec3(in.Clip[1]).Vec4(sl.DFdy(in.B[1].X)))
	if !f.Helper {
		o.Mask = f.SampleMask + uint32(f.Sample+f.Layer+f.Primitive+in.Viewport) + uint32(in.C[1].X)
	}
	return o
}`,
	"vertex built-ins": `
type Out struct {
	Position   sl.Vec4    "kiln:\"position,invariant\""
	Size       float32    "kiln:\"pointsize\""
	Clip       [2]float32 "kiln:\"clipdistance\""
	Cull       [1]float32 "kiln:\"culldistance\""
}
type Route struct {
	Layer    int "kiln:\"layer\""
	Viewport int "kiln:\"viewportindex\""
}
type Patch struct{ Weights [2]float32 "kiln:\"patch\"" }
//kiln:vertex
func V(m sl.Mat4) (o Out, r Route) { return }
//kiln:tesscontrol vertices=3
func C(in [3]Out) (Out, Patch, sl.TessLevels) { return in[0], Patch{}, sl.TessLevels{} }
//kiln:tesseval spacing=odd order=cw points
func E(in [3]Out, p Patch, l sl.TessLevels, e sl.TessEval) (Out, float32) { return in[e.Primitive], p.Weights[1] * l.Inner[0] }
type Emitted struct { Out; Route; ID int "kiln:\"primitiveid\"" }
//kiln:geometry output=linestrip vertices=2 invocations=4
func G(in [6]Out, g sl.Geometry, s *sl.Stream[Emitted]) { s.Emit(Emitted{Out: in[g.Invocation], ID: g.Primitive}) }`,
	"every texture": `
var ( A [3]sl.Texture2D; M sl.Texture2DMS; I sl.ITexture2D; U sl.UTexture2D; SA sl.Shadow2DArray; SC sl.ShadowCube
	T3 sl.Texture3D; TA sl.Texture2DArray; TC sl.TextureCube; W sl.Image2D; W3 sl.Image3D; WI sl.IImage2D )
//kiln:texture format=r32ui
var WU sl.UImage2D
func bump(m sl.UImage2D, at sl.IVec2) { m.Store(at, m.Load(at).AddScalar(1)) }
func first(list *[3]sl.Texture2D) sl.Vec4 { return list[0].SampleBias(sl.Vec2{}, 1) }
func one(t sl.Texture2D) sl.Vec4 { return t.Sample(sl.Vec2{}) }
//kiln:fragment
func F(p sl.Vec3, i int) (sum sl.Vec4) {
	at := M.Size().Add(I.Size(0)).Add(U.Size(i)).Add(W.Size()).Add(WI.Size()).Add(SA.Size().XY())
	for _, t := range A {
		sum = sum.Add(one(t))
	}
	bump(WU, at)
	WI.Store(at, I.Fetch(at, 0).Add(U.Fetch(at, 0).Int()))
	W3.Store(W3.Size(), W.Load(at).Add(T3.Fetch(p.Int(), 0)).Add(TA.Fetch(p.Int(), TC.LevelCount())))
	return sum.Add(first(&A)).Add(one(A[i])).Add(M.Fetch(at, 1)).Scale(SA.Compare(p, 0) * SC.Compare(p, 0)).Add(TC.Sample(p))
}`,
	"odd but legal": `
type Color sl.Vec3
type empty struct{}
func (empty) get() (_ int, _ empty) { return }
var table = [2][2]sl.Vec2{1: {{X: 1}}}
var x, y = 1, 2.5
var state = struct{ n uint8; _ int }{n: 3}
func host() bool { return sl.Discarded(func() { kill() }) }
func never() int { for { } }
func kill() int { sl.Discard(); return 0 }
//kiln:fragment
func F(i int, _ float32, c Color) Color {
	type local = [2]sl.Vec2
	var m sl.Mat2 = local(table[i])
	n, _ := empty{}.get()
	state.n <<= i
	(n) += 'a' + x + cap(table) + (1 << i) + 1.0<<i
	switch {}
	switch i {}
	switch b := i > 0; b { case true: case false: }
	switch f := c.X; f { case 1, 2: default: }
	switch v := sl.Vec3(c); v { case sl.Vec3{}: return c }
	for range 2 { break }
	for range table { return c }
	for i := range uint8(i) { i++; continue }
	for n > 100 && kill() > 0 { n = never() }
	for c.X++; c.X < 3; c.Y = sl.Select[float32](n > 0 || never() > 0, 1, 2) {}
	if sl.Discard(); n > 0 { }
	return Color(m[i].Vec3(float32(state.n)))
}`,
}

func TestAcceptedSourceIsValid(t *testing.T) {
	for name, source := range accepted {
		t.Run(name, func(t *testing.T) {
			m, device := must(goshader.Compile(header+source))(t), must(pipeline.NewDevice(pipeline.Options{}))(t)
			spirvtest.Validate(t, m.Bytes())
			for _, e := range m.EntryPoints {
				must(device.Explain(e.Stage, pipeline.Shader{SPIRV: m.Bytes(), Entry: e.Name}))(t)
			}
		})
	}
}

func TestExamples(t *testing.T) {
	p := must(goshader.Load(os.DirFS("internal"), "examples"))(t)
	all := must(p.Compile(goshader.Options{}))(t)
	spirvtest.Validate(t, all.Bytes())
	stages := map[spirv.Stage]bool{}
	for _, e := range all.EntryPoints {
		stages[e.Stage] = true
		one := must(p.Compile(goshader.Options{Entry: e.Name, EntryName: "main"}))(t)
		if len(one.EntryPoints) != 1 || one.EntryPoint(e.Stage, "main") == nil {
			t.Errorf("%s alone has the entry points %v", e.Name, one.EntryPoints)
		}
		spirvtest.Validate(t, one.Bytes())
	}
	if len(stages) != 6 {
		t.Errorf("the stages are %v", stages)
	}
	for entry, want := range map[string]string{
		"Skinned": "Position@0 Normal@1 UV@2 joints@3 weights@4 InstanceIndex -> P@0 N@1 UV@2 Position | Frame@0:read Poses@1:read",
		"Pick":    "Color@0 ID@5 PointCoord -> color@0 id@1 |",
		"Count":   "GlobalInvocationId LocalInvocationIndex -> | Picture@5:read Histogram@6:readWrite",
	} {
		if got := summary(all.EntryPoints[slices.Index(p.EntryPoints(), entry)]); got != want {
			t.Errorf("%s:\n got %s\nwant %s", entry, got, want)
		}
	}
}

func summary(e spirv.EntryPoint) string {
	var words []string
	for i, side := range [][]spirv.Variable{e.Inputs, e.Outputs} {
		for _, v := range side {
			if v.BuiltIn == "" {
				v.BuiltIn = fmt.Sprint(v.Name, "@", v.Location)
			}
			words = append(words, v.BuiltIn)
		}
		words = append(words, []string{"->", "|"}[i])
	}
	for _, b := range e.Bindings {
		words = append(words, fmt.Sprint(b.Name, "@", b.Binding, ":", b.Access))
	}
	return strings.Join(words, " ")
}

func TestFunctionsStayFunctions(t *testing.T) {
	code := must(goshader.Compile(header + inBody("x := a(1); b(&x, &x); c(&x)") + `
//kiln:inline
//kiln:const
func a(x float32) float32 { return float32(x*x) + sl.Sin(x) }
//kiln:noinline
func b(p, q *float32) { *p = a(*q) }
//kiln:pure
func c(p *float32) (float32, bool) { return *p, true }`))(t).Bytes()
	spirvtest.Validate(t, code)
	m := must(spv.Decode(code))(t)
	var got []string
	for _, f := range m.Functions {
		text := fmt.Sprint(m.Name(f.ID), " control ", f.Control, " params ", len(f.Params))
		for _, in := range f.Insts {
			for _, d := range m.Decorations(in.Result, spv.NoMember) {
				text += " " + d.Decoration.String()
			}
		}
		got = append(got, text)
	}
	want := []string{
		"p.a control 9 params 1 NoContraction", "p.b control 2 params 2 Aliased Aliased", "p.c control 4 params 1 Restrict",
		"p.Main control 0 params 0", "Main control 0 params 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestSourceAsPeopleSaveIt(t *testing.T) {
	clean := header + "const size = 8\n//kiln:uniform set=1 binding=2\nvar U float32\n//kiln:compute workgroup=size,4\nfunc Main() { _ = U }\n"
	want := must(goshader.Compile(clean))(t)
	if e := want.EntryPoints[0]; e.WorkgroupSize != [3]int{8, 4, 1} || e.Bindings[0].Set != 1 || e.Bindings[0].Binding != 2 {
		t.Errorf("the entry point is %+v", e)
	}
	for _, source := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.NewReplacer("//kiln:uniform", "// Kiln: Uniform ", "g=2", "G = 2 // why", ",4", ", 4\t").Replace(clean),
		clean + "// Kiln: a sentence is no directive.\n",
	} {
		if got := must(goshader.Compile(source))(t); !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("a different module comes of:\n%s", source)
		}
	}
}

func TestOtherCodeMayShareThePackage(t *testing.T) {
	m := must(goshader.Compile(`package main
import ("fmt"; "math"; "os")
var names = map[string]*os.File{}
func keys[K comparable, V any](m map[K]V) []K { return nil }
func main() { Scale = float32(math.Sin(1)); fmt.Println(keys(names), Shade()) }
//kiln:uniform
var Scale float32
//kiln:fragment
func Shade() float32 { return Scale * math.Pi }`))(t)
	if got := summary(m.EntryPoints[0]); got != "-> out0@0 | Scale@0:read" {
		t.Error(got)
	}
}

func files(texts map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// project has two libraries that share a helper, and a shader that uses both.
var project = map[string]string{
	"hash/hash.go": `package hash
var Calls int32
//kiln:uniform binding=5
var Salt uint32
func Mix(x uint32) uint32 { Calls++; return x*31 + Salt }`,
	"left/left.go": `package left
import ("example.com/app/hash"; "github.com/kiln/kiln/stages/sl")
type Pair struct{ A, B uint32 }
func (p *Pair) Stir() { p.A, p.B = p.B, hash.Mix(p.A) }
func Width(t sl.Texture2D) uint32 { return uint32(t.Size(0).X) }
func Sum(list []uint32) (n uint32) { for _, x := range list { n += x }; return }`,
	"right/right.go": `package right
import "example.com/app/hash"
func Twice(x uint32) (uint32, int32) { x = hash.Mix(hash.Mix(x)); return x, hash.Calls }`,
	"shader/a.go": `package shader
import ("example.com/app/left"; "example.com/app/right")
//kiln:compute
func Main() {
	p, more := left.Pair{A: Data[0], B: Data[1]}, [1]left.Pair{}
	p.Stir()
	more[0].Stir()
	x, calls := right.Twice(p.B)
	Data[0], Data[1], Data[2] = x + more[0].B, uint32(calls), left.Width(Picture) + left.Sum(Data)
}`,
	"shader/b.go": `package shader
import "github.com/kiln/kiln/stages/sl"
//kiln:buffer
var Data []uint32
var Picture sl.Texture2D`,
	"shader/a_test.go": "not Go",
	"shader/gen.go":    "//go:build ignore\n\npackage main",
}

func runProject(t *testing.T, m *spirv.Module) {
	t.Helper()
	spirvtest.Validate(t, m.Bytes())
	data, picture := []uint32{1, 2, 3}, must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA8, Width: 10}, nil))(t)
	dispatch(t, m, "Main", pipeline.Dispatch{X: 1, Bind: []pipeline.Binding{
		{Name: "Data", Value: data}, {Name: "Picture", Value: picture}, {Name: "Salt", Value: []uint32{7}},
	}})
	if want := []uint32{(38*31+7)*31 + 7 + 7, 4, 16}; !slices.Equal(data, want) {
		t.Errorf("got %v, want %v", data, want)
	}
}

func TestHelperPackages(t *testing.T) {
	fsys := files(project)
	t.Run("by folder", func(t *testing.T) { runProject(t, must(goshader.CompileFS(fsys, "shader"))(t)) })
	fsys["go.mod"] = &fstest.MapFile{Data: []byte("// app\r\nmodule example.com/app\r\n")}
	t.Run("by module", func(t *testing.T) { runProject(t, must(goshader.CompileFS(fsys, "shader/a.go", "./shader/b.go"))(t)) })

	for hash, want := range map[string]string{
		"package hash\nfunc Mix(x uint32) uint32 { return y }":                "hash/hash.go:2:36: undefined: y",
		"package hash\nimport \"example.com/app/left\"\nvar Mix = left.Width": "hash/hash.go:2:8: import cycle",
	} {
		fsys["hash/hash.go"].Data = []byte(hash)
		if _, err := goshader.CompileFS(fsys, "shader"); !errors.Is(err, goshader.ErrInvalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, name := range []string{"missing.go", "..", "."} {
		if _, err := goshader.CompileFS(fsys, name); !errors.Is(err, goshader.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLibraries(t *testing.T) {
	build := func(dir string, o goshader.Options, want string) *spirv.Module {
		m := must(must(goshader.Load(files(project), dir))(t).Compile(o))(t)
		spirvtest.ValidateLinkable(t, m.Bytes())
		if got := fmt.Sprint(m.Symbols); got != want {
			t.Errorf("%s has the symbols\n%s, want\n%s", dir, got, want)
		}
		return m
	}
	const variables = "{hash.Calls LinkOnceODR} {hash.Salt LinkOnceODR} "
	left := build("left", goshader.Options{Library: true}, "["+variables+"{hash.Mix LinkOnceODR} {left.Pair.Stir Export} {left.Width Export}]")
	right := build("right", goshader.Options{Library: true}, "["+variables+"{hash.Mix LinkOnceODR} {right.Twice Export}]")
	shader := build("shader", goshader.Options{Linked: []string{"example.com/app/left", "example.com/app/right"}},
		"["+variables+"{left.Pair.Stir Import} {right.Twice Import} {left.Width Import}]")

	if _, err := spirv.Link(shader, left); !errors.Is(err, spirv.ErrInvalid) || !strings.Contains(err.Error(), "right.Twice") {
		t.Errorf("without a library: %v", err)
	}
	both := must(spirv.LinkLibrary(left, right))(t)
	spirvtest.ValidateLinkable(t, both.Bytes())
	if n := strings.Count(fmt.Sprint(both.Symbols), "hash.Mix"); n != 1 {
		t.Errorf("the libraries together have %d copies of their helper", n)
	}
	runProject(t, must(spirv.Link(shader, left, right))(t))
	runProject(t, must(spirv.Link(both, shader))(t))
}

func TestCompilingIsRepeatableAndConcurrent(t *testing.T) {
	p := must(goshader.Load(os.DirFS("internal/cases")))(t)
	want := must(p.Compile(goshader.Options{}))(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			shared, err1 := p.Compile(goshader.Options{})
			own, err2 := goshader.CompileFS(os.DirFS("internal/cases"))
			if err := errors.Join(err1, err2); err != nil || !bytes.Equal(shared.Bytes(), want.Bytes()) || !bytes.Equal(own.Bytes(), want.Bytes()) {
				t.Error("the module differs:", err)
			}
		})
	}
	group.Wait()
}

func TestOtherPackagesDoNotLinkTheCompiler(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	out := must(exec.CommandContext(t.Context(), "go", "list", "-deps", "../sl", "../spirv", "../../pipeline").Output())(t)
	if slices.Contains(strings.Fields(string(out)), "go/types") {
		t.Error("a program that only loads SPIR-V depends on go/types")
	}
}

func BenchmarkCompile(b *testing.B) {
	source := string(must(os.ReadFile("internal/examples/examples.go"))(b))
	b.ReportAllocs()
	for b.Loop() {
		must(goshader.Compile(source))(b)
	}
}
