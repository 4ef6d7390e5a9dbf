package pipeline_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/kiln/kiln/pipeline"
)

var soak = flag.Bool("soak", false, "draw 100,000 frames with 10,000 pipelines in TestSoak")

// usage is what a process holds.
type usage struct{ heap, mappings, mapped, goroutines int }

func measureUsage() usage {
	for range 3 { // cleanups run after a collection, and pools empty in two
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	u := usage{heap: int(stats.HeapAlloc), goroutines: runtime.NumGoroutine()}
	maps, _ := os.ReadFile("/proc/self/maps") // none, except on Linux
	for line := range bytes.Lines(maps) {
		var from, to uint64
		var access string
		if _, err := fmt.Sscanf(string(line), "%x-%x %s", &from, &to, &access); err == nil && access[2] == 'x' {
			u.mapped += int(to - from)
		}
		u.mappings++
	}
	return u
}

// Each pipeline is new, and the first is drawn with again and again, long after it has left the cache.
func TestSoak(t *testing.T) {
	r := newRig(t, pipeline.Options{Threads: 2})
	pipelines, frames := 10_000, 10
	if !*soak {
		r.ShrinkCache(64)
		pipelines, frames = 1024, 2
	}
	words := make([]uint32, 130*2)
	out := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.R32Uint, Width: 130, Height: 2}, words))
	var first *pipeline.Commands
	var half usage
	for n := range uint32(pipelines) {
		p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Fragment: basic("Whole"), Constants: map[uint32]uint32{7: n + 1}})
		pass := into(out, pipeline.Draw{Pipeline: p, Count: 3})
		if n == 0 {
			first = r.record(pass)
		}
		for range frames - 1 {
			r.run(pass)
		}
		expect(t, words, func(int) uint32 { return n + 1 })
		r.check(first.Run(t.Context()))
		expect(t, words, func(int) uint32 { return 1 })
		if int(n)+1 == pipelines/2 {
			half = measureUsage()
		}
	}
	end := measureUsage()
	t.Logf("halfway %+v, at the end %+v", half, end)
	if end.heap > half.heap*5/4 || end.mapped > half.mapped+256<<10 || end.mappings > half.mappings*5/4+32 || end.goroutines > half.goroutines {
		t.Errorf("the process grew from %+v to %+v", half, end)
	}
	runtime.KeepAlive(r)
}
