// Package pipeline is a GPU in a Go package: it runs SPIR-V shaders of all six stages on the CPU, with Vulkan 1.3's
// meaning (clip depth 0 to 1, y down, the top-left fill rule, the first vertex provokes).
//
// A [Device] makes a [Pipeline] from a [State]. Work is plain data: a list of steps, each a [Pass] of draws, a
// [Dispatch], a [Copy] or a [MakeMips]. [Device.Run] checks and runs such a list once, and [Device.Record] keeps it
// to be run many times. Each step sees all that earlier ones wrote.
//
// A buffer is any slice of plain data: sized integers, floats, and arrays and structs of those, with no pointer,
// bool or int. An [Image] may use the memory of an *image.RGBA or of a slice. Neither is copied: work borrows them,
// so do not touch them while it runs. Structs given as uniforms or push constants are copied when recorded.
//
// Enumerations hold Vulkan's names without their prefix, and the empty string picks the default.
//
// No call panics on bad input. An error matches [ErrInvalid] or [ErrUnsupported], unless it is the context's.
package pipeline

import "github.com/kiln/kiln/internal/kilnerr"

var (
	// ErrInvalid marks input that is malformed or breaks a rule.
	ErrInvalid = kilnerr.ErrInvalid
	// ErrUnsupported marks input that needs a feature Kiln lacks, or exceeds a limit.
	ErrUnsupported = kilnerr.ErrUnsupported
)
