package jit

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

func TestRunsMoveTheSameWordsAsGatherAndScatter(t *testing.T) {
	const lanes = 16
	type memory struct {
		from, to, active [lanes]uint32
		words            [64]uint32
	}
	var m *memory
	b := ir.NewBuilder("runs", lanes)
	field := func(offset uintptr) ir.I32 { return b.Arg().LoadLanes(int(offset)) }
	words := b.Arg().At(int(unsafe.Offsetof(m.words)))
	b.If(field(unsafe.Offsetof(m.active)).Ne(b.I(0)), func() {
		words.ScatterRuns(field(unsafe.Offsetof(m.to)).ShlN(2), words.GatherRuns(field(unsafe.Offsetof(m.from)).ShlN(2)))
	})
	f, rng := b.Finish(), rand.New(rand.NewPCG(1, 2))
	for _, isa := range Available() {
		r, err := Compile(isa, f)
		if err != nil {
			t.Fatal(err)
		}
		for range 300 {
			got := new(memory)
			for i := range got.words {
				got.words[i] = rng.Uint32()
			}
			for i := range uint32(lanes) {
				if got.active[i] = 1; i%4 == 0 {
					got.from[i], got.to[i] = rng.Uint32N(60), rng.Uint32N(60)
				} else {
					got.from[i], got.to[i] = got.from[i-1]+1, got.to[i-1]+1
				}
			}
			if spoil := rng.IntN(4); spoil < 3 {
				[]*[lanes]uint32{&got.from, &got.to, &got.active}[spoil][rng.IntN(lanes)] = 0
			}
			before, want := *got, *got
			for i, on := range want.active {
				if on != 0 {
					want.words[want.to[i]] = before.words[want.from[i]]
				}
			}
			if r.Run(new(Frame), unsafe.Pointer(got), nil); *got != want {
				t.Fatalf("%v: from %v to %v in lanes %v", isa, want.from, want.to, want.active)
			}
		}
	}
}
