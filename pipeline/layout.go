package pipeline

import (
	"fmt"
	"reflect"

	"github.com/kiln/kiln/internal/kilnerr"
)

// Layout describes one vertex buffer.
type Layout struct {
	// Stride is the distance in bytes from one element to the next. With 0, all vertices read the first.
	Stride int
	// PerInstance steps through the buffer by instance and not by vertex.
	PerInstance bool
	Attributes  []Attribute

	err error // of LayoutOf
}

// Attribute is a vertex shader's input, at an Offset in bytes within each element.
type Attribute struct {
	Location int
	Format   Format
	Offset   int
}

// LayoutOf describes a []T. Each field of a struct takes the next location, beginning at first, and a matrix takes
// one for each column. A T that is a number, an array, or a struct with the fields X and Y is a single attribute.
// Integers of 8 and 16 bits are normalized, unless a tag such as `format:"R8G8B8A8_UINT"` says otherwise.
// If T will not do, NewPipeline says why.
func LayoutOf[T any](first int) Layout {
	t := reflect.TypeFor[T]()
	l := Layout{Stride: int(t.Size()), err: checkPlain(t)}
	fields := []reflect.StructField{{Name: t.String(), Type: t}}
	if t.Kind() == reflect.Struct && !isVector(t) {
		fields = fieldsOf(t)
	}
	for _, f := range fields {
		columns, column := 1, f.Type
		name := Format(f.Tag.Get("format"))
		if name == "" {
			if n, first, ok := columnsOf(f.Type); ok {
				columns, column = n, first
			}
			name = formatOf(column)
		}
		if name == "" && l.err == nil {
			l.err = kilnerr.Invalid("%s is a %v, and an attribute is 1 to 4 float32s or integers of one type", f.Name, f.Type)
		}
		for i := range columns {
			l.Attributes = append(l.Attributes, Attribute{first + len(l.Attributes), name, int(f.Offset) + i*int(column.Size())})
		}
	}
	return l
}

func isVector(t reflect.Type) bool {
	f := fieldsOf(t)
	return len(f) >= 2 && f[0].Name == "X" && f[1].Name == "Y" && formatOf(t) != ""
}

// columnsOf takes a matrix apart: an array or struct of up to four vectors, or an array of 9 or 16 numbers.
func columnsOf(t reflect.Type) (n int, column reflect.Type, ok bool) {
	switch t.Kind() {
	case reflect.Array:
		n, column = t.Len(), t.Elem()
		if side := map[int]int{9: 3, 16: 4}[n]; side != 0 {
			n, column = side, reflect.ArrayOf(side, column)
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if n++; column != nil && f.Type != column {
				return 0, nil, false
			}
			column = f.Type
		}
	}
	return n, column, n >= 1 && n <= 4 && (column.Kind() == reflect.Array || column.Kind() == reflect.Struct)
}

var numericNames = map[reflect.Kind]string{
	reflect.Float32: "SFLOAT", reflect.Int32: "SINT", reflect.Uint32: "UINT",
	reflect.Int8: "SNORM", reflect.Int16: "SNORM", reflect.Uint8: "UNORM", reflect.Uint16: "UNORM",
}

// formatOf names the format of a number or vector, or returns "".
func formatOf(t reflect.Type) Format {
	numbers, ok := numbersOf(t)
	if !ok || len(numbers) == 0 || len(numbers) > 4 || numericNames[numbers[0].kind] == "" {
		return ""
	}
	var name string
	for i, n := range numbers {
		if n.kind != numbers[0].kind || n.offset != i*n.size {
			return ""
		}
		name += fmt.Sprintf("%c%d", "RGBA"[i], 8*n.size)
	}
	return Format(name + "_" + numericNames[numbers[0].kind])
}
