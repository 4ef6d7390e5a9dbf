// Package format is the one table of texel and vertex formats, with the IR that converts them.
//
// It is part of Kiln's engine and is not kept compatible.
package format

import (
	"slices"
	"strconv"
	"strings"
)

// Format is an uncompressed format. Its value is that of Vulkan's VkFormat.
//
// Stencil lives in a plane of its own, so everything here but HasStencil describes a
// depth-stencil format's depth alone.
type Format uint8

// The formats that the engine names. Parse and All give the rest.
const (
	Undefined    Format = 0
	R8UNorm      Format = 9
	R8UInt       Format = 13
	RGBA8UNorm   Format = 37
	RGBA8SRGB    Format = 43
	BGRA8UNorm   Format = 44
	BGRA8SRGB    Format = 50
	RGBA16SFloat Format = 97
	R32UInt      Format = 98
	R32SInt      Format = 99
	R32SFloat    Format = 100
	RG32SFloat   Format = 103
	RGB32SFloat  Format = 106
	RGBA32UInt   Format = 107
	RGBA32SInt   Format = 108
	RGBA32SFloat Format = 109
	D16UNorm     Format = 124
	D32SFloat    Format = 126
	D24UNormS8   Format = 129
	D32SFloatS8  Format = 130
)

// Numeric says what number a channel's bits stand for.
type Numeric uint8

// The numeric types, as Vulkan defines them. An SRGB format's alpha is UNorm.
const (
	UNorm Numeric = iota
	SNorm
	UScaled
	SScaled
	UInt
	SInt
	SRGB
	SFloat
	UFloat
)

var numericNames = []string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SRGB", "SFLOAT", "UFLOAT"}

// Class is the type of scalar that a shader reads from a format or writes to it.
type Class uint8

// The classes.
const (
	Float Class = iota
	Int
	Uint
)

// String returns "float", "int" or "uint".
func (c Class) String() string { return [...]string{"float", "int", "uint"}[c] }

// families lists the formats in Vulkan's order: from the value first on, each layout with each numeric type.
var families = []struct {
	first                     Format
	layouts, numerics, suffix string
}{
	{1, "R4G4", "UNORM", "_PACK8"},
	{2, "R4G4B4A4 B4G4R4A4 R5G6B5 B5G6R5 R5G5B5A1 B5G5R5A1 A1R5G5B5", "UNORM", "_PACK16"},
	{9, "R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", fixedPoint + " SRGB", ""},
	{51, "A8B8G8R8", fixedPoint + " SRGB", "_PACK32"},
	{58, "A2R10G10B10 A2B10G10R10", fixedPoint, "_PACK32"},
	{70, "R16 R16G16 R16G16B16 R16G16B16A16", fixedPoint + " SFLOAT", ""},
	{98, "R32 R32G32 R32G32B32 R32G32B32A32", "UINT SINT SFLOAT", ""},
	{122, "B10G11R11 E5B9G9R9", "UFLOAT", "_PACK32"},
	{124, "D16", "UNORM", ""},
	{125, "X8_D24", "UNORM", "_PACK32"},
	{126, "D32", "SFLOAT", ""},
	{128, "D16 D24", "UNORM", stencilSuffix},
	{130, "D32", "SFLOAT", stencilSuffix},
}

const (
	fixedPoint    = "UNORM SNORM USCALED SSCALED UINT SINT"
	stencilSuffix = "_S8_UINT"
)

// field is the place of a channel in a little-endian texel. No field crosses a 32-bit word.
type field struct{ at, bits int }

func (f field) word() int    { return f.at / 32 }
func (f field) shift() int   { return f.at % 32 }
func (f field) most() uint32 { return uint32(uint64(1)<<f.bits - 1) }

type info struct {
	name           string
	numeric        Numeric
	size, channels int
	fields         [4]field // red or depth, green, blue, alpha
	exponent       field    // shared by the channels
	depth, stencil bool
}

var table = func() (t [256]info) {
	for _, family := range families {
		f := family.first
		for layout := range strings.FieldsSeq(family.layouts) {
			for numeric := range strings.FieldsSeq(family.numerics) {
				t[f] = describe(layout, numeric, family.suffix)
				f++
			}
		}
	}
	return t
}()

// describe works a format out from its name. A packed format names its fields from the highest bit
// down, and any other from the lowest address up.
func describe(layout, numeric, suffix string) info {
	in := info{
		name:    layout + "_" + numeric + suffix,
		numeric: Numeric(slices.Index(numericNames, numeric)),
		stencil: suffix == stencilSuffix,
	}
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	letters := strings.FieldsFunc(strings.ReplaceAll(layout, "_", ""), isDigit)
	widths := strings.FieldsFunc(layout, func(r rune) bool { return !isDigit(r) })
	if strings.HasPrefix(suffix, "_PACK") {
		slices.Reverse(letters)
		slices.Reverse(widths)
	}
	at := 0
	for i, letter := range letters {
		bits, _ := strconv.Atoi(widths[i])
		switch letter {
		case "X":
		case "E":
			in.exponent = field{at, bits}
		case "D":
			in.fields[0], in.channels, in.depth = field{at, bits}, 1, true
		default:
			in.fields[strings.Index("RGBA", letter)] = field{at, bits}
			in.channels++
		}
		at += bits
	}
	in.size = at / 8
	if in.depth && in.size == 3 {
		in.size = 4
	}
	return in
}

// All returns every format, in the order of their values.
func All() []Format {
	var all []Format
	for f := range table {
		if Format(f).Valid() {
			all = append(all, Format(f))
		}
	}
	return all
}

// Parse returns the format with Vulkan's name, less its prefix: "R8G8B8A8_UNORM". Case is ignored.
func Parse(name string) (Format, bool) {
	for f := range table {
		if Format(f).Valid() && strings.EqualFold(table[f].name, name) {
			return Format(f), true
		}
	}
	return Undefined, false
}

// Valid reports whether the table holds f. The other methods return zero for a format that it lacks.
func (f Format) Valid() bool { return table[f].size > 0 }

// String returns the name that Parse reads.
func (f Format) String() string {
	switch {
	case f.Valid():
		return table[f].name
	case f == Undefined:
		return "UNDEFINED"
	}
	return "Format(" + strconv.Itoa(int(f)) + ")"
}

// Size returns the bytes in a texel: 1, 2, 3, 4, 6, 8, 12 or 16.
func (f Format) Size() int { return table[f].size }

// Words returns how many 32-bit words hold a texel.
func (f Format) Words() int { return (table[f].size + 3) / 4 }

// Channels returns how many of red, green, blue and alpha the format has. Depth counts as red.
func (f Format) Channels() int { return table[f].channels }

// ChannelBits returns the width of channel c (0 is red, 3 is alpha), or 0 if the format lacks it.
func (f Format) ChannelBits(c int) int { return table[f].fields[c].bits }

// ChannelOffset returns the position of channel c's lowest bit in the little-endian texel.
func (f Format) ChannelOffset(c int) int { return table[f].fields[c].at }

// Numeric returns what the channels' bits stand for.
func (f Format) Numeric() Numeric { return table[f].numeric }

// Class returns the type of scalar that a shader sees.
func (f Format) Class() Class {
	switch f.Numeric() {
	case SInt:
		return Int
	case UInt:
		return Uint
	}
	return Float
}

// DepthBits returns the width of the depth: 16, 24 (the low bits of a word), 32, or 0 for a colour format.
func (f Format) DepthBits() int {
	if !table[f].depth {
		return 0
	}
	return table[f].fields[0].bits
}

// HasStencil reports whether an image of this format has a stencil plane.
func (f Format) HasStencil() bool { return table[f].stencil }

// SharedExponent reports whether the channels share one exponent, so that none can be written alone.
func (f Format) SharedExponent() bool { return table[f].exponent.bits > 0 }

// ChannelMask returns, for each word of a texel, the bits that hold the given channels (bit 0 is red,
// bit 3 alpha). With a shared exponent, any colour channel stands for the whole texel.
func (f Format) ChannelMask(channels uint8) []uint32 {
	masks := make([]uint32, f.Words())
	if f.SharedExponent() && channels&7 != 0 {
		masks[0] = ^uint32(0)
	}
	for c, field := range table[f].fields[:f.Channels()] {
		if channels>>c&1 != 0 {
			masks[field.word()] |= field.most() << field.shift()
		}
	}
	return masks
}
