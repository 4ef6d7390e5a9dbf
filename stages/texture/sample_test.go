package texture

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

// kernel binds the reference's image and sampler, and returns a kernel that uses them.
func (r *reference) kernel(t testing.TB, in []irtest.Column, emit func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32) irtest.Kernel {
	t.Helper()
	d := &struct {
		image   Image
		sampler Sampler
	}{}
	image, err := r.View.Describe(&d.image)
	if err != nil {
		t.Fatal(err)
	}
	if _, isTest := t.(*testing.T); isTest {
		image.Large = r.Width%2 == 0 // so that some small images prefetch too
	}
	sampler, err := r.SamplerInfo.Describe(&d.sampler)
	if err != nil {
		t.Fatal(err)
	}
	return irtest.Kernel{In: in, Data: unsafe.Pointer(d), Emit: func(b *ir.Builder, data ir.Ptr, in []ir.I32) []ir.I32 {
		return emit(b, Unit{Image: data, Sampler: data.At(int(unsafe.Offsetof(d.sampler))), ImageState: image, SamplerState: sampler, Ahead: true}, in)
	}}
}

func (r *reference) String() string {
	return fmt.Sprintf("%v %v %dx%dx%d, %d levels, %+v", r.Kind, r.Format, r.Width, r.Height, r.Depth, len(r.Levels), r.SamplerInfo)
}

// fill lays the image out beside a guard page and sets every texel.
func (r *reference) fill(t testing.TB, levels int, atEnd bool, value func(l int, at [3]int) [4]uint32) {
	t.Helper()
	size, err := r.Pack(levels)
	if err != nil {
		t.Fatal(err)
	}
	r.Pix = irtest.Guarded(t, size, atEnd)
	for l := range levels {
		e := r.extent(l)
		for i := range e[0] * e[1] * e[2] {
			at := [3]int{i % e[0], i / e[0] % e[1], i / e[0] / e[1]}
			var texel [16]byte
			for w, word := range value(l, at) {
				binary.LittleEndian.PutUint32(texel[4*w:], word)
			}
			copy(r.texelBytes(l, at), texel[:])
		}
	}
}

// noise returns random texels, whose floats lie between -2 and 2.
func noise(rng *rand.Rand, f format.Format) func(int, [3]int) [4]uint32 {
	keep, set := ^uint32(0), uint32(0)
	switch {
	case f.SharedExponent():
		keep = 0x7fffffff
	case f.Numeric() == format.UFloat:
		keep = ^uint32(1<<10 | 1<<21 | 1<<31)
	case f.Numeric() == format.SFloat && f.ChannelBits(0) == 16:
		keep = 0xbfffbfff
	case f.Numeric() == format.SFloat:
		keep, set = 0x80ffffff, 0x3f000000
	}
	return func(int, [3]int) (words [4]uint32) {
		for i := range words {
			words[i] = rng.Uint32()&keep | set
		}
		return words
	}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomReference returns any image with any sampler. Half of them have the formats that most are used.
func randomReference(t *testing.T, rng *rand.Rand, kinds ...Kind) *reference {
	r := &reference{}
	r.Kind = pick(rng, kinds...)
	r.Format = pick(rng, pick(rng, format.All()...), pick(rng, format.RGBA8UNorm, format.BGRA8UNorm, format.R8UNorm, format.D32SFloat, format.D16UNorm))
	extent := [3]int{1, 1, 1}
	for a := range r.Kind.axes() {
		extent[a] = pick(rng, 1, 2, 3, 8, 13, 16)
	}
	if r.Kind.Arrayed() {
		extent[2] = 1 + rng.IntN(3)
	}
	if r.Kind.Cube() {
		extent[1], extent[2] = extent[0], 6*extent[2]
	}
	r.Width, r.Height, r.Depth = extent[0], extent[1], extent[2]
	r.fill(t, pick(rng, 1, r.FullChain(), 1+rng.IntN(r.FullChain())), rng.IntN(2) == 0, noise(rng, r.Format))

	if r.Format.Class() == format.Float {
		r.Mag, r.Mip = pick(rng, Nearest, Linear, Linear), pick(rng, Nearest, Linear)
		r.Min = pick(rng, r.Mag, r.Mag, Nearest, Linear)
	}
	for a := range r.Address {
		r.Address[a] = Address(rng.IntN(5))
	}
	r.Border, r.Compare = Border(rng.IntN(6)), irmath.Comparison(rng.IntN(8))
	r.LodBias, r.MinLod, r.MaxLod = pick[float32](rng, 0, 0, -0.75), pick[float32](rng, 0, 0, 0.25), pick[float32](rng, 0.25, 2.25, 1000, 1000)
	return r
}

// randomProbes keeps clear of the places where rounding picks another texel. Some runs of lanes stay
// inside the image, so that both the paired and the single loads are taken.
func (r *reference) randomProbes(rng *rand.Rand, offsets bool) []probe {
	probes := make([]probe, 0, 128)
	for len(probes) < cap(probes) {
		p := probe{lod: float64(rng.IntN(24)-6)/4 + 0.125, dref: float64(float32(rng.Float64()*1.4 - 0.2)), compare: r.Format.DepthBits() > 0}
		for a := range p.coord {
			p.coord[a] = 6*rng.Float64() - 3
			if len(probes) < 48 {
				p.coord[a], p.lod = 0.3+0.4*rng.Float64(), -1
				if r.Kind.Cube() && a == 0 {
					p.coord[a] *= 4
				}
			}
			p.coord[a] = float64(float32(p.coord[a]))
			if offsets && a < 3 && len(probes) >= 32 {
				p.offset[a] = rng.IntN(16) - 8
			}
		}
		safe := true
		for l := range r.Levels {
			_, x := r.position(p, l)
			for _, x := range x[:r.Kind.axes()] {
				safe = safe && math.Abs(2*x-math.Round(2*x)) > 0.01
			}
		}
		if safe {
			probes = append(probes, p)
		}
	}
	return probes
}

// columns and operands carry probes into a routine.
func columns(probes []probe) (in []irtest.Column) {
	for j := range 6 {
		in = append(in, irtest.Floats(len(probes), func(i int) float32 {
			p := probes[i]
			return float32([]float64{p.coord[0], p.coord[1], p.coord[2], p.coord[3], p.lod, p.dref}[j])
		}))
	}
	for a := range 3 {
		in = append(in, irtest.Words(len(probes), func(i int) uint32 { return uint32(probes[i].offset[a]) }))
	}
	return in
}

func floats(in []ir.I32) (out []ir.F32) {
	for _, x := range in {
		out = append(out, x.AsF32())
	}
	return out
}

func operands(u Unit, in []ir.I32, offsets bool) Operands {
	op := Operands{Coord: floats(in[:4]), Lod: in[4].AsF32()}
	if u.ImageState.Format.DepthBits() > 0 {
		op.Dref = in[5].AsF32()
	}
	if offsets {
		op.Offset = in[6:9]
	}
	return op
}

// tolerance is half a step of an 8-bit weight on each axis and between levels, or nearly nothing for floats.
func (r *reference) tolerance() float64 {
	switch f := r.Format; {
	case filtersAsIntegers(f):
		return 2.5 / 256
	case f.Numeric() == format.SRGB:
		return 1e-3
	case f.Numeric() == format.UScaled || f.Numeric() == format.SScaled:
		return math.Ldexp(2e-5, f.ChannelBits(0))
	}
	return 5e-5
}

func (r *reference) check(t *testing.T, out []irtest.Column, i int, want [4]float64, what any) {
	t.Helper()
	for c := range want {
		if got := irtest.Channel(r.Format, out[c][i]); !(math.Abs(got-want[c]) <= r.tolerance()) {
			t.Fatalf("%v: result %d at %+v is %v, want %v", r, c, what, got, want[c])
		}
	}
}

var sampledKinds = []Kind{Kind2D, Kind2D, Kind2DArray, Kind1D, Kind1DArray, Kind3D, KindCube, KindCubeArray}

func TestSample(t *testing.T) {
	for seed := range uint64(600) {
		rng := rand.New(rand.NewPCG(seed, 1))
		r, offsets := randomReference(t, rng, sampledKinds...), rng.IntN(3) == 0
		probes := r.randomProbes(rng, offsets)
		out := r.kernel(t, columns(probes), func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			texel := u.Sample(b, operands(u, in, offsets))
			return texel[:]
		}).Run(t)
		for i, p := range probes {
			r.check(t, out, i, r.sample(p), p)
		}
	}
}

// The taps of a kernel, which share their loads, are what they would be alone, at the image's edges too.
func TestKernels(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 5))
		side, byOffset := pick(rng, 1, 2, 3, 13, 16), rng.IntN(2) == 0
		r := &reference{
			View{Kind: Kind2DArray, Format: pick(rng, format.D32SFloat, format.D16UNorm), Width: side, Height: side, Depth: 2},
			SamplerInfo{Mag: Linear, Min: Linear, Compare: irmath.Less, Border: FloatOpaqueWhite},
		}
		r.Address = [3]Address{pick(rng, ClampToEdge, ClampToBorder), Address(rng.IntN(5))}
		r.fill(t, 1, rng.IntN(2) == 0, noise(rng, r.Format))
		taps := [][2]int{{-2, 1}, {-1, -1}, {0, 0}, {0, 1}, {1, 0}, {3, -2}}
		probes := r.randomProbes(rng, false)
		out := r.kernel(t, columns(probes), func(b *ir.Builder, u Unit, in []ir.I32) (results []ir.I32) {
			for _, tap := range taps {
				op := operands(u, in, false)
				for a, texels := range tap {
					if byOffset {
						op.Offset = append(op.Offset, b.I(int32(texels)))
					} else {
						op.Coord[a] = op.Coord[a].Sub(b.F(float32(-texels)).Div(u.Size(b, b.I(0))[a].Float()))
					}
				}
				texel := u.Sample(b, op)
				results = append(results, texel[:]...)
			}
			return results
		}).Run(t)
		for i, p := range probes {
			for j, tap := range taps {
				p.offset = [3]int{tap[0], tap[1]}
				r.check(t, out[4*j:], i, r.sample(p), p)
			}
		}
	}
}

func TestGather(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 2))
		r, channel := randomReference(t, rng, Kind2D, Kind2DArray, KindCube, KindCubeArray), rng.IntN(4)
		probes, four := r.randomProbes(rng, true), !r.Kind.Cube() && rng.IntN(3) == 0
		out := r.kernel(t, columns(probes), func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			var offsets [][]ir.I32
			if x, y := in[6], in[7]; four {
				offsets = [][]ir.I32{{x, y.AddN(1)}, {x.AddN(1), y.AddN(1)}, {x.AddN(1), y}, {x, y}}
			}
			texels := u.Gather(b, operands(u, in, true), channel, offsets)
			return texels[:]
		}).Run(t)
		if probes[0].compare {
			channel = 0
		}
		for i, p := range probes {
			r.check(t, out, i, r.gather(p, channel), p)
		}
	}
}

// Whatever the operands, no access leaves the image, and the back ends agree.
func TestWildOperands(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 3))
		r, offsets, how := randomReference(t, rng, sampledKinds...), rng.IntN(2) == 0, rng.IntN(3)
		r.Anisotropy = pick[float32](rng, 1, 1, 16)
		var in []irtest.Column
		for range 9 {
			in = append(in, irtest.Words(128, func(int) uint32 {
				return pick(rng, rng.Uint32(), rng.Uint32N(4), 0x7fc00000, 0xffc00001, 0x7f800000, 0xff800000, 0x7fffffff, 0x80000000, 0x3f800000, 0xb0000000, 0xffffffff)
			}))
		}
		r.kernel(t, in, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			op := operands(u, in, offsets)
			if how > 0 {
				op.Lod, op.Bias, op.MinLod, op.Proj = ir.F32{}, op.Lod, in[5].AsF32(), in[6].AsF32()
			}
			if how == 2 {
				op.DX, op.DY = floats(in[3:6]), floats(in[6:9])
			}
			// Inactive lanes load too.
			result := b.Vars(12)
			b.If(in[8].Ne(b.I(0)), func() {
				sampled, gathered, fetched := u.Sample(b, op), u.Gather(b, op, 0, nil), u.Fetch(b, in[:3], in[3], in[4])
				result.Set(append(append(sampled[:], gathered[:]...), fetched[:]...))
			})
			out := result.Get()
			for i := range out {
				out[i] = out[i].AsF32().Canon().Bits()
			}
			return out
		}).Run(t)
	}
}

// An opaque texture stays opaque, and a texel's centre gives that texel, to the last bit.
func TestBytesAreExact(t *testing.T) {
	t.Run("trilinear", func(t *testing.T) { testExactBytes(t, SamplerInfo{Mag: Linear, Min: Linear, Mip: Linear, MaxLod: 9}) })
	t.Run("clamped", func(t *testing.T) {
		testExactBytes(t, SamplerInfo{Mag: Linear, Min: Linear, Address: [3]Address{ClampToEdge, ClampToEdge}})
	})
}

func testExactBytes(t *testing.T, sampler SamplerInfo) {
	rng := rand.New(rand.NewPCG(4, 4))
	r := &reference{View{Format: format.RGBA8UNorm, Width: 300, Height: 700, Depth: 1}, sampler}
	r.fill(t, 4, true, func(int, [3]int) [4]uint32 { return [4]uint32{rng.Uint32() | 0xff000000} })
	within := func(n uint32) irtest.Column {
		return irtest.Words(256, func(int) uint32 { return pick(rng, 0, n-1, rng.Uint32N(n), rng.Uint32N(n)) })
	}
	x, y := within(300), within(700)
	out := r.kernel(t, []irtest.Column{x, y}, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
		centre := []ir.F32{in[0].Float().Add(b.F(0.5)).Div(b.F(300)), in[1].Float().Add(b.F(0.5)).Div(b.F(700))}
		return []ir.I32{
			u.Sample(b, Operands{Coord: centre, Lod: b.F(0)})[1], u.Fetch(b, in, b.I(0), ir.I32{})[1],
			u.Sample(b, Operands{Coord: centre, Lod: centre[0].Mul(b.F(3))})[3],
		}
	}).Run(t)
	for i := range x {
		if out[0][i] != out[1][i] || out[2].Float(i) != 1 {
			t.Fatalf("at %d, %d: filtered %v, fetched %v, alpha %v", x[i], y[i], out[0].Float(i), out[1].Float(i), out[2].Float(i))
		}
	}
}

// Each level holds its own number, so a sample shows the level of detail.
func TestLevelOfDetail(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		depth      int
		anisotropy float32
		dx, dy     [3]float32 // in texels
		want       float64
	}{
		{Kind2D, 1, 1, [3]float32{0.5}, [3]float32{0, 0.5}, 0},
		{Kind2D, 1, 1, [3]float32{3, 4}, [3]float32{1, 1}, math.Log2(5)},
		{Kind2D, 1, 1, [3]float32{2}, [3]float32{0, -16}, 4},
		{Kind2D, 1, 4, [3]float32{2}, [3]float32{0, -16}, 2},
		{Kind2D, 1, 16, [3]float32{16}, [3]float32{0, 2}, 1},
		{Kind3D, 32, 1, [3]float32{1}, [3]float32{0, 0, 6}, math.Log2(6)},
		{KindCube, 6, 1, [3]float32{0, 1}, [3]float32{1}, math.Log2(1 / 2.0 / 0.125)},
	} {
		r := &reference{
			View{Kind: c.kind, Format: format.R32SFloat, Width: 32, Height: 32, Depth: c.depth},
			SamplerInfo{Mag: Linear, Min: Linear, Mip: Linear, MaxLod: 9, Anisotropy: c.anisotropy},
		}
		r.fill(t, 6, true, func(l int, _ [3]int) [4]uint32 { return [4]uint32{math.Float32bits(float32(l))} })
		var in []irtest.Column
		for a, origin := range []float32{0, 0, 0.125} {
			in = append(in, irtest.Floats(16, func(i int) float32 { return origin + (float32(i&1)*c.dx[a]+float32(i>>1&1)*c.dy[a])/32 }))
		}
		out := r.kernel(t, in, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
			explicit := Operands{Coord: floats(in)}
			for a := range 3 {
				explicit.DX, explicit.DY = append(explicit.DX, b.F(c.dx[a]/32)), append(explicit.DY, b.F(c.dy[a]/32))
			}
			return []ir.I32{u.Sample(b, Operands{Coord: floats(in)})[0], u.Sample(b, explicit)[0], u.QueryLod(b, floats(in))[0].Bits()}
		}).Run(t)
		for how, levels := range out {
			for i := range levels {
				if got := levels.Float(i); !(math.Abs(got-c.want) < 0.05) {
					t.Fatalf("%+v: way %d gives level %v in lane %d", c, how, got, i)
				}
			}
		}
	}
}

// Anisotropic filtering averages along the long gradient, and keeps the detail across it.
func TestAnisotropy(t *testing.T) {
	r := &reference{View{Format: format.RGBA8UNorm, Width: 64, Height: 64, Depth: 1}, SamplerInfo{Mag: Linear, Min: Linear, Anisotropy: 8}}
	r.fill(t, 1, true, func(_ int, at [3]int) [4]uint32 { return [4]uint32{uint32(at[0]&1*0xff | at[1]&1*0xff00)} })
	u := irtest.Floats(16, func(i int) float32 { return (float32(i&1*8+i>>2) + 0.5) / 64 })
	v := irtest.Floats(16, func(i int) float32 { return (float32(i>>1&1) + 0.5) / 64 })
	out := r.kernel(t, []irtest.Column{u, v}, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
		texel := u.Sample(b, Operands{Coord: floats(in)})
		return texel[:]
	}).Run(t)
	for i := range u {
		r.check(t, out, i, [4]float64{0.5, float64(i >> 1 & 1)}, i)
	}
}

func TestNeedsDerivatives(t *testing.T) {
	for _, c := range []struct {
		info         SamplerInfo
		mipped, want bool
	}{
		{SamplerInfo{Mag: Linear, Min: Linear, Mip: Linear, MaxLod: 9}, true, true},
		{SamplerInfo{Mag: Linear, Min: Linear, Mip: Linear, MaxLod: 9}, false, false},
		{SamplerInfo{Mag: Linear, MaxLod: 9}, false, true},
		{SamplerInfo{Mag: Linear, Mip: Linear}, true, false},
		{SamplerInfo{MaxLod: 0.25}, true, false},
	} {
		state, err := c.info.Describe(new(Sampler))
		if got := NeedsDerivatives(ImageState{Format: format.RGBA8UNorm, Mipped: c.mipped}, state); err != nil || got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
