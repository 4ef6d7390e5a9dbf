package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// This file has the loads that take their offsets one lane at a time. Those come from the vector's slot, and
// a store forwards to only one load in a cycle, so fetching them takes longer than using them.

// twinReach is how far ahead a load looks for another with the same offsets.
const twinReach = 48

// loadByQuads selects such a load, and with it a later one that has the same offsets.
func (s *selector) loadByQuads(in *ir.Instr) mach.VReg {
	if done := s.Reg[s.At]; done != 0 {
		return done
	}
	loads := append(make([]ir.Value, 0, 2), s.At)
	if twin := s.twin(in); twin != ir.None {
		loads = append(loads, twin)
	}
	for q := range s.lanes / 4 {
		offsets := s.quadOffsets(in, q)
		for _, v := range loads {
			s.Reg[v] = s.loadQuad(s.def(v), offsets, q, s.Reg[v])
		}
	}
	return s.Reg[s.At]
}

// twin returns a later load that differs from in only by its pointer and may be done here, or None.
func (s *selector) twin(in *ir.Instr) ir.Value {
	for v := s.At + 1; v < s.At+twinReach && !s.def(v).Op.Is(ir.Control); v++ {
		if other := s.def(v); other.Op == in.Op && other.Args[1] == in.Args[1] && other.Aux == in.Aux &&
			other.Flags&ir.FlagConst != 0 && other.Args[0] < s.At && s.Reg[v] == 0 {
			return v
		}
	}
	return ir.None
}

// quadOffsets returns the one, two or four offsets that quad q of a load takes.
func (s *selector) quadOffsets(in *ir.Instr, q int) (offsets [4]mach.VReg) {
	v, first, n := in.Args[1], 4*q, 4
	switch in.Op {
	case ir.OpLoadQuads:
		offsets[0] = s.lane(v, first+int(in.Aux), false)
		return offsets
	case ir.OpLoadPairs:
		first, n = first+2*int(in.Aux), 2
	}
	for i := 0; i < n; i += 2 {
		if s.slotOnly(v) {
			both := s.fromSlot(x86.AMOVQ, s.M.Slotted(s.Reg[v]), first+i)
			offsets[i], offsets[i+1] = s.gpr(fromRegister(x86.AMOVL, both, 0)), s.inPlace(x86.ASHRQ, both, 32)
		} else {
			offsets[i], offsets[i+1] = s.lane(v, first+i, false), s.lane(v, first+i+1, false)
		}
	}
	return offsets
}

// loadQuad returns the quads so far with quad q of a load added.
func (s *selector) loadQuad(in *ir.Instr, offsets [4]mach.VReg, q int, before mach.VReg) (quad mach.VReg) {
	base := s.address(in.Args[0], in.Imm, false)
	at := func(i int) address { return address{base.base, offsets[i], base.disp} }
	switch {
	case in.Op == ir.OpLoadQuads && q > 0:
		return s.vec(imm(at(0).into(x86.AVINSERTF128, before), int32(q)))
	case in.Op == ir.OpLoadQuads:
		quad = s.vec(with(at(0).inst(opLoad, x86.AVMOVUPS), xmmOut))
	case in.Op == ir.OpLoadPairs:
		quad = s.vec(with(at(0).inst(opLoad, x86.AVMOVQ), xmmOut))
		quad = s.vec(with(at(1).into(x86.AVMOVHPS, quad), xmmSource|xmmOut))
	default:
		quad = s.constant(0)
		for i := range offsets {
			quad = s.vec(imm(with(at(i).into(sized[in.Aux].insert, quad), xmmSource|xmmOut), int32(4*i)/in.Aux))
		}
	}
	if q == 0 {
		return quad
	}
	return s.vec(imm(with(dyadic(x86.AVINSERTF128, before, quad), xmmSecond), int32(q)))
}
