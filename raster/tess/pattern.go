package tess

// Padding is the number of elements that may be read past the end of each slice of a Pattern, so that
// generated code can load whole vectors. They hold harmless values.
const Padding = 64

// Pattern is the tessellation of a patch. Point i lies at
//
//	u = (U[i] + roundEven(DU[i] * fractions[Level[i] & 15])) * Unit
//	v = (V[i] + roundEven(DV[i] * fractions[Level[i] >> 4])) * Unit
//
// and, in a triangle, w = 1 - u - v. With equal spacing DU, DV and Level are empty and their terms are zero.
type Pattern struct {
	Key Key
	// U, V, DU and DV hold whole numbers.
	U, V, DU, DV []float32
	Level        []uint8
	// Indices lists the corners of each primitive.
	Indices []uint16

	mode Mode
}

// Unit is the step of tessellation coordinates.
const Unit = 1.0 / one

// Build makes p the pattern that k names, reusing its memory. The key must not be zero.
func (p *Pattern) Build(k Key) {
	p.Reset()
	p.Key, p.mode = k, k.mode()
	switch p.mode.Domain {
	case Triangles:
		p.triangles()
	case Quads:
		p.quads()
	default:
		p.isolines()
	}
	if p.mode.Points {
		p.Indices = p.Indices[:0]
		for i := range p.U {
			p.Indices = append(p.Indices, uint16(i))
		}
	}
	p.Pad()
}

// Reset empties p and keeps its memory.
func (p *Pattern) Reset() {
	*p = Pattern{U: p.U[:0], V: p.V[:0], DU: p.DU[:0], DV: p.DV[:0], Level: p.Level[:0], Indices: p.Indices[:0]}
}

// Pad restores the Padding after the slices have been appended to.
func (p *Pattern) Pad() {
	p.U, p.V, p.DU, p.DV = pad(p.U), pad(p.V), pad(p.DU), pad(p.DV)
	p.Level, p.Indices = pad(p.Level), pad(p.Indices)
}

// pad returns s with Padding zeros beyond its length.
func pad[T any](s []T) []T { return append(s, make([]T, Padding)...)[:len(s)] }

// point adds a point whose coordinates slide with the given levels, and returns its index.
func (p *Pattern) point(u, v coord, levelU, levelV int) uint16 {
	p.U, p.V = append(p.U, float32(u.from)), append(p.V, float32(v.from))
	if p.mode.Spacing != Equal {
		p.DU, p.DV = append(p.DU, float32(u.to-u.from)), append(p.DV, float32(v.to-v.from))
		p.Level = append(p.Level, uint8(levelU|levelV<<4))
	}
	return uint16(len(p.U) - 1)
}

// triangle adds a triangle that is given with a positive area.
func (p *Pattern) triangle(a, b, c uint16) {
	if p.mode.Negative {
		b, c = c, b
	}
	p.Indices = append(p.Indices, a, b, c)
}

// ring is a closed loop of points that runs with its inside on the left.
type ring struct {
	points [4*MaxLevel + 1]uint16
	starts [5]int // where each side begins in points; a side ends on the next one's first point
}

func (r *ring) side(s int) []uint16 { return r.points[r.starts[s] : r.starts[s+1]+1] }

// trace fills r with a loop whose side s has segments(s) segments and whose points are at(s, i).
func (r *ring) trace(sides int, segments func(s int) int, at func(s, i int) uint16) {
	n := 0
	for s := range sides {
		for i := range segments(s) {
			r.points[n] = at(s, i)
			n++
		}
		r.starts[s+1] = n
	}
	if n == 0 {
		r.points[0] = at(0, 0)
	}
	r.points[n] = r.points[0]
}

// rim adds the outer edges. Side s has the given level, and place maps a distance along it to (u, v).
func (p *Pattern) rim(r *ring, levels []int, place func(s int, t coord) (u, v coord)) {
	var edge [MaxLevel + 1]coord
	segments := func(s int) int { return p.Key.segments(levels[s]) }
	r.trace(len(levels), segments, func(s, i int) uint16 {
		if i == 0 {
			p.mode.Spacing.cut(&edge, segments(s))
		}
		u, v := place(s, edge[i])
		return p.point(u, v, levels[s], levels[s])
	})
}

// onTriangle returns the point at t along side s of a ring whose corners project to depth on the outer edges.
func onTriangle(s int, t, depth coord) (u, v coord) {
	shift := depth.third()
	rising, falling := t.minus(shift), t.flip().minus(shift)
	level := rising.flip().minus(falling)
	switch s {
	case 0:
		return rising, level
	case 1:
		return falling, rising
	}
	return level, falling
}

// triangles subdivides a triangle into concentric rings, each with two segments fewer on a side.
func (p *Pattern) triangles() {
	var rings [2]ring
	outside, inside := &rings[0], &rings[1]
	p.rim(outside, []int{1, 2, 0}, func(s int, t coord) (u, v coord) { return onTriangle(s, t, zero) })

	var memory [MaxLevel + 1]coord
	n := p.Key.segments(inner)
	edge := p.mode.Spacing.cut(&memory, n)
	for k := 1; 2*k <= n; k++ {
		inside.trace(3, func(int) int { return n - 2*k }, func(s, i int) uint16 {
			u, v := onTriangle(s, edge[k+i], edge[k])
			return p.point(u, v, inner, inner)
		})
		for s := range 3 {
			p.stitch(outside.side(s), inside.side(s))
		}
		outside, inside = inside, outside
	}
	if n%2 == 1 {
		p.triangle(outside.points[0], outside.points[1], outside.points[2])
	}
}

// onQuad returns the point at t along side s of the unit square.
func onQuad(s int, t coord) (u, v coord) {
	switch s {
	case 0:
		return t, zero
	case 1:
		return full, t
	case 2:
		return t.flip(), full
	}
	return zero, t.flip()
}

// quads subdivides a square into a grid, whose diagonals point at the middle, and a rim.
func (p *Pattern) quads() {
	var outside, inside ring
	p.rim(&outside, []int{1, 2, 3, 0}, onQuad)
	m, n := p.Key.segments(inner), p.Key.segments(inner+1)
	if m == 1 {
		p.triangle(0, 1, 2)
		p.triangle(0, 2, 3)
		return
	}

	var memory [2][MaxLevel + 1]coord
	us, vs := p.mode.Spacing.cut(&memory[0], m), p.mode.Spacing.cut(&memory[1], n)
	first := len(p.U)
	for _, v := range vs[1:n] {
		for _, u := range us[1:m] {
			p.point(u, v, inner, inner+1)
		}
	}
	w, h := m-2, n-2 // the grid's cells
	at := func(x, y int) uint16 { return uint16(first + y*(w+1) + x) }
	inside.trace(4, func(s int) int { return [2]int{w, h}[s%2] }, func(s, i int) uint16 {
		return [4]uint16{at(i, 0), at(w, i), at(w-i, h), at(0, h-i)}[s]
	})
	for s := range 4 {
		p.stitch(outside.side(s), inside.side(s))
	}
	for y := range h {
		for x := range w {
			a, b, c, d := at(x, y), at(x+1, y), at(x+1, y+1), at(x, y+1)
			if (2*x < w) != (2*y < h) {
				a, b, c, d = b, c, d, a
			}
			p.triangle(a, b, c)
			p.triangle(a, c, d)
		}
	}
}

// isolines makes lines of constant v, none of them at v = 1.
func (p *Pattern) isolines() {
	var memory [2][MaxLevel + 1]coord
	lines := p.Key.segments(0)
	us := p.mode.Spacing.cut(&memory[0], p.Key.segments(1))
	for _, v := range Equal.cut(&memory[1], lines)[:lines] {
		for i, u := range us {
			if at := p.point(u, v, 1, 0); i > 0 {
				p.Indices = append(p.Indices, at-1, at)
			}
		}
	}
}
