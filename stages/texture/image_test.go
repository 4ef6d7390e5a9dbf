package texture

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

func TestBadViews(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(v *View)
		want  error
	}{
		"nothing":         {func(*View) {}, nil},
		"short":           {func(v *View) { v.Pix = v.Pix[1:] }, kilnerr.ErrInvalid},
		"wide stride":     {func(v *View) { v.Levels[1].RowStride++ }, kilnerr.ErrInvalid},
		"negative offset": {func(v *View) { v.Levels[0].Offset = -4 }, kilnerr.ErrInvalid},
		"more samples":    {func(v *View) { v.Samples = 4 }, kilnerr.ErrInvalid},
		"no levels":       {func(v *View) { v.Levels = nil }, kilnerr.ErrInvalid},
		"too many levels": {func(v *View) { v.Levels = make([]Level, 5) }, kilnerr.ErrInvalid},
		"empty":           {func(v *View) { v.Height = 0 }, kilnerr.ErrInvalid},
		"one face":        {func(v *View) { v.Kind = KindCube }, kilnerr.ErrInvalid},
		"no format":       {func(v *View) { v.Format = format.Undefined }, kilnerr.ErrInvalid},
		"huge":            {func(v *View) { v.Width = MaxExtent + 1 }, kilnerr.ErrUnsupported},
	} {
		v := View{Format: format.RGBA8UNorm, Width: 8, Height: 8, Depth: 1}
		size, err := v.Pack(2)
		if err != nil || size != 4*(64+16) {
			t.Fatal(size, err)
		}
		v.Pix = make([]byte, size)
		c.spoil(&v)
		if _, err := v.Describe(new(Image)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	huge := View{Kind: Kind3D, Format: format.RGBA32SFloat, Width: MaxExtent, Height: MaxExtent, Depth: MaxExtent}
	if _, err := huge.Pack(1); !errors.Is(err, kilnerr.ErrUnsupported) {
		t.Errorf("a huge image gave %v", err)
	}
}

// texelCoords returns positions, some of them outside the image, then a level.
func (r *reference) texelCoords(rng *rand.Rand) (in []irtest.Column, at func(i int) [3]int) {
	axes := []int{0, 1, 2}[:r.Kind.axes()]
	if r.Kind.layered() {
		axes = append(axes, 2)
	}
	for _, a := range axes {
		in = append(in, irtest.Words(64, func(int) uint32 { return uint32(rng.IntN(r.extent(0)[a]+2) - 1) }))
	}
	in = append(in, irtest.Words(64, func(int) uint32 { return uint32(pick(rng, 0, rng.IntN(len(r.Levels)+2)-1)) }))
	return in, func(i int) (at [3]int) {
		for j, a := range axes {
			at[a] = int(int32(in[j][i]))
		}
		return at
	}
}

func (r *reference) holds(l int, at [3]int) bool {
	if l < 0 || l >= len(r.Levels) {
		return false
	}
	e := r.extent(l)
	return min(at[0], at[1], at[2]) >= 0 && at[0] < e[0] && at[1] < e[1] && at[2] < e[2]
}

func TestFetchAndSize(t *testing.T) {
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 5))
		r := randomReference(t, rng, sampledKinds...)
		in, at := r.texelCoords(rng)
		n := len(in) - 1
		out := r.kernel(t, in, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			texel := u.Fetch(b, in[:n], in[n], ir.I32{})
			return slices.Concat(texel[:], []ir.I32{u.Levels(b)}, u.Size(b, in[n]))
		}).Run(t)
		for i, level := range in[n] {
			texel := make([]byte, 16)
			if r.holds(int(int32(level)), at(i)) {
				texel = r.texelBytes(int(level), at(i))
			}
			r.check(t, out, i, irtest.Decode(r.Format, texel), at(i))

			e := r.extent(int(min(level, uint32(len(r.Levels)-1))))
			want := append([]int{len(r.Levels)}, e[:r.Kind.axes()]...)
			if r.Kind == KindCubeArray {
				want = append(want, r.Depth/6)
			} else if r.Kind.Arrayed() {
				want = append(want, r.Depth)
			}
			if !slices.EqualFunc(out[4:], want, func(c irtest.Column, n int) bool { return int(c[i]) == n }) {
				t.Fatalf("%v: the levels and the size of level %d are not %v", r, level, want)
			}
		}
	}
}

// A store changes the texels inside the image, and no other byte.
func TestStore(t *testing.T) {
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 6))
		r := randomReference(t, rng, sampledKinds...)
		in, at := r.texelCoords(rng)
		color := [4]uint32{0x3f000000, 0x3e000000, 7, 0x3f800000}
		want, one := *r, reference{View: View{Format: r.Format, Width: 1, Height: 1, Depth: 1}}
		want.Pix = bytes.Clone(r.Pix)
		one.fill(t, 1, true, func(int, [3]int) [4]uint32 { return r.Format.Encode(color) })
		for i := range in[0] {
			if r.holds(0, at(i)) {
				copy(want.texelBytes(0, at(i)), one.Pix)
			}
		}
		r.kernel(t, in, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			u.Store(b, in[:len(in)-1], ir.I32{}, [4]ir.I32{b.U(color[0]), b.U(color[1]), b.U(color[2]), b.U(color[3])})
			return nil
		}).Run(t)
		if !bytes.Equal(r.Pix, want.Pix) {
			t.Fatalf("%v: got %x, want %x", r, r.Pix, want.Pix)
		}
	}
}

func TestSamplePlanes(t *testing.T) {
	r := &reference{View: View{
		Format: format.R8UInt, Width: 2, Height: 1, Depth: 1, Samples: 4, SampleStride: 3,
		Levels: []Level{{}}, Pix: []byte{1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8},
	}}
	out := r.kernel(t, []irtest.Column{irtest.Words(16, func(i int) uint32 { return uint32(i) })}, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
		return []ir.I32{u.Load(b, []ir.I32{in[0].AndN(1), b.I(0)}, in[0].ShrN(1))[0], u.Samples(b)}
	}).Run(t)
	if want := (irtest.Column{1, 2, 3, 4, 5, 6, 7, 8, 15: 0}); !slices.Equal(out[0], want) || out[1][0] != 4 {
		t.Errorf("got %v", out)
	}
}

// areaMean returns the mean of the level above under a texel.
func (r *reference) areaMean(l int, at [3]int) (mean [4]float64) {
	above, here := r.extent(l-1), r.extent(l)
	for i := range above[0] * above[1] * above[2] {
		from, weight := [3]int{i % above[0], i / above[0] % above[1], i / above[0] / above[1]}, 1.0
		for a := range from {
			ratio := float64(above[a]) / float64(here[a])
			weight *= max(min(float64(from[a]+1), float64(at[a]+1)*ratio)-max(float64(from[a]), float64(at[a])*ratio), 0) / ratio
		}
		if weight > 0 {
			for c, v := range irtest.Decode(r.Format, r.texelBytes(l-1, from)) {
				mean[c] += weight * v
			}
		}
	}
	return mean
}

func TestMips(t *testing.T) {
	for _, c := range []struct {
		View
		tolerance float64
	}{
		{View{Format: format.RGBA8UNorm, Width: 38, Height: 16, Depth: 1}, 0.501 / 255},
		{View{Format: format.RGBA8SRGB, Width: 21, Height: 3, Depth: 1}, 1.5 / 255},
		{View{Kind: KindCube, Format: format.RGBA16SFloat, Width: 6, Height: 6, Depth: 6}, 1e-3},
		{View{Kind: Kind3D, Format: format.R32SFloat, Width: 4, Height: 5, Depth: 11}, 1e-5},
	} {
		for _, isa := range jit.Available() {
			r := &reference{View: c.View}
			r.fill(t, r.FullChain(), true, noise(rand.New(rand.NewPCG(7, 7)), r.Format))
			routine, err := jit.Compile(isa, BuildMip(isa.Lanes(), r.Kind, r.Format))
			if err != nil {
				t.Fatal(err)
			}
			for l := 1; l < len(r.Levels); l++ {
				job, err := r.MipJob(l)
				if err != nil {
					t.Fatal(err)
				}
				e := r.extent(l)
				for job.Slice = range int32(e[2]) {
					routine.Run(new(jit.Frame), unsafe.Pointer(&job), new(atomic.Bool))
				}
				for i := range e[0] * e[1] * e[2] {
					at := [3]int{i % e[0], i / e[0] % e[1], i / e[0] / e[1]}
					got, want := irtest.Decode(r.Format, r.texelBytes(l, at)), r.areaMean(l, at)
					if !slices.EqualFunc(got[:], want[:], func(x, y float64) bool { return math.Abs(x-y) <= c.tolerance }) {
						t.Fatalf("%v on %v: texel %v of level %d is %v, want %v", r, isa, at, l, got, want)
					}
				}
			}
		}
	}
}
