package gallery

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"image"
	"math"
	"sync"

	"github.com/kiln/kiln/demo/internal/gallery/shaders"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/sl"
	"github.com/kiln/kiln/stages/spirv"
)

//go:embed shaders/*.go
var source embed.FS

var compileShaders = sync.OnceValues(func() (*spirv.Module, error) { return goshader.CompileFS(source, "shaders") })

// A stage is what the exhibits that use the pipeline directly have in common: a camera, and images of the frame's size.
type stage struct {
	device *pipeline.Device
	err    error // of making pipelines

	// The camera, before the user moves it.
	target               sl.Vec3
	distance, yaw, pitch float64

	bind   []pipeline.Binding
	images map[pipeline.ImageDesc]*pipeline.Image
}

func (s *stage) shader(entry string) pipeline.Shader {
	module, err := compileShaders()
	if err != nil {
		s.err = err
		return pipeline.Shader{}
	}
	return pipeline.Shader{SPIRV: module.Bytes(), Entry: entry}
}

func (s *stage) pipeline(state pipeline.State) *pipeline.Pipeline {
	if s.err != nil {
		return nil
	}
	p, err := s.device.NewPipeline(state)
	s.err = err
	return p
}

// backdrop returns a draw of the background, which is to come first, and binds the noise that outdoor shaders use.
func (s *stage) backdrop(ctx context.Context, fragment string) pipeline.Draw {
	noise, err := s.device.NewTexture(ctx, noiseTile(), pipeline.RGBA8)
	s.bind, s.err = []pipeline.Binding{{Name: "Noise", Value: noise}}, cmp.Or(s.err, err)
	return pipeline.Draw{Count: 3, Pipeline: s.pipeline(pipeline.State{Vertex: s.shader("Fullscreen"), Fragment: s.shader(fragment)})}
}

// frame returns the uniforms for a view.
func (s *stage) frame(size image.Point, v View) shaders.FrameData {
	const fieldOfView = 0.75
	yaw, pitch := sl.Radians(float32(s.yaw+v.Yaw)), sl.Radians(float32(max(-89, min(s.pitch+v.Pitch, 89))))
	distance := float32(s.distance / math.Exp2(v.Zoom))
	back := sl.V3(sl.Sin(yaw)*sl.Cos(pitch), sl.Sin(pitch), sl.Cos(yaw)*sl.Cos(pitch))
	right, height := sl.V3(sl.Cos(yaw), 0, -sl.Sin(yaw)), 2*sl.Tan(fieldOfView/2)
	pan := right.Scale(float32(v.Pan[0])).Add(back.Cross(right).Scale(float32(v.Pan[1])))
	target := s.target.Add(pan.Scale(height * float32(s.distance)))
	eye := target.Add(back.Scale(distance))
	if s.bind != nil { // outdoors, where nothing lies under the ground
		eye.Y = max(eye.Y, 0.3)
	}
	viewProj := sl.Perspective(fieldOfView, float32(size.X)/float32(size.Y), distance/50, distance+float32(8*s.distance)).
		Mul(sl.LookAt(eye, target, sl.V3(0, 1, 0)))
	return shaders.FrameData{ViewProj: viewProj, Unproject: viewProj.Inverse(), Eye: eye, Time: float32(v.Time), Detail: float32(size.Y) / height}
}

// scratch returns an image that is kept until the frame's size changes.
func (s *stage) scratch(size image.Point, desc pipeline.ImageDesc) (_ *pipeline.Image, err error) {
	desc.Width, desc.Height = size.X, size.Y
	if s.images == nil {
		s.images = map[pipeline.ImageDesc]*pipeline.Image{}
	}
	for old := range s.images {
		if image.Pt(old.Width, old.Height) != size {
			delete(s.images, old)
		}
	}
	if s.images[desc] == nil {
		s.images[desc], err = pipeline.NewImage(desc, nil)
	}
	return s.images[desc], err
}

// draw runs one multisampled pass into a frame.
func (s *stage) draw(ctx context.Context, frame *image.RGBA, v View, draws ...pipeline.Draw) error {
	size := frame.Rect.Size()
	color, err1 := pipeline.ImageOf(frame, pipeline.RGBA8SRGB)
	samples, err2 := s.scratch(size, pipeline.ImageDesc{Format: pipeline.RGBA8SRGB, Samples: 4})
	depth, err3 := s.scratch(size, pipeline.ImageDesc{Format: pipeline.D32F, Samples: 4})
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	return s.device.Run(ctx, pipeline.Pass{
		Color: []pipeline.Target{{Image: samples, Clear: &pipeline.Color{}, Resolve: color, Discard: true}},
		Depth: pipeline.DepthTarget{Image: depth, Clear: new(float32(1)), Discard: true},
		Bind:  append([]pipeline.Binding{{Name: "Frame", Value: s.frame(size, v)}}, s.bind...),
		Draws: draws,
	})
}

var nearer = pipeline.Depth{Compare: pipeline.Less}
