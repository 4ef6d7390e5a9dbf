package scenes

import (
	"embed"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/kiln/kiln/bench/internal/scenes/shaders"
	"github.com/kiln/kiln/bench/internal/trace"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/sl"
)

//go:embed shaders/*.go
var source embed.FS

var loadShaders = sync.OnceValues(func() (*goshader.Package, error) { return goshader.Load(source, "shaders") })

// A builder writes a trace. Most of its methods return the name that they were given.
type builder struct {
	*trace.Trace
	Options
	random  *rand.Rand
	shaders *goshader.Package
	err     error
}

func (b *builder) between(lo, hi float32) float32 { return sl.Mix(lo, hi, b.random.Float32()) }

func (b *builder) color(lo, hi float32) sl.Vec3 {
	return sl.V3(b.between(lo, hi), b.between(lo, hi), b.between(lo, hi))
}

// bytes returns plain data as a shader reads it.
func (b *builder) bytes(data any) []byte {
	raw, err := binary.Append(nil, binary.LittleEndian, data)
	b.err = errors.Join(b.err, err)
	return raw
}

func (b *builder) file(name string, data any) trace.Data {
	b.Files[name+".bin"] = b.bytes(data)
	return trace.Data{File: name + ".bin"}
}

func (b *builder) buffer(name string, data any) string {
	b.Buffers[name] = trace.Buffer{Data: b.file(name, data)}
	return name
}

func (b *builder) image(name string, m trace.Image) string {
	b.Images[name] = m
	return name
}

// target adds an image of the frame's size.
func (b *builder) target(name string, format pipeline.Format, samples int) string {
	return b.image(name, trace.Image{Format: format, Size: []int{b.Width, b.Height}, Samples: samples})
}

func (b *builder) sampler(name string, s trace.Sampler) string {
	b.Samplers[name] = s
	return name
}

// texture adds a picture with all its levels, and binds it with a trilinear sampler.
func (b *builder) texture(binding int, name string, format pipeline.Format, p picture) trace.Bind {
	data, levels := p.mipmapped()
	return trace.Bind{
		Binding: binding,
		Image:   b.image(name, trace.Image{Data: b.file(name, data), Format: format, Size: []int{p.size, p.size}, Levels: levels}),
		Sampler: b.sampler("trilinear", trace.Sampler{Mag: pipeline.Linear, Min: pipeline.Linear, Mip: pipeline.Linear}),
	}
}

// pipeline adds a pipeline whose stages are given as the names of functions in package shaders.
func (b *builder) pipeline(name string, p trace.Pipeline) string {
	for extension, stage := range map[string]*string{
		"vert": &p.Vertex, "tesc": &p.TessControl, "tese": &p.TessEval, "geom": &p.Geometry, "frag": &p.Fragment,
	} {
		if *stage == "" {
			continue
		}
		m, err := b.shaders.Compile(goshader.Options{Entry: *stage, EntryName: "main"})
		if b.err = errors.Join(b.err, err); err == nil {
			*stage = name + "." + extension + ".spv"
			b.Files[*stage] = m.Bytes()
		}
	}
	b.Pipelines[name] = p
	return name
}

// opaque describes a pipeline for solid models.
func opaque(vertex, fragment string) trace.Pipeline {
	layout := trace.VertexBuffer{Stride: 32, Attributes: []trace.Attribute{
		{Location: 0, Format: pipeline.RGB32F}, {Location: 1, Format: pipeline.RGB32F, Offset: 12}, {Location: 2, Format: pipeline.RG32F, Offset: 24},
	}}
	return trace.Pipeline{Vertex: vertex, Fragment: fragment, VertexBuffers: []trace.VertexBuffer{layout}, Cull: pipeline.CullBack, Depth: &trace.Depth{}}
}

// fullscreen returns a draw that runs a fragment shader on every pixel.
func (b *builder) fullscreen(name, fragment string, bind ...trace.Bind) []trace.Draw {
	return []trace.Draw{{Pipeline: b.pipeline(name, trace.Pipeline{Vertex: "Fullscreen", Fragment: fragment}), Count: 3, Bind: bind}}
}

// camera binds the frame's uniforms.
func (b *builder) camera(eye, target sl.Vec3) trace.Bind {
	eye = eye.Add(b.color(-0.05, 0.05))
	lens := sl.Perspective(sl.Radians(56), float32(b.Width)/float32(b.Height), 0.2, 100)
	return trace.Bind{Binding: 0, Uniform: b.buffer("frame", shaders.View{
		ViewProj:  lens.Mul(sl.LookAt(eye, target, up)),
		LightProj: sl.Orthographic(-12, 12, -12, 12, 0, 40).Mul(sl.LookAt(shaders.Sun, sl.Vec3{}, up)),
		Eye:       eye,
		Time:      b.between(0, 0.3),
	})}
}

// A thing is a model in the trace's buffers, with its place and tint.
type thing struct {
	geometry trace.Draw
	shaders.Placement
}

// upload returns the part of a draw that names a model.
func (b *builder) upload(name string, m model) trace.Draw {
	var indices any = m.indices
	indexType := "UINT32"
	if len(m.vertices) < 1<<16 {
		short := make([]uint16, len(m.indices))
		for i, index := range m.indices {
			short[i] = uint16(index)
		}
		indices, indexType = short, "UINT16"
	}
	return trace.Draw{
		VertexBuffers: []string{b.buffer(name, m.vertices)}, Count: len(m.indices),
		Index: &trace.Index{Buffer: b.buffer(name+"_index", indices), Type: indexType},
	}
}

// draws draws things with one pipeline and one set of bindings.
func (b *builder) draws(pipeline string, bind []trace.Bind, things ...thing) (list []trace.Draw) {
	for _, t := range things {
		d := t.geometry
		d.Pipeline, d.Bind, d.Push = pipeline, bind, b.bytes(t.Placement)
		list = append(list, d)
	}
	return list
}

// A screen describes the last pass.
type screen struct {
	format  pipeline.Format
	samples int // 0 without multisampling
	depth   bool
}

var (
	flat  = screen{format: pipeline.RGBA8}
	solid = screen{format: pipeline.RGBA8, depth: true}
)

// depth adds a depth buffer that lasts for one pass.
func (b *builder) depth(samples int) *trace.DepthAttachment {
	return &trace.DepthAttachment{Image: b.target("z", pipeline.D32F, samples), Clear: new(float32(1)), Discard: true}
}

// present adds the pass that draws the output.
func (b *builder) present(s screen, draws []trace.Draw) {
	color := trace.Attachment{Image: b.target(Output, s.format, 0), Clear: &pipeline.Color{0.10, 0.12, 0.16, 1}}
	if s.samples > 0 {
		color.Image, color.Resolve, color.Discard = b.target("samples", s.format, s.samples), Output, true
	}
	pass := trace.Pass{Color: []trace.Attachment{color}, Draws: draws}
	if s.depth {
		pass.Depth = b.depth(s.samples)
	}
	b.Passes = append(b.Passes, pass)
}
