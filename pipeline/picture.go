package pipeline

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"reflect"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/texture"
)

// isNil reports whether an interface is nil or holds a nil pointer.
func isNil(v any) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
}

// ImageOf makes an image that uses the pixels of an *image.RGBA, *image.NRGBA, *image.Gray or *image.Alpha.
func ImageOf(img image.Image, f Format) (*Image, error) {
	if isNil(img) {
		return nil, errNoImage
	}
	var pix []byte
	var stride, size int
	switch img := img.(type) {
	case *image.RGBA:
		pix, stride, size = img.Pix, img.Stride, 4
	case *image.NRGBA:
		pix, stride, size = img.Pix, img.Stride, 4
	case *image.Gray:
		pix, stride, size = img.Pix, img.Stride, 1
	case *image.Alpha:
		pix, stride, size = img.Pix, img.Stride, 1
	default:
		return nil, kilnerr.Unsupported("the pixels of a %T cannot be used in place: copy them with NewTexture", img)
	}
	view, err := ImageDesc{Format: f}.shape()
	if err != nil {
		return nil, err
	}
	view.Width, view.Height = img.Bounds().Dx(), img.Bounds().Dy()
	switch {
	case view.Format.Size() != size || view.Format.DepthBits() != 0:
		return nil, kilnerr.Invalid("a %T cannot have the format %v", img, view.Format)
	case stride/size < view.Width:
		return nil, kilnerr.Invalid("the picture's rows of %d pixels are only %d bytes apart", view.Width, stride)
	}
	view.Pix, view.Levels = pix, []texture.Level{{RowStride: stride}}
	return (&Image{view: view}).describe()
}

// NewTexture copies any picture, with straight alpha, to a new RGBA8 or RGBA8SRGB image, and makes all its mips.
func (d *Device) NewTexture(ctx context.Context, img image.Image, f Format) (*Image, error) {
	if isNil(img) {
		return nil, errNoImage
	}
	bounds := img.Bounds()
	if parsed, _ := f.parse(); parsed != format.RGBA8UNorm && parsed != format.RGBA8SRGB {
		return nil, kilnerr.Invalid("a picture becomes a texture of format %s or %s, not %.60q", RGBA8, RGBA8SRGB, f)
	} else if bounds.Empty() {
		return nil, kilnerr.Invalid("the picture is empty")
	}
	m, err := NewImage(ImageDesc{Format: f, Width: bounds.Dx(), Height: bounds.Dy(), Levels: AllLevels}, nil)
	if err != nil {
		return nil, err
	}
	copyStraight(&image.NRGBA{Pix: m.Bytes(), Stride: 4 * bounds.Dx(), Rect: bounds}, img)
	if err := d.Run(ctx, MakeMips{m}); err != nil {
		return nil, err
	}
	return m, nil
}

// copyStraight copies a picture and keeps the colour of its transparent pixels, which package draw would lose.
func copyStraight(to *image.NRGBA, from image.Image) {
	bounds := to.Rect
	if from, ok := from.(*image.NRGBA); ok {
		for y := range bounds.Dy() {
			copy(to.Pix[y*to.Stride:][:to.Stride], from.Pix[y*from.Stride:])
		}
		return
	}
	if solid, ok := from.(interface{ Opaque() bool }); ok && solid.Opaque() {
		draw.Draw((*image.RGBA)(to), bounds, from, bounds.Min, draw.Src)
		return
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := from.At(x, y)
			if wide, ok := c.(color.NRGBA64); ok {
				c = color.NRGBA{uint8(wide.R >> 8), uint8(wide.G >> 8), uint8(wide.B >> 8), uint8(wide.A >> 8)}
			}
			to.Set(x, y, c)
		}
	}
}
