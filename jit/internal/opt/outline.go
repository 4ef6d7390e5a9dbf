package opt

import "github.com/kiln/kiln/jit/ir"

// An outline is the control flow of a routine.
type outline struct {
	labels []labelInfo
	exits  []exit // every jump and branch, in order; entry 0 is unused
}

type labelInfo struct {
	at    ir.Value // its instruction
	end   ir.Value // of a loop: the jump back
	opens ir.Value // the jump or branch that ends the last stretch that is in scope at the label
	first int32    // the first forward exit to it, or 0
}

type exit struct {
	at   ir.Value
	next int32 // the next forward exit to the same label, or 0
}

func newOutline(f *ir.Func) outline {
	o := outline{make([]labelInfo, f.Labels), make([]exit, 1, 2*f.Labels+1)}
	last := make([]int32, f.Labels)
	var stack []ir.Value // the ends of the stretches in scope, as in the writer
	for i := range f.Code {
		v, in := ir.Value(i), &f.Code[i]
		switch in.Op {
		case ir.OpLabel, ir.OpLoop:
			l := &o.labels[in.Imm]
			l.at = v
			if l.first != 0 {
				stack = popAbove(stack, o.exits[l.first].at)
				l.opens = stack[len(stack)-1]
			}
		case ir.OpJump, ir.OpBranch:
			l, n := &o.labels[in.Imm], int32(len(o.exits))
			o.exits = append(o.exits, exit{at: v})
			switch {
			case l.at != ir.None:
				l.end, stack = v, popAbove(stack, l.at)
				continue
			case l.first == 0:
				l.first = n
			default:
				o.exits[last[in.Imm]].next = n
			}
			last[in.Imm], stack = n, append(stack, v)
		}
	}
	return o
}

func popAbove(stack []ir.Value, v ir.Value) []ir.Value {
	for stack[len(stack)-1] > v {
		stack = stack[:len(stack)-1]
	}
	return stack
}
