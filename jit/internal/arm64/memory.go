package arm64

// This file selects addresses, loads and stores.

import (
	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// The instructions for an access of each size.
var (
	scalarLoads  = [...]op{1: ldrb, 2: ldrh, 4: ldrW, 8: ldrX}
	scalarStores = [...]op{1: strb, 2: strh, 4: strW, 8: strX}
	vectorLoads  = [...]op{1: ldrB, 2: ldrH, 4: ldrS, 8: ldrD, 16: ldrQ}
	laneLoads    = [...]op{1: ld1B, 2: ld1H, 4: ld1S, 8: ld1D}
)

// An address is a base, or the start of a space, plus either an index or a displacement.
type address struct {
	from        space
	base, index reg
	disp        int32
}

func (a address) home(kind uint8) mach.Home {
	return mach.Home{Kind: kind + uint8(a.from)*homeSpaceUnit, Base: a.base, Disp: a.disp}
}

func (a address) access(o op) mach.Inst {
	return mach.Inst{Op: o, Aux: a.from, Disp: a.disp, Args: args{a.base, a.index}}
}

// addressOf returns p + disp without an index.
func (s *selector) addressOf(p ir.Value, disp int32) address {
	for {
		in := s.def(p)
		near := max(int64(disp)+int64(in.Imm), -int64(disp)-int64(in.Imm)) < 1<<28
		switch {
		case near && in.Op == ir.OpAlloc:
			return address{from: fromFrame, disp: lower.AllocBase + in.Imm + disp}
		case near && in.Op == ir.OpTable:
			return address{from: fromPool, disp: s.pool.table(s.F.Data[in.Imm:][:in.Aux]) + disp}
		case near && in.Op == ir.OpPtrAdd && in.Args[1] == ir.None:
			p, disp = in.Args[0], disp+in.Imm
		default:
			return address{base: s.Reg[p], disp: disp}
		}
	}
}

// indexedAddress returns the address of an access, with an index if that spares an addition.
func (s *selector) indexedAddress(in *ir.Instr) address {
	if sum, ok := s.fused(in.Args[0], ir.OpPtrAdd); ok && sum.Args[1] != ir.None && in.Imm == 0 {
		if a := s.addressOf(sum.Args[0], sum.Imm); a.disp == 0 || a.from != fromOperand {
			return address{base: s.register(a), index: s.Reg[sum.Args[1]]}
		}
	}
	return s.addressOf(in.Args[0], in.Imm)
}

// register returns an address that has no index as a value.
func (s *selector) register(a address) reg {
	switch {
	case a.from != fromOperand:
		return s.derived(mach.Scalar, a.home(homeAddress))
	case a.disp == 0:
		return a.base
	case fits(addXImm, a.disp):
		return s.shared(mach.Scalar, addXImm, a.disp, a.base)
	}
	return s.shared(mach.Scalar, addXSigned, 0, a.base, s.scalarConst(a.disp))
}

func (s *selector) pointer(v ir.Value, in *ir.Instr) reg {
	switch {
	case in.Op != ir.OpPtrAdd:
		return s.register(s.addressOf(v, 0))
	case in.Args[1] == ir.None:
		return s.register(s.addressOf(in.Args[0], in.Imm))
	}
	offset, shift := in.Args[1], int32(0)
	if scale, ok := s.fused(offset, ir.OpShlN); ok && fits(addXUnsigned, scale.Imm) && s.F.Bound(scale.Args[0])>>(32-scale.Imm) == 0 {
		offset, shift = scale.Args[0], scale.Imm
	}
	return s.word(addXUnsigned, shift, s.register(s.addressOf(in.Args[0], in.Imm)), s.Reg[offset])
}

func (s *selector) read(in *ir.Instr) reg {
	switch in.Op {
	case ir.OpLoad:
		return s.load(in)
	case ir.OpLookup:
		return s.lookup(in)
	case ir.OpGather:
		return s.gather(in, in.Aux, 0, lanes)
	case ir.OpLoadQuads:
		return s.gather(in, 16, in.Aux, 1)
	case ir.OpLoadPairs:
		return s.gather(in, 8, 2*in.Aux, 2)
	}
	if in.Op != ir.OpLoadLanes || in.Aux == 4 {
		return s.loadVector(in, 0)
	}
	r := s.M.Def(mach.Vector, s.indexedAddress(in).access(vectorLoads[lanes*in.Aux]))
	if in.Aux == 1 {
		r = s.vec(uxtl8h, r)
	}
	return s.vec(uxtl4s, r)
}

// loadVector returns the 16 bytes that lie skip bytes after the address of in.
func (s *selector) loadVector(in *ir.Instr, skip int32) reg {
	if a := s.indexedAddress(in); a.index != 0 && in.Op != ir.OpLookup && s.Uses(s.At) == 1 {
		return s.M.Def(mach.Vector, a.access(ldrQ))
	}
	home := s.addressOf(in.Args[0], in.Imm+skip).home(homeWhole)
	home.Form = mach.FormMemory
	return s.M.Load(mach.Vector, home, in.Flags&ir.FlagConst != 0)
}

// load selects an OpLoad. Memory that may change is read once, so that a bound that was checked holds.
func (s *selector) load(in *ir.Instr) reg {
	a, class := s.addressOf(in.Args[0], in.Imm), s.Class(in)
	switch {
	case in.Flags&ir.FlagConst != 0 && in.Aux >= 4:
		home := a.home(homeWord)
		if in.Aux == 8 {
			home = a.home(homeWhole)
		} else if class == mach.Vector {
			home.Form = mach.FormMemory
		}
		return s.M.Load(class, home, true)
	case class == mach.Scalar:
		return s.M.Def(class, s.indexedAddress(in).access(scalarLoads[in.Aux]))
	case in.Aux == 4:
		return s.vec(ld1r, s.register(a))
	}
	return s.vecImm(dupLane, 0, s.M.Def(class, a.access(vectorLoads[in.Aux])))
}

func (s *selector) lookup(in *ir.Instr) reg {
	index, most := s.Reg[in.Args[1]], s.F.Bound(in.Args[1])
	if most > 15 {
		index, most = s.shared(mach.Vector, and16b, 0, index, s.constant(splat(15))), 15
	}
	bytes := s.byteIndices(index)
	r := s.vec(tbl, s.loadVector(in, 0), bytes)
	for quad := uint32(1); quad <= most/lanes; quad++ {
		within := s.shared(mach.Vector, eor16b, 0, bytes, s.constant(splat(quad*lanes*nextBytes)))
		r = s.update(tbx, 0, r, s.loadVector(in, int32(16*quad)), within)
	}
	return r
}

// gather loads size bytes for each of count offsets from lane first on, and spreads them evenly over a
// vector. Offsets leave their vector two at a time, since crossing to a general register is slow.
func (s *selector) gather(in *ir.Instr, size, first, count int32) reg {
	base, offsets := s.register(s.addressOf(in.Args[0], in.Imm)), s.Reg[in.Args[1]]
	pair := func(lane int32) reg {
		if lane < 2 {
			return s.shared(mach.Scalar, fmovToX, 0, offsets)
		}
		return s.shared(mach.Scalar, umovX, 1, offsets)
	}
	index := pair(first)
	if first%2 == 1 {
		index = s.shared(mach.Scalar, highHalf, 0, index)
	}
	r := s.M.Def(mach.Vector, address{base: base, index: index}.access(vectorLoads[size]))
	for i := int32(1); i < count; i++ {
		at := s.word([...]op{addXUnsigned, addXHighHalf}[i%2], 0, base, pair(first+i))
		r = s.update(laneLoads[size], i*(16/count)/size, r, at)
	}
	return r
}

func (s *selector) write(in *ir.Instr) reg {
	x := s.Reg[in.Args[1]]
	switch in.Op {
	case ir.OpStore:
		s.store(in, scalarStores[in.Aux], x)
	case ir.OpStoreQuad:
		s.store(in, strQ, x)
	case ir.OpStoreLanes:
		switch in.Aux {
		case 1:
			s.store(in, strS, s.vec(xtn8b, s.vec(xtn4h, x)))
		case 2:
			s.store(in, strD, s.vec(xtn4h, x))
		default:
			s.store(in, strQ, x)
		}
	case ir.OpAppend:
		s.store(in, strQ, s.packed(x, s.Reg[in.Args[2]]))
	case ir.OpPrefetch:
		s.store(in, prfm, 0)
	case ir.OpFence:
		s.M.Emit(mach.Inst{Op: dmb, Flags: mach.Effect})
	default:
		atomic := mach.Inst{Op: atomicAdd, Flags: mach.Effect | mach.Early}
		if in.Op == ir.OpAtomicSwap {
			atomic.Op = atomicSwap
		}
		atomic.Args = args{s.register(s.addressOf(in.Args[0], in.Imm)), x, s.Reg[in.Args[2]]}
		return s.M.Def(mach.Scalar, atomic)
	}
	return 0
}

func (s *selector) store(in *ir.Instr, o op, x reg) {
	access := s.indexedAddress(in).access(o)
	access.Args[stored], access.Flags = x, mach.Effect
	s.M.Emit(access)
}
