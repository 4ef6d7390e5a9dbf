package gallery

import (
	"image"
	"image/color"
	"sync"

	"github.com/kiln/kiln/stages/sl"
)

// Products are converted before they are added, so that no machine fuses the two, and all make the same pictures.

// noise is smooth, runs from 0 to 1, and changes about once in each unit.
func noise(p sl.Vec2) float32 { return repeating(p, 1<<30) }

// repeating is noise that repeats after a power of two.
func repeating(p sl.Vec2, period int32) float32 {
	cell := p.Floor()
	t := p.Sub(cell).SmoothStep(0, 1)
	at := func(dx, dy int32) float32 {
		h := uint32((int32(cell.X)+dx)&(period-1)+period)*0x9e3779b1 ^ uint32((int32(cell.Y)+dy)&(period-1))*0x85ebca77
		h = (h ^ h>>15) * 0x2c1b3c6d
		return float32(float32((h^h>>12)*0x297a2d39>>8) / (1 << 24))
	}
	return sl.Mix(sl.Mix(at(0, 0), at(1, 0), t.X), sl.Mix(at(0, 1), at(1, 1), t.X), t.Y)
}

// nextOctave doubles and turns a place, so that the lattices of octaves do not line up.
func nextOctave(p sl.Vec2) sl.Vec2 { return sl.V2(p.Dot(sl.V2(1.6, -1.2))+3.1, p.Dot(sl.V2(1.2, 1.6))) }

// clouds is noise with finer and fainter copies of itself.
func clouds(p sl.Vec2, octaves int) float32 {
	sum, weight := float32(0.5), float32(0.55)
	for range octaves {
		sum += float32(weight * (noise(p) - 0.5))
		p, weight = nextOctave(p), weight/2
	}
	return sum
}

// noiseTile returns what shaders.Noise holds.
var noiseTile = sync.OnceValue(func() image.Image {
	const size = 512
	heights := make([]float32, size*size)
	for i := range heights {
		at, weight := sl.V2(float32(i%size), float32(i/size)).DivScalar(size), float32(0.45)
		for period := int32(8); period < size; period *= 2 {
			heights[i] += float32(weight * (repeating(at.Scale(float32(period)).AddScalar(0.3), period) - 0.5))
			weight *= 0.58
		}
	}
	img := image.NewNRGBA(image.Rect(0, 0, size, size))
	for i, height := range heights {
		x, y := i%size, i/size
		right, down := heights[y*size+(x+1)%size]-height, heights[(i+size)%len(heights)]-height
		img.SetNRGBA(x, y, color.NRGBA{centred(height), centred(10 * right), centred(10 * down), 255})
	}
	return img
})

// level turns a number from 0 to 1 into a byte.
func level(x float32) uint8 { return uint8(float32(sl.Saturate(x)*255) + 0.5) }

// centred is level for a number from -0.5 to 0.5.
func centred(x float32) uint8 { return level(float32(x) + 0.5) }
