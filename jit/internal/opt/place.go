package opt

import "github.com/kiln/kiln/jit/ir"

// place decides which uniform values are scalars and which are vectors, writes the crossings between
// the two, drops bit casts, and puts a poll on each loop that needs one.
//
// A uniform value is a scalar if an address or a branch depends on it, or if its operands are scalars.
// So arithmetic on the bits of uniform floats stays in vectors.
func place(f *ir.Func) *ir.Func {
	p := &placer{copier: newCopier(f), other: make([]ir.Value, len(f.Code))}
	p.owner = phiOwners(f, &p.outline)
	p.findDemand()
	p.chooseShapes()
	p.visit = p.placeOne
	return p.run()
}

type placer struct {
	*copier
	owner    []int32    // by source phi: its label
	demanded []bool     // by source value: an address or a branch depends on it
	asScalar []bool     // by source value: some instruction takes it as a scalar
	other    []ir.Value // by source value: its latest form on the other side
	cost     int        // of everything written so far
}

// mayBeScalar reports whether in has a scalar form.
func mayBeScalar(in *ir.Instr) bool {
	return in.Shape != ir.Varying && in.Type != ir.TypeF32 && (in.Op.Is(ir.HasScalar) || in.Op == ir.OpAnchor)
}

// findDemand makes scalars of the values that must be, and of all that they can be computed from.
func (p *placer) findDemand() {
	code := p.src.Code
	p.demanded = make([]bool, len(code))
	var work []ir.Value
	demand := func(v ir.Value) {
		if !p.demanded[v] && mayBeScalar(&code[v]) {
			p.demanded[v], code[v].Shape = true, ir.Scalar
			work = append(work, v)
		}
	}
	operands := func(in *ir.Instr) {
		for i := range in.Op.Info().In {
			if in.TakesScalar(i) {
				demand(in.Args[i])
			}
		}
	}
	for v := range code {
		if in := &code[v]; in.Type == ir.TypePtr || in.Op.Is(ir.OnlyScalar) {
			demand(ir.Value(v))
		} else {
			operands(in)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if operands(&code[v]); code[v].Op == ir.OpPhi {
			p.eachIncoming(p.src, p.owner[v], v, demand)
		}
	}
}

// chooseShapes makes scalars of the other uniform values that come from scalars alone.
func (p *placer) chooseShapes() {
	code := p.src.Code
	p.asScalar = make([]bool, len(code))
	for i := range code {
		v, in := ir.Value(i), &code[i]
		if mayBeScalar(in) && !p.demanded[v] {
			in.Shape = ir.Scalar
			consider := func(a ir.Value) {
				arg := &code[a]
				if a != ir.None && !arg.Op.Placeless() && (!mayBeScalar(arg) || a < v && arg.Shape != ir.Scalar) {
					in.Shape = ir.Uniform
				}
			}
			if in.Op == ir.OpPhi {
				p.eachIncoming(p.src, p.owner[v], v, consider)
			} else if in.Op != ir.OpLoad {
				consider(in.Args[0])
				consider(in.Args[1])
				consider(in.Args[2])
			}
		}
		if in.Op == ir.OpPhi && in.Shape == ir.Scalar {
			p.eachIncoming(p.src, p.owner[v], v, func(a ir.Value) { p.asScalar[a] = true })
		}
		for k := range in.Op.Info().In {
			if a := in.Args[k]; in.TakesScalar(k) {
				p.asScalar[a] = true
				if code[a].Op == ir.OpBitcast {
					p.asScalar[code[a].Args[0]] = true
				}
			}
		}
	}
}

// operand returns a source value as a scalar or as a vector.
func (p *placer) operand(v ir.Value, scalar bool) ir.Value {
	if v == ir.None {
		return ir.None
	}
	for p.src.Code[v].Op == ir.OpBitcast {
		v = p.src.Code[v].Args[0]
	}
	if in := p.src.Code[v]; in.Op == ir.OpConst || in.Op == ir.OpUndef {
		return p.constant(in, scalar)
	}
	own := p.value(v)
	t := p.f.Code[own].Type
	switch {
	case (p.f.Code[own].Shape == ir.Scalar) == scalar:
		return own
	case p.other[v] != ir.None && !p.hidden[p.other[v]]:
	case !scalar:
		p.other[v] = p.place(ir.Instr{Op: ir.OpSplat, Type: t, Shape: ir.Uniform, Args: [4]ir.Value{own}})
	case t == ir.TypeMask:
		p.other[v] = p.place(ir.Instr{Op: ir.OpAny, Type: t, Shape: ir.Scalar, Args: [4]ir.Value{own}})
	default:
		p.other[v] = p.place(ir.Instr{Op: ir.OpFirst, Type: ir.TypeI32, Shape: ir.Scalar, Args: [4]ir.Value{own}})
	}
	return p.other[v]
}

func (p *placer) constant(in ir.Instr, scalar bool) ir.Value {
	in.Op, in.Shape = ir.OpConst, ir.Uniform
	if in.Type == ir.TypePtr {
		in.Op = ir.OpArg // any pointer will do for an undefined one
	}
	if scalar {
		if in.Shape = ir.Scalar; in.Type == ir.TypeF32 {
			in.Type = ir.TypeI32
		}
	}
	return p.place(in)
}

func (p *placer) arguments(in *ir.Instr) []ir.Value {
	phis := p.src.Code[p.labels[in.Imm].at+1:]
	var args []ir.Value
	for i, a := range p.src.EdgeArgs(in) {
		args = append(args, p.operand(a, phis[i].Shape == ir.Scalar))
	}
	return args
}

func (p *placer) shapes(label ir.Value) (shapes []ir.Shape) {
	for phi := label + 1; p.src.Code[phi].Op == ir.OpPhi; phi++ {
		shapes = append(shapes, p.src.Code[phi].Shape)
	}
	return shapes
}

func (p *placer) placeOne(v ir.Value, in *ir.Instr) ir.Value {
	p.cost += 1 + int(in.Op.Info().Cost)
	if in.Op == ir.OpAtomicAdd || in.Op == ir.OpAtomicSwap { // it runs once for each lane, and may wait for other threads
		p.cost += int(in.Op.Info().Cost) * p.src.Lanes
	}
	switch in.Op {
	case ir.OpBitcast:
	case ir.OpLabel:
		return p.copyLabel(v, p.shapes(v))
	case ir.OpBranch:
		p.branch(p.operand(in.Args[0], true), in.Flags, p.target(in.Imm), p.arguments(in))
	case ir.OpJump:
		if p.entersLoop(v, in) {
			return p.placeLoop(p.labels[in.Imm], p.arguments(in))
		}
		p.jump(p.target(in.Imm), p.arguments(in))
	default:
		p.placeValue(v, *in)
	}
	return v
}

func (p *placer) placeValue(v ir.Value, in ir.Instr) {
	for i := range in.Op.Info().In {
		in.Args[i] = p.operand(in.Args[i], in.TakesScalar(i))
	}
	if in.Op == ir.OpLoad && in.Aux == 4 && in.Shape == ir.Scalar {
		// A load can broadcast by itself. Memory that may change is read only once.
		broadcast := in
		broadcast.Shape = ir.Uniform
		if !p.asScalar[v] {
			in = broadcast
		} else if in.Flags&ir.FlagConst != 0 {
			p.other[v] = p.add(broadcast)
		}
	}
	p.values[v] = p.add(in)
}

func (p *placer) placeLoop(loop labelInfo, args []ir.Value) ir.Value {
	flags, before := p.src.Code[loop.at].Flags, p.cost
	first := p.beginLoop(flags, args, p.shapes(loop.at), nil)
	for i := range args {
		p.values[int(loop.at)+1+i] = first + ir.Value(i)
	}
	p.span(loop.at+1+ir.Value(len(args)), loop.end)
	if args = nil; !p.unreachable {
		if args = p.arguments(&p.src.Code[loop.end]); flags&ir.FlagPolls != 0 {
			p.add(ir.Instr{Op: ir.OpPoll, Imm: int32(p.cost - before + 1)})
		}
	}
	p.endLoop(args)
	return loop.end
}
