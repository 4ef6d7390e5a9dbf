package mach

// join is the allocator's record of a label.
type join struct {
	regs   state   // where values are on entry
	held   RegSet  // the registers that regs names
	edges  []int32 // the branches to it, in Allocator.edges
	liveIn []VReg  // for a loop, what it uses but does not define, in order of first use
}

// edge is the allocator's record of a branch.
type edge struct {
	regs        state  // where values are when it is taken
	keep        RegSet // what must survive if its moves come before it
	at          int32
	conditional bool
}

const (
	nearUse   = 48  // a use within this many instructions of a label counts as near it
	smallLoop = 400 // a longer loop gains little from having its constants in registers
)

// branch records an edge, and leaves its moves for later.
func (a *Allocator) branch(p *Placed) {
	j, args := &a.joins[p.Label], a.f.edgeArgs(&p.Inst)
	for k, param := range a.f.params(p.Label) {
		if arg := &a.values[args[k]]; param != 0 && len(j.edges) == 0 && arg.end == a.at {
			a.values[param].want = arg.reg
		}
	}
	j.edges = append(j.edges, int32(len(a.edges)))
	a.edges = append(a.edges, edge{regs: a.regs, at: a.at, conditional: p.Op != OpJump})
	for k, param := range a.f.params(p.Label) {
		if r := a.values[args[k]].reg; param != 0 && r != NoReg && args[k] != param {
			a.lastRead[r] = a.at
		}
	}
	a.releaseDead()
	keep := a.held()
	for c := range keep {
		keep[c] |= a.locked[c]
	}
	a.edges[len(a.edges)-1].keep = keep
	a.body = append(a.body, *p)
}

// evict takes r from its value. If that has sat there unread since the head of a loop, the loop never
// needed it in a register: the head forgets it too, and no branch back has to reload it.
func (a *Allocator) evict(r Reg) {
	v := a.regs[r]
	a.release(r)
	since := int32(never)
	for n := len(a.open) - 1; n >= 0; n-- {
		j, head := &a.joins[a.open[n]], a.f.labels[a.open[n]].at
		if j.regs[r] != v || a.lastRead[r] > head {
			break
		}
		if val := &a.values[v]; val.def == head {
			val.slotOnly, val.spilled, val.want = true, true, NoReg
		}
		since = head
	}
	if since == never {
		return
	}
	for e := len(a.edges) - 1; e >= 0 && a.edges[e].at > since; e-- {
		if a.edges[e].regs[r] == v {
			a.edges[e].regs[r] = 0
		}
		if l := a.f.insts[a.edges[e].at].Label; a.f.labels[l].at >= since {
			a.joins[l].forget(v, r)
		}
	}
	for _, l := range a.open {
		if a.f.labels[l].at >= since {
			a.joins[l].forget(v, r)
		}
	}
}

func (j *join) forget(v VReg, r Reg) {
	if j.regs[r] == v {
		j.regs[r] = 0
		j.held.remove(r)
	}
}

// enter decides where values are at a label. It follows the first conditional branch there, which has
// no room for moves, or else the last jump.
func (a *Allocator) enter(in *Inst) {
	j, l := &a.joins[in.Label], &a.f.labels[in.Label]
	primary := &a.edges[j.edges[len(j.edges)-1]]
	for _, e := range j.edges {
		if a.edges[e].conditional {
			primary = &a.edges[e]
			break
		}
	}
	for r := range a.held().All {
		a.release(r)
	}
	for r := range a.target.Regs.All {
		if v := primary.regs[r]; v != 0 && a.values[v].end > a.at && a.stays(j, v, r) {
			a.assign(v, r)
		}
	}
	a.placeParams(in.Label, primary)
	if l.loop {
		a.preload(j, in.Aux == 1 && l.end-l.at < smallLoop)
		a.open = append(a.open, in.Label)
	}
	for _, p := range a.f.params(in.Label) {
		if val := &a.values[p]; p != 0 {
			val.want, val.slotOnly, val.spilled = val.reg, val.reg == NoReg, val.reg == NoReg
		}
	}
	j.regs, j.held = a.regs, a.held()
	a.emit(*in)
}

// stays reports whether v should be in r at a label: if every branch there has it in a register, or if
// only jumps have to load it and it is needed soon.
func (a *Allocator) stays(j *join, v VReg, r Reg) bool {
	val := &a.values[v]
	for _, n := range j.edges {
		e := &a.edges[n]
		if e.regs[r] == v {
			continue
		}
		// The layout cannot tell whether a home's base is defined on this path.
		if e.regs.find(v, val.class) == NoReg && (e.conditional || val.home.Base != 0 || a.nextUse(val)-a.at > nearUse) {
			return false
		}
	}
	for _, n := range j.edges {
		if e := &a.edges[n]; e.regs[r] != v {
			a.lastRead[r] = a.at
			if from := e.regs.find(v, val.class); from != NoReg {
				a.lastRead[from] = a.at
			}
		}
	}
	return true
}

// placeParams gives each parameter the register of its argument, or another, or leaves it in its slot.
func (a *Allocator) placeParams(l Label, primary *edge) {
	params, args := a.f.params(l), a.f.edgeArgs(&a.f.insts[primary.at])
	for k, p := range params {
		if p == 0 {
			continue
		}
		a.values[p].from = args[k]
		if r := primary.regs.find(args[k], a.values[p].class); a.free.Has(r) {
			a.assign(p, r)
		}
	}
	for k, p := range params {
		val, arg := &a.values[p], &a.values[args[k]]
		if p == 0 {
			continue
		}
		inSlot := !a.f.labels[l].loop && !arg.hasHome() && arg.end < a.at && primary.regs.find(args[k], val.class) == NoReg
		if val.reg == NoReg && !inSlot {
			a.admit(p, a.paramWish(l, k))
		}
	}
}

// paramWish returns a free register in which some branch has a label's argument k, or the parameter's own wish.
func (a *Allocator) paramWish(l Label, k int) Reg {
	p := a.f.params(l)[k]
	for _, n := range a.joins[l].edges {
		e := &a.edges[n]
		if r := e.regs.find(a.f.edgeArgs(&a.f.insts[e.at])[k], a.values[p].class); a.free.Has(r) {
			return r
		}
	}
	return a.wish(a.values[p].flowsTo)
}

// admit gives v a register at a label, if one is free or holds a value that is needed later than v.
func (a *Allocator) admit(v VReg, wish Reg) bool {
	val := &a.values[v]
	if a.free[val.class] == 0 {
		r, _ := a.victim(val.class)
		if r == NoReg || a.nextUse(&a.values[a.regs[r]]) <= a.nextUse(val) {
			return false
		}
		a.evict(r)
	}
	a.assign(v, a.take(val.class, wish))
	return true
}

// preload brings what a loop uses into registers before it starts.
func (a *Allocator) preload(j *join, vectorHomes bool) {
	var full [NumClasses]bool
	for _, v := range j.liveIn {
		val := &a.values[v]
		cheap := val.hasHome() && val.class == Vector && val.home.Form != FormComputed
		if val.reg == NoReg && !full[val.class] && (vectorHomes || !cheap) {
			full[val.class] = !a.admit(v, NoReg)
		}
	}
}
