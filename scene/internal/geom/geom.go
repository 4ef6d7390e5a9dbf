// Package geom is the double-precision geometry that places a scene before its shaders run.
//
// All of it feeds pixels, so every product is rounded before it is added (Go would otherwise fuse
// the two on some machines), and the transcendental functions are its own.
package geom

import (
	"math"

	"github.com/kiln/kiln/stages/sl"
)

// Vec is a point or a direction.
type Vec [3]float64

// FromVec3 widens v.
func FromVec3(v sl.Vec3) Vec { return Vec{float64(v.X), float64(v.Y), float64(v.Z)} }

// Vec3 rounds a to single precision.
func (a Vec) Vec3() sl.Vec3 { return sl.Vec3{X: float32(a[0]), Y: float32(a[1]), Z: float32(a[2])} }

// Add returns a + b.
func (a Vec) Add(b Vec) Vec { return Vec{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// Sub returns a - b.
func (a Vec) Sub(b Vec) Vec { return Vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Scale returns a * s.
func (a Vec) Scale(s float64) Vec { return Vec{Mul(a[0], s), Mul(a[1], s), Mul(a[2], s)} }

// Dot returns the dot product.
func (a Vec) Dot(b Vec) float64 { return Mul(a[0], b[0]) + Mul(a[1], b[1]) + Mul(a[2], b[2]) }

// Cross returns the cross product.
func (a Vec) Cross(b Vec) Vec {
	return Vec{
		Mul(a[1], b[2]) - Mul(a[2], b[1]),
		Mul(a[2], b[0]) - Mul(a[0], b[2]),
		Mul(a[0], b[1]) - Mul(a[1], b[0]),
	}
}

// Length returns the Euclidean length.
func (a Vec) Length() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a scaled to length 1, or zero if it has no direction.
func (a Vec) Unit() Vec {
	length := a.Length()
	if !(length > 0) || math.IsInf(length, 0) {
		return Vec{}
	}
	return a.Scale(1 / length)
}

// Finite reports whether a is a number that single precision can hold.
func (a Vec) Finite() bool {
	return math.Abs(a[0]) <= math.MaxFloat32 && math.Abs(a[1]) <= math.MaxFloat32 && math.Abs(a[2]) <= math.MaxFloat32
}

// Box is an axis-aligned box. Start one with EmptyBox.
type Box struct{ Min, Max Vec }

// EmptyBox returns the box that holds nothing.
func EmptyBox() Box {
	inf := math.Inf(1)
	return Box{Vec{inf, inf, inf}, Vec{-inf, -inf, -inf}}
}

// Empty reports whether b holds nothing.
func (b Box) Empty() bool { return b.Min[0] > b.Max[0] }

// Include grows b to hold p.
func (b *Box) Include(p Vec) {
	for i, x := range p {
		if x < b.Min[i] {
			b.Min[i] = x
		}
		if x > b.Max[i] {
			b.Max[i] = x
		}
	}
}

// Union grows b to hold c.
func (b *Box) Union(c Box) {
	if !c.Empty() {
		b.Include(c.Min)
		b.Include(c.Max)
	}
}

// Center returns the middle of b.
func (b Box) Center() Vec { return b.Min.Add(b.Max).Scale(0.5) }

// Size returns the lengths of b's sides.
func (b Box) Size() Vec { return b.Max.Sub(b.Min) }

// Corners returns the eight corners of b.
func (b Box) Corners() (corners [8]Vec) {
	ends := [2]Vec{b.Min, b.Max}
	for i := range corners {
		corners[i] = Vec{ends[i&1][0], ends[i>>1&1][1], ends[i>>2][2]}
	}
	return corners
}

// Affine is a transform: the images of the three axes, then of the origin.
type Affine [4]Vec

// Identity returns the transform that changes nothing.
func Identity() Affine { return Affine{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}} }

// Translation returns the transform that moves by t.
func Translation(t Vec) Affine { return Affine{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, t} }

// Scaling returns the transform that scales each axis.
func Scaling(s Vec) Affine { return Affine{{s[0], 0, 0}, {0, s[1], 0}, {0, 0, s[2]}} }

// FromMat4 widens m, dropping its bottom row.
func FromMat4(m sl.Mat4) (a Affine) {
	for i, c := range m {
		a[i] = Vec{float64(c.X), float64(c.Y), float64(c.Z)}
	}
	return a
}

// Mat4 rounds a to single precision.
func (a Affine) Mat4() (m sl.Mat4) {
	for i, c := range a {
		m[i] = sl.Vec4{X: float32(c[0]), Y: float32(c[1]), Z: float32(c[2])}
	}
	m[3].W = 1
	return m
}

// Direction transforms v, ignoring the translation.
func (a *Affine) Direction(v Vec) Vec {
	return Vec{
		Mul(a[0][0], v[0]) + Mul(a[1][0], v[1]) + Mul(a[2][0], v[2]),
		Mul(a[0][1], v[0]) + Mul(a[1][1], v[1]) + Mul(a[2][1], v[2]),
		Mul(a[0][2], v[0]) + Mul(a[1][2], v[1]) + Mul(a[2][2], v[2]),
	}
}

// Point transforms p.
func (a *Affine) Point(p Vec) Vec { return a.Direction(p).Add(a[3]) }

// Mul returns the transform that applies b, then a.
func (a Affine) Mul(b Affine) Affine {
	return Affine{a.Direction(b[0]), a.Direction(b[1]), a.Direction(b[2]), a.Point(b[3])}
}

// Mirrors reports whether a turns right-handed axes into left-handed ones.
func (a Affine) Mirrors() bool { return a[0].Cross(a[1]).Dot(a[2]) < 0 }

// Normals returns the transform for a's surface normals: its inverse transpose, scaled so that
// the longest axis has length 1. It exists even where a flattens one axis.
func (a Affine) Normals() Affine {
	n := Affine{a[1].Cross(a[2]), a[2].Cross(a[0]), a[0].Cross(a[1])}
	longest := max(n[0].Length(), n[1].Length(), n[2].Length())
	if longest == 0 {
		return Identity()
	}
	if a.Mirrors() {
		longest = -longest
	}
	return Affine{n[0].Scale(1 / longest), n[1].Scale(1 / longest), n[2].Scale(1 / longest)}
}

// Aim returns the rigid transform of an eye that looks down its own -Z axis along forward, with
// its Y axis as near to up as can be.
func Aim(eye, forward, up Vec) Affine {
	z := forward.Unit().Scale(-1)
	if z == (Vec{}) {
		z = Vec{0, 0, 1}
	}
	for _, up := range []Vec{up.Unit(), {0, 0, -1}} {
		if x := up.Cross(z); x.Length() > 1e-9 {
			return Affine{x.Unit(), z.Cross(x.Unit()), z, eye}
		}
	}
	return Affine{{z[2], 0, 0}, {0, 1, 0}, z, eye}
}

// InverseRigid inverts a transform that only rotates and moves.
func (a Affine) InverseRigid() (inverse Affine) {
	for i := range 3 {
		inverse[i] = Vec{a[0][i], a[1][i], a[2][i]}
	}
	inverse[3] = inverse.Direction(a[3]).Scale(-1)
	return inverse
}

// Quat is a rotation as a quaternion (x, y, z, w). It need not have length 1; zero is no rotation.
type Quat [4]float64

func (q Quat) dot(r Quat) float64 {
	return Mul(q[0], r[0]) + Mul(q[1], r[1]) + Mul(q[2], r[2]) + Mul(q[3], r[3])
}

func (q Quat) mix(s float64, r Quat, t float64) (sum Quat) {
	for i := range sum {
		sum[i] = Mul(q[i], s) + Mul(r[i], t)
	}
	return sum
}

func (q Quat) unit() Quat {
	length := math.Sqrt(q.dot(q))
	if !(length > 0) {
		return Quat{3: 1}
	}
	return q.mix(1/length, Quat{}, 0)
}

// Affine returns the rotation as a transform.
func (q Quat) Affine() Affine {
	q = q.unit()
	axis, a := Vec{q[0], q[1], q[2]}, Identity()
	for i, v := range a[:3] {
		t := axis.Cross(v).Scale(2)
		a[i] = v.Add(t.Scale(q[3])).Add(axis.Cross(t))
	}
	return a
}

// Slerp turns from q to r by the shorter way, at constant speed, as t goes from 0 to 1.
func (q Quat) Slerp(r Quat, t float64) Quat {
	q, r = q.unit(), r.unit()
	cos, sign := q.dot(r), 1.0
	if cos < 0 {
		cos, sign = -cos, -1
	}
	if cos > 1-1e-9 {
		return q.mix(1-t, r, Mul(sign, t))
	}
	sin := math.Sqrt(1 - Mul(cos, cos))
	angle := 2 * atan(sin/(1+cos))
	from, _ := Sincos(Mul(1-t, angle))
	to, _ := Sincos(Mul(t, angle))
	return q.mix(from/sin, r, sign*to/sin)
}
