package opt

import "github.com/kiln/kiln/jit/ir"

// maxTightLoop is the size of a loop that is likely to have registers to spare.
const maxTightLoop = 64

// mayRunEarly reports whether an instruction may run wherever its operands are known.
func mayRunEarly(f *ir.Func, in *ir.Instr) bool {
	switch in.Op {
	case ir.OpAnchor:
		p := &f.Code[in.Args[0]]
		return in.Flags&ir.FlagLoose != 0 && (p.Op != ir.OpPtrAdd || p.Args[1] == ir.None)
	case ir.OpLoad, ir.OpLoadLanes, ir.OpLoadQuad, ir.OpInsertQuad, ir.OpLookup:
		return in.Flags&ir.FlagConst != 0 && f.Anchored(in.Args[0])
	}
	return !in.Op.Is(ir.Reads | ir.Writes | ir.Control | ir.Pinned)
}

// hoist moves each instruction out of the loops in which it does not change, to just before the
// outermost of them. It also drops dead code and anchors, and puts the constants first.
func hoist(f *ir.Func) *ir.Func {
	h := hoister{f: f, outline: newOutline(f), depth: make([]int16, len(f.Code)), home: make([]int16, len(f.Code))}
	h.live = findLive(f, &h.outline)
	h.findDepths()
	h.keepLoads()
	f.Lowered = true
	order := h.order()
	arrange(f, &h.outline, order, h.live, newCode(len(order)+1))
	return f
}

type hoister struct {
	f *ir.Func
	outline
	live  []bool
	home  []int16 // by value: the number of loops around it
	depth []int16 // and around its new place
	lazy  []ir.Value
}

// walk calls visit for each live instruction, with the loops around it.
func (h *hoister) walk(visit func(v ir.Value, in *ir.Instr, loops []int32)) {
	var loops []int32
	for i := range h.f.Code {
		v, in := ir.Value(i), &h.f.Code[i]
		if in.Op == ir.OpLoop {
			loops = append(loops, in.Imm)
		}
		if h.live[v] {
			visit(v, in, loops)
		}
		if in.Op == ir.OpJump && h.labels[in.Imm].end == v {
			loops = loops[:len(loops)-1]
		}
	}
}

func (h *hoister) findDepths() {
	h.walk(func(v ir.Value, in *ir.Instr, loops []int32) {
		depth := int16(len(loops))
		if h.home[v] = depth; depth > 0 && mayRunEarly(h.f, in) {
			depth = max(h.depth[in.Args[0]], h.depth[in.Args[1]], h.depth[in.Args[2]])
			loop := h.labels[loops[len(loops)-1]]
			if in.Op == ir.OpLoad && in.Shape == ir.Uniform && loop.end-loop.at > maxTightLoop {
				h.lazy = append(h.lazy, v)
			}
		}
		h.depth[v] = depth
	})
}

// keepLoads leaves a broadcast load in a large loop, where it is a free memory operand,
// unless an instruction that moves needs it.
func (h *hoister) keepLoads() {
	for _, v := range h.lazy {
		h.depth[v] = h.home[v]
	}
	for v := range h.f.Code {
		if h.depth[v] < h.home[v] {
			for _, a := range h.f.Code[v].Args {
				h.depth[a] = min(h.depth[a], h.depth[v])
			}
		}
	}
}

func (h *hoister) order() []ir.Value {
	order := make([]ir.Value, 0, len(h.f.Code))
	before := make([][]ir.Value, h.f.Labels)
	h.walk(func(v ir.Value, in *ir.Instr, loops []int32) {
		if in.Op.Placeless() {
			order = append(order, v)
		} else if h.depth[v] < h.home[v] {
			loop := loops[h.depth[v]]
			before[loop] = append(before[loop], v)
		}
	})
	h.walk(func(v ir.Value, in *ir.Instr, _ []int32) {
		if in.Op == ir.OpJump && h.labels[in.Imm].at == v+1 {
			order = append(order, before[in.Imm]...)
		}
		if !in.Op.Placeless() && h.depth[v] == h.home[v] {
			order = append(order, v)
		}
	})
	return order
}
