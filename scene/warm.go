package scene

import (
	"context"
	"image"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

// Warm compiles the shaders for the shadows of pictures with these options, whatever they show. Call
// it while a model loads, and the first picture comes sooner. A nil device is as for [NewRenderer].
func Warm(ctx context.Context, device *pipeline.Device, o Options) error {
	if err := o.check(); err != nil {
		return err
	}
	r, err := NewRenderer(New(&Mesh{Positions: []sl.Vec3{{}, {X: 1}, {Y: 1}}, Material: &Material{}}), device)
	if err != nil {
		return err
	}
	o.Camera, o.Animations = r.DefaultOrbit(), nil
	s, err := r.subject(&o)
	if err != nil {
		return err
	}
	f, err := newFrame(ctx, &r.gpu, s, &o)
	if err != nil {
		return err
	}
	steps := f.shadowSteps(f.floorKey(), true)
	if f.floorShade != nil {
		f.extent = image.Pt(1, 1) // the floor's code is the same for any picture
		steps = append(steps, f.layFloor(image.NewRGBA(image.Rectangle{Max: f.extent})))
	}
	_, err = f.compile(steps)
	return err
}
