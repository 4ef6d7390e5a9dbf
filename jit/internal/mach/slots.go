package mach

// slots hands out frame memory. Two values share a slot if their ranges in the layout do not overlap.
type slots struct {
	all      []slot
	free     [NumClasses][]int32
	expiring []int32 // by place, a list through links of the slots whose hold ends there
	links    []struct{ slot, next int32 }
	spare    [NumClasses][2]int32 // for the moves of edges; assigned on demand
}

type slot struct {
	class  Class
	offset int32
	busy   int32 // the end of its last value
	hold   int32 // until here it is kept for a value that its last one flows to
}

func (a *Allocator) newSlot(c Class) int32 {
	size := a.target.SlotSize[c]
	offset := (a.program.FrameSize + size - 1) &^ (size - 1)
	a.program.FrameSize = offset + size
	a.slots.all = append(a.slots.all, slot{class: c, offset: offset})
	return int32(len(a.slots.all) - 1)
}

// assignSlots gives every spilled value a slot: if possible that of the value it comes from or goes to.
func (a *Allocator) assignSlots(first int32) {
	s := &a.slots
	a.program.FrameSize = first
	s.all, s.links, s.spare = append(s.all[:0], slot{}), resize(s.links, 1), [NumClasses][2]int32{}
	for c := range s.free {
		s.free[c] = s.free[c][:0]
	}
	s.expiring = resize(s.expiring, len(a.f.insts))
	clear(s.expiring)
	for i := range a.f.insts {
		for n := s.expiring[i]; n != 0; n = s.links[n].next {
			id := s.links[n].slot
			s.free[s.all[id].class] = append(s.free[s.all[id].class], id)
		}
		if in := &a.f.insts[i]; in.Op == OpLabel {
			for _, p := range a.f.params(in.Label) {
				a.assignSlot(&a.values[p], int32(i))
			}
		} else if in.Op != opNone {
			a.assignSlot(&a.values[in.Dst], int32(i))
		}
	}
}

func (a *Allocator) assignSlot(v *value, at int32) {
	if !v.spilled {
		return
	}
	s := &a.slots
	// An instruction may write its result before it has finished reading a slot, but the spill follows it.
	for _, partner := range [...]VReg{v.flowsTo, v.from} {
		if id := a.values[partner].slot; id != 0 && s.all[id].busy <= at && v.slot == 0 {
			v.slot = id
		}
	}
	for free := &s.free[v.class]; v.slot == 0 && len(*free) > 0; *free = (*free)[:len(*free)-1] {
		if id := (*free)[len(*free)-1]; s.all[id].hold <= at {
			v.slot = id
		}
	}
	if v.slot == 0 {
		v.slot = a.newSlot(v.class)
	}
	hold := max(v.end, a.values[v.flowsTo].def+1, s.all[v.slot].hold)
	if def := &a.f.insts[v.def]; def.Op == OpLabel {
		hold = max(hold, a.f.labels[def.Label].end)
	}
	hold = min(hold, int32(len(s.expiring)-1))
	s.all[v.slot].busy, s.all[v.slot].hold = v.end, hold
	s.links = append(s.links, struct{ slot, next int32 }{v.slot, s.expiring[hold]})
	s.expiring[hold] = int32(len(s.links) - 1)
}

// spareSlot returns the frame offset of one of the two slots of class c that hold no value.
func (a *Allocator) spareSlot(c Class, n int) int32 {
	if a.slots.spare[c][n] == 0 {
		a.slots.spare[c][n] = a.newSlot(c)
	}
	return a.slots.all[a.slots.spare[c][n]].offset
}

func (a *Allocator) slotOffset(v VReg) int32 { return a.slots.all[a.values[v].slot].offset }
