//go:build (linux || windows) && (amd64 || arm64)

package execmem

import (
	"runtime"
	"testing"
	"time"
)

func TestCodeIsExecutableAndNotWritable(t *testing.T) {
	const size = 200_000
	mem, err := reserve(size)
	if err != nil {
		t.Fatal(err)
	}
	defer release(mem)
	if got := protection(t, (&Code{mem}).Addr()); got != "rw-" {
		t.Errorf("before it is sealed, code is %s", got)
	}
	code := mustMap(t, make([]byte, size))
	for _, offset := range []uintptr{0, size - 1} {
		if got := protection(t, code.Addr()+offset); got != "r-x" {
			t.Errorf("byte %d of the code is %s", offset, got)
		}
	}
	runtime.KeepAlive(code)
}

func TestCodeIsReleasedOnlyWhenUnreachable(t *testing.T) {
	kept, dropped := mustMap(t, adding(1)), mustMap(t, adding(2)).Addr()
	for tries := 0; protection(t, dropped) == "r-x"; tries++ {
		if tries == 1000 {
			t.Fatal("unreachable code stays mapped")
		}
		runtime.GC()
		time.Sleep(time.Millisecond) // cleanups run on a goroutine of their own
	}
	if got := protection(t, kept.Addr()); got != "r-x" {
		t.Errorf("reachable code is %s", got)
	}
	runtime.KeepAlive(kept)
}
