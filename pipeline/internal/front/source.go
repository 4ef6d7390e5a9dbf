package front

import (
	"math"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// A Draw is the arguments of one draw call. Its slices are borrowed, and are read only while the draw runs.
type Draw struct {
	Tables    [NumStages]stages.Table
	Viewports *raster.Viewports
	Buffers   [][]byte // one for each of State.Buffers

	Indices   []byte // aligned to IndexSize
	IndexSize int    // 2 or 4, or 0 to draw without indices

	Count, First             int // vertices, or indices
	Instances, FirstInstance int
	BaseVertex               int // ignored without indices

	Counted bool // Source.Counts is wanted
}

// Counts is a draw's pipeline statistics.
type Counts struct {
	InputVertices, InputPrimitives uint64
	Patches                        uint64
	GeometryPrimitives             uint64 // emitted
	Raster                         uint64 // primitives that reach the rasterizer

	VertexInvocations, TessEvalInvocations, GeometryInvocations uint64
}

// Sizes of batches.
const (
	// A draw is cut into about this many batches, if those are within the limits below.
	batchesWanted = 256
	// Vertices that two batches share are shaded twice, and a batch's vertices should stay in cache.
	leastPrimitives, mostPrimitives = 2048, 8192
	mostBatchBytes                  = 4 << 20
	leastPatches, mostPatches       = 8, 64
	// mostEmitted bounds the vertices that a batch's geometry shader can emit from tessellated patches.
	mostEmitted = 1 << 20
	// Instances of up to this many vertices, or three times as many indices, share vectors.
	smallInstance = 64
)

// A Source is a draw as the rasterizer takes it. Fill in the Draw and call Init; it may then run many times.
//
// Batch b is part b%parts of chunk b/parts%chunks of the instances in group b/parts/chunks.
type Source struct {
	Draw

	program   *Program
	base      uint32 // is added to each index, or to each vertex's place
	fill      filling
	batches   int
	weight    int
	chunks    int // in an instance
	chunkSize int // places in a chunk
	together  int // instances in a group
	parts     int // into which the primitives of a patch are divided
	// A batch may run twice, so each has counts of its own to overwrite.
	counts []Counts
}

// Init checks the draw and plans its batches. It allocates only if the draw is Counted.
func (s *Source) Init(p *Program) error {
	if err := s.check(p.Link); err != nil {
		return err
	}
	*s = Source{Draw: s.Draw, program: p, base: uint32(s.First), parts: 1, together: 1, counts: s.counts[:0]}
	if s.IndexSize != 0 {
		s.base = uint32(s.BaseVertex)
	}
	each := p.assembler.count(s.Count) // with restarts, at most this many
	if each == 0 || s.Instances == 0 {
		return nil
	}
	size, amplification := s.batchSize(int64(each) * int64(s.Instances))
	s.chunks = (each-1)/size + 1
	s.chunkSize = ((each-1)/s.chunks + 1) * p.assembler.step
	if s.chunks == 1 {
		s.together = min(size/each, s.Instances)
	}
	if s.together > 1 && (s.Count <= smallInstance || s.IndexSize != 0 && s.Count <= 3*smallInstance) {
		s.fill = packed
	}
	batches := float64((s.Instances-1)/s.together+1) * float64(s.chunks) * float64(s.parts)
	if batches > math.MaxInt32 || s.Counted && batches > 1<<22 {
		return kilnerr.Unsupported("%d instances of %d vertices are too many for one draw; split it", s.Instances, s.Count)
	}
	s.batches = int(batches)
	s.weight = int(min(float64(s.Count)*float64(s.Instances)*float64(amplification), math.MaxInt32))
	if s.Counted {
		s.counts = append(s.counts, make([]Counts, s.batches)...)
	}
	return nil
}

func (d *Draw) check(l *Link) error {
	switch {
	case min(d.Count, d.First, d.Instances, d.FirstInstance) < 0:
		return kilnerr.Invalid("a count or a first vertex, index or instance is negative")
	case max(d.Count, d.Instances) > math.MaxInt32-1<<20:
		return kilnerr.Unsupported("%d instances of %d vertices are too many for one draw; split it", d.Instances, d.Count)
	case len(d.Buffers) < l.buffers:
		return kilnerr.Invalid("the pipeline has %d vertex buffers, but the draw gives %d", l.buffers, len(d.Buffers))
	case d.IndexSize != 0 && d.Count > len(d.Indices)/d.IndexSize-d.First:
		return kilnerr.Invalid("the draw takes %d indices from %d on, but there are %d", d.Count, d.First, len(d.Indices)/d.IndexSize)
	}
	for i, data := range d.Buffers {
		if len(data) > math.MaxInt32 {
			return kilnerr.Unsupported("vertex buffer %d has %d bytes, past the limit of 2 GiB", i, len(data))
		}
	}
	return nil
}

// batchSize returns how many of a draw's primitives a batch takes, and how many vertices one of theirs may become.
// It sets s.parts.
func (s *Source) batchSize(total int64) (size, amplification int) {
	p := s.program
	share := int(min(total/batchesWanted, mostPrimitives))
	emitted := 1
	if g := p.shaders[stages.Geometry]; g != nil {
		emitted = max(g.Invocations*g.OutputVertices, 1)
	}
	if p.shaders[stages.TessEval] == nil {
		size = max(share, leastPrimitives)
		if emitted > 1 {
			size = roundUp(2*size/(emitted+1)+1, 16)
		}
		// With adjacency or restarts, a primitive may bring all its corners for each step.
		return min(size, mostBatchBytes/(p.assembler.corners()*max(p.outputs[stages.Vertex].stride(), 16))), emitted
	}
	worst := mostPatchPrimitives * emitted
	repeatable := true
	for _, shader := range p.shaders[:stages.Geometry] {
		repeatable = repeatable && !shader.SideEffects
	}
	if repeatable {
		s.parts = (worst-1)/mostEmitted + 1
	}
	return min(max(share, leastPatches), mostPatches, max(mostEmitted/worst, 1)), 64 * emitted
}

// Batches returns how many batches there are.
func (s *Source) Batches() int { return s.batches }

// Weight returns roughly how many vertices the draw shades.
func (s *Source) Weight() int { return s.weight }

// AppendRoutines appends the routines that the draw is likely to need, so that they can be compiled side by side.
func (s *Source) AppendRoutines(list []*jit.Lazy) []*jit.Lazy {
	if s.batches == 0 {
		return list
	}
	p := s.program
	for _, r := range [...]*jit.Lazy{
		p.routines[stages.Geometry][single], p.routines[stages.TessEval][single],
		p.routines[stages.Vertex][s.fill], p.routines[stages.TessControl][single],
	} {
		if r != nil {
			list = append(list, r)
		}
	}
	if s.IndexSize != 0 && s.Count >= fewIndices {
		size := s.IndexSize
		if !p.assembler.plain() || p.restart { // the primitives are written out first
			size = 4
		}
		list = append(list, p.bounds[size/4])
	}
	return list
}

// Counts returns the statistics of each batch in the last run of a Counted draw.
func (s *Source) Counts() []Counts { return s.counts }

// Run shades one batch and submits it.
func (s *Source) Run(batch int, sink *raster.Sink) {
	w, ok := sink.Scratch.(*worker)
	if !ok {
		w = new(worker)
		sink.Scratch = w
	}
	w.begin(s, sink)
	defer w.end()

	chunk, group := 0, 0
	if w.part = 0; batch > 0 {
		w.part, chunk, group = batch%s.parts, batch/s.parts%s.chunks, batch/s.parts/s.chunks
	}
	lo, hi := chunk*s.chunkSize, (chunk+1)*s.chunkSize
	if chunk == s.chunks-1 {
		hi = s.Count
	}
	first := group * s.together
	n := min(s.together, s.Instances-first)

	var m mesh
	if !w.assemble(&m, lo, hi) {
		return
	}
	w.counts.InputVertices *= uint64(n)
	w.counts.InputPrimitives = uint64(m.Count * n)
	switch {
	case m.Count == 0:
	case s.fill == packed:
		w.repeat(&m, n)
		w.shade(&m, first, n)
	default:
		for i := 0; i < n && w.shade(&m, first+i, 1); {
			i++
		}
	}
	if w.part > 0 {
		w.counts.InputVertices, w.counts.InputPrimitives, w.counts.Patches = 0, 0, 0
	}
	if s.Counted {
		s.counts[batch] = w.counts
	}
}
