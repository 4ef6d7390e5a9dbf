// Package vmem gives large blocks of memory that cost nothing until they are touched.
// It is part of the engine and is not kept compatible.
package vmem

import "unsafe"

// A Block is zeroed memory. It lasts while the Block is reachable: Bytes alone may not keep it.
type Block struct {
	Bytes []byte
}

// Aligned returns size zeroed bytes from Go's heap that start on a multiple of align, a power of two.
func Aligned(size, align int) []byte {
	return alignUp(make([]byte, size+align), size, align)
}

func alignUp(b []byte, size, align int) []byte {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) & uintptr(align-1))
	return b[skip : skip+size : skip+size]
}
