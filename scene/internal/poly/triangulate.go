package poly

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
)

// maxDents limits the corners of one concave polygon that do not point outwards, since each ear
// may have to be tested against all of them.
const maxDents = 10_000

// clipper triangulates polygons by cutting off ears (Meisters, "Polygons have ears", 1975).
// It keeps its arrays from one polygon to the next.
type clipper struct {
	normal    geom.Vec // of the last polygon; its length is twice the area
	ring      []ringCorner
	dents     []int // corners that did not point outwards at the start, by increasing x
	queue     []int // corners that may have become ears
	flat      []int // corners found to lie in line with their neighbours
	triangles []int
}

// ringCorner is a corner in the polygon's plane, in which the ring runs anticlockwise.
type ringCorner struct {
	x, y       float64
	prev, next int
	cut        bool
}

// triangulate returns len(outline)-2 triangles as indices into outline, with its winding.
func (c *clipper) triangulate(outline []geom.Vec) ([]int, error) {
	c.normal, c.triangles = geom.Vec{}, c.triangles[:0]
	for i := 2; i < len(outline); i++ {
		c.normal = c.normal.Add(outline[i-1].Sub(outline[0]).Cross(outline[i].Sub(outline[0])))
	}
	if len(outline) > 3 && c.project(outline) {
		if len(c.dents) > maxDents {
			return nil, kilnerr.Unsupported("a concave polygon has %d inward corners and the limit is %d; triangulate it on export", len(c.dents), maxDents)
		}
		c.clip()
		return c.triangles, nil
	}
	for i := 2; i < len(outline); i++ {
		c.triangles = append(c.triangles, 0, i-1, i)
	}
	return c.triangles, nil
}

// project lays the outline in the coordinate plane that it faces most, and reports whether it
// needs more than a fan.
func (c *clipper) project(outline []geom.Vec) (concave bool) {
	axis := 0
	for i, n := range c.normal {
		if math.Abs(n) > math.Abs(c.normal[axis]) {
			axis = i
		}
	}
	u, v := (axis+1)%3, (axis+2)%3
	if c.normal[axis] < 0 {
		u, v = v, u
	}
	n := len(outline)
	c.ring, c.dents = c.ring[:0], c.dents[:0]
	for i, p := range outline {
		c.ring = append(c.ring, ringCorner{x: p[u] - outline[0][u], y: p[v] - outline[0][v], prev: i - 1, next: i + 1})
	}
	c.ring[0].prev, c.ring[n-1].next = n-1, 0
	for i := range c.ring {
		if turn := c.turn(i); turn <= 0 {
			c.dents = append(c.dents, i)
			// A corner written twice hides which way the outline turns there.
			concave = concave || turn < 0 || c.ring[i].at(&c.ring[c.ring[i].next])
		}
	}
	return concave
}

func (p *ringCorner) at(q *ringCorner) bool { return p.x == q.x && p.y == q.y }

// side is positive if p lies to the left of the line from a to b.
func side(a, b, p *ringCorner) float64 {
	return geom.Mul(b.x-a.x, p.y-a.y) - geom.Mul(b.y-a.y, p.x-a.x)
}

func (c *clipper) turn(i int) float64 {
	p := &c.ring[i]
	return side(&c.ring[p.prev], p, &c.ring[p.next])
}

// clip cuts ears until one triangle is left. A cut changes only whether its neighbours are ears,
// so only they are tested again.
func (c *clipper) clip() {
	slices.SortStableFunc(c.dents, func(i, j int) int { return cmp.Compare(c.ring[i].x, c.ring[j].x) })
	c.queue, c.flat = c.queue[:0], c.flat[:0]
	for i := range c.ring {
		c.queue = append(c.queue, i)
	}
	survivor, tested := 0, 0
	for len(c.triangles) < 3*(len(c.ring)-2) {
		i, ear := survivor, true // an outline that crosses itself may have no ear: cut anything
		if tested < len(c.queue) {
			i, ear = c.queue[tested], c.isEar(c.queue[tested])
			tested++
		} else if last := len(c.flat) - 1; last >= 0 {
			i, c.flat = c.flat[last], c.flat[:last]
			ear = !c.ring[i].cut && c.turn(i) == 0
		}
		if ear {
			p := &c.ring[i]
			p.cut, survivor = true, p.next
			c.ring[p.prev].next, c.ring[p.next].prev = p.next, p.prev
			c.triangles = append(c.triangles, p.prev, i, p.next)
			c.queue = append(c.queue, p.prev, p.next)
		}
	}
}

func (c *clipper) isEar(i int) bool {
	b := &c.ring[i]
	if b.cut {
		return false
	}
	a, d := &c.ring[b.prev], &c.ring[b.next]
	if b.at(a) || b.at(d) {
		return true
	}
	if turn := c.turn(i); turn <= 0 {
		if turn == 0 {
			c.flat = append(c.flat, i)
		}
		return false
	}
	first, _ := slices.BinarySearchFunc(c.dents, min(a.x, b.x, d.x), func(j int, x float64) int { return cmp.Compare(c.ring[j].x, x) })
	right := max(a.x, b.x, d.x)
	for _, j := range c.dents[first:] {
		p := &c.ring[j]
		if p.x > right {
			break
		}
		// A bridge to a hole visits its ends twice, and those do not block the ears beside them.
		if !p.cut && side(d, a, p) >= 0 && side(a, b, p) >= 0 && side(b, d, p) >= 0 && !p.at(a) && !p.at(b) && !p.at(d) {
			return false
		}
	}
	return true
}
