package opt

import "github.com/kiln/kiln/jit/ir"

// promote replaces variables by SSA values. A phi means, for each lane, the value on the edge
// by which that lane came, so masks play no part yet.
func promote(f *ir.Func) *ir.Func {
	p := &promoter{copier: newCopier(f), declared: make([]ir.Value, f.Vars), seen: make([]ir.Value, f.Vars)}
	p.latest, p.expires = make([]int32, f.Vars), make([]ir.Value, f.Vars)
	p.findLifetimes()
	p.visit = p.promote
	return p.run()
}

type promoter struct {
	*copier
	declared []ir.Value // by variable: its first set
	sets     []ir.Value // all the sets, in order, from the current loop on
	seen     []ir.Value // by variable: the last loop found to carry it
}

// findLifetimes finds where each variable is last read. A read in a loop that the variable
// was declared outside of lasts to the loop's end.
func (p *promoter) findLifetimes() {
	var loops []labelInfo
	for i := range p.src.Code {
		v, in := ir.Value(i), &p.src.Code[i]
		switch in.Op {
		case ir.OpLoop:
			if loops = append(loops, p.labels[in.Imm]); len(loops) > maxLoopDepth {
				tooLarge("loops are nested more than %d deep", maxLoopDepth)
			}
		case ir.OpJump:
			if p.labels[in.Imm].end == v {
				loops = loops[:len(loops)-1]
			}
		case ir.OpSet:
			if p.declared[in.Imm] == ir.None {
				p.declared[in.Imm] = v
			} else if len(loops) > 0 {
				p.sets = append(p.sets, v)
			}
		case ir.OpGet:
			until := v
			for k := len(loops) - 1; k >= 0 && loops[k].at > p.declared[in.Imm]; k-- {
				until = loops[k].end
			}
			p.expires[in.Imm] = max(p.expires[in.Imm], until)
		}
	}
}

const maxLoopDepth = 256

func (p *promoter) promote(v ir.Value, in *ir.Instr) ir.Value {
	switch {
	case in.Op == ir.OpSet:
		p.set(in.Imm, p.value(in.Args[0]))
	case in.Op == ir.OpGet:
		if p.values[v] = p.get(in.Imm); p.values[v] == ir.None {
			p.values[v] = p.undef[in.Type]
		}
	case p.entersLoop(v, in):
		return p.copyLoop(v+1, p.edgeArgs(in), p.carried(p.labels[in.Imm]))
	default:
		return p.copy(v, in)
	}
	return v
}

// carried returns the variables from before a loop that it sets, and that are read later.
func (p *promoter) carried(loop labelInfo) (variables []int32) {
	for len(p.sets) > 0 && p.sets[0] < loop.at {
		p.sets = p.sets[1:]
	}
	for _, v := range p.sets {
		if v > loop.end {
			break
		}
		p.effort.spend(1)
		variable := p.src.Code[v].Imm
		if p.seen[variable] != loop.at && p.get(variable) != ir.None && p.expires[variable] > loop.at {
			p.seen[variable] = loop.at
			variables = append(variables, variable)
		}
	}
	return variables
}
