package ir

// An AtomicOp says how Ptr.Atomic combines the word in memory with a lane's value.
type AtomicOp uint8

// The atomic operations.
const (
	AtomicAdd AtomicOp = iota
	AtomicSub
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicMin
	AtomicMax
	AtomicMinU
	AtomicMaxU
	AtomicExchange
)

var atomicCombine = [...]func(old, v I32) I32{
	AtomicAnd: I32.And, AtomicOr: I32.Or, AtomicXor: I32.Xor,
	AtomicMin: I32.Min, AtomicMax: I32.Max, AtomicMinU: I32.MinU, AtomicMaxU: I32.MaxU,
	AtomicExchange: func(_, v I32) I32 { return v },
}

// Atomic updates the word at each active lane's offset, a multiple of 4, in lane order,
// and returns the words as they were.
func (p Ptr) Atomic(op AtomicOp, offsets, v I32) I32 {
	if op == AtomicSub {
		op, v = AtomicAdd, v.Neg()
	}
	return p.eachLane(offsets, func(at Ptr, lane I32) I32 {
		operand := v.Extract(lane)
		if op == AtomicAdd {
			return I32(at.store(OpAtomicAdd, 0, 0, 0, handle(operand)))
		}
		seen := NewVar(at.LoadI(0))
		p.b.ShortLoop(func(retry Label) {
			guess := seen.Get()
			found := at.compareSwap(guess, atomicCombine[op](guess, operand))
			seen.Set(found)
			p.b.BreakIf(retry, found.Eq(guess))
		})
		return seen.Get()
	})
}

// CompareSwap is Atomic for replacing each word by next if it equals old.
func (p Ptr) CompareSwap(offsets, old, next I32) I32 {
	return p.eachLane(offsets, func(at Ptr, lane I32) I32 {
		return at.compareSwap(old.Extract(lane), next.Extract(lane))
	})
}

func (p Ptr) compareSwap(old, next I32) I32 {
	return I32(p.store(OpAtomicSwap, 0, 0, 0, handle(old), handle(next)))
}

// eachLane emits a loop over the active lanes, and gathers the uniform results of its body.
func (p Ptr) eachLane(offsets I32, body func(at Ptr, lane I32) I32) I32 {
	b, active := p.b, p.b.Active()
	result := NewVar(b.I(0))
	for w := 0; 32*w < b.Lanes(); w++ {
		left := NewVar(I32(unary(OpBits, active, w)))
		b.ShortLoop(func(lanes Label) {
			bits := left.Get()
			b.BreakIf(lanes, bits.Eq(b.I(0)))
			lane := bits.Ctz().AddN(32 * w)
			old := body(p.Add(offsets.Extract(lane)), lane)
			result.Set(b.Lane().Eq(lane).Select(old, result.Get()))
			left.Set(bits.And(bits.AddN(-1)))
		})
	}
	return result.Get()
}

// Fence orders all earlier memory accesses before all later ones, as other threads see them.
func (b *Builder) Fence() { b.emit(Instr{Op: OpFence}) }
