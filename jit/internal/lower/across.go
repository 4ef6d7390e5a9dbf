package lower

// This file splits the ops whose lanes meet.

import "github.com/kiln/kiln/jit/ir"

// spill stores all parts of v to half n of the scratch memory, and returns that half's address.
func (s *splitter) spill(v ir.Value, n int32) ir.Value {
	at := s.scratchAt(n)
	for p, part := range s.of(v) {
		s.out.Append(ir.Instr{Op: ir.OpStoreLanes, Args: [4]ir.Value{at, part}, Imm: int32(4 * p * s.width), Aux: 4})
	}
	return at
}

func (s *splitter) scratchAt(n int32) ir.Value {
	if s.scratch < 0 {
		s.scratch = int32(s.out.Frame)
		s.out.Frame += 2 * 4 * ir.MaxLanes
	}
	return s.scalar(ir.OpAlloc, ir.TypePtr, s.scratch+n*4*ir.MaxLanes)
}

// word loads the word at base + skip + 4*index.
func (s *splitter) word(base, index ir.Value, skip int32) ir.Value {
	offset := s.scalar(ir.OpShlN, ir.TypeI32, 2, index)
	at := s.out.Append(ir.Instr{Op: ir.OpPtrAdd, Type: ir.TypePtr, Shape: ir.Scalar, Args: [4]ir.Value{base, offset}})
	return s.out.Append(ir.Instr{Op: ir.OpLoad, Type: ir.TypeI32, Shape: ir.Scalar, Args: [4]ir.Value{at}, Imm: skip, Aux: 4})
}

// lane returns one lane of v as a Scalar.
func (s *splitter) lane(v ir.Value, lane int) ir.Value {
	args := [4]ir.Value{s.of(v)[lane/s.width], s.constant(ir.Scalar, lane%s.width)}
	return s.out.Append(ir.Instr{Op: ir.OpExtract, Type: ir.TypeI32, Shape: ir.Scalar, Args: args})
}

func (s *splitter) extract(in *ir.Instr) ir.Value {
	if lane, ok := s.in.ConstBits(in.Args[1]); ok {
		return s.lane(in.Args[0], int(lane))
	}
	return s.word(s.spill(in.Args[0], 0), s.of(in.Args[1])[0], 0)
}

func (s *splitter) any(mask ir.Value) ir.Value {
	parts, join := s.of(mask), ir.OpOr
	if not := &s.in.Code[mask]; not.Op == ir.OpNot {
		parts, join = s.of(not.Args[0]), ir.OpAnd
	}
	all := parts[0]
	for _, part := range parts[1:] {
		if part != all {
			all = s.vector(join, ir.TypeMask, all, part)
		}
	}
	if join == ir.OpAnd {
		all = s.vector(ir.OpNot, ir.TypeMask, all)
	}
	return s.scalar(ir.OpAny, ir.TypeMask, 0, all)
}

// bits returns the given 32 lanes of a mask as a word.
func (s *splitter) bits(mask ir.Value, word int) ir.Value {
	all := s.constant(ir.Scalar, 0)
	for lane := 32 * word; lane < min(32*word+32, s.in.Lanes); lane += s.width {
		part := s.scalar(ir.OpBits, ir.TypeI32, 0, s.of(mask)[lane/s.width])
		if lane%32 == 0 {
			all = part
		} else {
			all = s.scalar(ir.OpOr, ir.TypeI32, 0, all, s.scalar(ir.OpShlN, ir.TypeI32, int32(lane%32), part))
		}
	}
	return all
}

func (s *splitter) maskOf(bits ir.Value, skip int) ir.Value {
	if c, ok := s.out.ConstBits(bits); ok {
		bits = s.constant(ir.Scalar, int(c>>skip))
	} else if skip > 0 {
		bits = s.scalar(ir.OpShrN, ir.TypeI32, int32(skip), bits)
	}
	return s.vector(ir.OpMaskOf, ir.TypeMask, bits)
}

// shuffle returns part p of a shuffle: each part of the source is shuffled, and the results are merged.
func (s *splitter) shuffle(in *ir.Instr, p int) ir.Value {
	source, index := s.of(in.Args[0]), s.of(in.Args[1])[p]
	if s.count == 1 {
		return s.out.Append(s.part(in, 0))
	}
	if c := &s.in.Code[in.Args[1]]; c.Op == ir.OpLanes {
		return s.constShuffle(source, s.in.Data[int(c.Imm)+p*s.width:][:s.width])
	}
	within := s.vector(ir.OpAnd, ir.TypeI32, index, s.constant(ir.Uniform, s.width-1))
	if c, ok := s.out.ConstBits(index); ok {
		return s.vector(ir.OpShuffle, ir.TypeI32, source[int(c)/s.width], s.constant(ir.Uniform, int(c)%s.width))
	}
	result := s.vector(ir.OpShuffle, ir.TypeI32, source[0], within)
	for q := 1; q < s.count; q++ {
		beyond := s.vector(ir.OpLt, ir.TypeMask, s.constant(ir.Uniform, q*s.width-1), index)
		result = s.vector(ir.OpSelect, ir.TypeI32, beyond, s.vector(ir.OpShuffle, ir.TypeI32, source[q], within), result)
	}
	return result
}

func (s *splitter) constShuffle(source []ir.Value, index []uint32) ir.Value {
	var within [ir.MaxLanes]uint32
	for i, from := range index {
		within[i] = from % uint32(s.width)
	}
	result, order := ir.None, s.lanes(within[:s.width])
	for q, part := range source {
		takes, moves := 0, false
		for i, from := range index {
			if int(from)/s.width == q {
				takes |= 1 << i
				moves = moves || within[i] != uint32(i)
			}
		}
		if moves {
			part = s.vector(ir.OpShuffle, ir.TypeI32, part, order)
		}
		if takes != 0 && result != ir.None {
			result = s.vector(ir.OpSelect, ir.TypeI32, s.maskOf(s.constant(ir.Scalar, takes), 0), part, result)
		} else if takes != 0 {
			result = part
		}
	}
	return result
}

func (s *splitter) append(in *ir.Instr) {
	count := ir.None
	for p := range s.count {
		one := s.part(in, p)
		if p > 0 {
			n := s.scalar(ir.OpPopCount, ir.TypeI32, 0, s.scalar(ir.OpBits, ir.TypeI32, 0, s.of(in.Args[2])[p-1]))
			if count != ir.None {
				n = s.scalar(ir.OpAdd, ir.TypeI32, 0, count, n)
			}
			count = n
			one.Args[0] = s.scalar(ir.OpPtrAdd, ir.TypePtr, 0, one.Args[0], s.scalar(ir.OpShlN, ir.TypeI32, 2, count))
		}
		s.out.Append(one)
	}
}

func (s *splitter) storeLanes(in *ir.Instr) {
	guard, native := in.Args[2], s.machine.MaskedStores&uint8(in.Aux) != 0
	blend := guard != ir.None && in.Flags&ir.FlagPrivate != 0 && (s.machine.BlendPrivate || !native)
	if guard != ir.None && !blend && !native {
		s.storeEach(in, in.Args[1], guard, func(lane ir.Value, skip int32) ir.Value {
			lane = s.scalar(ir.OpAdd, ir.TypeI32, 0, lane, s.constant(ir.Scalar, int(skip)))
			return s.scalar(ir.OpMul, ir.TypeI32, 0, lane, s.constant(ir.Scalar, int(in.Aux)))
		})
		return
	}
	for p := range s.count {
		one := s.advanced(in, p)
		if blend {
			old := s.out.Append(ir.Instr{Op: ir.OpLoadLanes, Type: ir.TypeI32, Args: [4]ir.Value{one.Args[0]}, Imm: one.Imm, Aux: one.Aux})
			one.Args[1], one.Args[2] = s.vector(ir.OpSelect, ir.TypeI32, one.Args[2], one.Args[1], old), ir.None
		}
		s.out.Append(one)
	}
}

func (s *splitter) store(in *ir.Instr, offset, v ir.Value) {
	at := s.scalar(ir.OpPtrAdd, ir.TypePtr, 0, s.of(in.Args[0])[0], offset)
	s.out.Append(ir.Instr{Op: ir.OpStore, Args: [4]ir.Value{at, v}, Imm: in.Imm, Aux: in.Aux})
}

func (s *splitter) scatter(in *ir.Instr) {
	offsets, v, guard := in.Args[1], in.Args[2], in.Args[3]
	if guard != ir.None {
		at := s.spill(offsets, 1)
		s.storeEach(in, v, guard, func(lane ir.Value, skip int32) ir.Value { return s.word(at, lane, 4*skip) })
		return
	}
	for lane := range s.in.Lanes {
		s.store(in, s.lane(offsets, lane), s.lane(v, lane))
	}
}

// storeEach emits loops that store the lanes of v that guard names, lane+skip at the offset given.
func (s *splitter) storeEach(in *ir.Instr, v, guard ir.Value, offset func(lane ir.Value, skip int32) ir.Value) {
	values := s.spill(v, 0)
	for skip := int32(0); int(skip) < s.in.Lanes; skip += 32 {
		head, done := int32(s.out.Labels), int32(s.out.Labels+1)
		s.out.Labels += 2
		leaveIfNone := func(bits ir.Value) {
			none := s.scalar(ir.OpEq, ir.TypeMask, 0, bits, s.constant(ir.Scalar, 0))
			s.out.Append(ir.Instr{Op: ir.OpBranch, Args: [4]ir.Value{none}, Imm: done})
			s.out.Append(ir.Instr{Op: ir.OpJump, Imm: head, Aux: s.out.AddList([]ir.Value{bits})})
		}
		leaveIfNone(s.bits(guard, int(skip/32)))
		s.label(ir.Instr{Op: ir.OpLoop, Imm: head})
		left := s.out.Append(ir.Instr{Op: ir.OpPhi, Type: ir.TypeI32, Shape: ir.Scalar})
		lane := s.scalar(ir.OpCtz, ir.TypeI32, 0, left)
		s.store(in, offset(lane, skip), s.word(values, lane, 4*skip))
		less := s.scalar(ir.OpAdd, ir.TypeI32, 0, left, s.constant(ir.Scalar, -1))
		leaveIfNone(s.scalar(ir.OpAnd, ir.TypeI32, 0, left, less))
		s.label(ir.Instr{Op: ir.OpLabel, Imm: done})
	}
}

// storeQuads stores each quad by itself. One that the guard turns off goes to the scratch memory.
func (s *splitter) storeQuads(in *ir.Instr) {
	for lane := int(in.Aux); lane < s.in.Lanes; lane += 4 {
		at, disp := s.scalar(ir.OpPtrAdd, ir.TypePtr, 0, s.of(in.Args[0])[0], s.lane(in.Args[1], lane)), in.Imm
		if guard := in.Args[3]; guard != ir.None {
			bit := s.scalar(ir.OpAnd, ir.TypeI32, 0, s.bits(guard, lane/32), s.constant(ir.Scalar, int(int32(1)<<(lane%32))))
			off := s.scalar(ir.OpEq, ir.TypeMask, 0, bit, s.constant(ir.Scalar, 0))
			at, disp = s.scalar(ir.OpSelect, ir.TypePtr, 0, off, s.scratchAt(0), s.scalar(ir.OpPtrAdd, ir.TypePtr, disp, at)), 0
		}
		part := s.of(in.Args[2])[lane/s.width]
		s.out.Append(ir.Instr{Op: ir.OpStoreQuad, Args: [4]ir.Value{at, part}, Imm: disp, Aux: int32(lane % s.width / 4)})
	}
}
