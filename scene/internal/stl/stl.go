// Package stl reads STL files, binary and ASCII.
//
// Facet normals are ignored: files often hold zeros or stale values there, and the corners give
// the same direction.
package stl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/poly"
	"github.com/kiln/kiln/scene/internal/text"
	"github.com/kiln/kiln/stages/sl"
)

// A binary file is an 80-byte comment, a count, and for each facet a normal, three corners and
// an attribute word.
const (
	commentSize = 80
	headerSize  = commentSize + 4
	facetSize   = 50
)

// IsBinary reports whether a file of the given size that starts with head is a whole binary STL.
func IsBinary(head []byte, size int64) bool {
	return len(head) >= headerSize && size == headerSize+facetSize*int64(binary.LittleEndian.Uint32(head[commentSize:]))
}

// IsASCII reports whether head starts like an ASCII STL. A binary file may start with "solid" too,
// but its count holds a NUL.
func IsASCII(head []byte) bool {
	s := text.NewScanner(head)
	return s.More() && bytes.HasPrefix(s.Keyword(), []byte("solid")) && bytes.IndexByte(head[:min(len(head), headerSize)], 0) < 0
}

// ReadBinary reads a binary file of the given size, a piece at a time.
func ReadBinary(r io.Reader, size int64) (*poly.Model, error) {
	var header [headerSize]byte
	if n, err := io.ReadFull(r, header[:]); err != nil {
		return nil, kilnerr.Invalid("offset %d: the file ends inside the %d-byte STL header: %w", n, headerSize, err)
	}
	model := &poly.Model{}
	count := int64(binary.LittleEndian.Uint32(header[commentSize:]))
	switch spare := size - headerSize - count*facetSize; {
	case spare < 0 || spare > 0 && (spare%facetSize == 0 || count == 0):
		return nil, kilnerr.Invalid("offset %d: the STL header counts %d triangles, but the file's %d bytes hold %d; it is cut short or damaged",
			commentSize, count, size, (size-headerSize)/facetSize)
	case spare > 0:
		model.Warnings = append(model.Warnings, fmt.Sprintf("ignored %d bytes after the last triangle", spare))
	}
	mesh := &poly.Mesh{Part: poly.Part{Corners: 3}, Indices: make([]uint32, 3*count)}
	w := &welder{positions: make([]sl.Vec3, 0, count)}
	words := make([]uint16, count)
	chunk := make([]byte, min(count, 1024)*facetSize)
	for done := 0; done < len(words); done += len(chunk) / facetSize {
		chunk = chunk[:min(len(chunk), (len(words)-done)*facetSize)]
		offset := headerSize + int64(done)*facetSize
		if _, err := io.ReadFull(r, chunk); err != nil {
			return nil, fmt.Errorf("offset %d: %w", offset, err)
		}
		if bad := w.decode(chunk, mesh.Indices[3*done:], words[done:]); bad >= 0 {
			return nil, kilnerr.Invalid("offset %d: triangle %d has a corner that is not a finite number", offset+int64(bad)*facetSize, done+bad+1)
		}
	}
	mesh.Positions = w.positions
	paint(mesh, header[:commentSize], words)
	model.Meshes = []*poly.Mesh{mesh}
	return model, nil
}

// A welder gives one index to equal corners that lie near each other in the file. That spares the
// renderer most of its vertices, and unlike a complete search it stays in the processor's cache.
type welder struct {
	positions []sl.Vec3
	recent    [1 << recentBits]uint32 // by a hash of the position
}

const (
	recentBits = 13
	weldWindow = 2048 // how many vertices back an index may reach
)

// decode reads facets. It returns the index of the first that is not finite, or -1.
func (w *welder) decode(chunk []byte, indices []uint32, words []uint16) int {
	const exponent, exponentUnit, sign = 0x7f800000, 0x00800000, 0x80000000
	facets, used := len(chunk)/facetSize, uint32(len(w.positions))
	if cap(w.positions)-len(w.positions) < 3*facets {
		w.positions = slices.Grow(w.positions, len(w.positions)+3*facets)
	}
	positions := w.positions[:cap(w.positions)]
	for i := range facets {
		facet := (*[facetSize]byte)(chunk[i*facetSize:])
		var carry uint32 // an exponent of all ones carries into the sign
		for j := range 3 {
			at := (*[12]byte)(facet[12+12*j:])
			x, y, z := binary.LittleEndian.Uint32(at[0:]), binary.LittleEndian.Uint32(at[4:]), binary.LittleEndian.Uint32(at[8:])
			p := sl.Vec3{X: math.Float32frombits(x), Y: math.Float32frombits(y), Z: math.Float32frombits(z)}
			index := &w.recent[(uint64(x)*0x9e3779b97f4a7c15+uint64(y)*0xc2b2ae3d27d4eb4f+uint64(z)*0x165667b19e3779f9)>>(64-recentBits)]
			if used-*index-1 >= weldWindow || positions[*index] != p {
				carry |= (x&exponent + exponentUnit) | (y&exponent + exponentUnit) | (z&exponent + exponentUnit)
				positions[used], *index = p, used
				used++
			}
			indices[3*i+j] = *index
		}
		if carry&sign != 0 {
			return i
		}
		words[i] = binary.LittleEndian.Uint16(facet[48:])
	}
	w.positions = positions[:used]
	return -1
}

// paint colours the mesh from its attribute words, which hold 5 bits for each channel.
//
// Materialise's files have "COLOR=" and the default RGBA in the comment, red in the low bits, and
// the top bit clear on a facet with its own colour. VisCAM's and SolidView's have blue in the low
// bits, and the top bit set. Zero is no colour in either, since that is what plain writers leave.
func paint(mesh *poly.Mesh, comment []byte, words []uint16) {
	_, rgba, magics := bytes.Cut(comment, []byte("COLOR="))
	var fallback *sl.Vec4
	if magics = magics && len(rgba) >= 4; magics {
		channel := func(i int) float32 { return geom.Linear(float64(rgba[i]) / 255) }
		fallback = &sl.Vec4{X: channel(0), Y: channel(1), Z: channel(2), W: 1}
	}
	own := func(word uint16) bool { return word != 0 && (word>>15 == 0) == magics }
	some, alike := false, true
	for _, word := range words {
		some, alike = some || own(word), alike && word == words[0]
	}
	if !some {
		mesh.Tint = fallback
		return
	}
	linear := geom.LinearTable(31)
	color := func(word uint16) sl.Vec4 {
		low, green, high := linear[word&31], linear[word>>5&31], linear[word>>10&31]
		switch {
		case own(word) && magics:
			return sl.Vec4{X: low, Y: green, Z: high, W: 1}
		case own(word):
			return sl.Vec4{X: high, Y: green, Z: low, W: 1}
		case magics:
			return *fallback
		}
		return poly.White()
	}
	if alike {
		mesh.Tint = new(color(words[0]))
		return
	}
	positions, colors := make([]sl.Vec3, len(mesh.Indices)), make([]sl.Vec4, len(mesh.Indices))
	for i, index := range mesh.Indices {
		positions[i], colors[i] = mesh.Positions[index], color(words[i/3])
	}
	mesh.Positions, mesh.Colors, mesh.Indices = positions, colors, nil
}
