package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/kiln/kiln/stages/spirv"
)

type linkCmd struct {
	Modules []string `arg:"" help:"The .spv files to link."`
	Out     string   `short:"o" required:"" placeholder:"FILE" help:"The .spv file to write."`
	Library bool     `help:"Make a library, which keeps its exports and may still have imports."`
}

func (c *linkCmd) Run() error {
	var modules []*spirv.Module
	for _, name := range c.Modules {
		m, err := readModule(name)
		if err != nil {
			return err
		}
		modules = append(modules, m)
	}
	link := spirv.Link
	if c.Library {
		link = spirv.LinkLibrary
	}
	m, err := link(modules...)
	if err != nil {
		return c.withNames(err)
	}
	return writeModule(c.Out, m)
}

// withNames says which files an error's numbered modules are.
func (c *linkCmd) withNames(err error) error {
	for _, match := range regexp.MustCompile(`(?:modules?|and) (\d+)`).FindAllStringSubmatch(err.Error(), -1) {
		if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= len(c.Modules) {
			err = fmt.Errorf("%w\n\tmodule %d is %s", err, n, c.Modules[n-1])
		}
	}
	return err
}

func readModule(name string) (*spirv.Module, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	code, err := io.ReadAll(io.LimitReader(f, spirv.MaxBytes+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	m, err := spirv.Parse(code)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func writeModule(name string, m *spirv.Module) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, m.Bytes(), 0o666)
}
