package jit

// The routines here are ones that irtest.Random seldom makes: those for which a back end picks a
// shorter form, and those that outgrow its short forms.

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/ir"
)

// mustMatchInterpreter runs f on each back end, with its argument pointing at size bytes of edge cases.
func mustMatchInterpreter(t *testing.T, f *ir.Func, seed uint64, size int) {
	t.Helper()
	r, input := rand.New(rand.NewPCG(seed, 3)), make([]byte, size)
	for i := 0; i < size; i += 4 {
		binary.LittleEndian.PutUint32(input[i:], irtest.Word(r))
	}
	want := bytes.Clone(input)
	irtest.Interpret(f, want)
	for _, isa := range Available() {
		routine, err := Compile(isa, f)
		if err != nil {
			t.Fatalf("%v, seed %d: %v", isa, seed, err)
		}
		got := bytes.Clone(input)
		routine.Run(new(Frame), unsafe.Pointer(&got[0]), nil)
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("%v, seed %d: the word at %#x is % x, not % x", isa, seed, i&^3, got[i&^3:][:4], want[i&^3:][:4])
			}
		}
	}
}

// A formula is a random tree of operations, with constants at many of its leaves.
type formula struct {
	*rand.Rand
	b    *ir.Builder
	leaf func() ir.I32
}

func oneOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (g formula) float(depth int) ir.F32 {
	type f = ir.F32
	switch n := g.IntN(12); {
	case depth == 0 && n < 6:
		return g.leaf().AsF32()
	case depth == 0 || n == 0:
		inf := float32(math.Inf(1))
		return g.b.F(oneOf(g.Rand, 0, 0, float32(math.Copysign(0, -1)), 1, -1, 0.5, 255, 0x1p30, 0x1p31, -0x1p31, 0x1p127, inf, -inf))
	case n == 1:
		return g.int(depth - 1).Float()
	case n < 4:
		return oneOf(g.Rand, f.Neg, f.Abs, f.Floor, f.Ceil, f.Trunc, f.RoundEven, f.Sqrt)(g.float(depth - 1))
	case n == 4:
		return g.float(depth-1).MulAdd(g.float(0), g.float(depth-1))
	case n == 5:
		return g.mask(depth-1).SelectF(g.float(depth-1), g.float(0))
	}
	op := oneOf(g.Rand, f.Min, f.Max, f.Min, f.Max, f.Min, f.Max, f.Add, f.Sub, f.Mul)
	if g.IntN(3) == 0 {
		return op(g.float(0), g.float(depth-1))
	}
	return op(g.float(depth-1), g.float(g.IntN(depth)))
}

func (g formula) int(depth int) ir.I32 {
	type i = ir.I32
	switch n := g.IntN(10); {
	case depth == 0 && n < 6:
		return g.leaf()
	case depth == 0 || n == 0:
		return g.b.I(oneOf[int32](g.Rand, 0, 0, -1, 1, 4, 0xff, 0xfff, 0x1000, -0xfff, 0xffff, 0xff00ff, 0x7fffffff, -1<<31, 0x12345))
	case n == 1:
		return oneOf(g.Rand, ir.F32.Int, ir.F32.RoundInt)(g.float(depth - 1))
	case n < 4:
		return oneOf(g.Rand, i.ShlN, i.ShrN, i.SarN)(g.int(depth-1), oneOf(g.Rand, 1, 2, 8, 16, 24, 31))
	case n == 4:
		return g.mask(depth-1).Select(g.int(g.IntN(depth)), g.int(g.IntN(depth)))
	}
	return oneOf(g.Rand, i.Add, i.Add, i.Sub, i.Mul, i.And, i.And, i.Or, i.AndNot, i.Add16, i.Sub16, i.Mul16)(g.int(depth-1), g.int(g.IntN(depth)))
}

func (g formula) mask(depth int) ir.Mask {
	type m = ir.Mask
	switch n := g.IntN(6); {
	case n < 2:
		return oneOf(g.Rand, ir.F32.Eq, ir.F32.Ne, ir.F32.Lt, ir.F32.Le, ir.F32.Gt)(g.float(depth), g.float(g.IntN(depth+1)))
	case n < 4 || depth == 0:
		return oneOf(g.Rand, ir.I32.Eq, ir.I32.Ne, ir.I32.Lt, ir.I32.Ge, ir.I32.LeU, ir.I32.GtU)(g.int(depth), g.int(0))
	case n == 4:
		return oneOf(g.Rand, m.Not, m.Any, m.All)(g.mask(depth - 1))
	}
	return oneOf(g.Rand, m.And, m.Or, m.AndNot)(g.mask(depth-1), g.mask(depth-1))
}

func TestFormulasWithConstants(t *testing.T) {
	const lanes, inputs, outputs = 32, 8, 24
	for seed := range seedCount() / 2 {
		b := ir.NewBuilder("formulas", lanes)
		g := formula{Rand: rand.New(rand.NewPCG(seed, 4)), b: b}
		g.leaf = func() ir.I32 {
			if seed%3 == 0 {
				return b.Arg().LoadI(4 * g.IntN(inputs*lanes))
			}
			return b.Arg().LoadLanes(4 * lanes * g.IntN(inputs))
		}
		for i := 0; i < outputs; i += 4 {
			out := b.Arg().At(4 * lanes * (inputs + i))
			out.StoreLanes(0, g.float(1+g.IntN(4)).Canon().Bits())
			out.StoreLanes(4*lanes, oneOf(g.Rand, ir.F32.Int, ir.F32.RoundInt)(g.float(1+g.IntN(4))))
			b.If(g.mask(g.IntN(3)), func() { out.StoreLanes(8*lanes, g.int(1+g.IntN(3))) })
			out.StoreI(12*lanes, g.mask(g.IntN(2)).Bits())
		}
		mustMatchInterpreter(t, b.Finish(), seed, 4*lanes*(inputs+outputs))
	}
}

func TestShufflesOfPairsAndQuads(t *testing.T) {
	const lanes, shuffles = 16, 40
	r, b := rand.New(rand.NewPCG(1, 5)), ir.NewBuilder("shuffles", lanes)
	for i := 1; i <= shuffles; i++ {
		// Permuting and flipping the bits of a lane's number gives the orders that transposing needs.
		from, flip := r.Perm(4), r.IntN(lanes)
		order := b.PerLane(func(lane int) (source int32) {
			for bit, other := range from {
				source |= int32((lane ^ flip) >> other & 1 << bit)
			}
			return source
		})
		b.Arg().StoreLanes(4*lanes*i, b.Arg().LoadLanes(0).Add(b.Lane()).Shuffle(order))
	}
	mustMatchInterpreter(t, b.Finish(), 1, 4*lanes*(1+shuffles))
}

func TestOffsetsOfEverySize(t *testing.T) {
	const lanes, middle = 16, 1<<24 + 1<<16
	b := ir.NewBuilder("offsets", lanes)
	table := make([]uint32, 20_000)
	for i := range table {
		table[i] = uint32(i) * 0x9e3779b9
	}
	p, frame, sum := b.Arg().Add(b.Arg().LoadI(0).AndN(4).AddN(middle)), b.Alloc(middle), b.Lane()
	for _, size := range []int{1, 252, 256, 1008, 1024, 4095, 4096, 16380, 32768, 65520, 65536, 65540, 1<<20 + 12, 1 << 24, 1<<24 + 20} {
		for _, off := range []int{size, -size} {
			sum = sum.MulN(3).Add(p.LoadLanes(off)).Xor(p.LoadSized(off+64, 2)).Add(p.At(off).Gather(sum.AndN(31), 1))
			p.StoreLanes(off, sum)
			p.StoreSized(off+70, 1, sum.Extract(b.I(5)))
		}
		frame.StoreLanes(size, sum)
		b.Yield()
		sum = sum.Add(frame.LoadI(size + 4)).Add(b.Table(table).LoadLanes(size % 70_000 &^ 3)).Add(b.U(table[size%100]))
	}
	b.Arg().StoreLanes(0, sum)
	mustMatchInterpreter(t, b.Finish(), 1, 2*middle)
}

// The loop's body is longer than any conditional branch of arm64 reaches, and keeps more values alive
// than its loads reach spill slots.
func TestHugeLoop(t *testing.T) {
	const lanes, alive = 64, 300
	b := ir.NewBuilder("huge", lanes)
	total := ir.NewVar(b.Lane())
	b.For(b.I(0), b.Arg().LoadI(0).AndN(1).AddN(4), 1, func(i ir.I32) {
		b.If(i.AndN(2).Eq(b.I(0)), func() {
			values := []ir.I32{total.Get()}
			for n := range 7_000 {
				values = append(values, values[n].Xor(values[max(n-alive, 0)]).Add(values[n/2%alive]).Sub16(i))
			}
			total.Set(values[len(values)-1])
		})
	})
	b.Arg().StoreLanes(0, total.Get())
	mustMatchInterpreter(t, b.Finish(), 1, 4*lanes)
}
