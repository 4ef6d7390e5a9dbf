package scene

import (
	"image/color"
	"slices"
	"testing"

	"github.com/kiln/kiln/stages/sl"
)

// ring returns a closed torus of many triangles round the Z axis, which shares no indices along its seams.
func ring() *Mesh {
	const round, across = 100, 60
	m := grid(round, across)
	for i, p := range m.Positions {
		u, v := 2*sl.Pi*sl.Fract(p.X/round), 2*sl.Pi*sl.Fract(p.Y/across)
		m.Positions[i] = sl.V3(sl.Cos(u), sl.Sin(u), 0).Scale(1 + 0.4*sl.Cos(v)).Add(sl.V3(0, 0, 0.4*sl.Sin(v)))
	}
	return m
}

func TestClosed(t *testing.T) {
	tetrahedron := []sl.Vec3{{}, {X: 1}, {Y: 1}, {Z: 1}, {X: 9}, {X: 9.5}, {X: 9, Y: 1}, {X: 9, Z: 1}}
	outward, inward := []uint32{0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}, []uint32{4, 5, 6, 4, 7, 5, 4, 6, 7, 5, 7, 6}
	for name, c := range map[string]struct {
		indices []uint32
		want    bool
	}{
		"whole": {outward, true}, "twice": {slices.Concat(outward, []uint32{0, 0, 1}, outward), true},
		"with a hole": {outward[3:], false}, "with a flipped face": {slices.Concat([]uint32{0, 1, 2}, outward[3:]), false},
		"inside out": {inward, false}, "beside a smaller one that is inside out": {slices.Concat(outward, inward), false},
	} {
		if got := (&Mesh{Positions: tetrahedron, Indices: c.indices}).closed(); got != c.want {
			t.Errorf("a tetrahedron %s: got %v", name, got)
		}
	}
}

func TestAClosedMeshLooksTheSameWithoutItsBacks(t *testing.T) {
	closed, open := ring(), ring()
	open.Targets = []Target{{}}
	if !closed.hidesItsBacks() || open.hidesItsBacks() {
		t.Fatal("the rings do not take different paths")
	}
	for _, mirror := range []float64{1, -1} {
		for _, camera := range []Camera{Orbit{Yaw: 50, Pitch: 30}, LookAt{Eye: [3]float64{1, 0, 0}, Target: [3]float64{1, 1, 0}}} {
			var pictures [2]*Picture
			for i, m := range []*Mesh{closed, open} {
				s := New(m)
				s.Nodes[0].Scale = &[3]float64{mirror, 1, 1}
				pictures[i] = render(t, s, Options{Width: 64, Camera: camera, Background: color.Black})
			}
			if d := difference(pictures[0].Pix, pictures[1].Pix); d > 1 {
				t.Errorf("scaled by %v and seen by %+v, a pixel differs by %d", mirror, camera, d)
			}
		}
	}
}
