package goshader

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// A unit is an entry point with all that it reaches, or a library.
type unit struct {
	*compiler
	stage     *stage // nil in a library
	instances map[instanceKey]*instance
	calling   []*funcDecl
	resolved  map[*varDecl]value
	tables    map[spv.ID]*variable // copies of constants that are indexed
	reached   []*variable
	checks    []func()        // to run once all code is lowered
	taken     map[slot]string // the names of the resources in use
	used      map[fieldOf]bool
	stream    *port // what a geometry shader emits

	initializing *varDecl // whose value is being lowered
}

func (c *compiler) newUnit(s *stage) *unit {
	return &unit{
		compiler: c, stage: s, instances: map[instanceKey]*instance{}, resolved: map[*varDecl]value{},
		tables: map[spv.ID]*variable{}, taken: map[slot]string{}, used: map[fieldOf]bool{},
	}
}

func (u *unit) finish() {
	for _, check := range u.checks {
		check()
	}
}

// An instance is a function compiled for one shape of its pointer, slice and texture arguments.
//
// SPIR-V lets a call pass only a whole variable, of one storage class. So a pointer to a part of a local variable is
// passed as that variable and the indices within it, and a pointer into a global as the indices alone.
type instance struct {
	id      spv.ID
	results []*typ
	returns *typ // nil, the one result, or a struct of them
}

type instanceKey struct {
	decl  *funcDecl
	shape string
	// initializing says that a package variable's value calls it, which limits what it may use.
	initializing bool
}

// A function is one being lowered.
type function struct {
	*unit
	*instance
	src       *source
	locals    map[types.Object]value
	named     []*types.Var // the results
	variables []spv.Inst
	code      []spv.Inst
	block     spv.ID // the open block, or 0 where code cannot be reached
	entered   map[spv.ID]bool
	targets   []*target
	depth     int // of branches
}

func (u *unit) newFunction(src *source, in *instance) *function {
	return &function{unit: u, instance: in, src: src, locals: map[types.Object]value{}, block: u.newID(), entered: map[spv.ID]bool{}}
}

// emit appends an instruction with a result.
func (f *function) emit(op spv.Op, t spv.ID, args ...uint32) spv.ID {
	return f.put(&f.code, op, t, f.newID(), args...)
}

// do appends an instruction without a result.
func (f *function) do(op spv.Op, args ...uint32) {
	if f.put(&f.code, op, 0, 0, args...); op.IsTerminator() {
		f.block = 0
	}
}

// op applies an instruction to loaded values.
func (f *function) op(op spv.Op, t *typ, args ...value) value {
	return value{t: t, id: f.emit(op, f.typeID(t), ids(args)...)}
}

// ext applies an instruction of GLSL.std.450.
func (f *function) ext(op spv.GLSL, t *typ, args ...value) value {
	return value{t: t, id: f.emit(spv.OpExtInst, f.typeID(t), append([]uint32{f.glsl, uint32(op)}, ids(args)...)...)}
}

// operand is a parameter's or an argument's id and type.
type operand struct{ id, t spv.ID }

// operands returns what a call passes for its arguments, and their shape. The shape is "" if every reference is a
// whole variable that is passed, which is all that a function with linkage can take.
func (u *unit) operands(args []value) (list []operand, shape string) {
	for i, arg := range args {
		if !arg.t.opaque {
			list = append(list, operand{arg.id, u.typeID(arg.t)})
			continue
		}
		root := arg.at.root
		if !root.global {
			list = append(list, operand{root.id, u.pointer(root.class, root.pointee)})
		}
		if root.global || len(arg.at.path) > 0 || arg.t.kind == kindSlice || root.format != spv.ImageFormatUnknown {
			shape += fmt.Sprintf("%d:%d", i, root.pointee)
		}
		if root.global {
			shape += fmt.Sprint("@", root.id)
		}
		for _, s := range arg.at.path {
			if s.isField {
				shape += fmt.Sprint(".", s.index)
			} else {
				list, shape = append(list, operand{s.index, u.typeID(u.int(0).t)}), shape+"[]"
			}
		}
		if shape != "" {
			shape += " "
		}
	}
	return list, shape
}

// formals returns values like args, made of new ids, for the callee's side of a call.
func (u *unit) formals(args []value) []value {
	params := make([]value, len(args))
	for i, arg := range args {
		if params[i].t = arg.t; !arg.t.opaque {
			params[i].id = u.newID()
			continue
		}
		at := &place{arg.at.root, slices.Clone(arg.at.path), arg.at.t}
		if !at.root.global {
			root := *at.root
			root.id, at.root = u.newID(), &root
		}
		for j := range at.path {
			if !at.path[j].isField {
				at.path[j].index = u.newID()
			}
		}
		params[i].at = at
	}
	return params
}

// parameters lists a function's receiver and parameters.
func parameters(d *funcDecl) (list []*types.Var) {
	signature := d.object.Signature()
	if signature.Recv() != nil {
		list = append(list, signature.Recv())
	}
	return slices.AppendSeq(list, signature.Params().Variables())
}

// callFunction calls a function of the source with loaded arguments.
func (f *function) callFunction(d *funcDecl, args []value) []value {
	if slices.ContainsFunc(args, func(v value) bool { return v.sampler != nil }) {
		f.unsupported("the result of With cannot be passed to a function: pass the texture and the sampler")
	}
	var callee *instance
	if symbol := f.importedAs(d, args); symbol != "" {
		args = passable(args)
		callee = f.importFunction(d, symbol, args)
	} else {
		callee = f.instantiate(d, args)
	}
	list, _ := f.operands(args)
	words := []uint32{callee.id}
	for _, o := range list {
		words = append(words, o.id)
	}
	result := value{t: callee.returns, id: f.emit(spv.OpFunctionCall, f.returnType(callee), words...)}
	if len(callee.results) == 1 {
		return []value{result}
	}
	results := make([]value, len(callee.results))
	for i := range results {
		results[i] = f.part(result, i)
	}
	return results
}

func (u *unit) returnType(in *instance) spv.ID {
	if in.returns == nil {
		return u.void()
	}
	return u.typeID(in.returns)
}

func (u *unit) newInstance(d *funcDecl) *instance {
	in := &instance{id: u.newID()}
	var fields []field
	for v := range d.object.Signature().Results().Variables() {
		u.pos = v.Pos()
		t := u.typeOf(v.Type())
		if t.opaque {
			u.unsupported("a function cannot return a pointer, slice or texture in a shader: return a value or an index")
		}
		in.results, in.returns, fields = append(in.results, t), t, append(fields, field{fmt.Sprint("r", len(fields)), t})
	}
	if len(fields) > 1 {
		in.returns = u.structOf("", fields)
	}
	return in
}

// instantiate returns d compiled for arguments like args.
func (u *unit) instantiate(d *funcDecl, args []value) *instance {
	if i := slices.Index(u.calling, d); i >= 0 {
		cycle := ""
		for _, caller := range u.calling[i:] {
			cycle += caller.Name.Name + " calls "
		}
		u.unsupported("a shader cannot have recursion (%s%s): use a loop", cycle, d.Name.Name)
	}
	_, shape := u.operands(args)
	key := instanceKey{d, shape, u.initializing != nil}
	if u.instances[key] == nil {
		defer u.nest("calls")()
		caller := u.pos
		u.calling = append(u.calling, d)
		u.instances[key] = u.lower(d, u.formals(args), shape == "" && !key.initializing)
		u.calling, u.pos = u.calling[:len(u.calling)-1], caller
	}
	return u.instances[key]
}

func (u *unit) lower(d *funcDecl, params []value, linkable bool) *instance {
	d.src.checkReached(&u.reporter, d.FuncDecl)
	if u.pos = d.Name.Pos(); d.Body == nil {
		u.invalid("function %s has no body: add one, or //kiln:import to link it from a library", d.Name.Name)
	}
	f := u.newFunction(d.src, u.newInstance(d))
	first := f.block
	for i, v := range parameters(d) {
		u.pos = v.Pos()
		f.define(v, params[i])
	}
	f.named = slices.Collect(d.object.Signature().Results().Variables())
	for i, v := range f.named {
		f.define(v, f.zero(f.results[i]))
	}
	f.statements(d.Body.List)
	if f.block != 0 {
		f.returnStmt(&ast.ReturnStmt{})
	}
	f.markAliased(params)
	list, _ := u.operands(params)
	f.assemble(first, functionControl(d), list)
	u.name(f.id, qualifiedName(d, d.src.pkg.Name()))
	if symbol, linkage := u.definedAs(d); linkable && symbol != "" {
		u.link(f.id, symbol, linkage)
	}
	return f.instance
}

// markAliased says that pointer parameters may be the same, as Go allows, where SPIR-V would presume not.
func (f *function) markAliased(params []value) {
	count := map[spv.ID]int{}
	params = slices.DeleteFunc(slices.Clone(params), func(p value) bool { return p.at == nil || p.at.root.class != spv.StorageClassFunction })
	for _, p := range params {
		count[p.at.root.pointee]++
	}
	for _, p := range params {
		if count[p.at.root.pointee] > 1 {
			f.decorate(p.at.root.id, spv.DecorationAliased)
		} else {
			f.decorate(p.at.root.id, spv.DecorationRestrict)
		}
	}
}

func functionControl(d *funcDecl) (control spv.FunctionControl) {
	bits := map[string]spv.FunctionControl{
		"inline": spv.FunctionControlInline, "noinline": spv.FunctionControlDontInline,
		"pure": spv.FunctionControlPure, "const": spv.FunctionControlConst,
	}
	for _, directive := range d.directives {
		if control |= bits[directive.name]; control&spv.FunctionControlInline != 0 && control&spv.FunctionControlDontInline != 0 {
			directive.invalid("a function cannot be both inline and noinline")
		}
	}
	return control
}

// qualifiedName spells a function as in pkg.Func or pkg.Type.Method.
func qualifiedName(d *funcDecl, pkg string) string {
	if receiver := receiverName(d.FuncDecl); receiver != "" {
		pkg += "." + receiver
	}
	return pkg + "." + d.Name.Name
}

func receiverName(d *ast.FuncDecl) (name string) {
	if d.Recv != nil && len(d.Recv.List) > 0 {
		ast.Inspect(d.Recv.List[0].Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				name = cmp.Or(name, id.Name)
			}
			return true
		})
	}
	return name
}

// header appends OpFunction and its parameters.
func (u *unit) header(section *[]spv.Inst, in *instance, control spv.FunctionControl, params []operand) {
	const maxParams = 255
	if len(params) > maxParams {
		u.unsupported("a function has over the limit of %d parameters", maxParams)
	}
	signature := []spv.ID{u.returnType(in)}
	for _, p := range params {
		signature = append(signature, p.t)
	}
	u.put(section, spv.OpFunction, signature[0], in.id, uint32(control), u.declare(spv.OpTypeFunction, 0, signature...))
	for _, p := range params {
		u.put(section, spv.OpFunctionParameter, p.t, p.id)
	}
}

// assemble adds the finished function to the module.
func (f *function) assemble(first spv.ID, control spv.FunctionControl, params []operand) {
	f.header(&f.functions, f.instance, control, params)
	f.put(&f.functions, spv.OpLabel, 0, first)
	f.functions = append(append(f.functions, f.variables...), f.code...)
	f.put(&f.functions, spv.OpFunctionEnd, 0, 0)
}

// define gives a new local variable its value. Only one that changes or is indexed gets memory.
func (f *function) define(object types.Object, v value) {
	if object == nil || object.Name() == "" || object.Name() == "_" {
		return
	}
	v = f.load(v)
	if !v.t.opaque && (f.src.changed[object] || f.src.indexed[object] && !f.isConstant(v)) {
		v = f.copyOf(v, object.Name())
	} else if v.id != 0 && !f.isConstant(v) && !f.hasName[v.id] {
		f.hasName[v.id] = true
		f.name(v.id, object.Name())
	}
	f.locals[object] = v
}
