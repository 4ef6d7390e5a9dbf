package prog

import (
	"math"
	"slices"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/spv"
)

func (r *reader) readGlobals() {
	for i := range r.Module.Globals {
		switch in := &r.Module.Globals[i]; {
		case in.Op == spv.OpVariable:
			v := r.variable(in)
			v.Global, v.Index = true, -1
		case in.Op.IsType():
			r.readType(in)
		case in.Op == spv.OpUndef || in.Op.IsConstant():
			r.readConstant(in)
		}
	}
}

func (r *reader) variable(in *spv.Inst) *Value {
	v := r.newValue(in)
	v.need(v.Type.Kind == Pointer && v.Type.Class == spv.StorageClass(in.Args[0]), "a pointer type of its storage class")
	v.Root = v
	if len(in.Args) > 1 {
		init := r.values[in.Args[1]]
		v.need(init != nil && init.Const != nil && r.same(init.Type, v.Type.Elem), "a constant of its type as the initializer")
		v.Args = []*Value{init}
	}
	v.need(!v.IsPrivate() || v.Type.Elem.Plain, "a type of fixed size")
	r.values[in.Result] = v
	return v
}

// sized refuses a value that is too big to handle.
func (r *reader) sized(v *Value, t *Type) {
	v.need(t.Plain, "a type that is made of scalars")
	if t.Words > MaxPrivateWords || t.work() > MaxWork {
		unsupported("%v has a value over the limit of %d bytes", v.Inst, 4*MaxPrivateWords)
	}
}

func (r *reader) readConstant(in *spv.Inst) {
	v := r.newValue(in)
	r.sized(v, v.Type)
	r.spend(v.Type.Words)
	switch in.Op {
	case spv.OpUndef, spv.OpConstantNull:
		v.Const = make([]uint32, v.Type.Words)
	case spv.OpConstantTrue, spv.OpConstantFalse, spv.OpSpecConstantTrue, spv.OpSpecConstantFalse:
		v.need(v.Type.Kind == Bool, "the type bool")
		bits := r.specialized(in, truth(in.Op == spv.OpConstantTrue || in.Op == spv.OpSpecConstantTrue))
		v.Const = []uint32{truth(bits != 0)}
	case spv.OpConstant, spv.OpSpecConstant:
		v.need(v.Type.Kind == Int || v.Type.Kind == Float, "a numeric type")
		v.Const = []uint32{r.specialized(in, in.Args[0])}
	case spv.OpConstantComposite, spv.OpSpecConstantComposite:
		r.fold(v, &spv.Inst{Op: spv.OpCompositeConstruct, Result: in.Result, Args: in.Args})
	case spv.OpSpecConstantOp:
		r.fold(v, &spv.Inst{Op: spv.Op(in.Args[0]), Result: in.Result, Args: in.Args[1:]})
	default:
		unsupported("SPIR-V instruction %v is not supported", in.Op)
	}
	r.values[in.Result] = v
}

func (r *reader) specialized(in *spv.Inst, bits uint32) uint32 {
	if in.Op >= spv.OpSpecConstantTrue {
		if id, ok := r.Module.Decoration(in.Result, spv.DecorationSpecId); ok {
			if given, ok := r.constants[id]; ok {
				return given
			}
		}
	}
	return bits
}

func truth(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// fold makes v the constant that an instruction on constants gives.
func (r *reader) fold(v *Value, in *spv.Inst) {
	v.Op, v.Inst, v.ALU = in.Op, in, alu.Core(in.Op)
	var args [][]uint32
	in.EachID(func(id *spv.ID) {
		arg := r.values[*id]
		v.need(arg != nil && arg.Const != nil, "constant operands")
		v.Args, args = append(v.Args, arg), append(args, arg.Const)
	})
	if v.ALU == nil && !IsComposite(in.Op) && in.Op != spv.OpSelect {
		unsupported("%v is not supported in a specialization constant", in.Op)
	}
	r.check(v)
	v.Const = make([]uint32, v.Type.Words)
	switch {
	case v.ALU != nil:
		r.evaluate(v)
	case in.Op == spv.OpSelect:
		for i := range v.Const {
			v.Const[i] = args[2-args[0][i%len(args[0])]][i]
		}
	default:
		copy(v.Const, Compose(v, args, 0))
	}
	v.Op, v.Args, v.ALU = spv.OpConstant, nil, nil
}

// evaluate does arithmetic on constants by emitting it: the builder folds it as it goes.
func (r *reader) evaluate(v *Value) {
	if r.scratch == nil {
		r.scratch = ir.NewBuilder("constants", 4)
	}
	r.spend(8 * v.ALU.Cost * v.Type.Words)
	var args [][]alu.Scalar
	for _, arg := range v.Args {
		args = append(args, arg.Scalars(r.scratch))
	}
	for i, s := range v.Apply(r.scratch, args) {
		var ok bool
		if v.Const[i], ok = s.Const(); !ok {
			unsupported("%v is not supported in a specialization constant", v.Op)
		}
	}
}

// Scalars returns a constant as IR.
func (v *Value) Scalars(b *ir.Builder) []alu.Scalar { return v.Type.Scalars(b, v.Const) }

// Apply emits an arithmetic instruction.
func (v *Value) Apply(b *ir.Builder, args [][]alu.Scalar) []alu.Scalar {
	c := alu.Call{B: b, Args: args, Rows: v.Type.Words, Kind: v.Type.Base.Scalar(), Precise: v.Precise}
	if v.Type.Kind == Matrix {
		c.Rows = v.Type.Elem.Len
	}
	return v.ALU.Emit(&c)
}

// IsComposite reports whether an instruction only rearranges the scalars of its operands.
func IsComposite(op spv.Op) bool {
	return op >= spv.OpVectorShuffle && op <= spv.OpCopyObject || op == spv.OpCopyLogical
}

// Compose evaluates an instruction that IsComposite. The result may share memory with an operand.
func Compose[T any](v *Value, args [][]T, undefined T) []T {
	literals := v.Inst.Args[len(args):]
	switch v.Op {
	case spv.OpVectorShuffle:
		out := make([]T, len(literals))
		for i, c := range literals {
			if n := uint32(len(args[0])); c == math.MaxUint32 {
				out[i] = undefined
			} else if c < n {
				out[i] = args[0][c]
			} else {
				out[i] = args[1][c-n]
			}
		}
		return out
	case spv.OpCompositeConstruct:
		return slices.Concat(args...)
	case spv.OpCompositeExtract:
		part, start := v.Args[0].Type.Locate(literals)
		return args[0][start : start+part.Words]
	case spv.OpCompositeInsert:
		out := slices.Clone(args[1])
		_, start := v.Type.Locate(literals)
		copy(out[start:], args[0])
		return out
	}
	return args[0]
}
