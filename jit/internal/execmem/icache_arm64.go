//go:build unix

package execmem

import (
	"runtime"
	"unsafe"
)

// syncInstructions makes freshly written code visible to every core's instruction fetch.
// mem starts on a page.
func syncInstructions(mem []byte) {
	line := uintptr(64) // all of Apple's cores; macOS does not let programs ask
	if runtime.GOOS != "darwin" {
		ctr := cacheType()
		line = 4 << min(ctr&15, ctr>>16&15)
	}
	start := uintptr(unsafe.Pointer(&mem[0]))
	flushLines(start, start+uintptr(len(mem)), line)
}

// cacheType reads CTR_EL0, which holds the sizes of the smallest instruction and data cache lines.
func cacheType() uint64

func flushLines(start, end, line uintptr)
