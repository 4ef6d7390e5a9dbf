package execmem

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"syscall"
	"unsafe"
)

// Operations and a status flag of the csops system call.
const (
	csStatus       = 0
	csEntitlements = 7
	csHardened     = 0x10000
)

const entitlement = "com.apple.security.cs.allow-unsigned-executable-memory"

// checkPolicy reads the program's code signature. macOS lets a hardened program map unsigned code,
// and kills it when the code runs, unless it has the entitlement.
func checkPolicy() error {
	if runtime.GOOS == "ios" {
		return errors.New("iOS does not run generated code")
	}
	var status uint32
	if err := csops(csStatus, unsafe.Pointer(&status), unsafe.Sizeof(status)); err != nil {
		return fmt.Errorf("reading the program's code signature: %w", err)
	}
	if status&csHardened == 0 {
		return nil
	}
	plist := make([]byte, 64<<10)
	granted := regexp.MustCompile(`<key>` + regexp.QuoteMeta(entitlement) + `</key>\s*<true\s*/>`)
	if csops(csEntitlements, unsafe.Pointer(&plist[0]), uintptr(len(plist))) != nil || !granted.Match(plist) {
		return errors.New("the program uses the hardened runtime without the entitlement " + entitlement)
	}
	return nil
}

func csops(op uintptr, out unsafe.Pointer, size uintptr) error {
	_, _, errno := syscall.Syscall6(syscall.SYS_CSOPS, uintptr(syscall.Getpid()), op, uintptr(out), size, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
