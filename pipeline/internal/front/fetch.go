package front

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages"
)

// A stream is a vertex buffer, with only those attributes that the shader reads, in order of offset.
//
// An element beyond the last whole one reads as that one. If none is whole, each attribute's bytes are zero.
type stream struct {
	Buffer
	index  int // in Draw.Buffers
	extent int // the bytes of an element up to the end of its last attribute
}

// streamArgs is a stream's data for one draw.
type streamArgs struct {
	data ir.Addr
	last uint32 // the last whole element
	mask uint32 // all ones, or zero if no element is whole: data is then noElement
}

// noElement stands in for a buffer that is too short.
var noElement [16]byte

func findStreams(buffers []Buffer, shader *stages.Shader) (streams []stream, err error) {
	var formats [stages.MaxLocations]format.Format
	var read [stages.MaxLocations]bool
	for _, in := range shader.Inputs {
		if in.Slot.IsUser() {
			read[in.Slot.Location()] = true
		}
	}
	for i, buffer := range buffers {
		if buffer.Stride < 0 || buffer.Stride > MaxStride {
			return nil, kilnerr.Invalid("vertex buffer %d has a stride of %d, outside 0 to %d", i, buffer.Stride, MaxStride)
		}
		s := stream{Buffer{buffer.Stride, buffer.PerInstance, nil}, i, 0}
		for _, a := range buffer.Attributes {
			if err := a.check(formats[:]); err != nil {
				return nil, err
			}
			if formats[a.Location] = a.Format; read[a.Location] {
				s.Attributes, s.extent = append(s.Attributes, a), max(s.extent, a.Offset+a.Format.Size())
			}
		}
		if s.extent > 0 {
			slices.SortStableFunc(s.Attributes, func(a, b Attribute) int { return a.Offset - b.Offset })
			streams = append(streams, s)
		}
	}
	for _, in := range shader.Inputs {
		if !in.Slot.IsUser() {
			continue
		}
		if f := formats[in.Slot.Location()]; !f.Valid() {
			return nil, kilnerr.Invalid("the vertex shader reads %s, but no vertex buffer has an attribute at that location", describe(&in))
		} else if (f.Class() == format.Float) != (in.Type == stages.Float) {
			return nil, kilnerr.Invalid("the vertex shader reads %s as %v, but its attribute's format %v gives %v",
				describe(&in), in.Type, f, f.Class())
		}
	}
	return streams, nil
}

// check checks an attribute, given the formats of the locations that are taken.
func (a *Attribute) check(taken []format.Format) error {
	switch {
	case a.Location < 0 || a.Location >= len(taken):
		return kilnerr.Invalid("an attribute has the location %d, outside 0 to %d", a.Location, len(taken)-1)
	case taken[a.Location].Valid():
		return kilnerr.Invalid("two attributes have the location %d", a.Location)
	case !a.Format.Valid() || a.Format.DepthBits() != 0:
		return kilnerr.Invalid("the attribute at location %d cannot have the format %v", a.Location, a.Format)
	case a.Offset < 0 || a.Offset > math.MaxInt32/2:
		return kilnerr.Invalid("the attribute at location %d has the offset %d, outside 0 to 2^30", a.Location, a.Offset)
	}
	return nil
}

// bind returns the stream's arguments for a buffer.
func (s *stream) bind(data []byte) streamArgs {
	if len(data) < s.extent {
		return streamArgs{data: ir.AddrOf(unsafe.Pointer(&noElement))}
	}
	args := streamArgs{ir.AddrOf(unsafe.Pointer(&data[0])), math.MaxInt32, math.MaxUint32}
	if s.Stride > 0 {
		args.last = uint32(len(data)-s.extent) / uint32(s.Stride)
	}
	return args
}

// load emits loads of the words of each attribute, from element(offset) + offsets on.
// Attributes that are neighbours share loads of 16 bytes.
func (s *stream) load(b *ir.Builder, element func(offset int) ir.Ptr, offsets ir.I32) (words []ir.I32) {
	var window []ir.I32 // the words last loaded
	start := 0          // and their offset
	for _, a := range s.Attributes {
		if a.Format.Size()%4 != 0 {
			words = append(words, a.Format.Load(b, element(a.Offset), offsets)...)
			continue
		}
		for at := a.Offset; at < a.Offset+a.Format.Size(); at += 4 {
			if at < start || at >= start+4*len(window) || (at-start)%4 != 0 {
				start, window = at, element(at).Row(offsets, min(4, (s.extent-at)/4))
			}
			words = append(words, window[(at-start)/4])
		}
	}
	return words
}

// loadAny emits loads of the element that each lane names. args is the offset of the stream's streamArgs.
func (s *stream) loadAny(h *host, args uintptr, element ir.I32) []ir.I32 {
	var at streamArgs
	data, mask := h.constant(args+unsafe.Offsetof(at.data)), h.word(args+unsafe.Offsetof(at.mask))
	offsets := element.MinU(h.word(args + unsafe.Offsetof(at.last))).MulN(s.Stride)
	return s.load(h.b, func(offset int) ir.Ptr { return data.Add(mask.AndN(offset)).Const() }, offsets)
}

// loadRun emits loads of the elements from first on, which are all whole.
func (s *stream) loadRun(h *host, args uintptr, first ir.I32) []ir.I32 {
	// Without Const, the loads stay behind the test that makes them safe.
	data := h.pointer(args + unsafe.Offsetof(streamArgs{}.data)).Add(first.MulN(s.Stride))
	prefetchAhead(data, s.Stride)
	return s.load(h.b, data.At, h.spaced(s.Stride))
}

// unpack converts what load gave, and returns the words that are left.
func (s *stream) unpack(b *ir.Builder, words []ir.I32, inputs *stages.Outputs) []ir.I32 {
	for _, a := range s.Attributes {
		channels := a.Format.Unpack(b, words[:a.Format.Words()])
		copy(inputs[stages.At(a.Location, 0):], channels[:])
		words = words[a.Format.Words():]
	}
	return words
}
