package scene

import (
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/poly"
	"github.com/kiln/kiln/stages/sl"
)

// shape is a mesh that has been checked and measured.
type shape struct {
	mesh   *Mesh
	rest   vertices
	used   []uint32 // the vertices that the indices name; nil if that is all of them
	joints int      // one more than the highest joint with any weight

	hidesItsBacks func() bool // works it out once
}

func newShape(m *Mesh) (*shape, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	s := &shape{mesh: m, rest: vertices{positions: m.Positions, normals: m.usableNormals(), tangents: m.Tangents}, used: m.used()}
	s.hidesItsBacks = sync.OnceValue(m.hidesItsBacks)
	s.rest.measure(s.used)
	for _, set := range m.Influences {
		for v, joints := range set.Joints {
			for i, weight := range components(set.Weights[v]) {
				if weight > 0 {
					s.joints = max(s.joints, int(joints[i])+1)
				}
			}
		}
	}
	return s, nil
}

func components(v sl.Vec4) [4]float32 { return [4]float32{v.X, v.Y, v.Z, v.W} }

// work returns the shape's share of maxWork.
func (s *shape) work(skin *Skin) int64 {
	const overhead = 256 // of a draw
	passes := len(s.mesh.Targets)
	if skin != nil {
		passes += len(s.mesh.Influences)
	}
	return overhead + int64(s.mesh.count()+s.joints) + int64(passes)*int64(len(s.mesh.Positions))
}

func (m *Mesh) check() error {
	switch {
	case m == nil:
		return kilnerr.Invalid("it is nil")
	case m.Topology < Triangles || m.Topology > Points:
		return kilnerr.Invalid("unknown topology %d", m.Topology)
	case m.count()%m.Topology.corners() != 0:
		return kilnerr.Invalid("its %d corners are not a multiple of %d", m.count(), m.Topology.corners())
	case len(m.Indices) > 0 && int64(slices.Max(m.Indices)) >= int64(len(m.Positions)):
		return kilnerr.Invalid("it uses vertex %d, but has %d, counted from 0", slices.Max(m.Indices), len(m.Positions))
	}
	type attribute struct {
		name   string
		length int
	}
	attributes := []attribute{{"normals", len(m.Normals)}, {"tangents", len(m.Tangents)}, {"UVs", len(m.UVs)}, {"second UVs", len(m.UVs2)}, {"colours", len(m.Colors)}}
	for _, t := range m.Targets {
		attributes = append(attributes, attribute{"morph offsets", len(t.Positions)}, attribute{"morph normals", len(t.Normals)}, attribute{"morph tangents", len(t.Tangents)})
	}
	for _, set := range m.Influences {
		if len(set.Joints) != len(set.Weights) {
			return kilnerr.Invalid("it has joints for %d vertices and weights for %d", len(set.Joints), len(set.Weights))
		}
		attributes = append(attributes, attribute{"sets of joints", len(set.Joints)})
	}
	for _, a := range attributes {
		if a.length != 0 && a.length != len(m.Positions) {
			return kilnerr.Invalid("it has %d %s for %d positions", a.length, a.name, len(m.Positions))
		}
	}
	return m.Material.check()
}

func (m *Material) check() error {
	if m == nil {
		return nil
	}
	if m.Alpha < Opaque || m.Alpha > Blend {
		return kilnerr.Invalid("material %q has the unknown alpha mode %d", m.Name, m.Alpha)
	}
	for _, t := range m.maps() {
		switch {
		case t == nil:
		case t.Image == nil || t.Image.Bounds().Empty():
			return kilnerr.Invalid("material %q has a texture with no image", m.Name)
		case t.Image.Bounds().Dx() > MaxSide || t.Image.Bounds().Dy() > MaxSide:
			return kilnerr.Unsupported("material %q has a texture over the limit of %d pixels a side", m.Name, MaxSide)
		case min(t.WrapU, t.WrapV) < Repeat || max(t.WrapU, t.WrapV) > Mirror:
			return kilnerr.Invalid("material %q has a texture with an unknown wrap mode", m.Name)
		}
	}
	return nil
}

// usableNormals returns the mesh's normals, with its triangles' in place of any that has no
// direction, or nil if none has one.
func (m *Mesh) usableNormals() []sl.Vec3 {
	switch {
	case !slices.ContainsFunc(m.Normals, poly.Usable):
		return nil
	case m.Topology != Triangles || !slices.ContainsFunc(m.Normals, func(n sl.Vec3) bool { return !poly.Usable(n) }):
		return m.Normals
	}
	sums, normals := make([]geom.Vec, len(m.Normals)), slices.Clone(m.Normals)
	at := func(corner int) geom.Vec { return geom.FromVec3(m.Positions[m.vertex(corner)]) }
	for i := 0; i < m.count(); i += 3 {
		face := at(i + 1).Sub(at(i)).Cross(at(i + 2).Sub(at(i)))
		for j := range 3 {
			sums[m.vertex(i+j)] = sums[m.vertex(i+j)].Add(face)
		}
	}
	for i, n := range normals {
		if !poly.Usable(n) {
			normals[i] = sums[i].Unit().Vec3()
		}
	}
	return normals
}

// used returns a list, no longer than the indices, of the vertices in use; or nil if all are.
func (m *Mesh) used() []uint32 {
	if len(m.Indices) < len(m.Positions) {
		return m.Indices
	}
	marks := make([]bool, len(m.Positions))
	for _, i := range m.Indices {
		marks[i] = true
	}
	if !slices.Contains(marks, false) {
		return nil
	}
	var used []uint32
	for i, marked := range marks {
		if marked {
			used = append(used, uint32(i))
		}
	}
	return used
}

func (v *vertices) measure(used []uint32) {
	if v.points = v.positions; used != nil {
		v.points = make([]sl.Vec3, len(used))
		for i, index := range used {
			v.points[i] = v.positions[index]
		}
	}
	v.bounds = geom.Measure(v.points)
}

// own replaces the attributes with copies that may be changed.
func (v *vertices) own() {
	v.positions, v.normals, v.tangents = slices.Clone(v.positions), slices.Clone(v.normals), slices.Clone(v.tangents)
}

// morph adds the weighted targets, and reports whether any had weight.
func (v *vertices) morph(targets []Target, weights []float64) (changed bool) {
	for i, t := range targets[:min(len(targets), len(weights))] {
		if weights[i] == 0 {
			continue
		}
		if !changed {
			v.own()
			changed = true
		}
		add := func(to, offset sl.Vec3) sl.Vec3 {
			return geom.FromVec3(to).Add(geom.FromVec3(offset).Scale(weights[i])).Vec3()
		}
		for j, offset := range t.Positions {
			v.positions[j] = add(v.positions[j], offset)
		}
		for j := range min(len(t.Normals), len(v.normals)) {
			v.normals[j] = add(v.normals[j], t.Normals[j])
		}
		for j := range min(len(t.Tangents), len(v.tangents)) {
			v.tangents[j] = add(v.tangents[j].XYZ(), t.Tangents[j]).Vec4(v.tangents[j].W)
		}
	}
	return changed
}

// skin moves each vertex by the weighted mean of its joints, and measures it from origin.
// A vertex with no weight follows the first joint.
func (v *vertices) skin(influences []Influences, joints []geom.Affine, origin geom.Vec) {
	v.own()
	for i := range v.positions {
		var mean geom.Affine
		total := 0.0
		for _, set := range influences {
			if len(set.Joints) == 0 {
				continue
			}
			for k, weight := range components(set.Weights[i]) {
				if weight > 0 {
					mean.Accumulate(&joints[set.Joints[i][k]], float64(weight))
					total += float64(weight)
				}
			}
		}
		if total == 0 {
			mean, total = joints[0], 1
		}
		v.positions[i] = mean.Point(geom.FromVec3(v.positions[i])).Scale(1 / total).Sub(origin).Vec3()
		if len(v.normals) > 0 {
			normals := mean.Normals()
			v.normals[i] = normals.Direction(geom.FromVec3(v.normals[i])).Vec3()
		}
		if len(v.tangents) > 0 {
			v.tangents[i] = mean.Direction(geom.FromVec3(v.tangents[i].XYZ())).Unit().Vec3().Vec4(v.tangents[i].W)
		}
	}
}
