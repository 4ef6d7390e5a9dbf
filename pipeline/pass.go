package pipeline

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"reflect"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

// A passRecorder turns a Pass into the rasterizer's.
type passRecorder struct {
	*recorder
	pass    raster.Pass
	images  []*Image // that the pass writes
	formats raster.Targets

	buffers   [][]byte // room for the draws' vertex buffers
	views     []raster.Viewport
	viewports map[string]*raster.Viewports
	routines  []*jit.Lazy
}

type passCommand struct{ plan *raster.Plan }

func (c passCommand) run(r *runner) error { return r.renderer.Run(c.plan, r.threads, r.stop) }

func (p Pass) record(base *recorder) error {
	r := &passRecorder{recorder: base, viewports: map[string]*raster.Viewports{}}
	if err := r.attach(&p); err != nil {
		return err
	}
	r.formats = r.pass.Targets()
	r.begin(p.Bind, r.images)
	buffers := 0
	for i := range p.Draws {
		buffers += len(p.Draws[i].Vertices)
	}
	r.buffers, r.pass.Draws = make([][]byte, buffers), make([]raster.Draw, len(p.Draws))
	sources := make([]front.Source, len(p.Draws))
	for i := range p.Draws {
		if err := r.draw(&p.Draws[i], &sources[i], &r.pass.Draws[i]); err != nil {
			return fmt.Errorf("draw %d: %w", i, err)
		}
	}
	plan, err := raster.Prepare(r.commands.device.routines, &r.pass)
	if err != nil {
		return err
	}
	r.want(plan.Routines()...)
	for i := range sources {
		r.routines = sources[i].AppendRoutines(r.routines[:0])
		r.want(r.routines...)
	}
	r.add(passCommand{plan})
	return nil
}

// attach checks the targets and sets the pass's attachments and size.
func (r *passRecorder) attach(p *Pass) error {
	if len(p.Color) > raster.MaxTargets {
		return kilnerr.Unsupported("a pass has at most %d colour targets, not %d", raster.MaxTargets, len(p.Color))
	}
	r.pass.Color = make([]raster.Attachment, len(p.Color))
	for i, t := range p.Color {
		if t == (Target{}) {
			continue
		}
		if err := r.attachColor(&r.pass.Color[i], t); err != nil {
			return fmt.Errorf("colour target %d: %w", i, err)
		}
	}
	if p.Depth != (DepthTarget{}) {
		if err := r.attachDepth(p.Depth); err != nil {
			return fmt.Errorf("the depth target: %w", err)
		}
	}
	switch size := image.Pt(r.pass.Width, r.pass.Height); {
	case len(r.images) == 0 && (p.Size.X <= 0 || p.Size.Y <= 0):
		return kilnerr.Invalid("a pass needs a target or a Size")
	case len(r.images) == 0:
		r.pass.Width, r.pass.Height, r.pass.Layers, r.pass.Samples = p.Size.X, p.Size.Y, 1, 1
	case p.Size != image.Point{} && p.Size != size:
		return kilnerr.Invalid("the pass's Size is %v, and its targets' is %v", p.Size, size)
	}
	return nil
}

// write adds an image to those that the pass writes. The first sets its size.
func (r *passRecorder) write(m *Image, resolve bool) error {
	if !m.valid() {
		return errNoImage
	}
	p, v := &r.pass, &m.view
	if len(r.images) == 0 {
		p.Width, p.Height, p.Layers, p.Samples = v.Width, v.Height, v.Depth, v.Samples
	}
	samples := p.Samples
	if resolve {
		samples = 1
	}
	if v.Width != p.Width || v.Height != p.Height || v.Depth != p.Layers || v.Samples != samples {
		return kilnerr.Invalid("it has %dx%d pixels, %d layers and %d samples, and the pass needs %dx%d, %d and %d",
			v.Width, v.Height, v.Depth, v.Samples, p.Width, p.Height, p.Layers, samples)
	}
	for _, other := range r.images {
		if m.overlaps(other, 1) {
			return kilnerr.Invalid("it overlaps another target of the pass")
		}
	}
	r.images = append(r.images, m)
	return nil
}

func (r *passRecorder) attachColor(a *raster.Attachment, t Target) error {
	if err := r.write(t.Image, false); err != nil {
		return err
	}
	*a = raster.Attachment{Surface: surfaceOf(&t.Image.view), Clear: t.Clear != nil, Discard: t.Discard}
	if a.Format.DepthBits() != 0 {
		return kilnerr.Invalid("%v is a depth format: make the image the pass's Depth", a.Format)
	}
	if a.Clear {
		a.ClearValue = t.Clear.words(a.Format.Class())
	}
	if t.Resolve == nil {
		return nil
	}
	if err := r.write(t.Resolve, true); err != nil {
		return fmt.Errorf("its Resolve: %w", err)
	}
	if a.Resolve = new(surfaceOf(&t.Resolve.view)); a.Resolve.Format != a.Format {
		return kilnerr.Invalid("its format is %v, and that of its Resolve %v", a.Format, a.Resolve.Format)
	}
	return nil
}

// words returns the bits that a shader would write.
func (c *Color) words(class format.Class) (words [4]uint32) {
	for i, x := range c {
		switch {
		case class == format.Float && math.IsNaN(x):
			words[i] = ir.CanonicalNaN
		case class == format.Float:
			words[i] = math.Float32bits(float32(x))
		case math.IsNaN(x):
		case class == format.Int:
			words[i] = uint32(int32(min(max(x, math.MinInt32), math.MaxInt32)))
		default:
			words[i] = uint32(min(max(x, 0), math.MaxUint32))
		}
	}
	return words
}

func (r *passRecorder) attachDepth(t DepthTarget) error {
	if err := r.write(t.Image, false); err != nil {
		return err
	}
	a := &raster.Attachment{Surface: surfaceOf(&t.Image.view), Clear: t.Clear != nil, Discard: t.Discard}
	switch {
	case a.Format.DepthBits() == 0:
		return kilnerr.Invalid("%v is not a depth format, as %s is", a.Format, D32F)
	case a.Clear && !(*t.Clear >= 0 && *t.Clear <= 1):
		return kilnerr.Invalid("it is cleared to %v, outside 0 to 1", *t.Clear)
	case a.Clear:
		a.ClearValue[0] = math.Float32bits(*t.Clear)
	}
	if r.pass.Depth = a; a.Format.HasStencil() {
		r.pass.Stencil = &raster.Attachment{Surface: surfaceOf(&t.Image.stencil), Clear: t.ClearStencil != nil, Discard: t.Discard}
		if t.ClearStencil != nil {
			r.pass.Stencil.ClearValue[0] = uint32(*t.ClearStencil)
		}
	}
	return nil
}

// draw records d as a source and the rasterizer's draw of it.
func (r *passRecorder) draw(d *Draw, source *front.Source, out *raster.Draw) error {
	if err := r.check(d.Pipeline, true); err != nil {
		return err
	}
	tables, err := r.bind(d.Pipeline, d.Push, d.Bind)
	if err != nil {
		return err
	}
	v, err := r.variant(d.Pipeline, &r.formats, d.Query != nil)
	if err != nil {
		return err
	}
	s := &source.Draw
	s.Tables, s.Counted = [front.NumStages]stages.Table(tables[:]), d.Query != nil
	s.Count, s.First, s.Instances, s.FirstInstance, s.BaseVertex = d.Count, d.First, cmp.Or(d.Instances, 1), d.FirstInstance, d.BaseVertex
	s.Buffers, r.buffers = r.buffers[:len(d.Vertices)], r.buffers[len(d.Vertices):]
	for i, vertices := range d.Vertices {
		if s.Buffers[i], err = bufferBytes(vertices); err != nil {
			return fmt.Errorf("vertex buffer %d: %w", i, err)
		}
	}
	if s.Indices, s.IndexSize, err = indexBytes(d.Indices); err != nil {
		return err
	}
	if s.Viewports, err = r.viewportsOf(d); err != nil {
		return err
	}
	*out = raster.Draw{Program: v.raster, Source: source, Viewports: s.Viewports, Table: ir.SliceAddr(tables[stages.Fragment])}
	if d.Query != nil {
		t := r.tally(d.Query)
		t.sources, out.Counters = append(t.sources, source), &t.counters
	}
	return source.Init(v.front)
}

func indexBytes(indices any) (data []byte, size int, err error) {
	if indices == nil {
		return nil, 0, nil
	}
	t := reflect.TypeOf(indices)
	if t.Kind() != reflect.Slice || t.Elem().Kind() != reflect.Uint16 && t.Elem().Kind() != reflect.Uint32 {
		return nil, 0, kilnerr.Invalid("Indices is a %v: use a []uint16 or a []uint32", t)
	}
	data, err = bufferBytes(indices)
	return data, int(t.Elem().Size()), err
}

// viewportsOf returns a draw's viewports. Draws that have the same get the same value.
func (r *passRecorder) viewportsOf(d *Draw) (*raster.Viewports, error) {
	n := max(len(d.Viewports), len(d.Scissors), 1)
	switch {
	case n > raster.MaxViewports:
		return nil, kilnerr.Unsupported("a draw has at most %d viewports and scissors, not %d", raster.MaxViewports, n)
	case len(d.Viewports) > 0 && len(d.Scissors) > 1 && len(d.Scissors) != len(d.Viewports):
		return nil, kilnerr.Invalid("%d viewports need as many scissors, or one, not %d", len(d.Viewports), len(d.Scissors))
	}
	r.views = r.views[:0]
	for i := range n {
		v := raster.Viewport{Width: float32(r.pass.Width), Height: float32(r.pass.Height), Far: 1}
		if len(d.Viewports) > 0 {
			var err error
			if v, err = d.Viewports[i].raster(); err != nil {
				return nil, fmt.Errorf("viewport %d: %w", i, err)
			}
		}
		if v.Scissor = image.Rect(0, 0, r.pass.Width, r.pass.Height); len(d.Scissors) > 0 {
			v.Scissor = d.Scissors[i%len(d.Scissors)]
		}
		r.views = append(r.views, v)
	}
	key := rawBytes(r.views)
	made := r.viewports[string(key)]
	if made == nil {
		made = raster.NewViewports(r.views, r.pass.Width, r.pass.Height)
		r.viewports[string(key)] = made
	}
	return made, nil
}

// maxViewport bounds the coordinates of a viewport's edges.
const maxViewport = 1 << 20

func (v Viewport) raster() (raster.Viewport, error) {
	out := raster.Viewport{X: v.X, Y: v.Y, Width: v.Width, Height: v.Height, Far: 1}
	if v.Depths != nil {
		out.Near, out.Far = v.Depths[0], v.Depths[1]
	}
	switch bottom := v.Y + v.Height; {
	case !(v.Width >= 0 && max(-v.X, v.X+v.Width, v.Y, -v.Y, bottom, -bottom) <= maxViewport):
		return out, kilnerr.Invalid("it is %vx%v at (%v, %v), and needs a Width of 0 or more and edges within ±%d", v.Width, v.Height, v.X, v.Y, maxViewport)
	case !(min(out.Near, out.Far) >= 0 && max(out.Near, out.Far) <= 1):
		return out, kilnerr.Invalid("its Depths, %v, are outside 0 to 1", *v.Depths)
	}
	return out, nil
}
