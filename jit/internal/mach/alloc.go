package mach

// Allocation is one greedy pass in layout order, after Braun and Hack, "Register Spilling and Live-Range
// Splitting for SSA-Form Programs" (2009). When registers run out, the value whose next use is furthest
// away gives up its own. That costs no code where it happens: a value that is ever read back is stored
// once, just after its definition. Each label fixes where values are on entry (join.go), and the branches
// to it get the moves that put them there (edge.go).

import (
	"math/bits"
	"slices"
)

// An Allocator assigns registers. Its zero value is ready, and it reuses its memory.
type Allocator struct {
	f      *Func
	target *Target
	values []value
	uses   []use
	joins  []join // by label
	edges  []edge
	open   []Label // the loops around the current place, outermost first
	slots  slots

	at       int32 // the current place
	regs     state
	free     RegSet
	locked   RegSet         // what the current instruction needs
	lastRead [numRegs]int32 // the last place at which each register's contents mattered

	body    []Placed // the code without spills and the moves of edges
	mover   mover
	program Program
}

// state says which value each register holds.
type state [numRegs]VReg

// find returns the register of class c that holds v, or NoReg.
func (s *state) find(v VReg, c Class) Reg {
	for n, held := range s[32*c:][:32] {
		if held == v {
			return MakeReg(c, n)
		}
	}
	return NoReg
}

// Allocate gives f registers, and spill slots from frame offset firstSlot up. It alters f.
func (a *Allocator) Allocate(f *Func, t *Target, firstSlot int32) *Program {
	a.f, a.target = f, t
	a.joins = resize(a.joins, len(f.labels))
	for l := range a.joins {
		a.joins[l] = join{liveIn: a.joins[l].liveIn[:0], edges: a.joins[l].edges[:0]}
	}
	a.edges, a.body = a.edges[:0], slices.Grow(a.body[:0], len(f.insts)*5/4)
	a.regs, a.free, a.lastRead = state{}, t.Regs, [numRegs]int32{}
	a.program.Code, a.program.Labels, a.program.Used = a.program.Code[:0], len(f.labels), RegSet{}

	a.prune()
	a.findUses()
	a.passHints()
	for a.at = 1; int(a.at) < len(f.insts); a.at++ {
		a.locked = RegSet{}
		switch in := &f.insts[a.at]; in.Op {
		case opNone:
		case OpLabel:
			a.enter(in)
		case opLoopEnd:
			a.open = a.open[:len(a.open)-1]
			a.releaseDead()
		case opCopy, opFetch:
			a.copy(in)
		default:
			a.place(in)
		}
	}
	a.markEdgeSpills()
	a.assignSlots(firstSlot)
	a.finish()
	return &a.program
}

func (a *Allocator) assign(v VReg, r Reg) {
	a.regs[r], a.values[v].reg = v, r
	a.free.remove(r)
	a.program.Used.add(r)
}

func (a *Allocator) release(r Reg) {
	a.values[a.regs[r]].reg = NoReg
	a.regs[r] = 0
	a.free.add(r)
}

// held returns the registers that hold a value.
func (a *Allocator) held() RegSet {
	all := &a.target.Regs
	return RegSet{all[0] &^ a.free[0], all[1] &^ a.free[1], all[2] &^ a.free[2]}
}

func (a *Allocator) releaseDead() {
	for r := range a.held().All {
		if a.values[a.regs[r]].end <= a.at {
			a.release(r)
		}
	}
}

// releaseSpent frees the registers of v and of its home's base if nothing later wants them there.
func (a *Allocator) releaseSpent(v VReg) {
	for ; v != 0; v = a.values[v].home.Base {
		if val := &a.values[v]; val.reg != NoReg && val.end <= a.at {
			a.release(val.reg)
		}
	}
}

// distance says how little v deserves a register: how far away its next use is, scaled by how cheap it is to get back.
func (a *Allocator) distance(v *value) int64 {
	d := int64(a.nextUse(v) - a.at)
	switch {
	case v.end <= a.at:
		return 8 * never
	case len(a.open) > 0 && a.uses[v.next].at > a.f.labels[a.open[len(a.open)-1]].end:
		return 8*int64(len(a.f.insts)) + d // the loop has no use for it
	case v.hasHome():
		return 6 * d
	case v.spilled:
		return 3 * d
	}
	return 2 * d
}

// victim returns the unlocked register of class c whose value is least needed, and its distance.
func (a *Allocator) victim(c Class) (Reg, int64) {
	best, furthest := NoReg, int64(-1)
	for set := a.target.Regs[c] &^ a.free[c] &^ a.locked[c]; set != 0; set &= set - 1 {
		r := lowest(c, set)
		if d := a.distance(&a.values[a.regs[r]]); d > furthest {
			best, furthest = r, d
		}
	}
	return best, furthest
}

// wish returns the register that v should get so that no branch has to move it, or NoReg.
func (a *Allocator) wish(v VReg) Reg {
	for hops := 0; v != 0 && hops < 8; hops++ {
		if r := a.values[v].want; r != NoReg {
			return r
		}
		v = a.values[v].flowsTo
	}
	return NoReg
}

// take returns a free register of class c, the wished one if possible. It evicts a value if it must.
func (a *Allocator) take(c Class, wish Reg) Reg {
	free := a.free[c] &^ a.locked[c]
	if free == 0 {
		r, _ := a.victim(c)
		if r == NoReg {
			panic("mach: an instruction needs more registers than there are")
		}
		a.evict(r)
		return r
	}
	if wish != NoReg && free>>wish.Num()&1 != 0 {
		return wish
	}
	if len(a.open) > 0 { // leave alone what the loop's head expects to find again
		if rest := free &^ a.joins[a.open[len(a.open)-1]].held[c]; rest != 0 {
			free = rest
		}
	}
	return lowest(c, free)
}

// emit appends an instruction that has no operands yet.
func (a *Allocator) emit(in Inst) *Placed {
	a.body = append(a.body, blank(in))
	return &a.body[len(a.body)-1]
}

func blank(in Inst) Placed {
	return Placed{Inst: in, Out: NoReg, Temp: NoReg, In: [MaxArgs]Reg{NoReg, NoReg, NoReg, NoReg, NoReg}, MemArg: -1}
}

func (a *Allocator) emitMove(to, from Reg) {
	p := a.emit(Inst{Op: OpMove})
	p.Out, p.In[0] = to, from
	a.lastRead[from] = a.at
	a.program.Used.add(to)
}

// memory returns where v is when it is not in a register. A slot's offset is filled in by finish.
func (a *Allocator) memory(v VReg) Mem {
	val := &a.values[v]
	if !val.hasHome() {
		val.spilled = true
		return Mem{Base: NoReg, Disp: int32(v)}
	}
	return a.homeOf(val)
}

func (a *Allocator) homeOf(val *value) Mem {
	m := Mem{Kind: val.home.Kind, Base: NoReg, Disp: val.home.Disp}
	if val.home.Base != 0 {
		m.Base = a.need(val.home.Base)
	}
	return m
}

// need brings v into a register, and locks that.
func (a *Allocator) need(v VReg) Reg {
	val := &a.values[v]
	if val.reg == NoReg {
		locked := a.locked
		mem := a.memory(v)
		a.locked = locked
		a.assign(v, a.take(val.class, a.homeWish(v)))
		p := a.emit(Inst{Op: OpLoad, Args: [MaxArgs]VReg{v}})
		p.Out, p.Mem, p.MemArg = val.reg, mem, 0
	}
	a.lastRead[val.reg] = a.at
	a.locked.add(val.reg)
	return val.reg
}

// homeWish returns the register in which the head of the current loop expects v, or else v's wish.
func (a *Allocator) homeWish(v VReg) Reg {
	if n := len(a.open); n > 0 {
		if r := a.joins[a.open[n-1]].regs.find(v, a.values[v].class); r != NoReg {
			return r
		}
	}
	return a.wish(v)
}

// copy handles opCopy and opFetch.
func (a *Allocator) copy(in *Inst) {
	src, dst := in.Args[0], &a.values[in.Dst]
	from, mem := a.values[src].reg, Mem{}
	switch {
	case in.Op == opFetch:
		src, mem = in.Dst, a.homeOf(dst)
	case from == NoReg:
		mem = a.memory(src)
	default:
		a.lastRead[from] = a.at
	}
	a.locked = RegSet{}
	a.releaseSpent(src)
	wish := a.wish(in.Dst)
	if wish == NoReg {
		wish = from
	}
	a.assign(in.Dst, a.take(dst.class, wish))
	p := a.emit(Inst{Op: OpMove, Dst: in.Dst, Args: [MaxArgs]VReg{src}})
	p.Out, p.In[0] = dst.reg, from
	if from == NoReg {
		p.Op, p.Mem, p.MemArg = OpLoad, mem, 0
	}
}

// place allocates the operands and the result of a back end's instruction, or of a jump.
func (a *Allocator) place(in *Inst) {
	p := blank(*in)
	if in.Flags&Scratch != 0 {
		a.vacate(a.target.Scratch)
	}
	var absent uint8
	for k, v := range &in.Args {
		if v == 0 {
			continue
		}
		if r := a.values[v].reg; r != NoReg {
			a.locked.add(r)
		} else {
			absent |= 1 << k
		}
	}
	if in.Flags&FromSlot != 0 {
		p.MemArg = 0
	} else if absent&in.Fold != 0 {
		p.MemArg = a.chooseFold(in, absent&in.Fold)
	}
	for k, v := range &in.Args {
		if v != 0 && k != int(p.MemArg) {
			p.In[k] = a.need(v)
		}
	}
	if p.MemArg >= 0 {
		p.Mem = a.memory(in.Args[p.MemArg])
	}
	if in.Flags&Temp != 0 {
		p.Temp = a.take(Vector, NoReg)
		a.locked.add(p.Temp)
		a.program.Used.add(p.Temp)
	}
	if in.Flags&Branch != 0 {
		a.branch(&p)
		return
	}
	if in.Dst != 0 {
		a.define(&p, absent)
	} else {
		a.releaseArgs(in)
	}
	a.body = append(a.body, p)
}

func (a *Allocator) releaseArgs(in *Inst) {
	for _, v := range &in.Args {
		if v != 0 {
			a.releaseSpent(v)
		}
	}
}

// vacate empties and locks r, keeping its value in another register if one is free.
func (a *Allocator) vacate(r Reg) {
	a.locked.add(r)
	v, c := a.regs[r], r.Class()
	if v == 0 {
		return
	}
	if a.free[c] == 0 || a.values[v].end < a.at {
		a.evict(r)
		return
	}
	to := a.take(c, NoReg)
	a.emitMove(to, r)
	a.release(r)
	a.assign(v, to)
}

// chooseFold returns the operand among candidates that is best read from memory, or -1.
func (a *Allocator) chooseFold(in *Inst, candidates uint8) int8 {
	best, bestUse := int8(-1), int32(0)
	for ; candidates != 0; candidates &= candidates - 1 {
		k := bits.TrailingZeros8(candidates)
		val := &a.values[in.Args[k]]
		form := FormMemory
		if val.hasHome() {
			form = val.home.Form
		}
		if form == FormComputed || form == FormBroadcast && in.Flags&Broadcasts == 0 ||
			in.Tie == 1<<k || repeated(in, k) || a.worthLoading(val) {
			continue
		}
		if next := a.nextUse(val); next > bestUse {
			best, bestUse = int8(k), next
		}
	}
	return best
}

func repeated(in *Inst, k int) bool {
	for j, v := range &in.Args {
		if j != k && v == in.Args[k] {
			return true
		}
	}
	return false
}

// worthLoading reports whether v is used twice more so soon that it should have a register.
func (a *Allocator) worthLoading(v *value) bool {
	a.nextUse(v)
	third := a.uses[a.uses[v.next].next].at
	if bits.OnesCount32(a.free[v.class]) > 2 {
		return third-a.at < 200
	}
	return third-a.at < 12
}

// define gives an instruction's result a register. fresh marks the operands that were loaded for it.
func (a *Allocator) define(p *Placed, fresh uint8) {
	dst, wish := &a.values[p.Dst], a.wish(p.Dst)
	switch {
	case p.Tie != 0:
		p.Out = a.overwrite(p, fresh, wish)
		a.releaseArgs(&p.Inst)
	case p.Flags&Early != 0:
		p.Out = a.take(dst.class, wish)
		a.releaseArgs(&p.Inst)
	default:
		a.releaseArgs(&p.Inst)
		a.locked = RegSet{}
		if p.Temp != NoReg {
			a.locked.add(p.Temp)
		}
		if p.Flags&Scratch != 0 {
			a.locked.add(a.target.Scratch)
		}
		p.Out = a.take(dst.class, wish)
	}
	a.assign(p.Dst, p.Out)
	if dst.end == 0 {
		a.release(p.Out)
	}
}

// overwrite frees and returns the register of one of the tied operands, copying one if none can be spared.
func (a *Allocator) overwrite(p *Placed, fresh uint8, wish Reg) Reg {
	class := a.values[p.Dst].class
	furthest := int64(never)
	if a.free[class]&^a.locked[class] == 0 {
		furthest = -1 // found only if it is needed
	}
	best, bestScore := -1, int64(-1)
	for tie := p.Tie; tie != 0; tie &= tie - 1 {
		k := bits.TrailingZeros8(tie)
		if p.In[k] == NoReg {
			continue
		}
		score := a.distance(&a.values[p.Args[k]])
		if fresh>>k&1 != 0 && !a.worthLoading(&a.values[p.Args[k]]) {
			score += never
		}
		if p.In[k] == wish && score >= never {
			score += never
		}
		if p.Flags&Early != 0 && repeated(&p.Inst, k) {
			score = 0
		}
		if score > bestScore {
			best, bestScore = k, score
		}
	}
	if furthest < 0 && bestScore < never {
		_, furthest = a.victim(class)
	}
	r := p.In[best]
	if bestScore > 0 && bestScore >= furthest {
		a.evict(r)
		return r
	}
	p.In[best] = a.take(class, wish)
	a.emitMove(p.In[best], r)
	return p.In[best]
}
