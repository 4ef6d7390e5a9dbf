package mach

import "math/bits"

// Reg is a real register: a class, and a number below 32 that the back end interprets.
type Reg uint8

// NoReg stands where an operand is absent or in memory.
const NoReg Reg = 0xff

const numRegs = 32 * int(NumClasses)

// MakeReg returns register n of class c.
func MakeReg(c Class, n int) Reg { return Reg(c)<<5 | Reg(n) }

// Class returns the register's class.
func (r Reg) Class() Class { return Class(r >> 5) }

// Num returns the register's number within its class.
func (r Reg) Num() int { return int(r & 31) }

// RegSet has a bit for each register, by class.
type RegSet [NumClasses]uint32

// Has reports whether r is in the set.
func (s *RegSet) Has(r Reg) bool { return r != NoReg && s[r>>5]>>(r&31)&1 != 0 }

func (s *RegSet) add(r Reg)    { s[r>>5] |= 1 << (r & 31) }
func (s *RegSet) remove(r Reg) { s[r>>5] &^= 1 << (r & 31) }

func (s *RegSet) meets(t *RegSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2] != 0 }

// All yields the registers in the set.
func (s RegSet) All(yield func(Reg) bool) {
	for c, set := range s {
		for ; set != 0; set &= set - 1 {
			if !yield(lowest(Class(c), set)) {
				return
			}
		}
	}
}

func lowest(c Class, set uint32) Reg { return MakeReg(c, bits.TrailingZeros32(set)) }

// Target describes a machine's registers. Lower numbers are handed out first.
type Target struct {
	Regs     RegSet            // those that may be allocated
	Scratch  Reg               // what an instruction flagged Scratch overwrites
	SlotSize [NumClasses]int32 // bytes that a spill takes; powers of two
}

// Mem is a memory operand: a spill slot if Kind is zero, and otherwise a Home.
type Mem struct {
	Kind uint8
	Base Reg   // the home's base, or NoReg
	Disp int32 // a slot's offset in the frame, or the home's Disp
}

// Placed is an instruction with its real registers.
type Placed struct {
	Inst
	Out    Reg
	Temp   Reg
	In     [MaxArgs]Reg
	MemArg int8 // the operand that is read from Mem, or -1
	Mem    Mem
}

// Program is a routine after allocation. It is valid until its Allocator's next use.
type Program struct {
	Code      []Placed
	Labels    int    // more than any label in Code
	FrameSize int32  // the end of the last spill slot
	Used      RegSet // every register that the code writes

	spare []Placed // Tidy's working memory
	heads []int32  // by label, the place of the test that starts its loop
}

// The frame is a routine's only private memory, 64-byte aligned. It starts with a header of these fields.
const (
	FrameArg    = 0  // 8 bytes: the routine's argument
	FrameBudget = 8  // int32: loops count it down, and the routine pauses when it goes below zero
	FrameResume = 16 // 8 bytes: the routine's own note of where to go on
	FrameHeader = 64
)

// What a routine returns.
const (
	ExitDone   = iota
	ExitYield  // it has reached a Yield
	ExitPaused // its budget is spent
)

// Object is a routine as bytes that run at any page-aligned address.
type Object struct {
	Text      []byte // code, then constants; the routine starts at offset 0
	Resume    int    // the offset at which to enter after ExitYield or ExitPaused
	FrameSize int
	Listing   string // the assembly, if it was asked for
}
