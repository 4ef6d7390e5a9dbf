package stages

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/texture"
)

func perLane[T int | float32](f func(lane int) T) (v vector) {
	for lane := range v {
		v[lane] = word(f(lane))
	}
	return v
}

func word[T int | float32](x T) uint32 {
	if f, ok := any(x).(float32); ok {
		return math.Float32bits(f)
	}
	return uint32(x)
}

func count(n int, first uint32) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = first + uint32(i)
	}
	return words
}

func same[T int | float32](x T) func(int) T { return func(int) T { return x } }

func laneNumber(lane int) int { return lane }

func expect[T int | float32](t *testing.T, h *host, slot Slot, f func(lane int) T) {
	t.Helper()
	if got, want := h.mem.out[slot], perLane(f); got != want {
		t.Errorf("%v is\n%x, want\n%x", slot, got, want)
	}
}

func TestControlFlow(t *testing.T) {
	eachBuild(t, "flow.vert", nil, func(t *testing.T, h *host, run func()) {
		h.mem.in[0] = perLane(laneNumber)
		run()
		for slot, want := range [][lanes]int{
			{110, 111, 100, 100, 110, -1, 0, 110, 110, 11, 100, 100, 10, -1, 0, 10},
			{0, 0, 1, 7, 2, 5, 8, 16, 3, 19, 6, 14, 9, 9, 17, 17},
			{0, 1, 2, 21, 12, -1, 22, -1, 32, -1, -1, -1, -1, -1, -1, -1},
			{21, 21, 12, 21, 12, 21, 12, 21, 12, 21, 12, 21, 12, 21, 12, 21},
			{1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
			{8, 13, 13, 5, 6, 6, 6, 6, 7, 7, 7, 7, 0, 0, 0, 0}, // an index past the end means the last element
			{0, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0},   // variables start as zero
			{13, 2, 3, 5, 7, 11, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13},
		} {
			expect(t, h, Slot(slot), func(lane int) int { return want[lane] })
		}
	})
}

func TestBufferLayoutsAndBounds(t *testing.T) {
	eachBuild(t, "layout.comp", nil, func(t *testing.T, h *host, run func()) {
		for _, triples := range []int{5, 0} {
			out := make([]uint32, 8*lanes)
			h.bind(0, 0, count(28, 100))
			h.bind(1, 0, count(1+3*triples+2, 200))
			h.bind(2, 0, out[:len(out)-3])
			for i := range 3 {
				h.bind(3, i, count(1, uint32(300+i)))
			}
			h.table.SetPush(&h.Info, bytesOf(count(4, 400)))
			h.mem.in[SlotWorkgroupID+1] = perLane(same(2))
			run()
			for i := range uint32(lanes) {
				want := []uint32{
					100 + 4*min(i, 2), 112 + min(i/3, 1) + 4*(i%3), 124 + i%3 + 127000, 404 + 6*min(i, 4),
					200 + uint32(triples), 300 + min(i, 2), 401 + 2*(i&1), 80 + i/4*10 + i%4,
				}
				if triples == 0 {
					want[3] = 0
				}
				if i == lanes-1 {
					clear(want[5:]) // past the end of the buffer
				}
				if got := out[8*i:][:8]; !slices.Equal(got, want) {
					t.Errorf("with %d triples, invocation %d wrote %v, want %v", triples, i, got, want)
				}
			}
		}
	})
}

func TestSharedMemoryAtomicsAndSpecialization(t *testing.T) {
	eachBuild(t, "shared.comp", map[uint32]uint32{0: lanes, 1: 3}, func(t *testing.T, h *host, run func()) {
		if h.LocalSize != [3]int{lanes, 1, 1} || h.SharedSize != 4*lanes || !h.Barriers || !h.SideEffects {
			t.Errorf("got %+v and %+v", h.Modes, h.Traits)
		}
		out := make([]uint32, 3+lanes)
		h.bind(0, 0, out)
		run()
		mirrored := perLane(func(lane int) int { return 6 * (lanes - 1 - lane) })
		if want := append([]uint32{120, math.MaxUint32, 7}, mirrored[:]...); !slices.Equal(out, want) {
			t.Errorf("got %v, want %v", out, want)
		}
	})
}

func TestRounding(t *testing.T) {
	eachBuild(t, "fuse.vert", nil, func(t *testing.T, h *host, run func()) {
		const x = 1 + 0x1p-12 // its square needs 25 bits
		multiple := func(lane int) float32 { return float32(123 * lane) }
		h.mem.in[0], h.mem.in[1] = perLane(same[float32](x)), perLane(same[float32](x))
		h.mem.in[2], h.mem.in[3] = perLane(same[float32](-1)), perLane(multiple)
		run()
		expect(t, h, 0, same[float32](0x1p-11+0x1p-24))
		expect(t, h, 1, same[float32](0x1p-11))
		expect(t, h, 2, same[float32](0x1p-11))
		expect(t, h, 4, func(lane int) float32 { return float32(41 * lane) })
		expect(t, h, 5, func(lane int) float32 { return float32(3 * lane) })
		expect(t, h, 6, same[float32](0))
		expect(t, h, 7, same[float32](0))
		expect(t, h, 8, same(ir.CanonicalNaN))
		expect(t, h, 9, func(lane int) int { return -0x400000 + 123*lane })
	})
}

func TestDiscard(t *testing.T) {
	eachBuild(t, "discard.frag", nil, func(t *testing.T, h *host, run func()) {
		kinds := [lanes]int{0, 1, 2, 3, 4, 0, 1, 1, 9, 2, 0, 0, 0, 0, 0, 0}
		h.mem.in[0] = perLane(func(lane int) float32 { return float32(2 * (lane & 1)) })
		h.mem.in[1] = perLane(func(lane int) float32 { return float32(5 * (lane & 2)) })
		h.mem.in[At(1, 2)] = perLane(func(lane int) int { return kinds[lane] })
		h.mem.helper[6] = 1
		counter := make([]uint32, 1)
		h.bind(0, 0, counter)
		run()
		for lane, kind := range kinds {
			discarded := kind == 0 || kind > 3
			if (h.mem.discarded[lane] != 0) != discarded {
				t.Errorf("lane %d: discarded is %d", lane, h.mem.discarded[lane])
			}
			for i, want := range []float32{2, 10, float32(2*(lane&1) + int(AtOffset)), float32(h.mem.helper[lane])} {
				if got := math.Float32frombits(h.mem.out[i][lane]); got != want && !discarded {
					t.Errorf("lane %d: component %d is %v, want %v", lane, i, got, want)
				}
			}
		}
		if counter[0] != 5 {
			t.Errorf("%d invocations had a side effect, want 5", counter[0])
		}
	})
}

func TestDiscardedLanesLeaveEndlessLoops(t *testing.T) {
	eachBuild(t, "endless.frag", nil, func(t *testing.T, h *host, run func()) {
		h.mem.in[0] = perLane(laneNumber)
		run()
		if want := perLane(func(lane int) int { return min(lane/4, 1) | 1>>lane }); h.mem.discarded != want {
			t.Errorf("discarded %v, want %v", h.mem.discarded, want)
		}
	})
}

func TestImages(t *testing.T) {
	eachBuild(t, "images.frag", nil, func(t *testing.T, h *host, run func()) {
		ramp := perLane(func(lane int) float32 { return float32(lane) })
		h.bindImage(t, &h.Bindings[0], 0, format.R32SFloat, []uint32{word[float32](7)})
		h.bindImage(t, &h.Bindings[0], 1, format.RGBA8UNorm, []uint32{255})
		h.bindImage(t, &h.Bindings[0], 2, format.R32SFloat, []uint32{word[float32](9)})
		h.bindImage(t, &h.Bindings[1], 0, format.R32SFloat, ramp[:])
		counts := h.bindImage(t, &h.Bindings[3], 0, format.R32UInt, count(16, 1000))
		h.mem.in[0], h.mem.helper[15] = perLane(laneNumber), 1
		run()
		expect(t, h, 0, func(lane int) float32 { return []float32{7, 1, 9}[min(lane, 2)] })
		expect(t, h, 1, same[float32](1))
		expect(t, h, 2, func(lane int) float32 { return float32(lane) })
		expect(t, h, 3, same[float32](4))
		want := []uint32{1100, 1002, 1104, 1006, 1008, 1010, 1012, 1014, 1116, 1018, 1120, 1022, 1024, 1026, 1028, 1015}
		if !slices.Equal(counts, want) {
			t.Errorf("the storage image holds %v, want %v", counts, want)
		}
	})
}

// A texture that is like the one before it takes that one's layout, and still its own texels.
func TestTexturesThatAreAlike(t *testing.T) {
	eachBuild(t, "maps.frag", nil, func(t *testing.T, h *host, run func()) {
		for i, side := range []int{4, 4, 4, 2} {
			view := texture.View{Format: format.R32SFloat, Width: side, Height: side, Depth: 1}
			size, err := view.Pack(2)
			check(t, err)
			view.Pix = bytesOf(convert(count(size/4, uint32(100*i)), func(n uint32) uint32 { return word(float32(n)) }))
			h.bindView(t, &h.Bindings[i], 0, &view, texture.SamplerInfo{MaxLod: 1})
		}
		h.table.Liken(&h.Info, h.images)
		if got := convert(h.images, func(s texture.ImageState) bool { return s.LikeLast }); !slices.Equal(got, []bool{false, true, true, false}) {
			t.Errorf("the images that are like the last are %v", got)
		}
		h.mem.in[0] = perLane(func(lane int) float32 { return float32(lane & 1) })
		run()
		for i, want := range [][2]float32{{15, 19}, {115, 119}, {215, 219}, {303, 304}} {
			expect(t, h, Slot(i), func(lane int) float32 { return want[lane&1] })
		}
	})
}

func TestTessellationControl(t *testing.T) {
	eachBuild(t, "patch.tesc", nil, func(t *testing.T, h *host, run func()) {
		h.mem.in[At(0, 0)], h.mem.in[At(1, 0)] = vector(count(lanes, 100)), vector(count(lanes, 200))
		run()
		expect(t, h, 0, func(lane int) int { return 100*(1+lane&1) + 15 - lane })
		got := []uint32{h.mem.out[SlotPatch+At(1, 0)][0], h.mem.out[SlotPatch+At(2, 0)][0], h.mem.out[SlotTessLevelOuter+1][0]}
		if want := []uint32{101, 200, word[float32](3)}; !slices.Equal(got, want) {
			t.Errorf("the patch has %v, want %v", got, want)
		}
	})
}

func TestTessellationEvaluation(t *testing.T) {
	eachBuild(t, "patch.tese", nil, func(t *testing.T, h *host, run func()) {
		h.mem.in[SlotPosition+2][1] = word[float32](3)
		h.mem.in[SlotTessCoord] = perLane(func(lane int) float32 { return float32(lane) })
		h.mem.in[SlotPatch+At(2, 0)] = perLane(same(-4))
		run()
		expect(t, h, SlotPosition+2, func(lane int) float32 { return float32(3 * lane) })
		expect(t, h, SlotClipDistance+1, same[float32](-4))
	})
}

func TestGeometry(t *testing.T) {
	eachBuild(t, "strip.geom", nil, func(t *testing.T, h *host, run func()) {
		h.mem.in[At(3, 0)], h.mem.in[SlotPrimitiveID] = vector{1, 100}, perLane(laneNumber)
		run()
		expect(t, h, 0, func(lane int) int { return (lane+1)/2 + lane/2*100 })
		if h.mem.emits != perLane(laneNumber) {
			t.Errorf("the lanes emitted %v vertices", h.mem.emits)
		}
	})
}
