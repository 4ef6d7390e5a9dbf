package lower

// Splitting gives each Varying value one part for each vector of the hardware, and repeats each
// instruction for each part, so that the parts' chains of dependent instructions interleave.
//
// Its output has no OpScatter or OpStoreQuads, no masked OpStoreLanes that the machine lacks, no OpExtract
// at a variable lane, and no OpBits with an Imm. Constants may stand anywhere, and unused code is left in.

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

type splitter struct {
	in      *ir.Func
	out     ir.Func
	machine *Machine
	width   int        // lanes of a part
	count   int        // parts of a Varying value
	parts   []ir.Value // count for each value of in; all the same for one that is not Varying
	edge    []ir.Value
	labelAt []ir.Value
	shared  map[ir.Instr]ir.Value // what share has emitted since the last label
	scratch int32                 // frame offset of room for two whole values, or -1
}

func (s *splitter) split(f *ir.Func, m *Machine) *ir.Func {
	s.in, s.machine, s.width, s.count, s.scratch = f, m, m.Lanes, f.Lanes/m.Lanes, -1
	s.out = ir.Func{
		Name: f.Name, Lanes: m.Lanes, Labels: f.Labels, Frame: f.Frame, Lowered: true,
		Code: append(slices.Grow(s.out.Code[:0], len(f.Code)*s.count), ir.Instr{}), Lists: append(s.out.Lists[:0], 0), Data: append(s.out.Data[:0], f.Data...),
	}
	s.parts, s.labelAt = cleared(s.parts, len(f.Code)*s.count), f.LabelIndex()
	if s.shared == nil {
		s.shared = map[ir.Instr]ir.Value{}
	}
	clear(s.shared)
	for v := 1; v < len(f.Code); v++ {
		s.instr(&f.Code[v], s.of(ir.Value(v)))
	}
	s.in = nil
	return &s.out
}

// of returns the parts of v.
func (s *splitter) of(v ir.Value) []ir.Value { return s.parts[int(v)*s.count:][:s.count] }

// part returns in with the operands of part p.
func (s *splitter) part(in *ir.Instr, p int) ir.Instr {
	out := *in
	for k, a := range &in.Args {
		out.Args[k] = s.parts[int(a)*s.count+p]
	}
	return out
}

func fill(parts []ir.Value, v ir.Value) {
	for p := range parts {
		parts[p] = v
	}
}

func (s *splitter) instr(in *ir.Instr, parts []ir.Value) {
	switch in.Op {
	case ir.OpNop:
	case ir.OpLabel, ir.OpLoop:
		s.label(*in)
	case ir.OpJump, ir.OpBranch:
		s.jump(in)
	case ir.OpPoll:
		s.out.Append(ir.Instr{Op: ir.OpPoll, Imm: min(in.Imm, 1<<24) * int32(s.count)})
	case ir.OpLanes:
		for p := range parts {
			parts[p] = s.lanes(s.in.Data[int(in.Imm)+p*s.width:][:s.width])
		}
	case ir.OpLoadLanes:
		for p := range parts {
			parts[p] = s.out.Append(s.advanced(in, p))
		}
	case ir.OpInsertQuad, ir.OpStoreQuad:
		copy(parts, s.of(in.Args[1]))
		p := int(in.Aux) * 4 / s.width
		one := s.part(in, p)
		one.Aux %= int32(s.width / 4)
		parts[p] = s.out.Append(one)
	case ir.OpStoreLanes:
		s.storeLanes(in)
	case ir.OpScatter:
		s.scatter(in)
	case ir.OpStoreQuads:
		s.storeQuads(in)
	case ir.OpAppend:
		s.append(in)
	case ir.OpExtract:
		fill(parts, s.extract(in))
	case ir.OpAny:
		fill(parts, s.any(in.Args[0]))
	case ir.OpBits:
		fill(parts, s.bits(in.Args[0], int(in.Imm)))
	case ir.OpMaskOf:
		for p := range parts {
			parts[p] = s.maskOf(s.of(in.Args[0])[0], p*s.width%32)
		}
	case ir.OpShuffle:
		for p := range parts {
			parts[p] = s.shuffle(in, p)
		}
	default:
		s.repeat(in, parts)
	}
}

// repeat emits an instruction whose parts do not meet. Parts with the same operands share a result.
func (s *splitter) repeat(in *ir.Instr, parts []ir.Value) {
	parts[0] = s.out.Append(s.part(in, 0))
	if in.Shape != ir.Varying || in.Op.Is(ir.Writes|ir.Control) {
		fill(parts, parts[0])
		return
	}
	for p := 1; p < len(parts); p++ {
		if one := s.part(in, p); in.Op != ir.OpPhi && one.Args == s.out.Code[parts[p-1]].Args {
			parts[p] = parts[p-1]
		} else {
			parts[p] = s.out.Append(one)
		}
	}
}

// advanced returns part p of an access to consecutive lanes.
func (s *splitter) advanced(in *ir.Instr, p int) ir.Instr {
	one := s.part(in, p)
	one.Imm += int32(p*s.width) * in.Aux
	return one
}

func (s *splitter) label(in ir.Instr) {
	s.out.Append(in)
	if len(s.shared) > 0 {
		clear(s.shared)
	}
}

func (s *splitter) jump(in *ir.Instr) {
	s.edge = s.edge[:0]
	for k, a := range s.in.EdgeArgs(in) {
		parts := s.of(a)
		if s.in.Code[int(s.labelAt[in.Imm])+1+k].Shape != ir.Varying {
			parts = parts[:1]
		}
		s.edge = append(s.edge, parts...)
	}
	one := s.part(in, 0)
	one.Aux = s.out.AddList(s.edge)
	s.out.Append(one)
}

// share emits a pure instruction, unless it has emitted the same one since the last label.
func (s *splitter) share(in ir.Instr) ir.Value {
	v, ok := s.shared[in]
	if !ok {
		v = s.out.Append(in)
		s.shared[in] = v
	}
	return v
}

func (s *splitter) scalar(op ir.Op, t ir.Type, imm int32, args ...ir.Value) ir.Value {
	in := ir.Instr{Op: op, Type: t, Shape: ir.Scalar, Imm: imm}
	copy(in.Args[:], args)
	return s.share(in)
}

func (s *splitter) vector(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	in := ir.Instr{Op: op, Type: t}
	copy(in.Args[:], args)
	return s.share(in)
}

func (s *splitter) constant(shape ir.Shape, bits int) ir.Value {
	return s.share(ir.Instr{Op: ir.OpConst, Type: ir.TypeI32, Shape: shape, Imm: int32(bits)})
}

// lanes returns a constant with the given lanes.
func (s *splitter) lanes(words []uint32) ir.Value {
	if slices.Min(words) == slices.Max(words) {
		return s.constant(ir.Uniform, int(words[0]))
	}
	if last := s.out.Code[len(s.out.Code)-1]; last.Op == ir.OpLanes && slices.Equal(words, s.out.Data[last.Imm:][:s.width]) {
		return ir.Value(len(s.out.Code) - 1)
	}
	s.out.Data = append(s.out.Data, words...)
	return s.out.Append(ir.Instr{Op: ir.OpLanes, Type: ir.TypeI32, Imm: int32(len(s.out.Data) - s.width)})
}
