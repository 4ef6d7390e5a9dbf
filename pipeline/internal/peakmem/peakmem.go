// Package peakmem tells benchmarks how much resident memory some work takes. It measures only on Linux.
package peakmem

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

// A Baseline is the resident memory before the work, in kB, or zero if it is not known.
type Baseline int

// Watch gives unused memory back to the system and resets the process's peak.
func Watch() Baseline {
	runtime.GC()
	debug.FreeOSMemory()
	if os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) != nil {
		return 0
	}
	return Baseline(peak())
}

// Report reports how far the peak has risen.
func (before Baseline) Report(b *testing.B) {
	if before > 0 {
		b.ReportMetric(float64(peak()-int(before))/1024, "peak-MB")
	}
}

func peak() (kB int) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kB) // zero if it is missing
	return kB
}
