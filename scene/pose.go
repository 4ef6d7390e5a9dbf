package scene

import (
	"fmt"
	"iter"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// maxWork limits the corners and vertices that a scene places, counting a mesh once for each use.
// Without it a small file could ask for days of work.
const maxWork = 1 << 30

// tree is a scene that has been checked, with its nodes in a list.
type tree struct {
	nodes   []*Node // parents before their children
	parents []int   // -1 for a root
	index   map[*Node]int
	objects []*Node // the nodes with meshes; an object's ID is its index plus 1
	shapes  map[*Mesh]*shape
	zUp     bool
}

// walk yields each node under the roots with its parent, depth first. It yields a nil node or
// one that it has met before as it is, and does not go below it.
func walk(roots []*Node) iter.Seq2[*Node, *Node] {
	return func(yield func(node, parent *Node) bool) {
		seen := map[*Node]bool{nil: true}
		var stack [][2]*Node
		push := func(nodes []*Node, parent *Node) {
			for _, n := range slices.Backward(nodes) {
				stack = append(stack, [2]*Node{n, parent})
			}
		}
		for push(roots, nil); len(stack) > 0; {
			n, parent := stack[len(stack)-1][0], stack[len(stack)-1][1]
			if stack = stack[:len(stack)-1]; !yield(n, parent) {
				return
			}
			if !seen[n] {
				seen[n] = true
				push(n.Children, n)
			}
		}
	}
}

func newTree(s *Scene) (*tree, error) {
	if s == nil {
		return nil, kilnerr.Invalid("the scene is nil")
	}
	t := &tree{index: map[*Node]int{nil: -1}, shapes: map[*Mesh]*shape{}, zUp: s.ZUp}
	var work int64
	for n, parent := range walk(s.Nodes) {
		if n == nil {
			return nil, kilnerr.Invalid("a node is nil")
		}
		if _, again := t.index[n]; again {
			return nil, kilnerr.Invalid("node %q stands in the scene twice; give its meshes to a second node instead", n.Name)
		}
		t.index[n] = len(t.nodes)
		t.nodes, t.parents = append(t.nodes, n), append(t.parents, t.index[parent])
		if len(n.Meshes) > 0 {
			t.objects = append(t.objects, n)
		}
		for i, m := range n.Meshes {
			if err := t.add(m, n.Skin); err != nil {
				return nil, fmt.Errorf("node %q, mesh %d: %w", n.Name, i, err)
			}
			if work += t.shapes[m].work(n.Skin); work > maxWork {
				return nil, kilnerr.Unsupported("the scene places more than %d corners and vertices, counting a mesh once for each use", maxWork)
			}
		}
	}
	return t, nil
}

func (t *tree) add(m *Mesh, skin *Skin) (err error) {
	if t.shapes[m] == nil {
		if t.shapes[m], err = newShape(m); err != nil {
			return err
		}
	}
	switch joints := t.shapes[m].joints; {
	case skin == nil:
	case joints > len(skin.Joints):
		return kilnerr.Invalid("it uses joint %d, but the skin has %d", joints-1, len(skin.Joints))
	case slices.Contains(skin.Joints[:joints], nil) || skin.InverseBind != nil && len(skin.InverseBind) < joints:
		return kilnerr.Invalid("its skin needs a node and an inverse bind matrix for each joint")
	}
	return nil
}

// pose is a scene at one moment.
type pose struct {
	*tree
	world     []geom.Affine // of each node
	instances []instance
	box       geom.Box
}

// instance is one use of a mesh, deformed and placed.
type instance struct {
	*shape
	vertices
	id       uint32
	world    geom.Affine
	mirrored bool
	box      geom.Box // in the world
}

// local returns the node's transform relative to its parent.
func (n *Node) local() geom.Affine {
	if m := n.Matrix; m != nil {
		return geom.Affine{geom.Vec(m[0][:3]), geom.Vec(m[1][:3]), geom.Vec(m[2][:3]), geom.Vec(m[3][:3])}
	}
	a := geom.Quat(n.Rotation).Affine()
	if n.Scale != nil {
		a = a.Mul(geom.Scaling(*n.Scale))
	}
	a[3] = n.Translation
	return a
}

// animate returns the nodes, with changed copies in place of those that the animations move.
func (t *tree) animate(animations []*Animation, time float64) ([]*Node, error) {
	nodes := slices.Clone(t.nodes)
	for _, a := range animations {
		if a == nil {
			return nil, kilnerr.Invalid("an animation is nil")
		}
		for i := range a.Channels {
			c := &a.Channels[i]
			if err := c.check(); err != nil {
				return nil, fmt.Errorf("animation %q, channel %d: %w", a.Name, i, err)
			}
			if at, ok := t.index[c.Node]; ok {
				nodes[at] = new(*nodes[at])
				c.apply(nodes[at], time)
			}
		}
	}
	return nodes, nil
}

// at poses the scene.
func (t *tree) at(animations []*Animation, time float64) (*pose, error) {
	nodes, err := t.animate(animations, time)
	if err != nil {
		return nil, err
	}
	p := &pose{tree: t, world: make([]geom.Affine, len(nodes)), box: geom.EmptyBox()}
	for i, n := range nodes {
		if p.world[i] = n.local(); t.parents[i] >= 0 {
			p.world[i] = p.world[t.parents[i]].Mul(p.world[i])
		}
	}
	for object, original := range t.objects {
		n, world := nodes[t.index[original]], p.world[t.index[original]]
		for _, m := range n.Meshes {
			if m.count() == 0 {
				continue
			}
			in := p.place(t.shapes[m], n, world)
			if !in.box.Min.Finite() || !in.box.Max.Finite() {
				return nil, kilnerr.Invalid("node %q has a vertex whose position is not a finite number", n.Name)
			}
			in.id = uint32(object + 1)
			p.instances = append(p.instances, in)
			p.box.Union(in.box)
		}
	}
	return p, nil
}

// place deforms a shape as its node says, and measures it.
func (p *pose) place(s *shape, n *Node, world geom.Affine) instance {
	in := instance{shape: s, vertices: s.rest, world: world, mirrored: world.Mirrors()}
	deformed := in.morph(s.mesh.Targets, n.Weights)
	if n.Skin != nil && s.joints > 0 {
		joints := p.joints(n.Skin, s.joints)
		// Skinned positions are kept relative to a joint, since the world's origin may be far away.
		in.world, in.mirrored, deformed = geom.Translation(joints[0][3]), joints[0].Mirrors(), true
		in.skin(s.mesh.Influences, joints, in.world[3])
	}
	if deformed {
		in.measure(s.used)
	}
	in.box = geom.Bounds(in.points, in.bounds, in.world)
	return in
}

// joints returns the transforms from a mesh to the world by way of the skin's first joints.
func (p *pose) joints(skin *Skin, count int) []geom.Affine {
	joints := make([]geom.Affine, count)
	for i, n := range skin.Joints[:count] {
		if at, ok := p.index[n]; ok {
			joints[i] = p.world[at]
		} else {
			joints[i] = n.local()
		}
		if skin.InverseBind != nil {
			joints[i] = joints[i].Mul(geom.FromMat4(skin.InverseBind[i]))
		}
	}
	return joints
}

// Info describes a scene at rest. A mesh counts once for each node that has it.
type Info struct {
	Triangles int `json:"triangles"`
	Segments  int `json:"segments"`
	Points    int `json:"points"`
	// Min and Max bound the vertices in use, after morphing, skinning and the nodes' transforms.
	// Both are zero in an empty scene.
	Min [3]float64 `json:"min"`
	Max [3]float64 `json:"max"`

	Objects   int `json:"objects"` // nodes with meshes
	Materials int `json:"materials"`
	Lights    int `json:"lights"`
}

// Info counts and measures the scene. It fails if the scene is inconsistent.
func (s *Scene) Info() (Info, error) {
	t, err := newTree(s)
	if err != nil {
		return Info{}, err
	}
	p, err := t.at(nil, 0)
	if err != nil {
		return Info{}, err
	}
	var counts [Points + 1]int
	materials := map[*Material]bool{nil: true}
	for _, in := range p.instances {
		counts[in.mesh.Topology] += in.mesh.count() / in.mesh.Topology.corners()
		materials[in.mesh.Material] = true
	}
	info := Info{Triangles: counts[Triangles], Segments: counts[Lines], Points: counts[Points], Objects: len(t.objects), Materials: len(materials) - 1}
	if !p.box.Empty() {
		info.Min, info.Max = p.box.Min, p.box.Max
	}
	for _, n := range t.nodes {
		if n.Light != nil {
			info.Lights++
		}
	}
	return info, nil
}

// vertices are the attributes that morphing and skinning change.
type vertices struct {
	positions, normals []sl.Vec3
	tangents           []sl.Vec4
	points             []sl.Vec3 // the positions in use
	bounds             geom.Box  // of the points
}
