package sl

// Mat2 is a 2x2 matrix, as its columns.
type Mat2 [2]Vec2

// Mat3 is a 3x3 matrix, as its columns.
type Mat3 [3]Vec3

// Mat4 is a 4x4 matrix, as its columns. In a transform, the last is the translation.
type Mat4 [4]Vec4

// MulVec returns the product of m and the column v.
func (m Mat2) MulVec(v Vec2) Vec2 { return m[0].Scale(v.X).Add(m[1].Scale(v.Y)) }

// MulVec returns the product of m and the column v.
func (m Mat3) MulVec(v Vec3) Vec3 { return m[0].Scale(v.X).Add(m[1].Scale(v.Y)).Add(m[2].Scale(v.Z)) }

// MulVec returns the product of m and the column v.
func (m Mat4) MulVec(v Vec4) Vec4 {
	return m[0].Scale(v.X).Add(m[1].Scale(v.Y)).Add(m[2].Scale(v.Z)).Add(m[3].Scale(v.W))
}

// Mul returns the product of m and n: the transform that applies n, then m.
func (m Mat2) Mul(n Mat2) Mat2 { return Mat2{m.MulVec(n[0]), m.MulVec(n[1])} }

// Mul returns the product of m and n: the transform that applies n, then m.
func (m Mat3) Mul(n Mat3) Mat3 { return Mat3{m.MulVec(n[0]), m.MulVec(n[1]), m.MulVec(n[2])} }

// Mul returns the product of m and n: the transform that applies n, then m.
func (m Mat4) Mul(n Mat4) Mat4 {
	return Mat4{m.MulVec(n[0]), m.MulVec(n[1]), m.MulVec(n[2]), m.MulVec(n[3])}
}

// Add returns m + n.
func (m Mat2) Add(n Mat2) Mat2 { return Mat2{m[0].Add(n[0]), m[1].Add(n[1])} }

// Add returns m + n.
func (m Mat3) Add(n Mat3) Mat3 { return Mat3{m[0].Add(n[0]), m[1].Add(n[1]), m[2].Add(n[2])} }

// Add returns m + n.
func (m Mat4) Add(n Mat4) Mat4 {
	return Mat4{m[0].Add(n[0]), m[1].Add(n[1]), m[2].Add(n[2]), m[3].Add(n[3])}
}

// Scale multiplies every element by s.
func (m Mat2) Scale(s float32) Mat2 { return Mat2{m[0].Scale(s), m[1].Scale(s)} }

// Scale multiplies every element by s.
func (m Mat3) Scale(s float32) Mat3 { return Mat3{m[0].Scale(s), m[1].Scale(s), m[2].Scale(s)} }

// Scale multiplies every element by s.
func (m Mat4) Scale(s float32) Mat4 {
	return Mat4{m[0].Scale(s), m[1].Scale(s), m[2].Scale(s), m[3].Scale(s)}
}

// Transpose swaps rows and columns.
func (m Mat2) Transpose() Mat2 { return Mat2{{m[0].X, m[1].X}, {m[0].Y, m[1].Y}} }

// Transpose swaps rows and columns.
func (m Mat3) Transpose() Mat3 {
	return Mat3{{m[0].X, m[1].X, m[2].X}, {m[0].Y, m[1].Y, m[2].Y}, {m[0].Z, m[1].Z, m[2].Z}}
}

// Transpose swaps rows and columns.
func (m Mat4) Transpose() (t Mat4) {
	for i := range t {
		t[i] = Vec4{m[0].At(i), m[1].At(i), m[2].At(i), m[3].At(i)}
	}
	return t
}

// Determinant returns the factor by which m scales areas.
func (m Mat2) Determinant() float32 { return float32(m[0].X*m[1].Y) - float32(m[1].X*m[0].Y) }

// Determinant returns the factor by which m scales volumes.
func (m Mat3) Determinant() float32 { return m[0].Cross(m[1]).Dot(m[2]) }

// Determinant returns the determinant of m.
func (m Mat4) Determinant() float32 { return adjugateRows(m)[0].Dot(m[0]) }

// Inverse returns the matrix that undoes m. Its elements are not finite if there is none.
func (m Mat2) Inverse() Mat2 {
	return Mat2{{m[1].Y, -m[0].Y}, {-m[1].X, m[0].X}}.Scale(1 / m.Determinant())
}

// Inverse returns the matrix that undoes m. Its elements are not finite if there is none.
func (m Mat3) Inverse() Mat3 {
	return Mat3{m[1].Cross(m[2]), m[2].Cross(m[0]), m[0].Cross(m[1])}.Transpose().Scale(1 / m.Determinant())
}

// Inverse returns the matrix that undoes m. Its elements are not finite if there is none.
func (m Mat4) Inverse() Mat4 {
	rows := adjugateRows(m)
	return rows.Transpose().Scale(1 / rows[0].Dot(m[0]))
}

// Mat3 returns the upper left part of m, which transforms directions.
func (m Mat4) Mat3() Mat3 { return Mat3{m[0].XYZ(), m[1].XYZ(), m[2].XYZ()} }

// Mat4 returns m as a transform without translation.
func (m Mat3) Mat4() Mat4 { return Mat4{m[0].Vec4(0), m[1].Vec4(0), m[2].Vec4(0), {W: 1}} }

// Project returns m times (p, 1). With a camera's matrix, that is the position which a vertex shader returns.
func (m Mat4) Project(p Vec3) Vec4 { return m.MulVec(p.Vec4(1)) }

// Point transforms a point by a matrix without perspective.
func (m Mat4) Point(p Vec3) Vec3 { return m.MulVec(p.Vec4(1)).XYZ() }

// Direction transforms v, ignoring the translation.
func (m Mat4) Direction(v Vec3) Vec3 { return m.Mat3().MulVec(v) }

// Identity returns the transform that changes nothing.
func Identity() Mat4 { return Mat4{{X: 1}, {Y: 1}, {Z: 1}, {W: 1}} }

// Translation returns the transform that moves by t.
func Translation(t Vec3) Mat4 { return Mat4{{X: 1}, {Y: 1}, {Z: 1}, t.Vec4(1)} }

// Scaling returns the transform that scales each axis.
func Scaling(s Vec3) Mat4 { return Mat4{{X: s.X}, {Y: s.Y}, {Z: s.Z}, {W: 1}} }

// Rotation returns the transform that turns by angle radians about axis, anticlockwise as seen from its tip.
func Rotation(axis Vec3, angle float32) Mat4 {
	a, cos := axis.Normalize(), Cos(angle)
	s, t := a.Scale(Sin(angle)), a.Scale(1-cos)
	return Mat3{
		t.Scale(a.X).Add(Vec3{cos, s.Z, -s.Y}),
		t.Scale(a.Y).Add(Vec3{-s.Z, cos, s.X}),
		t.Scale(a.Z).Add(Vec3{s.Y, -s.X, cos}),
	}.Mat4()
}

// LookAt returns the view transform of a camera at eye. In its space, which is right-handed, target lies along -Z,
// and Y is as near to up as can be.
func LookAt(eye, target, up Vec3) Mat4 {
	z := eye.Sub(target).Normalize()
	x := up.Cross(z).Normalize()
	return Mat3{x, z.Cross(x), z}.Transpose().Mat4().Mul(Translation(eye.Neg()))
}

// Perspective projects the space of [LookAt] to Vulkan's clip space, where Y points down and depth goes from 0 at the
// distance near to 1 at far. The vertical field of view is in radians, and aspect is width over height.
func Perspective(fieldOfView, aspect, near, far float32) Mat4 {
	focal, depth := 1/Tan(fieldOfView/2), far/(near-far)
	return Mat4{{X: focal / aspect}, {Y: -focal}, {Z: depth, W: -1}, {Z: float32(near * depth)}}
}

// Orthographic projects a box in the space of [LookAt] to Vulkan's clip space, as [Perspective] does a pyramid.
func Orthographic(left, right, bottom, top, near, far float32) Mat4 {
	w, h, d := right-left, bottom-top, near-far
	return Mat4{{X: 2 / w}, {Y: 2 / h}, {Z: 1 / d}, {-(right + left) / w, -(bottom + top) / h, near / d, 1}}
}
