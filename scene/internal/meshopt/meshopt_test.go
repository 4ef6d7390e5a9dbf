package meshopt

import (
	"encoding/binary"
	"strings"
	"testing"
)

func little(values any) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

// element returns a stream of one element that does not differ from the base value in its tail.
func element(values any) string {
	base := little(values)
	return "\xa0" + strings.Repeat("\x00", 32) + base
}

var streams = []struct {
	mode, filter  string
	count, stride int
	data, want    string
}{
	// Columns of 2 bits with an escape, 4 bits, 8 bits and none.
	{"ATTRIBUTES", "", 2, 4, "\xa0\x01\xb0\x00\x00\x00\x14" + "\x02\x43" + strings.Repeat("\x00", 7) + "\x03\xc8\x01" + strings.Repeat("\x00", 14) + "\x00" +
		strings.Repeat("\x00", 28) + "\x01\x02\x03\x04", "\x02\x04\x67\x04\x0c\x02\x66\x04"},
	// Three new vertices; a recent edge and a new one; another and a vertex spelt out.
	{"TRIANGLES", "", 9, 2, "\xe1\xf0\x10\x0f\x12" + strings.Repeat("\x00", 16), little([]uint16{0, 1, 2, 2, 1, 3, 2, 3, 9})},
	{"INDICES", "", 3, 4, "\xd1\x14\x91\x03\x02\x00\x00\x00\x00", little([]uint32{5, 100, 4})},
	{"ATTRIBUTES", "OCTAHEDRAL", 1, 4, element([]int8{127, 127, 127, 5}), little([]int8{0, 0, -127, 5})},
	{"ATTRIBUTES", "QUATERNION", 1, 8, element([]int16{2047, 0, 0, 2044 | 2}), little([]int16{0, 0, 23170, 23170})},
	{"ATTRIBUTES", "EXPONENTIAL", 1, 4, element([]uint32{0xfefffffd}), little([]float32{-0.75})},
}

func TestDecode(t *testing.T) {
	for _, s := range streams {
		if got, err := Decode([]byte(s.data), s.count, s.stride, s.mode, s.filter); err != nil || string(got) != s.want {
			t.Errorf("%s %s: got %x and %v, want %x", s.mode, s.filter, got, err, s.want)
		}
		for n := range len(s.data) {
			if _, err := Decode([]byte(s.data[:n]), s.count, s.stride, s.mode, s.filter); err == nil {
				t.Errorf("%s %s: the first %d bytes decode", s.mode, s.filter, n)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range streams {
		f.Add([]byte(s.data), s.count, s.stride, s.mode, s.filter)
	}
	f.Fuzz(func(t *testing.T, data []byte, count, stride int, mode, filter string) {
		if out, err := Decode(data, count, stride, mode, filter); err == nil && len(out) != count*stride {
			t.Errorf("got %d bytes for %d elements of %d", len(out), count, stride)
		}
	})
}
