package front_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

const restart = math.MaxUint32

var topologies = []struct {
	topology pipeline.Topology
	corners  int
	drawnAs  pipeline.Topology
	drawn    []int
}{
	{pipeline.PointList, 1, pipeline.PointList, []int{0}},
	{pipeline.LineList, 2, pipeline.LineList, []int{0, 1}},
	{pipeline.LineStrip, 2, pipeline.LineList, []int{0, 1}},
	{pipeline.TriangleList, 3, pipeline.TriangleList, []int{0, 1, 2}},
	{pipeline.TriangleStrip, 3, pipeline.TriangleList, []int{0, 1, 2}},
	{pipeline.TriangleFan, 3, pipeline.TriangleList, []int{0, 1, 2}},
	{pipeline.LineListWithAdjacency, 4, pipeline.LineList, []int{1, 2}},
	{pipeline.LineStripWithAdjacency, 4, pipeline.LineList, []int{1, 2}},
	{pipeline.TriangleListWithAdjacency, 6, pipeline.TriangleList, []int{0, 2, 4}},
	{pipeline.TriangleStripWithAdjacency, 6, pipeline.TriangleList, []int{0, 2, 4}},
}

// places returns primitive i of a run of n vertices by the equations of Vulkan, or nil if there is none.
func places(t pipeline.Topology, corners, i, n int) (p []int) {
	switch t {
	case pipeline.LineStrip, pipeline.LineStripWithAdjacency:
		p = []int{i, i + 1, i + 2, i + 3}[:corners]
	case pipeline.TriangleStrip:
		p = []int{i, i + 1 + i%2, i + 2 - i%2}
	case pipeline.TriangleFan:
		p = []int{i + 1, i + 2, 0}
	case pipeline.TriangleStripWithAdjacency:
		before, after := max(2*i-2, 0), 2*i+6
		if i == 0 {
			before = 1
		}
		if i >= (n-4)/2-1 {
			after--
		}
		if p = []int{2 * i, before, 2*i + 2, after, 2*i + 4, 2*i + 3}; i%2 == 1 {
			p = []int{2 * i, 2*i + 3, 2*i + 4, after, 2*i + 2, before}
		}
	default:
		for c := range corners {
			p = append(p, i*corners+c)
		}
	}
	if slices.Max(p) >= n {
		return nil
	}
	return p
}

// A job is a draw, and the vertices that it names, with restarts.
type job struct {
	name     string
	draw     pipeline.Draw
	vertices []uint32
}

// primitives lists the vertices of each of the job's primitives.
func (j *job) primitives(t pipeline.Topology, corners int) (all [][]uint32) {
	for rest := j.vertices; len(rest) > 0; {
		n := slices.Index(rest, restart)
		if n < 0 {
			n = len(rest)
		}
		for i := 0; places(t, corners, i, n) != nil; i++ {
			var p []uint32
			for _, place := range places(t, corners, i, n) {
				p = append(p, rest[place])
			}
			all = append(all, p)
		}
		rest = rest[min(n+1, len(rest)):]
	}
	return all
}

const vertexCount = 60_000

// jobs returns draws that take every path: in one batch and in several, with instances that share vectors
// and that do not, with no indices, dense ones and scattered ones, and with rare or frequent restarts.
func jobs(r *rand.Rand, restarts bool) (all []job) {
	for _, size := range [][2]int{{13, 700}, {250, 3}, {13_001, 2}} {
		for kind, name := range []string{"none", "dense", "scattered"} {
			j := job{name: fmt.Sprint(name, size, restarts), draw: pipeline.Draw{Count: size[0], Instances: size[1], First: 5}}
			short, long := make([]uint16, 5), make([]uint32, 5)
			for i := range size[0] {
				x := [...]int{i, i/2 + r.IntN(4), i / 3 * 7919 % 997 * 50}[kind] + i%3*(kind/2)
				if restarts && kind > 0 && r.IntN([...]int{1: 5000, 2: 9}[kind]) == 0 {
					short, long, j.vertices = append(short, math.MaxUint16), append(long, restart), append(j.vertices, restart)
				} else {
					short, long, j.vertices = append(short, uint16(x+9)), append(long, uint32(x+9)), append(j.vertices, uint32(x+5))
				}
			}
			if kind > 0 {
				j.draw.BaseVertex, j.draw.Indices = -4, []any{short, long}[r.IntN(2)]
			}
			if kind > 0 || !restarts {
				all = append(all, j)
			}
		}
	}
	return all
}

func TestGeometryShadersSeeEachPrimitive(t *testing.T) {
	onEachBackend(t, func(r rig) {
		random := rand.New(rand.NewPCG(1, 1))
		for _, c := range topologies {
			for _, restarts := range []bool{false, true} {
				p := r.pipeline(pipeline.State{
					Vertex: shader("Named"), Geometry: shader("Corners" + strconv.Itoa(c.corners)), Fragment: shader("Show"),
					Topology: c.topology, Restart: restarts, Blend: additive,
				})
				for _, j := range jobs(random, restarts) {
					primitives, want := j.primitives(c.topology, c.corners), make([][4]float32, side*side)
					for i, corners := range primitives {
						hash := uint32(0)
						for _, v := range corners {
							hash = (hash*31 + v) & 0xfffff
						}
						for instance := range j.draw.Instances {
							want[instance*j.draw.Count+i] = [4]float32{float32(hash), 1}
						}
					}
					var q pipeline.Query
					j.draw.Pipeline, j.draw.Push, j.draw.Query = p, []int32{int32(j.draw.Count)}, &q
					r.expect(fmt.Sprint(c.topology, " ", j.name), r.draw(j.draw), want)

					n := uint64(len(primitives) * j.draw.Instances)
					vertices := uint64(len(slices.DeleteFunc(j.vertices, func(v uint32) bool { return v == restart })) * j.draw.Instances)
					if q.InputVertices != vertices || q.InputPrimitives != n || q.GeometryPrimitives != n || q.RasterPrimitives != n {
						r.Fatalf("%s %s: counted %+v, want %d vertices and %d primitives", c.topology, j.name, q, vertices, n)
					}
				}
			}
		}
	})
}

type placed struct {
	At    sl.Vec2
	Value float32
}

var placedLayouts = []pipeline.Layout{
	pipeline.LayoutOf[placed](0),
	{Stride: 8, PerInstance: true, Attributes: []pipeline.Attribute{{Location: 2, Format: pipeline.RG32F}}},
}

// Every kind of draw gives the picture of its primitives listed one by one, with each instance a draw of its own.
func TestDrawsMatchPlainLists(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	vertices, shifts := make([]placed, vertexCount), make([]sl.Vec2, 702)
	for i := range vertices {
		vertices[i] = placed{sl.V2(float32(i%7000)/400+9*random.Float32(), 9*random.Float32()), float32(i)}
	}
	for i := range shifts {
		shifts[i] = sl.V2(230*random.Float32(), 240*random.Float32())
	}
	r := newRig(t, pipeline.Options{Threads: 3})
	for _, c := range topologies {
		state := pipeline.State{Vertex: shader("Place"), Fragment: shader("ShowID"), Layouts: placedLayouts, Cull: pipeline.CullBack}
		state.Topology = c.drawnAs
		plain := r.pipeline(state)
		for _, restarts := range []bool{false, true} {
			state.Topology, state.Restart = c.topology, restarts
			p := r.pipeline(state)
			for _, j := range jobs(random, restarts) {
				var list []placed
				for _, corners := range j.primitives(c.topology, c.corners) {
					for _, k := range c.drawn {
						list = append(list, vertices[corners[k]])
					}
				}
				draws := make([]pipeline.Draw, j.draw.Instances)
				for i := range draws {
					draws[i] = pipeline.Draw{Pipeline: plain, Vertices: []any{list, shifts}, Count: len(list), FirstInstance: 2 + i}
				}
				j.draw.Pipeline, j.draw.Vertices, j.draw.FirstInstance = p, []any{vertices, shifts}, 2
				r.expect(fmt.Sprint(c.topology, " ", j.name), r.draw(j.draw), r.draw(draws...))
			}
		}
	}
}

func TestOnlyIndexedVerticesHaveSideEffects(t *testing.T) {
	onEachBackend(t, func(r rig) {
		marks := make([]uint32, 40)
		r.draw(pipeline.Draw{
			Pipeline: r.pipeline(pipeline.State{Vertex: shader("Mark")}),
			Indices:  []uint16{1, 2, 4, 4, 2, 5}, Count: 6, Bind: []pipeline.Binding{{Name: "Marks", Value: marks}},
		})
		if want := append([]uint32{0, 1, 1, 0, 1, 1}, make([]uint32, 34)...); !slices.Equal(marks, want) {
			r.Errorf("vertices ran %v times, want %v", marks, want)
		}
	})
}
