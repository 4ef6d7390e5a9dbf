package front

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

type index interface{ uint16 | uint32 }

// A mesh is a chunk of a draw's primitives, and the vertices to shade for them:
// those whose indices run up from first, or else those in list.
type mesh struct {
	raster.Primitives
	vertices int
	first    uint32
	list     []uint32
}

// assembly is a worker's memory for making meshes.
type assembly struct {
	assembled, distinct, renumbered, repeated []uint32

	recent *[recentSize]uint16 // by a hash of an index, the place in distinct where it may be
	bounds boundsArgs
	cursor cursor
}

// assemble makes the mesh of the primitives that start at the places from lo to hi.
func (w *worker) assemble(m *mesh, lo, hi int) bool {
	s := w.source
	a := &s.program.assembler
	w.counts.InputVertices = uint64(hi - lo)
	restart := s.program.restart && s.IndexSize != 0
	if lo > 0 {
		m.FirstID = uint32(lo / a.step)
	}
	if a.plain() && !restart {
		m.Count = (hi - lo) / a.step
		if s.IndexSize == 0 {
			m.first, m.vertices = uint32(lo), m.Count*a.step
			return true
		}
		m.Indices, m.Short = s.Indices[(s.First+lo)*s.IndexSize:], s.IndexSize == 2
	} else {
		switch s.IndexSize {
		case 0:
			w.assembled = a.appendPrimitives(w.assembled[:0], 0, s.Count, lo, hi)
		case 2:
			assembleIndices(w, m, cast[uint16](s.Indices)[s.First:][:s.Count], lo, hi)
		default:
			assembleIndices(w, m, cast[uint32](s.Indices)[s.First:][:s.Count], lo, hi)
		}
		m.Count, m.Indices = len(w.assembled)/a.corners(), bytesOf(w.assembled)
	}
	switch n := m.Count * a.corners(); {
	case n == 0:
		return true
	case m.Short:
		return findVertices(w, m, cast[uint16](m.Indices)[:n])
	default:
		return findVertices(w, m, cast[uint32](m.Indices)[:n])
	}
}

// assembleIndices fills w.assembled with the indices of the primitives that start from lo to hi.
func assembleIndices[T index](w *worker, m *mesh, indices []T, lo, hi int) {
	p := w.source.program
	a, out := &p.assembler, w.assembled[:0]
	if !p.restart {
		out = a.appendPrimitives(out, 0, len(indices), lo, hi)
	} else {
		start, before := seek(w, indices, lo)
		m.FirstID = uint32(before)
		// A run that goes on this far has all that a primitive before hi needs, and one more after it.
		near := indices[:min(len(indices), hi+a.span+a.step)]
		for at := lo; at < hi; start = at {
			end := nextRestart(near, at)
			out = a.appendPrimitives(out, start, end, lo, hi)
			if at = end + 1; end < hi {
				w.counts.InputVertices--
			}
		}
	}
	for i, place := range out {
		out[i] = uint32(indices[place])
	}
	w.assembled = out
}

// nextRestart returns the place of the first restart from a place on, or the end of the indices.
func nextRestart[T index](indices []T, from int) int {
	if i := slices.Index(indices[from:], ^T(0)); i >= 0 {
		return from + i
	}
	return len(indices)
}

// A cursor remembers how far a worker has looked for restarts in one run of one draw, so that
// its batches together read the indices once.
type cursor struct {
	source       uintptr
	epoch        uint64
	place, start int // the run at place begins at start
	primitives   int // in the runs before it
}

// seek returns the start of the run at a place. If a stage reads PrimitiveId, it also
// returns the number of primitives that start before that place.
func seek[T index](w *worker, indices []T, place int) (start, before int) {
	c, p := &w.cursor, w.source.program
	if source, epoch := uintptr(unsafe.Pointer(w.source)), w.sink.Epoch(); c.source != source || c.epoch != epoch || c.place > place {
		*c = cursor{source: source, epoch: epoch}
	}
	from := c.place
	c.place = place
	if !p.needsID {
		for i := place - 1; i >= from; i-- {
			if indices[i] == ^T(0) {
				c.start = i + 1
				break
			}
		}
		return c.start, 0
	}
	a := &p.assembler
	for end := nextRestart(indices[:place], from); end < place; end = nextRestart(indices[:place], c.start) {
		c.primitives += a.count(end - c.start)
		c.start = end + 1
	}
	end := nextRestart(indices[:min(len(indices), place+a.span)], place)
	return c.start, c.primitives + min(a.count(end-c.start), a.before(place-c.start))
}

// costlyShader is the cost from which it pays to look for duplicates, unless the indices are quite dense.
const costlyShader = 600

// findVertices chooses the vertices to shade: the whole range of the indices if that costs
// no more than one for each index, and otherwise the distinct ones.
func findVertices[T index](w *worker, m *mesh, indices []T) bool {
	shader := w.source.program.shaders[stages.Vertex]
	if !shader.SideEffects { // else a vertex that no primitive has would show
		least, most, ok := findBounds(w, indices)
		if !ok {
			return false
		}
		worth := len(indices)
		if shader.Cost > costlyShader && worth > 3*smallInstance {
			worth /= 2
		}
		if most-least < uint32(worth) {
			m.first, m.Bias, m.vertices = least, least, int(most-least)+1
			return true
		}
	}
	m.list = findDistinct(&w.assembly, indices)
	m.vertices, m.Indices, m.Short = len(m.list), bytesOf(w.renumbered), false
	return true
}

const (
	recentBits = 14
	recentSize = 1 << recentBits
)

// findDistinct lists the indices, of which there are under 2^16, with few duplicates, and sets a.renumbered
// to the place of each in that list. The list is padded with its last element.
func findDistinct[T index](a *assembly, indices []T) []uint32 {
	if a.recent == nil {
		a.recent = new([recentSize]uint16)
	}
	a.distinct, a.renumbered = sized(a.distinct, 1<<16), sized(a.renumbered, len(indices))
	recent, list, out := a.recent, (*[1 << 16]uint32)(a.distinct), a.renumbered[:len(indices)]
	n := uint16(0)
	for i, short := range indices {
		// Nothing is cleared between batches: an entry counts only if the list bears it out. With the index
		// written at the end of the list first, the loop needs no branch.
		x := uint32(short)
		entry := &recent[(x+x>>recentBits*0x9e37)%recentSize]
		list[n] = x
		place := min(*entry, n)
		if list[place] != x {
			place = n
		}
		*entry, out[i] = place, uint32(place)
		if place == n {
			n++
		}
	}
	tail := a.distinct[n : int(n)+padding]
	for i := range tail {
		tail[i] = list[n-1]
	}
	return a.distinct[:n]
}

// repeat makes a mesh's primitives those of n instances, whose vertices follow each other.
func (w *worker) repeat(m *mesh, n int) {
	m.Period = uint32(m.Count)
	if m.Indices != nil {
		each, step := m.Count*w.source.program.assembler.corners(), uint32(m.vertices)
		w.repeated = sized(w.repeated, each*n)
		first := w.repeated[:each]
		localize(first, &m.Primitives, step-1)
		for i := 1; i < n; i++ {
			rebase(w.repeated[i*each:][:each], first, -uint32(i)*step, math.MaxUint32)
		}
		m.Indices, m.Short, m.Bias = bytesOf(w.repeated), false, 0
	}
	m.Count *= n
}

// boundsArgs is the argument of the routine that finds the least and the greatest of some indices.
type boundsArgs struct {
	least, most [padding]uint32 // for each lane
	indices     ir.Addr
	bytes       uint32 // at least a vector's
}

// A boundsKey names that routine, by the size of an index.
type boundsKey int

// fewIndices is how many are quicker to scan than to call a routine for.
const fewIndices = 256

func findBounds[T index](w *worker, indices []T) (least, most uint32, ok bool) {
	if len(indices) < fewIndices {
		least = math.MaxUint32
		for _, x := range indices {
			least, most = min(least, uint32(x)), max(most, uint32(x))
		}
		return least, most, true
	}
	p, a, size := w.source.program, &w.bounds, int(unsafe.Sizeof(indices[0]))
	a.indices, a.bytes = ir.SliceAddr(indices), uint32(size*len(indices))
	ok = w.sink.Run(p.bounds[size/4], unsafe.Pointer(a))
	a.indices = ir.Addr{}
	return slices.Min(a.least[:p.lanes]), slices.Max(a.most[:p.lanes]), ok
}

func buildBounds(lanes, size int) *ir.Func {
	var at boundsArgs
	b := ir.NewBuilder("bounds", lanes)
	arg := b.Arg()
	indices, bytes := arg.LoadPtr(int(unsafe.Offsetof(at.indices))), arg.LoadI(int(unsafe.Offsetof(at.bytes)))
	least, most := ir.NewVar(b.I(-1)), ir.NewVar(b.I(0))
	last := bytes.AddN(-4 * lanes) // the last vector overlaps the one before it
	b.ShortFor(b.I(0), bytes, 4*lanes, func(i ir.I32) {
		lo := indices.Add(i.Min(last)).LoadLanes(0)
		hi := lo
		if size == 2 {
			x, y := lo.AndN(0xffff), lo.ShrN(16)
			lo, hi = x.MinU(y), x.MaxU(y)
		}
		least.Set(least.Get().MinU(lo))
		most.Set(most.Get().MaxU(hi))
	})
	arg.StoreLanes(int(unsafe.Offsetof(at.least)), least.Get())
	arg.StoreLanes(int(unsafe.Offsetof(at.most)), most.Get())
	return b.Finish()
}
