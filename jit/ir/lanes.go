package ir

// The operations in this file work across lanes. They see inactive lanes too:
// combine a mask with Builder.Active first where that matters.

// Any reports, uniformly, whether any lane is set, active or not.
func (x Mask) Any() Mask { return Mask(unary(OpAny, x, 0)) }

// All reports, uniformly, whether every lane is set, active or not.
func (x Mask) All() Mask { return x.Not().Any().Not() }

// Bits returns a uniform integer with one bit for each of the first 32 lanes.
func (x Mask) Bits() I32 { return I32(unary(OpBits, x, 0)) }

// MaskOf is the inverse of Mask.Bits; bits must be uniform. Lane i takes bit i%32.
func (b *Builder) MaskOf(bits I32) Mask { return Mask(unary(OpMaskOf, bits, 0)) }

// Count returns the number of lanes that are set, uniformly.
func (x Mask) Count() I32 {
	n := x.b.I(0)
	for w := 0; 32*w < x.b.Lanes(); w++ {
		n = n.Add(I32(unary(OpBits, x, w)).PopCount())
	}
	return n
}

// Rank returns, for each lane, the number of lower lanes that are set.
func (x Mask) Rank() I32 {
	n := x.b.I(0)
	for w := 0; 32*w < x.b.Lanes(); w++ {
		lower := x.b.PerLane(func(lane int) int32 { return int32(uint64(1)<<max(lane-32*w, 0) - 1) })
		n = n.Add(I32(unary(OpBits, x, w)).And(lower).PopCount())
	}
	return n
}

// Extract returns one lane, modulo the number of lanes, as a uniform value. The lane number must be uniform.
func (x I32) Extract(lane I32) I32 { return I32(binary(OpExtract, x, lane.AndN(x.b.Lanes()-1))) }

// Shuffle gives each lane the value of lane index, modulo the number of lanes.
func (x I32) Shuffle(index I32) I32 { return I32(binary(OpShuffle, x, index.AndN(x.b.Lanes()-1))) }

// Swizzle gives lane i of each quad the value of its lane from[i].
func (x I32) Swizzle(from [4]int) I32 { return I32(unary(OpSwizzle, x, int(QuadOrder(from)))) }

// Mix is Swizzle, except that lanes 2 and 3 of each quad are taken from y.
func (x I32) Mix(y I32, from [4]int) I32 {
	return I32(x.b.emit(Instr{Op: OpMix, Args: [4]Value{x.v, x.b.use(handle(y))}, Imm: QuadOrder(from)}))
}

// QuadOrder returns the Imm of an OpSwizzle or OpMix.
func QuadOrder(from [4]int) int32 {
	return int32(from[0]&3 | from[1]&3<<2 | from[2]&3<<4 | from[3]&3<<6)
}

// Transpose swaps rows and columns within each quad: lane j of result i is lane i of rows[j].
func Transpose(rows [4]I32) (columns [4]I32) {
	b := rows[0].b
	var values [4]Value
	for i, row := range rows {
		values[i] = b.use(handle(row))
	}
	for i := range columns {
		if i%2 == 0 {
			left, right := b.fold.Zip(values, i)
			columns[i], columns[i+1] = I32{b, b.fold.Column(left, right, i)}, I32{b, b.fold.Column(left, right, i+1)}
		}
	}
	return columns
}

// Zip is the first step towards column i of a transposition; columns 0 and 1 share it, as do 2 and 3.
func (e *Folder) Zip(rows [4]Value, i int) (left, right Value) {
	op := OpZipLo
	if i >= 2 {
		op = OpZipHi
	}
	return e.Op(op, rows[0], rows[1]), e.Op(op, rows[2], rows[3])
}

// Column finishes column i of a transposition from the results of Zip.
func (e *Folder) Column(left, right Value, i int) Value {
	j := 2 * (i & 1)
	return e.Emit(Instr{Op: OpMix, Args: [4]Value{left, right}, Imm: QuadOrder([4]int{j, j + 1, j, j + 1})})
}
