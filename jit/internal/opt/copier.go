package opt

import "github.com/kiln/kiln/jit/ir"

// A copier copies a routine through a writer. A pass takes over the instructions that concern it.
type copier struct {
	*writer
	outline
	src     *ir.Func
	values  []ir.Value // by source value
	targets []int32    // by source label: the new label plus one, while jumps to it are being written
	// visit writes the reachable source instruction v, and returns the last one that it has dealt with.
	visit func(v ir.Value, in *ir.Instr) ir.Value
}

func newCopier(src *ir.Func) *copier {
	c := &copier{
		writer: newWriter(src), outline: newOutline(src), src: src,
		values: make([]ir.Value, len(src.Code)), targets: make([]int32, src.Labels),
	}
	c.visit = c.copy
	return c
}

// run copies the whole routine.
func (c *copier) run() *ir.Func {
	c.span(1, ir.Value(len(c.src.Code)-1))
	return c.finish()
}

// span copies the instructions from start up to, but not including, end.
func (c *copier) span(start, end ir.Value) {
	for v := start; v < end; v++ {
		in := &c.src.Code[v]
		if in.Op == ir.OpLabel || !c.unreachable && in.Op != ir.OpNop && !in.Op.Placeless() {
			c.now = v
			v = c.visit(v, in)
		}
	}
}

// value returns what a source value has become.
func (c *copier) value(v ir.Value) ir.Value {
	w := c.values[v]
	if w == ir.None && v != ir.None || c.hidden[w] {
		return c.firstUse(v)
	}
	return w
}

func (c *copier) firstUse(v ir.Value) ir.Value {
	if !c.src.Code[v].Op.Placeless() {
		invalid("v%d (%v) is used by v%d (%v), outside the body that made it", v, c.src.Code[v].Op, c.now, c.src.Code[c.now].Op)
	}
	c.values[v] = c.place(c.src.Code[v])
	return c.values[v]
}

// operands returns in with its operands replaced by what they have become.
func (c *copier) operands(in *ir.Instr) ir.Instr {
	out := *in
	for i, a := range in.Args[:len(in.Op.Info().In)] {
		out.Args[i] = c.value(a)
	}
	return out
}

func (c *copier) edgeArgs(in *ir.Instr) []ir.Value {
	args := c.src.EdgeArgs(in)
	out := make([]ir.Value, len(args))
	for i, a := range args {
		out[i] = c.value(a)
	}
	return out
}

func (c *copier) target(label int32) int32 {
	if c.targets[label] == 0 {
		c.targets[label] = c.newLabel() + 1
	}
	return c.targets[label] - 1
}

// entersLoop reports whether in is the jump into a loop.
func (c *copier) entersLoop(v ir.Value, in *ir.Instr) bool {
	return in.Op == ir.OpJump && c.src.Code[v+1].Op == ir.OpLoop && c.src.Code[v+1].Imm == in.Imm
}

// copy is the visit that changes nothing.
func (c *copier) copy(v ir.Value, in *ir.Instr) ir.Value {
	switch in.Op {
	case ir.OpJump:
		if c.entersLoop(v, in) {
			return c.copyLoop(v+1, c.edgeArgs(in), nil)
		}
		c.jump(c.target(in.Imm), c.edgeArgs(in))
	case ir.OpBranch:
		c.branch(c.value(in.Args[0]), in.Flags, c.target(in.Imm), c.edgeArgs(in))
	case ir.OpLabel:
		return c.copyLabel(v, nil)
	default:
		c.values[v] = c.Emit(c.operands(in))
	}
	return v
}

// copyLabel copies a label and its phis, and returns the last of them.
func (c *copier) copyLabel(v ir.Value, shapes []ir.Shape) ir.Value {
	label := c.src.Code[v].Imm
	if c.targets[label] != 0 {
		copy(c.values[v+1:], c.label(c.target(label), shapes))
		c.targets[label] = 0
	}
	return v + ir.Value(c.src.Phis(v))
}

// copyLoop copies a loop, entering it with args, and returns its last instruction.
// A parameter that never changes is dropped.
func (c *copier) copyLoop(head ir.Value, args []ir.Value, carried []int32) ir.Value {
	end := c.labels[c.src.Code[head].Imm].end
	back := c.src.EdgeArgs(&c.src.Code[end])
	var kept []int
	var initial []ir.Value
	var shapes []ir.Shape
	for i, arg := range args {
		phi := head + 1 + ir.Value(i)
		if back[i] == phi || back[i] < head && c.values[back[i]] == arg {
			c.values[phi] = arg
		} else {
			kept, initial, shapes = append(kept, i), append(initial, arg), append(shapes, c.src.Code[phi].Shape)
		}
	}
	first := c.beginLoop(c.src.Code[head].Flags, initial, shapes, carried)
	for n, i := range kept {
		c.values[int(head)+1+i] = first + ir.Value(n)
	}
	c.span(head+1+ir.Value(len(args)), end)
	var next []ir.Value
	if !c.unreachable {
		for _, i := range kept {
			next = append(next, c.value(back[i]))
		}
	}
	c.endLoop(next)
	return end
}
