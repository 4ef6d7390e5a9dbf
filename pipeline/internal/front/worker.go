package front

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// padding is how many elements lie beyond the end of a list that a routine reads or writes in whole vectors.
const padding = raster.VertexSlack

// A worker is the memory in which one goroutine runs batches. Between them it holds none of the caller's.
type worker struct {
	vertex vertexArgs

	source *Source
	sink   *raster.Sink
	part   int
	whole  uint32 // how many vertices lie within every buffer
	counts Counts

	assembly
	rows         [NumStages][]uint32 // what each stage writes for the next
	corners, ids []uint32            // of the primitives that the control or geometry routine takes
	tessellator  *tessellator
	grower       *grower
}

func (w *worker) begin(s *Source, sink *raster.Sink) {
	w.source, w.sink, w.whole, w.counts = s, sink, math.MaxInt32, Counts{}
	w.vertex.baseVertex, w.vertex.baseInstance = s.base, uint32(s.FirstInstance)
	for i := range s.program.streams {
		stream := &s.program.streams[i]
		args := stream.bind(s.Buffers[stream.index])
		if w.vertex.streams[i] = args; !stream.PerInstance {
			w.whole = min(w.whole, (args.last+1)&args.mask)
		}
	}
}

func (w *worker) end() {
	clear(w.vertex.streams[:len(w.source.program.streams)])
	w.vertex.stageArgs = stageArgs{}
	if w.tessellator != nil {
		w.tessellator.control.stageArgs, w.tessellator.evaluation.stageArgs = stageArgs{}, stageArgs{}
	}
	if w.grower != nil {
		w.grower.args.stageArgs = stageArgs{}
	}
	w.source = nil
}

// prepare fills in a stage's arguments, with room for n vertices as its output and n as its count.
func (w *worker) prepare(a *stageArgs, stage stages.Stage, n int) bool {
	s := w.source
	a.table, a.viewports, a.count = ir.SliceAddr(s.Tables[stage]), ir.AddrOf(s.Viewports.Addr()), uint32(n)
	if stage != s.program.last {
		w.rows[stage] = sized(w.rows[stage], (n+padding)*s.program.outputs[stage].rows.stride/4)
		a.out = ir.SliceAddr(w.rows[stage])
		return true
	}
	out, ok := w.sink.Vertices(n)
	a.out = ir.AddrOf(out)
	return ok
}

func (w *worker) submit(p *raster.Primitives) bool {
	w.counts.Raster += uint64(p.Count)
	return w.sink.Submit(*p)
}

// localize returns the row of each corner of the primitives, of which there are so many.
func (w *worker) localize(p *raster.Primitives, corners, rows int) []uint32 {
	w.corners = sized(w.corners, p.Count*corners)
	localize(w.corners, p, uint32(rows-1))
	return w.corners
}

// localize fills out with the primitives' indices less their bias. A shader may be writing to the
// indices, so it does not trust them to be still at most last.
func localize(out []uint32, p *raster.Primitives, last uint32) {
	switch {
	case p.Indices == nil:
		for i := range out {
			out[i] = uint32(i)
		}
	case p.Short:
		rebase(out, cast[uint16](p.Indices), p.Bias, last)
	default:
		rebase(out, cast[uint32](p.Indices), p.Bias, last)
	}
}

func rebase[T index](out []uint32, indices []T, bias, last uint32) {
	for i, x := range indices[:len(out)] {
		out[i] = min(uint32(x)-bias, last)
	}
}

// countIDs returns the PrimitiveId of each primitive. They are arbitrary if no stage reads them.
func (w *worker) countIDs(p *raster.Primitives) []uint32 {
	w.ids = sized(w.ids, p.Count)
	if w.source.program.needsID {
		id := p.FirstID
		for i := range w.ids {
			w.ids[i] = id
			if id++; id == p.Period {
				id = 0
			}
		}
	}
	return w.ids
}

// sized returns a list of n elements and padding, in the memory of s if that is enough. Its contents are arbitrary.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n+padding)[:n] }

// cast returns the memory of s as elements of another type.
func cast[To, From any](s []From) []To {
	var from From
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// bytesOf returns the memory of s up to its capacity, which lets the rasterizer read it in whole vectors.
func bytesOf[T any](s []T) []byte { return cast[byte](s[:cap(s)]) }
