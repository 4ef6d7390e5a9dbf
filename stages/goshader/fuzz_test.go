package goshader_test

import (
	"errors"
	"flag"
	"go/scanner"
	"go/token"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/spirv"
)

var mutants = flag.Int("mutants", 200, "how many sources with a changed token to try")

// sampleSources returns every source of the other tests, whether it compiles or not.
func sampleSources(t testing.TB) (good, bad []string) {
	for _, name := range []string{"internal/examples/examples.go", "internal/cases/cases.go"} {
		good = append(good, string(must(os.ReadFile(name))(t)))
	}
	for _, name := range slices.Sorted(maps.Keys(accepted)) {
		good = append(good, header+accepted[name])
	}
	for _, r := range slices.Concat(unsupported, invalid) {
		bad = append(bad, header+strings.Replace(r.source, "§", "", 1))
	}
	return good, bad
}

// compileAnything returns nil for source that is refused as it should be: with a kind, a place and a reason.
func compileAnything(t *testing.T, source string) *spirv.Module {
	m, err := goshader.Compile(source)
	if err != nil {
		kinded := errors.Is(err, goshader.ErrInvalid) || errors.Is(err, goshader.ErrUnsupported)
		if text := err.Error(); !kinded || !positioned.MatchString(text) || strings.Contains(text, "internal error in") || strings.Contains(text, "malformed SPIR-V") {
			t.Error(err)
		}
	}
	return m
}

func FuzzCompile(f *testing.F) {
	good, bad := sampleSources(f)
	for _, source := range slices.Concat(good, bad) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { compileAnything(t, source) })
}

// A word is a token and its place.
type word struct {
	kind   token.Token
	text   string
	offset int
}

func words(source string) (list []word) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	for {
		pos, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return list
		case kind.Precedence() > 0:
			list = append(list, word{token.ADD, kind.String(), file.Offset(pos)})
		case kind.IsLiteral() || strings.HasPrefix(text, "//kiln:"):
			list = append(list, word{kind, text, file.Offset(pos)})
		}
	}
}

// Changing a token to another of its kind leaves good Go far more often than changing bytes does.
func TestMutantsAreValidOrRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 1))
	good, bad := sampleSources(t)
	all, compiled := words(strings.Join(slices.Concat(good, bad), "\n")), 0
	for range *mutants {
		pool := [][]string{good, bad}[r.IntN(2)]
		source := pool[r.IntN(len(pool))]
		own := words(source)
		old := own[3+r.IntN(len(own)-3)]
		choices := slices.DeleteFunc(slices.Clone([][]word{own, all}[r.IntN(2)]), func(w word) bool { return w.kind != old.kind })
		source = source[:old.offset] + choices[r.IntN(len(choices))].text + source[old.offset+len(old.text):]
		if m := compileAnything(t, source); m != nil && len(m.Symbols) == 0 {
			spirvtest.Validate(t, m.Bytes())
			compiled++
		}
		if t.Failed() {
			t.Fatalf("with %q changed at byte %d:\n%s", old.text, old.offset, source)
		}
	}
	if compiled < *mutants/20 {
		t.Errorf("only %d of the mutants compile", compiled)
	}
}
