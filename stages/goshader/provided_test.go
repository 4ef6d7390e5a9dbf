package goshader

import (
	"bytes"
	"flag"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite sl.txt from package sl")

// digest returns what the compiler needs of package sl.
func digest(t *testing.T) string {
	names, err := filepath.Glob("../sl/*.go")
	if err != nil {
		t.Fatal(err)
	}
	out := bytes.NewBufferString("// Code generated from package sl by go generate; DO NOT EDIT.\n\npackage sl\n\n")
	for _, name := range names {
		if base := filepath.Base(name); base == "gen.go" || base == "host.go" || strings.HasSuffix(base, "_test.go") {
			continue
		}
		tree, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range tree.Decls {
			if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.IMPORT {
				continue
			}
			if d, ok := decl.(*ast.FuncDecl); ok && intrinsicFor(d) != nil {
				if d.Body = nil; d.Type.TypeParams != nil { // which must have a body
					d.Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}}
				}
			}
			if err := format.Node(out, token.NewFileSet(), decl); err != nil {
				t.Fatal(err)
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func TestEmbeddedLibrary(t *testing.T) {
	want := digest(t)
	if *update {
		if err := os.WriteFile("sl.txt", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if strings.ReplaceAll(slText, "\r", "") != want {
		t.Error("sl.txt is out of date: run go generate")
	}
}
