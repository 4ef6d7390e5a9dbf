//go:build linux || darwin

package pipeline_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/pipeline"
)

func TestAFaultIsAnError(t *testing.T) {
	readOnly := irtest.Guarded(t, os.Getpagesize(), true)
	if err := unix.Mprotect(readOnly, unix.PROT_READ); err != nil {
		t.Fatal(err)
	}
	target := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA8, Width: 16, Height: 16}, readOnly))
	onEachBackend(t, func(r rig) {
		scan := pipeline.Dispatch{Pipeline: r.pipeline(pipeline.State{Compute: basic("Scan")}), X: 9, Bind: []pipeline.Binding{{Name: "Words", Value: readOnly}}}
		for _, step := range []pipeline.Step{scan, into(target, r.screen("Tinted", texel{}))} {
			if err := r.Run(r.Context(), step); err == nil || !strings.Contains(err.Error(), "memory") {
				r.Errorf("a %T that writes to read-only memory gave %v", step, err)
			}
		}
		out, texels := floatImage(4, 4, 1)
		r.run(into(out, r.screen("Tinted", texel{1})))
		expect(r, texels, func(int) texel { return texel{1} })
	})
}
