// Package poly turns the polygons of OBJ, PLY and STL files into indexed meshes: it triangulates
// them, makes the normals that they lack, and merges equal corners, all in linear time.
package poly

import (
	"math"
	"slices"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// Model is what a reader makes of a file.
type Model struct {
	Origin   geom.Vec // add it to a position to get the file's coordinates
	Meshes   []*Mesh
	Warnings []string
}

// Part says which mesh an element belongs to.
type Part struct {
	Object, Material string
	Corners          int // of each element: 1 for points, 2 for segments, 3 for triangles
}

// Mesh is a list of elements. All its arrays but Positions may be nil.
type Mesh struct {
	Part
	Positions, Normals []sl.Vec3
	UVs                []sl.Vec2
	Colors             []sl.Vec4 // linear
	Tint               *sl.Vec4  // the colour of the whole mesh
	Indices            []uint32
}

// None is the index of an attribute that a corner lacks.
const None = math.MaxUint32

// Corner holds indices into the arrays of a Soup.
type Corner struct{ Position, Normal, UV, Color uint32 }

const (
	// creaseCosine is the cosine of the widest angle (37°) across which made normals are smooth.
	// The faces of an icosahedron, at 42°, stay flat.
	creaseCosine = 0.8
	// searchDepth bounds the search among the normals and vertices at one position, which keeps
	// the hub of a large fan from taking quadratic time.
	searchDepth = 12
	// farRatio is how many of its own sizes a model may lie from the origin before it is moved.
	farRatio = 64
)

// Soup collects elements whose corners index each attribute separately.
// Positions must be complete before the first element is added.
type Soup struct {
	Positions []geom.Vec
	Normals   []sl.Vec3
	UVs       []sl.Vec2
	Colors    []sl.Vec4

	meshes   []*Mesh
	sizes    []uint32 // the number of vertices in each mesh
	byPart   map[Part]uint32
	current  uint32
	vertices []vertex
	sums     []normalSum
	newest   []struct{ vertex, sum uint32 } // for each position, the head of each chain, from 1
	clipper  clipper
	outline  []geom.Vec
}

// vertex is a distinct corner of one mesh. If made is set, its Normal indexes Soup.sums.
type vertex struct {
	Corner
	mesh, index, older uint32
	made               bool
}

// normalSum adds up the area-weighted normals of faces that meet smoothly at a position.
type normalSum struct {
	sum   geom.Vec
	older uint32
}

// Select chooses the mesh that Add and AddPolygon extend.
func (s *Soup) Select(part Part) {
	if s.byPart == nil {
		s.byPart = map[Part]uint32{}
		s.newest = make([]struct{ vertex, sum uint32 }, len(s.Positions))
		s.vertices = make([]vertex, 0, len(s.Positions))
	} else if s.meshes[s.current].Part == part {
		return
	}
	index, ok := s.byPart[part]
	if !ok {
		index = uint32(len(s.meshes))
		s.byPart[part] = index
		s.meshes, s.sizes = append(s.meshes, &Mesh{Part: part}), append(s.sizes, 0)
	}
	s.current = index
}

// Add appends corners of points or segments to the selected mesh.
func (s *Soup) Add(corners ...Corner) {
	mesh := s.meshes[s.current]
	for _, c := range corners {
		mesh.Indices = push(mesh.Indices, s.weld(c, false))
	}
}

// AddPolygon appends the len(corners)-2 triangles of a polygon to the selected mesh.
// It overwrites corners.
func (s *Soup) AddPolygon(corners []Corner) error {
	s.outline = s.outline[:0]
	for _, c := range corners {
		s.outline = append(s.outline, s.Positions[c.Position])
	}
	triangles, err := s.clipper.triangulate(s.outline)
	if err != nil {
		return err
	}
	agreement := 0.0 // between the normals given and the winding
	for i, c := range corners {
		made := c.Normal == None || !Usable(s.Normals[c.Normal])
		if made {
			c.Normal = s.smooth(c.Position, s.clipper.normal)
		} else {
			agreement += geom.FromVec3(s.Normals[c.Normal]).Dot(s.clipper.normal)
		}
		corners[i].Position = s.weld(c, made)
	}
	if agreement < 0 { // these formats leave it to the normals to say which side is the front
		slices.Reverse(triangles)
	}
	mesh := s.meshes[s.current]
	for _, i := range triangles {
		mesh.Indices = push(mesh.Indices, corners[i].Position)
	}
	return nil
}

// push is append that doubles: append's own growth by a quarter copies a large mesh five times over.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)+4), list...)
	}
	return append(list, item)
}

// Usable reports whether a normal has a direction.
func Usable(normal sl.Vec3) bool { return normal != sl.Vec3{} && geom.FromVec3(normal).Finite() }

// smooth adds a face's normal to a sum at the position that points its way, and returns the sum's index.
func (s *Soup) smooth(position uint32, normal geom.Vec) uint32 {
	head := &s.newest[position].sum
	for i, n := *head, 0; i != 0 && n < searchDepth; i, n = s.sums[i-1].older, n+1 {
		sum := &s.sums[i-1].sum
		if sum.Dot(normal) >= creaseCosine*math.Sqrt(sum.Dot(*sum)*normal.Dot(normal)) {
			*sum = sum.Add(normal)
			return i - 1
		}
	}
	if s.sums == nil {
		s.sums = make([]normalSum, 0, len(s.Positions))
	}
	s.sums = push(s.sums, normalSum{normal, *head})
	*head = uint32(len(s.sums))
	return *head - 1
}

// weld returns the corner's index in the selected mesh.
func (s *Soup) weld(c Corner, made bool) uint32 {
	head := &s.newest[c.Position].vertex
	for i, n := *head, 0; i != 0 && n < searchDepth; i, n = s.vertices[i-1].older, n+1 {
		if v := &s.vertices[i-1]; v.Corner == c && v.made == made && v.mesh == s.current {
			return v.index
		}
	}
	index := s.sizes[s.current]
	s.sizes[s.current]++
	s.vertices = push(s.vertices, vertex{c, s.current, index, *head, made})
	*head = uint32(len(s.vertices))
	return index
}

// Model returns the meshes, in the order of their first elements.
func (s *Soup) Model() *Model {
	model := &Model{Origin: Origin(s.Positions), Meshes: s.meshes}
	for i := range s.vertices {
		v := &s.vertices[i]
		mesh, size := s.meshes[v.mesh], s.sizes[v.mesh]
		set(&mesh.Positions, size, v.index, s.Positions[v.Position].Sub(model.Origin).Vec3(), sl.Vec3{})
		if v.made {
			set(&mesh.Normals, size, v.index, s.sums[v.Normal].sum.Unit().Vec3(), sl.Vec3{})
		} else if v.Normal != None && Usable(s.Normals[v.Normal]) {
			set(&mesh.Normals, size, v.index, s.Normals[v.Normal], sl.Vec3{})
		}
		if v.UV != None {
			set(&mesh.UVs, size, v.index, s.UVs[v.UV], sl.Vec2{})
		}
		if v.Color != None {
			set(&mesh.Colors, size, v.index, s.Colors[v.Color], White())
		}
	}
	return model
}

// White is the colour of a vertex that has none.
func White() sl.Vec4 { return sl.Vec4{X: 1, Y: 1, Z: 1, W: 1} }

// set stores a value in an attribute array, which it makes on first use, full of blanks.
func set[T any](array *[]T, size, index uint32, value, blank T) {
	if *array == nil {
		*array = make([]T, size)
		for i := range *array {
			(*array)[i] = blank
		}
	}
	(*array)[index] = value
}

// Origin returns the point to measure positions from so that single precision holds their detail:
// zero, unless they lie far from it, as survey coordinates do.
func Origin(positions []geom.Vec) geom.Vec {
	box := geom.EmptyBox()
	for _, p := range positions {
		box.Include(p)
	}
	if box.Empty() || !(box.Center().Length() > farRatio*box.Size().Length()) {
		return geom.Vec{}
	}
	return box.Center()
}

// Round returns the positions, measured from origin, in single precision.
func Round(positions []geom.Vec, origin geom.Vec) []sl.Vec3 {
	rounded := make([]sl.Vec3, len(positions))
	for i, p := range positions {
		rounded[i] = p.Sub(origin).Vec3()
	}
	return rounded
}
