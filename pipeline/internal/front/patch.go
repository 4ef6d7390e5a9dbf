package front

import (
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster/tess"
	"github.com/kiln/kiln/stages"
)

// A record describes what the control stage leaves of a patch: a patchHeader, a row of
// the patch's own outputs, and a row for each vertex.
type record struct {
	patch, vertex rows
	vertices      int
}

type patchHeader struct {
	levels    tess.Levels
	fractions tess.Fractions
	id        uint32
	_         [3]uint32
}

const headerSize = int(unsafe.Sizeof(patchHeader{}))

func newRecord(outputs []stages.Port, vertices int) record {
	var patch, vertex []stages.Slot
	for _, p := range outputs {
		if !p.Slot.IsPatch() {
			vertex = append(vertex, p.Slot)
		} else if p.Slot.IsUser() {
			patch = append(patch, p.Slot)
		}
	}
	return record{newRows(patch), newRows(vertex), vertices}
}

func (r *record) size() int { return headerSize + r.patch.stride + r.vertices*r.vertex.stride }

func (r *record) signature() string {
	return fmt.Sprint(signature(r.patch.slots), signature(r.vertex.slots), r.vertices)
}

// locate returns the place of a slot, as offsets+at, in the records at the given offsets.
// It reports false if they lack the slot.
func (r *record) locate(b *ir.Builder, records ir.I32, slot stages.Slot, vertex ir.I32) (offsets ir.I32, at int, ok bool) {
	switch {
	case !slot.IsPatch():
		at, ok = r.vertex.offset(slot)
		row := vertex.MinU(b.I(int32(r.vertices - 1))).MulN(r.vertex.stride)
		return records.Add(row), headerSize + r.patch.stride + at, ok
	case slot.IsUser():
		at, ok = r.patch.offset(slot)
		return records, headerSize + at, ok
	}
	return records, int(unsafe.Offsetof(patchHeader{}.levels)) + 4*int(slot-stages.SlotTessLevelOuter), true
}

// controlArgs is the argument of the control routine, which reads the vertex stage's rows and
// writes count records. Those are zero at first, but for their ids.
type controlArgs struct {
	stageArgs
	corners ir.Addr // the row of each point of each patch
}

// emitControl gives each invocation a lane, and each vector as many whole patches as it holds.
// The invocations of a patch thus run in step, and a barrier needs no code.
func (l *Link) emitControl(h *host) {
	b, r, points := h.b, &l.record, l.assembler.span
	across := b.Lanes() / r.vertices
	which := b.PerLane(func(lane int) int32 { return int32(lane / r.vertices) })
	invocation := b.PerLane(func(lane int) int32 { return int32(lane % r.vertices) })
	corners := h.constant(unsafe.Offsetof(controlArgs{}.corners))
	b.For(b.I(0), h.count, across, func(i ir.I32) {
		live := which.Lt(h.count.Sub(i).Min(b.I(int32(across))))
		patch := i.Add(which).Min(h.count.AddN(-1))
		records := patch.MulN(r.size())
		h.env.Barrier = func() {}
		h.env.Input = func(slot stages.Slot, vertex ir.I32) ir.I32 {
			switch slot {
			case stages.SlotInvocationID:
				return invocation
			case stages.SlotPatchVertices:
				return b.I(int32(points))
			case stages.SlotPrimitiveID:
				return h.out.At(int(unsafe.Offsetof(patchHeader{}.id))).Gather(records, 4)
			}
			corner := patch.MulN(points).Add(vertex.MinU(b.I(int32(points - 1))))
			return l.outputs[stages.Vertex].rows.load(b, h.in, corners.Gather(corner.ShlN(2), 4), slot)
		}
		h.env.LoadOutput = func(slot stages.Slot, vertex ir.I32) ir.I32 {
			if offsets, at, ok := r.locate(b, records, slot, vertex); ok {
				return h.out.At(at).Gather(offsets, 4)
			}
			return b.I(0)
		}
		h.env.StoreOutput = func(slot stages.Slot, vertex, value ir.I32) {
			if offsets, at, ok := r.locate(b, records, slot, vertex); ok {
				h.out.At(at).Scatter(offsets, value, 4)
			}
		}
		b.If(live, func() { h.shader.Emit(b, &h.env) })
	})
}

// evaluationArgs is the argument of the evaluation routine, which shades count points of a tess.Pattern.
// Their patch's record is at in or, if they are packed, at the offset from in that records has for each.
type evaluationArgs struct {
	stageArgs
	u, v, du, dv, level ir.Addr
	records             ir.Addr
}

func (l *Link) emitEvaluation(h *host, fill filling) {
	b := h.b
	b.For(b.I(0), h.count, b.Lanes(), func(i ir.I32) {
		records := b.I(0)
		if fill == packed {
			records = h.constant(unsafe.Offsetof(evaluationArgs{}.records)).Add(i.ShlN(2)).LoadLanes(0)
		}
		coord := l.tessCoord(h, fill, i, records)
		id := loadWord(h.in, records, int(unsafe.Offsetof(patchHeader{}.id)))
		h.env.Input = func(slot stages.Slot, vertex ir.I32) ir.I32 {
			switch slot {
			case stages.SlotTessCoord, stages.SlotTessCoord + 1, stages.SlotTessCoord + 2:
				return coord[slot-stages.SlotTessCoord].Bits()
			case stages.SlotPatchVertices:
				return b.I(int32(l.record.vertices))
			case stages.SlotPrimitiveID:
				return id
			}
			if offsets, at, ok := l.record.locate(b, records, slot, vertex); ok {
				return loadWord(h.in, offsets, at)
			}
			return b.I(0)
		}
		h.guard(i, func() {
			l.outputs[stages.TessEval].emitInOrder(h, i, &h.shader.Emit(b, &h.env).Outputs, id)
		})
	})
}

// tessCoord emits the formula of tess.Pattern for the points from i on.
func (l *Link) tessCoord(h *host, fill filling, i, records ir.I32) [3]ir.F32 {
	var at evaluationArgs
	b := h.b
	load := func(list uintptr) ir.F32 { return h.constant(list).Add(i.ShlN(2)).LoadLanes(0).AsF32() }
	u, v := load(unsafe.Offsetof(at.u)), load(unsafe.Offsetof(at.v))
	if l.mode.Spacing != tess.Equal {
		fractions := h.in.At(int(unsafe.Offsetof(patchHeader{}.fractions)))
		slide := func(list uintptr, level ir.I32) ir.F32 {
			if fill == packed {
				return load(list).Mul(fractions.Gather(records.Add(level.ShlN(2)), 4).AsF32()).RoundEven()
			}
			return load(list).Mul(fractions.Lookup(level).AsF32()).RoundEven()
		}
		levels := h.constant(unsafe.Offsetof(at.level)).Add(i).LoadSpread(0, 1)
		u, v = u.Add(slide(unsafe.Offsetof(at.du), levels.AndN(15))), v.Add(slide(unsafe.Offsetof(at.dv), levels.ShrN(4)))
	}
	u, v = u.Mul(b.F(tess.Unit)), v.Mul(b.F(tess.Unit))
	if l.mode.Domain == tess.Triangles {
		return [3]ir.F32{u, v, b.F(1).Sub(u).Sub(v)}
	}
	return [3]ir.F32{u, v, b.F(0)}
}
