package opt

import "github.com/kiln/kiln/jit/ir"

// removeDead drops the instructions that no effect or branch depends on.
func removeDead(f *ir.Func) *ir.Func {
	o := newOutline(f)
	live := findLive(f, &o)
	order := make([]ir.Value, 0, len(f.Code))
	for v, keep := range live {
		if keep {
			order = append(order, ir.Value(v))
		}
	}
	arrange(f, &o, order, live, f.Code[:1])
	return f
}

// findLive returns, for each instruction, whether it is needed.
func findLive(f *ir.Func, o *outline) []bool {
	live := make([]bool, len(f.Code))
	var late []ir.Value // found to be live after the backward sweep had passed them
	sweep := ir.Value(len(f.Code) - 1)
	mark := func(v ir.Value) {
		if !live[v] {
			if live[v] = true; v > sweep {
				late = append(late, v)
			}
		}
	}
	owner := phiOwners(f, o)
	follow := func(v ir.Value) {
		in := &f.Code[v]
		if in.Op == ir.OpPhi {
			o.eachIncoming(f, owner[v], v, mark)
		}
		for _, a := range in.Args {
			mark(a)
		}
	}
	live[ir.None] = true
	for ; sweep > 0; sweep-- {
		if live[sweep] || f.Code[sweep].Op.Is(ir.Writes|ir.Control) {
			live[sweep] = true
			follow(sweep)
		}
		for len(late) > 0 {
			v := late[len(late)-1]
			late = late[:len(late)-1]
			follow(v)
		}
	}
	live[ir.None] = false
	return live
}

// phiOwners returns the label number of each phi, by value.
func phiOwners(f *ir.Func, o *outline) []int32 {
	owner := make([]int32, len(f.Code))
	for label, l := range o.labels {
		for v := l.at + 1; l.at != ir.None && f.Code[v].Op == ir.OpPhi; v++ {
			owner[v] = int32(label)
		}
	}
	return owner
}

// eachIncoming calls visit with each argument of a phi of the label.
func (o *outline) eachIncoming(f *ir.Func, label int32, phi ir.Value, visit func(ir.Value)) {
	l := &o.labels[label]
	for e := l.first; e != 0; e = o.exits[e].next {
		visit(f.EdgeArgs(&f.Code[o.exits[e].at])[phi-l.at-1])
	}
	if l.end != ir.None {
		visit(f.EdgeArgs(&f.Code[l.end])[phi-l.at-1])
	}
}

// arrange leaves f with just the instructions in order, appending them to code, which
// holds the nop. If the order is ascending, code may share memory with f.Code.
func arrange(f *ir.Func, o *outline, order []ir.Value, live []bool, code []ir.Instr) {
	renamed := make([]ir.Value, len(f.Code))
	for _, v := range order {
		in := f.Code[v]
		for i, a := range in.Args {
			in.Args[i] = renamed[a]
		}
		if args := f.EdgeArgs(&in); len(args) > 0 {
			kept, phis := args[:0], live[o.labels[in.Imm].at+1:]
			for i, a := range args {
				if phis[i] {
					kept = append(kept, renamed[a])
				}
			}
			f.Lists[in.Aux] = ir.Value(len(kept))
		}
		if in.Op == ir.OpAnchor && f.Lowered {
			renamed[v] = in.Args[0]
			continue
		}
		renamed[v] = ir.Value(len(code))
		code = append(code, in)
	}
	f.Code = code
}
