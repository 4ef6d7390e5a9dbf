package goshader

import (
	"bytes"
	"errors"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
)

type file struct {
	name string
	text []byte
}

// A loader reads and type-checks a package and those that it imports.
type loader struct {
	reporter
	fsys              fs.FS
	module, moduleDir string // from go.mod, if there is one
	root              *source
	loaded            []*source
	folders           map[string]imported
	depth, size       int
	weights           map[string]int // of types and constants, by name
	visits            int            // the work of weighing them
}

// imported is the outcome of loading a package. Both fields are nil while that is under way.
type imported struct {
	*source
	err error
}

func newLoader() *loader {
	return &loader{reporter: reporter{fset: token.NewFileSet()}, folders: map[string]imported{}, weights: map[string]int{}}
}

func load(read func(*loader)) (_ *Package, err error) {
	l := newLoader()
	defer catch(&err, func() string { return "loading" })
	provided := providedPackages()
	provided.fset.Iterate(func(f *token.File) bool {
		l.fset.AddExistingFiles(f)
		return true
	})
	read(l)
	helpers := l.loaded[:len(l.loaded)-1]
	return &Package{l.fset, l.root, slices.Concat([]*source{l.root}, helpers, provided.loaded)}, nil
}

func (l *loader) loadRoot(fsys fs.FS, names []string) {
	l.fsys = fsys
	if len(names) == 0 {
		names = []string{"."}
	}
	var files []file
	for _, name := range names {
		name = path.Clean(name)
		if info, err := fs.Stat(fsys, name); err != nil || !info.IsDir() {
			files = append(files, l.read(name))
		} else if files = append(files, l.readFolder(name)...); len(files) == 0 {
			panic(refusal{kilnerr.Invalid("%s: the folder has no Go files", name)})
		}
	}
	dir := path.Dir(files[0].name)
	l.findModule(dir)
	l.folders[dir] = imported{}
	l.root = l.check(l.packagePath(dir), files)
}

func (l *loader) contents(name string) ([]byte, error) {
	f, err := l.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(f, MaxSource+1))
	return text, errors.Join(err, f.Close())
}

func (l *loader) read(name string) file {
	text, err := l.contents(name)
	if err != nil {
		panic(refusal{kilnerr.Invalid("%w", err)})
	}
	return file{name, l.charge(name, text)}
}

// charge counts text against MaxSource.
func (l *loader) charge(name string, text []byte) []byte {
	if len(text) > MaxSource-l.size {
		panic(refusal{kilnerr.Unsupported("%s:1:1: the shader's source is over the limit of %d bytes", name, MaxSource)})
	}
	l.size += len(text)
	return text
}

// readFolder returns the files that Go would build with no tags, or none if there is no such folder.
func (l *loader) readFolder(dir string) (files []file) {
	entries, _ := fs.ReadDir(l.fsys, dir)
	for _, e := range entries {
		name := e.Name()
		if e.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		if f := l.read(path.Join(dir, name)); !needsTag(f.text) {
			files = append(files, f)
		}
	}
	return files
}

func needsTag(text []byte) bool {
	for line := range bytes.Lines(text) {
		line := strings.Trim(string(line), " \t\r\n\ufeff")
		if strings.HasPrefix(line, "package ") {
			break
		}
		if expr, err := constraint.Parse(line); err == nil {
			return !expr.Eval(func(tag string) bool { return strings.HasPrefix(tag, "go1.") })
		}
	}
	return false
}

// findModule reads the go.mod at or above dir.
func (l *loader) findModule(dir string) {
	for ; ; dir = path.Dir(dir) {
		text, _ := l.contents(path.Join(dir, "go.mod"))
		for line := range strings.Lines(string(text)) {
			if words := strings.Fields(line); len(words) >= 2 && words[0] == "module" {
				l.module, l.moduleDir = strings.Trim(words[1], "\"`"), dir
				return
			}
		}
		if dir == path.Dir(dir) {
			return
		}
	}
}

// packagePath returns the path that names a folder's package in symbols, or "" to use the package's name.
func (l *loader) packagePath(dir string) string {
	switch {
	case l.module == "" && dir == ".":
		return ""
	case l.module == "":
		return dir
	case l.moduleDir == ".":
		return path.Join(l.module, dir)
	}
	return l.module + strings.TrimPrefix(dir, l.moduleDir)
}

// candidates lists the folders that an import path may mean, best first.
func (l *loader) candidates(importPath string) (dirs []string) {
	if l.fsys == nil || len(importPath) > 1024 || !fs.ValidPath(importPath) {
		return nil
	}
	if l.module != "" {
		if rest, ok := strings.CutPrefix(importPath+"/", l.module+"/"); ok {
			return []string{path.Join(l.moduleDir, rest)}
		}
		return nil
	}
	for ok := true; ok; _, importPath, ok = strings.Cut(importPath, "/") {
		dirs = append(dirs, importPath)
	}
	return dirs
}

// resolve loads an import. Its failure matters only if a shader comes to use the package.
func (l *loader) resolve(spec *ast.ImportSpec, importPath string) (result imported) {
	defer catch(&result.err, func() string { return importPath })
	if found, ok := providedPackages().folders[importPath]; ok {
		return found
	}
	for _, dir := range l.candidates(importPath) {
		if found, ok := l.folders[dir]; ok && found == (imported{}) {
			l.at(spec.Pos()).invalid("import cycle through %q", importPath)
		} else if ok {
			return found
		}
		if files := l.readFolder(dir); len(files) > 0 {
			if l.depth >= MaxNesting {
				l.at(spec.Pos()).unsupported("imports nest over the limit of %d deep", MaxNesting)
			}
			l.folders[dir] = imported{}
			l.folders[dir] = l.helper(dir, files)
			return l.folders[dir]
		}
	}
	return imported{err: errNoPackage}
}

var errNoPackage = errors.New("no such package")

func (l *loader) helper(dir string, files []file) (result imported) {
	l.depth++
	defer func() { l.depth-- }()
	defer catch(&result.err, func() string { return dir })
	return imported{source: l.check(l.packagePath(dir), files)}
}

func (l *loader) parse(f file) *ast.File {
	tree, err := parser.ParseFile(l.fset, f.name, f.text, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		l.at(tree.FileStart+token.Pos(list[0].Pos.Offset)).invalid("%s", list[0].Msg)
	}
	l.checkNesting(tree)
	return tree
}

// check parses and type-checks a package.
func (l *loader) check(packagePath string, files []file) *source {
	s := newSource()
	for _, f := range files {
		tree := l.parse(f)
		s.files = append(s.files, tree)
		for _, spec := range tree.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			if _, ok := s.imports[importPath]; !ok {
				s.imports[importPath] = l.resolve(spec, importPath)
			}
		}
	}
	if packagePath == "" {
		packagePath = s.files[0].Name.Name
	}
	l.dropGenerics(s)
	l.checkUnfolding(s.files)
	l.checkTypes(s, packagePath)
	return s
}

func (l *loader) checkTypes(s *source, packagePath string) {
	config := types.Config{Importer: s, Sizes: types.SizesFor("gc", "386"), Error: func(err error) {
		if e, ok := errors.AsType[types.Error](err); ok {
			s.errors = append(s.errors, e)
		}
	}}
	s.pkg, _ = config.Check(packagePath, l.fset, s.files, &s.Info) // Error has seen them all
	if len(s.errors) > 0 && !s.mixed() {
		s.report(&l.reporter, s.errors[0])
	}
	s.index(&l.reporter)
	l.loaded = append(l.loaded, s)
}

// dropGenerics hides generic declarations from the type checker, whose work on them has no bound.
func (l *loader) dropGenerics(s *source) {
	for _, tree := range s.files {
		generic := func(name *ast.Ident, params *ast.FieldList) bool {
			if params != nil {
				s.generics[name.Name] = true
			}
			return params != nil
		}
		tree.Decls = slices.DeleteFunc(tree.Decls, func(d ast.Decl) bool {
			f, ok := d.(*ast.FuncDecl)
			if ok && f.Type.TypeParams != nil && f.Doc != nil {
				f.Doc.List = nil // with its directives
			}
			return ok && generic(f.Name, f.Type.TypeParams)
		})
		ast.Inspect(tree, func(n ast.Node) bool {
			if d, ok := n.(*ast.GenDecl); ok && d.Tok == token.TYPE {
				if d.Rparen == token.NoPos {
					d.Rparen = d.End() - 1 // so that it has an end when it is empty
				}
				d.Specs = slices.DeleteFunc(d.Specs, func(spec ast.Spec) bool {
					t := spec.(*ast.TypeSpec)
					return generic(t.Name, t.TypeParams)
				})
			}
			return true
		})
	}
}
