package pipeline

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
)

// Backend is a kind of code that shaders are compiled to. All give the same bytes.
type Backend string

// The back ends.
const (
	AVX512   Backend = "avx512"
	AVX2     Backend = "avx2"
	NEON     Backend = "neon"
	Portable Backend = "portable"
)

// Backends lists those that this process can use, fastest first.
func Backends() []Backend {
	var list []Backend
	for _, isa := range jit.Available() {
		list = append(list, Backend(isa.String()))
	}
	return list
}

const (
	maxThreads     = 1024
	cachedRoutines = 2048
)

// Options configures a device. The zero value is right for most programs.
type Options struct {
	// Threads is the most goroutines that one run works on. The default is GOMAXPROCS.
	Threads int
	// Backend forces a back end. The default is $KILN_ISA, or else the fastest.
	Backend Backend
}

// Device compiles and runs work. It serves many goroutines at once, and needs no closing.
type Device struct {
	threads  int
	why      string
	routines *jit.Cache
	shaders  shaderCache
	idle     atomic.Pointer[runner]
}

// NewDevice makes a device.
func NewDevice(o Options) (*Device, error) {
	if o.Threads < 0 || o.Threads > maxThreads {
		return nil, kilnerr.Invalid("a device has up to %d threads, not %d", maxThreads, o.Threads)
	}
	isa, err := jit.Choose(string(o.Backend))
	if err != nil {
		return nil, err
	}
	d := &Device{threads: o.Threads, routines: jit.NewCache(isa, cachedRoutines), why: "it is the fastest that this CPU can run"}
	if d.threads == 0 {
		d.threads = runtime.GOMAXPROCS(0)
	}
	switch {
	case o.Backend != "":
		d.why = "Options.Backend names it"
	case os.Getenv("KILN_ISA") != "":
		d.why = "KILN_ISA names it"
	case isa == jit.Portable:
		d.why = jit.Fallback().Error()
	}
	return d, nil
}

var errNoDevice = kilnerr.Invalid("the device was not made by NewDevice")

func (d *Device) valid() bool { return d != nil && d.routines != nil }

// Backend returns the back end in use and a sentence that says why.
func (d *Device) Backend() (b Backend, why string) {
	if !d.valid() {
		return "", errNoDevice.Error()
	}
	return Backend(d.routines.ISA().String()), d.why
}

// Stats counts what a device has compiled.
type Stats struct {
	Shaders, Routines int
	// CompileTime is summed over all threads.
	CompileTime time.Duration
}

// Stats returns the totals so far.
func (d *Device) Stats() Stats {
	if !d.valid() {
		return Stats{}
	}
	s := d.routines.Stats()
	return Stats{int(d.shaders.loaded.Load()), s.Routines, s.CompileTime + time.Duration(d.shaders.nanoseconds.Load())}
}
