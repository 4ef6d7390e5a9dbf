package geom

import (
	"math"

	"github.com/kiln/kiln/stages/sl"
)

// Accumulate adds b times weight to a.
func (a *Affine) Accumulate(b *Affine, weight float64) {
	for i := range a {
		a[i] = a[i].Add(b[i].Scale(weight))
	}
}

// undefined is the box of points of which one is not finite.
func undefined() Box { return Box{Min: Vec{math.NaN()}} }

// Measure returns the box around the points. If one of them is not finite, neither is the box.
func Measure(points []sl.Vec3) Box {
	if len(points) == 0 {
		return EmptyBox()
	}
	low, high := points[0], points[0]
	for _, p := range points {
		// Few points are outside the box so far, and a NaN is never inside it.
		if p.X >= low.X && p.X <= high.X && p.Y >= low.Y && p.Y <= high.Y && p.Z >= low.Z && p.Z <= high.Z {
			continue
		}
		low = sl.Vec3{X: min(low.X, p.X), Y: min(low.Y, p.Y), Z: min(low.Z, p.Z)}
		high = sl.Vec3{X: max(high.X, p.X), Y: max(high.Y, p.Y), Z: max(high.Z, p.Z)}
	}
	return Box{FromVec3(low), FromVec3(high)}
}

// Bounds returns the box around the transformed points, given the box around them as they are.
// If one of them is not finite, neither is the box.
func Bounds(points []sl.Vec3, measured Box, a Affine) Box {
	box := EmptyBox()
	for _, corner := range measured.Corners() {
		p := a.Point(corner)
		if !p.Finite() {
			return undefined()
		}
		box.Include(p)
	}
	if a.keepsAxes() {
		return box
	}
	box = EmptyBox()
	for _, p := range points {
		box.Include(a.Point(FromVec3(p)))
	}
	return box
}

// keepsAxes reports whether each coordinate of a's result depends on at most one of its argument.
func (a *Affine) keepsAxes() bool {
	for i := range 3 {
		x, y, z := a[0][i] != 0, a[1][i] != 0, a[2][i] != 0
		if x && y || y && z || z && x {
			return false
		}
	}
	return true
}

// Reach returns, for each of four directions, how far along it the transformed points go.
func Reach(points []sl.Vec3, a Affine, directions [4]Vec) (reach [4]float64) {
	var d [4]Vec
	for i, v := range directions {
		d[i] = Vec{a[0].Dot(v), a[1].Dot(v), a[2].Dot(v)}
		reach[i] = math.Inf(-1)
	}
	for _, p := range points {
		x, y, z := float64(p.X), float64(p.Y), float64(p.Z)
		for i := range d {
			if along := Mul(d[i][0], x) + Mul(d[i][1], y) + Mul(d[i][2], z); along > reach[i] {
				reach[i] = along
			}
		}
	}
	for i, v := range directions {
		reach[i] += a[3].Dot(v)
	}
	return reach
}

// Radius returns the distance from center to the farthest of the transformed points.
func Radius(points []sl.Vec3, a Affine, center Vec) float64 {
	a[3] = a[3].Sub(center)
	farthest := 0.0
	for _, p := range points {
		if v := a.Point(FromVec3(p)); v.Dot(v) > farthest {
			farthest = v.Dot(v)
		}
	}
	return math.Sqrt(farthest)
}

// Volume returns six times that of a tetrahedron, negative if abc runs anticlockwise as o sees it.
func Volume(o, a, b, c sl.Vec3) float64 {
	x, y, z := float64(a.X), float64(a.Y), float64(a.Z)
	bx, by, bz := float64(b.X)-x, float64(b.Y)-y, float64(b.Z)-z
	cx, cy, cz := float64(c.X)-x, float64(c.Y)-y, float64(c.Z)-z
	return Mul(x-float64(o.X), Mul(by, cz)-Mul(bz, cy)) + Mul(y-float64(o.Y), Mul(bz, cx)-Mul(bx, cz)) + Mul(z-float64(o.Z), Mul(bx, cy)-Mul(by, cx))
}
