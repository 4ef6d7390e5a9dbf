package prog

import (
	"strings"

	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/spv"
)

// funcReader reads one function.
type funcReader struct {
	*reader
	f      *Function
	blocks map[spv.ID]*block
	exit   *Label
	depth  int
}

// function reads a function, once, after the functions that it calls.
func (r *reader) function(id spv.ID) *Function {
	if f := r.functions[id]; f != nil {
		if !f.done {
			invalid("function %%%d %s calls itself, and shaders cannot recurse", id, r.Module.Name(id))
		}
		return f
	}
	source := r.Module.Function(id)
	if source == nil || len(source.Blocks) == 0 {
		invalid("%%%d is called, but is not a function with a body", id)
	}
	f := &Function{}
	r.functions[id] = f
	fr := &funcReader{reader: r, f: f, blocks: make(map[spv.ID]*block, len(source.Blocks))}
	blocks := make([]block, len(source.Blocks))
	for i := range blocks {
		blocks[i].Block = &source.Blocks[i]
		fr.blocks[blocks[i].Label] = &blocks[i]
	}
	for _, id := range source.Params {
		p := fr.define(r.Module.Def(id))
		if p.need(p.Type.Kind != Void, "a type"); p.Type.Plain {
			r.sized(p, p.Type)
		} else {
			p.Root = p
		}
		f.Params = append(f.Params, p)
	}
	if r.typeOf(source.ReturnType).Kind != Void {
		f.Result = fr.add(r.newValue(&source.Insts[0]))
		f.Result.Cell = true
		r.sized(f.Result, f.Result.Type)
	}
	fr.exit = fr.newLabel()
	f.Body = enclose(nil, fr.exit, fr.nested(func() []Node { return fr.walk(nil, &blocks[0]) }))
	fr.analyse()
	f.done = true
	r.Functions = append(r.Functions, f)
	return f
}

func (r *funcReader) add(v *Value) *Value {
	v.owner, v.Index = r.f, len(r.f.Values)
	r.f.Values = append(r.f.Values, v)
	return v
}

func (r *funcReader) define(in *spv.Inst) *Value {
	v := r.add(r.newValue(in))
	if in.Result != 0 {
		r.values[in.Result] = v
	}
	return v
}

// operand returns the value that an instruction uses.
func (r *funcReader) operand(in *spv.Inst, id spv.ID) *Value {
	v := r.values[id]
	if v == nil || v.owner != nil && v.owner != r.f || v.Type.Kind == Void {
		invalid("%v uses %%%d, which is not a value defined before it", in, id)
	}
	if v.Uses++; v.Global && v.Index < 0 {
		v.Index = len(r.Globals)
		r.Globals = append(r.Globals, v)
	}
	return v
}

// instruction reads one that is not a terminator. It returns nil if there is nothing to do in its place.
func (r *funcReader) instruction(in *spv.Inst) *Value {
	skip := 0 // the leading ids that are not values
	var callee *Function
	op := alu.Core(in.Op)
	switch in.Op {
	case spv.OpNop, spv.OpLine, spv.OpNoLine, spv.OpSelectionMerge, spv.OpLoopMerge:
		return nil
	case spv.OpPhi:
		r.phi(in)
		return nil
	case spv.OpUndef:
		r.readConstant(in)
		return nil
	case spv.OpVariable:
		v := r.add(r.variable(in))
		v.need(v.Type.Class == spv.StorageClassFunction, "the storage class Function")
		r.f.Variables = append(r.f.Variables, v)
		return nil
	case spv.OpFunctionCall:
		r.enter(1)
		callee, skip = r.function(in.Args[0]), 1
		r.leave(1)
		r.f.nesting = max(r.f.nesting, r.depth+1+callee.nesting)
	case spv.OpExtInst:
		if set := r.Module.ExtSet(in.Args[0]); strings.HasPrefix(set, "NonSemantic.") {
			return nil
		} else if set != spv.GLSLSet {
			unsupported("the extended instruction set %q is not supported", set)
		}
		op, skip = alu.GLSL(spv.GLSL(in.Args[1])), 1
	}
	v := r.add(r.newValue(in))
	v.ALU, v.Callee, v.Args = op, callee, make([]*Value, 0, len(in.Args))
	r.spend(len(in.Args))
	in.EachID(func(id *spv.ID) {
		if id == &in.Type {
			return
		}
		if skip--; skip < 0 {
			v.Args = append(v.Args, r.operand(in, *id))
		}
	})
	r.check(v)
	if in.Result != 0 {
		r.values[in.Result] = v
		v.Precise = op != nil && r.Module.Has(in.Result, spv.DecorationNoContraction)
	}
	if v.Root != nil {
		return nil
	}
	return v
}

// enter goes n levels deeper into control flow or calls.
func (r *funcReader) enter(n int) {
	r.depth, r.calls = r.depth+n, r.calls+n
	if r.f.nesting = max(r.f.nesting, r.depth); max(r.calls, r.f.nesting) > MaxNesting {
		tooDeep()
	}
}

func (r *funcReader) leave(n int) { r.depth, r.calls = r.depth-n, r.calls-n }

func tooDeep() { unsupported("control flow and calls nest over the limit of %d deep", MaxNesting) }
