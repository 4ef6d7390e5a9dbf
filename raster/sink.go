package raster

import (
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// VertexSlack is how many vertices beyond those it asked for a Source may write, so that the last
// vector of a batch needs no mask.
const VertexSlack = 64

// A Sink takes the vertices and primitives of the batches that one worker runs.
type Sink struct {
	// Scratch belongs to Sources. It lasts from pass to pass, so that they can reuse memory.
	Scratch any

	*worker
	draw    *Draw
	program *Program
	tag     uint32 // the draw's number, as in an entry

	vertexRoom, otherRoom region
	vertices              uint32 // the offset of the current vertices
	vertexCount           uint32
	verticesBinned        bool // a bin refers to them

	// A job that finds the arena full is run again in the next round, less what it has put in bins.
	job    int
	seen   int64 // primitives that the job has submitted
	binned int64 // how many of those have reached the bins
	full   bool

	main, queued culler
	queue        []uint32 // vertices of primitives that clipping or the polygon mode made
	tail         [3 * (cullChunk + maxLanes)]uint32
	clipper      clipper
	binner       binner
}

// Primitives is a list of points, lines or triangles, as the program's State.Kind says.
// Each primitive starts with its provoking vertex, and keeps its winding.
type Primitives struct {
	Count int
	// Indices holds an index for each vertex of each primitive, as uint16 if Short and else as uint32.
	// It is read only during Submit, and is copied less often if it is longer than it need be.
	// If it is nil, the indices are 0, 1, 2 and so on.
	Indices []byte
	Short   bool
	// Index minus Bias, modulo 2^32, is a vertex of the last call of Vertices. One beyond them means the last.
	Bias uint32
	// With CountedID, primitive i has the id FirstID+i, modulo Period unless that is zero.
	FirstID, Period uint32
}

// Vertices returns room for n vertices of the draw's layout, plus VertexSlack, in at most MaxVertexBytes.
// Submit refers to them until the next call.
func (s *Sink) Vertices(n int) (unsafe.Pointer, bool) {
	size, slack := int64(n)*int64(s.program.stride), VertexSlack*s.program.stride
	if size > MaxVertexBytes {
		s.Fail(kilnerr.Unsupported("a batch of %d vertices is past the limit of %d bytes", n, MaxVertexBytes))
	}
	if !s.ok() {
		return nil, false
	}
	// Vertices that nothing refers to give their memory, still in cache, to the next.
	if !s.verticesBinned && s.vertices != 0 {
		s.vertexRoom.next = s.vertices
	}
	at, ok := s.vertexRoom.alloc(&s.r.arena, size+int64(slack))
	if !ok {
		s.full = true
		return nil, false
	}
	s.vertexRoom.next -= slack
	s.vertices, s.vertexCount, s.verticesBinned = at, uint32(n), false
	return s.r.arena.at(at), true
}

// Trim keeps only the first n of the vertices that Vertices last gave.
func (s *Sink) Trim(n int) {
	s.vertexCount = min(s.vertexCount, uint32(n))
	s.vertexRoom.next = s.vertices + s.vertexCount*s.program.stride
}

// Epoch returns a number that is different in every run of a pass, and never zero.
func (s *Sink) Epoch() uint64 { return s.r.epoch }

// Run runs a routine to its end on this worker's frame. It reports false if the routine did not
// compile, or the pass is being stopped.
func (s *Sink) Run(routine *jit.Lazy, arg unsafe.Pointer) bool { return s.run(routine, arg) }

// Fail ends the pass with an error.
func (s *Sink) Fail(err error) { s.r.fail(err) }

func (s *Sink) ok() bool { return !s.full && !s.r.stopped() }

// Submit hands over primitives, which are drawn after all that the batch submitted before.
func (s *Sink) Submit(p Primitives) bool {
	if s.program.state.Discard || s.vertexCount == 0 {
		return s.ok()
	}
	from := int(min(max(s.binned-s.seen, 0), int64(p.Count)))
	for ; from < p.Count && s.ok(); from += cullChunk {
		if n := min(cullChunk, p.Count-from); s.program.shape == s.program.state.Kind {
			s.submitChunk(&p, from, n)
		} else {
			s.submitOutlines(&p, from, n)
		}
	}
	s.seen += int64(p.Count)
	return s.ok()
}

// indexSize returns the bytes in an index, or 0 if there are none.
func (p *Primitives) indexSize() int {
	switch {
	case p.Indices == nil:
		return 0
	case p.Short:
		return 2
	}
	return 4
}

// id returns the PrimitiveId of primitive i.
func (p *Primitives) id(i int) uint32 {
	if p.Period != 0 {
		return uint32((uint64(p.FirstID) + uint64(i)) % uint64(p.Period))
	}
	return p.FirstID + uint32(i)
}

// submitChunk culls primitives from to from+n, and bins or clips those that are left.
func (s *Sink) submitChunk(p *Primitives, from, n int) {
	c, corners, size := &s.main, int(s.program.state.Kind), p.indexSize()
	c.indexSize, c.bias, c.last, c.base, c.stride = uint32(size), p.Bias, s.vertexCount-1, s.vertices, s.program.stride
	if size == 0 {
		c.bias -= uint32(from * corners)
	} else {
		indices := p.Indices[from*corners*size:]
		if len(indices) < (n+maxLanes)*corners*size {
			tail := unsafe.Slice((*byte)(unsafe.Pointer(&s.tail)), unsafe.Sizeof(s.tail))
			copy(tail, indices[:n*corners*size])
			indices = tail
		}
		c.indices = ir.AddrOf(unsafe.Pointer(&indices[0]))
	}
	kept := s.cull(c, n)
	c.indices = ir.Addr{}
	counted := s.program.layout.PrimitiveID == CountedID
	for i := 0; i < kept && !s.full; {
		if !counted && c.note[i]&noteUnclipped == 0 {
			i = s.binRun(c, i, kept)
		} else {
			if counted {
				c.vertex[0][i] = s.withID(c.vertex[0][i], p.id(from+int(c.note[i]>>noteBits)))
			}
			if c.note[i]&noteUnclipped == 0 {
				s.binRun(c, i, i+1)
			} else {
				s.clip([3]uint32{c.vertex[0][i], c.vertex[1][i], c.vertex[2][i]})
				s.flushQueue()
			}
			i++
		}
		s.linkIfLarge(from + int(c.note[i-1]>>noteBits) + 1)
	}
}

// cull runs the cull routine on n primitives, and returns how many it kept.
func (s *Sink) cull(c *culler, n int) int {
	c.arena, c.views = ir.AddrOf(s.r.arena.base), ir.AddrOf(s.draw.Viewports.Addr())
	c.lineWidth, c.count = s.program.values.LineWidth, uint32(n)
	if !s.run(s.program.cull, unsafe.Pointer(c)) {
		return 0
	}
	return int(c.kept)
}

// flushQueue culls and bins the queued primitives, none of which needs clipping.
func (s *Sink) flushQueue() {
	n := len(s.queue) / int(s.program.state.Kind)
	if n > 0 && !s.full {
		c := &s.queued
		s.queue = append(s.queue, make([]uint32, 3*maxLanes)...)
		c.indices, c.indexSize, c.last, c.stride = ir.AddrOf(unsafe.Pointer(&s.queue[0])), 4, uint32(s.r.arena.size), 1
		for i, kept := 0, s.cull(c, n); i < kept; {
			i = max(s.binRun(c, i, kept), i+1)
		}
	}
	s.queue = s.queue[:0]
}

// newVertex returns a vertex's offset and words. When the arena is full they are those of a place that nothing keeps.
func (s *Sink) newVertex() (uint32, []uint32) {
	at, ok := s.otherRoom.alloc(&s.r.arena, int64(s.program.stride))
	if !ok {
		s.full = true
		return 0, s.tail[:s.program.stride/4]
	}
	return at, s.vertex(at)
}

func (s *Sink) vertex(at uint32) []uint32 { return s.r.arena.words(at, int(s.program.stride/4)) }

// withID returns a copy of a vertex that holds a PrimitiveId.
func (s *Sink) withID(v, id uint32) uint32 {
	at, words := s.newVertex()
	copy(words, s.vertex(v))
	words[s.program.words.id] = id
	return at
}

// reset readies the sink for an empty arena.
func (s *Sink) reset() {
	s.vertexRoom, s.otherRoom, s.vertices, s.vertexCount, s.full = region{}, region{}, 0, 0, false
	s.queue = s.queue[:0]
	s.binner.reset(s.r.plan.tiles())
}

// runJob runs a job, of which the first skip primitives are drawn already.
func (s *Sink) runJob(job int, skip int64) {
	plan := s.r.plan
	s.job, s.seen, s.binned = job, 0, skip
	g := plan.groupOf(job)
	for i := g.from; i < g.end && s.ok(); i++ {
		s.draw, s.tag, s.vertexCount = &plan.Draws[i], uint32(i)<<tagBits, 0
		s.program = s.draw.Program
		if i == g.from || s.draw.Source.Batches() > 0 {
			s.draw.Source.Run(job-g.firstJob, s)
		}
	}
	s.link(s.seen)
	s.draw, s.program = nil, nil
}
