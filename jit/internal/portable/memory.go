package portable

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// at turns an address into a pointer. Only addresses that are about to be accessed
// become pointers, since the collector must never see one that is out of bounds.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// load is hidden from the race detector, as [access] is.
//
//go:norace
func load(address uintptr, size int32) uint32 {
	switch size {
	case 4:
		return *at[uint32](address)
	case 2:
		return uint32(*at[uint16](address))
	}
	return uint32(*at[uint8](address))
}

func store(address uintptr, size int32, x uint32) {
	switch size {
	case 4:
		*at[uint32](address) = x
	case 2:
		*at[uint16](address) = uint16(x)
	default:
		*at[uint8](address) = uint8(x)
	}
}

type quad = [4]uint32

// access runs a step that computes an address or loads. Inactive lanes load too, and drop what they read,
// which another thread may be writing. So the race detector is shown only the stores.
//
//go:norace
func access(r registers, in *step) {
	p := *r.pointer(in.a) + uintptr(in.imm)
	d, b := r.words(in.d)[:in.n], r.words(in.b)
	switch in.op {
	case opPtrAt:
		*r.pointer(in.d) = p
	case ir.OpPtrAdd:
		*r.pointer(in.d) = p + uintptr(b[0])
	case opSelectPtr:
		if *r.pointer(in.d) = *r.pointer(in.c); r.words(in.a)[0] != 0 {
			*r.pointer(in.d) = *r.pointer(in.b)
		}
	case ir.OpLoad:
		if in.aux == 8 {
			*r.pointer(in.d) = *at[uintptr](p)
		} else {
			fill(d, load(p, in.aux))
		}
	case ir.OpLoadLanes:
		for i := range d {
			d[i] = load(p+uintptr(i)*uintptr(in.aux), in.aux)
		}
	case ir.OpLookup:
		for i := range d {
			d[i] = *at[uint32](p + uintptr(b[i]&15*4))
		}
	case ir.OpGather:
		for i := range d {
			d[i] = load(p+uintptr(b[i]), in.aux)
		}
	case ir.OpLoadQuads:
		for i := 0; i < len(d); i += 4 {
			*(*quad)(d[i:]) = *at[quad](p + uintptr(b[i+int(in.aux)]))
		}
	case ir.OpLoadPairs:
		for i := 0; i < len(d); i += 2 {
			*(*[2]uint32)(d[i:]) = *at[[2]uint32](p + uintptr(b[i&^3+2*int(in.aux)+i>>1&1]))
		}
	case ir.OpLoadQuad:
		for i := 0; i < len(d); i += 4 {
			*(*quad)(d[i:]) = *at[quad](p)
		}
	case ir.OpInsertQuad:
		copy(d, b[:])
		*(*quad)(d[4*in.aux:]) = *at[quad](p)
	default:
		write(r, in, p)
	}
}

// write runs a step that stores to p.
func write(r registers, in *step, p uintptr) {
	b, c, guard := r.words(in.b), r.words(in.c), r.words(in.guard)
	skips := func(lane int) bool { return in.guard != 0 && guard[lane] == 0 }
	switch n := int(in.n); in.op {
	case ir.OpStore:
		if in.aux == 8 {
			*at[uintptr](p) = *r.pointer(in.b)
		} else {
			store(p, in.aux, b[0])
		}
	case ir.OpStoreLanes:
		for i, x := range b[:n] {
			if !skips(i) {
				store(p+uintptr(i)*uintptr(in.aux), in.aux, x)
			}
		}
	case ir.OpScatter:
		for i, offset := range b[:n] {
			if !skips(i) {
				store(p+uintptr(offset), in.aux, c[i])
			}
		}
	case ir.OpStoreQuads:
		for i := int(in.aux); i < n; i += 4 {
			if !skips(i) {
				*at[quad](p + uintptr(b[i])) = quad(c[i&^3:])
			}
		}
	case ir.OpStoreQuad:
		*at[quad](p) = quad(b[4*in.aux:])
	case ir.OpAppend:
		for i, x := range b[:n] {
			if c[i] != 0 {
				*at[uint32](p) = x
				p += 4
			}
		}
	case ir.OpAtomicAdd:
		r.words(in.d)[0] = atomic.AddUint32(at[uint32](p), b[0]) - b[0]
	case ir.OpAtomicSwap:
		r.words(in.d)[0] = compareSwap(at[uint32](p), b[0], c[0])
	case ir.OpFence:
		fence.Add(1)
	default:
		panic("portable: no step for " + opName(in.op))
	}
}

// fence is a word whose updates order the accesses around them.
var fence atomic.Uint32

func compareSwap(p *uint32, old, next uint32) uint32 {
	for {
		if found := atomic.LoadUint32(p); found != old || atomic.CompareAndSwapUint32(p, old, next) {
			return found
		}
	}
}
