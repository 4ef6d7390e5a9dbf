package mach

// Tidy removes jumps that the layout makes needless, and gives a loop that starts with its test a copy
// of the test at its end. Afterwards code falls into labels, so Check must come first.
func (p *Program) Tidy() {
	p.heads = resize(p.heads, p.Labels)
	clear(p.heads)
	code := p.spare[:0]
	for i := range p.Code {
		in := &p.Code[i]
		switch {
		case in.Op == OpJump && p.heads[in.Label] != 0:
			// An inverted copy of the test goes to the label that follows the original.
			test := code[p.heads[in.Label]]
			leave := blank(Inst{Op: OpJump, Flags: Branch, Label: test.Label})
			test.Flags ^= Inverted
			test.Label = code[p.heads[in.Label]+1].Label
			code = append(code, test, leave)
		case in.Op == OpLabel:
			code = append(fallInto(code, in.Label), *in)
		case in.Flags&Branch != 0 && in.Op != OpJump && startsLoop(p.Code, i):
			head := &code[len(code)-1]
			body := blank(Inst{Op: OpLabel, Label: Label(p.Labels), Aux: head.Aux})
			p.Labels++
			p.heads = append(p.heads, 0)
			p.heads[head.Label], head.Aux = int32(len(code)), 0
			code = append(code, *in, body)
		default:
			code = append(code, *in)
		}
	}
	p.Code = append(p.Code[:0], code...)
}

// startsLoop reports whether code[i] is the first instruction of an innermost loop, and is not its last.
func startsLoop(code []Placed, i int) bool {
	return i > 0 && code[i-1].Op == OpLabel && code[i-1].Aux == 1 && code[i+1].Flags&Branch == 0
}

// fallInto drops the last jump of code if it goes to l, which comes next, or if only a branch to l skips it.
func fallInto(code []Placed, l Label) []Placed {
	n := len(code)
	if n == 0 || code[n-1].Op != OpJump {
		return code
	}
	if code[n-1].Label == l {
		return code[:n-1]
	}
	// A loop's first test is never rewritten here, since a label follows it.
	if n > 1 && code[n-2].Flags&Branch != 0 && code[n-2].Op != OpJump && code[n-2].Label == l {
		code[n-2].Flags ^= Inverted
		code[n-2].Label = code[n-1].Label
		return code[:n-1]
	}
	return code
}
