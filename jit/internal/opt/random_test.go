package opt

import (
	"bytes"
	"flag"
	"slices"
	"testing"

	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

var seeds = flag.Int("seeds", 600, "the number of random routines to try")

// checkAfter checks the result of a pass. Between place and hoist
// a routine is in lowered form, but for its anchors and unused undefs.
func checkAfter(pass string, f *ir.Func) error {
	if pass != "place" {
		return ir.Check(f)
	}
	g := *f
	g.Lowered, g.Code = true, slices.Clone(f.Code)
	for i, in := range g.Code {
		switch in.Op {
		case ir.OpAnchor:
			g.Code[i].Op = ir.OpPtrAdd
		case ir.OpUndef:
			g.Code[i] = ir.Instr{}
		}
	}
	return ir.Check(&g)
}

// mustKeepMeaning optimizes f, checking and interpreting it after every pass.
func mustKeepMeaning(t *testing.T, f *ir.Func, seed uint64) *ir.Func {
	t.Helper()
	if err := ir.Check(f); err != nil {
		t.Fatalf("%v\n%v", err, f)
	}
	source, want := f.String(), irtest.Memory(seed)
	yields, before := irtest.Interpret(f, want), source
	lowered, err := Trace(f, func(pass string, f *ir.Func) {
		if err := checkAfter(pass, f); err != nil {
			t.Fatalf("after %s: %v\n%s\n%v", pass, err, before, f)
		}
		got := irtest.Memory(seed)
		if n := irtest.Interpret(f, got); n != yields || !bytes.Equal(got, want) {
			t.Fatalf("%s changed the meaning of %s\n%s\n%v", pass, f.Name, before, f)
		}
		before = f.String()
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, before)
	}
	if f.String() != source {
		t.Fatalf("optimizing changed %s itself", f.Name)
	}
	return lowered
}

func TestRandomRoutines(t *testing.T) {
	var seen [ir.NumOps]bool
	for seed := range uint64(*seeds) {
		f := irtest.Random(seed, 4<<(seed%5))
		for _, in := range slices.Concat(f.Code, mustKeepMeaning(t, f, seed).Code) {
			seen[in.Op] = true
		}
	}
	for op := range ir.NumOps {
		if !seen[op] && op != ir.OpUndef {
			t.Errorf("no routine had %v", op)
		}
	}
}

func BenchmarkOptimize(b *testing.B) {
	var routines []*ir.Func
	instructions := 0
	for seed := range uint64(50) {
		routines = append(routines, irtest.Random(seed, 16))
		instructions += len(routines[seed].Code)
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, f := range routines {
			if _, err := Optimize(f); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*instructions), "ns/instruction")
}
