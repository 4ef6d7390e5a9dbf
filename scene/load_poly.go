package scene

import (
	"cmp"
	"fmt"
	"image"
	"path"
	"strings"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/obj"
	"github.com/kiln/kiln/scene/internal/ply"
	"github.com/kiln/kiln/scene/internal/poly"
)

// addModel adds a node for each object of an OBJ, PLY or STL file. The function material may
// return nil.
func (l *loader) addModel(model *poly.Model, material func(*poly.Mesh) *Material) {
	for _, w := range model.Warnings {
		l.warn("%s", w)
	}
	objects := map[string]*Node{}
	for _, m := range model.Meshes {
		node := objects[m.Object]
		if node == nil {
			node = &Node{Name: m.Object, Translation: model.Origin}
			objects[m.Object], l.Nodes = node, append(l.Nodes, node)
		}
		node.Meshes = append(node.Meshes, &Mesh{
			Topology: withCorners(m.Corners), Indices: m.Indices, Material: material(m),
			Positions: m.Positions, Normals: m.Normals, UVs: m.UVs, Colors: m.Colors,
		})
	}
}

func (l *loader) addSTL(model *poly.Model, err error) error {
	if err != nil {
		return err
	}
	l.ZUp = true
	l.addModel(model, func(m *poly.Mesh) *Material {
		if m.Tint == nil {
			return nil
		}
		return satin(Linear{m.Tint.X, m.Tint.Y, m.Tint.Z, 1})
	})
	return nil
}

func (l *loader) readPLY(data []byte) error {
	model, name, err := ply.Read(data)
	if err != nil {
		return err
	}
	texture := l.pictureFile(name)
	l.decodePictures()
	l.addModel(model, func(m *poly.Mesh) *Material {
		if texture.image == nil || m.UVs == nil {
			return nil
		}
		material := satin(nil)
		material.ColorMap = &Texture{Image: texture.image}
		return material
	})
	return nil
}

func (l *loader) readOBJ(data []byte) error {
	model, libraries, err := obj.Read(data)
	if err != nil {
		return err
	}
	defined, err := l.readLibraries(libraries)
	if err != nil {
		return err
	}
	made := map[string]*Material{}
	derived := map[[2]*picture]image.Image{}
	var finishers []func()
	l.addModel(model, func(m *poly.Mesh) *Material {
		source := cmp.Or(defined[m.Material], defined[strings.ToLower(m.Material)])
		switch {
		case source == nil && m.Material != "" && len(defined) > 0:
			l.warn("material %.80q is in no library", m.Material)
		case source != nil && made[m.Material] == nil:
			material, finish := l.convertMTL(source, derived)
			made[m.Material], finishers = material, append(finishers, finish)
		}
		return made[m.Material]
	})
	l.decodePictures()
	for _, finish := range finishers {
		finish()
	}
	return nil
}

// readLibraries returns the materials that "mtllib" lines bring in, by name and by its lower case.
func (l *loader) readLibraries(lines []string) (map[string]*obj.Material, error) {
	defined, seen := map[string]*obj.Material{}, map[string]bool{}
	for _, line := range lines {
		for _, name := range l.findLibraries(line) {
			if seen[name] {
				continue
			}
			seen[name] = true
			data, err := l.folder.Read(name)
			if err != nil {
				l.warn("left out a material library: %v", err)
				continue
			}
			materials, err := obj.ReadMaterials(data)
			if err != nil {
				return nil, fmt.Errorf("%.200q: %w", name, err)
			}
			for i := range materials {
				m := &materials[i]
				for _, texture := range m.Maps() {
					texture.File = l.besideLibrary(name, texture.File)
				}
				lower := strings.ToLower(m.Name)
				defined[lower] = cmp.Or(defined[lower], m)
				defined[m.Name] = m
			}
		}
	}
	return defined, nil
}

// findLibraries returns the files that an "mtllib" line means: one whose name has spaces, several,
// or the one that was renamed along with the model.
func (l *loader) findLibraries(line string) []string {
	words := strings.Fields(line)
	renamed := strings.TrimSuffix(l.name, path.Ext(l.name)) + ".mtl"
	for _, names := range [][]string{{line}, words, {renamed}} {
		for _, name := range names {
			if _, err := l.folder.Find(name); err == nil {
				return names
			}
		}
	}
	return []string{line}
}

// besideLibrary returns a texture's name as seen from the model, if it is relative to its library.
func (l *loader) besideLibrary(library, texture string) string {
	if dir := path.Dir(strings.ReplaceAll(library, `\`, "/")); dir != "." && texture != "" {
		if _, err := l.folder.Find(dir + "/" + texture); err == nil {
			return dir + "/" + texture
		}
	}
	return texture
}

// convertMTL returns a material, and a function that gives it its maps once they are decoded.
// The images that those need beyond the files' own are shared through derived.
func (l *loader) convertMTL(m *obj.Material, derived map[[2]*picture]image.Image) (*Material, func()) {
	rgb := func(c geom.Vec, alpha float64) Linear {
		return Linear{geom.Linear(c[0]), geom.Linear(c[1]), geom.Linear(c[2]), float32(alpha)}
	}
	out := &Material{
		Name: m.Name, Color: rgb(m.Color, m.Opacity), Emissive: rgb(m.Emissive, 1),
		Metallic: float32(m.Metallic), Roughness: float32(m.Roughness), DoubleSided: true,
	}
	if m.Opacity < 1 {
		out.Alpha = Blend
	}
	base, opacity := l.pictureFile(m.ColorMap.File), l.pictureFile(m.OpacityMap.File)
	emissive, bump := l.pictureFile(m.EmissiveMap.File), l.pictureFile(m.BumpMap.File)
	derive := func(key [2]*picture, build func() image.Image) image.Image {
		if derived[key] == nil {
			derived[key] = build()
		}
		return derived[key]
	}
	// A map replaces its colour: writers leave anything there, even black.
	return out, func() {
		if base.image != nil {
			out.Color, out.ColorMap = Linear{1, 1, 1, float32(m.Opacity)}, mtlTexture(base.image, m.ColorMap)
		}
		if opacity.image != nil {
			key, placement := [2]*picture{base, opacity}, m.ColorMap
			if base.image == nil {
				key[0], placement = nil, m.OpacityMap
			}
			out.ColorMap = mtlTexture(derive(key, func() image.Image { return withOpacity(base.image, opacity.image) }), placement)
			out.Alpha, out.AlphaCutoff = max(out.Alpha, Mask), 0.5
		}
		if emissive.image != nil {
			out.Emissive, out.EmissiveMap = Linear{1, 1, 1, 1}, mtlTexture(emissive.image, m.EmissiveMap)
		}
		if bump.image != nil {
			out.NormalMap = mtlTexture(derive([2]*picture{bump}, func() image.Image { return asNormals(bump.image) }), m.BumpMap)
			out.NormalMap.Strength = new(float32(m.BumpMap.Strength))
		}
	}
}

func mtlTexture(img image.Image, m obj.Map) *Texture {
	t := &Texture{Image: img}
	if m.Clamp {
		t.WrapU, t.WrapV = Clamp, Clamp
	}
	if m.Offset != [3]float64{} || m.Scale != [3]float64{1, 1, 1} {
		// The options apply before v is turned over.
		t.Transform = &[2][3]float32{{float32(m.Scale[0]), 0, float32(m.Offset[0])}, {0, float32(m.Scale[1]), float32(1 - m.Scale[1] - m.Offset[1])}}
	}
	return t
}
