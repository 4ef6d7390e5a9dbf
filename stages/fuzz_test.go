package stages

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/stages/internal/spv"
)

var (
	mutants = flag.Int("mutants", 150, "how many damaged copies of each module to test")
	corpus  = flag.String("modules", "testdata/*.spv", "the modules that fuzzing starts from")
)

func seedModules(t testing.TB) [][]byte {
	names, err := filepath.Glob(*corpus)
	check(t, err)
	return append(convert(names, func(name string) []byte {
		code, err := os.ReadFile(name)
		check(t, err)
		return code
	}), assemble(endlessLoop), assemble(callChain(3, 2)))
}

// exercise takes any bytes as far as they go: to an error of a known kind, or to running on every back end with
// wild inputs, where all must agree. It reports whether they ran.
func exercise(t *testing.T, code []byte, seed uint64) (ran bool) {
	stage := Vertex
	if m, err := spv.Decode(code); err == nil && len(m.EntryPoints) > 0 {
		stage = Stage(min(m.EntryPoints[0].Model, spv.ExecutionModel(Compute)))
	}
	s, err := Load(code, stage, "", nil)
	if err != nil {
		if !errors.Is(err, kilnerr.ErrInvalid) && !errors.Is(err, kilnerr.ErrUnsupported) {
			t.Fatalf("an error of no kind: %v", err)
		}
		return false
	}
	if slices.ContainsFunc(s.Bindings, func(b Binding) bool { return b.MinSize > 1<<20/b.Count }) {
		return false
	}
	var first *host
	for _, isa := range jit.Available() {
		h, random := newHost(t, s), rand.New(rand.NewPCG(seed, 0))
		wild := func(int) int { return int(int32(random.Uint32()) >> []int{0, 27, 29, 29}[random.IntN(4)]) }
		for _, port := range s.Inputs {
			h.mem.in[port.Slot] = perLane(wild)
		}
		for _, b := range s.Bindings {
			words := guarded(t, b.MinSize/4+random.IntN(40))
			for i := range words {
				words[i] = uint32(wild(0))
			}
			h.bind(b.Binding, 0, words)
		}
		if !runBriefly(t, h, isa) {
			break
		}
		for _, port := range s.Outputs {
			for lane, bits := range h.mem.out[port.Slot] {
				if port.Type == Float && bits<<1 > 0xff000000 || h.mem.discarded[lane] != 0 {
					h.mem.out[port.Slot][lane] = 0 // any NaN will do
				}
			}
		}
		// Derivatives in control flow that lanes disagree on are undefined, and so is what lanes share by racing.
		if first == nil {
			first = h
		} else if h.mem.out != first.mem.out && !s.Derivatives && !s.SideEffects {
			t.Fatalf("%v differs from %v", isa, jit.Available()[0])
		}
	}
	return true
}

func FuzzShader(f *testing.F) {
	for _, code := range seedModules(f) {
		f.Add(code, uint64(0))
	}
	f.Fuzz(func(t *testing.T, code []byte, seed uint64) { exercise(t, code, seed) })
}

// mutate changes a few words of a module, mostly to ones that could stand there.
func mutate(m *spv.Module, random *rand.Rand) []byte {
	insts := slices.Clone(m.Insts)
	for range 1 + random.IntN(2) {
		i := random.IntN(len(insts))
		in, other := &insts[i], m.Insts[min(max(i+random.IntN(41)-20, 0), len(insts)-1)]
		in.Args = slices.Clone(in.Args)
		switch choice := random.IntN(12); {
		case choice == 0:
			in.Op = other.Op
		case choice == 1:
			in.Op += spv.Op(random.IntN(9) - 4)
		case choice == 2 && in.Type != 0 && other.Type != 0:
			in.Type = other.Type
		case choice == 3:
			*in = spv.Inst{Op: spv.OpNop}
		case len(in.Args) == 0:
		case choice == 4:
			in.Args = in.Args[:len(in.Args)-1]
		case choice == 5:
			in.Args[random.IntN(len(in.Args))] = []uint32{0, 1, 2, 3, 4, 12, 33, 1 << 16, 1<<31 - 1, 1<<32 - 1}[random.IntN(10)]
		default:
			arg := &in.Args[random.IntN(len(in.Args))]
			for range 50 {
				if id := random.Uint32N(m.Bound); m.Def(id).Type == m.Def(*arg).Type && (m.Def(id).Type != 0 || m.Def(id).Op == m.Def(*arg).Op) {
					*arg = id
					break
				}
			}
		}
	}
	return spv.Encode(m.Version, m.Bound, insts)
}

func TestDamagedModules(t *testing.T) {
	ran := 0
	for i, code := range seedModules(t) {
		m, err := spv.Decode(code)
		check(t, err)
		for seed := uint64(*firstSeed); seed < uint64(*firstSeed+*mutants); seed++ {
			t.Run(fmt.Sprintf("module%d/seed%d", i, seed), func(t *testing.T) {
				if exercise(t, mutate(m, rand.New(rand.NewPCG(seed, uint64(i)))), seed) {
					ran++
				}
			})
		}
	}
	if ran == 0 {
		t.Error("no damaged module got as far as running")
	}
}
