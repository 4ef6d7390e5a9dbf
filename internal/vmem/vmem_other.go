//go:build !linux && !darwin && !windows

package vmem

// Reserve returns a block of size bytes.
func Reserve(size int) (*Block, error) {
	return &Block{Bytes: Aligned(size, 64)}, nil
}
