package stl

import (
	"bytes"
	"fmt"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/poly"
	"github.com/kiln/kiln/scene/internal/text"
)

type asciiReader struct {
	text.Scanner
	positions []geom.Vec
}

// ReadASCII reads a text file. Each solid becomes a mesh.
func ReadASCII(data []byte) (*poly.Model, error) {
	r := asciiReader{Scanner: text.NewScanner(data)}
	model := &poly.Model{}
	var ends []int
	for r.More() {
		if word := r.Keyword(); !bytes.HasPrefix(word, []byte("solid")) {
			return nil, r.Errorf(`found %q where "solid" or the end of the file belongs`, word)
		}
		name := r.Rest()
		if name == "" {
			name = fmt.Sprint("solid ", len(ends)+1)
		}
		if err := r.solid(); err != nil {
			return nil, err
		}
		model.Meshes = append(model.Meshes, &poly.Mesh{Part: poly.Part{Object: name, Corners: 3}})
		ends = append(ends, len(r.positions))
	}
	model.Origin = poly.Origin(r.positions)
	start := 0
	for i, end := range ends {
		model.Meshes[i].Positions = poly.Round(r.positions[start:end], model.Origin)
		start = end
	}
	return model, nil
}

// solid reads facets up to and including the "endsolid" line.
func (r *asciiReader) solid() error {
	corners := 0 // in the open facet
	for r.More() {
		switch word := r.Keyword(); string(word) {
		case "facet", "endfacet", "endsolid":
			if corners != 0 && corners != 3 || corners == 0 && string(word) == "endfacet" {
				return r.Errorf("a facet has %d corners; STL needs 3", corners)
			}
			corners = 0
			if string(word) == "endsolid" {
				r.EndLine()
				return nil
			}
		case "normal", "color":
			r.skipNumbers()
		case "vertex":
			var p geom.Vec
			if _, err := r.Numbers(p[:], len(p)); err != nil {
				return err
			}
			if !p.Finite() {
				return r.Errorf("a corner is not a finite number")
			}
			r.positions = append(r.positions, p)
			corners++
		case "outer", "loop", "endloop":
		default:
			return r.Errorf("%q is not an STL keyword", word)
		}
	}
	return r.Errorf(`the file ends before "endsolid"; it is cut short`)
}

// skipNumbers passes the rest of the line, or up to "outer" where a facet is written on one line.
// It does not parse them, since C libraries spell the normal of a degenerate facet in many ways.
func (r *asciiReader) skipNumbers() {
	for word := r.Keyword(); len(word) > 0 && string(word) != "outer"; word = r.Keyword() {
	}
}
