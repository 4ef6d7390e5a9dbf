package front

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages"
)

// vertexArgs is the argument of the vertex routine. Vertex i of an instance has the VertexIndex
// first + i or, if listed, first + in[i].
type vertexArgs struct {
	stageArgs
	first, listed uint32
	run           uint32 // how many vertices, in whole vectors, are consecutive and within every buffer
	instance      uint32 // the first

	baseVertex, baseInstance uint32

	// Each of the packed instances has this many vertices.
	perInstance uint32
	inverse     float32

	streams [MaxBuffers]streamArgs
}

func streamOffset(i int) uintptr {
	return unsafe.Offsetof(vertexArgs{}.streams) + uintptr(i)*unsafe.Sizeof(streamArgs{})
}

func (l *Link) emitVertices(h *host, fill filling) {
	var at vertexArgs
	b := h.b
	b.For(b.I(0), h.count, b.Lanes(), func(i ir.I32) {
		local, instance := h.item(i), h.word(unsafe.Offsetof(at.instance))
		if fill == packed {
			n := quotient(b, local, h.word(unsafe.Offsetof(at.inverse)).AsF32())
			local, instance = local.Sub(n.Mul(h.word(unsafe.Offsetof(at.perInstance)))), instance.Add(n)
		}
		words := l.fetchVertices(h, fill, i, local)

		var inputs stages.Outputs
		inputs[stages.SlotVertexIndex], words = words[0], words[1:]
		inputs[stages.SlotInstanceIndex] = instance
		inputs[stages.SlotBaseVertex] = h.word(unsafe.Offsetof(at.baseVertex))
		inputs[stages.SlotBaseInstance] = h.word(unsafe.Offsetof(at.baseInstance))
		for k, s := range l.streams {
			if s.PerInstance {
				s.unpack(b, s.loadAny(h, streamOffset(k), instance), &inputs)
			} else {
				words = s.unpack(b, words, &inputs)
			}
		}
		h.env.Input = func(slot stages.Slot, _ ir.I32) ir.I32 { return inputs[slot] }
		h.guard(i, func() {
			l.outputs[stages.Vertex].emitInOrder(h, i, &h.shader.Emit(b, &h.env).Outputs, ir.I32{})
		})
	})
}

// fetchVertices returns the VertexIndex of the vector that starts at i, and then the words of its attributes.
// local is each lane's vertex within its instance.
func (l *Link) fetchVertices(h *host, fill filling, i, local ir.I32) []ir.I32 {
	var at vertexArgs
	b, first := h.b, h.word(unsafe.Offsetof(at.first))
	each := func(index ir.I32, load func(s *stream, args uintptr) []ir.I32) []ir.I32 {
		words := []ir.I32{index}
		for k := range l.streams {
			if s := &l.streams[k]; !s.PerInstance {
				words = append(words, load(s, streamOffset(k))...)
			}
		}
		return words
	}
	scattered := func() []ir.I32 {
		index := ir.NewVar(local)
		b.If(h.word(unsafe.Offsetof(at.listed)).Ne(b.I(0)), func() {
			if list := h.pointer(unsafe.Offsetof(at.in)); fill == packed {
				index.Set(list.Gather(local.ShlN(2), 4))
			} else {
				index.Set(list.Add(i.ShlN(2)).LoadLanes(0))
			}
		})
		vertex := index.Get().Add(first)
		return each(vertex, func(s *stream, args uintptr) []ir.I32 { return s.loadAny(h, args, vertex) })
	}

	n := 1
	for _, s := range l.streams {
		for _, a := range s.Attributes {
			if !s.PerInstance {
				n += a.Format.Words()
			}
		}
	}
	if fill == packed || n == 1 {
		return scattered()
	}
	return choose(b, n, i.Lt(h.word(unsafe.Offsetof(at.run))), func() []ir.I32 {
		vertex := first.Add(i)
		return each(vertex.Add(b.Lane()), func(s *stream, args uintptr) []ir.I32 { return s.loadRun(h, args, vertex) })
	}, scattered)
}

// choose emits a branch between two ways to make n values.
func choose(b *ir.Builder, n int, condition ir.Mask, then, otherwise func() []ir.I32) []ir.I32 {
	vars := b.Vars(n)
	b.IfElse(condition, func() { vars.Set(then()) }, func() { vars.Set(otherwise()) })
	return vars.Get()
}

// shade runs the vertex shader for n instances of a mesh, and hands them on.
func (w *worker) shade(m *mesh, instance, n int) bool {
	s, a, total := w.source, &w.vertex, m.vertices*n
	if !w.prepare(&a.stageArgs, stages.Vertex, total) {
		return false
	}
	a.first, a.listed, a.run = s.base+m.first, 0, 0
	a.instance, a.perInstance, a.inverse = uint32(s.FirstInstance)+uint32(instance), uint32(m.vertices), 1/float32(m.vertices)
	if m.list != nil {
		a.listed, a.in = 1, ir.SliceAddr(m.list)
	} else if a.first < w.whole {
		a.run = min(uint32(total), w.whole-a.first) &^ uint32(s.program.lanes-1)
	}
	if !w.sink.Run(s.program.routines[stages.Vertex][s.fill], unsafe.Pointer(a)) {
		return false
	}
	w.counts.VertexInvocations += uint64(total)
	switch p := s.program; {
	case p.last == stages.Vertex:
		return w.submit(&m.Primitives)
	case p.shaders[stages.TessEval] != nil:
		return w.tessellate(a.out, w.localize(&m.Primitives, p.assembler.corners(), total), w.countIDs(&m.Primitives))
	default:
		return w.grow(a.out, w.localize(&m.Primitives, p.assembler.corners(), total), w.countIDs(&m.Primitives))
	}
}
