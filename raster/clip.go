package raster

import "math"

// Clipping is Sutherland and Hodgman's, in clip space and double precision. Few primitives need it, so it is
// Go code. Every product is converted before it is added, or some machines would fuse the two and round differently.

// The planes, in the order in which they cut. The shader's clip distances follow.
const (
	nearPlane = iota
	farPlane
	sidePlanes  // four: the guard band's low and high side in x, then in y
	userPlanes  = sidePlanes + 4
	maxPlanes   = userPlanes + MaxDistances
	maxPolygon  = 3 + maxPlanes
	guardMargin = 2 * subPixels // so that a vertex at the band's edge, once snapped, is inside these planes
)

// A clipVertex is a corner of the polygon that is being clipped.
type clipVertex struct {
	position [4]float64
	distance [maxPlanes]float64
	weight   [3]float64 // of the primitive's vertices
	original int        // which of those it is, or -1
}

type clipper struct {
	polygons [2][2 * maxPolygon]clipVertex
	corners  []uint32
}

// clip cuts a primitive to the clip volume and queues what is left.
func (s *Sink) clip(v [3]uint32) {
	p, n := s.program, int(s.program.state.Kind)
	view := &s.draw.Viewports.views[0]
	if p.layout.Viewport {
		view = &s.draw.Viewports.views[s.vertex(v[0])[p.words.viewport]%MaxViewports]
	}
	polygon, spare := s.clipper.polygons[0][:n], s.clipper.polygons[1][:0]
	for i := range polygon {
		polygon[i] = clipVertex{original: i}
		polygon[i].weight[i] = 1
		if !polygon[i].load(s.vertex(v[i]), p, view) {
			return
		}
	}
	if s.culledByDistance(v[:n]) {
		return
	}
	for plane := range userPlanes + p.layout.Clip {
		if outside(polygon, plane) {
			polygon, spare = cut(polygon, spare[:0], plane, n == 3), polygon
			if len(polygon) < n || len(polygon) > maxPolygon {
				return
			}
		}
	}
	corners := s.clipper.corners[:0]
	for i := range polygon {
		if !(polygon[i].position[3] > 0) {
			return // it passes through the eye, so it is seen edge on
		}
		corners = append(corners, s.storeClipped(&polygon[i], v, view))
	}
	s.clipper.corners = corners
	switch {
	case n < 3:
		s.queue = append(s.queue, corners...)
	case p.shape != Triangles:
		s.queueOutline(corners)
	default:
		for i := 2; i < len(corners); i++ {
			s.queue = append(s.queue, corners[0], corners[i-1], corners[i])
		}
	}
}

func number(word uint32) float64 { return float64(math.Float32frombits(word)) }
func wordOf(x float64) uint32    { return math.Float32bits(float32(x)) }

// load reads a vertex, undoing its projection if it had one. It reports false if the vertex is not finite.
func (c *clipVertex) load(words []uint32, p *Program, view *view) bool {
	pos, projected := &c.position, words[0]&unclipped == 0
	if projected {
		w := 1 / number(words[3])
		for i, snapped := range [2]int32{int32(words[0]) >> 1, int32(words[1])} {
			pos[i] = (float64(snapped) - float64(view.offset[i])) / float64(view.scale[i]) * w
		}
		pos[2], pos[3] = number(words[2])*w, w
	} else {
		*pos = [4]float64{number(words[0] &^ unclipped), number(words[1]), number(words[2]), number(words[3])}
	}
	if !p.layout.DepthClamp {
		c.distance[nearPlane], c.distance[farPlane] = pos[2], pos[3]-pos[2]
	}
	for i := range 2 {
		fromCentre := float64(pos[i]*float64(view.scale[i])) + float64(pos[3]*(float64(view.offset[i])-guardCentre*subPixels))
		reach := float64(pos[3] * (guardBand*subPixels + guardMargin))
		c.distance[sidePlanes+2*i], c.distance[sidePlanes+2*i+1] = reach+fromCentre, reach-fromCentre
	}
	for i := range p.layout.Clip {
		// An infinite distance still says on which side the vertex is.
		c.distance[userPlanes+i] = max(-math.MaxFloat32, min(number(words[p.words.clip+i]), math.MaxFloat32))
	}
	sum := pos[2]
	for _, d := range c.distance {
		sum += d
	}
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// culledByDistance reports whether some cull distance is negative at every vertex.
func (s *Sink) culledByDistance(v []uint32) bool {
	for i := range s.program.layout.Cull {
		all := true
		for _, at := range v {
			all = all && number(s.vertex(at)[s.program.words.cull+i]) < 0
		}
		if all {
			return true
		}
	}
	return false
}

func outside(polygon []clipVertex, plane int) bool {
	for i := range polygon {
		if polygon[i].distance[plane] < 0 {
			return true
		}
	}
	return false
}

// cut appends to out the part of a polygon, or if it is not closed a line or point, that is inside a plane.
func cut(polygon, out []clipVertex, plane int, closed bool) []clipVertex {
	for i := range polygon {
		a, b := &polygon[i], &polygon[(i+1)%len(polygon)]
		aIn, bIn := a.distance[plane] >= 0, b.distance[plane] >= 0
		if aIn {
			out = append(out, *a)
		}
		if aIn == bIn || !closed && i == len(polygon)-1 {
			continue
		}
		// Always from the inside out, so that two triangles find the same point on an edge that they share.
		if bIn {
			a, b = b, a
		}
		t := a.distance[plane] / (a.distance[plane] - b.distance[plane])
		c := clipVertex{original: -1}
		lerp(c.position[:], a.position[:], b.position[:], t)
		lerp(c.distance[:], a.distance[:], b.distance[:], t)
		lerp(c.weight[:], a.weight[:], b.weight[:], t)
		c.distance[plane] = 0
		out = append(out, c)
	}
	return out
}

func lerp(to, a, b []float64, t float64) {
	for i := range to {
		to[i] = a[i] + float64(t*(b[i]-a[i]))
	}
}

// storeClipped puts a corner of the clipped primitive v in the arena, projected.
func (s *Sink) storeClipped(c *clipVertex, v [3]uint32, view *view) uint32 {
	if c.original >= 0 && s.vertex(v[c.original])[0]&unclipped == 0 {
		return s.withFlat(v[c.original], v[0])
	}
	at, words := s.newVertex()
	first := s.vertex(v[0])
	for w := headerWords; w < len(words); w++ {
		sum := number(first[w])
		for k := 1; k < int(s.program.state.Kind); k++ {
			sum += float64(c.weight[k] * (number(s.vertex(v[k])[w]) - number(first[w])))
		}
		words[w] = wordOf(sum)
	}
	s.copyFlat(words, v[0])

	const lowest, highest = (guardCentre-guardBand)*subPixels - guardMargin, (guardCentre+guardBand)*subPixels + guardMargin
	w := c.position[3]
	for i := range 2 {
		at := float64(c.position[i]/w*float64(view.scale[i])) + float64(view.offset[i])
		if !(at > lowest) {
			at = lowest
		}
		words[i] = uint32(int32(math.RoundToEven(min(at, highest))))
	}
	z := c.position[2] / w
	if !s.program.layout.DepthClamp {
		z = max(0, min(z, 1))
	}
	words[0], words[2], words[3] = words[0]<<1, wordOf(z), wordOf(1/w)
	return at
}
