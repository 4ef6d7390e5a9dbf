package goshader

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A source is a type-checked package.
type source struct {
	types.Info
	pkg      *types.Package
	files    []*ast.File
	provided bool
	imports  map[string]imported
	generics map[string]bool // the names of the declarations that were dropped
	errors   []types.Error   // sorted; they count only in code that a shader reaches

	funcs    map[types.Object]*funcDecl
	vars     map[types.Object]*varDecl
	funcList []*funcDecl
	varList  []*varDecl
	entries  []*funcDecl
	changed  map[types.Object]bool // variables that are assigned after their declaration, or pointed to
	indexed  map[types.Object]bool // variables with an array whose index is not a constant
	hostSets map[types.Object]bool // variables that the program's init or main assigns to
}

type funcDecl struct {
	*ast.FuncDecl
	src        *source
	object     *types.Func
	directives directives
}

type varDecl struct {
	src       *source
	object    *types.Var
	spec      *ast.ValueSpec
	value     ast.Expr   // or nil
	directive *directive // or nil
}

func newSource() *source {
	return &source{
		Info: types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Defs:       map[*ast.Ident]types.Object{},
			Uses:       map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
		imports: map[string]imported{}, generics: map[string]bool{},
		funcs: map[types.Object]*funcDecl{}, vars: map[types.Object]*varDecl{},
		changed: map[types.Object]bool{}, indexed: map[types.Object]bool{}, hostSets: map[types.Object]bool{},
	}
}

// Import implements types.Importer.
func (s *source) Import(path string) (*types.Package, error) {
	if found := s.imports[path]; found.source != nil {
		return found.pkg, nil
	}
	return nil, errNoPackage
}

// mixed reports whether s may hold good Go that the compiler cannot check, such as the program around its shaders.
func (s *source) mixed() bool {
	for path, found := range s.imports {
		if found.source == nil || found.provided && path != slPath || len(found.generics) > 0 {
			return true
		}
	}
	return len(s.generics) > 0
}

// report refuses the source for a type error.
func (s *source) report(r *reporter, e types.Error) {
	name, undefined := strings.CutPrefix(e.Msg, "undefined: ")
	_, selected, _ := strings.Cut(name, ".")
	generic := s.generics[name]
	for _, found := range s.imports {
		generic = generic || found.source != nil && found.generics[selected]
	}
	switch r = r.at(e.Pos); {
	case undefined && generic:
		r.unsupported("%s is generic, and a shader cannot have type parameters: write it for one type", name)
	case undefined && strings.HasPrefix(name, "math."):
		r.unsupported("%s is not available in a shader: package sl has functions of float32", name)
	case undefined && strings.HasPrefix(name, "bits."):
		r.unsupported("%s is not available in a shader: use the function for 32 bits", name)
	case strings.Contains(e.Msg, "float64"):
		r.invalid("%s; %s", e.Msg, float64Hint)
	case vectorOperator.MatchString(e.Msg):
		r.invalid("%s; vectors and matrices have methods in place of operators, such as Add, Mul, Scale, MulVec and At", e.Msg)
	case strings.Contains(e.Msg, "invalid type"):
		s.refuseBrokenImports(map[*source]bool{})
	}
	r.invalid("%s", e.Msg)
}

var vectorOperator = regexp.MustCompile(`(operator .* not defined|mismatched types|cannot index).*\bsl\.[IU]?(Vec|Mat)`)

const float64Hint = "a shader has no float64: use float32, as in x := float32(0.5)"

// checkReached reports the errors in a declaration that a shader has come to use.
func (s *source) checkReached(r *reporter, decl ast.Node) {
	if len(s.errors) == 0 {
		return
	}
	ast.Inspect(decl, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok {
			if name, ok := s.Uses[id].(*types.PkgName); ok {
				s.checkImport(r.at(id.Pos()), name.Imported().Path())
			}
		}
		return true
	})
	i, _ := slices.BinarySearchFunc(s.errors, decl.Pos(), func(e types.Error, pos token.Pos) int { return int(e.Pos - pos) })
	if i < len(s.errors) && s.errors[i].Pos < decl.End() {
		s.report(r, s.errors[i])
	}
}

func (s *source) checkImport(r *reporter, path string) {
	switch err := s.imports[path].err; {
	case errors.Is(err, errNoPackage):
		r.unsupported("package %q is not available: a shader can use sl, math, math/bits, and helper packages in its own file system", path)
	case err != nil:
		panic(refusal{err})
	}
}

// refuseBrokenImports reports the first helper package that failed to load, however indirectly s imports it.
func (s *source) refuseBrokenImports(seen map[*source]bool) {
	seen[s] = true
	for _, path := range slices.Sorted(maps.Keys(s.imports)) {
		switch found := s.imports[path]; {
		case found.err != nil && !errors.Is(found.err, errNoPackage):
			panic(refusal{found.err})
		case found.source != nil && !seen[found.source]:
			found.refuseBrokenImports(seen)
		}
	}
}

// reportBroken refuses something without a type, whose cause lies in a declaration elsewhere.
func (s *source) reportBroken(r *reporter) {
	s.refuseBrokenImports(map[*source]bool{})
	var causes []string
	for _, e := range s.errors[:min(len(s.errors), 3)] {
		causes = append(causes, "line "+strconv.Itoa(r.fset.PositionFor(e.Pos, false).Line)+": "+e.Msg)
	}
	r.invalid("this depends on a declaration that a shader cannot use (%s)", strings.Join(causes, "; "))
}

// index lists the declarations with their directives, and finds how variables are used.
func (s *source) index(r *reporter) {
	slices.SortStableFunc(s.errors, func(a, b types.Error) int { return int(a.Pos - b.Pos) })
	for _, tree := range s.files {
		found := readDirectives(r, tree)
		for _, decl := range tree.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				s.indexFunc(r, decl, found.take(onFunc, decl.Doc))
			case *ast.GenDecl:
				if decl.Tok == token.VAR {
					s.indexVars(decl, found)
				}
			}
		}
		found.refuseStrays()
		ast.Inspect(tree, s.noteUse)
	}
}

func (s *source) indexFunc(r *reporter, decl *ast.FuncDecl, list directives) {
	object, ok := s.Defs[decl.Name].(*types.Func)
	if !ok {
		s.checkReached(r, decl)
		return
	}
	d := &funcDecl{decl, s, object, list}
	s.funcs[object], s.funcList = d, append(s.funcList, d)
	if stage := list.stage(); stage != nil {
		if decl.Recv != nil || s.pkg.Scope().Lookup(decl.Name.Name) != object {
			stage.invalid("an entry point must be a function with a name of its own, not a method")
		}
		s.entries = append(s.entries, d)
	} else if decl.Recv == nil && (decl.Name.Name == "init" || decl.Name.Name == "main") {
		for n := range ast.Preorder(decl) {
			if assignment, ok := n.(*ast.AssignStmt); ok {
				for _, e := range assignment.Lhs {
					s.hostSets[s.holder(e)] = true
				}
			}
		}
	}
}

func (s *source) indexVars(decl *ast.GenDecl, found fileDirectives) {
	group := found.take(onVar, decl.Doc)
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		list := found.take(onVar, spec.Doc, spec.Comment)
		if len(list) == 0 {
			list = group
		}
		if len(list) > 1 {
			list[1].invalid("a variable can have only one directive")
		}
		for i, name := range spec.Names {
			object, ok := s.Defs[name].(*types.Var)
			if !ok {
				continue
			}
			d := &varDecl{src: s, object: object, spec: spec}
			if len(spec.Values) == len(spec.Names) {
				d.value = spec.Values[i]
			}
			if len(list) > 0 {
				d.directive = list[0]
			}
			s.vars[object], s.varList = d, append(s.varList, d)
		}
	}
}

// noteUse fills changed and indexed. Other local variables need no memory.
func (s *source) noteUse(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, e := range n.Lhs {
			s.changed[s.holder(e)] = true
		}
	case *ast.IncDecStmt:
		s.changed[s.holder(n.X)] = true
	case *ast.RangeStmt:
		s.changed[s.holder(n.Key)], s.changed[s.holder(n.Value)] = true, true
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			s.changed[s.holder(n.X)] = true
		}
	case *ast.SliceExpr:
		s.changed[s.within(n.X)] = true
	case *ast.IndexExpr:
		if s.Types[n.Index].Value == nil {
			s.indexed[s.within(n.X)] = true
		}
	case *ast.SelectorExpr:
		if selection := s.Selections[n]; selection != nil {
			if method, ok := selection.Obj().(*types.Func); ok && hasPointerReceiver(method) {
				s.changed[s.within(n.X)] = true
			}
		}
	}
	return true
}

func hasPointerReceiver(method *types.Func) bool {
	receiver := method.Signature().Recv()
	return receiver != nil && isReference(receiver.Type())
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return true
	}
	return false
}

// holder returns the variable that e is, or is a part of. It returns nil if there is none.
func (s *source) holder(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return s.Uses[e]
	case *ast.IndexExpr:
		return s.within(e.X)
	case *ast.SelectorExpr:
		if s.Selections[e] == nil {
			return s.Uses[e.Sel]
		}
		return s.within(e.X)
	}
	return nil
}

// within returns the variable that holds the parts of e.
func (s *source) within(e ast.Expr) types.Object {
	if t := s.TypeOf(e); t == nil || isReference(t) {
		return nil
	}
	return s.holder(e)
}
