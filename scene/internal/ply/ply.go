// Package ply reads PLY files: ASCII and both byte orders, meshes, edges and point clouds.
package ply

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/poly"
	"github.com/kiln/kiln/stages/sl"
)

type reader struct {
	poly.Soup
	hasColors, hasUVs bool // the vertices have them; faces may append their own
	linear            []float32
	corners           []poly.Corner
}

// Read reads a file, and returns with it the name of the texture that its header gives, if any.
func Read(data []byte) (model *poly.Model, texture string, err error) {
	h, c, err := readHeader(data)
	if err != nil {
		return nil, "", err
	}
	r := &reader{linear: geom.LinearTable(255)}
	var early []func() error // elements that came before the vertices that they index
	for i := range h.elements {
		e := &h.elements[i]
		if err = c.checkRoom(e); err != nil {
			return nil, "", err
		}
		switch {
		case r.Positions != nil:
			err = r.readShapes(c, e)
		case e.name == "vertex":
			err = r.readVertices(c, e)
		default:
			bookmark := *c
			early = append(early, func() error { return r.readShapes(&bookmark, e) })
			err = c.each(e, nil)
		}
		if err != nil {
			return nil, "", err
		}
	}
	if r.Positions == nil {
		return nil, "", c.errorf(`the header has no element "vertex"`)
	}
	for _, read := range append(early, c.checkEnd) {
		if err := read(); err != nil {
			return nil, "", err
		}
	}
	if model = r.Model(); len(model.Meshes) == 0 {
		model = r.pointCloud()
	}
	return model, h.texture, nil
}

func (r *reader) readVertices(c *cursor, e *element) error {
	position := e.findAll("x y z")
	if position == nil {
		return c.errorf(`element "vertex" needs properties x, y and z`)
	}
	normal := e.findAll("nx ny nz", "normal_x normal_y normal_z")
	uv := e.findAll("s t", "u v", "texture_u texture_v", "texture_s texture_t")
	color := r.colorReader(e)
	r.hasColors, r.hasUVs = color != nil, uv != nil
	r.Positions = make([]geom.Vec, 0, e.count)
	if normal != nil {
		r.Normals = make([]sl.Vec3, 0, e.count)
	}
	if r.hasColors {
		r.Colors = make([]sl.Vec4, 0, e.count)
	}
	return c.each(e, func(row *row) error {
		v := row.values
		r.Positions = append(r.Positions, geom.Vec{v[position[0]], v[position[1]], v[position[2]]})
		if normal != nil {
			r.Normals = append(r.Normals, geom.Vec{v[normal[0]], v[normal[1]], v[normal[2]]}.Vec3())
		}
		if r.hasUVs {
			r.addUV(v[uv[0]], v[uv[1]])
		}
		if r.hasColors {
			r.Colors = append(r.Colors, color(v))
		}
		return nil
	})
}

// addUV turns the coordinates over, since PLY's start at the bottom of the image.
func (r *reader) addUV(u, v float64) {
	r.UVs = append(r.UVs, sl.Vec2{X: float32(u), Y: float32(1 - v)})
}

// colorReader returns a function that takes the colour from a row of e, or nil if e has none.
// Alpha is left out: scanners keep other things there, and many writers leave it zero.
func (r *reader) colorReader(e *element) func(values []float64) sl.Vec4 {
	rgb := e.findAll("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
	if rgb == nil {
		return nil
	}
	t := e.properties[rgb[0]].value
	channel := func(x float64) float32 {
		switch {
		case t.top == 0 && x <= 1:
			return geom.Linear(x)
		case t.size == 2:
			return geom.Linear(x / t.top)
		case isIndex(x, len(r.linear)): // wider types hold 0 to 255 too
			return r.linear[int(x)]
		}
		return geom.Linear(x / 255)
	}
	return func(v []float64) sl.Vec4 {
		return sl.Vec4{X: channel(v[rgb[0]]), Y: channel(v[rgb[1]]), Z: channel(v[rgb[2]]), W: 1}
	}
}

// readShapes reads an element that joins vertices, and skips any other.
func (r *reader) readShapes(c *cursor, e *element) error {
	indices, ends := e.find(true, "vertex_indices", "vertex_index"), e.findAll("vertex1 vertex2")
	switch {
	case e.count == 0:
		return nil
	case (e.name == "face" || e.name == "tristrips") && indices < 0:
		return c.errorf(`element %q needs a list property "vertex_indices"`, e.name)
	case e.name == "face":
		r.Select(poly.Part{Corners: 3})
		return c.each(e, r.faceReader(e, indices))
	case e.name == "tristrips":
		r.Select(poly.Part{Corners: 3})
		return c.each(e, func(row *row) error { return r.addStrips(row.lists[indices]) })
	case e.name == "edge" && ends != nil:
		r.Select(poly.Part{Corners: 2})
		return c.each(e, func(row *row) error {
			err := r.setCorners(row.values[ends[0]], row.values[ends[1]])
			r.Add(r.corners...)
			return err
		})
	}
	return c.each(e, nil)
}

func (r *reader) faceReader(e *element, indices int) func(*row) error {
	color, texcoord := r.colorReader(e), e.find(true, "texcoord")
	return func(row *row) error {
		if err := r.setCorners(row.lists[indices]...); err != nil {
			return err
		}
		if len(r.corners) < 3 {
			return kilnerr.Invalid("it has %d corners and needs at least 3", len(r.corners))
		}
		if color != nil && !r.hasColors {
			r.Colors = append(r.Colors, color(row.values))
			for i := range r.corners {
				r.corners[i].Color = uint32(len(r.Colors) - 1)
			}
		}
		if texcoord >= 0 && len(row.lists[texcoord]) == 2*len(r.corners) {
			for i := range r.corners {
				r.corners[i].UV = uint32(len(r.UVs))
				r.addUV(row.lists[texcoord][2*i], row.lists[texcoord][2*i+1])
			}
		}
		return r.AddPolygon(r.corners)
	}
}

// addStrips adds triangle strips, between which stands -1.
func (r *reader) addStrips(list []float64) error {
	start := 0
	for i, index := range list {
		if index == -1 {
			start = i + 1
		} else if i >= start+2 {
			odd := (i - start) % 2
			if err := r.setCorners(list[i-2+odd], list[i-1-odd], index); err != nil {
				return err
			}
			if err := r.AddPolygon(r.corners); err != nil {
				return err
			}
		}
	}
	return nil
}

// setCorners fills r.corners from vertex indices.
func (r *reader) setCorners(indices ...float64) error {
	r.corners = r.corners[:0]
	for _, index := range indices {
		if !isIndex(index, len(r.Positions)) {
			return kilnerr.Invalid("it uses vertex %v, but there are %d, counted from 0", index, len(r.Positions))
		}
		i := uint32(index)
		if !r.Positions[i].Finite() {
			return kilnerr.Invalid("it uses vertex %d, whose position is not a finite number", i)
		}
		c := poly.Corner{Position: i, Normal: poly.None, UV: poly.None, Color: poly.None}
		if r.Normals != nil {
			c.Normal = i
		}
		if r.hasUVs {
			c.UV = i
		}
		if r.hasColors {
			c.Color = i
		}
		r.corners = append(r.corners, c)
	}
	return nil
}

// pointCloud returns the vertices as points, without those that a depth camera marked as unseen.
func (r *reader) pointCloud() *poly.Model {
	model, total := &poly.Model{}, len(r.Positions)
	mesh := &poly.Mesh{Part: poly.Part{Corners: 1}, Colors: finiteOnly(r.Colors, r.Positions), UVs: finiteOnly(r.UVs, r.Positions)}
	if slices.ContainsFunc(r.Normals, poly.Usable) {
		mesh.Normals = finiteOnly(r.Normals, r.Positions)
	}
	seen := finiteOnly(r.Positions, r.Positions)
	if len(seen) < total {
		model.Warnings = append(model.Warnings, fmt.Sprintf("dropped %d points whose positions are not finite numbers", total-len(seen)))
	}
	model.Origin = poly.Origin(seen)
	mesh.Positions = poly.Round(seen, model.Origin)
	model.Meshes = []*poly.Mesh{mesh}
	return model
}

// finiteOnly keeps, in place, the values whose positions are finite.
func finiteOnly[T any](values []T, positions []geom.Vec) []T {
	kept := values[:0]
	for i, v := range values {
		if positions[i].Finite() {
			kept = append(kept, v)
		}
	}
	return kept
}
