package goshader_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/goshader/internal/cases"
	"github.com/kiln/kiln/stages/sl"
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

// dispatch runs a compute shader.
func dispatch(t *testing.T, m *spirv.Module, entry string, d pipeline.Dispatch) {
	t.Helper()
	device := must(pipeline.NewDevice(pipeline.Options{}))(t)
	d.Pipeline = must(device.NewPipeline(pipeline.State{Compute: pipeline.Shader{SPIRV: m.Bytes(), Entry: entry}}))(t)
	if err := device.Run(t.Context(), d); err != nil {
		t.Fatal(err)
	}
}

var corners = []int32{0, 1, -1, 2, 31, 32, 33, 127, -128, 255, 32767, -32768, math.MaxInt32, math.MinInt32}

func randomVec(r *rand.Rand) sl.Vec4 {
	return sl.V4(r.Float32(), r.Float32(), r.Float32(), r.Float32()).Scale(2).AddScalar(-1)
}

func randomMat(r *rand.Rand) sl.Mat4 {
	return sl.Mat4{randomVec(r), randomVec(r), randomVec(r), randomVec(r)}
}

func caseInputs(r *rand.Rand) (list []cases.Input) {
	add := func(a, b int32) {
		list = append(list, cases.Input{A: a, B: b, U: randomVec(r).XYZ(), V: randomVec(r), M: randomMat(r)})
	}
	for _, a := range corners {
		for _, b := range corners {
			add(a, b)
			add(int32(r.Uint32()), int32(r.Uint32()))
		}
	}
	return list
}

// caseTextures fills the textures of package cases, and returns the same as bindings.
func caseTextures(t *testing.T, r *rand.Rand) []pipeline.Binding {
	texels, depths := make([]sl.Vec4, 6*16), make([]float32, 16)
	for i := range texels {
		texels[i], depths[i%16] = randomVec(r), r.Float32()
	}
	level := func(size, from, layers int) sl.Texels[sl.Vec4] {
		return sl.Texels[sl.Vec4]{Width: size, Height: size, Data: texels[from:][:size*size*layers]}
	}
	cases.Picture.Levels = []sl.Texels[sl.Vec4]{level(4, 0, 1), level(2, 16, 1)}
	cases.Cube.Levels = []sl.Texels[sl.Vec4]{level(4, 0, 6)}
	cases.Volume.Levels = []sl.Texels[sl.Vec4]{level(4, 0, 2)}
	cases.Stack.Levels = []sl.Texels[sl.Vec4]{level(4, 0, 3)}
	cases.Depths.Texels = sl.Texels[float32]{Width: 4, Height: 4, Data: depths}
	cases.Blocky = sl.Sampler{Nearest: true, Clamp: true}
	image := func(d pipeline.ImageDesc) *pipeline.Image {
		d.Format, d.Width, d.Height = pipeline.RGBA32F, 4, 4
		return must(pipeline.NewImage(d, texels))(t)
	}
	return []pipeline.Binding{
		{Name: "Picture", Value: image(pipeline.ImageDesc{Levels: 2})},
		{Name: "Cube", Value: image(pipeline.ImageDesc{Type: pipeline.ImageCube})},
		{Name: "Volume", Value: image(pipeline.ImageDesc{Type: pipeline.Image3D, Depth: 2})},
		{Name: "Stack", Value: image(pipeline.ImageDesc{Layers: 3})},
		{Name: "Depths", Value: must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.D32F, Width: 4, Height: 4}, depths))(t)},
		{Name: "Blocky", Value: pipeline.Sampler{
			Mag: pipeline.Nearest, Min: pipeline.Nearest, Mip: pipeline.Nearest, U: pipeline.ClampToEdge, V: pipeline.ClampToEdge,
		}},
	}
}

// precision is Vulkan's bound for sine and cosine, which is the loosest of the functions' on these inputs.
const precision = 0x1p-11

func near(got, want float32) bool { return sl.Abs(got-want) <= precision*max(1, sl.Abs(want)) }

func TestShadersAgreeWithPlainGo(t *testing.T) {
	plain := map[string]func(sl.Compute){
		"Pointers": cases.Pointers, "Branches": cases.Branches, "Integers": cases.Integers, "Layout": cases.Layout,
		"Functions": cases.Functions, "Matrices": cases.Matrices, "Textures": cases.Textures, "Atomics": cases.Atomics,
	}
	r := rand.New(rand.NewPCG(1, 2))
	cases.In, cases.Bias = caseInputs(r), sl.IV2(3, -4)
	for i := range cases.Lamps {
		cases.Lamps[i] = cases.Lamp{Power: r.Float32(), Place: randomVec(r).XYZ(), Turn: randomMat(r).Mat3(), Flags: [3]uint32{r.Uint32(), 5, 6}}
	}
	shared := append(caseTextures(t, r), pipeline.Binding{Name: "In", Value: cases.In}, pipeline.Binding{Name: "Lamps", Value: cases.Lamps[:]})
	p := must(goshader.Load(os.DirFS("internal/cases")))(t)
	for _, entry := range p.EntryPoints() {
		t.Run(entry, func(t *testing.T) {
			m := must(p.Compile(goshader.Options{Entry: entry}))(t)
			spirvtest.Validate(t, m.Bytes())
			cases.Totals.And = -1
			got, totals := make([]cases.Output, len(cases.In)), sliceOf(cases.Totals)
			bind := slices.Concat(shared, []pipeline.Binding{{Name: "Out", Value: got}, {Name: "Totals", Value: totals}})
			dispatch(t, m, entry, pipeline.Dispatch{X: len(got), Bind: bind, Push: []sl.IVec2{cases.Bias}})

			cases.Out = make([]cases.Output, len(got))
			for i, in := range cases.In {
				plain[entry](sl.Compute{Global: sl.IV3(int32(i), 0, 0)})
				if want := cases.Out[i].Ints; got[i].Ints != want {
					t.Fatalf("with A=%d and B=%d:\nshader %v\n    Go %v", in.A, in.B, got[i].Ints, want)
				}
				for j, want := range cases.Out[i].Floats {
					if v := got[i].Floats[j]; !near(v.X, want.X) || !near(v.Y, want.Y) || !near(v.Z, want.Z) || !near(v.W, want.W) {
						t.Fatalf("Floats[%d] with U=%v and V=%v:\nshader %v\n    Go %v", j, in.U, in.V, v, want)
					}
				}
			}
			if totals[0] != cases.Totals {
				t.Errorf("totals are %+v, and in Go %+v", totals[0], cases.Totals)
			}
		})
	}
}

func sliceOf[T any](v T) []T { return []T{v} }

func TestSharedMemoryAndBarrier(t *testing.T) {
	m := must(goshader.CompileFS(os.DirFS("internal/examples")))(t)
	pixels, want := make([]uint8, 16*16*4), make([]uint32, 64)
	for i := range 16 * 16 {
		bin := i * i % 60
		copy(pixels[4*i:], slices.Repeat([]uint8{uint8(4*bin + 2)}, 4))
		want[bin]++
	}
	picture := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA8, Width: 16, Height: 16}, pixels))(t)
	got := make([]uint32, 64)
	dispatch(t, m, "Count", pipeline.Dispatch{X: 2, Y: 2, Bind: []pipeline.Binding{{Name: "Picture", Value: picture}, {Name: "Histogram", Value: got}}})
	if !slices.Equal(got, want) {
		t.Errorf("histogram is %v, want %v", got, want)
	}
}
