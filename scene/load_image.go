package scene

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"runtime"
	"sync"

	"github.com/kiln/kiln/scene/internal/files"
	"github.com/kiln/kiln/scene/internal/geom"
)

// maxTexels limits the pixels in all the images of a model: sixteen of 8192 by 8192.
const maxTexels = 1 << 30

// pictures decodes a model's images side by side, each once.
type pictures struct {
	list   []*picture
	byData map[*byte]*picture
}

// picture is an image file. Its image is nil until it has been decoded, and if it cannot be.
type picture struct {
	name  string
	data  []byte
	image image.Image
}

// picture notes an image for decodePictures. If it could not be read, that is a warning, and the
// result never gets an image.
func (l *loader) picture(name string, data []byte, err error) *picture {
	p := &l.pictures
	switch {
	case err != nil:
		l.warn("left out a texture: %v", err)
		return &picture{}
	case len(data) == 0:
		l.warn("left out a texture: %.200q is empty", name)
		return &picture{}
	case p.byData == nil:
		p.byData = map[*byte]*picture{}
	}
	if p.byData[&data[0]] == nil {
		p.byData[&data[0]] = &picture{name: name, data: data}
		p.list = append(p.list, p.byData[&data[0]])
	}
	return p.byData[&data[0]]
}

// pictureFile is picture for a file that the model names, or for none if the name is empty.
func (l *loader) pictureFile(name string) *picture {
	if name == "" {
		return &picture{}
	}
	data, err := l.folder.Read(name)
	return l.picture(name, data, err)
}

func (l *loader) decodePictures() {
	var group sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	errs := make([]error, len(l.pictures.list))
	budget := int64(maxTexels)
	for i, p := range l.pictures.list {
		if errs[i] = files.CheckImage(p.data, MaxSide, &budget); errs[i] == nil {
			turns <- struct{}{}
			group.Go(func() {
				p.image, errs[i] = files.DecodeImage(p.data)
				<-turns
			})
		}
	}
	group.Wait()
	for i, err := range errs {
		if err != nil {
			l.warn("left out a texture: %.200q: %v", l.pictures.list[i].name, err)
		}
	}
}

// straight returns a copy of an image with 8-bit channels, straight alpha and its corner at (0, 0).
func straight(img image.Image) *image.NRGBA {
	out := image.NewNRGBA(img.Bounds().Sub(img.Bounds().Min))
	draw.Draw(out, out.Rect, img, img.Bounds().Min, draw.Src)
	return out
}

// withOpacity returns the colours of base, or white if it is nil, under the opacity that mask
// holds: in its alpha if it uses that, else in its brightness.
func withOpacity(base, mask image.Image) image.Image {
	alpha, channel := straight(mask), 3
	if alpha.Opaque() {
		channel = 1
	}
	colors := &image.NRGBA{Pix: []uint8{255, 255, 255, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}
	if base != nil {
		colors = straight(base)
	}
	out := image.NewNRGBA(alpha.Rect.Union(colors.Rect))
	size := out.Rect.Max
	texel := func(img *image.NRGBA, x, y int) []uint8 {
		return img.Pix[img.PixOffset(x*img.Rect.Dx()/size.X, y*img.Rect.Dy()/size.Y):]
	}
	for y := range size.Y {
		for x := range size.X {
			c := texel(colors, x, y)
			out.SetNRGBA(x, y, color.NRGBA{c[0], c[1], c[2], texel(alpha, x, y)[channel]})
		}
	}
	return out
}

// asNormals returns a normal map for an MTL bump map, which writers use for both normals and heights.
func asNormals(bump image.Image) image.Image {
	heights := straight(bump)
	bluer := 0
	for i := 0; i < len(heights.Pix); i += 4 {
		if int(heights.Pix[i+2]) > int(heights.Pix[i])+32 {
			bluer++
		}
	}
	size := heights.Rect.Max
	if bluer > size.X*size.Y/2 {
		return bump
	}
	const depth = 2.0 / 255 // black to white is this many texels deep, for each level
	height := func(x, y int) float64 {
		return float64(heights.Pix[heights.PixOffset((x+size.X)%size.X, (y+size.Y)%size.Y)+1])
	}
	encode := func(x float64) uint8 { return uint8(math.Round(geom.Mul(x, 127.5) + 127.5)) }
	out := image.NewNRGBA(heights.Rect)
	for y := range size.Y {
		for x := range size.X {
			n := geom.Vec{height(x-1, y) - height(x+1, y), height(x, y+1) - height(x, y-1), 2 / depth}.Unit()
			out.SetNRGBA(x, y, color.NRGBA{encode(n[0]), encode(n[1]), encode(n[2]), 255})
		}
	}
	return out
}
