// Package execmem maps machine code and calls it. It is part of the engine and is not kept compatible.
//
// Pages are written and then made executable: none is ever both.
package execmem

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// Code is machine code in executable memory. The collector unmaps it once the Code is unreachable.
type Code struct{ mem []byte }

// Check reports whether this process may run generated code. It runs none to find out.
var Check = sync.OnceValue(func() error {
	if err := checkPolicy(); err != nil {
		return err
	}
	mem, err := load(make([]byte, 4))
	if err == nil {
		release(mem)
	}
	return err
})

// Map copies text, which must not be empty, to the start of fresh pages and makes them executable.
func Map(text []byte) (*Code, error) {
	mem, err := load(text)
	if err != nil {
		return nil, err
	}
	c := &Code{mem}
	runtime.AddCleanup(c, release, mem)
	return c, nil
}

func load(text []byte) ([]byte, error) {
	mem, err := reserve(len(text))
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes for code: %w", len(text), err)
	}
	copy(mem, text)
	if err := seal(mem); err != nil {
		release(mem)
		return nil, fmt.Errorf("making code executable: %w", err)
	}
	return mem, nil
}

// Addr returns the address of the code's first byte.
func (c *Code) Addr() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(c.mem))) }

// Call runs the code from the given offset, and returns its result.
//
// On amd64 the code gets frame in BP, returns its result in AX, and may change any register but SP.
// On arm64 it gets frame in R0, returns its result in R0, and leaves SP, R18 and R28 to R30 alone.
// It must not use the stack. The collector cannot stop it, so it must return soon.
func (c *Code) Call(offset int, frame unsafe.Pointer) uint32 {
	result := call(c.Addr()+uintptr(offset), frame)
	runtime.KeepAlive(c)
	return result
}
