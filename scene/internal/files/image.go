package files

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	_ "image/gif" // registers the format, like the imports below
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/kiln/kiln/internal/kilnerr"
)

// CheckImage refuses an image whose header claims more pixels than its size can hold, or than
// are left in the budget, from which it takes them.
func CheckImage(data []byte, maxSide int, budget *int64) (err error) {
	defer survive(&err)
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	pixels := int64(config.Width) * int64(config.Height)
	switch {
	case errors.Is(err, image.ErrFormat):
		return kilnerr.Unsupported("it is not a PNG, JPEG, WebP, GIF, BMP or TIFF image")
	case err != nil:
		return kilnerr.Invalid("the image is damaged: %w", err)
	case min(config.Width, config.Height) < 1 || max(config.Width, config.Height) > maxSide:
		return kilnerr.Unsupported("the image is %dx%d, and a side must be from 1 to %d pixels", config.Width, config.Height, maxSide)
	case pixels > capacity(format, config.ColorModel, int64(len(data))):
		return kilnerr.Invalid("the image claims %dx%d pixels, more than its %d bytes can hold", config.Width, config.Height, len(data))
	case pixels > *budget:
		return kilnerr.Unsupported("the model's images are over the limit on their pixels in all")
	}
	*budget -= pixels
	return nil
}

// DecodeImage decodes an image that CheckImage has passed.
func DecodeImage(data []byte) (img image.Image, err error) {
	defer survive(&err)
	if img, _, err = image.Decode(bytes.NewReader(data)); err != nil {
		return nil, kilnerr.Invalid("the image is damaged: %w", err)
	}
	if img.Bounds().Empty() {
		return nil, kilnerr.Invalid("the image is empty")
	}
	return img, nil
}

// survive turns a panic into an error: the decoders are not ours, and a damaged texture must not
// end the program.
func survive(err *error) {
	if r := recover(); r != nil {
		*err = kilnerr.Invalid("the image is damaged: %v", r)
	}
}

// capacity returns the most pixels that a file of the given size can hold.
func capacity(format string, model color.Model, size int64) int64 {
	const deflate = 1032 // the most bytes that one compressed byte can become
	switch format {
	case "bmp":
		return 8 * size
	case "jpeg": // a block of 64 pixels takes at least a bit
		return 8 * 64 * size
	case "webp": // one colour takes a few bytes at any size, so this is a limit rather than a fact
		return max(2048*2048, deflate*size)
	}
	if _, paletted := model.(color.Palette); paletted || model == color.GrayModel {
		return 8 * deflate * size
	}
	return deflate * size
}
