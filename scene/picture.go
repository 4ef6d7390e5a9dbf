package scene

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/encode"
	"github.com/kiln/kiln/scene/internal/files"
	"github.com/kiln/kiln/stages/sl"
)

// Picture is a rendered [image.Image], in sRGB.
type Picture struct {
	*image.RGBA
	Data *Data // nil unless the options asked for it
}

// Data says what each pixel's centre shows: the nearest surface that is not in a hole or less than
// half opaque. Its arrays come from the same sample of one pass, and are never blended. The pixel
// (x, y) is at index y*width + x, and all three hold zero where there is only background.
type Data struct {
	Depth   []float32 // along the camera's axis, in the scene's units
	Normals []sl.Vec4 // of the side that is seen, in the scene's axes, without normal maps; W is 0
	IDs     []uint32  // indices into Objects
	Objects []*Node   // nil, then the nodes that have meshes, depth first

	// View takes the scene to the camera's space, where X is right, Y is up and the camera looks
	// along -Z. Projection takes that to Vulkan's clip space: after the division by W, X and Y are
	// -1 at the top left corner of the picture and 1 at the bottom right, and Z is 0 near and 1 far.
	View, Projection [4][4]float64
}

// WritePNG encodes the picture, with an alpha channel only if it needs one. It is several times
// faster than package png.
func (p *Picture) WritePNG(w io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	return encode.PNG(w, p.RGBA)
}

func (p *Picture) check() error {
	if p.RGBA == nil || p.Rect.Empty() {
		return kilnerr.Invalid("the picture is empty")
	}
	return nil
}

// Save writes a .png or a .jpg file, as the name says. The file appears whole or not at all.
// A JPEG shows white where the picture is transparent.
func (p *Picture) Save(name string) error {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".png":
		return files.Write(name, p.WritePNG)
	case ".jpg", ".jpeg":
		if err := p.check(); err != nil {
			return err
		}
		flat := image.NewRGBA(p.Rect)
		draw.Draw(flat, p.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(flat, p.Rect, p.RGBA, p.Rect.Min, draw.Over)
		return files.Write(name, func(w io.Writer) error { return jpeg.Encode(w, flat, &jpeg.Options{Quality: 92}) })
	}
	return kilnerr.Unsupported("%s: the name of a picture must end in .png or .jpg", name)
}

// SaveData writes the picture's Data as four files, whose names are the prefix followed by
// .depth.npy, .normals.npy, .ids.npy (NumPy arrays of rows) and .camera.json.
func (p *Picture) SaveData(prefix string) error {
	d := p.Data
	if d == nil {
		return kilnerr.Invalid("the picture has no data; render it with Options.Data")
	}
	width, height := p.Rect.Dx(), p.Rect.Dy()
	shape := fmt.Sprintf("%d, %d", height, width)
	for _, file := range []struct {
		suffix string
		write  func(io.Writer) error
	}{
		{".depth.npy", npy("<f4", shape, d.Depth, appendFloat)},
		{".normals.npy", npy("<f4", shape+", 3", d.Normals, func(b []byte, n sl.Vec4) []byte {
			return appendFloat(appendFloat(appendFloat(b, n.X), n.Y), n.Z)
		})},
		{".ids.npy", npy("<u4", shape, d.IDs, binary.LittleEndian.AppendUint32)},
		{".camera.json", func(w io.Writer) error { return d.writeCamera(w, width, height) }},
	} {
		if err := files.Write(prefix+file.suffix, file.write); err != nil {
			return err
		}
	}
	return nil
}

func appendFloat(b []byte, x float32) []byte {
	return binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
}

// npy returns a function that writes an array in version 1 of NumPy's format.
func npy[T any](kind, shape string, values []T, add func([]byte, T) []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		const magic, headerSize = "\x93NUMPY\x01\x00", 128 - 10
		b := binary.LittleEndian.AppendUint16([]byte(magic), headerSize)
		b = fmt.Appendf(b, "%-*s\n", headerSize-1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", kind, shape))
		for _, v := range values {
			b = add(b, v)
		}
		_, err := w.Write(b)
		return err
	}
}

// writeCamera writes matrices as lists of rows, which is how NumPy reads them.
func (d *Data) writeCamera(w io.Writer, width, height int) error {
	type object struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	}
	camera := struct {
		Width      int            `json:"width"`
		Height     int            `json:"height"`
		View       [4][4]float64  `json:"view"`
		Projection [4][4]float64  `json:"projection"`
		Intrinsics *[3][3]float64 `json:"intrinsics,omitempty"`
		Objects    []object       `json:"objects"`
	}{Width: width, Height: height, Objects: []object{}}
	for i := range 16 {
		camera.View[i/4][i%4], camera.Projection[i/4][i%4] = d.View[i%4][i/4], d.Projection[i%4][i/4]
	}
	if x, y := float64(width)/2, float64(height)/2; d.Projection[3][3] == 0 {
		camera.Intrinsics = &[3][3]float64{{x * d.Projection[0][0], 0, x}, {0, -y * d.Projection[1][1], y}, {0, 0, 1}}
	}
	for id, n := range d.Objects {
		if n != nil {
			camera.Objects = append(camera.Objects, object{id, n.Name})
		}
	}
	return json.NewEncoder(w).Encode(camera)
}
