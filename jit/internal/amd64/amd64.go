// Package amd64 is the back end for AVX-512 and AVX2. It is part of the engine and is not kept compatible.
//
// BP points to the frame, and constants lie after the code. A Scalar word is always zero-extended in its
// register, and a Scalar mask is a word of zeros or ones. AVX-512 keeps vector masks in K1 to K7; AVX2
// keeps them in vectors, as words of zeros or ones.
package amd64

import (
	"sync"

	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
)

// The numbers of the general registers that have a role.
const (
	numAX = 0
	numSP = 4
	numBP = 5
)

const generalRegs = 0xffff &^ (1<<numSP | 1<<numBP)

var (
	avx512 = lower.Machine{
		Lanes: 16, Masks: mach.Predicate, MaskedStores: 1 + 2 + 4,
		Target: mach.Target{
			Regs:     mach.RegSet{generalRegs, 0xffffffff, 0xfe},
			Scratch:  mach.MakeReg(mach.Scalar, numAX),
			SlotSize: [...]int32{8, 64, 2},
		},
	}
	avx2 = lower.Machine{
		Lanes: 8, Masks: mach.Vector, MaskedStores: 4, BlendPrivate: true,
		Target: mach.Target{
			Regs:     mach.RegSet{generalRegs, 0xffff, 0},
			Scratch:  mach.MakeReg(mach.Scalar, numAX),
			SlotSize: [...]int32{8, 32, 2},
		},
	}
)

// AVX512 compiles a routine for CPUs with AVX-512 F, BW, CD, DQ and VL.
func AVX512(job *lower.Job) *mach.Object { return compile(job, &avx512) }

// AVX2 compiles a routine for CPUs with AVX2, FMA, F16C, BMI1 and BMI2.
func AVX2(job *lower.Job) *mach.Object { return compile(job, &avx2) }

// A compiler holds memory that one routine after another uses.
type compiler struct {
	selector selector
	encoder  encoder
}

var compilers = sync.Pool{New: func() any { return new(compiler) }}

func compile(job *lower.Job, m *lower.Machine) *mach.Object {
	c := compilers.Get().(*compiler)
	s := &c.selector
	s.Split(job, m)
	s.reset(m)
	program := s.Generate(job, s)
	job.Pass = "encode"
	object := c.encoder.encode(program, m, s.F.Data, job.Listing)
	compilers.Put(c) // not after a panic, which may leave it in any state
	return object
}
