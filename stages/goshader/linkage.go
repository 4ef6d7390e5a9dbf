package goshader

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// This file decides what a module offers to others and takes from them.

func (c *compiler) checkLinked() {
	for _, path := range c.options.Linked {
		i := slices.IndexFunc(c.all, func(s *source) bool { return s.imports[path].source != nil })
		if i < 0 || c.all[i].imports[path].provided {
			c.invalid("%q is to be linked, but is not a helper package that the shader imports", path)
		}
		c.linked[c.all[i].imports[path].source] = true
	}
}

// exportedAs returns the symbol of a function in its package's library, or "" if it is not in it.
func exportedAs(d *funcDecl) string {
	symbol := qualifiedName(d, d.src.pkg.Path())
	if directive := d.directives.find("export"); directive != nil {
		return cmp.Or(directive.options["name"], symbol)
	}
	receiver := receiverName(d.FuncDecl)
	if !d.Name.IsExported() || receiver != "" && !token.IsExported(receiver) || d.directives.stage() != nil || d.directives.find("import") != nil {
		return ""
	}
	return symbol
}

// definedAs returns the symbol that a function's definition gets, if any.
func (u *unit) definedAs(d *funcDecl) (string, spv.LinkageType) {
	switch {
	case !u.options.Library:
		return "", 0
	case d.src == u.root:
		return exportedAs(d), spv.LinkageTypeExport
	}
	return cmp.Or(exportedAs(d), qualifiedName(d, d.src.pkg.Path())), spv.LinkageTypeLinkOnceODR
}

// passable returns args with each global texture as a variable that is passed, as a function with linkage expects.
func passable(args []value) []value {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.t.kind == kindTexture {
			root := *arg.at.root
			root.global, args[i].at = false, &place{&root, arg.at.path, arg.at.t}
		}
	}
	return args
}

// importedAs returns the symbol that a call refers to, or "" if the function is to be compiled here. That includes a
// function of a linked package whose arguments are not whole variables.
func (u *unit) importedAs(d *funcDecl, args []value) (symbol string) {
	directive := d.directives.find("import")
	if directive == nil && !u.linked[d.src] {
		return ""
	}
	_, shape := u.operands(passable(args))
	switch {
	case directive != nil && shape != "":
		u.unsupported("%s is imported, so it can take only values, pointers to whole local variables, and single textures without a format", d.Name.Name)
	case directive != nil:
		symbol = cmp.Or(directive.options["name"], d.Name.Name)
	case shape == "":
		symbol = exportedAs(d)
	}
	for _, arg := range args {
		if u.useAll(arg.t); symbol != "" && arg.at != nil {
			arg.at.root.written = true
		}
	}
	return symbol
}

func (u *unit) importFunction(d *funcDecl, symbol string, args []value) *instance {
	if u.imported[d] == nil {
		caller := u.pos
		in := u.newInstance(d)
		params, _ := u.operands(u.formals(args))
		u.header(&u.imports, in, functionControl(d), params)
		u.put(&u.imports, spv.OpFunctionEnd, 0, 0)
		u.name(in.id, symbol)
		u.link(in.id, symbol, spv.LinkageTypeImport)
		u.imported[d], u.pos = in, caller
	}
	return u.imported[d]
}

// library compiles the exported functions.
func (c *compiler) library() {
	u := c.newUnit(nil)
	for _, d := range c.root.funcList {
		if exportedAs(d) == "" {
			continue
		}
		c.root.checkReached(&c.reporter, d.Type)
		if args, ok := u.wholeArguments(d); ok {
			u.instantiate(d, args)
		} else if directive := d.directives.find("export"); directive != nil {
			directive.unsupported("a function that takes a slice, a stream or an array of textures cannot be exported")
		}
	}
	if len(u.instances) == 0 {
		c.invalid("package %s exports no function: start a function's name with a capital, or add //kiln:export", c.Name())
	}
	u.finish()
}

// wholeArguments returns arguments of the shape that a function with linkage takes, if its parameters allow that.
func (u *unit) wholeArguments(d *funcDecl) (args []value, ok bool) {
	for _, v := range parameters(d) {
		u.pos = v.Pos()
		arg := value{t: u.typeOf(v.Type())}
		switch t := arg.t; {
		case t.kind == kindTexture:
			root := &variable{class: spv.StorageClassUniformConstant, pointee: u.textureTypeID(t.texture, spv.ImageFormatUnknown)}
			arg.at = whole(root, t).at
		case t.kind == kindPointer && !t.elem.opaque:
			arg.at = whole(&variable{class: spv.StorageClassFunction, pointee: u.typeID(t.elem)}, t.elem).at
		case t.opaque:
			return nil, false
		}
		args = append(args, arg)
	}
	return args, true
}

// variableSymbol returns the symbol of a package variable that other modules may have too, or "".
func (u *unit) variableSymbol(v *types.Var) string {
	if u.options.Library || len(u.linked) > 0 && v.Pkg() != u.root.pkg {
		return v.Pkg().Path() + "." + v.Name()
	}
	return ""
}
