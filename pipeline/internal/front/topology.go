package front

import (
	"slices"

	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// Topology says how vertices form primitives. It is numbered as VkPrimitiveTopology.
type Topology uint8

// The topologies.
const (
	PointList Topology = iota
	LineList
	LineStrip
	TriangleList
	TriangleStrip
	TriangleFan
	LineListAdjacency
	LineStripAdjacency
	TriangleListAdjacency
	TriangleStripAdjacency
	PatchList
)

// A shape picks primitives from a run of vertices. Primitive i starts at place i*step of the run, needs span
// vertices from there on, and has its corners at the given distances from its start.
type shape struct {
	name       string
	primitive  stages.Primitive
	span, step int
	even, odd  []int // odd is nil if it is the same
}

// shapes follows the section "Primitive Topologies" of Vulkan. A fan's last corner is the start of the run, and
// the ends of a strip of triangles with adjacency have other neighbours: see appendPrimitives.
var shapes = [...]shape{
	PointList:              {"POINT_LIST", stages.Points, 1, 1, []int{0}, nil},
	LineList:               {"LINE_LIST", stages.Lines, 2, 2, []int{0, 1}, nil},
	LineStrip:              {"LINE_STRIP", stages.Lines, 2, 1, []int{0, 1}, nil},
	TriangleList:           {"TRIANGLE_LIST", stages.Triangles, 3, 3, []int{0, 1, 2}, nil},
	TriangleStrip:          {"TRIANGLE_STRIP", stages.Triangles, 3, 1, []int{0, 1, 2}, []int{0, 2, 1}},
	TriangleFan:            {"TRIANGLE_FAN", stages.Triangles, 3, 1, []int{1, 2, 0}, nil},
	LineListAdjacency:      {"LINE_LIST_WITH_ADJACENCY", stages.LinesAdjacency, 4, 4, []int{0, 1, 2, 3}, nil},
	LineStripAdjacency:     {"LINE_STRIP_WITH_ADJACENCY", stages.LinesAdjacency, 4, 1, []int{0, 1, 2, 3}, nil},
	TriangleListAdjacency:  {"TRIANGLE_LIST_WITH_ADJACENCY", stages.TrianglesAdjacency, 6, 6, []int{0, 1, 2, 3, 4, 5}, nil},
	TriangleStripAdjacency: {"TRIANGLE_STRIP_WITH_ADJACENCY", stages.TrianglesAdjacency, 6, 2, []int{0, -2, 2, 6, 4, 3}, []int{0, 3, 4, 6, 2, -2}},
	PatchList:              {name: "PATCH_LIST"},
}

// primitives describes what a geometry shader takes or makes.
var primitives = [...]struct {
	name    string
	corners int
	kind    raster.Kind
	drawn   []int // the corners that are not merely adjacent
}{
	stages.Points:             {"points", 1, raster.Points, []int{0}},
	stages.Lines:              {"lines", 2, raster.Lines, []int{0, 1}},
	stages.LinesAdjacency:     {"lines with adjacency", 4, raster.Lines, []int{1, 2}},
	stages.Triangles:          {"triangles", 3, raster.Triangles, []int{0, 1, 2}},
	stages.TrianglesAdjacency: {"triangles with adjacency", 6, raster.Triangles, []int{0, 2, 4}},
}

// An assembler turns runs of vertices into the primitives that the next stage takes.
type assembler struct {
	shape
	topology Topology
}

// newAssembler returns a topology's assembler. Without a geometry shader it leaves adjacent vertices out.
func newAssembler(t Topology, patchPoints int, geometry bool) assembler {
	a := assembler{shapes[t], t}
	if t == PatchList {
		a.span, a.step = patchPoints, patchPoints
		for i := range patchPoints {
			a.even = append(a.even, i)
		}
	}
	if a.odd == nil {
		a.odd = a.even
	}
	if t != PatchList && !geometry {
		even, odd := a.even, a.odd
		a.even, a.odd = nil, nil
		for _, corner := range primitives[a.primitive].drawn {
			a.even, a.odd = append(a.even, even[corner]), append(a.odd, odd[corner])
		}
	}
	return a
}

func (a *assembler) corners() int { return len(a.even) }

// plain reports whether the corners of the primitives are simply the vertices in order.
func (a *assembler) plain() bool { return a.step == a.corners() && a.step == a.span }

// count returns the number of primitives in a run of n vertices.
func (a *assembler) count(n int) int {
	if n < a.span {
		return 0
	}
	return (n-a.span)/a.step + 1
}

// before returns how many primitives of an endless run start before place n.
func (a *assembler) before(n int) int {
	return int((uint(max(n, 0)) + uint(a.step) - 1) / uint(a.step))
}

// appendPrimitives appends the places of the corners of those primitives of the run from start to end
// that start from lo to hi.
func (a *assembler) appendPrimitives(out []uint32, start, end, lo, hi int) []uint32 {
	total := a.count(end - start)
	from, to := a.before(lo-start), min(a.before(hi-start), total)
	if from >= to {
		return out
	}
	n, old := a.corners(), len(out)
	out = slices.Grow(out, (to-from)*n)[:old+(to-from)*n]
	added := out[old:]
	for c := range n {
		here, next := a.even[c], a.odd[c]
		if from%2 == 1 {
			here, next = next, here
		}
		place, step := start+from*a.step, a.step
		if a.topology == TriangleFan && c == 2 {
			place, step = start, 0
		}
		for k := c; k < len(added); k += n {
			added[k] = uint32(place + here)
			place, here, next = place+step, next, here
		}
	}
	if a.topology == TriangleStripAdjacency && n == a.span {
		if from == 0 {
			added[1] = uint32(start + 1)
		}
		if to == total {
			added[len(added)-3]--
		}
	}
	return out
}
