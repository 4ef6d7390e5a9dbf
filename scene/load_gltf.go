package scene

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/gltf"
	"github.com/kiln/kiln/stages/sl"
)

// The ways to read an accessor.
var (
	asIndex  = gltf.Layout[uint32]{Types: []string{"SCALAR"}, Whole: true, Make: func(v *[16]float64) uint32 { return uint32(v[0]) }}
	asScalar = gltf.Layout[float32]{Types: []string{"SCALAR"}, Make: func(v *[16]float64) float32 { return float32(v[0]) }}
	asVec2   = gltf.Layout[sl.Vec2]{Types: []string{"VEC2"}, Make: func(v *[16]float64) sl.Vec2 { return sl.Vec2{X: float32(v[0]), Y: float32(v[1])} }}
	asVec3   = gltf.Layout[sl.Vec3]{Types: []string{"VEC3", "VEC4"}, Make: func(v *[16]float64) sl.Vec3 { return geom.Vec(v[:3]).Vec3() }}
	asVec4   = gltf.Layout[sl.Vec4]{Types: []string{"VEC3", "VEC4"}, Fraction: true, Make: func(v *[16]float64) sl.Vec4 { return vec4(v[:]) }}
	asJoints = gltf.Layout[[4]uint16]{Types: []string{"VEC4"}, Make: func(v *[16]float64) (joints [4]uint16) {
		for i := range joints {
			if joints[i] = math.MaxUint16; v[i] >= 0 && v[i] < math.MaxUint16 {
				joints[i] = uint16(v[i])
			}
		}
		return joints
	}}
	asMat4 = gltf.Layout[sl.Mat4]{Types: []string{"MAT4"}, Make: func(v *[16]float64) sl.Mat4 {
		return sl.Mat4{vec4(v[0:]), vec4(v[4:]), vec4(v[8:]), vec4(v[12:])}
	}}
)

func vec4(v []float64) sl.Vec4 { return geom.Vec(v[:3]).Vec3().Vec4(float32(v[3])) }

// or returns the value of an optional property.
func or[T any](value *T, absent T) T {
	if value == nil {
		return absent
	}
	return *value
}

// gltfLoader converts a glTF file. Its lists are indexed like the file's.
type gltfLoader struct {
	*loader
	file      *gltf.File
	materials []*Material
	meshes    [][]*Mesh
	nodes     []*Node
	skins     []*Skin
	images    map[gltf.Int]*picture
	slots     []textureSlot
	keys      map[gltf.Int][]float32
}

// convert converts each element of one of the file's lists.
func convert[From, To any](name string, list []From, one func(*From) (To, error)) ([]To, error) {
	out := make([]To, len(list))
	for i := range list {
		var err error
		if out[i], err = one(&list[i]); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, i, err)
		}
	}
	return out, nil
}

// pick returns the elements that the file's indices name.
func pick[T any](list []T, name string, indices ...gltf.Int) ([]T, error) {
	picked := make([]T, len(indices))
	for i, index := range indices {
		element, err := gltf.At(list, name, index)
		if err != nil {
			return nil, err
		}
		picked[i] = *element
	}
	return picked, nil
}

// optional sets to to the element that the file's index names, if it has one.
func optional[T any](to *T, list []T, name string, index *gltf.Int) error {
	if index == nil {
		return nil
	}
	element, err := gltf.At(list, name, *index)
	if err == nil {
		*to = *element
	}
	return err
}

func (l *loader) readGLTF(data []byte) error {
	file, err := gltf.Parse(data, l.folder.Read)
	if err != nil {
		return err
	}
	l.folder.OnRead = file.Credit
	for _, w := range file.Warnings {
		l.warn("%s", w)
	}
	g := &gltfLoader{loader: l, file: file, images: map[gltf.Int]*picture{}, keys: map[gltf.Int][]float32{}}
	for range file.Nodes {
		g.nodes = append(g.nodes, &Node{})
	}
	if g.materials, err = convert("materials", file.Materials, g.material); err != nil {
		return err
	}
	if g.meshes, err = convert("meshes", file.Meshes, g.mesh); err != nil {
		return err
	}
	if g.skins, err = convert("skins", file.Skins, g.skin); err != nil {
		return err
	}
	if l.Animations, err = convert("animations", file.Animations, g.animation); err != nil {
		return err
	}
	if err := g.link(); err != nil {
		return err
	}
	g.fillTextures()
	_, err = l.Info()
	return err
}

func (g *gltfLoader) mesh(m *gltf.Mesh) ([]*Mesh, error) {
	meshes, err := convert("primitives", m.Primitives, g.primitive)
	return slices.DeleteFunc(meshes, func(m *Mesh) bool { return len(m.Positions) == 0 }), err
}

// attribute reads the accessor that a name maps to, if there is one.
func attribute[T any](g *gltfLoader, to *[]T, attributes map[string]gltf.Int, name string, layout gltf.Layout[T]) (err error) {
	if index, ok := attributes[name]; ok {
		if *to, err = gltf.Read(g.file, index, layout); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (g *gltfLoader) primitive(p *gltf.Primitive) (*Mesh, error) {
	m := &Mesh{}
	err := cmp.Or(
		attribute(g, &m.Positions, p.Attributes, "POSITION", asVec3),
		attribute(g, &m.Normals, p.Attributes, "NORMAL", asVec3),
		attribute(g, &m.Tangents, p.Attributes, "TANGENT", asVec4),
		attribute(g, &m.UVs, p.Attributes, "TEXCOORD_0", asVec2),
		attribute(g, &m.UVs2, p.Attributes, "TEXCOORD_1", asVec2),
		attribute(g, &m.Colors, p.Attributes, "COLOR_0", asVec4),
		optional(&m.Material, g.materials, "materials", p.Material),
	)
	for n := 0; err == nil; n++ {
		var set Influences
		err = cmp.Or(
			attribute(g, &set.Joints, p.Attributes, fmt.Sprint("JOINTS_", n), asJoints),
			attribute(g, &set.Weights, p.Attributes, fmt.Sprint("WEIGHTS_", n), asVec4),
		)
		if set.Joints == nil {
			break
		}
		m.Influences = append(m.Influences, set)
	}
	if err == nil {
		m.Targets, err = convert("targets", p.Targets, func(attributes *map[string]gltf.Int) (t Target, err error) {
			err = cmp.Or(
				attribute(g, &t.Positions, *attributes, "POSITION", asVec3),
				attribute(g, &t.Normals, *attributes, "NORMAL", asVec3),
				attribute(g, &t.Tangents, *attributes, "TANGENT", asVec3),
			)
			return t, err
		})
	}
	if err == nil && p.Indices != nil {
		m.Indices, err = gltf.Read(g.file, *p.Indices, asIndex)
	}
	if err != nil || len(m.Positions) == 0 {
		return m, err
	}
	var corners int
	if m.Indices, corners, err = g.file.Assemble(p.Mode, m.Indices, len(m.Positions)); err != nil {
		return nil, err
	}
	m.Topology = withCorners(corners)
	// Primitives may share their accessors, and each is checked and measured anew.
	if err := g.file.Spend(int64(m.count())); err != nil {
		return nil, err
	}
	return m, m.check()
}

func (g *gltfLoader) skin(s *gltf.Skin) (skin *Skin, err error) {
	skin = &Skin{}
	if skin.Joints, err = pick(g.nodes, "nodes", s.Joints...); err == nil && s.InverseBindMatrices != nil {
		skin.InverseBind, err = gltf.Read(g.file, *s.InverseBindMatrices, asMat4)
	}
	return skin, err
}

// link fills the nodes and chooses the roots.
func (g *gltfLoader) link() error {
	lights, err := convert("lights", g.file.Extensions.Punctual.Lights, convertLight)
	if err != nil {
		return err
	}
	lenses, err := convert("cameras", g.file.Cameras, convertCamera)
	if err != nil {
		return err
	}
	hasParent := map[*Node]bool{}
	for i, n := range g.nodes {
		source := &g.file.Nodes[i]
		*n = Node{Name: source.Name, Translation: source.Translation, Rotation: source.Rotation, Scale: source.Scale, Weights: source.Weights}
		if m := source.Matrix; m != nil && *m != [16]float64{0: 1, 5: 1, 10: 1, 15: 1} {
			n.Matrix = &[4][4]float64{[4]float64(m[0:]), [4]float64(m[4:]), [4]float64(m[8:]), [4]float64(m[12:])}
		}
		n.Children, err = pick(g.nodes, "nodes", source.Children...)
		err = cmp.Or(err,
			optional(&n.Meshes, g.meshes, "meshes", source.Mesh),
			optional(&n.Skin, g.skins, "skins", source.Skin),
			optional(&n.Lens, lenses, "cameras", source.Camera),
			optional(&n.Light, lights, "lights", source.Extensions.Punctual.Light),
		)
		if err != nil {
			return fmt.Errorf("nodes[%d]: %w", i, err)
		}
		if source.Mesh != nil {
			if mesh := &g.file.Meshes[*source.Mesh]; n.Weights == nil {
				n.Name, n.Weights = cmp.Or(n.Name, mesh.Name), mesh.Weights
			}
		}
		for j, child := range n.Children {
			if hasParent[child] {
				return kilnerr.Invalid("nodes[%d] is a child twice over; nodes must form a tree", source.Children[j])
			}
			hasParent[child] = true
		}
	}
	return g.chooseRoots(hasParent)
}

// chooseRoots takes the default scene, or else the first, or else all that the file has.
func (g *gltfLoader) chooseRoots(hasParent map[*Node]bool) error {
	switch {
	case len(g.file.Scenes) > 0 || g.file.Scene != nil:
		scene, err := gltf.At(g.file.Scenes, "scenes", or(g.file.Scene, 0))
		if err == nil {
			g.Nodes, err = pick(g.nodes, "nodes", scene.Nodes...)
		}
		return err
	case len(g.nodes) > 0:
		g.Nodes = slices.DeleteFunc(slices.Clone(g.nodes), func(n *Node) bool { return hasParent[n] })
	default:
		for i, meshes := range g.meshes {
			g.Nodes = append(g.Nodes, &Node{Name: g.file.Meshes[i].Name, Meshes: meshes})
		}
	}
	return nil
}

func degrees(radians float64) float64 { return geom.Mul(radians, 180/math.Pi) }

func convertCamera(c *gltf.Camera) (*Lens, error) {
	if p := c.Perspective; p != nil {
		return &Lens{FOV: degrees(p.YFOV), Near: p.ZNear, Far: p.ZFar}, nil
	}
	if o := c.Orthographic; o != nil {
		return &Lens{Height: 2 * math.Abs(o.YMag), Near: o.ZNear, Far: o.ZFar}, nil
	}
	return nil, kilnerr.Invalid("it is neither perspective nor orthographic")
}

// named returns the value of an enumeration that the file spells as a string.
func named[T ~int](property, name string, names ...string) (T, error) {
	i := slices.Index(names, name)
	if i < 0 {
		return 0, kilnerr.Invalid("%s is %.40q, not one of %q", property, name, names)
	}
	return T(i), nil
}

func convertLight(l *gltf.Light) (*Light, error) {
	kind, err := named[LightKind]("type", l.Type, "directional", "point", "spot")
	c := or(l.Color, [3]float32{1, 1, 1})
	return &Light{
		Kind: kind, Color: Linear{c[0], c[1], c[2], 1}, Intensity: or(l.Intensity, 1), Range: l.Range,
		Inner: degrees(l.Spot.InnerConeAngle), Outer: degrees(or(l.Spot.OuterConeAngle, math.Pi/4)),
	}, err
}

func (g *gltfLoader) animation(a *gltf.Animation) (*Animation, error) {
	out := &Animation{Name: a.Name}
	for i, source := range a.Channels {
		property, err := named[Property]("path", source.Target.Path, "translation", "rotation", "scale", "weights")
		if err != nil || source.Target.Node == nil { // an extension's target, which has had its warning
			continue
		}
		c := Channel{Property: property}
		if err := cmp.Or(optional(&c.Node, g.nodes, "nodes", source.Target.Node), g.readKeys(&c, a, source.Sampler)); err != nil {
			return nil, fmt.Errorf("channels[%d]: %w", i, err)
		}
		out.Channels = append(out.Channels, c)
	}
	return out, nil
}

func (g *gltfLoader) readKeys(c *Channel, a *gltf.Animation, index gltf.Int) error {
	sampler, err := gltf.At(a.Samplers, "samplers", index)
	if err != nil {
		return err
	}
	if c.Interpolation, err = named[Interpolation]("interpolation", cmp.Or(sampler.Interpolation, "LINEAR"), "LINEAR", "STEP", "CUBICSPLINE"); err != nil {
		return err
	}
	if c.Times, err = gltf.Read(g.file, sampler.Input, asScalar); err != nil {
		return err
	}
	if c.Values, err = g.readValues(sampler.Output); err != nil {
		return err
	}
	return cmp.Or(g.file.Spend(int64(len(c.Times))), c.check())
}

// readValues returns all the numbers of an accessor of keys.
func (g *gltfLoader) readValues(index gltf.Int) ([]float32, error) {
	accessor, err := gltf.At(g.file.Accessors, "accessors", index)
	if err != nil || g.keys[index] != nil {
		return g.keys[index], err
	}
	if accessor.Type == "SCALAR" {
		return gltf.Read(g.file, index, asScalar)
	}
	width := 4
	if accessor.Type == "VEC3" {
		width = 3
	}
	vectors, err := gltf.Read(g.file, index, asVec4)
	values := make([]float32, 0, width*len(vectors))
	for _, v := range vectors {
		values = append(values, []float32{v.X, v.Y, v.Z, v.W}[:width]...)
	}
	g.keys[index] = values
	return values, err
}
