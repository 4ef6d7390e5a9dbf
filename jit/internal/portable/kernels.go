package portable

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A kernel computes the lanes d from registers, none of which overlaps d.
type kernel func(d []uint32, a, b, c *words, imm int32)

// kernels has an entry for each op that touches nothing but registers. The common ops have loops
// of their own, into which the compiler inlines the arithmetic; the others go through the op table.
var kernels = [256]kernel{
	ir.OpFAdd: func(d []uint32, a, b, _ *words, _ int32) {
		eachFloat(d, a, b, func(x, y float32) float32 { return x + y })
	},
	ir.OpFSub: func(d []uint32, a, b, _ *words, _ int32) {
		eachFloat(d, a, b, func(x, y float32) float32 { return x - y })
	},
	ir.OpFMul: func(d []uint32, a, b, _ *words, _ int32) {
		eachFloat(d, a, b, func(x, y float32) float32 { return x * y })
	},
	ir.OpFDiv: func(d []uint32, a, b, _ *words, _ int32) {
		eachFloat(d, a, b, func(x, y float32) float32 { return x / y })
	},
	ir.OpSqrt: func(d []uint32, a, _, _ *words, _ int32) {
		eachFloat(d, a, a, func(x, _ float32) float32 { return float32(math.Sqrt(float64(x))) })
	},
	ir.OpFloor: func(d []uint32, a, _, _ *words, _ int32) {
		eachFloat(d, a, a, func(x, _ float32) float32 { return float32(math.Floor(float64(x))) })
	},
	ir.OpFMin: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return choose(truth(float(x) < float(y)), x, y) })
	},
	ir.OpFMax: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return choose(truth(float(x) > float(y)), x, y) })
	},
	ir.OpFEq: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(float(x) == float(y)) })
	},
	ir.OpFNe: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(float(x) != float(y)) })
	},
	ir.OpFLt: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(float(x) < float(y)) })
	},
	ir.OpFLe: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(float(x) <= float(y)) })
	},
	ir.OpFNeg: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return x ^ 1<<31 })
	},
	ir.OpFAbs: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return x &^ (1 << 31) })
	},
	ir.OpToFloat: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return math.Float32bits(float32(int32(x))) })
	},
	ir.OpToInt: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return ir.ToInt(float(x)) })
	},
	ir.OpRoundInt: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return ir.ToInt(float32(math.RoundToEven(float64(float(x))))) })
	},
	ir.OpAdd: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x + y })
	},
	ir.OpSub: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x - y })
	},
	ir.OpMul: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x * y })
	},
	ir.OpMin: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return uint32(min(int32(x), int32(y))) })
	},
	ir.OpMax: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return uint32(max(int32(x), int32(y))) })
	},
	ir.OpMinU: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return min(x, y) })
	},
	ir.OpAnd: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x & y })
	},
	ir.OpOr: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x | y })
	},
	ir.OpXor: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x ^ y })
	},
	ir.OpAndNot: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x &^ y })
	},
	ir.OpNot: func(d []uint32, a, _, _ *words, _ int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return ^x })
	},
	ir.OpShlN: func(d []uint32, a, _, _ *words, imm int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return x << (imm & 31) })
	},
	ir.OpShrN: func(d []uint32, a, _, _ *words, imm int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return x >> (imm & 31) })
	},
	ir.OpSarN: func(d []uint32, a, _, _ *words, imm int32) {
		each(d, a, a, func(x, _ uint32) uint32 { return uint32(int32(x) >> (imm & 31)) })
	},
	ir.OpEq: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(x == y) })
	},
	ir.OpNe: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(x != y) })
	},
	ir.OpLt: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(int32(x) < int32(y)) })
	},
	ir.OpLe: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(int32(x) <= int32(y)) })
	},
	ir.OpLtU: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(x < y) })
	},
	ir.OpLeU: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return truth(x <= y) })
	},
	ir.OpAdd16: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return (x+y)&0xffff | (x>>16+y>>16)<<16 })
	},
	ir.OpSub16: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return (x-y)&0xffff | (x>>16-y>>16)<<16 })
	},
	ir.OpMul16: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, a, b, func(x, y uint32) uint32 { return x*y&0xffff | (x>>16)*(y>>16)<<16 })
	},
	ir.OpFMA: multiplyAdd,
	ir.OpSelect: func(d []uint32, a, b, c *words, _ int32) {
		for i, m := range a[:len(d)] {
			d[i] = choose(m, b[i], c[i])
		}
	},
	opMove:       func(d []uint32, a, _, _ *words, _ int32) { copy(d, a[:]) },
	ir.OpSplat:   func(d []uint32, a, _, _ *words, _ int32) { fill(d, a[0]) },
	ir.OpFirst:   func(d []uint32, a, _, _ *words, _ int32) { d[0] = a[0] },
	ir.OpExtract: func(d []uint32, a, b, _ *words, _ int32) { d[0] = a[b[0]] },
	ir.OpShuffle: func(d []uint32, a, b, _ *words, _ int32) {
		each(d, b, b, func(lane, _ uint32) uint32 { return a[lane] })
	},
	ir.OpMaskOf: func(d []uint32, a, _, _ *words, _ int32) {
		for i := range d {
			d[i] = -(a[0] >> (i & 31) & 1)
		}
	},
	ir.OpSwizzle: func(d []uint32, a, _, _ *words, imm int32) { mix(d, a, a, nil, imm) },
	ir.OpMix:     mix,
	ir.OpZipLo:   func(d []uint32, a, b, _ *words, _ int32) { zip(d, a[:], b[:]) },
	ir.OpZipHi:   func(d []uint32, a, b, _ *words, _ int32) { zip(d, a[2:], b[2:]) },
}

func init() {
	for op := range ir.NumOps {
		if eval := op.Info().Eval; eval != nil && kernels[op] == nil {
			kernels[op] = func(d []uint32, a, b, c *words, imm int32) {
				for i, x := range a[:len(d)] {
					d[i] = eval(x, b[i], c[i], imm)
				}
			}
		}
	}
}

func each(d []uint32, a, b *words, f func(x, y uint32) uint32) {
	for i, x := range a[:len(d)] {
		d[i] = f(x, b[i])
	}
}

func eachFloat(d []uint32, a, b *words, f func(x, y float32) float32) {
	out, y := (*floats)(unsafe.Pointer(unsafe.SliceData(d))), asFloats(b)
	for i, x := range asFloats(a)[:len(d)] {
		out[i] = f(x, y[i])
	}
}

func float(x uint32) float32 { return math.Float32frombits(x) }

func truth(c bool) (mask uint32) {
	if c {
		mask = math.MaxUint32
	}
	return mask
}

func choose(mask, x, y uint32) uint32 { return y ^ (x^y)&mask }

func fill(d []uint32, x uint32) {
	for i := range d {
		d[i] = x
	}
}

// multiplyAdd computes in float64. Rounding that to float32 can be wrong only if it lies just halfway
// between two of them, in which case its low 28 bits are zero; ir.FMA then settles the matter.
func multiplyAdd(d []uint32, a, b, c *words, _ int32) {
	out, y, z := (*floats)(unsafe.Pointer(unsafe.SliceData(d))), asFloats(b), asFloats(c)
	doubtful := false
	for i, x := range asFloats(a)[:len(d)] {
		sum := float64(x)*float64(y[i]) + float64(z[i])
		out[i] = float32(sum)
		if math.Float64bits(sum)&(1<<28-1) == 0 && float64(out[i]) != sum {
			doubtful = true
		}
	}
	if doubtful {
		for i, x := range asFloats(a)[:len(d)] {
			out[i] = ir.FMA(x, y[i], z[i])
		}
	}
}

func mix(d []uint32, a, b, _ *words, imm int32) {
	for i := 0; i < len(d); i += 4 {
		x, y := (*quad)(a[i:]), (*quad)(b[i:])
		*(*quad)(d[i:]) = quad{x[imm&3], x[imm>>2&3], y[imm>>4&3], y[imm>>6&3]}
	}
}

func zip(d, a, b []uint32) {
	for i := 0; i < len(d); i += 4 {
		*(*quad)(d[i:]) = quad{a[i], b[i], a[i+1], b[i+1]}
	}
}
