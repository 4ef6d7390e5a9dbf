package raster

import (
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// transferArgs is the argument of the routines that fill planes and move them to and from an image.
type transferArgs struct {
	planes        ir.Addr // the first one
	image         ir.Addr // the tile's first pixel
	rowStride     uint32
	width, height uint32 // of the part of the tile that lies in the image
	value         uint32
}

// The fill routine sets one plane to a value.
type fillKey struct{}

func (fillKey) build(isa jit.ISA) *ir.Func {
	const unrolled = 4
	var a *transferArgs
	b := ir.NewBuilder("fill", isa.Lanes())
	in := fields{b.Arg().Const()}
	b.ShortFor(b.I(0), b.I(planeBytes), unrolled*4*b.Lanes(), func(at ir.I32) {
		for i := range unrolled {
			in.ptr(unsafe.Offsetof(a.planes)).Add(at).StoreLanes(i*4*b.Lanes(), in.int(unsafe.Offsetof(a.value)))
		}
	})
	return b.Finish()
}

// A mover emits the moves of one block.
type mover struct {
	b         *ir.Builder
	format    format.Format
	block     block
	image     ir.Ptr // the block's first pixel
	rowStride ir.I32
	x, y      ir.I32 // each lane's pixel in the block
	whole     ir.Mask
	width     ir.I32 // what is left of the image from the block's first pixel
	height    ir.I32
}

// eachBlock builds a routine that visits the blocks of a tile that lie in the image.
func eachBlock(name string, f format.Format, visit func(m *mover)) *ir.Func {
	var a *transferArgs
	b := ir.NewBuilder(name, blockPixels)
	in := fields{b.Arg().Const()}
	width, height, rowStride := in.int(unsafe.Offsetof(a.width)), in.int(unsafe.Offsetof(a.height)), in.int(unsafe.Offsetof(a.rowStride))
	b.ShortFor(b.I(0), height, blockSize, func(y ir.I32) {
		b.ShortFor(b.I(0), width, blockSize, func(x ir.I32) {
			m := &mover{
				b: b, format: f, rowStride: rowStride, width: width.Sub(x), height: height.Sub(y),
				block: block{in.ptr(unsafe.Offsetof(a.planes)).Add(y.MulN(4 * tileSize)).Add(x.MulN(4 * blockSize))},
				image: in.ptr(unsafe.Offsetof(a.image)).Add(y.Mul(rowStride)).Add(x.MulN(f.Size())),
				x:     b.PerLane(func(lane int) int32 { x, _ := inBlock(lane); return int32(x) }),
				y:     b.PerLane(func(lane int) int32 { _, y := inBlock(lane); return int32(y) }),
			}
			// A tile's rows are too short for the processor to see what is coming.
			for line := 0; line < blockSize*blockSize*f.Size(); line += 64 {
				ahead := y.AddN(2 * blockSize).Add(x.ShrN(2).AndN(blockSize - 1))
				in.ptr(unsafe.Offsetof(a.image)).Add(ahead.Mul(rowStride)).Add(x.AndN(-blockSize * blockSize).MulN(f.Size())).Prefetch(line)
			}
			m.whole = m.width.Min(m.height).Ge(b.I(blockSize))
			visit(m)
		})
	})
	return b.Finish()
}

func (m *mover) offsets(x, y ir.I32) ir.I32 { return y.Mul(m.rowStride).Add(x.MulN(m.format.Size())) }
func (m *mover) row(y int) ir.Ptr           { return m.image.Add(m.rowStride.MulN(y)) }

// reordered turns a block's quads into its rows, and its rows into quads.
func (m *mover) reordered(v ir.I32) ir.I32 {
	return v.Shuffle(m.b.PerLane(func(lane int) int32 {
		x, y := inBlock(lane)
		return int32(y*blockSize + x)
	}))
}

// The load routine reads one sample of an image into planes.
type loadKey struct{ format format.Format }

func (k loadKey) build(jit.ISA) *ir.Func {
	return eachBlock("load", k.format, func(m *mover) {
		anyBlock := func() {
			for w, word := range k.format.Load(m.b, m.image, m.offsets(m.x.Min(m.width.AddN(-1)), m.y.Min(m.height.AddN(-1)))) {
				m.block.p.StoreLanes(w*planeStride, word)
			}
		}
		if k.format.Size() != 4 {
			anyBlock()
			return
		}
		m.b.IfElse(m.whole, func() { m.block.p.StoreLanes(0, m.reordered(loadQuads(m.b, m.row))) }, anyBlock)
	})
}

// The store routine writes planes to an image: one sample, or the mean of several.
type storeKey struct {
	format  format.Format
	samples int
}

func (k storeKey) build(jit.ISA) *ir.Func {
	return eachBlock("store", k.format, func(m *mover) {
		words := m.mean(k.samples)
		m.b.IfElse(m.whole, func() { m.storeWhole(words) }, func() {
			m.b.If(m.x.Lt(m.width).And(m.y.Lt(m.height)), func() { k.format.Store(m.b, m.image, m.offsets(m.x, m.y), words) })
		})
	})
}

func (m *mover) storeWhole(words []ir.I32) {
	switch m.format.Size() {
	case 4:
		rows := m.reordered(words[0])
		for y := range blockSize {
			m.row(y).StoreQuad(0, rows, y)
		}
	case 8:
		// Two pixels side by side are 16 bytes.
		odd := lanesWhere(m.b, func(lane int) bool { return lane&1 != 0 })
		for y := range 2 {
			twice := [4]int{2 * y, 2 * y, 2*y + 1, 2*y + 1}
			pairs := odd.Select(words[1].Swizzle(twice), words[0].Swizzle(twice))
			for q := range 4 {
				m.row(q&2+y).StoreQuad(q&1*16, pairs, q)
			}
		}
	default:
		m.format.Store(m.b, m.image, m.offsets(m.x, m.y), words)
	}
}

// mean returns the words of the mean of the block's samples.
func (m *mover) mean(samples int) []ir.I32 {
	b, f := m.b, m.format
	words := make([][]ir.I32, samples)
	differ := b.I(0)
	for s := range words {
		for w := range f.Words() {
			words[s] = append(words[s], m.block.load(s*f.Words()+w))
			differ = differ.Or(words[s][w].Xor(words[0][w]))
		}
	}
	if samples == 1 {
		return words[0]
	}
	if f.Numeric() == format.UNorm && f.Size() == f.Channels() && f.ChannelBits(0) == 8 {
		// Every other byte at a time has room for the sum.
		const alternate = 0x00ff00ff
		even, odd := b.I(0x00020002), b.I(0x00020002)
		for _, sample := range words {
			even, odd = even.Add(sample[0].AndN(alternate)), odd.Add(sample[0].Shr16N(8))
		}
		return []ir.I32{even.Shr16N(2).Or(odd.Shr16N(2).ShlN(8))}
	}

	// In most blocks the samples are all alike. A block is sixteen lanes on every back end, so none differs in this.
	mean := make([]ir.Var[ir.I32], f.Words())
	for w := range mean {
		mean[w] = ir.NewVar(words[0][w])
	}
	b.If(differ.Ne(b.I(0)).Any(), func() {
		var color [MaxSamples][4]ir.I32
		for s := range words {
			color[s] = f.Unpack(b, words[s])
		}
		var sum [4]ir.I32
		for c := range sum {
			part := func(s int) ir.F32 { return color[s][c].AsF32().Mul(b.F(1.0 / MaxSamples)) }
			sum[c] = part(0).Add(part(1)).Add(part(2).Add(part(3))).Bits()
		}
		for w, word := range f.Pack(b, sum) {
			mean[w].Set(word)
		}
	})
	out := make([]ir.I32, len(mean))
	for w := range mean {
		out[w] = mean[w].Get()
	}
	return out
}
