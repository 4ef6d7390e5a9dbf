package amd64

import (
	"math"

	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/ir"
)

// A style says how an op's one instruction differs from the plainest.
type style uint8

const (
	halves   style = 1 << iota // its lanes are not 32 bits wide
	ownImm                     // it takes the IR instruction's Imm
	shift                      // AVX2 has no form that reads memory
	rounding                   // it takes the row's mode
)

// vectorOps lists the ops that are one instruction.
var vectorOps = [ir.NumOps]struct {
	as    obj.As
	style style
	mode  int32
}{
	ir.OpFAdd: {as: x86.AVADDPS}, ir.OpFSub: {as: x86.AVSUBPS}, ir.OpFMul: {as: x86.AVMULPS}, ir.OpFDiv: {as: x86.AVDIVPS},
	ir.OpFMin: {as: x86.AVMINPS}, ir.OpFMax: {as: x86.AVMAXPS}, ir.OpSqrt: {as: x86.AVSQRTPS},
	ir.OpRoundEven: {x86.AVROUNDPS, rounding, 8}, ir.OpFloor: {x86.AVROUNDPS, rounding, 9},
	ir.OpCeil: {x86.AVROUNDPS, rounding, 10}, ir.OpTrunc: {x86.AVROUNDPS, rounding, 11},
	ir.OpToInt: {as: x86.AVCVTTPS2DQ}, ir.OpRoundInt: {as: x86.AVCVTPS2DQ}, ir.OpToFloat: {as: x86.AVCVTDQ2PS},

	ir.OpAdd: {as: x86.AVPADDD}, ir.OpSub: {as: x86.AVPSUBD}, ir.OpMul: {as: x86.AVPMULLD}, ir.OpAbs: {as: x86.AVPABSD},
	ir.OpMin: {as: x86.AVPMINSD}, ir.OpMax: {as: x86.AVPMAXSD}, ir.OpMinU: {as: x86.AVPMINUD}, ir.OpMaxU: {as: x86.AVPMAXUD},
	ir.OpAnd: {as: x86.AVPAND}, ir.OpOr: {as: x86.AVPOR}, ir.OpXor: {as: x86.AVPXOR},
	ir.OpShl: {as: x86.AVPSLLVD}, ir.OpShr: {as: x86.AVPSRLVD}, ir.OpSar: {as: x86.AVPSRAVD},
	ir.OpShlN: {as: x86.AVPSLLD, style: ownImm | shift}, ir.OpShrN: {as: x86.AVPSRLD, style: ownImm | shift},
	ir.OpSarN: {as: x86.AVPSRAD, style: ownImm | shift},

	ir.OpAdd16: {as: x86.AVPADDW, style: halves}, ir.OpSub16: {as: x86.AVPSUBW, style: halves},
	ir.OpMul16: {as: x86.AVPMULLW, style: halves}, ir.OpMulHiU16: {as: x86.AVPMULHUW, style: halves},
	ir.OpMulRound16: {as: x86.AVPMULHRSW, style: halves}, ir.OpMinU16: {as: x86.AVPMINUW, style: halves},
	ir.OpAddSatU16: {as: x86.AVPADDUSW, style: halves}, ir.OpSubSatU16: {as: x86.AVPSUBUSW, style: halves},
	ir.OpShr16N: {as: x86.AVPSRLW, style: halves | ownImm | shift}, ir.OpSar16N: {as: x86.AVPSRAW, style: halves | ownImm | shift},
	ir.OpDot16: {as: x86.AVPMADDWD, style: halves},

	ir.OpSwizzle: {as: x86.AVPSHUFD, style: ownImm}, ir.OpMix: {as: x86.AVSHUFPS, style: ownImm},
	ir.OpZipLo: {as: x86.AVUNPCKLPS}, ir.OpZipHi: {as: x86.AVUNPCKHPS},
}

// vector selects a pure instruction whose result is a vector of words.
func (s *selector) vector(in *ir.Instr) mach.VReg {
	a, b := s.Reg[in.Args[0]], s.Reg[in.Args[1]]
	if logic(in.Op) && s.evex {
		if v := s.ternary(in); v != 0 {
			return v
		}
	}
	switch in.Op {
	case ir.OpConst:
		return s.constant(in.Imm)
	case ir.OpLanes:
		return s.data(in.Imm)
	case ir.OpFMA:
		return s.fma(in)
	case ir.OpFNeg:
		return s.words(commuting(x86.AVXORPS, a, s.constant(math.MinInt32)))
	case ir.OpFAbs:
		return s.words(commuting(x86.AVANDPS, a, s.constant(math.MaxInt32)))
	case ir.OpAndNot:
		return s.words(dyadic(x86.AVPANDN, b, a))
	case ir.OpMulHiU:
		return s.mulHigh(a, b)
	case ir.OpToHalf:
		packed := s.vec(imm(fromRegister(x86.AVCVTPS2PH, a, halfOut), 0))
		return s.vec(fromRegister(x86.AVPMOVZXWD, packed, halfSource))
	case ir.OpFromHalf:
		return s.vec(fromRegister(x86.AVCVTPH2PS, s.narrow(a, 2), halfSource))
	case ir.OpBytes:
		return s.vec(dyadic(x86.AVPSHUFB, a, s.pattern(func(i int) uint32 { return bytePattern(uint32(in.Imm), i) })))
	case ir.OpSplat:
		return s.splat(a)
	case ir.OpShuffle:
		return s.words(dyadic(x86.AVPERMD, b, a))
	case ir.OpSelect:
		return s.blend(in)
	}
	return s.plain(in, a, b)
}

func (s *selector) plain(in *ir.Instr, a, b mach.VReg) mach.VReg {
	row := &vectorOps[in.Op]
	var out mach.Inst
	switch {
	case row.as == 0:
		panic("amd64: no vector form of " + in.Op.String())
	case row.style&shift != 0 && !s.evex:
		out = fromRegister(row.as, a, 0)
	case b == 0:
		out = monadic(row.as, a)
	case in.Op.Is(ir.Commutes):
		out = commuting(row.as, a, b)
	default:
		out = dyadic(row.as, a, b)
	}
	if row.style&ownImm != 0 {
		out = imm(out, in.Imm)
	} else if row.style&rounding != 0 {
		out = imm(out, row.mode)
	}
	if row.style&halves != 0 {
		return s.vec(out)
	}
	return s.words(out)
}

// bytePattern returns a lane of the VPSHUFB operand that does an OpBytes.
func bytePattern(order uint32, lane int) (word uint32) {
	for shift := 0; shift < 32; shift += 8 {
		from := order >> shift & 0xff
		if from != 0xff {
			from += uint32(lane % 4 * 4)
		}
		word |= from << shift
	}
	return word
}

func (s *selector) splat(word mach.VReg) mach.VReg {
	if !s.evex {
		word = s.vec(fromRegister(x86.AVMOVD, word, xmmOut))
	}
	return s.vec(fromRegister(x86.AVPBROADCASTD, word, xmmSource))
}

func (s *selector) fma(in *ir.Instr) mach.VReg {
	out := mach.Inst{Op: opFMA, Tie: 7, Fold: 7}
	for k, sign := range [3]uint16{negatedProduct, negatedProduct, negatedAddend} {
		v := in.Args[k]
		if neg := s.def(v); neg.Op == ir.OpFNeg && (s.Local(v) || s.Uses(neg.Args[0]) == 1) {
			v, out.Aux = neg.Args[0], out.Aux^sign
		}
		out.Args[k] = s.Reg[v]
	}
	return s.words(out)
}

func (s *selector) mulHigh(a, b mach.VReg) mach.VReg {
	odd := func(v mach.VReg) mach.VReg { return s.vec(imm(monadic(x86.AVPSHUFD, v), 0xf5)) }
	evens, odds := s.vec(commuting(x86.AVPMULUDQ, a, b)), s.vec(commuting(x86.AVPMULUDQ, odd(a), odd(b)))
	return s.words(imm(monadic(x86.AVPSHUFD, s.vec(imm(dyadic(x86.AVSHUFPS, evens, odds), 0xdd))), 0xd8))
}

// narrow packs the low one or two bytes of each lane at the start of a register. AVX-512 needs it only for two.
func (s *selector) narrow(v mach.VReg, bytes int) mach.VReg {
	if s.evex {
		return s.vec(fromRegister(x86.AVPMOVDW, v, halfOut))
	}
	within := [2]uint32{0x0c080400}
	if bytes == 2 {
		within = [2]uint32{0x05040100, 0x0d0c0908}
	}
	v = s.vec(dyadic(x86.AVPSHUFB, v, s.pattern(func(i int) uint32 { return within[i%2] })))
	return s.vec(dyadic(x86.AVPERMD, s.pattern(func(i int) uint32 { return uint32(i/bytes*4+i%bytes) % 8 }), v))
}

func logic(op ir.Op) bool {
	return op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor || op == ir.OpAndNot
}

// truthTables holds the columns of VPTERNLOGD's three operands.
var truthTables = [3]uint32{0xf0, 0xcc, 0xaa}

// ternary joins two bitwise ops into one instruction, or returns zero.
func (s *selector) ternary(in *ir.Instr) mach.VReg {
	for k, v := range in.Args[:2] {
		inner := s.def(v)
		made := &s.recent[int(s.Reg[v])%len(s.recent)]
		if !logic(inner.Op) || !s.Fusable(v) || made.Op == opTernary {
			continue
		}
		var operands [2]uint32
		operands[k], operands[1-k] = inner.Op.Info().Eval(truthTables[0], truthTables[1], 0, 0), truthTables[2]
		return s.words(mach.Inst{
			Op: opTernary, Tie: 7, Fold: 7, Imm: int32(in.Op.Info().Eval(operands[0], operands[1], 0, 0) & 0xff),
			Args: args{s.Reg[inner.Args[0]], s.Reg[inner.Args[1]], s.Reg[in.Args[1-k]]},
		})
	}
	return 0
}

// blend selects an OpSelect.
func (s *selector) blend(in *ir.Instr) mach.VReg {
	mask, yes, no := s.Reg[in.Args[0]], in.Args[1], in.Args[2]
	if other := s.complement[mask]; other != 0 {
		mask, yes, no = other, no, yes
	}
	switch {
	case s.evex:
		return s.blendByPredicate(mask, yes, no)
	case s.IsConst(no, 0):
		return s.vec(commuting(x86.AVPAND, mask, s.Reg[yes]))
	case s.IsConst(yes, 0):
		return s.vec(dyadic(x86.AVPANDN, mask, s.Reg[no]))
	case s.IsConst(yes, -1):
		return s.vec(commuting(x86.AVPOR, mask, s.Reg[no]))
	}
	out := dyadic(x86.AVBLENDVPS, s.Reg[no], s.Reg[yes])
	out.Args[argMask] = mask
	return s.vec(out)
}

func (s *selector) blendByPredicate(mask mach.VReg, yes, no ir.Value) mach.VReg {
	out, ok := s.masked(yes, mask)
	switch {
	case ok && s.IsConst(no, 0):
		return s.vec(with(out, zeroing))
	case ok && out.Tie == 0:
		out.Args[argMerge], out.Tie = s.Reg[no], 1<<argMerge
		return s.vec(out)
	case ok:
		for k, v := range out.Args[:3] {
			if v == s.Reg[no] {
				out.Tie = 1 << k
				return s.vec(out)
			}
		}
	}
	out = with(dyadic(x86.AVPBLENDMD, s.Reg[no], s.Reg[yes]), mach.Broadcasts)
	if s.IsConst(no, 0) {
		out = with(monadic(x86.AVMOVDQU32, s.Reg[yes]), zeroing)
	}
	out.Args[argMask] = mask
	return s.vec(out)
}
