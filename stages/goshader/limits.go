package goshader

import (
	"go/ast"
	"go/token"
)

// This file refuses source on which the type checker would spend unbounded time or memory.

func (l *loader) checkNesting(tree *ast.File) {
	depth := 0
	ast.Inspect(tree, func(n ast.Node) bool {
		if n == nil {
			depth--
		} else if depth++; depth > MaxNesting {
			l.at(n.Pos()).unsupported("the code nests over the limit of %d deep: split it with variables or functions", MaxNesting)
		}
		return true
	})
}

// maxWeight bounds a type or a constant once all the names in it are written out, for each line of declarations can
// double that. A field weighs 1, and so do 16 bytes of a string.
const maxWeight = 1 << 16

// A weigher goes by names alone, and so may overestimate.
type weigher struct {
	*loader
	pending map[string][]ast.Expr // the package's own declarations, until they are weighed
	nesting int
}

func (l *loader) checkUnfolding(files []*ast.File) {
	w := &weigher{loader: l, pending: map[string][]ast.Expr{}}
	for _, tree := range files {
		for _, d := range tree.Decls {
			eachDefinition(d, func(name string, e ast.Expr) { w.pending[name] = append(w.pending[name], e) })
		}
	}
	for _, tree := range files {
		ast.Inspect(tree, func(n ast.Node) bool {
			eachDefinition(n, func(name string, e ast.Expr) { w.weights[name] = max(w.named(name), w.weigh(e)) })
			switch n.(type) {
			case *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.BinaryExpr:
				w.weigh(n)
			}
			return true
		})
	}
}

// eachDefinition visits the types or constants that n declares.
func eachDefinition(n ast.Node, visit func(name string, e ast.Expr)) {
	d, ok := n.(*ast.GenDecl)
	if !ok || d.Tok == token.VAR {
		return
	}
	var values []ast.Expr // constants without values repeat the last
	for _, spec := range d.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			visit(spec.Name.Name, spec.Type)
		case *ast.ValueSpec:
			if len(spec.Values) > 0 {
				values = spec.Values
			}
			for i, name := range spec.Names[:min(len(spec.Names), len(values))] {
				visit(name.Name, values[i])
			}
		}
	}
}

func (w *weigher) named(name string) int {
	definitions := w.pending[name]
	delete(w.pending, name)
	for _, e := range definitions {
		if w.nesting++; w.nesting > MaxNesting {
			w.at(e.Pos()).unsupported("declarations depend on each other over the limit of %d deep", MaxNesting)
		}
		w.weights[name] = max(w.weights[name], w.weigh(e))
		w.nesting--
	}
	return w.weights[name]
}

func (w *weigher) weigh(root ast.Node) int {
	var weight int64
	ast.Inspect(root, func(n ast.Node) bool {
		if w.visits++; w.visits > 16*MaxSource {
			w.at(root.Pos()).unsupported("the source's constants and types are over the limit on size")
		}
		switch n := n.(type) {
		case *ast.Ident:
			weight += int64(w.named(n.Name))
		case *ast.CallExpr: // a conversion can make a string
			weight++
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				weight += int64(1 + len(n.Value)/16)
			}
		case *ast.Field:
			weight += int64(max(len(n.Names), 1)) * int64(1+w.weigh(n.Type))
			return false
		}
		return true
	})
	if weight > maxWeight {
		w.at(root.Pos()).unsupported("this type or constant unfolds to over the limit of %d parts: use arrays", maxWeight)
	}
	return int(weight)
}
