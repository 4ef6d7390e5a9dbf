package mach

import "slices"

// A location is a register if it is below numRegs, and otherwise a frame offset plus numRegs.
type location int32

func slotAt(offset int32) location { return location(offset) + location(numRegs) }
func (l location) isReg() bool     { return int(l) < numRegs }
func (l location) mem() Mem        { return Mem{Base: NoReg, Disp: int32(l) - int32(numRegs)} }

// A move carries a value across an edge.
type move struct {
	to, from location // from is unused for a value that comes from its home
	v        VReg
}

// mover holds the work of one edge.
type mover struct {
	moves, fetches []move
	busy, written  RegSet
	stores         bool
	code, stubs    []Placed
	readers        map[location]int32 // how many pending moves read each location
}

// transfers calls do for each value that a label expects: with the register that it expects it in, or
// with NoReg for the slot of param.
func (a *Allocator) transfers(e *edge, do func(v, param VReg, to Reg)) {
	in := &a.f.insts[e.at]
	j, head, args := &a.joins[in.Label], a.f.labels[in.Label].at, a.f.edgeArgs(in)
	for r := range j.held.All {
		if v := j.regs[r]; a.values[v].def != head && e.regs[r] != v {
			do(v, 0, r)
		}
	}
	for k, p := range a.f.params(in.Label) {
		if p != 0 {
			do(args[k], p, a.values[p].want)
		}
	}
}

// markEdgeSpills finds the values that edges read from their slots.
func (a *Allocator) markEdgeSpills() {
	for n := range a.edges {
		e := &a.edges[n]
		target := &a.joins[a.f.insts[e.at].Label].regs
		a.transfers(e, func(v, _ VReg, _ Reg) {
			if e.regs.find(v, a.values[v].class) != NoReg {
				return
			}
			for a.values[v].hasHome() {
				if v = a.values[v].home.Base; v == 0 || target.find(v, Scalar) != NoReg {
					return
				}
			}
			a.values[v].spilled = true
		})
	}
}

// finish writes the program: the body with its spills and the moves of its edges, then the stubs of
// the conditional branches whose moves fit nowhere else.
func (a *Allocator) finish() {
	m, code, edges := &a.mover, slices.Grow(a.program.Code, len(a.body)*5/4), a.edges
	m.stubs = m.stubs[:0]
	spill := func(v VReg, r Reg) {
		if val := &a.values[v]; val.spilled && !val.slotOnly {
			p := blank(Inst{Op: OpSpill})
			p.In[0], p.Mem = r, Mem{Base: NoReg, Disp: a.slotOffset(v)}
			code = append(code, p)
		}
	}
	for i := range a.body {
		p := &a.body[i]
		if p.MemArg >= 0 && p.Mem.Kind == 0 {
			p.Mem.Disp = a.slotOffset(VReg(p.Mem.Disp))
		}
		switch {
		case p.Flags&Branch != 0:
			code = a.appendBranch(code, p, &edges[0])
			edges = edges[1:]
		case p.Op == OpLabel:
			code = append(code, *p)
			for _, v := range a.f.params(p.Label) {
				spill(v, a.values[v].want)
			}
		default:
			code = append(code, *p)
			spill(p.Dst, p.Out)
		}
	}
	a.program.Code, a.program.spare = append(code, m.stubs...), a.body
}

func (a *Allocator) appendBranch(code []Placed, p *Placed, e *edge) []Placed {
	m := &a.mover
	a.resolve(e)
	backward := a.f.labels[p.Label].at < e.at
	if !e.conditional || !m.stores && !m.written.meets(&e.keep) && (backward || len(m.code) <= 4) {
		return append(append(code, m.code...), *p)
	}
	detour := Label(a.program.Labels)
	a.program.Labels++
	jump := blank(Inst{Op: OpJump, Flags: Branch, Label: p.Label, edge: p.edge})
	mark := blank(Inst{Op: OpLabel, Label: detour})
	p.Label = detour
	if backward { // likely taken, so the moves stay in line
		p.Flags ^= Inverted
		return append(append(append(code, *p), m.code...), jump, mark)
	}
	m.stubs = append(append(append(m.stubs, mark), m.code...), jump)
	return append(code, *p)
}

// resolve leaves in mover.code what takes the values of an edge to where its label expects them.
func (a *Allocator) resolve(e *edge) {
	m, j := &a.mover, &a.joins[a.f.insts[e.at].Label]
	m.moves, m.fetches, m.code = m.moves[:0], m.fetches[:0], m.code[:0]
	m.busy, m.written, m.stores = j.held, RegSet{}, false
	a.transfers(e, func(v, param VReg, to Reg) {
		mv := move{to: location(to), v: v}
		if to == NoReg {
			mv.to = slotAt(a.slotOffset(param))
		}
		switch r := e.regs.find(v, a.values[v].class); {
		case r != NoReg:
			mv.from = location(r)
			m.busy.add(r)
		case a.values[v].hasHome():
			m.fetches = append(m.fetches, mv)
			return
		default:
			mv.from = slotAt(a.slotOffset(v))
		}
		if mv.from != mv.to {
			m.moves = append(m.moves, mv)
		}
	})
	a.orderMoves()
	// A base is older than the values that it is the home of, so it comes first.
	slices.SortFunc(m.fetches, func(x, y move) int { return int(x.v - y.v) })
	for _, mv := range m.fetches {
		if mv.to.isReg() {
			a.fetch(mv.v, Reg(mv.to), j)
			continue
		}
		a.withTemp(a.values[mv.v].class, func(r Reg) {
			a.fetch(mv.v, r, j)
			a.transfer(mv.to, location(r), 0)
		})
	}
}

// orderMoves emits mover.moves as if all happened at once.
func (a *Allocator) orderMoves() {
	m := &a.mover
	if m.readers == nil {
		m.readers = map[location]int32{}
	}
	for _, mv := range m.moves {
		m.readers[mv.from]++
	}
	for pending := m.moves; len(pending) > 0; {
		blocked := pending[:0]
		for _, mv := range pending {
			if m.readers[mv.to] > 0 {
				blocked = append(blocked, mv)
				continue
			}
			a.transfer(mv.to, mv.from, a.values[mv.v].class)
			m.readers[mv.from]--
		}
		if len(blocked) == len(pending) { // only cycles are left: set one value aside
			first := &blocked[0]
			c := a.values[first.v].class
			var aside location
			if free := a.target.Regs[c] &^ m.busy[c]; free != 0 {
				aside = location(lowest(c, free))
				m.busy.add(Reg(aside))
			} else {
				aside = slotAt(a.spareSlot(c, 0))
			}
			a.transfer(aside, first.from, c)
			m.readers[first.from]--
			m.readers[aside]++
			first.from = aside
		}
		pending = blocked
	}
	clear(m.readers)
}

// transfer emits one move. The class matters only between two slots.
func (a *Allocator) transfer(to, from location, c Class) {
	m := &a.mover
	p := blank(Inst{Op: OpMove})
	switch {
	case !to.isReg() && !from.isReg():
		a.withTemp(c, func(r Reg) {
			a.transfer(location(r), from, c)
			a.transfer(to, location(r), c)
		})
		return
	case !to.isReg():
		p.Op, p.In[0], p.Mem = OpSpill, Reg(from), to.mem()
		m.stores = true
	case !from.isReg():
		p.Op, p.Out, p.Mem, p.MemArg = OpLoad, Reg(to), from.mem(), 0
	default:
		p.Out, p.In[0] = Reg(to), Reg(from)
	}
	a.appendMove(p)
}

func (a *Allocator) appendMove(p Placed) {
	if p.Out != NoReg {
		a.mover.written.add(p.Out)
		a.program.Used.add(p.Out)
	}
	a.mover.code = append(a.mover.code, p)
}

// withTemp lends use a register of class c, saving and restoring one if none is free.
func (a *Allocator) withTemp(c Class, use func(Reg)) {
	if free := a.target.Regs[c] &^ a.mover.busy[c]; free != 0 {
		use(lowest(c, free))
		return
	}
	r, saved := lowest(c, a.target.Regs[c]), slotAt(a.spareSlot(c, 1))
	a.transfer(saved, location(r), c)
	use(r)
	a.transfer(location(r), saved, c)
}

// fetch loads v into r from its home or its slot, once all else is where j expects it.
func (a *Allocator) fetch(v VReg, r Reg, j *join) {
	val := &a.values[v]
	if !val.hasHome() {
		a.transfer(location(r), slotAt(a.slotOffset(v)), val.class)
		return
	}
	load := func(base Reg) {
		p := blank(Inst{Op: OpLoad, Args: [MaxArgs]VReg{v}})
		p.Out, p.MemArg, p.Mem = r, 0, Mem{Kind: val.home.Kind, Base: base, Disp: val.home.Disp}
		a.appendMove(p)
	}
	base := val.home.Base
	switch {
	case base == 0:
		load(NoReg)
	case j.regs.find(base, Scalar) != NoReg:
		load(j.regs.find(base, Scalar))
	case val.class == Scalar:
		a.fetch(base, r, j)
		load(r)
	default:
		a.withTemp(Scalar, func(t Reg) {
			a.fetch(base, t, j)
			load(t)
		})
	}
}
