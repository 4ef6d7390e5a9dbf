package stages

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// emitter holds the state of Emit. It inlines every call and splits every value into scalars.
type emitter struct {
	*Shader
	*frame
	b         *ir.Builder
	env       *Env
	table     ir.Ptr
	variables []*variable // by the Index of the globals; nil for those that live outside the routine

	discarded ir.Var[ir.Mask]
	end       ir.Label // of the whole shader, if it discards
	lingering bool     // killed lanes may still be running as helpers

	open   []bool // for each region of IR so far, whether it is still being emitted
	region int    // the innermost open one
	loops  int    // how many loops of IR are open
	copied prog.Size

	prefetched map[*global]bool
}

// frame is one inlined call.
type frame struct {
	values  [][]alu.Scalar // by Index
	locals  []*variable    // likewise, for variables and cells
	params  []*reference
	targets []*target // by the Index of the labels
}

// Emit writes one invocation for each active lane into b.
func (s *Shader) Emit(b *ir.Builder, env *Env) *Result {
	e := &emitter{Shader: s, b: b, env: env, open: []bool{true}, prefetched: map[*global]bool{}}
	if s.TableWords > 0 {
		e.table = env.Table.Const()
	}
	result := &Result{Discarded: b.Bool(false)}
	e.declareGlobals()
	if s.Discards {
		e.discarded = ir.NewVar(b.Bool(false))
		e.runKilling(&result.Outputs)
		result.Discarded = e.discarded.Get()
	} else {
		e.call(s.program.Main, nil)
		e.readOutputs(&result.Outputs)
	}
	return result
}

// runKilling runs the shader in a block that killed lanes leave.
func (e *emitter) runKilling(outputs *Outputs) {
	vars := e.b.Vars(len(e.Outputs))
	e.b.Block(func(end ir.Label) {
		e.end = end
		if _, alive := e.call(e.program.Main, nil); alive {
			e.readOutputs(outputs)
			for i, port := range e.Outputs {
				vars[i].Set(outputs[port.Slot])
			}
		}
	})
	for i, port := range e.Outputs {
		outputs[port.Slot] = vars[i].Get()
	}
}

// call inlines a function. It reports whether any path returns.
func (e *emitter) call(f *prog.Function, args []*prog.Value) (result []alu.Scalar, alive bool) {
	callee := &frame{
		values:  make([][]alu.Scalar, len(f.Values)),
		locals:  make([]*variable, len(f.Values)),
		params:  make([]*reference, len(f.Params)),
		targets: make([]*target, f.Labels),
	}
	for i, arg := range args {
		if arg.Root != nil {
			r := e.reference(arg)
			callee.params[i] = &r
		} else {
			callee.values[i] = rounded(e.get(arg))
		}
	}
	for _, v := range f.Variables {
		callee.locals[v.Index] = e.declare(v)
	}
	caller := e.frame
	e.frame = callee
	if alive = e.run(f.Body, nil); alive && f.Result != nil {
		result = e.get(f.Result)
	}
	e.frame = caller
	return result, alive
}

// get returns the scalars of a value, which the caller must not change.
func (e *emitter) get(v *prog.Value) []alu.Scalar {
	switch {
	case v.Const != nil:
		return v.Scalars(e.b)
	case v.Cell:
		return slices.Clone(e.scalars(e.cell(v)))
	}
	return e.values[v.Index]
}

func (e *emitter) getInt(v *prog.Value) ir.I32 {
	if v == nil {
		return ir.I32{}
	}
	return e.get(v)[0].I()
}

// rounded returns the scalars as values that no addition fuses with.
func rounded(scalars []alu.Scalar) []alu.Scalar {
	if !slices.ContainsFunc(scalars, func(s alu.Scalar) bool { return s != s.Rounded() }) {
		return scalars
	}
	return convert(scalars, alu.Scalar.Rounded)
}

// code emits instructions. It reports whether control comes out of them.
func (e *emitter) code(code []*prog.Value) bool {
	for _, v := range code {
		var result []alu.Scalar
		alive := e.b.Size() <= ir.MaxInstructions // or else the routine will be refused
		if alive && v.Callee != nil {
			result, alive = e.call(v.Callee, v.Args)
		} else if alive {
			result = e.instruction(v)
		}
		if !alive {
			return false
		}
		// A product fuses only with its one use, so that all uses of a value see the same number. A matrix is
		// taken apart to be added. In a module with invariant outputs, how else a value is used must not matter.
		if v.Uses > 1 && v.Type.Kind != prog.Matrix || e.program.Invariant {
			result = rounded(result)
		}
		if v.Cell {
			e.assign(e.cell(v), 0, result)
		} else {
			e.values[v.Index] = result
		}
	}
	return true
}

func (e *emitter) operands(args []*prog.Value) [][]alu.Scalar {
	return convert(args, e.get)
}

func (e *emitter) instruction(v *prog.Value) []alu.Scalar {
	switch op := v.Op; {
	case v.ALU != nil && v.ALU.StoresSecond:
		both := v.Apply(e.b, e.operands(v.Args[:1]))
		e.store(e.reference(v.Args[1]), both[v.Type.Words:])
		return both[:v.Type.Words]
	case v.ALU != nil:
		return v.Apply(e.b, e.operands(v.Args))
	case prog.IsComposite(op):
		return prog.Compose(v, e.operands(v.Args), alu.Constant(e.b, v.Type.Base.Scalar(), 0))
	case op == spv.OpLoad:
		return e.load(e.reference(v.Args[0]))
	case op == spv.OpStore:
		e.store(e.reference(v.Args[0]), e.get(v.Args[1]))
	case op == spv.OpCopyMemory:
		e.store(e.reference(v.Args[0]), e.load(e.reference(v.Args[1])))
	case op == spv.OpSelect || op == spv.OpVectorExtractDynamic || op == spv.OpVectorInsertDynamic:
		return e.choose(op, e.operands(v.Args))
	case op == spv.OpArrayLength:
		return e.arrayLength(e.reference(v.Args[0]))
	case op == spv.OpExtInst:
		return e.interpolate(v)
	case prog.IsAtomic(op):
		return e.atomic(v)
	case op > spv.OpSampledImage && op <= spv.OpImageQuerySamples:
		return e.image(v)
	case op == spv.OpIsHelperInvocationEXT:
		return []alu.Scalar{alu.Bool(e.live().Not())}
	default:
		e.signal(v)
	}
	return nil
}

// choose emits a selection, or a dynamic access to a vector, whose index is clamped.
func (e *emitter) choose(op spv.Op, args [][]alu.Scalar) []alu.Scalar {
	if op == spv.OpSelect {
		out := make([]alu.Scalar, len(args[1]))
		for i := range out {
			out[i] = alu.Select(args[0][i%len(args[0])].M(), args[1][i], args[2][i])
		}
		return out
	}
	out, last := slices.Clone(args[0]), len(args[0])-1
	index := args[len(args)-1][0].I().MinU(e.b.I(int32(last)))
	for i := range out {
		if chosen := index.Eq(e.b.I(int32(i))); op == spv.OpVectorInsertDynamic {
			out[i] = alu.Select(chosen, args[1][0], out[i])
		} else if i > 0 {
			out[0] = alu.Select(chosen, out[i], out[0])
		}
	}
	if op == spv.OpVectorExtractDynamic {
		return out[:1]
	}
	return out
}

// signal emits an instruction that has no operands to speak of, and no result.
func (e *emitter) signal(v *prog.Value) {
	switch v.Op {
	case spv.OpDemoteToHelperInvocation:
		if e.discarded.Set(e.b.Bool(true)); !e.demotes {
			e.b.Break(e.end)
		}
	case spv.OpEmitVertex:
		var outputs Outputs
		e.readOutputs(&outputs)
		e.env.EmitVertex(&outputs)
	case spv.OpEndPrimitive:
		e.env.EndPrimitive()
	case spv.OpControlBarrier:
		if waits(e.Stage, v) {
			e.env.Barrier()
		}
	case spv.OpMemoryBarrier:
		if e.SideEffects { // one thread runs all the invocations that share other memory
			e.b.Fence()
		}
	}
}

// live returns the lanes that may have side effects.
func (e *emitter) live() ir.Mask {
	m := e.b.Bool(true)
	if e.env.Live.Valid() {
		m = e.env.Live
	}
	if e.Discards {
		m = m.AndNot(e.discarded.Get())
	}
	return m
}

// where runs body for the lanes in m. It returns body's n results, which are zero in the other lanes.
func (e *emitter) where(m ir.Mask, n int, body func() []ir.I32) []ir.I32 {
	if all, known := m.Const(); known && all {
		return body()
	}
	words := e.b.Vars(n)
	e.b.If(m, func() { words.Set(body()) })
	return words.Get()
}

// typed turns words into a value of a type.
func typed(t *prog.Type, words []ir.I32, from func(alu.Kind, ir.I32) alu.Scalar) []alu.Scalar {
	out := make([]alu.Scalar, t.Words)
	t.EachKind(0, func(i int, kind alu.Kind) { out[i] = from(kind, words[i]) })
	return out
}

func convert[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}
