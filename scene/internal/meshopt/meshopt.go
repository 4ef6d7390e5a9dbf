// Package meshopt decodes buffer views compressed by EXT_meshopt_compression, following
// appendices A and B of that extension's specification.
package meshopt

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/kilnerr"
)

// maxRatio bounds how many bytes one compressed byte can become: two header bits stand for sixteen.
const maxRatio = 64

// Decode returns the count elements of stride bytes that data holds.
// The mode and filter are named as in the extension's JSON; an empty filter is none.
func Decode(data []byte, count, stride int, mode, filter string) ([]byte, error) {
	var decode func(out []byte, stride int, in *stream)
	var header byte
	strideOK := stride == 2 || stride == 4
	switch mode {
	case "ATTRIBUTES":
		decode, header, strideOK = decodeAttributes, 0xa0, stride > 0 && stride <= 256 && stride%4 == 0
	case "TRIANGLES":
		decode, header, strideOK = decodeTriangles, 0xe1, strideOK && count%3 == 0
	case "INDICES":
		decode, header = decodeIndices, 0xd1
	default:
		return nil, kilnerr.Invalid("unknown mode %.40q", mode)
	}
	switch {
	case !strideOK:
		return nil, kilnerr.Invalid("mode %s cannot hold %d elements of %d bytes", mode, count, stride)
	case len(data) == 0 || count < 0 || int64(count) > maxRatio*int64(len(data))/int64(stride):
		return nil, kilnerr.Invalid("%d compressed bytes cannot hold %d elements of %d bytes", len(data), count, stride)
	case data[0] != header:
		return nil, kilnerr.Unsupported("the stream starts with %#x, but mode %s of EXT_meshopt_compression starts with %#x", data[0], mode, header)
	}
	out, in := make([]byte, count*stride), &stream{data: data[1:]}
	decode(out, stride, in)
	if in.overrun || len(in.data) > 0 {
		return nil, kilnerr.Invalid("the %d compressed bytes do not decode to %d elements; they are cut short or damaged", len(data), count)
	}
	return out, applyFilter(out, stride, filter)
}

// stream hands out bytes. Past its end it hands out zeros, and remembers.
type stream struct {
	data    []byte
	overrun bool
}

func (s *stream) take(n int) (front []byte) {
	if n > len(s.data) {
		s.overrun = true
		return make([]byte, n)
	}
	front, s.data = s.data[:n], s.data[n:]
	return front
}

func (s *stream) takeTail(n int) (tail []byte) {
	if n > len(s.data) {
		return s.take(n)
	}
	s.data, tail = s.data[:len(s.data)-n], s.data[len(s.data)-n:]
	return tail
}

func (s *stream) varint() uint32 {
	value, n := binary.Uvarint(s.data)
	if n <= 0 {
		s.overrun = true
		return 0
	}
	s.data = s.data[n:]
	return uint32(value)
}

func unzigzag[T uint8 | uint32](v T) T { return v>>1 ^ -(v & 1) }

// decodeAttributes undoes differences between the same byte of neighbouring elements.
func decodeAttributes(out []byte, stride int, in *stream) {
	tail := in.takeTail(max(stride, 32))
	previous := append([]byte(nil), tail[len(tail)-stride:]...)
	var deltas [256]byte
	blockSize := min(8192/stride&^15, len(deltas))
	for ; len(out) > 0 && !in.overrun; out = out[min(len(out), blockSize*stride):] {
		count := min(len(out)/stride, blockSize)
		groups := (count + 15) / 16
		for column := range stride {
			widths := in.take((groups + 3) / 4)
			for g := range groups {
				in.group(deltas[16*g:][:16], widths[g/4]>>(g%4*2)&3)
			}
			for i, delta := range deltas[:count] {
				previous[column] += unzigzag(delta)
				out[i*stride+column] = previous[column]
			}
		}
	}
}

// group reads 16 values of 0, 2, 4 or 8 bits. A narrow value of all ones is followed by the real one.
func (s *stream) group(values []byte, width byte) {
	switch width {
	case 0:
		clear(values)
	case 3:
		copy(values, s.take(len(values)))
	default:
		bits := 2 * int(width)
		packed, escape := s.take(2*bits), byte(1<<bits-1)
		for i := range values {
			if values[i] = packed[i*bits/8] >> (8 - bits - i*bits%8) & escape; values[i] == escape {
				values[i] = s.take(1)[0]
			}
		}
	}
}

func putIndex(out []byte, stride int, index uint32) {
	if stride == 2 {
		binary.LittleEndian.PutUint16(out, uint16(index))
	} else {
		binary.LittleEndian.PutUint32(out, index)
	}
}

// decodeIndices undoes differences from one of two running values.
func decodeIndices(out []byte, stride int, in *stream) {
	in.takeTail(4)
	var last [2]uint32
	for ; len(out) > 0; out = out[stride:] {
		v := in.varint()
		last[v&1] += unzigzag(v >> 1)
		putIndex(out, stride, last[v&1])
	}
}

// recent remembers the last 16 values.
type recent[T any] struct {
	values [16]T
	count  byte
}

func (r *recent[T]) push(v T)        { r.values[r.count%16], r.count = v, r.count+1 }
func (r *recent[T]) back(age byte) T { return r.values[(r.count-1-age)%16] }

// triangleDecoder predicts a triangle from the edges and vertices of those before it.
type triangleDecoder struct {
	in         *stream
	next, last uint32
	edges      recent[[2]uint32]
	vertices   recent[uint32]
}

func decodeTriangles(out []byte, stride int, in *stream) {
	table, d := in.takeTail(16), triangleDecoder{in: in}
	for _, code := range in.take(len(out) / stride / 3) {
		var t [3]uint32
		switch {
		case code < 0xf0:
			t = d.onEdge(code>>4, code&15)
		case code < 0xfe:
			t = d.apart(0, table[code&15])
		default:
			pair := in.take(1)[0]
			if pair == 0 {
				d.next = 0
			}
			t = d.apart(15*(code&1), pair)
		}
		d.edges.push([2]uint32{t[2], t[1]})
		d.edges.push([2]uint32{t[0], t[2]})
		for _, index := range t {
			putIndex(out, stride, index)
			out = out[stride:]
		}
	}
}

// fresh returns a vertex that is not a recent one: for code 0 the next unused, else one near the
// last that was spelt out.
func (d *triangleDecoder) fresh(code byte) uint32 {
	switch code {
	case 0:
		d.next++
		return d.next - 1
	case 13:
		d.last--
	case 14:
		d.last++
	default:
		d.last += unzigzag(d.in.varint())
	}
	return d.last
}

// onEdge decodes a triangle that shares a recent edge.
func (d *triangleDecoder) onEdge(age, code byte) [3]uint32 {
	edge, third := d.edges.back(age), d.vertices.back(code)
	if code == 0 || code >= 13 {
		third = d.fresh(code)
		d.vertices.push(third)
	}
	return [3]uint32{edge[0], edge[1], third}
}

// apart decodes a triangle from a code for its first vertex and a pair of codes for the others.
func (d *triangleDecoder) apart(first, pair byte) (t [3]uint32) {
	before := d.vertices
	for i, code := range [3]byte{first, pair >> 4, pair & 15} {
		if code == 0 || code == 15 {
			t[i] = d.fresh(code)
			d.vertices.push(t[i])
		} else {
			t[i] = before.back(code - 1)
		}
	}
	d.edges.push([2]uint32{t[1], t[0]})
	return t
}
