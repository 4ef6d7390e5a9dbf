package encode

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"testing"
)

// blotches returns a sub-image with runs, ramps and noise.
func blotches(rng *rand.Rand, width, height int, opaque bool) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width+3, height+2)).SubImage(image.Rect(3, 2, width+3, height+2)).(*image.RGBA)
	c, noise := color.NRGBA{A: 255}, 0
	for i := range width * height {
		if rng.IntN(400) == 0 {
			noise = []int{0, 0, 2, 9, 256}[rng.IntN(5)]
		}
		if noise > 0 {
			c.R, c.G, c.B = c.R+uint8(rng.IntN(noise)), c.G-uint8(rng.IntN(noise)), uint8(rng.IntN(noise))
		}
		if !opaque {
			c.A = c.G
		}
		img.Set(3+i%width, 2+i/width, c)
	}
	return img
}

func TestPNGDecodesToTheSamePixels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 60 {
		img := blotches(rng, 1+rng.IntN(1+i*i/4), 1+rng.IntN(200), i%2 == 0)
		var file bytes.Buffer
		if err := PNG(&file, img); err != nil {
			t.Fatal(err)
		}
		decoded, err := png.Decode(&file)
		if err != nil || decoded.Bounds().Size() != img.Rect.Size() {
			t.Fatalf("image %d of %v: %v", i, img.Rect, err)
		}
		for y := range img.Rect.Dy() {
			for x := range img.Rect.Dx() {
				r, g, b, a := decoded.At(x, y).RGBA()
				round := func(x uint32) uint8 { return uint8((x + 128) / 257) }
				if got, want := (color.RGBA{round(r), round(g), round(b), round(a)}), img.RGBAAt(x+3, y+2); got != want {
					t.Fatalf("image %d: pixel %d, %d is %v, want %v", i, x, y, got, want)
				}
			}
		}
	}
}

func TestGIFKeepsColorsAndTime(t *testing.T) {
	frame := func(i int) (*image.RGBA, error) {
		img := image.NewRGBA(image.Rect(0, 0, 256, 3))
		for x := range 256 {
			img.SetRGBA(x, 1+i%2, color.RGBA{uint8(x), uint8(x / 2), 200, 255})
		}
		return img, nil
	}
	var file bytes.Buffer
	if err := GIF(&file, 3, 1, frame, func(int) {}); err != nil {
		t.Fatal(err)
	}
	decoded, err := gif.DecodeAll(&file)
	if err != nil || len(decoded.Image) != 3 || decoded.Delay[0]+decoded.Delay[1]+decoded.Delay[2] != 100 {
		t.Fatalf("got %+v and %v", decoded, err)
	}
	for i, got := range decoded.Image {
		want, _ := frame(i)
		for at := range 3 * 256 {
			a, b := color.RGBAModel.Convert(got.At(at%256, at/256)).(color.RGBA), want.RGBAAt(at%256, at/256)
			if off := int(a.R) - int(b.R); a.A != b.A || a.B != b.B || off*off > 36 {
				t.Fatalf("frame %d, pixel %d: got %v, want %v", i, at, a, b)
			}
		}
	}
}
