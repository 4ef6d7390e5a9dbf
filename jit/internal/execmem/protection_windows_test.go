//go:build amd64 || arm64

package execmem

import (
	"fmt"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

// protection returns what may be done at an address, as in "r-x".
func protection(t *testing.T, addr uintptr) string {
	t.Helper()
	var info windows.MemoryBasicInformation
	if err := windows.VirtualQuery(addr, &info, unsafe.Sizeof(info)); err != nil {
		t.Fatal(err)
	}
	switch {
	case info.State != windows.MEM_COMMIT:
		return "---"
	case info.Protect == windows.PAGE_READWRITE:
		return "rw-"
	case info.Protect == windows.PAGE_EXECUTE_READ:
		return "r-x"
	}
	return fmt.Sprintf("%#x", info.Protect)
}
