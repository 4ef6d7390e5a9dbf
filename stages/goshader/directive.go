package goshader

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A directive is a comment such as //kiln:uniform set=1 binding=2.
type directive struct {
	*reporter
	name    string
	options map[string]string
	taken   bool
}

type directives []*directive

// A subject is what a directive may stand above.
type subject string

const (
	onFunc subject = "function"
	onVar  subject = "package variable"
)

var directiveKinds = map[string]struct {
	subject subject
	options string
}{
	"vertex":      {onFunc, ""},
	"tesscontrol": {onFunc, "vertices"},
	"tesseval":    {onFunc, "domain spacing order points"},
	"geometry":    {onFunc, "output vertices invocations"},
	"fragment":    {onFunc, "earlytests depth"},
	"compute":     {onFunc, "workgroup"},
	"inline":      {onFunc, ""},
	"noinline":    {onFunc, ""},
	"pure":        {onFunc, ""},
	"const":       {onFunc, ""},
	"export":      {onFunc, "name"},
	"import":      {onFunc, "name"},
	"uniform":     {onVar, "set binding"},
	"buffer":      {onVar, "set binding"},
	"texture":     {onVar, "set binding format"},
	"push":        {onVar, ""},
	"shared":      {onVar, ""},
	"constant":    {onVar, "id"},
}

// fileDirectives holds a file's directives by their comments.
type fileDirectives map[*ast.Comment]*directive

func readDirectives(r *reporter, tree *ast.File) fileDirectives {
	found := fileDirectives{}
	for _, group := range tree.Comments {
		for _, c := range group.List {
			if d := parseDirective(r.at(c.Pos()), c.Text); d != nil {
				found[c] = d
			}
		}
	}
	return found
}

// parseDirective returns nil for an ordinary comment. It forgives spaces and capitals.
func parseDirective(r *reporter, comment string) *directive {
	text := strings.TrimSpace(strings.TrimPrefix(comment, "//"))
	prefix, text, ok := strings.Cut(text, ":")
	if !ok || !strings.EqualFold(prefix, "kiln") {
		return nil
	}
	text, _, _ = strings.Cut(text, "//")
	words := strings.Fields(tighten(text))
	if len(words) == 0 {
		return nil
	}
	d := &directive{reporter: r, name: strings.ToLower(words[0]), options: map[string]string{}}
	kind, known := directiveKinds[d.name]
	switch {
	case !known && strings.HasPrefix(comment, "// ") && text[0] == ' ':
		return nil // a sentence
	case d.name == "kernel":
		r.unsupported("OpenCL kernels are not supported: use //kiln:compute")
	case !known:
		r.invalid("unknown directive //kiln:%s; there are %s", d.name, names(directiveKinds))
	}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		key = strings.ToLower(key)
		if allowed := strings.Fields(kind.options); !slices.Contains(allowed, key) {
			r.invalid("//kiln:%s has no option %q; its options are %v", d.name, key, allowed)
		}
		if d.has(key) {
			r.invalid("//kiln:%s has the option %s twice", d.name, key)
		}
		d.options[key] = strings.TrimSuffix(value, ",")
	}
	return d
}

// tighten removes the spaces around equals signs and commas.
func tighten(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.NewReplacer(" = ", "=", " =", "=", "= ", "=", " , ", ",", " ,", ",", ", ", ",").Replace(text)
}

// names lists a table's keys, for a message.
func names[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

// take returns the directives in a declaration's comments.
func (found fileDirectives) take(s subject, groups ...*ast.CommentGroup) (list directives) {
	for _, group := range groups {
		for i := 0; group != nil && i < len(group.List); i++ {
			d := found[group.List[i]]
			if d == nil || directiveKinds[d.name].subject != s {
				continue
			}
			if list.find(d.name) != nil || stages[d.name] != nil && list.stage() != nil {
				d.invalid("//kiln:%s conflicts with the directive before it", d.name)
			}
			d.taken, list = true, append(list, d)
		}
	}
	return list
}

func (found fileDirectives) refuseStrays() {
	var first *directive
	for _, d := range found {
		if !d.taken && (first == nil || d.pos < first.pos) {
			first = d
		}
	}
	if first != nil {
		first.invalid("//kiln:%s must stand directly above a %s, with no blank line between", first.name, directiveKinds[first.name].subject)
	}
}

func (list directives) find(name string) *directive {
	if i := slices.IndexFunc(list, func(d *directive) bool { return d.name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

func (list directives) stage() *directive {
	if i := slices.IndexFunc(list, func(d *directive) bool { return stages[d.name] != nil }); i >= 0 {
		return list[i]
	}
	return nil
}

// has reports whether d, which may be nil, has an option.
func (d *directive) has(key string) bool {
	if d == nil {
		return false
	}
	_, ok := d.options[key]
	return ok
}

// number returns an option that must be there, and from lo to hi.
func (d *directive) number(pkg *types.Package, key string, lo, hi uint32) uint32 {
	if !d.has(key) {
		d.invalid("//kiln:%s needs the option %s=N", d.name, key)
	}
	return d.parseNumber(pkg, key, d.options[key], lo, hi)
}

// parseNumber reads digits or the name of one of the package's constants.
func (r *reporter) parseNumber(pkg *types.Package, key, text string, lo, hi uint32) uint32 {
	n, err := strconv.ParseUint(text, 10, 32)
	ok := err == nil
	if named, isConst := pkg.Scope().Lookup(text).(*types.Const); isConst && token.IsIdentifier(text) {
		if v := constant.ToInt(named.Val()); v.Kind() == constant.Int {
			n, ok = constant.Uint64Val(v)
		}
	}
	if !ok || n < uint64(lo) || n > uint64(hi) {
		r.invalid("%s must be a number or a constant from %d to %d, not %q", key, lo, hi, text)
	}
	return uint32(n)
}

// choose returns what an option, or else its default, means in a table.
func choose[V any](d *directive, key, fallback string, table map[string]V) V {
	if d.has(key) {
		fallback = strings.ToLower(d.options[key])
	}
	v, ok := table[fallback]
	if !ok {
		d.invalid("%s cannot be %q; there are %s", key, fallback, names(table))
	}
	return v
}
