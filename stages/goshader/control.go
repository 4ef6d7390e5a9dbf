package goshader

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// This file builds SPIR-V's structured control flow.

// A target is a loop or a switch.
type target struct {
	label   string
	isLoop  bool
	merge   spv.ID
	next    spv.ID // a loop's continue block, or the case to fall through to
	passing []exit // the jumps that leave it for an outer target
	flags   map[exit]value
}

// An exit is where a break or a continue leads.
type exit struct {
	to        *target
	continues bool
}

func (f *function) open(label spv.ID) {
	f.block = f.put(&f.code, spv.OpLabel, 0, label)
}

// branch ends the open block, if there is one.
func (f *function) branch(to spv.ID) {
	if f.block != 0 {
		f.entered[to] = true
		f.do(spv.OpBranch, to)
	}
}

func (f *function) branchIf(condition value, yes, no spv.ID) {
	f.entered[yes], f.entered[no] = true, true
	f.do(spv.OpBranchConditional, condition.id, yes, no)
}

// construct returns the merge block of a new selection or loop, which closeConstruct opens.
func (f *function) construct() spv.ID {
	if f.depth++; f.depth > MaxNesting {
		f.unsupported("branches and cases nest over the limit of %d deep", MaxNesting)
	}
	return f.newID()
}

func (f *function) closeConstruct(merge spv.ID) {
	f.depth--
	if f.open(merge); !f.entered[merge] {
		f.do(spv.OpUnreachable)
	}
}

// ifElse branches; otherwise may be nil. A constant condition leaves out the other side, which need not be a shader's.
func (f *function) ifElse(condition value, then, otherwise func()) {
	if bits, known := f.constants[condition.id]; known {
		if bits != 0 {
			then()
		} else if otherwise != nil {
			otherwise()
		}
		return
	}
	merge := f.construct()
	yes, no := f.newID(), merge
	if otherwise != nil {
		no = f.newID()
	}
	f.do(spv.OpSelectionMerge, merge, uint32(spv.SelectionControlNone))
	f.branchIf(condition, yes, no)
	f.open(yes)
	then()
	if f.branch(merge); otherwise != nil {
		f.open(no)
		otherwise()
		f.branch(merge)
	}
	f.closeConstruct(merge)
}

// loop repeats body and post while condition, which may be nil, holds.
func (f *function) loop(label string, condition func() value, body, post func()) {
	t := &target{label: label, isLoop: true, merge: f.construct(), next: f.newID()}
	header, first := f.newID(), f.newID()
	f.branch(header)
	f.open(header)
	f.do(spv.OpLoopMerge, t.merge, t.next, uint32(spv.LoopControlNone))
	f.branch(first)
	if f.open(first); condition != nil {
		inside := f.newID()
		f.branchIf(condition(), inside, t.merge)
		f.open(inside)
	}
	f.targets = append(f.targets, t)
	body()
	f.branch(t.next)
	if f.open(t.next); f.entered[t.next] {
		if post(); f.block == 0 {
			f.unsupported("sl.Discard cannot be the post statement of a loop: call it in the body")
		}
	}
	f.branch(header)
	f.closeTarget()
}

// jump breaks or continues. SPIR-V leaves only the innermost construct, so a longer jump raises a flag, which is
// tested after each construct on the way.
func (f *function) jump(e exit) {
	inner := f.targets[len(f.targets)-1]
	switch {
	case !f.isDirect(e):
		if e.to.flags == nil {
			e.to.flags = map[exit]value{}
		}
		if _, ok := e.to.flags[e]; !ok {
			no := f.zero(f.basic(types.Bool))
			e.to.flags[e] = f.local(no.t, "", no.id)
		}
		if !slices.Contains(inner.passing, e) {
			inner.passing = append(inner.passing, e)
		}
		f.store(e.to.flags[e], f.scalar(f.basic(types.Bool), 1))
		f.branch(inner.merge)
	case e.continues:
		f.branch(e.to.next)
	default:
		f.branch(e.to.merge)
	}
}

func (f *function) isDirect(e exit) bool {
	between := f.targets[slices.Index(f.targets, e.to)+1:]
	return len(between) == 0 || e.continues && !slices.ContainsFunc(between, func(t *target) bool { return t.isLoop })
}

func (f *function) closeTarget() {
	t := f.targets[len(f.targets)-1]
	f.targets = f.targets[:len(f.targets)-1]
	f.closeConstruct(t.merge)
	for _, e := range t.passing {
		flag := e.to.flags[e]
		f.ifElse(f.load(flag), func() {
			if f.isDirect(e) {
				f.store(flag, f.zero(flag.t))
			}
			f.jump(e)
		}, nil)
	}
}

// A clause is a case of a switch.
type clause struct {
	*ast.CaseClause
	literals []uint32 // the selector's values that lead to it
}

func (f *function) switchStmt(s *ast.SwitchStmt, label string) {
	if f.statement(s.Init, ""); f.block == 0 {
		return
	}
	var tag value
	if s.Tag != nil {
		tag = f.expr(s.Tag)
	}
	clauses, numbered := make([]clause, len(s.Body.List)), s.Tag != nil && tag.t.isInteger()
	for i, c := range s.Body.List {
		clauses[i].CaseClause = c.(*ast.CaseClause)
		for _, e := range clauses[i].List {
			if numbered = numbered && f.src.Types[e].Value != nil; numbered {
				clauses[i].literals = append(clauses[i].literals, f.constants[f.expr(e).id])
			}
		}
	}
	switch {
	case numbered:
		f.switchOn(tag, clauses, label)
	case !hasBreak(s.Body):
		f.firstMatch(tag, clauses, 0, func(i int) { f.statements(clauses[i].Body) })
	default:
		chosen := f.copyOf(f.int(-1), "")
		f.firstMatch(tag, clauses, 0, func(i int) { f.store(chosen, f.int(i)) })
		for i := range clauses {
			clauses[i].literals = []uint32{uint32(i)}
		}
		f.switchOn(f.load(chosen), clauses, label)
	}
}

func hasBreak(body ast.Node) bool {
	for n := range ast.Preorder(body) {
		if s, ok := n.(*ast.BranchStmt); ok && (s.Tok == token.BREAK || s.Tok == token.FALLTHROUGH) {
			return true
		}
	}
	return false
}

// firstMatch tests clauses in order, beginning at from, and calls choose for each. A tag without a type is true.
func (f *function) firstMatch(tag value, clauses []clause, from int, choose func(int)) {
	if from < len(clauses) && clauses[from].List == nil {
		from++
	}
	if from == len(clauses) {
		if i := slices.IndexFunc(clauses, func(c clause) bool { return c.List == nil }); i >= 0 {
			choose(i)
		}
		return
	}
	matches := f.zero(f.basic(types.Bool))
	for _, e := range clauses[from].List {
		matches = f.shortCircuit(token.LOR, matches, f.isHarmless(e), func() value {
			if tag.t == nil {
				return f.expr(e)
			}
			return f.equal(tag, f.expr(e))
		})
	}
	f.ifElse(matches, func() { choose(from) }, func() { f.firstMatch(tag, clauses, from+1, choose) })
}

func (f *function) switchOn(selector value, clauses []clause, label string) {
	const maxCases = 1<<14 - 1
	t := &target{label: label, merge: f.construct()}
	args, blocks := []uint32{selector.id, t.merge}, make([]spv.ID, len(clauses)+1)
	for i, c := range clauses {
		if blocks[i] = f.newID(); c.List == nil {
			args[1] = blocks[i]
			continue
		}
		for _, literal := range c.literals {
			args = append(args, literal, blocks[i])
		}
	}
	if len(args)/2 > maxCases {
		f.unsupported("a switch has over the limit of %d cases", maxCases)
	}
	f.entered[args[1]] = true
	f.do(spv.OpSelectionMerge, t.merge, uint32(spv.SelectionControlNone))
	f.do(spv.OpSwitch, args...)
	f.targets = append(f.targets, t)
	for i, c := range clauses {
		t.next = blocks[i+1]
		f.open(blocks[i])
		f.statements(c.Body)
		f.branch(t.merge)
	}
	f.closeTarget()
}

// shortCircuit lowers x && y or x || y. A harmless y is evaluated either way, which saves a branch.
func (f *function) shortCircuit(op token.Token, x value, harmless bool, y func() value) value {
	logical := spv.OpLogicalAnd
	if op == token.LOR {
		logical = spv.OpLogicalOr
	}
	switch bits, known := f.constants[x.id]; {
	case known && (bits != 0) == (op == token.LOR):
		return x
	case known:
		return y()
	case harmless:
		return f.op(logical, x.t, x, y())
	}
	undecided := x
	if op == token.LOR {
		undecided = f.op(spv.OpLogicalNot, x.t, x)
	}
	incoming := []spv.ID{x.id, f.block}
	f.ifElse(undecided, func() {
		v := y()
		incoming = append(incoming, v.id, f.block)
	}, nil)
	return value{t: x.t, id: f.emit(spv.OpPhi, f.typeID(x.t), incoming...)}
}

// isHarmless reports whether e is cheap, has no effect, and cannot be out of range.
func (f *function) isHarmless(e ast.Expr) bool {
	if f.src.Types[e].Value != nil {
		return true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return f.isHarmless(e.X) && (f.src.Selections[e] == nil || !f.src.Selections[e].Indirect())
	case *ast.UnaryExpr:
		return f.isHarmless(e.X)
	case *ast.BinaryExpr:
		return e.Op != token.QUO && e.Op != token.REM && f.isHarmless(e.X) && f.isHarmless(e.Y)
	}
	return false
}
