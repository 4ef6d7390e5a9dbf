package scene

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/stages/sl"
)

// item is an instance on the stage, as the shaders want it.
type item struct {
	*instance
	material  *Material
	features  uint32 // of the mesh and its material
	closed    bool   // from outside, no back of a triangle can be seen
	cull      bool   // the camera sees no back
	placement shaders.Placement
	finish    shaders.Finish
}

// The materials of meshes that have none.
var (
	plainSurface = satin(Linear{0.36, 0.41, 0.49, 1})
	plainInk     = satin(Linear{0.08, 0.11, 0.17, 1}) // for lines and points that are not lit
	plainWhite   = satin(color.White)
)

// Sets of features that only some shaders need.
const (
	uvFeatures    = shaders.HasUVs | shaders.HasUVs2
	alphaFeatures = shaders.HasColorMap | shaders.HasColors | uvFeatures
	shapeFeatures = shaders.HasNormals | shaders.HasIndices | shaders.IsPoints | shaders.IsLines | shaders.Round
)

func when(set bool, feature uint32) uint32 {
	if set {
		return feature
	}
	return 0
}

func (f *frame) newItem(in *instance) item {
	m := in.mesh
	it := item{instance: in, material: m.Material, placement: f.placement(in)}
	unlit := m.Topology != Triangles && len(in.normals) == 0
	switch {
	case m.Material != nil:
	case len(m.Colors) > 0:
		it.material = plainWhite
	case unlit:
		it.material = plainInk
	default:
		it.material = plainSurface
	}
	it.closed = it.material.Alpha == Opaque && it.hidesItsBacks()
	it.cull = !it.material.DoubleSided || it.closed && float64(f.setting.EyeDepth)-1 > f.camera.near
	unlit = unlit || it.material.Unlit
	it.features = when(unlit, shaders.Unlit) | when(len(in.normals) > 0, shaders.HasNormals) | when(len(m.Colors) > 0, shaders.HasColors) |
		when(m.Topology == Points, shaders.IsPoints) | when(m.Topology == Lines, shaders.IsLines) |
		when(m.Topology == Points && it.placement.PointSize >= 4, shaders.Round) |
		when(m.Topology == Triangles && len(in.normals) == 0 && m.Indices != nil, shaders.HasIndices)
	it.addMaterial(unlit)
	return it
}

func (it *item) addMaterial(unlit bool) {
	m := it.material
	it.finish = shaders.Finish{
		Color: linear(m.Color, 1), Emissive: linear(m.Emissive, 0).XYZ(),
		Metallic: saturate(m.Metallic), Roughness: saturate(m.Roughness), Cutoff: m.AlphaCutoff,
	}
	for slot, t := range m.maps() {
		if t == nil || unlit && slot > 0 {
			continue
		}
		uvs, feature := it.mesh.UVs, uint32(shaders.HasUVs)
		rows := or(t.Transform, [2][3]float32{{1, 0, 0}, {0, 1, 0}})
		u, v := sl.V4(rows[0][0], rows[0][1], 0, 0), sl.V4(rows[1][0], rows[1][1], 0, 0)
		if t.SecondUVs {
			uvs, feature, u, v = it.mesh.UVs2, shaders.HasUVs2, sl.V4(0, 0, u.X, u.Y), sl.V4(0, 0, v.X, v.Y)
		}
		if len(uvs) > 0 {
			it.features |= feature | 1<<slot
			it.finish.Mappings[slot] = shaders.Mapping{U: u, V: v, Offset: sl.V2(rows[0][2], rows[1][2])}
		}
	}
	if it.features&shaders.HasNormalMap != 0 {
		it.finish.NormalStrength = or(m.NormalMap.Strength, 1)
		it.features |= when(len(it.tangents) > 0 && len(it.normals) > 0, shaders.HasTangents)
	}
	if it.features&shaders.HasOcclusionMap != 0 {
		it.finish.OcclusionStrength = saturate(or(m.OcclusionMap.Strength, 1))
	}
}

func (f *frame) placement(in *instance) shaders.Placement {
	// Scaling by a power of two is exact, and a pivot is used only where it must be, so that meshes
	// which share an edge still agree on where it is.
	var pivot sl.Vec3
	size, center := in.bounds.Size().Length(), in.bounds.Center()
	if center.Length() > 64*size {
		pivot = center.Vec3()
	}
	_, exponent := math.Frexp(size)
	unit := math.Ldexp(1, max(-120, min(exponent, 120)))
	model := f.stage.Mul(in.world).Mul(geom.Scaling(geom.Vec{unit, unit, unit}))
	model[3] = f.onStage(in.world.Point(geom.FromVec3(pivot)))
	p := shaders.Placement{Model: model.Mat4(), Normals: model.Normals().Mat4(), Pivot: pivot, Scale: float32(1 / unit), Handedness: 1, ID: in.id}
	if in.mirrored {
		p.Handedness = -1
	}
	// Points that are spread over a surface just fail to cover it.
	side := float64(min(f.extent.X, f.extent.Y))
	spacing := 0.8 * side * in.box.Size().Length() / (2 * f.radius) / math.Sqrt(float64(in.mesh.count()))
	p.PointSize = float32(cmp.Or(f.PointSize, min(max(min(spacing, side/100), side/400, 1), 64)))
	return p
}

// draw returns a draw of an item with the features given. The indices replace the mesh's if not nil.
func (f *frame) draw(it *item, v variant, finish shaders.Finish, indices []uint32) pipeline.Draw {
	v.topology = [...]pipeline.Topology{Triangles: pipeline.TriangleList, Lines: pipeline.LineList, Points: pipeline.PointList}[it.mesh.Topology]
	d := pipeline.Draw{Count: it.mesh.count(), Bind: []pipeline.Binding{
		{Name: "Object", Value: &it.placement}, {Name: "Material", Value: &finish}, {Name: "Corners", Value: it.positions},
	}}
	if indices == nil {
		indices = it.mesh.Indices
	} else if it.features&(shaders.HasNormals|shaders.IsPoints|shaders.IsLines) == 0 {
		v.features |= shaders.HasIndices
	}
	if indices != nil {
		d.Indices, d.Bind = indices, append(d.Bind, pipeline.Binding{Name: "Indices", Value: indices})
	}
	for location, a := range v.attributes() {
		if d.Vertices = append(d.Vertices, noValues); v.features&a.feature == a.feature {
			d.Vertices[location] = a.values(it.instance)
		}
	}
	for slot, t := range it.material.maps() {
		if v.features&(1<<slot) != 0 {
			d.Bind = append(d.Bind, f.texture(t, slot))
		}
	}
	d.Pipeline = f.pipeline(v)
	return d
}

// variant returns the variant that shows the item to the camera.
func (it *item) variant(fragment string, features uint32) variant {
	return variant{vertex: "Mesh", fragment: fragment, features: features, cull: it.cull, mirrored: it.mirrored}
}

// shaded is variant for the picture, with the simplest shader that has the features.
func (it *item) shaded(features uint32) variant {
	switch {
	case features&(shaders.Masked|shaders.Round) != 0:
		return it.variant("Holed", features)
	case features&shaders.HasMaps != 0:
		return it.variant("Textured", features)
	case features&(shaders.HasNormals|shaders.HasColors) != 0:
		return it.variant("Plain", features)
	}
	return it.variant("Flat", features)
}

// solid returns the features and the finish that keep the parts of an item that are mostly opaque.
func (it *item) solid() (uint32, shaders.Finish) {
	finish := it.finish
	switch it.material.Alpha {
	case Opaque:
		return 0, finish
	case Blend:
		finish.Cutoff = 0.5
	}
	return it.features&alphaFeatures | shaders.Masked, finish
}

func (f *frame) depthDraw(it *item, bothSides bool) pipeline.Draw {
	features, finish := it.solid()
	v := it.variant("Cutout", features)
	if features == 0 {
		v.vertex, v.fragment = "Silhouette", ""
	}
	if bothSides {
		v.cull = it.closed
	}
	v.mirrored = v.mirrored && v.cull
	return f.draw(it, v, finish, nil)
}

func (f *frame) dataDraw(it *item) pipeline.Draw {
	features, finish := it.solid()
	return f.draw(it, it.variant("Measure", features|it.features&shapeFeatures), finish, nil)
}

// pictureDraws returns the draws of the picture, under the given features of the lighting.
func (f *frame) pictureDraws(lighting uint32) []pipeline.Draw {
	var opaque, masked, wires []pipeline.Draw
	var blended []*item
	features := func(it *item) uint32 {
		switch {
		case it.features&shaders.Unlit != 0:
			return it.features &^ (shaders.HasNormals | shaders.HasIndices)
		case it.mesh.Topology != Triangles:
			return it.features | lighting&shaders.HasLamps
		}
		return it.features | lighting&^when(it.material.Alpha == Blend, shaders.Occluded)
	}
	for i := range f.items {
		it := &f.items[i]
		switch finish := it.finish; it.material.Alpha {
		case Opaque:
			opaque = append(opaque, f.draw(it, it.shaded(features(it)), finish, nil))
		case Blend:
			// Its wholly opaque parts write depth first, so they are right however its triangles cross.
			blended, finish.Cutoff = append(blended, it), 0.998
			if finish.Color.W < finish.Cutoff {
				break
			}
			fallthrough
		case Mask:
			masked = append(masked, f.draw(it, it.shaded(features(it)|shaders.Masked), finish, nil))
		}
		if f.Wireframe && it.mesh.Topology == Triangles {
			v := it.shaded(shaders.Unlit)
			v.wire, v.cull = true, !it.material.DoubleSided
			wires = append(wires, f.draw(it, v, shaders.Finish{Color: sl.V4(0.015, 0.02, 0.03, 1)}, nil))
		}
	}
	draws := slices.Concat(opaque, masked, wires)
	nearness := func(it *item) float64 { return f.onStage(it.box.Center()).Dot(f.camera.place[2]) }
	slices.SortStableFunc(blended, func(a, b *item) int { return cmp.Compare(nearness(a), nearness(b)) })
	for _, it := range blended {
		draws = append(draws, f.draw(it, it.shaded(features(it)|shaders.Blended), it.finish, f.backToFront(it)))
	}
	return draws
}

// backToFront returns the item's indices, with its elements sorted by the depth of their middles.
func (f *frame) backToFront(it *item) []uint32 {
	m, corners := it.mesh, it.mesh.Topology.corners()
	back, center := f.world.place[2], it.bounds.Center()
	axis := geom.Vec{it.world[0].Dot(back), it.world[1].Dot(back), it.world[2].Dot(back)}.Scale(1 / f.radius)
	keys := make([]uint64, m.count()/corners)
	for i := range keys {
		nearness := 0.0
		for j := range corners {
			nearness += geom.FromVec3(it.positions[m.vertex(i*corners+j)]).Sub(center).Dot(axis)
		}
		// The bits of positive floats sort as they do, and no part of the stage is this far off.
		keys[i] = uint64(math.Float32bits(float32(max(nearness+16, 0))))<<32 | uint64(i)
	}
	slices.Sort(keys)
	indices := make([]uint32, 0, m.count())
	for _, key := range keys {
		for j := range corners {
			indices = append(indices, m.vertex(int(uint32(key))*corners+j))
		}
	}
	return indices
}
