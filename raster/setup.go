package raster

import "github.com/kiln/kiln/jit/ir"

// An edge holds the samples p with normal . (p - anchor) > 0, and by the top-left rule those with 0 if its normal
// points right or straight down. Anchors are in sub-pixels from the centre of the tile's first pixel.
type edge struct{ normal, anchor [2]ir.I32 }

// edges returns the sides of what is drawn. With one sample a point has none: its bounds are exact.
func (p *primitives) edges() []edge {
	b := p.b
	switch {
	case p.shape == Triangles:
		reversed := p.area().Lt(b.F(0))
		edges := make([]edge, 3)
		for i, from := range p.xy {
			to := p.xy[(i+1)%3]
			x, y := from[1].Sub(to[1]), to[0].Sub(from[0])
			edges[i] = edge{[2]ir.I32{reversed.Select(x.Neg(), x), reversed.Select(y.Neg(), y)}, from}
		}
		return edges
	case p.shape == Lines && p.samples == 1:
		return p.bresenhamEdges()
	case p.shape == Lines:
		dx, dy := p.side(1)
		scale := p.size.Mul(b.F(subPixels / 2)).Div(dx.MulAdd(dx, dy.Mul(dy)).Sqrt())
		along := [2]ir.I32{dx.Int(), dy.Int()}
		return append(
			between([2]ir.I32{along[1].Neg(), along[0]}, p.xy[0], [2]ir.I32{dy.Neg().Mul(scale).RoundInt(), dx.Mul(scale).RoundInt()}),
			edge{along, p.xy[0]}, edge{negated(along), p.xy[1]})
	case p.samples > 1:
		zero, one, r := b.I(0), b.I(1), p.radius()
		return append(between([2]ir.I32{one, zero}, p.xy[0], [2]ir.I32{r, zero}), between([2]ir.I32{zero, one}, p.xy[0], [2]ir.I32{zero, r})...)
	}
	return nil
}

func negated(v [2]ir.I32) [2]ir.I32 { return [2]ir.I32{v[0].Neg(), v[1].Neg()} }

// between returns the two sides of a band that reaches from centre-half to centre+half along its normal.
func between(normal, centre, half [2]ir.I32) []edge {
	return []edge{
		{normal, [2]ir.I32{centre[0].Sub(half[0]), centre[1].Sub(half[1])}},
		{negated(normal), [2]ir.I32{centre[0].Add(half[0]), centre[1].Add(half[1])}},
	}
}

// bresenhamEdges gives the pixels of the diamond-exit rule as a parallelogram: a band of the line's width
// along the minor axis, from the first diamond that the line leaves up to the one in which it ends.
func (p *primitives) bresenhamEdges() []edge {
	b := p.b
	zero, r := b.I(0), p.radius()
	dx, dy := p.xy[1][0].Sub(p.xy[0][0]), p.xy[1][1].Sub(p.xy[0][1])
	level := dx.Abs().Ge(dy.Abs())
	pair := func(major, minor ir.I32) [2]ir.I32 {
		return [2]ir.I32{level.Select(major, minor), level.Select(minor, major)}
	}
	major, minor := level.Select(dx, dy), level.Select(dy, dx)
	backward := major.Lt(zero)
	edges := between(pair(backward.Select(minor, minor.Neg()), major.Abs()), p.xy[0], pair(zero, r))

	forward := pair(backward.Select(b.I(-1), b.I(1)), zero)
	for end, normal := range [2][2]ir.I32{forward, negated(forward)} {
		var centre [2]ir.I32
		away := zero
		for i, at := range p.xy[end] {
			centre[i] = at.AddN(subPixels / 2).AndN(-subPixels)
			away = away.Add(at.Sub(centre[i]).Abs())
		}
		inDiamond := away.Lt(b.I(subPixels / 2))
		// One sub-pixel further makes a backward line, too, hold its start and not its end.
		at := inDiamond.Select(level.Select(centre[0], centre[1]), level.Select(p.xy[end][0], p.xy[end][1]))
		edges = append(edges, edge{normal, pair(backward.Select(at.AddN(1), at), zero)})
	}
	return edges
}

// constants returns, for each sample, the c with which that sample of pixel (x, y) in the tile is inside the
// edge if and only if normal . (x, y) + c >= 0.
//
// The exact value may need 46 bits. The guard band keeps normal . (x, y) below 2^30, so a larger c is as good
// as 2^30; floats say when it is larger, and otherwise the low 32 bits are all of it.
func (e edge) constants(b *ir.Builder, samples int) []ir.I32 {
	const limit = 1 << 30
	var pixels, rest [2]ir.I32 // -anchor = pixels*subPixels + rest, with rest at most half a pixel
	for i, at := range e.anchor {
		pixels[i] = b.I(subPixels / 2).Sub(at).SarN(subBits)
		rest[i] = at.Add(pixels[i].ShlN(subBits)).Neg()
	}
	nx, ny := e.normal[0], e.normal[1]
	rough := nx.Float().MulAdd(pixels[0].Float(), ny.Float().Mul(pixels[1].Float()))
	clamped := rough.Max(b.F(-limit)).Min(b.F(limit))
	whole := clamped.Eq(rough).Select(nx.Mul(pixels[0]).Add(ny.Mul(pixels[1])), clamped.Int())

	// -1 unless the normal points right or straight down.
	tie := nx.ShlN(1).Sub(ny.Neg().SarN(31)).AddN(-1).SarN(31)
	fraction := nx.Mul(rest[0]).Add(ny.Mul(rest[1])).Add(tie)
	if samples == 1 {
		return []ir.I32{whole.Add(fraction.SarN(subBits))}
	}
	var out []ir.I32
	for _, s := range samplePlaces[samples] {
		out = append(out, whole.Add(fraction.SarN(subBits-sampleBits).Add(nx.MulN(s[0])).Add(ny.MulN(s[1])).SarN(sampleBits)))
	}
	return out
}

// slopes returns how the screen-space weights of vertices 1 and 2 change from one pixel to the next, if the primitive is taken as a shape.
func (p *primitives) slopes(shape Kind) (s1, s2 [2]ir.F32) {
	b := p.b
	zero := b.F(0)
	switch shape {
	case Triangles:
		x1, y1 := p.side(1)
		x2, y2 := p.side(2)
		scale := b.F(subPixels).Div(p.area())
		return [2]ir.F32{y2.Mul(scale), x2.Neg().Mul(scale)}, [2]ir.F32{y1.Neg().Mul(scale), x1.Mul(scale)}
	case Lines:
		x, y := p.side(1)
		scale := b.F(subPixels).Div(x.MulAdd(x, y.Mul(y)))
		return [2]ir.F32{x.Mul(scale), y.Mul(scale)}, [2]ir.F32{zero, zero}
	}
	scale := b.F(1).Div(p.size)
	return [2]ir.F32{scale, zero}, [2]ir.F32{zero, scale}
}

// depths returns the vertices' depths in the viewport's range.
func (p *primitives) depths() (z []ir.F32) {
	for _, h := range p.headers {
		z = append(z, h.z().MulAdd(p.view.zScale, p.view.near))
	}
	return z
}

// slopeOf returns the change from one pixel to the next of a value that is given at the vertices of a shape.
func (p *primitives) slopeOf(shape Kind, at []ir.F32) [2]ir.F32 {
	s1, s2 := p.slopes(shape)
	slope := [2]ir.F32{p.b.F(0), p.b.F(0)}
	for i := range slope {
		if shape >= Lines {
			slope[i] = s1[i].Mul(at[1].Sub(at[0]))
		}
		if shape == Triangles {
			slope[i] = s2[i].MulAdd(at[2].Sub(at[0]), slope[i])
		}
	}
	return slope
}

// gradients emits the set-up of interpolation. The depth bias may be absent.
func (p *primitives) gradients(bias ir.F32) (g gradients) {
	b := p.b
	g.q = p.headers[0].q()
	ratios := []ir.F32{b.F(1)}
	for _, h := range p.headers[1:p.shape] {
		ratios = append(ratios, h.q().Div(g.q))
	}
	g.e1, g.e2 = p.slopes(p.shape)
	g.w = p.slopeOf(p.shape, ratios)
	for i := range 2 {
		g.origin[i] = p.xy[0][i].Float().Mul(b.F(1.0 / subPixels))
		if p.shape >= Lines {
			g.e1[i] = g.e1[i].Mul(ratios[1])
		}
		if p.shape == Triangles {
			g.e2[i] = g.e2[i].Mul(ratios[2])
		}
	}
	z := p.depths()
	dz := p.slopeOf(p.shape, z)
	g.z = [3]ir.F32{z[0], dz[0], dz[1]}
	if p.shape != Points {
		g.z[0] = dz[0].Neg().MulAdd(g.origin[0], dz[1].Neg().MulAdd(g.origin[1], z[0]))
	}
	if bias.Valid() {
		g.z[0] = g.z[0].Add(bias)
	}
	return g
}

// depthAt returns the depth of a sample at (x, y), given a record's z. Every routine computes it this way,
// so that equal triangles have equal depths.
func depthAt(b *ir.Builder, z [3]ir.F32, x, y ir.F32, samples, sample int) ir.F32 {
	if samples > 1 {
		s := samplePlaces[samples][sample]
		x, y = x.Add(b.F(float32(s[0])/(1<<sampleBits))), y.Add(b.F(float32(s[1])/(1<<sampleBits)))
	}
	return z[1].MulAdd(x, z[2].MulAdd(y, z[0]))
}
