// Package shaders holds the renderer's shaders, and the types of their uniforms.
// Package compiled embeds their SPIR-V: run go generate there after a change.
//
// They work on a stage where the model is a unit sphere at the origin, with Y up. The camera's
// depth is reversed: 1 is near. Colours leave tone-mapped, sRGB-encoded and then multiplied by
// alpha, which is what an image.RGBA holds.
package shaders

import "github.com/kiln/kiln/stages/sl"

// The bits of Features. The maps' are in the order of their slots.
const (
	HasColorMap = 1 << iota
	HasEmissiveMap
	HasMetallicRoughnessMap
	HasNormalMap
	HasOcclusionMap
	HasNormals
	HasTangents
	HasColors
	HasUVs
	HasUVs2
	HasIndices
	IsPoints
	IsLines
	Round   // points are discs
	Masked  // alpha below the cutoff is dropped
	Blended // alpha is kept
	Unlit
	Shadowed // KeyDepth is drawn
	Occluded // Ambient is drawn
	HasLamps

	HasMaps = HasNormals - 1
)

// The slots of a material's maps.
const (
	colorSlot = iota
	emissiveSlot
	metallicRoughnessSlot
	normalSlot
	occlusionSlot
	Slots
)

// Features says what a draw needs. The code for all else is never compiled.
//
//kiln:constant id=0
var Features uint32

func has(feature uint32) bool { return Features&feature != 0 }

// Transform takes a pass from the stage to clip space.
//
//kiln:uniform
var Transform sl.Mat4

// Placement says where a draw stands on the stage.
type Placement struct {
	Model   sl.Mat4 // applies after Pivot and Scale, which keep far or tiny coordinates precise
	Normals sl.Mat4
	Pivot   sl.Vec3
	Scale   float32
	// Handedness is -1 for a mirrored draw, else 1.
	Handedness, PointSize float32
	ID                    uint32
}

// Object is the draw's placement.
//
//kiln:uniform
var Object Placement

// Finish is a material, without its images.
type Finish struct {
	Color    sl.Vec4
	Emissive sl.Vec3

	Metallic, Roughness, Cutoff, NormalStrength, OcclusionStrength float32

	Mappings [Slots]Mapping
}

// Mapping gives each coordinate of a map as a dot product with the two sets of UVs, plus an offset.
type Mapping struct {
	U, V   sl.Vec4
	Offset sl.Vec2
}

// Material is the draw's material.
//
//kiln:uniform
var Material Finish

// The material's maps.
var ColorMap, EmissiveMap, MetallicRoughnessMap, NormalMap, OcclusionMap sl.Texture2D

// Corners has the draw's positions again, from which a flat triangle finds its normal.
// That is exact, and needs neither derivatives nor a normal for each vertex.
//
//kiln:buffer
var Corners []sl.Vec3

// Indices has the draw's indices again, for Corners.
//
//kiln:buffer
var Indices []uint32

// Attributes is a vertex.
type Attributes struct {
	Position, Normal sl.Vec3
	Tangent, Color   sl.Vec4
	UV, UV2          sl.Vec2
}

// Surface is a point of a mesh on the stage.
type Surface struct {
	Position, Normal    sl.Vec3
	Color, Tangent, UVs sl.Vec4
}

// Placed is a vertex on its way to the rasterizer.
type Placed struct {
	Clip      sl.Vec4 `kiln:"position"`
	PointSize float32 `kiln:"pointsize"`
}

func place(position sl.Vec3) sl.Vec3 {
	return Object.Model.Point(position.Sub(Object.Pivot).Scale(Object.Scale))
}

// Silhouette is the vertex shader of a draw that writes only depth.
//
//kiln:vertex
func Silhouette(position sl.Vec3) sl.Vec4 { return Transform.Project(place(position)) }

// Mesh is the vertex shader of every other draw of a mesh.
//
//kiln:vertex
func Mesh(in Attributes) (Placed, Surface) {
	var s Surface
	s.Position = place(in.Position)
	if has(HasNormals) {
		s.Normal = unit(Object.Normals.Direction(in.Normal))
	}
	if has(HasTangents) {
		s.Tangent = unit(Object.Model.Direction(in.Tangent.XYZ())).Vec4(in.Tangent.W * Object.Handedness)
	}
	if has(HasColors) {
		s.Color = in.Color
	}
	if has(HasUVs) {
		s.UVs.X, s.UVs.Y = in.UV.X, in.UV.Y
	}
	if has(HasUVs2) {
		s.UVs.Z, s.UVs.W = in.UV2.X, in.UV2.Y
	}
	return Placed{Transform.Project(s.Position), Object.PointSize}, s
}

// unit is Normalize that leaves zero as it is.
func unit(v sl.Vec3) sl.Vec3 { return v.Scale(sl.InverseSqrt(max(v.Dot(v), 1e-36))) }

func coordinates(s Surface, m Mapping) sl.Vec2 {
	uv := m.Offset
	if has(HasUVs) {
		uv = uv.Add(sl.V2(m.U.XY().Dot(s.UVs.XY()), m.V.XY().Dot(s.UVs.XY())))
	}
	if has(HasUVs2) {
		uv = uv.Add(sl.V2(m.U.ZW().Dot(s.UVs.ZW()), m.V.ZW().Dot(s.UVs.ZW())))
	}
	return uv
}

// tinted returns the material's colour under a vertex's.
func tinted(color sl.Vec4) sl.Vec4 {
	if has(HasColors) {
		return Material.Color.Mul(color)
	}
	return Material.Color
}

// baseColor returns the material's colour at a point.
func baseColor(s Surface) sl.Vec4 {
	c := tinted(s.Color)
	if has(HasColorMap) {
		c = c.Mul(ColorMap.Sample(coordinates(s, Material.Mappings[colorSlot])))
	}
	return c
}

// cut drops a fragment that is in a hole.
func cut(alpha float32, f sl.Fragment) {
	if has(Masked) {
		if alpha < Material.Cutoff {
			sl.Discard()
		}
	}
	if has(Round) {
		if f.PointCoord.Distance(sl.Splat2(0.5)) > 0.5 {
			sl.Discard()
		}
	}
}

// surfaceNormal returns the normal on the side that is seen, before any normal map, and -1 if
// that side is the back, else 1.
func surfaceNormal(normal, toEye sl.Vec3, f sl.Fragment) (n sl.Vec3, side float32) {
	if has(HasNormals) {
		n = unit(normal)
	} else if has(IsPoints | IsLines) {
		n = toEye
	} else {
		n = faceNormal(f.Primitive)
	}
	if has(HasNormals) && !has(IsPoints|IsLines) {
		side = sl.Select[float32](f.FrontFacing, 1, -1)
	} else {
		side = sl.Select[float32](n.Dot(toEye) >= 0, 1, -1)
	}
	return n.Scale(side), side
}

func faceNormal(triangle int) sl.Vec3 {
	a, b, c := 3*triangle, 3*triangle+1, 3*triangle+2
	if has(HasIndices) {
		a, b, c = int(Indices[a]), int(Indices[b]), int(Indices[c])
	}
	first := Corners[a]
	u, v := Corners[b].Sub(first).Scale(Object.Scale), Corners[c].Sub(first).Scale(Object.Scale)
	return unit(Object.Normals.Direction(u.Cross(v)))
}

// bend applies the normal map. Without tangents, the directions in which its coordinates grow
// come from derivatives.
func bend(n sl.Vec3, side float32, s Surface) sl.Vec3 {
	uv := coordinates(s, Material.Mappings[normalSlot])
	texel := NormalMap.Sample(uv).XYZ().Scale(2).AddScalar(-1)
	front := n.Scale(side)
	var right, up sl.Vec3
	if has(HasTangents) {
		right = unit(s.Tangent.XYZ().Sub(front.Scale(front.Dot(s.Tangent.XYZ()))))
		up = front.Cross(right).Scale(sl.Select[float32](s.Tangent.W < 0, -1, 1))
	} else {
		px, py, ux, uy := s.Position.DFdx(), s.Position.DFdy(), uv.DFdx(), uv.DFdy()
		turn := sl.Sign(ux.X*uy.Y-uy.X*ux.Y) * 1e6 // scaled away from underflow
		alongU, alongV := px.Scale(uy.Y).Sub(py.Scale(ux.Y)).Scale(turn), py.Scale(ux.X).Sub(px.Scale(uy.X)).Scale(turn)
		right = unit(alongU.Sub(front.Scale(front.Dot(alongU))))
		up = front.Cross(right)
		up = up.Scale(-sl.Sign(up.Dot(alongV))) // v runs down the image
	}
	tilt := right.Scale(texel.X).Add(up.Scale(texel.Y)).Scale(Material.NormalStrength)
	return unit(tilt.Add(front.Scale(texel.Z))).Scale(side)
}

// Cutout is the fragment shader of a draw that writes only depth, and has holes.
//
//kiln:fragment
func Cutout(s Surface, f sl.Fragment) { cut(baseColor(s).W, f) }

// Measure is the fragment shader of the data outputs.
//
//kiln:fragment
func Measure(s Surface, f sl.Fragment) (depth float32, normal sl.Vec4, id uint32) {
	if has(Masked | Round) {
		cut(baseColor(s).W, f)
	}
	n, _ := surfaceNormal(s.Normal, towardsEye(s.Position), f)
	return (Frame.EyeDepth - s.Position.Dot(Frame.Backward)) * Frame.Radius, Frame.ToWorld.Direction(n).Vec4(0), Object.ID
}
