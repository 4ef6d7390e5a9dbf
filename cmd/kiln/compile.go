package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/spirv"
)

type compileCmd struct {
	Source  []string `arg:"" help:"The Go files of one package, or its folder."`
	Out     string   `short:"o" default:"." placeholder:"DIR" help:"The folder for the .spv files, which are named after the entry points."`
	Entry   []string `placeholder:"NAME" xor:"entry" help:"Compile only these entry points."`
	Rename  string   `placeholder:"NAME" xor:"rename" help:"Give each entry point this name within its file, such as main."`
	Library bool     `xor:"entry,rename" help:"Compile the exported functions to a library for kiln link, named after the package."`
	Linked  []string `placeholder:"IMPORT" help:"Leave calls into these helper packages for kiln link to resolve."`
}

func (c *compileCmd) Run() error {
	root, names, err := sourceRoot(c.Source)
	if err != nil {
		return err
	}
	files, err := c.compile(root, names)
	if err != nil {
		return relocate(err, root)
	}
	for _, f := range files {
		if err := writeModule(filepath.Join(c.Out, f.name+".spv"), f.module); err != nil {
			return err
		}
	}
	return nil
}

type compiled struct {
	name   string
	module *spirv.Module
}

// compile makes all the modules before any is written.
func (c *compileCmd) compile(root string, names []string) (files []compiled, err error) {
	p, err := goshader.Load(os.DirFS(root), names...)
	if err != nil {
		return nil, err
	}
	entries := c.Entry
	if len(entries) == 0 {
		entries = p.EntryPoints()
	}
	if c.Library || len(entries) == 0 {
		m, err := p.Compile(goshader.Options{Library: c.Library, Linked: c.Linked})
		return []compiled{{p.Name(), m}}, err
	}
	folded := map[string]string{}
	for _, entry := range entries {
		if other := folded[strings.ToLower(entry)]; other != "" && other != entry {
			return nil, fmt.Errorf("the entry points %s and %s would be one file where names ignore case: rename one", other, entry)
		}
		folded[strings.ToLower(entry)] = entry
		m, err := p.Compile(goshader.Options{Entry: entry, EntryName: c.Rename, Linked: c.Linked})
		if err != nil {
			return nil, err
		}
		files = append(files, compiled{entry, m})
	}
	return files, nil
}

// sourceRoot returns the folder that helper packages come from, and the sources' names within it. That is the Go
// module of the first source, or else its own folder.
func sourceRoot(sources []string) (root string, names []string, err error) {
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil {
			return "", nil, err
		}
		if source, err = filepath.Abs(source); err != nil {
			return "", nil, err
		}
		if root == "" && info.IsDir() {
			root = moduleRoot(source)
		} else if root == "" {
			root = moduleRoot(filepath.Dir(source))
		}
		name, err := filepath.Rel(root, source)
		if err != nil || !filepath.IsLocal(name) {
			return "", nil, fmt.Errorf("%s is not in the same package as %s", source, sources[0])
		}
		names = append(names, filepath.ToSlash(name))
	}
	return root, names, nil
}

func moduleRoot(start string) string {
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
}

// relocate makes the file that an error starts with relative to the working folder, where an editor looks for it.
func relocate(err error, root string) error {
	name, rest, _ := strings.Cut(err.Error(), ":")
	name = filepath.Join(root, name)
	if _, missing := os.Stat(name); missing != nil {
		return err
	}
	here, _ := os.Getwd() // without it, Rel fails and the name stays absolute
	if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	return fmt.Errorf("%s:%s", name, rest)
}
