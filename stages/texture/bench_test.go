package texture

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

// BenchmarkSample walks a square of 64x64 tiles, in blocks of four quads, over a turned texture.
// Only the cases with many tiles leave the cache.
func BenchmarkSample(b *testing.B) {
	clamp := [3]Address{ClampToEdge, ClampToEdge}
	bilinear := SamplerInfo{Mag: Linear, Min: Linear, Address: clamp, Compare: irmath.Less}
	trilinear := SamplerInfo{Mag: Linear, Min: Linear, Mip: Linear, MaxLod: 16}
	for _, c := range []struct {
		name   string
		format format.Format
		info   SamplerInfo
		scale  float32 // texels for each pixel
		taps   int     // along each axis
		tiles  int     // likewise
	}{
		{"nearest", format.RGBA8UNorm, SamplerInfo{}, 1, 1, 1},
		{"bilinear", format.RGBA8UNorm, bilinear, 1, 1, 1},
		{"magnified", format.RGBA8UNorm, trilinear, 0.5, 1, 1},
		{"trilinear", format.RGBA8UNorm, trilinear, 1.5, 1, 1},
		{"trilinear_tiled", format.RGBA8UNorm, trilinear, 24, 1, 1},
		{"trilinear_large", format.RGBA8UNorm, trilinear, 1.5, 1, 16},
		{"magnified_srgb", format.RGBA8SRGB, trilinear, 0.5, 1, 1},
		{"trilinear_srgb", format.RGBA8SRGB, trilinear, 1.5, 1, 1},
		{"bilinear_r8", format.R8UNorm, bilinear, 1, 1, 1},
		{"bilinear_half", format.RGBA16SFloat, bilinear, 1, 1, 1},
		{"bilinear_r32", format.R32SFloat, bilinear, 1, 1, 1},
		{"shadow_3x3", format.D32SFloat, bilinear, 0.7, 3, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			side := 128 * c.tiles
			r := &reference{View{Format: c.format, Width: side, Height: side, Depth: 1}, c.info}
			r.fill(b, min(r.FullChain(), 1+int(c.info.MaxLod)), true, noise(rand.New(rand.NewPCG(1, 1)), c.format))
			var in []irtest.Column
			for _, axis := range [][2]float32{{0.96, 0.28}, {-0.28, 0.96}} {
				in = append(in, irtest.Floats(64*64*c.tiles*c.tiles, func(i int) float32 {
					x, y := i&1|i>>1&2|i>>2&60|i>>12%c.tiles<<6, i>>1&1|i>>2&2|i>>6&60|i>>12/c.tiles<<6
					return 0.25 + (float32(x)*axis[0]+float32(y)*axis[1])*c.scale/float32(side)
				}))
			}
			r.kernel(b, in, func(b *ir.Builder, u Unit, in []ir.I32) []ir.I32 {
				sum := b.F(0)
				for tap := range c.taps * c.taps {
					op := Operands{Coord: floats(in)}
					if c.taps > 1 {
						op.Coord[0] = op.Coord[0].Add(b.F(float32(tap%c.taps-1) / float32(side)))
						op.Coord[1] = op.Coord[1].Add(b.F(float32(tap/c.taps-1) / float32(side)))
						op.Dref = in[0].AsF32()
					}
					texel := u.Sample(b, op)
					u.Ahead = false
					for _, v := range texel[:min(c.format.Channels(), 3)] {
						sum = sum.Add(v.AsF32())
					}
				}
				return []ir.I32{sum.Bits()}
			}).Bench(b)
		})
	}
}
