//go:build amd64 || arm64

package execmem

import "unsafe"

// call has a frame and a stack check, so that a loop of calls can be preempted between them.
//
//go:noescape
func call(code uintptr, frame unsafe.Pointer) uint32
