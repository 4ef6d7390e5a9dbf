//go:build linux || darwin

package vmem

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// Reserve returns a block of size bytes. It lies outside Go's heap, so it does not put off collections,
// and in huge pages where the system grants them, which spares a first frame thousands of page faults.
func Reserve(size int) (*Block, error) {
	all, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving %d bytes of working memory: %w", size, err)
	}
	adviseHuge(all)
	b := &Block{Bytes: alignUp(all, size, hugePage)}
	runtime.AddCleanup(b, func(all []byte) { _ = unix.Munmap(all) }, all)
	return b, nil
}
