package jit

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"unicode"
)

func dumpDir() string { return os.Getenv("KILN_DUMP") }

// dumped numbers the dumped routines, whose names need not differ.
var dumped atomic.Int64

// dump writes NNN-NAME.built.ir, NNN-NAME.opt.ir and NNN-NAME.s. A failure is logged, and stops nothing.
func (l *Listing) dump(dir, name string) {
	stem := filepath.Join(dir, fmt.Sprintf("%03d-%s", dumped.Add(1), plainName(name)))
	err := os.MkdirAll(dir, 0o755)
	for suffix, text := range map[string]string{".built.ir": l.Built, ".opt.ir": l.Optimized, ".s": l.Assembly} {
		if err == nil {
			err = os.WriteFile(stem+suffix, []byte(text), 0o644)
		}
	}
	if err != nil {
		log.Printf("KILN_DUMP: %v", err)
	}
}

// plainName makes a routine's name, which may come from a shader, fit for a file name or a line of text.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.') {
			return r
		}
		return '_'
	}, name[:min(len(name), 80)])
}

// nameForPerf adds a routine to the file in which Linux perf looks for the names of generated code.
func nameForPerf(addr uintptr, size int, name string) {
	if runtime.GOOS != "linux" || os.Getenv("KILN_PERFMAP") != "1" {
		return
	}
	f, err := os.OpenFile(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, err = fmt.Fprintf(f, "%x %x kiln:%s\n", addr, size, plainName(name))
		_ = f.Close() // nothing is buffered
	}
	if err != nil {
		log.Printf("KILN_PERFMAP: %v", err)
	}
}

// panicSite, called during a panic, returns the first few callers outside the runtime of what panicked.
func panicSite() string {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	var sites []string
	for more := true; more && len(sites) < 4; {
		var f runtime.Frame
		if f, more = frames.Next(); !strings.HasPrefix(f.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line))
		}
	}
	return strings.Join(sites, " < ")
}
