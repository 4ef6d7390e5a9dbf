// Package goshader compiles shaders written in Go to standard SPIR-V, at run time and with no Go toolchain.
//
// A shader is a function with a directive, which uses package sl for its vectors, textures and built-ins:
//
//	//kiln:fragment
//	func Tinted(uv sl.Vec2) sl.Vec4 { return Albedo.Sample(uv).Scale(0.5) }
//
// docs/shaders.md describes the language. Only what an entry point reaches must be able to run in a shader, so a
// package may hold other code too. The result is SPIR-V 1.5 for Vulkan 1.2 or later, with scalar block layout.
//
// The compiler is safe on any input, and goroutines may use it at once. An error starts with file:line:column.
package goshader

//go:generate go test -run TestEmbeddedLibrary -update

import (
	"fmt"
	"go/token"
	"io/fs"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/spirv"
)

// Every error of this package matches one of these under errors.Is.
var (
	// ErrInvalid marks source that cannot be read, is not Go, or breaks a rule of shaders.
	ErrInvalid = kilnerr.ErrInvalid
	// ErrUnsupported marks Go that cannot run in a shader, or that exceeds a limit.
	ErrUnsupported = kilnerr.ErrUnsupported
)

// Source past these limits is refused.
const (
	// MaxSource is the most bytes of source, counting helper packages.
	MaxSource = 1 << 20
	// MaxNesting is how deeply syntax, types, branches, calls and imports may nest.
	MaxNesting = 250
	// MaxInstructions is about the most SPIR-V instructions in a module.
	MaxInstructions = 1 << 19
)

// Compile compiles one file of Go, which errors call shader.go, to a module with all its entry points.
// They are named as their functions are.
func Compile(source string) (*spirv.Module, error) {
	p, err := load(func(l *loader) {
		l.root = l.check("", []file{{"shader.go", l.charge("shader.go", []byte(source))}})
	})
	if err != nil {
		return nil, err
	}
	return p.Compile(Options{})
}

// CompileFS is [Load] followed by [Package.Compile] with default options.
func CompileFS(fsys fs.FS, names ...string) (*spirv.Module, error) {
	p, err := Load(fsys, names...)
	if err != nil {
		return nil, err
	}
	return p.Compile(Options{})
}

// Package is checked source. Goroutines may share it.
type Package struct {
	files *token.FileSet
	root  *source
	all   []*source // root, then what it imports
}

// Load reads and checks a package. The names are its files, or its folder, which is "." by default.
// Of a folder, it leaves out tests and files that need a build tag.
//
// Helper packages come from fsys too. With a go.mod at or above the package, import paths mean what they do to Go.
// Without one, an import path means the folder that matches most of its end, so that "example.com/app/shaders/noise"
// may be the folder shaders/noise, or noise.
func Load(fsys fs.FS, names ...string) (*Package, error) {
	if fsys == nil {
		return nil, kilnerr.Invalid("the file system is nil")
	}
	return load(func(l *loader) { l.loadRoot(fsys, names) })
}

// Name returns the name in the package clause.
func (p *Package) Name() string { return p.root.pkg.Name() }

// EntryPoints lists the functions that have the directive of a stage, in source order.
func (p *Package) EntryPoints() (names []string) {
	for _, d := range p.root.entries {
		names = append(names, d.Name.Name)
	}
	return names
}

// Options says what [Package.Compile] makes. The zero value makes a module with every entry point.
type Options struct {
	// Entry names the only entry point to compile.
	Entry string
	// EntryName gives Entry another name in the module, such as the "main" that some programs expect.
	EntryName string
	// Library compiles the package's exported functions and methods, for [spirv.Link], and no entry points.
	// What they use from other packages has LinkOnceODR linkage, so that libraries share it.
	Library bool
	// Linked lists the import paths of helper packages that are compiled apart as libraries.
	// Calls of their functions become imports, for [spirv.Link] to resolve.
	Linked []string
}

// Compile lowers the package to SPIR-V.
func (p *Package) Compile(o Options) (_ *spirv.Module, err error) {
	c := newCompiler(p, o)
	defer catch(&err, func() string { return c.fset.PositionFor(c.pos, false).String() })
	c.checkLinked()
	c.numberResources()
	switch {
	case o.Library && o.Entry != "":
		return nil, kilnerr.Invalid("a library has no entry points: ask for the library or for %s", o.Entry)
	case o.EntryName != "" && (o.Entry == "" || strings.ContainsRune(o.EntryName, 0)):
		return nil, kilnerr.Invalid("the name %q needs an Entry to rename, and must have no zero byte", o.EntryName)
	case o.Library:
		c.library()
	case len(p.root.entries) == 0:
		c.invalid("package %s has no entry point: put a directive such as //kiln:vertex or //kiln:fragment above a function", p.Name())
	case o.Entry != "" && !slices.Contains(p.EntryPoints(), o.Entry):
		c.invalid("package %s has no entry point %q, only %v", p.Name(), o.Entry, p.EntryPoints())
	default:
		for _, d := range p.root.entries {
			if o.Entry == "" || o.Entry == d.Name.Name {
				c.entryPoint(d)
			}
		}
	}
	m, err := spirv.Parse(c.encode())
	if err != nil {
		c.unsupported("%w", err)
	}
	return m, nil
}

// A refusal carries an error up to catch, by a panic.
type refusal struct{ error }

// catch is deferred, and turns a panic into an error.
func catch(err *error, where func() string) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		*err = kilnerr.Unsupported("%s: internal error in the shader compiler: %v", where(), r)
	}
}

// A reporter refuses source at its current position.
type reporter struct {
	fset *token.FileSet
	pos  token.Pos
}

func (r *reporter) at(pos token.Pos) *reporter { return &reporter{r.fset, pos} }

func (r *reporter) refuse(kind func(string, ...any) error, cause error) {
	panic(refusal{kind("%v: %w", r.fset.PositionFor(r.pos, false), cause)})
}

func (r *reporter) invalid(format string, args ...any) {
	r.refuse(kilnerr.Invalid, fmt.Errorf(format, args...))
}

func (r *reporter) unsupported(format string, args ...any) {
	r.refuse(kilnerr.Unsupported, fmt.Errorf(format, args...))
}
