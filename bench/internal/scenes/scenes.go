// Package scenes builds the benchmark's frames as traces. Each is heavy on a different part of a renderer.
package scenes

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln/bench/internal/scenes/shaders"
	"github.com/kiln/kiln/bench/internal/trace"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

// Output names the one output of every scene: an opaque picture of four bytes a pixel, red first.
const Output = "color"

// Scene is one frame.
type Scene struct {
	Name, About string
	build       func(*builder)
}

// All lists the scenes.
var All = []Scene{
	{"mesh", "one lit mesh of 100,000 triangles", mesh},
	{"scan", "two million triangles, most smaller than a pixel", scan},
	{"msaa", "a textured mesh with 4x multisampling and a resolve", msaa},
	{"city", "2,500 small textured draws, with overdraw and clipping", city},
	{"pbr", "metallic-roughness shading: four lights, three maps, an sRGB target", pbr},
	{"shadow", "a 2048x2048 shadow map, and nine filtered comparisons a pixel", shadow},
	{"sprites", "6,000 instanced, blended sprites, about six deep", sprites},
	{"raymarch", "a distance field: divergent loops, calls and arithmetic", raymarch},
	{"deferred", "three targets, sixteen lights in half floats, a blur and a tone map", deferred},
	{"crowd", "400 instances, skinned by four bones from a storage buffer", crowd},
	{"terrain", "1,024 patches, tessellated by distance and displaced", terrain},
	{"grass", "100,000 points that a geometry shader grows into blades", grass},
}

// Options says how to build a scene.
type Options struct {
	Width, Height int
	// Seed moves the camera and changes the geometry and the textures, but not the amount of work.
	Seed uint64
}

// Build makes the scene's data and compiles its shaders.
func (s Scene) Build(o Options) (*trace.Trace, error) {
	loaded, err := loadShaders()
	if err != nil {
		return nil, err
	}
	b := &builder{
		Options: o, shaders: loaded, random: rand.New(rand.NewPCG(o.Seed, uint64(crc32.ChecksumIEEE([]byte(s.Name))))),
		Trace: &trace.Trace{
			Buffers: map[string]trace.Buffer{}, Images: map[string]trace.Image{}, Samplers: map[string]trace.Sampler{},
			Pipelines: map[string]trace.Pipeline{}, Files: map[string][]byte{}, Outputs: []string{Output},
		},
	}
	s.build(b)
	return b.Trace, b.err
}

// detail is the highest frequency in a texture of colours.
const detail = 128

var (
	origin  sl.Vec3
	clamped = [3]pipeline.Address{pipeline.ClampToEdge, pipeline.ClampToEdge, pipeline.ClampToEdge}
)

// tinted leaves a model where it is.
func tinted(geometry trace.Draw, r, g, b float32) thing {
	return thing{geometry, shaders.Placement{Model: sl.Identity(), Tint: sl.V4(r, g, b, 1)}}
}

// scaled places a white model.
func scaled(geometry trace.Draw, at sl.Vec3, scale float32) thing {
	return thing{geometry, shaders.Placement{Model: placed(at, sl.Splat3(scale), 0), Tint: sl.Splat4(1)}}
}

func (b *builder) buildings(side int) (things []thing) {
	cube := b.upload("cube", box())
	for _, lot := range b.town(side) {
		things = append(things, thing{cube, lot})
	}
	return things
}

func (b *builder) litKnot(knot thing) {
	lit := b.pipeline("lit", opaque("Mesh", "Lit"))
	b.present(solid, b.draws(lit, []trace.Bind{b.camera(sl.V3(0, 0.5, 6), origin)}, knot))
}

func mesh(b *builder) { b.litKnot(tinted(b.upload("knot", b.knot(1000, 50)), 0.9, 0.5, 0.2)) }

func scan(b *builder) { b.litKnot(tinted(b.upload("knot", b.knot(4000, 250)), 0.7, 0.7, 0.8)) }

func msaa(b *builder) {
	textured := b.pipeline("textured", opaque("Mesh", "Textured"))
	bind := []trace.Bind{b.camera(sl.V3(0, 0.5, 6), origin), b.texture(1, "albedo", pipeline.RGBA8, b.noise(512, detail))}
	b.present(screen{format: pipeline.RGBA8, samples: 4, depth: true}, b.draws(textured, bind, tinted(b.upload("knot", b.knot(1000, 50)), 1, 1, 1)))
}

func city(b *builder) {
	const walls = 8
	textured := b.pipeline("textured", opaque("Mesh", "Textured"))
	view := b.camera(sl.V3(0.5, 3, 22), sl.V3(-1, 0, 15))
	things := slices.Insert(b.buildings(50), 0, scaled(b.upload("ground", plane(40)), origin, 30))
	var draws []trace.Draw
	for i := range walls {
		wall := b.texture(1, fmt.Sprint("wall", i), pipeline.RGBA8, b.noise(256, detail))
		draws = append(draws, b.draws(textured, []trace.Bind{view, wall}, things[i*len(things)/walls:(i+1)*len(things)/walls]...)...)
	}
	b.present(solid, draws)
}

func pbr(b *builder) {
	bind := []trace.Bind{
		b.camera(sl.V3(0, 3, 5.5), sl.V3(0, 0, 0.5)),
		b.texture(1, "albedo", pipeline.RGBA8SRGB, b.noise(1024, detail)),
		b.texture(2, "normals", pipeline.RGBA8, b.noise(1024, detail)),
		b.texture(3, "rough", pipeline.RGBA8, b.noise(1024, detail)),
	}
	ball, things := b.upload("ball", sphere(64, 32)), []thing{scaled(b.upload("ground", plane(6)), sl.V3(0, -0.6, 0), 14)}
	for i := range 7 * 5 {
		t := scaled(ball, sl.V3(float32(i%7-3), 0, float32(i/7-2)).Scale(1.4), 0.6)
		t.Tint = b.color(0.4, 1).Vec4(1)
		things = append(things, t)
	}
	b.present(screen{format: pipeline.RGBA8SRGB, depth: true}, b.draws(b.pipeline("pbr", opaque("Mesh", "PBR")), bind, things...))
}

func shadow(b *builder) {
	view := b.camera(sl.V3(7, 6, 9), origin)
	things := append(b.buildings(14),
		scaled(b.upload("knot", b.knot(400, 24)), sl.V3(0, 3.5, 0), 0.8), scaled(b.upload("ground", plane(1)), origin, 8.4))
	caster := opaque("Caster", "")
	caster.DepthBias.Slope = 3
	depths := b.image("map", trace.Image{Format: pipeline.D32F, Size: []int{shaders.ShadowSize, shaders.ShadowSize}})
	b.Passes = append(b.Passes, trace.Pass{
		Depth: &trace.DepthAttachment{Image: depths, Clear: new(float32(1))},
		Draws: b.draws(b.pipeline("caster", caster), []trace.Bind{view}, things...),
	})
	pcf := b.sampler("pcf", trace.Sampler{Mag: pipeline.Linear, Min: pipeline.Linear, Compare: pipeline.LessOrEqual, Address: clamped})
	bind := []trace.Bind{view, {Binding: 1, Image: depths, Sampler: pcf}}
	b.present(solid, b.draws(b.pipeline("shadowed", opaque("Mesh", "Shadowed")), bind, things...))
}

func sprites(b *builder) {
	instances := make([][2]sl.Vec4, 6000)
	for i := range instances {
		instances[i] = [2]sl.Vec4{sl.V4(b.between(-1, 1), b.between(-1, 1), b.between(8, 36), b.between(0, 6.3)), b.color(0.3, 1).Vec4(b.between(0.3, 1))}
	}
	sprite := b.pipeline("sprite", trace.Pipeline{
		Vertex: "Sprite", Fragment: "SpriteColor", Topology: pipeline.TriangleStrip,
		VertexBuffers: []trace.VertexBuffer{{Stride: 32, PerInstance: true, Attributes: []trace.Attribute{
			{Location: 0, Format: pipeline.RGBA32F}, {Location: 1, Format: pipeline.RGBA32F, Offset: 16},
		}}},
		Blend: []trace.Blend{{Color: [3]string{"SRC_ALPHA", "ADD", "ONE_MINUS_SRC_ALPHA"}, Alpha: [3]string{"ONE", "ADD", "ONE_MINUS_SRC_ALPHA"}}},
	})
	puff := b.texture(1, "puff", pipeline.RGBA8, b.noise(64, detail).faded())
	puff.Sampler = b.sampler("bilinear", trace.Sampler{Mag: pipeline.Linear, Min: pipeline.Linear, MaxLOD: new(float32(0)), Address: clamped})
	b.present(flat, []trace.Draw{{
		Pipeline: sprite, Count: 4, Instances: new(len(instances)), VertexBuffers: []string{b.buffer("sprites", instances)}, Bind: []trace.Bind{puff},
	}})
}

func raymarch(b *builder) {
	b.present(flat, b.fullscreen("march", "Raymarch", b.camera(sl.V3(0, 1.6, 4.5), origin)))
}

func deferred(b *builder) {
	view := b.camera(sl.V3(5, 5, 7), origin)
	bind := []trace.Bind{view, b.texture(1, "wall", pipeline.RGBA8, b.noise(256, detail))}
	things := append(b.buildings(20), scaled(b.upload("ground", plane(20)), origin, 20))
	fill := trace.Pass{Depth: b.depth(0), Draws: b.draws(b.pipeline("fill", opaque("Mesh", "GBuffer")), bind, things...)}

	lamps := make([]shaders.Lamp, len(shaders.Lamps))
	for i := range lamps {
		lamps[i] = shaders.Lamp{Place: sl.V4(b.between(-7, 7), b.between(2.4, 3.5), b.between(-7, 7), 1), Color: b.color(0.5, 3).Vec4(1)}
	}
	reads := []trace.Bind{view, {Binding: 4, Uniform: b.buffer("lamps", lamps)}}
	for i, target := range []string{
		b.target("albedo", pipeline.RGBA8, 0), b.target("normal", "A2B10G10R10_UNORM_PACK32", 0), b.target("place", pipeline.RGBA16F, 0),
	} {
		fill.Color = append(fill.Color, trace.Attachment{Image: target, Clear: &pipeline.Color{}})
		reads = append(reads, trace.Bind{Binding: 1 + i, Image: target, Sampler: b.sampler("nearest", trace.Sampler{})})
	}
	hdr := b.target("hdr", pipeline.RGBA16F, 0)
	b.Passes = append(b.Passes, fill, trace.Pass{
		Color: []trace.Attachment{{Image: hdr, Clear: &pipeline.Color{}}}, Draws: b.fullscreen("light", "Lights", reads...),
	})
	bilinear := b.sampler("bilinear", trace.Sampler{Mag: pipeline.Linear, Min: pipeline.Linear, Address: clamped})
	b.present(flat, b.fullscreen("post", "Post", trace.Bind{Binding: 1, Image: hdr, Sampler: bilinear}))
}

// skinning ties each vertex to the four bones nearest to its height.
func skinning(body model) [][2]uint32 {
	skin := make([][2]uint32, len(body.vertices))
	for i, v := range body.vertices {
		along := (v.P.Y*0.5 + 0.5) * (shaders.Bones - 4)
		joints := sl.V4(0, 1, 2, 3).AddScalar(sl.Floor(along))
		away := joints.AddScalar(-along - 1.5)
		weights := away.Mul(away).Neg().Exp()
		skin[i] = [2]uint32{sl.PackUnorm4x8(joints.DivScalar(255)), sl.PackUnorm4x8(weights.DivScalar(weights.Dot(sl.Splat4(1))))}
	}
	return skin
}

func crowd(b *builder) {
	const side = 20
	var poses []sl.Mat4
	for i := range side * side {
		phase := b.between(0, 6)
		for bone := range shaders.Bones {
			at := sl.V3(float32(i%side)-9.5+0.2*sl.Sin(float32(bone)/2+phase), 1, float32(i/side)-9.5)
			poses = append(poses, placed(at, sl.V3(0.3, 1, 0.3), float32(bone)/8))
		}
	}
	skinned := opaque("Skinned", "Lit")
	skinned.VertexBuffers = append(skinned.VertexBuffers, trace.VertexBuffer{Stride: 8, Attributes: []trace.Attribute{
		{Location: 3, Format: "R8G8B8A8_UINT"}, {Location: 4, Format: pipeline.RGBA8, Offset: 4},
	}})
	body := sphere(32, 32)
	bodies := b.upload("body", body)
	bodies.VertexBuffers, bodies.Instances = append(bodies.VertexBuffers, b.buffer("skin", skinning(body))), new(side*side)
	bind := []trace.Bind{b.camera(sl.V3(0, 7, 14), sl.V3(0, 0, 2)), {Binding: 1, Storage: b.buffer("poses", poses)}}
	b.present(solid, b.draws(b.pipeline("skinned", skinned), bind, tinted(bodies, 0.4, 0.8, 0.6)))
}

func terrain(b *builder) {
	const size = 512
	var heights []float32
	for _, texel := range b.noise(size, 16).texels {
		heights = append(heights, texel.X)
	}
	bind := []trace.Bind{b.camera(sl.V3(0, 6, 15), sl.V3(0, 0, 6)), {
		Binding: 1,
		Image:   b.image("heights", trace.Image{Data: b.file("heights", heights), Format: pipeline.R32F, Size: []int{size, size}}),
		Sampler: b.sampler("bilinear", trace.Sampler{Mag: pipeline.Linear, Min: pipeline.Linear}),
	}}
	// Eight patches a draw: lavapipe turns slow and wrong when one draw tessellates past 65,535 vertices.
	var strips []thing
	for first := 0; first < 4*32*32; first += 4 * 8 {
		strips = append(strips, tinted(trace.Draw{First: first, Count: 4 * 8}, 0.55, 0.7, 0.4))
	}
	b.present(solid, b.draws(b.pipeline("terrain", trace.Pipeline{
		Vertex: "Patch", TessControl: "TerrainLevels", TessEval: "Terrain", Fragment: "Lit",
		Topology: pipeline.PatchList, PatchPoints: 4, Cull: pipeline.CullBack, Depth: &trace.Depth{},
	}), bind, strips...))
}

func grass(b *builder) {
	seeds := make([]shaders.Seed, 100_000)
	for i := range seeds {
		seeds[i].Root = sl.V4(b.between(-12, 12), b.between(0.2, 0.5), b.between(-12, 12), b.between(0, 6.3))
	}
	blades := b.pipeline("grass", trace.Pipeline{
		Vertex: "Root", Geometry: "Blade", Fragment: "Lit", Topology: pipeline.PointList, Depth: &trace.Depth{},
		VertexBuffers: []trace.VertexBuffer{{Stride: 16, Attributes: []trace.Attribute{{Format: pipeline.RGBA32F}}}},
	})
	lawn := tinted(trace.Draw{Count: len(seeds), VertexBuffers: []string{b.buffer("roots", seeds)}}, 0.35, 0.8, 0.3)
	b.present(solid, b.draws(blades, []trace.Bind{b.camera(sl.V3(0, 4, 13), sl.V3(0, 0, 3))}, lawn))
}
