// Package irtest runs a piece of IR over columns of numbers, for the tests and benchmarks of generators.
//
// It is part of Kiln's engine and is not kept compatible.
package irtest

import (
	"math"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// A Column holds one word for each case. Its length is a multiple of 16.
type Column []uint32

// Floats returns a column of n floats.
func Floats(n int, value func(i int) float32) Column {
	return Words(n, func(i int) uint32 { return math.Float32bits(value(i)) })
}

// Words returns a column of n words.
func Words(n int, value func(i int) uint32) Column {
	c := make(Column, n)
	for i := range c {
		c[i] = value(i)
	}
	return c
}

// Float returns case i as a float.
func (c Column) Float(i int) float64 { return float64(math.Float32frombits(c[i])) }

// A Kernel turns each case's inputs into its outputs.
type Kernel struct {
	In   []Column
	Data unsafe.Pointer // handed to Emit
	Emit func(b *ir.Builder, data ir.Ptr, in []ir.I32) []ir.I32
}

type argument struct {
	data    ir.Addr
	in, out [32]ir.Addr
}

// compile returns a function that runs every case, and the columns that it fills.
func (k Kernel) compile(tb testing.TB, isa jit.ISA, lanes int) (run func(), out []Column) {
	tb.Helper()
	arg, cases := &argument{data: ir.AddrOf(k.Data)}, len(k.In[0])
	b := ir.NewBuilder(tb.Name(), lanes)
	p := b.Arg().Const()
	b.For(b.I(0), b.I(int32(4*cases)), 4*b.Lanes(), func(at ir.I32) {
		var in []ir.I32
		for i, c := range k.In {
			arg.in[i] = ir.SliceAddr(c)
			in = append(in, p.LoadPtr(int(unsafe.Offsetof(arg.in))+8*i).Add(at).LoadLanes(0))
		}
		for i, v := range k.Emit(b, p.LoadPtr(int(unsafe.Offsetof(arg.data))), in) {
			out = append(out, make(Column, cases))
			arg.out[i] = ir.SliceAddr(out[i])
			p.LoadPtr(int(unsafe.Offsetof(arg.out))+8*i).Add(at).StoreLanes(0, v)
		}
	})
	routine, err := jit.Compile(isa, b.Finish())
	if err != nil {
		tb.Fatalf("%v: %v", isa, err)
	}
	var frame jit.Frame
	var stop atomic.Bool
	return func() { routine.Run(&frame, unsafe.Pointer(arg), &stop) }, out
}

// Run returns the outputs, after checking that every back end of this machine gives the same bits.
func (k Kernel) Run(t testing.TB) []Column {
	t.Helper()
	var first []Column
	for _, isa := range jit.Available() {
		run, out := k.compile(t, isa, isa.Lanes())
		run()
		if first == nil {
			first = out
		}
		for c := range out {
			for i, got := range out[c] {
				if got != first[c][i] {
					t.Fatalf("output %d of case %d is %#x on %v and %#x on %v", c, i, got, isa, first[c][i], jit.Available()[0])
				}
			}
		}
	}
	return first
}

// Bench reports, for each native back end, the least time that 16 cases take, two vectors at a time as in
// a fragment routine. The number of cases is a multiple of 32.
func (k Kernel) Bench(b *testing.B) {
	for _, isa := range jit.Available() {
		if isa == jit.Portable {
			continue
		}
		b.Run(isa.String(), func(b *testing.B) {
			run, _ := k.compile(b, isa, 2*isa.Lanes())
			least := time.Hour
			for b.Loop() {
				start := time.Now()
				run()
				least = min(least, time.Since(start))
			}
			b.ReportMetric(float64(least.Nanoseconds())/float64(len(k.In[0])/16), "ns/16lanes")
		})
	}
}
