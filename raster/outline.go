package raster

import "encoding/binary"

// In the polygon modes for lines and points, a triangle is queued once for each corner, turned so that this
// corner comes first. The first one or two vertices are drawn; all three decide facing and depth bias.

// outlineQueue is how many words of the queue are culled together.
const outlineQueue = 3 * 256

// submitOutlines queues the edges or corners of triangles from to from+n.
func (s *Sink) submitOutlines(p *Primitives, from, n int) {
	for i := from; i < from+n && !s.full; i++ {
		var v [3]uint32
		flags := uint32(0)
		for k := range v {
			v[k] = s.vertices + min(p.index(3*i+k)-p.Bias, s.vertexCount-1)*s.program.stride
			flags |= s.vertex(v[k])[0]
		}
		if s.program.layout.PrimitiveID == CountedID {
			v[0] = s.withID(v[0], p.id(i))
		}
		if flags&unclipped != 0 {
			s.clip(v)
		} else {
			v[1], v[2] = s.withFlat(v[1], v[0]), s.withFlat(v[2], v[0])
			s.queueOutline(v[:])
		}
		if len(s.queue) >= outlineQueue || i == from+n-1 {
			s.flushQueue()
			s.linkIfLarge(i + 1)
		}
	}
}

func (s *Sink) queueOutline(polygon []uint32) {
	n := len(polygon)
	for i, v := range polygon {
		s.queue = append(s.queue, v, polygon[(i+1)%n], polygon[(i+2)%n])
	}
}

// withFlat returns a vertex that is v with the flat words of the provoking vertex.
func (s *Sink) withFlat(v, provoking uint32) uint32 {
	if len(s.program.flat) == 0 {
		return v
	}
	at, words := s.newVertex()
	copy(words, s.vertex(v))
	s.copyFlat(words, provoking)
	return at
}

func (s *Sink) copyFlat(to []uint32, provoking uint32) {
	from := s.vertex(provoking)
	for _, w := range s.program.flat {
		to[w] = from[w]
	}
}

// index returns the i-th index.
func (p *Primitives) index(i int) uint32 {
	switch p.indexSize() {
	case 0:
		return uint32(i)
	case 2:
		return uint32(binary.NativeEndian.Uint16(p.Indices[2*i:]))
	}
	return binary.NativeEndian.Uint32(p.Indices[4*i:])
}
