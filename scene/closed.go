package scene

import (
	"math"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// manyCorners is the size from which it pays to find out whether a mesh is closed.
const manyCorners = 30_000

// hidesItsBacks reports whether a mesh is large, rigid and closed, so that from outside it looks
// the same without the half of its triangles that face away.
func (m *Mesh) hidesItsBacks() bool {
	return m.Topology == Triangles && m.count() >= manyCorners && len(m.Targets)+len(m.Influences) == 0 && m.closed()
}

// closed reports whether the triangles form shells, one after another, none of them inside out.
//
// In a shell each edge is run along once in each direction. Every edge adds a hash of its ends that
// changes sign with its direction, so the sum comes back to zero where a shell is complete.
func (m *Mesh) closed() bool {
	var edges uint64
	volume, origin := 0.0, m.Positions[m.vertex(0)]
	for i, n := 0, m.count(); i < n; i += 3 {
		a, b, c := m.Positions[m.vertex(i)], m.Positions[m.vertex(i+1)], m.Positions[m.vertex(i+2)]
		ha, hb, hc := hash(a), hash(b), hash(c)
		edges += ha*(hb>>29-hc>>29) + hb*(hc>>29-ha>>29) + hc*(ha>>29-hb>>29)
		volume += geom.Volume(origin, a, b, c)
		if edges == 0 {
			if volume < 0 {
				return false
			}
			volume = 0
		}
	}
	return edges == 0
}

func hash(p sl.Vec3) uint64 {
	bits := func(x float32) uint64 { return uint64(math.Float32bits(x + 0)) } // the sum is never -0
	h := (bits(p.X)<<32|bits(p.Y))*0x9e3779b97f4a7c15 + bits(p.Z)
	return (h ^ h>>32) * 0xc2b2ae3d27d4eb4f
}
