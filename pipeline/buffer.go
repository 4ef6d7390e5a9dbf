package pipeline

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
)

// maxResource is the most bytes in a buffer or an image: routines address them with 31 bits.
const maxResource = 1<<31 - 1

// sliceBytes returns the memory of a slice of plain data. If v is no slice, isSlice is false and there is no error.
func sliceBytes(v any) (data []byte, isSlice bool, err error) {
	if data, isSlice = v.([]byte); isSlice {
		return data, true, checkBufferSize(int64(len(data)))
	}
	value := reflect.ValueOf(v)
	if value.Kind() != reflect.Slice {
		return nil, false, nil
	}
	elem := value.Type().Elem()
	if err := checkPlain(elem); err != nil {
		return nil, true, err
	}
	size := int64(value.Len()) * int64(elem.Size())
	if err := checkBufferSize(size); err != nil {
		return nil, true, err
	}
	return unsafe.Slice((*byte)(value.UnsafePointer()), size), true, nil
}

// bufferBytes is sliceBytes for a value that must be a slice.
func bufferBytes(v any) ([]byte, error) {
	data, isSlice, err := sliceBytes(v)
	if !isSlice {
		return nil, kilnerr.Invalid("got %T, want a slice", v)
	}
	return data, err
}

func checkBufferSize(size int64) error {
	if size > maxResource {
		return kilnerr.Unsupported("a buffer of %d bytes reaches the limit of 2 GiB: split it", size)
	}
	return nil
}

// plainTypes holds, for each reflect.Type seen, what findUnplain says of it.
var plainTypes sync.Map

// checkPlain checks that a shader may read and write values of a type: any bits are valid, on any platform.
func checkPlain(t reflect.Type) error {
	problem, ok := plainTypes.Load(t)
	if !ok {
		problem = findUnplain(t, t.String())
		plainTypes.Store(t, problem)
	}
	if problem != "" {
		return kilnerr.Invalid("a []%v is not a buffer, since %s: use sized integers and floats", t, problem)
	}
	return nil
}

func findUnplain(t reflect.Type, path string) string {
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Float32, reflect.Float64,
		reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return ""
	case reflect.Array:
		return findUnplain(t.Elem(), path+"[0]")
	case reflect.Struct:
		for f := range t.Fields() {
			if problem := findUnplain(f.Type, path+"."+f.Name); problem != "" {
				return problem
			}
		}
		return ""
	}
	return fmt.Sprintf("%s is of kind %v", path, t.Kind())
}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// overlap reports whether two slices share a byte.
func overlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 && address(a) < address(b)+uintptr(len(b)) && address(b) < address(a)+uintptr(len(a))
}

// number is one number within a Go value.
type number struct {
	offset int
	kind   reflect.Kind
	size   int
}

// numbersOf lists the numbers in a type, in order. It gives up on one that holds anything else, or over 16.
func numbersOf(t reflect.Type) (list []number, ok bool) {
	var walk func(t reflect.Type, offset int) bool
	walk = func(t reflect.Type, offset int) bool {
		switch k := t.Kind(); {
		case k == reflect.Array:
			for i := range min(t.Len(), 17) {
				if !walk(t.Elem(), offset+i*int(t.Elem().Size())) {
					return false
				}
			}
			return true
		case k == reflect.Struct:
			for _, f := range fieldsOf(t) {
				if !walk(f.Type, offset+int(f.Offset)) {
					return false
				}
			}
			return true
		case k >= reflect.Bool && k <= reflect.Float64 && k != reflect.Uintptr:
			list = append(list, number{offset, k, int(t.Size())})
			return len(list) <= 16
		}
		return false
	}
	ok = walk(t, 0)
	return list, ok
}

// fieldsOf lists a struct's fields, without padding and markers.
func fieldsOf(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for f := range t.Fields() {
		if f.Name != "_" && f.Type.Size() > 0 {
			fields = append(fields, f)
		}
	}
	return fields
}
