package ir_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/internal/opt"
	"github.com/kiln/kiln/jit/ir"
)

func mustParse(t *testing.T, text string) *ir.Func {
	t.Helper()
	f, err := ir.Parse(text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return f
}

// Parsing numbers the values afresh, so the text is settled after one round.
func TestTextRoundTrip(t *testing.T) {
	for seed := range uint64(150) {
		built := irtest.Random(seed, 4<<(seed%5))
		lowered, err := opt.Optimize(built)
		if err != nil {
			t.Fatal(err)
		}
		want := irtest.Memory(seed)
		irtest.Interpret(built, want)
		for _, f := range []*ir.Func{built, lowered} {
			parsed, got := mustParse(t, f.String()), irtest.Memory(seed)
			if irtest.Interpret(parsed, got); !bytes.Equal(got, want) {
				t.Fatalf("seed %d: the meaning has changed\n%v", seed, f)
			}
			if text := parsed.String(); mustParse(t, text).String() != text {
				t.Fatalf("seed %d: the text has changed\n%v", seed, f)
			}
		}
	}
}

func TestParseFillsInWhatIsImplied(t *testing.T) {
	const written = "func \"half\" lanes=8\r\n\r\n\tp = arg ; the argument\r\n x = f32 const imm=0.5\r\n sum = fadd x, x\r\n" +
		" words = loadlanes p aux=4\r\n storelanes p words _ imm=32 aux=4\r\n return\r\n"
	const want = `func "half" lanes=8
  v1 = ptr uniform arg
  v2 = f32 uniform const imm=0x3f000000 ; 0.5
  v3 = f32 uniform fadd v2 v2
  v4 = i32 varying loadlanes v1 aux=4
  storelanes v1 v4 _ imm=0x20 aux=4
  return
`
	if got := mustParse(t, written).String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	const (
		built   = `func "f" lanes=4|p = arg|x = loadlanes p aux=4|m = eq x x|`
		lowered = `func "f" lanes=4 lowered|p = scalar arg|x = loadlanes p aux=4|m = eq x x|`
	)
	for _, c := range []struct{ text, want string }{
		{`func f lanes=4|return`, "line 1: the routine's name must be quoted"},
		{`func "f" lanes=12|return`, "12 lanes"},
		{built + "y = frob x|return", `line 5: unknown op "frob"`},
		{built + "y = add x z|return", `unknown value "z"`},
		{built + "y = add x|return", "add takes 2 operands, not 1"},
		{built + "y = add x x", "not a return"},
		{built + "return|return", "not at the end"},
		{built + "y = fadd x x|return", "is i32, not f32"},
		{built + "y = f32 add x x|return", "cannot give f32"},
		{built + "y = shln x imm=32|return", "out of range"},
		{built + "y = gather p x aux=3|return", "out of range"},
		{built + "y = i32 phi|return", "does not follow a label"},
		{built + "jump L0|return", "no such label"},
		{built + "branch m L0|label L0|return", "does not follow a jump"},
		{built + "jump L0 (x)|label L0|return", "has 0 phis"},
		{built + "jump L0 (m)|label L0|y = i32 phi|return", "does not suit its phi"},
		{built + "branch m L0|y = add x x|jump L0|label L0|z = add y y|return", "is not in scope"},
		{built + "branch m L0|jump L0|loop L0|jump L0|return", "not entered by just the jump before it"},
		{built + "jump L0|label L0|jump L0|return", "goes backwards"},
		{lowered + "y = divu x x|return", "not an op of the lowered form"},
		{lowered + "branch m L0|jump L0|label L0|return", "must not be varying"},
		{lowered + "y = popcount x|return", "cannot be varying"},
	} {
		_, err := ir.Parse(strings.ReplaceAll(c.text, "|", "\n"))
		if !errors.Is(err, kilnerr.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}
