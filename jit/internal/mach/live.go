package mach

import "math"

const never = math.MaxInt32

// value is what the allocator knows of a virtual register. Places are indices of instructions.
type value struct {
	vreg
	end        int32 // its last use, or the end of the outermost loop that uses it but does not define it
	next, last int32 // its next and last entries in Allocator.uses
	flowsTo    VReg  // a value that would like the same register
	from       VReg  // for a parameter, the argument whose slot it would like
	slot       int32 // index in Allocator.slots
	reg        Reg   // where it is now
	want       Reg   // where it should be defined
	spilled    bool  // something reads it from its slot
	slotOnly   bool  // a parameter that branches pass in its slot
}

// A use is one entry of a value's list of the places that want it in a register.
type use struct{ at, next int32 }

// prune removes the instructions and parameters that no effect depends on, and decides which loads
// can wait until they are used.
func (a *Allocator) prune() {
	f := a.f
	a.values = resize(a.values, len(f.vregs))
	for v := range a.values {
		a.values[v] = value{vreg: f.vregs[v], reg: NoReg, want: NoReg}
	}
	for again := true; again; {
		again = a.markUsed()
	}
	barrier := int32(never)
	for i := int32(len(f.insts) - 1); i > 0; i-- {
		in := &f.insts[i]
		switch v := &a.values[in.Dst]; {
		case in.Flags&Effect != 0 || in.Op == OpLabel:
			barrier = i
		case in.Dst == 0:
		case v.end == 0 || in.Op == opFetch && v.end <= barrier:
			in.Op = opNone
		case in.Op == opFetch:
			v.fetched, f.vregs[in.Dst].fetched = true, true
		}
	}
	for i, v := range f.lists {
		if a.values[v].end == 0 {
			f.lists[i] = 0
		}
	}
}

// markUsed sets the end of each used value to its last use, ignoring loops. It reports whether it
// found a loop's parameter to be used only after it had passed the branches back to the loop.
func (a *Allocator) markUsed() (again bool) {
	f := a.f
	mark := func(v VReg, at int32) {
		for ; v != 0 && a.values[v].end < at; v = a.values[v].home.Base {
			val := &a.values[v]
			if def := &f.insts[val.def]; val.end == 0 && def.Op == OpLabel && f.labels[def.Label].loop {
				again = true
			}
			val.end = at
		}
	}
	for i := int32(len(f.insts) - 1); i > 0; i-- {
		in := &f.insts[i]
		if in.Flags&(Effect|Branch) == 0 && a.values[in.Dst].end == 0 {
			continue
		}
		for _, v := range &in.Args {
			if v != 0 {
				mark(v, i)
			}
		}
		if in.Flags&Branch != 0 {
			args := f.edgeArgs(in)
			for k, p := range f.params(in.Label) {
				if a.values[p].end != 0 {
					mark(args[k], i)
				}
			}
		}
	}
	return again
}

// findUses lists each value's uses and sets its end. A value that a loop uses but does not define
// gets one more use at the loop's end, so that it counts as nearer than any that the loop does not use.
func (a *Allocator) findUses() {
	f := a.f
	for v := range a.values {
		a.values[v].end = 0
	}
	a.uses = append(a.uses[:0], use{at: never})
	a.open = a.open[:0]
	for i := int32(1); int(i) < len(f.insts); i++ {
		in := &f.insts[i]
		switch in.Op {
		case opNone:
			continue
		case OpLabel:
			if f.labels[in.Label].loop {
				if n := len(a.open); n > 0 {
					f.insts[f.labels[a.open[n-1]].at].Aux = 0
				}
				in.Aux = 1
				a.open = append(a.open, in.Label)
			}
		case opLoopEnd:
			a.open = a.open[:len(a.open)-1]
			for _, v := range a.joins[in.Label].liveIn {
				a.appendUse(&a.values[v], i)
			}
		case opFetch:
			a.addUse(a.values[in.Dst].home.Base, i, true)
		}
		for k, v := range &in.Args {
			if v != 0 {
				a.addUse(v, i, k != 0 || in.Flags&FromSlot == 0)
			}
		}
		if in.Flags&Branch != 0 {
			args := f.edgeArgs(in)
			for k, p := range f.params(in.Label) {
				if p != 0 {
					a.addUse(args[k], i, true)
					if arg := &a.values[args[k]]; args[k] != p && !arg.hasHome() {
						arg.flowsTo = p
					}
				}
			}
		}
	}
}

// addUse notes that v, and so the base of its home, is needed at the given place.
func (a *Allocator) addUse(v VReg, at int32, inReg bool) {
	for v != 0 {
		val := &a.values[v]
		val.end = max(val.end, at)
		previous := int32(0)
		if val.last != 0 {
			previous = a.uses[val.last].at
		}
		for n := len(a.open) - 1; n >= 0; n-- {
			l := &a.f.labels[a.open[n]]
			if l.at <= val.def {
				break
			}
			val.end = max(val.end, l.end)
			if j := &a.joins[a.open[n]]; inReg && previous < l.at {
				j.liveIn = append(j.liveIn, v)
			}
		}
		if inReg {
			a.appendUse(val, at)
		}
		if !val.hasHome() {
			return
		}
		// A vector in memory is mostly read from there, so its base is wanted as much as it is.
		inReg = inReg && val.class != Scalar && val.home.Form != FormComputed
		v = val.home.Base
	}
}

func (a *Allocator) appendUse(v *value, at int32) {
	if a.uses[v.last].at == at {
		return
	}
	n := int32(len(a.uses))
	a.uses = append(a.uses, use{at: at})
	if v.last == 0 {
		v.next = n
	} else {
		a.uses[v.last].next = n
	}
	v.last = n
}

// nextUse returns the first place after the current one that wants v in a register, or never.
func (a *Allocator) nextUse(v *value) int32 {
	for a.uses[v.next].at <= a.at {
		v.next = a.uses[v.next].next
	}
	return a.uses[v.next].at
}

// passHints carries the wish for a parameter's register back through instructions that overwrite an operand.
func (a *Allocator) passHints() {
	for i := int32(len(a.f.insts) - 1); i > 0; i-- {
		in := &a.f.insts[i]
		if in.Op == opNone || in.Tie == 0 && in.Op != opCopy || a.values[in.Dst].flowsTo == 0 {
			continue
		}
		for k, v := range &in.Args {
			if val := &a.values[v]; (in.Tie>>k&1 != 0 || in.Op == opCopy) && val.end == i && val.flowsTo == 0 {
				val.flowsTo = a.values[in.Dst].flowsTo
				break
			}
		}
	}
}

// resize returns a slice of length n that reuses s, with undefined contents.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(s[:cap(s)], make([]T, n-cap(s))...)[:n]
	}
	return s[:n]
}
