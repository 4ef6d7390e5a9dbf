package opt

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// Divergence analysis, after Moll and Hack, "Partial control-flow linearization" (PLDI 2018).
//
// The routine runs from top to bottom. Lanes that take a varying branch wait at its label while the
// others go on, and nothing may jump past a label at which lanes may be waiting: such a jump makes its
// lanes wait too. A value is uniform if the active lanes agree on it. So a phi is uniform if its
// arguments are and no lanes ever wait at its label; in particular the counter of a loop that lanes
// leave one by one is uniform inside the loop, and varying only after it.
type divergence struct {
	f *ir.Func
	*outline
	effort  effort
	waiting []labelSet // by label: where lanes may be waiting when it is reached
	joins   []bool     // by label: lanes may wait at it
	defers  []bool     // by value, for a jump or branch: its lanes wait
	nearest []ir.Value // by value, for a jump or branch: the next label at which lanes may be waiting
}

// A labelSet holds the places of labels in ascending order. Sets are never changed, so they can be shared.
type labelSet []ir.Value

func (s labelSet) first() ir.Value {
	if len(s) == 0 {
		return ir.None
	}
	return s[0]
}

func (d *divergence) union(s, t labelSet) labelSet {
	d.effort.spend(4 * (len(s) + len(t)))
	if len(s) < len(t) {
		s, t = t, s
	}
	for i, v := range t {
		if _, found := slices.BinarySearch(s, v); !found {
			s = slices.Concat(s, t[i:])
			slices.Sort(s)
			return slices.Compact(s)
		}
	}
	return s
}

// findDivergence sets the shape of every value in f. It starts by taking all phis as uniform,
// and goes round each loop until nothing more is found to vary.
func findDivergence(f *ir.Func, o *outline) *divergence {
	d := &divergence{
		f: f, outline: o, waiting: make([]labelSet, f.Labels), joins: make([]bool, f.Labels),
		defers: make([]bool, len(f.Code)), nearest: make([]ir.Value, len(f.Code)),
	}
	for v := range f.Code {
		if in := &f.Code[v]; in.Op == ir.OpPhi {
			in.Shape = ir.Uniform
		}
	}
	var waiting labelSet
	for v := ir.Value(1); int(v) < len(f.Code); v++ {
		switch in := &f.Code[v]; in.Op {
		case ir.OpPhi:
		case ir.OpLabel, ir.OpLoop:
			waiting = d.arrive(v, in.Imm)
		case ir.OpJump, ir.OpBranch:
			var changed bool
			waiting, changed = d.depart(v, in, waiting)
			if head := o.labels[in.Imm].at; head < v && changed {
				d.effort.spend(int(v - head))
				v = head - 1
			}
		case ir.OpActive:
			if in.Shape = ir.Varying; len(waiting) == 0 {
				in.Shape = ir.Uniform
			}
		default:
			in.Shape = in.ShapeGiven(d.varies(v, in))
		}
	}
	return d
}

// varies reports whether any operand does, and refuses one that must not.
func (d *divergence) varies(v ir.Value, in *ir.Instr) (varies bool) {
	for i, kind := range in.Op.Info().In {
		if a := in.Args[i]; a != ir.None && d.f.Code[a].Shape == ir.Varying {
			if kind.IsScalar() || in.Type == ir.TypePtr {
				invalid("v%d (%v) needs a uniform operand, but v%d (%v) may differ between lanes", v, in.Op, a, d.f.Code[a].Op)
			}
			varies = true
		}
	}
	return varies
}

// arrive returns where lanes may be waiting after a label.
func (d *divergence) arrive(v ir.Value, label int32) labelSet {
	waiting := d.waiting[label]
	if waiting.first() == v {
		waiting = waiting[1:]
	}
	if d.joins[label] {
		for phi := v + 1; d.f.Code[phi].Op == ir.OpPhi; phi++ {
			if d.f.Code[phi].Shape = ir.Varying; d.f.Code[phi].Type == ir.TypePtr {
				invalid("a pointer variable may differ between lanes at v%d", v)
			}
		}
		if len(waiting) > 0 {
			d.reach(waiting[0], waiting)
		}
	}
	return waiting
}

// depart follows a jump or branch. It returns where lanes may be waiting after it,
// and whether it has learnt something about the label.
func (d *divergence) depart(v ir.Value, in *ir.Instr, waiting labelSet) (_ labelSet, changed bool) {
	target := d.labels[in.Imm].at
	for i, a := range d.f.EdgeArgs(in) {
		if phi := &d.f.Code[int(target)+1+i]; phi.Shape == ir.Uniform && d.f.Code[a].Shape == ir.Varying {
			phi.Shape, changed = ir.Varying, true
		}
	}
	d.nearest[v] = waiting.first()
	splits := in.Op == ir.OpBranch && d.f.Code[in.Args[0]].Shape == ir.Varying
	if splits || len(waiting) > 0 && waiting[0] < target {
		d.defers[v], d.joins[in.Imm] = true, true
		waiting = d.union(waiting, labelSet{target})
		target = waiting[0]
	}
	return waiting, d.reach(target, waiting) || changed
}

// reach notes that control may come to a label with lanes waiting, and reports whether that is news.
func (d *divergence) reach(label ir.Value, waiting labelSet) bool {
	known := &d.waiting[d.f.Code[label].Imm]
	before := len(*known)
	*known = d.union(*known, waiting)
	return len(*known) > before
}
