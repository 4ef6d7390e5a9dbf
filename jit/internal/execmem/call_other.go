//go:build !amd64 && !arm64

package execmem

import "unsafe"

func call(uintptr, unsafe.Pointer) uint32 { panic("execmem: Map cannot succeed on this CPU") }
