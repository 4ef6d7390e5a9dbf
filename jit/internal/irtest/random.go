package irtest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kiln/kiln/jit/ir"
)

// The memory of a random routine: a constant part, a part that it reads and writes, and its results.
const (
	partBytes   = 1024
	sharedStart = partBytes
	resultStart = 2 * partBytes
	results     = 96
	memoryBytes = resultStart + results*4*ir.MaxLanes
)

// edgeCases are words that ops are likely to get wrong.
var edgeCases = []uint32{
	0, 1, 2, 3, 7, 15, 16, 31, 32, 255, 0x7fff, 0x8000, 0xffff, 0x10000, 0x80008000, 0x7fff7fff, 0x7c00, 0x7d01, 0x3ff,
	0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff, 0x00ffffff, 0x01000001,
	0x3f800000, 0xbf800000, 0x3f000000, 0xbf000000, 0x3fc00000, 0x40200000, 0x40000000, 0x3effffff, 0x4b000001,
	0x4effffff, 0x4f000000, 0xcf000000, 0xcf000001, 0x4f800000, 0x477fe000, 0x477ff000, 0x33000000, 0x33000001, 0x387fffff,
	0x007fffff, 0x00800000, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000, 0x7f800001, 0xffc12345,
}

// Word returns an edge case, a small integer, a modest float or random bits.
func Word(r *rand.Rand) uint32 {
	switch r.IntN(5) {
	case 0, 1:
		return edgeCases[r.IntN(len(edgeCases))]
	case 2:
		return uint32(r.IntN(24) - 8)
	case 3:
		return math.Float32bits(float32(r.IntN(1<<24)-1<<23) / float32(int(1)<<r.IntN(24)))
	}
	return r.Uint32()
}

// Memory returns the memory for the argument of a random routine to point at.
func Memory(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, 1))
	memory := make([]byte, memoryBytes)
	for i := 0; i < resultStart; i += 4 {
		binary.LittleEndian.PutUint32(memory[i:], Word(r))
	}
	return memory
}

// Random returns a routine that ends, stays within Memory, and leaves the same bytes there
// however it is compiled. Over many seeds, the routines use every op and every form of control.
func Random(seed uint64, lanes int) *ir.Func {
	b := ir.NewBuilder(fmt.Sprintf("random%d", seed), lanes)
	g := &generator{b: b, r: rand.New(rand.NewPCG(seed, 2)), input: b.Arg().Const(), shared: b.Arg().At(sharedStart)}
	g.fuel = 10 << g.r.IntN(5)
	g.branching = g.r.IntN(4)
	for i := range 3 {
		g.ints = append(g.ints, g.input.LoadLanes(256*i))
		g.floats = append(g.floats, g.input.LoadLanes(128+256*i).AsF32(), g.input.LoadF(4*i))
		g.uniforms = append(g.uniforms, g.input.LoadI(16+4*i))
	}
	g.masks = append(g.masks, g.condition())
	for range 3 {
		g.declare()
	}
	for g.fuel > 0 {
		g.statement()
	}
	g.reveal()
	return b.Finish()
}

// A scope is what a statement may use.
type scope struct {
	ints, uniforms []ir.I32
	floats         []ir.F32
	masks          []ir.Mask
	intVars        []ir.Var[ir.I32]
	floatVars      []ir.Var[ir.F32]
	maskVars       []ir.Var[ir.Mask]
	arrays         []ir.Array
	labels         []ir.Label
	loops          int
}

type generator struct {
	scope
	b             *ir.Builder
	r             *rand.Rand
	input, shared ir.Ptr
	fuel          int
	branching     int // how much of the routine is control flow
	stored        int
}

func choose[T any](g *generator, from ...T) T { return from[g.r.IntN(len(from))] }

// recent chooses from a list, favouring its end.
func recent[T any](g *generator, from []T) T {
	if g.oneIn(2) {
		from = from[max(len(from)-3, 0):]
	}
	return choose(g, from...)
}

func (g *generator) oneIn(n int) bool { return g.r.IntN(n) == 0 }

func (g *generator) uniform() ir.I32 {
	if g.oneIn(3) {
		return g.b.U(Word(g.r))
	}
	return recent(g, g.uniforms)
}

func (g *generator) int() ir.I32 {
	switch n := g.r.IntN(8); {
	case n < 2:
		return g.uniform()
	case n < 4 && len(g.intVars) > 0:
		return choose(g, g.intVars...).Get()
	}
	return recent(g, g.ints)
}

func (g *generator) float() ir.F32 {
	switch n := g.r.IntN(8); {
	case n == 0:
		return g.b.U(Word(g.r)).AsF32()
	case n == 1:
		return recent(g, g.floats).Neg()
	case n == 2 && len(g.floatVars) > 0:
		return choose(g, g.floatVars...).Get()
	}
	return recent(g, g.floats)
}

func (g *generator) mask() ir.Mask {
	switch n := g.r.IntN(16); {
	case n == 0:
		return g.b.Bool(g.oneIn(2))
	case n < 3 && len(g.maskVars) > 0:
		return choose(g, g.maskVars...).Get()
	case n < 8:
		return g.condition()
	}
	return recent(g, g.masks)
}

// condition returns a mask that is uniform, or set in some, few or most lanes.
func (g *generator) condition() ir.Mask {
	x := g.int()
	if g.oneIn(3) {
		x = g.uniform()
	}
	bits := x.ShrN(g.r.IntN(3)).AndN(choose(g, 1, 1, 3, 15))
	return choose(g, ir.I32.Eq, ir.I32.Ne)(bits, g.b.I(g.r.Int32N(2)))
}

// settled gives the inactive lanes of x a value that does not depend on the compiler.
func (g *generator) settled(x ir.I32) ir.I32 { return g.b.Active().Select(x, g.b.I(0)) }

// record stores a value among the results.
func (g *generator) record(x ir.I32) {
	at := g.b.Arg().At(resultStart + g.stored%results*4*ir.MaxLanes)
	if g.stored++; g.loops > 0 || g.stored > results {
		x = x.Add(at.LoadLanes(0).MulN(3))
	}
	at.StoreLanes(0, x)
}

// reveal records the variables, and a sample of the other values.
func (g *generator) reveal() {
	for i := range g.intVars {
		g.record(g.intVars[i].Get())
		g.record(g.floatVars[i].Get().Canon().Bits())
		g.record(g.maskVars[i].Get().Select(g.b.I(5), g.b.I(9)))
	}
	for _, x := range g.ints[max(len(g.ints)-12, 0):] {
		g.record(x)
	}
	for _, x := range g.floats[max(len(g.floats)-8, 0):] {
		g.record(x.Canon().Bits())
	}
	g.record(recent(g, g.uniforms))
	g.record(recent(g, g.masks).Select(g.int(), g.b.Lane()))
}

func (g *generator) declare() {
	g.intVars = append(g.intVars, ir.NewVar(choose(g, g.int, g.uniform)()))
	g.floatVars = append(g.floatVars, ir.NewVar(g.float()))
	g.maskVars = append(g.maskVars, ir.NewVar(g.mask()))
}

func (g *generator) statement() {
	g.fuel--
	switch n := g.r.IntN(20 + 3*g.branching); {
	case n < 7:
		g.arithmetic()
	case n < 9:
		g.acrossLanes()
	case n < 11:
		g.load()
	case n < 13:
		g.store()
	case n < 19:
		g.assign()
	case n == 19:
		g.record(recent(g, g.ints))
	default:
		g.control()
	}
}

func (g *generator) assign() {
	switch v := choose(g, g.intVars...); g.r.IntN(12) {
	case 0:
		g.declare()
	case 1, 2:
		choose(g, g.floatVars...).Set(g.float())
	case 3:
		choose(g, g.maskVars...).Set(g.mask())
	case 4:
		v.Set(g.uniform())
	case 5, 6:
		v.Set(v.Get().Add(g.uniform()))
	case 7:
		other := choose(g, g.intVars...)
		x, y := v.Get(), other.Get()
		v.Set(y)
		other.Set(x)
	case 8, 9:
		g.array()
	default:
		v.Set(g.int())
	}
}

func (g *generator) array() {
	if len(g.arrays) == 0 || g.oneIn(8) {
		g.arrays = append(g.arrays, g.b.Array(choose(g, 1, 3, 8, 12, 40)))
	}
	a := choose(g, g.arrays...)
	index := func() ir.I32 { return choose(g, g.int(), g.uniform(), g.b.I(g.r.Int32N(4))).AndN(choose(g, 3, 15, -1)) }
	a.Set(index(), g.int())
	g.ints = append(g.ints, a.Get(index()))
}

// body emits some statements in a scope of their own, which labels can be left from.
func (g *generator) body(labels ...ir.Label) {
	outer := g.scope
	g.labels = append(g.labels, labels...)
	for n := g.r.IntN(7); n > 0 && g.fuel > 0; n-- {
		g.statement()
	}
	if g.oneIn(2) {
		g.record(recent(g, g.ints).Add(recent(g, g.floats).Canon().Bits()))
	}
	if len(g.labels) > 0 && g.oneIn(6) {
		g.b.Break(choose(g, g.labels...))
	}
	g.scope = outer
}

func (g *generator) control() {
	body := func() { g.body() }
	switch n := g.r.IntN(12); {
	case n < 3 && len(g.labels) > 0:
		g.b.BreakIf(choose(g, g.labels...), g.mask())
	case n < 5:
		g.b.If(g.mask(), body)
	case n < 7:
		g.b.IfElse(g.mask(), body, body)
	case n < 9 || g.loops == 3:
		g.b.Block(func(l ir.Label) { g.body(l) })
	default:
		outer := g.scope
		g.loops++
		g.loop()
		g.scope = outer
	}
}

func (g *generator) loop() {
	b := g.b
	turns := choose(g, b.I(g.r.Int32N(5)), g.uniform().AndN(3), g.int().AndN(3))
	switch g.r.IntN(4) {
	case 0:
		choose(g, b.For, b.ShortFor)(b.I(0), turns, 1, func(i ir.I32) {
			g.uniforms = append(g.uniforms, i)
			g.body()
		})
	case 1:
		b.For(turns, b.I(-1), -1, func(i ir.I32) {
			g.ints = append(g.ints, i)
			b.Block(func(next ir.Label) { g.body(next) })
		})
	default:
		count, p := ir.NewVar(b.I(0)), ir.NewVar(g.shared)
		choose(g, b.Loop, b.Loop, b.ShortLoop)(func(end ir.Label) {
			i, testFirst := count.Get(), g.oneIn(2)
			g.uniforms = append(g.uniforms, i, p.Get().LoadI(0))
			if testFirst {
				b.BreakIf(end, i.Ge(turns))
			}
			g.labels = append(g.labels, end)
			b.Block(func(next ir.Label) { g.body(next) })
			if !testFirst {
				b.BreakIf(end, i.Ge(turns))
			}
			count.Set(i.AddN(1))
			p.Set(p.Get().At(4))
		})
		g.intVars[len(g.intVars)-1].Set(count.Get())
	}
}
