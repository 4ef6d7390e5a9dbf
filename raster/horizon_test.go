package raster

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit"
)

// A stencil test that always passes turns the horizon off, and changes nothing else.
func TestHorizonHidesNothingThatShows(t *testing.T) {
	const width, height = 150, 100
	always := Stencil{Test: true, Front: StencilFace{Compare: irmath.Always}, Back: StencilFace{Compare: irmath.Always}}
	rng := rand.New(rand.NewPCG(8, 1))
	compares := []irmath.Comparison{irmath.Less, irmath.Less, irmath.LessOrEqual, irmath.LessOrEqual, irmath.Greater, irmath.GreaterOrEqual, irmath.Equal, irmath.Always}
	for round := range 24 {
		var meshes []mesh
		for range 12 {
			m := mesh{corners: soup(rng, 12, 30000, width, height), state: State{Blend: adding}}
			m.state.Depth = Depth{Test: true, Write: rng.IntN(5) > 0, Compare: compares[(round+rng.IntN(12)/10*rng.IntN(8))%len(compares)]}
			for i := range m.corners { // depths that differ by less than a step of 16 bits
				if p := &m.corners[i].position; round%2 == 0 {
					p[2] = (0.5 + float32(i/3%5)*4e-6) * p[3]
				}
			}
			meshes = append(meshes, m)
		}
		draw := func(stencil Stencil) *picture {
			s := setting{isa: jit.Best(), threads: 1}
			pass, pic := s.pass(width, height, 1+round/4%2*3, format.D32SFloat)
			if round%3 == 0 {
				pass, pic = s.pass(width, height, pass.Samples, format.D16UNorm)
			}
			pass.Depth.ClearValue[0] = 0x3f000000 // a half
			marks := pic.attachment(format.R8UInt, make([]float32, len(pic.color)), 0)
			pass.Stencil = &marks
			for i := range meshes {
				meshes[i].state.Stencil = stencil
			}
			if err := new(Renderer).Run(s.prepare(t, pass, meshes...), 1, new(atomic.Bool)); err != nil {
				t.Fatal(err)
			}
			return pic
		}
		same(t, round, draw(Stencil{}), draw(always))
	}
}
