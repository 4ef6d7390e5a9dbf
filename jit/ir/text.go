package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
)

// String returns the routine's text form, which Parse reads back:
//
//	func "twice" lanes=8
//	  v1 = ptr uniform arg
//	  v2 = i32 varying loadlanes v1 imm=0x40 aux=4
//	  v3 = i32 varying add v2 v2
//	  storelanes v1 v3 _ aux=4
//	  jump L0 (v3)
//	label L0
//	  v6 = i32 varying phi
//	  return
//
// An underscore is an absent operand, and a semicolon starts a comment.
func (f *Func) String() string {
	s := fmt.Appendf(nil, "func %q lanes=%d", f.Name, f.Lanes)
	if f.Frame != 0 {
		s = fmt.Appendf(s, " frame=%d", f.Frame)
	}
	if f.Lowered {
		s = append(s, " lowered"...)
	}
	for words := range slices.Chunk(f.Data, 16) {
		s = append(s, "\ndata"...)
		for _, w := range words {
			s = fmt.Appendf(s, " %#x", w)
		}
	}
	for v := range f.Code {
		if op := f.Code[v].Op; op == OpLabel || op == OpLoop {
			s = append(append(s, '\n'), f.Format(Value(v))...)
		} else if op != OpNop {
			s = append(append(s, "\n  "...), f.Format(Value(v))...)
		}
	}
	return string(append(s, '\n'))
}

func (v Value) String() string {
	if v == None {
		return "_"
	}
	return "v" + strconv.Itoa(int(v))
}

// hasLabel reports whether the op's Imm is a label.
func (op Op) hasLabel() bool { return op.Is(Control) && op != OpReturn }

// Format returns the text form of one instruction.
func (f *Func) Format(v Value) string {
	in := &f.Code[v]
	var s []byte
	if in.Type != Void || in.Op == OpArray {
		s = fmt.Appendf(s, "%v = %v %v ", v, in.Type, in.Shape)
	}
	s = append(s, in.Op.String()...)
	for _, a := range in.Args[:len(in.Op.Info().In)] {
		s = append(append(s, ' '), a.String()...)
	}
	for i, name := range flagNames {
		if in.Flags>>i&1 != 0 {
			s = append(append(s, ' '), name...)
		}
	}
	if in.Op.hasLabel() {
		s = fmt.Appendf(s, " L%d", in.Imm)
		if args := f.EdgeArgs(in); len(args) > 0 {
			s = fmt.Appendf(s, " (%s)", strings.Trim(fmt.Sprint(args), "[]"))
		}
		return string(s)
	}
	if in.Imm > 16 || in.Imm < -16 {
		s = fmt.Appendf(s, " imm=%#x", uint32(in.Imm))
	} else if in.Imm != 0 {
		s = fmt.Appendf(s, " imm=%d", in.Imm)
	}
	if in.Aux != 0 {
		s = fmt.Appendf(s, " aux=%d", in.Aux)
	}
	if in.Op == OpConst && in.Type == TypeF32 {
		s = fmt.Appendf(s, " ; %v", float(uint32(in.Imm)))
	}
	return string(s)
}

// Parse reads a routine in text form, and checks it. Values may have any names. The type and the
// shape of a result may be left out where the op implies the type; the shape is then worked out.
func Parse(text string) (*Func, error) {
	p := parser{f: NewFunc("", 0), values: map[string]Value{"_": None}}
	for i, line := range strings.Split(text, "\n") {
		if err := p.line(strings.TrimSpace(line)); err != nil {
			return nil, kilnerr.Invalid("line %d: %w", i+1, err)
		}
	}
	if err := Check(p.f); err != nil {
		return nil, err
	}
	return p.f, nil
}

type parser struct {
	f      *Func
	values map[string]Value
}

func (p *parser) line(line string) error {
	if rest, ok := strings.CutPrefix(line, "func "); ok {
		return p.header(strings.TrimSpace(rest))
	}
	line, _, _ = strings.Cut(line, ";")
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t(),", r) })
	switch {
	case len(words) == 0:
		return nil
	case words[0] == "data":
		for _, w := range words[1:] {
			n, err := number(w)
			if err != nil {
				return err
			}
			p.f.Data = append(p.f.Data, uint32(n))
		}
		return nil
	case len(words) > 2 && words[1] == "=":
		defer func() { p.values[words[0]] = Value(len(p.f.Code) - 1) }()
		return p.instruction(words[2:])
	}
	return p.instruction(words)
}

func (p *parser) header(rest string) error {
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return fmt.Errorf("the routine's name must be quoted: %w", err)
	}
	p.f.Name, _ = strconv.Unquote(quoted)
	for _, w := range strings.Fields(rest[len(quoted):]) {
		key, value, _ := strings.Cut(w, "=")
		switch key {
		case "lowered":
			p.f.Lowered = true
		case "lanes":
			p.f.Lanes, err = strconv.Atoi(value)
		case "frame":
			p.f.Frame, err = strconv.Atoi(value)
		default:
			err = fmt.Errorf("unknown attribute %q", w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// number reads an integer of 32 bits, signed or not, or the bits of a float that has a point.
func number(s string) (int32, error) {
	if strings.Contains(s, ".") {
		x, err := strconv.ParseFloat(s, 32)
		return int32(word(float32(x))), err
	}
	n, err := strconv.ParseInt(s, 0, 33)
	return int32(n), err
}

func (p *parser) instruction(words []string) error {
	var in Instr
	if t := slices.Index(typeNames[:], words[0]); t >= 0 && len(words) > 1 {
		in.Type, words = Type(t), words[1:]
	}
	shape := slices.Index(shapeNames[:], words[0])
	if shape >= 0 && len(words) > 1 {
		words = words[1:]
	}
	op := slices.IndexFunc(ops[:], func(info OpInfo) bool { return info.Name == words[0] })
	if op < 0 {
		return fmt.Errorf("unknown op %q", words[0])
	}
	in.Op = Op(op)
	operands, err := p.attributes(&in, words[1:])
	if err != nil {
		return err
	}
	n := len(ops[op].In)
	if len(operands) > n && (in.Op == OpJump || in.Op == OpBranch) {
		in.Aux, operands = p.f.AddList(operands[n:]), operands[:n]
	}
	if len(operands) != n {
		return fmt.Errorf("%v takes %d operands, not %d", in.Op, n, len(operands))
	}
	copy(in.Args[:], operands)
	if in.Type == Void {
		in.Type = p.f.impliedType(&in)
	}
	if in.Shape = Shape(shape); shape < 0 {
		in.Shape = in.ShapeGiven(slices.ContainsFunc(operands, func(a Value) bool { return a != None && p.f.Code[a].Shape == Varying }))
	}
	p.f.Append(in)
	return nil
}

// attributes reads what follows an op's name, and returns the values among it.
func (p *parser) attributes(in *Instr, words []string) (operands []Value, err error) {
	for _, w := range words {
		if v, ok := p.values[w]; ok {
			operands = append(operands, v)
		} else if flag := slices.Index(flagNames[:], w); flag >= 0 {
			in.Flags |= 1 << flag
		} else if s, ok := strings.CutPrefix(w, "imm="); ok {
			in.Imm, err = number(s)
		} else if s, ok := strings.CutPrefix(w, "aux="); ok && !in.Op.hasLabel() {
			in.Aux, err = number(s)
		} else if s, ok := strings.CutPrefix(w, "L"); ok && in.Op.hasLabel() {
			in.Imm, err = number(s)
		} else {
			err = fmt.Errorf("unknown value %q", w)
		}
		if err != nil {
			return nil, err
		}
	}
	if numbered := in.Op.hasLabel() || in.Op == OpGet || in.Op == OpSet; numbered && (in.Imm < 0 || in.Imm >= MaxInstructions) {
		return nil, fmt.Errorf("label or variable %d is out of range", in.Imm)
	} else if in.Op.hasLabel() {
		p.f.Labels = max(p.f.Labels, int(in.Imm)+1)
	} else if numbered {
		p.f.Vars = max(p.f.Vars, int(in.Imm)+1)
	}
	return operands, nil
}
