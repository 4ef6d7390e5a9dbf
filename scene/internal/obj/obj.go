// Package obj reads Wavefront OBJ files and their MTL material libraries.
package obj

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/poly"
	"github.com/kiln/kiln/scene/internal/text"
	"github.com/kiln/kiln/stages/sl"
)

type reader struct {
	text.Scanner
	poly.Soup
	seen      struct{ positions, uvs, normals int } // above the cursor, for negative indices
	part      poly.Part
	hasObject bool // an "o" names the object, and "g" then only divides it
	corners   []poly.Corner
	libraries []string
	freeForm  bool
}

// Read reads a file, and returns with it the arguments of its "mtllib" lines.
// A file with vertices and no elements is a point cloud.
func Read(data []byte) (model *poly.Model, libraries []string, err error) {
	r := &reader{Scanner: text.NewWavefrontScanner(data)}
	// Vertices are read first, since a face may use one that comes later.
	if err := r.readVertices(); err != nil {
		return nil, nil, err
	}
	r.Scanner = text.NewWavefrontScanner(data)
	for ; r.More(); r.EndLine() {
		if err := r.readStatement(); err != nil {
			return nil, nil, err
		}
	}
	model = r.Model()
	switch {
	case len(r.Positions) == 0:
		return nil, nil, r.Errorf(`the file ends without a "v" line; it is empty, or not a glTF, OBJ, PLY or STL model`)
	case len(model.Meshes) == 0 && r.freeForm:
		return nil, nil, kilnerr.Unsupported("the file has only free-form curves and surfaces; export it as polygons")
	case len(model.Meshes) == 0:
		cloud := &poly.Mesh{Part: poly.Part{Corners: 1}, Positions: poly.Round(r.Positions, model.Origin), Colors: r.Colors}
		if len(r.Normals) == len(r.Positions) && slices.ContainsFunc(r.Normals, poly.Usable) {
			cloud.Normals = r.Normals
		}
		model.Meshes = []*poly.Mesh{cloud}
	case r.freeForm:
		model.Warnings = append(model.Warnings, "ignored free-form curves and surfaces; export them as polygons")
	}
	return model, r.libraries, nil
}

func (r *reader) readVertices() error {
	var colors [][3]float32
	for ; r.More(); r.EndLine() {
		var v [7]float64
		switch word := r.Keyword(); string(word) {
		case "v":
			n, err := r.Numbers(v[:], 3)
			if err != nil {
				return err
			}
			if !geom.Vec(v[:3]).Finite() {
				return r.Errorf("a position is not a finite number")
			}
			if n >= 6 {
				for len(colors) < len(r.Positions) {
					colors = append(colors, [3]float32{-1})
				}
				colors = append(colors, [3]float32{float32(v[3]), float32(v[4]), float32(v[5])})
			}
			r.Positions = append(r.Positions, geom.Vec(v[:3]))
		case "vt":
			if _, err := r.Numbers(v[:2], 1); err != nil {
				return err
			}
			r.UVs = append(r.UVs, sl.Vec2{X: float32(v[0]), Y: float32(1 - v[1])}) // OBJ's start at the bottom
		case "vn":
			if _, err := r.Numbers(v[:3], 3); err != nil {
				return err
			}
			r.Normals = append(r.Normals, geom.Vec(v[:3]).Vec3())
		default:
			if word[0] == 'v' && bytes.ContainsAny(word, ",;\xa0") {
				return r.Errorf("%q is not a keyword; put plain spaces between words", word)
			}
		}
	}
	r.setColors(colors)
	return nil
}

// setColors decodes vertex colours, which run to 1 or, in some files, to 255.
// A negative red marks a vertex without one.
func (r *reader) setColors(colors [][3]float32) {
	if colors == nil {
		return
	}
	top := 1.0
	if slices.ContainsFunc(colors, func(c [3]float32) bool { return max(c[0], c[1], c[2]) >= 2 }) {
		top = 255
	}
	channel := func(x float32) float32 { return geom.Linear(float64(x) / top) }
	r.Colors = slices.Repeat([]sl.Vec4{poly.White()}, len(r.Positions))
	for i, c := range colors {
		if c[0] >= 0 {
			r.Colors[i] = sl.Vec4{X: channel(c[0]), Y: channel(c[1]), Z: channel(c[2]), W: 1}
		}
	}
}

func (r *reader) readStatement() error {
	switch string(r.Keyword()) {
	case "v":
		r.seen.positions++
	case "vt":
		r.seen.uvs++
	case "vn":
		r.seen.normals++
	case "p":
		return r.readElement(1)
	case "l":
		return r.readElement(2)
	case "f", "fo":
		return r.readElement(3)
	case "o":
		r.part.Object, r.hasObject = r.Rest(), true
	case "g":
		if !r.hasObject {
			r.part.Object = r.Rest()
		}
	case "usemtl":
		r.part.Material = r.Rest()
	case "mtllib":
		r.libraries = append(r.libraries, r.Rest())
	case "curv", "surf":
		r.freeForm = true
	}
	return nil
}

// readElement reads a list of points, a polyline or a polygon, which needs at least that many corners.
func (r *reader) readElement(least int) error {
	r.corners = r.corners[:0]
	for word := r.Word(); len(word) > 0; word = r.Word() {
		corner, err := r.parseCorner(word)
		if err != nil {
			return err
		}
		r.corners = append(r.corners, corner)
	}
	if len(r.corners) < least {
		return r.Errorf("this element has %d corners and needs at least %d; the file is cut short or damaged", len(r.corners), least)
	}
	r.part.Corners = least
	r.Select(r.part)
	switch least {
	case 1:
		r.Add(r.corners...)
	case 2:
		for i := range len(r.corners) - 1 {
			r.Add(r.corners[i : i+2]...)
		}
	default:
		if err := r.AddPolygon(r.corners); err != nil {
			return fmt.Errorf("line %d: %w", r.Line(), err)
		}
	}
	return nil
}

// parseCorner parses v, v/vt, v//vn or v/vt/vn.
func (r *reader) parseCorner(word []byte) (c poly.Corner, err error) {
	position, rest, _ := bytes.Cut(word, []byte("/"))
	uv, normal, _ := bytes.Cut(rest, []byte("/"))
	c = poly.Corner{Normal: poly.None, UV: poly.None, Color: poly.None}
	if c.Position, err = r.index("v", position, r.seen.positions, len(r.Positions)); err != nil {
		return c, err
	}
	if r.Colors != nil {
		c.Color = c.Position
	}
	// Some writers index coordinates and normals of which they wrote none, or write 0 for none.
	if len(uv) > 0 && len(r.UVs) > 0 && string(uv) != "0" {
		if c.UV, err = r.index("vt", uv, r.seen.uvs, len(r.UVs)); err != nil {
			return c, err
		}
	}
	if len(normal) > 0 && len(r.Normals) > 0 && string(normal) != "0" {
		c.Normal, err = r.index("vn", normal, r.seen.normals, len(r.Normals))
	}
	return c, err
}

// index resolves an index into a list of total items, of which seen lie above this line.
func (r *reader) index(kind string, word []byte, seen, total int) (uint32, error) {
	i, err := strconv.Atoi(string(word))
	switch {
	case err != nil:
		return 0, r.Errorf("%.40q is not an index", word)
	case i > 0 && i <= total:
		return uint32(i - 1), nil
	case i < 0 && seen+i >= 0:
		return uint32(seen + i), nil
	case i < 0:
		return 0, r.Errorf("index %d reaches back past the %d %q lines above it", i, seen, kind)
	}
	return 0, r.Errorf("index %d is not among the file's %d %q lines, which count from 1", i, total, kind)
}
