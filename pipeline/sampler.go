package pipeline

import (
	"math"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/stages/texture"
)

// Texture is an image with a sampler.
type Texture struct {
	Image   *Image
	Sampler Sampler
}

// Sampler says how an image is filtered. The zero value is trilinear and repeats.
type Sampler struct {
	Mag, Min, Mip Filter
	// U, V and W say what lies outside the image, along each axis.
	U, V, W Address
	Border  Border
	// Anisotropy, from 2 to 16, sharpens surfaces that are seen at a slant.
	Anisotropy float32
	// LODBias is added to the level of detail, which is then kept from MinLOD to MaxLOD (no limit, if nil).
	LODBias, MinLOD float32
	MaxLOD          *float32
	// Compare is the test for shadow lookups. The default is LessOrEqual.
	Compare Compare
}

// Filter says how texels or levels are combined.
type Filter string

// The filters. The default is Linear.
const (
	Linear  Filter = "LINEAR"
	Nearest Filter = "NEAREST"
)

// Address says what a coordinate outside an image reads.
type Address string

// The address modes. The default is Repeat.
const (
	Repeat            Address = "REPEAT"
	MirroredRepeat    Address = "MIRRORED_REPEAT"
	ClampToEdge       Address = "CLAMP_TO_EDGE"
	ClampToBorder     Address = "CLAMP_TO_BORDER"
	MirrorClampToEdge Address = "MIRROR_CLAMP_TO_EDGE"
)

// Border is the colour that ClampToBorder reads, as floats or integers to suit the image.
type Border string

// The border colours. The default is TransparentBlack.
const (
	TransparentBlack Border = "TRANSPARENT_BLACK"
	OpaqueBlack      Border = "OPAQUE_BLACK"
	OpaqueWhite      Border = "OPAQUE_WHITE"
)

// A sampler is a Sampler as routines take it.
type sampler struct {
	descriptor texture.Sampler
	state      texture.SamplerState
}

func newSampler(s *Sampler) (_ *sampler, err error) {
	filter := func(f Filter) texture.Filter { return texture.Filter(pick(&err, "a filter", f, Linear, filters)) }
	info := texture.SamplerInfo{
		Mag: filter(s.Mag), Min: filter(s.Min), Mip: filter(s.Mip),
		Border:     2 * texture.Border(pick(&err, "Border", s.Border, TransparentBlack, borders)),
		Compare:    irmath.Comparison(pick(&err, "Compare", s.Compare, LessOrEqual, compares)),
		Anisotropy: s.Anisotropy, LodBias: s.LODBias, MinLod: s.MinLOD, MaxLod: math.MaxFloat32,
	}
	for i, a := range [...]Address{s.U, s.V, s.W} {
		info.Address[i] = texture.Address(pick(&err, "an address mode", a, Repeat, addresses))
	}
	if s.MaxLOD != nil {
		info.MaxLod = *s.MaxLOD
	}
	if err != nil {
		return nil, err
	}
	made := new(sampler)
	made.state, err = info.Describe(&made.descriptor)
	return made, err
}
