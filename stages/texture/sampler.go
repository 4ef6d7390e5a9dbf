package texture

import (
	"math"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/internal/kilnerr"
)

// Filter chooses between the nearest texel or level and a blend. This and the other enumerations have Vulkan's values.
type Filter uint8

// The filters.
const (
	Nearest Filter = iota
	Linear
)

// Address says what lies beyond the edge of an image. Cubes ignore it: they are seamless.
type Address uint8

// The address modes.
const (
	Repeat Address = iota
	MirroredRepeat
	ClampToEdge
	ClampToBorder
	MirrorClampToEdge
)

// Border is the colour beyond the edge under ClampToBorder. Whether it is read as floats or
// integers follows the image's format.
type Border uint8

// The border colours.
const (
	FloatTransparentBlack Border = iota
	IntTransparentBlack
	FloatOpaqueBlack
	IntOpaqueBlack
	FloatOpaqueWhite
	IntOpaqueWhite
)

// Limits on a sampler. Larger values are clamped.
const (
	MaxAnisotropy = 16
	MaxLodBias    = 16
)

// SamplerInfo is a sampler as Vulkan defines it. A MaxLod of 0 means the first level only.
type SamplerInfo struct {
	Mag, Min, Mip           Filter
	Address                 [3]Address
	Border                  Border
	Compare                 irmath.Comparison // used by the instructions that have a reference
	Anisotropy              float32           // off at 1 or less
	LodBias, MinLod, MaxLod float32
}

// Sampler is the descriptor of a sampler, which routines read.
type Sampler struct {
	bias, minLod, maxLod int32 // with lodBits of fraction
	anisotropy           float32
}

// SamplerState is what routines are specialized on. It is comparable.
type SamplerState struct {
	Mag, Min, Mip Filter
	Address       [3]Address
	Border        Border
	Compare       irmath.Comparison
	Anisotropic   bool
	FirstLevel    bool // the limits on the level of detail allow no other
}

// Describe checks the sampler, fills the descriptor and returns the state. It does not allocate.
func (s *SamplerInfo) Describe(d *Sampler) (SamplerState, error) {
	switch {
	case max(s.Mag, s.Min, s.Mip) > Linear:
		return SamplerState{}, kilnerr.Invalid("the sampler has an unknown filter")
	case max(s.Address[0], s.Address[1], s.Address[2]) > MirrorClampToEdge:
		return SamplerState{}, kilnerr.Invalid("the sampler has an unknown address mode")
	case s.Border > IntOpaqueWhite:
		return SamplerState{}, kilnerr.Invalid("the sampler has an unknown border colour")
	case s.Compare > irmath.Always:
		return SamplerState{}, kilnerr.Invalid("the sampler has an unknown comparison")
	case math.IsNaN(float64(s.LodBias)) || math.IsNaN(float64(s.Anisotropy)):
		return SamplerState{}, kilnerr.Invalid("the sampler's bias or anisotropy is not a number")
	case !(s.MinLod <= s.MaxLod):
		return SamplerState{}, kilnerr.Invalid("the sampler's levels of detail run from %v to %v", s.MinLod, s.MaxLod)
	}
	fixed := func(lod, limit float32) int32 { return int32(min(max(lod, -limit), limit) * oneLevel) }
	*d = Sampler{
		bias: fixed(s.LodBias, MaxLodBias), minLod: fixed(s.MinLod, farthestLod), maxLod: fixed(s.MaxLod, farthestLod),
		anisotropy: float32(int(min(max(s.Anisotropy, 1), MaxAnisotropy))),
	}
	state := SamplerState{
		Mag: s.Mag, Min: s.Min, Mip: s.Mip, Address: s.Address, Border: s.Border &^ 1, Compare: s.Compare,
		Anisotropic: d.anisotropy > 1 && s.Min == Linear,
		FirstLevel:  s.MaxLod <= 0 || s.Mip == Nearest && s.MaxLod <= 0.5,
	}
	if s.MaxLod <= 0 {
		state.Min = state.Mag
	} else if s.MinLod > 0 {
		state.Mag = state.Min
	}
	return state, nil
}

// For returns the state with all that the image makes irrelevant set to one value.
// The emitters do this themselves.
func (s SamplerState) For(image ImageState) SamplerState {
	if image.Format.Class() != format.Float {
		s.Mag, s.Min, s.Mip, s.Anisotropic = Nearest, Nearest, Nearest, false
	}
	if s.FirstLevel = s.FirstLevel || !image.Mipped; s.FirstLevel {
		s.Mip = Nearest
	}
	for i := range s.Address {
		if i >= image.Kind.axes() || image.Kind.Cube() {
			s.Address[i] = ClampToEdge
		}
	}
	if image.Kind.axes() != 2 || image.Kind.Cube() {
		s.Anisotropic = false
	}
	return s
}

// NeedsDerivatives reports whether Sample with an implicit level of detail looks at the other lanes
// of a quad. Where it does not, a shader may run on single pixels. QueryLod always does.
func NeedsDerivatives(image ImageState, sampler SamplerState) bool {
	s := sampler.For(image)
	return !s.FirstLevel || s.Min != s.Mag || s.Anisotropic
}
