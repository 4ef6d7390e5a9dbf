package opt

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// Limits on unrolling. Sizes count the instructions of all the turns, and of the
// turns of unrolled loops around them.
const (
	maxTurns       = 32
	maxUnrolled    = 1600    // for a loop that always makes the same number of turns
	maxUnrolledAny = 256     // for one that may leave early
	maxGrowth      = 1 << 13 // instructions that unrolling may add to a routine
)

// unroll replaces small loops with a constant number of turns by copies of their bodies. The counter
// becomes a constant, so arrays can become variables, and uniform work can leave an enclosing loop.
// Short loops stay: the engine writes those where it wants a loop.
func unroll(f *ir.Func) *ir.Func {
	o := newOutline(f)
	if !slices.ContainsFunc(o.labels, func(l labelInfo) bool { return mayUnroll(f, l) }) {
		return f
	}
	u := &unroller{copier: newCopier(f), copies: 1, room: maxGrowth}
	u.visit = u.unroll
	return removeDead(u.run())
}

func mayUnroll(f *ir.Func, l labelInfo) bool {
	isConst := func(v ir.Value) bool { return f.Code[v].Op == ir.OpConst }
	return l.end != ir.None && l.end-l.at <= maxUnrolled && f.Code[l.at].Flags&ir.FlagPolls != 0 &&
		slices.ContainsFunc(f.EdgeArgs(&f.Code[l.at-1]), isConst)
}

type unroller struct {
	*copier
	copies int // of the current place, that the loops around it are making
	room   int
}

func (u *unroller) unroll(v ir.Value, in *ir.Instr) ir.Value {
	if !u.entersLoop(v, in) {
		return u.copy(v, in)
	}
	loop, args := u.labels[in.Imm], u.edgeArgs(in)
	if turns, ok := u.plan(loop, args); ok {
		outer := u.copies
		u.copies *= max(turns, 1)
		// The copy after the last turn holds just the test that leaves.
		for turn := 0; turn <= turns && !u.unreachable; turn++ {
			copy(u.values[loop.at+1:], args)
			if u.span(loop.at+1+ir.Value(len(args)), loop.end); !u.unreachable {
				args = u.edgeArgs(&u.src.Code[loop.end])
			}
		}
		u.copies = outer
	}
	if u.unreachable {
		return loop.end
	}
	return u.copyLoop(loop.at, args, nil)
}

// plan returns how often a loop goes round, if it is worth unrolling.
func (u *unroller) plan(loop labelInfo, args []ir.Value) (turns int, ok bool) {
	size := int(loop.end - loop.at)
	if u.src.Code[loop.at].Flags&ir.FlagPolls == 0 || size*u.copies > maxUnrolled {
		return 0, false
	}
	var exits []*ir.Instr
	for v := loop.at; v < loop.end; v++ {
		if in := &u.src.Code[v]; (in.Op == ir.OpBranch || in.Op == ir.OpJump) && u.labels[in.Imm].at > loop.end {
			exits = append(exits, in)
		}
	}
	limit := maxUnrolled
	if len(exits) > 1 {
		limit = maxUnrolledAny
	}
	turns, ok = u.countTurns(loop, args, exits, min(maxTurns, limit/(size*u.copies), u.room/size))
	if ok {
		u.room -= turns * size
	}
	return turns, ok
}

// A guess is a value that may be a known constant.
type guess struct {
	bits  uint32
	known bool
}

// countTurns runs the loop's constant parameters forwards until a branch leaves.
func (u *unroller) countTurns(loop labelInfo, args []ir.Value, exits []*ir.Instr, most int) (turns int, ok bool) {
	phis, next := make([]guess, len(args)), make([]guess, len(args))
	for i, a := range args {
		phis[i].bits, phis[i].known = u.f.ConstBits(a)
	}
	const depth = 5
	for ; turns <= most; turns++ {
		for _, in := range exits {
			if in.Op != ir.OpBranch {
				continue
			}
			if c := u.evaluate(loop, phis, in.Args[0], depth); c.known && (c.bits != 0) != (in.Flags == ir.FlagUnless) {
				return turns, true
			}
		}
		for i, a := range u.src.EdgeArgs(&u.src.Code[loop.end]) {
			next[i] = u.evaluate(loop, phis, a, depth)
		}
		phis, next = next, phis
	}
	return 0, false
}

func (u *unroller) evaluate(loop labelInfo, phis []guess, v ir.Value, depth int) (g guess) {
	in := &u.src.Code[v]
	switch info := in.Op.Info(); {
	case in.Op == ir.OpConst:
		return guess{uint32(in.Imm), true}
	case v < loop.at:
		g.bits, g.known = u.f.ConstBits(u.values[v])
	case int(v-loop.at) <= len(phis):
		return phis[v-loop.at-1]
	case info.Eval != nil && depth > 0:
		var x [3]guess
		for i := range info.In {
			if x[i] = u.evaluate(loop, phis, in.Args[i], depth-1); !x[i].known {
				return guess{}
			}
		}
		return guess{info.Eval(x[0].bits, x[1].bits, x[2].bits, in.Imm), true}
	}
	return g
}
