package gallery

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/sl"
	"github.com/kiln/kiln/stages/spirv"
)

// Shader returns an exhibit that fills the picture with the first fragment shader in a Go file, and compiles it again
// whenever the file changes. The shader may take an sl.Vec2, which runs from (0, 0) at the top left to (1, 1), and may declare
// the uniforms Time (float32, in seconds), Size (sl.Vec2, in pixels) and Eye (sl.Vec3, a camera that circles the origin).
func Shader(path string) Entry {
	return Entry{filepath.Base(path), "your shader", func(_ context.Context, device *pipeline.Device) (Exhibit, error) {
		l := &live{stage: stage{device: device, distance: 4, pitch: 20}, path: path}
		l.vertex = l.shader("Fullscreen")
		return l, l.err
	}}
}

type live struct {
	stage
	path    string
	vertex  pipeline.Shader
	source  []byte
	working *pipeline.Pipeline // from the last source that compiled
	problem error              // with this source
}

// Draw goes on drawing the last shader that worked, while it returns the error in a later one.
func (l *live) Draw(ctx context.Context, frame *image.RGBA, v View) error {
	if source, err := os.ReadFile(l.path); err != nil {
		l.source, l.problem = nil, err
	} else if l.source == nil || !bytes.Equal(source, l.source) {
		l.source, l.problem = source, l.compile()
	}
	if l.working == nil {
		return l.problem
	}
	color, err := pipeline.ImageOf(frame, pipeline.RGBA8SRGB)
	if err != nil {
		return err
	}
	size := frame.Rect.Size()
	err = l.device.Run(ctx, pipeline.Pass{
		Color: []pipeline.Target{{Image: color, Clear: &pipeline.Color{0, 0, 0, 1}}},
		Draws: []pipeline.Draw{{Pipeline: l.working, Count: 3, Bind: []pipeline.Binding{
			{Name: "Time", Value: []float32{float32(v.Time)}},
			{Name: "Size", Value: []sl.Vec2{sl.V2(float32(size.X), float32(size.Y))}},
			{Name: "Eye", Value: []sl.Vec3{l.frame(size, v).Eye}},
		}}},
	})
	if err != nil { // such as an endless loop, which is not worth another try
		l.working, l.problem = nil, fmt.Errorf("%s: %w", filepath.Base(l.path), err)
	}
	return l.problem
}

func (l *live) compile() error {
	module, err := goshader.CompileFS(os.DirFS(filepath.Dir(l.path)), filepath.Base(l.path))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(module.EntryPoints, func(e spirv.EntryPoint) bool { return e.Stage == spirv.Fragment })
	if i < 0 {
		return fmt.Errorf("%s has no function marked //kiln:fragment", filepath.Base(l.path))
	}
	p, err := l.device.NewPipeline(pipeline.State{
		Vertex: l.vertex, Fragment: pipeline.Shader{SPIRV: module.Bytes(), Entry: module.EntryPoints[i].Name},
		Blend: []pipeline.Blend{{Keep: pipeline.Alpha}},
	})
	if err == nil {
		l.working = p
	}
	return err
}
