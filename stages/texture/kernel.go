package texture

import (
	"math"

	"github.com/kiln/kiln/jit/ir"
)

// A shadow map is mostly read by a kernel: several filtered comparisons, whole texels apart, whose footprints
// overlap. Each such tap is emitted in terms of the kernel's centre and of pairs of texels at fixed distances
// from it, so that the optimizer finds the loads, comparisons and blends that neighbours have in common.

// kernelReach is how many texels from its centre a constant in a coordinate can put a tap.
const kernelReach = 8

// joinKernel finds out whether a sample of the first level is a tap of a kernel: it has a constant offset, or
// coordinates that end in adding a constant number of texels, which it turns into one.
func (s *sampling) joinKernel() {
	image, mode := s.ImageState, s.Address[0]
	if !s.dref.Valid() || s.Mag != Linear || image.Kind.axes() != 2 || image.Kind.Cube() || image.Narrow ||
		mode != ClampToEdge && mode != ClampToBorder {
		return
	}
	if s.offset[0].Valid() {
		_, s.inKernel = s.offset[0].Const()
		return
	}
	for a := range 2 {
		s.offset[a] = s.b.I(0)
		centre, c, ok := s.coord[a].Addend()
		texels := float64(c * float32(image.Side))
		if whole := math.Round(texels); ok && image.Side > 0 && math.Abs(whole) <= kernelReach && math.Abs(texels-whole) < snap/4 {
			s.coord[a], s.offset[a], s.inKernel = centre, s.b.I(int32(whole)), true
		}
	}
	if !s.inKernel {
		s.setOffset(nil)
	}
}

// loadForKernel is loadRows for a tap of a kernel. Pairs begin at odd distances from the centre, so a kernel of
// three taps takes two from each row.
func (s *sampling) loadForKernel(lv *level, x span, rows []row) (words []ir.I32) {
	offset, _ := s.offset[0].Const()
	for i := range 2 * len(rows) {
		column := offset + int32(i&1)
		start, _ := s.wrap(0, lv, x.first.Add(s.b.I((column-1)|1)))
		start = start.Min(lv.last[0].AddN(-1))
		first, second := s.ImageState.Format.LoadPair(s.b, s.pix, rows[i>>1].offsets.Add(start.Mul(lv.stride[0])))
		for w := range first {
			words = append(words, x.end(i&1).Eq(start).Select(first[w], second[w]))
		}
	}
	return words
}
