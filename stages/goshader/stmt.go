package goshader

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/kiln/kiln/stages/internal/spv"
)

// statements lowers a list as far as it can be reached.
func (f *function) statements(list []ast.Stmt) {
	for _, s := range list {
		if f.block != 0 {
			f.statement(s, "")
		}
	}
}

func (f *function) statement(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	f.pos = s.Pos()
	f.spend(1)
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		f.statements(s.List)
	case *ast.LabeledStmt:
		f.statement(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		f.values([]ast.Expr{s.X})
	case *ast.DeclStmt:
		f.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignStmt(s)
	case *ast.IncDecStmt:
		f.incDecStmt(s)
	case *ast.ReturnStmt:
		f.returnStmt(s)
	case *ast.IfStmt:
		f.ifStmt(s)
	case *ast.ForStmt:
		f.forStmt(s, label)
	case *ast.RangeStmt:
		f.rangeStmt(s, label)
	case *ast.SwitchStmt:
		f.switchStmt(s, label)
	case *ast.BranchStmt:
		f.branchStmt(s)
	case *ast.GoStmt:
		f.unsupported("a shader cannot start goroutines: its invocations already run side by side")
	case *ast.DeferStmt:
		f.unsupported("a shader cannot have defer: make the call before each return")
	case *ast.TypeSwitchStmt:
		f.unsupported("a shader cannot have interfaces, and so no type switch")
	default:
		f.unsupported("a shader cannot have channels: use a shared variable and sl.Barrier")
	}
}

func (f *function) declStmt(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		var declared *typ
		if f.pos = spec.Pos(); spec.Type != nil {
			declared = f.typeOf(f.src.TypeOf(spec.Type))
		}
		values := f.values(spec.Values)
		for i, name := range spec.Names {
			if len(values) == i {
				values = append(values, f.zero(declared))
			}
			f.define(f.src.Defs[name], values[i])
		}
	}
}

// A destination is the left side of an assignment: a place, a new variable, or neither for the blank identifier.
type destination struct {
	value
	defines types.Object
}

func (f *function) destination(e ast.Expr) destination {
	if id, ok := ast.Unparen(e).(*ast.Ident); e == nil || ok && (id.Name == "_" || f.src.Defs[id] != nil) {
		return destination{defines: f.src.Defs[id]}
	}
	return destination{value: f.locate(e)}
}

func (f *function) assign(to destination, v value) {
	if to.t != nil {
		f.store(to.value, v)
	} else {
		f.define(to.defines, v)
	}
}

func (f *function) assignStmt(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		to, op := f.locate(s.Lhs[0]), s.Tok-token.ADD_ASSIGN+token.ADD
		y := f.rightOperand(op, s.Rhs[0])
		f.store(to, f.binary(op, f.load(to), y))
		return
	}
	list := make([]destination, len(s.Lhs))
	for i, e := range s.Lhs {
		list[i] = f.destination(e)
	}
	for i, v := range f.values(s.Rhs) {
		f.pos = s.Lhs[i].Pos()
		f.assign(list[i], v)
	}
}

func (f *function) incDecStmt(s *ast.IncDecStmt) {
	to, op, one := f.locate(s.X), token.ADD, f.float(1)
	if s.Tok == token.DEC {
		op = token.SUB
	}
	if to.t.isInteger() {
		one = f.scalar(to.t, 1)
	}
	f.store(to, f.binary(op, f.load(to), one))
}

func (f *function) returnStmt(s *ast.ReturnStmt) {
	values := f.values(s.Results)
	for i := len(values); i < len(f.named); i++ {
		v, ok := f.locals[f.named[i]]
		if !ok {
			v = f.zero(f.results[i])
		}
		values = append(values, f.load(v))
	}
	switch len(values) {
	case 0:
		f.do(spv.OpReturn)
	case 1:
		f.do(spv.OpReturnValue, values[0].id)
	default:
		f.do(spv.OpReturnValue, f.compose(f.returns, values...).id)
	}
}

func (f *function) ifStmt(s *ast.IfStmt) {
	if f.statement(s.Init, ""); f.block == 0 {
		return
	}
	var otherwise func()
	if s.Else != nil {
		otherwise = func() { f.statement(s.Else, "") }
	}
	f.ifElse(f.expr(s.Cond), func() { f.statements(s.Body.List) }, otherwise)
}

func (f *function) forStmt(s *ast.ForStmt, label string) {
	if f.statement(s.Init, ""); f.block == 0 {
		return
	}
	var condition func() value
	if s.Cond != nil {
		condition = func() value { return f.expr(s.Cond) }
	}
	f.loop(label, condition, func() { f.statements(s.Body.List) }, func() { f.statement(s.Post, "") })
}

func (f *function) rangeStmt(s *ast.RangeStmt, label string) {
	over := f.locate(s.X)
	var count value
	switch id, _ := s.Value.(*ast.Ident); {
	case over.t.isInteger():
		count = f.load(over)
	case s.Value == nil || id != nil && id.Name == "_":
		count, over = f.length(over), value{}
	case over.t.opaque || over.at == nil || over.at.root.readOnly():
		count, over = f.length(over), f.inMemory(follow(over))
	default: // Go ranges over a copy of an array, which the body cannot change
		count, over = f.length(over), f.copyOf(over, "")
	}
	counter := f.copyOf(f.zero(count.t), "")
	var i value
	f.loop(label, func() value {
		i = f.load(counter)
		return f.binary(token.LSS, i, count)
	}, func() {
		key, element := f.destination(s.Key), f.destination(s.Value)
		if over.at != nil && !over.t.isInteger() {
			f.assign(element, f.element(over, i))
		}
		f.assign(key, i)
		f.statements(s.Body.List)
	}, func() {
		f.store(counter, f.binary(token.ADD, f.load(counter), f.scalar(count.t, 1)))
	})
}

func (f *function) branchStmt(s *ast.BranchStmt) {
	switch s.Tok {
	case token.GOTO:
		f.unsupported("a shader cannot have goto: use a loop, with break or continue and a label")
	case token.FALLTHROUGH:
		f.branch(f.targets[len(f.targets)-1].next)
		return
	}
	for i := len(f.targets) - 1; ; i-- {
		t := f.targets[i]
		if (t.isLoop || s.Tok == token.BREAK) && (s.Label == nil || s.Label.Name == t.label) {
			f.jump(exit{t, s.Tok == token.CONTINUE})
			return
		}
	}
}
