package arm64

import (
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln/kiln/jit/internal/irtest"
	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/internal/opt"
	"github.com/kiln/kiln/jit/ir"
)

// mustAssembleTo checks that GNU as turns a listing into the given bytes.
func mustAssembleTo(t *testing.T, listing string, text []byte) {
	t.Helper()
	as, err := exec.LookPath("aarch64-linux-gnu-as")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("needs aarch64-linux-gnu-as")
	}
	object := filepath.Join(t.TempDir(), "out.o")
	cmd := exec.Command(as, "-march=armv8-a", "--no-warn", "-o", object)
	cmd.Stdin = strings.NewReader(listing)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	want, err := file.Section(".text").Data()
	if _ = file.Close(); err != nil || len(want) != len(text) {
		t.Fatalf("as gives %d bytes for our %d: %v", len(want), len(text), err)
	}
	lines := regexp.MustCompile(`(?m)^\t[a-z].*`).FindAllString(listing, -1)
	for i := 0; i < len(text); i += 4 {
		if got, want := binary.LittleEndian.Uint32(text[i:]), binary.LittleEndian.Uint32(want[i:]); got != want {
			t.Fatalf("word %d (%s) is %08x, and as gives %08x", i/4, lines[min(i/4, len(lines)-1)], got, want)
		}
	}
}

// randomImmediate returns a number of a kind that some field holds.
func randomImmediate(r *rand.Rand) int32 {
	switch r.IntN(4) {
	case 0:
		return int32(r.Uint32()) >> 19 << 19
	case 1:
		period := 2 << r.IntN(5)
		run := uint64(1)<<(1+r.IntN(period-1)) - 1
		return int32(bits.RotateLeft32(uint32(run*(0xffffffff/(1<<period-1))), r.IntN(32)))
	}
	return int32(r.Uint32()) >> (15 + r.IntN(17))
}

// randomInst returns an instruction of the given row with random operands that it can hold.
func randomInst(r *rand.Rand, o op, a *assembler) inst {
	text := rows[o].text
	for {
		in := inst{op: o}
		registers := uint8(31) // a general register 31 is not the same everywhere
		if !strings.ContainsAny(text, "wx@") {
			registers = 32
		}
		for i, field := range []*uint8{&in.d, &in.n, &in.m, &in.a} {
			if strings.Contains(text, "{"+"dnma"[i:i+1]+"}") {
				*field = uint8(r.Uint32() % uint32(registers))
			}
		}
		switch o {
		case movi4s, mvni4s:
			in.a &= 24
		case movi8h:
			in.a &= 8
		}
		if strings.Contains(text, "{l}") {
			in.label = a.labels
		}
		ok := true
		if strings.Contains(text, "{@}") {
			in.n, in.imm = uint8(r.IntN(31)), randomImmediate(r)
			if in.mode, ok = modeFor(o, in.imm); r.IntN(4) == 0 {
				in.mode, in.m = indexed, uint8(r.IntN(31))
			}
		} else if rows[o].imm != nil {
			in.imm = randomImmediate(r)
			_, ok = rows[o].imm(in)
		}
		if ok {
			return in
		}
	}
}

func TestEveryRowAgreesWithGNUAs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	a := assembler{labels: 1}
	for o := fadd; o < numRows; o++ {
		for range 200 {
			in := randomInst(r, o, &a)
			if in.label == 0 {
				a.add(in)
			} else if r.IntN(2) == 0 {
				a.add(in)
				a.place(a.newLabel())
			} else {
				a.place(a.newLabel())
				a.code = append(a.code, inst{op: ret}, in)
			}
		}
	}
	text := a.text(a.layOut(), nil)
	mustAssembleTo(t, a.listing(nil), text)
}

func TestBitmasksAreExactlyTheRotatedRuns(t *testing.T) {
	runs := map[uint32]bool{}
	for period := 2; period <= 32; period *= 2 {
		for ones := 1; ones < period; ones++ {
			for turn := range period {
				runs[bits.RotateLeft32(uint32((uint64(1)<<ones-1)*(0xffffffff/(uint64(1)<<period-1))), turn)] = true
			}
		}
	}
	for run := range runs {
		for bit := range 33 {
			if w := run ^ uint32(uint64(1)<<bit); fits(andWImm, int32(w)) != runs[w] {
				t.Fatalf("%#x: fits is %v", w, !runs[w])
			}
		}
	}
}

func TestBranchesReachAnyDistance(t *testing.T) {
	for _, distance := range []int{1, 8191, 8192, 262143, 262144} {
		a := assembler{labels: 1}
		before, after := a.newLabel(), a.newLabel()
		branches := func(to mach.Label) {
			for o := jump; o <= tbnz; o++ {
				a.add(inst{op: o, label: to})
			}
		}
		a.place(before)
		branches(after)
		for range distance {
			a.add(inst{op: ret})
		}
		branches(before)
		a.place(after)
		text := a.text(a.layOut(), nil)
		mustAssembleTo(t, a.listing(nil), text)
	}
}

func compile(t *testing.T, f *ir.Func) (listing string, text []byte) {
	t.Helper()
	lowered, err := opt.Optimize(f)
	if err != nil {
		t.Fatal(err)
	}
	object := Compile(&lower.Job{Func: lowered, Listing: true, Check: true})
	return object.Listing, object.Text
}

func TestListingsAssembleToTheirRoutines(t *testing.T) {
	for seed := range uint64(100) {
		listing, text := compile(t, irtest.Random(seed, lanes<<(seed%3)))
		mustAssembleTo(t, listing, text)
	}
}

func TestFusedForms(t *testing.T) {
	type v = ir.I32
	float := func(x v) ir.F32 { return x.AsF32() }
	for want, build := range map[string]func(b *ir.Builder, x, y, z v) v{
		"mla":      func(_ *ir.Builder, x, y, z v) v { return x.Mul(y).Add(z) },
		"usra":     func(_ *ir.Builder, x, y, _ v) v { return x.ShrN(3).Add(y) },
		"ushr sli": func(_ *ir.Builder, x, y, _ v) v { return x.ShrN(24).Or(y.ShlN(8)) },
		"fmls":     func(_ *ir.Builder, x, y, z v) v { return float(x).Neg().MulAdd(float(y), float(z)).Bits() },
		"fabd":     func(_ *ir.Builder, x, y, _ v) v { return float(x).Sub(float(y)).Abs().Bits() },
		"cmeq and": func(b *ir.Builder, x, y, z v) v { return x.Ne(y).Select(b.I(0), z) },
		"fadd fmaxnm fminnm fmul fcvtns": func(b *ir.Builder, x, y, _ v) v {
			return float(x).Add(float(y)).Max(b.F(0)).Min(b.F(1)).Mul(b.F(255)).RoundInt()
		},
	} {
		b := ir.NewBuilder("form", lanes)
		p := b.Arg()
		p.StoreLanes(0, build(b, p.LoadLanes(0), p.LoadLanes(32), p.LoadLanes(64)))
		listing, _ := compile(t, b.Finish())
		var got []string
		for _, m := range regexp.MustCompile(`\t(\w+) v\d+\.\w+, v`).FindAllStringSubmatch(listing, -1) {
			got = append(got, m[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("want %s in\n%s", want, listing)
		}
	}
}
