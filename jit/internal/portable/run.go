package portable

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// An Exit says why a program has returned.
type Exit uint8

// The exits. After the last two, Resume goes on.
const (
	Done Exit = iota
	Yielded
	Polled
)

// budget is the work between polls, in the units of OpPoll: some hundreds of microseconds.
const budget = 1 << 15

// state is what a frame holds besides registers and the routine's own memory.
type state struct {
	arg  uintptr
	next int
}

const stateBytes = 64

// The views of a register.
type (
	words  = [ir.MaxLanes]uint32
	floats = [ir.MaxLanes]float32
)

// registers is the address of a frame.
type registers struct{ base unsafe.Pointer }

func (r registers) words(at int32) *words     { return (*words)(unsafe.Add(r.base, at)) }
func (r registers) pointer(at int32) *uintptr { return (*uintptr)(unsafe.Add(r.base, at)) }
func asFloats(w *words) *floats               { return (*floats)(unsafe.Pointer(w)) }

// The frame holds addresses as integers, so what they point to must not live on a stack, which may move.
var escape struct {
	never bool
	sink  [2]unsafe.Pointer
}

// Start runs the program from its beginning. The frame has FrameBytes bytes and is 64-byte aligned.
// The caller keeps it and arg alive until the program is done.
func (p *Program) Start(frame, arg unsafe.Pointer) Exit {
	if escape.never {
		escape.sink = [2]unsafe.Pointer{frame, arg}
	}
	*(*state)(unsafe.Add(frame, p.state)) = state{arg: uintptr(arg)}
	copy(unsafe.Slice((*uint32)(unsafe.Add(frame, p.state+stateBytes)), len(p.constants)), p.constants)
	return p.Resume(frame)
}

// Resume goes on from where the program that was started in this frame last returned.
func (p *Program) Resume(frame unsafe.Pointer) Exit {
	r, s := registers{frame}, (*state)(unsafe.Add(frame, p.state))
	left := int32(budget)
	for next := s.next; ; {
		in := &p.code[next]
		next++
		if kernel := kernels[in.op]; kernel != nil {
			kernel(r.words(in.d)[:in.n], r.words(in.a), r.words(in.b), r.words(in.c), in.imm)
			continue
		}
		switch in.op {
		case ir.OpBranch:
			if int32(r.words(in.a)[0]) != in.aux {
				next = int(in.imm)
			}
		case ir.OpJump:
			next = int(in.imm)
		case ir.OpPoll:
			if left -= in.imm; left < 0 {
				s.next = next
				return Polled
			}
		case ir.OpYield:
			s.next = next
			return Yielded
		case ir.OpReturn:
			return Done
		case ir.OpArg:
			*r.pointer(in.d) = s.arg
		case ir.OpAlloc:
			*r.pointer(in.d) = uintptr(frame) + uintptr(in.imm)
		case ir.OpTable:
			*r.pointer(in.d) = uintptr(unsafe.Pointer(unsafe.SliceData(p.data))) + 4*uintptr(in.imm)
		case ir.OpAny, ir.OpBits:
			r.words(in.d)[0] = reduce(in, r.words(in.a)[:p.lanes])
		default:
			access(r, in)
		}
	}
}

func reduce(in *step, mask []uint32) (x uint32) {
	if in.op == ir.OpAny {
		for _, m := range mask {
			x |= m
		}
		return x
	}
	mask = mask[32*in.imm:]
	for i, m := range mask[:min(len(mask), 32)] {
		x |= m & 1 << (i & 31)
	}
	return x
}
