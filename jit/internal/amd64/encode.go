package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
)

// An encoder turns a program with real registers into bytes.
type encoder struct {
	assembler
	machine *lower.Machine
	evex    bool
	data    []uint32
	pauses  []pause
}

func (e *encoder) encode(p *mach.Program, m *lower.Machine, data []uint32, listing bool) *mach.Object {
	e.machine, e.evex, e.data, e.pauses = m, m.Masks == mach.Predicate, data, e.pauses[:0]
	e.begin(p.Labels)
	for i := range p.Code {
		e.instruction(&p.Code[i])
	}
	resume, frameSize := e.suspension(p)
	object := &mach.Object{Text: e.finish(), Resume: int(resume.Pc), FrameSize: int(frameSize)}
	if listing {
		object.Listing = e.listing()
	}
	return object
}

// register returns r at the width that the flags xmm and half, if set, narrow it to.
func (e *encoder) register(r mach.Reg, xmm, half mach.Flags) obj.Addr {
	first := x86.REG_Y0
	switch {
	case r.Class() == mach.Scalar:
		first = x86.REG_AX
	case r.Class() == mach.Predicate:
		first = x86.REG_K0
	case xmm != 0 || half != 0 && !e.evex:
		first = x86.REG_X0
	case half == 0 && e.evex:
		first = x86.REG_Z0
	}
	return obj.Addr{Type: obj.TYPE_REG, Reg: int16(first + r.Num())}
}

func (e *encoder) whole(r mach.Reg) obj.Addr { return e.register(r, 0, 0) }

func (e *encoder) out(p *mach.Placed) obj.Addr {
	return e.register(p.Out, p.Flags&xmmOut, p.Flags&halfOut)
}

// operand returns Args[k], from its register or from memory.
func (e *encoder) operand(p *mach.Placed, k int) obj.Addr {
	switch {
	case k == int(p.MemArg) && p.Flags&mach.FromSlot != 0:
		return frame(p.Mem.Disp + p.Disp)
	case k == int(p.MemArg):
		return e.memory(p.Mem)
	case k == 1:
		return e.register(p.In[k], p.Flags&xmmSecond, 0)
	}
	return e.register(p.In[k], p.Flags&xmmSource, p.Flags&halfSource)
}

// memory returns the memory that holds a slot's or a home's value.
func (e *encoder) memory(m mach.Mem) obj.Addr {
	switch m.Kind {
	case homeConst, homeBits:
		if e.evex {
			return e.repeated(uint32(m.Disp), 1)
		}
		return e.repeated(uint32(m.Disp), e.machine.Lanes)
	case homeLanes:
		return e.constants(e.data[m.Disp:][:e.machine.Lanes])
	case homeTable:
		return e.table(e.data, int(m.Disp))
	}
	at := frame(m.Disp)
	if m.Base != mach.NoReg {
		at.Reg = e.whole(m.Base).Reg
	}
	return at
}

// address returns [a+b].
func (e *encoder) address(p *mach.Placed) obj.Addr {
	at := e.memory(mach.Mem{Base: p.In[0], Disp: p.Disp})
	if p.In[1] != mach.NoReg {
		at.Index, at.Scale = e.whole(p.In[1]).Reg, 1
	}
	return at
}

// vectorOp emits an instruction on the given operands, with the immediate, the mask and the suffixes that p asks for.
func (e *encoder) vectorOp(p *mach.Placed, as obj.As, n int32, operands ...obj.Addr) {
	var room [5]obj.Addr
	all, last := room[:0], len(operands)-1
	masked := p.In[argMask] != mach.NoReg
	if p.Flags&withImm != 0 {
		all = append(all, immediate(n))
	} else if masked && !e.evex {
		all = append(all, e.whole(p.In[argMask]))
	}
	all = append(all, operands[:last]...)
	if masked && e.evex {
		all = append(all, e.whole(p.In[argMask]))
	}
	suffix := 0
	if e.evex {
		if name, ok := evexNames[as]; ok {
			as = name
		}
		if p.MemArg >= 0 && p.Flags&mach.Broadcasts != 0 && (p.Mem.Kind == homeWord || p.Mem.Kind == homeConst) {
			suffix |= suffixBroadcast
		}
		if p.Flags&zeroing != 0 {
			suffix |= suffixZero
		}
	}
	e.emit(as, append(all, operands[last])...).Scond = suffixes[suffix]
}

func (e *encoder) instruction(p *mach.Placed) {
	as := obj.As(p.Aux)
	switch p.Op {
	case mach.OpLabel:
		e.place(p.Label)
	case mach.OpJump:
		e.jump(obj.AJMP, p.Label)
	case mach.OpMove:
		if p.Out != p.In[0] {
			e.emit(moves[p.Out.Class()], e.whole(p.In[0]), e.whole(p.Out))
		}
	case mach.OpSpill:
		e.emit(moves[p.In[0].Class()], e.whole(p.In[0]), e.memory(p.Mem))
	case mach.OpLoad:
		e.fetch(p.Out, p.Mem)
	case opMonadic:
		e.vectorOp(p, as, p.Imm, e.operand(p, 0), e.out(p))
	case opDyadic:
		e.dyadic(p, as)
	case opInPlace:
		e.emit(as, e.second(p), e.whole(p.Out))
	case opFMA:
		e.fma(p)
	case opTernary:
		e.ternary(p)
	case opBare:
		e.emit(as)
	case opBranch, opSetIf, opMoveIf:
		e.conditional(p, as)
	case opPoll, opYield:
		e.pause(p)
	case opReturn:
		e.leave(mach.ExitDone)
	default:
		e.access(p, as, e.address(p))
	}
}

var moves = [mach.NumClasses]obj.As{mach.Scalar: x86.AMOVQ, mach.Vector: x86.AVMOVAPS, mach.Predicate: x86.AKMOVW}

// fetch brings a value from its slot or its home.
func (e *encoder) fetch(r mach.Reg, m mach.Mem) {
	as, out, class := moves[r.Class()], e.whole(r), r.Class()
	switch {
	case m.Kind == homeConst && class == mach.Scalar:
		e.emit(x86.AMOVL, immediate(m.Disp), out)
		return
	case m.Kind == homeConst && m.Disp == 0:
		e.zero(r)
		return
	case m.Kind == homeBits && m.Disp == 0xffff:
		k0 := obj.Addr{Type: obj.TYPE_REG, Reg: x86.REG_K0}
		e.emit(x86.AKXNORW, k0, k0, out)
		return
	case m.Kind == homeAddress || m.Kind == homeTable:
		as = x86.ALEAQ
	case m.Kind == homeWord && class == mach.Scalar:
		as = x86.AMOVL
	case m.Kind == homeWord || m.Kind == homeConst && e.evex:
		as = x86.AVBROADCASTSS
	case m.Kind == homeVector:
		as = x86.AVMOVUPS
	}
	e.emit(as, e.memory(m), out)
}

func (e *encoder) zero(r mach.Reg) {
	x := e.register(r, xmmOut, 0)
	e.emit(x86.AVXORPS, x, x, x)
}

// second returns the operand of an opInPlace that is not overwritten.
func (e *encoder) second(p *mach.Placed) obj.Addr {
	switch {
	case p.Flags&withImm != 0:
		return immediate(p.Imm)
	case p.In[0] == p.Out:
		return e.operand(p, 1)
	}
	return e.operand(p, 0)
}

func (e *encoder) dyadic(p *mach.Placed, as obj.As) {
	a, b, n := e.operand(p, 0), e.operand(p, 1), p.Imm
	if p.MemArg == 0 {
		a, b, n = b, a, p.Disp // a comparison's swapped predicate
	}
	e.vectorOp(p, as, n, b, a, e.out(p))
}

// roles returns which of three operands is overwritten, which must be in a register, and which may be in memory.
func roles(p *mach.Placed) (target, middle, last int) {
	for p.Tie>>target&1 == 0 || p.In[target] != p.Out {
		target++
	}
	middle, last = (target+1)%3, (target+2)%3
	if middle == int(p.MemArg) {
		middle, last = last, middle
	}
	return target, middle, last
}

func (e *encoder) fma(p *mach.Placed) {
	target, middle, last := roles(p)
	forms := &fmaForms[p.Aux]
	as := forms.as132
	if target == 2 {
		as = forms.as231
	} else if last == 2 {
		as = forms.as213
	}
	e.vectorOp(p, as, 0, e.operand(p, last), e.operand(p, middle), e.out(p))
}

func (e *encoder) ternary(p *mach.Placed) {
	target, middle, last := roles(p)
	var table int32
	for row := range 8 {
		source := row>>2<<(2-target) | row>>1&1<<(2-middle) | row&1<<(2-last)
		table |= p.Imm >> source & 1 << row
	}
	p.Flags |= withImm
	e.vectorOp(p, x86.AVPTERNLOGD, table, e.operand(p, last), e.operand(p, middle), e.out(p))
}

func (e *encoder) conditional(p *mach.Placed, test obj.As) {
	if p.Flags&withImm != 0 {
		e.emit(test, e.operand(p, 0), immediate(p.Imm))
	} else {
		e.emit(test, e.operand(p, 0), e.operand(p, 1))
	}
	c := cond(p.Disp)
	switch p.Op {
	case opBranch:
		if p.Flags&mach.Inverted != 0 {
			c ^= 1
		}
		e.jump(conds[c].jump, p.Label)
	case opSetIf:
		out := e.whole(p.Out)
		e.emit(conds[c].set, obj.Addr{}, out)
		e.emit(x86.AMOVBLZX, out, out)
		e.emit(x86.ANEGL, obj.Addr{}, out)
	default:
		from := p.In[2]
		if from == p.Out {
			from, c = p.In[3], c^1
		}
		e.emit(conds[c].move, e.whole(from), e.whole(p.Out))
	}
}

// access encodes the instructions that have an address.
func (e *encoder) access(p *mach.Placed, as obj.As, at obj.Addr) {
	hasValue := p.In[2] != mach.NoReg
	switch {
	case p.Op == opLoad && hasValue:
		e.vectorOp(p, as, p.Imm, at, e.operand(p, 2), e.out(p))
	case p.Op == opLoad:
		e.vectorOp(p, as, p.Imm, at, e.out(p))
	case p.Op == opStore && hasValue:
		e.vectorOp(p, as, p.Imm, e.operand(p, 2), at)
	case p.Op == opStore:
		e.emit(as, immediate(p.Imm), at)
	case p.Op == opMaskStore:
		e.emit(x86.AVMASKMOVPS, e.operand(p, 2), e.whole(p.In[argMask]), at)
	case p.Op == opPrefetch:
		e.emit(x86.APREFETCHT0, at)
	case p.Op == opGather && e.evex:
		e.zero(p.Out)
		e.emit(as, at, e.whole(p.In[argMask]), e.out(p))
	case p.Op == opGather:
		all := e.whole(p.Temp)
		e.zero(p.Out)
		e.emit(x86.AVPCMPEQD, all, all, all)
		e.emit(as, all, at, e.out(p))
	case p.Op == opAtomicAdd:
		e.emit(x86.ALOCK)
		e.emit(x86.AXADDL, e.whole(p.Out), at)
	default:
		ax := e.whole(e.machine.Target.Scratch)
		e.emit(x86.AMOVL, e.whole(p.In[3]), ax)
		e.emit(x86.ALOCK)
		e.emit(x86.ACMPXCHGL, e.whole(p.In[2]), at)
		e.emit(x86.AMOVL, ax, e.whole(p.Out))
	}
}
