package jit

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/internal/execmem"
)

// ISA names a back end. Every back end gives the same bits.
type ISA uint8

// The back ends, slowest first. Portable runs anywhere and needs no executable memory.
const (
	Portable ISA = iota
	NEON
	AVX2
	AVX512
)

var isas = [...]struct {
	name   string
	lanes  int
	hasCPU bool
}{
	Portable: {"portable", 16, true},
	NEON:     {"neon", 4, runtime.GOARCH == "arm64"},
	AVX2:     {"avx2", 8, hasAVX2()},
	AVX512:   {"avx512", 16, hasAVX2() && hasAVX512()},
}

// hasAVX2 also stands for F16C and LZCNT, which every CPU with these features has.
func hasAVX2() bool {
	x := &cpu.X86
	return runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT
}

func hasAVX512() bool {
	x := &cpu.X86
	return x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL
}

// String returns the name that ParseISA and KILN_ISA take.
func (isa ISA) String() string {
	if int(isa) >= len(isas) {
		return fmt.Sprintf("ISA(%d)", uint8(isa))
	}
	return isas[isa].name
}

// Lanes returns how many 32-bit lanes one of the back end's vectors holds.
func (isa ISA) Lanes() int { return isas[isa].lanes }

// Check returns nil if this process can run the back end's code, and otherwise the reason.
func (isa ISA) Check() error {
	switch {
	case int(isa) >= len(isas):
		return kilnerr.Invalid("unknown back end %v", isa)
	case isa == Portable:
		return nil
	case !isas[isa].hasCPU || backends[isa] == nil:
		return kilnerr.Unsupported("this CPU cannot run the %v back end", isa)
	}
	if err := execmem.Check(); err != nil {
		return kilnerr.Unsupported("the %v back end needs executable memory: %w", isa, err)
	}
	return nil
}

// ParseISA returns the back end with the given name, in any letter case.
func ParseISA(name string) (ISA, error) {
	for i := range isas {
		if strings.EqualFold(strings.TrimSpace(name), isas[i].name) {
			return ISA(i), nil
		}
	}
	return Portable, kilnerr.Invalid("unknown back end %q: use avx512, avx2, neon or portable", name)
}

// Available lists the back ends that this process can run, fastest first. Portable is always last.
func Available() []ISA {
	var list []ISA
	for i := len(isas) - 1; i >= 0; i-- {
		if ISA(i).Check() == nil {
			list = append(list, ISA(i))
		}
	}
	return list
}

// Best returns the fastest back end that this process can run.
func Best() ISA { return Available()[0] }

// Fallback says why Best is Portable: the CPU has no native back end, or the system refuses
// executable memory. It returns nil if Best is a native back end.
func Fallback() error {
	for i := len(isas) - 1; i > int(Portable); i-- {
		if isas[i].hasCPU && backends[i] != nil {
			return ISA(i).Check()
		}
	}
	return kilnerr.Unsupported("no native back end for this %s CPU", runtime.GOARCH)
}

// Choose returns the back end with the given name or, if the name is empty, the one that KILN_ISA
// names or, failing that, Best. Naming one that cannot run here is an error.
func Choose(name string) (ISA, error) {
	source := ""
	if name == "" {
		name, source = os.Getenv("KILN_ISA"), "KILN_ISA: "
	}
	if name == "" {
		return Best(), nil
	}
	isa, err := ParseISA(name)
	if err == nil {
		err = isa.Check()
	}
	if err != nil {
		return Portable, fmt.Errorf("%s%w", source, err)
	}
	return isa, nil
}
