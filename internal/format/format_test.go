package format_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

func TestTable(t *testing.T) {
	for _, c := range []struct {
		name        string
		value       format.Format
		size, depth int
		red, alpha  []uint32
	}{
		{"R5G6B5_UNORM_PACK16", 4, 2, 0, []uint32{0xf800}, []uint32{0}},
		{"A1R5G5B5_UNORM_PACK16", 8, 2, 0, []uint32{0x7c00}, []uint32{0x8000}},
		{"B8G8R8_SRGB", 36, 3, 0, []uint32{0xff0000}, []uint32{0}},
		{"R8G8B8A8_UNORM", format.RGBA8UNorm, 4, 0, []uint32{0xff}, []uint32{0xff000000}},
		{"B8G8R8A8_SRGB", format.BGRA8SRGB, 4, 0, []uint32{0xff0000}, []uint32{0xff000000}},
		{"A2B10G10R10_UNORM_PACK32", 64, 4, 0, []uint32{0x3ff}, []uint32{0xc0000000}},
		{"R16G16B16A16_SFLOAT", format.RGBA16SFloat, 8, 0, []uint32{0xffff, 0}, []uint32{0, 0xffff0000}},
		{"R32G32B32_SFLOAT", format.RGB32SFloat, 12, 0, []uint32{0xffffffff, 0, 0}, []uint32{0, 0, 0}},
		{"B10G11R11_UFLOAT_PACK32", 122, 4, 0, []uint32{0x7ff}, []uint32{0}},
		{"E5B9G9R9_UFLOAT_PACK32", 123, 4, 0, []uint32{0xffffffff}, []uint32{0}},
		{"X8_D24_UNORM_PACK32", 125, 4, 24, []uint32{0xffffff}, []uint32{0}},
		{"D24_UNORM_S8_UINT", format.D24UNormS8, 4, 24, []uint32{0xffffff}, []uint32{0}},
		{"D32_SFLOAT_S8_UINT", format.D32SFloatS8, 4, 32, []uint32{0xffffffff}, []uint32{0}},
	} {
		f, ok := format.Parse(c.name)
		if !ok || f != c.value || f.String() != c.name || f.Size() != c.size || f.DepthBits() != c.depth ||
			!slices.Equal(f.ChannelMask(1), c.red) || !slices.Equal(f.ChannelMask(8), c.alpha) {
			t.Errorf("%s: value %d, %d bytes, depth %d, red %x, alpha %x", c.name, f, f.Size(), f.DepthBits(), f.ChannelMask(1), f.ChannelMask(8))
		}
	}
	if _, ok := format.Parse("BC1_RGB_UNORM_BLOCK"); ok || format.Format(200).Valid() {
		t.Error("an unknown format was accepted")
	}
}

func bytesOf(columns []irtest.Column, i int) (texel []byte) {
	for _, c := range columns {
		texel = binary.LittleEndian.AppendUint32(texel, c[i])
	}
	return texel
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

// Unpack follows the specification, and packing what it gave changes no value.
func TestUnpack(t *testing.T) {
	const n = 1024
	rng := rand.New(rand.NewPCG(1, 1))
	for _, f := range format.All() {
		var in []irtest.Column
		for range f.Words() {
			in = append(in, irtest.Words(n, func(i int) uint32 {
				if i < 256 {
					return uint32(i) * 0x01010101
				}
				return rng.Uint32()
			}))
		}
		out := irtest.Kernel{In: in, Emit: func(b *ir.Builder, _ ir.Ptr, words []ir.I32) []ir.I32 {
			texel := f.Unpack(b, words)
			packed := f.Pack(b, texel)
			for c := range texel {
				if f.Class() == format.Float {
					texel[c] = texel[c].AsF32().Canon().Bits()
				}
			}
			return append(texel[:], packed...)
		}}.Run(t)
		for i := range n {
			again := irtest.Decode(f, bytesOf(out[4:], i))
			for c, want := range irtest.Decode(f, bytesOf(in, i)) {
				got := irtest.Channel(f, out[c][i])
				near := math.Abs(got-want) <= 2e-7*math.Abs(want)
				if f.Numeric() == format.SRGB {
					near = math.Abs(irtest.SRGBOf(got)-irtest.SRGBOf(want)) < 0.1/255
				}
				if exact := want == 0 || math.Abs(want) == 1; !same(got, want) && (exact || !near) || !same(again[c], want) {
					t.Fatalf("%v: channel %d of %x is %v, and %v when packed again; want %v", f, c, bytesOf(in, i), got, again[c], want)
				}
			}
		}
	}
}

// nearest returns what a channel should hold for x, and how far from that rounding may take it.
func nearest(f format.Format, c int, texel [4]float64) (want, slack float64) {
	x, top := texel[c], math.Ldexp(1, f.ChannelBits(c))
	clamp := func(x, low, high float64) float64 {
		if math.IsNaN(x) {
			return 0
		}
		return min(max(x, low), high)
	}
	switch f.Numeric() {
	case format.UNorm, format.SRGB:
		return clamp(x, 0, 1), 0.5/(top-1) + 6e-8
	case format.SNorm:
		return clamp(x, -1, 1), 0.5/(top/2-1) + 6e-8
	case format.UInt, format.UScaled:
		return clamp(x, 0, top-1), 0.5
	case format.SInt, format.SScaled:
		return clamp(x, -top/2, top/2-1), 0.5
	case format.UFloat:
		if f.SharedExponent() {
			brightest := max(clamp(texel[0], 0, 65408), clamp(texel[1], 0, 65408), clamp(texel[2], 0, 65408))
			return clamp(x, 0, 65408), brightest/511 + 0x1p-25
		}
		if x <= math.MaxFloat32 {
			x = clamp(x, 0, 65536-32768/(top/32))
		}
		return x, max(x, 0x1p-14) / (top / 16)
	}
	if f.ChannelBits(c) == 32 {
		return x, 0
	}
	if math.Abs(x) >= 65520 {
		return x * math.Inf(1), 0
	}
	return x, max(math.Abs(x), 0x1p-14) * 0x1p-11
}

// Pack clamps and rounds to nearest, sets no stray bit, and agrees with Encode.
func TestPack(t *testing.T) {
	const n = 512
	rng := rand.New(rand.NewPCG(2, 2))
	var in []irtest.Column
	for range 4 {
		in = append(in, irtest.Floats(n, func(int) float32 {
			odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1, -1, 1e-44}
			return float32([]float64{rng.Float64(), rng.NormFloat64(), math.Ldexp(rng.NormFloat64(), rng.IntN(50)-30), odd[rng.IntN(len(odd))]}[rng.IntN(4)])
		}))
	}
	for _, f := range format.All() {
		out := irtest.Kernel{In: in, Emit: func(b *ir.Builder, _ ir.Ptr, texel []ir.I32) []ir.I32 {
			return f.Pack(b, [4]ir.I32(texel))
		}}.Run(t)
		for i := range n {
			bits := [4]uint32{in[0][i], in[1][i], in[2][i], in[3][i]}
			var texel [4]float64
			for c := range texel {
				texel[c] = irtest.Channel(f, bits[c])
			}
			for w, mask := range f.ChannelMask(15) {
				if out[w][i]&^mask != 0 || i < 32 && f.Encode(bits)[w] != out[w][i] {
					t.Fatalf("%v: word %d of %v is %#x; Encode gives %#x", f, w, texel, out[w][i], f.Encode(bits)[w])
				}
			}
			stored := irtest.Decode(f, bytesOf(out, i))
			for c, got := range stored[:f.Channels()] {
				want, slack := nearest(f, c, texel)
				if f.Numeric() == format.SRGB && c < 3 {
					got, want, slack = irtest.SRGBOf(got), irtest.SRGBOf(want), 0.6/255
				}
				if !same(got, want) && (math.IsInf(want, 0) || !(math.Abs(got-want) <= slack)) {
					t.Fatalf("%v: channel %d of %v is stored as %v, want %v", f, c, texel, got, want)
				}
			}
		}
	}
}

// Loads and stores of every size move the right bytes, and touch none beyond the texels.
func TestMemory(t *testing.T) {
	const n = 32
	seen := map[int]bool{}
	for _, f := range format.All() {
		size := f.Size()
		if seen[size] {
			continue
		}
		seen[size] = true
		from, to := irtest.Guarded(t, (n+1)*size, true), irtest.Guarded(t, 3*n*size, true)
		for i := range from {
			from[i] = byte(i*7 + 1)
		}
		pointers := [2]ir.Addr{ir.SliceAddr(from), ir.SliceAddr(to)}
		irtest.Kernel{
			In:   []irtest.Column{irtest.Words(n, func(i int) uint32 { return uint32(i * 13 % n * size) })},
			Data: unsafe.Pointer(&pointers),
			Emit: func(b *ir.Builder, data ir.Ptr, in []ir.I32) []ir.I32 {
				first, second := f.LoadPair(b, data.LoadPtr(0), in[0])
				for i, words := range [][]ir.I32{first, second, f.Load(b, data.LoadPtr(0).At(size), in[0])} {
					f.Store(b, data.LoadPtr(8).At(i*n*size), in[0], words)
				}
				return nil
			},
		}.Run(t)
		if want := slices.Concat(from[:n*size], from[size:], from[size:]); !bytes.Equal(to, want) {
			t.Errorf("%v: got %x, want %x", f, to, want)
		}
	}
}

func BenchmarkUnpackAndPack(b *testing.B) {
	for _, f := range []format.Format{format.RGBA8UNorm, format.RGBA8SRGB, format.RGBA16SFloat} {
		words := irtest.Words(1024, func(i int) uint32 { return uint32(i) * 0x9e3779b9 & 0x3fff3fff })
		b.Run(f.String(), irtest.Kernel{In: []irtest.Column{words, words}, Emit: func(b *ir.Builder, _ ir.Ptr, in []ir.I32) []ir.I32 {
			return f.Pack(b, f.Unpack(b, in))
		}}.Bench)
	}
}
