package prog

import "github.com/kiln/kiln/stages/internal/spv"

// Counter describes a loop whose turns can be counted as soon as one scalar is known at its start.
type Counter struct {
	Of   *Value // a variable or a phi
	Exit *Node  // an If at the top of the loop's body that leaves it, on a comparison of the counter with a constant
	Step *Value // the arithmetic, on the counter and a constant, that gives its next value
}

// findCounter looks for a counter in a loop that makes the given writes.
func findCounter(loop *Node, writes []*Value) *Counter {
	body := loop.Body
	if len(body) < 4 || body[0].Kind != Code || !leaves(&body[1], loop.Label) || body[1].Cond.Type.Kind != Bool || loop.Back.Jumps == 0 {
		return nil
	}
	c := &Counter{Of: counted(body[1].Cond, body[0].Code), Exit: &body[1]}
	count := 0
	for _, w := range writes {
		if w == c.Of {
			count++
		}
	}
	if count != 1 {
		return nil
	}
	switch last := &body[len(body)-2]; last.Kind {
	case Move:
		for _, m := range last.Moves {
			if m.To == c.Of && counted(m.From, nil) == c.Of {
				c.Step = m.From
			}
		}
	case Code:
		for _, v := range last.Code {
			if v.Op == spv.OpStore && v.Args[0] == c.Of && counted(v.Args[1], last.Code) == c.Of {
				c.Step = v.Args[1]
			}
		}
	}
	if c.Step == nil {
		return nil
	}
	return c
}

// counted returns the phi or local variable on which, with a constant, v does scalar arithmetic, or else nil.
// A variable must be loaded in code.
func counted(v *Value, code []*Value) *Value {
	if v.ALU == nil || len(v.Args) != 2 || v.Type.Words != 1 || (v.Args[0].Const == nil) == (v.Args[1].Const == nil) {
		return nil
	}
	x := v.Args[0]
	if x.Const != nil {
		x = v.Args[1]
	}
	if x.Type.Words != 1 {
		return nil
	}
	if x.Op == spv.OpPhi {
		return x
	}
	for _, in := range code {
		if in == x && x.Op == spv.OpLoad && x.Args[0].Op == spv.OpVariable && !x.Args[0].Global {
			return x.Args[0]
		}
	}
	return nil
}
