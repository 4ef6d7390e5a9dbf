package scene

import (
	"cmp"
	"context"
	"image"
	"reflect"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/compiled"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/scene/internal/studio"
	"github.com/kiln/kiln/stages/sl"
)

// gpu keeps what a renderer has made on its device.
type gpu struct {
	device    *pipeline.Device
	pipelines map[variant]*pipeline.Pipeline
	textures  map[textureKey]*pipeline.Image
	images    map[string]*pipeline.Image // by their use
	buffers   map[string][]float32
}

func newGPU(device *pipeline.Device) gpu {
	return gpu{device, map[variant]*pipeline.Pipeline{}, map[textureKey]*pipeline.Image{}, map[string]*pipeline.Image{}, map[string][]float32{}}
}

// recorder takes things from a gpu for one frame. After a failure it returns nils, and err is set.
type recorder struct {
	*gpu
	ctx context.Context
	err error
}

func (r *recorder) keep(img *pipeline.Image, err error) *pipeline.Image {
	r.err = cmp.Or(r.err, err)
	return img
}

// variant is what tells one pipeline from another.
type variant struct {
	vertex, fragment, compute string // entry points
	features                  uint32
	topology                  pipeline.Topology
	cull, mirrored, wire      bool
}

type vertexAttribute struct {
	feature uint32
	layout  func(location int) pipeline.Layout
	values  func(*instance) any
}

// attributes lists a vertex's attributes in the order of their locations.
var attributes = []vertexAttribute{
	{0, pipeline.LayoutOf[sl.Vec3], func(in *instance) any { return in.positions }},
	{shaders.HasNormals, pipeline.LayoutOf[sl.Vec3], func(in *instance) any { return in.normals }},
	{shaders.HasTangents, pipeline.LayoutOf[sl.Vec4], func(in *instance) any { return in.tangents }},
	{shaders.HasColors, pipeline.LayoutOf[sl.Vec4], func(in *instance) any { return in.mesh.Colors }},
	{shaders.HasUVs, pipeline.LayoutOf[sl.Vec2], func(in *instance) any { return in.mesh.UVs }},
	{shaders.HasUVs2, pipeline.LayoutOf[sl.Vec2], func(in *instance) any { return in.mesh.UVs2 }},
}

// noValues stands for an attribute that a shader declares, and does not read for want of its feature.
var noValues any = []sl.Vec4{{}}

// attributes returns those that the vertex shader declares.
func (v variant) attributes() []vertexAttribute {
	if v.vertex == "Silhouette" {
		return attributes[:1]
	}
	return attributes
}

func (v variant) state() pipeline.State {
	if v.compute != "" {
		return pipeline.State{Compute: compiled.Shader(v.compute)}
	}
	s := pipeline.State{
		Vertex: compiled.Shader(v.vertex), Fragment: compiled.Shader(v.fragment),
		Constants: map[uint32]uint32{0: v.features},
		Topology:  v.topology, Clockwise: v.mirrored,
		Depth: pipeline.Depth{Compare: pipeline.GreaterOrEqual},
	}
	for location, a := range v.attributes() {
		if s.Layouts = append(s.Layouts, a.layout(location)); v.features&a.feature != a.feature {
			s.Layouts[location].Stride = 0
		}
	}
	if v.cull {
		s.Cull = pipeline.CullBack
	}
	if v.features&shaders.Blended != 0 {
		over := pipeline.Equation{Dst: pipeline.OneMinusSrcAlpha}
		s.Blend, s.Depth = []pipeline.Blend{{Color: over, Alpha: over}}, pipeline.Depth{Compare: pipeline.Greater, ReadOnly: true}
	}
	if v.wire {
		s.Polygon, s.Depth.Bias, s.Depth.BiasSlope = pipeline.PolygonLine, 256, 1.5
	}
	return s
}

func (r *recorder) pipeline(v variant) *pipeline.Pipeline {
	if r.pipelines[v] == nil && r.err == nil {
		r.pipelines[v], r.err = r.device.NewPipeline(v.state())
	}
	return r.pipelines[v]
}

// image returns the working image for a use, which keeps its contents while its description is the
// same. If data is not nil, that is its memory.
func (r *recorder) image(use string, d pipeline.ImageDesc, data any) *pipeline.Image {
	if img := r.images[use]; img != nil {
		if old := img.Desc(); old.Width == d.Width && old.Height == d.Height && old.Samples == max(d.Samples, 1) {
			return img
		}
	}
	r.images[use] = r.keep(pipeline.NewImage(d, data))
	return r.images[use]
}

// buffer is like image, for n numbers.
func (r *recorder) buffer(use string, n int) []float32 {
	if len(r.buffers[use]) != n {
		r.buffers[use] = make([]float32, n)
		delete(r.images, use)
	}
	return r.buffers[use]
}

func clamped(img *pipeline.Image) pipeline.Texture {
	const edge = pipeline.ClampToEdge
	return pipeline.Texture{Image: img, Sampler: pipeline.Sampler{U: edge, V: edge, W: edge}}
}

// blank returns an image that stands for one which a shader declares, and does not read.
func (r *recorder) blank() *pipeline.Image {
	return r.image("blank", describe(pipeline.R32F, image.Pt(1, 1), 1), nil)
}

// common returns what every pass binds: its transform, and blanks for what not every draw has.
func (r *recorder) common(transform sl.Mat4) []pipeline.Binding {
	bind := []pipeline.Binding{{Name: "Transform", Value: &transform}, {Name: "Indices", Value: noValues}}
	for _, slot := range slots {
		bind = append(bind, pipeline.Binding{Name: slot.name, Value: r.blank()})
	}
	return bind
}

// studio returns the bindings of the environment.
func (r *recorder) studio() []pipeline.Binding {
	square := pipeline.ImageDesc{Format: "R16_SFLOAT", Width: shaders.StudioSide, Height: shaders.StudioSide}
	stack := square
	stack.Type, stack.Depth = pipeline.Image3D, shaders.StudioLevels
	return []pipeline.Binding{
		{Name: "Reflections", Value: clamped(r.image("reflections", stack, studio.Reflections))},
		{Name: "Irradiance", Value: clamped(r.image("irradiance", square, studio.Irradiance()))},
	}
}

// slots describes the maps of a material, in the order of Material.maps.
var slots = [shaders.Slots]struct {
	name   string
	format pipeline.Format
}{
	{"ColorMap", pipeline.RGBA8SRGB}, {"EmissiveMap", pipeline.RGBA8SRGB},
	{"MetallicRoughnessMap", pipeline.RGBA8}, {"NormalMap", pipeline.RGBA8}, {"OcclusionMap", pipeline.RGBA8},
}

type textureKey struct {
	source any // the image.Image or, if that cannot be a key, its *Texture
	format pipeline.Format
}

func (r *recorder) texture(t *Texture, slot int) pipeline.Binding {
	key := textureKey{t, slots[slot].format}
	if reflect.ValueOf(t.Image).Comparable() {
		key.source = t.Image
	}
	if r.textures[key] == nil && r.err == nil {
		r.textures[key] = r.keep(r.device.NewTexture(r.ctx, t.Image, key.format))
	}
	wraps := [...]pipeline.Address{Repeat: pipeline.Repeat, Clamp: pipeline.ClampToEdge, Mirror: pipeline.MirroredRepeat}
	sampler := pipeline.Sampler{U: wraps[t.WrapU], V: wraps[t.WrapV]}
	if t.Nearest {
		sampler.Mag = pipeline.Nearest
	} else if slot == 0 {
		sampler.Anisotropy = 4
	}
	return pipeline.Binding{Name: slots[slot].name, Value: pipeline.Texture{Image: r.textures[key], Sampler: sampler}}
}

func describe(format pipeline.Format, size image.Point, samples int) pipeline.ImageDesc {
	return pipeline.ImageDesc{Format: format, Width: size.X, Height: size.Y, Samples: samples}
}
