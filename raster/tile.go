package raster

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/kiln/kiln/internal/vmem"
	"github.com/kiln/kiln/jit/ir"
)

const (
	coverChunk = 256 // records in one call of the cover routine
	// With this many opaque primitives in a tile, most quads are shared, and single pixels are shaded if the shaders allow it.
	pixelRecords = 400
)

// pixelPrice is how many such primitives repay the compilation of a second shade routine. Tests lower it.
var pixelPrice int64 = 150_000

// tileArgs is the argument of the cover, collect and shade routines.
type tileArgs struct {
	arena, planes, records, horizon ir.Addr
	list                            ir.Addr // of fragments
	views, table                    ir.Addr // the draw's
	values                          Values
	corner                          [2]int32 // the tile's first pixel

	first, end uint32 // the records to cover; the routine moves first on
	listed     uint32 // fragments in the list
	passed     uint32 // samples, in the last call
}

// A tile is a worker's memory for drawing one tile after another.
type tile struct {
	*worker
	args  tileArgs
	move  transferArgs
	split splitArgs
	layer int

	ranking ranking
	planes  []byte
	runs    []uint64
	lists   []uint32
	list    []uint32
	spare   [][]uint32 // for the high side of a split, at each depth

	// Records from firstRecord up to count wait to be shaded; those from args.first have not been covered yet, and are all
	// of draws like current. They are all on the deferred path, or none is.
	records *records
	count   uint32
	spans   []span
	current *Draw
	horizon *horizon
	order   order // which the horizon is good for
	dirty   bool  // the visible planes may not be zero
}

// A span is the records of one draw, from first up to the next span's.
type span struct {
	first uint32
	draw  *Draw
}

// reset readies the tile for the renderer's plan.
func (t *tile) reset() {
	if t.records == nil {
		t.records, t.horizon = aligned[records](), aligned[horizon]()
		t.list = newList(max(coverageList+maxListed, maxCollected))
	}
	if size := t.r.plan.planes * planeStride; len(t.planes) < size {
		t.planes = vmem.Aligned(size, blockBytes)
	} else if t.dirty {
		clear(t.planes[visiblePlane*planeStride : depthPlane*planeStride])
	}
	t.args.arena, t.args.planes = ir.AddrOf(t.r.arena.base), t.plane(0)
	t.args.records, t.args.horizon = ir.AddrOf(unsafe.Pointer(t.records)), ir.AddrOf(unsafe.Pointer(t.horizon))
	t.dirty = false
	t.restart()
}

func aligned[T any]() *T {
	var p *T
	return (*T)(unsafe.Pointer(&vmem.Aligned(int(unsafe.Sizeof(*p)), blockBytes)[0]))
}

func newList(n int) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&vmem.Aligned(4*(n+maxShadeLanes), blockBytes)[0])), n+maxShadeLanes)
}

// restart forgets all records.
func (t *tile) restart() {
	t.count, t.args.first, t.args.listed, t.spans, t.current = firstRecord, firstRecord, 0, t.spans[:0], nil
}

// release lets go of the plan's memory.
func (t *tile) release() {
	clear(t.spans[:cap(t.spans)])
	t.args.views, t.args.table, t.move, t.current = ir.Addr{}, ir.Addr{}, transferArgs{}, nil
}

// draw draws tile i of the round.
func (t *tile) draw(i int) {
	r, plan := t.r, t.r.plan
	t.layer = i / (plan.tilesX * plan.tilesY)
	t.args.corner = [2]int32{int32(i % plan.tilesX * tileSize), int32(i / plan.tilesX % plan.tilesY * tileSize)}
	t.findRuns(i)
	t.order = unchanged

	drawn := len(t.runs) > 0
	for j := range plan.targets {
		g := &plan.targets[j]
		if drawn || r.writesEverywhere(g) {
			t.open(g, r.opens)
		}
	}
	t.dirty = true
	for _, key := range t.runs {
		run := (*run)(r.arena.at(uint32(key)))
		t.add(unsafe.Slice((*entry)(unsafe.Add(unsafe.Pointer(run), entrySize)), run.count))
	}
	t.finish()
	if r.stopped() {
		return
	}
	t.dirty = false
	for j := range plan.targets {
		g := &plan.targets[j]
		t.close(g, r.close, drawn || r.opens && g.Clear)
	}
}

// findRuns lists the runs of tile i in API order. It follows all lists at once, so that their misses in the cache overlap.
func (t *tile) findRuns(i int) {
	r, lists := t.r, t.lists[:0]
	for _, b := range r.binners {
		for _, at := range b.heads[i*b.ways:][:b.ways] {
			if at != 0 {
				lists = append(lists, at)
			}
		}
	}
	t.runs, t.lists = t.runs[:0], lists
	for len(lists) > 0 {
		rest := lists[:0]
		for _, at := range lists {
			run := (*run)(r.arena.at(at))
			if int(run.job) <= r.end {
				t.runs = append(t.runs, uint64(run.job)<<32|uint64(at))
			}
			if run.next != 0 {
				rest = append(rest, run.next)
			}
		}
		lists = rest
	}
	slices.Sort(t.runs)
}

// add makes records of entries, and covers and shades them as need be.
func (t *tile) add(entries []entry) {
	for len(entries) > 0 && !t.r.stopped() {
		tag := entries[0].tag | tagBack
		if d := &t.r.plan.Draws[tag>>tagBits]; d != t.current {
			t.change(d)
		}
		n := len(entries)
		if entries[n-1].tag|tagBack != tag {
			for n = 1; entries[n].tag|tagBack == tag; {
				n++
			}
		}
		n = copy(t.records.entries[t.count:maxRecords], entries[:n])
		if t.count, entries = t.count+uint32(n), entries[n:]; t.count == maxRecords {
			t.finish()
		}
	}
}

// defers reports whether the records are of the deferred path, so that the visible planes may name them.
func (t *tile) defers() bool { return t.spans[0].draw.Program.path == deferred }

// change starts the records of another draw.
func (t *tile) change(d *Draw) {
	if last := t.current; last != nil {
		p, q := last.Program, d.Program
		switch {
		case q.path == unshaded && t.defers():
			// Depth alone may be written under what waits to be shaded.
		case (q.path == deferred) != t.defers():
			t.finish()
		}
		alike := (p == q || p.cover == q.cover && p.values == q.values) && last.Viewports == d.Viewports && last.Counters == d.Counters
		if !alike && t.current != nil {
			t.cover()
		}
	}
	if o := d.Program.order; o != unchanged && o != t.order {
		t.order, *t.horizon = o, openHorizon
	}
	t.current, t.spans = d, append(t.spans, span{t.count, d})
}

// cover covers the records that have not been, and shades the fragments that this lists.
func (t *tile) cover() {
	d := t.current
	if d.Program.ranked && t.args.first < t.count {
		t.rank()
	}
	for t.args.first < t.count {
		t.args.end = min(t.count, t.args.first+coverChunk)
		t.args.views, t.args.values = ir.AddrOf(d.Viewports.Addr()), d.Program.values
		t.args.list, t.args.listed = ir.AddrOf(unsafe.Pointer(&t.list[0])), 0
		if !t.run(d.Program.cover, unsafe.Pointer(&t.args)) {
			t.args.first = t.count
			return
		}
		if d.Counters != nil {
			d.Counters.Samples.Add(uint64(t.args.passed))
		}
		t.shadeInOrder(t.list[:t.args.listed])
	}
}

// finish shades all that waits.
func (t *tile) finish() {
	if t.current == nil {
		return
	}
	t.cover()
	if t.defers() {
		by := t.listing()
		t.args.list = ir.AddrOf(unsafe.Pointer(&t.list[0]))
		if t.run(t.r.plan.collect[by], unsafe.Pointer(&t.args)) {
			t.shadeByDraw(t.list[:t.args.listed], t.spans, by, 0)
		}
	}
	t.restart()
}

// listing chooses how to list what is visible. Both ways give the same pixels.
func (t *tile) listing() listing {
	by, usual, end := byQuad, t.r.plan.usual, t.count
	if t.count >= pixelRecords {
		by = byPixel
	}
	if by == usual {
		return by
	}
	earned := true
	for _, s := range slices.Backward(t.spans) {
		work := int64(end - s.first)
		if by == byQuad {
			work = pixelRecords // a few large primitives cover as much
		}
		if p := s.draw.Program; p.path == deferred && (p.shade[by] == nil || !p.shade[by].Earned(work, pixelPrice)) {
			earned = false
		}
		end = s.first
	}
	if !earned {
		return usual
	}
	return by
}

// spanOf returns which of spans holds a fragment's record.
func spanOf(spans []span, fragment uint32) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].first > fragment>>recordShift }) - 1
}

// shadeInOrder shades a list whose records rise.
func (t *tile) shadeInOrder(list []uint32) {
	for len(list) > 0 {
		s, n := spanOf(t.spans, list[0]), len(list)
		if s+1 < len(t.spans) {
			n = sort.Search(n, func(i int) bool { return list[i]>>recordShift >= t.spans[s+1].first })
		}
		var next [maxShadeLanes]uint32
		copy(next[:], list[n:])
		t.shade(t.spans[s].draw, list[:n], byQuad)
		list = list[n:]
		copy(list, next[:])
	}
}

// shadeByDraw shades a list in any order, whose records lie in spans. It halves the list by draw until one is left.
func (t *tile) shadeByDraw(list []uint32, spans []span, by listing, depth int) {
	for len(list) > 0 && len(spans) > 1 {
		if depth == len(t.spare) {
			t.spare = append(t.spare, newList(maxCollected))
		}
		t.split = splitArgs{
			low: ir.AddrOf(unsafe.Pointer(&list[0])), high: ir.AddrOf(unsafe.Pointer(&t.spare[depth][0])),
			count: uint32(len(list)), pivot: spans[len(spans)/2].first << recordShift,
		}
		if !t.run(t.r.plan.split, unsafe.Pointer(&t.split)) {
			return
		}
		low, high := t.split.sides[0], t.split.sides[1]
		if high.count > 0 {
			t.shadeByDraw(t.spare[depth][:high.count], spans[spanOf(spans, high.least):spanOf(spans, high.most)+1], by, depth+1)
		}
		if list = list[:low.count]; low.count > 0 {
			spans = spans[spanOf(spans, low.least) : spanOf(spans, low.most)+1]
		}
	}
	if len(list) > 0 {
		t.shade(spans[0].draw, list, by)
	}
}

// shade shades a list of one draw's fragments. It overwrites what follows the list.
func (t *tile) shade(d *Draw, list []uint32, by listing) {
	n, repeat := len(list), 4
	if by == byPixel {
		repeat = 1
	}
	padded := list[:(n+maxShadeLanes-1)&^(maxShadeLanes-1)]
	for i := n; i < len(padded); i++ {
		padded[i] = padded[i-repeat] &^ coverMask
	}
	a := &t.args
	a.views, a.table, a.values = ir.AddrOf(d.Viewports.Addr()), d.Table, d.Program.values
	a.list, a.listed = ir.AddrOf(unsafe.Pointer(&list[0])), uint32(n)
	if t.run(d.Program.shade[by], unsafe.Pointer(a)) && d.Counters != nil {
		shaded := 0
		for _, f := range list {
			if f&coverMask != 0 {
				shaded++
			}
		}
		d.Counters.Fragments.Add(uint64(shaded))
		d.Counters.Samples.Add(uint64(a.passed))
	}
}
