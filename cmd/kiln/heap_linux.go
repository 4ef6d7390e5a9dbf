package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// prepareHeap puts the start of the heap on huge pages, and holds the collector off until that is
// full. Page faults and collections are otherwise a third of the time that a small picture takes.
func prepareHeap() {
	const size, leastHeap = 64 << 20, 4 << 20 // the collector starts at leastHeap, scaled by GOGC
	if os.Getenv("GOGC") != "" {
		return
	}
	percent := debug.SetGCPercent(-1)
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // only advice
	debug.SetGCPercent(100 * size / leastHeap)
	runtime.GC() // frees those pages, untouched, for all that follows
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, percent)
}
