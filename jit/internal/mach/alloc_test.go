package mach

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The operations of a made-up machine.
const (
	opMix  = FirstOp + iota // gives a result
	opShow                  // has an effect
	opTest                  // branches, or not
	opReturn
)

// tiny has so few registers that nearly everything spills.
var tiny = Target{Regs: RegSet{0b11111, 0b111111, 0b1110}, Scratch: MakeReg(Scalar, 0), SlotSize: [...]int32{8, 32, 2}}

// A generator makes a random program that uses every constraint and every kind of home.
type generator struct {
	*rand.Rand
	f      *Func
	values []VReg  // those in scope
	exits  []Label // of the enclosing blocks
	fuel   int
}

func (g *generator) value(c Class) VReg {
	for {
		if v := g.values[g.IntN(len(g.values))]; g.f.Class(v) == c {
			return v
		}
	}
}

func (g *generator) class() Class { return Class(g.IntN(int(NumClasses))) }

func (g *generator) params() (params []VReg) {
	for range g.IntN(8) {
		params = append(params, g.f.New(g.class()))
	}
	return params
}

func (g *generator) args(l Label) (args []VReg) {
	for _, p := range g.f.params(l) {
		args = append(args, g.value(g.f.Class(p)))
	}
	return args
}

func (g *generator) compute() VReg {
	c := g.class()
	in := Inst{Op: opMix, Args: [MaxArgs]VReg{g.value(c), g.value(c), g.value(Vector)}, Tie: uint8(g.IntN(4)), Fold: uint8(g.IntN(4)) << 1}
	in.Flags = [...]Flags{0, 0, 0, Early, Scratch, Temp, Broadcasts}[g.IntN(7)]
	return g.f.Def(c, in)
}

func (g *generator) home() VReg {
	h := Home{Kind: 1, Form: Form(g.IntN(3)), Disp: g.Int32N(1000)}
	if g.IntN(3) > 0 {
		h.Base = g.value(Scalar)
	}
	if g.IntN(2) == 0 {
		return g.f.Derive(g.class(), h)
	}
	return g.f.Load(g.class(), h, g.IntN(2) == 0)
}

func (g *generator) statements() {
	for n := 1 + g.IntN(10); n > 0 && g.fuel > 0; n-- {
		g.fuel--
		switch n := g.IntN(14); {
		case n < 5:
			g.values = append(g.values, g.compute())
		case n < 7:
			g.values = append(g.values, g.home())
		case n < 10:
			g.f.Emit(Inst{Op: opShow, Flags: Effect, Args: [MaxArgs]VReg{g.value(g.class()), g.values[len(g.values)-1]}})
		case n < 12 && len(g.exits) > 0:
			g.leaveTo(g.exits[g.IntN(len(g.exits))])
		default:
			g.block(n == 13)
		}
	}
}

func (g *generator) leaveTo(l Label) {
	g.f.Branch(Inst{Op: opTest, Args: [MaxArgs]VReg{g.value(Scalar)}}, l, g.args(l))
}

func (g *generator) block(loops bool) {
	outer, results := len(g.values), g.params()
	end := g.f.NewLabel(results)
	g.exits = append(g.exits, end)
	if loops {
		carried := g.params()
		head := g.f.NewLabel(carried)
		g.f.BeginLoop(head, g.args(head))
		g.values = append(g.values, carried...)
		g.statements()
		g.leaveTo(end)
		g.statements()
		g.f.Jump(head, g.args(head))
		g.f.EndLoop(head)
	} else {
		g.statements()
		g.f.Jump(end, g.args(end))
	}
	g.f.Place(end)
	g.values, g.exits = append(g.values[:outer], results...), g.exits[:len(g.exits)-1]
}

func random(f *Func, seed uint64) {
	f.Reset(0)
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), f: f, fuel: 8 << (seed % 5)}
	for c := range NumClasses {
		g.values = append(g.values, f.Def(c, Inst{Op: opMix}))
	}
	for g.fuel > 0 {
		g.statements()
	}
	f.Return(Inst{Op: opReturn})
}

func TestRandomProgramsPassTheChecker(t *testing.T) {
	var f Func
	var a Allocator
	for seed := range uint64(1000) {
		random(&f, seed)
		p := a.Allocate(&f, &tiny, FrameHeader)
		if err := Check(&f, &tiny, p); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, in := range p.Code {
			if in.Out != NoReg && (!tiny.Regs.Has(in.Out) || !p.Used.Has(in.Out)) {
				t.Fatalf("seed %d: %+v writes a register that is not listed", seed, in)
			}
			if in.Op == OpSpill && (in.Mem.Disp < FrameHeader || in.Mem.Disp+tiny.SlotSize[in.In[0].Class()] > p.FrameSize) {
				t.Fatalf("seed %d: %+v is outside the slots", seed, in)
			}
		}
	}
}

func TestTheCheckerSeesAWrongRegister(t *testing.T) {
	var f Func
	var a Allocator
	for seed := range uint64(100) {
		random(&f, seed)
		p := a.Allocate(&f, &tiny, FrameHeader)
		at := slices.IndexFunc(p.Code, func(in Placed) bool { return in.Op == opShow })
		if at < 0 {
			continue
		}
		p.Code[at].In[0] = MakeReg(p.Code[at].In[0].Class(), 20)
		if Check(&f, &tiny, p) == nil {
			t.Errorf("seed %d: the checker passes an operand in a register that nothing writes", seed)
		}
	}
}

// walk returns the first instructions that a program runs, but for jumps. Its tests come out at random.
func walk(code []Placed, seed uint64) (seen []Inst) {
	r := rand.New(rand.NewPCG(seed, 1))
	for at := 0; len(seen) < 200 && code[at].Op != opReturn; at++ {
		in := code[at].Inst
		if in.Op == OpJump || in.Op == opTest && (r.IntN(3) == 0) != (in.Flags&Inverted != 0) {
			at = slices.IndexFunc(code, func(p Placed) bool { return p.Op == OpLabel && p.Label == in.Label })
		}
		if in.Op != OpJump && in.Op != OpLabel {
			seen = append(seen, Inst{Op: in.Op, Dst: in.Dst, Args: in.Args})
		}
	}
	return seen
}

func TestTidyKeepsEveryPath(t *testing.T) {
	var f Func
	var a Allocator
	for seed := range uint64(300) {
		random(&f, seed)
		p := a.Allocate(&f, &tiny, FrameHeader)
		want := walk(p.Code, seed)
		if p.Tidy(); !slices.Equal(walk(p.Code, seed), want) {
			t.Fatalf("seed %d: the tidy program takes another path", seed)
		}
	}
}
