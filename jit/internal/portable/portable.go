// Package portable is the back end for machines without generated code: a register machine in Go
// whose registers are arrays of lanes. It gives the same bits as the others.
// It is part of the engine and is not kept compatible.
//
// A frame holds, in order: the routine's own memory, the place to resume at, the constants, and the
// other registers. A scalar is lane 0 of a register, a pointer its first bytes, and a mask a word for each lane.
package portable

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
)

// A Program is a compiled routine. Many goroutines may run it at once, each in its own frame.
type Program struct {
	code      []step
	data      []uint32
	constants []uint32 // the first registers
	lanes     int
	state     int32 // the offset of the state in the frame
	size      int
}

// A step is one instruction. Registers are byte offsets in the frame.
type step struct {
	op         ir.Op
	n          uint8 // the lanes to compute
	d, a, b, c int32
	guard      int32 // of a store: the register of its mask, or 0
	imm, aux   int32
}

// The steps that are not ops of the IR.
const (
	opMove = ir.NumOps + iota
	opSelectPtr
	opPtrAt // OpPtrAdd with no second operand
)

func opName(op ir.Op) string {
	if op >= ir.NumOps {
		return [...]string{"move", "selectptr", "ptrat"}[op-ir.NumOps]
	}
	return op.String()
}

// Compile translates a lowered routine.
func Compile(f *ir.Func) (*Program, error) {
	if !f.Lowered {
		return nil, kilnerr.Invalid("routine %s is not lowered", f.Name)
	}
	c := compiler{
		Program: &Program{data: f.Data, lanes: f.Lanes, state: int32(f.Frame), code: make([]step, 0, len(f.Code))},
		f:       f, labels: f.LabelIndex(), registers: make([]int32, len(f.Code)), starts: make([]int32, f.Labels),
	}
	c.size = f.Frame + stateBytes
	c.findLastUses()
	c.placeConstants()
	for v := range f.Code {
		c.translate(ir.Value(v), &f.Code[v])
	}
	for _, i := range c.jumps {
		c.code[i].imm = c.starts[c.code[i].imm]
	}
	return c.Program, nil
}

// FrameBytes returns the size of the frame that the program needs.
func (p *Program) FrameBytes() int { return p.size + int(unsafe.Sizeof(words{})) }

// String lists the program's steps.
func (p *Program) String() string {
	var s strings.Builder
	for i, in := range p.code {
		fmt.Fprintf(&s, "%5d  %-11s n=%d d=%d a=%d b=%d c=%d guard=%d imm=%d aux=%d\n", i, opName(in.op), in.n, in.d, in.a, in.b, in.c, in.guard, in.imm, in.aux)
	}
	return s.String()
}

type compiler struct {
	*Program
	f         *ir.Func
	labels    []ir.Value
	registers []int32    // by value
	dying     []ir.Value // by instruction: the first of the values that are last used there
	next      []ir.Value // by value: the next such
	free      []int32
	starts    []int32 // by label: its step
	jumps     []int   // the steps whose imm is still a label
}

// findLastUses finds where each register is free again: after the last use of its value,
// or at the end of the outermost loop that uses it without computing it.
func (c *compiler) findLastUses() {
	code := c.f.Code
	last := make([]ir.Value, len(code))
	type loop struct{ head, end ir.Value }
	var loops []loop
	use := func(a, at ir.Value) {
		for k := len(loops) - 1; k >= 0 && loops[k].head > a; k-- {
			at = loops[k].end
		}
		last[a] = max(last[a], at)
	}
	for v := ir.Value(len(code) - 1); v > 0; v-- {
		in := &code[v]
		use(v, v)
		switch {
		case in.Op == ir.OpJump && c.labels[in.Imm] < v:
			head := c.labels[in.Imm]
			for i := range c.f.EdgeArgs(in) {
				last[int(head)+1+i] = v
			}
			loops = append(loops, loop{head, v})
		case in.Op == ir.OpLoop:
			loops = loops[:len(loops)-1]
		}
		for _, a := range in.Args {
			use(a, v)
		}
		for _, a := range c.f.EdgeArgs(in) {
			use(a, v)
		}
	}
	c.dying, c.next = make([]ir.Value, len(code)), make([]ir.Value, len(code))
	for v := 1; v < len(code); v++ {
		if code[v].Type != ir.Void && !code[v].Op.Placeless() {
			c.next[v], c.dying[last[v]] = c.dying[last[v]], ir.Value(v)
		}
	}
}

func (c *compiler) newRegister() int32 {
	if n := len(c.free); n > 0 {
		r := c.free[n-1]
		c.free = c.free[:n-1]
		return r
	}
	c.size += 4 * c.lanes
	return int32(c.size - 4*c.lanes)
}

func (c *compiler) placeConstants() {
	for v, in := range c.f.Code {
		switch in.Op {
		case ir.OpLanes:
			c.constants = append(c.constants, c.data[in.Imm:][:c.lanes]...)
		case ir.OpConst:
			for range c.lanes {
				c.constants = append(c.constants, uint32(in.Imm))
			}
		default:
			continue
		}
		c.registers[v] = c.newRegister()
	}
}

func (c *compiler) width(in *ir.Instr) uint8 {
	switch {
	case in.Type == ir.TypePtr:
		return 2
	case in.Shape == ir.Scalar:
		return 1
	}
	return uint8(c.lanes)
}

func (c *compiler) translate(v ir.Value, in *ir.Instr) {
	r := c.registers
	switch in.Op {
	case ir.OpNop, ir.OpConst, ir.OpLanes, ir.OpPhi, ir.OpPrefetch:
	case ir.OpLabel, ir.OpLoop:
		c.starts[in.Imm] = int32(len(c.code))
	case ir.OpJump, ir.OpBranch:
		c.edge(v, in)
	default:
		if in.Type != ir.Void {
			r[v] = c.newRegister()
		}
		s := step{in.Op, c.width(in), r[v], r[in.Args[0]], r[in.Args[1]], r[in.Args[2]], r[in.Args[3]], in.Imm, in.Aux}
		switch {
		case in.Op == ir.OpStoreLanes:
			s.guard = s.c
		case in.Op == ir.OpSelect && in.Type == ir.TypePtr:
			s.op = opSelectPtr
		case in.Op == ir.OpPtrAdd && in.Args[1] == ir.None:
			s.op = opPtrAt
		}
		c.code = append(c.code, s)
	}
	for dead := c.dying[v]; dead != ir.None; dead = c.next[dead] {
		c.free = append(c.free, r[dead])
	}
}

// edge translates a jump or branch. A branch step is taken if its register differs from aux.
func (c *compiler) edge(v ir.Value, in *ir.Instr) {
	target, args := c.labels[in.Imm], c.f.EdgeArgs(in)
	leave := step{op: in.Op, a: c.registers[in.Args[0]], imm: in.Imm}
	if in.Flags&ir.FlagUnless != 0 {
		leave.aux = -1
	}
	skip := len(c.code)
	if in.Op == ir.OpBranch && len(args) > 0 {
		c.code = append(c.code, step{op: ir.OpBranch, a: leave.a, aux: ^leave.aux})
		leave.op = ir.OpJump
		defer func() { c.code[skip].imm = int32(len(c.code)) }()
	}
	c.passArguments(target, args)
	if in.Op == ir.OpBranch || target != v+1 {
		c.jumps, c.code = append(c.jumps, len(c.code)), append(c.code, leave)
	}
}

// passArguments copies values to the phis of a label, all as if at once.
func (c *compiler) passArguments(label ir.Value, args []ir.Value) {
	var moves []step
	var spares []int32 // hold the arguments that an earlier move overwrites
	for i, a := range args {
		phi := label + 1 + ir.Value(i)
		if c.registers[phi] == 0 {
			c.registers[phi] = c.newRegister()
		}
		move := step{op: opMove, n: c.width(&c.f.Code[phi]), d: c.registers[phi], a: c.registers[a]}
		if a > label && a < phi {
			spare := c.newRegister()
			c.code = append(c.code, step{op: opMove, n: move.n, d: spare, a: move.a})
			move.a, spares = spare, append(spares, spare)
		}
		if move.a != move.d {
			moves = append(moves, move)
		}
	}
	c.code, c.free = append(c.code, moves...), append(c.free, spares...)
}
