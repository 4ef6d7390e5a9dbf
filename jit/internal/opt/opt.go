// Package opt turns a routine as built into the lowered form that back ends take.
// It is part of the engine and is not kept compatible.
//
// Most passes copy the routine through a writer, which folds constants, shares common
// subexpressions, drops unreachable code and keeps variables in SSA form as it goes.
package opt

import (
	"fmt"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
)

// A pass returns a new routine, or its argument, which every pass but the first may change.
type pass struct {
	name string
	run  func(*ir.Func) *ir.Func
}

// Each comment says what holds from that pass on. The passes after it rely on that.
var passes = []pass{
	{"promote", promote}, // no variables or unreachable code
	{"dead", removeDead},
	{"unroll", unroll},
	{"arrays", lowerArrays}, // no array declarations
	{"mask", maskBranches},  // no branch on which lanes disagree; shapes are final but for Scalar
	{"dead", removeDead},
	{"place", place}, // scalars and vectors are told apart
	{"hoist", hoist},
}

// Optimize returns the lowered form of f, which it leaves as it is. A routine that exceeds
// a limit, or whose lanes disagree on a value that must be uniform, gives an error.
func Optimize(f *ir.Func) (*ir.Func, error) { return Trace(f, nil) }

// Trace is Optimize, calling after (unless it is nil) with the result of each pass.
func Trace(f *ir.Func, after func(pass string, f *ir.Func)) (result *ir.Func, err error) {
	name, current := f.Name, ""
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			result, err = nil, fmt.Errorf("routine %s: %w", name, r.err)
		default:
			panic(fmt.Sprintf("routine %s, pass %s: %v", name, current, r))
		}
	}()
	if f.Lowered {
		return f, nil
	}
	for i, p := range passes {
		current = p.name
		checkLimits(f)
		old := f.Code
		if f = p.run(f); after != nil {
			after(p.name, f)
		} else if i > 0 && &old[0] != &f.Code[0] {
			spareCode.Put(&old)
		}
	}
	return f, nil
}

// A refusal unwinds a pass that cannot go on.
type refusal struct{ err error }

func invalid(format string, args ...any) { panic(refusal{kilnerr.Invalid(format, args...)}) }

func tooLarge(format string, args ...any) { panic(refusal{kilnerr.Unsupported(format, args...)}) }

func checkLimits(f *ir.Func) {
	if len(f.Code) > ir.MaxInstructions {
		tooLarge("more than %d instructions", ir.MaxInstructions)
	}
	if f.Frame > ir.MaxFrameBytes {
		tooLarge("more than %d bytes of local memory", ir.MaxFrameBytes)
	}
}

// maxEffort bounds the steps of a pass that are not linear in the routine's size:
// those that grow with branches times variables, or with the nesting of loops.
const maxEffort = 1 << 27

// An effort counts such steps.
type effort int

func (e *effort) spend(steps int) {
	if *e += effort(steps); *e > maxEffort {
		tooLarge("control flow is too complex to compile")
	}
}
