package samebytes

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/pipeline"
)

var (
	update   = flag.Bool("update", false, "record the fastest back end's hashes, and check the others against them")
	pictures = flag.String("pictures", "", "a folder to write each back end's pictures to")
)

const hashFile = "testdata/hashes.txt"

func newGPU(t *testing.T, o pipeline.Options) gpu {
	device, err := pipeline.NewDevice(o)
	g := gpu{t, device}
	g.check(err)
	return g
}

// line renders a frame, and returns its line of the file of hashes.
func (f frame) line(g gpu) string {
	data := f.render(g)
	if backend, _ := g.device.Backend(); *pictures != "" {
		var file bytes.Buffer
		g.check(png.Encode(&file, &image.NRGBA{Pix: data, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}))
		g.check(os.WriteFile(filepath.Join(*pictures, fmt.Sprintf("%s.%s.png", f.name, backend)), file.Bytes(), 0o644))
	}
	return fmt.Sprintf("%x  %s", sha256.Sum256(data), f.name)
}

func (f frame) mustMatch(g gpu) {
	recorded, err := os.ReadFile(hashFile)
	g.check(err)
	if line := f.line(g); !strings.Contains(string(recorded), line) {
		g.Errorf("%s has no line\n%s", hashFile, line)
	}
}

func TestFramesHaveTheRecordedHashes(t *testing.T) {
	backends := pipeline.Backends()
	if *update {
		g, lines := newGPU(t, pipeline.Options{Backend: backends[0]}), ""
		for _, f := range frames {
			lines += f.line(g) + "\n"
		}
		g.check(os.WriteFile(hashFile, []byte(lines), 0o644))
	}
	for i, backend := range backends {
		threadCounts := []int{1, 2, 7}
		if i > 0 || testing.Short() {
			threadCounts = []int{3 + i}
		}
		for _, threads := range threadCounts {
			t.Run(fmt.Sprintf("%s/%d", backend, threads), func(t *testing.T) {
				g := newGPU(t, pipeline.Options{Backend: backend, Threads: threads})
				for _, f := range frames {
					f.mustMatch(g)
				}
			})
		}
	}
}
