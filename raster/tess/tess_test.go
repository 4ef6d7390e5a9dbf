package tess

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

type point struct{ u, v int64 }

// tessellate returns a patch's points in fixed point, by the formula of Pattern, and its indices.
func tessellate(m Mode, levels Levels) ([]point, []uint16) {
	var f Fractions
	key := m.Round(&levels, &f)
	if key == 0 {
		return nil, nil
	}
	var p Pattern
	p.Build(key)
	points := make([]point, len(p.U))
	for i := range points {
		points[i] = point{int64(p.U[i]), int64(p.V[i])}
		if m.Spacing != Equal {
			points[i].u += int64(math.RoundToEven(float64(p.DU[i] * f[p.Level[i]&15])))
			points[i].v += int64(math.RoundToEven(float64(p.DV[i] * f[p.Level[i]>>4])))
		}
	}
	return points, p.Indices
}

func randomLevels(r *rand.Rand) (l Levels) {
	most := []float32{1.2, 4, 12, 70}[r.IntN(4)]
	for i := range l {
		l[i] = 0.01 + r.Float32()*most
	}
	return l
}

// Triangles tile the domain if none is turned over, each inner edge is used once
// in each direction, and their areas sum to the domain's.
func TestTrianglesTileTheDomain(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		m := Mode{Domain: Domain(r.IntN(2)), Spacing: Spacing(r.IntN(3)), Negative: r.IntN(2) == 0}
		levels := randomLevels(r)
		points, indices := tessellate(m, levels)
		edges, sum := map[[2]uint16]bool{}, int64(0)
		for tri := range slices.Chunk(indices, 3) {
			a, b, c := points[tri[0]], points[tri[1]], points[tri[2]]
			area := (b.u-a.u)*(c.v-a.v) - (c.u-a.u)*(b.v-a.v)
			if m.Negative {
				area = -area
			}
			if area < -4*one { // rounding may turn over a triangle that is one step wide
				t.Fatalf("%+v %v: triangle %v is turned over", m, levels, tri)
			}
			sum += area
			for i := range 3 {
				e := [2]uint16{tri[i], tri[(i+1)%3]}
				if edges[e] {
					t.Fatalf("%+v %v: edge %v is used twice", m, levels, e)
				}
				edges[e] = true
			}
		}
		open, rim := 0, 0
		for e := range edges {
			if !edges[[2]uint16{e[1], e[0]}] {
				open++
			}
		}
		for _, level := range levels[:used[m.Domain].outer] {
			n, _ := m.Spacing.round(level)
			rim += n
		}
		if want := int64(one*one) << m.Domain; sum != want || open != rim {
			t.Fatalf("%+v %v: area %d, want %d; %d open edges, want %d", m, levels, sum, want, open, rim)
		}
	}
}

func TestEdgesOfOneLevelAgree(t *testing.T) {
	sides := map[Domain][]func(p point) (on bool, along int64){
		Triangles: {
			func(p point) (bool, int64) { return p.u == 0, p.v },
			func(p point) (bool, int64) { return p.v == 0, p.u },
			func(p point) (bool, int64) { return p.u+p.v == one, p.u },
		},
		Quads: {
			func(p point) (bool, int64) { return p.u == 0, p.v },
			func(p point) (bool, int64) { return p.v == 0, p.u },
			func(p point) (bool, int64) { return p.u == one, one - p.v },
			func(p point) (bool, int64) { return p.v == one, one - p.u },
		},
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		spacing, level := Spacing(r.IntN(3)), randomLevels(r)[0]
		line, _ := tessellate(Mode{Domain: Isolines, Spacing: spacing}, Levels{1, level})
		var want []int64
		for _, p := range line {
			want = append(want, p.u)
		}
		for domain := range Isolines {
			for s, side := range sides[domain] {
				levels := randomLevels(r)
				levels[s] = level
				points, _ := tessellate(Mode{Domain: domain, Spacing: spacing}, levels)
				var got []int64
				for _, p := range points {
					if on, along := side(p); on {
						got = append(got, along)
					}
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("domain %d, spacing %d, levels %v, side %d: got %v, want %v", domain, spacing, levels, s, got, want)
				}
			}
		}
	}
}

func TestCounts(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, c := range []struct {
		mode               Mode
		levels             Levels
		points, primitives int
	}{
		{Mode{Domain: Triangles}, Levels{1, 1, 1, 0, 1, 9}, 3, 1},
		{Mode{Domain: Triangles}, Levels{2, 1, 1, 0, 1}, 5, 4},
		{Mode{Domain: Triangles}, Levels{3, 3, 3, 0, 3}, 12, 13},
		{Mode{Domain: Triangles, Spacing: FractionalEven}, Levels{1, 1, 1, 0, 1}, 7, 6},
		{Mode{Domain: Triangles, Spacing: FractionalOdd}, Levels{2, 1, 1, 0, nan}, 8, 9},
		{Mode{Domain: Quads}, Levels{1, 1, 1, 1, -5, nan}, 4, 2},
		{Mode{Domain: Quads}, Levels{1, 1, 1, 1, 1, 3}, 6, 6},
		{Mode{Domain: Quads}, Levels{inf, 1e30, 64, 65, inf, 64}, MaxPoints, 8192},
		{Mode{Domain: Quads, Spacing: FractionalOdd}, Levels{64, 64, 64, 64, 64, 64}, 64 * 64, 2 * 63 * 63},
		{Mode{Domain: Quads, Points: true}, Levels{2, 2, 2, 2, 2, 2}, 9, 9},
		{Mode{Domain: Quads}, Levels{1, 1, 1, nan, 1, 1}, 0, 0},
		{Mode{Domain: Quads}, Levels{0, 1, 1, 1, 1, 1}, 0, 0},
		{Mode{Domain: Isolines, Spacing: FractionalOdd}, Levels{1.5, 3.5}, 12, 10},
	} {
		points, indices := tessellate(c.mode, c.levels)
		if got := len(indices) / c.mode.Corners(); len(points) != c.points || got != c.primitives {
			t.Errorf("%+v %v: %d points and %d primitives, want %d and %d", c.mode, c.levels, len(points), got, c.points, c.primitives)
		}
	}
}

func TestFractionalSpacingIsContinuous(t *testing.T) {
	for n := 1; n < MaxLevel-1; n++ {
		m := Mode{Domain: Isolines, Spacing: FractionalEven + Spacing(n%2)}
		before, _ := tessellate(m, Levels{1, float32(n)})
		after, _ := tessellate(m, Levels{1, float32(n) + 1e-4})
		after = slices.CompactFunc(after, func(a, b point) bool { return max(a.u-b.u, b.u-a.u) < one/1000 })
		if !slices.EqualFunc(before, after, func(a, b point) bool { return max(a.u-b.u, b.u-a.u) < one/1000 }) {
			t.Errorf("points jump past level %d: %v, then %v", n, before, after)
		}
	}
}

func TestCacheIsBoundedAndShared(t *testing.T) {
	var c Cache
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			r := rand.New(rand.NewPCG(uint64(g/2), 0))
			var spare, want Pattern
			for range 300 {
				levels := Levels{64 * r.Float32(), 64 * r.Float32(), 9, 9, 64, 64}
				key := Mode{Domain: Quads}.Round(&levels, new(Fractions))
				want.Build(key)
				if got := c.Get(key, &spare); !slices.Equal(got.Indices, want.Indices) || !slices.Equal(got.U, want.U) {
					t.Errorf("wrong pattern for %v", levels)
				}
			}
		})
	}
	wg.Wait()
	if held := c.table.Load().held.Load(); held < cacheBytes/2 || held > cacheBytes+1<<20 {
		t.Errorf("the cache holds %d bytes, want about %d", held, cacheBytes)
	}
}

func BenchmarkBuild(b *testing.B) {
	key := Mode{Domain: Quads}.Round(&Levels{15, 16, 17, 18, 16, 16}, new(Fractions))
	var p Pattern
	b.ReportAllocs()
	for b.Loop() {
		p.Build(key)
	}
}
