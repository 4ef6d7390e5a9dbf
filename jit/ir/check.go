package ir

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/kiln/kiln/internal/kilnerr"
)

// Check returns an error if f breaks a rule of the package's documentation or of the op table.
func Check(f *Func) error {
	if f.Lanes < 4 || f.Lanes > MaxLanes || bits.OnesCount(uint(f.Lanes)) != 1 {
		return kilnerr.Invalid("routine %s: %d lanes", f.Name, f.Lanes)
	}
	if f.Code[len(f.Code)-1].Op != OpReturn {
		return kilnerr.Invalid("routine %s: the last instruction is not a return", f.Name)
	}
	c := checker{f: f, labels: f.LabelIndex(), firstJump: make([]Value, f.Labels), hidden: make([]bool, len(f.Code))}
	for v := 1; v < len(f.Code); v++ {
		if err := c.instruction(Value(v), &f.Code[v]); err != nil {
			return kilnerr.Invalid("routine %s: v%d (%s): %w", f.Name, v, f.Format(Value(v)), err)
		}
	}
	return nil
}

type checker struct {
	f         *Func
	labels    []Value
	firstJump []Value // by label
	hidden    []bool  // by value: out of scope
	inScope   []Value // the values that can go out of scope and have not
	loops     []Value
	previous  Op // of the last instruction that has a place
}

func (c *checker) instruction(v Value, in *Instr) error {
	if in.Op == OpNop {
		return nil
	}
	if c.f.Lowered && in.Op.Is(Source) {
		return errors.New("not an op of the lowered form")
	}
	if err := errors.Join(c.operands(v, in), c.result(in), c.fields(in), c.flow(v, in)); err != nil {
		return err
	}
	if !in.Op.Placeless() {
		c.inScope, c.previous = append(c.inScope, v), in.Op
	}
	return nil
}

// alike reports whether values of two types can stand for each other.
func (c *checker) alike(a, b Type) bool {
	isWord := func(t Type) bool { return t == TypeF32 || t == TypeI32 }
	return a == b || c.f.Lowered && isWord(a) && isWord(b)
}

func (c *checker) use(v, a Value) error {
	if a <= None || a >= v || c.hidden[a] {
		return fmt.Errorf("%v is not in scope", a)
	}
	return nil
}

var operandTypes = [...]Type{
	InF32: TypeF32, InI32: TypeI32, InMask: TypeMask, InGuard: TypeMask,
	InPtr: TypePtr, InScalar: TypeI32, InOffset: TypeI32, InStored: TypeI32, InSplated: Void,
}

func (c *checker) operands(v Value, in *Instr) error {
	kinds := in.Op.Info().In
	for i, a := range in.Args {
		if a == None && (i >= len(kinds) || kinds[i] == InGuard || kinds[i] == InOffset) {
			continue
		}
		if i >= len(kinds) {
			return errors.New("too many operands")
		}
		if err := c.use(v, a); err != nil {
			return err
		}
		arg, want := &c.f.Code[a], operandTypes[kinds[i]]
		if kinds[i] == InSame || kinds[i] == InSplated {
			want = in.Type
		} else if kinds[i] == InStored && in.Aux == 8 {
			want = TypePtr
		}
		if kinds[i] != InAny && !c.alike(arg.Type, want) {
			return fmt.Errorf("%v is %v, not %v", a, arg.Type, want)
		}
		if !c.f.Lowered {
			continue
		}
		if (arg.Shape == Scalar) != in.TakesScalar(i) || arg.Shape == Varying && (in.Op == OpFirst || in.Shape == Uniform) {
			return fmt.Errorf("%v must not be %v", a, arg.Shape)
		}
	}
	return nil
}

// TakesScalar reports whether operand i of an instruction in lowered form is Scalar.
func (in *Instr) TakesScalar(i int) bool {
	return ops[in.Op].In[i].IsScalar() || in.Op == OpBranch || in.Shape == Scalar && !in.Op.Is(Reduces)
}

func (c *checker) result(in *Instr) error {
	info := in.Op.Info()
	switch silent := in.Op.Is(Writes|Control) || in.Op == OpArray; {
	case info.Out != Void && in.Type != info.Out, info.Out == Void && silent != (in.Type == Void):
		return fmt.Errorf("cannot give %v", in.Type)
	case !c.f.Lowered:
	case in.Shape == Scalar && (!in.Op.Is(HasScalar) || in.Type == TypeF32),
		in.Shape != Scalar && (in.Op.Is(OnlyScalar) || in.Type == TypePtr),
		in.Shape == Uniform && in.Op.Is(Diverges) && in.Op != OpPhi:
		return fmt.Errorf("cannot be %v", in.Shape)
	}
	return nil
}

// fields checks Imm and Aux.
func (c *checker) fields(in *Instr) error {
	within := func(n int32, low, high int) bool { return int(n) >= low && int(n) <= high }
	sized := in.Aux == 1 || in.Aux == 2 || in.Aux == 4
	ok := true
	switch in.Op {
	case OpConst:
		ok = in.Type != TypePtr && (in.Type != TypeMask || in.Imm == 0 || in.Imm == -1)
	case OpLanes:
		ok = within(in.Imm, 0, len(c.f.Data)-c.f.Lanes)
	case OpTable:
		ok = in.Aux >= 0 && within(in.Imm, 0, len(c.f.Data)-int(in.Aux))
	case OpAlloc:
		ok = within(in.Imm, 0, c.f.Frame)
	case OpShlN, OpShrN, OpSarN:
		ok = within(in.Imm, 1, 31)
	case OpShr16N, OpSar16N:
		ok = within(in.Imm, 1, 15)
	case OpBits:
		ok = within(in.Imm, 0, (c.f.Lanes-1)/32)
	case OpLoad:
		ok = sized && in.Type != TypePtr || in.Aux == 8 && in.Type == TypePtr
	case OpStore:
		ok = sized || in.Aux == 8
	case OpLoadLanes, OpGather, OpStoreLanes, OpScatter:
		ok = sized
	case OpLoadQuads, OpStoreQuads:
		ok = within(in.Aux, 0, 3)
	case OpLoadPairs:
		ok = within(in.Aux, 0, 1)
	case OpInsertQuad, OpStoreQuad:
		ok = within(in.Aux, 0, c.f.Lanes/4-1)
	case OpRow:
		ok = within(in.Aux, 2<<2, 2<<2|1) || within(in.Aux, 4<<2, 4<<2|3)
	case OpGet, OpSet:
		ok = within(in.Imm, 0, c.f.Vars-1)
	case OpArray:
		ok = in.Imm > 0
	}
	if !ok {
		return errors.New("imm or aux is out of range")
	}
	return nil
}

// hideAfter takes the values after v out of scope.
func (c *checker) hideAfter(v Value) {
	for n := len(c.inScope); n > 0 && c.inScope[n-1] > v; n-- {
		c.hidden[c.inScope[n-1]], c.inScope = true, c.inScope[:n-1]
	}
}

func (c *checker) flow(v Value, in *Instr) error {
	switch in.Op {
	case OpLabel, OpLoop:
		first := c.firstJump[in.Imm]
		switch {
		case c.labels[in.Imm] != v:
			return errors.New("defined twice")
		case c.previous != OpJump:
			return errors.New("does not follow a jump")
		case in.Op == OpLoop && first != v-1:
			return errors.New("not entered by just the jump before it")
		case in.Op == OpLoop:
			c.loops = append(c.loops, v)
		case first == None:
			return errors.New("nothing jumps here")
		case len(c.loops) > 0 && first < c.loops[len(c.loops)-1]:
			return errors.New("entered from outside its loop")
		}
		c.hideAfter(first)
	case OpPhi:
		if op := c.f.Code[v-1].Op; op != OpLabel && op != OpLoop && op != OpPhi {
			return errors.New("does not follow a label")
		}
	case OpJump, OpBranch:
		return c.edge(v, in)
	case OpReturn:
		if int(v) != len(c.f.Code)-1 || len(c.loops) > 0 {
			return errors.New("not at the end of the routine")
		}
	}
	return nil
}

func (c *checker) edge(v Value, in *Instr) error {
	target, args := c.labels[in.Imm], c.f.EdgeArgs(in)
	if target == None {
		return errors.New("no such label")
	}
	if n := c.f.Phis(target); n != len(args) {
		return fmt.Errorf("the label has %d phis", n)
	}
	for i, a := range args {
		if err := c.use(v, a); err != nil {
			return err
		}
		arg, phi := &c.f.Code[a], &c.f.Code[int(target)+1+i]
		if !c.alike(arg.Type, phi.Type) || c.f.Lowered && arg.Shape != phi.Shape && (arg.Shape != Uniform || phi.Shape != Varying) {
			return fmt.Errorf("%v does not suit its phi", a)
		}
	}
	if target > v {
		if c.firstJump[in.Imm] == None {
			c.firstJump[in.Imm] = v
		}
		return nil
	}
	if in.Op != OpJump || len(c.loops) == 0 || c.loops[len(c.loops)-1] != target {
		return errors.New("goes backwards, but does not end the innermost loop")
	}
	c.loops = c.loops[:len(c.loops)-1]
	c.hideAfter(target)
	return nil
}
