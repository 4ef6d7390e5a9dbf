package goshader

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"github.com/kiln/kiln/stages/internal/spv"
)

// expr evaluates an expression with one value.
func (f *function) expr(e ast.Expr) value { return f.load(f.locate(e)) }

// values evaluates a list of expressions, or a call with any number of results.
func (f *function) values(list []ast.Expr) (values []value) {
	for _, e := range list {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && f.src.Types[e].Value == nil {
			values = append(values, f.call(call)...)
		} else {
			values = append(values, f.expr(e))
		}
	}
	return values
}

// locate is expr, but leaves in its place what is in memory.
func (f *function) locate(e ast.Expr) value {
	outer := f.pos
	f.pos = e.Pos()
	f.spend(1)
	v := f.evaluate(ast.Unparen(e), f.src.Types[e])
	f.pos = outer
	return v
}

func (f *function) evaluate(e ast.Expr, known types.TypeAndValue) value {
	if _, isTuple := known.Type.(*types.Tuple); isTuple { // v, ok := ...
		f.unsupported("a shader cannot have maps, channels or interfaces")
	}
	if known.Value != nil {
		return f.constant(f.typeOf(known.Type), known.Value)
	}
	t := f.typeOf(f.src.TypeOf(e))
	switch e := e.(type) {
	case *ast.Ident:
		return f.object(f.src.ObjectOf(e))
	case *ast.SelectorExpr:
		if selection := f.src.Selections[e]; selection != nil {
			return f.fields(f.locate(e.X), selection.Index())
		}
		return f.object(f.src.Uses[e.Sel])
	case *ast.IndexExpr:
		array := follow(f.locate(e.X))
		return f.element(array, f.index(e.Index))
	case *ast.SliceExpr:
		if e.Low != nil || e.High != nil {
			f.unsupported("a shader can slice only a whole array, as in a[:]: pass the bounds beside it")
		}
		return value{t: t, at: f.locate(e.X).at}
	case *ast.StarExpr:
		return follow(f.locate(e.X))
	case *ast.UnaryExpr:
		return f.unary(e, t)
	case *ast.BinaryExpr:
		x := f.expr(e.X)
		if e.Op == token.LAND || e.Op == token.LOR {
			return f.shortCircuit(e.Op, x, f.isHarmless(e.Y), func() value { return f.expr(e.Y) })
		}
		return f.binary(e.Op, x, f.rightOperand(e.Op, e.Y))
	case *ast.CompositeLit:
		return f.literal(e, t)
	case *ast.CallExpr:
		return f.call(e)[0]
	}
	f.unsupported("a shader cannot have interfaces, and so no type assertion")
	return value{}
}

func (f *function) constant(t *typ, v constant.Value) value {
	switch {
	case v.Kind() == constant.Unknown:
		f.src.reportBroken(&f.reporter)
	case t.kind == kindFloat:
		x, _ := constant.Float32Val(constant.ToFloat(v))
		return f.scalar(t, math.Float32bits(x))
	case t.kind == kindBool && constant.BoolVal(v):
		return f.scalar(t, 1)
	case t.kind == kindBool:
		return f.scalar(t, 0)
	}
	n, _ := constant.Int64Val(constant.ToInt(v))
	return f.scalar(t, uint32(n))
}

// index evaluates an index or a shift count, which as a constant may be of any type.
func (f *function) index(e ast.Expr) value {
	if v := f.src.Types[e].Value; v != nil && constant.ToInt(v).Kind() == constant.Int {
		n, exact := constant.Uint64Val(constant.ToInt(v))
		if !exact || n > math.MaxInt32 {
			n = math.MaxInt32
		}
		return f.int(int(n))
	}
	return f.expr(e)
}

func (f *function) rightOperand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		return f.index(e)
	}
	return f.expr(e)
}

func (f *function) object(object types.Object) value {
	if v, ok := f.locals[object]; ok {
		return v
	}
	if object == nil || f.sources[object.Pkg()] == nil || f.sources[object.Pkg()].vars[object] == nil {
		f.unsupported("a shader cannot have nil: every pointer and slice refers to a variable")
	}
	return f.packageVariable(f.sources[object.Pkg()].vars[object])
}

// fields follows a selector through embedded structs.
func (f *function) fields(v value, path []int) value {
	for _, i := range path {
		if v = follow(v); v.t.opaque {
			f.unsupported("the fields of a texture, sampler or stream are for plain Go only: use its methods")
		}
		f.used[fieldOf{v.t, i}] = true
		v = f.part(v, i)
	}
	return v
}

func (f *function) unary(e *ast.UnaryExpr, t *typ) value {
	x := f.locate(e.X)
	if e.Op == token.AND {
		if _, fresh := ast.Unparen(e.X).(*ast.CompositeLit); fresh {
			f.unsupported("a shader cannot allocate: declare a variable, and take its address")
		}
		return f.addressOf(x)
	}
	switch x = f.load(x); {
	case e.Op == token.NOT:
		return f.op(spv.OpLogicalNot, t, x)
	case e.Op == token.XOR:
		return f.narrow(f.op(spv.OpNot, t, x))
	case e.Op == token.SUB && t.kind == kindFloat:
		return f.op(spv.OpFNegate, t, x)
	case e.Op == token.SUB:
		return f.narrow(f.op(spv.OpSNegate, t, x))
	}
	return x
}

func (f *function) addressOf(v value) value {
	if v.at == nil {
		f.unsupported("a specialization constant has no address: copy it to a variable")
	}
	return value{t: f.pointerTo(v.t), at: v.at}
}

func (f *function) literal(e *ast.CompositeLit, t *typ) value {
	switch {
	case t.kind == kindSlice:
		f.unsupported("a shader cannot allocate a slice: use an array, as in [...]T{}")
	case t.opaque:
		f.unsupported("a shader cannot make a texture, a sampler or a stream: declare a package variable, and bind it")
	case len(e.Elts) == 0:
		return f.zero(t)
	case t.n > spv.MaxArgs:
		f.unsupported("a literal has over the limit of %d elements: use a buffer", spv.MaxArgs)
	}
	f.spend(t.n / 8)
	parts, next := make([]value, t.n), 0
	for _, element := range e.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			next, element = f.literalKey(e, pair.Key), pair.Value
		}
		parts[next] = f.expr(element)
		next++
	}
	for i := range parts {
		if parts[i].t == nil {
			parts[i] = f.zero(t.part(i))
		}
	}
	return f.compose(t, parts...)
}

func (f *function) literalKey(e *ast.CompositeLit, key ast.Expr) int {
	if s, ok := f.src.TypeOf(e).Underlying().(*types.Struct); ok {
		f.spend(s.NumFields() / 64)
		for i := range s.NumFields() {
			if s.Field(i).Name() == key.(*ast.Ident).Name {
				return i
			}
		}
	}
	return int(f.constants[f.index(key).id])
}

// length is len for an array, a pointer to one, or a slice.
func (f *function) length(v value) value {
	t := f.basic(types.Int)
	if v = follow(v); v.t.kind != kindSlice {
		return f.scalar(t, uint32(v.t.n))
	}
	unsigned := f.basic(types.Uint32)
	return f.convert(value{t: unsigned, id: f.emit(spv.OpArrayLength, f.typeID(unsigned), v.at.root.id, 0)}, t)
}

// call lowers a call or a conversion, and returns its loaded results.
func (f *function) call(e *ast.CallExpr) []value {
	outer := f.pos
	defer func() { f.pos = outer }()
	f.pos = e.Pos()
	callee := ast.Unparen(e.Fun)
	if f.src.Types[callee].IsType() {
		return []value{f.conversion(f.typeOf(f.src.TypeOf(callee)), e.Args[0])}
	}
	if generic, ok := callee.(*ast.IndexExpr); ok && f.src.Types[generic.Index].IsType() {
		callee = ast.Unparen(generic.X)
	}
	name, _ := callee.(*ast.Ident)
	var args []value
	if selector, ok := callee.(*ast.SelectorExpr); ok {
		if name = selector.Sel; f.src.Selections[selector] != nil {
			args = append(args, f.receiver(selector))
		}
	}
	switch object := f.src.Uses[name].(type) {
	case *types.Builtin:
		return f.builtin(object.Name(), e)
	case *types.Func:
		if f.pos = name.Pos(); object.Signature().Variadic() {
			f.unsupported("a shader cannot call a variadic function, which allocates a slice: pass an array")
		}
		return f.callObject(object.Origin(), e, args)
	}
	f.unsupported("%s", noFunctionValues)
	return nil
}

func (f *function) callObject(object *types.Func, e *ast.CallExpr, args []value) []value {
	d := f.sources[object.Pkg()].funcs[object]
	if d == nil {
		f.src.reportBroken(&f.reporter)
	}
	if lower := intrinsicFor(d.FuncDecl); d.src.provided && lower != nil {
		c := intrinsicCall{function: f, name: d.Name.Name, args: append(args, f.values(e.Args)...)}
		if object.Signature().Results().Len() == 0 {
			lower(c)
			return nil
		}
		c.t = f.typeOf(f.src.TypeOf(e))
		return []value{lower(c)}
	}
	d.src.checkReached(&f.reporter, d.Type)
	call := f.pos
	for _, v := range parameters(d) { // refuses a parameter that would change its argument's type
		f.pos = v.Pos()
		f.typeOf(v.Type())
	}
	f.pos = call
	return f.callFunction(d, append(args, f.values(e.Args)...))
}

// receiver evaluates the x of x.Method as the method wants it.
func (f *function) receiver(e *ast.SelectorExpr) value {
	selection := f.src.Selections[e]
	if selection.Kind() != types.MethodVal {
		f.unsupported("%s", noFunctionValues)
	}
	path := selection.Index()
	switch x := f.fields(f.locate(e.X), path[:len(path)-1]); {
	case x.t.kind == kindSlice:
		return x
	case hasPointerReceiver(selection.Obj().(*types.Func)):
		return f.addressOf(follow(x))
	default:
		return f.load(follow(x))
	}
}

func (f *function) conversion(t *typ, e ast.Expr) value {
	x := f.expr(e)
	if t.opaque || x.t.opaque {
		if t != x.t {
			f.unsupported("a shader cannot convert between pointers, slices and arrays: copy the elements")
		}
		return x
	}
	// As in Go, converting a product rounds it, so that it is not fused with a sum.
	if product, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && product.Op == token.MUL && x.t.kind == kindFloat && t == x.t && !f.isConstant(x) {
		f.decorate(x.id, spv.DecorationNoContraction)
	}
	return f.convert(x, t)
}

func (f *function) builtin(name string, e *ast.CallExpr) []value {
	switch name {
	case "len", "cap":
		return []value{f.length(f.locate(e.Args[0]))}
	case "min", "max":
		args := f.values(e.Args)
		for _, y := range args[1:] {
			args[0] = f.ext(extremes[name].of(y.t), y.t, args[0], y)
		}
		return args[:1]
	case "make", "new", "append":
		f.unsupported("a shader cannot allocate with %s: use an array, or a buffer", name)
	case "panic", "recover":
		f.unsupported("a shader cannot %s: return early, or call sl.Discard", name)
	case "print", "println":
		f.unsupported("a shader cannot print: call it as plain Go to debug it, or guard this with a false constant")
	}
	f.unsupported("a shader cannot call %s: write a loop", name)
	return nil
}
