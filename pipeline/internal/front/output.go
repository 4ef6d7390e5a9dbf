package front

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// rows is how vertices lie between two stages: a word for each slot, padded to 16 bytes,
// so that four words of each lane's vertex are one load.
type rows struct {
	slots  []stages.Slot
	stride int
}

func newRows(slots []stages.Slot) rows { return rows{slots, roundUp(4*len(slots), 16)} }

// offset returns where a slot lies in a row, or false if the row lacks it.
func (r *rows) offset(slot stages.Slot) (int, bool) {
	i := slices.Index(r.slots, slot)
	return 4 * i, i >= 0
}

// load emits a load of a slot from the row that each lane names. A slot that the rows lack is zero.
func (r *rows) load(b *ir.Builder, from ir.Ptr, row ir.I32, slot stages.Slot) ir.I32 {
	at, ok := r.offset(slot)
	if !ok {
		return b.I(0)
	}
	return loadWord(from, row.MulN(r.stride), at)
}

// loadWord emits a load from constant memory at offsets+at, as part of the 16 bytes around it.
// The optimizer then shares the load among its four words.
func loadWord(from ir.Ptr, offsets ir.I32, at int) ir.I32 {
	return from.Const().At(at&^15).Row(offsets, 4)[at/4%4]
}

// An output is where a stage's vertices go: to the rasterizer if there is a layout, and else to rows.
type output struct {
	rows     rows
	layout   *raster.Layout
	varyings []stages.Slot
}

func (o *output) stride() int {
	if o.layout != nil {
		return o.layout.Stride()
	}
	return o.rows.stride
}

// signature tells apart outputs for which emit makes different code.
func (o *output) signature() string {
	if o.layout == nil {
		return signature(o.rows.slots)
	}
	return fmt.Sprintf("%v %v %d %s", o.layout.Extras, o.layout.DepthClamp, o.layout.Modes[:o.layout.Varyings], signature(o.varyings))
}

func signature(slots []stages.Slot) string {
	text := make([]rune, len(slots))
	for i, s := range slots {
		text[i] = rune(s)
	}
	return fmt.Sprintf("%q", string(text))
}

// emit emits the stores of each lane's vertex at to+offsets. id is the PrimitiveId unless the shader writes one.
func (o *output) emit(h *host, to ir.Ptr, offsets ir.I32, values *stages.Outputs, id ir.I32) {
	b := h.b
	value := func(slot stages.Slot) ir.I32 {
		if values[slot].Valid() {
			return values[slot]
		}
		return b.I(0)
	}
	floats := func(first stages.Slot, n int) (list []ir.F32) {
		for i := range stages.Slot(n) {
			list = append(list, value(first+i).AsF32())
		}
		return list
	}
	if o.layout == nil {
		words := make([]ir.I32, o.rows.stride/4)
		for i := range words {
			words[i] = value(o.rows.slots[min(i, len(o.rows.slots)-1)])
		}
		if len(words) > 0 {
			to.StoreRow(offsets, words)
		}
		return
	}
	v := raster.Vertex{
		Position:  [4]ir.F32(floats(stages.SlotPosition, 4)),
		PointSize: value(stages.SlotPointSize).AsF32(),
		Layer:     value(stages.SlotLayer), Viewport: value(stages.SlotViewportIndex), PrimitiveID: id,
		Clip: floats(stages.SlotClipDistance, o.layout.Clip),
		Cull: floats(stages.SlotCullDistance, o.layout.Cull),
	}
	if written := values[stages.SlotPrimitiveID]; written.Valid() {
		v.PrimitiveID = written
	}
	for _, slot := range o.varyings {
		v.Varyings = append(v.Varyings, value(slot))
	}
	o.layout.EmitVertex(b, h.viewports, to, offsets, v)
}

// emitInOrder emits the stores of the vertices from first on, one for each lane.
func (o *output) emitInOrder(h *host, first ir.I32, values *stages.Outputs, id ir.I32) {
	to := h.out.Add(first.MulN(o.stride()))
	if o.layout != nil {
		prefetchAhead(to, o.stride())
	}
	o.emit(h, to, h.spaced(o.stride()), values, id)
}

// prefetchAhead asks for the elements that a loop will come to, a few vectors after those at p.
func prefetchAhead(p ir.Ptr, stride int) {
	const line, ahead, most = 64, 2 << 10, 32
	for i := range min((stride*p.Builder().Lanes()+line-1)/line, most) {
		p.Prefetch(ahead + i*line)
	}
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }
