package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
)

// Vulkan leaves renderers some freedom. Two pictures match if leastAlike of their pixels are within tolerance.
const (
	tolerance  = 4 // of 255, in every channel
	leastAlike = 0.997
)

// alike returns the share of pixels, of four bytes each, that are within tolerance.
func alike(a, b []byte) float64 {
	if len(a) != len(b) || len(a) == 0 {
		return 0
	}
	near := 0
	for i := 0; i < len(a); i += 4 {
		var worst byte
		for c := i; c < i+4; c++ {
			worst = max(worst, max(a[c], b[c])-min(a[c], b[c]))
		}
		if worst <= tolerance {
			near++
		}
	}
	return float64(near) / float64(len(a)/4)
}

// checkPictures returns an error for each picture that does not match Kiln's.
func (r *report) checkPictures() (err error) {
	for _, scene := range r.Scenes {
		for _, result := range scene.Results {
			if result.Alike != nil && *result.Alike < leastAlike {
				err = errors.Join(err, fmt.Errorf("%s: only %.2f%% of %s's pixels are within %d/255 of Kiln's, and %.1f%% should be: see them with -pictures",
					scene.Name, 100**result.Alike, result.Renderer, tolerance, 100*leastAlike))
			}
		}
	}
	return err
}

func writePicture(name string, pixels []byte, width, height int) error {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, &image.NRGBA{Pix: pixels, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}); err != nil {
		return err
	}
	return writeFile(name, encoded.Bytes())
}
