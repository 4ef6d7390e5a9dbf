package format

import "github.com/kiln/kiln/jit/ir"

// Load returns the words of the texel at each lane's byte offset from p. It reads exactly Size bytes,
// on every lane, and the bits beyond them are 0.
func (f Format) Load(_ *ir.Builder, p ir.Ptr, offsets ir.I32) []ir.I32 {
	switch size := f.Size(); size {
	case 1, 2, 4:
		return []ir.I32{p.Gather(offsets, size)}
	case 3:
		return []ir.I32{p.Gather(offsets, 2).Or(p.At(2).Gather(offsets, 1).ShlN(16))}
	case 6:
		return []ir.I32{p.Gather(offsets, 4), p.At(4).Gather(offsets, 2)}
	}
	return p.Row(offsets, f.Words())
}

// LoadPair returns the words of two neighbouring texels, at about the cost of one. It reads exactly
// twice Size bytes, on every lane. The bits beyond a texel are not defined.
func (f Format) LoadPair(_ *ir.Builder, p ir.Ptr, offsets ir.I32) (first, second []ir.I32) {
	switch size := f.Size(); size {
	case 1, 2:
		both := p.Gather(offsets, 2*size)
		return []ir.I32{both}, []ir.I32{both.ShrN(8 * size)}
	case 3:
		return []ir.I32{p.Gather(offsets, 4)}, []ir.I32{p.At(2).Gather(offsets, 4).ShrN(8)}
	case 6:
		w := p.Row(offsets, 3)
		return w[:2:2], []ir.I32{w[1].ShrN(16).Or(w[2].ShlN(16)), w[2].ShrN(16)}
	case 12, 16:
		return p.Row(offsets, f.Words()), p.At(size).Row(offsets, f.Words())
	}
	n := f.Words()
	w := p.Row(offsets, 2*n)
	return w[:n:n], w[n:]
}

// Store writes a texel's words at each active lane's byte offset from p: exactly Size bytes.
func (f Format) Store(_ *ir.Builder, p ir.Ptr, offsets ir.I32, words []ir.I32) {
	switch size := f.Size(); size {
	case 1, 2, 4:
		p.Scatter(offsets, words[0], size)
	case 3:
		p.Scatter(offsets, words[0], 2)
		p.At(2).Scatter(offsets, words[0].ShrN(16), 1)
	case 6:
		p.Scatter(offsets, words[0], 4)
		p.At(4).Scatter(offsets, words[1], 2)
	default:
		p.StoreRow(offsets, words)
	}
}
