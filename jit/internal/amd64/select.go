package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// A selector chooses the instructions of one routine.
type selector struct {
	lower.Walker
	lanes     int
	evex      bool
	masks     mach.Class
	lastWrite ir.Value
	slotted   slotted

	// recent holds the latest instructions that could take a mask, by their result.
	recent     [128]mach.Inst
	complement map[mach.VReg]mach.VReg // for a mask that was made by inverting another, that other
	homes      map[mach.Home]mach.VReg // the vector constants so far
	patterns   map[[16]uint32]int32    // where in F.Data this package's own constants are
	packTable  int32                   // where in F.Data the table for OpAppend is, or -1
}

func (s *selector) reset(m *lower.Machine) {
	s.lanes, s.masks, s.evex = m.Lanes, m.Masks, m.Masks == mach.Predicate
	s.lastWrite, s.slotted, s.packTable = 0, slotted{}, -1
	clear(s.recent[:])
	s.complement, s.homes, s.patterns = emptied(s.complement), emptied(s.homes), emptied(s.patterns)
}

func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	clear(m)
	return m
}

// Select implements lower.Selector.
func (s *selector) Select(v ir.Value, in *ir.Instr) mach.VReg {
	if in.Op.Is(ir.Writes) {
		s.lastWrite = v
	}
	switch {
	case in.Op == ir.OpPoll:
		s.M.Emit(mach.Inst{Op: opPoll, Flags: mach.Effect, Imm: in.Imm})
	case in.Op == ir.OpYield:
		s.M.Emit(mach.Inst{Op: opYield, Flags: mach.Effect})
	case in.Op == ir.OpReturn:
		s.M.Return(mach.Inst{Op: opReturn})
	case in.Op == ir.OpFence:
		s.M.Emit(mach.Inst{Op: opBare, Flags: mach.Effect, Aux: uint16(x86.AMFENCE)})
	case in.Op.Is(ir.Writes):
		return s.write(in)
	case in.Op.Is(ir.Reads):
		return s.read(in)
	case in.Shape == ir.Scalar:
		return s.scalar(v, in)
	case in.Type == ir.TypeMask:
		return s.mask(in)
	default:
		return s.vector(in)
	}
	return 0
}

// def returns the instruction that made v.
func (s *selector) def(v ir.Value) *ir.Instr { return &s.F.Code[v] }

func (s *selector) gpr(in mach.Inst) mach.VReg { return s.M.Def(mach.Scalar, in) }
func (s *selector) vec(in mach.Inst) mach.VReg { return s.M.Def(mach.Vector, in) }

// words defines a vector by an instruction on 32-bit lanes, which AVX-512 can mask and feed with a broadcast.
func (s *selector) words(in mach.Inst) mach.VReg { return s.maskable(mach.Vector, in) }

func (s *selector) maskable(c mach.Class, in mach.Inst) mach.VReg {
	if !s.evex {
		return s.M.Def(c, in)
	}
	in.Flags |= mach.Broadcasts
	in.Dst = s.M.Def(c, in)
	s.recent[int(in.Dst)%len(s.recent)] = in
	return in.Dst
}

// masked returns the instruction that made v, with a mask added, if that may be done here instead.
func (s *selector) masked(v ir.Value, mask mach.VReg) (mach.Inst, bool) {
	in := s.recent[int(s.Reg[v])%len(s.recent)]
	ok := in.Dst == s.Reg[v] && in.Args[argMask] == 0 && s.Fusable(v)
	in.Args[argMask] = mask
	return in, ok
}

func (s *selector) homed(c mach.Class, h mach.Home) mach.VReg {
	v, ok := s.homes[h]
	if !ok {
		v = s.M.Derive(c, h)
		s.homes[h] = v
	}
	return v
}

// constant returns a vector with the given bits in every lane.
func (s *selector) constant(bits int32) mach.VReg {
	form := mach.FormMemory
	if s.evex {
		form = mach.FormBroadcast
	}
	return s.homed(mach.Vector, mach.Home{Kind: homeConst, Form: form, Disp: bits})
}

// data returns the vector that starts at F.Data[at].
func (s *selector) data(at int32) mach.VReg {
	return s.homed(mach.Vector, mach.Home{Kind: homeLanes, Form: mach.FormMemory, Disp: at})
}

// pattern returns the constant vector with the given lanes.
func (s *selector) pattern(lane func(i int) uint32) mach.VReg {
	var words [16]uint32
	for i := range s.lanes {
		words[i] = lane(i)
	}
	at, ok := s.patterns[words]
	if !ok {
		at = int32(len(s.F.Data))
		s.patterns[words], s.F.Data = at, append(s.F.Data, words[:s.lanes]...)
	}
	return s.data(at)
}
