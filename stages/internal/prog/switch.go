package prog

import "github.com/kiln/kiln/stages/internal/spv"

// arm is one target of a switch.
type arm struct {
	*block
	values     []uint32
	start      *Label
	body       []Node
	next       *arm // that it falls through to
	fallenInto bool
}

// cases appends a switch. Each run of arms that fall through to one another lies under one If, and the run
// with the default comes last and needs none:
//
//	Block merge {
//		If 1, 2 { Block second { If 2 { Jump second }; the first arm }; the second arm }
//		the default
//	}
func (r *funcReader) cases(list []Node, b *block, in *spv.Inst) ([]Node, *block) {
	selector := r.operand(in, in.Args[0])
	if selector.Type.Kind != Int || b.merge().Op != spv.OpSelectionMerge {
		invalid("the switch in block %%%d needs an integer and a merge block", b.Label)
	}
	merge := r.block(b.merge().Args[0])
	label, done := r.open(merge)
	defer done()
	r.enter(2)
	defer r.leave(2)

	arms := r.readArms(in)
	var others []uint32 // the values that do not lead to the default
	for _, a := range arms[1:] {
		others = append(others, a.values...)
	}
	test := func(values []uint32, body []Node) Node {
		return Node{Kind: If, Cond: selector, Cases: values, Label: r.newLabel(), Body: body}
	}
	var body, last []Node
	placed := 0
	for _, first := range arms {
		if first.fallenInto {
			continue
		}
		var run []Node
		var values []uint32
		hasDefault, length := false, 0
		for a := first; a != nil; a = a.next {
			values, hasDefault, length = append(values, a.values...), hasDefault || a == arms[0], length+1
			if a != first {
				n := test(a.values, jump(r.edge(nil, b, a.block), a.start))
				if a == arms[0] {
					n.Cases, n.Negate = others, true
				}
				run = append(run, n)
			}
		}
		r.enter(length)
		r.leave(length)
		run = append(r.edge(run, b, first.block), first.body...)
		for a := first.next; a != nil; a = a.next {
			run = append(enclose(nil, a.start, run), a.body...)
		}
		if placed += length; hasDefault {
			last = run
		} else {
			body = append(body, test(values, run))
		}
	}
	if placed != len(arms) {
		invalid("the cases of the switch in block %%%d fall through in a circle", b.Label)
	}
	return enclose(list, label, append(body, last...)), reached(merge, label)
}

// readArms reads the targets of a switch, the default first.
func (r *funcReader) readArms(in *spv.Inst) []*arm {
	var arms []*arm
	byBlock, byLabel, seen := map[*block]*arm{}, map[*Label]*arm{}, map[uint32]bool{}
	for i := 1; i < len(in.Args); i += 2 {
		target := r.block(in.Args[i])
		a := byBlock[target]
		if a == nil {
			a = &arm{block: target}
			arms, byBlock[target] = append(arms, a), a
		}
		if value := in.Args[i-1]; i > 1 && !seen[value] {
			a.values, seen[value] = append(a.values, value), true
		}
	}
	for _, a := range arms {
		if a.label == nil {
			a.start = r.newLabel()
			a.label, byLabel[a.start] = a.start, a
		}
	}
	for _, a := range arms {
		if a.start == nil { // it is the end of this construct or another
			a.body = jump(nil, a.label)
			continue
		}
		a.label = nil
		a.body = r.walk(nil, a.block)
		a.label = a.start
		r.eachJump(a.body, func(l *Label) {
			if next := byLabel[l]; next != nil && next != a.next {
				if a.next != nil || next.fallenInto {
					invalid("the case at block %%%d falls through in a way that is not structured", a.Label)
				}
				a.next, next.fallenInto = next, true
			}
		})
	}
	for _, a := range byLabel {
		a.label = nil
	}
	return arms
}

func (r *funcReader) eachJump(list []Node, f func(*Label)) {
	r.spend(len(list))
	for i := range list {
		if n := &list[i]; n.Kind == Jump {
			f(n.Label)
		} else {
			r.eachJump(n.Body, f)
			r.eachJump(n.Else, f)
		}
	}
}
