package raster

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit"
)

// soup returns n triangles of about a size in sub-pixels, with perspective, some through the near plane.
func soup(rng *rand.Rand, n, size, width, height int) (corners []corner) {
	for range n {
		x, y, z := rng.IntN(width*256), rng.IntN(height*256), rng.Float32()
		for range 3 {
			c := at(x+rng.IntN(2*size)-size, y+rng.IntN(2*size)-size, z-0.03*rng.Float32(), rng.Float32())
			w := 1 + rng.Float32()
			for i := range c.position {
				c.position[i] *= w
			}
			corners = append(corners, c)
		}
	}
	return corners
}

func same(t *testing.T, what any, got, want *picture) {
	t.Helper()
	if !slices.Equal(got.color, want.color) || !slices.Equal(got.depth, want.depth) {
		t.Errorf("%v: the picture differs", what)
	}
}

func TestSameBytesWithAnyBackEndThreadsOrArena(t *testing.T) {
	const width, height = 190, 140
	rng := rand.New(rand.NewPCG(4, 1))
	kinds := []State{
		{Depth: nearer, Blend: replacing}, {Depth: nearer, Blend: replacing}, {Depth: nearer},
		{Depth: Depth{Test: true, Compare: irmath.Less}, Blend: adding},
		{Depth: nearer, Blend: replacing, Polygon: Lines}, {Depth: nearer, Blend: adding, Kind: Points},
	}
	meshes := []mesh{{corners: soup(rng, 6000, 500, width, height), state: kinds[0]}}
	for range 60 {
		meshes = append(meshes, mesh{corners: soup(rng, 1+rng.IntN(20), 200+rng.IntN(9000), width, height), state: kinds[rng.IntN(len(kinds))]})
	}
	meshes = append(meshes, mesh{corners: soup(rng, 3000, 900, width, height), state: kinds[3]})
	for _, samples := range []int{1, 4} {
		want := setting{isa: jit.Best(), threads: 1}.draw(t, width, height, samples, meshes...)
		for _, isa := range jit.Available() {
			for _, s := range []setting{{isa, 2, 0}, {isa, 7, 0}, {isa, 1, 256 << 10}, {isa, 7, 256 << 10}} {
				same(t, s, s.draw(t, width, height, samples, meshes...), want)
			}
		}
	}
}

// One batch of large triangles overflows the arena many times over.
func TestBatchLargerThanTheArena(t *testing.T) {
	const width, height, layers = 2000, 70, 600
	var corners []corner
	for range layers {
		corners = append(corners, at(0, 0, 0.5, 1), at(8000*256, 0, 0.5, 1), at(0, 3*256, 0.5, 1))
	}
	m := mesh{corners: corners, state: State{Blend: adding}}
	want := setting{isa: jit.Best(), threads: 1}.draw(t, width, height, 1, m, m)
	if got := want.at(width-1, 0, 0); got != 2*layers {
		t.Fatalf("%v hits, want %d", got, 2*layers)
	}
	for _, threads := range []int{1, 3} {
		s := setting{jit.Best(), threads, 260 << 10}
		same(t, s, s.draw(t, width, height, 1, m, m), want)
	}
}

func TestEveryPathGivesTheSamePicture(t *testing.T) {
	const width, height = 100, 70
	corners := soup(rand.New(rand.NewPCG(5, 1)), 25000, 400, width, height) // more than maxRecords in a tile
	paths := map[string]Traits{
		"quads": {Quads: true},
		"early": {Discards: true, EarlyTests: true}, "late": {Discards: true},
	}
	eachISA(t, func(t *testing.T, s setting) {
		for _, samples := range []int{1, 4} {
			m := mesh{corners: corners, state: State{Depth: nearer, Blend: replacing}}
			want := s.draw(t, width, height, samples, m)
			for name, traits := range paths {
				m.traits = traits
				same(t, name, s.draw(t, width, height, samples, m), want)
			}
		}
	})
}

func TestWildPositionsAreHarmless(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 1))
	inf := float32(math.Inf(1))
	wild := []float32{0, 1e-45, 1e-30, 1e-3, 0.004, 1, 1e10, 3e38, inf, inf - inf}
	corners := make([]corner, 1800)
	for i := range corners {
		for k := range corners[i].position {
			corners[i].position[k] = wild[rng.IntN(len(wild))] * float32(1-2*rng.IntN(2))
		}
	}
	cover := mesh{corners: []corner{at(0, 0, 0, 7), at(300*256, 0, 0, 7), at(0, 300*256, 0, 7)}, state: State{Blend: replacing}}
	eachISA(t, func(t *testing.T, s setting) {
		for _, state := range []State{{Kind: Points}, {Kind: Lines}, {}, {Polygon: Lines}, {Polygon: Points}} {
			state.Depth, state.Blend = nearer, replacing
			for _, width := range []float32{3, inf, inf - inf} {
				m := mesh{corners: corners, state: state, values: Values{LineWidth: width, BiasSlope: width}}
				s.draw(t, 70, 66, 1, m, cover).expect(t, 0, func(_, _, _ int) float32 { return 7 })
			}
		}
	})
}

func TestRendererWorksAfterAStop(t *testing.T) {
	s := setting{isa: jit.Best(), threads: 2}
	m := mesh{corners: soup(rand.New(rand.NewPCG(7, 1)), 3000, 3000, 300, 200), state: State{Depth: nearer, Blend: replacing}}
	plan, pic := s.plan(t, 300, 200, 1, m)
	var r Renderer
	var stop atomic.Bool
	stop.Store(true)
	if err := r.Run(plan, 2, &stop); !errors.Is(err, ErrStopped) {
		t.Fatalf("got %v", err)
	}
	stop.Store(false)
	if err := r.Run(plan, 2, &stop); err != nil {
		t.Fatal(err)
	}
	same(t, "after a stop", pic, s.draw(t, 300, 200, 1, m))
}

// oneBatch runs all of a source's batches as one, as a stage that amplifies does.
type oneBatch struct{ Source }

func (oneBatch) Batches() int { return 1 }

func (o oneBatch) Run(_ int, s *Sink) {
	for i := range o.Source.Batches() {
		o.Source.Run(i, s)
	}
}

func TestBatchThatShowsLittleMayOutgrowTheArena(t *testing.T) {
	const width, height = 90, 70
	rng := rand.New(rand.NewPCG(11, 1))
	m := mesh{corners: make([]corner, 30*3*meshBatch), state: State{Blend: adding}}
	for i := 0; i < len(m.corners); i += 3 * meshBatch {
		copy(m.corners[i:], soup(rng, 2, 5000, width, height))
	}
	s := setting{isa: jit.Best(), threads: 2}
	plan, got := s.plan(t, width, height, 1, m)
	plan.Draws[0].Source = oneBatch{plan.Draws[0].Source}
	plan, err := Prepare(caches[s.isa], &plan.Pass)
	if err == nil {
		err = (&Renderer{ArenaSize: 512 << 10}).Run(plan, s.threads, new(atomic.Bool))
	}
	if err != nil {
		t.Fatal(err)
	}
	same(t, s, got, s.draw(t, width, height, 1, m))
}

func TestPassesThatTouchFewTilesAddUp(t *testing.T) {
	const width, height = 500, 400
	rng := rand.New(rand.NewPCG(12, 1))
	s, r := setting{isa: jit.Best(), threads: 2}, new(Renderer)
	blank, got := s.pass(width, height, 1, format.D32SFloat)
	var meshes []mesh
	for i := range 20 {
		meshes = append(meshes, mesh{corners: soup(rng, i%4, 8000, width, height), state: State{Depth: nearer, Blend: adding}})
		pass := *blank
		pass.Color[0].Clear, pass.Depth.Clear = i == 0, i == 0
		if err := r.Run(s.prepare(t, &pass, meshes[i]), s.threads, new(atomic.Bool)); err != nil {
			t.Fatal(err)
		}
	}
	same(t, s, got, s.draw(t, width, height, 1, meshes...))
}
