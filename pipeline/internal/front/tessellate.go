package front

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/raster/tess"
	"github.com/kiln/kiln/stages"
)

const (
	mostPatchPrimitives = 2 * tess.MaxLevel * tess.MaxLevel
	// Patches of fewer points than this share vectors. A batch of them has under 2^16 points.
	smallPatch = 48
)

// patterns serves every device, since a pattern depends on its key alone.
var patterns tess.Cache

// A tessellator is a worker's memory for patches.
type tessellator struct {
	control    controlArgs
	evaluation evaluationArgs
	records    []uint32
	spare      tess.Pattern

	// Small patches wait here, joined into one pattern.
	joined  tess.Pattern
	offsets []uint32 // of each point's record
	ids     []uint32 // of each primitive, for a geometry shader
}

// tessellate takes patches, whose points are the given rows, through the rest of the stages.
func (w *worker) tessellate(rows ir.Addr, corners, ids []uint32) bool {
	if w.tessellator == nil {
		w.tessellator = new(tessellator)
	}
	t, p := w.tessellator, w.source.program
	t.forget()
	words := p.record.size() / 4
	header := func(i int) *patchHeader { return (*patchHeader)(unsafe.Pointer(&t.records[i*words])) }
	t.records = sized(t.records, len(ids)*words)
	clear(t.records)
	for i, id := range ids {
		header(i).id = id
	}
	t.control.table, t.control.count = ir.SliceAddr(w.source.Tables[stages.TessControl]), uint32(len(ids))
	t.control.in, t.control.out, t.control.corners = rows, ir.SliceAddr(t.records), ir.SliceAddr(corners)
	if !w.sink.Run(p.routines[stages.TessControl][single], unsafe.Pointer(&t.control)) {
		return false
	}
	w.counts.Patches += uint64(len(ids))

	for i := range ids {
		h := header(i)
		key := p.mode.Round(&h.levels, &h.fractions)
		if key == 0 {
			continue
		}
		pattern := patterns.Get(key, &t.spare)
		indices := w.share(pattern.Indices)
		switch {
		case len(indices) == 0:
		case len(pattern.U) < smallPatch:
			t.join(pattern, indices, uint32(4*i*words))
			w.identify(h.id, len(indices))
		case !w.evaluateJoined():
			return false
		default:
			w.identify(h.id, len(indices))
			if !w.evaluate(single, t.records[i*words:], pattern, indices) {
				return false
			}
		}
	}
	return w.evaluateJoined()
}

// share returns the indices of those of a patch's primitives that fall to this batch.
func (w *worker) share(indices []uint16) []uint16 {
	if w.source.parts == 1 {
		return indices
	}
	size := (mostPatchPrimitives/w.source.parts + 1) * w.source.program.mode.Corners()
	return indices[min(w.part*size, len(indices)):min((w.part+1)*size, len(indices))]
}

// identify notes the patch that some more indices came from.
func (w *worker) identify(id uint32, indices int) {
	if t, p := w.tessellator, w.source.program; p.last == stages.Geometry {
		t.ids = appendCopies(t.ids, id, indices/p.mode.Corners())
	}
}

func appendCopies(list []uint32, x uint32, n int) []uint32 {
	list = slices.Grow(list, n)[:len(list)+n]
	added := list[len(list)-n:]
	for i := range added {
		added[i] = x
	}
	return list
}

// join adds a small patch, whose record is at an offset, to those that wait.
func (t *tessellator) join(p *tess.Pattern, indices []uint16, offset uint32) {
	j := &t.joined
	first, old := uint16(len(j.U)), len(j.Indices)
	j.Indices = append(j.Indices, indices...)
	added := j.Indices[old:]
	for i := range added {
		added[i] += first
	}
	j.U, j.V = append(j.U, p.U...), append(j.V, p.V...)
	j.DU, j.DV, j.Level = append(j.DU, p.DU...), append(j.DV, p.DV...), append(j.Level, p.Level...)
	t.offsets = appendCopies(t.offsets, offset, len(p.U))
}

func (t *tessellator) forget() {
	t.joined.Reset()
	t.offsets, t.ids = t.offsets[:0], t.ids[:0]
}

func (w *worker) evaluateJoined() bool {
	t := w.tessellator
	if len(t.offsets) == 0 {
		return true
	}
	t.joined.Pad()
	t.offsets = appendCopies(t.offsets, t.offsets[len(t.offsets)-1], padding)
	t.evaluation.records = ir.SliceAddr(t.offsets)
	return w.evaluate(packed, t.records, &t.joined, t.joined.Indices)
}

// evaluate shades a pattern's points and hands on some of its primitives.
func (w *worker) evaluate(fill filling, records []uint32, pattern *tess.Pattern, indices []uint16) bool {
	t, p, n := w.tessellator, w.source.program, len(pattern.U)
	defer t.forget()
	a := &t.evaluation
	a.in, a.u, a.v = ir.SliceAddr(records), ir.SliceAddr(pattern.U), ir.SliceAddr(pattern.V)
	a.du, a.dv, a.level = ir.SliceAddr(pattern.DU), ir.SliceAddr(pattern.DV), ir.SliceAddr(pattern.Level)
	if !w.prepare(&a.stageArgs, stages.TessEval, n) || !w.sink.Run(p.routines[stages.TessEval][fill], unsafe.Pointer(a)) {
		return false
	}
	w.counts.TessEvalInvocations += uint64(n)
	made := raster.Primitives{Count: len(indices) / p.mode.Corners(), Indices: bytesOf(indices), Short: true}
	if p.last == stages.TessEval {
		return w.submit(&made)
	}
	return w.grow(a.out, w.localize(&made, p.mode.Corners(), n), t.ids)
}
