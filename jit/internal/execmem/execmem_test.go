//go:build (unix || windows) && (amd64 || arm64)

package execmem

import (
	"encoding/binary"
	"runtime"
	"sync"
	"testing"
	"unsafe"
)

// adding returns code that adds n to the word in its frame, and returns the sum.
func adding(n uint8) []byte {
	if runtime.GOARCH == "amd64" {
		return []byte{0x8b, 0x45, 0, 0x05, n, 0, 0, 0, 0xc3} // mov eax, [rbp]; add eax, n; ret
	}
	code, _ := binary.Append(nil, binary.LittleEndian, []uint32{0xb9400000, 0x11000000 | uint32(n)<<10, 0xd65f03c0}) // ldr w0, [x0]; add w0, w0, n; ret
	return code
}

func mustMap(t *testing.T, text []byte) *Code {
	t.Helper()
	if err := Check(); err != nil {
		t.Skip(err)
	}
	code, err := Map(text)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestCallsAtAnOffset(t *testing.T) {
	const offset = 70_000
	text := make([]byte, offset)
	copy(text, adding(1))
	code, word := mustMap(t, append(text, adding(2)...)), uint32(40)
	if first, second := code.Call(0, unsafe.Pointer(&word)), code.Call(offset, unsafe.Pointer(&word)); first != 41 || second != 42 {
		t.Errorf("got %d and %d, want 41 and 42", first, second)
	}
}

// Addresses are used again as code is released, so stale instructions would show.
func TestNewCodeIsSeenByOtherGoroutines(t *testing.T) {
	var callers sync.WaitGroup
	for n := range 500 {
		code := mustMap(t, adding(uint8(n)))
		callers.Go(func() {
			if got := code.Call(0, unsafe.Pointer(new(uint32))); got != uint32(n%256) {
				t.Errorf("routine %d gives %d", n, got)
			}
		})
		if n%50 == 0 {
			runtime.GC()
		}
	}
	callers.Wait()
}
