package amd64

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
)

// An instruction's Op says how its operands are laid out, and its Aux holds the mnemonic.
// Below, a, b and c are Args[0] to Args[2], and [a+b] is an address with Disp added, in the frame if a is absent.
const (
	opMonadic    = mach.FirstOp + iota // out = f(a)
	opDyadic                           // out = f(a, b); if a is in memory, the two are swapped
	opInPlace                          // out = f(out, b or Imm), where out is a or, if f commutes, b
	opFMA                              // out = ±a*b ± c; Aux indexes fmaForms
	opTernary                          // out = the function of a, b and c whose truth table is Imm
	opLoad                             // out = f([a+b]), or f(c, [a+b])
	opStore                            // [a+b] = f(c or Imm)
	opMaskStore                        // [a+b] = c where the vector Args[argMask] is set
	opGather                           // out = [a+b] for a vector b
	opAtomicAdd                        // out = [a+b], and [a+b] += c
	opAtomicSwap                       // out = [a+b], and [a+b] = c if it was Args[3]
	opPrefetch                         // of [a+b]
	opBare                             // no operands
	opBranch                           // if a condition holds: Aux tests a against b or Imm, and Disp is the cond
	opSetIf                            // out = whether such a condition holds
	opMoveIf                           // out = c if such a condition holds, and otherwise Args[3]
	opPoll
	opYield
	opReturn
)

// The operands of a masked AVX-512 instruction.
const (
	argMask  = 3
	argMerge = 4 // what the other lanes get
)

// The back end's own flags. Vector operands are whole registers unless these narrow them.
const (
	xmmSource mach.Flags = 1 << (8 + iota) // a, or c beside an address
	xmmSecond                              // b
	xmmOut
	halfSource
	halfOut
	withImm
	zeroing
)

// The kinds of home. An address with no base is in the frame.
const (
	homeWord    = 1 + iota // the word at the address; broadcast, for a vector
	homePointer            // the 8 bytes there
	homeVector             // the whole vector there
	homeAddress            // the address itself
	homeConst              // Disp in every lane
	homeBits               // Disp as a bit for each lane
	homeLanes              // the vector that starts at Data[Disp]
	homeTable              // the address of Data[Disp]
)

// A cond is a condition on the flags. Flipping its lowest bit gives the opposite.
type cond int32

const (
	condEq cond = iota
	condNe
	condLt
	condGe
	condLe
	condGt
	condBelow // also: carry
	condAboveEq
	condBelowEq
	condAbove
)

var conds = [...]struct {
	jump, set, move obj.As
	swapped         cond
}{
	condEq:      {x86.AJEQ, x86.ASETEQ, x86.ACMOVQEQ, condEq},
	condNe:      {x86.AJNE, x86.ASETNE, x86.ACMOVQNE, condNe},
	condLt:      {x86.AJLT, x86.ASETLT, x86.ACMOVQLT, condGt},
	condGe:      {x86.AJGE, x86.ASETGE, x86.ACMOVQGE, condLe},
	condLe:      {x86.AJLE, x86.ASETLE, x86.ACMOVQLE, condGe},
	condGt:      {x86.AJGT, x86.ASETGT, x86.ACMOVQGT, condLt},
	condBelow:   {x86.AJCS, x86.ASETCS, x86.ACMOVQCS, condAbove},
	condAboveEq: {x86.AJCC, x86.ASETCC, x86.ACMOVQCC, condBelowEq},
	condBelowEq: {x86.AJLS, x86.ASETLS, x86.ACMOVQLS, condAboveEq},
	condAbove:   {x86.AJHI, x86.ASETHI, x86.ACMOVQHI, condBelow},
}

// The bits of an index of fmaForms.
const (
	negatedAddend = 1 << iota
	negatedProduct
)

var fmaForms = [4]struct{ as132, as213, as231 obj.As }{
	{x86.AVFMADD132PS, x86.AVFMADD213PS, x86.AVFMADD231PS},
	{x86.AVFMSUB132PS, x86.AVFMSUB213PS, x86.AVFMSUB231PS},
	{x86.AVFNMADD132PS, x86.AVFNMADD213PS, x86.AVFNMADD231PS},
	{x86.AVFNMSUB132PS, x86.AVFNMSUB213PS, x86.AVFNMSUB231PS},
}

// evexNames gives the AVX-512 mnemonic of each AVX2 one that has another.
var evexNames = map[obj.As]obj.As{
	x86.AVPAND: x86.AVPANDD, x86.AVPANDN: x86.AVPANDND, x86.AVPOR: x86.AVPORD, x86.AVPXOR: x86.AVPXORD,
	x86.AVROUNDPS: x86.AVRNDSCALEPS, x86.AVBROADCASTF128: x86.AVBROADCASTF32X4,
	x86.AVINSERTF128: x86.AVINSERTF32X4, x86.AVEXTRACTF128: x86.AVEXTRACTF32X4,
}

type args = [mach.MaxArgs]mach.VReg

// monadic returns an instruction that may read its operand from memory.
func monadic(as obj.As, a mach.VReg) mach.Inst {
	return mach.Inst{Op: opMonadic, Aux: uint16(as), Args: args{a}, Fold: 1}
}

// fromRegister returns an instruction that may not.
func fromRegister(as obj.As, a mach.VReg, flags mach.Flags) mach.Inst {
	return mach.Inst{Op: opMonadic, Aux: uint16(as), Args: args{a}, Flags: flags}
}

// dyadic returns an instruction that may read b from memory.
func dyadic(as obj.As, a, b mach.VReg) mach.Inst {
	return mach.Inst{Op: opDyadic, Aux: uint16(as), Args: args{a, b}, Fold: 2}
}

// commuting returns one that may read either operand from memory.
func commuting(as obj.As, a, b mach.VReg) mach.Inst {
	return mach.Inst{Op: opDyadic, Aux: uint16(as), Args: args{a, b}, Fold: 3}
}

func imm(in mach.Inst, n int32) mach.Inst {
	in.Flags |= withImm
	in.Imm = n
	return in
}

func with(in mach.Inst, flags mach.Flags) mach.Inst {
	in.Flags |= flags
	return in
}
