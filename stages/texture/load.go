package texture

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit/ir"
)

// both joins two conditions, either of which may be absent.
func both(m, n ir.Mask) ir.Mask {
	switch {
	case !m.Valid():
		return n
	case !n.Valid():
		return m
	}
	return m.And(n)
}

// origin returns the byte offset of the layer or face that is sampled.
func (s *sampling) origin(lv *level) ir.I32 {
	switch kind := s.ImageState.Kind; {
	case kind.Cube():
		return lv.offset.Add(s.layer.Add(s.cube.face).Mul(lv.stride[2]))
	case kind.Arrayed():
		return lv.offset.Add(s.layer.Mul(lv.stride[2]))
	}
	return lv.offset
}

// loadOne returns the words of the texel at the low end of every span.
func (s *sampling) loadOne(lv *level, spans []span) []ir.I32 {
	offsets := s.origin(lv)
	var inside ir.Mask
	for a, sp := range spans {
		offsets, inside = offsets.Add(sp.lo.Mul(lv.stride[a])), both(inside, sp.loIn)
	}
	return s.orBorder(s.ImageState.Format.Load(s.b, s.pix, offsets), inside)
}

// footprint is the texels of a level that a filter reads.
type footprint struct {
	*level
	spans []span
	rows  []row // the 1, 2 or 4 that a linear filter reaches
}

// row is where a row of texels starts.
type row struct {
	pix     ir.Ptr
	offsets ir.I32
	inside  ir.Mask // as in a span
}

func (s *sampling) findRows(lv *level, spans []span) footprint {
	rows := []row{{pix: s.pix, offsets: s.origin(lv)}}
	for a := 1; a < len(spans); a++ {
		sp := spans[a]
		if sp.adjacent { // two loads with the same offsets cost less
			first := rows[0].offsets.Add(sp.lo.Mul(lv.stride[a]))
			below := s.pix.Add(lv.last[a].Min(s.b.I(1)).Mul(lv.stride[a]))
			return footprint{lv, spans, []row{{pix: s.pix, offsets: first}, {pix: below, offsets: first}}}
		}
		ends := sp.ends(a, lv)
		for i, r := range rows {
			rows = append(rows, row{r.pix, r.offsets.Add(ends[1]), both(r.inside, sp.hiIn)})
			rows[i] = row{r.pix, r.offsets.Add(ends[0]), both(r.inside, sp.loIn)}
		}
	}
	return footprint{lv, spans, rows}
}

// loadFootprint returns the words of the 2, 4 or 8 texels that the spans reach. Bit a of a texel's
// index says that it lies at the high end of axis a.
func (s *sampling) loadFootprint(fp footprint) [][]ir.I32 {
	texels := slices.Collect(slices.Chunk(s.loadRows(fp), s.ImageState.Format.Words()))
	for i := range texels {
		texels[i] = s.orBorder(texels[i], both(fp.rows[i>>1].inside, [2]ir.Mask{fp.spans[0].loIn, fp.spans[0].hiIn}[i&1]))
	}
	return texels
}

// loadRows returns the words of the two texels that the first span takes from each row, with one load where it can.
func (s *sampling) loadRows(fp footprint) []ir.I32 {
	b, f, lv, spans, rows := s.b, s.ImageState.Format, fp.level, fp.spans, fp.rows
	x := spans[0]
	inPairs := func(at ir.I32) (words []ir.I32) {
		for _, row := range rows {
			lo, hi := f.LoadPair(b, row.pix, row.offsets.Add(at.Mul(lv.stride[0])))
			words = append(append(words, lo...), hi...)
		}
		return words
	}
	singly := func() (words []ir.I32) {
		for i := range 2 * len(rows) {
			if s.ImageState.Kind.Cube() {
				words = append(words, f.Load(b, s.pix, s.acrossEdge(lv, x.end(i&1), spans[1].end(i>>1)))...)
			} else {
				words = append(words, f.Load(b, rows[i>>1].pix, rows[i>>1].offsets.Add(x.ends(0, lv)[i&1]))...)
			}
		}
		return words
	}

	// Loads run on inactive lanes too, so those have a say in whether pairs are safe.
	var apart ir.Mask
	switch {
	case x.adjacent:
		return inPairs(x.lo)
	case s.inKernel:
		return s.loadForKernel(lv, x, rows)
	case s.ImageState.Narrow:
		return singly()
	case s.ImageState.Kind.Cube():
		apart = x.lo.MaxU(spans[1].lo).GeU(lv.last[0])
	case x.repeats:
		apart, x.lo = x.first.GeU(lv.last[0]), x.first
	default:
		apart = x.hi.Ne(x.lo.AddN(1))
	}
	v := b.Vars(2 * len(rows) * f.Words())
	b.IfElse(apart.Any().Not(), func() { v.Set(inPairs(x.lo)) }, func() { v.Set(singly()) })
	return v.Get()
}

// end returns lo for 0 and hi for 1.
func (sp span) end(i int) ir.I32 { return [2]ir.I32{sp.lo, sp.hi}[i] }

// orBorder replaces a texel's words with the border's where it is not inside.
func (s *sampling) orBorder(words []ir.I32, inside ir.Mask) []ir.I32 {
	if !inside.Valid() {
		return words
	}
	f, one := s.ImageState.Format, uint32(1)
	if f.Class() == format.Float {
		one = math.Float32bits(1)
	}
	var color [4]uint32
	switch s.Border {
	case FloatOpaqueBlack, IntOpaqueBlack:
		color[3] = one
	case FloatOpaqueWhite, IntOpaqueWhite:
		color = [4]uint32{one, one, one, one}
	}
	border := f.Encode(color)
	for i, w := range words {
		words[i] = inside.Select(w, s.b.U(border[i]))
	}
	return words
}
