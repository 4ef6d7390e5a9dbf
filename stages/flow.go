package stages

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// A shader's variables are not variables of the IR: the emitter keeps the value of each scalar as it goes, so that
// constants fold and loops can be counted. Only a construct that becomes a region of IR declares IR variables, for
// the scalars that it may change, and each jump to its end sets those that did.

// target is the end of a construct that is being emitted.
type target struct {
	label   ir.Label
	inline  bool // the construct is no region of IR: a jump just ends the list of nodes that it is in
	reached bool
	carried []carried
}

// carried is a variable that a construct may change.
type carried struct {
	*variable
	before  []alu.Scalar // its value before the construct
	held    []alu.Scalar // what vars hold for the lanes that are still inside
	vars    []alu.Var    // nil if nothing jumps to the end
	changed []bool
}

// run emits nodes, where falling off the end of the innermost region leads to tail.
// It reports whether control reaches the end of the list.
func (e *emitter) run(list []prog.Node, tail *target) bool {
	for i := range list {
		alive := false
		switch n := &list[i]; n.Kind {
		case prog.Code:
			alive = e.code(n.Code)
		case prog.Move:
			e.move(n.Moves)
			alive = true
		case prog.Jump:
			e.jump(e.targets[n.Label.Index], tail)
		case prog.Kill:
			e.discarded.Set(e.b.Bool(true))
			e.b.Break(e.end)
		case prog.If:
			alive = e.branch(n)
		case prog.Block:
			alive = e.block(n.Label, func(t *target) { e.run(n.Body, t) })
		case prog.Loop:
			alive = e.loop(n)
		}
		if !alive {
			return false
		}
	}
	return true
}

func (e *emitter) move(moves []prog.Assignment) {
	values := convert(moves, func(m prog.Assignment) []alu.Scalar { return e.get(m.From) })
	for i, m := range moves {
		e.assign(e.cell(m.To), 0, values[i])
	}
}

// begin starts a construct that is a region of IR.
func (e *emitter) begin(l *prog.Label, declare bool) *target {
	t := &target{}
	e.targets[l.Index] = t
	for _, root := range l.Writes {
		v := e.variableOf(root)
		if v == nil || v.cells == nil {
			continue
		}
		c := carried{variable: v, before: slices.Clone(e.scalars(v))}
		if declare {
			c.held, c.vars, c.changed = c.before, convert(c.before, alu.NewVar), make([]bool, len(c.before))
		}
		t.carried = append(t.carried, c)
	}
	return t
}

// inside emits a region of t's construct, and then forgets what that did to the variables.
func (e *emitter) inside(t *target, body func()) {
	outer := e.region
	e.region, e.open = len(e.open), append(e.open, true)
	body()
	e.open[e.region], e.region = false, outer
	for _, c := range t.carried {
		e.assign(c.variable, 0, c.before)
	}
}

// finish ends a construct.
func (e *emitter) finish(t *target) bool {
	for _, c := range t.carried {
		for i, changed := range c.changed {
			if changed {
				c.cells[i] = c.vars[i].Get()
			}
		}
	}
	return t.reached
}

func (e *emitter) jump(t, tail *target) {
	t.reached = true
	if t.inline {
		return
	}
	for _, c := range t.carried {
		for i, s := range e.scalars(c.variable) {
			if s != c.held[i] {
				c.vars[i].Set(s)
				c.changed[i] = true
			}
		}
	}
	if t != tail {
		e.b.Break(t.label)
	}
}

func (e *emitter) block(l *prog.Label, body func(t *target)) bool {
	t := e.begin(l, true)
	e.b.Block(func(end ir.Label) {
		t.label = end
		e.inside(t, func() { body(t) })
	})
	return e.finish(t)
}

// inline emits a construct whose one way out is at the end of what body emits.
func (e *emitter) inline(l *prog.Label, body func(t *target)) bool {
	t := &target{inline: true}
	e.targets[l.Index] = t
	body(t)
	return t.reached
}

func (e *emitter) condition(n *prog.Node) ir.Mask {
	value := e.get(n.Cond)[0]
	m := e.b.Bool(false)
	if value.Kind() == alu.KindBool {
		m = value.M()
	}
	for _, c := range n.Cases {
		m = m.Or(value.I().Eq(e.b.U(c)))
	}
	if n.Negate {
		return m.Not()
	}
	return m
}

func (e *emitter) branch(n *prog.Node) bool {
	m := e.condition(n)
	if taken, known := m.Const(); known {
		arm := n.Body
		if !taken {
			arm = n.Else
		}
		body := func(t *target) { e.run(arm, t) }
		if arm == nil {
			return true
		} else if n.Label.Breaks > 0 {
			return e.block(n.Label, body)
		}
		return e.inline(n.Label, body)
	}
	if e.loops == 0 && e.mayLinger(n) {
		e.linger(m)
		return true
	}
	t := e.begin(n.Label, n.Label.Jumps > 0)
	t.reached = n.Else == nil
	arm := func(list []prog.Node) func() {
		return func() { e.inside(t, func() { e.run(list, t) }) }
	}
	arms := func(end ir.Label) {
		if t.label = end; n.Else == nil {
			e.b.If(m, arm(n.Body))
		} else {
			e.b.IfElse(m, arm(n.Body), arm(n.Else))
		}
	}
	if n.Label.Breaks > 0 {
		e.b.Block(arms)
	} else {
		arms(ir.Label{})
	}
	return e.finish(t)
}

// mayLinger reports whether an If does nothing but discard, in a way that linger can stand for.
func (e *emitter) mayLinger(n *prog.Node) bool {
	switch first := &n.Body[0]; {
	case n.Else != nil:
		return false
	case first.Kind == prog.Kill:
		return !e.demotes
	default:
		return len(first.Code) == 1 && first.Code[0].Op == spv.OpDemoteToHelperInvocation &&
			len(n.Body) == 2 && n.Body[1].Kind == prog.Jump && n.Body[1].Label == n.Label
	}
}

// linger discards the lanes in m, but lets them run on as helpers. That needs no masking, and keeps their neighbours'
// derivatives right. Unless they were demoted for that purpose, they stop at the next loop, which they might never leave.
func (e *emitter) linger(m ir.Mask) {
	e.lingering = !e.demotes
	e.discarded.Set(e.discarded.Get().Or(m))
	if e.region == 0 {
		e.b.BreakIf(e.end, e.live().And(e.b.Active()).Any().Not())
	}
}

func (e *emitter) loop(n *prog.Node) bool {
	if turns, ok := e.turns(n); ok {
		body := func(t *target) { e.unroll(n, turns, t) }
		if n.Label.Jumps > 1 {
			return e.block(n.Label, body)
		}
		return e.inline(n.Label, body)
	}
	if e.lingering && e.loops == 0 {
		e.b.BreakIf(e.end, e.discarded.Get())
	}
	t := e.begin(n.Label, true)
	back := &target{carried: t.carried}
	e.targets[n.Back.Index] = back
	e.loops++
	e.b.Loop(func(end ir.Label) {
		t.label = end
		e.inside(t, func() {
			for i := range t.carried {
				c := &t.carried[i]
				c.held = convert(c.vars, alu.Var.Get)
				e.assign(c.variable, 0, c.held)
			}
			if e.run(n.Body, back); !back.reached {
				e.b.Break(end) // every lane has left by now
			}
		})
	})
	e.loops--
	return e.finish(t)
}

// Unrolling turns indices into constants and lets the optimizer move what is constant over a draw out of the
// host's loop, but takes time to compile. The limits are in IR instructions.
const (
	unrollTurns = 32
	unrollAny   = 400  // for the whole of a loop of many turns
	unrollFew   = 1600 // for one of at most fewTurns
	fewTurns    = 4
	unrollTotal = 8000 // for all the loops of a shader
)

// turns returns how often a loop runs, if that is known and the loop is worth unrolling.
func (e *emitter) turns(n *prog.Node) (turns int, ok bool) {
	c, size := n.Counter, n.Label.Size
	if c == nil || size.Private > 0 {
		return 0, false
	}
	counter := e.scalars(e.variableOf(c.Of))[0]
	apply := func(v *prog.Value) alu.Scalar {
		return v.Apply(e.b, convert(v.Args, func(arg *prog.Value) []alu.Scalar {
			if arg.Const != nil {
				return e.get(arg)
			}
			return []alu.Scalar{counter}
		}))[0]
	}
	if _, known := counter.Const(); !known {
		return 0, false
	}
	for ; ; turns++ {
		cost := turns * size.Cost
		test, known := apply(c.Exit.Cond).Const()
		if !known || turns > unrollTurns || cost > unrollFew || cost > unrollAny && turns > fewTurns {
			return 0, false
		} else if (test != 0) != c.Exit.Negate {
			break
		}
		counter = apply(c.Step)
	}
	total := prog.Size{Cost: e.copied.Cost + turns*size.Cost, Work: e.copied.Work + turns*size.Work}
	if total.Cost > unrollTotal || total.Work > prog.MaxWork {
		return 0, false
	}
	e.copied = total
	return turns, true
}

// unroll emits a counted loop, whose body is its test, its exit and the rest.
func (e *emitter) unroll(n *prog.Node, turns int, end *target) {
	test, rest := n.Body[:1], n.Body[2:]
	for range turns {
		if !e.run(test, nil) || !e.inline(n.Back, func(back *target) { e.run(rest, back) }) {
			return
		}
	}
	if e.run(test, nil) {
		e.run(n.Counter.Exit.Body, end)
	}
}
