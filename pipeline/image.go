package pipeline

import (
	"cmp"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/internal/vmem"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages/texture"
)

// Format is the layout of a texel or a vertex attribute. Any Vulkan name that docs/formats.md lists will do.
type Format string

// The most common formats.
const (
	R8        Format = "R8_UNORM"
	RG8       Format = "R8G8_UNORM"
	RGBA8     Format = "R8G8B8A8_UNORM"
	RGBA8SRGB Format = "R8G8B8A8_SRGB"
	RGBA16    Format = "R16G16B16A16_UNORM"
	RG16F     Format = "R16G16_SFLOAT"
	RGBA16F   Format = "R16G16B16A16_SFLOAT"
	R32F      Format = "R32_SFLOAT"
	RG32F     Format = "R32G32_SFLOAT"
	RGB32F    Format = "R32G32B32_SFLOAT"
	RGBA32F   Format = "R32G32B32A32_SFLOAT"
	R32Uint   Format = "R32_UINT"
	D16       Format = "D16_UNORM"
	D32F      Format = "D32_SFLOAT"
	D24S8     Format = "D24_UNORM_S8_UINT"
	D32FS8    Format = "D32_SFLOAT_S8_UINT"
)

// ImageType says how a shader addresses an image.
type ImageType string

// The image types. The default is Image2D, or Image2DArray if there are several layers, or Image3D if there is a Depth.
const (
	Image1D        ImageType = "1D"
	Image1DArray   ImageType = "1D_ARRAY"
	Image2D        ImageType = "2D"
	Image2DArray   ImageType = "2D_ARRAY"
	Image3D        ImageType = "3D"
	ImageCube      ImageType = "CUBE"
	ImageCubeArray ImageType = "CUBE_ARRAY"
)

// AllLevels, as ImageDesc.Levels, asks for every level down to one texel.
const AllLevels = -1

// ImageDesc describes an image. Sizes and counts other than Width default to 1, and a cube's Layers to 6.
type ImageDesc struct {
	Format                  Format
	Type                    ImageType
	Width, Height, Depth    int
	Layers, Levels, Samples int
}

// Image is a texture, a target or a storage image.
type Image struct {
	view       texture.View
	stencil    texture.View // if the format has one
	descriptor texture.Image
	state      texture.ImageState
}

var errNoImage = kilnerr.Invalid("the image is missing")

func (m *Image) valid() bool { return m != nil && m.view.Levels != nil }

const cacheLine = 64

// NewImage makes an image. If data is a slice, the image uses its memory: level after level, each with all its layers,
// in tightly packed rows, and sample after sample. If data is nil, the image gets memory of its own, full of zeros.
// Stencil values always have memory of their own.
func NewImage(desc ImageDesc, data any) (*Image, error) {
	view, err := desc.shape()
	if err != nil {
		return nil, err
	}
	levels := cmp.Or(desc.Levels, 1)
	if levels == AllLevels {
		levels = view.FullChain()
	}
	if view.Samples > 1 && (levels > 1 || view.Kind > texture.Kind2DArray) {
		return nil, kilnerr.Invalid("an image with several samples must be 2D and have one level")
	}
	size, err := view.Pack(levels)
	if err != nil {
		return nil, err
	}
	if data == nil {
		view.Pix = vmem.Aligned(size, cacheLine)
	} else if view.Pix, err = bufferBytes(data); err != nil {
		return nil, err
	} else if len(view.Pix) < size {
		return nil, kilnerr.Invalid("the image needs %d bytes, and its data has %d", size, len(view.Pix))
	}
	m := &Image{view: view}
	if view.Format.HasStencil() {
		m.stencil = view
		m.stencil.Format = format.R8UInt
		if size, err = m.stencil.Pack(levels); err != nil {
			return nil, err
		}
		m.stencil.Pix = vmem.Aligned(size, cacheLine)
	}
	return m.describe()
}

// shape returns a view with no levels or memory.
func (d ImageDesc) shape() (v texture.View, err error) {
	if v.Format, err = d.Format.parse(); err != nil {
		return v, err
	}
	standard := Image2D
	if d.Layers > 1 {
		standard = Image2DArray
	} else if d.Depth > 1 {
		standard = Image3D
	}
	v.Kind = texture.Kind(pick(&err, "the image's Type", d.Type, standard, imageTypes))
	v.Width, v.Height, v.Depth, v.Samples = d.Width, cmp.Or(d.Height, 1), cmp.Or(d.Layers, 1), cmp.Or(d.Samples, 1)
	other := d.Depth
	if v.Kind == texture.Kind3D {
		v.Depth, other = cmp.Or(d.Depth, 1), d.Layers
	} else if v.Kind.Cube() {
		v.Depth = cmp.Or(d.Layers, 6)
	}
	switch {
	case err != nil:
	case other != 0 && other != 1:
		err = kilnerr.Invalid("only a 3D image has a Depth, and it has no Layers")
	case v.Samples != 1 && v.Samples != raster.MaxSamples:
		err = kilnerr.Unsupported("an image has 1 or %d samples, not %d", raster.MaxSamples, v.Samples)
	}
	return v, err
}

// describe checks the image's view and finishes the image.
func (m *Image) describe() (_ *Image, err error) {
	if m.state, err = m.view.Describe(&m.descriptor); err != nil {
		return nil, err
	}
	return m, nil
}

// Desc returns the description, with defaults filled in.
func (m *Image) Desc() ImageDesc {
	if !m.valid() {
		return ImageDesc{}
	}
	v := &m.view
	d := ImageDesc{
		Format: Format(v.Format.String()), Type: imageTypes[v.Kind], Width: v.Width, Height: v.Height,
		Depth: 1, Layers: v.Depth, Levels: len(v.Levels), Samples: v.Samples,
	}
	if v.Kind == texture.Kind3D {
		d.Depth, d.Layers = v.Depth, 1
	}
	return d
}

// Bytes returns the memory of the first level, not a copy. Rows are tightly packed, except in an ImageOf a sub-image.
// It holds no stencil values.
func (m *Image) Bytes() []byte {
	if !m.valid() {
		return nil
	}
	first, last := rowsOf(&m.view, 0, 0), rowsOf(&m.view, 0, m.view.Samples-1)
	end := last.offset + len(last.data)
	return m.view.Pix[first.offset:end:end]
}

// View picks part of an image. Levels and Layers default to all that follow, and Type and Format to what fits.
// A 2D view of a 3D image has one level, and takes slices as its layers. Another Format must have texels of the same size.
type View struct {
	Level, Levels int
	Layer, Layers int
	Type          ImageType
	Format        Format
}

// View returns an image that shares some of m's memory.
func (m *Image) View(v View) (*Image, error) {
	if !m.valid() {
		return nil, errNoImage
	}
	var part Image
	var err error
	if part.view, err = v.of(&m.view); err != nil {
		return nil, err
	}
	if v.Format != "" {
		old := m.view.Format
		f, err := v.Format.parse()
		if err != nil {
			return nil, err
		} else if f.Size() != old.Size() || f.HasStencil() && !old.HasStencil() {
			return nil, kilnerr.Invalid("an image of format %v cannot be viewed as %v", old, f)
		}
		part.view.Format = f
	}
	if part.view.Format.HasStencil() {
		if part.stencil, err = v.of(&m.stencil); err != nil {
			return nil, err
		}
	}
	return part.describe()
}

func (v View) of(whole *texture.View) (part texture.View, err error) {
	part = *whole
	if v.Level < 0 || v.Level >= len(whole.Levels) || v.Levels < AllLevels || v.Levels > len(whole.Levels)-v.Level {
		return part, kilnerr.Invalid("the view takes %d levels from level %d on, and the image has %d", v.Levels, v.Level, len(whole.Levels))
	}
	part.Width, part.Height, part.Depth = whole.Extent(v.Level)
	if v.Layer < 0 || v.Layer >= part.Depth || v.Layers < 0 || v.Layers > part.Depth-v.Layer {
		return part, kilnerr.Invalid("the view takes %d layers from layer %d on, and the image has %d", v.Layers, v.Layer, part.Depth)
	}
	layers := cmp.Or(v.Layers, part.Depth-v.Layer)
	part.Kind = texture.Kind(pick(&err, "the view's Type", v.Type, fittingType(whole.Kind, layers, part.Depth), imageTypes))
	levels := whole.Levels[v.Level:]
	if v.Levels > 0 {
		levels = levels[:v.Levels]
	}
	if is3D := part.Kind == texture.Kind3D; is3D != (whole.Kind == texture.Kind3D) || is3D && layers < part.Depth {
		levels = levels[:1] // slices halve with each level, and layers do not
	}
	part.Depth, part.Levels = layers, nil
	for _, l := range levels {
		l.Offset += v.Layer * l.SliceStride
		part.Levels = append(part.Levels, l)
	}
	if err == nil && part.Samples > 1 && part.Kind > texture.Kind2DArray {
		err = kilnerr.Invalid("a view of an image with several samples must be 2D")
	}
	return part, err
}

// fittingType returns the type of a view of some of an image's layers.
func fittingType(kind texture.Kind, layers, all int) ImageType {
	switch {
	case layers == all || kind == texture.Kind1DArray && layers > 1 || kind == texture.KindCubeArray && layers%6 == 0:
		return imageTypes[kind]
	case kind == texture.Kind1DArray:
		return Image1D
	case layers == 1:
		return Image2D
	}
	return Image2DArray
}

// rows is the memory of one sample of one level: the rows of all its layers, at even distances.
type rows struct {
	data                  []byte // from the first texel to the last
	offset                int    // of data in the view's memory
	count, length, stride int
}

func rowsOf(v *texture.View, level, sample int) rows {
	w, h, d := v.Extent(level)
	l := v.Levels[level]
	r := rows{offset: l.Offset + sample*v.SampleStride, count: h * d, length: w * v.Format.Size(), stride: l.RowStride}
	r.data = v.Pix[r.offset:][:(r.count-1)*r.stride+r.length]
	return r
}

func (r rows) overlaps(s rows) bool {
	if !overlap(r.data, s.data) || r.stride != s.stride {
		return overlap(r.data, s.data)
	}
	// Two parts of one picture may lie side by side.
	if address(r.data) > address(s.data) {
		r, s = s, r
	}
	column := int(address(s.data)-address(r.data)) % r.stride
	return column < r.length || column+s.length > r.stride
}

// overlaps reports whether the first level of m shares a texel with any of the first levels of other.
func (m *Image) overlaps(other *Image, levels int) bool {
	if !overlap(m.view.Pix, other.view.Pix) {
		return false
	}
	for sample := range m.view.Samples {
		for i := range levels * other.view.Samples {
			if rowsOf(&m.view, 0, sample).overlaps(rowsOf(&other.view, i%levels, i/levels)) {
				return true
			}
		}
	}
	return false
}

func surfaceOf(v *texture.View) raster.Surface {
	l := v.Levels[0]
	return raster.Surface{Format: v.Format, Data: v.Pix[l.Offset:], RowStride: l.RowStride, LayerStride: l.SliceStride, SampleStride: v.SampleStride}
}
