package scene

import (
	"cmp"
	"context"
	"image"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/geom"
)

// Render draws the scene once. To draw it many times, use a [Renderer].
func (s *Scene) Render(ctx context.Context, o Options) (*Picture, error) {
	r, err := NewRenderer(s, nil)
	if err != nil {
		return nil, err
	}
	return r.Render(ctx, o)
}

// Renderer draws one scene again and again, keeping its textures, pipelines and working images.
// It borrows the scene: after changing that, make a new Renderer, which compiles nothing again if
// it has the same device. Goroutines may share a Renderer, and take turns.
type Renderer struct {
	mu   sync.Mutex
	rest *pose
	gpu  gpu

	// The last pose, and the last subject of a steady camera.
	posed, steadied []*Animation
	time            float64
	pose            *pose
	steady          *subject

	floor floorKey // what gpu's shade of the floor shows
}

var sharedDevice = sync.OnceValues(func() (*pipeline.Device, error) { return pipeline.NewDevice(pipeline.Options{}) })

// NewRenderer checks a scene and prepares to draw it. A nil device is one that the package shares.
func NewRenderer(s *Scene, device *pipeline.Device) (*Renderer, error) {
	t, err := newTree(s)
	if err != nil {
		return nil, err
	}
	rest, err := t.at(nil, 0)
	if err == nil && device == nil {
		device, err = sharedDevice()
	}
	if err != nil {
		return nil, err
	}
	return &Renderer{rest: rest, pose: rest, gpu: newGPU(device)}, nil
}

// DefaultOrbit returns the camera that a nil [Options].Camera stands for: a three-quarter view
// from a little above, or one nearly face-on if the model is flat.
func (r *Renderer) DefaultOrbit() Orbit { return r.rest.defaultOrbit() }

// Render draws a new picture.
func (r *Renderer) Render(ctx context.Context, o Options) (*Picture, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	width, height := o.size()
	p := &Picture{RGBA: image.NewRGBA(image.Rect(0, 0, width, height))}
	if o.Data {
		p.Data = &Data{}
	}
	if err := r.draw(ctx, p, o); err != nil {
		return nil, err
	}
	return p, nil
}

// Draw replaces the pixels of dst, which may be a sub-image. It ignores o's Width, Height and Data.
func (r *Renderer) Draw(ctx context.Context, dst *image.RGBA, o Options) error {
	if dst == nil {
		return kilnerr.Invalid("the image to draw into is nil")
	}
	if dst.Rect.Empty() {
		return nil
	}
	if dst.Stride%4 != 0 || len(dst.Pix) < dst.Stride*(dst.Rect.Dy()-1)+4*dst.Rect.Dx() || dst.Stride < 4*dst.Rect.Dx() {
		return kilnerr.Invalid("the image to draw into has %d bytes in rows of %d, which do not fit its bounds %v", len(dst.Pix), dst.Stride, dst.Rect)
	}
	o.Width, o.Height = dst.Rect.Dx(), dst.Rect.Dy()
	if err := o.check(); err != nil {
		return err
	}
	return r.draw(ctx, &Picture{RGBA: dst}, o)
}

func (r *Renderer) draw(ctx context.Context, p *Picture, o Options) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o.Camera == nil {
		o.Camera = r.DefaultOrbit()
	}
	s, err := r.subject(&o)
	if err != nil {
		return err
	}
	f, err := newFrame(ctx, &r.gpu, s, &o)
	if err != nil {
		return err
	}
	floor := f.floorKey()
	shadows := f.shadowSteps(floor, floor != r.floor)
	if r.floor = (floorKey{}); f.err != nil {
		return f.err
	}
	// The picture's pipelines are made and compiled while its shadows are drawn.
	done := make(chan error, 1)
	go func() { done <- f.device.Run(ctx, shadows...) }()
	picture, err := f.record(p)
	if err := cmp.Or(<-done, err); err != nil {
		return err
	}
	r.floor = floor
	return picture.Run(ctx)
}

// subject poses the scene, and measures what the camera is to frame.
func (r *Renderer) subject(o *Options) (subject, error) {
	if !slices.Equal(o.Animations, r.posed) || len(o.Animations) > 0 && o.Time != r.time {
		p, err := r.rest.at(o.Animations, o.Time)
		if err != nil {
			return subject{}, err
		}
		r.pose, r.posed, r.time = p, slices.Clone(o.Animations), o.Time
	}
	if orbit, ok := o.Camera.(*Orbit); ok && orbit != nil {
		o.Camera = *orbit
	}
	if orbit, _ := o.Camera.(Orbit); !orbit.Steady {
		return newSubject(r.pose, r.pose.box, r.pose.box.Size().Length()/2), nil
	}
	if r.steady == nil || !slices.Equal(o.Animations, r.steadied) {
		s, err := r.sweep(o.Animations)
		if err != nil {
			return subject{}, err
		}
		r.steady, r.steadied = &s, slices.Clone(o.Animations)
	}
	return subject{r.pose, r.steady.box, r.steady.radius}, nil
}

// sweep measures the space that the scene passes through while the animations play.
func (r *Renderer) sweep(animations []*Animation) (subject, error) {
	const moments = 24
	duration := duration(animations)
	each := func(visit func(*pose)) error {
		if duration == 0 {
			visit(r.pose)
			return nil
		}
		for i := range moments + 1 {
			p, err := r.rest.at(animations, duration*float64(i)/moments)
			if err != nil {
				return err
			}
			visit(p)
		}
		return nil
	}
	box, radius := geom.EmptyBox(), 0.0
	if err := each(func(p *pose) { box.Union(p.box) }); err != nil {
		return subject{}, err
	}
	err := each(func(p *pose) {
		for _, in := range p.instances {
			radius = max(radius, geom.Radius(in.points, in.world, box.Center()))
		}
	})
	return newSubject(r.pose, box, radius), err
}

func newSubject(p *pose, box geom.Box, radius float64) subject {
	if box.Empty() {
		box, radius = geom.Box{}, 0
	}
	if radius == 0 { // one point, or nothing
		radius = max(1, box.Center().Length()/1024)
	}
	return subject{p, box, radius}
}
