package mach

import (
	"fmt"
	"maps"
	"slices"
)

// facts says which values each location is known to hold.
type facts map[location][]VReg

// Check proves that on every path through p, each operand holds the value that f names for it. It
// shares no reasoning with the allocator. It is slow, and meant for tests.
func Check(f *Func, t *Target, p *Program) error {
	c := checker{f: f, target: t, entry: make([]facts, p.Labels)}
	for c.changed = true; c.changed && c.err == nil; {
		c.changed, c.now = false, facts{}
		for i := range p.Code {
			if c.step(&p.Code[i]); c.err != nil {
				return fmt.Errorf("instruction %d, %+v: %w", i, p.Code[i], c.err)
			}
		}
	}
	return nil
}

// Facts only shrink from one round to the next, so an error in any round is real.
type checker struct {
	f       *Func
	target  *Target
	entry   []facts // by label; nil until a branch reaches it
	now     facts   // nil where nothing falls through
	changed bool
	err     error
}

func (c *checker) step(p *Placed) {
	if p.Op == OpLabel {
		c.now = maps.Clone(c.entry[p.Label])
		return
	}
	if c.now == nil {
		return
	}
	for k, v := range p.Args {
		if k == int(p.MemArg) && v != 0 {
			c.expectMem(p.Mem, v)
		} else if v != 0 {
			c.expect(location(p.In[k]), v)
		}
	}
	c.checkConstraints(p)
	var result []VReg
	switch {
	case p.Op == OpSpill:
		c.now[slotAt(p.Mem.Disp)] = c.now[location(p.In[0])]
	case p.Op == OpMove:
		result = c.now[location(p.In[0])]
	case p.Op == OpLoad && p.Mem.Kind == 0:
		result = c.now[slotAt(p.Mem.Disp)]
	case p.Op == OpLoad:
		result = p.Args[:1]
	}
	if p.Flags&Scratch != 0 {
		delete(c.now, location(c.target.Scratch))
	}
	delete(c.now, location(p.Temp))
	if p.Dst != 0 {
		c.now = rename(c.now, []VReg{p.Dst}, nil)
		result = append(slices.Clone(result), p.Dst)
	}
	if p.Out != NoReg {
		c.now[location(p.Out)] = result
	}
	if p.Flags&Branch != 0 {
		c.branch(p)
	}
}

func (c *checker) expect(l location, v VReg) {
	if !slices.Contains(c.now[l], v) {
		c.err = fmt.Errorf("location %d holds %v, not %d", l, c.now[l], v)
	}
}

func (c *checker) expectMem(m Mem, v VReg) {
	switch home := c.f.vregs[v].home; {
	case m.Kind == 0:
		c.expect(slotAt(m.Disp), v)
	case m.Kind != home.Kind || m.Disp != home.Disp:
		c.err = fmt.Errorf("%+v is not the home of %d", m, v)
	case home.Base != 0:
		c.expect(location(m.Base), home.Base)
	}
}

func (c *checker) checkConstraints(p *Placed) {
	tied := p.Tie == 0
	for k, r := range p.In {
		switch {
		case r == NoReg:
		case r == p.Temp || p.Flags&Scratch != 0 && r == c.target.Scratch:
			c.err = fmt.Errorf("operand %d is in a register that the instruction overwrites", k)
		case r == p.Out && p.Tie>>k&1 != 0:
			tied = true
		case r == p.Out && p.Flags&Early != 0:
			c.err = fmt.Errorf("operand %d shares an early result's register", k)
		}
	}
	if !tied {
		c.err = fmt.Errorf("the result is in no tied operand's register")
	}
}

func (c *checker) branch(p *Placed) {
	out := maps.Clone(c.now)
	if int(p.Label) < len(c.f.labels) {
		out = rename(out, c.f.params(p.Label), c.f.edgeArgs(&p.Inst))
	}
	if p.Op == OpJump {
		c.now = nil
	}
	old := c.entry[p.Label]
	if old == nil {
		c.entry[p.Label], c.changed = out, true
		return
	}
	for l, values := range old {
		kept := slices.DeleteFunc(slices.Clone(values), func(v VReg) bool { return !slices.Contains(out[l], v) })
		if len(kept) < len(values) {
			old[l], c.changed = kept, true
		}
	}
}

// rename updates facts for a new definition of each name, as a copy of its source if there are sources.
func rename(known facts, names, sources []VReg) facts {
	for l, values := range known {
		if sources == nil && len(names) == 1 && !slices.Contains(values, names[0]) {
			continue
		}
		next := slices.DeleteFunc(slices.Clone(values), func(v VReg) bool { return slices.Contains(names, v) })
		for k, source := range sources {
			if names[k] != 0 && slices.Contains(values, source) {
				next = append(next, names[k])
			}
		}
		known[l] = next
	}
	return known
}
