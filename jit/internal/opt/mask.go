package opt

import (
	"math"
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// maxUnguarded is the cost of code that is cheaper to run with no lane active than to branch round.
const maxUnguarded = 24

// maskBranches replaces the branches on which lanes disagree by masks and selects; see divergence.
//
// Each label at which lanes wait has a variable for the mask of those lanes, and one for each phi,
// into which a jump blends its argument. Nothing else is ever blended: inactive lanes compute
// harmless rubbish. When no lane is active, control skips to the next label at which some may wait.
func maskBranches(f *ir.Func) *ir.Func {
	m := &masker{copier: newCopier(f), places: make([]waitingPlace, f.Labels)}
	m.divergence = findDivergence(f, &m.outline)
	m.masked = true
	m.active = m.newVariable(math.MaxInt32)
	m.set(m.active, m.Const(ir.TypeMask, math.MaxUint32))
	for label, joins := range m.divergence.joins {
		if joins {
			m.opening = append(m.opening, int32(label))
		}
	}
	slices.SortFunc(m.opening, func(a, b int32) int { return int(m.labels[a].opens - m.labels[b].opens) })
	for _, e := range m.exits[1:] {
		if m.divergence.defers[e.at] {
			m.deferrals = append(m.deferrals, e.at)
		}
	}
	m.visit = m.mask
	return m.run()
}

type masker struct {
	*copier
	divergence *divergence
	active     int32          // the variable that holds the active mask
	places     []waitingPlace // by label
	opening    []int32        // the labels that have yet to be opened, in order
	deferrals  []ir.Value     // the jumps and branches whose lanes wait
	mayBeIdle  bool           // perhaps no lane is active
	unguarded  int            // the cost of what has run since that became so
}

// A waitingPlace is the state of a label at which lanes wait.
type waitingPlace struct {
	lanes    int32      // the variable of the waiting lanes; those of the phis follow it
	defaults []ir.Value // for each phi, the source value that its variable starts as, or None
	entered  ir.Value   // the active mask where the label was opened
	wasIdle  bool       // mayBeIdle there
	carrier  ir.Value   // the last loop found to carry its variables
}

func (m *masker) mask(v ir.Value, in *ir.Instr) ir.Value {
	switch in.Op {
	case ir.OpLabel:
		return m.arrive(v, in.Imm)
	case ir.OpJump, ir.OpBranch:
		m.open(v)
		return m.depart(v, in)
	case ir.OpActive:
		m.values[v] = m.get(m.active)
	default:
		m.values[v] = m.expand(m.operands(in), m.get(m.active))
	}
	return v
}

// open sets up the variables of the labels whose scope ends with the jump or branch v.
func (m *masker) open(v ir.Value) {
	for ; len(m.opening) > 0 && m.labels[m.opening[0]].opens <= v; m.opening = m.opening[1:] {
		label := m.opening[0]
		l := m.labels[label]
		if l.opens < v {
			continue // unreachable
		}
		p := waitingPlace{lanes: m.newVariable(l.at), entered: m.get(m.active), wasIdle: m.mayBeIdle}
		m.set(p.lanes, m.Const(ir.TypeMask, 0))
		for phi := l.at + 1; m.src.Code[phi].Op == ir.OpPhi; phi++ {
			usual, initial := m.usualArgument(label, phi), m.undef[m.src.Code[phi].Type]
			if usual != ir.None {
				initial = m.value(usual)
			}
			p.defaults = append(p.defaults, usual)
			m.set(m.newVariable(l.at), initial)
		}
		m.places[label] = p
	}
}

// usualArgument votes for the commonest argument of a phi among those that are known when
// its label is opened. The jumps that pass that one need blend nothing.
func (m *masker) usualArgument(label int32, phi ir.Value) (usual ir.Value) {
	votes := 0
	m.eachIncoming(m.src, label, phi, func(a ir.Value) {
		switch op := m.src.Code[a].Op; {
		case op == ir.OpUndef || a > m.labels[label].opens && !op.Placeless():
		case votes == 0 || a == usual:
			usual, votes = a, votes+1
		default:
			votes--
		}
	})
	return usual
}

// wait makes some lanes wait at the label of a jump or branch.
func (m *masker) wait(in *ir.Instr, lanes ir.Value) {
	p := &m.places[in.Imm]
	m.set(p.lanes, m.Op(ir.OpOr, m.get(p.lanes), lanes))
	for i, a := range m.src.EdgeArgs(in) {
		if variable := p.lanes + 1 + int32(i); a != p.defaults[i] {
			m.set(variable, m.Op(ir.OpSelect, lanes, m.value(a), m.get(variable)))
		}
	}
}

func (m *masker) depart(v ir.Value, in *ir.Instr) ir.Value {
	active, defers := m.get(m.active), m.divergence.defers[v]
	switch {
	case m.entersLoop(v, in):
		return m.copyLoop(v+1, m.edgeArgs(in), m.carried(m.labels[in.Imm]))
	case !m.divergence.joins[in.Imm]:
		return m.copy(v, in)
	case in.Op == ir.OpJump:
		m.wait(in, active)
		next := m.labels[in.Imm].at
		if waiting := m.divergence.nearest[v]; waiting != ir.None {
			next = min(next, waiting)
		}
		m.jump(m.target(m.src.Code[next].Imm), nil)
	case defers:
		cond, leave, stay := m.value(in.Args[0]), ir.OpAnd, ir.OpAndNot
		if in.Flags == ir.FlagUnless {
			leave, stay = stay, leave
		}
		m.wait(in, m.Op(leave, active, cond))
		m.set(m.active, m.Op(stay, active, cond))
		m.mayBeIdle = true
		m.guard(v + 1)
	default: // all lanes go, or none
		stay := m.newLabel()
		if m.branch(m.value(in.Args[0]), in.Flags^ir.FlagUnless, stay, nil); !m.unreachable {
			m.wait(in, active)
			m.jump(m.target(in.Imm), nil)
		}
		m.label(stay, nil)
	}
	return v
}

// deferralsIn returns the jumps and branches from start up to end whose lanes wait.
func (m *masker) deferralsIn(start, end ir.Value) []ir.Value {
	i, _ := slices.BinarySearch(m.deferrals, start)
	j, _ := slices.BinarySearch(m.deferrals, end)
	m.effort.spend(j - i)
	return m.deferrals[i:j]
}

// carried returns the variables that change from one turn of a loop to the next.
func (m *masker) carried(loop labelInfo) (variables []int32) {
	for _, v := range m.deferralsIn(loop.at, loop.end) {
		label := m.src.Code[v].Imm
		if p := &m.places[label]; m.labels[label].at > loop.end && p.carrier != loop.at {
			p.carrier = loop.at
			for i := range len(p.defaults) + 1 {
				variables = append(variables, p.lanes+int32(i))
			}
		}
	}
	if len(variables) > 0 {
		variables = append(variables, m.active)
	}
	return variables
}

func (m *masker) arrive(v ir.Value, label int32) ir.Value {
	if !m.divergence.joins[label] {
		m.mayBeIdle, m.unguarded = false, 0
		return m.copyLabel(v, nil)
	}
	last := m.copyLabel(v, nil)
	if m.unreachable {
		return last
	}
	p := &m.places[label]
	for i := range p.defaults {
		m.values[int(v)+1+i] = m.get(p.lanes + 1 + int32(i))
	}
	goesBeyond := func(exit ir.Value) bool { return m.labels[m.src.Code[exit].Imm].at > v }
	switch waiting := m.divergence.waiting[label]; {
	case waiting[len(waiting)-1] == v:
		m.set(m.active, m.Const(ir.TypeMask, math.MaxUint32))
		m.mayBeIdle = false
	case !slices.ContainsFunc(m.deferralsIn(m.labels[label].opens, v), goesBeyond):
		m.set(m.active, p.entered)
		m.mayBeIdle = p.wasIdle
	default:
		m.set(m.active, m.get(p.lanes))
		m.mayBeIdle = true
	}
	m.guard(last + 1)
	return last
}

// guard skips the stretch that begins at start when no lane is active, unless it is cheap and harmless.
func (m *masker) guard(start ir.Value) {
	if !m.mayBeIdle {
		m.unguarded = 0
		return
	}
	harmless, end := true, start
	for ; !m.src.Code[end].Op.Is(ir.Control); end++ {
		if in := &m.src.Code[end]; !in.Op.Placeless() && in.Op != ir.OpBitcast {
			harmless = harmless && (in.Op == ir.OpActive || mayRunEarly(m.src, in))
			m.unguarded += 1 + int(in.Op.Info().Cost)
		}
	}
	last := &m.src.Code[end]
	gathers := m.divergence.defers[end] || last.Op == ir.OpJump && m.divergence.joins[last.Imm]
	next := m.divergence.nearest[end]
	if harmless && gathers && m.unguarded <= maxUnguarded {
		return
	}
	m.branch(m.Op(ir.OpAny, m.get(m.active)), ir.FlagUnless, m.target(m.src.Code[next].Imm), nil)
	m.mayBeIdle, m.unguarded = false, 0
}
