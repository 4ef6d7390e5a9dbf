package opt

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// This file is the writer's control flow. The arguments of a jump are filled in
// when its label is written, since only then is it known which phis are needed.

// An edge is a jump or branch to a label that is not yet written.
type edge struct {
	at       ir.Value
	time     int32      // the length of the variables' log when it was written
	args     []ir.Value // for the label's own parameters
	previous int32      // the edge before it to the same label, or 0
}

type openLoop struct {
	head    ir.Value
	carried []int32 // the variables that it may change
}

func (w *writer) newLabel() int32 {
	w.lastEdge = append(w.lastEdge, 0)
	w.f.Labels++
	return int32(w.f.Labels - 1)
}

func (w *writer) leave(in ir.Instr, args []ir.Value) {
	w.stack[len(w.stack)-1].endTime = w.time()
	w.edges = append(w.edges, edge{w.add(in), w.time(), args, w.lastEdge[in.Imm]})
	w.lastEdge[in.Imm] = int32(len(w.edges) - 1)
}

// jump goes forwards to a label. It keeps args.
func (w *writer) jump(label int32, args []ir.Value) {
	if !w.unreachable {
		w.leave(ir.Instr{Op: ir.OpJump, Imm: label}, args)
		w.unreachable = true
	}
}

// branch is jump, if cond; or under FlagUnless, if not cond.
func (w *writer) branch(cond ir.Value, flags ir.Flags, label int32, args []ir.Value) {
	if in := &w.f.Code[cond]; in.Op == ir.OpNot {
		cond, flags = in.Args[0], flags^ir.FlagUnless
	}
	if c, known := w.f.ConstBits(cond); known || w.f.Code[cond].Op == ir.OpUndef {
		if (c != 0) != (flags == ir.FlagUnless) {
			w.jump(label, args)
		}
	} else if !w.unreachable {
		w.leave(ir.Instr{Op: ir.OpBranch, Flags: flags, Args: [4]ir.Value{cond}, Imm: label}, args)
		w.push()
	}
}

// label writes a label, after a jump, and returns the values of its parameters. If nothing jumps to
// it, the writer stays unreachable. Shapes, unless nil, gives the shapes of the parameters.
func (w *writer) label(label int32, shapes []ir.Shape) []ir.Value {
	var edges []edge // the last one first
	for i := w.lastEdge[label]; i != 0; i = w.edges[i].previous {
		edges = append(edges, w.edges[i])
	}
	if len(edges) == 0 {
		return nil
	}
	w.unreachable = false
	last, first := w.here()-1, edges[len(edges)-1].at
	if first == last {
		w.f.Code, w.hidden = w.f.Code[:last], w.hidden[:last]
		w.edges[w.lastEdge[label]].at = ir.None
		return edges[0].args
	}
	w.popAfter(first)
	j := w.join(edges)
	if len(j.phis) == 0 && w.skipsNothing(first, last) {
		w.shortCut(first, last, label)
	} else {
		w.push()
		w.barrier = w.add(ir.Instr{Op: ir.OpLabel, Imm: label})
		w.writePhis(&j, edges, shapes)
	}
	for i, variable := range j.variables {
		w.set(variable, j.values[len(edges[0].args)+i])
	}
	return j.values[:len(edges[0].args)]
}

// A junction is what meets at a label: its own parameters, then the variables that may have changed.
type junction struct {
	variables []int32
	values    []ir.Value // of each, after the label; None until its phi is written
	phis      []int      // the indices in values of those that need a phi
	columns   []ir.Value // for each phi, its argument on each edge
}

func (w *writer) join(edges []edge) (j junction) {
	column := make([]ir.Value, len(edges))
	for i := range edges[0].args {
		for k := range edges {
			column[k] = edges[k].args[i]
		}
		w.meet(&j, column)
	}
	since := w.stack[len(w.stack)-1].endTime
	w.effort.spend(int(w.time() - since))
	for _, a := range w.log[since:] {
		if a.previous >= since || w.expires[a.variable] < w.now {
			continue
		}
		at := w.latest[a.variable]
		for k := range edges {
			for at >= edges[k].time {
				at = w.log[at].previous
			}
			if column[k] = w.log[at].value; at == 0 {
				column[k] = w.undef[w.f.Code[a.value].Type]
			}
		}
		j.variables = append(j.variables, a.variable)
		w.meet(&j, column)
	}
	return j
}

// meet adds one value to a junction, given what it is on each edge.
func (w *writer) meet(j *junction, column []ir.Value) {
	w.effort.spend(8 * len(column))
	only := column[0]
	for _, v := range column[1:] {
		if w.f.Code[only].Op == ir.OpUndef {
			only = v
		} else if v != only && w.f.Code[v].Op != ir.OpUndef {
			only = ir.None
			break
		}
	}
	if only == ir.None || w.hidden[only] {
		only = ir.None
		j.phis = append(j.phis, len(j.values))
		j.columns = append(j.columns, column...)
	}
	j.values = append(j.values, only)
}

func (w *writer) writePhis(j *junction, edges []edge, shapes []ir.Shape) {
	for n, i := range j.phis {
		column := j.columns[n*len(edges):][:len(edges)]
		phi := ir.Instr{Op: ir.OpPhi, Type: w.f.Code[column[0]].Type}
		varies := func(v ir.Value) bool { return w.f.Code[v].Shape == ir.Varying }
		if shapes != nil {
			phi.Shape = shapes[i]
		} else if phi.Type == ir.TypePtr || w.masked && !slices.ContainsFunc(column, varies) {
			phi.Shape = ir.Uniform
		}
		j.values[i] = w.add(phi)
	}
	args := make([]ir.Value, len(j.phis))
	for k, e := range edges {
		for n := range args {
			args[n] = j.columns[n*len(edges)+k]
		}
		w.f.Code[e.at].Aux = w.f.AddList(args)
	}
}

// skipsNothing reports whether the branch at first passes over nothing but the forward jump at last.
func (w *writer) skipsNothing(first, last ir.Value) bool {
	if w.f.Code[first].Op != ir.OpBranch || w.edges[len(w.edges)-1].at != last {
		return false
	}
	for v := first + 1; v < last; v++ {
		if op := w.f.Code[v].Op; !op.Placeless() && op != ir.OpNop {
			return false
		}
	}
	return true
}

// shortCut replaces a branch over a jump by the opposite branch, or by nothing if both go to the label.
func (w *writer) shortCut(first, last ir.Value, label int32) {
	branch, target := w.f.Code[first], w.f.Code[last].Imm
	w.f.Code[first], w.f.Code[last] = ir.Instr{}, ir.Instr{}
	if target != label {
		branch.Flags, branch.Imm = branch.Flags^ir.FlagUnless, target
		w.f.Code[last] = branch
		w.push()
	}
}

// beginLoop enters a loop that has the given parameters and may change the carried variables.
// It returns the phi of the first parameter; the others follow it.
func (w *writer) beginLoop(flags ir.Flags, args []ir.Value, shapes []ir.Shape, carried []int32) ir.Value {
	label, own := w.newLabel(), len(args)
	for _, variable := range carried {
		args = append(args, w.get(variable))
	}
	w.stack[len(w.stack)-1].endTime = w.time()
	w.add(ir.Instr{Op: ir.OpJump, Imm: label, Aux: w.f.AddList(args)})
	w.push()
	head := w.add(ir.Instr{Op: ir.OpLoop, Flags: flags, Imm: label})
	w.barrier = head
	w.loops = append(w.loops, openLoop{head, carried})
	for i, arg := range args {
		phi := ir.Instr{Op: ir.OpPhi, Type: w.f.Code[arg].Type}
		if i < own {
			phi.Shape = shapes[i]
		} else if phi.Type == ir.TypePtr {
			phi.Shape = ir.Uniform
		}
		if v := w.add(phi); i >= own {
			w.set(carried[i-own], v)
		}
	}
	return head + 1
}

// endLoop jumps back to the head of the innermost loop. If this place is unreachable, it was no loop.
func (w *writer) endLoop(args []ir.Value) {
	loop := w.loops[len(w.loops)-1]
	w.loops = w.loops[:len(w.loops)-1]
	if head := &w.f.Code[loop.head]; w.unreachable {
		head.Op, head.Flags = ir.OpLabel, 0
		return
	}
	for _, variable := range loop.carried {
		args = append(args, w.get(variable))
	}
	w.add(ir.Instr{Op: ir.OpJump, Imm: w.f.Code[loop.head].Imm, Aux: w.f.AddList(args)})
	w.unreachable = true
	w.popAfter(loop.head - 1)
}

// finish ends the routine. After an endless loop, the return is the one unreachable instruction.
func (w *writer) finish() *ir.Func {
	w.add(ir.Instr{Op: ir.OpReturn})
	return w.f
}
