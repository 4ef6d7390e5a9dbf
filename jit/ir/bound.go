package ir

import "math/bits"

// Bound returns a number that no lane of the integer v exceeds, taken as unsigned.
func (f *Func) Bound(v Value) uint32 { return f.bound(v, 5) }

// smear sets every bit below the highest one of x.
func smear(x uint32) uint32 { return uint32(uint64(1)<<bits.Len32(x) - 1) }

func saturate(x uint64) uint32 { return uint32(min(x, allOnes)) }

func (f *Func) bound(v Value, depth int) uint32 {
	in := &f.Code[v]
	if in.Op == OpConst {
		return uint32(in.Imm)
	}
	if depth == 0 {
		return allOnes
	}
	arg := func(i int) uint32 { return f.bound(in.Args[i], depth-1) }
	switch in.Op {
	case OpAnd, OpMinU:
		return min(arg(0), arg(1))
	case OpAndNot, OpShr, OpSwizzle, OpExtract, OpShuffle:
		return arg(0)
	case OpShrN:
		return arg(0) >> in.Imm
	case OpShlN:
		return saturate(uint64(arg(0)) << in.Imm)
	case OpSelect:
		return max(arg(1), arg(2))
	case OpAdd, OpMul, OpOr, OpXor, OpMin, OpMax, OpMaxU:
		return f.boundOfPair(in, depth-1)
	case OpLoad, OpLoadLanes, OpGather:
		return saturate(1<<(8*min(in.Aux, 4)) - 1)
	case OpPopCount, OpClz, OpCtz:
		return 32
	case OpToHalf:
		return 0xffff
	case OpLanes:
		var most uint32
		for _, w := range f.Data[in.Imm:][:f.Lanes] {
			most = max(most, w)
		}
		return most
	}
	return allOnes
}

// boundOfPair handles the ops that have no bound unless both operands have one.
func (f *Func) boundOfPair(in *Instr, depth int) uint32 {
	b := f.bound(in.Args[1], depth)
	if b >= signBit {
		return allOnes
	}
	a := f.bound(in.Args[0], depth)
	switch first := &f.Code[in.Args[0]]; in.Op {
	case OpAdd:
		return saturate(uint64(a) + uint64(b))
	case OpMul:
		return saturate(uint64(a) * uint64(b))
	case OpOr, OpXor:
		return smear(a | b)
	case OpMin:
		if a < signBit {
			return min(a, b)
		}
		if low, ok := f.ConstBits(first.Args[1]); ok && first.Op == OpMax && low < signBit {
			return b
		}
		return allOnes
	case OpMax:
		if high, ok := f.ConstBits(first.Args[1]); ok && first.Op == OpMin && high < signBit {
			return max(high, b)
		}
	}
	return max(a, b)
}
