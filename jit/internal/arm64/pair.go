package arm64

import "github.com/kiln/kiln/jit/internal/mach"

// pairWindow is how many instructions apart two accesses may be and still be joined.
const pairWindow = 6

// pair joins loads or stores of neighbouring memory into ldp and stp. A load moves up to its partner,
// and a store down.
func (a *assembler) pair() {
	out := a.code[:0]
	for _, in := range a.code {
		both, at := partner(out, in)
		switch {
		case at < 0:
			out = append(out, in)
		case isStore(in.op):
			out = append(append(out[:at], out[at+1:]...), both)
		default:
			out[at] = both
		}
	}
	a.code = out
}

func isStore(o op) bool { return o >= strb && o <= strQ || o == stpX || o == stpQ }

func isLoad(o op) bool {
	return o >= ldrb && o <= ldrQ || o == ldpX || o == ldpQ || o >= ld1B && o <= ld1r
}

// mentions reports whether in may name a register of the given number, of either class.
func (in inst) mentions(r uint8) bool { return in.d == r || in.n == r || in.m == r || in.a == r }

// mayWrite is as mentions, for the registers that in changes.
func (in inst) mayWrite(r uint8) bool {
	return !isStore(in.op) && (in.d == r || isLoad(in.op) && in.a == r)
}

// partner returns the index in code of an access that in can be joined with, and the two as one; or -1.
func partner(code []inst, in inst) (inst, int) {
	joined, ok := pairOf(in.op)
	if !ok || in.mode == indexed {
		return inst{}, -1
	}
	size, store := sizeOf(in.op), isStore(in.op)
	for at := len(code) - 1; at >= max(len(code)-pairWindow, 0); at-- {
		other := code[at]
		if other.op == in.op && other.n == in.n && other.mode != indexed && (other.imm == in.imm-size || other.imm == in.imm+size) {
			both := inst{op: joined, d: other.d, a: in.d, n: in.n, imm: other.imm}
			if in.imm < other.imm {
				both.d, both.a, both.imm = in.d, other.d, in.imm
			}
			if store && writtenIn(code[at+1:], other.d) || !store && (other.d == in.d || joined == ldpX && other.d == in.n) || !fits(joined, both.imm) {
				break
			}
			return both, at
		}
		// Stores keep their order among all accesses, and nothing crosses a label, a branch or a barrier.
		if other.op == mach.OpLabel || other.op >= ldaxr || isStore(other.op) || store && isLoad(other.op) ||
			other.mayWrite(in.n) || !store && other.mentions(in.d) {
			break
		}
	}
	return inst{}, -1
}

func pairOf(o op) (op, bool) {
	switch o {
	case ldrX:
		return ldpX, true
	case ldrQ:
		return ldpQ, true
	case strX:
		return stpX, true
	}
	return stpQ, o == strQ
}

func writtenIn(code []inst, r uint8) bool {
	for _, in := range code {
		if in.mayWrite(r) {
			return true
		}
	}
	return false
}
