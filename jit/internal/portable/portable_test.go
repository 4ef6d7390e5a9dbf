package portable

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/internal/opt"
	"github.com/kiln/kiln/jit/ir"
)

func compile(t testing.TB, f *ir.Func) (*Program, unsafe.Pointer) {
	t.Helper()
	lowered, err := opt.Optimize(f)
	if err != nil {
		t.Fatal(err)
	}
	p, err := Compile(lowered)
	if err != nil {
		t.Fatal(err)
	}
	frame := bytes.Repeat([]byte{0xa5}, p.FrameBytes()+64)
	return p, unsafe.Pointer(&frame[-uintptr(unsafe.Pointer(&frame[0]))%64])
}

// run returns how often a routine left by each exit.
func run(t testing.TB, f *ir.Func, arg unsafe.Pointer) (exits [Polled + 1]int) {
	t.Helper()
	p, frame := compile(t, f)
	for exit := p.Start(frame, arg); exit != Done; exit = p.Resume(frame) {
		exits[exit]++
	}
	return exits
}

func TestRandomRoutines(t *testing.T) {
	for seed := range uint64(1000) {
		f := irtest.Random(seed, 4<<(seed%5))
		want, got := irtest.Memory(seed), irtest.Memory(seed)
		yields := irtest.Interpret(f, want)
		if exits := run(t, f, unsafe.Pointer(&got[0])); exits[Yielded] != yields || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: wrong memory, or %d yields for %d", seed, exits[Yielded], yields)
		}
	}
}

func TestLongLoopsPoll(t *testing.T) {
	const turns = 100_000
	for _, short := range []bool{false, true} {
		b := ir.NewBuilder("sum", 4)
		loop, sum := b.For, ir.NewVar(b.Lane())
		if short {
			loop = b.ShortFor
		}
		loop(b.I(0), b.I(turns), 1, func(ir.I32) { sum.Set(sum.Get().AddN(3)) })
		b.Arg().StoreLanes(0, sum.Get())
		got := new([4]int32)
		polls := run(t, b.Finish(), unsafe.Pointer(got))[Polled]
		if want := [4]int32{3 * turns, 3*turns + 1, 3*turns + 2, 3*turns + 3}; *got != want || (polls == 0) != short {
			t.Errorf("short=%v: got %v after %d polls, want %v", short, *got, polls, want)
		}
	}
}

func TestMultiplyAddRoundsOnce(t *testing.T) {
	// The product is 1 + 2^-11 + 2^-24, a tie that the tiny addend breaks.
	const x = 1 + 1.0/(1<<12)
	arg := &struct {
		x, z, sum [4]float32
	}{x: [4]float32{x, x, x, 3}, z: [4]float32{0x1p-80, -0x1p-80, 0, 1}}
	b := ir.NewBuilder("fma", 4)
	v := b.Arg().LoadLanes(0).AsF32()
	b.Arg().StoreLanes(32, v.MulAdd(v, b.Arg().LoadLanes(16).AsF32()).Bits())
	run(t, b.Finish(), unsafe.Pointer(arg))
	if want := [4]float32{1 + 0x1p-11 + 0x1p-23, 1 + 0x1p-11, 1 + 0x1p-11, 10}; arg.sum != want {
		t.Errorf("got %x, want %x", arg.sum, want)
	}
}

func TestLoadsAnAddr(t *testing.T) {
	target := &[4]int32{7}
	arg := &struct{ p ir.Addr }{ir.SliceAddr(target[:])}
	b := ir.NewBuilder("indirect", 4)
	p := b.Arg().LoadPtr(0)
	p.StoreI(4, p.LoadI(0).AddN(1))
	run(t, b.Finish(), unsafe.Pointer(arg))
	if *target != [4]int32{7, 8} {
		t.Errorf("got %v", *target)
	}
}

func BenchmarkArithmetic(bench *testing.B) {
	const rounds, lanes = 250, 16
	b := ir.NewBuilder("chain", lanes)
	x := b.Lane().Float().Add(b.Arg().LoadF(0))
	y := x
	for range rounds {
		y = y.MulAdd(b.F(0.7), x).Mul(b.F(0.9)).Sub(x).Max(b.F(-3.3))
	}
	b.Arg().StoreLanes(0, y.Bits())
	p, frame := compile(bench, b.Finish())
	arg := new([lanes]float32)
	for bench.Loop() {
		p.Start(frame, unsafe.Pointer(arg))
	}
	bench.ReportMetric(float64(bench.Elapsed().Nanoseconds())/float64(bench.N*rounds*4*lanes), "ns/lane-op")
}
