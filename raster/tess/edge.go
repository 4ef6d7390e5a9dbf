package tess

import (
	"cmp"
	"math/bits"
	"slices"
)

// one is the coordinate 1 in fixed point.
const one = 1 << 24

// coord is one coordinate of a point, in fixed point, at the fractions 0 and 1.
type coord struct{ from, to int32 }

var zero, full = coord{}, coord{one, one}

// flip returns 1-c.
func (c coord) flip() coord { return coord{one - c.from, one - c.to} }

// third returns c/3, rounded down.
func (c coord) third() coord { return coord{c.from / 3, c.to / 3} }

func (c coord) minus(d coord) coord { return coord{c.from - d.from, c.to - d.to} }

// ratio returns i/n in fixed point.
func ratio(i, n int) int32 { return int32((uint32(i)*one + uint32(n)/2) / uint32(n)) }

// cut returns the n+1 points of an edge of n segments, in the memory of points.
//
// With fractional spacing they slide from those of n-2 equal segments, two of them doubled, to those of n.
func (s Spacing) cut(points *[MaxLevel + 1]coord, n int) []coord {
	for i := 0; 2*i <= n; i++ {
		to := ratio(i, n)
		c := coord{to, to}
		if s != Equal && n > 2 {
			before := i
			if i > newest(n/2-1) {
				before--
			}
			c.from = ratio(before, n-2)
		}
		points[i], points[n-i] = c, c.flip()
	}
	return points[:n+1]
}

// As a level rises, each half of an edge gains segments one at a time, numbered from 0. They appear between
// the older ones, like the marks of a ruler: the middle, then the quarters, then the eighths. This keeps the
// short segments away from each other, and lets stitch keep its triangles when a segment is added.

// newest returns the place of segment h, from the end of the edge, when it appears.
func newest(h int) int {
	if h == 0 {
		return 0
	}
	return 2*(h-1<<(bits.Len(uint(h))-1)) + 1
}

// ruler lists the segments of half of the finest edge by their place.
var ruler = func() (order [MaxLevel / 2]int) {
	mark := func(h int) int { return newest(h) * MaxLevel >> bits.Len(uint(h)) }
	for h := range order {
		order[h] = h
	}
	slices.SortFunc(order[:], func(a, b int) int { return cmp.Compare(mark(a), mark(b)) })
	return order
}()

// stitch fills the trapezoid between two parallel rows of points. The inner row lies to the left of the
// outer one, and is an edge with the segment at each end removed. The triangles mirror about the middle.
func (p *Pattern) stitch(outside, inside []uint16) {
	a, b := len(outside)-1, len(inside)+1
	i, j := 0, 0
	step := func(outer bool) {
		if outer {
			p.triangle(outside[i], outside[i+1], inside[j])
			i++
		} else {
			p.triangle(outside[i], inside[j+1], inside[j])
			j++
		}
	}
	var memory [MaxLevel]bool
	half := memory[:0]
	for _, h := range ruler {
		if 0 < h && h < b/2 {
			half = append(half, false)
		}
		if h < a/2 {
			half = append(half, true)
		}
	}
	for _, outer := range half {
		step(outer)
	}
	if b%2 == 1 {
		step(false)
	}
	if a%2 == 1 {
		step(true)
	}
	for _, outer := range slices.Backward(half) {
		step(outer)
	}
}
