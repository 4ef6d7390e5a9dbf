package raster

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"
)

type point struct{ x, y int64 }

// sampleAt returns a sample's place in sub-pixels, from Vulkan's table of standard sample locations.
func sampleAt(x, y, samples, sample int) point {
	within := point{128, 128}
	if samples == 4 {
		within = [4]point{{96, 32}, {224, 96}, {32, 160}, {160, 224}}[sample]
	}
	return point{int64(x)*256 + within.x, int64(y)*256 + within.y}
}

// covers is the top-left rule, in exact arithmetic.
func covers(tri [3]point, p point) bool {
	cross := func(a, b, c point) int64 { return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x) }
	if cross(tri[0], tri[1], tri[2]) < 0 {
		tri[1], tri[2] = tri[2], tri[1]
	}
	for i, a := range tri {
		b := tri[(i+1)%3]
		topLeft := b.y < a.y || b.y == a.y && b.x > a.x
		if side := cross(a, b, p); side < 0 || side == 0 && !topLeft {
			return false
		}
	}
	return true
}

// randomTriangles returns triangles that reach from below a pixel to the edge of the guard band, many with ties.
func randomTriangles(rng *rand.Rand, n, width, height int) (tris [][3]point, corners []corner) {
	for i := range n {
		reach := []int64{200, 600, 3000, 20000, 4000 * 256}[i*5/n]
		grid := []int64{1, 32, 128}[rng.IntN(3)]
		centre := point{rng.Int64N(int64(width) * 256), rng.Int64N(int64(height) * 256)}
		var tri [3]point
		for k := range tri {
			tri[k] = point{(centre.x + rng.Int64N(2*reach) - reach) / grid * grid, (centre.y + rng.Int64N(2*reach) - reach) / grid * grid}
		}
		if i%2 == 0 { // an edge through the picture
			tri[1] = point{(2*centre.x - tri[0].x) / grid * grid, (2*centre.y - tri[0].y) / grid * grid}
		}
		for _, p := range tri {
			corners = append(corners, at(int(p.x), int(p.y), 0.5, 1))
		}
		tris = append(tris, tri)
	}
	return tris, corners
}

func TestCoverageIsExact(t *testing.T) {
	const width, height = 203, 131
	tris, corners := randomTriangles(rand.New(rand.NewPCG(1, 1)), 250, width, height)
	scissor := image.Rect(3, 5, 198, 130)
	eachISA(t, func(t *testing.T, s setting) {
		for _, samples := range []int{1, 4} {
			var counts Counters
			pic := s.draw(t, width, height, samples, mesh{corners: corners, state: State{Blend: adding}, scissor: scissor, counts: &counts})
			total := uint64(0)
			pic.expect(t, 0, func(x, y, sample int) (hits float32) {
				for _, tri := range tris {
					if image.Pt(x, y).In(scissor) && covers(tri, sampleAt(x, y, samples, sample)) {
						hits++
						total++
					}
				}
				return hits
			})
			if got := counts.Samples.Load(); got != total {
				t.Errorf("counted %d samples, want %d", got, total)
			}
		}
	})
}

func TestLastTriangleWins(t *testing.T) {
	const width, height = 150, 70
	rng := rand.New(rand.NewPCG(2, 1))
	tris, _ := randomTriangles(rng, 1500, width, height)
	tris = tris[:1000]
	rng.Shuffle(len(tris), func(i, j int) { tris[i], tris[j] = tris[j], tris[i] })
	var corners []corner
	for _, tri := range tris {
		for _, p := range tri {
			corners = append(corners, at(int(p.x), int(p.y), 0.5, 0))
		}
	}
	eachISA(t, func(t *testing.T, s setting) {
		pic := s.draw(t, width, height, 1, mesh{corners: corners, state: State{Blend: replacing}, id: true})
		pic.expect(t, 0, func(x, y, _ int) float32 {
			for i := len(tris) - 1; i > 0; i-- {
				if covers(tris[i], sampleAt(x, y, 1, 0)) {
					return float32(i)
				}
			}
			return 0
		})
	})
}

// A fan whose rim lies far past the guard band, at several w, is clipped and still has no gap or overlap.
func TestSharedEdgesAreDrawnOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	for _, reach := range []float64{0.03, 1, 50, 1e6} {
		const n = 60
		var rim []corner
		for i := range n {
			sin, cos := math.Sincos((float64(i) + 0.8*rng.Float64()) * 2 * math.Pi / n)
			w := 0.5 + 3*rng.Float64()
			rim = append(rim, corner{[4]float32{float32(reach * cos * w), float32(reach * sin * w), float32(w / 2), float32(w)}, 1})
		}
		var corners []corner
		for i := range rim {
			corners = append(corners, at(70*256+128, 40*256+128, 0.5, 1), rim[i], rim[(i+1)%n])
		}
		eachISA(t, func(t *testing.T, s setting) {
			for _, samples := range []int{1, 4} {
				s.draw(t, 140, 90, samples, mesh{corners: corners, state: State{Blend: adding}}).expect(t, 0, func(_, _, _ int) float32 { return 1 })
			}
		})
	}
}

func TestLineStripDrawsEachPixelOnce(t *testing.T) {
	// Round a square and then across it, so that lines run in every direction and end where the next one starts.
	path := [][2]int{{10, 10}, {90, 10}, {90, 70}, {10, 70}, {10, 11}, {60, 61}}
	var corners []corner
	want := map[[2]int]float32{}
	for i, from := range path[:len(path)-1] {
		to := path[i+1]
		corners = append(corners, at(from[0]*256+128, from[1]*256+128, 0.5, 1), at(to[0]*256+128, to[1]*256+128, 0.5, 1))
		for p := from; p != to; p = [2]int{p[0] + max(-1, min(to[0]-p[0], 1)), p[1] + max(-1, min(to[1]-p[1], 1))} {
			want[p]++
		}
	}
	eachISA(t, func(t *testing.T, s setting) {
		pic := s.draw(t, 100, 80, 1, mesh{corners: corners, state: State{Kind: Lines, Blend: adding}, values: Values{LineWidth: 1}})
		pic.expect(t, 0, func(x, y, _ int) float32 { return want[[2]int{x, y}] })
	})
}

func TestInterpolation(t *testing.T) {
	// A wall from x = 0 to 128 whose w grows from 1 to 4. The near plane cuts off its top when z is negative there.
	const size = 128
	for _, top := range []float32{0.5, -0.5} {
		wall := func(x, y int, z float32) corner {
			c, w := at(x*size*256, y*size*256, z, float32(x)), float32(1+3*x)
			for i := range c.position {
				c.position[i] *= w
			}
			return c
		}
		corners := []corner{wall(0, 0, top), wall(1, 0, top), wall(0, 1, 0.5), wall(1, 0, top), wall(1, 1, 0.5), wall(0, 1, 0.5)}
		eachISA(t, func(t *testing.T, s setting) {
			for _, mode := range []Interpolation{Perspective, Linear, Flat} {
				pic := s.draw(t, size, size, 1, mesh{corners: corners, state: State{Blend: replacing}, mode: mode})
				pic.expect(t, 1e-4, func(x, y, _ int) float32 {
					u := (float32(x) + 0.5) / size
					switch {
					case top < 0 && y < size/2, mode == Flat && x+y < size-1:
						return 0
					case mode == Flat:
						return 1
					case mode == Linear:
						return u
					}
					return u / 4 / (1 - u + u/4)
				})
			}
		})
	}
}

// Samples that fail the depth test still count as covered, wherever that test runs.
func TestShaderSeesCoverageFromBeforeTheTests(t *testing.T) {
	const width, height = 70, 9
	screen := func(z float32) []corner { return []corner{at(0, 0, z, 0), at(1<<16, 0, z, 0), at(0, 1<<16, z, 0)} }
	hider := mesh{corners: screen(0.25), state: State{Depth: nearer, SamplesOff: 0b1010}}
	eachISA(t, func(t *testing.T, s setting) {
		for _, traits := range []Traits{{}, {EarlyTests: true}, {Discards: true}} {
			traits.ReadsCoverage = true
			reader := mesh{corners: screen(0.5), state: State{Depth: nearer, Blend: replacing, SamplesOff: 0b1000}, traits: traits}
			s.draw(t, width, height, MaxSamples, hider, reader).expect(t, 0, func(_, _, sample int) float32 {
				return [MaxSamples]float32{1: 0b0111}[sample]
			})
		}
	})
}
