package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/pipeline"
)

// maxBuffer is the largest buffer that a shader can address.
const maxBuffer = 1<<31 - 1

// Player plays a trace on a device.
type Player struct {
	trace    *Trace
	device   *pipeline.Device
	buffers  map[string][]byte
	images   map[string]*pipeline.Image
	samplers map[string]pipeline.Sampler
	steps    []pipeline.Step
	// users lists, for each pipeline, the places in steps that wait for it.
	users    map[string][]**pipeline.Pipeline
	commands *pipeline.Commands
	err      error // the first name that led nowhere
}

// NewPlayer gives buffers and images their data. It does not look at the shaders: the first Frame does.
// Frames may write to the trace's files.
func NewPlayer(t *Trace, device *pipeline.Device) (*Player, error) {
	p := &Player{
		trace: t, device: device, buffers: map[string][]byte{}, images: map[string]*pipeline.Image{},
		samplers: map[string]pipeline.Sampler{}, users: map[string][]**pipeline.Pipeline{},
	}
	if err := p.makeResources(); err != nil {
		return nil, err
	}
	for i, pass := range t.Passes {
		p.addPass(pass)
		if p.err != nil {
			return nil, fmt.Errorf("pass %d: %w", i, p.err)
		}
	}
	for _, name := range t.Outputs {
		if _, ok := p.buffers[name]; !ok {
			find(p, p.images, "output", name)
		}
	}
	return p, p.err
}

func (p *Player) makeResources() error {
	taken := map[string]bool{}
	contents := func(d Data) []byte {
		if d.File == "" {
			return d.Hex
		}
		data := find(p, p.trace.Files, "file", d.File)
		if taken[d.File] { // two resources never share memory
			data = slices.Clone(data)
		}
		taken[d.File] = true
		return data
	}
	for name, b := range p.trace.Buffers {
		data := contents(b.Data)
		if data == nil {
			if b.Size < 0 || b.Size > maxBuffer {
				return fmt.Errorf("buffer %q: the size %d is not from 0 to %d", name, b.Size, maxBuffer)
			}
			data = make([]byte, b.Size)
		}
		p.buffers[name] = data
	}
	for name, m := range p.trace.Images {
		if len(m.Size) < 2 || len(m.Size) > 3 {
			return fmt.Errorf("image %q: the size needs two or three numbers", name)
		}
		desc := pipeline.ImageDesc{
			Format: m.Format, Type: m.Type, Width: m.Size[0], Height: m.Size[1],
			Layers: m.Layers, Levels: m.Levels, Samples: m.Samples,
		}
		if len(m.Size) == 3 {
			desc.Depth = m.Size[2]
		}
		var data any
		if bytes := contents(m.Data); len(bytes) > 0 {
			data = bytes
		}
		var err error
		if p.images[name], err = pipeline.NewImage(desc, data); err != nil {
			return fmt.Errorf("image %q: %w", name, err)
		}
	}
	for name, s := range p.trace.Samplers {
		p.samplers[name] = s.state()
	}
	return p.err
}

// find looks a name up, and notes an error if it is missing.
func find[T any](p *Player, m map[string]T, kind, name string) T {
	v, ok := m[name]
	if !ok {
		p.fail("there is no %s named %q", kind, name)
	}
	return v
}

func (p *Player) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *Player) image(name string) *pipeline.Image { return find(p, p.images, "image", name) }
func (p *Player) buffer(name string) []byte         { return find(p, p.buffers, "buffer", name) }

func (p *Player) await(name string, place **pipeline.Pipeline) {
	find(p, p.trace.Pipelines, "pipeline", name)
	p.users[name] = append(p.users[name], place)
}

func (p *Player) addPass(pass Pass) {
	switch n := pass.Dispatch; {
	case pass.Copy != "":
		p.steps = append(p.steps, pipeline.Copy{From: p.image(pass.Copy), To: p.image(pass.To)})
	case n == nil:
		p.steps = append(p.steps, p.rendering(pass))
	case n[1] != 0 && n[2] != 0:
		d := &pipeline.Dispatch{X: n[0], Y: n[1], Z: n[2], Push: []byte(pass.Push), Bind: p.bindings(pass.Bind)}
		p.await(pass.Pipeline, &d.Pipeline)
		p.steps = append(p.steps, d)
	}
}

func (p *Player) rendering(pass Pass) pipeline.Pass {
	out := pipeline.Pass{Draws: make([]pipeline.Draw, 0, len(pass.Draws))}
	for _, a := range pass.Color {
		target := pipeline.Target{Image: p.image(a.Image), Clear: a.Clear, Discard: a.Discard}
		if a.Resolve != "" {
			target.Resolve = p.image(a.Resolve)
		}
		out.Color = append(out.Color, target)
	}
	if a := pass.Depth; a != nil {
		out.Depth = pipeline.DepthTarget{Image: p.image(a.Image), Clear: a.Clear, ClearStencil: a.ClearStencil, Discard: a.Discard}
	}
	for _, d := range pass.Draws {
		if d.Instances == nil || *d.Instances != 0 {
			out.Draws = append(out.Draws, p.draw(d))
			p.await(d.Pipeline, &out.Draws[len(out.Draws)-1].Pipeline)
		}
	}
	return out
}

func (p *Player) draw(d Draw) pipeline.Draw {
	out := pipeline.Draw{
		Count: d.Count, First: d.First, FirstInstance: d.FirstInstance, BaseVertex: d.BaseVertex,
		Push: []byte(d.Push), Bind: p.bindings(d.Bind),
	}
	if d.Instances != nil {
		out.Instances = *d.Instances
	}
	for _, name := range d.VertexBuffers {
		out.Vertices = append(out.Vertices, p.buffer(name))
	}
	if d.Index != nil {
		switch data := p.buffer(d.Index.Buffer); d.Index.Type {
		case "UINT16":
			out.Indices = cast[uint16](data)
		case "UINT32":
			out.Indices = cast[uint32](data)
		default:
			p.fail("the index type is %q: use UINT16 or UINT32", d.Index.Type)
		}
	}
	if v := d.Viewport; v != nil {
		out.Viewports = []pipeline.Viewport{{X: v[0], Y: v[1], Width: v[2], Height: v[3], Depths: &[2]float32{v[4], v[5]}}}
	}
	if s := d.Scissor; s != nil {
		out.Scissors = []image.Rectangle{{Min: image.Pt(s[0], s[1]), Max: image.Pt(s[0]+s[2], s[1]+s[3])}}
	}
	return out
}

func cast[T uint16 | uint32](data []byte) []T {
	n := len(data) / int(unsafe.Sizeof(T(0)))
	if n == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), n)
}

func (p *Player) bindings(list []Bind) []pipeline.Binding {
	out := make([]pipeline.Binding, len(list))
	for i, b := range list {
		out[i] = pipeline.Binding{Set: b.Set, Binding: b.Binding, Element: b.Element, Value: p.resource(b)}
	}
	return out
}

func (p *Player) resource(b Bind) any {
	if name := cmp.Or(b.Uniform, b.Storage); name != "" {
		data := p.buffer(name)
		size := len(data) - b.Offset
		if b.Size != nil {
			size = *b.Size
		}
		if b.Offset < 0 || size < 0 || size > len(data)-b.Offset {
			p.fail("%d bytes at offset %d are not within buffer %q, which has %d", size, b.Offset, name, len(data))
			return nil
		}
		return data[b.Offset:][:size]
	}
	name := cmp.Or(b.Image, b.StorageImage)
	switch {
	case name == "":
		return find(p, p.samplers, "sampler", b.Sampler)
	case b.Sampler == "":
		return p.image(name)
	}
	return pipeline.Texture{Image: p.image(name), Sampler: find(p, p.samplers, "sampler", b.Sampler)}
}

// Frame plays the frame once. The first call also makes the pipelines and records the commands.
func (p *Player) Frame(ctx context.Context) error {
	if p.commands == nil {
		if err := p.record(); err != nil {
			return err
		}
	}
	return p.commands.Run(ctx)
}

func (p *Player) record() (err error) {
	names := slices.Sorted(maps.Keys(p.users))
	errs := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() {
			if err := p.makePipeline(name); err != nil {
				errs[i] = fmt.Errorf("pipeline %q: %w", name, err)
			}
		})
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	p.commands, err = p.device.Record(p.steps...)
	return err
}

func (p *Player) makePipeline(name string) error {
	state, err := p.trace.Pipelines[name].state(p.trace.Files)
	if err != nil {
		return err
	}
	made, err := p.device.NewPipeline(state)
	for _, place := range p.users[name] {
		*place = made
	}
	return err
}

// Output returns the memory of a buffer, or of an image's first level. It returns nil for an unknown name.
func (p *Player) Output(name string) []byte {
	if data, ok := p.buffers[name]; ok {
		return data
	}
	if m := p.images[name]; m != nil {
		return m.Bytes()
	}
	return nil
}

// WriteOutputs writes each of the trace's outputs to dir/NAME.bin.
func (p *Player) WriteOutputs(dir string) error {
	for _, name := range p.trace.Outputs {
		if err := writeFile(dir, name+".bin", p.Output(name)); err != nil {
			return err
		}
	}
	return nil
}
