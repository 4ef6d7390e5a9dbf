// Package shaders holds the shaders of the benchmark's scenes, and the types that they share with the code that fills
// their buffers. Traces bind by number, so every resource states its binding.
package shaders

import "github.com/kiln/kiln/stages/sl"

// View is what all the draws of a frame share.
type View struct {
	ViewProj, LightProj sl.Mat4
	Eye                 sl.Vec3
	Time                float32
}

// Placement is what differs from draw to draw.
type Placement struct {
	Model sl.Mat4
	Tint  sl.Vec4
}

// The resources of the shaders that draw meshes.
var (
	Object Placement //kiln:push

	Frame   View         //kiln:uniform binding=0
	Poses   []sl.Mat4    //kiln:buffer binding=1
	Albedo  sl.Texture2D //kiln:texture binding=1
	Shadows sl.Shadow2D  //kiln:texture binding=1
)

// Bones is the number of Poses of each instance.
const Bones = 16

// Surface is a point on a surface: a mesh's vertex, and also what a fragment shader is given.
type Surface struct {
	P, N sl.Vec3
	UV   sl.Vec2
}

// Mesh places a vertex.
//
//kiln:vertex
func Mesh(in Surface) (sl.Vec4, Surface) {
	p := Object.Model.Point(in.P)
	return Frame.ViewProj.Project(p), Surface{p, Object.Model.Direction(in.N), in.UV}
}

// Caster places a vertex in the shadow map.
//
//kiln:vertex
func Caster(in Surface) sl.Vec4 { return Frame.LightProj.MulVec(Object.Model.Project(in.P)) }

// Skinned places a vertex by a blend of four bones.
//
//kiln:vertex
func Skinned(in Surface, joints sl.UVec4, weights sl.Vec4, v sl.Vertex) (sl.Vec4, Surface) {
	var skin sl.Mat4
	for i := range 4 {
		skin = skin.Add(Poses[v.Instance*Bones+int(joints.At(i))].Scale(weights.At(i)))
	}
	moved := skin.Project(in.P)
	p := moved.XYZ().DivScalar(moved.W)
	return Frame.ViewProj.Project(p), Surface{p, skin.Direction(in.N), in.UV}
}

// Sun is where the light of the simple shaders comes from.
var Sun = sl.V3(8, 14, 6)

// shade lights a surface by Blinn and Phong's model, given the share of the sun that it sees.
func (s Surface) shade(albedo sl.Vec3, sun float32) sl.Vec4 {
	n, l := s.N.Normalize(), Sun.Normalize()
	h := l.Add(Frame.Eye.Sub(s.P).Normalize()).Normalize()
	diffuse := albedo.Scale(0.2 + 0.8*sun*max(n.Dot(l), 0))
	return diffuse.AddScalar(0.3 * sun * sl.Pow(max(n.Dot(h), 1e-4), 32)).Vec4(1)
}

// Lit shades a surface of one colour.
//
//kiln:fragment
func Lit(s Surface) sl.Vec4 { return s.shade(Object.Tint.XYZ(), 1) }

// Textured shades a surface with a texture.
//
//kiln:fragment
func Textured(s Surface) sl.Vec4 { return s.shade(Object.Tint.Mul(Albedo.Sample(s.UV)).XYZ(), 1) }

// ShadowSize is the width and height of the shadow map.
const ShadowSize = 2048

// Shadowed shades a surface after nine filtered comparisons with the shadow map.
//
//kiln:fragment
func Shadowed(s Surface) sl.Vec4 {
	at := Frame.LightProj.Point(s.P)
	uv := at.XY().Scale(0.5).AddScalar(0.5)
	var sun float32
	for y := -1; y <= 1; y++ {
		for x := -1; x <= 1; x++ {
			sun += Shadows.Compare(uv.Add(sl.V2(float32(x), float32(y)).DivScalar(ShadowSize)), at.Z-0.002)
		}
	}
	return s.shade(Object.Tint.XYZ(), sun/9)
}
