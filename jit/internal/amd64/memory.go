package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// An address is base + index + disp. With no base it is in the frame.
type address struct {
	base, index mach.VReg
	disp        int32
}

// address looks through the additions that made the pointer p. It takes an index only if it may.
func (s *selector) address(p ir.Value, disp int32, indexed bool) address {
	at := address{disp: disp}
	for {
		in := s.def(p)
		sum := int64(at.disp) + int64(in.Imm)
		switch {
		case in.Op == ir.OpAlloc:
			at.disp += lower.AllocBase + in.Imm
			return at
		case in.Op != ir.OpPtrAdd || sum < -1<<30 || sum > 1<<30,
			in.Args[1] != ir.None && (!indexed || !s.Local(p) || s.Uses(p) > 2):
			at.base = s.Reg[p]
			return at
		case in.Args[1] != ir.None:
			at.index, indexed = s.Reg[in.Args[1]], false
		}
		p, at.disp = in.Args[0], int32(sum)
	}
}

func (at address) inst(op mach.Op, as obj.As) mach.Inst {
	return mach.Inst{Op: op, Aux: uint16(as), Args: args{at.base, at.index}, Disp: at.disp}
}

// into returns an instruction that combines v with what is at the address.
func (at address) into(as obj.As, v mach.VReg) mach.Inst {
	in := at.inst(opLoad, as)
	in.Args[2] = v
	return in
}

func (at address) store(as obj.As, v mach.VReg) mach.Inst {
	in := at.inst(opStore, as)
	in.Args[2], in.Flags = v, mach.Effect
	return in
}

// sized gives the instructions that move 1, 2, 4 or 8 bytes, or lanes of that size.
var sized = [...]struct{ load, store, loadLanes, storeLanes, insert obj.As }{
	1: {x86.AMOVBLZX, x86.AMOVB, x86.AVPMOVZXBD, x86.AVPMOVDB, x86.AVPINSRB},
	2: {x86.AMOVWLZX, x86.AMOVW, x86.AVPMOVZXWD, x86.AVPMOVDW, x86.AVPINSRW},
	4: {x86.AMOVL, x86.AMOVL, x86.AVMOVUPS, x86.AVMOVUPS, x86.AVPINSRD},
	8: {load: x86.AMOVQ, store: x86.AMOVQ},
}

// load returns a value whose home is the memory that in reads, skip bytes on.
func (s *selector) load(c mach.Class, kind uint8, form mach.Form, in *ir.Instr, skip int32) mach.VReg {
	if table := s.def(in.Args[0]); table.Op == ir.OpTable && kind == homeVector && in.Imm%4 == 0 {
		if at := table.Imm + (in.Imm+skip)/4; at >= 0 && int(at)+s.lanes <= len(s.F.Data) {
			return s.data(at)
		}
	}
	at := s.address(in.Args[0], in.Imm+skip, false)
	return s.M.Load(c, mach.Home{Kind: kind, Form: form, Base: at.base, Disp: at.disp}, in.Flags&ir.FlagConst != 0)
}

func (s *selector) loadVector(in *ir.Instr, skip int32) mach.VReg {
	return s.load(mach.Vector, homeVector, mach.FormMemory, in, skip)
}

// read selects an instruction that reads memory and changes none.
func (s *selector) read(in *ir.Instr) mach.VReg {
	at := s.address(in.Args[0], in.Imm, true)
	switch in.Op {
	case ir.OpLoad:
		return s.loadOne(in, at)
	case ir.OpLoadLanes:
		if in.Aux == 4 {
			return s.loadVector(in, 0)
		}
		return s.vec(at.inst(opLoad, sized[in.Aux].loadLanes))
	case ir.OpLookup:
		return s.lookup(in)
	case ir.OpLoadQuad:
		return s.vec(at.inst(opLoad, x86.AVBROADCASTF128))
	case ir.OpInsertQuad:
		return s.vec(imm(at.into(x86.AVINSERTF128, s.Reg[in.Args[1]]), in.Aux))
	case ir.OpGather:
		if in.Aux == 4 {
			return s.gather(in)
		}
	}
	return s.loadByQuads(in)
}

func (s *selector) loadOne(in *ir.Instr, at address) mach.VReg {
	scalar := in.Shape == ir.Scalar
	switch {
	case !scalar && in.Aux != 4:
		return s.splat(s.gpr(at.inst(opLoad, sized[in.Aux].load)))
	case !scalar && s.evex:
		return s.load(mach.Vector, homeWord, mach.FormBroadcast, in, 0)
	case !scalar:
		return s.load(mach.Vector, homeWord, mach.FormComputed, in, 0)
	case in.Aux < 4 || at.index != 0:
		return s.gpr(at.inst(opLoad, sized[in.Aux].load))
	case in.Aux == 4:
		return s.load(mach.Scalar, homeWord, mach.FormMemory, in, 0)
	}
	return s.load(mach.Scalar, homePointer, mach.FormComputed, in, 0)
}

func (s *selector) lookup(in *ir.Instr) mach.VReg {
	index := s.Reg[in.Args[1]]
	low := s.words(dyadic(x86.AVPERMD, index, s.loadVector(in, 0)))
	if s.evex {
		return low
	}
	out := dyadic(x86.AVBLENDVPS, low, s.vec(dyadic(x86.AVPERMD, index, s.loadVector(in, 32))))
	out.Args[argMask] = s.vec(imm(fromRegister(x86.AVPSLLD, index, 0), 28))
	return s.vec(out)
}

func (s *selector) gather(in *ir.Instr) mach.VReg {
	at := s.address(in.Args[0], in.Imm, false)
	at.index = s.Reg[in.Args[1]]
	out := with(at.inst(opGather, x86.AVPGATHERDD), mach.Early)
	if s.evex {
		out.Args[argMask] = s.M.Copy(s.constantMask(-1)) // the gather clears it
	} else {
		out.Flags |= mach.Temp
	}
	return s.vec(out)
}

// write selects an instruction that changes memory.
func (s *selector) write(in *ir.Instr) mach.VReg {
	at, v := s.address(in.Args[0], in.Imm, true), s.Reg[in.Args[1]]
	out := at.store(x86.AVMOVUPS, v)
	switch in.Op {
	case ir.OpStore:
		out.Aux = uint16(sized[in.Aux].store)
		if c := s.def(in.Args[1]); c.Op == ir.OpConst && in.Aux == 4 {
			out = imm(at.store(x86.AMOVL, 0), c.Imm)
		}
	case ir.OpStoreLanes:
		out = s.storeLanes(in, at)
	case ir.OpStoreQuad:
		if out.Flags |= xmmSource; in.Aux != 0 {
			out = imm(at.store(x86.AVEXTRACTF128, v), in.Aux)
		}
	case ir.OpAppend:
		out.Args[2] = s.pack(v, s.Reg[in.Args[2]])
	case ir.OpPrefetch:
		out.Op = opPrefetch
	case ir.OpAtomicAdd:
		out.Op, out.Tie = opAtomicAdd, 1<<2
		return s.gpr(out)
	case ir.OpAtomicSwap:
		out.Op, out.Args[2], out.Args[3] = opAtomicSwap, s.Reg[in.Args[2]], v
		return s.gpr(with(out, mach.Scratch))
	default:
		panic("amd64: no form of " + in.Op.String())
	}
	s.M.Emit(out)
	return 0
}

func (s *selector) storeLanes(in *ir.Instr, at address) mach.Inst {
	v, mask := s.Reg[in.Args[1]], s.Reg[in.Args[2]]
	out := at.store(sized[in.Aux].storeLanes, v)
	out.Args[argMask] = mask
	switch {
	case s.evex:
	case in.Aux == 1:
		return with(at.store(x86.AVMOVQ, s.narrow(v, 1)), xmmSource)
	case in.Aux == 2:
		return with(at.store(x86.AVMOVUPS, s.narrow(v, 2)), xmmSource)
	case mask != 0:
		out.Op = opMaskStore
	}
	return out
}

// pack moves the lanes of v that the mask names to the front.
func (s *selector) pack(v, mask mach.VReg) mach.VReg {
	if s.evex {
		// Merging, because zeroing has a false dependency on AMD's CPUs.
		out := fromRegister(x86.AVPCOMPRESSD, v, 0)
		out.Args[argMask], out.Args[argMerge], out.Tie = mask, v, 1<<argMerge
		return s.vec(out)
	}
	if s.packTable < 0 {
		s.packTable, s.F.Data = int32(len(s.F.Data)), append(s.F.Data, packOrders[:]...)
	}
	table := s.M.Derive(mach.Scalar, mach.Home{Kind: homeTable, Disp: s.packTable})
	nibbles := s.vec(address{base: table, index: s.inPlace(x86.ASHLL, s.bits(mask), 2)}.inst(opLoad, x86.AVPBROADCASTD))
	order := s.vec(dyadic(x86.AVPSRLVD, nibbles, s.pattern(func(i int) uint32 { return uint32(4 * i) })))
	return s.vec(dyadic(x86.AVPERMD, order, v))
}

// packOrders lists the set bits of each byte, four bits for each.
var packOrders = func() (orders [256]uint32) {
	for mask := range orders {
		for lane := 7; lane >= 0; lane-- {
			if mask>>lane&1 != 0 {
				orders[mask] = orders[mask]<<4 | uint32(lane)
			}
		}
	}
	return orders
}()
