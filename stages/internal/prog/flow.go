package prog

import (
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// NodeKind is a kind of Node.
type NodeKind uint8

// The kinds of node. A list of nodes ends with a Jump or a Kill, or with a construct that nothing comes out of.
// Only a function's body may simply end.
const (
	Code  NodeKind = iota // runs Code
	Move                  // assigns to cells, all at once
	Jump                  // goes to Label: the end of a construct round it, or the Back of a loop
	Kill                  // discards the fragment
	If                    // runs Body or Else; a nil Else does nothing and goes on
	Block                 // runs Body
	Loop                  // runs Body again whenever that jumps to Back, which it does only at its end
)

// Node is a statement.
type Node struct {
	Kind  NodeKind
	Code  []*Value
	Moves []Assignment

	// An If tests Cond, or if that is an integer, whether it is among Cases. Negate inverts the test.
	Cond   *Value
	Cases  []uint32
	Negate bool

	Label, Back *Label
	Body, Else  []Node
	Counter     *Counter // of a loop, or nil
}

// Assignment gives a cell a value.
type Assignment struct{ To, From *Value }

// Label is the end of a construct, or the start of a loop's next turn.
type Label struct {
	Index  int
	Jumps  int      // how many lead to it
	Breaks int      // how many of those are not the last thing that the construct itself does
	Writes []*Value // the roots and cells that the construct may change and that matter outside it
	Size   Size     // of the construct
}

// block is a basic block while the tree is being built.
type block struct {
	*spv.Block
	label  *Label // where a branch to it leads, while it ends an open construct
	placed bool
}

func (r *funcReader) newLabel() *Label {
	r.f.Labels++
	return &Label{Index: r.f.Labels - 1}
}

func (r *funcReader) block(id spv.ID) *block {
	b := r.blocks[id]
	if b == nil {
		invalid("a branch leads to %%%d, which is not a block of its function", id)
	}
	return b
}

func (r *funcReader) nested(body func() []Node) []Node {
	r.enter(1)
	defer r.leave(1)
	return body()
}

// open makes branches to b lead to a new label, until the returned function is called.
func (r *funcReader) open(b *block) (l *Label, done func()) {
	outer := b.label
	b.label = r.newLabel()
	return b.label, func() { b.label = outer }
}

func jump(list []Node, l *Label) []Node {
	l.Jumps++
	return append(list, Node{Kind: Jump, Label: l})
}

// enclose appends body so that its jumps to l lead to what is appended next. It makes a Block only if it must.
func enclose(list []Node, l *Label, body []Node) []Node {
	if last := len(body) - 1; l.Jumps == 1 && body[last].Kind == Jump && body[last].Label == l {
		return append(list, body[:last]...)
	} else if l.Jumps == 0 {
		return append(list, body...)
	}
	return append(list, Node{Kind: Block, Label: l, Body: body})
}

// phi returns the cell of a phi. Its block may be read before any edge to it, as the case of a switch is.
func (r *funcReader) phi(in *spv.Inst) *Value {
	v := r.values[in.Result]
	if v == nil {
		v = r.define(in)
		v.Cell = true
		r.sized(v, v.Type)
	}
	return v
}

// edge appends the moves to the phis of to, for a branch from from.
func (r *funcReader) edge(list []Node, from, to *block) []Node {
	var moves []Assignment
	for i := range to.Insts {
		in := &to.Insts[i]
		if r.spend(1 + len(in.Args)/2); in.Op == spv.OpLine || in.Op == spv.OpNoLine || in.Op == spv.OpExtInst {
			continue
		} else if in.Op != spv.OpPhi {
			break
		}
		phi := r.phi(in)
		for j := 0; j+1 < len(in.Args); j += 2 {
			if in.Args[j+1] == from.Label {
				v := r.operand(in, in.Args[j])
				phi.need(r.same(phi.Type, v.Type), "operands of its own type")
				moves = append(moves, Assignment{phi, v})
				break
			}
		}
	}
	if moves == nil {
		return list
	}
	return append(list, Node{Kind: Move, Moves: moves})
}

// branch returns all that follows a branch, up to the ends of the open constructs.
func (r *funcReader) branch(from, to *block) []Node {
	return r.nested(func() []Node { return r.walk(r.edge(nil, from, to), to) })
}

// walk appends b and all that follows it, up to the ends of the open constructs.
func (r *funcReader) walk(list []Node, b *block) []Node {
	for b != nil {
		if b.label != nil {
			return jump(list, b.label)
		}
		if b.placed {
			invalid("the control flow at block %%%d is not structured", b.Label)
		}
		b.placed = true
		if merge := b.merge(); merge.Op == spv.OpLoopMerge {
			list, b = r.loop(list, b, r.block(merge.Args[0]), r.block(merge.Args[1]))
		} else {
			list, b = r.step(list, b)
		}
	}
	return list
}

// merge returns the block's merge instruction if it has one, and else some other.
func (b *block) merge() *spv.Inst {
	i := len(b.Insts) - 2
	for i > 0 && (b.Insts[i].Op == spv.OpLine || b.Insts[i].Op == spv.OpNoLine) {
		i--
	}
	return &b.Insts[max(i, 0)]
}

// step appends one block and the selection that it heads. It returns the block that comes next, or nil.
func (r *funcReader) step(list []Node, b *block) ([]Node, *block) {
	var code []*Value
	for i := range len(b.Insts) - 1 {
		if v := r.instruction(&b.Insts[i]); v != nil {
			code = append(code, v)
		}
	}
	if last := len(list) - 1; last >= 0 && list[last].Kind == Code {
		list[last].Code = append(list[last].Code, code...)
	} else if code != nil {
		list = append(list, Node{Kind: Code, Code: code})
	}
	switch in := b.Terminator(); in.Op {
	case spv.OpBranch:
		to := r.block(in.Args[0])
		return r.edge(list, b, to), to
	case spv.OpBranchConditional:
		return r.conditional(list, b, in)
	case spv.OpSwitch:
		return r.cases(list, b, in)
	case spv.OpReturnValue:
		v := r.operand(in, in.Args[0])
		if r.f.Result == nil || !r.same(v.Type, r.f.Result.Type) {
			invalid("%v in block %%%d does not fit its function's type", in, b.Label)
		}
		return jump(append(list, Node{Kind: Move, Moves: []Assignment{{r.f.Result, v}}}), r.exit), nil
	case spv.OpReturn, spv.OpUnreachable:
		return jump(list, r.exit), nil
	case spv.OpKill, spv.OpTerminateInvocation:
		r.add(r.newValue(in))
		return append(list, Node{Kind: Kill}), nil
	default:
		unsupported("SPIR-V instruction %v is not supported", in.Op)
		return nil, nil
	}
}

func (r *funcReader) conditional(list []Node, b *block, in *spv.Inst) ([]Node, *block) {
	n := Node{Kind: If, Cond: r.operand(in, in.Args[0])}
	if n.Cond.Type.Kind != Bool {
		invalid("the condition of block %%%d is not a bool", b.Label)
	}
	yes, no := r.block(in.Args[1]), r.block(in.Args[2])
	if b.merge().Op != spv.OpSelectionMerge {
		if yes == no {
			return r.edge(list, b, no), no
		}
		// One way leaves a construct. Take the one that leaves the outermost under a guard, and go on with the other.
		if no.label != nil && (yes.label == nil || no.label.Index < yes.label.Index) {
			yes, no, n.Negate = no, yes, true
		}
		n.Label, n.Body = r.newLabel(), r.branch(b, yes)
		return r.edge(append(list, n), b, no), no
	}
	merge := r.block(b.merge().Args[0])
	label, done := r.open(merge)
	defer done()
	if yes == merge {
		yes, no, n.Negate = no, yes, true
	}
	n.Label = label
	switch {
	case yes == no:
		list = enclose(list, label, r.branch(b, yes))
	case no == merge:
		list = r.edge(list, b, merge) // the other arm overwrites these
		n.Body = r.branch(b, yes)
		return append(list, n), merge
	default:
		n.Body, n.Else = r.branch(b, yes), r.branch(b, no)
		list = append(list, n)
	}
	return list, reached(merge, label)
}

func reached(b *block, l *Label) *block {
	if l.Jumps == 0 {
		return nil
	}
	return b
}

func (r *funcReader) loop(list []Node, header, merge, next *block) ([]Node, *block) {
	if merge == header || merge == next {
		invalid("the loop at block %%%d merges into itself", header.Label)
	}
	r.enter(2)
	defer r.leave(2)
	label, done := r.open(merge)
	defer done()
	n := Node{Kind: Loop, Label: label, Back: r.newLabel()}

	// A branch to the header from the body is a continue statement when there is no block for those.
	turn, endTurn := r.open(next)
	body, b := r.step(nil, header)
	body = r.walk(body, b)
	endTurn()

	// The exit test stays outside the block that continue statements leave.
	head := 0
	for head < len(body)-1 && (body[head].Kind == Code || leaves(&body[head], label)) {
		head++
	}
	n.Body = enclose(slices.Clip(body[:head]), turn, body[head:])
	if turn.Jumps > 0 {
		header.label = n.Back
		n.Body = r.walk(n.Body, next)
		header.label = nil
	}
	return append(list, n), reached(merge, label)
}

// leaves reports whether n is an If that does nothing but go to l.
func leaves(n *Node, l *Label) bool {
	if n.Kind != If || n.Else != nil || len(n.Body) > 2 {
		return false
	}
	last := &n.Body[len(n.Body)-1]
	return last.Kind == Jump && last.Label == l && (len(n.Body) == 1 || n.Body[0].Kind == Move)
}
