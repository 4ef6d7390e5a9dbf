package shaders

import "github.com/kiln/kiln/stages/sl"

// corner returns a corner of the unit square, in the order of a strip.
func corner(v sl.Vertex) sl.Vec2 { return sl.V2(float32(v.Index&1), float32(v.Index>>1)) }

// toClip maps the unit square to the whole target.
func toClip(uv sl.Vec2) sl.Vec2 { return uv.Scale(2).AddScalar(-1) }

// Fullscreen makes a triangle that covers the target.
//
//kiln:vertex
func Fullscreen(v sl.Vertex) (position sl.Vec4, uv sl.Vec2) {
	uv = corner(v).Scale(2)
	return toClip(uv).Vec3(0).Vec4(1), uv
}

// Sprite makes a corner of a square. Its place is its centre in clip space, its radius in pixels of a 1920x1080
// target, and its angle.
//
//kiln:vertex
func Sprite(place, tint sl.Vec4, v sl.Vertex) (sl.Vec4, sl.Vec2, sl.Vec4) {
	uv, cos, sin := corner(v), sl.Cos(place.W), sl.Sin(place.W)
	turned := sl.Mat2{sl.V2(cos, sin), sl.V2(-sin, cos)}.MulVec(toClip(uv))
	return place.XY().Add(turned.Scale(place.Z).Div(sl.V2(960, 540))).Vec3(0).Vec4(1), uv, tint
}

// SpriteColor tints a texture.
//
//kiln:fragment
func SpriteColor(uv sl.Vec2, tint sl.Vec4) sl.Vec4 { return tint.Mul(Albedo.Sample(uv)) }
