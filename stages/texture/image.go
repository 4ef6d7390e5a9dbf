// Package texture emits the IR of image instructions: sampling, fetches, gathers, queries and stores.
//
// A routine is specialized on an ImageState and a SamplerState, and reads the rest from an Image and a
// Sampler, which View.Describe and SamplerInfo.Describe fill. Images stay in the caller's linear memory.
// No coordinate, level or layer can make a routine touch a byte outside View.Pix: a sample wraps or
// clamps, a fetch outside the image reads a texel of zero bits, and a store outside it is dropped.
//
// It is part of Kiln's engine and is not kept compatible.
package texture

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
)

// Limits on an image.
const (
	MaxLevels = 16
	MaxExtent = 1 << (MaxLevels - 1) // of the width, height, depth and number of layers
	MaxBytes  = math.MaxInt32
)

// Kind is the shape of an image.
type Kind uint8

// The kinds of image.
const (
	Kind2D Kind = iota
	Kind2DArray
	Kind1D
	Kind1DArray
	Kind3D
	KindCube
	KindCubeArray
)

var kinds = [...]struct {
	name          string
	axes          int // of a texel's position within a layer or face
	arrayed, cube bool
}{
	Kind2D:        {"2D", 2, false, false},
	Kind2DArray:   {"2D array", 2, true, false},
	Kind1D:        {"1D", 1, false, false},
	Kind1DArray:   {"1D array", 1, true, false},
	Kind3D:        {"3D", 3, false, false},
	KindCube:      {"cube", 2, false, true},
	KindCubeArray: {"cube array", 2, true, true},
}

// String returns a name for messages, such as "2D array".
func (k Kind) String() string {
	if int(k) >= len(kinds) {
		return "unknown"
	}
	return kinds[k].name
}

// Arrayed reports whether a coordinate ends with a layer.
func (k Kind) Arrayed() bool { return kinds[k].arrayed }

// Cube reports whether the layers are faces, in the order +X, -X, +Y, -Y, +Z, -Z.
func (k Kind) Cube() bool { return kinds[k].cube }

// Coords returns how many numbers make a position to sample at, or a gradient, without the layer.
func (k Kind) Coords() int {
	if k.Cube() {
		return 3
	}
	return k.axes()
}

func (k Kind) axes() int     { return kinds[k].axes }
func (k Kind) layered() bool { return k.Arrayed() || k.Cube() }

// Level is where one mip level lies in View.Pix. Texel (x, y) of layer or depth slice z begins at
//
//	Offset + z*SliceStride + y*RowStride + x*Format.Size() + sample*View.SampleStride
type Level struct{ Offset, RowStride, SliceStride int }

// View is an image in the caller's memory.
type View struct {
	Kind   Kind
	Format format.Format
	// Width, Height and Depth are the extent of the first level. Depth counts the slices of a 3D image,
	// which halve with each level, or else the layers, six for each cube. Unused extents are 1.
	Width, Height, Depth int
	// Samples is the number of planes, SampleStride bytes apart; 0 means 1.
	Samples, SampleStride int
	Levels                []Level
	Pix                   []byte
}

// FullChain returns the number of levels down to a single texel.
func (v *View) FullChain() int {
	longest := max(v.Width, v.Height, 1)
	if v.Kind == Kind3D {
		longest = max(longest, v.Depth)
	}
	return bits.Len(uint(longest))
}

// Extent returns the width, height and depth (or layers) of a level.
func (v *View) Extent(level int) (w, h, d int) {
	w, h, d = max(v.Width>>level, 1), max(v.Height>>level, 1), v.Depth
	if v.Kind == Kind3D {
		d = max(d>>level, 1)
	}
	return w, h, d
}

// Pack sets Levels and SampleStride to the tight layout (level after level, each with all its layers;
// then the next sample) and returns how many bytes Pix must hold.
func (v *View) Pack(levels int) (int, error) {
	if err := v.checkShape(levels); err != nil {
		return 0, err
	}
	v.Levels = make([]Level, levels)
	var size int64
	for l := range v.Levels {
		w, h, d := v.Extent(l)
		row := int64(w) * int64(v.Format.Size())
		v.Levels[l] = Level{int(size), int(row), int(row * int64(h))}
		size += row * int64(h) * int64(d)
	}
	total := size * int64(max(v.Samples, 1))
	if total > MaxBytes {
		return 0, kilnerr.Unsupported("the image takes %d bytes; the limit is %d", total, MaxBytes)
	}
	v.SampleStride = int(size)
	return int(total), nil
}

func (v *View) checkShape(levels int) error {
	w, h, d := v.Width, v.Height, v.Depth
	switch {
	case int(v.Kind) >= len(kinds):
		return kilnerr.Invalid("unknown kind of image %d", v.Kind)
	case !v.Format.Valid():
		return kilnerr.Invalid("unknown image format %v", v.Format)
	case min(w, h, d) < 1:
		return kilnerr.Invalid("the image's size, %dx%dx%d, is empty", w, h, d)
	case max(w, h, d) > MaxExtent:
		return kilnerr.Unsupported("the image's size is %dx%dx%d; the limit on each is %d", w, h, d, MaxExtent)
	case v.Kind.axes() == 1 && h > 1, v.Kind != Kind3D && !v.Kind.layered() && d > 1:
		return kilnerr.Invalid("a %v image cannot have the size %dx%dx%d", v.Kind, w, h, d)
	case v.Kind.Cube() && (w != h || d%6 != 0 || d > 6 && !v.Kind.Arrayed()):
		return kilnerr.Invalid("a %v image needs six square faces for each cube, not %d of %dx%d", v.Kind, d, w, h)
	case levels < 1 || levels > v.FullChain():
		return kilnerr.Invalid("a %v image of %dx%dx%d cannot have %d levels", v.Kind, w, h, d, levels)
	case v.Samples < 0 || v.Samples > 64:
		return kilnerr.Invalid("an image cannot have %d samples", v.Samples)
	}
	return nil
}

// checkLevel makes sure that every texel of a level lies in Pix.
func (v *View) checkLevel(l int) error {
	w, h, d := v.Extent(l)
	level, room := v.Levels[l], int64(min(len(v.Pix), MaxBytes))
	end := int64(w) * int64(v.Format.Size())
	for _, step := range [][2]int{{1, level.Offset}, {h - 1, level.RowStride}, {d - 1, level.SliceStride}, {v.Samples - 1, v.SampleStride}} {
		if step[1] < 0 || step[1] > MaxBytes {
			return kilnerr.Invalid("level %d of the image has an offset or stride of %d", l, step[1])
		}
		end += int64(max(step[0], 0)) * int64(step[1])
	}
	if end > room {
		return kilnerr.Invalid("level %d of the image ends at byte %d, but only %d can be used", l, end, room)
	}
	return nil
}

// Image is the descriptor of an image, which routines read. It holds a pointer: whoever copies it into
// memory that the collector does not scan must keep View.Pix alive.
type Image struct {
	pix ir.Addr
	layout
}

type layout struct {
	extent       [3]int32
	last         [3]int32   // extent - 1
	extentF      [3]float32 // extent
	lastF        [3]float32 // extent - 1
	lastLayerF   float32    // in cubes, for a cube array
	levels       int32
	lastLevel    int32
	samples      int32
	sampleStride int32
	offset       [MaxLevels]int32
	stride       [2][MaxLevels]int32 // of rows and of slices
}

// ImageState is what routines are specialized on. It is comparable, and has no padding, since its bytes are keys.
type ImageState struct {
	Kind   Kind
	Format format.Format
	Mipped bool // there is more than one level
	Large  bool // it is not likely to stay in cache
	Narrow bool // a row of one texel begins Pix, so texels cannot be loaded in pairs
	// LikeLast says that the image has the layout, and its sampler the values, of the one that is bound before it.
	// Describe does not set it.
	LikeLast bool
	// Side is the width and height of what is likely a shadow map: a square level of depths. Otherwise it is 0.
	Side uint16
}

// SameLayout reports whether two descriptors differ in nothing but where their texels are.
func (d *Image) SameLayout(other *Image) bool { return d.layout == other.layout }

// Describe checks the view, fills the descriptor and returns the state. It does not allocate.
func (v *View) Describe(d *Image) (ImageState, error) {
	n := len(v.Levels)
	if err := v.checkShape(n); err != nil {
		return ImageState{}, err
	}
	d.pix = ir.AddrOf(unsafe.Pointer(unsafe.SliceData(v.Pix)))
	d.layout = layout{
		lastLayerF: float32(v.Depth - 1),
		levels:     int32(n), lastLevel: int32(n - 1),
		samples: int32(max(v.Samples, 1)), sampleStride: int32(v.SampleStride),
	}
	if v.Kind.Cube() {
		d.lastLayerF = float32(v.Depth/6 - 1)
	}
	for i, e := range [3]int{v.Width, v.Height, v.Depth} {
		d.extent[i], d.last[i], d.extentF[i], d.lastF[i] = int32(e), int32(e-1), float32(e), float32(e-1)
	}
	state := ImageState{Kind: v.Kind, Format: v.Format, Mipped: n > 1, Large: len(v.Pix) > cachedBytes}
	if v.Format.DepthBits() > 0 && v.Width == v.Height && n == 1 {
		state.Side = uint16(v.Width)
	}
	for l, level := range v.Levels {
		if err := v.checkLevel(l); err != nil {
			return ImageState{}, err
		}
		d.offset[l], d.stride[0][l], d.stride[1][l] = int32(level.Offset), int32(level.RowStride), int32(level.SliceStride)
		state.Narrow = state.Narrow || v.Width>>l < 2 && level.Offset < v.Format.Size()
	}
	return state, nil
}
