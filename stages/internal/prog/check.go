package prog

import (
	"math"

	"github.com/kiln/kiln/stages/internal/spv"
)

// check refuses an instruction whose operands do not fit it, and notes what it reads and writes.
func (r *reader) check(v *Value) {
	if v.Type.Plain {
		r.sized(v, v.Type)
	}
	switch op := v.Op; {
	case v.ALU != nil:
		r.checkArithmetic(v)
	case IsComposite(op) || op == spv.OpSelect || op == spv.OpVectorExtractDynamic || op == spv.OpVectorInsertDynamic:
		r.checkComposite(v)
	case op >= spv.OpSampledImage && op <= spv.OpImageQuerySamples || op == spv.OpImageTexelPointer:
		r.checkImage(v)
	case IsAtomic(op):
		r.checkAtomic(v)
	case op == spv.OpExtInst:
		r.checkInterpolation(v)
	case op == spv.OpFunctionCall:
		r.checkCall(v)
	case op == spv.OpIsHelperInvocationEXT:
		v.need(v.Type.Kind == Bool, "a result of type bool")
	case op == spv.OpDemoteToHelperInvocation, op == spv.OpEmitVertex, op == spv.OpEndPrimitive,
		op == spv.OpControlBarrier, op == spv.OpMemoryBarrier:
	default:
		r.checkMemory(v)
	}
}

// checkArithmetic matches the result and the operands with the operation's signature.
func (r *reader) checkArithmetic(v *Value) {
	sig := v.ALU.Signature
	var sizes [128]int
	fits := func(t *Type, pattern string) bool {
		dims := [2]int{t.Words, 1}
		if t.Kind == Matrix {
			dims = [2]int{t.Elem.Len, t.Len}
		}
		for i, c := range []byte(pattern[1:]) {
			if c <= '9' {
				sizes[c] = int(c - '0')
			} else if sizes[c] == 0 {
				sizes[c] = dims[i]
			}
			if sizes[c] != dims[i] {
				return false
			}
		}
		kind := " bif"[t.Base]
		return (t.Kind == Matrix) == (len(pattern) == 3) && (pattern[0] == kind || pattern[0] == 'x' && t.Base > Bool)
	}
	types := make([]*Type, 0, 8)
	switch {
	case v.ALU.Results == 1 || v.ALU.StoresSecond:
		types = append(types, v.Type)
	case len(v.Type.Members) == 2:
		types = append(types, v.Type.Members[0].Type, v.Type.Members[1].Type)
	}
	args := v.Args
	if v.ALU.StoresSecond {
		v.need(len(args) == 2 && args[1].Type.Kind == Pointer, "a pointer as its second operand")
		r.access(v, args[1], true)
		types, args = append(types, args[1].Type.Elem), args[:1]
	}
	ok := len(types) == v.ALU.Results
	for _, arg := range args {
		types = append(types, arg.Type)
	}
	ok = ok && len(types) == len(sig)
	for i := 0; ok && i < len(sig); i++ {
		ok = fits(types[i], sig[i])
	}
	if !ok && v.Op == spv.OpExtInst {
		invalid("%v (%v) has operands or a result of the wrong type", v.Inst, v.GLSL())
	} else if !ok {
		invalid("%v has operands or a result of the wrong type", v.Inst)
	}
}

func (r *reader) checkComposite(v *Value) {
	t, a := v.Type, v.Args
	if v.Op == spv.OpCopyObject && !t.Plain {
		v.need(t == a[0].Type, "an operand of its own type")
		r.derive(v, a[0])
		return
	}
	r.sized(v, t)
	for _, arg := range a {
		r.sized(v, arg.Type)
	}
	literals, ok := v.Inst.Args[len(a):], true
	switch v.Op {
	case spv.OpVectorShuffle:
		ok = t.Is(t.Base, len(literals)) && t.Kind == Vector && a[0].Type.Is(t.Base, a[0].Type.Len) && a[1].Type.Is(t.Base, a[1].Type.Len)
		for _, c := range literals {
			ok = ok && (c == math.MaxUint32 || c < uint32(a[0].Type.Len+a[1].Type.Len))
		}
	case spv.OpCompositeConstruct:
		words := 0
		for i, arg := range a {
			if words += arg.Type.Words; t.Kind == Vector {
				ok = ok && arg.Type.Is(t.Base, arg.Type.Words)
			} else if ok = ok && i < t.Parts(); ok {
				part, _ := t.Part(i)
				ok = r.same(part, arg.Type)
			}
		}
		ok = ok && words == t.Words
	case spv.OpCompositeExtract:
		part, _ := a[0].Type.Locate(literals)
		ok = part != nil && r.same(part, t)
	case spv.OpCompositeInsert:
		part, _ := t.Locate(literals)
		ok = part != nil && r.same(part, a[0].Type) && r.same(t, a[1].Type)
	case spv.OpSelect:
		ok = (a[0].Type.Is(Bool, 1) || t.Kind == Vector && a[0].Type.Is(Bool, t.Len)) && r.same(t, a[1].Type) && r.same(t, a[2].Type)
	case spv.OpVectorExtractDynamic:
		ok = a[0].Type.Kind == Vector && t.Is(a[0].Type.Base, 1) && a[1].Type.Kind == Int
	case spv.OpVectorInsertDynamic:
		ok = t.Kind == Vector && r.same(t, a[0].Type) && a[1].Type.Is(t.Base, 1) && a[2].Type.Kind == Int
	default:
		ok = r.same(t, a[0].Type)
	}
	v.need(ok, "operands and indices that fit its type")
}

// derive makes v a reference into the same root as from.
func (r *reader) derive(v, from *Value) {
	v.need(from.Root != nil, "a pointer, an image or a sampler")
	v.Root = from.Root
	for _, arg := range v.Args {
		v.chain += arg.chain
	}
	if v.chain++; v.chain > maxChain {
		unsupported("%v ends a chain of over %d pointers", v.Inst, maxChain)
	}
}

// access notes that v reads or writes through a reference.
func (r *reader) access(v, ref *Value, write bool) {
	root := ref.Root
	if write {
		root.Writes++
		class := ref.Type.Class
		v.need(ref.Type.Kind != Pointer || class != spv.StorageClassInput && class != spv.StorageClassPushConstant,
			"a pointer that can be written through")
	}
	if class := root.Type.Class; root.Global && (class == spv.StorageClassInput || class == spv.StorageClassOutput) {
		root.Accesses = append(root.Accesses, Access{ref, write})
	}
}

// pointee checks that p points to a value that v can read or write whole, and returns its type.
func (r *reader) pointee(v, p *Value, write bool) *Type {
	v.need(p.Type.Kind == Pointer && p.Type.Class != spv.StorageClassImage, "a pointer")
	r.sized(v, p.Type.Elem)
	r.access(v, p, write)
	return p.Type.Elem
}

func (r *reader) checkMemory(v *Value) {
	a := v.Args
	switch v.Op {
	case spv.OpLoad:
		if inner, _ := v.Type.Innermost(); inner.Kind > Pointer {
			v.need(a[0].Type.Kind == Pointer && v.Type == a[0].Type.Elem, "a pointer to its type")
			v.Args = a[:1]
			r.derive(v, a[0])
			return
		}
		v.need(r.same(v.Type, r.pointee(v, a[0], false)), "a pointer to its type")
	case spv.OpStore:
		v.need(r.same(a[1].Type, r.pointee(v, a[0], true)), "a pointer to the type of its object")
	case spv.OpCopyMemory:
		v.need(r.same(r.pointee(v, a[0], true), r.pointee(v, a[1], false)), "two pointers to one type")
	case spv.OpAccessChain, spv.OpInBoundsAccessChain:
		r.checkChain(v)
	case spv.OpArrayLength:
		t := a[0].Type.Elem
		v.need(v.Type.Kind == Int && a[0].Type.Kind == Pointer && t.Kind == Struct && uint64(v.Inst.Args[1])+1 == uint64(len(t.Members)) &&
			t.Members[len(t.Members)-1].Kind == RuntimeArray, "a struct that ends in a runtime array")
	default:
		unsupported("SPIR-V instruction %v is not supported", v.Op)
	}
}

func (r *reader) checkChain(v *Value) {
	base := v.Args[0]
	v.need(base.Type.Kind == Pointer && v.Type.Kind == Pointer && v.Type.Class == base.Type.Class, "pointers of one storage class")
	r.derive(v, base)
	t := base.Type.Elem
	for _, index := range v.Args[1:] {
		v.need(index.Type.Kind == Int, "integers as indices")
		switch t.Kind {
		case Struct:
			v.need(index.Const != nil && index.Const[0] < uint32(len(t.Members)), "a constant that names a member")
			t = t.Members[index.Const[0]].Type
		case Vector, Matrix, Array, RuntimeArray:
			t, v.Root.Dynamic = t.Elem, v.Root.Dynamic || index.Const == nil
		default:
			v.need(false, "fewer indices")
		}
	}
	v.need(t == v.Type.Elem, "a pointer to the type that its indices reach")
}

// IsAtomic reports whether op is an atomic instruction on integers.
func IsAtomic(op spv.Op) bool { return op >= spv.OpAtomicLoad && op <= spv.OpAtomicXor }

func (r *reader) checkAtomic(v *Value) {
	p := v.Args[0]
	v.need(p.Type.Kind == Pointer, "a pointer")
	switch p.Type.Class {
	case spv.StorageClassUniform, spv.StorageClassStorageBuffer, spv.StorageClassWorkgroup, spv.StorageClassImage:
	default:
		invalid("%v needs a pointer into a buffer, an image or shared memory", v.Inst)
	}
	t := p.Type.Elem
	v.need(t.Kind == Int || t.Kind == Float && v.Op <= spv.OpAtomicExchange, "a pointer to an integer")
	v.need(v.Op == spv.OpAtomicStore || v.Type.Kind == t.Kind, "a result of the type that it points to")
	for _, arg := range v.Args[3:] {
		v.need(arg.Type.Kind == t.Kind, "operands of the type that it points to")
	}
	r.access(v, p, v.Op != spv.OpAtomicLoad)
}

func (r *reader) checkInterpolation(v *Value) {
	a, ok := v.Args, false
	switch v.GLSL() {
	case spv.GLSLInterpolateAtCentroid:
		ok = len(a) == 1
	case spv.GLSLInterpolateAtSample:
		ok = len(a) == 2 && a[1].Type.Kind == Int
	case spv.GLSLInterpolateAtOffset:
		ok = len(a) == 2 && a[1].Type.Is(Float, 2)
	default:
		unsupported("GLSL.std.450 instruction %v is not supported", v.GLSL())
	}
	v.need(ok && r.same(v.Type, r.pointee(v, a[0], false)) && a[0].Type.Class == spv.StorageClassInput && v.Type.Base == Float,
		"a pointer to a floating-point input, and a place")
}

func (r *reader) checkCall(v *Value) {
	f := v.Callee
	v.need(len(v.Args) == len(f.Params), "an argument for each parameter")
	v.need(f.Result == nil && v.Type.Kind == Void || f.Result != nil && r.same(v.Type, f.Result.Type), "its function's result type")
	for i, param := range f.Params {
		arg := v.Args[i]
		v.need(r.same(arg.Type, param.Type) && (arg.Root == nil) == (param.Root == nil), "arguments of its parameters' types")
		if param.Root != nil {
			arg.Root.Dynamic = arg.Root.Dynamic || param.Dynamic
			r.access(v, arg, false)
			if param.Writes > 0 {
				r.access(v, arg, true)
			}
		}
	}
}
