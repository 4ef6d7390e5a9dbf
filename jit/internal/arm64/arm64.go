// Package arm64 is the NEON back end. It needs only ARMv8.0, and builds on any host.
// It is part of the engine and is not kept compatible.
//
// The selector turns IR into instructions over virtual registers, nearly all of them one row of the
// table. After allocation the emitter expands the rest, and the assembler lays out and encodes the result.
package arm64

import (
	"sync"

	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
)

// The general registers that are never allocated. X18 belongs to the platform, and X28 to X30 to Go.
const (
	frameReg  = 0
	temp      = 16 // within one expansion
	temp2     = 17
	slotsReg  = 25 // the first spill slot
	budgetReg = 26
	poolReg   = 27 // the constants that follow the code
	zeroReg   = 31
)

const lanes = 4

var machine = lower.Machine{
	Lanes:        lanes,
	Masks:        mach.Vector,
	BlendPrivate: true,
	Target: mach.Target{
		Regs:     mach.RegSet{mach.Scalar: (1<<temp - 1<<1) | (1<<slotsReg - 1<<19), mach.Vector: 1<<32 - 1},
		Scratch:  mach.NoReg,
		SlotSize: [mach.NumClasses]int32{mach.Scalar: 8, mach.Vector: 16},
	},
}

// A compiler is kept between routines for its memory.
type compiler struct {
	selector selector
	emitter  emitter
	pool     pool
}

var compilers = sync.Pool{New: func() any { return new(compiler) }}

// Compile generates the code of a routine.
func Compile(job *lower.Job) *mach.Object {
	c := compilers.Get().(*compiler)
	c.pool.reset()
	program := c.selector.run(job, &c.pool)
	job.Pass = "encode"
	object := c.emitter.run(program, lower.AllocBase+int32(c.selector.F.Frame), &c.pool, job.Listing)
	compilers.Put(c)
	return object
}

// A vector is the four words of a register.
type vector [lanes]uint32

func splat(word uint32) vector { return vector{word, word, word, word} }

// A pool holds a routine's constants. Each starts at a multiple of 16 bytes.
type pool struct {
	words   []uint32
	vectors map[vector]int32
	tables  map[tableKey]int32
}

type tableKey struct {
	first *uint32
	words int
}

func (p *pool) reset() {
	*p = pool{words: p.words[:0], vectors: map[vector]int32{}, tables: map[tableKey]int32{}}
}

func (p *pool) add(words []uint32) int32 {
	at := int32(4 * len(p.words))
	p.words = append(append(p.words, words...), make([]uint32, -len(words)&(lanes-1))...)
	return at
}

// vector returns the offset of v.
func (p *pool) vector(v vector) int32 {
	at, ok := p.vectors[v]
	if !ok {
		at = p.add(v[:])
		p.vectors[v] = at
	}
	return at
}

// table returns the offset of a copy of words, which do not change.
func (p *pool) table(words []uint32) int32 {
	if len(words) == 0 {
		return 0
	}
	key := tableKey{&words[0], len(words)}
	at, ok := p.tables[key]
	if !ok {
		at = p.add(words)
		p.tables[key] = at
	}
	return at
}
