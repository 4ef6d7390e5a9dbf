//go:build amd64 || arm64

package samebytes

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/pipeline"
)

// refuse makes mmap and mprotect fail from now on, in this process, if they ask for all the given rights.
func refuse(rights uint32) error {
	const (
		load, and  = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
		equal, ret = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K

		number, thirdArgument = 0, 32 // in struct seccomp_data
	)
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: equal, K: unix.SYS_MMAP, Jt: 1},
		{Code: equal, K: unix.SYS_MPROTECT, Jf: 4},
		{Code: load, K: thirdArgument},
		{Code: and, K: rights},
		{Code: equal, K: rights, Jf: 1},
		{Code: ret, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: ret, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	return nil
}

// underFilter runs the calling test again in a child process that refuses the given rights, and
// there calls body with the back end that the parent would choose.
func underFilter(t *testing.T, rights uint32, body func(native pipeline.Backend)) {
	const variable = "KILN_TEST_NATIVE_BACKEND"
	if native := os.Getenv(variable); native != "" {
		if err := refuse(rights); err != nil {
			t.Skip("no seccomp: ", err)
		}
		body(pipeline.Backend(native))
		return
	}
	native := pipeline.Backends()[0]
	if native == pipeline.Portable {
		t.Skip("no native back end runs here")
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+string(native), "KILN_ISA=")
	switch out, err := child.CombinedOutput(); {
	case errors.Is(err, unix.ENOEXEC), strings.Contains(string(out), "--- SKIP"): // as under an emulator
		t.Skipf("%v\n%s", err, out)
	case err != nil || !strings.Contains(string(out), "--- PASS"):
		t.Errorf("%v\n%s", err, out)
	}
}

func TestFallsBackWhereExecutableMemoryIsRefused(t *testing.T) {
	underFilter(t, unix.PROT_EXEC, func(native pipeline.Backend) {
		g := newGPU(t, pipeline.Options{})
		if backend, why := g.device.Backend(); backend != pipeline.Portable || !strings.Contains(why, "executable memory") {
			t.Errorf("the back end is %s, because %s", backend, why)
		}
		if list := pipeline.Backends(); !slices.Equal(list, []pipeline.Backend{pipeline.Portable}) {
			t.Errorf("the back ends are %v", list)
		}
		if _, err := pipeline.NewDevice(pipeline.Options{Backend: native}); !errors.Is(err, pipeline.ErrUnsupported) || !errors.Is(err, unix.EPERM) {
			t.Errorf("asking for %s gives %v", native, err)
		}
		frames[0].mustMatch(g)
	})
}

func TestNoPageIsWritableAndExecutable(t *testing.T) {
	underFilter(t, unix.PROT_WRITE|unix.PROT_EXEC, func(native pipeline.Backend) {
		frames[0].mustMatch(newGPU(t, pipeline.Options{Backend: native}))
	})
}
