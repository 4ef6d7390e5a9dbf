//go:build unix

package execmem

// syncInstructions has nothing to do: x86 keeps its instruction cache coherent.
func syncInstructions([]byte) {}
