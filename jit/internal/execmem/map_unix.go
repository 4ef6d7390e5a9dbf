//go:build unix && (amd64 || arm64)

package execmem

import "golang.org/x/sys/unix"

func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|mapFlags)
}

func seal(mem []byte) error {
	if err := unix.Mprotect(mem, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return err
	}
	syncInstructions(mem)
	return nil
}

// release ignores failure, which leaves the pages mapped and harms nothing.
func release(mem []byte) { _ = unix.Munmap(mem) }
