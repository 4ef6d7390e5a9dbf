package gltf

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
)

// component is the type of one number.
type component struct {
	size int
	top  float64 // what normalization divides by
	load func([]byte) float64
}

var components = map[Int]component{
	5120: {1, math.MaxInt8, func(b []byte) float64 { return float64(int8(b[0])) }},
	5121: {1, math.MaxUint8, func(b []byte) float64 { return float64(b[0]) }},
	5122: {2, math.MaxInt16, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }},
	5123: {2, math.MaxUint16, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }},
	5125: {4, math.MaxUint32, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }},
	5126: {4, 0, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
}

var widths = map[string]int{"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

// Layout says which accessors may be read as a T, and how.
type Layout[T any] struct {
	Types []string
	// Whole admits only unsigned integers. Fraction normalizes integers even if the file forgot to.
	Whole, Fraction bool
	// Make converts an element. The numbers that its type lacks are 1.
	Make func(v *[16]float64) T
}

// decoding is a key of the accessors that have been read.
type decoding struct {
	accessor Int
	as       reflect.Type
}

// Read returns the elements of an accessor. Callers that ask for the same share one slice.
func Read[T any](f *File, i Int, layout Layout[T]) ([]T, error) {
	key := decoding{i, reflect.TypeFor[T]()}
	if list, ok := f.decoded[key]; ok {
		return list.([]T), nil
	}
	a, err := At(f.Accessors, "accessors", i)
	if err != nil {
		return nil, err
	}
	list, err := decode(f, a, layout)
	if err != nil {
		return nil, fmt.Errorf("accessors[%d]: %w", i, err)
	}
	f.decoded[key] = list
	return list, nil
}

func isUnsigned(componentType Int) bool {
	return componentType == 5121 || componentType == 5123 || componentType == 5125
}

func decode[T any](f *File, a *Accessor, layout Layout[T]) ([]T, error) {
	c, known := components[a.ComponentType]
	if !known || layout.Whole && !isUnsigned(a.ComponentType) || !slices.Contains(layout.Types, a.Type) {
		return nil, kilnerr.Invalid("type %.20q of componentType %d cannot be used here", a.Type, a.ComponentType)
	}
	width, normalize := widths[a.Type], c.top != 0 && !layout.Whole && (a.Normalized || layout.Fraction)
	v := &[16]float64{1, 1, 1, 1}
	element := func(data []byte) T {
		for j := range width {
			if v[j] = c.load(data[j*c.size:]); normalize {
				v[j] = max(v[j]/c.top, -1)
			}
		}
		return layout.Make(v)
	}

	data, stride, err := make([]byte, width*c.size), 0, error(nil) // with no view, every element is zero
	if a.BufferView != nil {
		if data, stride, err = f.elements(a.Location, a.Count, width*c.size); err != nil {
			return nil, err
		}
	}
	if err := f.Spend(int64(a.Count) * int64(unsafe.Sizeof(*new(T)))); err != nil {
		return nil, err
	}
	list := make([]T, a.Count)
	for i := range list {
		list[i] = element(data[i*stride:])
	}
	if a.Sparse != nil {
		if err := f.substitute(a, width*c.size, func(i int, data []byte) { list[i] = element(data) }); err != nil {
			return nil, fmt.Errorf("sparse: %w", err)
		}
	}
	return list, nil
}

// substitute calls set for each element that a sparse accessor replaces.
func (f *File) substitute(a *Accessor, size int, set func(i int, data []byte)) error {
	s := a.Sparse
	if !isUnsigned(s.Indices.ComponentType) || s.Indices.BufferView == nil || s.Values.BufferView == nil || s.Count > a.Count {
		return kilnerr.Invalid("it needs unsigned indices and values, in buffer views, for at most the accessor's %d elements", a.Count)
	}
	c := components[s.Indices.ComponentType]
	indices, indexStride, err := f.elements(s.Indices.Location, s.Count, c.size)
	if err != nil {
		return err
	}
	values, stride, err := f.elements(s.Values, s.Count, size)
	if err != nil {
		return err
	}
	for i := range int(s.Count) {
		index := c.load(indices[i*indexStride:])
		if index >= float64(a.Count) {
			return kilnerr.Invalid("index %v is past the accessor's %d elements", index, a.Count)
		}
		set(int(index), values[i*stride:])
	}
	return nil
}

// elements returns data that holds count elements of the given size, and the step between them.
func (f *File) elements(at Location, count Int, size int) (data []byte, stride int, err error) {
	if data, err = f.View(*at.BufferView); err != nil || count == 0 {
		return nil, 0, err
	}
	if stride = int(f.BufferViews[*at.BufferView].ByteStride); stride == 0 {
		stride = size
	}
	if stride < size || int64(at.ByteOffset)+int64(count-1)*int64(stride)+int64(size) > int64(len(data)) {
		return nil, 0, kilnerr.Invalid("%d elements of %d bytes, %d apart from offset %d, do not fit the %d bytes of bufferViews[%d]",
			count, size, stride, at.ByteOffset, len(data), *at.BufferView)
	}
	return data[at.ByteOffset:], stride, nil
}

// The primitive modes.
const (
	points = iota
	lines
	lineLoop
	lineStrip
	triangles
	triangleStrip
	triangleFan
)

// Assemble turns a primitive's mode and indices, which are nil if it has none, into a plain list
// of elements. It returns that list, which stays nil if it can, and the corners of each element.
func (f *File) Assemble(mode *Int, indices []uint32, vertices int) (list []uint32, corners int, err error) {
	if mode == nil {
		mode = new(Int(triangles))
	}
	if *mode > triangleFan {
		return nil, 0, kilnerr.Invalid("unknown mode %d", *mode)
	}
	corners = [...]int{points: 1, lines: 2, lineLoop: 2, lineStrip: 2, triangles: 3, triangleStrip: 3, triangleFan: 3}[*mode]
	if *mode == points || *mode == lines || *mode == triangles {
		return indices, corners, nil
	}
	n, at := vertices, func(i int) uint32 { return uint32(i) }
	if indices != nil {
		n, at = len(indices), func(i int) uint32 { return indices[i] }
	}
	if err := f.Spend(4 * int64(corners) * int64(n)); err != nil {
		return nil, 0, err
	}
	list = make([]uint32, 0, corners*n)
	for i := range n - corners + 1 {
		switch *mode {
		case triangleStrip:
			list = append(list, at(i), at(i+1+i%2), at(i+2-i%2))
		case triangleFan:
			list = append(list, at(i+1), at(i+2), at(0))
		default:
			list = append(list, at(i), at(i+1))
		}
	}
	if *mode == lineLoop && n > 1 {
		list = append(list, at(n-1), at(0))
	}
	return list, corners, nil
}
