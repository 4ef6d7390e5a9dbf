package pipeline

import (
	"cmp"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/spirv"
)

// maxBlockSize bounds a block that is filled from a Go value, which every draw copies.
const maxBlockSize = 1 << 20

// A filler copies values of one Go type into a block with a shader's layout.
type filler struct {
	size  int // of the block
	moves []move
}

// A move converts one number to 32 bits or, if it has that size already, copies a run of bytes.
type move struct {
	number
	to int
}

func newFiller(from reflect.Type, block *spirv.Type) (*filler, error) {
	if block.Size > maxBlockSize {
		return nil, kilnerr.Unsupported("the block has %d bytes, and one filled from a struct may have %d: bind a slice", block.Size, maxBlockSize)
	}
	f := &filler{size: block.Size}
	err := f.add(from, 0, block, 0, cmp.Or(from.Name(), "the value"))
	if err != nil && len(block.Members) == 1 { // a block with one member also takes that member's value
		lone := &filler{size: block.Size}
		if m := block.Members[0]; lone.add(from, 0, m.Type, m.Offset, "") == nil {
			return lone, nil
		}
	}
	return f, err
}

// add plans the copy of a Go value at offset src to a shader's value at offset dst.
func (f *filler) add(from reflect.Type, src int, to *spirv.Type, dst int, path string) error {
	switch {
	case to.Kind == spirv.KindStruct && from.Kind() == reflect.Struct:
		return f.addStruct(from, src, to, dst, path)
	case to.Kind == spirv.KindArray && from.Kind() == reflect.Array && from.Len() <= to.Len:
		for i := range from.Len() {
			if err := f.add(from.Elem(), src+i*int(from.Elem().Size()), to.Elem, dst+i*to.Stride, path+"[]"); err != nil {
				return err
			}
		}
		return nil
	}
	places, scalar := placesOf(to)
	numbers, ok := numbersOf(from)
	if !ok || len(places) == 0 || len(numbers) != len(places) || slices.ContainsFunc(numbers, func(n number) bool {
		return (n.kind >= reflect.Float32) != (scalar == spirv.KindFloat)
	}) {
		return kilnerr.Invalid("%s is a %v, which does not fill the shader's %v", path, from, to)
	}
	for i, n := range numbers {
		n.offset += src
		m := move{n, dst + places[i]}
		if m.to < 0 || m.to > f.size-4 {
			return kilnerr.Invalid("the shader puts %s outside its block", path)
		}
		f.append(m)
	}
	return nil
}

func (f *filler) addStruct(from reflect.Type, src int, to *spirv.Type, dst int, path string) error {
	fields := fieldsOf(from)
	if named, ok := matchNames(fields, to.Members); ok {
		fields = named
	} else if len(fields) != len(to.Members) {
		var names []string
		for _, m := range to.Members[:min(len(to.Members), 32)] {
			names = append(names, strings.TrimSpace(m.Name+" "+m.Type.String()))
		}
		return kilnerr.Invalid("%s has %d fields, and the shader's struct has %d: %s",
			path, len(fields), len(to.Members), strings.Join(names, ", "))
	}
	for i, m := range to.Members {
		if err := f.add(fields[i].Type, src+int(fields[i].Offset), m.Type, dst+m.Offset, path+"."+fields[i].Name); err != nil {
			return err
		}
	}
	return nil
}

// matchNames finds a field for every member, ignoring case and underscores.
func matchNames(fields []reflect.StructField, members []spirv.Member) ([]reflect.StructField, bool) {
	var matched []reflect.StructField
	for _, m := range members {
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == m.Name })
		if i < 0 {
			i = slices.IndexFunc(fields, func(f reflect.StructField) bool {
				return strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(m.Name, "_", ""))
			})
		}
		if i < 0 {
			return nil, false
		}
		matched = append(matched, fields[i])
	}
	return matched, true
}

// placesOf gives the offsets of the 32-bit numbers in a scalar, vector or matrix, and their kind.
func placesOf(t *spirv.Type) (places []int, scalar spirv.TypeKind) {
	columns, rows, columnStep, rowStep := 1, 1, 0, 4
	if t.Kind == spirv.KindMatrix {
		columns, columnStep = t.Len, t.Stride
		if t.RowMajor {
			columnStep, rowStep = 4, t.Stride
		}
		t = t.Elem
	}
	if t.Kind == spirv.KindVector {
		rows, t = t.Len, t.Elem
	}
	if t.Size != 4 || t.Kind != spirv.KindFloat && t.Kind != spirv.KindInt && t.Kind != spirv.KindUint || rows > 4 || columns > 4 {
		return nil, ""
	}
	for i := range columns * rows {
		places = append(places, i/rows*columnStep+i%rows*rowStep)
	}
	return places, t.Kind
}

func (f *filler) append(m move) {
	if m.size == 4 {
		m.kind = reflect.Invalid
		if n := len(f.moves); n > 0 {
			if last := &f.moves[n-1]; last.kind == m.kind && last.offset+last.size == m.offset && last.to+last.size == m.to {
				last.size += 4
				return
			}
		}
	}
	f.moves = append(f.moves, m)
}

// fill copies the value at from, which has the filler's type, into a block of at least its size.
func (f *filler) fill(block []byte, from unsafe.Pointer) {
	for _, m := range f.moves {
		p := unsafe.Add(from, m.offset)
		var bits uint32
		switch m.kind {
		case reflect.Invalid:
			copy(block[m.to:], unsafe.Slice((*byte)(p), m.size))
			continue
		case reflect.Bool, reflect.Uint8:
			bits = uint32(*(*uint8)(p))
		case reflect.Int8:
			bits = uint32(*(*int8)(p))
		case reflect.Int16:
			bits = uint32(*(*int16)(p))
		case reflect.Uint16:
			bits = uint32(*(*uint16)(p))
		case reflect.Float64:
			bits = math.Float32bits(float32(*(*float64)(p)))
		default:
			bits = uint32(*(*uint64)(p))
		}
		binary.LittleEndian.PutUint32(block[m.to:], bits)
	}
}

// copies holds room for one value of each type, since a value in an interface has no address.
type copies map[reflect.Type]reflect.Value

// locate returns the type and address of a value that is given itself or through a pointer.
// The address serves until the next call.
func (c copies) locate(v any) (reflect.Type, unsafe.Pointer, error) {
	if isNil(v) {
		return nil, nil, kilnerr.Invalid("the value is nil")
	}
	value := reflect.ValueOf(v)
	if value.Kind() == reflect.Pointer {
		return value.Type().Elem(), value.UnsafePointer(), nil
	}
	room, ok := c[value.Type()]
	if !ok {
		room = reflect.New(value.Type())
		c[value.Type()] = room
	}
	room.Elem().Set(value)
	return value.Type(), room.UnsafePointer(), nil
}
