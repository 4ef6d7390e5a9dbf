package amd64

// A routine pauses by noting the place in its frame and saving every register that it uses. Its second
// entry point restores them, and goes to that place.

import (
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"

	"github.com/kiln/kiln/jit/internal/mach"
)

// A pause is a place at which the routine may leave and come back.
type pause struct {
	leave, back mach.Label
	exit        int32
}

// The two words at mach.FrameResume.
const (
	framePlace = mach.FrameResume
	frameExit  = mach.FrameResume + 4
)

func (e *encoder) pause(p *mach.Placed) {
	at := pause{e.newLabel(), e.newLabel(), mach.ExitYield}
	if p.Op == opPoll {
		at.exit = mach.ExitPaused
		e.emit(x86.ASUBL, immediate(p.Imm), frame(mach.FrameBudget))
		e.jump(x86.AJLT, at.leave)
	} else {
		e.jump(obj.AJMP, at.leave)
	}
	e.place(at.back)
	e.pauses = append(e.pauses, at)
}

func (e *encoder) leave(exit int32) { e.returns(immediate(exit)) }

func (e *encoder) returns(result obj.Addr) {
	e.emit(x86.AMOVL, result, obj.Addr{Type: obj.TYPE_REG, Reg: x86.REG_AX})
	e.emit(x86.AVZEROUPPER)
	e.emit(obj.ARET)
}

// suspension emits the code that pauses and resumes. It returns the second entry point and the frame's size.
func (e *encoder) suspension(p *mach.Program) (resume *obj.Prog, frameSize int32) {
	if len(e.pauses) == 0 {
		return e.first, p.FrameSize
	}
	eachSaved := func(do func(as obj.As, reg, saved obj.Addr)) {
		frameSize = p.FrameSize
		for r := range p.Used.All {
			size := e.machine.Target.SlotSize[r.Class()]
			at := (frameSize + size - 1) &^ (size - 1)
			do(moves[r.Class()], e.whole(r), frame(at))
			frameSize = at + size
		}
	}
	save := e.newLabel()
	for n, at := range e.pauses {
		e.place(at.leave)
		e.emit(x86.AMOVL, immediate(int32(n)), frame(framePlace))
		e.emit(x86.AMOVL, immediate(at.exit), frame(frameExit))
		e.jump(obj.AJMP, save)
	}
	e.place(save)
	eachSaved(func(as obj.As, reg, saved obj.Addr) { e.emit(as, reg, saved) })
	e.returns(frame(frameExit))

	resume = e.emit(obj.ANOP)
	eachSaved(func(as obj.As, reg, saved obj.Addr) { e.emit(as, saved, reg) })
	e.dispatch(0, len(e.pauses))
	return resume, frameSize
}

// dispatch emits a binary search for the noted place, among those from lo up to hi.
func (e *encoder) dispatch(lo, hi int) {
	if hi-lo == 1 {
		e.jump(obj.AJMP, e.pauses[lo].back)
		return
	}
	middle, upper := (lo+hi)/2, e.newLabel()
	e.emit(x86.ACMPL, frame(framePlace), immediate(int32(middle)))
	e.jump(x86.AJGE, upper)
	e.dispatch(lo, middle)
	e.place(upper)
	e.dispatch(middle, hi)
}
