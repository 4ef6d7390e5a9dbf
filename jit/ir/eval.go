package ir

import (
	"math"
	"math/bits"
)

// This file gives the exact meaning of the ops that work lane by lane.

const (
	signBit = 1 << 31
	allOnes = 1<<32 - 1
	// CanonicalNaN is the one NaN that users see.
	CanonicalNaN = 0x7fc00000
)

type evaluator = func(a, b, c uint32, imm int32) uint32

func float(a uint32) float32 { return math.Float32frombits(a) }
func word(x float32) uint32  { return math.Float32bits(x) }

func signed16(a uint32) uint32 { return uint32(int16(a)) }

func pick(first bool, a, b uint32) uint32 {
	if first {
		return a
	}
	return b
}

func word1(f func(a uint32) uint32) evaluator {
	return func(a, _, _ uint32, _ int32) uint32 { return f(a) }
}

func word2(f func(a, b uint32) uint32) evaluator {
	return func(a, b, _ uint32, _ int32) uint32 { return f(a, b) }
}

func withImm(f func(a, imm uint32) uint32) evaluator {
	return func(a, _, _ uint32, imm int32) uint32 { return f(a, uint32(imm)) }
}

func test(f func(a, b uint32) bool) evaluator {
	return func(a, b, _ uint32, _ int32) uint32 { return pick(f(a, b), allOnes, 0) }
}

func float2(f func(a, b float32) float32) evaluator {
	return func(a, b, _ uint32, _ int32) uint32 { return word(f(float(a), float(b))) }
}

// widened evaluates in float64, which is exact for roundings to integers and for the square root.
func widened(f func(float64) float64) evaluator {
	return func(a, _, _ uint32, _ int32) uint32 { return word(float32(f(float64(float(a))))) }
}

func halves(f func(a, b uint32) uint32) evaluator {
	return func(a, b, _ uint32, _ int32) uint32 { return f(a&0xffff, b&0xffff)&0xffff | f(a>>16, b>>16)<<16 }
}

func halvesImm(f func(a, imm uint32) uint32) evaluator {
	both := halves(f)
	return func(a, _, _ uint32, imm int32) uint32 { return both(a, uint32(imm)*0x10001, 0, 0) }
}

var (
	evalSqrt      = widened(math.Sqrt)
	evalFloor     = widened(math.Floor)
	evalCeil      = widened(math.Ceil)
	evalTrunc     = widened(math.Trunc)
	evalRoundEven = widened(math.RoundToEven)
	evalPopCount  = word1(func(a uint32) uint32 { return uint32(bits.OnesCount32(a)) })
	evalClz       = word1(func(a uint32) uint32 { return uint32(bits.LeadingZeros32(a)) })
	evalCtz       = word1(func(a uint32) uint32 { return uint32(bits.TrailingZeros32(a)) })
)

func evalSelect(m, a, b uint32, _ int32) uint32 { return a&m | b&^m }

func evalFMA(a, b, c uint32, _ int32) uint32 { return word(FMA(float(a), float(b), float(c))) }

// FMA returns x*y + z rounded once, as OpFMA does.
//
// The product is exact in float64. The sum is rounded to odd, which makes the second rounding
// harmless (Boldo and Melquiond, "Emulation of FMA and correctly rounded sums", 2008).
func FMA(x, y, z float32) float32 {
	product, addend := float64(float64(x)*float64(y)), float64(z)
	sum := product + addend
	part := sum - product
	lost := (product - (sum - part)) + (addend - part)
	if u := math.Float64bits(sum); u&1 == 0 && (lost > 0 || lost < 0) {
		if (lost > 0) == (sum > 0) {
			u++
		} else {
			u--
		}
		sum = math.Float64frombits(u)
	}
	return float32(sum)
}

func toInt(a uint32) uint32 { return ToInt(float(a)) }

// ToInt truncates as OpToInt does.
func ToInt(x float32) uint32 {
	if x > -(1<<31) && x < 1<<31 {
		return uint32(int32(x))
	}
	return signBit
}

func toHalf(a uint32) uint32 {
	sign, size := a>>16&0x8000, a&^signBit
	switch {
	case size > 0x7f800000:
		return sign | 0x7e00 | size>>13&0x3ff
	case size >= 0x477ff000: // 65520 rounds up to infinity
		return sign | 0x7c00
	case size < 0x38800000: // below 2^-14 the result counts units of 2^-24
		return sign | uint32(math.RoundToEven(float64(float(size))*(1<<24)))
	}
	return sign | (size-112<<23+0xfff+size>>13&1)>>13
}

func fromHalf(a uint32) uint32 {
	sign, size := a&0x8000<<16, a&0x7fff
	switch {
	case size > 0x7c00:
		return sign | CanonicalNaN | size<<13
	case size == 0x7c00:
		return sign | 0x7f800000
	case size < 0x400:
		return sign | word(float32(size)/(1<<24))
	}
	return sign | (size<<13 + 112<<23)
}

func mulHiU(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }

func divU(a, b uint32) uint32 {
	if b == 0 {
		return allOnes
	}
	return a / b
}

func dot16(a, b uint32) uint32 { return signed16(a)*signed16(b) + signed16(a>>16)*signed16(b>>16) }

func shuffleBytes(a, order uint32) (r uint32) {
	for i := 0; i < 32; i += 8 {
		if from := order >> i & 0xff; from < 4 {
			r |= a >> (8 * from) & 0xff << i
		}
	}
	return r
}
