package texture

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A level of detail is a fixed-point number, so that the bits of a squared length nearly are one.
const (
	lodBits     = 24
	oneLevel    = 1 << lodBits
	farthestLod = 64 // from 0, without a bias
)

// gradient is the change of position from one pixel to the next.
type gradient struct {
	along   []ir.F32 // for each axis of the image
	squared ir.F32   // its length in texels of the first level, squared
}

// quadSteps returns how x changes to the right in lanes 0 and 1 of each quad, and downwards in lanes 2 and 3.
func quadSteps(x ir.F32) ir.F32 { return x.Swizzle([4]int{1, 1, 2, 2}).Sub(x.Swizzle([4]int{})) }

// gradients returns the gradients along the screen's two axes, in either order.
func (s *sampling) gradients(op Operands) (x, y gradient) {
	n := len(s.position)
	if op.DX != nil {
		return s.measure(padded(s.b, op.DX, n)), s.measure(padded(s.b, op.DY, n))
	}
	// Two lanes of a quad work on x and two on y, and then they swap.
	along := make([]ir.F32, n)
	for i, p := range s.position {
		along[i] = quadSteps(p)
	}
	swap := [4]int{2, 3, 0, 1}
	x = s.measure(along)
	for _, d := range x.along {
		y.along = append(y.along, d.Swizzle(swap))
	}
	y.squared = x.squared.Swizzle(swap)
	return x, y
}

func (s *sampling) measure(along []ir.F32) gradient {
	if s.ImageState.Kind.Cube() {
		along = s.cube.gradient(along)
	}
	g := gradient{along: along}
	for a, d := range along {
		d = d.Mul(s.imageF(unsafe.Offsetof(anImage.extentF), a))
		if a == 0 {
			g.squared = d.Mul(d)
		} else {
			g.squared = d.MulAdd(d, g.squared)
		}
	}
	return g
}

// lodOf returns half the logarithm of a squared length. A float's bits are its logarithm, exact at
// powers of two and straight between them, which is within a twentieth of a level.
func (s *sampling) lodOf(squared ir.F32) ir.I32 {
	return squared.Max(s.b.F(0)).Bits().Sub(s.b.F(1).Bits())
}

// fixedLod converts a level of detail from a float. NaN counts as the least.
func (s *sampling) fixedLod(lod ir.F32) ir.I32 {
	return lod.Max(s.b.F(-farthestLod)).Min(s.b.F(farthestLod)).Mul(s.b.F(oneLevel)).RoundInt()
}

// biased returns a level of detail with its biases, and its lower limit.
func (s *sampling) biased(lod ir.I32, op Operands) (_, least ir.I32) {
	bias, least := s.samplerI(unsafe.Offsetof(aSampler.bias)), s.samplerI(unsafe.Offsetof(aSampler.minLod))
	if op.Bias.Valid() {
		bias = bias.Add(s.fixedLod(op.Bias)).Max(s.b.I(-MaxLodBias * oneLevel)).Min(s.b.I(MaxLodBias * oneLevel))
	}
	if op.MinLod.Valid() {
		least = s.fixedLod(op.MinLod).Max(least)
	}
	return lod.Add(bias), least
}

// withinLevels applies the limits of the sampler and of the image, which it combines first as they are mostly uniform.
func (s *sampling) withinLevels(lod, least ir.I32) ir.I32 {
	zero, last := s.b.I(0), s.imageI(unsafe.Offsetof(anImage.lastLevel), 0).ShlN(lodBits)
	most := s.samplerI(unsafe.Offsetof(aSampler.maxLod)).Max(zero).Min(last)
	return lod.Max(least.Max(zero)).MinU(most.AndN(MaxLevels*oneLevel - 1)) // a known bound makes shifts by it cheaper
}

// wholeLevel rounds down, and nearestLevel takes the finer level at a tie.
func wholeLevel(level ir.I32) ir.I32   { return level.ShrN(lodBits) }
func nearestLevel(level ir.I32) ir.I32 { return wholeLevel(level.AddN(oneLevel/2 - 1)) }
