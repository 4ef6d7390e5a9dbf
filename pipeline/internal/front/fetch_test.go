//go:build linux || darwin

package front_test

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/pipeline"
)

// guarded returns n bytes that lie directly before a page that cannot be read.
func guarded(t testing.TB, n int) []byte {
	page := os.Getpagesize()
	end := (n/page + 1) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = unix.Munmap(memory) })
		err = unix.Mprotect(memory[end:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return memory[end-n : end : end]
}

// A vertex beyond the last whole one reads as that one, and as zero bytes if none is whole.
func TestFetchIsBounded(t *testing.T) {
	const offset, stride, count = 5, 11, 100
	scattered := []uint32{1 << 31, 1<<32 - 1, 1<<30 + 7, 3, 40_000}
	onEachBackend(t, func(r rig) {
		for channels, f := range []pipeline.Format{1: "R8_USCALED", "R8G8_USCALED", "R8G8B8_USCALED", "R8G8B8A8_USCALED"} {
			if channels == 0 {
				continue
			}
			p := r.pipeline(pipeline.State{
				Vertex: shader("Fetch"), Fragment: shader("Show"), Topology: pipeline.PointList,
				Layouts: []pipeline.Layout{{Stride: stride, Attributes: []pipeline.Attribute{{Format: f, Offset: offset}}}},
			})
			for _, whole := range []int{0, 1, 16, 47, 48, count} {
				data := guarded(r, max((whole-1)*stride+offset+channels, offset))
				for i := range data {
					data[i] = byte(i*7 + 1)
				}
				want := make([][4]float32, side*side)
				fetch := func(v uint32) {
					value := [4]float32{3: 1}
					for c := range channels {
						if value[c] = 0; whole > 0 {
							value[c] = float32(data[int(min(v, uint32(whole-1)))*stride+offset+c])
						}
					}
					want[v&0xffff] = value
				}
				for v := range uint32(count) {
					fetch(v)
				}
				for _, v := range scattered {
					fetch(v)
				}
				r.expect(fmt.Sprint(f, " ", whole), r.draw(
					pipeline.Draw{Pipeline: p, Vertices: []any{data}, Count: count},
					pipeline.Draw{Pipeline: p, Vertices: []any{data}, Count: len(scattered), Indices: scattered},
				), want)
			}
		}
	})
}
