package sl_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/kiln/kiln/stages/sl"
)

// numbers flattens a number, a vector or a matrix.
func numbers(v reflect.Value) (list []float64) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			list = append(list, numbers(field)...)
		}
	case reflect.Array:
		for i := range v.Len() {
			list = append(list, numbers(v.Index(i))...)
		}
	default:
		list = append(list, v.Convert(reflect.TypeFor[float64]()).Float())
	}
	return list
}

func near[T any](t *testing.T, got, want T) {
	t.Helper()
	wanted := numbers(reflect.ValueOf(want))
	for i, x := range numbers(reflect.ValueOf(got)) {
		if !(math.Abs(x-wanted[i]) <= 1e-5*max(1, math.Abs(wanted[i]))) {
			t.Errorf("got %v, want %v", got, want)
			return
		}
	}
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScalars(t *testing.T) {
	v := sl.V4(-2.5, -0.25, 0, 3.5)
	same(t, v.Round(), sl.V4(-2, 0, 0, 4))
	same(t, v.Floor(), sl.V4(-3, -1, 0, 3))
	same(t, v.Ceil(), sl.V4(-2, 0, 0, 4))
	same(t, v.Trunc().Int(), sl.IV4(-2, 0, 0, 3))
	same(t, v.Fract(), sl.V4(0.5, 0.75, 0, 0.5))
	same(t, v.Sign(), sl.V4(-1, -1, 0, 1))
	same(t, v.Mod(2), sl.V4(1.5, 1.75, 0, 1.5))
	same(t, v.Mod(-2), sl.V4(-0.5, -0.25, 0, -0.5))
	same(t, v.Step(0), sl.V4(0, 0, 1, 1))
	same(t, v.Clamp(-1, 1), sl.V4(-1, -0.25, 0, 1))
	same(t, v.SmoothStep(-0.5, 0.5), sl.V4(0, 0.15625, 0.5, 1))
	same(t, v.Mix(sl.Splat4(1), 0.5), sl.V4(-0.75, 0.375, 0.5, 2.25))
	near(t, sl.V3(sl.Atan2(1, -1), sl.Radians(90), sl.Degrees(sl.Pi)), sl.V3(0.75*sl.Pi, sl.Pi/2, 180))
	near(t, sl.V3(sl.InverseSqrt(4), sl.Pow(9, 1.5), sl.Log2(sl.Exp2(3))), sl.V3(0.5, 27, 3))
}

// A fused multiply-add would keep the 2^-24 that the product loses.
func TestProductsAreNotFused(t *testing.T) {
	a, sum := sl.Splat2(1+0x1p-12), sl.Splat2(-1-0x1p-11)
	same(t, a.Mul(a).Add(sum), sl.Vec2{})
	same(t, a.Scale(a.X).Add(sum), sl.Vec2{})
	same(t, a.Dot(sl.V2(a.X, -a.X)), 0)
}

func TestGeometry(t *testing.T) {
	x, y := sl.V3(1, 0, 0), sl.V3(0, 1, 0)
	same(t, x.Cross(y), sl.V3(0, 0, 1))
	same(t, sl.V3(1, 2, 3).Distance(sl.V3(3, 5, 9)), 7)
	near(t, sl.V2(3, 4).Normalize(), sl.V2(0.6, 0.8))
	same(t, sl.V3(1, -2, 3).Reflect(y), sl.V3(1, 2, 3))
	near(t, sl.V3(0.8, -0.6, 0).Refract(y, 0.75), sl.V3(0.6, -0.8, 0)) // Snell's law
	same(t, sl.V3(0.8, -0.6, 0).Refract(y, 1.5), sl.Vec3{})
	same(t, sl.IV4(1, 2, 3, 4).ZW().YX().IVec3(9).Scale(2).At(1), 6)
}

func TestMatrixIdentities(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() (m sl.Mat4) {
		for i := range m {
			m[i] = sl.V4(r.Float32(), r.Float32(), r.Float32(), r.Float32()).AddScalar(-0.5)
		}
		return m.Add(sl.Identity().Scale(2))
	}
	for range 100 {
		a, b := random(), random()
		small := sl.Mat2{a[0].XY(), a[1].XY()}
		near(t, a.Mul(a.Inverse()), sl.Identity())
		near(t, a.Mat3().Inverse().Mul(a.Mat3()).Mat4(), sl.Identity())
		near(t, small.Inverse().Mul(small), sl.Mat2{{X: 1}, {Y: 1}})
		near(t, a.Mul(b).Transpose(), b.Transpose().Mul(a.Transpose()))
		near(t, a.Mul(b).Determinant(), a.Determinant()*b.Determinant())
		near(t, a.Mat3().Mat4().Determinant(), a.Mat3().Transpose().Determinant())
		near(t, a.Mul(b).MulVec(b[0]), a.MulVec(b.MulVec(b[0])))
	}
}

func TestTransforms(t *testing.T) {
	p := sl.V3(1, 2, 3)
	m := sl.Translation(sl.V3(10, 0, 0)).Mul(sl.Rotation(sl.V3(0, 0, 5), sl.Pi/2)).Mul(sl.Scaling(sl.V3(2, 1, 1)))
	near(t, m.Point(p), sl.V3(8, 2, 3))
	near(t, m.Direction(p), sl.V3(-2, 2, 3))

	view := sl.LookAt(sl.V3(5, 0, 0), sl.Vec3{}, sl.V3(0, 1, 0))
	onScreen := func(lens sl.Mat4, p sl.Vec3) sl.Vec3 {
		clip := lens.Mul(view).Project(p)
		return clip.XYZ().DivScalar(clip.W)
	}
	pyramid, box := sl.Perspective(sl.Pi/2, 2, 1, 9), sl.Orthographic(-1, 3, -2, 4, 1, 9)
	near(t, onScreen(pyramid, sl.V3(4, 1, -2)), sl.V3(1, -1, 0)) // the near top right corner
	near(t, onScreen(pyramid, sl.V3(-4, -9, 18)), sl.V3(-1, 1, 1))
	near(t, onScreen(box, sl.V3(4, 4, -3)), sl.V3(1, -1, 0))
	near(t, onScreen(box, sl.V3(-4, -2, 1)), sl.V3(-1, 1, 1))
}

func TestPacking(t *testing.T) {
	same(t, sl.PackUnorm4x8(sl.V4(-1, 0.2, 1, float32(math.NaN()))), 0x00ff3300)
	same(t, sl.PackSnorm4x8(sl.V4(-2, -1, 0.5, 1)), 0x7f408181)
	same(t, sl.PackUnorm2x16(sl.V2(1, 0.2)), 0x3333ffff)
	same(t, sl.PackSnorm2x16(sl.V2(-1, 1)), 0x7fff8001)
	same(t, sl.UnpackSnorm4x8(0x007f8180), sl.V4(-1, -1, 1, 0))
	same(t, sl.UnpackUnorm4x8(0xff003300), sl.V4(0, 0.2, 0, 1))
	same(t, sl.UnpackUnorm2x16(0x3333ffff), sl.V2(1, 0.2))
	same(t, sl.UnpackSnorm2x16(0x7fff8000), sl.V2(-1, 1))
	same(t, sl.UnpackHalf2x16(0x0001c100), sl.V2(-2.5, 0x1p-24))
	same(t, sl.PackHalf2x16(sl.V2(65519, 65520)), 0x7c007bff)
	same(t, sl.PackHalf2x16(sl.V2(1+0x1p-11, 1+0x3p-11)), 0x3c023c00) // ties go to even
	for half := range uint32(1 << 16) {
		v := sl.UnpackHalf2x16(half)
		if isNaN := half&0x7fff > 0x7c00; isNaN != sl.IsNaN(v.X) || !isNaN && sl.PackHalf2x16(v) != half {
			t.Fatalf("the half %#x becomes %v and then %#x", half, v.X, sl.PackHalf2x16(v))
		}
	}
}

// reds returns texels with the given red channels.
func reds(width, height int, values ...float32) sl.Texels[sl.Vec4] {
	level := sl.Texels[sl.Vec4]{Width: width, Height: height}
	for _, x := range values {
		level.Data = append(level.Data, sl.Vec4{X: x})
	}
	return level
}

func TestTextures(t *testing.T) {
	flat := sl.Texture2D{Levels: []sl.Texels[sl.Vec4]{reds(2, 2, 1, 2, 4, 8), reds(1, 1, 100)}}
	same(t, flat.Sample(sl.V2(0.25, 0.75)).X, 4)
	same(t, flat.Sample(sl.V2(0.5, 0.25)).X, 1.5)
	same(t, flat.Sample(sl.V2(-0.25, 0.25)).X, 2)
	same(t, flat.With(sl.Sampler{Clamp: true}).Sample(sl.V2(-0.25, 0.25)).X, 1)
	same(t, flat.With(sl.Sampler{Nearest: true}).SampleLod(sl.V2(0.51, 0.49), 0.4).X, 2)
	same(t, flat.SampleLod(sl.V2(0.25, 0.75), 0.25).X, 28)
	same(t, flat.SampleGrad(sl.Vec2{}, sl.V2(1, 0), sl.Vec2{}).X, 100)
	same(t, flat.Gather(sl.Splat2(0.5), 0), sl.V4(4, 8, 2, 1))
	same(t, flat.Fetch(sl.IV2(1, 0), 0).X, 2)
	same(t, flat.Fetch(sl.IV2(2, 0), 0).Add(flat.Fetch(sl.IVec2{}, 2)).Add(sl.Texture2D{}.Sample(sl.Vec2{})), sl.Vec4{})

	six := []sl.Texels[sl.Vec4]{reds(1, 1, 0, 1, 2, 3, 4, 5)}
	for face, direction := range []sl.Vec3{{X: 2, Y: 1}, {X: -1}, {Y: 1}, {Y: -3, Z: 1}, {Z: 1}, {Z: -1}} {
		same(t, sl.TextureCube{Levels: six}.Sample(direction).X, float32(face))
	}
	same(t, sl.Texture2DArray{Levels: six}.Sample(sl.V3(0, 0, 2.6)).X, 3)
	same(t, sl.Texture3D{Levels: six}.Sample(sl.V3(0, 0, 0.5)).X, 2.5)
	same(t, sl.Shadow2D{Texels: sl.Texels[float32]{Width: 2, Height: 1, Data: []float32{0.2, 0.5}}}.Compare(sl.V2(0.625, 0), 0.5), 0.75)

	storage := sl.Image2D{Texels: reds(2, 1, 1, 2)}
	storage.Store(sl.IV2(1, 0), sl.Splat4(7))
	storage.Store(sl.IV2(-1, 1), sl.Splat4(9))
	same(t, storage.Load(sl.IV2(0, 0)).X+storage.Load(sl.IV2(1, 0)).W, 8)
}

func TestWhatNeedsManyInvocations(t *testing.T) {
	same(t, sl.V2(1, 2).Fwidth().Add(sl.V2(sl.DFdx(3), sl.DFdy(4))), sl.Vec2{})
	same(t, sl.Discarded(sl.Discard), true)
	same(t, sl.Discarded(sl.Barrier), false)

	var out sl.Stream[int]
	out.Emit(1)
	out.Emit(2)
	out.EndPrimitive()
	out.EndPrimitive()
	out.Emit(3)
	if want := [][]int{{1, 2}, {3}}; !reflect.DeepEqual(out.Strips, want) {
		t.Errorf("the strips are %v, want %v", out.Strips, want)
	}

	defer func() { same(t, recover(), "other") }()
	sl.Discarded(func() { panic("other") })
}

func TestAtomics(t *testing.T) {
	var sum, most, winners, once int32
	var group sync.WaitGroup
	for i := range int32(100) {
		group.Go(func() {
			sl.AtomicAdd(&sum, i)
			sl.AtomicMax(&most, i)
			if sl.AtomicCompareSwap(&once, 0, 1) == 0 {
				sl.AtomicAdd(&winners, 1)
			}
		})
	}
	group.Wait()
	same(t, sl.IV3(sum, most, winners), sl.IV3(4950, 99, 1))
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	generator, err := filepath.Abs("gen.go")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "go", "run", generator)
	command.Dir, command.Stderr = t.TempDir(), t.Output()
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"vector.go", "intvector.go"} {
		want, _ := os.ReadFile(filepath.Join(command.Dir, name))
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date: run go generate (%v)", name, err)
		}
	}
}
