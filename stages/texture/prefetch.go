package texture

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A tile is shaded in rows of blocks from the top. It reads short runs of many rows of an image, which the
// processor does not learn to prefetch, and would spend much of its time waiting for them. So each quad names
// a cache line that the pixels below it will need. Where lanes are not quads, the hint is wrong and harmless.
const (
	rowsAhead   = 4         // of pixels
	cachedBytes = 128 << 10 // an image up to this size is not worth it
)

func (u Unit) prefetches() bool { return u.Ahead && u.ImageState.Large }

// hint prefetches at the offsets, which may be anything, of the given lanes of each pair of quads.
func (u Unit) hint(b *ir.Builder, offsets ir.I32, lanes ...int) {
	pix := u.pix()
	for first := 0; first < b.Lanes(); first += 8 {
		for _, lane := range lanes {
			pix.Add(offsets.Extract(b.I(int32(first + lane)))).Prefetch(0)
		}
	}
}

// prefetchBelow serves a fetch. Of two quads side by side, one takes the upper row and one the lower.
func (u Unit) prefetchBelow(b *ir.Builder, offsets ir.I32) {
	if u.prefetches() {
		down := offsets.Swizzle([4]int{2, 2, 2, 2}).Sub(offsets.Swizzle([4]int{}))
		u.hint(b, down.MulN(rowsAhead).Add(offsets), 0, 6)
	}
}

// prefetch serves a sample, once, with lane 2 of each quad for one level and lane 3 for the other.
func (s *sampling) prefetch(fine, coarse ir.I32) {
	b, kind := s.b, s.ImageState.Kind
	if !s.prefetches() || kind.axes() != 2 || kind.Cube() {
		return
	}
	s.Ahead = false
	l, lanes := fine, []int{2, 6}
	if coarse != fine {
		l, lanes = b.Lane().AndN(1).Eq(b.I(0)).Select(fine, coarse), []int{2, 3, 6, 7}
	}
	ahead := func(a, scale int) ir.I32 {
		u, extent := s.coord[a], s.imageF(unsafe.Offsetof(anImage.extentF), a).Mul(b.F(float32(scale)))
		if s.Address[a] == Repeat {
			u = s.fraction(u)
		}
		return quadSteps(s.coord[a]).MulAdd(b.F(rowsAhead), u).Mul(extent).Int().Sar(l)
	}
	// A quad covers up to four rows of texels. The quads along a cache line take one each, however the image is turned.
	lv, x, y := s.level(b, l), ahead(0, s.ImageState.Format.Size()), ahead(1, 1)
	s.hint(b, s.origin(lv).Add(x).Add(y.AndN(^3).Or(x.ShrN(4).AndN(3)).Mul(lv.stride[1])), lanes...)
}
