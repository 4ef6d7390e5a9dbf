package scene

import (
	"image"
	"image/color"
	"sort"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// Material is glTF's metallic-roughness material. Each map multiplies the value of the same name.
// The zero value is glossy white plastic.
type Material struct {
	Name      string
	Color     color.Color // nil is white; its alpha counts as Alpha says
	Emissive  color.Color // nil is black
	Metallic  float32     // from 0 to 1
	Roughness float32     // from 0 to 1

	ColorMap             *Texture // sRGB, with alpha
	EmissiveMap          *Texture // sRGB
	MetallicRoughnessMap *Texture // roughness in green, metalness in blue
	NormalMap            *Texture // in tangent space, with green up
	OcclusionMap         *Texture // in red

	Alpha       AlphaMode
	AlphaCutoff float32 // the least alpha that Mask keeps
	DoubleSided bool
	Unlit       bool // shows the colour as it is, with no light or tone mapping
}

// maps returns the textures in the order of the shaders' slots.
func (m *Material) maps() [5]*Texture {
	return [...]*Texture{m.ColorMap, m.EmissiveMap, m.MetallicRoughnessMap, m.NormalMap, m.OcclusionMap}
}

// AlphaMode says what a material's alpha does.
type AlphaMode int

// The alpha modes.
const (
	Opaque AlphaMode = iota // nothing
	Mask                    // cuts holes
	Blend                   // lets what lies behind show through
)

// Texture is an image and the way to lay it on a mesh.
type Texture struct {
	Image        image.Image
	WrapU, WrapV Wrap
	Nearest      bool // magnifies texels into squares
	SecondUVs    bool // uses the mesh's UVs2
	// Transform is two rows (a, b, c), each of which gives a coordinate as a·u + b·v + c.
	// Nil changes nothing.
	Transform *[2][3]float32
	// Strength scales the effect of a normal or occlusion map. Nil is 1.
	Strength *float32
}

// Wrap says what lies beyond the edge of a texture.
type Wrap int

// The wrap modes.
const (
	Repeat Wrap = iota
	Clamp
	Mirror
)

// Linear is a [color.Color] in linear light, not multiplied by its alpha. As an emissive colour
// it may exceed 1. Every other kind of colour is taken to be sRGB.
type Linear struct{ R, G, B, A float32 }

// RGBA implements [color.Color].
func (c Linear) RGBA() (r, g, b, a uint32) {
	const top = 0xffff
	encode := func(x float32) uint16 {
		return uint16(sort.Search(top, func(i int) bool { return !(geom.Linear((float64(i)+0.5)/top) < x) }))
	}
	alpha := uint16(geom.Mul(float64(saturate(c.A)), top) + 0.5)
	return color.NRGBA64{encode(c.R), encode(c.G), encode(c.B), alpha}.RGBA()
}

// saturate clamps x to [0, 1]. A NaN gives 0.
func saturate(x float32) float32 {
	if x > 0 {
		return min(x, 1)
	}
	return 0
}

// linear returns c in linear light, or the grey given if c is nil.
func linear(c color.Color, grey float32) sl.Vec4 {
	var wide color.NRGBA64
	switch c := c.(type) {
	case nil:
		return sl.Vec4{X: grey, Y: grey, Z: grey, W: 1}
	case Linear:
		return sl.Vec4{X: c.R, Y: c.G, Z: c.B, W: c.A}
	case color.NRGBA: // conversion would multiply by alpha, and lose the colour of what is clear
		wide = color.NRGBA64{uint16(c.R) * 257, uint16(c.G) * 257, uint16(c.B) * 257, uint16(c.A) * 257}
	default:
		wide = color.NRGBA64Model.Convert(c).(color.NRGBA64)
	}
	decode := func(x uint16) float32 { return geom.Linear(float64(x) / 0xffff) }
	return sl.Vec4{X: decode(wide.R), Y: decode(wide.G), Z: decode(wide.B), W: float32(wide.A) / 0xffff}
}

// satin returns the material of a surface of which at most the colour is known.
func satin(c color.Color) *Material { return &Material{Color: c, Roughness: 0.45, DoubleSided: true} }
