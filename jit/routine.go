package jit

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/jit/internal/execmem"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/internal/portable"
)

// A Routine is compiled code. Any number of goroutines may run it at once, each with its own Frame.
// Its memory is released by the collector, and never while it runs or is suspended in a Frame.
type Routine struct {
	name      string
	frameSize int
	code      *execmem.Code
	resume    int
	portable  *portable.Program
}

// A Frame is the private memory of one running routine. The zero value is ready, and grows on demand.
// It serves any routine, one at a time.
type Frame struct {
	base      unsafe.Pointer // 64-byte aligned
	size      int
	arg       unsafe.Pointer // keeps alive all that the routine can reach
	suspended *Routine
}

// Status says why a routine has returned.
type Status uint8

// The statuses.
const (
	Done    Status = iota // it ran to its end
	Yielded               // it reached a Yield, and Resume goes on from there
	Stopped               // it was abandoned in a loop because stop was set
)

// budget is about how many instructions a routine runs before it lets the Go scheduler in: some 100 µs.
const budget = 500_000

// Name returns the name that the routine was built with.
func (r *Routine) Name() string { return r.name }

// FrameBytes returns how much of a Frame the routine needs.
func (r *Routine) FrameBytes() int { return r.frameSize }

// Run runs the routine to its end, through any Yield. It returns false if it was stopped. stop may be nil.
func (r *Routine) Run(f *Frame, arg unsafe.Pointer, stop *atomic.Bool) bool {
	status := r.Start(f, arg, stop)
	for status == Yielded {
		status = r.Resume(f, stop)
	}
	return status == Done
}

// Start runs the routine until it ends, yields or is stopped. It abandons whatever was suspended in f.
func (r *Routine) Start(f *Frame, arg unsafe.Pointer, stop *atomic.Bool) Status {
	if f.size < r.frameSize || f.base == nil {
		f.grow(r.frameSize)
	}
	f.arg, f.suspended = arg, nil
	if r.portable != nil {
		return r.carryOn(f, exits[r.portable.Start(f.base, arg)], stop)
	}
	*(*uintptr)(unsafe.Add(f.base, mach.FrameArg)) = uintptr(arg)
	return r.carryOn(f, r.enter(f, 0), stop)
}

// Resume goes on after Yielded. It returns Stopped at once if stop is set.
func (r *Routine) Resume(f *Frame, stop *atomic.Bool) Status {
	if f.suspended != r {
		panic("jit: routine " + r.name + " is not suspended in this frame")
	}
	f.suspended = nil
	return r.carryOn(f, mach.ExitPaused, stop)
}

// exits translates the portable back end's results.
var exits = [...]uint32{portable.Done: mach.ExitDone, portable.Yielded: mach.ExitYield, portable.Polled: mach.ExitPaused}

// carryOn resumes the routine for as long as it only pauses.
func (r *Routine) carryOn(f *Frame, exit uint32, stop *atomic.Bool) Status {
	for exit == mach.ExitPaused {
		switch {
		case stop != nil && stop.Load():
			f.arg = nil
			return Stopped
		case r.portable != nil:
			exit = exits[r.portable.Resume(f.base)]
		default:
			exit = r.enter(f, r.resume)
		}
	}
	if exit == mach.ExitYield {
		f.suspended = r
		return Yielded
	}
	runtime.KeepAlive(f.arg)
	f.arg = nil
	return Done
}

func (r *Routine) enter(f *Frame, offset int) uint32 {
	*(*int32)(unsafe.Add(f.base, mach.FrameBudget)) = budget
	return r.code.Call(offset, f.base)
}

func (f *Frame) grow(size int) {
	const align = 64
	f.size = max(size, 1024)
	block := unsafe.Pointer(unsafe.SliceData(make([]byte, f.size+align)))
	f.base = unsafe.Add(block, -uintptr(block)%align)
}
