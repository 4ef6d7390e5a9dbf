// Package jit compiles routines written against package ir to machine code, and runs them.
// It is part of the engine and is not kept compatible.
//
// Two environment variables show what it does. KILN_DUMP=DIR writes each routine's IR as built, its IR
// as optimized, and its assembly. KILN_PERFMAP=1 names routines for Linux perf.
package jit

import (
	"fmt"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/internal/execmem"
	"github.com/kiln/kiln/jit/internal/lower"
	"github.com/kiln/kiln/jit/internal/mach"
	"github.com/kiln/kiln/jit/internal/opt"
	"github.com/kiln/kiln/jit/internal/portable"
	"github.com/kiln/kiln/jit/ir"
)

// backends holds the native back ends that are built for this architecture.
var backends [len(isas)]func(*lower.Job) *mach.Object

// Compile turns fn, which it does not change, into a routine. fn must be at least as wide as a native
// back end's vectors. A panic in the compiler is returned as an error.
func Compile(isa ISA, fn *ir.Func) (*Routine, error) {
	if err := isa.Check(); err != nil {
		return nil, err
	}
	dir := dumpDir()
	out, err := translate(isa, fn, dir != "")
	if dir != "" {
		out.dump(dir, fn.Name)
	}
	if err != nil {
		return nil, err
	}
	if isa == Portable {
		return &Routine{name: fn.Name, portable: out.portable, frameSize: out.portable.FrameBytes()}, nil
	}
	code, err := execmem.Map(out.object.Text)
	if err != nil {
		return nil, fmt.Errorf("routine %s: %w", fn.Name, err)
	}
	nameForPerf(code.Addr(), len(out.object.Text), fn.Name)
	return &Routine{name: fn.Name, code: code, resume: out.object.Resume, frameSize: out.object.FrameSize}, nil
}

// A Listing shows a routine at each step of its compilation.
type Listing struct {
	Built     string // the IR as built
	Optimized string // the IR as the back end gets it
	Assembly  string
}

// Explain compiles fn as Compile does, and returns the steps instead of a routine. The back end
// needs to be of this architecture, but not to be able to run here.
func Explain(isa ISA, fn *ir.Func) (Listing, error) {
	if isa != Portable && (int(isa) >= len(isas) || backends[isa] == nil) {
		return Listing{}, isa.Check()
	}
	out, err := translate(isa, fn, true)
	return out.Listing, err
}

// translation is a routine that is compiled but not mapped.
type translation struct {
	Listing
	object   *mach.Object
	portable *portable.Program
}

// translate returns as much of the listing as it has, even with an error.
func translate(isa ISA, fn *ir.Func, listing bool) (out translation, err error) {
	job := lower.Job{Func: fn, Listing: listing, Pass: "optimize"}
	defer catch(&job.Pass, fn.Name, &err)
	if isa != Portable && fn.Lanes < isa.Lanes() {
		return out, kilnerr.Invalid("routine %s has %d lanes, and %v needs at least %d", fn.Name, fn.Lanes, isa, isa.Lanes())
	}
	if listing {
		out.Built = fn.String()
	}
	if job.Func, err = opt.Optimize(fn); err != nil {
		return out, err
	}
	if listing {
		out.Optimized = job.Func.String()
	}
	if isa != Portable {
		out.object = backends[isa](&job)
		out.Assembly = out.object.Listing
		return out, nil
	}
	job.Pass = "portable"
	if out.portable, err = portable.Compile(job.Func); err == nil && listing {
		out.Assembly = out.portable.String()
	}
	return out, err
}

// catch, when deferred, turns a panic into an error that names the pass and the routine.
func catch(pass *string, routine string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error in pass %s of routine %s: %v (%s)", *pass, routine, r, panicSite())
	}
}
