//go:build amd64 || arm64

package execmem

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// protection returns what may be done at an address, as in "r-x".
func protection(t *testing.T, addr uintptr) string {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &rights); err == nil && start <= addr && addr < end {
			return rights[:3]
		}
	}
	return "---"
}
