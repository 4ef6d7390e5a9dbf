package jit

import (
	"bytes"
	"flag"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/opt"
	"github.com/kiln/kiln/jit/ir"
)

var seeds = flag.Uint64("seeds", 600, "how many random routines to run on each back end")

func seedCount() uint64 {
	if testing.Short() {
		return *seeds / 4
	}
	return *seeds
}

// checkAllocation compiles f with the register allocator's checker on.
func checkAllocation(t *testing.T, isa ISA, f *ir.Func, seed uint64) {
	t.Helper()
	lowered, err := opt.Optimize(f)
	if err == nil && isa != Portable {
		job := lower.Job{Func: lowered, Check: true}
		func() {
			defer catch(&job.Pass, f.Name, &err)
			backends[isa](&job)
		}()
	}
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
}

func TestRandomRoutinesGiveTheSameBitsOnEveryBackEnd(t *testing.T) {
	for _, isa := range Available() {
		t.Run(isa.String(), func(t *testing.T) {
			var frame Frame
			for seed := range seedCount() {
				f := irtest.Random(seed, min(isa.Lanes()<<(seed%3), ir.MaxLanes))
				checkAllocation(t, isa, f, seed)
				r, err := Compile(isa, f)
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				want, got := irtest.Memory(seed), irtest.Memory(seed)
				yields := irtest.Interpret(f, want)
				for status := r.Start(&frame, unsafe.Pointer(&got[0]), nil); status != Done; status = r.Resume(&frame, nil) {
					yields--
				}
				if yields != 0 || !bytes.Equal(got, want) {
					t.Errorf("seed %d: wrong memory, or %d yields too few", seed, yields)
				}
			}
		})
	}
}
