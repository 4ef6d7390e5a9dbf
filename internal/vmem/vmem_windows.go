package vmem

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Reserve returns a block of size bytes. It lies outside Go's heap, so it does not put off collections,
// and a system that has no room for it gives an error.
func Reserve(size int) (*Block, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, fmt.Errorf("reserving %d bytes of working memory: %w", size, err)
	}
	b := &Block{Bytes: unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), size)}
	runtime.AddCleanup(b, func(start uintptr) { _ = windows.VirtualFree(start, 0, windows.MEM_RELEASE) }, start)
	return b, nil
}
