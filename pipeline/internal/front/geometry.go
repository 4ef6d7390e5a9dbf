package front

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

const (
	// If a shader emits at most this many vertices, each invocation has a place for all of them, which keeps
	// the vertices of a primitive together. Otherwise places are handed out as vertices are emitted.
	fewVertices = 24
	// A call of the geometry routine has room for this many vertices, and for those of one more vector.
	geometryRoom = 4096
)

// geometryArgs is the argument of the geometry routine. It runs invocations from first on, in order of primitive
// and then of InvocationId, until they reach count or it has used more than room vertices.
type geometryArgs struct {
	stageArgs
	corners, ids ir.Addr // of the input primitives
	indices      ir.Addr // of the output primitives, as uint16
	first, room  uint32

	next, used, written uint32 // results: an invocation, vertices, and bytes of indices
}

// A grower is a worker's memory for the geometry stage.
type grower struct {
	args    geometryArgs
	indices []uint16
}

// grow runs the geometry shader on primitives whose corners are the given rows, and submits what it emits.
func (w *worker) grow(rows ir.Addr, corners, ids []uint32) bool {
	if w.grower == nil {
		w.grower = new(grower)
	}
	g, p := w.grower, w.source.program
	shader, a := p.shaders[stages.Geometry], &g.args
	total, most := len(ids)*shader.Invocations, max(shader.OutputVertices, 1)
	a.in, a.corners, a.ids = rows, ir.SliceAddr(corners), ir.SliceAddr(ids)
	for first := 0; first < total; first = int(a.next) {
		room := min((total-first-1)/p.lanes*p.lanes*most, geometryRoom)
		n := room + p.lanes*most
		if !w.prepare(&a.stageArgs, stages.Geometry, n) {
			return false
		}
		g.indices = sized(g.indices, n*int(p.Kind)+padding)
		a.count, a.first, a.room, a.indices = uint32(total), uint32(first), uint32(room), ir.SliceAddr(g.indices)
		if !w.sink.Run(p.routines[stages.Geometry][single], unsafe.Pointer(a)) {
			return false
		}
		w.sink.Trim(int(a.used))
		made := raster.Primitives{Count: int(a.written) / 2 / int(p.Kind), Indices: bytesOf(g.indices), Short: true}
		w.counts.GeometryPrimitives += uint64(made.Count)
		if !w.submit(&made) {
			return false
		}
	}
	w.counts.GeometryInvocations += uint64(total)
	return true
}

// emitGeometry gives each invocation a lane. Vertices go straight to the rasterizer. Each lane lists
// its primitives apart, and the lists are joined in order when the vector has finished.
func (l *Link) emitGeometry(h *host) {
	var at geometryArgs
	b, arg := h.b, h.b.Arg()
	vector := 4 * b.Lanes()
	s := &strips{
		host: h, output: &l.outputs[stages.Geometry], corners: int(l.Kind), most: h.shader.OutputVertices,
		used: b.Alloc(4),
	}
	s.listSize = roundUp(2*s.corners*max(s.most-s.corners, 0)+16, vector)
	s.lists = b.Alloc(s.listSize * b.Lanes())
	lengths := b.Alloc(vector)
	indices := h.pointer(unsafe.Offsetof(at.indices))

	s.used.StoreI(0, b.I(0))
	next, written := ir.NewVar(h.word(unsafe.Offsetof(at.first))), ir.NewVar(b.I(0))
	b.Loop(func(done ir.Label) {
		i := next.Get()
		s.begin(l.geometryInputs(h, i))
		h.guard(i, func() { h.shader.Emit(b, &h.env) })
		lengths.StoreLanes(0, s.length.Get())

		b.ShortFor(b.I(0), h.count.Sub(i).Min(b.I(int32(b.Lanes()))), 1, func(lane ir.I32) {
			from, to, n := s.lists.Add(lane.MulN(s.listSize)), indices.Add(written.Get()), lengths.Add(lane.ShlN(2)).LoadI(0)
			if s.listSize <= 128 {
				for k := 0; k < s.listSize; k += vector {
					to.StoreLanes(k, from.LoadLanes(k))
				}
			} else {
				b.ShortFor(b.I(0), n, vector, func(k ir.I32) { to.Add(k).StoreLanes(0, from.Add(k).LoadLanes(0)) })
			}
			written.Set(written.Get().Add(n))
		})
		next.Set(i.AddN(b.Lanes()))
		b.BreakIf(done, next.Get().Ge(h.count).Or(s.used.LoadI(0).Gt(h.word(unsafe.Offsetof(at.room)))))
	})
	arg.StoreI(int(unsafe.Offsetof(at.next)), next.Get())
	arg.StoreI(int(unsafe.Offsetof(at.used)), s.used.LoadI(0))
	arg.StoreI(int(unsafe.Offsetof(at.written)), written.Get())
}

// geometryInputs sets the host's Input for the invocations from i on, and returns their PrimitiveId.
func (l *Link) geometryInputs(h *host, i ir.I32) ir.I32 {
	var at geometryArgs
	b, n := h.b, primitives[h.shader.Primitive].corners
	primitive, invocation := h.item(i), b.I(0)
	if times := h.shader.Invocations; times > 1 {
		item := primitive
		primitive = quotient(b, item, b.F(1/float32(times)))
		invocation = item.Sub(primitive.MulN(times))
	}
	id := h.constant(unsafe.Offsetof(at.ids)).Gather(primitive.ShlN(2), 4)
	corners := h.constant(unsafe.Offsetof(at.corners)).Row(primitive.MulN(4*n), n)
	h.env.Input = func(slot stages.Slot, vertex ir.I32) ir.I32 {
		switch slot {
		case stages.SlotInvocationID:
			return invocation
		case stages.SlotPrimitiveID:
			return id
		}
		row := corners[n-1]
		for k, corner := range corners[:n-1] {
			row = vertex.Eq(b.I(int32(k))).Select(corner, row)
		}
		return l.beforeGeometry().rows.load(b, h.in, row, slot)
	}
	return id
}

// strips turns the vertices that a geometry shader emits into primitives.
type strips struct {
	*host
	output        *output
	corners, most int
	used          ir.Ptr // the number of vertices that have a place; in memory, since any lane adds to it
	lists         ir.Ptr // the indices of each lane's primitives
	listSize      int

	// For each lane of the vector that is running:
	id      ir.I32
	first   ir.I32            // uniform: the first place of the vector
	emitted ir.Var[ir.I32]    // vertices in all
	strip   ir.Var[ir.I32]    // vertices in this strip
	before  [2]ir.Var[ir.I32] // the places of the last vertex but one, and of the last
	length  ir.Var[ir.I32]    // bytes in the list
}

// begin starts a vector of invocations.
func (s *strips) begin(id ir.I32) {
	b := s.b
	s.id, s.first = id, s.used.LoadI(0)
	if s.most <= fewVertices {
		s.used.StoreI(0, s.first.AddN(s.most*b.Lanes()))
	}
	s.emitted, s.strip, s.length = ir.NewVar(b.I(0)), ir.NewVar(b.I(0)), ir.NewVar(b.I(0))
	s.before = [2]ir.Var[ir.I32]{ir.NewVar(b.I(0)), ir.NewVar(b.I(0))}
	s.env.EndPrimitive = func() { s.strip.Set(b.I(0)) }
	s.env.EmitVertex = func(values *stages.Outputs) {
		b.If(s.emitted.Get().Lt(b.I(int32(s.most))), func() { s.extend(s.store(values)) })
	}
}

// store writes a vertex and returns its place.
func (s *strips) store(values *stages.Outputs) ir.I32 {
	n, stride := s.emitted.Get(), s.output.stride()
	s.emitted.Set(n.AddN(1))
	if s.most <= fewVertices {
		offsets := s.spaced(s.most * stride).Add(n.MulN(stride))
		s.output.emit(s.host, s.out.Add(s.first.MulN(stride)), offsets, values, s.id)
		return s.first.Add(s.spaced(s.most)).Add(n)
	}
	first, active := s.used.LoadI(0), s.b.Active()
	s.used.StoreI(0, first.Add(active.Count()))
	place := first.Add(active.Rank())
	s.output.emit(s.host, s.out, place.MulN(stride), values, s.id)
	return place
}

// extend adds a vertex to the strip, and lists the primitive that it completes.
func (s *strips) extend(place ir.I32) {
	b, n := s.b, s.strip.Get()
	older, old := s.before[0].Get(), s.before[1].Get()
	b.If(n.Ge(b.I(int32(s.corners-1))), func() {
		words := []ir.I32{place}
		switch s.corners {
		case 2:
			words[0] = old.Or(place.ShlN(16))
		case 3:
			odd := n.AndN(1).Ne(b.I(0))
			third := odd.Select(old, place) // repeated, since a row of four words is one store
			words = []ir.I32{older.Or(odd.Select(place, old).ShlN(16)), third, third, third}
		}
		s.lists.StoreRow(s.spaced(s.listSize).Add(s.length.Get()), words)
		s.length.Set(s.length.Get().AddN(2 * s.corners))
	})
	s.strip.Set(n.AddN(1))
	s.before[0].Set(old)
	s.before[1].Set(place)
}
