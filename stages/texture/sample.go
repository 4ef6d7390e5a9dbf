package texture

import (
	"unsafe"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

// Operands are those of a sampling instruction. With neither Lod nor DX, the level of detail is
// implicit: it comes from the coordinates of the four lanes of each quad.
type Operands struct {
	Coord             []ir.F32 // Kind.Coords numbers, then the layer
	Proj              ir.F32   // divides the position and Dref
	Dref              ir.F32   // the reference of a depth comparison, whose result is the first channel
	Lod, Bias, MinLod ir.F32
	DX, DY            []ir.F32 // gradients of the position
	Offset            []ir.I32 // in texels of the level that is sampled
}

// sampling is one instruction while it is being emitted.
type sampling struct {
	Unit
	SamplerState // as the image narrows it
	b            *ir.Builder
	pix          ir.Ptr
	position     []ir.F32  // as the shader gave it, after projection
	coord        [3]ir.F32 // in the image, or on the cube's face
	layer        ir.I32    // for a cube, its first face
	cube         cubeFace
	offset       [3]ir.I32
	dref         ir.F32
	nearest      ir.Mask // where the two filters differ, the lanes that take the nearest texel
	fixed        bool    // texels are filtered as 16-bit integers
	inKernel     bool    // see joinKernel
}

func (u Unit) begin(b *ir.Builder, op Operands) *sampling {
	kind := u.ImageState.Kind
	s := &sampling{Unit: u, SamplerState: u.SamplerState.For(u.ImageState), b: b, pix: u.pix().Const(), dref: op.Dref}
	coord := padded(b, op.Coord, kind.Coords()+1)
	s.position = coord[:kind.Coords()]
	if op.Proj.Valid() {
		for i, x := range s.position {
			s.position[i] = x.Div(op.Proj)
		}
		if s.dref.Valid() {
			s.dref = s.dref.Div(op.Proj)
		}
	}
	if bits := u.ImageState.Format.DepthBits(); s.dref.Valid() && (bits == 16 || bits == 24) {
		s.dref = s.dref.Max(b.F(0)).Min(b.F(1))
	}
	s.layer = b.I(0)
	if kind.Arrayed() {
		s.layer = coord[kind.Coords()].Max(b.F(0)).Min(u.imageF(unsafe.Offsetof(anImage.lastLayerF), 0)).RoundInt()
	}
	if kind.Cube() {
		s.layer = s.layer.MulN(6)
		s.cube = chooseFace(b, s.position)
		s.coord[0], s.coord[1] = s.cube.coords(b)
	} else {
		copy(s.coord[:], s.position)
		s.setOffset(op.Offset)
	}
	return s
}

// padded returns a copy of the first n values, with zeros for those that are missing.
func padded(b *ir.Builder, values []ir.F32, n int) []ir.F32 {
	all := make([]ir.F32, n)
	for i := copy(all, values); i < n; i++ {
		all[i] = b.F(0)
	}
	return all
}

// setOffset keeps a zero offset too, so that neighbouring taps share their rows.
func (s *sampling) setOffset(offset []ir.I32) {
	s.offset = [3]ir.I32{}
	copy(s.offset[:], offset)
}

// Sample filters the image at a position.
func (u Unit) Sample(b *ir.Builder, op Operands) [4]ir.I32 {
	s := u.begin(b, op)
	s.fixed = (s.Mag == Linear || s.Min == Linear) && !s.dref.Valid() && filtersAsIntegers(u.ImageState.Format)
	if !NeedsDerivatives(u.ImageState, u.SamplerState) {
		s.joinKernel()
		return s.atLevel(b.I(0))
	}
	if op.Lod.Valid() {
		return s.atLevel(s.levels(s.fixedLod(op.Lod), op))
	}
	x, y := s.gradients(op)
	if s.Anisotropic {
		return s.anisotropic(op, x, y)
	}
	return s.atLevel(s.levels(s.lodOf(x.squared.Max(y.squared)), op))
}

// QueryLod returns the level that Sample would take, and the level of detail before its limits.
func (u Unit) QueryLod(b *ir.Builder, coord []ir.F32) [2]ir.F32 {
	op := Operands{Coord: coord}
	s := u.begin(b, op)
	x, y := s.gradients(op)
	squared := x.squared.Max(y.squared)
	if s.Anisotropic {
		squared, _ = s.squeeze(x, y)
	}
	lod := irmath.Log2(squared.Max(b.F(0x1p-126))).Mul(b.F(0.5))
	biased, least := s.biased(s.fixedLod(lod), op)
	level, unit := s.withinLevels(biased, least), b.F(1.0/oneLevel)
	if s.Mip == Nearest {
		level = nearestLevel(level).ShlN(lodBits)
	}
	return [2]ir.F32{level.Float().Mul(unit), biased.Float().Mul(unit)}
}

// Gather returns one channel of the four texels of the first level that a linear filter would blend,
// or their four comparisons. With four offsets, each chooses one texel.
func (u Unit) Gather(b *ir.Builder, op Operands, channel int, offsets [][]ir.I32) [4]ir.I32 {
	s := u.begin(b, op)
	lv := u.level(b, b.I(0))
	if s.dref.Valid() {
		channel = 0
	}
	spans := func() []span {
		all := make([]span, u.ImageState.Kind.axes())
		for a := range all {
			all[a] = s.exactSpan(a, lv, s.scaled(a, lv, s.coord[a], snap-0.5))
		}
		return all
	}
	var result [4]ir.I32
	if len(offsets) == 4 && !u.ImageState.Kind.Cube() {
		for i, offset := range offsets {
			s.setOffset(offset)
			result[i] = s.decode(s.loadOne(lv, spans()))[channel&3]
		}
		return result
	}
	texels := s.loadFootprint(s.findRows(lv, spans()))
	for i, corner := range [4]int{2, 3, 1, 0} {
		result[i] = s.decode(texels[corner%len(texels)])[channel&3]
	}
	return result
}

// levels chooses the filters and the levels for a level of detail.
func (s *sampling) levels(lod ir.I32, op Operands) ir.I32 {
	lod, least := s.biased(lod, op)
	if s.Mag != s.Min {
		if s.nearest = lod.Max(least).Le(s.b.I(0)); s.Min == Nearest {
			s.nearest = s.nearest.Not()
		}
	}
	if s.FirstLevel {
		return s.b.I(0)
	}
	return s.withinLevels(lod, least)
}

// atLevel filters one level, or two and blends them.
func (s *sampling) atLevel(level ir.I32) [4]ir.I32 {
	b := s.b
	if s.Mip == Nearest {
		l := nearestLevel(level)
		s.prefetch(l, l)
		return s.finish(s.filter(s.footprint(l)))
	}

	// Both footprints come first, so that the processor finds the second while it waits for the first one's texels.
	// The coarse one is not read if no lane lies between levels. Such a lane's coarse level is its fine one.
	coarseLevel, fineLevel := wholeLevel(level.AddN(oneLevel-1)), wholeLevel(level)
	near, far := s.footprint(fineLevel), s.footprint(coarseLevel)
	s.prefetch(fineLevel, coarseLevel)
	fine := s.filter(near)
	coarse := b.Vars(len(fine))
	coarse.Set(fine)
	b.If(coarseLevel.Ne(fineLevel).And(b.Active()).Any(), func() { coarse.Set(s.filter(far)) })
	weight := weight{steps: level.ShrN(lodBits - 8), fraction: level.AndN(oneLevel - 1).Float().Mul(b.F(1.0 / oneLevel))}
	return s.finish(s.blend(fine, coarse.Get(), weight))
}

// squeeze returns the squared size of the footprint that anisotropic filtering gives each tap,
// and how many such footprints make the long gradient.
func (s *sampling) squeeze(x, y gradient) (squared, ratio ir.F32) {
	one := s.b.F(1)
	long, short := x.squared.Max(y.squared), x.squared.Min(y.squared)
	ratio = long.Div(short.Max(one)).Sqrt().Max(one).Min(s.samplerF(unsafe.Offsetof(aSampler.anisotropy)))
	return long.Div(ratio.Mul(ratio)), ratio
}

// anisotropic averages up to MaxAnisotropy taps along the longer gradient.
func (s *sampling) anisotropic(op Operands, x, y gradient) [4]ir.I32 {
	b, one := s.b, s.b.F(1)
	squared, ratio := s.squeeze(x, y)
	level := s.levels(s.lodOf(squared), op)
	taps := ratio.Sub(b.F(0.125)).Ceil()

	// The outer taps lie half a footprint from the gradient's ends, so a new tap does not show as a seam.
	gaps := taps.Sub(one)
	spacing := one.Sub(one.Div(ratio)).Div(gaps.Max(one))
	centre, firstTap := s.coord, gaps.Mul(b.F(-0.5))
	var step [2]ir.F32
	for a := range step {
		along := x.squared.Gt(y.squared).SelectF(x.along[a], y.along[a])
		step[a] = gaps.Gt(b.F(0)).SelectF(along.Mul(spacing), b.F(0))
	}

	s.prefetch(wholeLevel(level), wholeLevel(level.AddN(oneLevel-1)))
	sum, tap := b.Vars(4), ir.NewVar(b.F(0))
	b.ShortLoop(func(loop ir.Label) {
		i := tap.Get()
		for a := range step {
			s.coord[a] = step[a].MulAdd(firstTap.Add(i), centre[a])
		}
		total := sum.Get()
		for c, v := range s.atLevel(level) {
			total[c] = i.Lt(taps).Select(total[c].AsF32().Add(v.AsF32()).Bits(), total[c])
		}
		sum.Set(total)
		tap.Set(i.Add(one))
		b.BreakIf(loop, i.Lt(gaps).And(b.Active()).Any().Not())
	})
	var mean [4]ir.I32
	for c, v := range sum.Get() {
		mean[c] = v.AsF32().Div(taps).Bits()
	}
	return mean
}
