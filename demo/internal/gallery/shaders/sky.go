// Package shaders holds the gallery's shaders, which are compiled when an exhibit is first shown.
package shaders

import "github.com/kiln/kiln/stages/sl"

// FrameData is what the shaders know of the camera and the clock.
type FrameData struct {
	ViewProj, Unproject sl.Mat4
	Eye                 sl.Vec3
	Time                float32
	Detail              float32 // the pixels across something as wide as it is far away
}

// Frame is bound to every draw.
//
//kiln:uniform
var Frame FrameData

// Noise repeats without a seam. Red is a height, and green and blue are its slopes; all centre on a half.
var Noise sl.Texture2D

// Sun points to the sun.
var Sun = sl.V3(-0.7, 0.34, 0.35).Normalize()

var (
	sunlight = sl.V3(2.5, 1.85, 1.2)
	skylight = sl.V3(0.17, 0.26, 0.44)
	haze     = sl.V3(0.62, 0.75, 0.84)
)

// Fullscreen covers the picture with three vertices, at the far plane. It gives (0, 0) at the top left, and (1, 1) opposite.
//
//kiln:vertex
func Fullscreen(v sl.Vertex) (sl.Vec4, sl.Vec2) {
	uv := sl.V2(float32(v.Index&1), float32(v.Index>>1)).Scale(2)
	return uv.Scale(2).AddScalar(-1).Vec3(1).Vec4(1), uv
}

// look returns the direction in which a place in the picture lies, and the point at height 0 that is seen there.
func look(uv sl.Vec2) (ray, ground sl.Vec3) {
	far := Frame.Unproject.Project(uv.Scale(2).AddScalar(-1).Vec3(1))
	ray = far.XYZ().DivScalar(far.W).Sub(Frame.Eye).Normalize()
	return ray, Frame.Eye.Add(ray.Scale(Frame.Eye.Y / max(-ray.Y, 1e-3)))
}

// clearSky returns the sky's colour at the sine of an elevation.
func clearSky(up float32) sl.Vec3 { return haze.Mix(sl.V3(0, 0.18, 0.62), up/(up+0.09)) }

// sky adds drifting clouds, which are brightest on the sides that face the sun.
func sky(ray sl.Vec3) sl.Vec3 {
	up := max(ray.Y, 0)
	at := ray.XZ().Scale(0.11 / (up + 0.1)).Add(sl.V2(0.31+0.004*Frame.Time, 0.2))
	density := Noise.SampleLod(at, 0).X
	lit := sl.Saturate(0.5 + 7*(density-Noise.SampleLod(at.Add(Sun.XZ().Scale(0.02)), 2).X))
	cloud := sl.V3(0.5, 0.55, 0.68).Mix(sl.V3(1, 0.95, 0.88), lit)
	return clearSky(up).Mix(cloud, sl.SmoothStep(0.5, 0.66, density)*sl.SmoothStep(0, 0.09, up))
}

// outdoors lights a matt surface, of which a share sees the sun.
func outdoors(albedo, normal sl.Vec3, sun float32) sl.Vec3 {
	return albedo.Mul(sunlight.Scale(sun * max(normal.Dot(Sun), 0)).Add(skylight.Scale(0.6 + 0.4*normal.Y)))
}

// hazy fades a colour into the haze, halfway at the distance given.
func hazy(color, p sl.Vec3, distance float32) sl.Vec4 {
	return color.Mix(haze, 1-sl.Exp2(-p.Distance(Frame.Eye)/distance)).Vec4(1)
}
