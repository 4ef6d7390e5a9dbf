package raster

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit"
)

// Shaders that may discard are drawn from front to back, and others in order. Ties must fall the same way.
func TestSortedDrawsKeepTheOrderOfTies(t *testing.T) {
	const width, height = 150, 100
	rng := rand.New(rand.NewPCG(10, 1))
	s, r := setting{isa: jit.Best(), threads: 1}, new(Renderer)
	for round := range 32 {
		meshes := make([]mesh, 10)
		for i := range meshes {
			m := &meshes[i]
			m.corners, m.state.Blend = soup(rng, 1+rng.IntN(30), 20000, width, height), replacing
			m.state.Depth = Depth{Test: true, Write: true, Compare: []irmath.Comparison{irmath.Less, irmath.LessOrEqual, irmath.Greater, irmath.GreaterOrEqual}[round%4^i/8]}
			for k := range m.corners { // slopes that are lost in 16 bits, and levels that many share
				p := &m.corners[k].position
				p[0], p[1], p[2], p[3] = p[0]/p[3], p[1]/p[3], 0.25*float32(1+k/3%3)+float32(round/4%2)*1e-6*rng.Float32(), 1
			}
		}
		draw := func(discards func(i int) bool) *picture {
			pass, pic := s.pass(width, height, 1+round/8%2*3, []format.Format{format.D32SFloat, format.D16UNorm}[round/4%2])
			pass.Depth.ClearValue[0] = 0x3f000000 // a half
			for i := range meshes {
				meshes[i].traits.Discards = discards(i)
			}
			if err := r.Run(s.prepare(t, pass, meshes...), 1, new(atomic.Bool)); err != nil {
				t.Fatal(err)
			}
			return pic
		}
		want := draw(func(int) bool { return false })
		if round%3 == 0 {
			r.workers[0].tile.ranking.next = maxRank - maxRecords - 100
		}
		same(t, round, draw(func(i int) bool { return round < 16 || i != 4 }), want)
	}
}
