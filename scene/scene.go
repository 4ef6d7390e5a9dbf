// Package scene turns model files into pictures, with no GPU and no display.
//
//	model, err := scene.Load("helmet.glb")
//	if err != nil { ... }
//	picture, err := model.Render(ctx, scene.Options{Width: 512, Height: 512})
//	if err != nil { ... }
//	err = picture.Save("helmet.png")
//
// It reads glTF 2.0, OBJ, PLY and STL. A [Scene] is plain data modelled on glTF, so it can also be
// built or changed in code. A [Renderer] draws one scene many times.
//
// Axes are right-handed, angles are in degrees, and matrices are lists of columns.
package scene

import (
	"image/color"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/sl"
)

var (
	// ErrInvalid matches errors about a damaged file, an inconsistent scene or a bad option.
	ErrInvalid = kilnerr.ErrInvalid
	// ErrUnsupported matches errors about a missing feature or an exceeded limit.
	ErrUnsupported = kilnerr.ErrUnsupported
)

// Scene is a forest of nodes. Many goroutines may render one scene while nobody changes it.
type Scene struct {
	Nodes      []*Node
	Animations []*Animation
	// ZUp says that +Z is up and -Y is the front, as in STL files. Otherwise +Y is up and +Z is
	// the front, as in glTF.
	ZUp bool
	// Warnings lists what the reader had to leave out, such as a missing texture.
	Warnings []string
}

// New returns a scene with a node for each mesh.
func New(meshes ...*Mesh) *Scene {
	s := &Scene{}
	for _, m := range meshes {
		s.Nodes = append(s.Nodes, &Node{Meshes: []*Mesh{m}})
	}
	return s
}

// Node places meshes, a light, a camera and other nodes, relative to its parent: it scales them,
// rotates them, then moves them. A node may stand in a scene once; a mesh, any number of times.
type Node struct {
	Name        string
	Translation [3]float64
	Rotation    [4]float64     // a quaternion (x, y, z, w), as from [Turn]; zero is no rotation
	Scale       *[3]float64    // nil is (1, 1, 1)
	Matrix      *[4][4]float64 // an affine transform that replaces the three above

	Children []*Node
	Meshes   []*Mesh
	Weights  []float64 // of the meshes' morph targets; missing ones are zero
	Skin     *Skin     // places the meshes that have joints, instead of this node
	Light    *Light
	Lens     *Lens // makes the node a [Camera] that looks along its -Z axis, with +Y up
}

// Topology says how a mesh's vertices are joined.
type Topology int

// The topologies. The front of a triangle is the side from which it runs anticlockwise.
const (
	Triangles Topology = iota
	Lines
	Points
)

// corners returns how many vertices make one element.
func (t Topology) corners() int { return 3 - int(t) }

// withCorners returns the topology whose elements have n vertices.
func withCorners(n int) Topology { return Topology(3 - n) }

// Mesh is a list of triangles, segments or points of one material.
// Each attribute but Positions is either empty or has a value for every position.
type Mesh struct {
	Topology  Topology
	Positions []sl.Vec3
	Indices   []uint32  // nil takes the vertices in order
	Normals   []sl.Vec3 // without them triangles are flat, and lines and points are unlit
	Tangents  []sl.Vec4 // W is the bitangent's sign; without them a normal map follows its UVs
	UVs, UVs2 []sl.Vec2 // (0, 0) is the top left corner of an image
	Colors    []sl.Vec4 // linear RGBA, which multiplies the material's colour
	Material  *Material // nil is a satin grey, or plain white under Colors

	Targets    []Target
	Influences []Influences
}

// count returns the number of corners that the mesh draws.
func (m *Mesh) count() int {
	if m.Indices != nil {
		return len(m.Indices)
	}
	return len(m.Positions)
}

// vertex returns the vertex at a corner.
func (m *Mesh) vertex(corner int) uint32 {
	if m.Indices != nil {
		return m.Indices[corner]
	}
	return uint32(corner)
}

// Target is a morph target: offsets that a node's weight adds to the vertices. Each may be empty.
type Target struct {
	Positions, Normals, Tangents []sl.Vec3
}

// Influences ties each vertex to up to four joints of a skin.
type Influences struct {
	Joints  [][4]uint16
	Weights []sl.Vec4
}

// Skin is a skeleton.
type Skin struct {
	Joints      []*Node
	InverseBind []sl.Mat4 // from the mesh's space to each joint's; nil is the identity for all
}

// LightKind is the shape of a light.
type LightKind int

// The kinds of light. Directional and spot lights shine along their node's -Z axis.
const (
	DirectionalLight LightKind = iota
	PointLight
	SpotLight
)

// Light is a punctual light, as in KHR_lights_punctual.
type Light struct {
	Kind         LightKind
	Color        color.Color // nil is white
	Intensity    float64     // in lux if directional, else in candela; π lux shows a matt colour as it is
	Range        float64     // where the light has faded to nothing; zero is nowhere
	Inner, Outer float64     // the angles from a spot light's axis between which it fades
}
