package arm64

import (
	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

type (
	reg  = mach.VReg
	args = [mach.MaxArgs]mach.VReg
)

// A selector chooses instructions. A mask is all ones or all zeros in each lane, or in the low half of a
// general register; the high half of one that holds a word is always zero.
type selector struct {
	lower.Walker
	pool    *pool
	bounds  []bounds           // by value
	inverse []reg              // by value: a register with the opposite of a vector mask, if that comes for less
	tallies map[ir.Value]tally // the scalars that are the bits of masks
	homes   map[homeKey]reg
	recent  map[mach.Inst]result
}

type homeKey struct {
	class mach.Class
	home  mach.Home
}

// A result is a register, and the value for which it was computed.
type result struct {
	reg reg
	at  ir.Value
}

func (s *selector) run(job *lower.Job, constants *pool) *mach.Program {
	s.Split(job, &machine)
	s.pool = constants
	s.bounds = append(s.bounds[:0], make([]bounds, len(s.F.Code))...)
	s.inverse = append(s.inverse[:0], make([]reg, len(s.F.Code))...)
	s.tallies, s.homes, s.recent = map[ir.Value]tally{}, map[homeKey]reg{}, map[mach.Inst]result{}
	return s.Generate(job, s)
}

// Select implements lower.Selector.
func (s *selector) Select(v ir.Value, in *ir.Instr) reg {
	s.bounds[v] = s.boundsOf(in)
	switch op := in.Op; {
	case op == ir.OpConst:
		return s.derived(s.Class(in), mach.Home{Kind: homeConst, Disp: in.Imm})
	case op == ir.OpLanes:
		return s.constant(vector(s.F.Data[in.Imm:]))
	case op == ir.OpPoll:
		s.M.Emit(mach.Inst{Op: poll, Flags: mach.Effect, Imm: in.Imm})
	case op == ir.OpYield:
		s.M.Emit(mach.Inst{Op: yield, Flags: mach.Effect})
	case op == ir.OpReturn:
		s.M.Return(mach.Inst{Op: exit})
	case op.Is(ir.Writes):
		return s.write(in)
	case op.Is(ir.Reads):
		return s.read(in)
	case op.Info().Eval == nil && in.Type != ir.TypePtr:
		return s.acrossLanes(v, in)
	case in.Shape == ir.Scalar:
		return s.scalar(v, in)
	default:
		return s.arithmetic(v, in)
	}
	return 0
}

func (s *selector) def(v ir.Value) *ir.Instr { return &s.F.Code[v] }

// constBits returns the bits of v if it is a constant.
func (s *selector) constBits(v ir.Value) (int32, bool) {
	bits, ok := s.F.ConstBits(v)
	return int32(bits), ok
}

// fused returns the instruction of v if it is the given op and may be computed here instead.
func (s *selector) fused(v ir.Value, op ir.Op) (*ir.Instr, bool) {
	return s.def(v), s.def(v).Op == op && s.Fusable(v)
}

func instruction(o op, imm int32, operands []reg) mach.Inst {
	in := mach.Inst{Op: o, Imm: imm}
	copy(in.Args[:], operands)
	return in
}

// vec emits an instruction that gives a vector.
func (s *selector) vec(o op, operands ...reg) reg { return s.vecImm(o, 0, operands...) }

func (s *selector) vecImm(o op, imm int32, operands ...reg) reg {
	return s.M.Def(mach.Vector, instruction(o, imm, operands))
}

// update emits an instruction that changes the vector old in place.
func (s *selector) update(o op, imm int32, old reg, operands ...reg) reg {
	in := instruction(o, imm, operands)
	in.Args[inPlace], in.Tie = old, 1<<inPlace
	return s.M.Def(mach.Vector, in)
}

// word emits an instruction that gives a scalar.
func (s *selector) word(o op, imm int32, operands ...reg) reg {
	return s.M.Def(mach.Scalar, instruction(o, imm, operands))
}

// shareReach is how many values back a result is still worth its register.
const shareReach = 96

// shared emits a pure instruction, unless the same one has just been emitted.
func (s *selector) shared(c mach.Class, o op, imm int32, operands ...reg) reg {
	in := instruction(o, imm, operands)
	r, ok := s.recent[in]
	if !ok || !s.Local(r.at) || s.At-r.at > shareReach {
		r.reg = s.M.Def(c, in)
	}
	s.recent[in] = result{r.reg, s.At}
	return r.reg
}

// derived returns the one register of a value that can be had from its home at any time.
func (s *selector) derived(c mach.Class, h mach.Home) reg {
	if c == mach.Vector && h.Kind != homeSplat {
		h.Form = mach.FormMemory
	}
	r, ok := s.homes[homeKey{c, h}]
	if !ok {
		r = s.M.Derive(c, h)
		s.homes[homeKey{c, h}] = r
	}
	return r
}

func (s *selector) scalarConst(bits int32) reg {
	return s.derived(mach.Scalar, mach.Home{Kind: homeConst, Disp: bits})
}

func (s *selector) constant(v vector) reg {
	if v == splat(v[0]) {
		return s.derived(mach.Vector, mach.Home{Kind: homeConst, Disp: int32(v[0])})
	}
	return s.derived(mach.Vector, address{from: fromPool, disp: s.pool.vector(v)}.home(homeWhole))
}
